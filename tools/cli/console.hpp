#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "report.hpp"
#include "src/media/files/request.hpp"
#include "terminal.hpp"

namespace avdenoise::cli {

/// Hears which share of one file is done.
using ShareListener = std::function<void(double share)>;

/// Shows one run on stderr, and feeds the report, if any.
class Console : public media::Listener {
 public:
  /// `report` may be null. In a batch, `batch` shows the progress instead.
  Console(const media::Request& request, bool quiet, Report* report = nullptr, ShareListener batch = {});

  void warning(const std::string& message) override;
  void searching_for_bars() override;
  void interrupted() override;
  [[nodiscard]] bool needs_whole_records() const override { return report_ != nullptr; }
  void started(const media::Plan& plan) override;
  void frame_done(const media::FrameRecord& frame) override;
  void frame_joined(const media::FrameRecord& frame) override;
  void finishing(const media::Outcome& outcome) override;

  /// Call once the output has its name.
  void print_summary() const;

 private:
  [[nodiscard]] double seconds() const;
  [[nodiscard]] double fps() const;

  const media::Request& request_;
  bool quiet_;
  Report* report_;
  ShareListener batch_;
  media::Plan plan_;
  std::chrono::steady_clock::time_point start_;
  std::optional<ProgressLine> progress_;
  double next_event_seconds_ = 0;
  std::int64_t frames_ = 0;  ///< Of this run.
  std::int64_t cuts_ = 0;
  std::int64_t measured_frames_ = 0;
  double luma_sigma_sum_ = 0;
};

}  // namespace avdenoise::cli
