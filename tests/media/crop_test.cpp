// --crop, by numbers and by itself.

#include "workspace.hpp"

namespace avdenoise::media::test {
namespace {

using Crops = Workspace;

TEST_F(Crops, ComeBeforeDenoisingAndKeepTheOtherStreams) {
  make("in.mkv", kTone + std::string("-c:a flac -vf setsar=4/3"));
  ffmpeg("-i in.mkv -an -vf crop=48:32:10:6 -c:v ffv1 cut.mkv");
  denoise("in.mkv out.mkv --crop 48:32:10:6");
  denoise("cut.mkv wanted.mkv");
  EXPECT_TRUE(samples("out.mkv") == samples("wanted.mkv"));
  EXPECT_EQ(probe("out.mkv", "stream=codec_name,sample_aspect_ratio"), "ffv1,4:3\nflac");
}

TEST_F(Crops, AreThoseOfTheUprightPicture) {
  make("plain.mov");
  ffmpeg("-i plain.mov -c copy -metadata:s:v rotate=90 in.mov");
  if (probe("in.mov", "stream_side_data=rotation").empty()) ffmpeg("-display_rotation 90 -i plain.mov -c copy in.mov");
  denoise("in.mov out.y4m --strength 0 --crop 32:20:4:10");
  ffmpeg("-i in.mov -vf crop=32:20:4:10 wanted.y4m");
  EXPECT_TRUE(samples("out.y4m") == samples("wanted.y4m"));
}

TEST_F(Crops, ThatCannotBeMadeAreRefused) {
  make("in.mkv", "", {.frames = 2});
  expect_refusal("in.mkv out.mkv --crop 48:32:20:0", 1, "outside the frame of 64x48");
  expect_refusal("in.mkv out.mkv --crop 32:32:3:0", 1, "the nearest that does not is 34:32:2:0");
  expect_refusal("in.mkv out.mkv --crop 32:32:0:2 --field-order tff", 1, "swap the fields");
  expect_refusal("in.mkv out.mkv --crop 0:0:0:0", 2, "W:H:X:Y");
  expect_refusal("- out.mkv --crop auto", 2, "stdin is a pipe");
}

TEST_F(Crops, AutoRemovesNoisyBarsAtAnyDepth) {
  for (const char* format : {"yuv420p", "yuv422p10le", "bgr0"}) {
    SCOPED_TRACE(format);
    make("in.mkv", "-vf format=yuv444p,pad=80:64:6:10,noise=c0s=3:c0f=t -pix_fmt " + std::string(format));
    EXPECT_TRUE(contains(denoise("in.mkv out.mkv --overwrite --crop auto" + std::string(kExact)), "crop 64:48:6:10"));
    EXPECT_EQ(probe("out.mkv", "stream=width,height"), "64,48");
  }
}

TEST_F(Crops, AutoKeepsWhatOneFrameShowsInABar) {
  make("in.mkv", "-vf \"pad=64:80:0:16,drawbox=20:70:12:2:white:fill:enable='eq(n,97)'\"", {.frames = 150});
  EXPECT_TRUE(contains(denoise("in.mkv out.mkv --crop auto" + std::string(kExact)), "crop 64:56:0:16"));
}

class AutoCrops : public Workspace {
 protected:
  /// Of three frames of 96x64 that `planes` draws, as the arguments of FFmpeg's `geq`.
  static std::string size_after(const std::string& planes, const std::string& format = "yuv420p") {
    ffmpeg("-f lavfi -i \"nullsrc=96x64,format=" + format + ",geq=" + planes + "\" -frames:v 3 -c:v ffv1 in.mkv");
    denoise("in.mkv out.mkv --overwrite --crop auto" + std::string(kExact));
    return probe("out.mkv", "stream=width,height");
  }
};

TEST_F(AutoCrops, RemoveRaisedBars) {
  EXPECT_EQ(size_after("'if(between(Y,12,51),90+X,18+4*random(0))':128:128"), "96,40");
  EXPECT_EQ(size_after("'if(between(X,16,79),90+Y,32)':131:126"), "64,64");
  EXPECT_EQ(size_after("'if(between(Y,12,51)*N,400,88)':512:512", "yuv422p10le"), "96,40");
}

TEST_F(AutoCrops, KeepADimPicture) {
  EXPECT_EQ(size_after("'if(lt(hypot(X-48,Y-32),20),150,24)':128:128"), "96,64") << "a lamp in the dark";
  EXPECT_EQ(size_after("'if(lt(Y,20),24,150)':128:128"), "96,64") << "a night sky";
  EXPECT_EQ(size_after("'if(between(Y,12,51),150,26+7*sin(X/4))':128:128"), "96,64") << "texture";
  EXPECT_EQ(size_after("'if(between(Y,12,51),150,16)':160:128"), "96,64") << "dark blue";
}

TEST_F(AutoCrops, RemoveASignalOnlyWithItsBar) {
  const std::string dashes = "'if(lt(Y,2),if(lt(mod(X,8),4),180,16),";
  EXPECT_EQ(size_after(dashes + "if(between(Y,12,51)*between(X,8,87),150,16))':128:128"), "80,40");
  EXPECT_EQ(size_after(dashes + "if(between(Y,12,51),150,24))':128:128"), "96,40");
  EXPECT_EQ(size_after(dashes + "150)':128:128"), "96,64");
  EXPECT_EQ(size_after("'if(lt(Y,1)+between(Y,12,51),150,16)':128:128"), "96,52") << "a border";
}

TEST_F(AutoCrops, KeepWhatOnlyAlphaShows) {
  const std::string red = "r='200*between(Y,12,31)':g=0:b=0:";
  EXPECT_EQ(size_after(red + "a='255*between(Y,12,51)'", "gbrap"), "96,40");
  EXPECT_EQ(size_after(red + "a=255", "gbrap"), "96,20");
}

TEST_F(AutoCrops, JudgeLinearLightAsItIsShown) {
  ffmpeg(
      "-f lavfi -i \"nullsrc=96x64,format=gray16le,geq='between(Y,8,55)*if(between(Y,24,39),9000,300)'\" "
      "-frames:v 1 -color_trc linear -color_range pc -c:v ffv1 in.mkv");
  EXPECT_TRUE(contains(denoise("in.mkv out.mkv --crop auto" + std::string(kExact)), "crop 96:48:0:8"));
}

TEST_F(Crops, AutoLeavesABlackFilmWhole) {
  make("in.mkv", "-vf lutyuv=16:128:128");
  EXPECT_TRUE(contains(denoise("in.mkv out.mkv --crop auto" + std::string(kExact)), "crop 64:48:0:0"));
}

}  // namespace
}  // namespace avdenoise::media::test
