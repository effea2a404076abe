// Kernels that are measured against cuBLAS and against a copy.

void product(int n, float A[n][n], float B[n][n], float C[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        C[i][j] += A[i][k] * B[k][j];
}

void transpose(int n, float A[n][n], float B[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      B[j][i] = A[i][j];
}

void smooth(int n, float A[n][n], float B[n][n]) {
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      B[i][j] = 0.2f * (A[i][j] + A[i][j - 1] + A[i][j + 1] + A[i - 1][j] + A[i + 1][j]);
}

void jacobi(int steps, int n, float A[n][n], float B[n][n]) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        B[i][j] = 0.2f * (A[i][j] + A[i][j - 1] + A[i][j + 1] + A[i - 1][j] + A[i + 1][j]);
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        A[i][j] = 0.2f * (B[i][j] + B[i][j - 1] + B[i][j + 1] + B[i - 1][j] + B[i + 1][j]);
  }
}

void heat(int steps, int n, float A[n][n][n], float B[n][n][n]) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        for (int k = 1; k < n - 1; k++)
          B[i][j][k] = 0.4f * A[i][j][k] + 0.1f * (A[i - 1][j][k] + A[i + 1][j][k] + A[i][j - 1][k] + A[i][j + 1][k] + A[i][j][k - 1] + A[i][j][k + 1]);
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        for (int k = 1; k < n - 1; k++)
          A[i][j][k] = 0.4f * B[i][j][k] + 0.1f * (B[i - 1][j][k] + B[i + 1][j][k] + B[i][j - 1][k] + B[i][j + 1][k] + B[i][j][k - 1] + B[i][j][k + 1]);
  }
}

void align(int n, const int a[n], const int b[n], int score[n][n]) {
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++) {
      int match = score[i - 1][j - 1] + (a[i] == b[j] ? 2 : -1), gap = (score[i - 1][j] > score[i][j - 1] ? score[i - 1][j] : score[i][j - 1]) - 1;
      score[i][j] = match > gap ? match : gap;
    }
}

void gather(int n, const int pick[n], const float from[n], float to[n]) {
  for (int i = 0; i < n; i++) to[i] = from[(unsigned)pick[i] * 2654435761u % n];
}
