#pragma once

#include "avdenoise/frame.hpp"
#include "avdenoise/options.hpp"
#include "tools/vapoursynth/handles.hpp"

namespace avdenoise::vapoursynth {

inline constexpr const char* kSignature =
    "clip:vnode;sigma:float:opt;chroma_sigma:float:opt;strength:float:opt;luma_strength:float:opt;"
    "chroma_strength:float:opt;preset:data:opt;algorithm:data:opt;temporal_radius:int:opt;spatial_radius:int:opt;"
    "prefilter:data:opt;reference:vnode:opt;field_order:data:opt;depth:int:opt;device:data:opt;threads:int:opt;";

struct Arguments {
  Node clip;
  Node reference;  ///< May be null.
  VideoFormat format;
  Options options;  ///< The device is never automatic.
  bool field_order_is_given = false;
};

/// Throws, naming the argument at fault. Fetches the clip's first frame unless the field order is given.
Arguments read_arguments(const VSMap* in, const VSAPI* api);

/// What a frame's `_FieldBased` says.
FieldOrder field_order_of(const VSMap* properties, const VSAPI* api);
void set_field_order(VSMap* properties, FieldOrder order, const VSAPI* api);

}  // namespace avdenoise::vapoursynth
