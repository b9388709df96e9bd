#include "src/media/jobs/preview_sheet.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace avdenoise::media {
namespace {

// The sheet fits a 1920x1080 screen, so no viewer needs to shrink the noise away.
constexpr int kScreenWidth = 1920;
constexpr int kScreenHeight = 1080;
constexpr int kGridSlack = 6;  // An area can grow by this much on its way to the chroma's grid.
constexpr int kPanelWidth = 632;
constexpr int kPanelHeight = 480;
constexpr int kGap = 6;
constexpr int kLabelHeight = 24;
constexpr int kNarrowestColumn = 160;  // Room for the longest label.
constexpr int kZoom = 4;
/// Fixed, so that sheets of different settings compare. The labels state it and the zoom.
constexpr int kDifferenceGain = 8;
constexpr std::array<std::array<std::string_view, 3>, 2> kLabels{{
    {"BEFORE", "AFTER", "DIFFERENCE X8"},
    {"BEFORE 4:1", "AFTER 4:1", "DIFFERENCE X8"},
}};

/// Five columns of seven dots, the lowest bit on top.
struct Glyph {
  char letter;
  std::array<std::uint8_t, 5> columns;
};
constexpr std::array<Glyph, 16> kFont{{
    {'A', {0x7c, 0x12, 0x11, 0x12, 0x7c}},
    {'B', {0x7f, 0x49, 0x49, 0x49, 0x36}},
    {'C', {0x3e, 0x41, 0x41, 0x41, 0x22}},
    {'D', {0x7f, 0x41, 0x41, 0x41, 0x3e}},
    {'E', {0x7f, 0x49, 0x49, 0x49, 0x41}},
    {'F', {0x7f, 0x09, 0x09, 0x09, 0x01}},
    {'I', {0x00, 0x41, 0x7f, 0x41, 0x00}},
    {'N', {0x7f, 0x04, 0x08, 0x10, 0x7f}},
    {'O', {0x3e, 0x41, 0x41, 0x41, 0x3e}},
    {'R', {0x7f, 0x09, 0x19, 0x29, 0x46}},
    {'T', {0x01, 0x01, 0x7f, 0x01, 0x01}},
    {'X', {0x63, 0x14, 0x08, 0x14, 0x63}},
    {'1', {0x00, 0x42, 0x7f, 0x40, 0x00}},
    {'4', {0x18, 0x14, 0x12, 0x7f, 0x10}},
    {'8', {0x36, 0x49, 0x49, 0x49, 0x36}},
    {':', {0x00, 0x00, 0x14, 0x00, 0x00}},
}};

const std::uint16_t* deep_pixel(const AVFrame& frame, int x, int y) {
  return reinterpret_cast<const std::uint16_t*>(frame.data[0] + std::ptrdiff_t{y} * frame.linesize[0]) + 3 * x;
}

std::uint8_t* pixel(AVFrame& sheet, int x, int y) {
  return sheet.data[0] + std::ptrdiff_t{y} * sheet.linesize[0] + 3 * x;
}

std::int64_t detail_in(const AVFrame& frame, Area area) {
  std::int64_t sum = 0;
  for (int y = area.y; y + 1 < area.y + area.height; y += 2) {
    for (int x = area.x; x + 1 < area.x + area.width; x += 2) {
      const int green = deep_pixel(frame, x, y)[1];
      sum += std::abs(deep_pixel(frame, x + 1, y)[1] - green) + std::abs(deep_pixel(frame, x, y + 1)[1] - green);
    }
  }
  return sum;
}

Area most_detailed(const AVFrame& frame, Area within, int width, int height) {
  Area best{std::min(width, within.width), std::min(height, within.height), within.x, within.y};
  std::int64_t most = -1;
  for (int y = 0; y + best.height <= within.height; y += best.height / 4 + 1) {
    for (int x = 0; x + best.width <= within.width; x += best.width / 4 + 1) {
      const Area area{best.width, best.height, within.x + x, within.y + y};
      if (const std::int64_t detail = detail_in(frame, area); detail > most) {
        most = detail;
        best = area;
      }
    }
  }
  return best;
}

std::uint8_t to_8bit(int deep) { return static_cast<std::uint8_t>(std::clamp((deep + 128) / 257, 0, 255)); }

FramePtr make_canvas(int width, int height) {
  FramePtr canvas = make_frame(AV_PIX_FMT_RGB24, width, height);
  std::memset(canvas->buf[0]->data, 32, canvas->buf[0]->size);
  return canvas;
}

void draw_label(AVFrame& sheet, int left, int top, std::string_view text) {
  constexpr int kDot = 2;
  for (const char letter : text) {
    const auto* found =
        std::find_if(kFont.begin(), kFont.end(), [&](const Glyph& each) { return each.letter == letter; });
    const Glyph glyph = found != kFont.end() ? *found : Glyph{};
    for (int x = 0; x < 5 * kDot; ++x) {
      for (int y = 0; y < 7 * kDot; ++y) {
        if ((glyph.columns[x / kDot] >> (y / kDot) & 1) != 0) std::memset(pixel(sheet, left + x, top + y), 230, 3);
      }
    }
    left += 6 * kDot;
  }
}

/// Draws `area` of the three pictures side by side, `pitch` apart.
void draw_panels(AVFrame& sheet, int top, int pitch, const AVFrame& before, const AVFrame& after, Area area, int zoom) {
  for (int y = 0; y < area.height * zoom; ++y) {
    for (int x = 0; x < area.width * zoom; ++x) {
      const std::uint16_t* old_pixel = deep_pixel(before, area.x + x / zoom, area.y + y / zoom);
      const std::uint16_t* new_pixel = deep_pixel(after, area.x + x / zoom, area.y + y / zoom);
      for (int channel = 0; channel < 3; ++channel) {
        const int removed = old_pixel[channel] - new_pixel[channel];
        pixel(sheet, kGap + x, top + y)[channel] = to_8bit(old_pixel[channel]);
        pixel(sheet, kGap + pitch + x, top + y)[channel] = to_8bit(new_pixel[channel]);
        pixel(sheet, kGap + 2 * pitch + x, top + y)[channel] = to_8bit(128 * 257 + kDifferenceGain * removed);
      }
    }
  }
}

/// Paints the panel whose corner is at `left` and `top` wherever the two pictures differ in `area`.
void draw_marks(AVFrame& sheet, int left, int top, const AVFrame& after, const AVFrame& marked, Area area, int zoom) {
  constexpr std::array<std::uint8_t, 3> kMagenta{255, 0, 255};
  constexpr int kFringe = 16 * 257;  // Enlarging a mark's chroma spreads up to this much round it.
  const auto is_alike = [](int plain, int painted) { return std::abs(plain - painted) <= kFringe; };
  for (int y = 0; y < area.height * zoom; ++y) {
    for (int x = 0; x < area.width * zoom; ++x) {
      const std::uint16_t* plain = deep_pixel(after, area.x + x / zoom, area.y + y / zoom);
      const std::uint16_t* painted = deep_pixel(marked, area.x + x / zoom, area.y + y / zoom);
      if (!std::equal(plain, plain + 3, painted, is_alike))
        std::ranges::copy(kMagenta, pixel(sheet, left + x, top + y));
    }
  }
}

}  // namespace

FramePtr draw_preview_sheet(const AVFrame& before, const AVFrame& after, const AVFrame* marked) {
  const Area overview = most_detailed(after, {after.width, after.height}, kPanelWidth, kPanelHeight);
  const int column_width = std::max(overview.width, kNarrowestColumn);
  const Area close_up = most_detailed(after, overview, column_width / kZoom, std::max(overview.height / kZoom, 16));

  const int pitch = column_width + kGap;
  const std::array tops{kLabelHeight, 2 * kLabelHeight + overview.height};
  FramePtr sheet = make_canvas(3 * pitch + kGap, tops[1] + close_up.height * kZoom + kGap);
  draw_panels(*sheet, tops[0], pitch, before, after, overview, 1);
  draw_panels(*sheet, tops[1], pitch, before, after, close_up, kZoom);
  if (marked != nullptr) {
    draw_marks(*sheet, kGap + 2 * pitch, tops[0], after, *marked, overview, 1);
    draw_marks(*sheet, kGap + 2 * pitch, tops[1], after, *marked, close_up, kZoom);
  }
  for (int row = 0; row < 2; ++row) {
    for (int column = 0; column < 3; ++column) {
      draw_label(*sheet, kGap + column * pitch, tops[row] - kLabelHeight + kGap, kLabels[row][column]);
    }
  }
  return sheet;
}

Area choose_split_screen_area(const AVFrame& after) {
  return most_detailed(after, {after.width, after.height}, (kScreenWidth - kGap) / 2 - kGridSlack,
                       kScreenHeight - kLabelHeight - kGridSlack);
}

FramePtr draw_split_screen(const AVFrame& before, const AVFrame& after) {
  const auto even = [](int side) { return side + side % 2; };
  const int column_width = even(std::max(after.width, kNarrowestColumn));
  FramePtr screen = make_canvas(2 * column_width + kGap, kLabelHeight + even(after.height));
  for (int column = 0; column < 2; ++column) {
    const int left = column * (column_width + kGap);
    draw_label(*screen, left + kGap, kGap, kLabels[0][column]);
    for (int y = 0; y < after.height; ++y) {
      const std::uint16_t* row = deep_pixel(column == 0 ? before : after, 0, y);
      std::transform(row, row + 3 * after.width, pixel(*screen, left, kLabelHeight + y), to_8bit);
    }
  }
  return screen;
}

}  // namespace avdenoise::media
