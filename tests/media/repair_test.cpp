// The record of the film repairs, in the report and in the preview.

#include <string>
#include <vector>

#include "workspace.hpp"

namespace avdenoise::media::test {
namespace {

class Repairs : public Workspace {
 protected:
  static constexpr int kWidth = 160;
  static constexpr int kHeight = 96;
  static constexpr double kSpeckShare = 6.0 * 6 / (kWidth * kHeight);

  /// A still, grainy picture. Frame 4 has a black speck of 6x6 at 40:30, and frame 7 is a tenth too bright.
  static void make_film(const std::string& name, const std::string& options) {
    ffmpeg(
        "-f lavfi -i \"nullsrc=160x96,format=yuv444p,trim=end_frame=12,geq=cb=128:cr=128:lum='16+(110+40*sin(X/7)*"
        "cos(Y/9))*(1+eq(N,7)/10)*(1-eq(N,4)*between(X,40,45)*between(Y,30,35))',noise=c0s=4:c0f=t\" " +
        options + " " + name);
  }

  /// The number under `key` for each frame of r.json.
  static std::vector<double> reported(const std::string& key) {
    std::vector<double> values;
    for (const std::string& line : lines_of(read("r.json"))) {
      const std::size_t at = line.find('"' + key + "\":");
      if (at != std::string::npos) values.push_back(std::stod(line.substr(at + key.size() + 3)));
    }
    return values;
  }

  /// The RGB of the pixel at `x` and `y` of a panel in the top row of p.png.
  static std::string shown(int column, int x, int y) {
    const std::string place = std::to_string(6 + column * (kWidth + 6) + x) + ":" + std::to_string(24 + y);
    return samples("p.png", "-vf crop=1:1:" + place);
  }
};

TEST_F(Repairs, TheReportGivesEachFramesAreaAndExposure) {
  make_film("in.mkv", "-c:v ffv1");
  denoise("in.mkv out.mkv --dirt 1 --deflicker 1 --report r.json");
  const std::vector<double> shares = reported("repaired_share");
  const std::vector<double> gains = reported("exposure_change");
  ASSERT_EQ(shares.size(), 12);
  ASSERT_EQ(gains.size(), 12);
  EXPECT_GE(shares[4], 0.99 * kSpeckShare);
  EXPECT_LT(shares[4], 5 * kSpeckShare);  // A repair has a margin.
  EXPECT_EQ(shares[2], 0);
  EXPECT_NEAR(gains[7], 1 / 1.1, 0.03);
  EXPECT_NEAR(gains[2], 1, 0.03);

  denoise("in.mkv plain.mkv --report r.json");
  EXPECT_EQ(reported("repaired_share"), std::vector<double>(12, 0));
  EXPECT_EQ(reported("exposure_change"), std::vector<double>(12, 1));
}

TEST_F(Repairs, ThePreviewShowsTheRepairAndMarksItsPlaceInTheDifference) {
  const std::string magenta{'\xff', '\0', '\xff'};
  for (const std::string format : {"yuv420p", "gray", "gbrp10le"}) {
    SCOPED_TRACE(format);
    make_film("in.mkv", "-c:v ffv1 -pix_fmt " + format);
    denoise("in.mkv --preview p.png --preview-frame 4 --dirt 1");
    EXPECT_LT(static_cast<unsigned char>(shown(0, 42, 32).at(1)), 20);
    EXPECT_GT(static_cast<unsigned char>(shown(1, 42, 32).at(1)), 80);
    EXPECT_EQ(shown(2, 42, 32), magenta);
    EXPECT_NE(shown(2, 60, 32), magenta);
  }
}

TEST_F(Repairs, TheReportTellsOfFloatsAboveWhiteToo) {
  make_film("in%d.exr", "-vf format=gbrpf32le,exposure=2");
  EXPECT_FALSE(contains(denoise("in%d.exr out%d.exr --dirt 1 --deflicker 1 --report r.json"), "warning"));
  EXPECT_GE(reported("repaired_share").at(4), 0.99 * kSpeckShare);
  EXPECT_NEAR(reported("exposure_change").at(7), 1 / 1.1, 0.03);
}

TEST_F(Repairs, APreviewOfAPipeSaysThatItHasNoMarks) {
  make_film("in.y4m", "");
  EXPECT_TRUE(contains(denoise("- --preview p.png --preview-frame 4 --dirt 1 <in.y4m"), "has no marks"));
}

}  // namespace
}  // namespace avdenoise::media::test
