#define M_E 2.718281828459045
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.4342944819032518
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_PI 3.141592653589793
#define M_PI_2 1.5707963267948966
#define M_PI_4 0.7853981633974483
#define M_1_PI 0.3183098861837907
#define M_2_PI 0.6366197723675814
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 0.7071067811865476
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define HUGE_VALF __builtin_inff()
#define HUGE_VAL ((double)__builtin_inff())
#define MAXFLOAT 0x1.fffffep127f
#define FP_ILOGB0 (-2147483647 - 1)
#define FP_ILOGBNAN 2147483647
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#if !defined(__cplusplus) && !defined(__OPENCL_C_VERSION__)
#define fpclassify(x) ({ __typeof__(x) __number = (x); isnan(__number) ? 0 : isinf(__number) ? 1 : __number == 0 ? 2 : isnormal(__number) ? 4 : 3; })
#endif
/* C++'s overloads */
#if defined(__cplusplus) && !defined(__CUDACC__) && !defined(__HIPCC__)
using namespace __math;
#endif
