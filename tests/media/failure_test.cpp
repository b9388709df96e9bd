// Damage is counted, and a failure leaves nothing behind.

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <random>
#include <string>

#include "avdenoise/error.hpp"
#include "src/media/files/pending_file.hpp"
#include "src/media/jobs/batch.hpp"
#include "src/media/jobs/transcode.hpp"
#include "workspace.hpp"

namespace avdenoise::media::test {
namespace {

/// Fails the run at one frame, as a device would.
class FailingListener : public Listener {
 public:
  explicit FailingListener(std::int64_t failing_frame = -1) : failing_frame_(failing_frame) {}

  void warning(const std::string&) override {}
  void started(const Plan&) override {}
  void finishing(const Outcome&) override {}
  void frame_done(const FrameRecord& frame) override {
    if (frame.index == failing_frame_) throw Error(ErrorCode::device_failure, "the device fell off the bus");
  }

 private:
  std::int64_t failing_frame_;
};

class Failures : public Workspace {
 protected:
  static void expect_rescue(const std::string& name, const std::string& bytes, std::size_t least_frames) {
    SCOPED_TRACE(name);
    write(name, bytes);
    const Result result = shell("avdenoise " + name + " out.y4m --strength 0 --overwrite --quiet");
    EXPECT_EQ(result.status, 3);
    EXPECT_TRUE(contains(result.err, name + " is damaged: "));
    EXPECT_GE(read("out.y4m").size(), least_frames * 64 * 48 * 3 / 2);
  }

  /// Starts the program with `input` as its stdin.
  static pid_t start(const char* from, const char* to, int input = STDIN_FILENO) {
    const pid_t child = fork();
    if (child != 0) return child;
    dup2(input, STDIN_FILENO);
    std::signal(SIGINT, SIG_DFL);
    std::signal(SIGHUP, SIG_DFL);
    execl(AVDENOISE_PROGRAM, "avdenoise", from, to, "--quiet", "--device", "cpu", "--preset", "veryfast",
          "--temporal-radius", "1", "--threads", "1", nullptr);
    _exit(127);
  }
};

TEST_F(Failures, ATruncatedFileIsRescuedAndCounted) {
  for (const auto& [name, options] : {std::pair<std::string, std::string>{"in.y4m", ""},
                                      {"in.mkv", ""},
                                      {"in.avi", ""},
                                      {"in.mov", "-movflags faststart"}}) {
    make(name, options, {.frames = 20});
    const std::string whole = read(name);
    expect_rescue(name, whole.substr(0, whole.size() * 2 / 3), 10);
  }
}

TEST_F(Failures, ACutBetweenTwoFramesIsNoticed) {
  for (const auto& [name, options, header_bytes] :
       {std::tuple<std::string, std::string, int>{"in.avi", "", 8}, {"in.mov", "-movflags faststart", 0}}) {
    make(name, options);
    const auto cut = static_cast<std::size_t>(times(name, "packet=pos", "v").at(8)) - header_bytes;
    expect_rescue(name, read(name).substr(0, cut), 8);
  }
}

TEST_F(Failures, DamageInTheMiddleIsPassed) {
  for (const auto& [name, options] :
       {std::pair<std::string, std::string>{"in.ts", std::string(kH264) + "-g 5"}, {"in.mkv", "-level 3 -g 1"}}) {
    make(name, options, {.frames = 40});
    std::string bytes = read(name);
    expect_rescue(name, bytes.replace(bytes.size() / 2, 400, 400, '\0'), 30);
  }
}

TEST_F(Failures, CorruptFilesEndInAnOutputOrAClearError) {
  write("cues.srt", "1\n00:00:00,040 --> 00:00:00,160\nHello\n\n");
  const Clip tiny{.frames = 6, .size = "32x32"};
  make("seed.mkv", std::string(kTone) + "-i cues.srt -c:a flac -ar 8000", tiny);
  make("seed.mp4", std::string(kTone) + "-i cues.srt -c:s mov_text -b:a 8k -movflags faststart" + kH264, tiny);
  make("seed.ts", std::string(kTone) + "-c:v mpeg2video -bf 2 -b:a 32k", tiny);
  make("seed.avi", "-c:v mjpeg", tiny);
  make("seed.y4m", "", tiny);

  std::mt19937 random(20240229);
  FailingListener listener;
  int finished = 0;
  int refused = 0;
  for (int round = 0; round < 150; ++round) {
    const std::string extension = std::array{".mkv", ".mp4", ".ts", ".avi", ".y4m"}[round % 5];
    std::string bytes = read("seed" + extension);
    // Headers have the most to go wrong.
    const std::size_t reach = random() % 2 == 0 ? std::min<std::size_t>(bytes.size(), 1500) : bytes.size();
    for (int count = 1 + static_cast<int>(random() % 8); count > 0; --count) {
      bytes[random() % reach] = static_cast<char>(random());
    }
    if (random() % 3 == 0) bytes.resize(random() % bytes.size());
    Request request{.input = "bad" + extension, .output = round % 2 == 0 ? "out.mkv" : "out.mov"};
    request.options = {.preset = Preset::veryfast, .temporal_radius = 1, .device = {DeviceKind::cpu}, .threads = 1};
    request.tracks = TrackPolicy::drop_unsupported;
    request.encoder.codec = "ffv1";
    if (round % 7 == 0) request.frames = {3, 5};
    write(request.input, bytes);

    SCOPED_TRACE(round);
    const std::set<std::string> before = files();
    try {
      EXPECT_GT(transcode(request, listener).frames, 0);
      EXPECT_EQ(unlink(request.output.c_str()), 0);
      ++finished;
    } catch (const FileError&) {
      ++refused;
    }
    EXPECT_EQ(files(), before);
  }
  EXPECT_GT(finished, 50);
  EXPECT_GT(refused, 5);
}

TEST_F(Failures, UnusableInputIsNamed) {
  write("empty.mkv", "");
  write("text.mkv", "no video");
  write("wide.y4m", "YUV4MPEG2 W16386 H2 F25:1 C420jpeg\nFRAME\n");
  write("no_frames.y4m", "YUV4MPEG2 W16 H16 F25:1 C420jpeg\n");
  ffmpeg(std::string(kTone) + "audio.mkv");
  expect_refusal("absent.mkv out.mkv", 1, "absent.mkv: cannot open");
  expect_refusal("empty.mkv out.mkv", 1, "empty.mkv: it is empty");
  expect_refusal("- out.mkv <empty.mkv", 1, "it is empty");
  expect_refusal("text.mkv out.mkv", 1, "text.mkv: cannot read it as video");
  expect_refusal("audio.mkv out.mkv", 1, "audio.mkv: it has no video stream");
  expect_refusal("wide.y4m out.mkv", 1, "wide.y4m: frames of 16386x2 are over the limit");
  expect_refusal("no_frames.y4m out.mkv", 1, "no_frames.y4m: it has no frame");
  write("vast.y4m", "YUV4MPEG2 W16384 H16384 F25:1 C420jpeg\nFRAME\n");
  expect_refusal("vast.y4m out.mkv", 1, "vast.y4m: frames of 16384x16384 are too large");
  expect_refusal(". out.mkv", 1, "Is a directory");
}

TEST_F(Failures, AFailureInMidRunLeavesTheOldOutput) {
  make("in.mkv", "", {.frames = 60});
  write("out.mkv", "precious");
  FailingListener listener(5);
  try {
    transcode({.input = "in.mkv", .output = "out.mkv", .options = {.preset = Preset::veryfast}, .overwrite = true},
              listener);
    ADD_FAILURE() << "no error";
  } catch (const Error& error) {
    EXPECT_STREQ(error.what(), "the device fell off the bus") << "no file is to blame";
  }
  EXPECT_EQ(read("out.mkv"), "precious");
  EXPECT_EQ(files().size(), 2);
}

TEST_F(Failures, AFullDiskOrClosedPipeFails) {
  make("in.y4m", "", {.frames = 40, .size = "256x192"});
  const Result full = shell("ulimit -f 16; avdenoise in.y4m out.mkv --strength 0 --report report.json");
  EXPECT_EQ(full.status, 1);
  EXPECT_TRUE(contains(full.err, "out.mkv: cannot write"));
  EXPECT_EQ(files().size(), 1);
  expect_refusal("in.y4m - --strength 0 >/dev/full", 1, "stdout: cannot write: No space left");
  EXPECT_TRUE(contains(shell("(avdenoise in.y4m - --strength 0; echo status $? >&2) | head -c 9").err, "status 1"));
}

TEST_F(Failures, AFailureEndsTheWaitForStdin) {
  make("in.y4m", "", {.frames = 80, .size = "128x96"});
  // The shell keeps the pipe open, so only the failed write can end the run.
  const Result result =
      shell("mkfifo pipe; exec 3<>pipe; cat in.y4m >pipe 3>&- & avdenoise - - --strength 0 <pipe 3>&- >/dev/full");
  EXPECT_EQ(result.status, 1) << result.err;
}

TEST_F(Failures, ASignalWhileWaitingForStdinLeavesNothing) {
  make("in.y4m", "", {.frames = 8});
  const std::string clip = read("in.y4m");
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    const pid_t child = start("-", "out.mkv", ends[0]);
    ASSERT_EQ(write_all(ends[1], clip.data(), clip.size()), 0);
    int status = 0;
    while (files().size() == 1 && waitpid(child, &status, WNOHANG) == 0) usleep(1000);
    ASSERT_EQ(files().size(), 2);
    EXPECT_EQ(files().begin()->front(), '.');
    kill(child, signal);
    waitpid(child, &status, 0);
    EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == signal) << status;
    EXPECT_EQ(files().size(), 1);
    for (const int end : ends) close(end);
  }
}

TEST_F(Failures, NoNameOrPlaylistReachesTheNetwork) {
  const int server = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  ASSERT_EQ(bind(server, reinterpret_cast<sockaddr*>(&address), size), 0);
  ASSERT_EQ(listen(server, 8), 0);
  ASSERT_EQ(getsockname(server, reinterpret_cast<sockaddr*>(&address), &size), 0);
  const std::string url = "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port)) + "/clip.ts";

  make("in.mkv");
  write("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n" + url + "\n#EXT-X-ENDLIST\n");
  expect_refusal(url + " out.mkv", 1, "not URLs");
  expect_refusal("in.mkv " + url, 1, "not URLs");
  expect_refusal("list.m3u8 out.mkv", 1, "list.m3u8");
  EXPECT_LT(accept(server, nullptr, nullptr), 0);
  close(server);
}

TEST_F(Failures, MemoryIsFlatOverTenTimesTheLength) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "sanitizers hold on to freed memory";
#endif
  std::vector<long> peaks_kib;
  for (const int frames : {100, 1000}) {
    make("in.mkv", "-f lavfi -i anoisesrc=d=" + std::to_string(frames / 25) + " -c:a pcm_s32le", {.frames = frames});
    // Now and then a short run peaks 2 MB below its usual, so the highest of three counts.
    long peak = 0;
    for (int run = 0; run < (frames == 100 ? 3 : 1); ++run)
      peak = std::max(peak, peak_kib("in.mkv out.avi --overwrite --temporal-radius 1"));
    peaks_kib.push_back(peak);
  }
  EXPECT_LT(peaks_kib[1] - peaks_kib[0], 2500) << "the extra frames are 4 MB, and their audio is 7 MB";
}

TEST_F(Failures, FewerFramesThanTheHeaderPromisesAreDamage) {
  for (const auto& [name, options] :
       {std::pair<std::string, std::string>{"in.avi", "-c:v huffyuv"}, {"in.mxf", "-c:v mpeg2video -bf 2"}}) {
    make(name, options, {.frames = 20, .pixel_format = "yuv422p"});
    denoise(name + " whole.y4m --overwrite --frames 15:");
    const std::string whole = read(name);
    const auto start_of = [&](int packet) {
      return static_cast<std::size_t>(times(name, "packet=pos", "v").at(packet)) - 8;
    };
    const std::size_t cut = start_of(10);
    const std::size_t hole = start_of(12) - cut;
    expect_rescue(name, whole.substr(0, cut).append(whole.size() - cut, '\0'), 8);
    if (name == "in.avi") expect_rescue(name, std::string(whole).replace(cut, hole, hole, '\0'), 18);
  }
}

TEST_F(Failures, ACodecThatGivesNoFrameIsNamed) {
  make("in.mkv", kH264, {.frames = 2});
  std::string bytes = read("in.mkv");
  write("in.mkv", bytes.replace(bytes.rfind("V_MPEG4/ISO/AVC"), 15, "V_MPEG4/ISO/ASP"));
  expect_refusal("in.mkv out.mkv", 1, "decoded as mpeg4");
}

TEST_F(Failures, AnUnknownCodecIsNamed) {
  for (const auto& [name, known, unknown] :
       {std::tuple<std::string, std::string, std::string>{"in.mp4", "avc1", "abcd"},
        {"in.mkv", "V_MPEG4/ISO/AVC", "V_MPEG9/ISO/XYZ"}}) {
    make(name, kH264, {.frames = 2});
    std::string bytes = read(name);
    write(name, bytes.replace(bytes.rfind(known), known.size(), unknown));
    expect_refusal(name + " out.mkv", 1, "does not know the video's codec, '" + unknown + "'");
  }
}

TEST_F(Failures, AClosedStandardStreamIsNeverTakenByAFile) {
  make("in.y4m");
  denoise("in.y4m usual.mp4");
  for (const std::string closed : {"<&- >&- 2>&-", ">&- 2>&-", "<&- 2>&-"}) {
    output_of("avdenoise in.y4m out.mp4 --device cpu --preset veryfast --overwrite " + closed);
    EXPECT_TRUE(read("out.mp4") == read("usual.mp4")) << closed;
  }
  expect_refusal("in.y4m - --strength 0 >&-", 1, "stdout: cannot write");
}

TEST_F(Failures, NoReportIsLeftOfAVideoThatCouldNotBeNamed) {
  make("in.y4m", "", {.frames = 8});
  // The output's name is taken once the run has begun, and before its input ends.
  const Result result = shell(
      "{ cat in.y4m; until ls -A | grep -c part | grep -q 2; do sleep 0.02; done; echo >out.mkv; } |"
      " avdenoise - out.mkv --strength 0 --report report.json");
  EXPECT_EQ(result.status, 1) << result.err;
  EXPECT_EQ(files(), (std::set<std::string>{"in.y4m", "out.mkv"}));
}

TEST(Batch, EndsAtADevicesFaultButNotAtAFilesNeedForMemory) {
  std::vector<std::string> messages;
  const auto action = [&](std::size_t index) {
    try {
      blaming("vast", [&] {
        if (index == 0) throw Error(ErrorCode::out_of_memory, "900 MiB are needed");
        if (index == 2) throw Error(ErrorCode::device_failure, "the GPU is lost");
      });
      return true;
    } catch (const std::exception& failure) {
      messages.emplace_back(failure.what());
      return !is_device_fault(failure);
    }
  };
  EXPECT_EQ(run_batch(4, 1, action), 3U);
  ASSERT_EQ(messages.size(), 2);
  EXPECT_TRUE(contains(messages[0], "vast: 900 MiB are needed; a faster --preset, a lower --temporal-radius"));
  EXPECT_EQ(messages[1], "the GPU is lost");
}

}  // namespace
}  // namespace avdenoise::media::test
