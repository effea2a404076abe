// Stands in for HIP's headers where they are not installed: enough of the device side to compile
// most kernels, and of the host side to let a launch stand beside them. clang has the mathematics.
#pragma once
#include <__clang_hip_runtime_wrapper.h>
#include <stddef.h>
#include <stdint.h>

#define __HIP_PLATFORM_AMD__ 1
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(n) __attribute__((aligned(n)))
#define LOOPBOOK_BOUNDS(threads, waves, ...) \
  __attribute__((amdgpu_flat_work_group_size(1, threads), amdgpu_waves_per_eu(waves)))
#define __launch_bounds__(...) LOOPBOOK_BOUNDS(__VA_ARGS__, 1, 1)
#define LOOPBOOK_DEVICE static __device__ __forceinline__

struct dim3 {
  unsigned x, y, z;
  constexpr __host__ __device__ dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
#define LOOPBOOK_EACH(query) dim3(__builtin_amdgcn_##query##_x(), __builtin_amdgcn_##query##_y(), __builtin_amdgcn_##query##_z())
#define threadIdx LOOPBOOK_EACH(workitem_id)
#define blockIdx LOOPBOOK_EACH(workgroup_id)
#define blockDim LOOPBOOK_EACH(workgroup_size)
#define gridDim dim3(LOOPBOOK_EACH(grid_size).x / blockDim.x, LOOPBOOK_EACH(grid_size).y / blockDim.y, LOOPBOOK_EACH(grid_size).z / blockDim.z)
static constexpr int warpSize = __AMDGCN_WAVEFRONT_SIZE;

#define LOOPBOOK_VECTORS(name, T) \
  struct __align__(2 * sizeof(T)) name##2 { T x, y; }; \
  struct name##3 { T x, y, z; }; \
  struct __align__(4 * sizeof(T)) name##4 { T x, y, z, w; }; \
  static __host__ __device__ inline name##2 make_##name##2(T x, T y) { return {x, y}; } \
  static __host__ __device__ inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  static __host__ __device__ inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
LOOPBOOK_VECTORS(uchar, unsigned char)
LOOPBOOK_VECTORS(int, int)
LOOPBOOK_VECTORS(uint, unsigned)
LOOPBOOK_VECTORS(float, float)
LOOPBOOK_VECTORS(double, double)

LOOPBOOK_DEVICE void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
LOOPBOOK_DEVICE void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
template <class T> LOOPBOOK_DEVICE T __ldg(const T *p) { return *p; }

#define LOOPBOOK_ATOMIC(name, does) \
  template <class T, class U> LOOPBOOK_DEVICE T name(T *p, U x) { \
    return __hip_atomic_##does(p, T(x), __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT); \
  }
LOOPBOOK_ATOMIC(atomicAdd, fetch_add)
LOOPBOOK_ATOMIC(atomicMin, fetch_min)
LOOPBOOK_ATOMIC(atomicMax, fetch_max)
LOOPBOOK_ATOMIC(atomicAnd, fetch_and)
LOOPBOOK_ATOMIC(atomicOr, fetch_or)
LOOPBOOK_ATOMIC(atomicXor, fetch_xor)
LOOPBOOK_ATOMIC(atomicExch, exchange)

LOOPBOOK_DEVICE int __lane_id() { return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)); }
template <class T> LOOPBOOK_DEVICE T __shfl(T x, int lane, int width = warpSize) {
  int words[(sizeof x + 3) / 4] = {};
  __builtin_memcpy(words, &x, sizeof x);
  for (int &word : words) word = __builtin_amdgcn_ds_bpermute(4 * ((__lane_id() & -width) + (lane & (width - 1))), word);
  __builtin_memcpy(&x, words, sizeof x);
  return x;
}
template <class T> LOOPBOOK_DEVICE T __shfl_xor(T x, int by, int width = warpSize) { return __shfl(x, __lane_id() ^ by, width); }
template <class T> LOOPBOOK_DEVICE T __shfl_down(T x, int by, int width = warpSize) {
  return __shfl(x, __lane_id() + ((__lane_id() & (width - 1)) + by < width ? by : 0), width);
}
template <class T> LOOPBOOK_DEVICE T __shfl_up(T x, int by, int width = warpSize) {
  return __shfl(x, __lane_id() - ((__lane_id() & (width - 1)) >= by ? by : 0), width);
}

enum hipError_t { hipSuccess };
enum hipMemcpyKind { hipMemcpyHostToDevice = 1, hipMemcpyDeviceToHost, hipMemcpyDeviceToDevice, hipMemcpyDefault };
typedef struct ihipStream_t *hipStream_t;
typedef struct ihipEvent_t *hipEvent_t;
extern "C" hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, hipStream_t stream = 0);
extern "C" hipError_t hipConfigureCall(dim3 grid, dim3 block, size_t shared = 0, hipStream_t stream = 0);
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...) kernel<<<grid, block, shared, stream>>>(__VA_ARGS__)
const char *hipGetErrorString(hipError_t);
hipError_t hipMalloc(...), hipFree(...), hipMemcpy(...), hipMemcpyAsync(...), hipMemset(...), hipGetLastError(), hipSetDevice(int);
hipError_t hipDeviceSynchronize(), hipStreamCreate(...), hipStreamSynchronize(...), hipStreamDestroy(...);
hipError_t hipEventCreate(...), hipEventRecord(...), hipEventSynchronize(...), hipEventElapsedTime(...), hipEventDestroy(...);
