// machine h100
#include <cstdio>
#include <vector>

template <typename T> __global__ void scale(T *p, T by) { p[threadIdx.x] *= by; } // want "scale was not checked.*template"

extern "C" __global__ void fill(float *p) { p[threadIdx.x] = 1; }

__global__ void broken(float *p) {
  p[threadIdx.x] = missing; // want "broken was not checked: missing is not declared"
}

int main() {
  std::vector<float> host(256);
  float *p;
  cudaMalloc(&p, host.size() * sizeof(float));
  fill<<<1, 256>>>(p);
}
