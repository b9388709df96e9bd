#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "avdenoise/device.hpp"
#include "avdenoise/frame.hpp"
#include "kernels/device/jobs.hpp"

namespace avdenoise {

using Buffer = std::unique_ptr<std::byte, void (*)(std::byte*)>;

enum class Memory {
  device,  ///< What jobs read and write.
  host,    ///< The host memory that the device copies fastest. Jobs can read and write it too, slowly.
};

/// Work on one queue runs in order. Queues run side by side unless a fence orders them. On a GPU, this is a stream.
struct Queue {
  void* handle = nullptr;
};

/// Marks a point in a queue. Waiting for a fence that was never signalled returns at once.
class Fence {
 public:
  virtual ~Fence() = default;
  virtual void signal(Queue queue) = 0;
  /// Holds back later work on `queue` until the latest signal is reached.
  virtual void hold(Queue queue) = 0;
  /// Blocks the host until then.
  virtual void wait() = 0;
};

/// Memory, copies and one function a job. A backend may do the work at once or only enqueue it.
class Backend {
 public:
  virtual ~Backend() = default;

  /// For data that each kind of device wants in an order of its own.
  [[nodiscard]] virtual DeviceKind kind() const = 0;

  /// The device memory that is free at this moment. The CPU sets no bound.
  [[nodiscard]] virtual std::size_t free_bytes() const { return SIZE_MAX; }
  /// Zeroed, and aligned to 256 bytes.
  virtual Buffer allocate(std::size_t bytes, Memory memory) = 0;
  /// It lives as long as the backend. An urgent queue's work goes ahead of other queues' where both could run.
  virtual Queue make_queue(bool is_urgent) = 0;
  virtual std::unique_ptr<Fence> make_fence() = 0;

  /// Either side may be host or device memory.
  virtual void copy(Queue queue, PlaneView to, ConstPlaneView from, PlaneShape shape) = 0;
  /// Zeroes whole words of 32 bits, in memory from `allocate`.
  virtual void clear(Queue queue, void* data, std::size_t bytes) = 0;
  /// The job is not needed after the call.
  virtual void submit(Queue queue, AnyJob job) = 0;
  /// Blocks until every queue is empty.
  virtual void drain() noexcept = 0;

  /// While the result lives, this thread's calls are cheaper: a GPU's context need not be made current for each.
  [[nodiscard]] virtual std::shared_ptr<const void> enter() const { return nullptr; }

  /// A profiler shows what is enqueued between these two under the name.
  virtual void begin_range(const char* /*name*/) {}
  virtual void end_range() {}

  template <class Job>
  void run(Queue queue, const Job& job) {
    submit(queue, &job);
  }
  void copy_bytes(Queue queue, void* to, const void* from, std::size_t bytes) {
    const auto stride = static_cast<std::ptrdiff_t>(bytes);
    copy(queue, {to, stride}, {from, stride}, {bytes, 1});
  }
};

/// `device` comes from `select_device`.
std::unique_ptr<Backend> make_backend(Device device, int threads);

}  // namespace avdenoise
