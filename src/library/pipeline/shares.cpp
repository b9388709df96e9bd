#include "src/library/pipeline/shares.hpp"

#include "src/library/frame/format.hpp"

namespace avdenoise {

Channel mask_channel(const Setup& setup, const FrameView& mask) {
  VideoFormat format = mask_format_for(setup.format);
  if (field_count(setup.format) > 1) format.field_order = setup.format.field_order;
  return channel_of(format, mask, 0, setup.field);
}

void Shares::lay_out(Arenas& arenas) {
  const Setup& setup = context_.setup;
  const Options& options = setup.options;
  const bool has_tones = Tones{options.shadows, options.midtones, options.highlights} != Tones{1, 1, 1};
  if (!has_tones && !options.frame_settings && !options.mask) return;
  for (int plane = 0; plane < setup.plane_count; ++plane)
    results_[plane] = arenas.at(setup, Saving::outputs).plane<float>(setup.extents[plane]);
}

Corrections Shares::by_settings(std::int64_t frame, const Corrections& whole) const {
  Corrections result{};
  for (int plane = 0; plane < context_.setup.plane_count; ++plane) {
    const Tones shares = analysis_.demand.shares(frame, analysis_.timeline().source(frame), plane);
    if (whole[plane].data == nullptr || shares == Tones{}) continue;
    result[plane] = whole[plane];
    if (shares == Tones{1, 1, 1}) continue;
    ShareJob job{whole[plane], results_[plane], context_.setup.scale_of(plane), shares, tone_levels_};
    if (shares[0] != shares[1] || shares[1] != shares[2]) {
      job.luma = analysis_.samples[frame][0];
      job.luma_correction = whole[0];
    }
    context_.backend.run(context_.queues.filter, job);
    result[plane] = results_[plane];
  }
  return result;
}

Corrections Shares::by_mask(const FrameView& mask, const Corrections& whole) const {
  const Setup& setup = context_.setup;
  Corrections result{};
  for (int plane = 0; plane < setup.plane_count; ++plane) {
    if (whole[plane].data == nullptr) continue;
    context_.backend.run(context_.queues.filter, ShareJob{.correction = whole[plane],
                                                          .result = results_[plane],
                                                          .scale = setup.scale_of(plane),
                                                          .mask = mask_channel(setup, mask)});
    result[plane] = results_[plane];
  }
  return result;
}

}  // namespace avdenoise
