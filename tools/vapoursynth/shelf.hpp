#pragma once

#include <algorithm>
#include <iterator>
#include <map>
#include <memory>
#include <mutex>

namespace avdenoise::vapoursynth {

/// Finds an item by its frame number for as long as anyone holds it. Any thread may call.
template <class Item>
class Shelf {
 public:
  using Pointer = std::shared_ptr<const Item>;

  /// Returns the item that is on the shelf afterwards, which is an earlier one if that is still held.
  Pointer put(int n, Item item) {
    const std::scoped_lock lock(mutex_);
    if (Pointer earlier = items_[n].lock()) return earlier;
    Pointer added = std::make_shared<const Item>(std::move(item));
    items_[n] = added;
    std::erase_if(items_, [](const auto& entry) { return entry.second.expired(); });
    return added;
  }

  /// Null if there is none.
  [[nodiscard]] Pointer find(int n) const {
    const std::scoped_lock lock(mutex_);
    const auto entry = items_.find(n);
    return entry == items_.end() ? nullptr : entry->second.lock();
  }

  /// How far back from `n` the nearest item is: 0 for its own, and `limit` if none is nearer than that.
  [[nodiscard]] int gap_before(int n, int limit) const {
    const std::scoped_lock lock(mutex_);
    for (auto entry = std::make_reverse_iterator(items_.upper_bound(n)); entry != items_.rend(); ++entry) {
      if (!entry->second.expired()) return std::min(n - entry->first, limit);
    }
    return limit;
  }

 private:
  mutable std::mutex mutex_;
  std::map<int, std::weak_ptr<const Item>> items_;
};

}  // namespace avdenoise::vapoursynth
