// As much of HIP's interface as the generated code uses, so that clang compiles it without ROCm.
#include <math.h>
#include <stddef.h>

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __launch_bounds__(threads) __attribute__((amdgpu_flat_work_group_size(1, threads)))

struct dim3 {
  unsigned x, y, z;
  __attribute__((host, device)) dim3(unsigned x, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
#define threadIdx dim3(__builtin_amdgcn_workitem_id_x())
#define blockIdx dim3(__builtin_amdgcn_workgroup_id_x())
__device__ inline void __syncthreads() { __builtin_amdgcn_s_barrier(); }
__device__ inline int min(int x, int y) { return x < y ? x : y; }
__device__ inline int max(int x, int y) { return x > y ? x : y; }
__device__ inline int abs(int x) { return x < 0 ? -x : x; }
__device__ inline double sqrt(double x) { return __builtin_sqrt(x); }

__device__ inline float fmaxf(float x, float y) { return __builtin_fmaxf(x, y); }
__device__ inline float __shfl_xor(float x, int) { return x; }
__device__ inline double __shfl_xor(double x, int) { return x; }

enum hipError_t { hipSuccess };
enum hipMemcpyKind { hipMemcpyHostToDevice, hipMemcpyDeviceToHost, hipMemcpyDeviceToDevice };
const char *hipGetErrorString(hipError_t);
hipError_t hipGetLastError(), hipDeviceSynchronize(), hipMalloc(void **, size_t), hipFree(void *);
hipError_t hipMemGetInfo(size_t *, size_t *), hipGetDevice(int *), hipSetDevice(int), hipGetDeviceCount(int *);
hipError_t hipMemcpyPeer(void *, int, const void *, int, size_t);
hipError_t hipMemcpy(void *, const void *, size_t, hipMemcpyKind);
template <class T> hipError_t hipMemcpyToSymbol(const T &, const void *, size_t, size_t, hipMemcpyKind);
extern "C" hipError_t __hipPushCallConfiguration(dim3, dim3, size_t = 0, void * = 0);
extern "C" hipError_t hipLaunchKernel(const void *, dim3, dim3, void **, size_t, void *);
