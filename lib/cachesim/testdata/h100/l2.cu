// The kernels counted in l2.tsv. The last two arguments are its columns n and param.
#define GRID_LOOP(i, n) \
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += gridDim.x * blockDim.x)

// param is the table length; in[i] = splitmix64(i) % param.
__global__ void lookup(const int *in, const float *a, float *out, int n, int param) {
  GRID_LOOP(i, n) { int k = in[i]; out[i] = a[k] + a[(k + 1) % param]; }
}
// param is the stride in elements.
__global__ void strided(const int *in, const float *a, float *out, int n, int param) {
  GRID_LOOP(i, n) out[i] = a[i * param];
}
// param is the number of passes over n elements.
__global__ void passes(const int *in, const float *a, float *out, int n, int param) {
  float sum = 0;
  for (int p = 0; p < param; p++) { GRID_LOOP(i, n) sum += a[i]; __syncthreads(); }
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}
// The rest work on param x param matrices; n is param squared.
__global__ void transpose(const int *in, const float *a, float *out, int n, int param) {
  GRID_LOOP(i, n) out[i] = a[(i % param) * param + i / param];
}
__global__ void stencil(const int *in, const float *a, float *out, int n, int param) {
  GRID_LOOP(i, n) if (i >= param && i < n - param) out[i] = a[i - param] + a[i - 1] + a[i] + a[i + 1] + a[i + param];
}
__global__ void matmul(const int *in, const float *a, float *out, int n, int param) {
  GRID_LOOP(i, n) {
    float sum = 0;
    for (int k = 0; k < param; k++) sum += a[i / param * param + k] * a[n + k * param + i % param];
    out[i] = sum;
  }
}
