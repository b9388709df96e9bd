#include "kernels/cuda/backend.hpp"

#include <fmt/format.h>

#include <cstring>
#include <vector>

#include "avdenoise/error.hpp"
#include "kernels/common/portable.hpp"
#include "kernels/cuda/stages.hpp"

namespace avdenoise::cuda {
namespace {

void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // It is reported here, so a later launch must not find it again.
  throw Error(status == cudaErrorMemoryAllocation ? ErrorCode::out_of_memory : ErrorCode::device_failure,
              fmt::format("CUDA could not {}: {}", action, cudaGetErrorString(status)));
}

/// Makes a GPU current for a scope. The caller's thread may be using another.
class DeviceScope {
 public:
  explicit DeviceScope(int index) : index_(index) {
    check(cudaGetDevice(&previous_), "find the current GPU");
    if (previous_ != index_) check(cudaSetDevice(index_), "select the GPU");
  }
  ~DeviceScope() {
    if (previous_ != index_) cudaSetDevice(previous_);
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  int index_;
  int previous_ = 0;
};

cudaStream_t stream_of(Queue queue) { return static_cast<cudaStream_t>(queue.handle); }

class EventFence final : public Fence {
 public:
  explicit EventFence(int device) : device_(device) {
    const DeviceScope scope(device_);
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
    event_.reset(event);
  }

  void signal(Queue queue) override {
    const DeviceScope scope(device_);
    check(cudaEventRecord(event_.get(), stream_of(queue)), "record an event");
  }
  void hold(Queue queue) override {
    const DeviceScope scope(device_);
    check(cudaStreamWaitEvent(stream_of(queue), event_.get()), "order two streams");
  }
  void wait() override { check(cudaEventSynchronize(event_.get()), "finish its work"); }

 private:
  int device_;
  std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)> event_{nullptr, cudaEventDestroy};
};

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(int device) : device_(device) {}

  [[nodiscard]] DeviceKind kind() const override { return DeviceKind::cuda; }

  Buffer allocate(std::size_t bytes, Memory memory) override {
    const DeviceScope scope(device_);
    const std::string action = fmt::format("allocate {} MiB", divide_up<std::size_t>(bytes, 1 << 20));
    void* data = nullptr;
    if (memory == Memory::host) {
      check(cudaHostAlloc(&data, bytes, cudaHostAllocPortable), action + " of pinned memory");
      std::memset(data, 0, bytes);
      return {static_cast<std::byte*>(data), [](std::byte* owned) { cudaFreeHost(owned); }};
    }
    check(cudaMalloc(&data, bytes), action + " on the GPU");
    Buffer buffer(static_cast<std::byte*>(data), [](std::byte* owned) { cudaFree(owned); });
    clear({cudaStreamPerThread}, data, bytes);
    check(cudaStreamSynchronize(cudaStreamPerThread), "clear memory");
    return buffer;
  }

  Queue make_queue(bool is_urgent) override {
    const DeviceScope scope(device_);
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, is_urgent ? -1 : 0), "create a stream");
    streams_.emplace_back(stream, cudaStreamDestroy);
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
      return check(cudaMemcpy2DAsync(to.data, to.stride_bytes, from.data, from.stride_bytes, shape.row_bytes,
                                     shape.rows, cudaMemcpyDefault, stream_of(queue)),
                   "copy a plane");
    }
    for (int y = 0; y < shape.rows; ++y) {  // CUDA has no negative pitch.
      copy_run(queue, static_cast<std::byte*>(to.data) + y * to.stride_bytes,
               static_cast<const std::byte*>(from.data) + y * from.stride_bytes, shape.row_bytes);
    }
  }

  void clear(Queue queue, void* data, std::size_t bytes) override {
    const DeviceScope scope(device_);
    check(cudaMemsetAsync(data, 0, bytes, stream_of(queue)), "clear memory");
  }

  void submit(Queue queue, AnyJob job) override {
    const DeviceScope scope(device_);
    std::visit([&](const auto* stage) { launch(*stage, stream_of(queue)); }, job);
    check(cudaGetLastError(), "launch a kernel");
  }

  void drain() noexcept override {
    for (const auto& stream : streams_) cudaStreamSynchronize(stream.get());
  }

 private:
  static void copy_run(Queue queue, void* to, const void* from, std::size_t bytes) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_of(queue)), "copy memory");
  }

  int device_;
  std::vector<std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)>> streams_;
};

}  // namespace

int device_count() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

std::string open_device(int index) {
  int driver_version = 0;
  cudaDriverGetVersion(&driver_version);
  if (driver_version == 0) throw Error(ErrorCode::device_unavailable, "no NVIDIA driver is installed");
  int count = 0;
  check(cudaGetDeviceCount(&count), "find a GPU");
  if (index < 0 || index >= count) {
    throw Error(ErrorCode::device_unavailable, fmt::format("the GPUs are numbered 0 to {}", count - 1));
  }
  const DeviceScope scope(index);
  check(probe_kernels(), "load this build's kernels");
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index), "describe the GPU");
  return properties.name;
}

std::unique_ptr<Backend> make_backend(int index) { return std::make_unique<CudaBackend>(index); }

}  // namespace avdenoise::cuda
