#include "tools/vapoursynth/filter.hpp"

namespace avdenoise::vapoursynth {
namespace {

void VS_CC denoise(const VSMap* in, VSMap* out, void*, VSCore* core, const VSAPI* api) noexcept {
  try {
    Arguments arguments = read_arguments(in, api);
    for (const std::string& warning : arguments.warnings) warn(warning, core, api);
    api->mapConsumeNode(out, "clip", make_filter(std::move(arguments), core, api).release(), maReplace);
  } catch (...) {
    api->mapSetError(out, describe_exception());
  }
}

}  // namespace
}  // namespace avdenoise::vapoursynth

VS_EXTERNAL_API(void) VapourSynthPluginInit2(VSPlugin* plugin, const VSPLUGINAPI* api) {
  namespace ours = avdenoise::vapoursynth;
  api->configPlugin("avdenoise", "avdenoise", "Video denoising on NVIDIA GPUs and CPUs",
                    VS_MAKE_VERSION(AVDENOISE_MAJOR, AVDENOISE_MINOR), VAPOURSYNTH_API_VERSION, 0, plugin);
  api->registerFunction("Denoise", ours::signature().c_str(), "clip:vnode;", ours::denoise, nullptr, plugin);
}
