// The picture's format and properties survive, and the codec suits them.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "src/media/video/nvdec.hpp"
#include "src/media/video/pixel_conversion.hpp"
#include "workspace.hpp"

namespace avdenoise::media::test {
namespace {

class Pictures : public Workspace {
 protected:
  /// Gives an MP4 file's video the display matrix (a b; c d).
  static void set_matrix(const std::string& name, const std::array<int, 4>& matrix) {
    std::string bytes = read(name);
    const std::size_t start = bytes.rfind("tkhd") + 44;
    for (int i = 0; i < 4; ++i) {
      const std::size_t entry = start + 4 * (i / 2 * 3 + i % 2);  // 16.16 fixed point, big-endian.
      bytes[entry] = static_cast<char>(matrix[i] >> 8);
      bytes[entry + 1] = static_cast<char>(matrix[i]);
    }
    write(name, bytes);
  }

  static std::string as_shown(const std::string& name) {
    return output_of("ffmpeg -v error -i " + name + " -f rawvideo -");
  }
};

TEST_F(Pictures, EveryKindOfPixelComesThroughBitForBit) {
  for (const std::string format :
       {"gray", "gray16le", "ya8", "yuv411p", "yuv422p10le", "yuva420p", "bgra", "gbrp12le"}) {
    SCOPED_TRACE(format);
    make("in.mkv", "", {.frames = 2, .size = "71x65", .pixel_format = format});
    EXPECT_EQ(denoise("in.mkv out.mkv --strength 0 --overwrite --quiet"), "");
    EXPECT_TRUE(samples("out.mkv") == samples("in.mkv"));
  }
}

TEST_F(Pictures, PackedAndBigEndianPixelsAreOnlyMoved) {
  for (const std::string format : {"uyvy422", "nv12", "rgb48be"}) {
    SCOPED_TRACE(format);
    make("in.nut", "-c:v rawvideo", {.frames = 2, .pixel_format = format});
    denoise(std::string("in.nut out.mkv --overwrite") + kExact);
    EXPECT_TRUE(samples("out.mkv", "-pix_fmt " + format) == samples("in.nut"));
  }
}

TEST_F(Pictures, DeepY4mOfOddWidthIsWhole) {
  make("in.mkv", "", {.frames = 2, .size = "33x17", .pixel_format = "yuv420p10le"});
  denoise("in.mkv out.y4m --strength 0");
  EXPECT_TRUE(samples("out.y4m") == samples("in.mkv"));
}

TEST_F(Pictures, APaletteBecomesTheSameColors) {
  make("in.mkv", "-c:v png", {.frames = 2, .pixel_format = "pal8"});
  EXPECT_TRUE(contains(denoise("in.mkv out.mkv --strength 0"), "pal8"));
  EXPECT_TRUE(samples("out.mkv", "-pix_fmt rgba") == samples("in.mkv", "-pix_fmt rgba"));
}

TEST_F(Pictures, TheSmallestClipIsDenoised) {
  make("in.mkv", "", {.frames = 1, .size = "2x2"});
  denoise("in.mkv out.mkv");
  EXPECT_EQ(samples("out.mkv").size(), 6);
}

TEST_F(Pictures, DefaultCodecSuitsSourceAndContainer) {
  struct Case {
    std::string input, options, format, size, output, expected, warning;
  };
  for (const Case& each : std::initializer_list<Case>{
           {"a.y4m", "", "yuv420p", "64x48", "a.mkv", "ffv1,yuv420p"},
           {"b.mkv", "", "yuv420p", "64x48", "b.mp4", "h264,yuv420p"},
           {"c.mkv", "", "yuv420p10le", "64x64", "c.mp4", "hevc,yuv420p10le"},
           {"d.mkv", kH264, "yuv420p", "64x48", "d.webm", "vp9,yuv420p"},
           {"e.mov", "-c:v prores_ks", "yuv422p10le", "64x48", "e.mkv", "prores,yuv422p10le"},
           {"f.avi", "-c:v huffyuv", "yuv422p", "64x48", "f2.avi", "huffyuv,yuv422p"},
           {"g.mkv", "", "yuv420p", "65x49", "g.mp4", "vp9,yuv420p", "so libvpx-vp9 is used"},
           {"h.mkv", "", "yuv411p", "64x48", "h.mp4", "h264,yuv422p", "widened to yuv422p"},
       }) {
    SCOPED_TRACE(each.input);
    make(each.input, each.options, {.frames = 2, .size = each.size, .pixel_format = each.format});
    const std::string warnings = denoise(each.input + " " + each.output + " --quiet");
    EXPECT_EQ(probe(each.output, "stream=codec_name,pix_fmt"), each.expected);
    EXPECT_EQ(warnings.empty(), each.warning.empty()) << warnings;
    EXPECT_TRUE(contains(warnings, each.warning));
  }
}

TEST_F(Pictures, NothingIsReducedSilently) {
  make("in.mkv", "", {.frames = 2, .pixel_format = "yuva444p16le"});
  expect_refusal("in.mkv out.ts", 1, "without loss");
  expect_refusal("in.mkv out.mov --codec rawvideo", 1, "MOV cannot hold");
  EXPECT_TRUE(contains(denoise("in.mkv out.ts --codec mpeg2video"), "reduced to yuv422p"));
  EXPECT_LT(rms_difference(samples("out.ts"), samples("in.mkv", "-pix_fmt yuv422p")), 10);
}

TEST_F(Pictures, FloatVideoIsRefusedWithWaysOutThatWork) {
  for (const std::string format : {"gbrpf32le", "grayf32le"}) {
    SCOPED_TRACE(format);
    make("in.mov", "-c:v exr", {.frames = 2, .pixel_format = format});
    expect_refusal("in.mov refused.mkv", 1, "write a .mov with --codec exr, or a .mkv with --depth 16");
    expect_refusal("in.mov refused.mkv --codec exr", 2, "try a .mov");
    denoise("in.mov out.mov --codec exr --strength 0 --overwrite");
    EXPECT_TRUE(samples("out.mov") == samples("in.mov"));
    denoise("in.mov out.mkv --depth 16 --overwrite");
    EXPECT_TRUE(contains(probe("out.mkv", "stream=pix_fmt"), "16le"));
  }
}

TEST_F(Pictures, AlphaSurvivesWebm) {
  make("in.webm", "-c:v libvpx-vp9 -lossless 1", {.frames = 2, .pixel_format = "yuva420p"});
  denoise(std::string("in.webm out.mkv") + kExact);
  EXPECT_TRUE(samples("out.mkv") == output_of("ffmpeg -v error -c:v libvpx-vp9 -i in.webm -f rawvideo -"));
}

TEST_F(Pictures, ColorAspectAndFieldsSurvive) {
  make("in.mkv",
       "-vf setparams=bff:range=pc:color_primaries=bt470bg:color_trc=bt470bg:colorspace=smpte170m,setsar=16/15 "
       "-chroma_sample_location topleft -color_range pc");
  const std::string entries =
      "frame=sample_aspect_ratio,interlaced_frame,top_field_first,color_range,color_space,color_primaries,"
      "color_transfer,chroma_location";
  for (const std::string output : {"out.mkv", "out.mp4"}) {
    denoise("in.mkv " + output);
    EXPECT_EQ(lines_of(probe(output, entries)).at(0), lines_of(probe("in.mkv", entries)).at(0));
  }
  EXPECT_TRUE(contains(denoise("in.mkv out.avi"),
                       "AVI cannot hold: the chroma siting in ffv1 (colour moves by half a pixel), the colour tags"));
  denoise("in.mkv top.y4m --field-order tff");
  EXPECT_TRUE(contains(lines_of(read("top.y4m")).at(0), " It A16:15"));
}

TEST_F(Pictures, UtVideoKeepsItsMatrixInAviWithoutAWarning) {
  for (const std::string matrix : {"bt709", "bt470bg"}) {
    make(matrix + ".avi", "-c:v utvideo -colorspace " + matrix, {.frames = 2});
    EXPECT_EQ(denoise(matrix + ".avi out.avi --overwrite --quiet"), "");
    EXPECT_TRUE(contains(probe("out.avi", "stream=color_space"), matrix));
  }
}

TEST_F(Pictures, RotationSurvivesOrThePictureIsTurned) {
  make("in.mp4", kH264, {.frames = 2});
  for (const auto& matrix : std::initializer_list<std::array<int, 4>>{
           {0, 1, -1, 0}, {-1, 0, 0, -1}, {0, -1, 1, 0}, {-1, 0, 0, 1}, {0, 1, 1, 0}}) {
    SCOPED_TRACE(testing::PrintToString(matrix));
    set_matrix("in.mp4", matrix);
    const std::string shown = as_shown("in.mp4");
    ASSERT_TRUE(shown != samples("in.mp4"));
    denoise(std::string("in.mp4 out.mkv --overwrite") + kExact);
    EXPECT_TRUE(as_shown("out.mkv") == shown);
  }
  EXPECT_EQ(denoise("in.mp4 out.mp4 --quiet"), "");
  EXPECT_EQ(probe("out.mp4", "stream_side_data=displaymatrix"), probe("in.mp4", "stream_side_data=displaymatrix"));
}

TEST_F(Pictures, Hdr10ReachesTheBitstreamAndTheContainer) {
  make_hdr10("in.mp4");
  expect_hdr10("in.mp4");

  // FFV1 has no place for it, so the second run can learn it from the container only.
  denoise("in.mp4 ffv1.mkv --codec ffv1");
  EXPECT_TRUE(contains(probe("ffv1.mkv", "stream_side_data=max_content,max_average"), "900,350"));
  denoise("ffv1.mkv out.mp4 --encoder-option x265-params=bframes=0");
  ffmpeg("-i out.mp4 -c copy bare.hevc");
  expect_hdr10("bare.hevc");
}

TEST_F(Pictures, DolbyVisionGetsAWarning) {
  make("in.mp4", kH264, {.frames = 2});
  std::string bytes = read("in.mp4");
  // The pixel aspect box has room for a configuration record.
  bytes.replace(bytes.rfind("pasp"), 12, std::string("dvvC\1\0\x10\x15\x40\0\0\0", 12));
  write("in.mp4", bytes);
  EXPECT_TRUE(contains(denoise("in.mp4 out.mp4"), "Dolby Vision"));
  EXPECT_FALSE(contains(read("out.mp4"), "dvvC"));
}

TEST_F(Pictures, DepthsRelateByShifts) {
  make("in.y4m", "", {.frames = 1});
  denoise("in.y4m out.y4m --strength 0 --depth 16");
  std::string shifted;
  for (const char sample : samples("in.y4m")) shifted += {'\0', sample};
  EXPECT_TRUE(samples("out.y4m") == shifted);
}

TEST_F(Pictures, FullRangeKeepsBlackWhiteAndGrayAtEveryDepth) {
  const auto first_samples = [](const std::string& options) {
    denoise("in.mkv out.mkv --overwrite" + (kExact + options));
    const std::string bytes = samples("out.mkv");
    std::array<std::uint16_t, 3> firsts{};
    for (std::size_t plane = 0; plane < 3; ++plane) std::memcpy(&firsts[plane], &bytes.at(plane * bytes.size() / 3), 2);
    return firsts;
  };
  write("in.raw", std::string(256, '\xFF') + std::string(256, '\0') + std::string(256, '\x80'));
  ffmpeg("-f rawvideo -s 16x16 -pix_fmt gbrp -i in.raw -c:v ffv1 in.mkv");
  EXPECT_EQ(first_samples("--depth 16"), (std::array<std::uint16_t, 3>{65535, 0, 128 * 257}));
  EXPECT_EQ(first_samples("--depth 10 --resize 8x8"), (std::array<std::uint16_t, 3>{1023, 0, 514}));
  ffmpeg("-f rawvideo -s 16x16 -pix_fmt yuv444p -color_range pc -i in.raw -c:v ffv1 -color_range pc in.mkv");
  EXPECT_EQ(first_samples("--depth 12"), (std::array<std::uint16_t, 3>{4095, 0, 2048}));
}

TEST_F(Pictures, FloatVideoIsDenoisedAboveWhiteToo) {
  // The light rises from frame to frame, so the first one says nothing of the rest.
  constexpr std::size_t kSamples = 3 * 64 * 64;
  constexpr std::array kLevels{0.5F, 1.F, 8.F};
  constexpr std::size_t kFramesALevel = 6;
  std::mt19937 random(1);
  std::vector<float> light;
  for (const float level : kLevels) {
    std::normal_distribution<float> noisy(level, level / 40);
    std::generate_n(std::back_inserter(light), kFramesALevel * kSamples, [&] { return noisy(random); });
  }
  write("in.raw", std::string(reinterpret_cast<const char*>(light.data()), light.size() * sizeof(float)));
  ffmpeg("-f rawvideo -s 64x64 -pix_fmt gbrpf32le -i in.raw -c:v exr in.mov");
  denoise("in.mov out.mov --codec exr --preset medium");
  const std::string bytes = samples("out.mov");
  ASSERT_EQ(bytes.size(), light.size() * sizeof(float));
  std::memcpy(light.data(), bytes.data(), bytes.size());
  for (std::size_t scene = 0; scene < kLevels.size(); ++scene) {
    double squares = 0;
    for (std::size_t i = 0; i < kSamples; ++i)
      squares += std::pow(light[(scene * kFramesALevel + 3) * kSamples + i] / kLevels[scene] - 1, 2);
    EXPECT_LT(std::sqrt(squares / kSamples), 0.3 / 40) << kLevels[scene];
  }
}

TEST_F(Pictures, ASitingThatTheCodecChangesIsNamed) {
  make("jpeg.mov", "-c:v mjpeg -pix_fmt yuvj422p", {.frames = 1, .size = "256x128", .pixel_format = "yuv422p"});
  EXPECT_TRUE(contains(denoise("jpeg.mov e.mov --codec ffv1"), "chroma siting"));
  EXPECT_TRUE(contains(denoise("jpeg.mov f.y4m"), "chroma siting"));
  EXPECT_EQ(denoise("jpeg.mov g.mov --codec mjpeg --quiet"), "");
}

TEST_F(Pictures, ACropInTheContainerIsKeptOrNamed) {
  // Matroska's display size becomes a crop of 16 rows above and 8 columns on the left.
  make("in.mkv", std::string(kH264) + "-aspect 16:9 -write_crc32 0", {.frames = 2});
  std::string bytes = read("in.mkv");
  const std::size_t display_size = bytes.find("\x54\xB0\x81");
  write("in.mkv", bytes.replace(display_size, 12, std::string("\x54\xBB\x81\x10\x54\xCC\x81\x08\x54\xB2\x81\0", 12)));
  EXPECT_TRUE(contains(denoise("in.mkv out.y4m"), "crops the picture to 56x32"));
  EXPECT_TRUE(contains(denoise("in.mkv small.mkv --resize 32x24"), "crops the picture to 56x32"));
  const bool is_named = contains(denoise("in.mkv out.mkv"), "crops");
  EXPECT_NE(is_named, static_cast<bool>(contains(read("out.mkv"), "\x54\xBB\x81\x10")));

  // FFmpeg gives uncompressed MOV an aperture of the whole frame.
  make("in.mov", "-c:v v210", {.frames = 2, .pixel_format = "yuv422p10le"});
  EXPECT_FALSE(contains(denoise("in.mov whole.y4m"), "crops"));
  bytes = read("in.mov");
  bytes.at(bytes.rfind("clap") + 7) = 60;
  write("in.mov", bytes);
  EXPECT_TRUE(contains(denoise("in.mov narrow.y4m"), "crops the picture to 60x48"));
}

TEST_F(Pictures, NvdecGivesTheSameBitsAsSoftwareDecoding) {
  if (!contains(output_of("avdenoise --list-devices"), "cuda:0")) {
    make("in.mp4", kH264, {.frames = 2});
    expect_refusal("in.mp4 out.y4m --hwdec", 1, "cuda:0");
    const char* required = std::getenv("AVDENOISE_REQUIRE_GPU");
    ASSERT_FALSE(required != nullptr && std::string(required) == "1") << "no GPU";
    GTEST_SKIP() << "no GPU";
  }
  make("in.mp4", std::string(kH264) + "-g 20", {.frames = 80, .size = "320x180"});
  make("deep.mkv", "-c:v libx265 -preset ultrafast -x265-params log-level=none",
       {.frames = 40, .size = "320x180", .pixel_format = "yuv420p10le"});
  for (const std::string run : {"in.mp4 -", "in.mp4 - --frames 50:55 --depth 10", "deep.mkv -"}) {
    EXPECT_TRUE(output_of("avdenoise --hwdec " + run) == output_of("avdenoise --device cuda " + run)) << run;
  }
  output_of("avdenoise --hwdec --output-dir batch in.mp4 deep.mkv");
  make("lossless.mkv");
  expect_refusal("lossless.mkv out.mkv --hwdec", 1, "leave out --hwdec");
}

TEST_F(Pictures, ResizingKeepsTheShapeOnScreen) {
  make("in.mkv", "", {.frames = 2});
  for (const auto& [size, expected] :
       {std::pair{"32x-1", "32,24,4:3"}, {"-1x96", "128,96,4:3"}, {"32x48", "32,48,4:3"}}) {
    denoise(std::string("in.mkv out.mkv --overwrite --resize ") + size);
    EXPECT_EQ(probe("out.mkv", "stream=width,height,display_aspect_ratio"), expected);
  }
  make("upright.mp4", kH264, {.frames = 2});
  set_matrix("upright.mp4", {0, 1, -1, 0});
  denoise("upright.mp4 out.y4m --resize 24x-1");
  EXPECT_EQ(probe("out.y4m", "stream=width,height"), "24,32");
}

TEST(SplitChroma, GivesPlanesWithSamplesInTheLowBits) {
  const VideoFormat format{.width = 4, .height = 1, .bit_depth = 10};
  std::array<std::uint16_t, 8> p010{1 << 6, 2 << 6, 3 << 6, 1023 << 6, 5 << 6, 7 << 6, 6 << 6, 8 << 6};
  std::array<std::uint16_t, 8> planes{};
  split_chroma({.planes = {{{&p010[0], 8}, {&p010[4], 8}}}},
               {.planes = {{{&planes[0], 8}, {&planes[4], 4}, {&planes[6], 4}}}}, format);
  EXPECT_EQ(planes, (std::array<std::uint16_t, 8>{1, 2, 3, 1023, 5, 6, 7, 8}));
}

TEST(SampleConversion, LeavesChromaInItsPlace) {
  // Cb is 8 levels higher in each column of chroma, so it is 40 + 4 x where chroma lies left.
  const FramePtr frame = make_frame(AV_PIX_FMT_YUV422P, 32, 1);
  std::memset(frame->buf[0]->data, 0, frame->buf[0]->size);
  for (int x = 0; x < 16; ++x) frame->data[1][x] = 40 + 8 * x;
  for (const auto& [location, expected] : {std::pair{AVCHROMA_LOC_LEFT, 104}, {AVCHROMA_LOC_CENTER, 102}}) {
    EXPECT_EQ(
        SampleConverter({.color = {.chroma_location = location}}).convert(*frame, AV_PIX_FMT_YUV444P)->data[1][16],
        expected);
  }
}

}  // namespace
}  // namespace avdenoise::media::test
