#pragma once

// Looking at a video without writing one.

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "src/media/files/request.hpp"

namespace avdenoise::media {

/// What samples from all over a video show. Sizes are those of the upright picture, before any crop or graph.
struct Analysis {
  std::array<float, 3> sigma_8bit{};  ///< The root mean square over the samples.
  Area crop;
  int width = 0;
  int height = 0;
  std::string pixel_format;
  double frame_rate = 0;
  std::optional<std::int64_t> frames;  ///< An estimate.
  FieldOrder field_order = FieldOrder::progressive;
  Combing combing = Combing::none;
  std::optional<FieldOrder> shown_field_order;  ///< Of interlaced video, where all the samples that tell agree.
};

/// In a file that can seek, the time that this takes does not depend on the video's length. Throws `FileError`.
Analysis analyze(const Request& request, Listener& listener);

enum class BarSearch { samples, every_frame };

/// `request`, with the crop that `--crop auto` stands for if it asks for that. Throws `FileError`.
Request with_bars_found(Request request, BarSearch search, Listener& listener);

}  // namespace avdenoise::media
