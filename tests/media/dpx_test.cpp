// DPX as scanners write it. The files are put together here, byte by byte.

#include <bit>
#include <cmath>

#include "image_workspace.hpp"

namespace avdenoise::media::test {
namespace {

constexpr std::size_t kOrientation = 769;
constexpr std::size_t kBlack = 784;
constexpr std::size_t kWhite = 792;
constexpr std::size_t kTransfer = 801;
constexpr std::size_t kPixelAspect = 1628;
constexpr std::size_t kFilmRate = 1724;
constexpr std::size_t kTimecode = 1920;

struct Element {
  int descriptor = 50;
  std::vector<float> levels = slope(3, 1);
  bool is_filled = true;  ///< Three samples to a word, or else bit after bit.
  bool is_unpadded = false;
  int row_padding = 0;
};

std::string rows_of(const Element& element) {
  const std::size_t length = element.levels.size() / (element.is_unpadded ? 1 : kHeight);
  std::string rows;
  for (std::size_t start = 0; start < element.levels.size(); start += length) {
    std::vector<std::uint32_t> words(element.is_filled ? (length + 2) / 3 : (10 * length + 31) / 32);
    for (std::size_t at = 0; at < length; ++at) {
      const std::size_t place = element.descriptor < 50 ? at % 3 : 2 - at % 3;
      const std::size_t bit = element.is_filled ? at / 3 * 32 + 2 + 10 * place : 10 * at;
      const std::uint64_t bits = std::lround(1023 * element.levels[start + at]) << bit % 32;
      words[bit / 32] |= static_cast<std::uint32_t>(bits);
      if (bits >> 32 != 0) words[bit / 32 + 1] |= bits >> 32;
    }
    for (const std::uint32_t word : words) rows += big_endian(word);
    rows.append(element.row_padding, '\xff');
  }
  return rows;
}

/// Big-endian, of 10 bits, and in printing density.
std::string dpx_of(const std::vector<Element>& elements) {
  std::string file = "SDPX" + big_endian(2048);
  file.resize(2048);
  file.replace(768, 12, big_endian(elements.size()) + big_endian(kWidth) + big_endian(kHeight));
  file.replace(kPixelAspect, 8, big_endian(1) + big_endian(1));
  for (std::size_t at = 800; const Element& element : elements) {
    file.replace(at, 16,
                 big_endian(element.descriptor << 24 | 0x01010a) + big_endian(element.is_filled << 16) +
                     big_endian(file.size()) + big_endian(element.row_padding));
    file += rows_of(element);
    at += 72;
  }
  return file.replace(16, 4, big_endian(file.size()));
}

std::vector<float> as_rgb(const std::vector<float>& gray) {
  std::vector<float> levels;
  for (const float level : gray) levels.insert(levels.end(), 3, level);
  return levels;
}

using Dpxs = ImageWorkspace;

TEST_F(Dpxs, EveryPackingShowsItsPictureAndIsWrittenAgain) {
  const std::vector<float> gray = slope(1, 1);
  for (const Element& element : {Element{}, Element{.is_filled = false}, Element{.row_padding = 16}, Element{6, gray},
                                 Element{.descriptor = 6, .levels = gray, .is_unpadded = true}}) {
    SCOPED_TRACE(testing::Message() << element.descriptor << element.is_filled << element.is_unpadded
                                    << element.row_padding);
    write("in.dpx", dpx_of({element}));
    copy("in.dpx out.png");
    EXPECT_LT(rms_between(decoded("out.png"), element.descriptor == 6 ? as_rgb(gray) : element.levels), 0.0005);
    copy("in.dpx out.dpx");
    Element written = element;
    written.row_padding = 0;
    EXPECT_TRUE(read("out.dpx") == dpx_of({written}));
  }
}

TEST_F(Dpxs, AScannersNameOnPaddedRowsDoesNotShearThem) {
  write("in.dpx", dpx_of({{6, slope(1, 1)}}).replace(160, 18, "Lasergraphics Inc."));
  copy("in.dpx out.png");
  EXPECT_LT(rms_between(decoded("out.png"), as_rgb(slope(1, 1))), 0.0005);
}

TEST_F(Dpxs, RowsThatRunUpwardsAreTurnedForOtherFormats) {
  std::string file = dpx_of({{}});
  file[kOrientation] = 2;
  write("in.dpx", file);
  copy("in.dpx out.png");
  EXPECT_LT(rms_between(decoded("out.png", 3, "vflip"), slope(3, 1)), 0.0005);
  copy("in.dpx out.dpx");
  EXPECT_TRUE(read("out.dpx") == file);
}

TEST_F(Dpxs, InfraredIsKeptAndSeparateColorsAreOnePicture) {
  const Element infrared{4, slope(1, 2)};
  write("in.dpx", dpx_of({{}, infrared}));
  clean("in.dpx out.dpx");
  EXPECT_TRUE(read("out.dpx").ends_with(rows_of(infrared)));
  EXPECT_LT(rms_between(decoded("out.dpx"), slope(3, 0)), 0.02);

  write("in.dpx", dpx_of({{1, slope(1, 1)}, {2, slope(1, 1)}, {3, slope(1, 1)}}));
  copy("in.dpx out.dpx");
  EXPECT_EQ(probe("out.dpx", "stream=pix_fmt"), "gbrp10le");
  EXPECT_LT(rms_between(decoded("out.dpx"), as_rgb(slope(1, 1))), 0.002);
}

TEST_F(Dpxs, TheHeaderFollowsShapeDepthAndTransfer) {
  write("in.dpx", dpx_of({{}}).replace(kBlack, 4, big_endian(95)).replace(260, 6, "Reel 2"));
  copy("in.dpx out.dpx --resize 20x24 --depth 16");
  EXPECT_EQ(read("out.dpx").substr(kPixelAspect, 8), big_endian(2) + big_endian(1));
  EXPECT_EQ(read("out.dpx").substr(kBlack, 4), big_endian(6086));
  EXPECT_EQ(read("out.dpx").substr(260, 6), "Reel 2");
  EXPECT_EQ(read("out.dpx")[kTransfer], 1);
  copy("in.dpx out.dpx --vf-after setparams=color_trc=linear");
  EXPECT_EQ(read("out.dpx")[kTransfer], 2);
  EXPECT_EQ(read("out.dpx").substr(kBlack, 4), big_endian(0));
}

TEST_F(Dpxs, YcbcrKeepsItsRangeOrBecomesFullRgb) {
  std::vector<float> stored;
  for (const float level : slope(1, 0)) stored.insert(stored.end(), {512.F / 1023, (64 + 876 * level) / 1023});
  const std::string file =
      dpx_of({{100, stored}}).replace(kBlack, 4, big_endian(64)).replace(kWhite, 4, big_endian(940));
  write("in.dpx", file);
  copy("in.dpx out.dpx");
  EXPECT_TRUE(read("out.dpx") == file);
  write("unstated.dpx", dpx_of({{100, stored}}));
  copy("unstated.dpx out.dpx");
  EXPECT_TRUE(read("out.dpx") == file);
  copy("in.dpx out.dpx --pixel-format gbrp10le");
  EXPECT_EQ(read("out.dpx").substr(kWhite, 4), big_endian(1023));
  EXPECT_LT(rms_between(decoded("out.dpx"), as_rgb(slope(1, 0))), 0.005);
}

TEST_F(Dpxs, RateAndTimecodePassToAndFromAVideo) {
  const std::string rate = big_endian(std::bit_cast<std::uint32_t>(23.976F));
  write("in1.dpx", dpx_of({{}}).replace(kFilmRate, 4, rate).replace(kTimecode, 4, big_endian(0x01000023)));
  output_of("cp in1.dpx in2.dpx");
  copy("in%d.dpx out.mov --codec ffv1");
  EXPECT_EQ(probe("out.mov", "stream=r_frame_rate:stream_tags=timecode", "v"), "24000/1001,01:00:00:23");
  denoise("out.mov out%d.dpx --strength 0 --pixel-format gbrp10be");
  EXPECT_EQ(read("out2.dpx").substr(kTimecode, 4), big_endian(0x01000100));
  denoise("out.mov out%d.exr --strength 0");
  denoise("out%d.exr again.mov --codec ffv1 --depth 16 --strength 0");
  EXPECT_EQ(probe("again.mov", "stream=r_frame_rate:stream_tags=timecode", "v"), "24000/1001,01:00:00:23");
}

TEST_F(Dpxs, GrayHasFullRange) {
  write("in.dpx", dpx_of({{6, slope(1, 0)}}));
  for (const std::string out : {"out.png --pixel-format rgb24", "out.mkv --pixel-format yuv420p --codec ffv1"}) {
    copy("in.dpx " + out);
    EXPECT_LT(rms_between(decoded(out.substr(0, 7)), as_rgb(slope(1, 0))), 0.005) << out;
  }
  copy("out.png gray.png --pixel-format gray");
  EXPECT_LT(rms_between(decoded("gray.png"), as_rgb(slope(1, 0))), 0.005);
}

}  // namespace
}  // namespace avdenoise::media::test
