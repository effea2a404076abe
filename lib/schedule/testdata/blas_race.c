/* Times each function of blas.c and its routine in OpenBLAS, in turns. It prints a name and the two
   least CPU times on each line. */
#include <cblas.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef void doubles(int n, const double *a, const double *b, double *c);
typedef void floats(int n, const float *a, const float *b, float *c);
doubles plain_dgemm_nn, plain_dgemm_nt, plain_dgemm_tn, plain_dsyrk, plain_dtrsm;
floats plain_sgemm_nn, plain_sgemm_nt, plain_sgemm_tt;

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
  return t.tv_sec + t.tv_nsec * 1e-9;
}

#define LEAST(least, call) \
  do { \
    double start = now(); \
    call; \
    if (now() - start < least) least = now() - start; \
  } while (0)

/* The diagonal of a dominates, so that solving with it again and again stays in range. */
#define RACE(type, name, size, peer) \
  do { \
    int n = size; \
    type *a = malloc(3 * sizeof(type) * n * n), *b = a + n * n, *c = b + n * n; \
    for (int i = 0; i < n * n; i++) a[i] = (i % (n + 1) == 0) + i % 7 * 1e-5, b[i] = c[i] = 1 + i % 5; \
    double ours = 1e9, theirs = 1e9; \
    for (int run = 0; run < 5; run++) { \
      LEAST(ours, name(n, a, b, c)); \
      LEAST(theirs, peer); \
    } \
    printf("%s %g %g\n", #name, ours, theirs); \
    free(a); \
  } while (0)

#define GEMM(routine, x, y, beta) routine(CblasRowMajor, x, y, n, n, n, 1, a, n, b, n, beta, c, n)

int main(void) {
  RACE(double, plain_dgemm_nn, 1000, GEMM(cblas_dgemm, CblasNoTrans, CblasNoTrans, 1));
  RACE(double, plain_dgemm_nt, 1000, GEMM(cblas_dgemm, CblasNoTrans, CblasTrans, 0));
  RACE(double, plain_dgemm_tn, 1000, GEMM(cblas_dgemm, CblasTrans, CblasNoTrans, 1));
  RACE(float, plain_sgemm_nn, 1000, GEMM(cblas_sgemm, CblasNoTrans, CblasNoTrans, 1));
  RACE(float, plain_sgemm_nt, 1000, GEMM(cblas_sgemm, CblasNoTrans, CblasTrans, 1));
  RACE(float, plain_sgemm_tt, 1000, GEMM(cblas_sgemm, CblasTrans, CblasTrans, 0));
  RACE(double, plain_dsyrk, 1200, cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, n, n, 1, a, n, 1, c, n));
  RACE(double, plain_dtrsm, 1200, cblas_dtrsm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, n, n, 1, a, n, c, n));
}
