// A picture looks the same in OUT, whatever range and matrix OUT can state.

#include "workspace.hpp"

namespace avdenoise::media::test {
namespace {

class Colors : public Workspace {
 protected:
  /// Bands of strong colours and of grays, whose edges fall between a codec's blocks.
  static void make_bands(const std::string& matrix, const std::string& range, const std::string& size = "256x128") {
    ffmpeg("-f lavfi -i \"nullsrc=" + size +
           ",format=gbrp,geq=r='30+200*gte(Y,64)':g='30+200*mod(floor(Y/32),2)':b='30+200*gte(Y,96)',"
           "scale=out_color_matrix=" +
           matrix + ":out_range=" + range + ",format=yuv422p\" -frames:v 1 -colorspace " + matrix + " -color_range " +
           range + " -c:v ffv1 in.mkv");
  }

  /// Of the middle of each band, in RGB by the tags that a decoder gives.
  static double difference_on_screen(const std::string& name, const std::string& source_matrix = "auto") {
    const auto shown = [](const std::string& file, const std::string& matrix) {
      return samples(file,
                     "-vf scale=in_color_matrix=" + matrix +
                         ":flags=accurate_rnd+full_chroma_int,format=gbrp,crop=256:128:0:0,scale=4:4:flags=neighbor");
    };
    return rms_difference(shown(name, "auto"), shown("in.mkv", source_matrix));
  }
};

TEST_F(Colors, FullRangeIsConvertedWhereItCannotBeStated) {
  make_bands("smpte170m", "pc");
  for (const std::string job : {"a.mov --codec prores", "b.mkv --codec mpeg2video", "c.avi --codec ffv1",
                                "d.mov --codec v210", "e.webm --codec libvpx", "f.avi --codec mpeg4"}) {
    SCOPED_TRACE(job);
    const std::string warnings = denoise("--strength 0 in.mkv " + job);
    EXPECT_TRUE(contains(warnings, "converted to limited range"));
    EXPECT_FALSE(contains(warnings, "full-range flag"));
    EXPECT_LT(difference_on_screen(job.substr(0, job.find(' '))), 2);
  }
}

TEST_F(Colors, AMatrixIsConvertedWhereItCannotBeStated) {
  for (const auto& [matrix, job] : {std::pair<std::string, std::string>{"smpte170m", "a.mov --codec dnxhd"},
                                    {"bt709", "b.mov --codec mjpeg"},
                                    {"bt709", "c.avi --codec huffyuv"},
                                    {"smpte240m", "d.avi --codec utvideo"}}) {
    SCOPED_TRACE(job);
    make_bands(matrix, "tv");
    const std::string warnings = denoise("--strength 0 in.mkv " + job);
    EXPECT_TRUE(contains(warnings, "cannot state the matrix " + matrix));
    EXPECT_FALSE(contains(warnings, "players will take"));
    EXPECT_LT(difference_on_screen(job.substr(0, job.find(' '))), 2);
  }
}

TEST_F(Colors, AnUntaggedBroadcastHasTheMatrixOfItsSize) {
  make_bands("smpte170m", "tv", "720x480");
  ffmpeg("-i in.mkv untagged.y4m");
  for (const std::string job : {"--codec dnxhd", "--codec ffv1 --pixel-format bgr0"}) {
    denoise("untagged.y4m out.mov --overwrite --strength 0 " + job);
    EXPECT_LT(difference_on_screen("out.mov"), 2) << job;
  }
}

TEST_F(Colors, AMatrixThatTheSizeImpliedOutlivesThatSize) {
  make_bands("bt709", "tv", "1280x128");
  ffmpeg("-i in.mkv untagged.y4m");
  for (const std::string job : {"--resize 256x128", "--crop 256:128:0:0", "--vf-after scale=256:128"}) {
    denoise("untagged.y4m out.mkv --overwrite --strength 0 " + job);
    EXPECT_LT(difference_on_screen("out.mkv"), 2) << job;
  }
  denoise("untagged.y4m rgb.mkv --strength 0 --pixel-format gbrp10le");
  EXPECT_LT(difference_on_screen("rgb.mkv"), 2);
}

TEST_F(Colors, CentredChromaMovesWhereItCannotBeStated) {
  // Cb rises by 4 levels a pixel, so it is 2 lower half a pixel to the left.
  ffmpeg(
      "-f lavfi -i nullsrc=32x16,format=yuv422p,geq=128:64+8*X:128 -frames:v 1 -chroma_sample_location center "
      "-c:v ffv1 in.mkv");
  EXPECT_EQ(denoise("in.mkv out.mov --strength 0 --quiet --codec libx264 --encoder-option qp=0"), "");
  const std::string cb = samples("out.mov", "-vf extractplanes=u");
  for (int x = 2; x < 15; ++x) EXPECT_EQ(static_cast<unsigned char>(cb.at(x)), 62 + 8 * x);
}

TEST_F(Colors, RgbGoesStraightToTheMatrixOfTheCodec) {
  make_bands("bt709", "tv");
  ffmpeg("-i in.mkv -vf scale=flags=accurate_rnd+full_chroma_int,format=bgr0 -c:v ffv1 rgb.mkv");
  denoise("rgb.mkv out.mov --strength 0 --codec mjpeg");
  EXPECT_LT(difference_on_screen("out.mov"), 2);
}

TEST_F(Colors, AFormatThatImpliesFullRangeScalesTheSamples) {
  make_bands("bt709", "tv");
  for (const std::string job : {"a.mkv --codec ffv1", "b.mkv --codec libx264", "c.y4m"}) {
    SCOPED_TRACE(job);
    const std::string name = job.substr(0, 5);
    denoise("--strength 0 --pixel-format yuvj422p in.mkv " + job);
    EXPECT_EQ(probe(name, "stream=color_range"), "pc");
    EXPECT_LT(difference_on_screen(name, name == "c.y4m" ? "bt601" : "auto"), 2);
  }
}

TEST_F(Colors, WhatCanBeStatedKeepsItsSamples) {
  make_bands("bt709", "pc");
  EXPECT_EQ(denoise("in.mkv out.mkv --strength 0 --quiet"), "");
  EXPECT_TRUE(samples("out.mkv") == samples("in.mkv"));
  make_bands("bt709", "tv");
  EXPECT_EQ(denoise("in.mkv out.mov --strength 0 --quiet"), "");
  EXPECT_EQ(probe("out.mov", "stream=color_space"), "bt709");
  EXPECT_TRUE(samples("out.mov") == samples("in.mkv"));
}

}  // namespace
}  // namespace avdenoise::media::test
