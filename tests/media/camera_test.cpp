// Files from cameras, phones and editors keep their tracks, their names and their kind of coding.

#include <algorithm>
#include <string>
#include <utility>

#include "workspace.hpp"

namespace avdenoise::media::test {
namespace {

class Cameras : public Workspace {
 protected:
  static inline const Clip kDeep{4, "256x128", "yuv422p10le"};

  static std::string heard(const std::string& name) {
    return output_of("ffmpeg -v error -i " + name + " -map 0:a:0 -f s32le -");
  }

  /// Replaces the first `from` in the file's index.
  static void relabel(const std::string& name, const std::string& from, const std::string& to) {
    std::string bytes = read(name);
    write(name, bytes.replace(bytes.find(from, bytes.rfind("moov")), from.size(), to));
  }

  /// HEVC with the record of Dolby Vision, which takes the place of the box of bit rates.
  static void make_dolby_vision(const std::string& name, int profile, int compatibility) {
    make(name, "-c:v libx265 -preset ultrafast -x265-params log-level=none", {2, "64x64", "yuv420p10le"});
    std::string bytes = read(name);
    const std::string record{1, 0, static_cast<char>(profile << 1), 0x1D, static_cast<char>(compatibility << 4)};
    write(name, bytes.replace(bytes.rfind("btrt"), 9, "dvcC" + record));
  }
};

TEST_F(Cameras, AReelNameIsKeptInEveryContainerThatEditorsRead) {
  make("in.mov", std::string(kH264) + "-timecode 01:00:00:00 -metadata:s:v reel_name=A001", kDeep);
  std::string from = "in.mov";
  for (const std::string to : {"a.mov", "b.mkv", "c.mp4", "d.mxf", "e.mov"}) {
    EXPECT_FALSE(contains(denoise(from + " " + to + " --strength 0"), "reel_name"));
    EXPECT_TRUE(contains(probe(to, "stream_tags=reel_name:format_tags=reel_name"), "A001")) << to;
    from = to;
  }
  EXPECT_EQ(probe("e.mov", "stream_tags=reel_name", "d"), "A001");
  for (const std::string name : {"in.mov", "d.mxf"}) {  // These have it as a stream's tag.
    denoise(name + " f.mxf --strength 0 --overwrite");
    EXPECT_EQ(probe("f.mxf", "stream_tags=reel_name", "v"), "A001") << name;
  }
}

TEST_F(Cameras, AnMxfMasterKeepsItsCodecInABatch) {
  make("avid.mxf", "-c:v dnxhd -profile:v dnxhr_hqx", kDeep);
  make("apple.mxf", "-c:v prores_aw -profile:v 3", kDeep);
  denoise("--output-dir out avid.mxf apple.mxf --strength 0");
  for (const std::string name : {"avid", "apple"}) {
    const std::string entries = "stream=codec_name,profile,pix_fmt,nb_read_frames -count_frames";
    EXPECT_EQ(probe("out/" + name + ".mkv", entries), probe(name + ".mxf", entries));
  }
}

TEST_F(Cameras, AnMxfKeepsItsCodecAndDepth) {
  for (const std::string codec : {"dnxhd -profile:v dnxhr_hqx", "prores_aw -profile:v 3", "libx264 -g 1", "libx264"}) {
    SCOPED_TRACE(codec);
    make("in.mxf", "-c:v " + codec, kDeep);
    denoise("in.mxf out.mxf --strength 0 --overwrite");
    const std::string entries = "stream=codec_name,pix_fmt,nb_read_frames -count_frames";
    EXPECT_EQ(probe("out.mxf", entries), probe("in.mxf", entries));
    EXPECT_LT(rms_difference(samples("out.mxf", "-pix_fmt gray"), samples("in.mxf", "-pix_fmt gray")), 5);
  }
}

TEST_F(Cameras, AnInterlacedMasterKeepsItsFieldsInAnMxf) {
  make("hd.mxf", "-c:v dnxhd -b:v 185M -vf setfield=tff -flags +ildct", {1, "1920x1080", "yuv422p10le"});
  make("small.mkv", "-c:v v210 -vf setfield=tff", kDeep);
  for (const auto& [name, codec] : {std::pair<std::string, std::string>{"hd.mxf", "dnxhd"}, {"small.mkv", "h264"}}) {
    denoise(name + " out.mxf --strength 0 --overwrite");
    EXPECT_EQ(probe("out.mxf", "stream=codec_name,pix_fmt,field_order"), codec + ",yuv422p10le,tt");
  }
}

TEST_F(Cameras, AnArchivesLosslessMxfStaysLossless) {
  make("in.mxf", "-c:v jpeg2000 -pred 1 -format j2k", {2, "256x128", "yuv422p"});
  EXPECT_FALSE(contains(denoise("in.mxf out.mxf --strength 0"), "lossy"));
  EXPECT_TRUE(samples("out.mxf") == samples("in.mxf"));
}

TEST_F(Cameras, DeepVideoOfAnotherCodecBecomesDnxhrInAnMxf) {
  make("in.mkv", "-c:v v210", kDeep);
  denoise("in.mkv out.mxf --strength 0");
  EXPECT_EQ(probe("out.mxf", "stream=codec_name,pix_fmt"), "dnxhd,yuv422p10le");
  expect_refusal("in.mkv other.mxf --codec libx265", 2, "MXF cannot hold libx265");
}

TEST_F(Cameras, AnMxfsAncillaryDataGoesThroughABatch) {
  write("anc", std::string(64, 'a'));
  make("in.mxf",
       "-f data -raw_packet_size 16 -i anc -map 0 -map 1 -c:v mpeg2video -c:d copy "
       "-bsf:d setts=ts=N:time_base=1/25 -metadata:s:d data_type=vbi_vanc_smpte_436M",
       {.frames = 4});
  denoise("--output-dir out in.mxf --strength 0");
  EXPECT_EQ(output_of("ffmpeg -v error -i out/in.mxf -map 0:d -c copy -f data -"), read("anc"));
}

TEST_F(Cameras, AllIntraVideoStaysSoUnlessTheUserChooses) {
  const auto other_frames = [](const std::string& arguments) {
    denoise(arguments + " out.mkv --strength 0 --overwrite");
    return std::ranges::count(probe("out.mkv", "frame=key_frame"), '0');
  };
  for (const auto& [name, clip] : {std::pair<std::string, Clip>{"deep.mp4", kDeep}, {"plain.ts", {.frames = 4}}}) {
    make(name, std::string(kH264) + "-g 1", clip);
    EXPECT_EQ(other_frames(name), 0) << name;
    EXPECT_EQ(probe("out.mkv", "stream=codec_name,pix_fmt"), "h264," + clip.pixel_format);
    EXPECT_GT(other_frames(name + " --crf 20"), 0) << name;
  }
  make("long.mp4", kH264, {.frames = 4});
  EXPECT_GT(other_frames("long.mp4"), 0);
}

TEST_F(Cameras, UncompressedSoundStaysInACamerasMp4) {
  for (const std::string sound : {"-ac 2 -c:a pcm_s16be", "-ac 4 -c:a pcm_s24le"}) {
    SCOPED_TRACE(sound);
    make("in.mp4", std::string(kTone) + kH264 + sound + " -f mov -brand XAVC");
    denoise("in.mp4 out.mp4 --strength 0 --overwrite");
    EXPECT_TRUE(heard("out.mp4") == heard("in.mp4"));
    EXPECT_EQ(probe("out.mp4", "stream=duration,nb_frames", "a"), probe("in.mp4", "stream=duration,nb_frames", "a"));
    denoise("in.mp4 out.mp4 --strength 0 --overwrite --frames 4:8");
    EXPECT_NEAR(times("out.mp4", "stream=duration", "a").at(0), 0.16, 0.03);
    EXPECT_NE(heard("in.mp4").find(heard("out.mp4").substr(8192)), std::string::npos);
  }
}

TEST_F(Cameras, SoundThatFfmpegDoesNotKnowIsKeptWithItsSetUp) {
  make("in.mov", std::string(kTone) + "-map 0 -map 1 -map 1 -c:a:0 aac -c:a:1 alac" + kH264);
  const std::string wanted = output_of("ffmpeg -v error -i in.mov -map 0:a:1 -f s16le -");
  relabel("in.mov", "alac", "xxxx");
  std::string bytes = read("in.mov");
  write("in.mov", bytes.replace(bytes.rfind("wave"), 4, "yyyy"));
  EXPECT_EQ(denoise("in.mov out.mov --strength 0 --quiet"), "");
  EXPECT_EQ(probe("out.mov", "stream_disposition=default"), probe("in.mov", "stream_disposition=default"));
  relabel("out.mov", "xxxx", "alac");
  relabel("out.mov", "yyyy", "wave");
  EXPECT_TRUE(output_of("ffmpeg -v error -i out.mov -map 0:a:1 -f s16le -") == wanted);
}

TEST_F(Cameras, ATrackKeepsItsReferencesToThoseThatAreCarried) {
  using namespace std::string_literals;
  make("in.mov", std::string(kTone) + "-c:a alac" + kH264);
  relabel("in.mov", "alac", "xxxx");
  // These take the place of the edit list: a reference to the video, and one to two tracks that do not exist.
  const std::string to_video = "\0\0\0\014cdsc\0\0\0\1"s;
  std::string bytes = read("in.mov");
  write("in.mov", bytes.replace(bytes.rfind("edts"), 32, "tref" + to_video + "\0\0\0\020fall\0\0\0\7\0\0\0\6"s));
  denoise("in.mov out.mov --strength 0");
  EXPECT_TRUE(contains(read("out.mov"), "\0\0\0\024tref"s + to_video));
}

TEST_F(Cameras, DolbyVisionWithoutAUsableBaseLayerIsRefused) {
  make_dolby_vision("five.mp4", 5, 0);
  for (const std::string output : {"out.mp4", "out.y4m", "%d.png"}) expect_refusal("five.mp4 " + output, 1, "Dolby");
  make_dolby_vision("phone.mp4", 8, 4);
  EXPECT_TRUE(contains(denoise("phone.mp4 out.mp4 --strength 0"), "the base layer alone"));
}

}  // namespace
}  // namespace avdenoise::media::test
