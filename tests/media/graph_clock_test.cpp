// The times that a filter graph sees, and those that it gives.

#include "workspace.hpp"

namespace avdenoise::media::test {
namespace {

class GraphClocks : public Workspace {
 protected:
  /// Picture and sound on a clock that starts an hour in.
  static void make_broadcast() {
    make("in.ts", " -f lavfi -i sine=r=48000:d=2 -c:a mp2 -output_ts_offset 3600.3" + std::string(kH264),
         {.frames = 50});
  }

  static double sound_lead(const std::string& name) {
    return times(name, "frame=pts_time", "v").at(0) - times(name, "packet=pts_time", "a").at(0);
  }
};

TEST_F(GraphClocks, StartAtZeroAsInTheFfmpegProgram) {
  make_broadcast();
  const std::string graph = " 'negate=enable=gte(t\\,1)'";
  ffmpeg("-i in.ts -c:v ffv1 -c:a copy -vf" + graph + " wanted.mkv");
  for (const std::string option : {"--vf-before", "--vf-after"}) {
    for (const std::string name : {"out.mkv", "out.ts"}) {
      denoise("in.ts " + name + " --overwrite --strength 0 --encoder-option qp=0 " + option + graph);
      EXPECT_TRUE(samples(name) == samples("wanted.mkv")) << option << " " << name;
    }
  }
}

TEST_F(GraphClocks, KeepTheSoundInStep) {
  make_broadcast();
  for (const std::string option : {"--vf-before ", "--vf-after "}) {
    for (const std::string graph : {"setpts=PTS-STARTPTS", "fps=2", "fps=24000/1001"}) {
      for (const std::string name : {"out.mkv", "out.ts"}) {
        denoise("in.ts " + name + " --overwrite --strength 0 " + option + graph);
        EXPECT_NEAR(sound_lead(name), sound_lead("in.ts"), 0.02) << option << graph << " " << name;
      }
    }
  }
}

TEST_F(GraphClocks, GiveARangeTheFramesOfAWholeRun) {
  make("in.mkv", "", {.frames = 40});
  for (const std::string graph : {"fade=out:st=0.9:d=0.2", "fade=out:18:8", "'negate=enable=gte(n\\,25)'"}) {
    denoise("in.mkv part.mkv --overwrite --frames 20:30 --vf-after " + graph + kExact);
    EXPECT_TRUE(samples("part.mkv") == samples("in.mkv", "-vf " + graph + ",trim=start_frame=20:end_frame=30"))
        << graph;
    EXPECT_EQ(times("part.mkv", "packet=pts_time", "v").at(0), 0) << graph;
  }
}

TEST_F(GraphClocks, StartARetimedRangeWithItsSound) {
  make("in.mkv", " -f lavfi -i sine=r=48000:d=2 -c:a pcm_s16le", {.frames = 40});
  for (const std::string graph : {"setpts=PTS-STARTPTS", "setpts=2*PTS", "setpts=N/25/TB"}) {
    denoise("in.mkv part.mkv --overwrite --frames 20:30 --vf-after " + graph + kExact);
    EXPECT_NEAR(sound_lead("part.mkv"), 0, 0.03) << graph;
  }
}

TEST_F(GraphClocks, ChangeTheSpeedOfVideoThatCountsFrames) {
  make("in.y4m", "", {.frames = 20});
  for (const auto& [graph, rate] : {std::pair<std::string, std::string>{"setpts=0.5*PTS", "50/1"},
                                    {"setpts=PTS*25/24", "24/1"},
                                    {"trim=start=0.4,setpts=PTS/3", "75/1"},
                                    {"setpts=N", "25/1"}}) {
    for (const std::string name : {"out.mkv", "out.avi"}) {
      SCOPED_TRACE(graph + " " + name);
      EXPECT_FALSE(contains(denoise("in.y4m " + name + " --overwrite --vf-before " + graph + kExact), "retimed"));
      EXPECT_EQ(probe(name, "stream=avg_frame_rate"), rate);
      const std::vector<double> shown = times(name, "packet=pts_time", "v");
      EXPECT_NEAR(shown.at(9) - shown.at(1), 8 / std::stod(rate), 0.002);
    }
  }
}

}  // namespace
}  // namespace avdenoise::media::test
