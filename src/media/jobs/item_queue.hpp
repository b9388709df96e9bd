#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "src/media/input/item.hpp"

namespace avdenoise::media {

/// Thrown in a thread that uses an aborted queue, to unwind it.
struct QueueAborted {};

/// A bounded queue from one thread to another.
class ItemQueue {
 public:
  explicit ItemQueue(int most_frames) : most_frames_(most_frames) {}

  /// Waits for room.
  void push(Item item) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return aborted_ || (frames_ < most_frames_ && items_.size() < kMostItems); });
    if (aborted_) throw QueueAborted{};
    frames_ += std::holds_alternative<VideoItem>(item) ? 1 : 0;
    items_.push_back(std::move(item));
    changed_.notify_all();
  }

  /// Waits for an item. Returns nothing once the queue is closed and empty.
  std::optional<Item> pop() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return aborted_ || closed_ || !items_.empty(); });
    if (aborted_) throw QueueAborted{};
    if (!items_.empty() && std::holds_alternative<VideoItem>(items_.front())) --frames_;
    changed_.notify_all();
    return take_front(items_);
  }

  /// No more items will come.
  void close() { set(closed_); }
  void abort() { set(aborted_); }

 private:
  static constexpr std::size_t kMostItems = 256;

  void set(bool& flag) {
    const std::scoped_lock lock(mutex_);
    flag = true;
    changed_.notify_all();
  }

  int most_frames_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Item> items_;
  int frames_ = 0;
  bool closed_ = false;
  bool aborted_ = false;
};

}  // namespace avdenoise::media
