#include "src/library/filters/refiner/weights.hpp"

// The assembler lays the two files end to end between these three labels.
asm(".pushsection .rodata\n"
    ".balign 4\n"
    "avdenoise_small_refiner:\n"
    ".incbin \"" AVDENOISE_WEIGHTS_FOLDER
    "/small.bin\"\n"
    "avdenoise_large_refiner:\n"
    ".incbin \"" AVDENOISE_WEIGHTS_FOLDER
    "/large.bin\"\n"
    "avdenoise_refiners_end:\n"
    ".popsection");
extern "C" __attribute__((visibility("hidden"))) const std::byte avdenoise_small_refiner[];
extern "C" __attribute__((visibility("hidden"))) const std::byte avdenoise_large_refiner[];
extern "C" __attribute__((visibility("hidden"))) const std::byte avdenoise_refiners_end[];

namespace avdenoise {

std::span<const std::byte> refiner_weights(Preset preset) {
  if (preset == Preset::slow) return {&avdenoise_large_refiner[0], &avdenoise_refiners_end[0]};
  return {&avdenoise_small_refiner[0], &avdenoise_large_refiner[0]};
}

}  // namespace avdenoise
