#include "src/media/input/image_survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <map>
#include <mutex>
#include <numeric>

#include "src/media/image/conversion.hpp"
#include "src/media/image/file.hpp"
#include "src/media/video/image_frame.hpp"

namespace avdenoise::media {
namespace {

/// Enough for each thread to be worth starting, and few enough that memory does not grow with the sequence.
constexpr std::size_t kHeadersAThread = 32;

struct Described {
  image::Contents contents;  ///< It has no pages if the header is damaged.
  std::string fault;
};

Described describe(const std::string& path, bool is_numbered) {
  try {
    image::Contents contents = image::describe_file(path);
    if (is_numbered && (contents.pages.size() > 1 || contents.is_animated)) {
      throw image::Unsupported(
          "it holds several pictures, so it cannot be one frame of a sequence; --output-dir takes such files one by "
          "one");
    }
    return {std::move(contents)};
  } catch (const image::Unsupported& error) {
    throw FileError(path, error.what());
  } catch (const std::runtime_error& error) {
    return {.fault = error.what()};
  }
}

void add_page(ImageSurvey& survey, image::Page page) {
  const std::int64_t position = std::ssize(survey.page_offsets);
  survey.page_offsets.push_back(page.offset);
  for (image::Page::Layer& layer : page.layers) layer.format = upright_format(layer.format, page.orientation);
  if (position == 0) survey.timecode = page.timecode;
  if (survey.runs.empty()) survey.frame_rate = page.frame_rate;
  ImageRun run{{survey.runs.empty() ? 0 : position},
               std::move(page.layers),
               page.orientation > 4 ? 1 / page.pixel_aspect : page.pixel_aspect,
               position};
  if (!survey.runs.empty()) {
    constexpr auto kFormat = &image::Page::Layer::format;
    const bool has_same_shape = std::abs(run.pixel_aspect / survey.runs.back().pixel_aspect - 1) < 0.001;
    if (has_same_shape && std::ranges::equal(survey.runs.back().layers, run.layers, {}, kFormat, kFormat))
      return survey.runs.back().absorb(run);
    survey.runs.back().positions.end = position;
  }
  survey.runs.push_back(std::move(run));
}

float white_of(const std::string& path, std::uint64_t page_offset) {
  try {
    return image::find_white(image::read_file(path, {page_offset}).raster);
  } catch (const std::runtime_error&) {
    return 1;  // The reader will name the damage.
  }
}

ImageSurvey read_headers(const ImagePattern& pattern) {
  ImageSurvey survey{.numbers = pattern.existing_numbers()};
  const std::vector<std::int64_t>& numbers = survey.numbers;
  if (const std::optional<std::string> other = pattern.look_alike()) {
    throw std::runtime_error(
        fmt::format("{}{} would be passed over; %04d stands for numbers that are padded with zeros to 4 digits, none "
                    "may be negative, "
                    "and case counts",
                    numbers.empty() ? "no image has such a name, and " : "", *other));
  }
  if (numbers.empty()) throw std::runtime_error("no image has such a name");
  const auto describe_from = [&](std::size_t first) {
    std::vector<Described> described;
    for (std::size_t at = first; at < std::min(first + kHeadersAThread, numbers.size()); ++at) {
      described.push_back(describe(pattern.path_of(numbers[at]), !pattern.is_single()));
    }
    return described;
  };
  std::string fault;
  for (std::size_t next = 0; next < numbers.size();) {
    std::vector<std::future<std::vector<Described>>> under_way;
    for (; next < numbers.size() && under_way.size() < images_at_once(); next += kHeadersAThread) {
      under_way.push_back(
          std::async(under_way.empty() ? std::launch::deferred : std::launch::async, describe_from, next));
    }
    for (auto& batch : under_way) {
      for (Described& file : batch.get()) {
        if (file.contents.pages.empty()) {
          survey.page_offsets.push_back(0);
          fault = file.fault;
        }
        for (image::Page& page : file.contents.pages) add_page(survey, std::move(page));
        survey.is_animated = file.contents.is_animated;
        survey.is_cut_short = pattern.is_single() && file.contents.is_cut_short;
      }
    }
  }
  if (survey.runs.empty()) throw std::runtime_error("it has no image that can be decoded (" + fault + ")");
  if (pattern.is_single()) {
    survey.numbers.resize(survey.page_offsets.size());
    std::iota(survey.numbers.begin(), survey.numbers.end(), 1);
  }
  const ImageRun& first = survey.runs[0];
  if (pattern.kind() == ImageKind::tiff && first.layers[0].format.bit_depth == kFloatDepth) {
    survey.white = white_of(pattern.path_of(numbers[first.example]), survey.page_offsets[first.example]);
  }
  return survey;
}

}  // namespace

void ImageRun::absorb(const ImageRun& later) {
  positions.end = later.positions.end;
  for (std::size_t at = 0; at < std::min(layers.size(), later.layers.size()); ++at) {
    VideoFormat other = later.layers[at].format;
    other.width = layers[at].format.width;
    other.height = layers[at].format.height;
    layers[at] = {image::widest(layers[at].format, other), image::united(layers[at].window, later.layers[at].window)};
  }
}

std::shared_ptr<const ImageSurvey> ImageSurvey::of(const ImagePattern& pattern, const std::string& path) {
  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<const ImageSurvey>> in_use;
  std::unique_lock lock(mutex);
  std::erase_if(in_use, [](const auto& entry) { return entry.second.expired(); });
  if (auto survey = in_use[path].lock()) return survey;
  lock.unlock();
  auto survey = std::make_shared<const ImageSurvey>(read_headers(pattern));
  lock.lock();
  in_use[path] = survey;
  return survey;
}

}  // namespace avdenoise::media
