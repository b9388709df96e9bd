// Stands in for the driver's libcuda.so.1, as far as FFmpeg's NVENC encoders use it. It has three GPUs, and a context
// is a pointer to its GPU's number. CMake generates the functions that FFmpeg looks up and never calls.

#include <array>
#include <cstdio>

namespace {

std::array<int, 3> gpus{0, 1, 2};

}  // namespace

// The names and the parameters are the driver's, and 0 is its success.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cuInit(unsigned /*flags*/) { return 0; }

int cuDeviceGetCount(int* count) {
  *count = static_cast<int>(gpus.size());
  return 0;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return 0;
}

int cuDeviceGetName(char* name, int size, int device) {
  std::snprintf(name, size, "Stand-in %d", device);
  return 0;
}

int cuDeviceComputeCapability(int* major, int* minor, int /*device*/) {
  *major = 8;
  *minor = 6;
  return 0;
}

int cuCtxCreate_v2(void** context, unsigned /*flags*/, int device) {
  *context = &gpus.at(device);
  return 0;
}

int cuCtxPushCurrent_v2(void* /*context*/) { return 0; }
int cuCtxPopCurrent_v2(void** /*context*/) { return 0; }
int cuCtxDestroy_v2(void* /*context*/) { return 0; }
}
// NOLINTEND(readability-identifier-naming)
