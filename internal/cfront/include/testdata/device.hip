#include <hip/hip_bf16.h>
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_runtime.h>

__global__ void names(float *scratch) {
  unsigned t = hipThreadIdx_x;
  assert(hipBlockDim_x == 64 && warpSize == 64 && __lane_id() == t && __builtin_amdgcn_readfirstlane(t + 1) == 1);
  assert(__popcll(__ballot(t % 2)) == 32 && __bfloat162float(__hip_bfloat16(257.0f)) == 256 && __builtin_amdgcn_rcpf(4) == 0.25f);
  auto block = cooperative_groups::this_thread_block();
  auto wave = cooperative_groups::tiled_partition<64>(block);
  auto quarter = cooperative_groups::tiled_partition<16>(block);
  assert(__activemask() == ~0ull && __shfl_xor_sync(~0ull, t, 32) == (t ^ 32) && wave.shfl(t, 40) == 40);
  assert(quarter.shfl_xor(t, 1) == (t ^ 1) && quarter.ballot(t > 60) == (t < 48 ? 0 : 0xe000));
}

void launch(float *scratch) { hipLaunchKernelGGL(names, dim3(1), dim3(64), 0, 0, scratch); }
