#include <cstdio>
#include <cstdint>
#include <type_traits>
#include <utility>

#define SHOW(x) printf("%d: %.17g\n", __LINE__, (double)(x))

template <class T> int kind(T) { return 0; }
template <class T> int kind(T *) { return 1; }
template <class T> int kind(const T *) { return 2; }
template <> int kind<char>(char) { return 3; }
int kind(double) { return 4; }
template <class T, int N> int length(T (&)[N]) { return N; }

template <class T, int N = 4> struct Vec;
template <class T, int N> struct Vec {
  T v[N];
  static constexpr int size = N;
  T sum() const;
  template <class U> Vec<U, N> as() const;
  static int made;
};
template <class T, int N> T Vec<T, N>::sum() const { T s = T(); for (T x : v) s += x; return s; }
template <class T, int N> template <class U> Vec<U, N> Vec<T, N>::as() const {
  Vec<U, N> r;
  for (int i = 0; i < N; i++) r.v[i] = static_cast<U>(v[i]);
  return r;
}
template <class T, int N> int Vec<T, N>::made = N * 10;
template <class T> struct Vec<T, 1> { T only; T sum() const { return -only; } };
template <class T> struct Vec<T *, 1> { int sum() const { return 77; } };
template <> struct Vec<bool, 8> { unsigned char bits; int sum() const { return 8; } };
template <class T, int N> Vec<T, N> operator*(T s, Vec<T, N> a) { for (auto &x : a.v) x *= s; return a; }

template <unsigned N> struct Fib { enum { value = Fib<N - 1>::value + Fib<N - 2>::value }; };
template <> struct Fib<1> { enum { value = 1 }; };
template <> struct Fib<0> { enum { value = 0 }; };
template <int N> struct Log2 { static const int value = N <= 1 ? 0 : 1 + Log2<(N >> 1)>::value; };
template <> struct Log2<0> { static const int value = 0; };

template <class T> constexpr T pi = T(3.1415926535897932385);
template <> constexpr int pi<int> = 4;
template <class T> using Pair = Vec<T, 2>;
template <template <class, int> class C> int sizeOfFive() { return sizeof(C<short, 5>); }

template <class... Ts> int count(Ts...) { return sizeof...(Ts); }
template <class T> T total(T x) { return x; }
template <class T, class... Ts> auto total(T x, Ts... rest) { return x + total(rest...); }
template <int... Ns> constexpr int leftFold() { return (100 - ... - Ns); }
template <int... Ns> constexpr int rightFold() { return (Ns - ...); }
template <class F, class... Args> decltype(auto) apply(F &&f, Args &&...args) { return f(std::forward<Args>(args)...); }
template <class F, std::size_t... I> void unrolled(F f, std::index_sequence<I...>) { (f(std::integral_constant<int, I>{}), ...); }
template <class... Ts> struct First;
template <class T, class... Ts> struct First<T, Ts...> { using type = T; static constexpr int rest = sizeof...(Ts); };
template <class... Ts> int sizes() { int all[] = {0, (int)sizeof(Ts)...}, s = 0; for (int n : all) s = s * 10 + n; return s; }

template <class T, std::enable_if_t<std::is_integral<T>::value, int> = 0> int pick(T) { return 1; }
template <class T, std::enable_if_t<!std::is_integral<T>::value, int> = 0> int pick(T) { return 2; }
template <class T> typename std::enable_if<(sizeof(T) > 4), int>::type wide(T) { return 8; }
template <class T> typename std::enable_if<sizeof(T) <= 4, int>::type wide(T) { return 4; }
template <class T, class = void> struct HasSum : std::false_type {};
template <class T> struct HasSum<T, std::void_t<decltype(std::declval<T>().sum())>> : std::true_type {};
template <class T> auto viaSum(const T &t, int) -> decltype(t.sum()) { return t.sum(); }
template <class T> int viaSum(const T &, long) { return -1; }
template <class T> int category(T &&) { return std::is_lvalue_reference_v<T> + 2 * std::is_const_v<std::remove_reference_t<T>>; }
template <class T> auto describe(T x) {
  if constexpr (std::is_pointer_v<T>) return *x;
  else if constexpr (std::is_floating_point_v<T>) return x / 2;
  else return x % 5;
}

float twice(float x) { return 2 * x; }
int twice(int x) { return 3 * x; }
template <float (*F)(float)> float through(float x) { return F(x) + 1; }
template <auto V> auto same() { return V; }
enum class Mode : unsigned char { Add, Mul = 5 };
template <Mode M> int combine(int a, int b) { return M == Mode::Add ? a + b : a * b; }
template <class R, class A> R convert(A a);
template <> float convert(int a) { return a + 0.5f; }

constexpr int gcd(int a, int b) { return b ? gcd(b, a % b) : a; }
struct Table { int squares[8]; constexpr Table() : squares() { for (int i = 0; i < 8; i++) squares[i] = i * i; } };
constexpr Table table;
struct Shape { int rows, cols; constexpr int cells() const { return rows * cols; } };
constexpr Shape shape{3, 5};
constexpr unsigned hash(const char *s) { unsigned h = 7; while (*s) h = h * 31 + *s++; return h; }
static_assert(gcd(84, 36) == 12 && table.squares[7] == 49, "constants");

template <class Derived> struct Base { int run() { return static_cast<Derived *>(this)->step() + 1; } };
struct Stepper : Base<Stepper> { int n = 41; int step() { return n; } };

template <class T, int N = 2> struct Scaled { T value; Scaled(T value) : value(value * N) {} };

namespace outer { constexpr int N = 1000; namespace inner { int N() { return 2; } struct Tag {}; int found(Tag) { return 9; } } inline namespace v2 { int version = 2; } }
namespace outer::inner { int later() { return N() + outer::N; } }
namespace alias = outer::inner;
const int shadowed = 1;
namespace order { int before() { return shadowed; } const int shadowed = 2; int after() { return shadowed; } }

int main() {
  int i = 3, array[7] = {};
  const int c = 4;
  SHOW(kind(1) + 10 * kind(&i) + 100 * kind(&c) + 1000 * kind('a') + 10000 * kind(1.0) + 100000 * kind(1.0f));
  SHOW(length(array));
  Vec<float> v{{1.5f, 2.5f, 3.5f, 4.5f}};
  SHOW(v.sum()); SHOW(v.as<int>().sum()); SHOW((2.0f * v).sum()); SHOW(decltype(v)::size);
  SHOW((Vec<int, 1>{5}.sum())); SHOW((Vec<int *, 1>().sum())); SHOW((Vec<bool, 8>().sum()));
  Vec<int, 3>::made++;
  SHOW((Vec<int, 3>::made + Vec<int, 2>::made));
  SHOW(Fib<30>::value); SHOW(Log2<1024>::value); SHOW(pi<float>); SHOW(pi<double>); SHOW(pi<int>);
  SHOW(sizeof(Pair<Pair<double>>)); SHOW(sizeOfFive<Vec>());
  SHOW(count() + count(1, 2.0, 'c')); SHOW(total(1, 2.5f, 3L)); SHOW((leftFold<1, 2, 3>())); SHOW((rightFold<1, 2, 3>()));
  apply([](int &x, int y) -> int & { return x += y; }, i, 4) *= 2;
  SHOW(i);
  unrolled([&](auto k) { array[k] = Fib<decltype(k)::value + 3>::value; }, std::make_index_sequence<5>{});
  SHOW(array[0] + array[4]);
  SHOW((sizeof(First<short, int, long>::type) + First<short, int, long>::rest)); SHOW((sizes<char, double, short>())); SHOW(sizes<>());
  SHOW(pick(1) * 10 + pick(1.0)); SHOW(wide(1.0) * 10 + wide(1.0f));
  SHOW(HasSum<Vec<int>>::value * 10 + HasSum<int>::value); SHOW(viaSum(v, 0)); SHOW(viaSum(3, 0));
  SHOW(category(i) * 100 + category(c) * 10 + category(5));
  SHOW(describe(&i)); SHOW(describe(5.0)); SHOW(describe(13));
  SHOW(through<twice>(2)); SHOW(same<'a'>() + sizeof(same<7L>())); SHOW(combine<Mode::Mul>(3, 4) + combine<Mode::Add>(3, 4)); SHOW(convert<float>(2));
  double cells[shape.cells() + gcd(6, 4)];
  SHOW(sizeof cells); SHOW(table.squares[i % 8]); SHOW((std::integral_constant<unsigned, hash("loop")>::value));
  SHOW(Stepper().run()); SHOW(sizeof(Stepper));
  Scaled deduced(1.25f);
  SHOW(deduced.value + sizeof(Scaled{1.0}));
  const int N = 4;
  SHOW(outer::N + N + alias::later() + outer::version); SHOW(found(alias::Tag{})); SHOW(order::before() * 10 + order::after());
  SHOW((std::is_same_v<long, long long> + 2 * std::is_same_v<int64_t, long> + 4 * std::is_same_v<char, signed char>));
  SHOW((std::is_same_v<decltype((i)), int &> + 2 * std::is_same_v<decltype(i < 2), bool> + 4 * std::is_same_v<decltype(i ? 'a' : 'b'), char>));
  SHOW(1'000'000 + 0b101 + sizeof(R"(a"\n)") + (not false and true));
}
