// FFmpeg ignores a bad table in silence, so these tests encode with libaom and measure the grain that dav1d adds.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <random>
#include <span>

#include "workspace.hpp"

namespace avdenoise::media::test {
namespace {

constexpr int kWidth = 160;
constexpr int kHeight = 128;

struct Plane {
  int width = 0;
  std::vector<double> samples;  ///< In 8-bit levels.
};
using Frame = std::vector<Plane>;
using Frames = std::vector<Frame>;

struct Format {
  std::string name = "yuv420p";
  int planes = 3;
  int shift_x = 1;
  int shift_y = 1;
  int depth = 8;
  int width = kWidth;
  int height = kHeight;

  [[nodiscard]] Frame blank() const {
    Frame frame{{width, std::vector<double>(std::size_t{1} * width * height)}};
    frame.resize(planes, {width >> shift_x, std::vector<double>(frame[0].samples.size() >> (shift_x + shift_y))});
    return frame;
  }
};

struct Scene {
  int frames = 6;
  double luma_sigma = 8;
  double chroma_sigma = 4;
  double blur_x = 0;  ///< The noise is filtered by [blur, 1, blur].
  double blur_y = 0;
  double sigma_slope = 0;  ///< The noise at the bright right edge is this share stronger, and at the left weaker.
  double tie = 0;          ///< The correlation of chroma's white noise with luma's.
  bool follows_cut = true;
};

Plane make_noise(const Plane& shape, const Scene& scene, std::mt19937& random) {
  Plane noise = shape;
  std::normal_distribution<double> gaussian;
  for (double& sample : noise.samples) sample = gaussian(random);
  const std::size_t size = noise.samples.size();
  for (const auto& [blur, step] : {std::pair{scene.blur_x, 1}, {scene.blur_y, noise.width}}) {
    const std::vector<double> white = noise.samples;
    for (std::size_t i = 0; blur > 0 && i < size; ++i) {
      const double sides = white[(i + step) % size] + white[(i + size - step) % size];
      noise.samples[i] = (white[i] + blur * sides) / std::sqrt(1 + 2 * blur * blur);
    }
  }
  return noise;
}

/// The sum of the luma samples under chroma sample `i`, scaled so that white noise keeps its strength.
double luma_under(const Frame& frame, std::size_t i) {
  const std::size_t across = frame[0].width / frame[1].width;
  const std::size_t count = frame[0].samples.size() / frame[1].samples.size();
  const std::size_t first = i / frame[1].width * (count / across) * frame[0].width + i % frame[1].width * across;
  double sum = 0;
  for (std::size_t j = 0; j < count; ++j) sum += frame[0].samples[first + j / across * frame[0].width + j % across];
  return sum / std::sqrt(count);
}

Frames minus(Frames a, const Frames& b) {
  EXPECT_EQ(a.size(), b.size());
  for (std::size_t n = 0; n < a.size(); ++n) {
    for (std::size_t p = 0; p < a[n].size(); ++p) {
      std::vector<double>& samples = a[n][p].samples;
      std::transform(samples.begin(), samples.end(), b.at(n)[p].samples.begin(), samples.begin(), std::minus());
    }
  }
  return a;
}

Frames part(const Frames& frames, int first, int end) { return {frames.begin() + first, frames.begin() + end}; }

/// The mean product of samples this far apart, in the columns from `left` to `right` of the width.
double covariance(const Frames& frames, int plane, int dx, int dy, double left = 0, double right = 1) {
  double sum = 0;
  double count = 0;
  for (const Frame& frame : frames) {
    const int width = frame[plane].width;
    const double* samples = frame[plane].samples.data();
    for (int y = 0; y < std::ssize(frame[plane].samples) / width - dy; ++y) {
      for (int x = static_cast<int>(left * width); x < right * width - dx; ++x, ++count) {
        sum += samples[y * width + x] * samples[(y + dy) * width + x + dx];
      }
    }
  }
  return sum / count;
}

double sigma(const Frames& frames, int plane = 0) { return std::sqrt(covariance(frames, plane, 0, 0)); }

void expect_alike(const Frames& grain, const Frames& noise) {
  for (int plane = 0; plane < std::ssize(noise[0]); ++plane) {
    SCOPED_TRACE("plane " + std::to_string(plane));
    const double made = sigma(grain, plane);
    const double wanted = sigma(noise, plane);
    EXPECT_NEAR(made / wanted, 1, 0.15);
    for (const int dx : {0, 1}) {
      EXPECT_NEAR(covariance(grain, plane, dx, 1 - dx) / (made * made),
                  covariance(noise, plane, dx, 1 - dx) / (wanted * wanted), 0.1);
    }
  }
}

void expect_fresh_in_each_frame(const Frames& grain) {
  for (std::size_t n = 1; n < grain.size(); ++n) {
    const double if_unrelated = std::hypot(sigma({grain[n]}), sigma({grain[n - 1]}));
    EXPECT_GE(sigma(minus({grain[n]}, {grain[n - 1]})), 0.9 * if_unrelated) << "frame " << n;
  }
}

class Grain : public Workspace {
 protected:
  void SetUp() override {
    Workspace::SetUp();
    const std::string codecs = output_of("ffmpeg -v error -codecs");
    if (!contains(codecs, "libaom-av1") || !contains(codecs, "libdav1d"))
      GTEST_SKIP() << "FFmpeg lacks libaom or dav1d";
  }

  /// Writes in.mkv: waves that drift over a ramp of brightness, and noise. Keeps both.
  void make_scenes(const std::vector<Scene>& scenes, const std::string& options = "") {
    std::mt19937 random(1);
    std::string bytes;
    clean_ = noise_ = {};
    int cuts = 0;
    for (const Scene& scene : scenes) {
      cuts += scene.follows_cut ? 1 : 0;
      for (int n = 0; n < scene.frames; ++n) {
        Frame clean = format_.blank();
        Frame noise;
        for (const Plane& plane : clean) noise.push_back(make_noise(plane, scene, random));
        const Frame white = noise;
        for (int p = 0; p < format_.planes; ++p) {
          for (int i = 0; i < std::ssize(clean[p].samples); ++i) {
            const int row = i / clean[p].width;
            const double x = static_cast<double>(i % clean[p].width) / clean[p].width;
            const double phase = 0.05 * static_cast<double>(clean_.size());
            const double waves = cuts % 2 == 1 ? std::sin(row * 0.2 + phase) : std::sin(x * 40 + row * 0.05 - phase);
            clean[p].samples[i] = std::round(p == 0 ? 60 + 130 * x + 20 * waves : 128 + 8 * waves);
            double& sample = noise[p].samples[i];
            if (p > 0 && scene.tie > 0) {
              sample = scene.tie * luma_under(white, i) + std::sqrt(1 - scene.tie * scene.tie) * sample;
            }
            sample *= (p == 0 ? scene.luma_sigma : scene.chroma_sigma) * (1 + scene.sigma_slope * (2 * x - 1));
            const auto stored = std::lround(std::clamp(clean[p].samples[i] + sample, 0.0, 255.0) * levels_apart());
            bytes += static_cast<char>(stored);
            if (format_.depth > 8) bytes += static_cast<char>(stored >> 8);
          }
        }
        clean_.push_back(clean);
        noise_.push_back(noise);
      }
    }
    write("in.raw", bytes);
    ffmpeg("-f rawvideo -s 160x128 -r 24000/1001 -pix_fmt " + format_.name + " -i in.raw -fps_mode passthrough " +
           options + " -c:v ffv1 in.mkv");
  }

  [[nodiscard]] Frames decode(const std::string& name, const std::string& options = "") const {
    const std::string bytes = output_of("ffmpeg -v error " + options + " -i " + name +
                                        " -fps_mode passthrough -f rawvideo -pix_fmt " + format_.name + " -");
    const auto* next = reinterpret_cast<const std::uint8_t*>(bytes.data());
    const std::uint8_t* end = next + bytes.size();
    Frames frames;
    while (next < end) {
      for (Plane& plane : frames.emplace_back(format_.blank())) {
        for (double& sample : plane.samples) {
          sample = *next++;
          if (format_.depth > 8) sample = (sample + 256 * *next++) / levels_apart();
        }
      }
    }
    return frames;
  }

  /// Follows the recipe in docs/grain.md, and returns the grain alone.
  [[nodiscard]] Frames grain_of(const std::string& arguments, const std::string& out = "out.mkv") const {
    denoise(arguments + " " + out + " --overwrite --grain-table grain.tbl");
    ffmpeg("-i " + out +
           " -fps_mode passthrough -enc_time_base 1/1000 -c:v libaom-av1 -cpu-used 8 -crf 40"
           " -aom-params film-grain-table=grain.tbl av1.mkv");
    return grain_in("av1.mkv");
  }

  [[nodiscard]] Frames without_grain(const std::string& av1) const {
    return decode(av1, "-c:v libdav1d -export_side_data film_grain");
  }
  [[nodiscard]] Frames grain_in(const std::string& av1) const {
    return minus(decode(av1, "-c:v libdav1d"), without_grain(av1));
  }

  static std::ptrdiff_t segments() { return std::ranges::count(read("grain.tbl"), 'E'); }
  [[nodiscard]] double levels_apart() const { return 1 << (format_.depth - 8); }

  Format format_;
  Frames clean_;
  Frames noise_;
};

TEST_F(Grain, MatchesTheNoiseOfEachSceneInStrengthAndCorrelation) {
  make_scenes({{.frames = 8, .luma_sigma = 10, .chroma_sigma = 3},
               {.frames = 8, .luma_sigma = 5, .chroma_sigma = 5, .blur_x = 0.5, .blur_y = 0.5}});
  const Frames grain = grain_of("in.mkv");
  EXPECT_EQ(segments(), 2);
  expect_alike(part(grain, 0, 8), part(noise_, 0, 8));
  expect_alike(part(grain, 8, 16), part(noise_, 8, 16));
  expect_fresh_in_each_frame(grain);
}

TEST_F(Grain, IsKeptInOneCommandByEachAv1EncoderAndChangesNoCodedPicture) {
  make_scenes({{.frames = 10, .luma_sigma = 10, .chroma_sigma = 3}, {.frames = 10, .luma_sigma = 5, .blur_x = 0.5}});
  for (const auto& [encoder, speed] :
       {std::pair{"libaom-av1", "cpu-used=8"}, {"libsvtav1", "preset=10"}, {"librav1e", "speed=10"}}) {
    if (!has_encoder(encoder)) continue;
    SCOPED_TRACE(encoder);
    const std::string job = std::string("in.mkv --overwrite --codec ") + encoder + " --encoder-option " + speed;
    denoise(job + " plain.mp4");
    denoise(job + " kept.mp4 --keep-grain");
    const Frames grain = grain_in("kept.mp4");
    expect_alike(part(grain, 0, 10), part(noise_, 0, 10));
    expect_alike(part(grain, 10, 20), part(noise_, 10, 20));
    expect_fresh_in_each_frame(grain);
    EXPECT_EQ(sigma(minus(without_grain("kept.mp4"), decode("plain.mp4", "-c:v libdav1d"))), 0);
  }
}

TEST_F(Grain, IsKeptInEveryPixelFormat) {
  for (const Format& format : {Format{"yuv422p10le", 3, 1, 0, 10}, Format{"yuv444p", 3, 0, 0}, Format{"gray", 1}}) {
    SCOPED_TRACE(format.name);
    format_ = format;
    make_scenes({{}});
    denoise("in.mkv out.mkv --overwrite --codec libaom-av1 --encoder-option cpu-used=8 --keep-grain");
    expect_alike(grain_in("out.mkv"), noise_);
  }
}

TEST_F(Grain, IsNotKeptWhereItCannotBe) {
  make("in.mkv");
  const std::string job = "in.mkv out.mkv --keep-grain --preset veryfast --codec ";
  expect_refusal(job + "libx264", 2, "needs an AV1 encoder");
  expect_refusal(job + "libaom-av1 --field-order tff", 1, "bwdif");
  for (const char* graph : {"scale=32:24", "trim=start_frame=4", "tpad=start=2", "select=key", "reverse"}) {
    expect_refusal(job + "libaom-av1 --vf-after " + graph, 1, "before --vf-after");
  }
  expect_refusal(job + "libaom-av1 --encoder-option denoise-noise-level=10", 1, "the encoder's own grain");
}

TEST_F(Grain, FollowsBrightnessInEveryPlane) {
  make_scenes({{.chroma_sigma = 6, .sigma_slope = -0.6}});
  const Frames grain = grain_of("in.mkv");
  for (const int plane : {0, 1, 2}) {
    for (const double left : {0.1, 0.4, 0.7}) {
      const auto power = [&](const Frames& frames) { return covariance(frames, plane, 0, 0, left, left + 0.2); };
      EXPECT_NEAR(std::sqrt(power(grain) / power(noise_)), 1, 0.16) << "plane " << plane << " from " << left;
    }
  }
}

TEST_F(Grain, TiesChromaToLumaInEveryPixelFormat) {
  for (const Format& format :
       {Format{}, Format{"yuv422p10le", 3, 1, 0, 10}, Format{"yuv444p12le", 3, 0, 0, 12}, Format{"gray", 1}}) {
    SCOPED_TRACE(format.name);
    format_ = format;
    make_scenes({{.frames = 5, .tie = 0.5}});
    const Frames grain = grain_of("in.mkv");
    expect_alike(grain, noise_);
    for (int plane = 1; plane < format.planes; ++plane) {
      const std::vector<double>& chroma = grain[0][plane].samples;
      double sum = 0;
      for (std::size_t i = 0; i < chroma.size(); ++i) sum += chroma[i] * luma_under(grain[0], i);
      EXPECT_NEAR(sum / static_cast<double>(chroma.size()) / sigma(grain) / sigma(grain, plane), 0.5, 0.1);
    }
  }
}

TEST_F(Grain, MakesUpForWhatAnySettingTook) {
  make_scenes({{}});
  for (const char* setting :
       {"--strength 0.5", "--strength 2", "--algorithm bilateral", "--sigma 5", "--preset medium"}) {
    SCOPED_TRACE(setting);
    const Frames grain = grain_of(std::string("in.mkv ") + setting);
    const Frames left = minus(decode("out.mkv"), clean_);
    for (const int plane : {0, 1}) {
      EXPECT_NEAR(std::hypot(sigma(grain, plane), sigma(left, plane)) / sigma(noise_, plane), 1, 0.15);
    }
  }
}

TEST_F(Grain, LeavesOutPlanesOfStrengthZero) {
  make_scenes({{}});
  Frames grain = grain_of("in.mkv --luma-strength 0");
  EXPECT_EQ(sigma(grain, 0), 0);
  EXPECT_NEAR(sigma(grain, 1) / sigma(noise_, 1), 1, 0.15);
  grain = grain_of("in.mkv --chroma-strength 0");
  EXPECT_NEAR(sigma(grain, 0) / sigma(noise_, 0), 1, 0.15);
  EXPECT_EQ(sigma(grain, 1) + sigma(grain, 2), 0);
}

TEST_F(Grain, ReachesTheRightFramesWhateverTheirTimes) {
  const Scene clean{.frames = 5, .luma_sigma = 0, .chroma_sigma = 0};
  const Scene noisy{.frames = 5};
  // From 3 s on, with a gap before the first cut, and frames close together round the second.
  make_scenes({clean, noisy, clean, noisy},
              "-vf 'settb=1/1000,setpts=3000+42*N+500*gte(N\\,5)-32*clip(N-8\\,0\\,3)' -enc_time_base 1/1000");
  for (const auto& [first, out] : {std::pair{0, "out.mkv"}, {3, "out.mkv"}, {3, "out.y4m"}, {0, "out.avi"}}) {
    SCOPED_TRACE(out + (" from " + std::to_string(first)));
    const Frames grain = grain_of("in.mkv --frames " + std::to_string(first) + ":", out);
    ASSERT_EQ(grain.size(), 20 - first);
    for (int n = first; n < 20; ++n) EXPECT_NEAR(sigma({grain[n - first]}), sigma({noise_[n]}), 1.2) << "frame " << n;
    expect_fresh_in_each_frame(grain);
  }
}

TEST_F(Grain, FollowsNoiseThatChangesWithoutACut) {
  make_scenes({{.frames = 14, .luma_sigma = 4}, {.frames = 12, .luma_sigma = 7, .follows_cut = false}});
  const Frames grain = grain_of("in.mkv --report r.json");
  EXPECT_FALSE(contains(read("r.json"), "\"scene\":1"));
  expect_alike(part(grain, 0, 10), part(noise_, 0, 10));
  expect_alike(part(grain, 18, 26), part(noise_, 18, 26));
}

TEST_F(Grain, SingleModeGivesAllScenesTheirMean) {
  make_scenes({{.luma_sigma = 9}, {.luma_sigma = 5}});
  const Frames grain = grain_of("in.mkv --grain-table-mode single");
  EXPECT_EQ(segments(), 1);
  expect_alike(part(grain, 0, 6), noise_);
  expect_alike(part(grain, 6, 12), noise_);
}

TEST_F(Grain, CleanVideoGetsNone) {
  make_scenes({{.luma_sigma = 0, .chroma_sigma = 0}});
  denoise("in.mkv out.mkv --grain-table grain.tbl");
  EXPECT_EQ(read("grain.tbl"), "filmgrn1\nE 0 9223372036854775807 0 22285 0\n");
}

TEST_F(Grain, ACodecsErrorIsReportedAndIsNoGrain) {
  make_scenes({{.luma_sigma = 0, .chroma_sigma = 0}});
  ffmpeg("-i in.mkv -c:v mpeg2video -q:v 20 coded.mkv");
  EXPECT_LT(sigma(grain_of("coded.mkv --report report.json")), 0.4);
  const std::string report = read("report.json");
  const auto luma_of = [&](const std::string& key) {
    return std::stod(report.substr(report.find('[', report.rfind('"' + key + '"')) + 1));
  };
  EXPECT_GT(luma_of("codec_sigma"), 1.5);
  EXPECT_LT(luma_of("sigma"), 0.5);
}

TEST_F(Grain, BlackBarsGetNone) {
  make_scenes({{}}, "-vf pad=160:256:0:64");
  format_.height = 256;
  const Frames grain = grain_of("in.mkv");
  for (const Plane& plane : grain[0]) {
    const auto top_bar = std::span(plane.samples).first(plane.samples.size() / 5);
    EXPECT_EQ(std::ranges::count(top_bar, 0.0), top_bar.size());
  }
  EXPECT_NEAR(sigma(grain) * std::sqrt(2) / sigma(noise_), 1, 0.15);
}

TEST_F(Grain, BarsThatAreThinnerThanATileGetNone) {
  for (const bool is_upright : {false, true}) {
    format_ = {};
    make_scenes({{}}, is_upright ? "-vf pad=176:128:8:0" : "-vf pad=160:144:0:8");
    (is_upright ? format_.width : format_.height) += 16;
    const Frames grain = grain_of("in.mkv");
    for (int plane = 0; plane < 3; ++plane) {
      const Plane& first = grain[0][plane];
      double power = 0;  // Along the outermost line.
      for (int i = 0; i < 64; ++i) power += std::pow(first.samples[is_upright ? i * first.width : i], 2) / 64;
      EXPECT_LT(power, 0.25) << "plane " << plane;
    }
    EXPECT_NEAR(sigma(grain) / sigma(noise_), 0.95, 0.15);
  }
}

TEST_F(Grain, IsThatOfTheResizedDeeperPicture) {
  const std::string resize = "in.mkv --resize 96x80 --depth 10";
  make_scenes({{.luma_sigma = 0, .chroma_sigma = 0}});
  denoise(resize + " --strength 0 clean.mkv");
  make_scenes({{.luma_sigma = 10, .chroma_sigma = 8, .blur_x = 0.5, .blur_y = 0.5}});
  denoise(resize + " --strength 0 noisy.mkv");
  format_ = {.name = "yuv420p10le", .depth = 10, .width = 96, .height = 80};
  const Frames grain = grain_of(resize);
  expect_alike(grain, minus(decode("noisy.mkv"), decode("clean.mkv")));
}

TEST_F(Grain, TurnsWithThePicture) {
  make_scenes({{.blur_x = 0.5}});
  ffmpeg("-i in.mkv -c:v libx264 -qp 0 -preset ultrafast plain.mov");
  // FFmpeg 6 replaced the tag with an option.
  output_of(
      "ffmpeg -v error -display_rotation 90 -i plain.mov -c copy turned.mov ||"
      " ffmpeg -v error -i plain.mov -c copy -metadata:s:v rotate=90 turned.mov");
  std::swap(format_.width, format_.height);
  for (const char* out : {"out.y4m", "out.mov"}) {
    const Frames grain = grain_of("turned.mov", out);
    const double power = covariance(grain, 0, 0, 0);
    EXPECT_NEAR(covariance(grain, 0, 1, 0) / power, 0, 0.1) << out;
    EXPECT_NEAR(covariance(grain, 0, 0, 1) / power, 2.0 / 3, 0.1) << out;
  }
}

TEST_F(Grain, RefusalsAndFailuresLeaveNothing) {
  make("in.mkv");
  make("rgb.mkv", "", {.pixel_format = "bgr0"});
  make("dv.mkv", "", {.pixel_format = "yuv411p"});
  make("short.mkv", "", {.frames = 9});
  const std::string table = " out.mkv --grain-table grain.tbl";
  expect_refusal("in.mkv out.mkv --grain-table-mode single", 2, "requires --grain-table");
  expect_refusal("in.mkv --grain-table-mode both" + table, 2, "timed|single");
  expect_refusal("in.mkv --hwdec" + table, 2, "--hwdec keeps on the GPU");
  expect_refusal("in.mkv --preview p.png --grain-table grain.tbl", 2, "needs an output");
  expect_refusal("in.mkv --output-dir all --grain-table grain.tbl", 2, "about one file");
  expect_refusal("in.mkv out.mkv --grain-table ./in.mkv", 2, "would overwrite");
  expect_refusal("in.mkv out.mkv --grain-table out.mkv", 2, "would overwrite");
  expect_refusal("in.mkv out.mkv --grain-table r.json --report r.json", 2, "would overwrite");
  expect_refusal("in.mkv out.mkv --grain-table dv.mkv", 2, "a name for video");
  EXPECT_TRUE(contains(output_of("avdenoise in.mkv - --grain-table /dev/stdout 2>&1 | cat"), "would overwrite"));
  denoise("in.mkv - --grain-table /dev/null >/dev/null");
  expect_refusal("in.mkv out.mkv --grain-table -", 2, "a name for video");
  expect_refusal("in.mkv out.mkv --grain-table missing/grain.tbl", 1, "missing/grain.tbl: cannot create");
  expect_refusal("in.mkv --field-order tff" + table, 1, "AV1 has no fields");
  expect_refusal("rgb.mkv" + table, 1, "not bgr0");
  expect_refusal("dv.mkv" + table, 1, "not yuv411p");
  expect_refusal("in.mkv --codec prores_ks" + table, 1, "would store yuv422p10le");
  write("grain.tbl", "earlier");
  expect_refusal("in.mkv --reference short.mkv" + table, 1, "shorter");
  EXPECT_EQ(read("grain.tbl"), "earlier");
}

TEST_F(Grain, FullRangeVideoThatIsDeepenedGetsNoneFromItsScaling) {
  const auto grain_at = [this](const std::string& range) {
    format_ = {};
    make_scenes({{.luma_sigma = 1, .chroma_sigma = 1}},
                "-vf lutyuv=y=val+20,setrange=" + range + " -color_range " + range);
    format_ = {.name = "yuv420p10le", .depth = 10};
    return sigma(grain_of("in.mkv --depth 10"));
  };
  EXPECT_NEAR(grain_at("pc") / grain_at("tv"), 1, 0.05);
}

TEST_F(Grain, AnAv1OutputIsSaidToLackIt) {
  make("in.mkv", "", {.frames = 2});
  EXPECT_TRUE(contains(denoise("in.mkv out.mkv --codec libaom-av1 --grain-table grain.tbl"), "table is not applied"));
}

}  // namespace
}  // namespace avdenoise::media::test
