#include "kernels/device/cuda/launch.hpp"

#include "kernels/repair/cuda/geometry.hpp"
#include "kernels/repair/item_jobs.hpp"

namespace avdenoise::cuda {
namespace {

#define AVD_NAME(Job) #Job,
/// In the order of `AnyItemJob`.
constexpr std::array kJobNames{AVD_ITEM_JOBS(AVD_NAME)};

template <class Job>
void launch_items(const Job& job, const char* name, CUstream stream) {
  using namespace items;
  if constexpr (TeamJob<Job>)
    check(driver().fill(address_of(job.candidates.count), 0, sizeof(*job.candidates.count), stream), "clear memory");
  static const Kernel work("items", std::string("work_") + name);
  work.launch({blocks_for(kBlock, job.items().width, job.items().height), kBlock}, stream, job);
  if constexpr (TeamJob<Job>) {
    static const Kernel examine("teams", std::string("examine_") + name);
    examine.launch({blocks_for(kBlock, kWarpSize, kExaminingWarps), kBlock}, stream, job);
  }
}

}  // namespace

void launch(const AnyItemJob& job, CUstream stream) {
  std::visit([&](const auto* given) { launch_items(*given, kJobNames[job.index()], stream); }, job);
}

}  // namespace avdenoise::cuda
