#include "kernels/device/cuda/kernel.hpp"

#include <map>
#include <mutex>

namespace avdenoise::cuda {
namespace {

/// A kernel must ask for more than this.
constexpr std::size_t kDefaultSharedBytes = 48 << 10;
constexpr int kFirstPtxWithEarlyLaunch = 90;

/// Each fatbin is given to the driver once, and stays for the life of the process.
CUlibrary library_of(std::string_view module) {
  static std::mutex mutex;
  static std::map<const void*, CUlibrary> libraries;
  const void* const fatbin = fatbin_of(module).data();
  const std::scoped_lock lock(mutex);
  if (!libraries.contains(fatbin)) {
    CUlibrary library = nullptr;
    check(driver().load_library(&library, fatbin, nullptr, nullptr, 0, nullptr, nullptr, 0),
          "load this build's kernels");
    libraries[fatbin] = library;
  }
  return libraries[fatbin];
}

}  // namespace

Kernel::Kernel(std::string_view module, const std::string& name) {
  check(driver().get_kernel(&handle_, library_of(module), name.c_str()), "load this build's kernel " + name);
}

CUfunction Kernel::load() const {
  CUfunction function = nullptr;
  check(driver().get_function(&function, handle_), "load this build's kernels");
  return function;
}

void Kernel::enqueue(const LaunchShape& shape, CUstream stream, const void** arguments) const {
  CUfunction function = load();
  if (shape.shared_bytes > kDefaultSharedBytes) {
    check(driver().set_function_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                          static_cast<int>(shape.shared_bytes)),
          "give a kernel its shared memory");
  }
  // A new card may be running code that was compiled for an old one, and so does not wait for the kernel before it.
  int ptx_version = 0;
  if (shape.starts_early) {
    check(driver().get_function_attribute(&ptx_version, CU_FUNC_ATTRIBUTE_PTX_VERSION, function), "examine a kernel");
  }
  CUlaunchAttribute attribute{.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
  attribute.value.programmaticStreamSerializationAllowed = 1;
  const CUlaunchConfig config{.gridDimX = shape.blocks.x,
                              .gridDimY = shape.blocks.y,
                              .gridDimZ = shape.blocks.z,
                              .blockDimX = shape.threads.x,
                              .blockDimY = shape.threads.y,
                              .blockDimZ = shape.threads.z,
                              .sharedMemBytes = static_cast<unsigned>(shape.shared_bytes),
                              .hStream = stream,
                              .attrs = &attribute,
                              .numAttrs = ptx_version >= kFirstPtxWithEarlyLaunch ? 1U : 0U};
  check(driver().launch(&config, function, const_cast<void**>(arguments), nullptr), "launch a kernel");
}

}  // namespace avdenoise::cuda
