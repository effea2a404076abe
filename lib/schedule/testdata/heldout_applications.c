/* Functions as applications write them, set aside before Auto was tuned on applications.c. */

// batch=256 outs=512 ins=640 room=400000
void weight_gradient(int batch, int outs, int ins, const float *dy, const float *x, float *dw, float *dbias) {
  for (int o = 0; o < outs; o++)
    for (int b = 0; b < batch; b++) {
      const float *row = x + b * ins;
      float d = dy[b * outs + o];
      dbias[o] += d;
      for (int i = 0; i < ins; i++) dw[o * ins + i] += row[i] * d;
    }
}

// batch=64 hidden=512 inputs=256 room=300000
void recurrent_cell(int batch, int hidden, int inputs, const float *x, const float *h, const float *wx, const float *wh, float *next) {
  for (int b = 0; b < batch; b++)
    for (int j = 0; j < hidden; j++) {
      float sum = 0;
      for (int k = 0; k < inputs; k++) sum += x[b * inputs + k] * wx[j * inputs + k];
      for (int k = 0; k < hidden; k++) sum += h[b * hidden + k] * wh[j * hidden + k];
      next[b * hidden + j] = sum / (1 + fabsf(sum));
    }
}

// h=40 w=40 ins=48 outs=96 room=200000
void channels_last_convolution(int h, int w, int ins, int outs, const float *in, const float *filter, float *out) {
  for (int y = 0; y < h - 2; y++)
    for (int x = 0; x < w - 2; x++)
      for (int o = 0; o < outs; o++) {
        float acc = 0;
        for (int dy = 0; dy < 3; dy++)
          for (int dx = 0; dx < 3; dx++)
            for (int c = 0; c < ins; c++) acc += in[((y + dy) * w + x + dx) * ins + c] * filter[((o * 3 + dy) * 3 + dx) * ins + c];
        out[(y * w + x) * outs + o] = acc;
      }
}

// channels=64 h=112 w=112 room=900000
void depthwise(int channels, int h, int w, const float *in, const float *filter, float *out) {
  for (int c = 0; c < channels; c++)
    for (int y = 0; y < h - 4; y++)
      for (int x = 0; x < w - 4; x++) {
        float acc = 0;
        for (int dy = 0; dy < 5; dy++)
          for (int dx = 0; dx < 5; dx++) acc += in[(c * h + y + dy) * w + x + dx] * filter[c * 25 + dy * 5 + dx];
        out[(c * h + y) * w + x] = acc;
      }
}

// samples=1000 features=400 room=400000
void covariance_matrix(int samples, int features, const double *data, const double *mean, double *cov) {
  for (int a = 0; a < features; a++)
    for (int b = a; b < features; b++) {
      double s = 0;
      for (int i = 0; i < samples; i++) s += (data[i * features + a] - mean[a]) * (data[i * features + b] - mean[b]);
      cov[a * features + b] = s / (samples - 1);
    }
}

// count=64 n=64 room=300000
void batched_small_products(int count, int n, const double *a, const double *b, double *c) {
  for (int p = 0; p < count; p++) {
    const double *x = a + p * n * n, *y = b + p * n * n;
    double *z = c + p * n * n;
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) {
        z[i * n + j] = 0;
        for (int k = 0; k < n; k++) z[i * n + j] += x[i * n + k] * y[k * n + j];
      }
  }
}

// items=20000 dims=128 room=2600000
void cosine_scores(int items, int dims, const float *table, const float *query, float *score) {
  for (int i = 0; i < items; i++) {
    float dot = 0, norm = 0;
    for (int k = 0; k < dims; k++) {
      dot += table[i * dims + k] * query[k];
      norm += table[i * dims + k] * table[i * dims + k];
    }
    score[i] = dot / sqrtf(norm + 1e-9f);
  }
}

// batch=32 filters=64 spatial=1024 room=2100000
void batch_mean(int batch, int filters, int spatial, const float *x, float *mean) {
  for (int f = 0; f < filters; f++) {
    mean[f] = 0;
    for (int b = 0; b < batch; b++)
      for (int s = 0; s < spatial; s++) mean[f] += x[b * filters * spatial + f * spatial + s];
    mean[f] /= batch * spatial;
  }
}

// h=1080 w=1920 radius=7 room=2200000
void vertical_blur(int h, int w, int radius, const float *src, const float *weight, float *dst) {
  for (int y = radius; y < h - radius; y++)
    for (int x = 0; x < w; x++) {
      float acc = 0;
      for (int k = -radius; k <= radius; k++) acc += weight[k + radius] * src[(y + k) * w + x];
      dst[y * w + x] = acc;
    }
}

// h=2000 w=3000 room=6000000
void rotate_image(int h, int w, const unsigned char *src, unsigned char *dst) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) dst[x * h + (h - 1 - y)] = src[y * w + x];
}

// steps=20 h=1800 w=1800 room=3300000
void diffusion(int steps, int h, int w, double *u, double *next) {
  for (int t = 0; t < steps; t++) {
    for (int y = 1; y < h - 1; y++)
      for (int x = 1; x < w - 1; x++)
        next[y * w + x] = u[y * w + x] + 0.1 * (u[(y - 1) * w + x] + u[(y + 1) * w + x] + u[y * w + x - 1] + u[y * w + x + 1] - 4 * u[y * w + x]);
    for (int y = 1; y < h - 1; y++)
      for (int x = 1; x < w - 1; x++) u[y * w + x] = next[y * w + x];
  }
}

// n=3000 room=3000
void potentials(int n, const double *x, const double *y, const double *charge, double *potential) {
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j < n; j++) {
      double dx = x[i] - x[j], dy = y[i] - y[j];
      sum += charge[j] / (dx * dx + dy * dy + 0.01);
    }
    potential[i] = sum;
  }
}

// rows=2000 n=1000 room=2000000
void scale_rows(int rows, int n, const float *in, float *out) {
  for (int r = 0; r < rows; r++) {
    float largest = 1e-20f;
    for (int i = 0; i < n; i++)
      if (fabsf(in[r * n + i]) > largest) largest = fabsf(in[r * n + i]);
    for (int i = 0; i < n; i++) out[r * n + i] = in[r * n + i] / largest;
  }
}
