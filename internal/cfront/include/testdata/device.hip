#include <hip/hip_bf16.h>
#include <hip/hip_runtime.h>

__global__ void names(float *scratch) {
  unsigned t = hipThreadIdx_x;
  assert(hipBlockDim_x == 64 && __lane_id() == t % 32 && __builtin_amdgcn_readfirstlane(t) == t / 32 * 32);
  assert(__popcll(__ballot(t % 2)) == 16 && __bfloat162float(__hip_bfloat16(257.0f)) == 256 && __builtin_amdgcn_rcpf(4) == 0.25f);
}

void launch(float *scratch) { hipLaunchKernelGGL(names, dim3(1), dim3(64), 0, 0, scratch); }
