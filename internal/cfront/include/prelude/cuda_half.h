// The narrow floats. A half and a bfloat16 are scalars of the tree, and their pairs are vectors.
typedef _Float16 __half, half, __nv_half, nv_half;
typedef __bf16 __nv_bfloat16, nv_bfloat16;
typedef _Float16 __half2 __attribute__((ext_vector_type(2)));
typedef __bf16 __nv_bfloat162 __attribute__((ext_vector_type(2)));
typedef __half2 half2, __nv_half2, nv_half2;
typedef __nv_bfloat162 nv_bfloat162;

#define __ARITHMETIC(T, T2, name, result) \
  inline T __h##name(T a, T b) { return result; } \
  inline T __h##name##_rn(T a, T b) { return result; } \
  inline T __h##name##_sat(T a, T b) { return __saturatef(result); } \
  inline T2 __h##name##2(T2 a, T2 b) { return result; } \
  inline T2 __h##name##2_rn(T2 a, T2 b) { return result; } \
  inline T2 __h##name##2_sat(T2 a, T2 b) { return T2{__h##name##_sat(a.x, b.x), __h##name##_sat(a.y, b.y)}; }
#define __COMPARISON(T, T2, name, result) \
  inline bool __h##name(T a, T b) { return result; } \
  inline T2 __h##name##2(T2 a, T2 b) { return T2{(T)__h##name(a.x, b.x), (T)__h##name(a.y, b.y)}; } \
  inline bool __hb##name##2(T2 a, T2 b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); } \
  inline unsigned __h##name##2_mask(T2 a, T2 b) { return __h##name(a.x, b.x) * 0xffffu | __h##name(a.y, b.y) * 0xffff0000u; }
#define __FUNCTION(T, T2, name, function) \
  inline T h##name(T a) { return function((float)a); } \
  inline T2 h2##name(T2 a) { return T2{h##name(a.x), h##name(a.y)}; }

#define __NARROW_FLOAT(T, T2, name, plural, Raw, Raw2) \
  struct Raw { \
    unsigned short x; \
    Raw() = default; \
    constexpr Raw(unsigned short bits) : x(bits) {} \
    template <class U, class = std::enable_if_t<__is_same(U, T)>> Raw(U a) : x(__builtin_bit_cast(unsigned short, a)) {} \
    operator T() const { return __builtin_bit_cast(T, x); } \
  }; \
  struct alignas(4) Raw2 { \
    unsigned short x, y; \
    Raw2() = default; \
    constexpr Raw2(unsigned short low, unsigned short high) : x(low), y(high) {} \
    Raw2(T2 a) : x(__builtin_bit_cast(unsigned short, a.x)), y(__builtin_bit_cast(unsigned short, a.y)) {} \
    operator T2() const { return T2{__builtin_bit_cast(T, x), __builtin_bit_cast(T, y)}; } \
  }; \
  inline T2 make_##name##2(T x, T y) { return T2{x, y}; } \
  inline T2 __##plural##2##name##2(T x, T y) { return T2{x, y}; } \
  inline T2 __##name##2##name##2(T a) { return T2{a, a}; } \
  inline T2 __float2##name##2_rn(float a) { return T2{(T)a, (T)a}; } \
  inline T2 __floats2##name##2_rn(float x, float y) { return T2{(T)x, (T)y}; } \
  inline T2 __float22##name##2_rn(float2 a) { return T2{(T)a.x, (T)a.y}; } \
  inline float2 __##name##22float2(T2 a) { return float2{(float)a.x, (float)a.y}; } \
  inline float __low2float(T2 a) { return a.x; } \
  inline float __high2float(T2 a) { return a.y; } \
  inline T __low2##name(T2 a) { return a.x; } \
  inline T __high2##name(T2 a) { return a.y; } \
  inline T2 __low2##name##2(T2 a) { return T2{a.x, a.x}; } \
  inline T2 __high2##name##2(T2 a) { return T2{a.y, a.y}; } \
  inline T2 __lows2##name##2(T2 a, T2 b) { return T2{a.x, b.x}; } \
  inline T2 __highs2##name##2(T2 a, T2 b) { return T2{a.y, b.y}; } \
  inline T2 __lowhigh2highlow(T2 a) { return T2{a.y, a.x}; } \
  inline short __##name##_as_short(T a) { return __builtin_bit_cast(short, a); } \
  inline unsigned short __##name##_as_ushort(T a) { return __builtin_bit_cast(unsigned short, a); } \
  inline T __short_as_##name(short bits) { return __builtin_bit_cast(T, bits); } \
  inline T __ushort_as_##name(unsigned short bits) { return __builtin_bit_cast(T, bits); } \
  __ARITHMETIC(T, T2, add, a + b) __ARITHMETIC(T, T2, sub, a - b) __ARITHMETIC(T, T2, mul, a * b) \
  inline T __hdiv(T a, T b) { return a / b; } \
  inline T2 __h2div(T2 a, T2 b) { return a / b; } \
  inline T __hneg(T a) { return -a; } \
  inline T2 __hneg2(T2 a) { return -a; } \
  inline T __habs(T a) { return __generic_fabs(a); } \
  inline T2 __habs2(T2 a) { return __generic_fabs(a); } \
  inline T __hmax(T a, T b) { return __generic_fmax(a, b); } \
  inline T2 __hmax2(T2 a, T2 b) { return __generic_fmax(a, b); } \
  inline T __hmin(T a, T b) { return __generic_fmin(a, b); } \
  inline T2 __hmin2(T2 a, T2 b) { return __generic_fmin(a, b); } \
  inline T __hmax_nan(T a, T b) { return a != a || a > b ? a : b; } \
  inline T __hmin_nan(T a, T b) { return a != a || a < b ? a : b; } \
  inline T __hfma(T a, T b, T c) { return __generic_fma(a, b, c); } \
  inline T2 __hfma2(T2 a, T2 b, T2 c) { return __generic_fma(a, b, c); } \
  inline T __hfma_sat(T a, T b, T c) { return __saturatef(__hfma(a, b, c)); } \
  inline T __hfma_relu(T a, T b, T c) { return __hmax_nan(__hfma(a, b, c), (T)0); } \
  inline T2 __hfma2_relu(T2 a, T2 b, T2 c) { return T2{__hfma_relu(a.x, b.x, c.x), __hfma_relu(a.y, b.y, c.y)}; } \
  inline bool __hisnan(T a) { return a != a; } \
  inline int __hisinf(T a) { return __builtin_isinf(a) ? a > (T)0 ? 1 : -1 : 0; } \
  __COMPARISON(T, T2, eq, a == b) __COMPARISON(T, T2, ne, a < b || a > b) __COMPARISON(T, T2, neu, a != b) \
  __COMPARISON(T, T2, lt, a < b) __COMPARISON(T, T2, le, a <= b) __COMPARISON(T, T2, gt, a > b) __COMPARISON(T, T2, ge, a >= b) \
  inline bool __hequ(T a, T b) { return !(a < b || a > b); } \
  inline bool __hltu(T a, T b) { return !(a >= b); } \
  inline bool __hleu(T a, T b) { return !(a > b); } \
  inline bool __hgtu(T a, T b) { return !(a <= b); } \
  inline bool __hgeu(T a, T b) { return !(a < b); } \
  inline T2 __hmax2_nan(T2 a, T2 b) { return T2{__hmax_nan(a.x, b.x), __hmax_nan(a.y, b.y)}; } \
  inline T2 __hmin2_nan(T2 a, T2 b) { return T2{__hmin_nan(a.x, b.x), __hmin_nan(a.y, b.y)}; } \
  inline T2 __hfma2_sat(T2 a, T2 b, T2 c) { return T2{__hfma_sat(a.x, b.x, c.x), __hfma_sat(a.y, b.y, c.y)}; } \
  inline T2 __hcmadd(T2 a, T2 b, T2 c) { return T2{__hfma(-a.y, b.y, __hfma(a.x, b.x, c.x)), __hfma(a.x, b.y, __hfma(a.y, b.x, c.y))}; } \
  __FUNCTION(T, T2, exp, __expf) __FUNCTION(T, T2, exp2, __exp2f) __FUNCTION(T, T2, exp10, __exp10f) __FUNCTION(T, T2, log, __logf) \
  __FUNCTION(T, T2, log2, __log2f) __FUNCTION(T, T2, log10, __log10f) __FUNCTION(T, T2, sin, __sinf) __FUNCTION(T, T2, cos, __cosf) \
  __FUNCTION(T, T2, tanh, __tanhf) __FUNCTION(T, T2, sqrt, __sqrtf) __FUNCTION(T, T2, rsqrt, __rsqrtf) __FUNCTION(T, T2, rcp, __rcpf) \
  __FUNCTION(T, T2, floor, __generic_floor) __FUNCTION(T, T2, ceil, __generic_ceil) __FUNCTION(T, T2, trunc, __generic_trunc) \
  __FUNCTION(T, T2, rint, __generic_rint) __FUNCTION(T, T2, tanh_approx, __tanhf)

__NARROW_FLOAT(__half, __half2, half, halves, __half_raw, __half2_raw)
__NARROW_FLOAT(__nv_bfloat16, __nv_bfloat162, bfloat16, halves, __nv_bfloat16_raw, __nv_bfloat162_raw)
#undef __NARROW_FLOAT
#undef __FUNCTION
#undef __COMPARISON
#undef __ARITHMETIC

#define CUDART_INF_FP16 ((__half)__builtin_inff())
#define CUDART_MAX_NORMAL_FP16 ((__half)65504.0f)
#define CUDART_ZERO_FP16 ((__half)0.0f)
#define CUDART_ONE_FP16 ((__half)1.0f)
#define CUDART_INF_BF16 ((__nv_bfloat16)__builtin_inff())
#define CUDART_ZERO_BF16 ((__nv_bfloat16)0.0f)
#define CUDART_ONE_BF16 ((__nv_bfloat16)1.0f)

template <class T> constexpr bool __is_number = std::is_arithmetic_v<T> || std::__is_one_of<T, __half, __nv_bfloat16>;
template <class T> constexpr bool __is_pair = std::__is_one_of<T, __half2, __nv_bfloat162, float2, double2>;

// Floats of eight bits are stored and converted, and have no arithmetic.
typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

template <class T> unsigned __to_fp8(T x, bool clamps, __nv_fp8_interpretation_t as) {
  return as == __NV_E4M3 ? __encode_e4m3(x, clamps) : __encode_e5m2(x, clamps);
}
template <class T2> unsigned __to_fp8x2(T2 a, bool clamps, __nv_fp8_interpretation_t as) { return __to_fp8(a.x, clamps, as) | __to_fp8(a.y, clamps, as) << 8; }
inline float __from_fp8(unsigned char bits, __nv_fp8_interpretation_t as) { return as == __NV_E4M3 ? __decode_e4m3(bits) : __decode_e5m2(bits); }

#define __ENCODING(name, T, pair, T2) \
  inline unsigned char __nv_cvt_##name##_to_fp8(T x, __nv_saturation_t clamps, __nv_fp8_interpretation_t as) { return __to_fp8(x, clamps, as); } \
  inline unsigned short __nv_cvt_##pair##_to_fp8x2(T2 a, __nv_saturation_t clamps, __nv_fp8_interpretation_t as) { return __to_fp8x2(a, clamps, as); }
__ENCODING(float, float, float2, float2)
__ENCODING(double, double, double2, double2)
__ENCODING(halfraw, __half, halfraw2, __half2)
__ENCODING(bfloat16raw, __nv_bfloat16, bfloat16raw2, __nv_bfloat162)
#undef __ENCODING
inline __half_raw __nv_cvt_fp8_to_halfraw(unsigned char bits, __nv_fp8_interpretation_t as) { return (__half)__from_fp8(bits, as); }
inline __half2_raw __nv_cvt_fp8x2_to_halfraw2(unsigned short bits, __nv_fp8_interpretation_t as) {
  return __floats2half2_rn(__from_fp8(bits, as), __from_fp8(bits >> 8, as));
}

#define __FP8(format, as) \
  struct __nv_fp8_##format { \
    __nv_fp8_storage_t __x; \
    __nv_fp8_##format() = default; \
    template <class T, class = std::enable_if_t<__is_number<T>>> explicit __nv_fp8_##format(T x) : __x(__to_fp8(x, true, as)) {} \
    template <class T, class = std::enable_if_t<__is_number<T>>> explicit operator T() const { return (T)__from_fp8(__x, as); } \
  }; \
  struct __nv_fp8x2_##format { \
    __nv_fp8x2_storage_t __x; \
    __nv_fp8x2_##format() = default; \
    template <class T2, class = std::enable_if_t<__is_pair<T2>>> explicit __nv_fp8x2_##format(T2 a) : __x(__to_fp8x2(a, true, as)) {} \
    explicit operator float2() const { return float2{__from_fp8(__x, as), __from_fp8(__x >> 8, as)}; } \
    explicit operator __half2() const { return __floats2half2_rn(__from_fp8(__x, as), __from_fp8(__x >> 8, as)); } \
  }; \
  struct __nv_fp8x4_##format { \
    __nv_fp8x4_storage_t __x; \
    __nv_fp8x4_##format() = default; \
    template <class T2> __nv_fp8x4_##format(T2 low, T2 high) : __x(__to_fp8x2(low, true, as) | __to_fp8x2(high, true, as) << 16) {} \
    explicit __nv_fp8x4_##format(float4 a) : __nv_fp8x4_##format(float2{a.x, a.y}, float2{a.z, a.w}) {} \
    explicit operator float4() const { \
      return float4{__from_fp8(__x, as), __from_fp8(__x >> 8, as), __from_fp8(__x >> 16, as), __from_fp8(__x >> 24, as)}; \
    } \
  };
__FP8(e4m3, __NV_E4M3)
__FP8(e5m2, __NV_E5M2)
#undef __FP8
