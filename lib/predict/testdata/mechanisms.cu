// Each kernel isolates one cost of a GPU. The H100's figures in the model come from their times.
#define ID (blockIdx.x * blockDim.x + threadIdx.x)
#define ALL (gridDim.x * blockDim.x)

__global__ void empty(int n) {}
__global__ void read16(const float4 *x, float *y) { float4 v = x[ID]; if (v.x + v.y + v.z + v.w < 0) y[0] = 1; }
__global__ void write16(float4 *y) { y[ID] = make_float4(1, 2, 3, 4); }
__global__ void copy16(const float4 *x, float4 *y) { y[ID] = x[ID]; }
__global__ void copy4(const float *x, float *y) { y[ID] = x[ID]; }
__global__ void read_apart(const float *__restrict__ x, float *y, int stride) {
  float s = 0;
  for (int k = 0; k < 8; k++) s += x[((size_t)k * ALL + ID) * stride];
  if (s < 0) y[0] = s;
}
__global__ void write_apart(float *y, int stride) {
  for (int k = 0; k < 8; k++) y[((size_t)k * ALL + ID) * stride] = 1;
}
// Reads of words that are stride apart, in a table of mask + 1 words.
__global__ void reread_l2(const float *x, float *y, int n, int mask, int stride) {
  float s = 0;
  for (int k = 0; k < n; k++) s += __ldcg(&x[(ID + k * 270368u) * stride & mask]);
  if (s < 0) y[0] = s;
}
__global__ void reread_l2_wide(const float4 *x, float *y, int n, int mask) {
  float s = 0;
  for (int k = 0; k < n; k++) { float4 v = __ldcg(&x[(ID + k * 270368u) & mask]); s += v.x + v.y + v.z + v.w; }
  if (s < 0) y[0] = s;
}
__global__ void rewrite_l2(float *y, int n, int mask, int stride) {
  for (int k = 0; k < n; k++) y[(ID + k * 270368u) * stride & mask] = k;
}
__global__ void read_anywhere(const float *x, float *y, int n, int shift) {
  float s = 0;
  for (int k = 0; k < n; k++) { unsigned h = (ID + k * ALL) * 2654435761u; s += x[(h ^ h >> 15) * 2246822519u >> shift]; }
  if (s < 0) y[0] = s;
}
__global__ void write_anywhere(float *y, int n, int shift) {
  for (int k = 0; k < n; k++) { unsigned h = (ID + k * ALL) * 2654435761u; y[(h ^ h >> 15) * 2246822519u >> shift] = k; }
}
// Each load waits for the one before.
__global__ void wait(const float *x, float *y, int n, int mask, int step) {
  int at = ID;
#pragma unroll 1
  for (int k = 0; k < n; k++) at = (at + step + (x[at] < 0)) & mask;
  y[ID] = at;
}
__global__ void shared_reads(float *y, int n, int stride) {
  __shared__ float s[4096];
  for (int i = threadIdx.x; i < 4096; i += blockDim.x) s[i] = i;
  __syncthreads();
  float t = 0;
  for (int k = 0; k < n; k++)
    for (int j = 0; j < 16; j++) t += s[(threadIdx.x & 31) * stride + (k & 31) + j * 64];
  y[ID] = t;
}
__global__ void shared_reads16(float *y, int n, int stride, int by) {
  __shared__ float4 s[1024];
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) s[i] = make_float4(i, 1, 2, 3);
  __syncthreads();
  float t = 0;
  for (int k = 0; k < n; k++)
    for (int j = 0; j < 16; j++) { float4 v = s[(threadIdx.x & 31) / by * stride + (k & 31) + j * 32]; t += v.x * v.y + v.z * v.w; }
  y[ID] = t;
}
__global__ void barriers(float *y, int n) {
  float t = y[ID];
  for (int k = 0; k < n; k++) { t = t * t + 1; __syncthreads(); }
  y[ID] = t;
}
__global__ void exchange(float *y, int n) {
  __shared__ float s[1024];
  float t = y[ID];
  for (int k = 0; k < n; k++) { s[threadIdx.x] = t; __syncthreads(); t += s[threadIdx.x ^ 1]; __syncthreads(); }
  y[ID] = t;
}
__global__ void add_floats(float *y, int n, int mask, int stride) { for (int k = 0; k < n; k++) atomicAdd(&y[((ID + k * 4128) & mask) * stride], 1.0f); }
__global__ void add_ints(int *y, int n, int mask, int stride) { for (int k = 0; k < n; k++) atomicAdd(&y[((ID + k * 4128) & mask) * stride], k); }
__global__ void add_to_one_float(float *y, int n) { for (int k = 0; k < n; k++) atomicAdd(y, 1.0f * threadIdx.x); }
__global__ void add_to_one_int(int *y, int n) { for (int k = 0; k < n; k++) atomicAdd(y, threadIdx.x); }
__global__ void add_from_one_lane(float *y, int n) { for (int k = 0; k < n; k++) if (threadIdx.x % 32 == 0) atomicAdd(y, 1.0f); }
#define SHARED_ADDS(name, T, what) __global__ void name(T *y, int n, int mask) { \
  __shared__ T s[1024]; s[threadIdx.x] = 0; __syncthreads(); \
  for (int k = 0; k < n; k++) atomicAdd(&s[(threadIdx.x + k) & mask], what); \
  __syncthreads(); y[ID] = s[threadIdx.x]; }
SHARED_ADDS(add_shared_ints, int, k)
SHARED_ADDS(count_shared_ints, int, 1)
SHARED_ADDS(add_shared_floats, float, 1.0f)
__constant__ float table[1024];
__global__ void constant_reads(float *y, int n, int mask) {
  float t = 0;
  for (int k = 0; k < n; k++) t += table[(threadIdx.x & mask) + (k & 63)];
  y[ID] = t;
}

// A chain of one operation. Many warps show its throughput, and a single one its latency.
#define CHAIN(name, T, next) __global__ void name(T *y, int n, T c) { \
  T v = y[ID] + 1; \
  for (int k = 0; k < n; k++) { _Pragma("unroll") for (int j = 0; j < 8; j++) v = next; } \
  y[ID] = v; }
CHAIN(fma32, float, v * c + c)
CHAIN(fma64, double, v * c + c)
CHAIN(max32, float, fmaxf(v * c, c))
CHAIN(multiply_int, unsigned, v * v + c)
CHAIN(shift_int, unsigned, v ^ v >> c)
CHAIN(multiply_long, unsigned long long, v * v + c)
CHAIN(divide_int, int, v / c + 1000000)
CHAIN(divide_by_int, int, 1000000 / v + c)
CHAIN(divide_long, long long, v / c + 100000000000)
CHAIN(to_int, float, (int)v + c)
CHAIN(to_double, float, v * 0.3 + c)
CHAIN(shuffle, float, __shfl_xor_sync(~0u, v, 1) + c)
CHAIN(fast_exp, float, __expf(-v))
CHAIN(rsqrt32, float, rsqrtf(v) + c)
#define BOTH(name, next32, next64) CHAIN(name##32, float, next32) CHAIN(name##64, double, next64)
BOTH(divide, c / v + c, c / v + c)
BOTH(sqrt, sqrtf(v) + c, sqrt(v) + c)
BOTH(exp, expf(-v), exp(-v))
BOTH(log, logf(v) + 2, log(v) + 2)
BOTH(sin, sinf(v) + c, sin(v) + c)
BOTH(pow, powf(v, c) + c, pow(v, c) + c)
BOTH(tanh, tanhf(v) + c, tanh(v) + c)
BOTH(erf, erff(v) + c, erf(v) + c)
