/* OpenCL C 2.0, with AMD's and Intel's extensions. */
#include <loopbook/compiler.h>
#include <limits.h>
#include <float.h>
#include <math.h>

typedef unsigned char uchar;
typedef _Float16 half;
#define __VECTOR(T, lanes) typedef T T##lanes __attribute__((ext_vector_type(lanes)));
#define __VECTORS(T) __VECTOR(T, 2) __VECTOR(T, 3) __VECTOR(T, 4) __VECTOR(T, 8) __VECTOR(T, 16)
__VECTORS(char) __VECTORS(uchar) __VECTORS(short) __VECTORS(ushort) __VECTORS(int) __VECTORS(uint)
__VECTORS(long) __VECTORS(ulong) __VECTORS(half) __VECTORS(float) __VECTORS(double)
#undef __VECTORS
#undef __VECTOR

#define __OPAQUE(name) typedef __opaque(name) name;
__OPAQUE(image1d_t) __OPAQUE(image1d_array_t) __OPAQUE(image1d_buffer_t) __OPAQUE(image2d_t) __OPAQUE(image2d_array_t)
__OPAQUE(image2d_depth_t) __OPAQUE(image2d_array_depth_t) __OPAQUE(image3d_t) __OPAQUE(sampler_t) __OPAQUE(event_t)
__OPAQUE(queue_t) __OPAQUE(clk_event_t) __OPAQUE(ndrange_t) __OPAQUE(reserve_id_t)
#undef __OPAQUE

#define M_E_F 2.7182817f
#define M_LOG2E_F 1.442695f
#define M_LOG10E_F 0.4342945f
#define M_LN2_F 0.6931472f
#define M_LN10_F 2.3025851f
#define M_PI_F 3.1415927f
#define M_PI_2_F 1.5707964f
#define M_PI_4_F 0.7853982f
#define M_1_PI_F 0.31830987f
#define M_2_PI_F 0.63661975f
#define M_2_SQRTPI_F 1.1283792f
#define M_SQRT2_F 1.4142135f
#define M_SQRT1_2_F 0.70710677f
#define HALF_MAX ((half)65504.0f)
#define HALF_MIN ((half)0x1p-14f)
#define HALF_EPSILON ((half)0x1p-10f)

/* The values are clang's. */
typedef uint cl_mem_fence_flags;
enum { CLK_LOCAL_MEM_FENCE = 1, CLK_GLOBAL_MEM_FENCE = 2, CLK_IMAGE_MEM_FENCE = 4, CLK_CHANNEL_MEM_FENCE = 4 };
enum {
  CLK_NORMALIZED_COORDS_FALSE = 0, CLK_NORMALIZED_COORDS_TRUE = 1, CLK_FILTER_NEAREST = 0x10, CLK_FILTER_LINEAR = 0x20,
  CLK_ADDRESS_NONE = 0, CLK_ADDRESS_CLAMP_TO_EDGE = 2, CLK_ADDRESS_CLAMP = 4, CLK_ADDRESS_REPEAT = 6, CLK_ADDRESS_MIRRORED_REPEAT = 8
};
enum {
  CLK_R = 0x10B0, CLK_A, CLK_RG, CLK_RA, CLK_RGB, CLK_RGBA, CLK_BGRA, CLK_ARGB, CLK_INTENSITY, CLK_LUMINANCE, CLK_Rx, CLK_RGx, CLK_RGBx, CLK_DEPTH
};
enum {
  CLK_SNORM_INT8 = 0x10D0, CLK_SNORM_INT16, CLK_UNORM_INT8, CLK_UNORM_INT16, CLK_UNORM_SHORT_565, CLK_UNORM_SHORT_555, CLK_UNORM_INT_101010,
  CLK_SIGNED_INT8, CLK_SIGNED_INT16, CLK_SIGNED_INT32, CLK_UNSIGNED_INT8, CLK_UNSIGNED_INT16, CLK_UNSIGNED_INT32, CLK_HALF_FLOAT, CLK_FLOAT
};

typedef int atomic_int, atomic_flag;
typedef uint atomic_uint;
typedef long atomic_long, atomic_intptr_t, atomic_ptrdiff_t;
typedef ulong atomic_ulong, atomic_size_t, atomic_uintptr_t;
typedef float atomic_float;
typedef double atomic_double;
typedef enum { memory_order_relaxed, memory_order_acquire = 2, memory_order_release, memory_order_acq_rel, memory_order_seq_cst } memory_order;
typedef enum {
  memory_scope_work_item, memory_scope_work_group, memory_scope_device, memory_scope_all_svm_devices,
  memory_scope_all_devices = memory_scope_all_svm_devices, memory_scope_sub_group
} memory_scope;
#define ATOMIC_VAR_INIT(value) (value)
#define ATOMIC_FLAG_INIT 0
#define atomic_init(object, value) ((void)(*(object) = (value)))
#define atomic_flag_test_and_set(flag, ...) (atomic_exchange(flag, 1) != 0)
#define atomic_flag_clear(flag, ...) atomic_store(flag, 0)
#define atomic_compare_exchange_strong(object, expected, value, ...) \
  ({ __typeof__(+*(expected)) __wanted = *(expected); (*(expected) = atomic_cmpxchg(object, __wanted, value)) == __wanted; })
#define atomic_flag_test_and_set_explicit atomic_flag_test_and_set
#define atomic_flag_clear_explicit atomic_flag_clear
#define atomic_compare_exchange_weak atomic_compare_exchange_strong
#define atomic_compare_exchange_strong_explicit atomic_compare_exchange_strong
#define atomic_compare_exchange_weak_explicit atomic_compare_exchange_strong

#define to_global(pointer) ((__global void *)(pointer))
#define to_local(pointer) ((__local void *)(pointer))
#define to_private(pointer) ((__private void *)(pointer))

static inline float amd_unpack0(uint x) { return x & 255; }
static inline float amd_unpack1(uint x) { return x >> 8 & 255; }
static inline float amd_unpack2(uint x) { return x >> 16 & 255; }
static inline float amd_unpack3(uint x) { return x >> 24; }
static inline uint amd_pack(float4 x) { return as_uint(convert_uchar4_sat_rte(x)); }
static inline uint amd_sad4(uint4 x, uint4 y, uint sum) { return amd_sad(x.x, y.x, amd_sad(x.y, y.y, amd_sad(x.z, y.z, amd_sad(x.w, y.w, sum)))); }

/* These are linted, but cannot be run. */
#define __FOR_NUMBERS(X) X(int) X(uint) X(long) X(ulong) X(half) X(float) X(double)
#define __OVERLOADED __attribute__((overloadable))
#define __SUB_GROUP(T) \
  T __OVERLOADED sub_group_non_uniform_reduce_add(T), __OVERLOADED sub_group_non_uniform_reduce_min(T), __OVERLOADED sub_group_non_uniform_reduce_max(T), \
    __OVERLOADED sub_group_clustered_reduce_add(T, uint), __OVERLOADED sub_group_broadcast_first(T), \
    __OVERLOADED intel_sub_group_shuffle_down(T, T, uint), __OVERLOADED intel_sub_group_shuffle_up(T, T, uint);
__FOR_NUMBERS(__SUB_GROUP)
#undef __SUB_GROUP
#undef __OVERLOADED
#undef __FOR_NUMBERS
uint4 sub_group_ballot(int);
int sub_group_elect(void);
uint sub_group_ballot_bit_count(uint4), __builtin_amdgcn_mbcnt_lo(uint, uint), __builtin_amdgcn_mbcnt_hi(uint, uint);
#define __BLOCKS(lanes) \
  uint##lanes intel_sub_group_block_read##lanes(const __global uint *); \
  void intel_sub_group_block_write##lanes(__global uint *, uint##lanes);
__BLOCKS() __BLOCKS(2) __BLOCKS(4) __BLOCKS(8)
#undef __BLOCKS

/* AMD's hints to its scheduler change no value. */
static inline void __builtin_amdgcn_s_waitcnt(int counts) {}
static inline void __builtin_amdgcn_s_setprio(short priority) {}
static inline void __builtin_amdgcn_sched_barrier(int mask) {}

/* Intel's choices of hardware change no value. */
#define __fpga_reg(value) (value)
#define __pipelined_load(pointer) (*(pointer))
#define __prefetching_load(pointer) (*(pointer))
#define __burst_coalesced_load(pointer) (*(pointer))
#define __burst_coalesced_cached_load(pointer, bytes) (*(pointer))
#define __pipelined_store(pointer, value) ((void)(*(pointer) = (value)))
#define __burst_coalesced_store(pointer, value) ((void)(*(pointer) = (value)))
uint get_compute_id(uint);
