// Everything besides the video survives, or is refused before any work.

#include <string>

#include "workspace.hpp"

namespace avdenoise::media::test {
namespace {

class Streams : public Workspace {
 protected:
  void SetUp() override {
    Workspace::SetUp();
    write("cues.srt", "1\n00:00:00,040 --> 00:00:00,160\nÇa va\n\n2\n00:00:00,240 --> 00:00:00,440\nAdiós\n\n");
    write("chapters.txt",
          ";FFMETADATA1\ntitle=Noël\n[CHAPTER]\nTIMEBASE=1/100\nSTART=0\nEND=20\ntitle=One\n"
          "[CHAPTER]\nTIMEBASE=1/100\nSTART=20\nEND=48\ntitle=Two\n");
    write("font.ttf", "not really a font");
  }

  static std::string packets(const std::string& name, const std::string& streams) {
    return probe(name, "packet=pts_time,data_hash -show_data_hash crc32", streams);
  }

  static void make_cover() { make("cover.png", "-c:v png", {.frames = 1, .pixel_format = "rgb24"}); }

  /// A data track of this type, made by relabelling a chapter track.
  static void make_with_data_track(const std::string& name, const std::string& type) {
    make(name, std::string("-i chapters.txt") + kH264);
    std::string bytes = read(name);
    const std::size_t index = bytes.rfind("moov");
    const auto replace = [&](const char* from, const std::string& to) {
      const std::size_t at = bytes.find(from, index);
      if (at != std::string::npos) bytes.replace(at, 4, to);
      return at != std::string::npos;
    };
    replace("tref", "free");
    replace("chpl", "free");
    replace("text", "meta");
    while (replace("text", type)) continue;
    write(name, bytes);
  }
};

TEST_F(Streams, MatroskaKeepsTracksAttachmentsCoverChaptersAndTags) {
  make_cover();
  make("in.mkv", std::string(kTone) +
                     "-i cues.srt -i chapters.txt -map 0 -map 1 -map 1 -map 2 -map_metadata 3 -c:a flac -c:s srt "
                     "-disposition:a:0 comment -disposition:a:1 default -disposition:s forced -metadata:s:0 title=Cam "
                     "-metadata:s:1 language=jpn -attach font.ttf -metadata:s:4 mimetype=font/ttf "
                     "-attach cover.png -metadata:s:5 mimetype=image/png");
  EXPECT_EQ(denoise("in.mkv out.mkv --quiet"), "");
  const std::string entries =
      "stream=codec_name:stream_disposition:stream_tags=title,language,filename,mimetype:format_tags=title:"
      "chapter=start_time,end_time:chapter_tags";
  EXPECT_EQ(probe("out.mkv", entries), probe("in.mkv", entries));
  for (const char* streams : {"a", "s", "v:1"}) EXPECT_EQ(packets("out.mkv", streams), packets("in.mkv", streams));
  EXPECT_TRUE(contains(read("out.mkv"), read("font.ttf")));
}

TEST_F(Streams, Mp4KeepsTracksCoverAndChapters) {
  make_cover();
  make("in.mp4", std::string(kTone) + "-i cues.srt -i chapters.txt -i cover.png -map 0 -map 1 -map 2 -map 4" + kH264 +
                     "-map_metadata 3 -c:v:1 copy -disposition:v:1 attached_pic -c:a aac -c:s mov_text");
  EXPECT_EQ(denoise("in.mp4 out.mp4 --quiet"), "");
  const std::string entries = "stream=codec_name:stream_disposition:format_tags=title:chapter=start_time:chapter_tags";
  EXPECT_EQ(probe("out.mp4", entries), probe("in.mp4", entries));
  for (const char* streams : {"a", "s", "v:1"}) EXPECT_EQ(packets("out.mp4", streams), packets("in.mp4", streams));

  // AAC starts before zero, so Matroska moves everything, and the chapters must follow.
  denoise("in.mp4 out.mkv");
  EXPECT_EQ(probe("out.mkv", "stream_tags=filename", "v:1"), "cover.png");
  EXPECT_NEAR(times("out.mkv", "chapter=start_time", "").at(1), times("out.mkv", "frame=pts_time", "v:0").at(5),
              0.0011);
}

TEST_F(Streams, TextSubtitlesAreConvertedForTheContainer) {
  make("in.mkv", std::string("-i cues.srt -c:s srt") + kH264);
  std::string from = "in.mkv";
  for (const std::string to : {"a.mp4", "b.mkv", "c.webm"}) {
    EXPECT_TRUE(contains(denoise(from.append(" ").append(to)), "is converted to"));
    from = to;
  }
  EXPECT_EQ(probe("c.webm", "packet=pts_time,duration_time", "s"),
            probe("in.mkv", "packet=pts_time,duration_time", "s"));
  EXPECT_TRUE(contains(read("c.webm"), "Ça va"));
}

TEST_F(Streams, WhatTheContainerCannotHoldIsRefusedWithTheWayOut) {
  make("font.mkv", "-attach font.ttf -metadata:s:t mimetype=font/ttf");
  make("flac.mkv", std::string(kTone) + "-c:a flac");
  expect_refusal("font.mkv out.mp4", 1, "write a .mkv, or leave it out with --drop-unsupported");
  for (const std::string out : {"out.webm", "out.ts", "out.mov"}) expect_refusal("flac.mkv " + out, 1, "audio, flac");

  EXPECT_TRUE(contains(denoise("flac.mkv dropped.ts --drop-unsupported"), "is left out"));
  EXPECT_TRUE(contains(denoise("flac.mkv picture.y4m"), "is left out"));
  EXPECT_EQ(denoise("flac.mkv only.mkv --video-only --quiet"), "");
  EXPECT_EQ(probe("only.mkv", "stream=codec_type"), "video");
}

TEST_F(Streams, ADvdsNavigationIsNoObstacle) {
  make("in.vob", std::string(kTone) + "-c:v mpeg2video -c:a ac3 -f dvd");
  ASSERT_TRUE(contains(probe("in.vob", "stream=codec_name"), "dvd_nav_packet"));
  denoise("in.vob out.mkv");
  EXPECT_EQ(probe("out.mkv", "stream=codec_name"), "h264\nac3");
}

TEST_F(Streams, TelemetryIsCopied) {
  make_with_data_track("in.mp4", "gpmd");
  EXPECT_EQ(denoise("in.mp4 out.mp4 --quiet"), "");
  EXPECT_EQ(probe("out.mp4", "stream=codec_tag_string", "d"), "gpmd");
  EXPECT_EQ(packets("out.mp4", "d"), packets("in.mp4", "d"));
}

TEST_F(Streams, ACamerasDataTrackKeepsItsDescription) {
  for (const std::string type : {"mebx", "rtmd", "djmd"}) {
    const std::string input = type == "mebx" ? "in.mov" : "in.mp4";
    make_with_data_track(input, type);
    const std::string description = read(input).substr(read(input).rfind("stsd"), 60);
    for (const std::string output : {"out.mov", "out.mp4"}) {
      SCOPED_TRACE(type + " into " + output);
      EXPECT_EQ(denoise(input + " " + output + " --strength 0 --quiet --overwrite"), "");
      EXPECT_EQ(probe(output, "stream=codec_tag_string", "d:0"), type);
      EXPECT_EQ(packets(output, "d:0"), packets(input, "d"));
      EXPECT_TRUE(contains(read(output), description));
    }
  }
  expect_refusal("in.mov out.mkv", 1, "(data, mebx) of in.mov; write a .mov");
}

TEST_F(Streams, TimecodeSurvivesAndFollowsARange) {
  make("in.mov", "-c:v prores_ks -timecode 10:00:00:20", {.pixel_format = "yuv422p10le"});
  denoise("in.mov out.mov");
  denoise("in.mov part.mov --frames 7:9");
  EXPECT_EQ(probe("out.mov", "stream_tags=timecode", "d"), "10:00:00:20");
  EXPECT_EQ(probe("part.mov", "stream_tags=timecode", "d"), "10:00:01:02");
}

TEST_F(Streams, CustomTagsReachMp4AndLostOnesAreNamed) {
  make("in.mkv", "-metadata REEL=A7");
  EXPECT_EQ(denoise("in.mkv out.mp4 --quiet"), "");
  EXPECT_EQ(probe("out.mp4", "format_tags=REEL"), "A7");
  EXPECT_TRUE(contains(denoise("in.mkv out.ts"), "TS cannot hold: the tag REEL"));
}

TEST_F(Streams, StatisticsOfTheOldEncodingAreNotCopied) {
  make("in.mkv", "-metadata:s:v BPS=123456 -metadata:s:v MOOD=calm");
  denoise("in.mkv out.mkv");
  EXPECT_EQ(probe("out.mkv", "stream_tags=BPS,MOOD"), "calm");
}

TEST_F(Streams, ASecondVideoStreamIsCopied) {
  make("in.mkv", std::string("-map 0 -map 0") + kH264);
  EXPECT_TRUE(contains(denoise("in.mkv out.mkv"), "stream 1 (video, h264) is copied with its noise"));
  EXPECT_EQ(packets("out.mkv", "v:1"), packets("in.mkv", "v:1"));
  EXPECT_NE(packets("out.mkv", "v:0"), packets("in.mkv", "v:0"));
}

TEST_F(Streams, ARangeCutsAudioSubtitlesAndChapters) {
  make("in.mkv",
       "-f lavfi -i sine=r=8000:d=0.48:samples_per_frame=320 -i cues.srt -i chapters.txt -map 0 -map 1 "
       "-map 2 -c:a pcm_s16le -c:s srt");
  denoise("in.mkv out.mkv --frames 3:8");  // 0.12 s to 0.32 s
  const std::string audio = output_of("ffmpeg -v error -i in.mkv -f s16le -");
  EXPECT_TRUE(output_of("ffmpeg -v error -i out.mkv -f s16le -") == audio.substr(3 * 640, 5 * 640));
  EXPECT_EQ(probe("out.mkv", "packet=pts_time,duration_time", "s"), "0.000000,0.040000\n0.120000,0.080000");
  EXPECT_EQ(probe("out.mkv", "chapter=start_time,end_time:chapter_tags"),
            "0.000000,0.080000,One\n0.080000,0.200000,Two");
  EXPECT_EQ(times("out.mkv", "frame=pts_time", "v").at(0), 0);
}

TEST_F(Streams, OverlappingCuesAreMergedForTimedText) {
  write("overlap.srt",
        "1\n00:00:00,040 --> 00:00:00,400\nSign\n\n2\n00:00:00,120 --> 00:00:00,200\nOne\n\n"
        "3\n00:00:00,120 --> 00:00:00,280\nTwo\n\n4\n00:00:00,440 --> 00:00:00,480\nEnd\n\n");
  make("in.mkv", "-i overlap.srt -c:s srt");
  denoise("in.mkv out.mp4");
  EXPECT_EQ(
      output_of("ffmpeg -v error -i out.mp4 -c:s text -f srt - | tr -d '\\r' | sed 's/00:00:00,//g' | tr -s '\\n' ' '"),
      "1 040 --> 120 Sign 2 120 --> 200 Sign One Two 3 200 --> 280 Sign Two 4 280 --> 400 Sign 5 440 --> 480 End ");
}

TEST_F(Streams, ACueThatIsNotUtf8CostsOnlyItself) {
  make("in.mkv", "-i cues.srt -c:s srt -write_crc32 0");
  std::string bytes = read("in.mkv");
  write("in.mkv", bytes.replace(bytes.find("Ça"), 2, "\xC7 "));
  const Result result = shell("avdenoise in.mkv out.mp4 --strength 0");
  EXPECT_EQ(result.status, 3);
  EXPECT_TRUE(contains(result.err, "1 cue(s) are not UTF-8"));
  EXPECT_TRUE(contains(read("out.mp4"), "Adiós"));
  denoise("in.mkv copied.mkv");
}

}  // namespace
}  // namespace avdenoise::media::test
