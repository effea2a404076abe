// HIP's names for what CUDA has, and AMD's own builtins.
#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...) kernel<<<grid, block, shared, stream>>>(__VA_ARGS__)

namespace hipcub = cub;
typedef cudaStream_t hipStream_t;
typedef cudaEvent_t hipEvent_t;
typedef cudaError_t hipError_t;
typedef cudaTextureObject_t hipTextureObject_t, hipSurfaceObject_t;
typedef cudaExtent hipExtent;
typedef cudaPitchedPtr hipPitchedPtr;
typedef __nv_bfloat16 hip_bfloat16, __hip_bfloat16;
typedef __nv_bfloat162 __hip_bfloat162;
typedef float2 hipComplex, hipFloatComplex;
typedef double2 hipDoubleComplex;
constexpr hipError_t hipSuccess = cudaSuccess;
constexpr float HIP_INF_F = CUDART_INF_F, HIP_NAN_F = CUDART_NAN_F, HIP_PI_F = CUDART_PI_F;

inline unsigned __builtin_amdgcn_workitem_id_x() { return threadIdx.x; }
inline unsigned __builtin_amdgcn_workgroup_id_x() { return blockIdx.x; }
inline float __builtin_amdgcn_rcpf(float x) { return __rcpf(x); }
inline float __builtin_amdgcn_rsqf(float x) { return __rsqrtf(x); }
inline float __builtin_amdgcn_sqrtf(float x) { return __sqrtf(x); }
inline float __builtin_amdgcn_exp2f(float x) { return __exp2f(x); }
inline int __builtin_amdgcn_sdot4(int a, int b, int sum, bool) { return __builtin___dp4a(a, b, sum); }
inline void __builtin_amdgcn_s_waitcnt(int) {}
inline void __builtin_amdgcn_s_setprio(short) {}
inline void __builtin_amdgcn_sched_barrier(int) {}
inline void __builtin_amdgcn_fence(int, const char *) { __threadfence(); }
unsigned __builtin_amdgcn_perm(unsigned, unsigned, unsigned), __builtin_amdgcn_mbcnt_lo(unsigned, unsigned), __builtin_amdgcn_mbcnt_hi(unsigned, unsigned);

#define __MFMA(shape) template <class A, class C> C __builtin_amdgcn_mfma_##shape(A, A, C, int, int, int);
__MFMA(f32_16x16x4f32) __MFMA(f32_32x32x2f32) __MFMA(f32_16x16x16f16) __MFMA(f32_32x32x8f16) __MFMA(f32_16x16x16bf16_1k)
__MFMA(f32_32x32x8bf16_1k) __MFMA(i32_16x16x16i8) __MFMA(i32_32x32x8i8) __MFMA(f64_16x16x4f64)
#undef __MFMA
