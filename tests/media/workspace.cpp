#include "workspace.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace avdenoise::media::test {

namespace fs = std::filesystem;

testing::AssertionResult contains(const std::string& text, const std::string& part) {
  return testing::AssertionResult(text.find(part) != std::string::npos) << "looked for '" << part << "' in: " << text;
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    line.erase(line.find_last_not_of(',') + 1);  // ffprobe's mark of side data.
    if (!line.empty()) lines.push_back(line);
  }
  return lines;
}

double rms_difference(const std::string& a, const std::string& b) {
  EXPECT_EQ(a.size(), b.size());
  double sum = 0;
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    sum += std::pow(static_cast<unsigned char>(a[i]) - static_cast<unsigned char>(b[i]), 2);
  }
  return std::sqrt(sum / static_cast<double>(a.size()));
}

void Workspace::SetUp() {
  root_ = fs::temp_directory_path() / "avdenoise-test-XXXXXX";
  ASSERT_NE(mkdtemp(root_.data()), nullptr);
  previous_directory_ = fs::current_path();
  fs::create_symlink(AVDENOISE_PROGRAM, root_ + "/avdenoise");
  fs::create_directory(root_ + "/work");
  fs::current_path(root_ + "/work");
}

void Workspace::TearDown() {
  fs::current_path(previous_directory_);
  fs::remove_all(root_);
}

Result Workspace::shell(const std::string& command) {
  // A sanitizer's report must not pass for the program's own status 1.
  const std::string script =
      "export PATH=\"$PWD/..:$PATH\" ASAN_OPTIONS=\"exitcode=99:$ASAN_OPTIONS\" UBSAN_OPTIONS=exitcode=99; { " +
      command + "\n} </dev/null >../out 2>../err";
  const int status = std::system(script.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read("../out"), read("../err")};
}

std::string Workspace::output_of(const std::string& command) {
  const Result result = shell(command);
  EXPECT_EQ(result.status, 0) << command << "\n" << result.err;
  return result.out;
}

std::string Workspace::denoise(const std::string& arguments) {
  const bool needs_preset = !contains(arguments, "--preset") && !contains(arguments, "--algorithm") &&
                            !contains(arguments + " ", "--strength 0 ");
  output_of(std::string("avdenoise --device cpu --threads 1 ") + (needs_preset ? "--preset veryfast " : "") +
            arguments);
  return read("../err");
}

void Workspace::expect_refusal(const std::string& arguments, int status, const std::string& cause) {
  SCOPED_TRACE(arguments);
  const std::set<std::string> before = files();
  const Result result = shell("avdenoise " + arguments);
  EXPECT_EQ(result.status, status) << result.err;
  EXPECT_TRUE(contains(result.err, cause));
  EXPECT_EQ(files(), before);
}

long Workspace::peak_kib(const std::string& arguments) {
  const std::string command = "exec ../avdenoise --device cpu --threads 1 --preset veryfast --quiet " + arguments;
  const pid_t child = fork();
  if (child == 0) _exit(execl("/bin/sh", "sh", "-c", command.c_str(), nullptr));
  rusage usage{};
  int status = 0;
  wait4(child, &status, 0, &usage);
  EXPECT_EQ(status, 0) << arguments;
  return usage.ru_maxrss;
}

bool Workspace::has_encoder(const std::string& name) {
  return contains(output_of("ffmpeg -encoders"), " " + name + " ");
}

void Workspace::ffmpeg(const std::string& arguments) { output_of("ffmpeg -v error -y " + arguments); }

void Workspace::make(const std::string& name, const std::string& options, const Clip& clip) {
  const bool has_codec = options.find("-c:v") != std::string::npos || name.ends_with(".y4m");
  ffmpeg("-f lavfi -i testsrc2=128x96:alpha=200,trim=end_frame=" + std::to_string(clip.frames) +
         ",format=yuva444p,scale=" + clip.size + ",noise=alls=12:allf=t,format=" + clip.pixel_format + ",setsar=1 " +
         options + (has_codec ? " " : " -c:v ffv1 ") + name);
}

void Workspace::make_hdr10(const std::string& name) {
  make(name,
       "-c:v libx265 -preset ultrafast -x265-params 'log-level=none:max-cll=900,350:"
       "master-display=G(8500,39850)B(6550,2300)R(35400,14600)WP(15635,16450)L(40000000,5)'",
       {.frames = 2, .size = "64x64", .pixel_format = "yuv420p10le"});
}

void Workspace::expect_hdr10(const std::string& name) {
  const std::string entries =
      "frame_side_data=red_x,green_y,blue_x,max_luminance,min_luminance,max_content,max_average";
  for (const char* value : {"900,350", "35400/50000", "39850/50000", "6550/50000", "5/10000", "40000000/10000"}) {
    EXPECT_TRUE(contains(probe(name, entries), value));
  }
}

std::string Workspace::probe(const std::string& name, const std::string& entries, const std::string& streams) {
  const std::string selection = streams.empty() ? "" : " -select_streams " + streams;
  const std::string listing =
      output_of("ffprobe -v error -of csv=p=0 -show_entries " + entries + selection + " " + name);
  std::string text;
  for (const std::string& line : lines_of(listing)) text.append(text.empty() ? "" : "\n").append(line);
  return text;
}

std::vector<double> Workspace::times(const std::string& name, const std::string& entry, const std::string& streams) {
  std::vector<double> seconds;
  for (const std::string& line : lines_of(probe(name, entry, streams))) {
    if (line[0] == '-' || std::isdigit(line[0]) != 0) seconds.push_back(std::stod(line));
  }
  return seconds;
}

std::string Workspace::samples(const std::string& name, const std::string& options) {
  return output_of("ffmpeg -v error -noautorotate -i " + name + " -map 0:V:0 -fps_mode passthrough " + options +
                   " -f rawvideo -");
}

std::string Workspace::read(const std::string& name) {
  std::ostringstream bytes;
  bytes << std::ifstream(name, std::ios::binary).rdbuf();
  return bytes.str();
}

void Workspace::write(const std::string& name, const std::string& bytes) {
  std::ofstream(name, std::ios::binary) << bytes;
}

std::set<std::string> Workspace::files() {
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(".")) {
    names.insert(entry.path().lexically_normal());
  }
  return names;
}

}  // namespace avdenoise::media::test
