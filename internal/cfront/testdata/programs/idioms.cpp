// Idioms whose calls are replaced by expressions, with arguments that have effects.
#include <cstdio>
#include <vector>
#include <array>
#include <cmath>
#include <cstring>
#include <tuple>
#include <algorithm>
#include <functional>
#define SHOW(x) printf("%d: %.17g\n", __LINE__, (double)(x))
using namespace std;
struct A { int a; char c; A() : a(1), c(2) {} }; struct B : A { int d = 3; };
struct V3 { double e[3]; V3() : e{0,0,0} {} V3(double a, double b, double c) : e{a,b,c} {} double operator[](int i) const { return e[i]; } double &operator[](int i) { return e[i]; }
  V3 &operator*=(double t) { e[0]*=t; e[1]*=t; e[2]*=t; return *this; } V3 &operator/=(double t) { return *this *= 1/t; } double len() const { return sqrt(e[0]*e[0]+e[1]*e[1]+e[2]*e[2]); } };
inline V3 operator+(const V3 &u, const V3 &v) { return V3(u[0]+v[0], u[1]+v[1], u[2]+v[2]); }
struct P { int x, y; P(int a, int b) : x(b), y(a) {} P swapped() const { return P(x, y); } void swap() { *this = P(x, y); } int inc() { return ++x; } int post() { return x++; } int &ref() { return x; } };
template <class T> class Grid { vector<T> d; int n; public: explicit Grid(int n) : d(n*n), n(n) {} T *operator[](int i) { return d.data() + i*n; } template <class F> void each(F f) { for (auto &x : d) f(x); } struct It { int i; }; It it() const; static const int K = 3; };
template <class T> typename Grid<T>::It Grid<T>::it() const { return It{n}; }
int g = 1; int bump() { return ++g; }
struct W { int v; int plus(int a) const { return bump() + a + 0 * v; } int twice(int a) { return a + a; } int none(int) { return 0; } int sel(bool c, int a) { return c ? a : 0; } void put(int &r, int a) { r = a; } };
typedef vector<double> Vd; typedef vector<Vd> Md;
Md tr(const Md &m) { Md t(m[0].size(), Vd(m.size())); for (size_t i = 0; i < m.size(); ++i) for (size_t j = 0; j < m[i].size(); ++j) t[j][i] = m[i][j]; return t; }
void byval(Vd v) { v[0] = 99; }
struct N { static int count; static constexpr double k = 2.5; enum E { X = 2, Y }; struct In { int z = Y; } in; N() { count++; } }; int N::count = 0;
template <int R, int C> struct Mat { float m[R][C] = {}; template <int K> Mat<R, K> operator*(const Mat<C, K> &o) const { Mat<R, K> r; for (int i=0;i<R;i++) for (int j=0;j<K;j++) for (int k=0;k<C;k++) r.m[i][j] += m[i][k]*o.m[k][j]; return r; } };
tuple<int, double, char> three() { return {1, 2.5, 'a'}; }
struct Fn { int k; int operator()(int a) const { return a * k; } int operator()(int a, int b) const { return a + b; } };
enum class Dir : char { L = -1, R = 1 }; Dir operator!(Dir d) { return d == Dir::L ? Dir::R : Dir::L; }
struct Ref { int &r; const double &d; };
template <typename T> T sq(T x) { return x * x; }
int rec(int n) { auto f = [](auto &&self, int n) -> int { return n < 2 ? 1 : n * self(self, n - 1); }; return f(f, n); }
struct Poly { vector<int> c; Poly(initializer_list<int> l) : c(l) {} };
int main() {
  B b; SHOW(b.a + b.c + b.d);
  V3 v(1,2,3), w = v + v; w /= 2; v[1] = 5; SHOW((v + w).len()); SHOW((v + w)[1]);
  P p(1, 2); p.swap(); SHOW(p.x * 10 + p.y); p = p.swapped(); SHOW(p.x); SHOW(p.inc()); SHOW(p.post()); p.ref() += 3; SHOW(p.x);
  Grid<int> G(3); G[1][2] = 4; int s = 0; G.each([&s](int &x) { s += x++; }); SHOW(s + G[0][0] + G.it().i + G.K);
  W q{1}; { int first = g; SHOW(q.plus(first)); } SHOW(q.twice(bump())); q.none(bump()); SHOW(g); q.sel(false, bump()); SHOW(g); int arr[3] = {0,0,0}, i = 0; q.put(arr[i++], 7); SHOW(arr[0] + i);
  Md m{{1,2,3},{4,5,6}}; auto t = tr(m); byval(t[0]); SHOW(t[0][0] + t[2][1]); Vd z = m[0]; z[0] = 8; SHOW(m[0][0]); m[1] = z; z[0] = 9; SHOW(m[1][0]); swap(m[0], m[1]); SHOW(m[0][0]);
  N n1, n2[2]; SHOW(N::count + n1.k + n2[1].in.z + N::E::X);
  Mat<2,3> x; Mat<3,1> y; x.m[1][2] = 2; y.m[2][0] = 4; SHOW((x * y).m[1][0]);
  auto [a1, a2, a3] = three(); SHOW(a1 + a2 + a3); int u; double d; char ch; tie(u, d, ch) = three(); SHOW(u + d + get<2>(three()));
  SHOW(Fn{3}(2) + Fn{}(1, 2)); SHOW((int)!Dir::L);
  Ref r{u, d}; r.r = 40; d = 1; SHOW(u + r.d);
  SHOW(sq(3) + sq<float>(1.5) + rec(5)); SHOW(abs(-1.5)); SHOW(max({1, 7, 3})); SHOW(pow(2, 3)); SHOW(min<size_t>(z.size(), 10));
  const int &life = sq(4); const V3 &tmp = v + v; SHOW(life + tmp[1]);
  Poly poly{1,2,3}; SHOW(poly.c.size());
  unsigned char uc = 200; auto sum = uc + uc; SHOW(sum); bool f = 5; f = f + 1; SHOW(f); SHOW(sizeof(f ? uc : uc)); long long big = 1LL << 40; SHOW(big / 3 % 1000);
  for (int k = 0, j = 5; k < j; ++k, --j) s += k * j; SHOW(s);
  vector<P> ps; ps.emplace_back(1, 2); ps.push_back({3, 4}); for (const auto &[px, py] : ps) s += px * py; SHOW(s);
  auto it = ps.begin(); ++it; SHOW(it->x); int two[2][2] = {{1,2},{3,4}}; for (auto &row : two) for (auto e : row) s += e; SHOW(s);
  array<int,3> ar{}; ar.fill(2); auto cp = ar; cp[0] = 1; SHOW(ar[0] + cp[0]); vector<bool> flags(3); flags[1] = true; SHOW(flags[1] + flags[0]);
  static int calls[2] = {1, 2}; auto lam = [] { return calls[1]++; }; lam(); SHOW(calls[1]);
  int (*fp)(int) = [](int a) { return a + 1; }; SHOW(fp(1));
  return 0;
}
