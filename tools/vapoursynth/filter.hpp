#pragma once

#include "tools/vapoursynth/arguments.hpp"

namespace avdenoise::vapoursynth {

/// The denoised clip. It allocates a denoiser now, so that a device that is too small fails where the script calls.
Node make_filter(Arguments arguments, VSCore* core, const VSAPI* api);

/// Sends `message` to VapourSynth's log.
void warn(const std::string& message, VSCore* core, const VSAPI* api);

/// The text of the exception in flight, as the user should see it. It lasts until this thread's next call.
const char* describe_exception() noexcept;

}  // namespace avdenoise::vapoursynth
