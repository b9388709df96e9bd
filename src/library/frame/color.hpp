#pragma once

#include "avdenoise/frame.hpp"
#include "kernels/frame/egress.hpp"
#include "kernels/frame/ingest.hpp"

namespace avdenoise {

using SamplePlanes = std::array<Plane<Sample>, kColorPlanes>;
/// In levels, for each working plane. One without data is left as it came.
using Corrections = std::array<Plane<const float>, kColorPlanes>;

/// Converts one field to working planes: Y, U and V as they are, and RGB as opponent colours.
IngestJob make_ingest_job(const VideoFormat& format, const FrameView& frame, int field, const SamplePlanes& planes);

/// Adds corrections to one field of `input`. The two formats differ in bit depth at most.
EgressJob make_egress_job(const VideoFormat& input_format, const FrameView& input, const VideoFormat& output_format,
                          const FrameView& output, int field, const Corrections& corrections);

/// Where the nominal range of a component of floats starts.
float float_low(const VideoFormat& format, int component);
/// What one step of each working plane adds to such a component.
std::array<float, kColorPlanes> float_steps(const VideoFormat& format, int component);

/// Whether a frame's working planes hold all that it does. A code beyond the depth's range is cut to that range.
bool survives_ingest(const VideoFormat& format);
/// Makes the job read the working planes of such a frame in place of the frame, with the same result.
void read_working_planes(EgressJob& job, const VideoFormat& input_format, const SamplePlanes& planes);

/// Makes the job dither one field of the frame with this index.
void add_dither(EgressJob& job, std::int64_t frame, int field);

/// The sigma in a working plane that independent noise of sigma 1 in every component gives.
float noise_gain(const VideoFormat& format, int plane);

}  // namespace avdenoise
