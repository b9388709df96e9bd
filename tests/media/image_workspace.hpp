#pragma once

#include <string>
#include <vector>

#include "workspace.hpp"

namespace avdenoise::media::test {

inline constexpr int kWidth = 40;
inline constexpr int kHeight = 24;

/// Levels from 0 to 1 of a slope, with each pixel's channels side by side. A `seed` above 0 adds noise of its own.
std::vector<float> slope(int channels, int seed);
double rms_between(const std::vector<float>& a, const std::vector<float>& b);

/// A minimal profile that libpng accepts, for RGB.
std::string rgb_profile();
/// The 4 bytes of a number, the highest first.
std::string big_endian(std::uint32_t number);

class ImageWorkspace : public Workspace {
 protected:
  /// At strength 0, and with no word on stderr.
  static void copy(const std::string& arguments);
  /// With the noise of `slope` stated.
  static void clean(const std::string& arguments);
  /// What FFmpeg's own decoder makes of a file, as stored: levels of RGB, or of RGBA.
  static std::vector<float> decoded(const std::string& name, int channels = 3, const std::string& filters = "null");
  /// Has FFmpeg encode such levels.
  static void encode(const std::string& name, const std::vector<float>& levels, const std::string& options);
};

}  // namespace avdenoise::media::test
