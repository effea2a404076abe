/* Nests whose errors were studied while the model was written. */
#include <math.h>
#define FOR(i, n) for (int i = 0; i < (n); i++)

void axpy(int n, int times, float a, const float *x, float *y) { FOR(t, times) FOR(i, n) y[i] += a * x[i]; }
void triad(int n, const double *a, const double *b, double *c) { FOR(i, n) c[i] = a[i] + 3 * b[i]; }
void total(int n, const double *x, double *out) { double s = 0; FOR(i, n) s += x[i]; out[0] = s; }
void total_ints(int n, const int *x, int *out) { int s = 0; FOR(i, n) s += x[i]; out[0] = s; }
void rows(int m, int n, const float *a, const float *x, float *y) {
  FOR(i, m) { float s = 0; FOR(j, n) s += a[i * n + j] * x[j]; y[i] = s; }
}
void columns(int n, const float *a, float *y) { FOR(j, n) { float s = 0; FOR(i, n) s += a[i * n + j]; y[j] = s; } }
void ijk(int n, double a[n][n], double b[n][n], double c[n][n]) { FOR(i, n) FOR(j, n) FOR(k, n) c[i][j] += a[i][k] * b[k][j]; }
void ikj(int n, double a[n][n], double b[n][n], double c[n][n]) { FOR(i, n) FOR(k, n) FOR(j, n) c[i][j] += a[i][k] * b[k][j]; }
void jki(int n, double a[n][n], double b[n][n], double c[n][n]) { FOR(j, n) FOR(k, n) FOR(i, n) c[i][j] += a[i][k] * b[k][j]; }
void tiled(int n, float a[n][n], float b[n][n], float c[n][n]) {
  for (int it = 0; it < n; it += 64) for (int kt = 0; kt < n; kt += 64) for (int jt = 0; jt < n; jt += 64)
    for (int i = it; i < n && i < it + 64; i++) for (int k = kt; k < n && k < kt + 64; k++)
      for (int j = jt; j < (n < jt + 64 ? n : jt + 64); j++) c[i][j] += a[i][k] * b[k][j];
}
void blocked(int n, const float *restrict a, const float *restrict b, float *restrict c) {
  for (int i = 0; i < n; i += 4) for (int j = 0; j < n; j += 16) {
    float s[4][16] = {{0}};
    FOR(k, n) FOR(p, 4) FOR(q, 16) s[p][q] += a[(i + p) * n + k] * b[k * n + j + q];
    FOR(p, 4) FOR(q, 16) c[(i + p) * n + j + q] = s[p][q];
  }
}
void transpose(int n, double a[n][n], double b[n][n]) { FOR(i, n) FOR(j, n) b[j][i] = a[i][j]; }
void transpose_tiled(int n, double a[n][n], double b[n][n]) {
  for (int it = 0; it < n; it += 40) for (int jt = 0; jt < n; jt += 40)
    for (int i = it; i < it + 40; i++) for (int j = jt; j < jt + 40; j++) b[i][j] = a[j][i];
}
void jacobi(int n, int steps, double a[n][n], double b[n][n]) {
  FOR(t, steps) {
    for (int i = 1; i < n - 1; i++) for (int j = 1; j < n - 1; j++) b[i][j] = 0.2 * (a[i][j] + a[i][j - 1] + a[i][j + 1] + a[i - 1][j] + a[i + 1][j]);
    for (int i = 1; i < n - 1; i++) for (int j = 1; j < n - 1; j++) a[i][j] = 0.2 * (b[i][j] + b[i][j - 1] + b[i][j + 1] + b[i - 1][j] + b[i + 1][j]);
  }
}
void seidel(int n, double a[n][n]) {
  for (int i = 1; i < n - 1; i++) for (int j = 1; j < n - 1; j++) a[i][j] = (a[i - 1][j] + a[i][j - 1] + a[i][j] + a[i][j + 1] + a[i + 1][j]) / 5;
}
void prefix(int n, float *x) { for (int i = 1; i < n; i++) x[i] += x[i - 1]; }
void quotients(int n, const double *x, const double *y, double *z) { FOR(i, n) z[i] = x[i] / y[i]; }
void roots(int n, const float *x, float *y) { FOR(i, n) y[i] = sqrtf(x[i]); }
void remainders(int n, int d, const int *x, int *y) { FOR(i, n) y[i] = x[i] % d; }
void softmax(int m, int n, const float *x, float *y) {
  FOR(i, m) {
    float most = x[i * n], sum = 0;
    FOR(j, n) if (x[i * n + j] > most) most = x[i * n + j];
    FOR(j, n) sum += y[i * n + j] = expf(x[i * n + j] - most);
    FOR(j, n) y[i * n + j] /= sum;
  }
}
void horner(int n, const double *x, double *y) { FOR(i, n) { double s = 1; FOR(k, 12) s = s * x[i] + k; y[i] = s; } }
void gather(int n, const int *at, const float *x, float *y) { FOR(i, n) y[i] = x[at[i]]; }
void histogram(int n, const int *key, int *bins) { FOR(i, n) bins[key[i]]++; }
void strided(int n, int stride, float *x) { FOR(i, n) x[i * stride] += 1; }
void keep_large(int n, const float *x, float y[n], int *count) { int k = 0; FOR(i, n) if (x[i] > 1) y[k++] = x[i]; count[0] = k; }
void blur(int n, const unsigned char *x, unsigned char *y) {
  FOR(i, n - 2) FOR(j, n - 2) { int s = 0; FOR(p, 3) FOR(q, 3) s += x[(i + p) * n + j + q]; y[i * n + j] = s / 9; }
}
void filter(int n, int taps, const float *x, const float *w, float *y) { FOR(i, n) { float s = 0; FOR(k, taps) s += w[k] * x[i + k]; y[i] = s; } }
void lu(int n, double a[n][n]) {
  FOR(k, n) for (int i = k + 1; i < n; i++) { a[i][k] /= a[k][k]; for (int j = k + 1; j < n; j++) a[i][j] -= a[i][k] * a[k][j]; }
}
void solve(int n, double l[n][n], double x[n]) { FOR(i, n) { FOR(j, i) x[i] -= l[i][j] * x[j] / n; x[i] /= l[i][i]; } }
void mandelbrot(int n, int count[n][n]) {
  FOR(i, n) FOR(j, n) {
    double cx = 3.0 * j / n - 2, cy = 3.0 * i / n - 1.5, x = 0, y = 0;
    int k = 0;
    while (k < 200 && x * x + y * y < 4) { double t = x * x - y * y + cx; y = 2 * x * y + cy; x = t; k++; }
    count[i][j] = k;
  }
}
void paths(int n, int d[n][n]) { FOR(k, n) FOR(i, n) FOR(j, n) d[i][j] = d[i][j] < d[i][k] + d[k][j] ? d[i][j] : d[i][k] + d[k][j]; }
void hash(int n, const unsigned char *x, unsigned *out) { unsigned h = 1; FOR(i, n) h = (h ^ x[i]) * 16777619; out[0] = h; }
struct particle { float x, y, z, vx, vy, vz, m, q; };
void drift(int n, struct particle p[n]) { FOR(i, n) p[i].x += p[i].vx, p[i].y += p[i].vy, p[i].z += p[i].vz; }
void shared_product(int n, double a[n][n], double b[n][n], double c[n][n]) {
#pragma omp parallel for
  FOR(i, n) FOR(j, n) { double s = 0; FOR(k, n) s += a[i][k] * b[j][k]; c[i][j] = s; }
}
