#include "avdenoise/api.hpp"

namespace avdenoise {

const char* version() noexcept { return AVDENOISE_VERSION; }

}  // namespace avdenoise
