#pragma once

#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace avdenoise::media {

/// Runs each task on its own thread. The first to fail calls `abort`, which must wake the others, and its exception
/// is rethrown once all have ended.
inline void run_together(const std::vector<std::function<void()>>& tasks, const std::function<void()>& abort) {
  std::exception_ptr failure;
  std::once_flag once;
  const auto guarded = [&](const std::function<void()>& action) {
    try {
      action();
    } catch (...) {
      std::call_once(once, [&] {
        failure = std::current_exception();
        abort();
      });
    }
  };
  std::vector<std::jthread> threads;
  guarded([&] {
    for (const auto& task : tasks) threads.emplace_back(guarded, std::cref(task));
  });
  threads.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace avdenoise::media
