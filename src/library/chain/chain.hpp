#pragma once

#include <memory>
#include <string>

#include "src/library/chain/stage.hpp"

namespace avdenoise {

/// A list of stages, each of which reads from earlier ones. Its schedule, its reach and the size of every ring follow
/// from what the stages declare.
///
/// It advances in steps. At step n, each stage processes frame n less its lag, which is the least that lets all its
/// reads be met.
class Chain {
 public:
  explicit Chain(const StageContext& context) : context_(context) {}

  /// Appends a stage, made from the chain's context and `arguments`.
  template <class NewStage, class... Arguments>
  NewStage& add(Arguments&&... arguments) {
    return append(std::make_unique<NewStage>(context_, std::forward<Arguments>(arguments)...));
  }
  template <class NewStage>
  NewStage& append(std::unique_ptr<NewStage> stage) {
    NewStage& appended = *stage;
    schedule(std::move(stage));
    return appended;
  }

  [[nodiscard]] const StageContext& context() const { return context_; }
  /// The last stage processes frame n at step n + lookahead().
  [[nodiscard]] int lookahead() const { return entries_.back().lag; }
  /// From a result of the last stage to the furthest input frames that it depends on, and the greater of the two.
  [[nodiscard]] Reach reaches() const { return {entries_.back().reach_before, entries_.back().reach_after}; }
  [[nodiscard]] int reach() const { return greater(entries_.back().reach_before, entries_.back().reach_after); }

  /// `in_flight` is how many more steps may be enqueued before the host knows that the last stage has finished one.
  void lay_out(Arenas& arenas, int in_flight);
  void start(const Bases* bases, const NoiseNetwork* estimator);
  /// Call this only while the device is idle.
  void reset(std::int64_t first);
  /// A step may be taken in two halves. The first has the stages without a lag, which read none of the others.
  enum class Half { first, second, both };
  /// `end` is one past the newest input frame. Steps go on past it once the input has ended.
  void step(std::int64_t number, std::int64_t end, Half half = Half::both);

 private:
  struct Entry {
    std::unique_ptr<Stage> stage;
    std::string name{};  ///< Its class's, for profilers.
    Needs needs;
    int lag = 0;
    int reach_before = 0;
    int reach_after = 0;
  };

  void schedule(std::unique_ptr<Stage> stage);
  /// Once the last stage has finished step n + this, nothing reads the results of `source` for frame n any more.
  [[nodiscard]] int last_use(const Entry& source) const;

  StageContext context_;
  std::vector<Entry> entries_;
};

}  // namespace avdenoise
