#include "tools/vapoursynth/filter.hpp"

namespace avdenoise::vapoursynth {
namespace {

void VS_CC denoise(const VSMap* in, VSMap* out, void*, VSCore* core, const VSAPI* api) noexcept {
  try {
    api->mapConsumeNode(out, "clip", make_filter(read_arguments(in, api), core, api).release(), maReplace);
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
  api->registerFunction("Denoise", ours::kSignature, "clip:vnode;", ours::denoise, nullptr, plugin);
}
