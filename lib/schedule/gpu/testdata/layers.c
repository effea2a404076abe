// Kernels that are measured against PyTorch, written as people write them.
#include <math.h>

void square(int m, int n, int k, const float *A, const float *B, float *C) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int p = 0; p < k; p++) C[i * n + j] += A[i * k + p] * B[p * n + j];
}

void transposed(int m, int n, int k, const float A[m][k], const float W[n][k], const float bias[n], float C[m][n]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      float sum = bias[j];
      for (int p = 0; p < k; p++) sum += A[i][p] * W[j][p];
      C[i][j] = sum;
    }
}

void batched(int count, int m, int n, int k, const float A[count][m][k], const float B[count][k][n], float C[count][m][n]) {
  for (int b = 0; b < count; b++)
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++) {
        C[b][i][j] = 0;
        for (int p = 0; p < k; p++) C[b][i][j] += A[b][i][p] * B[b][p][j];
      }
}

void matvec(int m, int n, const float A[m][n], const float x[n], float y[m]) {
  for (int i = 0; i < m; i++) {
    float sum = 0;
    for (int j = 0; j < n; j++) sum += A[i][j] * x[j];
    y[i] = sum;
  }
}

void vecmat(int m, int n, const float A[m][n], const float x[m], float y[n]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) y[j] += A[i][j] * x[i];
}

void convolution(int count, int from, int to, int h, int w, const float in[count][from][h][w], const float filter[to][from][3][3],
                 const float bias[to], float out[count][to][h][w]) {
  for (int n = 0; n < count; n++)
    for (int o = 0; o < to; o++)
      for (int y = 0; y < h; y++)
        for (int x = 0; x < w; x++) {
          float sum = bias[o];
          for (int c = 0; c < from; c++)
            for (int r = 0; r < 3; r++)
              for (int s = 0; s < 3; s++)
                if (y + r - 1 >= 0 && y + r - 1 < h && x + s - 1 >= 0 && x + s - 1 < w) sum += in[n][c][y + r - 1][x + s - 1] * filter[o][c][r][s];
          out[n][o][y][x] = sum;
        }
}

void unpadded(int count, int from, int to, int h, int w, const float in[count][from][h + 2][w + 2], const float filter[to][from][3][3],
              float out[count][to][h][w]) {
  for (int n = 0; n < count; n++)
    for (int o = 0; o < to; o++)
      for (int y = 0; y < h; y++)
        for (int x = 0; x < w; x++) {
          float sum = 0;
          for (int c = 0; c < from; c++)
            for (int r = 0; r < 3; r++)
              for (int s = 0; s < 3; s++) sum += in[n][c][y + r][x + s] * filter[o][c][r][s];
          out[n][o][y][x] = sum;
        }
}

void softmax(int rows, int n, const float in[rows][n], float out[rows][n]) {
  for (int i = 0; i < rows; i++) {
    float greatest = -INFINITY;
    for (int j = 0; j < n; j++)
      if (in[i][j] > greatest) greatest = in[i][j];
    float sum = 0;
    for (int j = 0; j < n; j++) {
      out[i][j] = expf(in[i][j] - greatest);
      sum += out[i][j];
    }
    for (int j = 0; j < n; j++) out[i][j] /= sum;
  }
}

void layernorm(int rows, int n, const float *in, const float *weight, const float *bias, float *out) {
  for (int i = 0; i < rows; i++) {
    float mean = 0, variance = 0;
    for (int j = 0; j < n; j++) mean += in[i * n + j];
    mean /= n;
    for (int j = 0; j < n; j++) {
      float d = in[i * n + j] - mean;
      variance += d * d;
    }
    float scale = 1 / sqrtf(variance / n + 1e-5f);
    for (int j = 0; j < n; j++) out[i * n + j] = (in[i * n + j] - mean) * scale * weight[j] + bias[j];
  }
}

void rmsnorm(int rows, int n, const float in[rows][n], const float weight[n], float out[rows][n]) {
  for (int i = 0; i < rows; i++) {
    float sum = 0;
    for (int j = 0; j < n; j++) sum += in[i][j] * in[i][j];
    float scale = 1 / sqrtf(sum / n + 1e-5f);
    for (int j = 0; j < n; j++) out[i][j] = in[i][j] * scale * weight[j];
  }
}

void transpose(int m, int n, const float A[m][n], float B[n][m]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) B[j][i] = A[i][j];
}

void stencil(int n, const float A[n][n][n], float B[n][n][n]) {
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      for (int k = 1; k < n - 1; k++)
        B[i][j][k] = 0.4f * A[i][j][k] + 0.1f * (A[i - 1][j][k] + A[i + 1][j][k] + A[i][j - 1][k] + A[i][j + 1][k] + A[i][j][k - 1] + A[i][j][k + 1]);
}

float dot(int n, const float *x, const float *y) {
  float sum = 0;
  for (int i = 0; i < n; i++) sum += x[i] * y[i];
  return sum;
}
