#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tests/media/workspace.hpp"

// --zone and --mask.
namespace avdenoise::media::test {
namespace {

constexpr std::size_t kWidth = 64;
constexpr std::size_t kLumaBytes = kWidth * 48;
constexpr std::size_t kFrameBytes = kLumaBytes * 3 / 2;

class Zones : public Workspace {
 protected:
  /// For each frame of a run from frame `first` on, '.' if it is bit for bit the input's, and otherwise 'x'.
  static std::string changes(const std::string& input, const std::string& options, std::size_t first = 0) {
    denoise(input + " out.mkv --overwrite --codec ffv1 " + options);
    const std::string before = samples(input).substr(first * kFrameBytes);
    const std::string after = samples("out.mkv");
    std::string marks;
    for (std::size_t at = 0; at < after.size(); at += kFrameBytes)
      marks += before.compare(at, kFrameBytes, after, at, kFrameBytes) == 0 ? '.' : 'x';
    return marks;
  }
};
using Masks = Zones;

TEST_F(Zones, CountTheWholeFilmsFramesAndTheLaterOneWins) {
  make("in.mkv");
  EXPECT_EQ(changes("in.mkv", "--zone ,2,strength=0 --zone 0.2s,0:00.4,strength=0 --zone 7,8,luma-strength=1"),
            "..xxx..x..xx");
  EXPECT_EQ(changes("in.mkv", "--strength 0 --zone 0.2s,7,strength=1 --zone 10,,strength=2 --frames 4:11", 4),
            ".xx...x");
}

TEST_F(Zones, ALongOneThatIsLeftAloneGivesTheSameFramesWhetherItIsMeasuredOrNot) {
  ffmpeg("-f lavfi -i testsrc2=64x48:d=4.4,noise=alls=20:allf=t -c:v ffv1 in.mkv");
  const std::string zone = "--device cpu --preset veryfast --zone 3,4.28s,strength=0";
  EXPECT_EQ(changes("in.mkv", zone + " --report report.json"), "xxx" + std::string(104, '.') + "xxx");
  EXPECT_GT(nlohmann::json::parse(read("report.json"))["frames"][55]["sigma"][0], 1);
  const std::string measured = samples("out.mkv");
  changes("in.mkv", zone);
  EXPECT_TRUE(samples("out.mkv") == measured);
}

TEST_F(Zones, TimesAreTheFramesOwnAtAVariableRateAndAfterALateStart) {
  make("in.mkv", std::string(kVariableRate) + "-output_ts_offset 30");
  EXPECT_EQ(changes("in.mkv", "--zone 0.22s,2.3s,strength=0"), "xxxxxx....xx");
}

TEST_F(Zones, TimecodeDropsFramesAndPassesMidnightAsTheSourcesDoes) {
  make("drop.mov", "-vf setpts=N*1001/30000/TB -r 30000/1001 -timecode '00:00:59;26'");
  EXPECT_EQ(changes("drop.mov", "--zone '00:01:00;02,00:01:00:05,strength=0'"), "xxxx...xxxxx");
  expect_refusal("drop.mov no.mkv --zone 00:01:00:00,,strength=0", 2, "no such frame");
  make("late.mov", "-timecode 23:59:59:20");
  EXPECT_EQ(changes("late.mov", "--zone 00:00:00:01,,strength=0"), "xxxxxx......");
}

TEST_F(Zones, OneThatMakesNoSenseIsRefusedAndOneBeyondTheEndGetsAWarning) {
  make("in.mkv");
  for (const std::string zone :
       {"2,5", "5,2,strength=0", "1s,3,strength=0", "1:61,,strength=0", "-1,,strength=0", "nans,,strength=0",
        ",,shadows=2", ",,sigma=3", ",,strength", "01:00:00:00,,strength=0"}) {
    expect_refusal("in.mkv out.mkv --zone=" + zone, 2, "--zone '" + zone + "'");
  }
  EXPECT_TRUE(contains(denoise("in.mkv out.mkv --zone 12,,strength=0"), "after the last frame"));
}

TEST_F(Zones, OverStrengthZeroStillHaveTheirGrainDescribed) {
  make("in.mkv");
  denoise("in.mkv whole.mkv --grain-table whole.tbl");
  denoise("in.mkv zoned.mkv --grain-table zoned.tbl --preset veryfast --strength 0 --zone ,,strength=1");
  EXPECT_EQ(read("zoned.tbl"), read("whole.tbl"));
}

TEST_F(Zones, WithAMaskGiveARangeTheFramesOfAWholeRun) {
  make("in.mkv", "-c:v ffv1 -g 1", {.frames = 90});
  make("mask.mkv", "-c:v ffv1 -g 7", {.frames = 90, .size = "32x24", .pixel_format = "gray"});
  const std::string job = " --codec ffv1 --mask mask.mkv --zone 60,82,strength=1.6 --zone 3.32s,3.4s,strength=0";
  denoise("in.mkv whole.mkv" + job);
  denoise("in.mkv part.mkv --frames 80:88" + job);
  EXPECT_TRUE(samples("part.mkv") == samples("whole.mkv").substr(80 * kFrameBytes, 8 * kFrameBytes));
}

TEST_F(Masks, APictureIsScaledCroppedAndTurnedWithTheVideo) {
  make("in.mov");
  ffmpeg("-i in.mov -c copy -metadata:s:v rotate=90 turned.mov");
  ffmpeg("-f lavfi -i color=black:s=16x16,format=rgb24,drawbox=0:0:8:8:white:fill -frames:v 1 mask.png");
  for (const std::string input : {"in.mov", "turned.mov"}) {
    denoise(input + " out.mov --overwrite --codec ffv1 --mask mask.png --crop 40:40:8:8");
    // FFmpeg shows both upright.
    const auto is_kept = [&](int width, int height, int x, int y) {
      const auto part = [&](const std::string& name, int offset) {
        return output_of(fmt::format("ffmpeg -v error -i {} -vf crop={}:{}:{}:{} -f rawvideo -", name, width, height,
                                     x + offset, y + offset));
      };
      return part(input, 8) == part("out.mov", 0);
    };
    EXPECT_FALSE(is_kept(8, 8, 0, 0)) << input;
    EXPECT_TRUE(is_kept(12, 40, 28, 0) && is_kept(40, 12, 0, 28)) << input;
  }
}

TEST_F(Masks, AVideoMasksFrameForFrameAndMustBeLongEnough) {
  make("in.mkv");
  for (const std::string frames : {"7", "12", "20"})
    ffmpeg("-f lavfi -i \"color=black:s=32x24,drawbox=c=white:t=fill:enable='mod(n,3)'\" -frames:v " + frames +
           " -c:v ffv1 " + frames + ".mkv");
  EXPECT_EQ(changes("in.mkv", "--mask 12.mkv"), ".xx.xx.xx.xx");
  EXPECT_EQ(changes("in.mkv", "--mask 12.mkv --frames 8:11 --max-reach 2", 8), "x.x");
  expect_refusal("in.mkv short.mkv --mask 7.mkv --preset veryfast", 1, "no frame 7");
  expect_refusal("in.mkv 12.mkv --mask 12.mkv --overwrite", 2, "would overwrite");
  EXPECT_TRUE(contains(denoise("in.mkv long.mkv --mask 20.mkv"), "longer than the input's 12 frames"));
}

}  // namespace
}  // namespace avdenoise::media::test
