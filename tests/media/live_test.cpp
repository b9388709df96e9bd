// --max-delay on pipes.

#include "workspace.hpp"

namespace avdenoise::media::test {
namespace {

constexpr int kFrameBytes = 6 + 64 * 48 * 3 / 2;

class Live : public Workspace {
 protected:
  /// Feeds `fed` frames of in.y4m, keeps stdin open until `awaited` frames have come out of a pipe named `out`, and
  /// returns how many had. It would wait for ever for a frame that is held back, so it gives up after a minute.
  static int frames_given(int fed, int awaited, const std::string& out, const std::string& options) {
    const std::string clip = read("in.y4m");
    write("start.y4m", clip.substr(0, clip.find('\n') + 1 + std::size_t{kFrameBytes} * fed));
    write(
        "wait.sh",
        "count() { ffprobe -v quiet -count_packets -show_entries stream=nb_read_packets -of csv=p=0 got | head -1; }\n"
        "until [ \"0$(count | tr -d , | tr -cd 0-9)\" -ge $1 ]; do sleep 0.05; done; count >count");
    write("count", "-1");
    output_of("rm -f got " + out + "; mkfifo " + out + "; cat " + out +
              " >got & (cat start.y4m; timeout 60 sh wait.sh " + std::to_string(awaited) + ") | avdenoise - " + out +
              " --preset veryfast " + options + " && wait");
    return std::stoi(read("count"));
  }
};

TEST_F(Live, AFrameComesOutOnceTheDelayHasPassed) {
  make("in.y4m", "-vf setpts=N/120/TB -r 120");  // FFmpeg distrusts such a rate, and would read on to measure it.
  EXPECT_EQ(frames_given(1, 1, "out.y4m", "--max-delay 0"), 1);
  EXPECT_EQ(frames_given(7, 4, "out.y4m", "--max-delay 3"), 4);
}

TEST_F(Live, NeitherTheEncoderNorTheMuxerHoldsAFrameBack) {
  make("in.y4m");
  EXPECT_EQ(frames_given(3, 3, "out.ts", "--max-delay 0"), 3);
  EXPECT_EQ(frames_given(3, 3, "out.mkv", "--max-delay 0 --codec huffyuv"), 3);
}

TEST_F(Live, APipeAFileAndARangeGiveTheSameBits) {
  make("in.y4m", "", {.frames = 16});
  denoise("in.y4m file.y4m --max-delay 2");
  denoise("- pipe.y4m --max-delay 2 <in.y4m");
  EXPECT_TRUE(read("pipe.y4m") == read("file.y4m"));
  // A frame that is cut short would be damage, were it read.
  write("cut.y4m", read("in.y4m").substr(0, std::size_t{kFrameBytes} * 13));
  denoise("cut.y4m part.y4m --max-delay 2 --frames 5:8");
  EXPECT_TRUE(samples("part.y4m") == samples("file.y4m", "-vf trim=start_frame=5:end_frame=8"));
}

}  // namespace
}  // namespace avdenoise::media::test
