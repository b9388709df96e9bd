// Video whose size, shape, format or colour changes in mid-stream.

#include "workspace.hpp"

namespace avdenoise::media::test {
namespace {

class Changes : public Workspace {
 protected:
  /// Adds a clip to in.h264.
  static void append(const Clip& clip, const std::string& options = "") {
    make("part.h264", kH264 + ("-bf 0 " + options), clip);
    write("in.h264", read("in.h264") + read("part.h264"));
  }

  static std::string format_of(const std::string& name) {
    return probe(name, "stream=width,height,display_aspect_ratio,pix_fmt");
  }
};

TEST_F(Changes, ALeaderDoesNotRuleTheProgramme) {
  append({.frames = 3, .size = "32x24"});
  append({.frames = 40, .size = "96x54", .pixel_format = "yuv422p10le"}, "-vf setfield=tff -flags +ildct");
  ffmpeg("-fflags +genpts -i in.h264 -c copy in.mp4");
  for (const std::string name : {"in.h264", "in.mp4"}) {
    const std::string warnings = denoise(name + " out.mkv --overwrite" + kExact);
    EXPECT_TRUE(contains(warnings, "changes to 32x24"));
    EXPECT_TRUE(contains(warnings, "the interlacing changes"));
    EXPECT_EQ(format_of("out.mkv"), "96,54,16:9,yuv422p10le");
    EXPECT_EQ(lines_of(probe("out.mkv", "frame=interlaced_frame")).back(), "1");
    EXPECT_TRUE(samples("out.mkv", "-vf trim=start_frame=3") == samples("part.h264"));
  }
}

TEST_F(Changes, ALongFileIsSampled) {
  // One frame every ten seconds makes it long.
  append({.frames = 4, .size = "32x24"});
  append({.frames = 80}, "-g 4");
  for (const std::string name : {"in.ts", "in.mkv", "in.mp4"}) {
    ffmpeg("-i in.h264 -c copy -bsf:v setts=ts=N*10/TB " + name);
    denoise(name + " out.mkv --overwrite" + kExact);
    EXPECT_EQ(format_of("out.mkv"), "64,48,4:3,yuv420p") << name;
  }
}

TEST_F(Changes, ALongFileWithNoIndexIsSampledFromItsFirstFrame) {
  append({.frames = 4, .size = "32x24"});
  append({.frames = 80}, "-g 4");
  ffmpeg(std::string("-i in.h264") + kTone + "-c:a flac -c:v copy -bsf:v setts=ts=400/TB+N*10/TB late.mkv");
  // Through a pipe, Matroska gets a duration and no cues.
  write("in.mkv", output_of("ffmpeg -v error -i late.mkv -c copy -f matroska -"));
  denoise("in.mkv out.mkv --overwrite" + std::string(kExact));
  EXPECT_EQ(probe("out.mkv", "stream=width,height", "v"), "64,48");
}

TEST_F(Changes, TheLargestSizeThatLastsIsKept) {
  append({.frames = 20, .size = "32x24"});
  append({.frames = 10});
  append({.frames = 1, .size = "128x96"});
  EXPECT_TRUE(contains(denoise("in.h264 out.mkv --vf-before hflip" + std::string(kExact)), "changes to 128x96"));
  EXPECT_EQ(format_of("out.mkv"), "64,48,4:3,yuv420p");
  EXPECT_LT(
      rms_difference(samples("out.mkv", "-vf trim=start_frame=30"), samples("part.h264", "-vf hflip,scale=64:48")), 5);
}

TEST_F(Changes, AShortLargerPartIsKeptUnlessFieldsWouldBeScaledForIt) {
  for (const bool has_fields : {false, true}) {
    write("in.h264", "");
    append({.frames = 300, .size = "32x24"}, has_fields ? "-vf setfield=tff -flags +ildct" : "");
    append({.frames = 40});
    denoise("in.h264 out.mkv --overwrite" + std::string(kExact));
    EXPECT_EQ(probe("out.mkv", "stream=width,height"), has_fields ? "32,24" : "64,48");
  }
}

TEST_F(Changes, AnotherShapeGetsBars) {
  append({.frames = 3}, "-aspect 4:3");
  const std::string leader = samples("part.h264", "-vf scale=48:48,pad=64:48:8:0");
  append({.frames = 20}, "-aspect 16:9");
  ffmpeg("-fflags +genpts -i in.h264 -c copy in.mp4");
  EXPECT_TRUE(contains(denoise("in.mp4 out.mkv" + std::string(kExact)), "black bars"));
  EXPECT_EQ(format_of("out.mkv"), "64,48,16:9,yuv420p");
  EXPECT_LT(rms_difference(samples("out.mkv", "-frames:v 3"), leader), 3);
}

TEST_F(Changes, MpegLosesNoFrameToANewSize) {
  for (const std::string codec : {"mpeg1video", "mpeg2video"}) {
    const std::string options = "-bf 2 -c:v " + codec + " -f " + codec;
    make("small", options, {.frames = 10, .size = "32x24"});
    make("large", options, {.frames = 20});
    write("in.m2v", read("small") + read("large") + read("small"));
    denoise("in.m2v out.mkv --overwrite" + std::string(kExact));
    EXPECT_EQ(times("out.mkv", "packet=pts_time", "v").size(), 40U) << codec;
    EXPECT_TRUE(samples("out.mkv", "-vf trim=start_frame=10:end_frame=30,setpts=N/25/TB") == samples("large")) << codec;
  }
}

TEST_F(Changes, Mpeg2LosesNoFrameToANewShapeInAnOpenGroup) {
  make("wide.m2v", "-c:v mpeg2video -bf 2 -g 12 -aspect 16:9", {.frames = 60});
  // The second group, which is frames 10 to 21, becomes 4:3.
  std::string bytes = read("wide.m2v");
  char& shape = bytes.at(bytes.find(std::string("\0\0\1\xB3", 4), 1) + 7);
  shape = static_cast<char>(0x20 | (shape & 0xF));
  write("in.m2v", bytes);
  EXPECT_TRUE(contains(denoise("in.m2v out.mkv" + std::string(kExact)), "black bars"));
  EXPECT_EQ(format_of("out.mkv"), "64,48,16:9,yuv420p");
  const std::string wide = samples("wide.m2v");
  const std::string out = samples("out.mkv");
  ASSERT_EQ(out.size(), wide.size());
  const std::size_t size = wide.size() / 60;
  for (std::size_t frame = 0; frame < 60; ++frame) {
    EXPECT_EQ(out.substr(frame * size, size) == wide.substr(frame * size, size), frame < 10 || frame > 21) << frame;
  }
}

TEST_F(Changes, AnotherRangeAndMatrixAreConverted) {
  append({.frames = 3}, "-color_range pc -colorspace smpte170m");
  const std::string leader =
      samples("part.h264", "-vf colorspace=bt709:iall=bt709:ispace=smpte170m:irange=pc:range=tv:format=yuv420p");
  append({.frames = 20}, "-color_range tv -colorspace bt709");
  denoise("in.h264 out.mkv" + std::string(kExact));
  EXPECT_EQ(probe("out.mkv", "stream=color_range,color_space"), "tv,bt709");
  EXPECT_LT(rms_difference(samples("out.mkv", "-frames:v 3"), leader), 1);
  EXPECT_TRUE(samples("out.mkv", "-vf trim=start_frame=3") == samples("part.h264"));
}

}  // namespace
}  // namespace avdenoise::media::test
