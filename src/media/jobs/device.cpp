#include "src/media/jobs/device.hpp"

#include "src/media/video/nvdec.hpp"

namespace avdenoise::media {

DeviceInfo open_device(const Request& request) {
  if (!request.hardware_decoding) return select_device(request.options.device);
  const Device gpu{DeviceKind::cuda, request.options.device.index};
  try {
    open_nvdec(gpu.index);
  } catch (const std::runtime_error& error) {
    throw Error(ErrorCode::device_unavailable, error.what());
  }
  return select_device(gpu);
}

}  // namespace avdenoise::media
