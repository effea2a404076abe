// machine h100
__global__ void fill(float *y) { y[threadIdx.x] = 1; }

void run(float *y) {
  fill<<<dim3(4, 70000), 32>>>(y); // want "70000 blocks along y, and h100 allows 65535"
  fill<<<70000, 32>>>(y);
}
