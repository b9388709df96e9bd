#pragma once

#include "avdenoise/denoiser.hpp"
#include "kernels/frame/shares.hpp"
#include "src/library/chain/arena.hpp"
#include "src/library/chain/setup.hpp"

namespace avdenoise {

/// What the caller asks of each frame: whether its output is wanted, and how much of it is to be denoised.
///
/// NL4D spreads a frame's strength over its neighbours, and a repeat takes the corrections of its source. So a frame
/// that asks for less than the options do is filtered like the others, and the egress applies a share of that, which is
/// exact. Only a strength above 1, or above the options', reaches the filters.
class Demand {
 public:
  Demand(const Options& options, int plane_count) : options_(options), plane_count_(plane_count) {}

  /// Makes room for the latest `length` frames. An output depends on the inputs within `reach`. Call this before any
  /// frame is added.
  void remember(int length, Reach reach);
  void reset(std::int64_t first, FrameSpan wanted);
  /// Describes the next frame.
  void add(const FrameExtras& extras);
  /// No more frames will come.
  void finish() { wanted_.end = lesser(wanted_.end, end_); }

  [[nodiscard]] const FrameSpan& wanted() const { return wanted_; }
  /// Whether any of these outputs is wanted and is to be denoised. One that has not been pushed may be.
  [[nodiscard]] bool needs_corrections(FrameSpan outputs) const;
  /// As `FrameExtras::idle_until` has it.
  [[nodiscard]] bool is_idle(std::int64_t frame) const { return entries_[frame].is_idle; }
  /// Whether only idle outputs depend on an input.
  [[nodiscard]] bool is_unread(std::int64_t frame) const { return entries_[frame].is_unread; }

  /// The strength at which a source frame is filtered.
  [[nodiscard]] float filter_strength(std::int64_t source, int plane) const;
  /// The shares of its source's corrections that a frame gets.
  [[nodiscard]] Tones shares(std::int64_t frame, std::int64_t source, int plane) const;

 private:
  struct Entry {
    Strengths strengths{};
    Tones tones{};
    bool is_idle = false;
    bool is_unread = false;
  };

  [[nodiscard]] Entry entry_for(const FrameSettings& settings) const;

  Options options_;
  int plane_count_;
  Ring<Entry> entries_;
  Reach reach_;
  FrameSpan wanted_;
  std::int64_t read_end_ = 0;  ///< Of the inputs that the outputs so far depend on, apart from idle ones.
  std::int64_t end_ = 0;
};

}  // namespace avdenoise
