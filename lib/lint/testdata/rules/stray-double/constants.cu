// machine h100
__device__ float third(float x) { return x / 3.0; } // want "the constant 3.0 is a double"

__global__ void stray(float *y, int n) {
  y[0] = y[1] * 0.5 + third(y[2]); // want "0.5 is a double"
  y[3] *= 0.1;                     // want "0.1"
  y[4] = 1.0 / (1.0 + expf(y[5])); // want "1.0"
  if (y[6] > 0.1) y[7] = 0;        // want "0.1"
}

__global__ void meant(float *y, double *d, int n) {
  y[0] = 0.5;
  y[1] = n > 0 ? 0.1 : y[2];
  y[2] = y[3] * 0.5f + (float)(1.0 / 3.0);
  if (y[4] > 0.5) d[0] = y[5] * 0.1;
  y[6] = d[1] * 0.1 + (double)y[7] * 0.1;
}
