// What a preview can show beyond one ordinary frame.

#include "workspace.hpp"

namespace avdenoise::media::test {
namespace {

class Previews : public Workspace {
 protected:
  /// The red of a pixel in the first panel of a preview of in.mkv.
  static int red_shown(const std::string& options = "") {
    denoise("in.mkv --preview p.png --strength 0 " + options);
    return static_cast<unsigned char>(samples("p.png", "-vf crop=1:1:10:30").at(0));
  }
};

TEST_F(Previews, AStopOfExposureDoublesTheLight) {
  make("in.mkv", "-vf lutyuv=60:128:128", {.frames = 2});
  EXPECT_NEAR(red_shown("--preview-exposure 2.4"), 2 * red_shown(), 2);  // The screen's gamma is 2.4.
}

TEST_F(Previews, NoSideFileReplacesAPictureUnasked) {
  make("in.mkv", "", {.frames = 2});
  make("photo.png", "-c:v png", {.frames = 1});
  write("photo.cr3", std::string("a format that FFmpeg does not know") + '\0');
  const std::string photograph = read("photo.png");
  for (const std::string option : {"--preview photo.png", "--grain-table photo.png", "--grain-table photo.cr3"}) {
    expect_refusal("in.mkv out.mkv " + option, 1, "--overwrite");
  }
  EXPECT_TRUE(read("photo.png") == photograph);
  EXPECT_FALSE(contains(denoise("in.mkv --preview photo.png --overwrite"), "no effect"));
  denoise("in.mkv --preview photo.png");
  output_of("ffmpeg -v error -xerror -err_detect crccheck+explode -i photo.png -f null -");
}

TEST_F(Previews, ARegionIsWhatIsShown) {
  make("in.mkv", "-vf lutyuv=16:128:128,drawbox=32:16:32:32:white:fill", {.frames = 2});
  EXPECT_LT(red_shown(), 3);
  EXPECT_GT(red_shown("--preview-region 32:32:32:16"), 252);
  expect_refusal("in.mkv --preview q.png --preview-region 32:32:40:0", 1, "outside the frame");
}

TEST_F(Previews, BothSidesGoThroughTheResizeAndTheGraphAfterDenoising) {
  make("in.mkv", "-vf lutyuv=16:128:128,drawbox=32:0:32:48:white:fill", {.frames = 6});
  const auto right_side = [] { return static_cast<unsigned char>(samples("p.png", "-vf crop=1:1:176:30").at(0)); };
  EXPECT_GT(red_shown("--vf-after negate"), 252);
  EXPECT_GT(right_side(), 252);
  EXPECT_LT(red_shown("--vf-after negate,crop=32:32:96:0 --resize 128x96"), 8);
  EXPECT_FALSE(contains(denoise("in.mkv --preview p.png --vf-after negate --resize 128x96"), "warning"));
  for (const std::string frame : {"0", "1", "2"})
    EXPECT_GT(red_shown("--vf-after negate,fps=10 --preview-frame " + frame), 252) << frame;
  EXPECT_TRUE(contains(denoise("in.mkv --preview p.png --vf-after select=0"), "the preview is without it"));
}

TEST_F(Previews, ADeinterlacerShowsTheFrameThatItWritesAndAVideoBothItsFields) {
  make("in.mkv", "-vf setfield=tff", {.size = "160x64"});
  denoise("in.mkv out.mkv --vf-after bwdif --preview p.png --preview-frame 5 --codec ffv1");
  denoise("out.mkv --preview written.png --preview-frame 10 --strength 0");
  EXPECT_TRUE(samples("p.png", "-vf crop=160:64:172:24") == samples("written.png", "-vf crop=160:64:6:24"));
  EXPECT_TRUE(contains(denoise("in.mkv --vf-after bwdif --preview-video v.mp4 --frames 3:8"), "frames 3:8"));
  EXPECT_EQ(probe("v.mp4", "stream=r_frame_rate,nb_frames"), "50/1,10");
}

TEST_F(Previews, HdrsWhiteIsBrightAndItsHighlightsAreNotClipped) {
  const auto shown = [](const std::string& code) {
    make("in.mkv", "-vf lutyuv=" + code + ":512:512,setparams=color_trc=smpte2084 -color_trc smpte2084",
         {.frames = 2, .pixel_format = "yuv420p10le"});
    return red_shown();
  };
  const int white = shown("573");  // 203 nits.
  const int highlight = shown("723");
  EXPECT_GT(white, 220);
  EXPECT_GT(highlight, white + 10);
  EXPECT_LT(highlight, 255);
}

TEST_F(Previews, ADamagedImageIsRefusedByNameAndIsNotTheDefault) {
  make("%d.dpx", "-c:v dpx -start_number 0", {.frames = 3, .pixel_format = "rgb24"});
  output_of("truncate -s 3000 1.dpx");
  expect_refusal("%d.dpx --strength 0 --preview p.png --preview-frame 1", 1, "1.dpx is damaged");
  const Result video = shell("avdenoise %d.dpx --strength 0 --preview-video v.mp4 --frames 1:2");
  EXPECT_EQ(video.status, 1);
  EXPECT_FALSE(files().contains("v.mp4"));
  EXPECT_TRUE(contains(denoise("%d.dpx --strength 0 --preview p.png"), "shows frame 2"));
}

TEST_F(Previews, AVideoShowsTheInputBesideTheResult) {
  make("in.mkv", "", {.frames = 10, .size = "160x64"});
  denoise("in.mkv out.mkv --preview-video v.mp4 --frames 2:8");
  EXPECT_EQ(probe("v.mp4", "stream=nb_frames,pix_fmt"), "yuv420p,6");
  const std::string noisy = samples("in.mkv", "-vf trim=start_frame=2:end_frame=8,extractplanes=y");
  const std::string clean = samples("out.mkv", "-vf extractplanes=y");
  // The clip is tagged BT.709, so it goes back to the input's matrix.
  const std::string luma =
      ",scale=in_color_matrix=bt709,format=gbrp,scale=out_color_matrix=bt601,format=yuv444p,extractplanes=y";
  const std::string left = samples("v.mp4", "-vf crop=160:64:0:24" + luma);
  const std::string right = samples("v.mp4", "-vf crop=160:64:166:24" + luma);
  EXPECT_LT(rms_difference(left, noisy), rms_difference(left, clean));
  EXPECT_LT(rms_difference(right, clean), rms_difference(right, noisy));
  expect_refusal("in.mkv --preview-video v.mp4", 1, "--overwrite");
}

}  // namespace
}  // namespace avdenoise::media::test
