#pragma once

#include "src/media/ffmpeg/ffmpeg.hpp"
#include "src/media/files/request.hpp"

namespace avdenoise::media {

/// Lays out two RGB48 frames of one size as an RGB24 sheet. The columns are before, after and their amplified
/// difference. The top row is at 1:1, cropped if the frame is large; the bottom row enlarges its most detailed part,
/// which is where a setting that is too strong shows first. `marked` is null, or else `after` with its repairs
/// painted over, and the difference is magenta in those places.
FramePtr draw_preview_sheet(const AVFrame& before, const AVFrame& after, const AVFrame* marked);

/// The most detailed part of an RGB48 frame that fits twice, side by side, on a screen of 1920x1080.
Area choose_split_screen_area(const AVFrame& after);
/// Lays out two RGB48 frames of one size side by side, with labels, as an RGB24 frame whose sides are even.
FramePtr draw_split_screen(const AVFrame& before, const AVFrame& after);

}  // namespace avdenoise::media
