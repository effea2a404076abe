// The small parts of other libraries that kernels use most: cuComplex, Thrust's functors, and PyTorch's accessors.
#define __COMPLEX(Name, T, T2, f) \
  typedef T2 Name; \
  inline T2 make_##Name(T re, T im) { return T2{re, im}; } \
  inline T cuCreal##f(T2 z) { return z.x; } \
  inline T cuCimag##f(T2 z) { return z.y; } \
  inline T cuCabs##f(T2 z) { return __generic_hypot(z.x, z.y); } \
  inline T2 cuConj##f(T2 z) { return T2{z.x, -z.y}; } \
  inline T2 cuCadd##f(T2 a, T2 b) { return T2{a.x + b.x, a.y + b.y}; } \
  inline T2 cuCsub##f(T2 a, T2 b) { return T2{a.x - b.x, a.y - b.y}; } \
  inline T2 cuCmul##f(T2 a, T2 b) { return T2{a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; } \
  inline T2 cuCfma##f(T2 a, T2 b, T2 c) { return T2{a.x * b.x + c.x - a.y * b.y, a.x * b.y + c.y + a.y * b.x}; } \
  inline T2 cuCdiv##f(T2 a, T2 b) { \
    T scale = 1 / (__generic_fabs(b.x) + __generic_fabs(b.y)), x = b.x * scale, y = b.y * scale, inverse = 1 / (x * x + y * y); \
    return T2{(a.x * scale * x + a.y * scale * y) * inverse, (a.y * scale * x - a.x * scale * y) * inverse}; \
  }
__COMPLEX(cuFloatComplex, float, float2, f)
__COMPLEX(cuDoubleComplex, double, double2, )
#undef __COMPLEX
typedef float2 cuComplex, cufftComplex;
typedef double2 cufftDoubleComplex;
typedef float cufftReal;
typedef double cufftDoubleReal;
inline float2 make_cuComplex(float re, float im) { return float2{re, im}; }

namespace thrust {
using std::complex; using std::conj; using std::norm; using std::abs; using std::pair; using std::make_pair; using std::swap;
using std::min; using std::max; using std::plus; using std::multiplies; using cuda::maximum; using cuda::minimum;
} // namespace thrust

namespace c10 {
typedef __half Half;
typedef __nv_bfloat16 BFloat16;
using std::complex;
enum class ScalarType { Byte, Char, Short, Int, Long, Half, Float, Double, Bool = 11, BFloat16 = 15 };
constexpr ScalarType kHalf = ScalarType::Half, kFloat = ScalarType::Float, kBool = ScalarType::Bool, kBFloat16 = ScalarType::BFloat16;
template <ScalarType Tag> struct __Scalar {};
template <> struct __Scalar<kHalf> { typedef Half type; };
template <> struct __Scalar<kBool> { typedef bool type; };
template <> struct __Scalar<kBFloat16> { typedef BFloat16 type; };
} // namespace c10

namespace at {
using namespace c10;
template <class T> struct numeric_limits : std::numeric_limits<T> {
  typedef std::numeric_limits<T> __Of;
  static constexpr T lower_bound() { return __Of::has_infinity ? -__Of::infinity() : __Of::lowest(); }
  static constexpr T upper_bound() { return __Of::has_infinity ? __Of::infinity() : __Of::max(); }
};
template <class T> struct DefaultPtrTraits { typedef T *PtrType; };
template <class T> struct RestrictPtrTraits { typedef T *__restrict__ PtrType; };
template <class T> using opmath_type = std::conditional_t<__is_same(T, Half) || __is_same(T, BFloat16), float, T>;
template <class T, bool OnDevice> using acc_type = std::conditional_t<std::is_integral_v<T>, long, opmath_type<T>>;

#define __ACCESSOR \
  T *data() const { return data_; } \
  Index size(Index i) const { return sizes_[i]; } \
  Index stride(Index i) const { return strides_[i]; } \
  decltype(auto) operator[](Index i) const { \
    if constexpr (N == 1) return data_[i * strides_[0]]; \
    else return TensorAccessor<T, N - 1, Traits, Index>{data_ + i * strides_[0], sizes_ + 1, strides_ + 1}; \
  }
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits, class Index = long> struct TensorAccessor {
  T *data_;
  const Index *sizes_, *strides_;
  __ACCESSOR
};
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits, class Index = long> struct GenericPackedTensorAccessor {
  T *data_;
  Index sizes_[N], strides_[N];
  __ACCESSOR
};
#undef __ACCESSOR
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits> using PackedTensorAccessor32 = GenericPackedTensorAccessor<T, N, Traits, int>;
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits> using PackedTensorAccessor64 = GenericPackedTensorAccessor<T, N, Traits, long>;
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits, class Index = long>
using PackedTensorAccessor = GenericPackedTensorAccessor<T, N, Traits, Index>;
} // namespace at

namespace torch { using namespace at; }
template <class T, class U> T gpuAtomicAdd(T *place, U value) { return __builtin_atomicAdd(place, value); }
template <class T, class U> void gpuAtomicAddNoReturn(T *place, U value) { __builtin_atomicAdd(place, value); }
#define __SHUFFLE(name, builtin) \
  template <class T> T name(T value, int lane, int width = warpSize, __Lanes mask = ~(__Lanes)0) { return builtin(mask, value, lane, width); }
__SHUFFLE(WARP_SHFL, __shfl_sync) __SHUFFLE(WARP_SHFL_XOR, __shfl_xor_sync) __SHUFFLE(WARP_SHFL_UP, __shfl_up_sync) __SHUFFLE(WARP_SHFL_DOWN, __shfl_down_sync)
#undef __SHUFFLE
constexpr int C10_WARP_SIZE = warpSize;
#define C10_DEVICE __device__
#define C10_HOST_DEVICE __host__ __device__
#define C10_LAUNCH_BOUNDS_1 __launch_bounds__
#define C10_LAUNCH_BOUNDS_2 __launch_bounds__
