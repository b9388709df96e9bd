#pragma once

#include "src/media/files/request.hpp"

namespace avdenoise::media {

/// `select_device` for a request. With hardware decoding, this must be the process's first use of the GPU.
DeviceInfo open_device(const Request& request);

/// The GPU memory that each of `jobs` requests may plan for if they run at once, so that the first does not take all.
std::optional<int> gpu_memory_for_each(const Request& request, Device device, int jobs);

}  // namespace avdenoise::media
