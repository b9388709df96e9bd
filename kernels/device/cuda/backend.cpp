#include "kernels/device/cuda/backend.hpp"

#include <fmt/format.h>
#include <nvtx3/nvToolsExt.h>

#include <bit>
#include <chrono>
#include <cstring>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "avdenoise/error.hpp"
#include "kernels/device/cuda/device_scope.hpp"
#include "kernels/device/cuda/launch.hpp"
#include "kernels/device/portable.hpp"
#include "kernels/device/system/system.hpp"

namespace avdenoise::cuda {
namespace {

/// For destructors, which have nobody to report to.
void quietly_on(int device, const auto& action) noexcept {
  try {
    const DeviceScope scope(device);
    action();
  } catch (const std::exception&) {
    return;
  }
}

/// Destroys a stream or an event.
template <auto kDestroy>
struct Destroyer {
  int device;

  void operator()(auto* handle) const {
    quietly_on(device, [&] { (driver().*kDestroy)(handle); });
  }
};

/// Remembers the GPU of each allocation, since a `Buffer`'s deleter is a plain function that is told only the address.
class Allocations {
 public:
  template <Memory kMemory>
  static Buffer own(void* data, int device) {
    Buffer buffer(static_cast<std::byte*>(data), [](std::byte* owned) {
      quietly_on(instance().take(owned),
                 [&] { kMemory == Memory::host ? driver().free_pinned(owned) : driver().free(address_of(owned)); });
    });
    const std::scoped_lock lock(instance().mutex_);
    instance().devices_[data] = device;
    return buffer;
  }

 private:
  /// Never destroyed, since a frame that is a static object may be freed later.
  static Allocations& instance() {
    static auto* const allocations = new Allocations;
    return *allocations;
  }

  int take(void* data) {
    const std::scoped_lock lock(mutex_);
    const auto entry = devices_.extract(data);
    return entry ? entry.mapped() : 0;
  }

  std::mutex mutex_;
  std::map<void*, int> devices_;
};

CUstream stream_of(Queue queue) { return static_cast<CUstream>(queue.handle); }

class EventFence final : public Fence {
 public:
  explicit EventFence(int device) : device_(device) {
    const DeviceScope scope(device_);
    CUevent event = nullptr;
    check(driver().create_event(&event, CU_EVENT_DISABLE_TIMING), "create an event");
    event_.reset(event);
  }

  void signal(Queue queue) override {
    const DeviceScope scope(device_);
    check(driver().record_event(event_.get(), stream_of(queue)), "record an event");
  }
  void hold(Queue queue) override {
    const DeviceScope scope(device_);
    check(driver().make_stream_wait(stream_of(queue), event_.get(), 0), "order two streams");
  }
  /// CUDA's own wait spins, and keeps a core from the encoder. This one polls only for as long as a frame's copy takes,
  /// since waking takes as long, and then sleeps between looks.
  void wait() override {
    using namespace std::chrono_literals;
    const DeviceScope scope(device_);
    const auto drowsy = std::chrono::steady_clock::now() + 200us;
    CUresult status = CUDA_SUCCESS;
    while ((status = driver().query_event(event_.get())) == CUDA_ERROR_NOT_READY) {
      std::chrono::steady_clock::now() < drowsy ? std::this_thread::yield() : os::sleep_briefly(30us);
    }
    check(status, "finish its work");
  }

 private:
  int device_;
  std::unique_ptr<CUevent_st, Destroyer<&Driver::destroy_event>> event_{nullptr, {device_}};
};

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(int device) : device_(device) { Contexts::open(device); }

  [[nodiscard]] DeviceKind kind() const override { return DeviceKind::cuda; }

  [[nodiscard]] std::size_t free_bytes() const override {
    const DeviceScope scope(device_);
    std::size_t available = 0;
    std::size_t total = 0;
    check(driver().get_memory_info(&available, &total), "tell the GPU's free memory");
    return available;
  }

  Buffer allocate(std::size_t bytes, Memory memory) override {
    const DeviceScope scope(device_);
    const std::string action = fmt::format("allocate {} MiB", divide_up<std::size_t>(bytes, 1 << 20));
    if (bytes == 0) return {nullptr, nullptr};  // The driver refuses that size.
    void* data = nullptr;
    if (memory == Memory::host) {
      check(driver().allocate_pinned(&data, bytes, CU_MEMHOSTALLOC_PORTABLE), action + " of pinned memory");
      std::memset(data, 0, bytes);
      return Allocations::own<Memory::host>(data, device_);
    }
    CUdeviceptr address = 0;
    check(driver().allocate(&address, bytes), action + " on the GPU");
    data = std::bit_cast<void*>(address);
    Buffer buffer = Allocations::own<Memory::device>(data, device_);
    check(driver().fill(address, 0, bytes, CU_STREAM_PER_THREAD), "clear memory");
    check(driver().synchronize_stream(CU_STREAM_PER_THREAD), "clear memory");
    return buffer;
  }

  Queue make_queue(bool is_urgent) override {
    const DeviceScope scope(device_);
    CUstream stream = nullptr;
    check(driver().create_stream(&stream, CU_STREAM_NON_BLOCKING, is_urgent ? -1 : 0), "create a stream");
    streams_.emplace_back(stream, Destroyer<&Driver::destroy_stream>{device_});
    return {stream};
  }

  std::unique_ptr<Fence> make_fence() override { return std::make_unique<EventFence>(device_); }

  void copy(Queue queue, PlaneView to, ConstPlaneView from, PlaneShape shape) override {
    const DeviceScope scope(device_);
    const auto row_bytes = static_cast<std::ptrdiff_t>(shape.row_bytes);
    if (to.stride_bytes == row_bytes && from.stride_bytes == row_bytes) {
      return copy_run(queue, to.data, from.data, shape.row_bytes * shape.rows);
    }
    if (to.stride_bytes > 0 && from.stride_bytes > 0) {
      const CUDA_MEMCPY2D plane{.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                                .srcDevice = address_of(from.data),
                                .srcPitch = static_cast<std::size_t>(from.stride_bytes),
                                .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                                .dstDevice = address_of(to.data),
                                .dstPitch = static_cast<std::size_t>(to.stride_bytes),
                                .WidthInBytes = shape.row_bytes,
                                .Height = static_cast<std::size_t>(shape.rows)};
      return check(driver().copy_plane(&plane, stream_of(queue)), "copy a plane");
    }
    for (int y = 0; y < shape.rows; ++y) {  // CUDA has no negative pitch.
      copy_run(queue, static_cast<std::byte*>(to.data) + y * to.stride_bytes,
               static_cast<const std::byte*>(from.data) + y * from.stride_bytes, shape.row_bytes);
    }
  }

  /// The driver's own fill would break a chain of kernels that start early.
  void clear(Queue queue, void* data, std::size_t bytes) override {
    using namespace memory;
    const DeviceScope scope(device_);
    static const Kernel kernel("memory", "clear_words");
    const std::size_t count = bytes / sizeof(std::uint32_t);
    const auto blocks = static_cast<int>(divide_up(count, std::size_t{kThreads} * kWordsPerThread));
    if (blocks > 0) kernel.launch(early({blocks, kThreads}), stream_of(queue), data, count);
  }

  void submit(Queue queue, AnyJob job) override {
    const DeviceScope scope(device_);
    std::visit([&](const auto* given) { launch(*given, stream_of(queue)); }, job);
  }

  void drain() noexcept override {
    for (const auto& stream : streams_) quietly_on(device_, [&] { driver().synchronize_stream(stream.get()); });
  }

  [[nodiscard]] std::shared_ptr<const void> enter() const override { return std::make_shared<DeviceScope<>>(device_); }

  void begin_range(const char* name) override { nvtxRangePushA(name); }
  void end_range() override { nvtxRangePop(); }

 private:
  static void copy_run(Queue queue, void* to, const void* from, std::size_t bytes) {
    check(driver().copy(address_of(to), address_of(from), bytes, stream_of(queue)), "copy memory");
  }

  int device_;
  std::vector<std::unique_ptr<CUstream_st, Destroyer<&Driver::destroy_stream>>> streams_;
};

}  // namespace

std::string open_device(int index) {
  int count = 0;
  check(driver().count_devices(&count), "find a GPU");
  if (index < 0 || index >= count) {
    throw Error(ErrorCode::device_unavailable, fmt::format("the GPUs are numbered 0 to {}", count - 1));
  }
  Contexts::open(index);
  const DeviceScope scope(index);
  probe_kernels();
  std::array<char, 256> name{};
  check(driver().get_device_name(name.data(), name.size(), index), "describe the GPU");
  return name.data();
}

std::unique_ptr<Backend> make_backend(int index) { return std::make_unique<CudaBackend>(index); }

}  // namespace avdenoise::cuda
