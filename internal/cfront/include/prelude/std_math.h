// <cmath>, <numbers> and <complex>. The overloads have a namespace of their own because <math.h> makes them global.
namespace __math {
template <class T> using __if_integer = std::enable_if_t<std::is_integral_v<T>, double>;
template <class A, class B> using __if_mixed =
    std::enable_if_t<std::is_arithmetic_v<A> && std::is_arithmetic_v<B> && !(__is_same(A, B) && std::is_floating_point_v<A>), double>;

#define __UNARY(name) \
  constexpr float name(float x) { return __generic_##name(x); } \
  constexpr double name(double x) { return __generic_##name(x); } \
  template <class T> constexpr __if_integer<T> name(T x) { return __generic_##name((double)x); }
#define __BINARY(name) \
  constexpr float name(float x, float y) { return __generic_##name(x, y); } \
  constexpr double name(double x, double y) { return __generic_##name(x, y); } \
  template <class A, class B> constexpr __if_mixed<A, B> name(A x, B y) { return __generic_##name((double)x, (double)y); }
#define __ALL_UNARY(X) \
  X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atanh) X(cbrt) X(ceil) X(cos) X(cosh) X(erf) X(erfc) X(exp) X(exp2) X(expm1) X(fabs) \
  X(floor) X(lgamma) X(log) X(log10) X(log1p) X(log2) X(logb) X(nearbyint) X(rint) X(round) X(sin) X(sinh) X(sqrt) X(tan) X(tanh) \
  X(tgamma) X(trunc)
#define __ALL_BINARY(X) X(atan2) X(copysign) X(fdim) X(fmax) X(fmin) X(fmod) X(hypot) X(nextafter) X(pow) X(remainder)
__ALL_UNARY(__UNARY)
__ALL_BINARY(__BINARY)

constexpr int abs(int x) { return __builtin_abs(x); }
constexpr long abs(long x) { return __builtin_labs(x); }
constexpr long long abs(long long x) { return __builtin_labs(x); }
constexpr float abs(float x) { return __generic_fabs(x); }
constexpr double abs(double x) { return __generic_fabs(x); }
constexpr float fma(float x, float y, float z) { return __generic_fma(x, y, z); }
constexpr double fma(double x, double y, double z) { return __generic_fma(x, y, z); }
constexpr float ldexp(float x, int n) { return __generic_ldexp(x, n); }
constexpr double ldexp(double x, int n) { return __generic_ldexp(x, n); }
} // namespace __math

namespace std {
#undef __UNARY
#undef __BINARY
#define __UNARY(name) using __math::name; constexpr float name##f(float x) { return __generic_##name(x); }
#define __BINARY(name) using __math::name; constexpr float name##f(float x, float y) { return __generic_##name(x, y); }
__ALL_UNARY(__UNARY)
__ALL_BINARY(__BINARY)
using __math::abs;
using __math::fma;
using __math::ldexp;
#undef __UNARY
#undef __BINARY
#undef __ALL_UNARY
#undef __ALL_BINARY

template <class T> bool isnan(T x) { return __builtin_isnan(x); }
template <class T> bool isinf(T x) { return __builtin_isinf(x); }
template <class T> bool isfinite(T x) { return __builtin_isfinite(x); }
template <class T> bool isnormal(T x) { return __builtin_isnormal(x); }
template <class T> bool signbit(T x) { return __builtin_signbit(x); }
template <class T> long lround(T x) { return __generic_lround(x); }
template <class T> long lrint(T x) { return __generic_lrint(x); }
template <class T> long long llround(T x) { return __generic_lround(x); }
template <class T> long long llrint(T x) { return __generic_lrint(x); }
template <class T> int ilogb(T x) { return __generic_ilogb(x); }
template <class T> T frexp(T x, int *exponent) { return __generic_frexp(x, exponent); }
template <class T> T modf(T x, T *whole) { return __generic_modf(x, whole); }
template <class T> T hypot(T x, T y, T z) { return __generic_hypot(__generic_hypot(x, y), z); }
template <class T> constexpr T lerp(T a, T b, T t) { return t == 1 ? b : a + t * (b - a); }
inline float fmaf(float x, float y, float z) { return __generic_fma(x, y, z); }
inline long labs(long x) { return __builtin_labs(x); }

namespace numbers {
template <class T> constexpr T pi_v = (T)3.141592653589793;
template <class T> constexpr T e_v = (T)2.718281828459045;
constexpr double pi = 3.141592653589793, e = 2.718281828459045, sqrt2 = 1.4142135623730951, ln2 = 0.6931471805599453;
} // namespace numbers

// Products and quotients follow the textbook, as under -fcx-limited-range.
template <class T> struct complex {
  typedef T value_type;
  T __re, __im;
  constexpr complex(T re = 0, T im = 0) : __re(re), __im(im) {}
  template <class U> constexpr complex(const complex<U> &z) : __re(z.__re), __im(z.__im) {}
  constexpr T real() const { return __re; }
  constexpr T imag() const { return __im; }
  constexpr void real(T x) { __re = x; }
  constexpr void imag(T x) { __im = x; }
  constexpr complex operator-() const { return complex(-__re, -__im); }
  template <class U> constexpr complex &operator+=(U z) { return *this = *this + z; }
  template <class U> constexpr complex &operator-=(U z) { return *this = *this - z; }
  template <class U> constexpr complex &operator*=(U z) { return *this = *this * z; }
  template <class U> constexpr complex &operator/=(U z) { return *this = *this / z; }
};
template <class T> constexpr T real(complex<T> z) { return z.__re; }
template <class T> constexpr T imag(complex<T> z) { return z.__im; }
template <class T> constexpr T norm(complex<T> z) { return z.__re * z.__re + z.__im * z.__im; }
template <class T> constexpr complex<T> conj(complex<T> z) { return complex<T>(z.__re, -z.__im); }
template <class T> T abs(complex<T> z) { return __generic_hypot(z.__re, z.__im); }
template <class T> T arg(complex<T> z) { return __generic_atan2(z.__im, z.__re); }
template <class T> complex<T> polar(T length, T angle = 0) { return complex<T>(length * __generic_cos(angle), length * __generic_sin(angle)); }
template <class T> complex<T> exp(complex<T> z) { return polar(__generic_exp(z.__re), z.__im); }
template <class T> complex<T> log(complex<T> z) { return complex<T>(__generic_log(abs(z)), arg(z)); }
template <class T> complex<T> sqrt(complex<T> z) {
  T large = __generic_sqrt((abs(z) + __generic_fabs(z.__re)) / 2), small = large == 0 ? 0 : __generic_fabs(z.__im) / (2 * large);
  return complex<T>(z.__re < 0 ? small : large, __generic_copysign(z.__re < 0 ? large : small, z.__im));
}
template <class T> complex<T> sin(complex<T> z) { return complex<T>(sin(z.__re) * cosh(z.__im), cos(z.__re) * sinh(z.__im)); }
template <class T> complex<T> cos(complex<T> z) { return complex<T>(cos(z.__re) * cosh(z.__im), -sin(z.__re) * sinh(z.__im)); }
template <class T, class U> complex<T> pow(complex<T> z, U y) { return norm(z) == 0 ? z : exp(log(z) * y); }

#define __OPERATOR(op, A, B, re, im) \
  template <class T> constexpr complex<T> operator op(A a, B b) { return complex<T>(re, im); }
__OPERATOR(+, complex<T>, complex<T>, a.__re + b.__re, a.__im + b.__im)
__OPERATOR(-, complex<T>, complex<T>, a.__re - b.__re, a.__im - b.__im)
__OPERATOR(*, complex<T>, complex<T>, a.__re * b.__re - a.__im * b.__im, a.__re * b.__im + a.__im * b.__re)
__OPERATOR(/, complex<T>, complex<T>, (a.__re * b.__re + a.__im * b.__im) / norm(b), (a.__im * b.__re - a.__re * b.__im) / norm(b))
__OPERATOR(+, complex<T>, type_identity_t<T>, a.__re + b, a.__im)
__OPERATOR(-, complex<T>, type_identity_t<T>, a.__re - b, a.__im)
__OPERATOR(*, complex<T>, type_identity_t<T>, a.__re * b, a.__im * b)
__OPERATOR(/, complex<T>, type_identity_t<T>, a.__re / b, a.__im / b)
__OPERATOR(+, type_identity_t<T>, complex<T>, a + b.__re, b.__im)
__OPERATOR(-, type_identity_t<T>, complex<T>, a - b.__re, -b.__im)
__OPERATOR(*, type_identity_t<T>, complex<T>, a * b.__re, a * b.__im)
__OPERATOR(/, type_identity_t<T>, complex<T>, a * b.__re / norm(b), -a * b.__im / norm(b))
#undef __OPERATOR
template <class T> constexpr bool operator==(complex<T> a, complex<T> b) { return a.__re == b.__re && a.__im == b.__im; }
template <class T> constexpr bool operator!=(complex<T> a, complex<T> b) { return !(a == b); }
template <class T> constexpr bool operator==(complex<T> a, type_identity_t<T> b) { return a == complex<T>(b); }
template <class T> constexpr bool operator!=(complex<T> a, type_identity_t<T> b) { return !(a == b); }
} // namespace std
