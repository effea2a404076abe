#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <tuple>
#include <vector>

#define SHOW(x) printf("%d: %.17g\n", __LINE__, (double)(x))

class Matrix {
  std::size_t rows_, cols_;
  std::vector<double> cells_;

 public:
  Matrix(std::size_t rows, std::size_t cols, double fill = 0.5) : rows_(rows), cols_(cols), cells_(rows * cols, fill) {}
  double &operator()(std::size_t i, std::size_t j) { return cells_[i * cols_ + j]; }
  double operator()(std::size_t i, std::size_t j) const { return cells_[i * cols_ + j]; }
  double *operator[](std::size_t i) { return &cells_[i * cols_]; }
  std::size_t rows() const { return rows_; }
  std::size_t cols() const { return cols_; }
  Matrix operator*(const Matrix &other) const;
  friend double trace(const Matrix &m) { double t = 0; for (std::size_t i = 0; i < m.rows_; i++) t += m(i, i); return t; }
};

Matrix Matrix::operator*(const Matrix &other) const {
  Matrix product(rows_, other.cols(), 0);
  for (std::size_t i = 0; i < rows(); i++)
    for (std::size_t j = 0; j < other.cols(); j++)
      for (std::size_t k = 0; k < cols(); k++) product(i, j) += (*this)(i, k) * other(k, j);
  return product;
}

struct Point {
  float x = 1, y = x + 1;
  Point() = default;
  Point(float x, float y) : x(x), y(y) {}
  explicit Point(float both) : Point(both, both) { y++; }
  Point &operator+=(const Point &o) { x += o.x; y += o.y; return *this; }
  Point operator-() const { return {-x, -y}; }
  bool operator<(const Point &o) const { return x < o.x; }
  explicit operator bool() const { return x != 0; }
  static Point unit() { return Point(1, 0); }
};
Point operator+(Point a, const Point &b) { return a += b; }

struct Meters { double v; Meters(double v) : v(v) {} operator double() const { return v; } };
double half(Meters m) { return m / 2; }

int copies, alive;
struct Counted {
  int id;
  Counted(int id = 7) : id(id) {}
  Counted(const Counted &o) : id(o.id + 100) { copies++; }
  Counted &operator=(const Counted &o) { id = o.id + 1000; return *this; }
};
struct Holder { Counted a, b[2]; int plain = 5; };
struct Guard { int step; Guard(int step) : step(step) { alive = alive * 10 + step; } ~Guard() { alive = alive * 10 - step; } };
int guarded(int n) {
  Guard outer(1);
  for (int i = 0; i < n; i++) {
    Guard inner(2);
    if (i == 0) continue;
    if (i == 1) return alive;
  }
  return -1;
}

struct Animal { int legs; Animal(int legs) : legs(legs) {} int count() const { return legs; } };
struct Tagged { char tag = 't'; };
struct Dog : Tagged, Animal { double weight; Dog() : Animal(4), weight(2.5) {} int count() const { return Animal::count() + 1; } };
struct Puppy : Animal { using Animal::Animal; };
int legsOf(const Animal &a) { return a.count(); }
int legsAt(const Animal *a) { return a->legs; }

struct Buffer { float *data; int n; Buffer(int n) : data(new float[n]()), n(n) {} ~Buffer() { delete[] data; } float &operator[](int i) { return data[i]; } };
struct Range {
  struct Cursor { int i; int operator*() const { return i * i; } Cursor &operator++() { ++i; return *this; } bool operator!=(Cursor o) const { return i != o.i; } };
  int n;
  Cursor begin() const { return {0}; }
  Cursor end() const { return {n}; }
};
struct Accumulator {
  int total = 0;
  void addAll(const std::vector<int> &v) { std::for_each(v.begin(), v.end(), [this](int x) { total += x; }); }
  void set(int a) { total = 0, total += a; }
  int twice(int a) const { return a + a; }
};
struct Linked { Linked *self; int v; Linked(int v) : self(this), v(v) {} };
union Bits { float f; unsigned u; };
enum Colour { Red, Green = 5, Blue };

int overload(int) { return 1; }
int overload(long) { return 2; }
int overload(double) { return 3; }
int overload(const char *) { return 4; }
int overload(bool) { return 5; }
int early(int) { return 1; }
int callsEarly() { return early(1.5); }
int early(double) { return 2; }
int binding(int &) { return 1; }
int binding(const int &) { return 2; }
int binding(int &&) { return 3; }
int defaults(int a, int b = 2, int c = Green) { return a * 100 + b * 10 + c; }
int &larger(int &a, int &b) { return a < b ? b : a; }
int next() { static int n = defaults(0); return n++; }

int main() {
  Matrix a(2, 3), b(3, 2, 2);
  a(1, 2) = 4, b[0][1] = -3;
  Matrix c = a * b, d = c;
  d(0, 0) = 100;
  SHOW(trace(c)); SHOW(trace(d));
  d = c;
  c(1, 1) = 0;
  SHOW(trace(d));

  Point p, q(2.5f), many[3];
  p += -q + Point::unit();
  SHOW(p.x); SHOW(p.y); SHOW(many[2].y); SHOW(p ? 1 : 2); SHOW(std::max(p, q).y); SHOW(half(7)); SHOW(Meters(3) * Meters(4));

  Holder h, g = h;
  SHOW(g.a.id + g.b[1].id + g.plain); SHOW(copies);
  g = h;
  SHOW(g.b[0].id);
  SHOW(guarded(3)); SHOW(alive);

  Dog dog;
  SHOW(dog.count() * 100 + legsOf(dog) * 10 + legsAt(&dog)); SHOW(dog.tag); SHOW(sizeof dog); SHOW(Puppy(3).count());
  SHOW(static_cast<Dog *>(static_cast<Animal *>(&dog))->weight);

  Buffer buffer(5);
  int at = 0;
  buffer[at++] = 3, buffer[at++] += 4;
  SHOW(buffer[0] + buffer[1] + buffer[4] + at);
  int squares = 0;
  for (int s : Range{5}) squares += s;
  for (auto k : {1, 2, 3}) squares *= k;
  SHOW(squares);

  std::vector<std::vector<int>> grid(3, std::vector<int>(4, 1));
  grid[1][2] = 9;
  for (auto &row : grid) for (int &x : row) x *= 2;
  std::vector<int> list{5, 3, 8};
  list.push_back(grid[1][2]);
  std::sort(list.begin(), list.end(), [](int x, int y) { return x > y; });
  SHOW(grid[0][2] * 100 + list[0] + list.back()); SHOW(std::accumulate(list.begin(), list.end(), 0));
  Accumulator sum;
  sum.addAll(list);
  SHOW(sum.total);
  sum.set(sum.total);
  SHOW(sum.total); SHOW(sum.twice(at++)); SHOW(at);
  std::array<std::array<float, 2>, 2> square = {{{1, 2}, {3, 4}}};
  auto [first, second] = square[1];
  auto [whole, part] = std::make_pair(3, 0.25);
  auto &[x, y] = q;
  x = 9;
  SHOW(first * second + whole + part + q.x + y);

  int base = 10, calls = 0;
  auto byValue = [=](int k) { return base + k; };
  auto byReference = [&](auto k) { calls++; return base * k; };
  auto counter = [n = base * 2]() mutable { return n++; };
  auto nested = [&] { return [&](int k) { for (int i = 0; i < k; i++) base += i; return base; }(3); };
  base = 20;
  counter();
  SHOW(byValue(1)); SHOW(byReference(1.5)); SHOW(counter()); SHOW(nested()); SHOW(calls);
  int (*pointer)(int) = overload;
  SHOW(pointer(0));

  short small = 1;
  const int fixed = 1;
  SHOW(overload(small) * 10000 + overload(1L) * 1000 + overload(1.0f) * 100 + overload("") * 10 + overload(small < 2)); SHOW(overload(Blue));
  SHOW(binding(base) * 1000 + binding(fixed) * 100 + binding(1) * 10 + binding(std::move(base)));
  SHOW(callsEarly() * 10 + early(1.5));
  SHOW(defaults(1) + defaults(1, 3));
  larger(base, calls) = 0;
  (base > calls ? base : calls) += 5;
  ++++base;
  SHOW(base * 100 + calls);
  next();
  SHOW(next());
  Linked linked(6);
  linked.v++;
  SHOW(linked.self->v);
  Bits bits{1.0f};
  SHOW(bits.u); SHOW(reinterpret_cast<unsigned &>(bits.f) >> 23);
  if (int k = base % 2; k == 0) SHOW(k); else SHOW(-k);
  if (auto *found = std::find(list.data(), list.data() + 4, 8)) SHOW(found - list.data());
  while (int left = 3 - calls % 4) calls += left > 0;
  SHOW(calls);
  Point *heap = new Point(3, 4);
  SHOW(std::hypot(heap->x, heap->y)); SHOW(std::abs(-2.5) + std::min(3, base) + std::sqrt(2.0f));
  delete heap;
}
