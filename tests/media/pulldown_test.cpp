// Film on discs, whose pulldown is flagged, encoded, or both in turn.

#include "workspace.hpp"

namespace avdenoise::media::test {
namespace {

class Pulldown : public Workspace {
 protected:
  /// A progressive MPEG-2 stream at 29.97 fps, with the flags of 3:2 pulldown added.
  static std::string flagged(const std::string& name) {
    // Each extension says its kind in four bits. 1 is the sequence's, and 8 a picture's.
    std::string bytes = read(name);
    const std::string extension("\0\0\1\xB5", 4);
    for (std::size_t at = bytes.find(extension), picture = 0; at != std::string::npos;
         at = bytes.find(extension, at + 4)) {
      const int kind = static_cast<unsigned char>(bytes[at + 4]) >> 4;
      if (kind == 1) bytes[at + 5] &= ~8;  // Not a progressive sequence.
      if (kind != 8) continue;
      const int top_first = picture % 4 == 0 || picture % 4 == 3 ? 0x80 : 0;
      const int repeats_field = picture++ % 2 == 0 ? 2 : 0;
      bytes[at + 7] = static_cast<char>((bytes[at + 7] & ~0x82) | top_first | repeats_field);
    }
    return bytes;
  }
};

TEST_F(Pulldown, SoftTelecinePlaysAtTheFilmsRate) {
  make("film.m2v", "-vf settb=1001/30000,setpts=N -r 30000/1001 -c:v mpeg2video -bf 0", {.frames = 24});
  write("flagged.m2v", flagged("film.m2v"));
  ffmpeg("-fflags +genpts -i flagged.m2v -c copy in.vob");
  for (const std::string output : {"out.y4m", "out.avi", "out.mkv"}) {
    EXPECT_FALSE(contains(denoise("in.vob " + output), "retimed"));
    EXPECT_EQ(probe(output, "stream=avg_frame_rate"), "24000/1001") << output;
  }
  denoise("film.m2v plain.y4m");
  EXPECT_EQ(probe("plain.y4m", "stream=avg_frame_rate"), "30000/1001");
}

TEST_F(Pulldown, OneGraphGivesTheFilmOfAnyMix) {
  ffmpeg(
      "-f lavfi -i \"nullsrc=96x64:r=24000/1001,trim=end_frame=16,format=yuv420p,"
      "geq='128+60*sin((X+3*N)/5)':128:128\" film.y4m");
  const std::string mpeg2 = " -c:v mpeg2video -q:v 1 -bf 0 ";
  ffmpeg("-r 30000/1001 -i film.y4m" + mpeg2 + "plain.m2v");
  ffmpeg("-i film.y4m -vf telecine,setfield=tff -flags +ildct+ilme -top 1" + mpeg2 + "hard.m2v");
  const std::string soft = flagged("plain.m2v");
  const std::string hard = read("hard.m2v");
  const std::string film = samples("film.y4m");
  for (const std::string& disc : {soft + hard, hard + soft, soft + soft}) {
    write("disc.m2v", disc);
    ffmpeg("-fflags +genpts -i disc.m2v -c copy in.vob");
    denoise("in.vob out.mkv --overwrite --vf-before fieldmatch,yadif=deint=interlaced,decimate" + std::string(kExact));
    EXPECT_LT(rms_difference(samples("out.mkv"), film + film), 2);
    const std::vector<double> shown = times("out.mkv", "packet=pts_time", "v");
    EXPECT_NEAR(shown.back() - shown.front(), 31 * 1.001 / 24, 0.002);
  }
}

}  // namespace
}  // namespace avdenoise::media::test
