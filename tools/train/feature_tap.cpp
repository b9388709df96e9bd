// Hands the training code the refiner's own inputs, through a C interface for ctypes.

#include <utility>

#include "kernels/device/watched_backend.hpp"
#include "kernels/noise/window.hpp"
#include "kernels/refiner/output.hpp"
#include "src/library/options/presets.hpp"
#include "src/library/pipeline/engine.hpp"
#include "tools/train/clip.hpp"

namespace avdenoise {
namespace {

/// Runs everything but the last refiner's network on one queue of the caller's, and diverts that one's features.
class FeatureBackend final : public WatchedBackend {
 public:
  FeatureBackend(Device device, Queue queue, bool has_two_refiners)
      : WatchedBackend(make_backend(device, 1), [](AnyJob) { return true; }),
        queue_(queue),
        done_(make_fence()),
        has_two_refiners_(has_two_refiners) {}

  Queue make_queue(bool /*is_urgent*/) override { return queue_; }
  void drain() noexcept override {
    done_->signal(queue_);
    done_->wait();
  }

  void submit(Queue queue, AnyJob job) override {
    if (const auto* const* model = std::get_if<const NoiseModelJob*>(&job)) {
      NoiseModelJob told = **model;
      told.fixed_sigma = given_sigmas;
      return WatchedBackend::submit(queue, &told);
    }
    const auto* const* features = std::get_if<const FeatureJob*>(&job);
    if (features != nullptr && has_two_refiners_) {
      if (first_units_ == nullptr) first_units_ = (*features)->units;
      is_in_first_ = (*features)->units == first_units_;
    }
    // The mix still runs, to pass the frame on. It adds nothing, since its units are diverted too and so stay 0.
    if (!is_in_first_ && std::holds_alternative<const ConvolutionJob*>(job)) return;
    if (is_in_first_ || features == nullptr) return WatchedBackend::submit(queue, job);
    if (wanted[frame] == nullptr) return;
    FeatureJob diverted = **features;
    diverted.features.data = std::exchange(wanted[frame], nullptr);
    diverted.units = reinterpret_cast<SiteUnits*>(diverted.features.data + diverted.features.size());
    diverted.stem = {};
    WatchedBackend::submit(queue, &diverted);
  }

  std::array<float, kColorPlanes> given_sigmas{};
  Piece** wanted = nullptr;
  int frame = 0;  ///< The next to be pulled. With no frames in flight, that is the one being refined.

 private:
  Queue queue_;
  std::unique_ptr<Fence> done_;
  bool has_two_refiners_;
  const SiteUnits* first_units_ = nullptr;  ///< They tell the jobs of the first of two refiners from the second's.
  bool is_in_first_ = false;
};

struct FeatureTap {
  FeatureBackend* backend;
  Clip clip;
  Engine engine;
};

}  // namespace

/// A tap for clips whose sides are multiples of 16. It is never freed. On a GPU, its work goes on `stream`.
extern "C" AVDENOISE_API void* avdenoise_open_features(int width, int height, int chroma_shift_x, int chroma_shift_y,
                                                       int is_slow, int temporal_radius, int max_delay, int is_on_gpu,
                                                       void* stream) {
  const Device device{is_on_gpu != 0 ? DeviceKind::cuda : DeviceKind::cpu};
  const Options options{.preset = is_slow != 0 ? Preset::slow : Preset::medium,
                        .temporal_radius = temporal_radius,
                        .device = device,
                        .frames_in_flight = 0,
                        .max_delay = max_delay};
  auto backend = std::make_unique<FeatureBackend>(device, Queue{stream}, refiner_count(options) == 2);
  const Clip clip{width, height, 0, {chroma_shift_x, chroma_shift_y}};
  return new FeatureTap{backend.get(), clip, Engine(clip.format(), options, {device}, std::move(backend))};
}

/// Writes the clip that the last refiner is given to `filtered`. For each frame whose entry in `wanted` is not null, it
/// writes the features there, then their units, and makes the entry null, unless the frame is a repeat. A sigma of 0 is
/// measured. All pointers but `wanted` are the device's.
extern "C" AVDENOISE_API void avdenoise_features(void* handle, Sample* noisy, Sample* filtered, int frames,
                                                 float luma_sigma, float chroma_sigma, Piece** wanted) {
  auto& [backend, clip, engine] = *static_cast<FeatureTap*>(handle);
  clip.frames = frames;
  backend->given_sigmas = {luma_sigma, chroma_sigma, chroma_sigma};
  backend->wanted = wanted;
  backend->frame = 0;
  engine.reset(0);
  for (int i = 0; i < frames; ++i) {
    engine.push(clip.view(noisy, i));
    while (engine.ready()) engine.pull(clip.view(filtered, backend->frame++));
  }
  engine.flush();
  while (engine.ready()) engine.pull(clip.view(filtered, backend->frame++));
}

}  // namespace avdenoise
