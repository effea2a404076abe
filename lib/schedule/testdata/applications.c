/* Functions as applications write them, on which Auto was tuned. Each comment gives the sizes at
   which one is timed, and as `room` the elements behind each pointer. */

// rows=256 outs=768 ins=768 room=600000
void linear(int rows, int outs, int ins, const float *x, const float *w, const float *bias, float *y) {
  for (int r = 0; r < rows; r++)
    for (int o = 0; o < outs; o++) {
      float acc = bias ? bias[o] : 0;
      for (int k = 0; k < ins; k++) acc += x[r * ins + k] * w[o * ins + k];
      y[r * outs + o] = acc > 0 ? acc : 0;
    }
}

// m=256 n=784 depth=576 room=600000
void scaled_product(int m, int n, int depth, const float *a, const float *b, float *c) {
  int i, j, k;
  for (i = 0; i < m; i++)
    for (k = 0; k < depth; k++) {
      float part = 0.5f * a[i * depth + k];
      for (j = 0; j < n; j++) c[i * n + j] += part * b[k * n + j];
    }
}

// outs=64 ins=32 h=56 w=56 size=3 room=300000
void padded_convolution(int outs, int ins, int h, int w, int size, const float *in, const float *weights, float *out) {
  for (int o = 0; o < outs; o++)
    for (int y = 0; y < h; y++)
      for (int x = 0; x < w; x++) {
        float sum = 0;
        for (int c = 0; c < ins; c++)
          for (int dy = 0; dy < size; dy++)
            for (int dx = 0; dx < size; dx++)
              if (y + dy - 1 >= 0 && y + dy - 1 < h && x + dx - 1 >= 0 && x + dx - 1 < w)
                sum += in[(c * h + y + dy - 1) * w + x + dx - 1] * weights[((o * ins + c) * size + dy) * size + dx];
        out[(o * h + y) * w + x] = sum;
      }
}

// m=256 n=512 depth=512 room=300000
void quantised_product(int m, int n, int depth, const signed char *a, const signed char *b, int *c) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      int acc = 0;
      for (int k = 0; k < depth; k++) acc += a[i * depth + k] * b[k * n + j];
      c[i * n + j] = acc;
    }
}

// heads=8 length=256 width=64 room=600000
void causal_scores(int heads, int length, int width, const float *q, const float *k, float *scores) {
  for (int h = 0; h < heads; h++)
    for (int t = 0; t < length; t++)
      for (int u = 0; u <= t; u++) {
        float dot = 0;
        for (int i = 0; i < width; i++) dot += q[(h * length + t) * width + i] * k[(h * length + u) * width + i];
        scores[(h * length + t) * length + u] = dot * 0.125f;
      }
}

// rows=2048 n=2048 room=4200000
void matvec(int rows, int n, const float *w, const float *x, float *y) {
  for (int r = 0; r < rows; r++) {
    float val = 0;
    for (int k = 0; k < n; k++) val += w[r * n + k] * x[k];
    y[r] = val;
  }
}

// rows=4096 n=768 room=3200000
void rms_norm(int rows, int n, const float *in, const float *gain, float *out) {
  for (int r = 0; r < rows; r++) {
    const float *x = in + r * n;
    float squares = 0;
    for (int i = 0; i < n; i++) squares += x[i] * x[i];
    float scale = 1 / sqrtf(squares / n + 1e-5f);
    for (int i = 0; i < n; i++) out[r * n + i] = gain[i] * (scale * x[i]);
  }
}

// rows=4000 columns=1000 room=4000000
void column_moments(int rows, int columns, const double *data, double *mean, double *variance) {
  for (int c = 0; c < columns; c++) {
    double sum = 0;
    for (int r = 0; r < rows; r++) sum += data[r * columns + c];
    mean[c] = sum / rows;
    double squares = 0;
    for (int r = 0; r < rows; r++) squares += (data[r * columns + c] - mean[c]) * (data[r * columns + c] - mean[c]);
    variance[c] = squares / rows;
  }
}

// h=1500 w=2000 room=3000000
void box_filter(int h, int w, const float *src, float *dst) {
  for (int col = 1; col < w - 1; col++)
    for (int row = 1; row < h - 1; row++) {
      dst[row * w + col] = 0;
      for (int dc = -1; dc <= 1; dc++)
        for (int dr = -1; dr <= 1; dr++) dst[row * w + col] += src[(row + dr) * w + col + dc];
      dst[row * w + col] /= 9;
    }
}

// n=6000000 room=6000000
void momentum_step(int n, const float *gradient, float *velocity, float *weight) {
  for (int i = 0; i < n; i++) velocity[i] *= 0.9f;
  for (int i = 0; i < n; i++) velocity[i] += gradient[i] + 0.0005f * weight[i];
  for (int i = 0; i < n; i++) weight[i] -= 0.01f * velocity[i];
}

// points=20000 centres=64 dims=32 room=700000
void assign_clusters(int points, int centres, int dims, const float *x, const float *centre, int *label) {
  for (int p = 0; p < points; p++) {
    float best = 1e30f;
    int which = 0;
    for (int c = 0; c < centres; c++) {
      float d = 0;
      for (int k = 0; k < dims; k++) {
        float diff = x[p * dims + k] - centre[c * dims + k];
        d += diff * diff;
      }
      if (d < best) { best = d; which = c; }
    }
    label[p] = which;
  }
}

// n=1000000 taps=64 room=1100000
void fir_filter(int n, int taps, const float *x, const float *h, float *y) {
  for (int i = 0; i < n; i++) {
    float acc = 0;
    for (int k = 0; k < taps; k++) acc += h[k] * x[i + k];
    y[i] = acc;
  }
}

// n=200000 room=200000
void dot_product(int n, const float *a, const float *b, float *result) {
  float sum = 0;
  for (int i = 0; i < n; i++) sum += a[i] * b[i];
  result[0] = sum;
}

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
