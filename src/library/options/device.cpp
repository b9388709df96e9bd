#include "avdenoise/device.hpp"

#include <charconv>

#include "kernels/cpu/backend.hpp"
#include "kernels/cuda/backend.hpp"
#include "src/library/options/require.hpp"

namespace avdenoise {
namespace {

DeviceInfo cpu_info() { return {{DeviceKind::cpu}, cpu::instruction_set()}; }

/// The GPUs that this build can use, up to `most` of them.
std::vector<DeviceInfo> usable_gpus(std::size_t most) {
  std::vector<DeviceInfo> gpus;
  for (int index = 0; index < cuda::device_count() && gpus.size() < most; ++index) {
    try {
      gpus.push_back({{DeviceKind::cuda, index}, cuda::open_device(index)});
    } catch (const Error&) {
      continue;
    }
  }
  return gpus;
}

}  // namespace

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> devices = usable_gpus(SIZE_MAX);
  devices.push_back(cpu_info());
  return devices;
}

DeviceInfo select_device(Device wanted) {
  require_enumerator("the kind of device", wanted.kind, DeviceKind::cuda);
  if (wanted.kind == DeviceKind::cpu) return cpu_info();
  if (wanted.kind == DeviceKind::automatic) {
    const std::vector<DeviceInfo> gpus = usable_gpus(1);
    return gpus.empty() ? cpu_info() : gpus.front();
  }
  try {
    return {wanted, cuda::open_device(wanted.index)};
  } catch (const Error& error) {
    throw Error(ErrorCode::device_unavailable,
                fmt::format("device {} cannot be used: {}", to_string(wanted), error.what()));
  }
}

Device parse_device(std::string_view text) {
  if (text == "auto") return {};
  if (text == "cpu") return {DeviceKind::cpu};
  if (text == "cuda") return {DeviceKind::cuda};
  constexpr std::string_view kPrefix = "cuda:";
  if (text.starts_with(kPrefix)) {
    int index = -1;
    const char* const end = text.data() + text.size();
    if (std::from_chars(text.data() + kPrefix.size(), end, index).ptr == end && index >= 0) {
      return {DeviceKind::cuda, index};
    }
  }
  throw Error(ErrorCode::invalid_argument, fmt::format("the device must be auto, cpu, cuda or cuda:N, not '{}'", text));
}

std::string to_string(Device device) {
  if (device.kind == DeviceKind::cuda) return fmt::format("cuda:{}", device.index);
  return device.kind == DeviceKind::cpu ? "cpu" : "auto";
}

std::unique_ptr<Backend> make_backend(Device device, int threads) {
  return device.kind == DeviceKind::cuda ? cuda::make_backend(device.index) : cpu::make_backend(threads);
}

}  // namespace avdenoise
