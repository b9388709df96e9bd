#include "kernels/device/cuda/launch.hpp"

#include <fmt/format.h>

#include "kernels/frame/cuda/geometry.hpp"
#include "kernels/frame/cuda/sample_names.hpp"
#include "kernels/frame/egress.hpp"
#include "kernels/frame/ingest.hpp"

namespace avdenoise::cuda {
namespace {

template <class Input>
const Kernel& ingest_kernel(Input input) {
  static const Kernel kernel("ingest", fmt::format("ingest_{}", name_of(input)));
  return kernel;
}

}  // namespace

void launch(const IngestJob& job, CUstream stream) {
  using namespace ingest;
  const Extent& luma = job.targets[0].plane;
  const Size3 grid =
      blocks_for(kBlock, divide_up(luma.width, kRunPixels), divide_up(luma.height, kRows), job.target_count);
  with_sample_type(job.type, [&](auto input) { ingest_kernel(input).launch({grid, kBlock}, stream, job); });
}

void launch(const EgressJob& job, CUstream stream) {
  using namespace egress;
  const Channel& luma = job.targets[0].output;
  const Size3 grid =
      blocks_for(kBlock, divide_up(luma.width, kRunPixels), divide_up(luma.height, kRows), job.target_count);
  with_sample_type(job.input_type, [&](auto input) {
    with_sample_type(job.output_type, [&](auto output) {
      static const Kernel kernel("egress", fmt::format("egress_{}_{}", name_of(input), name_of(output)));
      kernel.launch(early({grid, kBlock}), stream, job);
    });
  });
}

void probe_kernels() { static_cast<void>(ingest_kernel(std::uint8_t{}).load()); }

}  // namespace avdenoise::cuda
