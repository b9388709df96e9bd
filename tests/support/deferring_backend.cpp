#include "tests/support/deferring_backend.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <utility>

#include "all_jobs.hpp"

namespace avdenoise::test {

std::string Schedule::name() const {
  return std::array{"lazy ", "eager ", "starving ", "random "}[static_cast<int>(kind)] + std::to_string(number);
}

class DeferringBackend::DeferredFence final : public Fence {
 public:
  explicit DeferredFence(DeferringBackend& backend) : backend_(backend) {}

  void signal(Queue queue) override { latest_ = lane_of(queue).end(); }
  void hold(Queue queue) override {
    backend_.enqueue(queue, {latest_, [] {}});
  }
  void wait() override { latest_.reach(); }

 private:
  DeferringBackend& backend_;
  Mark latest_;
};

void DeferringBackend::Mark::reach() const {
  while (!is_reached()) lane->take_step();
}

void DeferringBackend::Lane::take_step() {
  pending.front().after.reach();
  pending.front().work();
  pending.pop_front();
  ++done_count;
}

DeferringBackend::DeferringBackend(Schedule schedule)
    : schedule_(schedule), generator_(schedule.number), inner_(make_backend({DeviceKind::cpu}, 1)) {}

DeferringBackend::~DeferringBackend() {
  for (const Lane& lane : lanes_) EXPECT_TRUE(lane.is_callers || lane.pending.empty()) << "a queue was not drained";
}

Queue DeferringBackend::make_callers_queue() { return {&lanes_.emplace_back(Lane{.is_callers = true})}; }

std::unique_ptr<Fence> DeferringBackend::make_fence() { return std::make_unique<DeferredFence>(*this); }

void DeferringBackend::copy(Queue queue, PlaneView to, ConstPlaneView from, PlaneShape shape) {
  enqueue(queue, {.work = [=, this] { inner_->copy({}, to, from, shape); }});
}

void DeferringBackend::clear(Queue queue, void* data, std::size_t bytes) {
  enqueue(queue, {.work = [=, this] { inner_->clear({}, data, bytes); }});
}

void DeferringBackend::submit(Queue queue, AnyJob job) {
  std::visit([&](const auto* given) { enqueue(queue, {.work = [this, kept = *given] { inner_->run({}, kept); }}); },
             job);
}

void DeferringBackend::drain() noexcept {
  for (Lane& lane : lanes_) {
    if (!lane.is_callers) lane.end().reach();
  }
}

void DeferringBackend::finish(Queue queue) { lane_of(queue).end().reach(); }

std::function<bool()> DeferringBackend::checkpoint() {
  std::vector<Mark> ends;
  for (Lane& lane : lanes_) ends.push_back(lane.end());
  return [ends] { return std::all_of(ends.begin(), ends.end(), std::mem_fn(&Mark::is_reached)); };
}

void DeferringBackend::enqueue(Queue queue, Step step) {
  lane_of(queue).pending.push_back(std::move(step));
  if (schedule_.kind == Schedule::Kind::eager && schedule_.number < queue_count()) {
    lanes_[schedule_.number].end().reach();
  } else if (schedule_.kind == Schedule::Kind::starving) {
    run_all_but(schedule_.number);
  } else if (schedule_.kind == Schedule::Kind::random && generator_() % 4 == 0) {
    Lane& lane = lanes_[generator_() % lanes_.size()];
    Mark{&lane, lane.done_count + generator_() % (lane.pending.size() + 1)}.reach();
  }
}

void DeferringBackend::run_all_but(int starved) {
  for (bool has_moved = true; std::exchange(has_moved, false);) {
    for (int index = 0; index < queue_count(); ++index) {
      Lane& lane = lanes_[index];
      if (index == starved || lane.pending.empty() || !lane.pending.front().after.is_reached()) continue;
      lane.take_step();
      has_moved = true;
    }
  }
}

}  // namespace avdenoise::test
