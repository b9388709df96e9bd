#include "console.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace avdenoise::cli {

Console::Console(const media::Request& request, bool quiet, Report* report, ShareListener batch)
    : request_(request), quiet_(quiet), report_(report), batch_(std::move(batch)) {}

void Console::warning(const std::string& message) {
  print_line(fmt::format("avdenoise: warning: {}: {}", media::input_name(request_.input), message));
  if (report_ != nullptr) report_->add_warning(message);
}

void Console::searching_for_bars() {
  if (!quiet_) print_line(request_.input + ": looking for black bars in every frame");
}

void Console::started(const media::Plan& plan) {
  plan_ = plan;
  start_ = std::chrono::steady_clock::now();
  if (quiet_) return;
  print_line(fmt::format("{} -> {}: {}{}x{} {}, {}, on {} ({})", media::input_name(request_.input),
                         media::output_name(request_.output), plan.crop ? "crop " + plan.crop->text() + ", " : "",
                         plan.format.width, plan.format.height, plan.pixel_format, plan.encoder,
                         to_string(plan.device.device), plan.device.name));
  if (!batch_) progress_.emplace();
}

void Console::frame_done(const media::FrameRecord& frame) {
  if (frame.starts_scene && frames_ > 0) ++cuts_;
  ++frames_;
  luma_sigma_sum_ += frame.sigma_8bit[0];
  if (report_ != nullptr) report_->add(frame);

  const std::int64_t total = plan_.expected_frames.value_or(0);
  const double share = total > 0 ? std::min(static_cast<double>(frames_) / static_cast<double>(total), 1.0) : 0;
  if (batch_) batch_(share);
  if (!progress_ || !progress_->is_due()) return;
  const double fps = static_cast<double>(frames_) / seconds();
  if (frames_ > total) return progress_->show(std::nullopt, fmt::format("{} frames, {:.1f} fps", frames_, fps));
  progress_->show(share, fmt::format("{}/{} frames, {:.1f} fps", frames_, total, fps));
}

void Console::finishing(const media::Outcome& outcome) {
  progress_.reset();
  if (report_ != nullptr) report_->write(request_, plan_, outcome, seconds());
}

void Console::print_summary() const {
  if (quiet_) return;
  const auto frames = static_cast<double>(frames_);
  print_line(fmt::format("{}{} frames in {:.1f} s ({:.1f} fps), {} scene(s), mean luma sigma {:.2f}",
                         batch_ ? request_.output + ": " : "", frames_, seconds(), frames / seconds(), cuts_ + 1,
                         luma_sigma_sum_ / frames));
}

double Console::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

}  // namespace avdenoise::cli
