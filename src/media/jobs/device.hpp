#pragma once

#include "src/media/files/request.hpp"

namespace avdenoise::media {

/// `select_device` for a request. With hardware decoding, this must be the process's first use of the GPU.
DeviceInfo open_device(const Request& request);

}  // namespace avdenoise::media
