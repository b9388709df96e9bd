#include "src/library/stages/refiner/weights.hpp"

#include "kernels/device/embedded_file.hpp"

AVD_EMBED_FILE(avdenoise_small_refiner, "small.bin");
AVD_EMBED_FILE(avdenoise_large_refiner, "large.bin");

namespace avdenoise {

WeightsFile refiner_weights(int place) {
  return read_weights_file(place == 0 ? avdenoise_small_refiner() : avdenoise_large_refiner(), "refiner");
}

}  // namespace avdenoise
