// --vf-before, --vf-after, --pixel-format, and the warning that points to them.

#include <array>

#include "workspace.hpp"

namespace avdenoise::media::test {
namespace {

class Graphs : public Workspace {
 protected:
  /// Fast, noisy motion, woven by `filter` and flagged progressive.
  static void make_woven(const std::string& name, const std::string& filter, const std::string& options = "") {
    ffmpeg(
        "-f lavfi -i \"nullsrc=96x64:r=24000/1001,trim=end_frame=24,format=yuv420p,"
        "geq='128+60*sin((X+3*N)/5)':128:128,noise=c0s=6:c0f=t," +
        filter + ",setfield=prog\" " + options + " -c:v ffv1 " + name);
  }
};

TEST_F(Graphs, InverseTelecineGivesTheFilmInStepWithItsSound) {
  make_woven("film.mkv", "null");
  make_woven("in.mkv", "telecine", "-itsoffset 0.2" + std::string(kTone) + "-c:a flac");
  denoise("in.mkv out.mkv --vf-before fieldmatch=order=tff,decimate" + std::string(kExact));
  EXPECT_TRUE(samples("out.mkv") == samples("film.mkv"));
  const std::vector<double> shown = times("out.mkv", "packet=pts_time", "v");
  for (int n = 0; n < std::ssize(shown); ++n) EXPECT_NEAR(shown[n], n * 1.001 / 24, 0.002);
  EXPECT_EQ(times("out.mkv", "packet=pts_time", "a"), times("in.mkv", "packet=pts_time", "a"));
}

TEST_F(Graphs, ARangeCountsTheFramesThatComeOutOfTheFirstGraph) {
  make("in.mkv", "-vf setfield=tff");
  denoise("in.mkv whole.mkv --vf-before bwdif");
  denoise("in.mkv part.mkv --vf-before bwdif --frames 15:20");
  EXPECT_EQ(probe("whole.mkv", "stream=r_frame_rate,field_order"), "progressive,50/1");
  EXPECT_TRUE(samples("part.mkv") == samples("whole.mkv", "-vf trim=start_frame=15:end_frame=20"));
}

TEST_F(Graphs, FiltersThatForgetTagsCostNeitherColorsNorFields) {
  make("in.mkv", "-vf setfield=tff -color_range pc -colorspace bt2020nc -color_primaries bt2020 -color_trc smpte2084");
  const std::string tags = "stream=color_range,color_space,color_transfer,color_primaries,field_order";
  for (const std::string graph : {"tmix", "split,hstack", "lagfun,hflip", "tpad=start=2,trim=start_frame=2"}) {
    for (const std::string option : {" --vf-before ", " --vf-after "}) {
      SCOPED_TRACE(option + graph);
      denoise("in.mkv out.mkv --overwrite" + option + graph + kExact);
      EXPECT_EQ(probe("out.mkv", tags), probe("in.mkv", tags));
      EXPECT_TRUE(samples("out.mkv") == samples("in.mkv", "-vf " + graph + ",setpts=PTS-STARTPTS"));
    }
  }
  denoise("in.mkv out.mkv --overwrite --vf-after setparams=color_trc=bt709,tmix" + std::string(kExact));
  EXPECT_EQ(probe("out.mkv", "stream=color_range,color_transfer"), "pc,bt709");
  make("limited.mkv", "-color_range tv -color_trc smpte2084");
  denoise("limited.mkv out.mkv --overwrite --vf-after tmix,scale=32:24" + std::string(kExact));
  EXPECT_EQ(probe("out.mkv", "stream=color_range,color_transfer"), "tv,smpte2084");
}

TEST_F(Graphs, TheSecondWorksOnTheDenoisedPicture) {
  make("in.mkv", kTone + std::string("-c:a flac"));
  denoise("in.mkv plain.mkv");
  denoise("in.mkv out.mkv --vf-after hflip,pad=80:64:8:8");
  EXPECT_TRUE(samples("out.mkv") == samples("plain.mkv", "-vf hflip,pad=80:64:8:8"));
  EXPECT_EQ(probe("out.mkv", "stream=codec_type"), "video\naudio");
}

TEST_F(Graphs, OneThatChangesTheLengthGetsAWarning) {
  make("in.mkv", kTone + std::string("-c:a flac"));
  EXPECT_TRUE(contains(denoise("in.mkv out.mkv --vf-after 'setpts=3*PTS'" + std::string(kExact)), "s later"));
}

TEST_F(Graphs, ABadOneIsRefusedAndNeverReachesAShell) {
  make("in.mkv", "", {.frames = 2});
  for (const std::string option : {"--vf-before", "--vf-after"}) {
    const std::string job = "in.mkv out.mkv --preset veryfast " + option;
    expect_refusal(job + " nonesuch", 2, "nonesuch");
    expect_refusal(job + " 'null;$(touch x)`touch y`'", 2, option);
    expect_refusal(job + " volume=2", 2, "one video input");
    expect_refusal(job + " split", 2, "one video output");
    expect_refusal(job + " crop=999:999", 1, option);
    expect_refusal(job + " select=0", 1, "frame");
  }
}

TEST_F(Graphs, CombingThatIsFlaggedProgressiveGetsAWarningWithTheWayOut) {
  const auto log_of = [](const std::string& filter) {
    make_woven("in.mkv", filter);
    return denoise("in.mkv out.mkv --overwrite" + std::string(kExact));
  };
  EXPECT_TRUE(contains(log_of("telecine"), "fieldmatch,decimate"));
  EXPECT_TRUE(contains(log_of("tinterlace=interleave_top"), "bwdif"));
  EXPECT_FALSE(contains(log_of("null"), "warning"));
  EXPECT_FALSE(contains(log_of("drawgrid=w=iw:h=2:c=white"), "warning"));
}

TEST_F(Graphs, TheFieldOrderThatTheMotionShowsIsGivenAndAWrongOneGetsAWarning) {
  for (const auto& [first, right, wrong] :
       {std::array<std::string, 3>{"top", "tff", "bff"}, {"bottom", "bff", "tff"}}) {
    make_woven("in.mkv", "tinterlace=interleave_" + first, "-y");
    EXPECT_TRUE(contains(output_of("avdenoise --analyze in.mkv"), R"("shown_field_order":")" + right));
    const std::string job = "in.mkv out.mkv --overwrite" + std::string(kExact);
    EXPECT_TRUE(contains(denoise(job), "--field-order " + right + " denoises"));
    EXPECT_FALSE(contains(denoise(job + "--field-order " + right), "warning"));
    EXPECT_TRUE(contains(denoise(job + "--field-order " + wrong), "give --field-order " + right));
    ffmpeg("-y -i in.mkv -vf setfield=" + wrong + " -c:v ffv1 flagged.mkv");
    EXPECT_TRUE(contains(shell("avdenoise --analyze flagged.mkv").err, "is flagged " + wrong));
  }
  for (const std::string filter : {"null", "telecine"}) {
    make_woven("in.mkv", filter, "-y");
    EXPECT_TRUE(contains(output_of("avdenoise --analyze in.mkv"), R"("shown_field_order":null)"));
  }
}

TEST_F(Graphs, ADeinterlacerThatIsGivenTheWrongFieldOrderGetsAWarning) {
  make_woven("in.mkv", "tinterlace=interleave_bottom");
  ffmpeg("-i in.mkv -vf setfield=tff -r 12000/1001 -pix_fmt uyvy422 -c:v rawvideo flagged.mov");
  const auto log_of = [](const std::string& job) { return denoise(job + " out.mkv --overwrite" + kExact); };
  for (const std::string job : {"flagged.mov --vf-before bwdif", "in.mkv --field-order tff --vf-before yadif,hflip",
                                "in.mkv --vf-before bwdif"})
    EXPECT_TRUE(contains(log_of(job), "give --field-order bff")) << job;
  for (const std::string mended : {"bwdif --field-order bff", "bwdif=1:1", "setfield=bff,bwdif"})
    EXPECT_FALSE(contains(log_of("flagged.mov --vf-before " + mended), "judder")) << mended;
}

TEST_F(Graphs, ATripThroughRgbKeepsTheMatrixAndTheColor) {
  for (const std::string matrix : {"bt709", "bt2020nc"}) {
    ffmpeg("-y -f lavfi -i nullsrc=64x48:d=0.04,format=yuv420p,geq=88:103:196 -colorspace " + matrix +
           " -c:v ffv1 in.mkv");
    for (const std::string job :
         {"--vf-after curves,format=yuv420p", "--vf-before curves,scale=64:48,format=yuv420p",
          "--vf-after curves,format=yuv444p,curves,format=yuv420p", "--vf-after curves --pixel-format yuv420p"}) {
      SCOPED_TRACE(job);
      EXPECT_FALSE(contains(denoise("in.mkv out.mkv --overwrite " + job + kExact), "--vf-"));
      EXPECT_EQ(probe("out.mkv", "stream=color_space"), matrix);
      EXPECT_LT(rms_difference(samples("out.mkv"), samples("in.mkv")), 2);  // With BT.601 one way, it is over 6.
    }
  }
}

TEST_F(Graphs, RgbBecomesTheYuvThatItWouldWithoutOne) {
  ffmpeg("-f lavfi -i color=0x20c040:64x48,format=rgb24 -frames:v 1 in.png");
  denoise("in.png plain.mkv --pixel-format yuv420p" + std::string(kExact));
  denoise("in.png out.mkv --vf-after unsharp --pixel-format yuv420p" + std::string(kExact));
  EXPECT_EQ(probe("out.mkv", "stream=color_space"), "bt709");
  EXPECT_LT(rms_difference(samples("out.mkv"), samples("plain.mkv")), 1);
}

TEST_F(Graphs, AFormatThatOnlyAFilterNeededIsUndone) {
  make("in.mov", "-c:v prores_ks", {.frames = 2, .pixel_format = "yuv422p10le"});
  for (const std::string job : {"--vf-after curves", "--vf-before curves", "--vf-before fieldmatch=combmatch=full"}) {
    denoise("in.mov out.mov --overwrite --strength 0 " + job);
    EXPECT_EQ(probe("out.mov", "stream=codec_name,pix_fmt"), "prores,yuv422p10le") << job;
  }
  denoise("in.mov named.mkv --vf-before eq=gamma=1.1,format=yuv420p" + std::string(kExact));
  EXPECT_EQ(probe("named.mkv", "stream=pix_fmt"), "yuv420p");
}

TEST_F(Graphs, TagsAreThoseOfTheFramesThatComeOut) {
  make("in.mkv", "-vf setparams=tff:tv:smpte170m:smpte170m:smpte170m", {.frames = 30});
  for (const std::string job :
       {"--vf-before trim=start=1", "--vf-after tmedian=8,setparams=tff:tv:smpte170m:smpte170m:smpte170m",
        "--vf-after fps=2", "--vf-before 'select=gte(n\\,20)'", "--vf-after 'select=gt(scene\\,0)'"}) {
    denoise("in.mkv out.mkv --overwrite " + job + ",bwdif=0,colorspace=bt709:range=pc" + kExact);
    EXPECT_EQ(probe("out.mkv", "stream=color_range,color_space,color_primaries,field_order"),
              "pc,bt709,bt709,progressive")
        << job;
  }
}

TEST_F(Graphs, EachOptionTakesOneGraph) {
  expect_refusal("in.mkv out.mkv --vf-before hflip --vf-before vflip", 2, "--vf-before");
  expect_refusal("in.mkv out.mkv --vf-after hflip --vf-after vflip", 2, "--vf-after");
  expect_refusal("in.mkv out.mkv --frames 0:4 --frames 8:12", 2, "--frames");
}

TEST_F(Graphs, BitsThatAFilterLosesGetAWarning) {
  make("in.mkv", "", {.frames = 2, .pixel_format = "yuv420p10le"});
  const auto log_of = [](const std::string& job) { return denoise("in.mkv out.mkv --overwrite " + job + kExact); };
  EXPECT_TRUE(contains(log_of("--vf-before eq=gamma=1.1"), "works in 8 bits"));
  EXPECT_TRUE(contains(log_of("--vf-after eq=gamma=1.1 --pixel-format yuv420p10le"), "works in 8 bits"));
  EXPECT_FALSE(contains(log_of("--vf-after eq=gamma=1.1,format=yuv420p"), "--vf-after"));
  EXPECT_FALSE(contains(log_of("--vf-after hflip"), "--vf-after"));
}

TEST_F(Graphs, OneThatMeetsARotationGetsAWarning) {
  make("plain.mp4", kH264, {.frames = 2});
  // The track's matrix, in 16.16 fixed point, becomes that of a half turn.
  std::string film = read("plain.mp4");
  const std::size_t matrix = film.rfind("tkhd") + 44;
  for (const std::size_t entry : {0, 16}) film.replace(matrix + entry, 2, "\xff\xff");
  write("in.mp4", film);
  EXPECT_TRUE(contains(denoise("in.mp4 a.mp4 --vf-before hflip"), "--vf-before sees it as stored"));
  EXPECT_TRUE(contains(denoise("in.mp4 b.mp4 --vf-after hflip"), "--vf-after sees it as stored"));
}

using PixelFormats = Workspace;

TEST_F(PixelFormats, EachFieldKeepsItsOwnColor) {
  make("in.mkv", "-vf \"geq=lum='lum(X,Y)':cb='if(mod(Y,2),100,156)':cr=128,setfield=tff\"",
       {.frames = 2, .pixel_format = "yuv422p"});
  denoise("in.mkv out.mkv --pixel-format yuv420p" + std::string(kExact));
  EXPECT_EQ(probe("out.mkv", "stream=pix_fmt"), "yuv420p");
  const std::string u = samples("out.mkv", "-vf extractplanes=u");
  ASSERT_EQ(u.size(), 2U * 32 * 24);
  for (std::size_t at = 0; at < u.size(); ++at) ASSERT_EQ(static_cast<unsigned char>(u[at]), at / 32 % 2 ? 100 : 156);
}

TEST_F(PixelFormats, ADeeperOneGetsTheDenoisersPrecision) {
  make("in.mkv");
  denoise("in.mkv named.mkv --pixel-format yuv420p10le");
  denoise("in.mkv deep.mkv --depth 10");
  EXPECT_TRUE(samples("named.mkv") == samples("deep.mkv"));
}

TEST_F(PixelFormats, OneThatCannotBeWrittenIsRefused) {
  make("in.mkv", "", {.frames = 2});
  expect_refusal("in.mkv out.mkv --pixel-format nonesuch", 2, "nonesuch");
  expect_refusal("in.mkv out.mkv --pixel-format pal8", 2, "not pal8");
  expect_refusal("in.mkv out.mkv --pixel-format yuv411p --codec libx264", 1, "cannot hold 64x48 yuv411p");
}

}  // namespace
}  // namespace avdenoise::media::test
