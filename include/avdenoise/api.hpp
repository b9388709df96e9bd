#pragma once

/// Marks what the library exports. Everything else is hidden.
#define AVDENOISE_API __attribute__((visibility("default")))

namespace avdenoise {

/// The library's version, as "major.minor.patch".
AVDENOISE_API const char* version() noexcept;

}  // namespace avdenoise
