#include "src/media/video/screen.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "src/media/video/crop.hpp"
#include "src/media/video/orientation.hpp"

namespace avdenoise::media {
namespace {

constexpr int kLargestCode = 65535;
constexpr float kScreenGamma = 2.4F;  // BT.1886.
/// BT.2408 puts HDR's diffuse white here.
constexpr double kWhiteNits = 203;
/// HDR's light is kept up to this share of the screen's white, and all that is brighter shares the rest.
constexpr float kKnee = 0.6F;

/// From BT.2087.
constexpr std::array<std::array<float, 3>, 3> kBt2020ToBt709{
    {{1.6605F, -0.5876F, -0.0728F}, {-0.1246F, 1.1329F, -0.0083F}, {-0.0182F, -0.1006F, 1.1187F}}};

bool is_hdr(const Color& color) { return is_one_of(color.transfer, {AVCOL_TRC_SMPTE2084, AVCOL_TRC_ARIB_STD_B67}); }

/// The curves of BT.2100.
double nits_of_pq(double code) {
  const double root = std::pow(code, 32.0 / 2523);
  return 10000 * std::pow(std::max(root - 107.0 / 128, 0.0) / (2413.0 / 128 - 2392.0 / 128 * root), 8192.0 / 1305);
}

/// On a screen of 1000 nits, whose gamma is taken for each channel alone.
double nits_of_hlg(double code) {
  const double scene = code <= 0.5 ? code * code / 3 : (std::exp((code - 0.55991073) / 0.17883277) + 0.28466892) / 12;
  return 1000 * std::pow(scene, 1.2);
}

double light_of(double code, AVColorTransferCharacteristic transfer) {
  if (transfer == AVCOL_TRC_SMPTE2084) return nits_of_pq(code) / kWhiteNits;
  if (transfer == AVCOL_TRC_ARIB_STD_B67) return nits_of_hlg(code) / kWhiteNits;
  return transfer == AVCOL_TRC_LINEAR ? code : std::pow(code, kScreenGamma);
}

float compress_highlight(float light) {
  const float excess = light - kKnee;
  return excess <= 0 ? light : kKnee + (1 - kKnee) * excess / (excess + 1 - kKnee);
}

}  // namespace

Screen::Screen(const VideoProperties& video, Area stored, double exposure_stops)
    : whole_(video.format), area_(stored), part_(cropped(video, stored)), to_rgb_(part_, AV_PIX_FMT_RGB48) {
  const Color& color = video.color;
  if (exposure_stops == 0 && !is_hdr(color) && color.transfer != AVCOL_TRC_LINEAR &&
      color.primaries != AVCOL_PRI_BT2020)
    return;
  for (int code = 0; code <= kLargestCode; ++code) {
    const double light = light_of(static_cast<double>(code) / kLargestCode, color.transfer);
    light_of_code_.push_back(static_cast<float>(light * std::exp2(exposure_stops)));
  }
}

FramePtr Screen::show(const Picture& picture) {
  const FramePtr rgb = to_rgb_.to_frame(part_of(picture, whole_, area_));
  VideoProperties planar = part_;
  planar.format = {.width = rgb->width, .height = rgb->height, .color_model = ColorModel::rgb, .bit_depth = 16};
  const Orientation orientation = orientation_of(part_).value_or(Orientation{});
  const VideoProperties upright = turned(planar, orientation);
  const Picture stored = PicturePool(planar.format).take();
  const Picture shown = PicturePool(upright.format).take();
  unpack(*rgb, stored.view, planar.format);
  if (!light_of_code_.empty()) map_light(stored.view);
  turn(stored.view, shown.view, upright.format, orientation);
  return pack(shown.view, upright.format, AV_PIX_FMT_RGB48);
}

void Screen::map_light(const FrameView& rgb) const {
  const bool is_wide = part_.color.primaries == AVCOL_PRI_BT2020;
  const bool compresses = is_hdr(part_.color);
  for (int y = 0; y < area_.height; ++y) {
    for (int x = 0; x < area_.width; ++x) {
      std::array<float, 3> source{};
      for (int plane = 0; plane < 3; ++plane) source[plane] = light_of_code_[row_of<std::uint16_t>(rgb, plane, y)[x]];
      for (int plane = 0; plane < 3; ++plane) {
        const std::array<float, 3>& mix = kBt2020ToBt709[plane];
        float light = is_wide ? mix[0] * source[0] + mix[1] * source[1] + mix[2] * source[2] : source[plane];
        light = std::clamp(compresses ? compress_highlight(light) : light, 0.F, 1.F);
        row_of<std::uint16_t>(rgb, plane, y)[x] = std::lround(std::pow(light, 1 / kScreenGamma) * kLargestCode);
      }
    }
  }
}

}  // namespace avdenoise::media
