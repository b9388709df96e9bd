#pragma once

// The samples of an image.

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include "avdenoise/frame.hpp"

namespace avdenoise::media::image {

/// The file is sound, but of a sort that cannot be denoised. Any other `std::runtime_error` of a reader is damage.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws `Unsupported` for a side over `kMaxFrameSide`, and `std::runtime_error` for one under 1.
void check_size(std::int64_t width, std::int64_t height);

struct Box {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  bool operator==(const Box&) const = default;
};

/// The smallest box that holds both.
Box united(const Box& a, const Box& b);

/// One channel, zeroed at first. A sample takes 1, 2 or 4 bytes, and rows have no gap between them.
class Plane {
 public:
  Plane() = default;
  Plane(int width, int height, int bit_depth);

  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] int height() const { return height_; }
  [[nodiscard]] int bit_depth() const { return bit_depth_; }
  [[nodiscard]] std::size_t sample_bytes() const { return bit_depth_ > 16 ? 4 : bit_depth_ > 8 ? 2 : 1; }
  [[nodiscard]] std::size_t row_bytes() const { return width_ * sample_bytes(); }

  template <class Sample = std::uint8_t>
  [[nodiscard]] Sample* row(int y) {
    return reinterpret_cast<Sample*>(bytes_.data() + y * row_bytes());
  }
  template <class Sample = std::uint8_t>
  [[nodiscard]] const Sample* row(int y) const {
    return reinterpret_cast<const Sample*>(bytes_.data() + y * row_bytes());
  }

  /// Fills `count` samples from (x, y) on with every `step`th of `samples`, from the one at `first`.
  void take_row(int x, int y, int count, const void* samples, int first, int step);
  /// The reverse, for a whole row.
  void give_row(int y, void* samples, int first, int step) const;

  /// What lies outside the plane is 0.
  [[nodiscard]] Plane cut(const Box& box) const;

 private:
  int width_ = 0;
  int height_ = 0;
  int bit_depth_ = 8;
  std::vector<std::uint8_t> bytes_;
};

/// Calls `action` with a value of the unsigned type that is as wide as the plane's samples.
template <class Action>
void with_sample_type(const Plane& plane, const Action& action) {
  if (plane.sample_bytes() == 1) return action(std::uint8_t{});
  if (plane.sample_bytes() == 2) return action(std::uint16_t{});
  action(std::uint32_t{});
}

/// Full range, and without subsampling. Calls `check_size`.
VideoFormat plain_format(std::int64_t width, std::int64_t height, ColorModel model, int bit_depth, bool has_alpha);

inline int color_count(const VideoFormat& format) { return format.color_model == ColorModel::gray ? 1 : 3; }

/// A picture, with its planes in the library's order.
struct Raster {
  Raster() = default;
  explicit Raster(const VideoFormat& its_format);

  /// For a picture without subsampling, these move a row whose pixels have their samples side by side.
  void take_row(int y, const void* pixels);
  void give_row(int y, void* pixels) const;

  VideoFormat format;
  std::vector<Plane> planes;
};

}  // namespace avdenoise::media::image
