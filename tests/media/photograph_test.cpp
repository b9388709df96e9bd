// JPEG and PNG, with what cameras and editors put in their headers.

#include "image_workspace.hpp"

namespace avdenoise::media::test {
namespace {

using namespace std::string_literals;

class Photographs : public ImageWorkspace {
 protected:
  /// It lies on its side, and names its camera.
  static inline const std::string kExif =
      "Exif\0\0MM\0*\0\0\0\x08\0\x02\x01\x10\0\x02\0\0\0\x04X-7\0\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0"s;

  static std::string segment(char marker, const std::string& data) {
    return "\xff"s + marker + big_endian(data.size() + 2).substr(2) + data;
  }

  static void photograph(const std::string& name, const std::string& format) {
    encode(name, slope(3, 1), "-q:v 1 -qmin 1 -pix_fmt " + format);
    output_of("cp " + name + " ../stored.jpg");
    write(name,
          read(name).insert(2, segment('\xe1', kExif) + segment('\xe2', "ICC_PROFILE\0\1\1"s + rgb_profile()) +
                                   segment('\xe1', "http://ns.adobe.com/xap/1.0/\0<x tiff:Orientation=\"6\"/>"s)));
  }
};

TEST_F(Photographs, AJpegStaysOneWithItsSubsamplingAndHeader) {
  for (const char* format : {"yuvj420p", "yuvj422p", "yuvj444p"}) {
    SCOPED_TRACE(format);
    photograph("in.jpg", format);
    copy("in.jpg same.jpg");
    EXPECT_LT(rms_between(decoded("same.jpg"), decoded("in.jpg")), 0.008);
    clean("in.jpg out.jpg");
    EXPECT_EQ(probe("out.jpg", "stream=pix_fmt"), format);
    EXPECT_LT(rms_between(decoded("out.jpg"), slope(3, 0)), 0.75 * rms_between(decoded("in.jpg"), slope(3, 0)));
    EXPECT_TRUE(contains(read("out.jpg"), kExif));
    EXPECT_TRUE(contains(read("out.jpg"), rgb_profile()));
  }
}

TEST_F(Photographs, OtherFormatsGetItUprightAndSaySo) {
  photograph("in.jpg", "yuvj444p");
  for (const std::string out : {"out.png", "out.tif", "out.mkv --codec ffv1"}) {
    denoise("in.jpg " + out + " --strength 0");
    EXPECT_LT(rms_between(decoded(out.substr(0, 7)), decoded("../stored.jpg", 3, "transpose=1")), 0.008) << out;
  }
  EXPECT_TRUE(contains(read("out.png"), "X-7"));
  EXPECT_TRUE(contains(read("out.png"), "tiff:Orientation=\"1\""));
}

TEST_F(Photographs, AVideoBecomesJpegsOfItsColors) {
  encode("in.mkv", slope(3, 0), "-vf scale=out_color_matrix=bt709 -pix_fmt yuv420p -colorspace bt709 -c:v ffv1");
  copy("in.mkv out%d.jpg");
  EXPECT_LT(rms_between(decoded("out1.jpg"), slope(3, 0)), 0.01);
  copy("in.mkv coarse.jpg --encoder-option quality=20 --pixel-format yuvj420p");
  EXPECT_EQ(probe("coarse.jpg", "stream=pix_fmt"), "yuvj420p");
  EXPECT_LT(read("coarse.jpg").size(), read("out1.jpg").size());
  expect_refusal("in.mkv other.jpg --encoder-option crf=2", 2, "no option 'crf'");
}

TEST_F(Photographs, AProfileGoesWhenItNoLongerFits) {
  photograph("in.jpg", "yuvj444p");
  copy("in.jpg in.png");
  for (const auto& [options, stays] :
       {std::pair{"--resize 20x12", true},
        {"--pixel-format gray", false},
        {"--vf-after colorspace=iall=bt709:all=bt2020:format=yuv444p,format=rgb24", false}}) {
    denoise("in.png out.png --strength 0 --overwrite "s + options);
    EXPECT_EQ(read("out.png").find("iCCP") != std::string::npos, stays) << options;
  }
}

TEST_F(Photographs, APaletteBecomesRgbAndAnAnimationIsAFilm) {
  encode("in.png", slope(3, 1), "-pix_fmt pal8");
  copy("in.png out.png");
  EXPECT_TRUE(samples("out.png", "-pix_fmt rgb24") == samples("in.png", "-pix_fmt rgb24"));
  make("moving.png", "-c:v apng -f apng", {.frames = 3, .pixel_format = "rgb24"});
  EXPECT_TRUE(contains(denoise("moving.png out%d.png --strength 0"), "3 frames"));
}

TEST_F(Photographs, TheContentAndNotTheNameSaysWhatAPictureIs) {
  encode("in.jpg", slope(3, 1), "-c:v png -pix_fmt rgb24");
  copy("in.jpg my%20dog.png");
  output_of("cp my%20dog.png out.png");
  EXPECT_LT(rms_between(decoded("out.png"), slope(3, 1)), 0.005);
}

TEST_F(Photographs, ANameWithAMarkStaysInABatchAndAWholeOneIsNotMadeAgain) {
  photograph("a.jpg", "yuvj420p");
  output_of("mv a.jpg %d0%b1.jpg");
  denoise("--output-dir out %d0%b1.jpg --strength 0");
  EXPECT_EQ(output_of("ls out"), "%d0%b1.jpg\n");
  output_of("echo trailer >>out/%d0%b1.jpg");
  denoise("--output-dir out %d0%b1.jpg --strength 0 --skip-existing");
  EXPECT_TRUE(read("out/%d0%b1.jpg").ends_with("trailer\n"));
}

TEST_F(Photographs, StayPicturesInABatch) {
  photograph("a.jpg", "yuvj420p");
  encode("b.png", slope(3, 1), "");
  encode("c.bmp", slope(3, 1), "");
  make("d.mkv", "", {.frames = 2});
  denoise(
      "--output-dir out a.jpg b.png c.bmp d.mkv --strength 0 --codec libx264 --crf 20 --encoder-option preset=fast");
  EXPECT_EQ(output_of("ls out | xargs"), "a.jpg b.png c.png d.mkv\n");
}

}  // namespace
}  // namespace avdenoise::media::test
