// What a benchmark's own code uses around its loops: <memory>, <chrono> and <random>.
namespace std {
// Like a vector, it never frees. Whatever would copy it is a move, in a valid program.
template <class T> struct unique_ptr {
  typedef remove_extent_t<T> element_type;
  element_type *__data;
  unique_ptr(nullptr_t = nullptr) : __data(nullptr) {}
  explicit unique_ptr(element_type *owned) : __data(owned) {
    static_assert(!__needs_destruction(element_type), "the destructor of what a unique_ptr owns is not supported");
  }
  unique_ptr(const unique_ptr &other) : __data(((unique_ptr &)other).release()) {}
  unique_ptr &operator=(const unique_ptr &other) { return __data = ((unique_ptr &)other).release(), *this; }
  element_type *get() const { return __data; }
  element_type *operator->() const { return __data; }
  element_type &operator*() const { return *__data; }
  element_type &operator[](size_t i) const { return __data[i]; }
  explicit operator bool() const { return __data; }
  element_type *release() { return std::exchange(__data, nullptr); }
  void reset(element_type *owned = nullptr) { __data = owned; }
};
template <class T, class... Args> unique_ptr<T> make_unique(const Args &...args) {
  if constexpr (is_array_v<T>) return unique_ptr<T>(vector<remove_extent_t<T>>(args...).data());
  else return unique_ptr<T>(new T(args...));
}

// A copy of the callable lies on the heap, and lambdas that know its type call it and copy it.
template <class Signature> struct function;
template <class Result, class... Args> struct function<Result(Args...)> {
  void *__held = nullptr;
  Result (*__call)(void *, Args...) = nullptr;
  void *(*__copy)(void *) = nullptr;
  function(nullptr_t = nullptr) {}
  template <class F, class = invoke_result_t<F &, Args...>> function(F f) : __held(new F(f)) {
    __call = [](void *held, Args... args) -> Result { return (Result)(*(F *)held)(args...); };
    __copy = [](void *held) -> void * { return new F(*(F *)held); };
  }
  function(const function &other) { *this = other; }
  function &operator=(const function &other) {
    return __held = other ? other.__copy(other.__held) : nullptr, __call = other.__call, __copy = other.__copy, *this;
  }
  explicit operator bool() const { return __held; }
  Result operator()(Args... args) const { return __call(__held, args...); }
};

struct nullopt_t {};
constexpr nullopt_t nullopt = {};
template <class T> struct optional {
  T __value{};
  bool __present = false;
  constexpr optional() {}
  constexpr optional(nullopt_t) {}
  constexpr optional(const T &value) : __value(value), __present(true) {}
  constexpr bool has_value() const { return __present; }
  constexpr explicit operator bool() const { return __present; }
  constexpr T &operator*() const { return (T &)__value; }
  constexpr T *operator->() const { return (T *)&__value; }
  constexpr T &value() const { __builtin_assert(__present); return **this; }
  constexpr T value_or(T other) const { return __present ? __value : other; }
  constexpr void reset() { __present = false; }
};

template <long Above, long Below = 1> struct ratio { static constexpr long num = Above, den = Below; };
typedef ratio<1, 1000> milli;
typedef ratio<1, 1000000> micro;
typedef ratio<1, 1000000000> nano;

namespace chrono {
template <class T, class Unit = ratio<1>> struct duration {
  typedef T rep;
  typedef Unit period;
  T __count;
  constexpr duration(T count = 0) : __count(count) {}
  template <class U, class From> constexpr duration(duration<U, From> other) : __count(__converted<common_type_t<T, U, long>, From>(other.__count)) {}
  template <class U, class From> static constexpr U __converted(U count) {
    constexpr long above = From::num * Unit::den, below = From::den * Unit::num, common = std::gcd(above, below);
    return count * (above / common) / (below / common);
  }
  constexpr T count() const { return __count; }
  constexpr duration operator+(duration other) const { return __count + other.__count; }
  constexpr duration operator-(duration other) const { return __count - other.__count; }
  constexpr duration &operator+=(duration other) { return __count += other.__count, *this; }
};
typedef duration<long> seconds;
typedef duration<long, milli> milliseconds;
typedef duration<long, micro> microseconds;
typedef duration<long, nano> nanoseconds;
template <class To, class From> constexpr To duration_cast(From from) { return To(from); }

struct steady_clock {
  struct time_point {
    nanoseconds __since;
    nanoseconds time_since_epoch() const { return __since; }
    nanoseconds operator-(time_point other) const { return __since - other.__since; }
  };
  static time_point now() {
    struct timespec time;
    return ::clock_gettime(1, &time), time_point{nanoseconds(time.tv_sec * 1000000000 + time.tv_nsec)};
  }
};
typedef steady_clock high_resolution_clock, system_clock;
template <class Clock> using time_point = typename Clock::time_point;
} // namespace chrono

// Matsumoto and Nishimura's Mersenne Twister, with the uniform distributions as libstdc++ draws them.
struct mt19937 {
  typedef unsigned long result_type;
  unsigned __words[624];
  int __next;
  explicit mt19937(unsigned start = 5489) { seed(start); }
  void seed(unsigned x) {
    __next = 0;
    for (int i = 0; i < 624; i++) __words[i] = x, x = 1812433253u * (x ^ x >> 30) + i + 1;
  }
  result_type operator()() {
    unsigned joined = (__words[__next] & 0x80000000u) | (__words[(__next + 1) % 624] & 0x7fffffffu);
    unsigned x = __words[__next] = __words[(__next + 397) % 624] ^ joined >> 1 ^ (joined & 1) * 0x9908b0dfu;
    __next = (__next + 1) % 624;
    x ^= x >> 11, x ^= x << 7 & 0x9d2c5680u, x ^= x << 15 & 0xefc60000u;
    return x ^ x >> 18;
  }
};
struct random_device { unsigned operator()(); };

template <class T = double> struct uniform_real_distribution {
  T __low, __high;
  explicit uniform_real_distribution(T low = 0, T high = 1) : __low(low), __high(high) {}
  T operator()(mt19937 &source) const {
    T x = source() * (T)0x1p-32;
    if constexpr (sizeof(T) > 4) x = (x + source()) * 0x1p-32;
    return std::min(x, 1 - numeric_limits<T>::epsilon() / 2) * (__high - __low) + __low;
  }
};
// Marsaglia's polar method, which makes two numbers at a time.
template <class T = double> struct normal_distribution {
  T __mean, __deviation, __spare = 0;
  bool __has_spare = false;
  explicit normal_distribution(T mean = 0, T deviation = 1) : __mean(mean), __deviation(deviation) {}
  T operator()(mt19937 &source) {
    if (std::exchange(__has_spare, !__has_spare)) return __spare * __deviation + __mean;
    uniform_real_distribution<T> unit;
    T x, y, square;
    do x = 2 * unit(source) - 1, y = 2 * unit(source) - 1, square = x * x + y * y; while (square > 1 || square == 0);
    T scale = std::sqrt(-2 * std::log(square) / square);
    return __spare = x * scale, y * scale * __deviation + __mean;
  }
};
template <class T = int> struct uniform_int_distribution {
  static_assert(sizeof(T) <= 4, "only integers of up to 32 bits are drawn");
  T __low, __high;
  explicit uniform_int_distribution(T low = 0, T high = numeric_limits<T>::max()) : __low(low), __high(high) {}
  T operator()(mt19937 &source) const {
    unsigned long count = (long)__high - __low + 1, scaled;
    do scaled = source() * count; while ((unsigned)scaled < (1UL << 32) % count);
    return __low + (long)(scaled >> 32);
  }
};
} // namespace std
