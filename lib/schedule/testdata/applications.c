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
