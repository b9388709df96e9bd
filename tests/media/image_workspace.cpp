#include "image_workspace.hpp"

#include <cmath>
#include <cstring>
#include <random>

namespace avdenoise::media::test {

std::vector<float> slope(int channels, int seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<float> noise(-0.055F, 0.055F);  // A sigma of 8 levels.
  std::vector<float> levels;
  for (int pixel = 0; pixel < kWidth * kHeight; ++pixel) {
    const std::div_t place = std::div(pixel, kWidth);
    const float gray =
        0.3F + 0.4F * static_cast<float>(place.rem) / kWidth + 0.2F * static_cast<float>(place.quot) / kHeight;
    for (int channel = 0; channel < channels; ++channel) {
      levels.push_back(gray * (1 - 0.15F * static_cast<float>(channel)) + (seed > 0 ? noise(random) : 0));
    }
  }
  return levels;
}

double rms_between(const std::vector<float>& a, const std::vector<float>& b) {
  if (a.size() != b.size() || a.empty()) return INFINITY;
  double sum = 0;
  for (std::size_t at = 0; at < a.size(); ++at) sum += std::pow(a[at] - b[at], 2);
  return std::sqrt(sum / static_cast<double>(a.size()));
}

std::string big_endian(std::uint32_t number) {
  return {static_cast<char>(number >> 24), static_cast<char>(number >> 16), static_cast<char>(number >> 8),
          static_cast<char>(number)};
}

std::string rgb_profile() {
  constexpr int kBytes = 400;
  std::string profile =
      big_endian(kBytes) + "none" + big_endian(0x02100000) + "mntrRGB XYZ " + std::string(12, '\0') + "acsp";
  profile.resize(68);
  profile += big_endian(0xf6d6) + big_endian(0x10000) + big_endian(0xd32d);  // D50.
  profile.resize(132);
  for (std::mt19937 random; profile.size() < kBytes;) profile += static_cast<char>(random());
  return profile;
}

void ImageWorkspace::copy(const std::string& arguments) {
  EXPECT_EQ(denoise(arguments + " --strength 0 --overwrite --quiet"), "");
}

void ImageWorkspace::clean(const std::string& arguments) {
  EXPECT_EQ(denoise(arguments + " --sigma 8 --overwrite --quiet"), "");
}

std::vector<float> ImageWorkspace::decoded(const std::string& name, int channels, const std::string& filters) {
  const std::string bytes = output_of("ffmpeg -v error -noautorotate -i " + name + " -vf " + filters +
                                      ",scale=flags=accurate_rnd+full_chroma_int -f rawvideo -pix_fmt " +
                                      (channels == 3 ? "rgb48le -" : "rgba64le -"));
  std::vector<float> levels;
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    std::uint16_t sample = 0;
    std::memcpy(&sample, &bytes[at], 2);
    levels.push_back(static_cast<float>(sample) / UINT16_MAX);
  }
  return levels;
}

void ImageWorkspace::encode(const std::string& name, const std::vector<float>& levels, const std::string& options) {
  std::string bytes;
  for (const float level : levels) bytes += big_endian(std::lround(level * UINT16_MAX)).substr(2);
  write("../levels", bytes);
  const char* format = levels.size() == 3 * kWidth * kHeight ? "rgb48be" : "rgba64be";
  ffmpeg("-f rawvideo -s " + std::to_string(kWidth) + "x" + std::to_string(kHeight) + " -pix_fmt " + format +
         " -i ../levels " + options + " " + name);
}

}  // namespace avdenoise::media::test
