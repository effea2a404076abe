// machine h100
struct Particle { float x, y, z; };
struct Pixel { unsigned char r, g, b, a, depth[4]; };

__global__ void columns(float *y, const float *x, int n) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < n; k++) sum += x[row * n + k]; // want "read x with a stride that is set at run time, which can move 32 sectors of 32 bytes where 4 would do"
  y[row] = sum;
}

__global__ void fields(Particle *p, Pixel *image) {
  p[threadIdx.x].x = 0;     // want "write p 12 bytes apart, which moves 12 sectors"
  image[threadIdx.x].g = 0; // want "write image 8 bytes apart, which moves 8 sectors of 32 bytes where 1 would do"
}

__global__ void rows_by_remainder(float *y, const float *x, int n) {
  int row = threadIdx.x % 32, column = threadIdx.x / 32;
  y[column * n + row] = x[row * 1024 + column]; // want "read x 4096 bytes apart"
}

__global__ void coalesced(float4 *v, double *d, const float *x, const int *at, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  v[i] = v[i + 1];
  d[n - i] = x[i / n * 7 + i % n] + x[blockIdx.x * n] + x[at[i] * n];
  for (int k = i; k < n; k += blockDim.x * gridDim.x) y[k] = x[k + 3];
}

__global__ void tiles(float *y, const float *x, int n) {
  y[threadIdx.y * n + threadIdx.x] = x[threadIdx.x / 8 * n + threadIdx.x % 8];
}

__global__ void one_lane(float *y, int n) {
  if (threadIdx.x % 32 == 0) y[threadIdx.x * n] = 1;
  if (blockIdx.x * blockDim.x + threadIdx.x == n - 1) y[threadIdx.x * n + 1] = 2;
}
