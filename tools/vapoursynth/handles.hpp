#pragma once

// Owners of VapourSynth's references.

#include <VapourSynth4.h>

#include <memory>

namespace avdenoise::vapoursynth {

/// Calls `Free` of the API that it was made with.
template <auto Free>
struct Deleter {
  const VSAPI* api = nullptr;

  void operator()(auto* object) const { (api->*Free)(object); }
};

using Node = std::unique_ptr<VSNode, Deleter<&VSAPI::freeNode>>;
using Frame = std::unique_ptr<const VSFrame, Deleter<&VSAPI::freeFrame>>;
using NewFrame = std::unique_ptr<VSFrame, Deleter<&VSAPI::freeFrame>>;
using Map = std::unique_ptr<VSMap, Deleter<&VSAPI::freeMap>>;

}  // namespace avdenoise::vapoursynth
