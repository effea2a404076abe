// <type_traits> and <limits>.
namespace std {
using ::size_t;
using ::ptrdiff_t;
typedef decltype(nullptr) nullptr_t;

template <class T, T V> struct integral_constant {
  static constexpr T value = V;
  typedef T value_type;
  typedef integral_constant type;
  constexpr operator T() const { return V; }
  constexpr T operator()() const { return V; }
};
template <bool B> using bool_constant = integral_constant<bool, B>;
typedef bool_constant<true> true_type;
typedef bool_constant<false> false_type;
template <class...> using void_t = void;
template <class T> T &&declval();

template <bool, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { typedef T type; };
template <bool B, class T = void> using enable_if_t = typename enable_if<B, T>::type;
template <bool, class T, class F> struct conditional { typedef T type; };
template <class T, class F> struct conditional<false, T, F> { typedef F type; };
template <bool B, class T, class F> using conditional_t = typename conditional<B, T, F>::type;

#define __TRANSFORM(name, ...) \
  template <class T> struct name { typedef __VA_ARGS__ type; }; \
  template <class T> using name##_t = typename name<T>::type;
#define __PROPERTY(name, ...) \
  template <class T> struct name : bool_constant<(__VA_ARGS__)> {}; \
  template <class T> constexpr bool name##_v = name<T>::value;
#define __RELATION(name, ...) \
  template <class T, class U> struct name : bool_constant<(__VA_ARGS__)> {}; \
  template <class T, class U> constexpr bool name##_v = name<T, U>::value;

__TRANSFORM(type_identity, T)
__TRANSFORM(remove_const, T)
template <class T> struct remove_const<const T> { typedef T type; };
__TRANSFORM(remove_volatile, T)
template <class T> struct remove_volatile<volatile T> { typedef T type; };
__TRANSFORM(remove_cv, remove_const_t<remove_volatile_t<T>>)
__TRANSFORM(remove_reference, T)
template <class T> struct remove_reference<T &> { typedef T type; };
template <class T> struct remove_reference<T &&> { typedef T type; };
__TRANSFORM(remove_cvref, remove_cv_t<remove_reference_t<T>>)
__TRANSFORM(remove_pointer, T)
template <class T> struct remove_pointer<T *> { typedef T type; };
template <class T> struct remove_pointer<T *const> { typedef T type; };
__TRANSFORM(remove_extent, T)
template <class T, size_t N> struct remove_extent<T[N]> { typedef T type; };
template <class T> struct remove_extent<T[]> { typedef T type; };
__TRANSFORM(remove_all_extents, T)
template <class T, size_t N> struct remove_all_extents<T[N]> : remove_all_extents<T> {};
__TRANSFORM(add_const, const T)
__TRANSFORM(add_pointer, remove_reference_t<T> *)
__TRANSFORM(add_lvalue_reference, T &)
__TRANSFORM(underlying_type, __underlying_type(T))

template <class T, class... Us> constexpr bool __is_one_of = (__is_same(remove_cv_t<T>, Us) || ...);
template <class T, class Of> constexpr bool __is_just = __is_same(remove_cv_t<T>, Of);

__RELATION(is_same, __is_same(T, U))
__RELATION(is_base_of, __is_base_of(T, U))
__RELATION(is_convertible, __is_convertible(T, U))
__PROPERTY(is_void, __is_just<T, void>)
__PROPERTY(is_null_pointer, __is_just<T, nullptr_t>)
__PROPERTY(is_floating_point, __is_one_of<T, float, double, long double>)
__PROPERTY(is_unsigned, __is_one_of<T, bool, unsigned char, unsigned short, unsigned, unsigned long, unsigned long long>)
__PROPERTY(is_signed, is_floating_point_v<T> || __is_one_of<T, char, signed char, short, int, long, long long>)
__PROPERTY(is_arithmetic, is_signed_v<T> || is_unsigned_v<T>)
__PROPERTY(is_integral, is_arithmetic_v<T> && !is_floating_point_v<T>)
__PROPERTY(is_fundamental, is_arithmetic_v<T> || is_void_v<T> || is_null_pointer_v<T>)
__PROPERTY(is_const, !__is_same(T, remove_const_t<T>))
__PROPERTY(is_volatile, !__is_same(T, remove_volatile_t<T>))
__PROPERTY(is_reference, !__is_same(T, remove_reference_t<T>))
__PROPERTY(is_lvalue_reference, false)
template <class T> struct is_lvalue_reference<T &> : true_type {};
__PROPERTY(is_rvalue_reference, is_reference_v<T> && !is_lvalue_reference_v<T>)
__PROPERTY(is_pointer, !__is_just<T, remove_pointer_t<remove_cv_t<T>>>)
__PROPERTY(is_array, !__is_same(T, remove_extent_t<T>))
__PROPERTY(is_class, __is_class(T))
__PROPERTY(is_union, __is_union(T))
__PROPERTY(is_enum, __is_enum(T))
__PROPERTY(is_function, __is_function(T))
__PROPERTY(is_empty, __is_empty(T))
__PROPERTY(is_scalar, is_arithmetic_v<T> || is_pointer_v<T> || is_enum_v<T>)
__PROPERTY(is_trivially_copyable, __is_trivially_copyable(T))

template <class T> struct alignment_of : integral_constant<size_t, alignof(T)> {};
template <class T> constexpr size_t alignment_of_v = alignof(T);
template <class T> struct rank : integral_constant<size_t, 0> {};
template <class T, size_t N> struct rank<T[N]> : integral_constant<size_t, 1 + rank<T>::value> {};
template <class T> constexpr size_t rank_v = rank<T>::value;
template <class T, unsigned D = 0> struct extent : integral_constant<size_t, 0> {};
template <class T, size_t N, unsigned D> struct extent<T[N], D> : integral_constant<size_t, D == 0 ? N : extent<T, D - 1>::value> {};
template <class T, unsigned D = 0> constexpr size_t extent_v = extent<T, D>::value;
template <class... Bs> struct conjunction : bool_constant<(Bs::value && ...)> {};
template <class... Bs> struct disjunction : bool_constant<(Bs::value || ...)> {};
template <class... Bs> constexpr bool conjunction_v = conjunction<Bs...>::value;
template <class... Bs> constexpr bool disjunction_v = disjunction<Bs...>::value;
__PROPERTY(negation, !T::value)

__TRANSFORM(decay, conditional_t<is_array_v<remove_reference_t<T>>, remove_extent_t<remove_reference_t<T>> *, remove_cvref_t<T>>)
__TRANSFORM(make_signed, conditional_t<sizeof(T) == 1, signed char, conditional_t<sizeof(T) == 2, short, conditional_t<sizeof(T) == 4, int,
    conditional_t<__is_one_of<T, long long, unsigned long long>, long long, long>>>>)
__TRANSFORM(make_unsigned, conditional_t<sizeof(T) == 1, unsigned char, conditional_t<sizeof(T) == 2, unsigned short,
    conditional_t<sizeof(T) == 4, unsigned, conditional_t<__is_one_of<T, long long, unsigned long long>, unsigned long long, unsigned long>>>>)

template <class T, class... Rest> struct common_type { typedef decay_t<T> type; };
template <class T, class U, class... Rest> struct common_type<T, U, Rest...> {
  typedef typename common_type<decltype(true ? declval<T>() : declval<U>()), Rest...>::type type;
};
template <class... Ts> using common_type_t = typename common_type<Ts...>::type;
template <class F, class... Args> struct invoke_result { typedef decltype(declval<F>()(declval<Args>()...)) type; };
template <class F, class... Args> using invoke_result_t = typename invoke_result<F, Args...>::type;
template <class, class F, class... Args> struct __Invocable : false_type {};
template <class F, class... Args> struct __Invocable<void_t<invoke_result_t<F, Args...>>, F, Args...> : true_type {};
template <class F, class... Args> struct is_invocable : __Invocable<void, F, Args...> {};
template <class F, class... Args> constexpr bool is_invocable_v = is_invocable<F, Args...>::value;
template <size_t Size, size_t Align = 16> struct aligned_storage { struct alignas(Align) type { unsigned char __bytes[Size]; }; };
template <size_t Size, size_t Align = 16> using aligned_storage_t = typename aligned_storage<Size, Align>::type;

#undef __TRANSFORM
#undef __PROPERTY
#undef __RELATION

template <class T> struct numeric_limits {
  static constexpr bool is_specialized = is_integral_v<T>, is_integer = is_specialized, is_exact = is_specialized, is_signed = is_signed_v<T>;
  static constexpr bool has_infinity = false, has_quiet_NaN = false, is_iec559 = false;
  static constexpr int radix = 2, digits = __is_just<T, bool> ? 1 : 8 * (int)sizeof(T) - is_signed, digits10 = digits * 643 / 2136;
  static constexpr T max() { return (T)(~0ULL >> (64 - digits)); }
  static constexpr T min() { return (T)(is_signed ? ~0ULL << (digits & 63) : 0); }
  static constexpr T lowest() { return min(); }
  static constexpr T epsilon() { return 0; }
  static constexpr T infinity() { return 0; }
  static constexpr T quiet_NaN() { return 0; }
};
template <class T> struct numeric_limits<const T> : numeric_limits<T> {};

#define __FLOAT_LIMITS(T, bits, exponent, largest, smallest, step) \
  template <> struct numeric_limits<T> { \
    static constexpr bool is_specialized = true, is_integer = false, is_exact = false, is_signed = true; \
    static constexpr bool has_infinity = true, has_quiet_NaN = true, is_iec559 = true; \
    static constexpr int radix = 2, digits = bits, digits10 = (bits - 1) * 643 / 2136, max_digits10 = 2 + bits * 643 / 2136; \
    static constexpr int max_exponent = exponent, min_exponent = 3 - exponent; \
    static constexpr T max() { return largest; } \
    static constexpr T min() { return smallest; } \
    static constexpr T lowest() { return -largest; } \
    static constexpr T epsilon() { return step; } \
    static constexpr T denorm_min() { return smallest * step; } \
    static constexpr T infinity() { return __builtin_inff(); } \
    static constexpr T quiet_NaN() { return __builtin_nanf(""); } \
    static constexpr T signaling_NaN() { return __builtin_nanf(""); } \
  };
__FLOAT_LIMITS(float, 24, 128, 0x1.fffffep127f, 0x1p-126f, 0x1p-23f)
__FLOAT_LIMITS(double, 53, 1024, 0x1.fffffffffffffp1023, 0x1p-1022, 0x1p-52)
__FLOAT_LIMITS(_Float16, 11, 16, 65504.0f, 0x1p-14f, 0x1p-10f)
__FLOAT_LIMITS(__bf16, 8, 128, 0x1.fep127f, 0x1p-126f, 0x1p-7f)
#undef __FLOAT_LIMITS
} // namespace std
