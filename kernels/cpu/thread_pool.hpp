#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <thread>
#include <vector>

namespace avdenoise::cpu {

/// Shares loops among a fixed set of threads, the caller's among them.
class ThreadPool {
 public:
  /// 0 is one thread for each core that the process may use.
  explicit ThreadPool(int threads);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  /// Calls `body(first, end)` on ranges that make up 0 to `count`, and returns when all are done. Ranges but the last
  /// hold at least `least` items. `body` must not throw.
  template <class Body>
  void for_ranges(int count, std::size_t least, const Body& body) {
    share(count, least, &body,
          [](const void* context, int first, int end) { (*static_cast<const Body*>(context))(first, end); });
  }

 private:
  using Call = void (*)(const void* context, int first, int end);
  struct Loop {
    int count = 0;
    int range = 1;
    int threads = 1;
    const void* context = nullptr;
    Call call = nullptr;
    std::atomic<int> next = 0;
  };

  void share(int count, std::size_t least, const void* context, Call call);
  static void work_on(Loop& loop);
  void serve();
  void stop();

  std::mutex mutex_;
  std::condition_variable started_;
  std::condition_variable left_;
  Loop* loop_ = nullptr;  ///< Null once its caller has run out of ranges.
  std::atomic<std::size_t> loop_number_ = 0;
  std::atomic<int> working_ = 0;
  bool is_stopping_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace avdenoise::cpu
