#include "src/media/ffmpeg/error.hpp"

#include <new>
#include <system_error>

namespace avdenoise::media {

std::string cause_of(const std::exception& failure) {
  const std::string advice = "; a faster --preset, a lower --temporal-radius or fewer --threads need less";
  if (dynamic_cast<const std::bad_alloc*>(&failure) != nullptr) return "out of memory" + advice;
  const auto* from_system = dynamic_cast<const std::system_error*>(&failure);
  if (from_system != nullptr && from_system->code() == std::errc::resource_unavailable_try_again) {
    return "out of memory or of threads" + advice;
  }
  const auto* from_library = dynamic_cast<const Error*>(&failure);
  if (from_library != nullptr && from_library->code() == ErrorCode::out_of_memory) {
    return failure.what() + advice + ". If it is a GPU's memory, --device cpu needs none of that";
  }
  return failure.what();
}

}  // namespace avdenoise::media
