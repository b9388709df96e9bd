#include "tools/vapoursynth/cursor.hpp"

#include <algorithm>
#include <utility>

namespace avdenoise::vapoursynth {
namespace {

VideoFormat at_output_depth(VideoFormat format, const Options& options) {
  format.bit_depth = options.output_bit_depth.value_or(format.bit_depth);
  return format;
}

}  // namespace

Clip::Clip(const VideoFormat& input_format, const Options& chosen, int frame_count, int kept_count)
    : format(input_format),
      output_format(at_output_depth(format, chosen)),
      options(chosen),
      length(frame_count),
      kept(kept_count),
      input_pool(format, options.device),
      output_pool(output_format, options.device) {}

void Cursor::seek(int first) {
  next_input_ = std::max(first - reach(), 0);
  next_output_ = next_input_ == 0 ? 0 : first;
  waiting_.clear();
  latest_.clear();
  denoiser_.reset(next_input_);
}

std::shared_ptr<const Output> Cursor::run_to(int n) {
  while (next_output_ <= n) {
    if (denoiser_.ready()) {
      pull();
    } else if (next_input_ == clip_.length) {
      denoiser_.flush();
    } else if (const auto input = clip_.inputs.find(next_input_)) {
      push(*input);
    } else {
      return nullptr;
    }
  }
  return latest_.back();
}

void Cursor::push(const Input& input) {
  if (input.reference.owner) {
    denoiser_.push(input.picture.view, input.reference.view);
  } else {
    denoiser_.push(input.picture.view);
  }
  waiting_.push_back(input.properties);
  ++next_input_;
}

void Cursor::pull() {
  Output output{.picture = clip_.output_pool.take(), .properties = std::move(waiting_.front())};
  waiting_.pop_front();
  output.info = denoiser_.pull(output.picture.view).value();
  if (output.info.index < next_output_) return;  // It lacked the frames before the seek.
  latest_.push_back(clip_.outputs.put(next_output_++, std::move(output)));
  if (std::ssize(latest_) > clip_.kept) latest_.pop_front();
}

}  // namespace avdenoise::vapoursynth
