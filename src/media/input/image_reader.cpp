#include "src/media/input/image_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "src/media/files/frame_rate.hpp"
#include "src/media/image/conversion.hpp"
#include "src/media/image/file.hpp"
#include "src/media/video/image_frame.hpp"

namespace avdenoise::media {
namespace {

constexpr FrameRate kFilmRate{24, 1};

/// An image that cannot be read has a fault and no planes.
image::Image read_image(const ImageSequence& sequence, std::int64_t position, int layer,
                        std::optional<image::Box> window) {
  const std::string path = sequence.pattern.path_of(sequence.numbers[position]);
  try {
    return image::read_file(path, {sequence.survey->page_offsets[position], layer, window});
  } catch (const image::Unsupported& error) {
    throw FileError(path, error.what());
  } catch (const std::runtime_error& error) {
    return {.fault = error.what()};
  }
}

std::string describe_damage(const std::string& name, const std::string& fault, bool is_kept) {
  return fmt::format("{} is damaged ({}), and {}", name, fault,
                     is_kept ? "what could be read was kept" : "is left out");
}

}  // namespace

std::optional<ImageSequence> ImageSequence::find(const std::string& path, std::optional<FrameRate> rate) {
  if (is_camera_raw(path)) throw std::runtime_error("camera raw cannot be denoised; develop it to TIFF or EXR first");
  const std::optional<ImagePattern> pattern = ImagePattern::parse(path);
  std::error_code ignored;
  if (!pattern ||
      (pattern->is_single() && !(std::filesystem::is_regular_file(path, ignored) && image::kind_of_file(path)))) {
    return std::nullopt;
  }
  const std::shared_ptr<const ImageSurvey> survey = ImageSurvey::of(*pattern, path);
  if (survey->is_animated) return std::nullopt;
  // A header's rate is a float, which is read as a typed one is: 23.976 is 24000/1001.
  if (!rate) rate = survey->frame_rate > 0 ? read_frame_rate(fmt::format("{:f}", survey->frame_rate)) : kFilmRate;
  return ImageSequence{*pattern, survey->numbers, {rate->frames, rate->seconds}, survey};
}

std::string ImageSequence::name_at(std::int64_t position) const {
  const std::string path = pattern.path_of(numbers[position]);
  return pattern.is_single() && numbers.size() > 1 ? fmt::format("page {} of {}", numbers[position], path) : path;
}

ImageRun ImageSequence::run_over(FrameRange positions) const {
  auto run = std::ranges::find_if(survey->runs,
                                  [&](const ImageRun& each) { return each.positions.contains(positions.first); });
  ImageRun all = *run;
  while (all.positions.end < positions.end) all.absorb(*++run);
  return all;
}

std::int64_t ImageSequence::position_of(std::int64_t number) const {
  return std::lower_bound(numbers.begin(), numbers.end(), number) - numbers.begin();
}

std::optional<std::string> ImageSequence::gap_before(std::int64_t position) const {
  if (position == 0) return std::nullopt;
  const std::int64_t expected = numbers[position - 1] + 1;
  const std::int64_t missing = numbers[position] - expected;
  if (missing == 0) return std::nullopt;
  const std::string more = missing > 1 ? fmt::format(", as are the next {}", missing - 1) : "";
  return fmt::format("{} is missing{}", pattern.path_of(expected), more);
}

std::optional<std::string> ImageSequence::loss_at(std::int64_t position) const {
  const image::Image image = read_image(*this, position, 0, std::nullopt);
  if (!image.raster.planes.empty()) return std::nullopt;
  return describe_damage(name_at(position), image.fault, false);
}

std::int64_t ImageSequence::readable_from(std::int64_t position) const {
  while (position < std::ssize(numbers) && loss_at(position)) ++position;
  return position;
}

ImageReader::ImageReader(const ImageSequence& sequence, const ImageView& view, std::int64_t position)
    : sequence_(sequence),
      view_(view),
      layer_(sequence.run_over(view.positions).layers.at(view.layer)),
      end_(std::min(view.positions.end, std::ssize(sequence.numbers))),
      position_(std::clamp(position, view.positions.first, end_ - 1)),
      awaits_first_(position_ == view.positions.first) {}

ImageReader::Decoded ImageReader::decode(std::int64_t position) const {
  const bool has_window = view_.with_overscan && layer_.window.width > 0;
  image::Image image =
      read_image(sequence_, position, view_.layer, has_window ? std::optional(layer_.window) : std::nullopt);
  std::string fault = image.fault;
  if (image.raster.planes.empty()) return {.fault = std::move(fault)};
  image.header.is_damaged = !fault.empty();
  turn_upright(image);
  if (image.raster.format.bit_depth == kFloatDepth) {
    image.header.white = sequence_.survey->white;
    image::scale_colors(image.raster, 1 / image.header.white);
  }
  VideoFormat format = layer_.format;
  format.width = image.raster.format.width;
  format.height = image.raster.format.height;
  if (format != image.raster.format) format = image::widest(format, image.raster.format);
  image.raster = image::converted(std::move(image.raster), format);
  if (image.header.is_premultiplied && view_.with_straight_alpha) {
    image::divide_by_alpha(image.raster);
    image.header.is_premultiplied = false;
  }
  if (image.header.is_premultiplied) image.header.empty_pixels = image::find_empty_pixels(image.raster);
  return {to_frame(std::move(image)), std::move(fault)};
}

FramePtr ImageReader::next() {
  std::string last_fault;
  while (position_ < end_) {
    while (under_way_.size() < std::min<std::size_t>(images_at_once(), end_ - position_)) {
      under_way_.push_back(
          std::async(std::launch::async, &ImageReader::decode, this, position_ + std::ssize(under_way_)));
    }
    Decoded image = under_way_.front().get();
    under_way_.pop_front();
    const std::int64_t position = position_++;
    if (const auto gap = sequence_.gap_before(position)) faults_.push_back(*gap);
    if (!image.fault.empty())
      faults_.push_back(describe_damage(sequence_.name_at(position), image.fault, image.frame != nullptr));
    if (sequence_.survey->is_cut_short && position_ == std::ssize(sequence_.numbers) && image.fault.empty()) {
      faults_.push_back(describe_damage(sequence_.pattern.path_of(1), "it is cut short", true));
    }
    last_fault = image.fault;
    if (!image.frame) continue;
    awaits_first_ = false;
    image.frame->best_effort_timestamp = sequence_.numbers[position] - sequence_.numbers.front();
    return std::move(image.frame);
  }
  if (awaits_first_) throw std::runtime_error("it has no image that can be decoded (" + last_fault + ")");
  return nullptr;
}

}  // namespace avdenoise::media
