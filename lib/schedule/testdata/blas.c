/* Level 3 of the BLAS as plain loops on flat arrays. */

// n=1000
void plain_dgemm_nn(int n, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

// n=1000
void plain_dgemm_nt(int n, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[j * n + k];
      c[i * n + j] = sum;
    }
}

// n=1000
void plain_dgemm_tn(int n, const double *a, const double *b, double *c) {
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) c[i * n + j] += a[k * n + i] * b[k * n + j];
}

// n=1000
void plain_sgemm_nn(int n, const float *a, const float *b, float *c) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

// n=1000
void plain_sgemm_nt(int n, const float *a, const float *b, float *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[j * n + k];
}

// n=1000
void plain_sgemm_tt(int n, const float *a, const float *b, float *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      float sum = 0;
      for (int k = 0; k < n; k++) sum += a[k * n + i] * b[j * n + k];
      c[i * n + j] = sum;
    }
}

// n=1200
void plain_dsyrk(int n, const double *a, const double *unused, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++)
      for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * a[j * n + k];
}

// n=1200
void plain_dtrsm(int n, const double *l, const double *unused, double *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      for (int k = 0; k < i; k++) b[i * n + j] -= l[i * n + k] * b[k * n + j];
      b[i * n + j] /= l[i * n + i];
    }
}
