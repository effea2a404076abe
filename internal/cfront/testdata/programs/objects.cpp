// Moves, layouts, initializers, variadic macros, and the parts of the library that rest on them.
#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <functional>
#include <iterator>
#include <numeric>
#include <optional>
#include <random>
#include <tuple>
#include <vector>

#define SHOW(...) printf("%s = %.9g\n", #__VA_ARGS__, (double)(__VA_ARGS__))

struct Grid {
  std::vector<double> cells[2];
  explicit Grid(int n) { cells[1].resize(n); }
  int use() & { return 1; }
  int use() && { return 2; }
};

struct Copied { // a destructor leaves it no move
  std::vector<int> items;
  ~Copied() {}
};

class Rows {
  int count;
  double **rows;

 public:
  explicit Rows(int n) : count(n), rows(new double *[n]) { for (int i = 0; i < n; i++) rows[i] = new double[n](); }
  Rows(const Rows &other) : Rows(other.count) { rows[0][0] = other.rows[0][0]; }
  ~Rows() {
    for (int i = 0; i < count; ++i) delete[] rows[i];
    delete[] rows;
  }
  double *operator[](int i) { return rows[i]; }
  Rows operator+(double x) const { Rows sum(*this); sum[0][0] += x; return sum; }
};

void moves() {
  Grid a(2), b(3);
  double *first = a.cells[1].data();
  std::swap(a, b);
  SHOW(first == b.cells[1].data());
  Grid c = std::move(b);
  SHOW(first == c.cells[1].data());
  SHOW(b.cells[1].size());
  SHOW(c.use() * 10 + Grid(1).use());
  Copied from{{1, 2}}, to = std::move(from);
  SHOW(from.items.size() + to.items.size());
  SHOW((Rows(2) + 1 + 2)[0][0]);
}

struct Tag {};
struct Inner : Tag { int x; };
struct Outer : Tag { Inner inner; int y; };
struct Tagged { [[no_unique_address]] Tag tag; int x, y; };
struct Extent { int rows = 1, cells = rows * rows; };
template <class T, int N> struct Lanes {
  T lane[N];
  template <class U> explicit operator Lanes<U, N>() const { return {{U(lane[0]), U(lane[1])}}; }
};

void layouts() {
  Outer outer{};
  SHOW(sizeof outer * 100 + ((char *)&outer.inner - (char *)&outer));
  SHOW(sizeof(Tagged) * 100 + offsetof(Tagged, y));
  SHOW(Tagged{{}, 1, 2}.y);
  SHOW(sizeof(std::tuple<int, int>) * 100 + sizeof(std::tuple<double>));
  SHOW(Extent{5}.cells);
  SHOW(static_cast<Lanes<int, 2>>(Lanes<float, 2>{{1.5, 2.5}}).lane[1]);
  int a[3] = {}, i = 0;
  a[i++] = i + 5;
  a[i] = ++i;
  SHOW(a[0] * 100 + a[1] * 10 + a[2]);
  for (int weight = 1; int x : a) SHOW(x * weight++);
}

#define CALL(m, ...) m(10 __VA_OPT__(,) __VA_ARGS__)
#define FIRST(a) a
#define SECOND(a, b) b
#define SUM(a, ...) (a __VA_OPT__(+ 100 * /* over
  lines */ \
  (__VA_ARGS__)))
#define NOTHING

void macros() {
  int values[] = {CALL(SECOND, 2), CALL(FIRST), CALL(FIRST, ), SUM(1), SUM(1, 2), SUM(1, NOTHING), __LINE__};
  for (int x : values) SHOW(x);
}

double half(double x) { return x / 2; }
double total(const std::function<double(double)> &f) { return f(1) + f(2); }

void library() {
  int k = 3;
  SHOW(total(half) + total([k](double x) { return k * x; }));
  std::function<int()> next = [n = 0]() mutable { return ++n; };
  auto copy = (next(), next);
  SHOW((next(), copy()));
  std::optional<int> maybe;
  SHOW(maybe.value_or(4));
  maybe = 7;
  SHOW(maybe.value());
  SHOW(std::apply([](int a, int b) { return a - b; }, std::make_tuple(3, 1)));

  std::vector<int> v{13, 2, 11, 1, 12, 2}, odd;
  std::stable_sort(v.begin(), v.end(), [](int a, int b) { return a / 10 < b / 10; });
  std::copy_if(v.begin(), v.end(), std::back_inserter(odd), [](int x) { return x % 2; });
  odd.insert(odd.begin() + 1, 2, 9);
  v.erase(std::remove(v.begin(), v.end(), 2), v.end());
  for (int x : odd) SHOW(x);
  SHOW(*std::minmax_element(v.begin(), v.end()).second + v.at(0));
  SHOW(odd < v);
  SHOW(std::transform_reduce(v.begin(), v.end(), odd.begin(), 0));
  std::mt19937 source(42);
  std::normal_distribution<double> normal(1, 2);
  for (int i = 0; i < 3; i++) SHOW(normal(source));
}

int main() {
  moves();
  layouts();
  macros();
  library();
}
