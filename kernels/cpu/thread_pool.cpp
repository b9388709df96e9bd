#include "kernels/cpu/thread_pool.hpp"

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <system_error>

#include "avdenoise/error.hpp"

namespace avdenoise::cpu {
namespace {

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

/// Waits briefly without sleeping. A frame is dozens of short loops, and waking a thread takes as long as many do.
template <class IsDone>
void poll(IsDone is_done) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(500);
  while (!is_done() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

}  // namespace

ThreadPool::ThreadPool(int threads) {
  try {
    for (int left = (threads > 0 ? threads : usable_cores()) - 1; left > 0; --left)
      workers_.emplace_back([this] { serve(); });
  } catch (const std::system_error& error) {
    stop();
    throw Error(ErrorCode::out_of_memory, std::string("cannot start a thread: ") + error.what());
  }
}

ThreadPool::~ThreadPool() { stop(); }

void ThreadPool::stop() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  started_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::share(int count, std::size_t least, const void* context, Call call) {
  // Several ranges a thread even out the work.
  constexpr std::size_t kRangesPerThread = 8;
  const std::size_t range =
      std::max(least, static_cast<std::size_t>(count) / (kRangesPerThread * (workers_.size() + 1)));
  if (workers_.empty() || range >= static_cast<std::size_t>(count)) return call(context, 0, count);

  Loop loop{count, static_cast<int>(range), static_cast<int>(workers_.size()) + 1, context, call};
  std::unique_lock lock(mutex_);
  loop_ = &loop;
  ++loop_number_;
  lock.unlock();
  started_.notify_all();
  work_on(loop);
  poll([&] { return working_ == 0; });
  lock.lock();
  loop_ = nullptr;
  left_.wait(lock, [&] { return working_ == 0; });
}

void ThreadPool::work_on(Loop& loop) {
  // Ranges are taken from each thread's share in turn, so that those in hand lie far apart and share no rows.
  const int ranges_per_share = (loop.count - 1) / loop.range / loop.threads + 1;
  for (int turn = 0; (turn = loop.next.fetch_add(1, std::memory_order_relaxed)) < ranges_per_share * loop.threads;) {
    const int first = (turn % loop.threads * ranges_per_share + turn / loop.threads) * loop.range;
    if (first < loop.count) loop.call(loop.context, first, std::min(first + loop.range, loop.count));
  }
}

void ThreadPool::serve() {
  std::size_t joined_number = 0;
  std::unique_lock lock(mutex_);
  while (true) {
    started_.wait(lock, [&] { return is_stopping_ || (loop_ != nullptr && loop_number_ != joined_number); });
    if (is_stopping_) return;
    Loop& loop = *loop_;
    joined_number = loop_number_;
    ++working_;
    lock.unlock();
    work_on(loop);
    lock.lock();
    if (--working_ == 0) left_.notify_one();
    lock.unlock();
    poll([&] { return loop_number_ != joined_number; });
    lock.lock();
  }
}

}  // namespace avdenoise::cpu
