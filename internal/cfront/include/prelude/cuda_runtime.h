// The runtime's types, and the device functions that are not builtins.
#define __VECTORS(name, T) \
  struct name##1 { T x; }; \
  typedef T name##2 __attribute__((ext_vector_type(2))); \
  typedef T name##3 __attribute__((ext_vector_type(3))); \
  typedef T name##4 __attribute__((ext_vector_type(4))); \
  inline name##1 make_##name##1(T x) { return name##1{x}; } \
  inline name##2 make_##name##2(T x, T y) { return name##2{x, y}; } \
  inline name##3 make_##name##3(T x, T y, T z) { return name##3{x, y, z}; } \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return name##4{x, y, z, w}; }
__VECTORS(char, signed char) __VECTORS(uchar, unsigned char) __VECTORS(short, short) __VECTORS(ushort, unsigned short)
__VECTORS(int, int) __VECTORS(uint, unsigned) __VECTORS(long, long) __VECTORS(ulong, unsigned long)
__VECTORS(longlong, long long) __VECTORS(ulonglong, unsigned long long) __VECTORS(float, float) __VECTORS(double, double)
#undef __VECTORS
typedef double4 double4_16a;

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1) : x(width), y(height), z(depth) {}
  constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
  constexpr operator uint3() const { return uint3{x, y, z}; }
};

typedef __opaque(cudaStream_t) cudaStream_t;
typedef __opaque(cudaEvent_t) cudaEvent_t;
typedef __opaque(cudaArray_t) cudaArray_t;
typedef unsigned long long cudaTextureObject_t, cudaSurfaceObject_t, CUtexObject, CUsurfObject, CUdeviceptr, cudaGraphConditionalHandle;
enum cudaError { cudaSuccess, cudaErrorInvalidValue, cudaErrorMemoryAllocation };
typedef cudaError cudaError_t;
enum cudaMemcpyKind { cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice, cudaMemcpyDefault };
enum cudaSurfaceBoundaryMode { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };
enum cudaRoundMode { cudaRoundNearest, cudaRoundZero, cudaRoundPosInf, cudaRoundMinInf };
struct cudaExtent { size_t width, height, depth; };
struct cudaPos { size_t x, y, z; };
struct cudaPitchedPtr { void *ptr; size_t pitch, xsize, ysize; };
struct alignas(64) CUtensorMap { unsigned long opaque[16]; };
inline cudaExtent make_cudaExtent(size_t width, size_t height, size_t depth) { return cudaExtent{width, height, depth}; }

// What a kernel may call of the runtime.
cudaError_t cudaGetLastError(), cudaPeekAtLastError(), cudaDeviceSynchronize(), cudaFree(void *);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t *, unsigned), cudaStreamDestroy(cudaStream_t);
cudaError_t cudaMemcpyAsync(void *, const void *, size_t, cudaMemcpyKind, cudaStream_t = {});
cudaError_t cudaMemsetAsync(void *, int, size_t, cudaStream_t = {});
template <class T> cudaError_t cudaMalloc(T **, size_t);
const char *cudaGetErrorString(cudaError_t);
void cudaGraphSetConditional(cudaGraphConditionalHandle, unsigned);
void cudaGridDependencySynchronize(), cudaTriggerProgrammaticLaunchCompletion();
constexpr unsigned cudaStreamDefault = 0, cudaStreamNonBlocking = 1;

constexpr float CUDART_INF_F = __builtin_inff(), CUDART_NAN_F = __builtin_nanf(""), CUDART_MAX_NORMAL_F = FLT_MAX, CUDART_ZERO_F = 0, CUDART_ONE_F = 1;
constexpr float CUDART_PI_F = M_PI, CUDART_PIO2_F = M_PI_2, CUDART_PIO4_F = M_PI_4, CUDART_2_OVER_PI_F = M_2_PI, CUDART_SQRT_2_OVER_PI_F = 0.7978845608028654;
constexpr float CUDART_SQRT_TWO_F = M_SQRT2, CUDART_SQRT_HALF_F = M_SQRT1_2, CUDART_L2E_F = M_LOG2E, CUDART_LN2_F = M_LN2, CUDART_LNT_F = M_LN10;
constexpr double CUDART_INF = __builtin_inff(), CUDART_NAN = __builtin_nanf(""), CUDART_PI = M_PI, CUDART_PIO2 = M_PI_2, CUDART_PIO4 = M_PI_4;
constexpr double CUDART_SQRT_TWO = M_SQRT2, CUDART_SQRT_HALF = M_SQRT1_2, CUDART_L2E = M_LOG2E, CUDART_LN2 = M_LN2, CUDART_LNT = M_LN10;

// Before CUDA 12, a texture or a surface could also be a global with its type.
enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };
enum { cudaTextureType1D = 1, cudaTextureType2D, cudaTextureType3D, cudaTextureTypeCubemap = 0x0c, cudaTextureType1DLayered = 0xf1, cudaTextureType2DLayered };
enum { cudaSurfaceType1D = 1, cudaSurfaceType2D, cudaSurfaceType3D };
template <class T, int Shape = 1, cudaTextureReadMode Mode = cudaReadModeElementType> struct texture { cudaTextureObject_t __object; };
template <class T, int Shape = 1> struct surface {
  cudaSurfaceObject_t __object;
  operator cudaSurfaceObject_t() const { return __object; }
};
template <class T, class = void> struct __normalized { typedef float type; };
template <class T> struct __normalized<T, decltype((void)T().y)> {
  typedef std::conditional_t<sizeof(T) == 2 * sizeof(T().y), float2, float4> type;
};
template <class T, cudaTextureReadMode Mode> using __texel = std::conditional_t<Mode == cudaReadModeElementType, T, typename __normalized<T>::type>;

#define __LIST(...) __VA_ARGS__
#define __FETCH(name, params, args) \
  template <class T> T name(cudaTextureObject_t object, __LIST params) { return __builtin_##name(T(), object, __LIST args); } \
  template <class T> void name(T *to, cudaTextureObject_t object, __LIST params) { *to = __builtin_##name(T(), object, __LIST args); } \
  template <class T, int Shape, cudaTextureReadMode Mode> __texel<T, Mode> name(const texture<T, Shape, Mode> &t, __LIST params) { \
    return __builtin_##name(__texel<T, Mode>(), t.__object, __LIST args); \
  }
__FETCH(tex1Dfetch, (int x), (x))
__FETCH(tex1D, (float x), (x))
__FETCH(tex2D, (float x, float y), (x, y))
__FETCH(tex3D, (float x, float y, float z), (x, y, z))
__FETCH(tex1DLayered, (float x, int layer), (x, layer))
__FETCH(tex2DLayered, (float x, float y, int layer), (x, y, layer))
__FETCH(tex1DLod, (float x, float level), (x, level))
__FETCH(tex2DLod, (float x, float y, float level), (x, y, level))
__FETCH(tex3DLod, (float x, float y, float z, float level), (x, y, z, level))
__FETCH(tex1DLayeredLod, (float x, int layer, float level), (x, layer, level))
__FETCH(tex2DLayeredLod, (float x, float y, int layer, float level), (x, y, layer, level))
__FETCH(tex2DGrad, (float x, float y, float2 dx, float2 dy), (x, y, dx, dy))
__FETCH(tex3DGrad, (float x, float y, float z, float4 dx, float4 dy), (x, y, z, dx, dy))
__FETCH(tex2Dgather, (float x, float y, int component = 0), (x, y, component))
__FETCH(texCubemap, (float x, float y, float z), (x, y, z))
__FETCH(texCubemapLod, (float x, float y, float z, float level), (x, y, z, level))
__FETCH(texCubemapLayered, (float x, float y, float z, int layer), (x, y, z, layer))
__FETCH(surf1Dread, (int x, cudaSurfaceBoundaryMode = cudaBoundaryModeTrap), (x))
__FETCH(surf2Dread, (int x, int y, cudaSurfaceBoundaryMode = cudaBoundaryModeTrap), (x, y))
__FETCH(surf3Dread, (int x, int y, int z, cudaSurfaceBoundaryMode = cudaBoundaryModeTrap), (x, y, z))
__FETCH(surf1DLayeredread, (int x, int layer, cudaSurfaceBoundaryMode = cudaBoundaryModeTrap), (x, layer))
__FETCH(surf2DLayeredread, (int x, int y, int layer, cudaSurfaceBoundaryMode = cudaBoundaryModeTrap), (x, y, layer))
#undef __FETCH
#undef __LIST

inline float norm4df(float x, float y, float z, float w) { return __builtin_hypotf(__builtin_norm3df(x, y, z), w); }
inline double norm4d(double x, double y, double z, double w) { return __builtin_hypot(__builtin_norm3d(x, y, z), w); }
inline float saturate(float x) { return __saturatef(x); }
inline int __isnanf(float x) { return __builtin_isnan(x); }
inline int __isinff(float x) { return __builtin_isinf(x); }
inline int __finitef(float x) { return __builtin_isfinite(x); }
inline int __dp4a(char4 a, char4 b, int sum) { return __builtin___dp4a(__builtin_bit_cast(int, a), __builtin_bit_cast(int, b), sum); }
inline unsigned __dp4a(uchar4 a, uchar4 b, unsigned sum) {
  return __builtin___dp4a(__builtin_bit_cast(unsigned, a), __builtin_bit_cast(unsigned, b), sum);
}
inline int __dp2a_lo(int a, int b, int sum) { return sum + (short)a * (signed char)b + (a >> 16) * (signed char)(b >> 8); }
inline int __dp2a_hi(int a, int b, int sum) { return __dp2a_lo(a, b >> 16, sum); }
typedef decltype(__activemask()) __Lanes;
template <class T> __Lanes __match_all_sync(__Lanes mask, T value, int *same) { return (*same = __match_any_sync(mask, value) == mask) ? mask : 0; }
inline int __uni_sync(__Lanes mask, int holds) { return __all_sync(mask, holds) || !__any_sync(mask, holds); }
inline size_t __cvta_generic_to_global(const void *pointer) { return (size_t)pointer; }
inline void *__cvta_global_to_generic(size_t address) { return (void *)address; }
unsigned __isGlobal(const void *), __isConstant(const void *), __isLocal(const void *);

// The nth set bit of a mask, counting from 1 upward from base.
inline unsigned __fns(__Lanes mask, unsigned base, int n) {
  if (n == 0) return mask >> base & 1 ? base : ~0u;
  for (int step = n > 0 ? 1 : -1; base < 8 * sizeof mask; base += step)
    if (mask >> base & 1 && (n -= step) == 0) return base;
  return ~0u;
}

// Instructions on the bytes or the halves of a word.
template <class T, class F> unsigned __by_field(unsigned a, unsigned b, F f) {
  unsigned result = 0;
#pragma unroll
  for (int shift = 0; shift < 32; shift += 8 * sizeof(T))
    result |= (unsigned)(std::make_unsigned_t<T>)f((T)(a >> shift), (T)(b >> shift)) << shift;
  return result;
}
template <class T> int __clamped(int x) { return std::min<int>(std::max<int>(x, std::numeric_limits<T>::min()), std::numeric_limits<T>::max()); }
#define __PACKED(name, T, result) \
  inline unsigned __v##name(unsigned a, unsigned b) { typedef T Field; return __by_field<T>(a, b, [](int x, int y) { return result; }); }
#define __SIZES(name, sign, result) __PACKED(name##2, sign short, result) __PACKED(name##4, sign char, result)
#define __SIGNS(name, result) __SIZES(name##s, signed, result) __SIZES(name##u, unsigned, result)
__SIZES(add, unsigned, x + y) __SIZES(addss, signed, __clamped<Field>(x + y)) __SIZES(addus, unsigned, __clamped<Field>(x + y))
__SIZES(sub, unsigned, x - y) __SIZES(subss, signed, __clamped<Field>(x - y)) __SIZES(subus, unsigned, __clamped<Field>(x - y))
__SIZES(cmpeq, unsigned, -(x == y)) __SIZES(cmpne, unsigned, -(x != y)) __SIZES(avgu, unsigned, (x + y + 1) >> 1)
__SIGNS(cmpgt, -(x > y)) __SIGNS(cmpge, -(x >= y)) __SIGNS(cmplt, -(x < y)) __SIGNS(cmple, -(x <= y))
__SIGNS(absdiff, __builtin_abs(x - y)) __SIGNS(min, x < y ? x : y) __SIGNS(max, x > y ? x : y)
#undef __SIGNS
#undef __SIZES
#undef __PACKED
inline unsigned __vneg4(unsigned a) { return __vsub4(0, a); }
inline unsigned __vneg2(unsigned a) { return __vsub2(0, a); }
inline unsigned __vabs4(unsigned a) { return __vabsdiffs4(a, 0); }
inline unsigned __vabs2(unsigned a) { return __vabsdiffs2(a, 0); }
inline unsigned __vseteq4(unsigned a, unsigned b) { return __vcmpeq4(a, b) & 0x01010101; }
inline unsigned __vsetne4(unsigned a, unsigned b) { return __vcmpne4(a, b) & 0x01010101; }
inline int __vimax3_s32(int a, int b, int c) { return std::max(std::max(a, b), c); }
inline int __vimin3_s32(int a, int b, int c) { return std::min(std::min(a, b), c); }
inline int __viaddmax_s32(int a, int b, int c) { return std::max(a + b, c); }
inline int __viaddmin_s32(int a, int b, int c) { return std::min(a + b, c); }
inline unsigned __vsadu4(unsigned a, unsigned b) { return __builtin___dp4a(__vabsdiffu4(a, b), 0x01010101u, 0u); }
