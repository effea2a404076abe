/* Functions as applications write them, set aside before Auto was tuned on applications.c. Where a
   function takes structs or rows, the one after it builds them, and is the one that is timed. */

// batch=128 outs=384 ins=512 room=300000
typedef struct { int inputs, outputs, batch; const float *weights, *delta; float *below; } Dense;
__attribute__((noinline)) void dense_backward(const Dense *l) {
  for (int b = 0; b < l->batch; b++)
    for (int i = 0; i < l->inputs; i++) {
      float sum = 0;
      for (int o = 0; o < l->outputs; o++) sum += l->delta[b * l->outputs + o] * l->weights[o * l->inputs + i];
      l->below[b * l->inputs + i] += sum;
    }
}
void input_gradient(int batch, int outs, int ins, const float *weights, const float *delta, float *below) {
  Dense l = {ins, outs, batch, weights, delta, below};
  dense_backward(&l);
}

// m=400 n=360 depth=500 room=250000
typedef struct { int rows, cols; double **at; } Matrix;
__attribute__((noinline)) void multiply(Matrix a, Matrix b, Matrix c) {
  for (int i = 0; i < c.rows; i++)
    for (int j = 0; j < c.cols; j++) {
      c.at[i][j] = 0;
      for (int k = 0; k < a.cols; k++) c.at[i][j] += a.at[i][k] * b.at[k][j];
    }
}
void product_of_rows(int m, int n, int depth, double *a, double *b, double *c) {
  static double *of_a[512], *of_b[512], *of_c[512];
  for (int i = 0; i < m; i++) of_a[i] = a + i * depth, of_c[i] = c + i * n;
  for (int k = 0; k < depth; k++) of_b[k] = b + k * n;
  multiply((Matrix){m, depth, of_a}, (Matrix){depth, n, of_b}, (Matrix){m, n, of_c});
}

// channels=3 h=720 w=1280 room=2800000
typedef struct { int w, h, c; float *data; } Image;
static float get_pixel(Image m, int x, int y, int c) { return m.data[c * m.h * m.w + y * m.w + x]; }
static void set_pixel(Image m, int x, int y, int c, float v) { m.data[c * m.h * m.w + y * m.w + x] = v; }
__attribute__((noinline)) void sharpen(Image in, Image out) {
  for (int x = 1; x < in.w - 1; x++)
    for (int y = 1; y < in.h - 1; y++)
      for (int c = 0; c < in.c; c++) {
        float around = get_pixel(in, x - 1, y, c) + get_pixel(in, x + 1, y, c) + get_pixel(in, x, y - 1, c) + get_pixel(in, x, y + 1, c);
        set_pixel(out, x, y, c, 5 * get_pixel(in, x, y, c) - around);
      }
}
void sharpen_image(int channels, int h, int w, float *in, float *out) {
  sharpen((Image){w, h, channels, in}, (Image){w, h, channels, out});
}

// steps=24 nz=160 ny=160 nx=160 room=4100000
typedef struct { int nx, ny, nz; float alpha; } Grid;
__attribute__((noinline)) void conduct(Grid g, int steps, float *u, float *next) {
  for (int t = 0; t < steps; t++) {
    for (int z = 1; z < g.nz - 1; z++)
      for (int y = 1; y < g.ny - 1; y++)
        for (int x = 1; x < g.nx - 1; x++) {
          int at = (z * g.ny + y) * g.nx + x;
          next[at] = u[at] + g.alpha * (u[at - 1] + u[at + 1] + u[at - g.nx] + u[at + g.nx] + u[at - g.nx * g.ny] + u[at + g.nx * g.ny] - 6 * u[at]);
        }
    float *swap = u;
    u = next;
    next = swap;
  }
}
void heat_flow(int steps, int nz, int ny, int nx, float *u, float *next) { conduct((Grid){nx, ny, nz, 0.1f}, steps, u, next); }

// heads=12 length=192 width=64 room=450000
void attention_values(int heads, int length, int width, const float *weights, const float *values, float *out) {
  for (int t = 0; t < length; t++)
    for (int h = 0; h < heads; h++) {
      float *o = out + t * heads * width + h * width;
      const float *row = weights + (h * length + t) * length;
      for (int i = 0; i < width; i++) o[i] = 0;
      for (int u = 0; u <= t; u++) {
        const float *v = values + u * heads * width + h * width;
        for (int i = 0; i < width; i++) o[i] += row[u] * v[i];
      }
    }
}

// outs=48 ins=40 length=2000 taps=5 room=100000
void convolution_1d(int outs, int ins, int length, int taps, const float *x, const float *filter, const float *bias, float *y) {
  for (int o = 0; o < outs; o++)
    for (int t = 0; t + taps <= length; t++) {
      float acc = bias != 0 ? bias[o] : 0;
      for (int c = 0; c < ins; c++)
        for (int k = 0; k < taps; k++) acc += x[c * length + t + k] * filter[(o * ins + c) * taps + k];
      y[o * length + t] = acc;
    }
}

// queries=300 points=2000 dims=48 room=100000
void nearest_neighbours(int queries, int points, int dims, const float *query, const float *point, int *nearest) {
  for (int q = 0; q < queries; q++) {
    float least = INFINITY;
    nearest[q] = -1;
    for (int p = 0; p < points; p++) {
      float distance = 0;
      for (int d = 0; d < dims; d++) distance += fabsf(query[q * dims + d] - point[p * dims + d]);
      if (distance < least) {
        least = distance;
        nearest[q] = p;
      }
    }
  }
}

// steps=200 states=200 room=50000
void forward_algorithm(int steps, int states, const double *transition, const double *emission, double *alpha) {
  for (int t = 1; t < steps; t++)
    for (int j = 0; j < states; j++) {
      double sum = 0;
      for (int i = 0; i < states; i++) sum += alpha[(t - 1) * states + i] * transition[i * states + j];
      alpha[t * states + j] = sum * emission[t * states + j] / (4 * states);
    }
}

// n=400 room=160000
void shortest_two_hops(int n, const int *weight, int *best) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      int least = weight[i * n + j];
      for (int k = 0; k < n; k++) {
        int via = weight[i * n + k] + weight[k * n + j];
        if (via < least) least = via;
      }
      best[i * n + j] = least;
    }
}

// samples=20000 features=128 room=2600000
void feature_ranges(int samples, int features, const float *x, float *low, float *high) {
  for (int f = 0; f < features; f++) {
    low[f] = high[f] = x[f];
    for (int s = 1; s < samples; s++) {
      float v = x[s * features + f];
      if (v < low[f]) low[f] = v;
      if (v > high[f]) high[f] = v;
    }
  }
}

// rows=1024 n=1024 room=1100000
void layer_norm(int rows, int n, const float *in, const float *gain, const float *shift, float *out) {
  for (int r = 0; r < rows; r++) {
    const float *x = in + r * n;
    float mean = 0, variance = 0;
    for (int i = 0; i < n; i++) mean += x[i];
    mean /= n;
    for (int i = 0; i < n; i++) variance += (x[i] - mean) * (x[i] - mean);
    float scale = 1 / sqrtf(variance / n + 1e-5f);
    for (int i = 0; i < n; i++) out[r * n + i] = (x[i] - mean) * scale * gain[i] + shift[i];
  }
}

// n=100000 lags=200 room=100000
void autocorrelation(int n, int lags, const double *x, double *r) {
  for (int lag = 0; lag < lags; lag++) {
    double sum = 0;
    for (int i = lag; i < n; i++) sum += x[i] * x[i - lag];
    r[lag] = sum;
  }
}

// count=2000 n=64 room=130000
void transform_in_place(int count, int n, const double *basis, double *vectors, double *scratch) {
  for (int v = 0; v < count; v++) {
    for (int i = 0; i < n; i++) {
      scratch[i] = 0;
      for (int k = 0; k < n; k++) scratch[i] += basis[i * n + k] * vectors[v * n + k];
    }
    for (int i = 0; i < n; i++) vectors[v * n + i] = scratch[i] / (4 * n);
  }
}

// channels=64 h=112 w=112 room=900000
void max_pool(int channels, int h, int w, const float *in, float *out) {
  for (int c = 0; c < channels; c++)
    for (int y = 0; y < h / 2; y++)
      for (int x = 0; x < w / 2; x++) {
        float largest = -INFINITY;
        for (int dy = 0; dy < 2; dy++)
          for (int dx = 0; dx < 2; dx++) {
            float v = in[(c * h + 2 * y + dy) * w + 2 * x + dx];
            largest = v > largest ? v : largest;
          }
        out[(c * (h / 2) + y) * (w / 2) + x] = largest;
      }
}

// samples=4000 features=300 room=1200000
void regression_step(int samples, int features, const double *x, const double *y, double *error, double *theta) {
  for (int s = 0; s < samples; s++) {
    double guess = 0;
    for (int f = 0; f < features; f++) guess += theta[f] * x[s * features + f];
    error[s] = guess - y[s];
  }
  for (int f = 0; f < features; f++) {
    double gradient = 0;
    for (int s = 0; s < samples; s++) gradient += error[s] * x[s * features + f];
    theta[f] -= 1e-4 * gradient / samples;
  }
}
