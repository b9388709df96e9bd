#include "src/media/input/image_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "src/media/files/file_io.hpp"
#include "src/media/input/decoder.hpp"
#include "src/media/video/image_format.hpp"

namespace avdenoise::media {
namespace {

constexpr AVRational kFilmRate{24, 1};

PacketPtr read_whole(const std::string& path) {
  const InputIo file(path, nullptr);
  const std::int64_t size = file.seekable() ? avio_size(file.context()) : 0;
  if (size <= 0 || size > INT32_MAX) throw std::runtime_error(size <= 0 ? "it is empty" : "it is over 2 GiB");
  PacketPtr packet = make_packet();
  const int result = av_get_packet(file.context(), packet.get(), static_cast<int>(size));
  file.check_reads();
  if (result == AVERROR(ENOMEM)) throw std::bad_alloc();
  check(result, "read it");
  return packet;
}

ImageReader::Decoded decode(const std::string& path, ImageKind kind) {
  try {
    const PacketPtr packet = read_whole(path);
    const std::string_view file(reinterpret_cast<const char*>(packet->data), packet->size);
    if (is_cut_within_padding(file)) return {.fault = "it is shorter than its header says"};
    Decoder decoder(codec_of(kind));
    std::vector<FramePtr> frames = decoder.decode(packet.get());
    if (frames.empty()) frames = decoder.decode(nullptr);
    if (frames.empty()) return {.fault = decoder.damage().count() > 0 ? decoder.damage().first_fault() : "no picture"};
    attach_header(*frames[0], kind, file);
    return {std::move(frames[0]), decoder.frame_rate(), decoder.damage().first_fault()};
  } catch (const std::runtime_error& error) {
    return {.fault = error.what()};
  }
}

std::string describe_damage(const std::string& path, const ImageReader::Decoded& image) {
  return fmt::format("{} is damaged ({}), and {}", path, image.fault,
                     image.frame ? "what could be read was kept" : "is left out");
}

}  // namespace

std::optional<ImageSequence> ImageSequence::find(const std::string& path, std::optional<FrameRate> rate) {
  const std::optional<ImagePattern> pattern = ImagePattern::parse(path);
  std::error_code ignored;
  if (!pattern || (pattern->is_single() &&
                   (pattern->kind() == ImageKind::png || !std::filesystem::is_regular_file(path, ignored)))) {
    return std::nullopt;
  }
  capture_ffmpeg_log();
  ImageSequence sequence{.pattern = *pattern, .numbers = pattern->existing_numbers(), .frame_rate = kFilmRate};
  if (sequence.numbers.empty()) throw std::runtime_error("no image has such a name");
  std::string fault;
  for (const std::int64_t number : sequence.numbers) {
    const ImageReader::Decoded image = decode(pattern->path_of(number), pattern->kind());
    fault = image.fault;
    if (!image.frame) continue;
    if (image.frame_rate.num > 0 && image.frame_rate.den > 0) sequence.frame_rate = image.frame_rate;
    if (rate) sequence.frame_rate = {rate->frames, rate->seconds};
    return sequence;
  }
  throw std::runtime_error("it has no image that can be decoded (" + fault + ")");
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
  capture_ffmpeg_log();
  const std::string path = pattern.path_of(numbers[position]);
  const ImageReader::Decoded image = decode(path, pattern.kind());
  return image.frame ? std::nullopt : std::optional(describe_damage(path, image));
}

std::int64_t ImageSequence::readable_from(std::int64_t position) const {
  while (position < std::ssize(numbers) && loss_at(position)) ++position;
  return position;
}

ImageReader::ImageReader(const ImageSequence& sequence, std::size_t position)
    : sequence_(sequence), position_(position) {}

FramePtr ImageReader::next() {
  const auto& [pattern, numbers, frame_rate] = sequence_;
  while (position_ < numbers.size()) {
    while (under_way_.size() < std::min(images_at_once(), numbers.size() - position_)) {
      const std::string path = pattern.path_of(numbers[position_ + under_way_.size()]);
      under_way_.push_back(std::async(std::launch::async, decode, path, pattern.kind()));
    }
    Decoded image = under_way_.front().get();
    under_way_.pop_front();
    const std::int64_t number = numbers[position_];
    if (const auto gap = sequence_.gap_before(static_cast<std::int64_t>(position_))) faults_.push_back(*gap);
    ++position_;
    if (!image.fault.empty()) faults_.push_back(describe_damage(pattern.path_of(number), image));
    if (!image.frame) continue;
    image.frame->best_effort_timestamp = number - numbers.front();
    return std::move(image.frame);
  }
  return nullptr;
}

}  // namespace avdenoise::media
