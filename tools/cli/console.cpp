#include "console.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "messages.hpp"

namespace avdenoise::cli {

Console::Console(const media::Request& request, bool quiet, Report* report, ShareListener batch)
    : request_(request), quiet_(quiet || prints_events()), report_(report), batch_(std::move(batch)) {}

void Console::warning(const std::string& message) {
  print_warning(message, request_.input);
  if (report_ != nullptr) report_->add_warning(message);
}

void Console::searching_for_bars() {
  if (!quiet_) print_note(request_.input + ": looking for black bars in every frame");
}

void Console::interrupted() {
  if (!quiet_) print_note(request_.output + ": keeping the frames that are done; another Ctrl-C ends at once");
}

void Console::started(const media::Plan& plan) {
  plan_ = plan;
  start_ = std::chrono::steady_clock::now();
  if (quiet_) return;
  print_note(fmt::format("{} -> {}: {}{}x{} {}, {}, on {} ({})", media::input_name(request_.input),
                         media::output_name(request_.output), plan.crop ? "crop " + plan.crop->text() + ", " : "",
                         plan.format.width, plan.format.height, plan.pixel_format, plan.encoder,
                         to_string(plan.device.device), plan.device.name));
  if (plan.kept_frames > 0)
    print_note(fmt::format("{}: {} frames are done already", request_.output, plan.kept_frames));
  if (!batch_) progress_.emplace();
}

void Console::frame_done(const media::FrameRecord& frame) {
  if (frame.starts_scene && frames_ > 0) ++cuts_;
  ++frames_;
  luma_sigma_sum_ += frame.sigma_8bit[0];
  if (frame.is_measured) ++measured_frames_;
  if (report_ != nullptr && !request_.parts) report_->add(frame);

  const std::int64_t done = plan_.kept_frames + frames_;
  const std::int64_t total = plan_.expected_frames.value_or(0);
  if (batch_) batch_(total > 0 ? std::min(static_cast<double>(done) / static_cast<double>(total), 1.0) : 0);
  if (prints_events() && seconds() >= next_event_seconds_) {
    next_event_seconds_ = seconds() + 1;
    print_progress(request_.input, {done, plan_.expected_frames, fps()});
  }
  if (!progress_ || !progress_->is_due()) return;
  if (done > total) return progress_->show(std::nullopt, fmt::format("{} frames, {:.1f} fps", done, fps()));
  // The time that is left follows from the share, so that counts this run's frames only.
  progress_->show(static_cast<double>(frames_) / static_cast<double>(total - plan_.kept_frames),
                  fmt::format("{}/{} frames, {:.1f} fps", done, total, fps()));
}

void Console::frame_joined(const media::FrameRecord& frame) {
  if (report_ != nullptr) report_->add(frame);
}

void Console::finishing(const media::Outcome& outcome) {
  progress_.reset();
  print_progress(request_.input, {outcome.frames, outcome.frames, fps()});
  if (report_ != nullptr) report_->write(request_, plan_, outcome, seconds());
}

void Console::print_summary() const {
  if (quiet_ || frames_ == 0) return;
  const std::string findings = measured_frames_ == 0
                                   ? ""
                                   : fmt::format(", {} scene(s), mean luma sigma {:.2f}", cuts_ + 1,
                                                 luma_sigma_sum_ / static_cast<double>(measured_frames_));
  print_note(fmt::format("{}{} frames in {:.1f} s ({:.1f} fps){}", batch_ ? request_.output + ": " : "", frames_,
                         seconds(), fps(), findings));
}

double Console::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

double Console::fps() const { return frames_ > 0 ? static_cast<double>(frames_) / seconds() : 0; }

}  // namespace avdenoise::cli
