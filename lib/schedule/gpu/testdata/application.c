// Code as applications have it. Main prints a hash of all results, for calls that a mapping must not change.
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct { float x, v; short kind; } particle;
typedef struct { int n; float *u, *flux; } grid;
typedef struct { float x, y, z; } float3;

static float limited(float value, float most) { return value > most ? most : value; }

void norm(int n, float old[n], float new[n]) {
#pragma scop
  assert(n >= 0);
  for (int i = 0; i < n; i++) new[i] = old[n - 1 - i] / 2;
#pragma endscop
}

void halves(int n, int row, float *restrict left, float *restrict right) {
#pragma scop
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) left[i * row + j] = right[i * row + j] = 1;
#pragma endscop
}

void push(int n, particle *p, const float3 *field, const long long *by) {
#pragma scop
  for (int i = 0; i < n; i++) p[i].x += limited(p[i].v, 3) * field[i].y + p[i].kind + *by;
#pragma endscop
}

void triangle(int n, float **rows, float *sums) {
#pragma scop
  for (int i = 0; i < n; i++) {
    float most = 1;
    for (int j = 0; j <= i; j++) most = fmaxf(most, rows[i][j]);
    for (int j = 0; j <= i; j++) rows[i][j] -= most;
    sums[i] = most;
  }
#pragma endscop
}

void sparse(int n, const int *start, const int *column, const float *value, const float *x, float *y) {
#pragma scop
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int k = start[i]; k < start[i + 1]; k++) sum += value[k] * x[column[k]];
    y[i] = sum;
  }
#pragma endscop
}

// The arrays stay on the device through the loop, though the host reads and changes some of them.
int evolve(grid *g, int steps) {
  int step = 0;
  while (step < steps) {
#pragma scop
    for (int i = 1; i < g->n; i++) g->flux[i] = g->u[i] - g->u[i - 1];
#pragma endscop
    if (step == 2) printf("flux %a\n", g->flux[3]);
    step++;
#pragma scop
    for (int i = 0; i < g->n - 1; i++) g->u[i] += g->flux[i + 1] / 4;
#pragma endscop
    if (step == 4) g->u[2] = 1;
  }
  return step;
}

static float *filled(int count) {
  float *values = malloc(count * sizeof *values);
  for (int i = 0; i < count; i++) values[i] = (i * 7 % 11) - 3;
  return values;
}

static void show(const char *name, const float *values, int count) {
  double hash = 0;
  for (int i = 0; i < count; i++) hash += (i % 13 + 1) * (double)values[i];
  printf("%s %a\n", name, hash);
}

int main(void) {
  enum { N = 40 };
  float *a = filled(N * N), *b = filled(N), *rows[N];
  norm(N, a, b), show("apart", b, N);
  norm(N, a, a), norm(N, a, a + 3), show("in place", a, N * N);
  halves(4, 8, a, a + 4), show("interleaved", a, N * N);

  particle p[N];
  float3 field[N];
  long long by = 2;
  for (int i = 0; i < N; i++) p[i].x = p[i].v = field[i].y = i, p[i].kind = i % 3;
  push(N, p, field, &by);
  for (int i = 0; i < N; i++) b[i] = p[i].x;
  show("structs", b, N);

  for (int i = 0; i < N; i++) rows[i] = filled(i + 1);
  triangle(N, rows, b), show("rows", rows[N - 1], N), show("greatest", b, N);

  int start[N + 1], column[2 * N];
  for (int i = 0; i <= N; i++) start[i] = 2 * i - i % 2;
  for (int k = 0; k < 2 * N; k++) column[k] = k * 17 % N;
  sparse(N, start, column, a, rows[N - 1], b), show("sparse", b, N);

  grid g = {N, b, a};
  evolve(&g, 6), show("u", b, N), show("flux", a, N);
  for (int i = 0; i < N; i++) free(rows[i]);
  free(a), free(b);
  return 0;
}
