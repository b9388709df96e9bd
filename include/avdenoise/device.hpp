#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "avdenoise/api.hpp"

namespace avdenoise {

enum class DeviceKind {
  automatic,  ///< The first GPU that works, or else the CPU.
  cpu,
  cuda,
};

/// Where the work runs. A named device never falls back to another.
struct Device {
  DeviceKind kind = DeviceKind::automatic;
  int index = 0;  ///< Which GPU, in CUDA's numbering.

  bool operator==(const Device&) const = default;
};

struct DeviceInfo {
  Device device;     ///< Never automatic.
  std::string name;  ///< The GPU's model, or the CPU's vector instruction set.
  /// Why a GPU that is present was passed over, if one was. The library never prints, so show this to the user.
  std::string warning{};
};

/// The GPUs that this build can use, then the CPU, whose `warning` is about the other GPUs. This opens every GPU.
AVDENOISE_API std::vector<DeviceInfo> list_devices();

/// The device that `wanted` stands for. Throws `device_unavailable`, with the cause, if it cannot be used.
AVDENOISE_API DeviceInfo select_device(Device wanted);

/// Reads "auto", "cpu", "cuda" or "cuda:N". Throws `invalid_argument` for anything else.
AVDENOISE_API Device parse_device(std::string_view text);

/// The inverse of `parse_device`.
AVDENOISE_API std::string to_string(Device device);

}  // namespace avdenoise
