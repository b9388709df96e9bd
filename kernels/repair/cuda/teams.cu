#include "kernels/repair/cuda/geometry.hpp"
#include "kernels/repair/cuda/warp_team.cuh"
#include "kernels/repair/dirt_judge.hpp"
#include "kernels/repair/dirt_travel.hpp"

// The second part of each `TeamJob`.
namespace avdenoise::cuda::items {

/// A row of threads is a team. Tasks go through all the candidates once for each team number. So a candidate's later
/// teams start late, and can stop at once if an earlier one has found what they would look for.
template <TeamJob Job>
__device__ __forceinline__ void examine_candidates(const Job& job) {
  const int count = static_cast<int>(*job.candidates.count);
  const int lane = static_cast<int>(threadIdx.x);
  __builtin_assume(lane >= 0 && lane < kWarpSize);
  const auto warps = static_cast<int>(gridDim.y * blockDim.y);
  // The shuffle tells the compiler that all lanes branch alike on the task.
  for (int task = __shfl_sync(kWholeWarp, thread_y(), 0); task < count * Job::kTeams; task += warps) {
    const int number = Job::kTeams > 1 ? task / count : 0;
    const typename Job::Candidate candidate = job.candidates.entries[task - number * count];
    job.examine(WarpTeam{number, Job::kTeams, lane}, candidate);
  }
}

AVD_KERNEL(kBlock.x* kBlock.y, 4) examine_JudgeJob(const __grid_constant__ JudgeJob job) { examine_candidates(job); }
AVD_KERNEL(kBlock.x* kBlock.y, 4) examine_TravelJob(const __grid_constant__ TravelJob job) { examine_candidates(job); }

}  // namespace avdenoise::cuda::items
