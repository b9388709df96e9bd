#pragma once

#include <stdexcept>
#include <string>

#include "avdenoise/api.hpp"

namespace avdenoise {

enum class ErrorCode {
  invalid_argument,    ///< An option, format or frame is out of range. Nothing was changed.
  invalid_state,       ///< A call came in the wrong order. Nothing was changed.
  device_unavailable,  ///< The device that was asked for is missing, or this build cannot use it.
  out_of_memory,       ///< On the host or on the device.
  device_failure,      ///< The device failed in mid-run. The object that threw can only be destroyed.
};

/// What the library throws. It never prints and never exits.
class AVDENOISE_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace avdenoise
