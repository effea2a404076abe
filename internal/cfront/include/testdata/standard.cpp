// Uses the standard library, and prints the same whoever provides it.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <functional>
#include <iomanip>
#include <iostream>
#include <limits>
#include <memory>
#include <numeric>
#include <random>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

template <class C> void show(const char *name, const C &values) {
  std::cout << name << ':';
  for (const auto &x : values) std::cout << ' ' << x;
  std::cout << std::endl;
}

template <class T> void describe() {
  using L = std::numeric_limits<T>;
  printf("%zu %d%d%d%d %d %d %.17g %.17g %.17g %.17g\n", sizeof(T), std::is_integral_v<T>, std::is_floating_point<T>::value, std::is_signed_v<T>,
         L::has_infinity, L::digits, L::digits10, (double)L::min(), (double)L::lowest(), (double)L::max(), (double)L::epsilon());
}

enum class Colour : short { red };
struct Base {};
struct Derived : Base { int x; };

void traits() {
  describe<bool>(), describe<char>(), describe<uint8_t>(), describe<short>(), describe<int>(), describe<unsigned>();
  describe<long long>(), describe<size_t>(), describe<float>(), describe<const double>();
  static_assert(std::is_same_v<std::decay_t<const int &>, int> && std::is_same_v<std::decay_t<int[3]>, int *>);
  static_assert(std::is_same_v<std::common_type_t<char, float, long>, float> && std::is_same_v<std::make_unsigned_t<long>, unsigned long>);
  static_assert(std::is_same_v<std::underlying_type_t<Colour>, short> && std::is_base_of_v<Base, Derived> && !std::is_convertible_v<Colour, int>);
  static_assert(std::is_pointer_v<int *const> && !std::is_pointer_v<int &> && std::is_const_v<const int> && std::extent_v<int[5]> == 5);
  static_assert(std::conjunction_v<std::true_type, std::is_class<Base>> && !std::disjunction_v<std::false_type>);
  static_assert(std::max(3, 4) == 4 && std::clamp(9, 0, 5) == 5 && std::gcd(12, 18) == 6 && std::lcm(4, 6) == 12);
}

template <size_t... I> int weigh(const std::array<int, sizeof...(I)> &a, std::index_sequence<I...>) { return ((a[I] * (int)I) + ...); }

double total(std::span<const double> values) { return std::accumulate(values.begin(), values.end(), 0.0); }

struct Matrix {
  int columns;
  std::vector<float> cells;
  Matrix(int rows, int n) : columns(n), cells(rows * n) {}
  float &operator()(int i, int j) { return cells[i * columns + j]; }
};

void containers() {
  std::vector<int> v(5), w{3, 1, 2}, filled(3, 7);
  std::iota(v.begin(), v.end(), 10);
  std::vector<int> copy = v;
  for (int i = 0; i < 20; i++) v.push_back(v[i] * 7 % 31);
  v.insert(v.begin() + 1, w.begin(), w.end());
  v.erase(v.begin() + 5, v.begin() + 8);
  v.pop_back();
  copy.resize(7, -1);
  show("v", v), show("copy", copy), show("filled", filled);
  copy = w, w[0] = 9;
  std::swap(copy, filled);
  show("swapped", filled);
  for (auto at = w.rbegin(); at != w.rend(); ++at) std::cout << *at;

  std::vector<std::vector<double>> rows(3, std::vector<double>(4, 0.5));
  rows[1][2] = 8;
  rows.emplace_back(2, 1.25);
  auto same = rows;
  same[0][0] = 3;
  for (const auto &row : rows) std::cout << ' ' << total(row);
  std::cout << ' ' << (same == rows) << ' ' << rows.size() << '\n';

  Matrix m(2, 3);
  m(1, 2) = 4;
  Matrix other = m;
  other(1, 2)++;
  show("m", m.cells), show("other", other.cells);

  std::array<int, 4> a = {4, 3, 2, 1}, b{};
  b.fill(2);
  std::array<std::array<int, 2>, 2> square{{{1, 2}, {3, 4}}};
  printf("%d %d %d %zu\n", weigh(a, std::make_index_sequence<4>()), b.back(), square[1][0], a.size());
  double plain[] = {1, 2, 3, 4};
  std::span<double> view(plain);
  view.subspan(1, 2)[1] = 10;
  printf("%g %g %zu\n", total(view), total(view.first(2)), std::size(plain));

  std::sort(v.begin(), v.end());
  show("sorted", v);
  printf("%ld %ld %d %ld\n", std::lower_bound(v.begin(), v.end(), 10) - v.begin(), std::upper_bound(v.begin(), v.end(), 10) - v.begin(),
         std::binary_search(v.begin(), v.end(), 17), std::count_if(v.begin(), v.end(), [](int x) { return x % 2; }));
  v.erase(std::unique(v.begin(), v.end()), v.end());
  std::sort(v.begin(), v.end(), std::greater<int>());
  std::rotate(v.begin(), v.begin() + 2, v.end());
  std::transform(v.begin(), v.end(), v.begin(), [&](int x) { return x + w[0]; });
  std::partial_sum(v.begin(), v.end(), v.begin());
  show("sums", v);
  printf("%d %d %d\n", *std::max_element(a.begin(), a.end()), std::inner_product(a.begin(), a.end(), b.begin(), 0), std::min({5, 2, 8}));
}

std::pair<int, double> divide(int a, int b) { return {a / b, 1.0 * a / b}; }

void utilities() {
  auto [quotient, ratio] = divide(7, 2);
  int whole;
  double part;
  std::tie(whole, part) = divide(9, 4);
  auto three = std::make_tuple(1, 2.5f, 'c');
  std::get<0>(three) += 4;
  printf("%d %g %d %g %d %g %c %d\n", quotient, ratio, whole, part, std::get<0>(three), std::get<1>(three), std::get<2>(three),
         std::make_pair(1, 2) < std::make_pair(1, 3));
  char text[8];
  std::memset(text, 0, sizeof text);
  std::memcpy(text, "abc", 3);
  std::printf("%s %zu\n", text, std::strlen(text));
}

void math() {
  using namespace std;
  float x = 2;
  printf("%zu %zu %zu %zu %zu\n", sizeof(sqrt(x)), sizeof(sqrt(2)), sizeof(pow(x, 2)), sizeof(abs(x)), sizeof(::sqrt(x)));
  printf("%.9g %.12g %g %g %d %ld\n", sqrt(x), exp(1), abs(-2.5), fmax(x, 3), isnan(sqrt(-x)), lround(2.5));
  complex<double> z(1, 2), w = polar(2.0, 0.5);
  z *= w, z += 1.0;
  z = 2.0 * z / w - conj(z);
  printf("%.10g %.10g %.10g\n", z.real(), imag(exp(z)), abs(z));
}

std::vector<int> table(4, 3);
int derived = table.size() + table[1];

void harness() {
  std::mt19937 source(42);
  std::uniform_real_distribution<float> single(-1, 1);
  std::uniform_real_distribution<double> wide(0, 5);
  std::uniform_int_distribution<int> die(1, 6);
  auto numbers = std::make_unique<double[]>(700);
  for (int i = 0; i < 700; i++) numbers[i] = single(source), numbers[i] += wide(source), numbers[i] += die(source);
  std::unique_ptr<Matrix> m = std::make_unique<Matrix>(2, 2);
  auto first = std::move(m);
  std::cout << !m;
  m = std::move(first);
  std::string name = "last";
  std::cout << std::setw(6) << name << std::fixed << std::setprecision(12) << std::setw(20) << numbers[699] << ' ' << m->columns << '\n';
  std::chrono::duration<double, std::milli> spent = std::chrono::microseconds(2500);
  std::cout << std::scientific << spent.count() << ' ' << std::chrono::duration_cast<std::chrono::seconds>(std::chrono::milliseconds(4999)).count();
  table.push_back(derived);
  show(" table", table);
}

int main() {
  traits();
  containers();
  utilities();
  math();
  harness();
}
