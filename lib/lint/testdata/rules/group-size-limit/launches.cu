// machine h100
__global__ void plain(float *y) { y[threadIdx.x] = 1; }
__global__ void __launch_bounds__(256) bounded(float *y) { y[threadIdx.x] = 1; }

void run(float *y, int n) {
  dim3 square(64, 32);
  plain<<<1, square>>>(y);          // want "blocks of 2048 threads, and h100 allows 1024"
  plain<<<1, dim3(1, 1, 128)>>>(y); // want "128 threads along z"
  plain<<<1, 1024>>>(y);
  bounded<<<1, 512>>>(y); // want "is compiled for at most 256"
  bounded<<<1, n>>>(y);
}
