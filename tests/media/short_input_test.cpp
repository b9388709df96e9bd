#include "src/media/input/short_input.hpp"

#include "workspace.hpp"

namespace avdenoise::media::test {
namespace {

class ShortInputs : public Workspace {
 protected:
  static std::optional<int> count(const std::string& name, const std::string& graph = "") {
    Intake intake;
    intake.graph_before = graph;
    return count_short_input(Source(name, false, intake));
  }
};

TEST_F(ShortInputs, AreCountedAsTheyComeOutWhateverTheContainerSays) {
  make("five.mkv", "", {.frames = 5});
  EXPECT_EQ(count("five.mkv"), 5);
  EXPECT_EQ(count("five.mkv", "tpad=stop=3"), 8);
  EXPECT_EQ(count("five.mkv", "tpad=stop=-1"), std::nullopt);
  ffmpeg("-i five.mkv -c:v libx264 no_length.h264");
  EXPECT_EQ(count("no_length.h264"), 5);
  ffmpeg("-i five.mkv %d.png");
  EXPECT_EQ(count("%d.png"), 5);
  EXPECT_EQ(count("1.png"), 1);
  make("long.mkv", "", {.frames = 40});
  EXPECT_EQ(count("long.mkv"), std::nullopt);
}

TEST_F(ShortInputs, TakeLessMemoryThanFromAPipeForTheSamePicture) {
  make("one.mkv", "", {.frames = 1, .size = "1280x720"});
  ffmpeg("-i one.mkv one.y4m");
  const long counted = peak_kib("one.y4m counted.y4m");
  EXPECT_LT(counted, peak_kib("- piped.y4m <one.y4m") - 150'000);
  EXPECT_TRUE(read("counted.y4m") == read("piped.y4m"));
}

}  // namespace
}  // namespace avdenoise::media::test
