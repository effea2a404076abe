#include <stddef.h>
#include <stdio.h>
#include <string.h>

#define SHOW(x) printf("%d: %.17g\n", __LINE__, (double)(x))
#define LARGER(a, b) ({ __typeof__(a) a_ = (a), b_ = (b); a_ > b_ ? a_ : b_; })
#define KIND(x) _Generic((x), float: 1, double: 2, char *: 3, default: 4)
#define CALL(f, ...) f(0, ##__VA_ARGS__)

struct flags { unsigned low : 3; int sign : 4; unsigned : 0; char c; unsigned long wide : 40; _Bool on : 1; short tail; };
struct __attribute__((packed)) tight { char c; unsigned a : 13, b : 30; };
union word { unsigned all; struct { unsigned mantissa : 23, exponent : 8, sign : 1; } f; unsigned nibble : 4; };
#pragma pack(push, 2)
struct header { char tag; int length; double scale; };
#pragma pack(1)
struct bytes { char tag; long n; };
#pragma pack(pop)
struct plain { char tag; long n; struct inner { enum { A = 3, B } e; } in; };
enum level { LOW, HIGH };

static double scale(x, n, values) double x; int n; float values[]; { return x * values[n]; }
static int old(a, b) char *b; int a; { return a + *b; }

static int add(int a, int b) { return a + b; }
static int multiply(int a, int b) { return a * b; }
typedef int (*operation)(int, int);
static const struct { const char *name; operation run; } table[] = {{"add", add}, {"multiply", &multiply}};
static operation choose(int i) { return table[i].run; }
static int (*direct(void))(int, int) { return add; }
static int fold(int n, const int v[], int f(int, int)) { int r = *v++; while (--n) r = (*f)(r, *v++); return r; }
static int moved(int v[4]) { v += 2; return v[0]; }
static int none(int zero) { return zero + 1; }

int main(void) {
  struct flags f = {9, -3, 'c', 1L << 39, 5, 7};
  f.low += 6, f.sign -= 7;
  SHOW(sizeof f); SHOW(f.low); SHOW(f.sign); SHOW(f.wide + f.on + f.c + f.tail); SHOW(f.low++); SHOW(f.low - 1 < 0); SHOW(f.sign = 9);
  struct tight t[2] = {[1] = {.b = 123456789, .a = 8191}}, *p = t + 1;
  p--->a -= 2;
  SHOW(sizeof t); SHOW(t[1].a); SHOW(t[1].b); SHOW(p - t);
  unsigned char raw[sizeof t[1]];
  memcpy(raw, &t[1], sizeof raw);
  for (size_t i = 0; i < sizeof raw - 1; i++) SHOW(raw[i]);
  union word w = {0x40490fdb};
  w.f.exponent++;
  SHOW(w.all); SHOW(w.nibble);
  SHOW(sizeof(struct header) * 10000 + sizeof(struct bytes) * 100 + sizeof(struct plain)); SHOW(offsetof(struct header, scale)); SHOW(sizeof(struct inner) + B);
  enum level level = LOW;
  SHOW(level - 1 > 0);

  float values[] = {1, 2, 3};
  int v[8] = {[0 ... 2] = 2, 5}, i = 1;
  SHOW(scale(2.0, 2, values)); SHOW(old(1, "a")); SHOW(moved(v));
  SHOW(choose(0)(3, 4) * table[1].run(3, 4) + direct()(1, 1)); SHOW(fold(4, v, multiply)); SHOW((choose(0) == add) + (choose(1) != 0));
  SHOW(i && LARGER(i++, 0) > 5); SHOW(i);
  int sum = ({ int s = 0; for (int k = 0; k < 4; k++) s += v[k]; s; }) * 2;
  SHOW(sum); SHOW(KIND(1.0f) * 1000 + KIND(1.0) * 100 + KIND("") * 10 + KIND(i)); SHOW(0 ?: i); SHOW(CALL(none));
  SHOW(fold(3, (int[]){1, 2, 3}, add)); SHOW(((struct header){.length = 4}).length);
  switch (sum) { case 20 ... 25: SHOW(1); break; default: SHOW(2); }
  return 0;
}
