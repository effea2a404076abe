/* Nests that were set aside before the model was tuned. The manual's figures are theirs. */
#include <math.h>
#define FOR(i, n) for (int i = 0; i < (n); i++)
#define INNER(i, n) for (int i = 1; i < (n) - 1; i++)

void blend(int n, const float *x, const float *y, const float *w, float *z) { FOR(i, n) z[i] = w[i] * x[i] + (1 - w[i]) * y[i]; }
void brighten(int n, unsigned char *x) { FOR(i, n) x[i] = x[i] > 215 ? 255 : x[i] + 40; }
void to_grey(int n, const unsigned char *rgb, unsigned char *grey) { FOR(i, n) grey[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8; }
void dot_shorts(int n, int times, const short *x, const short *y, int *out) { FOR(t, times) { int s = 0; FOR(i, n) s += x[i] * y[i]; out[t] = s; } }
void moments(int n, const float *x, double *out) { double s = 0, q = 0; FOR(i, n) s += x[i], q += x[i] * x[i]; out[0] = s, out[1] = q; }
void atax(int m, int n, double a[m][n], double x[n], double y[n], double t[m]) {
  FOR(i, m) { t[i] = 0; FOR(j, n) t[i] += a[i][j] * x[j]; FOR(j, n) y[j] += a[i][j] * t[i]; }
}
void both_ways(int n, double a[n][n], double x[n], double y[n], double u[n], double v[n]) {
  FOR(i, n) FOR(j, n) x[i] += a[i][j] * u[j];
  FOR(i, n) FOR(j, n) y[i] += a[j][i] * v[j];
}
void rank_k(int n, int m, double a[n][m], double c[n][n]) { FOR(i, n) FOR(k, m) for (int j = 0; j <= i; j++) c[i][j] += a[i][k] * a[j][k]; }
void covariance(int n, int m, float x[n][m], float c[m][m]) {
  FOR(i, m) for (int j = i; j < m; j++) { float s = 0; FOR(k, n) s += x[k][i] * x[k][j]; c[i][j] = c[j][i] = s; }
}
void outer_products(int n, float a[n][n], float b[n][n], float c[n][n]) { FOR(k, n) FOR(i, n) FOR(j, n) c[i][j] += a[i][k] * b[k][j]; }
void four_rows(int n, const double *restrict a, const double *restrict b, double *restrict c) {
  for (int i = 0; i < n; i += 4) FOR(k, n) FOR(j, n) FOR(p, 4) c[(i + p) * n + j] += a[(i + p) * n + k] * b[k * n + j];
}
void heat(int n, double a[n][n][n], double b[n][n][n]) {
  INNER(i, n) INNER(j, n) INNER(k, n)
    b[i][j][k] = 0.4 * a[i][j][k] + 0.1 * (a[i - 1][j][k] + a[i + 1][j][k] + a[i][j - 1][k] + a[i][j + 1][k] + a[i][j][k - 1] + a[i][j][k + 1]);
}
void waves(int n, int steps, float ex[n][n], float ey[n][n], float h[n][n]) {
  FOR(t, steps) {
    INNER(i, n) FOR(j, n) ey[i][j] -= 0.5f * (h[i][j] - h[i - 1][j]);
    FOR(i, n) INNER(j, n) ex[i][j] -= 0.5f * (h[i][j] - h[i][j - 1]);
    INNER(i, n) INNER(j, n) h[i][j] -= 0.7f * (ex[i][j + 1] - ex[i][j] + ey[i + 1][j] - ey[i][j]);
  }
}
void down_columns(int n, float a[n][n]) { FOR(j, n) for (int i = 1; i < n; i++) a[i][j] = 0.5f * a[i][j] + 0.5f * a[i - 1][j]; }
void mirror(int n, float a[n][n]) { FOR(i, n) FOR(j, i) { float t = a[i][j]; a[i][j] = a[j][i]; a[j][i] = t; } }
void layer(int n, int channels, float x[channels][n + 2][n + 2], float w[channels][channels][3][3], float y[channels][n][n]) {
  FOR(o, channels) FOR(c, channels) FOR(i, n) FOR(j, n) FOR(p, 3) FOR(q, 3) y[o][i][j] += w[o][c][p][q] * x[c][i + p][j + q];
}
void recursive_filter(int n, const double *x, double *y) { double a = 0, b = 0; FOR(i, n) { double v = x[i] + 0.5 * a - 0.25 * b; b = a; y[i] = a = v; } }
void eliminate(int n, const double *a, const double *b, double *c) { for (int i = 1; i < n; i++) c[i] = a[i] / (4 + b[i] - c[i - 1]); }
void bodies(int n, const float *x, const float *y, const float *z, float *f) {
  FOR(i, n) {
    float s = 0;
    FOR(j, n) { float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i], r = dx * dx + dy * dy + dz * dz + 0.01f; s += dx / (r * sqrtf(r)); }
    f[i] = s;
  }
}
void gelu(int n, const float *x, float *y) { FOR(i, n) y[i] = 0.5f * x[i] * (1 + tanhf(0.7978846f * (x[i] + 0.044715f * x[i] * x[i] * x[i]))); }
void entropy(int n, const double *p, double *out) { double s = 0; FOR(i, n) s -= p[i] * log(p[i]); out[0] = s; }
void nearest(int n, int centres, int dims, float x[n][dims], float c[centres][dims], int which[n]) {
  FOR(i, n) {
    float best = 1e30f;
    FOR(k, centres) { float s = 0; FOR(d, dims) s += (x[i][d] - c[k][d]) * (x[i][d] - c[k][d]); if (s < best) best = s, which[i] = k; }
  }
}
void edits(int n, const char *s, const char *t, int d[n][n]) {
  for (int i = 1; i < n; i++) for (int j = 1; j < n; j++) {
    int least = d[i - 1][j - 1] + (s[i] != t[j]);
    if (d[i - 1][j] + 1 < least) least = d[i - 1][j] + 1;
    if (d[i][j - 1] + 1 < least) least = d[i][j - 1] + 1;
    d[i][j] = least;
  }
}
void sparse(int rows, int per, const int *column, const double *value, const double *x, double *y) {
  FOR(i, rows) { double s = 0; FOR(k, per) s += value[i * per + k] * x[column[i * per + k]]; y[i] = s; }
}
void scatter(int n, const int *at, const double *x, double *y) { FOR(i, n) y[at[i]] += x[i]; }
void two_piles(int n, const double *x, double *low, double *high) { FOR(i, n) if (x[i] < 0.9) low[i] = sqrt(x[i]); else high[i] = 1 / x[i]; }
void generator(int n, unsigned long *out) { unsigned long s = 1; FOR(i, n) { s ^= s << 13; s ^= s >> 7; s ^= s << 17; out[i & 1023] = s; } }
void powers(int n, int modulus, int *out) { long v = 1; FOR(i, n) v = v * 48271 % modulus; out[0] = v; }
void complex_products(int n, int times, const float *x, const float *y, float *z) {
  FOR(t, times) FOR(i, n) { z[2 * i] += x[2 * i] * y[2 * i] - x[2 * i + 1] * y[2 * i + 1]; z[2 * i + 1] += x[2 * i] * y[2 * i + 1] + x[2 * i + 1] * y[2 * i]; }
}
void shared_sines(int n, const double *x, double *y) {
#pragma omp parallel for
  FOR(i, n) y[i] = sin(x[i]);
}
