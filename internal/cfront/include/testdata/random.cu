// Prints the start of some of cuRAND's sequences. The file beside this has what cuRAND itself gives.
#include <curand_kernel.h>
#include <stdio.h>

template <class State> __host__ __device__ void sample(unsigned long long seed, unsigned long long sequence, unsigned long long offset) {
  State s;
  curand_init(seed, sequence, offset, &s);
  for (int i = 0; i < 5; i++) printf("%u ", curand(&s));
  skipahead(1001, &s);
  printf("%.8f ", curand_uniform(&s));
  printf("%.15f ", curand_uniform_double(&s));
  for (int i = 0; i < 3; i++) printf("%.4f ", curand_normal(&s));
  for (int i = 0; i < 2; i++) printf("%.10f ", curand_normal_double(&s));
  printf("%u\n", curand(&s));
}

template <class State, class T> __host__ __device__ void quasi() {
  T directions[8 * sizeof(T)];
  for (int i = 0; i < 8 * sizeof(T); i++) directions[i] = ~(T)0 / 3 << (8 * sizeof(T) - 1 - i);
  State s;
  curand_init(directions, (T)5, &s);
  for (int i = 0; i < 4; i++) printf("%.8f ", curand_uniform(&s));
  printf("%.15f\n", curand_uniform_double(&s));
}

__host__ __device__ void all() {
  sample<curandState>(1234, 0, 0);
  sample<curandState>(0x123456789abcdef, 70001, 333);
  sample<curandStatePhilox4_32_10_t>(1234, 0, 0);
  sample<curandStatePhilox4_32_10_t>(0x123456789abcdef, 70001, 333);
  quasi<curandStateSobol32, unsigned>();
  quasi<curandStateSobol64, unsigned long long>();
}

__global__ void sequences() { all(); }
