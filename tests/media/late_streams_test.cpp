// A stream may start long after the seconds that FFmpeg looks at.

#include <string>
#include <utility>

#include "workspace.hpp"

namespace avdenoise::media::test {
namespace {

class LateStreams : public Workspace {
 protected:
  /// Its sound lasts a second from 30 s on. At this rate, FFmpeg looks neither at that nor back from the end.
  static void make_late(const std::string& name, const std::string& codecs) {
    make(name, "-itsoffset 30 -f lavfi -i sine=r=44100:d=1 -q:v 1 -g 1 " + codecs, {.frames = 1200, .size = "48x48"});
  }

  static void expect_sound_on_time(const std::string& name) {
    const std::vector<double> sound = times(name, "frame=pts_time", "a");
    ASSERT_FALSE(sound.empty());
    EXPECT_NEAR(sound.front() - times(name, "frame=pts_time", "v").at(0), 30, 0.1);
    EXPECT_NEAR(sound.back() - sound.front(), 1, 0.1);
    EXPECT_EQ(probe(name, "stream=sample_rate,channels", "a"), "44100,1");
  }
};

TEST_F(LateStreams, SoundIsCarriedOnTime) {
  for (const auto& [name, codecs] : {std::pair<std::string, std::string>{"in.ts", "-c:v mpeg2video -c:a aac"},
                                     {"in.vob", "-c:v mpeg2video -c:a ac3"},
                                     {"in.mpg", "-c:v mpeg2video -c:a mp2"},
                                     {"in.flv", "-c:v flv -c:a aac"}}) {
    SCOPED_TRACE(name);
    make_late(name, codecs);
    denoise(name + " out.mkv --overwrite" + kExact);
    expect_sound_on_time("out.mkv");
    denoise(name + " part.mkv --overwrite --frames 740:790" + kExact);
    EXPECT_NEAR(times("part.mkv", "frame=pts_time", "a").at(0), 0.4, 0.1);
  }
}

TEST_F(LateStreams, AShortRangeDoesNotLookThroughTheWholeFile) {
  make("in.ts", "-itsoffset 150 -f lavfi -i sine=d=1 -c:v mpeg2video -c:a ac3", {.frames = 5000, .size = "32x32"});
  denoise("in.ts early.mkv --frames 0:5" + std::string(kExact));
  EXPECT_EQ(probe("early.mkv", "stream=codec_type"), "video");
  denoise("in.ts late.mkv --frames 3745:3760" + std::string(kExact));
  EXPECT_NEAR(times("late.mkv", "frame=pts_time", "a").at(0), 0.2, 0.1);
}

TEST_F(LateStreams, FromAPipeTheRunFailsUnlessTheSoundMayBeLeftOut) {
  output_of("mkfifo pipe");
  for (const std::string name : {"in.ts", "in.vob"}) {
    make_late(name, "-c:v mpeg2video -c:a ac3");
    const std::string job = "cat " + name + " >pipe & avdenoise pipe out.mkv --overwrite" + kExact;
    const Result refused = shell(job);
    EXPECT_EQ(refused.status, 1) << name;
    EXPECT_TRUE(contains(refused.err, "too late for a pipe"));
    EXPECT_EQ(shell(job + "--drop-unsupported").status, 0) << name;
  }
}

TEST_F(LateStreams, AStreamThatIsOnlyAnnouncedIsNoObstacle) {
  make("in.ts", std::string(kTone) + "-c:v mpeg2video -c:a ac3 -bsf:a noise=dropamount=1");
  ASSERT_TRUE(contains(probe("in.ts", "stream=codec_name"), "ac3"));
  denoise(std::string("in.ts out.mkv") + kExact);
  EXPECT_EQ(probe("out.mkv", "stream=codec_type"), "video");
}

}  // namespace
}  // namespace avdenoise::media::test
