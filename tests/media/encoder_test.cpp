// The encoder does what it is told, and a refusal gives the true cause.

#include <string>
#include <tuple>
#include <utility>

#include "workspace.hpp"

namespace avdenoise::media::test {
namespace {

class Encoders : public Workspace {
 protected:
  static std::size_t bytes_with(const std::string& options) {
    denoise("in.y4m out.mkv --strength 0 --overwrite " + options);
    return read("out.mkv").size();
  }
};

TEST_F(Encoders, ANamedRateOrQuantiserReplacesTheDefaultQuality) {
  make("in.y4m", "", {.frames = 25, .size = "128x96"});
  for (const std::string codec : {"libx264", "libx265", "libvpx-vp9", "mpeg4"}) {
    EXPECT_LT(2 * bytes_with("--encoder-option b=20k --codec " + codec), bytes_with("--codec " + codec)) << codec;
  }
  EXPECT_LT(2 * bytes_with("--codec libx265 --encoder-option qp=45"), bytes_with("--codec libx265"));
  for (const std::string lossless : {"libx264 --encoder-option qp=0", "libvpx-vp9 --encoder-option lossless=1"}) {
    bytes_with("--codec " + lossless);
    EXPECT_TRUE(samples("out.mkv") == samples("in.y4m")) << lossless;
  }
}

TEST_F(Encoders, AZeroThatSvtTakesForItsDefaultIsRefused) {
  if (!has_encoder("libsvtav1")) GTEST_SKIP() << "this FFmpeg has no libsvtav1";
  make("in.y4m", "", {.frames = 2, .size = "128x96"});
  for (const std::string zero : {"--crf 0", "--encoder-option qp=0"}) {
    expect_refusal("in.y4m out.mkv --codec libsvtav1 " + zero, 2, "--crf 1 is its best");
  }
  EXPECT_GT(bytes_with("--codec libsvtav1 --crf 1"), bytes_with("--codec libsvtav1"));
}

TEST_F(Encoders, ASettingThatHasNoEffectIsNamed) {
  make("in.y4m", "", {.frames = 2});
  EXPECT_TRUE(contains(denoise("in.y4m a.mp4 --crf 20 --encoder-option b=1M"), "follows only one of crf and b"));
  EXPECT_TRUE(contains(denoise("in.y4m b.mp4 --encoder-option global_quality=5"), "ignores global_quality"));
}

TEST_F(Encoders, NoLossyEncoderIsLeftAtFfmpegsLowRate) {
  make("in.y4m", "", {.frames = 6, .size = "256x192"});
  for (const std::string codec : {"libtheora", "libxvid", "libopenh264", "asv2", "mpeg4", "libvpx"}) {
    if (!has_encoder(codec)) continue;
    bytes_with("--codec " + codec);
    EXPECT_LT(rms_difference(samples("out.mkv"), samples("in.y4m")), codec == "libopenh264" ? 8 : 5) << codec;
  }
}

TEST_F(Encoders, BothOfProresWriteTheSourcesProfile) {
  make("in.mov", "-c:v prores_ks -profile:v lt", {.frames = 2, .pixel_format = "yuv422p10le"});
  for (const std::string codec : {"prores_ks", "prores_aw"}) {
    denoise("in.mov out.mov --strength 0 --overwrite --codec " + codec);
    EXPECT_EQ(probe("out.mov", "stream=profile"), "LT") << codec;
  }
}

TEST_F(Encoders, Ffv1IsLosslessInManySlicesWhoseBordersSplitChroma) {
  for (const Clip& clip : {Clip{1, "76x482", "yuv411p"}, Clip{1, "70x722", "yuv420p"}}) {
    make("in.y4m", "", clip);
    bytes_with("--codec ffv1");
    EXPECT_TRUE(samples("out.mkv") == samples("in.y4m")) << clip.size;
  }
}

TEST_F(Encoders, ALosslessModeOfALossyCodecStaysLossless) {
  const std::string x265 = "-c:v libx265 -preset ultrafast -x265-params log-level=none";
  for (const auto& [name, lossless, lossy] : {
           std::tuple<std::string, std::string, std::string>{"h264.mp4", "-c:v libx264 -qp 0", kH264},
           {"h264.ts", "-c:v libx264 -qp 0", std::string(kH264) + "-pix_fmt yuv444p"},
           {"hevc.mkv", x265 + ":lossless=1", x265},
           {"hevc.ts", x265 + ":lossless=1", x265},
           {"jpeg2000.mov", "-c:v jpeg2000 -pred 1", "-c:v jpeg2000 -pred 0"},
       }) {
    SCOPED_TRACE(name);
    make(name, lossless, {.frames = 2, .size = "64x64"});
    denoise(name + " out.mkv --strength 0 --overwrite");
    EXPECT_TRUE(samples("out.mkv") == samples(name));
    EXPECT_TRUE(contains(denoise(name + " out.mp4 --overwrite"), "the source is lossless"));
    EXPECT_FALSE(contains(denoise(name + " out.mkv --overwrite --crf 20"), "lossless"));
    make(name, lossy, {.frames = 2, .size = "64x64"});
    EXPECT_FALSE(contains(denoise(name + " out.mp4 --overwrite"), "lossless"));
  }
  make("vp9.webm", "-c:v libvpx-vp9 -lossless 1", {.frames = 2});
  EXPECT_TRUE(contains(denoise("vp9.webm out.webm"), "the source is lossless"));
  EXPECT_FALSE(contains(denoise("out.webm again.webm"), "lossless"));
}

TEST_F(Encoders, ARefusedValueIsNotTakenForAFormatThatDoesNotFit) {
  make("in.mp4", kH264, {.frames = 2});
  make("deep.mp4", kH264, {.frames = 2, .size = "64x64", .pixel_format = "yuv420p10le"});
  const std::string options = " --encoder-option g=9 --encoder-option preset=quickest --encoder-option bf=1";
  expect_refusal("in.mp4 out.mkv" + options, 2, "libx264 does not take preset=quickest");
  expect_refusal("in.mp4 out.mkv --codec libx265" + options, 2, "libx265 does not take preset=quickest");
  const std::string warning = denoise("deep.mp4 out.mp4 --encoder-option tune=film");
  EXPECT_TRUE(contains(warning, "libx265 does not take tune=film"));
  EXPECT_TRUE(contains(warning, "so libx264 is used"));
}

TEST_F(Encoders, AShortageOfMemoryIsCalledThat) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "sanitizers need more address space than any limit leaves";
#endif
  const auto under = [](int mebibytes, const std::string& arguments) {
    return shell("ulimit -c 0; ulimit -v " + std::to_string(mebibytes * 1024) + "; timeout 60 avdenoise " + arguments);
  };
  int least = 64;
  while (least < 4096 && under(least, "--version").status != 0) least += 32;
  for (const std::string format : {"yuv420p", "yuv420p10le"}) {  // For x264, and for x265.
    make("in.mp4", kH264, {.frames = 2, .size = "320x180", .pixel_format = format});
    int shortages = 0;
    for (int mebibytes = least + 8; mebibytes < least + 160; mebibytes += 20) {
      const Result result =
          under(mebibytes, "in.mp4 out.mkv --overwrite --quiet --device cpu --threads 1 --algorithm bilateral");
      // x265 crashes on its own threads if memory runs out once it is open, which no caller can catch.
      const bool x265_crashed = format != "yuv420p" && result.status > 128;
      EXPECT_TRUE(result.status <= 1 || x265_crashed) << format << " in " << mebibytes << " MiB: " << result.err;
      EXPECT_FALSE(contains(result.err, "cannot hold"));
      shortages += contains(result.err, "out of memory") && contains(result.err, "--temporal-radius") ? 1 : 0;
    }
    EXPECT_GT(shortages, 0) << format;
  }
}

TEST_F(Encoders, AnErrorEndsTheRunWithAnyOfThem) {
  make("in.mkv", "", {.size = "64x64"});
  make("short.mkv", "", {.frames = 9, .size = "64x64"});
  for (const std::string codec : {"libsvtav1", "libaom-av1", "librav1e", "libx264", "libx265", "libvpx-vp9"}) {
    if (!has_encoder(codec)) continue;
    // Before the first frame, at the end without any frame, and after some frames.
    for (const auto& [job, cause] : {std::pair{"missing/out.mkv", "missing"},
                                     {"out.mkv --vf-after select=0", "no frame"},
                                     {"out.mkv --reference short.mkv --max-delay 0", "shorter"}}) {
      const Result result =
          shell("timeout 100 avdenoise --device cpu --preset veryfast --quiet --codec " + codec + " in.mkv " + job);
      EXPECT_EQ(result.status, 1) << codec << " " << job;
      EXPECT_TRUE(contains(result.err, cause)) << codec;
      EXPECT_EQ(lines_of(result.err).size(), 1) << result.err;
    }
  }
}

TEST_F(Encoders, X265SurvivesNarrowFrames) {
  for (const std::string size : {"48x48", "34x128", "16x16"}) {
    make("in.mp4", kH264, {.frames = 5, .size = size, .pixel_format = "yuv420p10le"});
    denoise("in.mp4 out.mp4 --overwrite");
    EXPECT_EQ(probe("out.mp4", "stream=codec_name,nb_frames"), "hevc,5") << size;
    EXPECT_TRUE(contains(read("out.mp4"), "no-cutree")) << "a corrupt heap need not crash";
  }
}

}  // namespace
}  // namespace avdenoise::media::test
