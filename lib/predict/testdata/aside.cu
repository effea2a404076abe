// Kernels that were set aside before the model was tuned. The manual's figures are theirs.
#define ID (blockIdx.x * blockDim.x + threadIdx.x)
#define ROW (blockIdx.y * blockDim.y + threadIdx.y)
#define EACH(i, n) for (int i = ID; i < (n); i += gridDim.x * blockDim.x)

__global__ void adam(int n, float *w, const float *g, float *m, float *v) {
  int i = ID;
  if (i >= n) return;
  m[i] = 0.9f * m[i] + 0.1f * g[i];
  v[i] = 0.999f * v[i] + 0.001f * g[i] * g[i];
  w[i] -= 0.001f * m[i] / (sqrtf(v[i]) + 1e-8f);
}
__global__ void to_grey(int n, const unsigned char *rgb, unsigned char *grey) {
  EACH(i, n) grey[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}
__global__ void every_nth(int stride, const double *x, double *y) { y[ID] = x[(size_t)ID * stride]; }
__global__ void scatter(int n, const int *at, const float *x, float *y) { EACH(i, n) y[at[i]] = x[i]; }
__global__ void embed(int width, const int *token, const float *table, float *y) {
  for (int j = threadIdx.x; j < width; j += blockDim.x) y[blockIdx.x * width + j] = table[token[blockIdx.x] * width + j];
}
__global__ void rotate(int n, const float *x, float *y) { y[ROW * n + ID] = x[(n - 1 - ID) * n + ROW]; }
__global__ void seven_points(int n, const double *x, double *y) {
  int j = ROW, k = ID;
  if (j < 1 || k < 1 || j >= n - 1 || k >= n - 1) return;
  for (int i = 1; i < n - 1; i++) {
    int at = (i * n + j) * n + k;
    y[at] = x[at - 1] + x[at + 1] + x[at - n] + x[at + n] + x[at - n * n] + x[at + n * n] - 6 * x[at];
  }
}
__constant__ float taps[64];
__global__ void filter_shared(const float *x, float *y) {
  __shared__ float s[256 + 64];
  s[threadIdx.x] = x[ID];
  if (threadIdx.x < 64) s[256 + threadIdx.x] = x[ID + 256];
  __syncthreads();
  float t = 0;
  for (int k = 0; k < 64; k++) t += taps[k] * s[threadIdx.x + k];
  y[ID] = t;
}
__global__ void pool(int n, const float *x, float *y) {
  const float *p = x + 2 * ROW * n + 2 * ID;
  y[ROW * (n / 2) + ID] = fmaxf(fmaxf(p[0], p[1]), fmaxf(p[n], p[n + 1]));
}
__global__ void layer(int n, int channels, const float *x, const float *w, float *y) {
  float s = 0;
  for (int c = 0; c < channels; c++)
    for (int i = 0; i < 3; i++)
      for (int j = 0; j < 3; j++) s += w[((blockIdx.z * channels + c) * 3 + i) * 3 + j] * x[(c * (n + 2) + ROW + i) * (n + 2) + ID + j];
  y[(blockIdx.z * n + ROW) * n + ID] = fmaxf(s, 0);
}
__global__ void gram(int n, int m, const double *a, double *c) {
  double s = 0;
  for (int k = 0; k < m; k++) s += a[ROW * m + k] * a[ID * m + k];
  c[ROW * n + ID] = s;
}
__global__ void gram_shared(int n, int m, const double *a, double *c) {
  __shared__ double p[16][16], q[16][16];
  double s = 0;
  for (int t = 0; t < m; t += 16) {
    p[threadIdx.y][threadIdx.x] = a[ROW * m + t + threadIdx.x];
    q[threadIdx.y][threadIdx.x] = a[(blockIdx.x * 16 + threadIdx.y) * m + t + threadIdx.x];
    __syncthreads();
    for (int k = 0; k < 16; k++) s += p[threadIdx.y][k] * q[threadIdx.x][k];
    __syncthreads();
  }
  c[ROW * n + ID] = s;
}
__global__ void product_strips(int n, const float *a, const float *b, float *c) {
  __shared__ float as[64 * 8], bs[8 * 64];
  int col = threadIdx.x % 64, strip = threadIdx.x / 64;
  a += blockIdx.y * 64 * n, b += blockIdx.x * 64, c += blockIdx.y * 64 * n + blockIdx.x * 64;
  float s[8] = {};
  for (int t = 0; t < n; t += 8, a += 8, b += 8 * n) {
    as[threadIdx.x] = a[threadIdx.x / 8 * n + threadIdx.x % 8];
    bs[threadIdx.x] = b[strip * n + col];
    __syncthreads();
    for (int k = 0; k < 8; k++)
      for (int i = 0; i < 8; i++) s[i] += as[(strip * 8 + i) * 8 + k] * bs[k * 64 + col];
    __syncthreads();
  }
  for (int i = 0; i < 8; i++) c[(strip * 8 + i) * n + col] = s[i];
}
__global__ void shortest_paths(int n, int k, float *d) { d[ROW * n + ID] = fminf(d[ROW * n + ID], d[ROW * n + k] + d[k * n + ID]); }
__global__ void nearest(int centres, int dims, int n, const float *x, const float *c, int *which) {
  float best = 1e30f;
  int at = 0;
  for (int k = 0; k < centres; k++) {
    float s = 0;
    for (int d = 0; d < dims; d++) { float e = x[d * n + ID] - c[k * dims + d]; s += e * e; }
    if (s < best) best = s, at = k;
  }
  which[ID] = at;
}
__device__ float warp_sum(float v) {
  for (int d = 16; d > 0; d >>= 1) v += __shfl_xor_sync(~0u, v, d);
  return v;
}
__global__ void normalise_rows(int n, const float *x, const float *gain, float *y) {
  int row = ID / 32 * n, lane = threadIdx.x & 31;
  float sum = 0, squares = 0;
  for (int j = lane; j < n; j += 32) sum += x[row + j];
  float mean = warp_sum(sum) / n;
  for (int j = lane; j < n; j += 32) squares += (x[row + j] - mean) * (x[row + j] - mean);
  float scale = rsqrtf(warp_sum(squares) / n + 1e-5f);
  for (int j = lane; j < n; j += 32) y[row + j] = (x[row + j] - mean) * scale * gain[j];
}
__global__ void dot(int n, const float *x, const float *y, float *out) {
  float s = 0;
  EACH(i, n) s += x[i] * y[i];
  s = warp_sum(s);
  if (threadIdx.x % 32 == 0) atomicAdd(out, s);
}
__global__ void scan_blocks(const float *x, float *y) {
  __shared__ float s[1024];
  s[threadIdx.x] = x[ID];
  for (int d = 1; d < blockDim.x; d *= 2) {
    __syncthreads();
    float t = threadIdx.x >= d ? s[threadIdx.x - d] : 0;
    __syncthreads();
    s[threadIdx.x] += t;
  }
  y[ID] = s[threadIdx.x];
}
__global__ void sort_blocks(const float *x, float *y) {
  __shared__ float s[512];
  int t = threadIdx.x;
  s[t] = x[ID];
  __syncthreads();
  for (int size = 2; size <= 512; size *= 2)
    for (int d = size / 2; d > 0; d /= 2) {
      int other = t ^ d;
      if (other > t && (s[t] > s[other]) == ((t & size) == 0)) { float kept = s[t]; s[t] = s[other]; s[other] = kept; }
      __syncthreads();
    }
  y[ID] = s[t];
}
__global__ void segment_sums(int n, const int *segment, const float *x, float *sums) { int i = ID; if (i < n) atomicAdd(&sums[segment[i]], x[i]); }
__global__ void column_totals(int n, const float *x, float *totals) { atomicAdd(&totals[ID], x[ROW * n + ID]); }
__device__ float normal(float x) { return 0.5f * (1 + erff(x * 0.70710678f)); }
__global__ void options(int n, const float *price, const float *strike, const float *years, float *call) {
  EACH(i, n) {
    float root = 0.3f * sqrtf(years[i]), d = (logf(price[i] / strike[i]) + 0.065f * years[i]) / root;
    call[i] = price[i] * normal(d) - strike[i] * expf(-0.02f * years[i]) * normal(d - root);
  }
}
__global__ void fourier(int n, const double *x, double *re, double *im) {
  double a = 0, b = 0;
  for (int t = 0; t < n; t++) { double angle = 6.283185307179586 * ID * t / n; a += x[t] * cos(angle); b -= x[t] * sin(angle); }
  re[ID] = a, im[ID] = b;
}
__global__ void darts(int n, int *hits) {
  unsigned s = ID * 747796405u + 1;
  int inside = 0;
  for (int k = 0; k < n; k++) {
    s ^= s << 13, s ^= s >> 17, s ^= s << 5;
    float x = (s & 65535) / 65536.0f, y = (s >> 16) / 65536.0f;
    if (x * x + y * y < 1) inside++;
  }
  hits[ID] = inside;
}
__global__ void collatz(int *steps) {
  unsigned long long v = ID + 1;
  int k = 0;
  for (; v != 1; k++) v = v % 2 ? 3 * v + 1 : v / 2;
  steps[ID] = k;
}
__global__ void divisors(int most, int *count) {
  int n = ID + 1000000, found = 0;
  for (int d = 1; d <= most; d++) found += n % d == 0;
  count[ID] = found;
}
__global__ void newton(int steps, double *x) {
  double a = x[ID], r = a;
  for (int k = 0; k < steps; k++) r = 0.5 * (r + a / r);
  x[ID] = r;
}
__global__ void hop(int hops, const int *next, int *out) {
  int at = ID;
  for (int k = 0; k < hops; k++) at = next[at];
  out[ID] = at;
}
__global__ void banked(int n, int stride, float *y) {
  __shared__ float s[8192];
  for (int i = threadIdx.x; i < 8192; i += blockDim.x) s[i] = y[i];
  __syncthreads();
  float t = 0;
  for (int k = 0; k < n; k++) t += s[(threadIdx.x * stride + k) % 8192];
  y[8192 + ID] = t;
}
__global__ void smooth_series(int n, int series, const float *x, float *y) {
  float level = 0;
  for (int t = 0; t < n; t++) y[t * series + ID] = level = 0.9f * level + 0.1f * x[t * series + ID];
}
