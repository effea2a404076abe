// machine h100
__device__ void wait_unless(bool skip) {
  if (skip) return;
  __syncthreads(); // want "on line 3"
}

__global__ void half(float *y) {
  if (threadIdx.x < 16) __syncthreads(); // want "under a condition on line 8 that differs between threads"
}

__global__ void by_data(float *y) {
  bool found = false;
  if (y[threadIdx.x] > 0) { found = true; y[0] = 1; }
  if (found) __syncthreads(); // want "on line 14"
  wait_unless(threadIdx.x & 1);
}

__global__ void uneven_loops(float *y, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) __syncthreads(); // want "on line 19"
  for (int i = 0; i < n; i++) {
    __syncthreads(); // want "on line 22"
    if (y[threadIdx.x + i] < 0) break;
  }
}

__global__ void reduction(float *y, int n) {
  __shared__ float s[256];
  __shared__ bool last;
  if (blockIdx.x * blockDim.x + threadIdx.x >= n) return;
  for (int width = blockDim.x / 2; width > 0; width /= 2) {
    if (threadIdx.x < width) s[threadIdx.x] += s[threadIdx.x + width];
    __syncthreads();
  }
  if (threadIdx.x == 0) last = atomicAdd(y, s[0]) > 1;
  __syncthreads();
  if (last && blockIdx.x > 0) __syncthreads();
  while (__syncthreads_or(y[threadIdx.x]-- > 0)) __syncthreads();
  return;
}

__global__ void even_loop(float *y) {
#pragma unroll 1
  for (int i = threadIdx.x; i < 1024; i += 256) __syncthreads();
}
