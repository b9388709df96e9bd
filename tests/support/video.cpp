#include "tests/support/video.hpp"

#include <cmath>
#include <cstring>
#include <numbers>

#include "kernels/device/half.hpp"
#include "src/library/frame/format.hpp"

namespace avdenoise::test {
namespace {

std::uint64_t hash(std::initializer_list<int> values) {
  std::uint64_t state = 0;
  for (const int value : values) {
    state = (state + static_cast<std::uint32_t>(value) + 1) * 0x9E3779B97F4A7C15U;
    state ^= state >> 29;
  }
  return state * 0xD6E8FEB86659FD93U;
}

double unit(std::uint64_t bits) { return (static_cast<double>(bits & 0xFFFFFF) + 0.5) / 0x1000000; }

/// Random values from -1 to 1 on a lattice, joined smoothly.
double lattice_noise(int seed, double x, double y) {
  const int left = static_cast<int>(std::floor(x));
  const int top = static_cast<int>(std::floor(y));
  const auto ease = [](double t) { return t * t * (3 - 2 * t); };
  const auto line = [&](int row) {
    return std::lerp(unit(hash({seed, left, row}) >> 40), unit(hash({seed, left + 1, row}) >> 40), ease(x - left));
  };
  return 2 * std::lerp(line(top), line(top + 1), ease(y - top)) - 1;
}

/// Reads and writes one component of a frame in levels.
class Component {
 public:
  Component(VideoFormat format, const FrameView& frame, int component)
      : depth_(format.bit_depth),
        is_half_(has_halves(format)),
        shift_(storage_shift(format)),
        neutral_(is_chroma(format, component) ? 128 : 0) {
    format.field_order = FieldOrder::progressive;
    channel = channel_of(format, frame, component, 0);
  }

  [[nodiscard]] double get(int x, int y) const {
    x *= channel.step;
    if (is_half_) return from_half(channel.row<Half>(y)[x]) * 255.0 + neutral_;
    if (depth_ == kFloatDepth) return channel.row<float>(y)[x] * 255.0 + neutral_;
    if (depth_ == 8) return channel.row<std::uint8_t>(y)[x];
    return std::ldexp(channel.row<std::uint16_t>(y)[x] >> shift_, 8 - depth_);
  }

  void set(int x, int y, double level) const {
    x *= channel.step;
    if (is_half_) {
      channel.row<Half>(y)[x] = to_half(static_cast<float>((level - neutral_) / 255));
      return;
    }
    if (depth_ == kFloatDepth) {
      channel.row<float>(y)[x] = static_cast<float>((level - neutral_) / 255);
      return;
    }
    const auto code = static_cast<int>(std::clamp(level * (1 << (depth_ - 8)) + 0.5, 0.0, (1 << depth_) - 1.0));
    if (depth_ == 8) {
      channel.row<std::uint8_t>(y)[x] = static_cast<std::uint8_t>(code);
    } else {
      channel.row<std::uint16_t>(y)[x] = static_cast<std::uint16_t>(code << shift_);
    }
  }

  Channel channel;

 private:
  int depth_;
  bool is_half_;
  int shift_;
  double neutral_;
};

}  // namespace

double texture(int seed, double x, double y) {
  // Fine detail fades in and out, so that there are flat areas too.
  const double detail = std::max(0.0, lattice_noise(4 * seed, x / 37, y / 37));
  return 128 + 45 * lattice_noise(4 * seed + 1, x / 23, y / 23) + 14 * lattice_noise(4 * seed + 2, x / 7, y / 7) +
         30 * detail * lattice_noise(4 * seed + 3, x / 2.3, y / 2.3);
}

Scene panning(int seed, double dx, double dy) {
  return [=](int frame, int component, int x, int y) {
    if (component == 0) return texture(seed, x + dx * frame, y + dy * frame);
    return 96 + texture(seed + 100 * component, 2 * x + dx * frame, 2 * y + dy * frame) / 4;
  };
}

double gaussian_at(int seed, int frame, int component, int x, int y) {
  const std::uint64_t bits = hash({seed, frame, component, x, y});
  return std::sqrt(-2 * std::log(unit(bits >> 40))) * std::cos(2 * std::numbers::pi * unit(bits >> 16));
}

double blurred_gaussian_at(int side, int seed, int frame, int component, int x, int y) {
  double sum = 0;
  for (int i = 0; i < side * side; ++i) sum += gaussian_at(seed, frame, component, x + i % side, y + i / side);
  return sum / side;
}

Scene noisy(Scene scene, double sigma, int seed) {
  return [=, scene = std::move(scene)](int frame, int component, int x, int y) {
    return scene(frame, component, x, y) + sigma * gaussian_at(seed, frame, component, x, y);
  };
}

Video::Video(const VideoFormat& format, int frames, Device device) : format_(format) {
  for (int i = 0; i < frames; ++i) views_.push_back(frames_.emplace_back(format, device).view());
}

Video::Video(const VideoFormat& format, int frames, const Scene& scene, Device device) : Video(format, frames, device) {
  for (int frame = 0; frame < frames; ++frame) {
    for (int index = 0; index < component_count(format); ++index) {
      const Component component(format, views_[frame], index);
      for (int y = 0; y < component.channel.height; ++y) {
        for (int x = 0; x < component.channel.width; ++x) component.set(x, y, scene(frame, index, x, y));
      }
    }
  }
}

int Video::width(int component) const { return Component(format_, {}, component).channel.width; }
int Video::height(int component) const { return Component(format_, {}, component).channel.height; }

double Video::at(int frame, int component, int x, int y) const {
  return Component(format_, views_[frame], component).get(x, y);
}

Scene Video::scene() const {
  return [this](int frame, int component, int x, int y) { return at(frame, component, x, y); };
}

bool Video::same_frame(int index, const Video& other, int other_index) const {
  if (format_ != other.format_) return false;
  for (int plane = 0; plane < plane_count(format_); ++plane) {
    const PlaneView own = views_[index].planes[plane];
    const std::size_t bytes = own.stride_bytes * plane_shape(format_, plane).rows;
    if (std::memcmp(own.data, other.views_[other_index].planes[plane].data, bytes) != 0) return false;
  }
  return true;
}

bool Video::operator==(const Video& other) const {
  bool is_same = size() == other.size();
  for (int i = 0; is_same && i < size(); ++i) is_same = same_frame(i, other, i);
  return is_same;
}

Video denoise(Denoiser& denoiser, const Video& input, int first, int end) {
  if (end < 0) end = input.size();
  Video output(denoiser.output_format(), end - first);
  const auto pull_all = [&] {
    while (denoiser.ready())
      output.infos.push_back(*denoiser.pull(output.frame(static_cast<int>(output.infos.size()))));
  };
  denoiser.reset(first);
  for (int i = first; i < end; ++i) {
    denoiser.push(input.frame(i), 10 * i);
    pull_all();
  }
  denoiser.flush();
  pull_all();
  return output;
}

Video denoise(const Video& input, const Options& options) {
  Denoiser denoiser(input.format(), options);
  return denoise(denoiser, input);
}

Video denoise(Denoiser& denoiser, const Video& input, FrameSpan wanted,
              const std::function<FrameExtras(int)>& extras_of) {
  Video output(denoiser.output_format(), static_cast<int>(wanted.end - wanted.first));
  const FrameSpan inputs = denoiser.inputs_for(wanted);
  const auto end = static_cast<int>(std::min<std::int64_t>(inputs.end, input.size()));
  denoiser.reset(inputs.first, wanted);
  for (auto i = static_cast<int>(inputs.first); i < end; ++i) {
    denoiser.push(input.frame(i), extras_of(i));
    if (i + 1 == end) denoiser.flush();
    while (denoiser.ready())
      output.infos.push_back(*denoiser.pull(output.frame(static_cast<int>(output.infos.size()))));
  }
  return output;
}

double rms_error(const Video& video, const Scene& truth, int component, int frame) {
  double sum = 0;
  double count = 0;
  for (int index = std::max(frame, 0); index < (frame < 0 ? video.size() : frame + 1); ++index) {
    const Component values(video.format(), video.frame(index), component);
    for (int y = 0; y < values.channel.height; ++y) {
      for (int x = 0; x < values.channel.width; ++x, ++count)
        sum += square(values.get(x, y) - truth(index, component, x, y));
    }
  }
  return std::sqrt(sum / count);
}

double gain(const Video& input, const Video& output, const Scene& truth, int component, int frame) {
  return 20 * std::log10(rms_error(input, truth, component, frame) / rms_error(output, truth, component, frame));
}

}  // namespace avdenoise::test
