#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <variant>
#include <vector>

#include "avdenoise/denoiser.hpp"
#include "avdenoise/picture.hpp"
#include "src/media/ffmpeg/ffmpeg.hpp"
#include "src/media/grain/tiling.hpp"

namespace avdenoise::media {

/// One frame on its way from the decoder to the encoder.
struct VideoItem {
  std::int64_t index = 0;
  std::int64_t image_number = 0;  ///< What the frame is called in an output sequence.
  int damage = 0;                 ///< The faults that had been met in the input when it was decoded.
  double seconds = 0;             ///< From the source's first frame.
  /// As decoded. Once `picture` is set, only its time, duration and side data remain.
  FramePtr frame;
  FramePtr reference_frame;
  Picture picture;
  Picture reference_picture;
  Picture mask;
  FrameSettings settings;
  std::vector<grain::Tile> noisy_tiles;  ///< For a grain table.
  bool is_idle = false;                  ///< As in `FrameExtras::idle_until`.
  FrameInfo info;                        ///< Set once denoised.
};

/// A frame, or a packet of another stream.
using Item = std::variant<VideoItem, PacketPtr>;

inline std::optional<Item> take_front(std::deque<Item>& items) {
  std::optional<Item> item;
  if (!items.empty()) {
    item.emplace(std::move(items.front()));
    items.pop_front();
  }
  return item;
}

}  // namespace avdenoise::media
