#include <stdio.h>
#include <tgmath.h>

int main(void) {
  float x = 2;
  printf("%.12g %.12g %.12g %.12g\n", sqrt(x), sqrt(2), pow(x, 0.5f), pow(x, 0.5));
  printf("%zu %zu %zu\n", sizeof(fma(x, x, x)), sizeof(fma(x, x, 1)), sizeof(fmax(x, 1)));
  printf("%d %d %d\n", fpclassify(x) == FP_NORMAL, fpclassify(1e-310) == FP_SUBNORMAL, fpclassify(0.0) == FP_ZERO);
  return 0;
}
