#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "kernels/device/cuda/driver.hpp"
#include "kernels/device/cuda/geometry.hpp"

namespace avdenoise::cuda {

struct LaunchShape {
  Size3 blocks;
  Size3 threads;
  std::size_t shared_bytes = 0;  ///< Dynamic shared memory, for each block.
  bool starts_early = false;     ///< For a kernel that follows the rules of early_launch.cuh.
};

/// The same shape, for a kernel that follows those rules.
constexpr LaunchShape early(LaunchShape shape) {
  shape.starts_early = true;
  return shape;
}

/// An entry point in one of the embedded fatbins. It serves every GPU and context, so make each once, as a static.
class Kernel {
 public:
  /// `module` is the stem of the .cu file, and `name` is that of an `AVD_KERNEL` there.
  Kernel(std::string_view module, const std::string& name);

  /// The kernel's code in the current context. Throws if the build has none for that GPU.
  [[nodiscard]] CUfunction load() const;

  /// Enqueues it. The arguments must have the sizes and layouts of its parameters.
  template <class... Arguments>
  void launch(const LaunchShape& shape, CUstream stream, const Arguments&... arguments) const {
    std::array<const void*, sizeof...(Arguments)> addresses{&arguments...};
    enqueue(shape, stream, addresses.data());
  }

 private:
  void enqueue(const LaunchShape& shape, CUstream stream, const void** arguments) const;

  CUkernel handle_ = nullptr;
};

/// The fatbin that nvcc made of a .cu file. CMake generates this function.
std::span<const std::byte> fatbin_of(std::string_view module);

}  // namespace avdenoise::cuda
