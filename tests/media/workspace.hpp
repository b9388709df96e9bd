#pragma once

#include <gtest/gtest.h>

#include <set>
#include <string>
#include <vector>

namespace avdenoise::media::test {

inline constexpr const char* kH264 = " -c:v libx264 -preset veryfast -crf 12 ";
inline constexpr const char* kTone = " -f lavfi -i sine=r=48000:d=0.48 ";
/// Options with which the samples must come through unchanged.
inline constexpr const char* kExact = " --strength 0 --codec ffv1 ";

/// 25 fps, then 50 fps, then a gap of two seconds.
inline constexpr const char* kVariableRate =
    " -vf \"settb=1/1000,setpts='min(N,5)*40+max(N-5,0)*20+2000*gte(N,9)'\" -fps_mode passthrough -enc_time_base:v "
    "1/1000 ";

struct Result {
  int status = 0;  ///< The exit status, or 128 plus the signal.
  std::string out;
  std::string err;
};

struct Clip {
  int frames = 12;
  std::string size = "64x48";
  std::string pixel_format = "yuv420p";
};

testing::AssertionResult contains(const std::string& text, const std::string& part);
std::vector<std::string> lines_of(const std::string& text);
/// Of two runs of 8-bit samples, which must be equally long.
double rms_difference(const std::string& a, const std::string& b);

/// Runs each test in an empty directory of its own.
class Workspace : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  /// Runs a shell command in which `avdenoise` is the program under test.
  static Result shell(const std::string& command);
  /// The same, and the test fails unless it succeeds. Returns stdout.
  static std::string output_of(const std::string& command);

  /// Expects success, and returns stderr. The preset is `veryfast`, unless `arguments` leave no room for it.
  static std::string denoise(const std::string& arguments);
  /// Expects this status, a message that holds `cause`, and no file made or removed.
  static void expect_refusal(const std::string& arguments, int status, const std::string& cause);

  /// Expects success, and returns the most memory that the run held.
  static long peak_kib(const std::string& arguments);

  static bool has_encoder(const std::string& name);
  static void ffmpeg(const std::string& arguments);
  /// A moving, noisy clip at 25 fps. `options` may add inputs, and choose a codec other than FFV1.
  static void make(const std::string& name, const std::string& options = "", const Clip& clip = {});
  /// Two frames of HEVC with HDR10 metadata, and a check that a file's frames carry the same.
  static void make_hdr10(const std::string& name);
  static void expect_hdr10(const std::string& name);
  /// One line for each stream, packet or frame, with the values of `entries` joined by commas.
  static std::string probe(const std::string& name, const std::string& entries, const std::string& streams = "");
  static std::vector<double> times(const std::string& name, const std::string& entry, const std::string& streams);
  /// The decoded video, as stored.
  static std::string samples(const std::string& name, const std::string& options = "");

  static std::string read(const std::string& name);
  static void write(const std::string& name, const std::string& bytes);
  /// Hidden ones too.
  static std::set<std::string> files();

 private:
  std::string previous_directory_;
  std::string root_;
};

}  // namespace avdenoise::media::test
