// Timestamps, and finding frames by number.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "src/media/input/source.hpp"
#include "src/media/input/timestamps.hpp"
#include "workspace.hpp"

namespace avdenoise::media::test {
namespace {

using Times = std::vector<std::int64_t>;
constexpr std::int64_t kNone = AV_NOPTS_VALUE;

Times placed(const Times& stated) {
  FrameClock clock;
  Times times;
  for (std::size_t i = 0; i < stated.size(); ++i) {
    times.push_back(clock.place(stated[i], i + 1 < stated.size() ? stated[i + 1] : kNone, 10));
  }
  return times;
}

TEST(FrameClockTest, LeavesRisingTimesAlone) { EXPECT_EQ(placed({-5, 0, 1, 900}), (Times{-5, 0, 1, 900})); }
TEST(FrameClockTest, FillsInMissingTimes) { EXPECT_EQ(placed({kNone, kNone, 25, kNone}), (Times{0, 10, 25, 35})); }

TEST(FrameClockTest, OneWildTimeMovesNoOther) {
  EXPECT_EQ(placed({0, 10, 9000, 30, 40}), (Times{0, 10, 20, 30, 40}));
  EXPECT_EQ(placed({0, 10, -9000, 30, 40}), (Times{0, 10, 20, 30, 40}));
  EXPECT_EQ(placed({0, 10, 10, 16, 40}), (Times{0, 10, 13, 16, 40}));
}

TEST(FrameClockTest, KeepsThePaceAfterAJumpBack) {
  EXPECT_EQ(placed({100, 110, 0, 10, 20}), (Times{100, 110, 120, 130, 140}));
}

class Timing : public Workspace {
 protected:
  /// Each frame's time and top row, by its number.
  static std::map<std::int64_t, std::string> frames_from(const std::string& name, std::int64_t index) {
    Source source(name, false);
    source.seek(index);
    std::map<std::int64_t, std::string> frames;
    while (const auto item = source.next()) {
      const auto& video = std::get<VideoItem>(*item);
      frames[video.index] = std::to_string(video.frame->pts) +
                            std::string(video.frame->data[0], video.frame->data[0] + video.frame->width);
    }
    return frames;
  }

  static void expect_near(const std::vector<double>& got, const std::vector<double>& expected, double shift = 0) {
    ASSERT_EQ(got.size(), expected.size());
    for (std::size_t i = 0; i < got.size(); ++i) EXPECT_NEAR(got[i], expected[i] + shift, 0.0011) << i;
  }
};

TEST_F(Timing, VariableRateAndLateAudioSurvive) {
  for (const std::string name : {"in.mkv", "in.mp4"}) {
    make(name, std::string("-itsoffset 0.25") + kTone + kVariableRate + kH264 + "-c:a alac");
    const std::string out = "out_" + name;
    denoise((name + " ").append(out));
    expect_near(times(out, "frame=pts_time", "v"), times(name, "frame=pts_time", "v"));
    expect_near(times(out, "packet=pts_time", "a"), times(name, "packet=pts_time", "a"));
  }
  EXPECT_TRUE(contains(denoise("in.mkv out.y4m"), "constant frame rate"));
}

TEST_F(Timing, ABroadcastClockMovesToZeroWithStreamsInStep) {
  make("in.ts", std::string(kTone) + "-c:v mpeg2video -bf 2 -c:a mp2 -output_ts_offset 5000");
  denoise("in.ts out.mkv");
  const std::vector<double> audio = times("in.ts", "packet=pts_time", "a");
  expect_near(times("out.mkv", "packet=pts_time", "a"), audio, -audio.at(0));
  expect_near(times("out.mkv", "frame=pts_time", "v"), times("in.ts", "frame=pts_time", "v"), -audio.at(0));
}

TEST_F(Timing, TheoraIsGivenTheFrameRateAndSoKeepsEveryFrame) {
  if (!has_encoder("libtheora")) GTEST_SKIP() << "this FFmpeg was built without libtheora";
  make("in.mkv", "", {.frames = 40, .size = "64x48"});
  denoise("in.mkv out.mkv --codec libtheora");
  expect_near(times("out.mkv", "frame=pts_time", "v"), times("in.mkv", "frame=pts_time", "v"), 0);
}

TEST_F(Timing, JoinedBroadcastStreamsPlayOnInStep) {
  make("part.ts", std::string(kTone) + kH264 + "-c:a mp2");
  write("in.ts", read("part.ts") + read("part.ts"));
  EXPECT_TRUE(contains(shell("avdenoise in.ts out.mkv --preset veryfast").err, "the clock restarts 1 time"));
  const std::vector<double> video = times("out.mkv", "frame=pts_time", "v");
  const std::vector<double> audio = times("out.mkv", "packet=pts_time", "a");
  ASSERT_EQ(video.size(), 24);
  EXPECT_NEAR(video[12] - video[0], 0.48, 0.03);
  EXPECT_NEAR(audio.at(audio.size() / 2) - audio[0], video[12] - video[0], 0.002);
}

TEST_F(Timing, SeekingLandsOnTheFrameThatDecodingFromTheStartGives) {
  const std::string open_gop = std::string(kH264) + "-x264-params open-gop=1:keyint=12:scenecut=0:b-adapt=0:bframes=4";
  for (const auto& [name, options] : std::map<std::string, std::string>{
           {"open.mkv", open_gop + kVariableRate},
           {"open.mp4", open_gop + kVariableRate},
           {"open.ts", open_gop},
           {"hevc.mp4", "-c:v libx265 -preset ultrafast -x265-params log-level=none:keyint=12:open-gop=1"},
           {"mpeg2.ts", "-c:v mpeg2video -bf 2 -g 9"},
           {"ffv1.mkv", ""},
           {"raw.y4m", ""}}) {
    make(name, options, {.frames = 150, .size = "64x64"});
    const auto whole = frames_from(name, 0);
    ASSERT_EQ(whole.size(), 150) << name;
    for (const std::int64_t index : {35, 36, 37, 107, 131, 149}) {
      const auto rest = frames_from(name, index);
      EXPECT_EQ(rest.begin()->first, index) << name << " was decoded from the start";
      EXPECT_TRUE(std::equal(rest.begin(), rest.end(), whole.find(rest.begin()->first), whole.end())) << name << index;
    }
  }
}

TEST_F(Timing, FramesAreCountedRightInFilesThatStartInMidGroup) {
  make("whole.ts", std::string(kH264) + "-g 20", {.frames = 150});
  const std::string whole = read("whole.ts");
  write("cut.ts", whole.substr(whole.size() / 188 / 15 * 188));
  ffmpeg("-i whole.ts -c copy whole.mp4");
  ffmpeg("-ss 0.3 -i whole.mp4 -c copy edited.mp4");
  for (const std::string name : {"cut.ts", "edited.mp4"}) {
    EXPECT_TRUE(frames_from(name, 121).at(121) == frames_from(name, 0).at(121)) << name;
  }
}

TEST_F(Timing, ARangeHasTheBitsOfAWholeRun) {
  make("in.mkv", std::string(kH264) + "-g 10", {.frames = 80});
  denoise("in.mkv whole.y4m");
  denoise("in.mkv part.y4m --frames 50:53");
  output_of(
      "ffmpeg -v error -i in.mkv -f yuv4mpegpipe - | avdenoise - piped.y4m --device cpu --preset veryfast --frames "
      "77:");
  constexpr std::size_t kFrameBytes = 64 * 48 * 3 / 2;
  const std::string whole = samples("whole.y4m");
  EXPECT_TRUE(whole != samples("in.mkv"));
  EXPECT_TRUE(samples("part.y4m") == whole.substr(50 * kFrameBytes, 3 * kFrameBytes));
  EXPECT_TRUE(samples("piped.y4m") == whole.substr(77 * kFrameBytes));
  expect_refusal("in.mkv none.y4m --frames 80:90", 1, "there is no frame 80");
}

TEST_F(Timing, NoFrameIsMovedInSilence) {
  // MP4 cannot show two frames of the copied stream at once.
  make("in.mkv", "-map 0 -map 0 -c:v mjpeg -bsf:v:1 setts=ts=80*floor\\(N/2\\)");
  EXPECT_TRUE(contains(denoise("in.mkv out.mp4"), "frames of the output's stream 1 are shown late"));
}

}  // namespace
}  // namespace avdenoise::media::test
