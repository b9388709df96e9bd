#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "report.hpp"
#include "src/media/files/request.hpp"

namespace avdenoise::cli {

/// Prints one line on stderr, with control codes in file names made harmless.
void print_line(const std::string& text);

/// Shows one run on stderr: a progress bar on a terminal, and a few plain lines in a log. Feeds the report, if any.
class Console : public media::Listener {
 public:
  /// `report` may be null.
  Console(const media::Request& request, bool quiet, Report* report);
  ~Console() override { clear_bar(); }
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  void warning(const std::string& message) override;
  void started(const media::Plan& plan) override;
  void frame_done(const media::FrameRecord& frame) override;
  void finishing(const media::Outcome& outcome) override;

  /// Call once the output has its name.
  void print_summary() const;

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] double seconds() const;
  [[nodiscard]] std::string progress() const;
  void clear_bar();

  const media::Request& request_;
  bool quiet_;
  bool is_terminal_;
  Report* report_;
  media::Plan plan_;
  Clock::time_point start_;
  double next_update_seconds_ = 0;
  bool bar_is_shown_ = false;
  std::int64_t frames_ = 0;
  std::int64_t cuts_ = 0;
  double luma_sigma_sum_ = 0;
};

}  // namespace avdenoise::cli
