#pragma once

#include <cstdint>
#include <vector>

#include "kernels/device/backend.hpp"
#include "kernels/frame/plane.hpp"

namespace avdenoise {

/// Hands out the parts of one allocation. A GPU rounds each allocation up to 2 MiB, so many small ones are wasteful.
class Arena {
 public:
  explicit Arena(std::byte* base) : base_(base) {}

  template <class T>
  T* take(std::size_t count) {
    T* part = base_ == nullptr ? nullptr : reinterpret_cast<T*>(base_ + bytes_);
    bytes_ += round_up(count * sizeof(T), kAlignment);
    most_bytes_ = greater(most_bytes_, bytes_);
    return part;
  }

  template <class T>
  Plane<T> plane(const Extent& extent) {
    return {extent, take<T>(element_count(extent))};
  }

  /// A plane with a border of `border` elements all round.
  template <class T>
  Plane<T> bordered(int width, int height, int border) {
    const int stride = round_up(width, kRowAlignment) + 2 * border;
    T* data = take<T>(static_cast<std::size_t>(stride) * (height + 2 * border));
    return {{width, height, stride}, data == nullptr ? nullptr : data + border * (stride + 1)};
  }
  Plane<std::uint8_t> proxy(int width, int height) { return bordered<std::uint8_t>(width, height, kProxyBorder); }

  /// Hands out the same memory again.
  void rewind() { bytes_ = 0; }
  /// The most that has been handed out at once.
  [[nodiscard]] std::size_t bytes() const { return most_bytes_; }

  static std::size_t element_count(const Extent& extent) {
    return static_cast<std::size_t>(extent.stride) * round_up(extent.height, kPatchSide);
  }

 private:
  static constexpr std::size_t kAlignment = 256;

  std::byte* base_;
  std::size_t bytes_ = 0;
  std::size_t most_bytes_ = 0;
};

/// Calls `lay_out(arena)` twice: to learn the size, with null parts, and then with the memory that it returns.
template <class LayOut>
Buffer allocate_arena(Backend& backend, Memory memory, LayOut lay_out) {
  Arena measure(nullptr);
  lay_out(measure);
  Buffer buffer = backend.allocate(measure.bytes(), memory);
  Arena arena(buffer.get());
  lay_out(arena);
  return buffer;
}

inline Extent aligned_extent(int width, int height) { return {width, height, round_up(width, kRowAlignment)}; }

/// Slots that are reused in turn, addressed by a number that only grows.
template <class T>
class Ring {
 public:
  Ring() = default;
  explicit Ring(int size) : slots_(size) {}

  void resize(int size) { slots_.resize(size); }
  [[nodiscard]] int size() const { return static_cast<int>(slots_.size()); }
  T& operator[](std::int64_t index) { return slots_[static_cast<std::size_t>(index) % slots_.size()]; }
  const T& operator[](std::int64_t index) const { return slots_[static_cast<std::size_t>(index) % slots_.size()]; }
  auto begin() { return slots_.begin(); }
  auto end() { return slots_.end(); }

 private:
  std::vector<T> slots_;
};

}  // namespace avdenoise
