// Kernels whose errors were studied while the model was written.
#define ID (blockIdx.x * blockDim.x + threadIdx.x)
#define ROW (blockIdx.y * blockDim.y + threadIdx.y)
#define EACH(i, n) for (int i = ID; i < (n); i += gridDim.x * blockDim.x)

__global__ void saxpy(int n, float a, const float *x, float *y) { int i = ID; if (i < n) y[i] = a * x[i] + y[i]; }
__global__ void triad(int n, const double *a, const double *b, double *c) { EACH(i, n) c[i] = a[i] + 3 * b[i]; }
__global__ void chunked(int per, const float *x, float *y) { for (int k = 0; k < per; k++) y[ID * per + k] = 2 * x[ID * per + k]; }
struct Particle { float x, y, z, vx, vy, vz, m, q; };
__global__ void drift(int n, Particle *p) { int i = ID; if (i < n) { p[i].x += p[i].vx; p[i].y += p[i].vy; p[i].z += p[i].vz; } }
__global__ void gather(int n, const int *at, const float *x, float *y) { int i = ID; if (i < n) y[i] = x[at[i]]; }
__global__ void transpose(int n, const float *x, float *y) { y[ID * n + ROW] = x[ROW * n + ID]; }
#define THROUGH_TILE(name, Pad) __global__ void name(int n, const float *x, float *y) { \
  __shared__ float t[32][32 + Pad]; \
  for (int j = 0; j < 32; j += 8) t[threadIdx.y + j][threadIdx.x] = x[(blockIdx.y * 32 + threadIdx.y + j) * n + blockIdx.x * 32 + threadIdx.x]; \
  __syncthreads(); \
  for (int j = 0; j < 32; j += 8) y[(blockIdx.x * 32 + threadIdx.y + j) * n + blockIdx.y * 32 + threadIdx.x] = t[threadIdx.x][threadIdx.y + j]; \
}
THROUGH_TILE(transpose_tiled, 0)
THROUGH_TILE(transpose_padded, 1)
__global__ void product_by_rows(int n, const float *a, const float *b, float *c) {
  float s = 0;
  for (int k = 0; k < n; k++) s += a[ID * n + k] * b[k * n + ROW];
  c[ID * n + ROW] = s;
}
__global__ void product(int n, const float *a, const float *b, float *c) {
  float s = 0;
  for (int k = 0; k < n; k++) s += a[ROW * n + k] * b[k * n + ID];
  c[ROW * n + ID] = s;
}
__global__ void product_in_place(int n, const float *a, const float *b, float *c) {
  for (int k = 0; k < n; k++) c[ROW * n + ID] += a[ROW * n + k] * b[k * n + ID];
}
__global__ void product_shared(int n, const float *a, const float *b, float *c) {
  __shared__ float as[32][32], bs[32][32];
  float s = 0;
  for (int t = 0; t < n; t += 32) {
    as[threadIdx.y][threadIdx.x] = a[ROW * n + t + threadIdx.x];
    bs[threadIdx.y][threadIdx.x] = b[(t + threadIdx.y) * n + ID];
    __syncthreads();
    for (int k = 0; k < 32; k++) s += as[threadIdx.y][k] * bs[k][threadIdx.x];
    __syncthreads();
  }
  c[ROW * n + ID] = s;
}
#define IN_REGISTERS(name, R) __global__ void name(int n, const float *a, const float *b, float *c) { \
  __shared__ float as[16][16 * R + 4], bs[16][16 * R]; \
  int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 * R, col = blockIdx.x * 16 * R; \
  float s[R][R] = {}; \
  for (int t = 0; t < n; t += 16) { \
    for (int i = 0; i < R; i++) { \
      as[x][y + 16 * i] = a[(row + y + 16 * i) * n + t + x]; \
      bs[y][x + 16 * i] = b[(t + y) * n + col + x + 16 * i]; \
    } \
    __syncthreads(); \
    _Pragma("unroll") \
    for (int k = 0; k < 16; k++) \
      for (int i = 0; i < R; i++) \
        for (int j = 0; j < R; j++) s[i][j] += as[k][y * R + i] * bs[k][x * R + j]; \
    __syncthreads(); \
  } \
  for (int i = 0; i < R; i++) \
    for (int j = 0; j < R; j++) c[(row + y * R + i) * n + col + x * R + j] = s[i][j]; \
}
IN_REGISTERS(product_4x4, 4)
IN_REGISTERS(product_8x8, 8)
__global__ void row_sums(int n, const float *a, const float *x, float *y) {
  float s = 0;
  for (int j = 0; j < n; j++) s += a[ID * n + j] * x[j];
  y[ID] = s;
}
__global__ void column_sums(int n, const float *a, const float *x, float *y) {
  float s = 0;
  for (int j = 0; j < n; j++) s += a[j * n + ID] * x[j];
  y[ID] = s;
}
__global__ void warp_rows(int n, const float *a, const float *x, float *y) {
  int row = ID / 32;
  float s = 0;
  for (int j = threadIdx.x % 32; j < n; j += 32) s += a[row * n + j] * x[j];
  for (int d = 16; d > 0; d /= 2) s += __shfl_down_sync(~0u, s, d);
  if (threadIdx.x % 32 == 0) y[row] = s;
}
__global__ void sum_interleaved(const float *x, float *y) {
  __shared__ float s[1024];
  s[threadIdx.x] = x[ID];
  __syncthreads();
  for (unsigned d = 1; d < blockDim.x; d *= 2) { if (threadIdx.x % (2 * d) == 0) s[threadIdx.x] += s[threadIdx.x + d]; __syncthreads(); }
  if (threadIdx.x == 0) y[blockIdx.x] = s[0];
}
__global__ void sum_halving(const float *x, float *y) {
  __shared__ float s[1024];
  s[threadIdx.x] = x[ID];
  __syncthreads();
  for (unsigned d = blockDim.x / 2; d > 0; d >>= 1) { if (threadIdx.x < d) s[threadIdx.x] += s[threadIdx.x + d]; __syncthreads(); }
  if (threadIdx.x == 0) y[blockIdx.x] = s[0];
}
__global__ void sum_atomic(const float *x, float *y) { atomicAdd(y, x[ID]); }
__global__ void histogram(int n, const int *key, int *bins) { EACH(i, n) atomicAdd(&bins[key[i]], 1); }
__global__ void histogram_shared(int n, const int *key, int *bins) {
  __shared__ int own[256];
  own[threadIdx.x] = 0;
  __syncthreads();
  EACH(i, n) atomicAdd(&own[key[i]], 1);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}
__global__ void five_points(int n, const float *x, float *y) {
  int i = ROW, j = ID;
  if (i > 0 && j > 0 && i < n - 1 && j < n - 1) y[i * n + j] = 0.2f * (x[i * n + j] + x[i * n + j - 1] + x[i * n + j + 1] + x[(i - 1) * n + j] + x[(i + 1) * n + j]);
}
__global__ void convolve(int n, int r, const float *x, const float *w, float *y) {
  float s = 0;
  for (int i = -r; i <= r; i++)
    for (int j = -r; j <= r; j++) s += w[(i + r) * (2 * r + 1) + j + r] * x[min(max((int)ROW + i, 0), n - 1) * n + min(max((int)ID + j, 0), n - 1)];
  y[ROW * n + ID] = s;
}
__global__ void bodies(int n, const float4 *p, float4 *f) {
  float4 me = p[ID];
  float x = 0, y = 0, z = 0;
  for (int j = 0; j < n; j++) {
    float4 q = p[j];
    float dx = q.x - me.x, dy = q.y - me.y, dz = q.z - me.z, r = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f), s = q.w * r * r * r;
    x += dx * s, y += dy * s, z += dz * s;
  }
  f[ID] = make_float4(x, y, z, 0);
}
__global__ void mandelbrot(int n, int most, int *count) {
  float cx = 3.0f * ID / n - 2, cy = 3.0f * ROW / n - 1.5f, x = 0, y = 0;
  int k = 0;
  while (k < most && x * x + y * y < 4) { float t = x * x - y * y + cx; y = 2 * x * y + cy; x = t; k++; }
  count[ROW * n + ID] = k;
}
__global__ void gelu(int n, const float *x, float *y) {
  int i = ID;
  if (i < n) y[i] = 0.5f * x[i] * (1 + tanhf(0.7978846f * (x[i] + 0.044715f * x[i] * x[i] * x[i])));
}
__global__ void softmax_by_thread(int n, const float *x, float *y) {
  const float *row = x + ID * n;
  float most = -1e30f, sum = 0;
  for (int j = 0; j < n; j++) most = fmaxf(most, row[j]);
  for (int j = 0; j < n; j++) sum += y[ID * n + j] = expf(row[j] - most);
  for (int j = 0; j < n; j++) y[ID * n + j] /= sum;
}
__global__ void four_ways(int n, float *y) {
  float v = y[ID];
  switch (threadIdx.x % 4) {
  case 0: for (int k = 0; k < n; k++) v = v * 0.9f + 1; break;
  case 1: for (int k = 0; k < n; k++) v = sqrtf(v + 2); break;
  case 2: for (int k = 0; k < n; k++) v = __sinf(v) + 1; break;
  default: for (int k = 0; k < n; k++) v = 1 / (v + 1);
  }
  y[ID] = v;
}
__global__ void permute(int a, int b, int c, const float *x, float *y) {
  int i = ID, k = i % c, j = i / c % b, h = i / (b * c);
  if (h < a) y[(j * a + h) * c + k] = x[i];
}
__global__ void sparse_rows(int per, const int *column, const float *value, const float *x, float *y) {
  float s = 0;
  for (int k = ID * per; k < (ID + 1) * per; k++) s += value[k] * x[column[k]];
  y[ID] = s;
}
__global__ void lower_triangle(int n, const double *a, double *c) {
  int i = ROW, j = ID;
  if (j > i) return;
  double s = 0;
  for (int k = j; k <= i; k++) s += a[i * n + k] * a[k * n + j];
  c[i * n + j] = s;
}
__global__ void private_bins(int n, const int *key, int *out) {
  int own[64] = {};
  EACH(i, n) own[key[i]]++;
  int most = 0;
  for (int b = 0; b < 64; b++) most = max(most, own[b]);
  out[ID] = most;
}
__global__ void running_sum(int n, float *x) { for (int i = 1; i < n; i++) x[i * blockDim.x + threadIdx.x] += x[(i - 1) * blockDim.x + threadIdx.x]; }
