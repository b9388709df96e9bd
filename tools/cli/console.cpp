#include "console.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace avdenoise::cli {
namespace {

constexpr double kBarUpdateSeconds = 0.2;
/// A log's lines come after this long, and then each time the run has taken twice as long.
constexpr double kFirstLogLineSeconds = 10;
constexpr int kBarWidth = 24;
constexpr const char* kEraseLine = "\r\x1b[K";

std::string as_clock(double seconds) {
  const std::int64_t whole = std::llround(seconds);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void print_line(const std::string& text) {
  std::string line = text;
  std::replace_if(line.begin(), line.end(), [](unsigned char letter) { return letter < ' '; }, '?');
  std::fputs((line + '\n').c_str(), stderr);
}

Console::Console(const media::Request& request, bool quiet, Report* report)
    : request_(request), quiet_(quiet), is_terminal_(isatty(STDERR_FILENO) != 0), report_(report) {}

void Console::warning(const std::string& message) {
  clear_bar();
  print_line(fmt::format("avdenoise: warning: {}: {}", media::input_name(request_.input), message));
  if (report_ != nullptr) report_->add_warning(message);
}

void Console::started(const media::Plan& plan) {
  plan_ = plan;
  start_ = Clock::now();
  next_update_seconds_ = is_terminal_ ? 0 : kFirstLogLineSeconds;
  if (quiet_) return;
  print_line(fmt::format("{} -> {}: {}x{} {}, {}, on {} ({})", media::input_name(request_.input),
                         media::output_name(request_.output), plan.format.width, plan.format.height, plan.pixel_format,
                         plan.encoder, to_string(plan.device.device), plan.device.name));
}

void Console::frame_done(const media::FrameRecord& frame) {
  if (frame.starts_scene && frames_ > 0) ++cuts_;
  ++frames_;
  luma_sigma_sum_ += frame.sigma_8bit[0];
  if (report_ != nullptr) report_->add(frame);
  if (quiet_ || seconds() < next_update_seconds_) return;

  next_update_seconds_ = seconds() + (is_terminal_ ? kBarUpdateSeconds : seconds());
  if (!is_terminal_) return print_line(progress());
  std::fputs((kEraseLine + progress().substr(0, terminal_columns() - 1)).c_str(), stderr);
  bar_is_shown_ = true;
}

std::string Console::progress() const {
  const double fps = static_cast<double>(frames_) / seconds();
  const std::int64_t total = plan_.expected_frames.value_or(0);
  if (frames_ > total) return fmt::format("{} frames, {:.1f} fps", frames_, fps);
  const std::string bar = fmt::format("[{:<{}}] ", std::string(kBarWidth * frames_ / total, '#'), kBarWidth);
  return fmt::format("{}{}% {}/{} frames, {:.1f} fps, {} left", is_terminal_ ? bar : "", 100 * frames_ / total, frames_,
                     total, fps, as_clock(static_cast<double>(total - frames_) / fps));
}

void Console::finishing(const media::Outcome& outcome) {
  clear_bar();
  if (report_ != nullptr) report_->write(request_, plan_, outcome, seconds());
}

void Console::print_summary() const {
  if (quiet_) return;
  const auto frames = static_cast<double>(frames_);
  print_line(fmt::format("{} frames in {:.1f} s ({:.1f} fps), {} scene(s), mean luma sigma {:.2f}", frames_, seconds(),
                         frames / seconds(), cuts_ + 1, luma_sigma_sum_ / frames));
}

double Console::seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

void Console::clear_bar() {
  if (bar_is_shown_) std::fputs(kEraseLine, stderr);
  bar_is_shown_ = false;
}

}  // namespace avdenoise::cli
