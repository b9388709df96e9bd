#include "tests/media/workspace.hpp"

namespace avdenoise::media::test {
namespace {

using HeldNoise = Workspace;

TEST_F(HeldNoise, IsRemovedLongAfterAStillCamerasKeyframe) {
  const std::string still = "-f lavfi -i gradients=160x96:speed=0.00001:seed=1:c0=0x404040:c1=0xB0B0B0 -frames:v 60 ";
  ffmpeg(still + "-pix_fmt yuv420p clean.y4m");
  ffmpeg("-i clean.y4m -vf noise=alls=12:allf=t -c:v libx264 -preset veryfast -threads 1 -bf 0 -g 250 -qp 28 in.mkv");
  output_of("avdenoise in.mkv out.y4m --frames 58:60 --quiet");
  const std::string last = "-vf trim=start_frame=58 -fps_mode passthrough";
  const std::string clean = samples("clean.y4m", last);
  EXPECT_LT(rms_difference(samples("out.y4m"), clean), 0.6 * rms_difference(samples("in.mkv", last), clean));
}

}  // namespace
}  // namespace avdenoise::media::test
