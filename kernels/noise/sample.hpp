#pragma once

#include "kernels/noise/blocks.hpp"
#include "kernels/noise/network.hpp"

namespace avdenoise {

/// [row][block]. The padding keeps a block's column from falling into one set of a cache.
template <int kRows>
using BlockTable = std::array<std::array<float, kNoiseBlocks + 32>, kRows>;

/// What the sampled blocks of one plane show. Blank blocks have zeros in every table.
struct NoiseSamples {
  static constexpr int kBlank =
      -1;  ///< A black bar or a clipped area, which is flat in every frame, or no cell at all.

  BlockTable<kBlockFeatures> features;
  /// The magnitude of each DCT frequency, over the block's root mean square: in the differences between adjacent
  /// frames, and then in the frames' sum.
  BlockTable<2 * kPatchArea> magnitudes;
  CellValues log_energies;                   ///< Of the energy that the features are relative to, in levels squared.
  CellValues means;                          ///< In levels.
  CellValues variances;                      ///< About those means.
  std::array<int, kNoiseBlocks> brightness;  ///< Of luma, 0 to 255, or `kBlank`.
  NoiseGrid grid;                            ///< Each of its cells has one block.
};

/// Samples blocks of one frame and their matches in up to two others.
struct NoiseSampleJob {
  struct Target {
    Extent extent;
    Subsampling scale;
    const Sample* center = nullptr;
    std::array<const Sample*, 2> others{};
  };

  std::array<Target, kColorPlanes> targets;
  int plane_count = 0;
  int other_count = 0;                ///< With two, the center frame lies between them.
  std::array<MotionField, 2> fields;  ///< From the center frame to each other one.
  ProxyPlane luma;
  std::uint32_t seed = 0;
  const Bases* bases = nullptr;
  NoiseSamples* samples = nullptr;  ///< One for each plane.
};

/// Fills one block's column of the tables. Energies are scaled so that independent noise gives its variance. A still
/// has no differences, and its own energies take their place. All of a block's `Samplers` run it alike.
class BlockSampler {
 public:
  using Block = noise_block::Block;

  /// Scratch space, which they share. On a GPU, its size sets how much other work has to make way.
  struct alignas(16) Work {
    Block center;
    std::array<Block, 2> differences;       ///< The center less each other frame.
    Block own;                              ///< The energies of the center frame,
    Block near;                             ///< of differences between adjacent frames,
    Block far;                              ///< of the difference over two frames,
    Block sum;                              ///< and of the frames' sum.
    std::array<float, kPatchSide> padding;  ///< With it, the blocks of a warp use different banks.
  };

  AVD_SHARED BlockSampler(const NoiseSampleJob& job, int plane, int block, Work& work)
      : work_(work),
        job_(job),
        target_(job.targets[plane]),
        samples_(job.samples[plane]),
        plane_(plane),
        block_(block) {}

  AVD_SHARED void run() {
    const NoiseGrid grid = noise_grid(target_.extent);
    if (block_ == 0) write(samples_.grid, grid);
    load_frames(noise_block::choose(target_.extent, grid, job_.seed, lesser(block_, grid.count() - 1)));
    compare_frames();
    // A codec may hold a block exactly, so a little of the picture's own energy keeps the unit above 0.
    const float energy = mean_of(work_.near) + noise_tuning::kOwnEnergyShare * mean_of(work_.own);
    const bool is_blank = block_ >= grid.count() || !(energy > 0);
    if (noise_block::Samplers::for_any_group(!is_blank)) describe(is_blank ? 1 : energy);
    noise_block::Samplers::sync();
    if (is_blank) write_blank();
  }

 private:
  static constexpr float kLeastShare = 1e-4F;  ///< Of the block's energy. Smaller energies all look alike.

  AVD_SHARED void describe(float energy) {
    per_energy_ = 1 / energy;
    write(samples_.log_energies[block_], std::log(energy));
    write(samples_.brightness[block_], noise_block::brightness_of(job_.luma, target_.scale, at_));
    describe_spectra();
    describe_pairs();
    describe_samples();
    describe_codec_grid();
    describe_motion();
  }

  static AVD_SHARED float mean_of(const Block& values) {
    return noise_block::mean([&](int i) { return values[i]; });
  }
  /// Within 0.06 of the logarithm of a positive value: its bits, read as an integer.
  static AVD_SHARED float rough_log(float value) {
    return static_cast<float>(__builtin_bit_cast(std::int32_t, value) - 0x3F7A0000) * (0.69314718F / (1 << 23));
  }

  template <class T>
  static AVD_SHARED void write(T& place, const T& value) {
    if (noise_block::Samplers::rank() == 0) place = value;
  }
  static AVD_SHARED void copy(Block& to, const Block& from) {
    noise_block::update(to, [&](int i) { return from[i]; });
  }

  AVD_SHARED void put(float feature) { write(samples_.features[next_feature_++][block_], feature); }
  AVD_SHARED void put_energy(float energy) { put(std::log(energy * per_energy_ + kLeastShare) / 3); }
  AVD_SHARED void put_geometric_mean(const Block& energies) {
    put(noise_block::mean([&](int i) { return rough_log(energies[i] * per_energy_ + kLeastShare); }) / 3);
  }
  /// Means of several powers, which tell a few large coefficients among zeros from many alike.
  AVD_SHARED void put_power_means(const Block& energies) {
    put_geometric_mean(energies);
    put_energy(square(square(noise_block::mean([&](int i) { return std::sqrt(std::sqrt(energies[i])); }))));
    put_energy(square(noise_block::mean([&](int i) { return std::sqrt(energies[i]); })));
    put_energy(mean_of(energies));
  }
  AVD_SHARED void put_bands(const Block& energies) {
    for (const float band : noise_block::band_means(energies)) put_energy(band);
  }
  AVD_SHARED void put_three_bands(const Block& energies) {
    const auto bands = noise_block::band_means(energies);
    put_energy(bands[0]);
    put_energy((bands[3] + bands[4]) / 2);
    put_energy((bands[5] + bands[6]) / 2);
  }

  AVD_SHARED void write_blank() {
    noise_block::for_own<kBlockFeatures>([&](int i) { samples_.features[i][block_] = 0; });
    noise_block::for_own<2 * kPatchArea>([&](int i) { samples_.magnitudes[i][block_] = 0; });
    samples_.log_energies[block_] = samples_.means[block_] = samples_.variances[block_] = 0;
    samples_.brightness[block_] = NoiseSamples::kBlank;
  }

  AVD_SHARED void load(Block& block, const Sample* samples, noise_block::Point at) const {
    noise_block::load(block, samples, target_.extent, at, origin_);
  }
  AVD_SHARED void find_energies(Block& energies, const Block& block, float gain = 1) const {
    noise_block::find_energies(energies, *job_.bases, block, gain);
  }
  /// The frame on one side. A single other frame serves for both sides, and without any the center does.
  [[nodiscard]] AVD_SHARED const Sample* other(int side) const {
    return job_.other_count == 0 ? target_.center : target_.others[lesser(side, job_.other_count - 1)];
  }

  AVD_SHARED void load_frames(noise_block::Point at) {
    at_ = at;
    origin_ = target_.center[static_cast<std::ptrdiff_t>(at.y) * target_.extent.stride + at.x];
    load(work_.center, target_.center, at);
    AVD_UNROLL
    for (int side = 0; side < 2; ++side) {
      moves_[side] = job_.other_count == 0 ? noise_block::Move{at}
                                           : noise_block::follow(job_.fields[lesser(side, job_.other_count - 1)],
                                                                 target_.extent, target_.scale, at);
      load(work_.differences[side], other(side), moves_[side].to);
      noise_block::update(work_.differences[side], [&](int i) { return work_.center[i] - work_.differences[side][i]; });
    }
  }

  AVD_SHARED void compare_frames() {
    if (job_.other_count > 0) compare_with_others();
    find_energies(work_.own, work_.center);
    if (job_.other_count > 0) return;
    pair_energies_.fill(mean_of(work_.own));
    noise_block::update(work_.near, [&](int i) { return work_.far[i] = work_.sum[i] = work_.own[i]; });
  }

  AVD_SHARED void compare_with_others() {
    const auto frames = static_cast<float>(job_.other_count + 1);
    // These two borrow blocks that are filled later.
    Block& picture = work_.own;
    Block& difference = work_.sum;
    noise_block::update(picture, [&](int i) {
      return work_.center[i] - (work_.differences[0][i] + work_.differences[1][i]) * ((frames - 1) / (2 * frames));
    });
    noise_block::update(work_.near, [](int /*i*/) { return 0.F; });
    // The third pair is that of the outer frames.
    AVD_NO_UNROLL
    for (int pair = 0; pair < 3; ++pair) {
      copy(difference, work_.differences[pair % 2]);
      if (pair == 2 && job_.other_count == 2) {
        noise_block::update(difference, [&](int i) { return difference[i] - work_.differences[1][i]; });
      }
      noise_block::cancel_shift(picture, difference);
      find_energies(work_.far, difference, 0.5F);
      if (pair == 2) break;
      pair_energies_ = {pair_energies_[1], mean_of(work_.far)};
      noise_block::update(work_.near, [&](int i) { return work_.near[i] + work_.far[i] / 2; });
    }
    find_energies(work_.sum, picture, frames);
  }

  AVD_SHARED void describe_spectra() {
    put_bands(work_.near);
    put_bands(work_.far);
    put_bands(work_.sum);
    put_three_bands(work_.own);
    put_power_means(work_.own);
    put_geometric_mean(work_.near);
    // The sum is independent of the noise in the differences, but errors of motion lie where the sum has picture.
    const auto emptiness = [&](int i) { return 1 / (1 + square(work_.sum[i] * per_energy_ / 4)); };
    put_energy(noise_block::mean([&](int i) { return work_.near[i] * emptiness(i); }) / noise_block::mean(emptiness));
    const float per_sum = 1 / (mean_of(work_.sum) + kLeastShare / per_energy_);
    put_energy(noise_block::mean([&](int i) { return work_.near[i] * work_.sum[i] * per_sum; }));
    noise_block::for_own([&](int i) {
      samples_.magnitudes[i][block_] = std::sqrt(work_.near[i] * per_energy_);
      samples_.magnitudes[kPatchArea + i][block_] = std::sqrt(work_.sum[i] * per_sum);
    });
  }

  AVD_SHARED void describe_pairs() {
    const float per_deviation = std::sqrt(per_energy_);
    std::array<float, 2> offsets{};
    std::array<float, 3> moments{};  // The first, second and fourth absolute ones, in the block's unit.
    AVD_UNROLL
    for (int side = 0; side < 2; ++side) {
      const Block& difference = work_.differences[side];
      offsets[side] = mean_of(difference);
      put_energy(pair_energies_[side]);
      put(2 * noise_block::mean([&](int i) { return difference[i] == 0; }));
      // Flicker changes the means of many blocks alike, so this keeps its sign.
      put(squashed(offsets[side] * per_deviation * 2));
      const auto size = [&](int i) { return magnitude(difference[i] - offsets[side]) * per_deviation; };
      moments[0] += noise_block::mean(size) / 2;
      moments[1] += noise_block::mean([&](int i) { return square(size(i)); }) / 2;
      moments[2] += noise_block::mean([&](int i) { return square(square(size(i))); }) / 2;
    }
    const float mean_energy = (square(offsets[0]) + square(offsets[1])) * (kPatchArea / 4.F);
    write(samples_.magnitudes[0][block_], lesser(std::sqrt(mean_energy * per_energy_), 30.F));
    put_energy(mean_energy);
    put_energy(square(offsets[0] - offsets[1]) * (kPatchArea / 2.F));
    put(std::log(moments[1] / 2 + kLeastShare) / 3);
    put(2 * std::log((square(moments[0]) + kLeastShare) / (moments[1] + kLeastShare)) + 1);
    put(std::log((moments[2] + square(kLeastShare)) / square(moments[1] + kLeastShare)) - 1);
  }

  /// Adds features of the samples' distribution. Clipping and sparse photons pile samples up at one end of the block's
  /// range.
  AVD_SHARED void describe_samples() {
    float low = work_.center[0];
    float high = work_.center[0];
    noise_block::for_own([&](int i) {
      low = lesser(low, work_.center[i]);
      high = greater(high, work_.center[i]);
    });
    low = noise_block::Samplers::reduce(low, [](float a, float b) { return lesser(a, b); });
    high = noise_block::Samplers::reduce(high, [](float a, float b) { return greater(a, b); });
    const float offset = mean_of(work_.center);
    const float variance = mean_of(work_.own);
    write(samples_.means[block_], offset + static_cast<float>(origin_) / kSamplesPerLevel);
    write(samples_.variances[block_], variance);
    put(2 * noise_block::mean([&](int i) { return work_.center[i] == low; }));
    put(2 * noise_block::mean([&](int i) { return work_.center[i] == high; }));
    put(2 * noise_block::mean([&](int i) { return work_.center[i] == work_.center[(i + 1) % kPatchArea]; }));
    const float per_deviation = 1 / std::sqrt(variance + kLeastShare / per_energy_);
    const auto units = [&](int i) { return (work_.center[i] - offset) * per_deviation; };
    put(squashed(noise_block::mean([&](int i) { return square(units(i)) * units(i); })));
  }

  /// Adds features of compression. A codec leaves zeros among the coefficients of its own blocks, steps at their edges,
  /// and some blocks unchanged.
  AVD_SHARED void describe_codec_grid() {
    const noise_block::Point at = noise_block::on_codec_grid(target_.extent, at_);
    // No other feature needs the blocks by now.
    Block& block = work_.own;
    Block& energies = work_.far;
    load(block, target_.center, at);
    find_energies(energies, block);
    put_three_bands(energies);
    put_power_means(energies);
    for (const float step : noise_block::steps_on_grid(target_.center, target_.extent, at)) put_energy(square(step));
    Block& unmoved = work_.sum;
    load(unmoved, other(0), at);
    noise_block::update(unmoved, [&](int i) { return (block[i] - unmoved[i]) * std::sqrt(0.5F); });
    find_energies(energies, unmoved);
    put_energy(mean_of(energies));
    put_geometric_mean(energies);
  }

  AVD_SHARED void describe_motion() {
    int distance = 0;
    for (const noise_block::Move& move : moves_)
      distance += magnitude(move.to.x - at_.x) + magnitude(move.to.y - at_.y);
    put(std::log(static_cast<float>(1 + lesser(distance, 64))) / 2);
    put(std::log(static_cast<float>(1 + lesser(moves_[0].spread + moves_[1].spread, 64))) / 2);
    put(moves_[0].is_outside || moves_[1].is_outside ? 1 : 0);
    put(job_.other_count == 0 ? 1 : 0);
    put(job_.other_count == 1 ? 1 : 0);
    put(plane_ > 0 ? 1 : 0);
  }

  Work& work_;
  const NoiseSampleJob& job_;
  const NoiseSampleJob::Target& target_;
  NoiseSamples& samples_;
  int plane_;
  int block_;
  int next_feature_ = 0;
  noise_block::Point at_{};
  int origin_ = 0;
  std::array<noise_block::Move, 2> moves_;
  std::array<float, 2> pair_energies_{};
  float per_energy_ = 0;
};

}  // namespace avdenoise
