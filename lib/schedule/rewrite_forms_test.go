package schedule_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"loopbook/lib/loop"
)

// Each of these multiplies an n × m matrix a by an m × m matrix b, and may use t for scratch.
var productsInC = map[string]string{
	"in place": `for (int i = 0; i < n; i++) {
  for (int j = 0; j < m; j++) { t[j] = 0; for (int k = 0; k < m; k++) t[j] += a[i * m + k] * b[k * m + j]; }
  for (int j = 0; j < m; j++) a[i * m + j] = t[j];
}`,
	"allocated": `for (int i = 0; i < n; i++) {
  float *row = calloc(m, sizeof *row);
  for (int k = 0; k < m; k++) for (int j = 0; j < m; j++) row[j] += a[i * m + k] * b[k * m + j];
  memcpy(c + i * m, row, m * sizeof(float));
  free(row);
}`,
	"walked": `unsigned rows = n, left;
while (rows--) {
  for (const float *column = b; column < b + m; column++) {
    const float *x = a, *y = column;
    float sum = 0;
    for (left = m; left > 0; left--, y += m) sum += *x++ * *y;
    *c++ = sum;
  }
  a += m;
}
t[0] = c - a;`,
}

// productCalls passes arrays that are apart, and then scratch and results that overlap others.
const productCalls = `
static float pool[4 * AREA];
int main(void) {
  static const int sizes[][2] = {{0, 0}, {0, 5}, {1, 1}, {3, 40}, {SIDE - 1, SIDE - 2}, {40, SIDE}};
  for (unsigned f = 0; f < sizeof all / sizeof *all; f++)
    for (int call = 0; call < 8; call++) {
      const int *size = sizes[call < 6 ? call : 4];
      for (int i = 0; i < 4 * AREA; i++) pool[i] = (i * 7 % 11 - 5) / 64.f;
      all[f](size[0], size[1], pool, pool + AREA, pool + (call == 7 ? 3 : 2 * AREA), pool + (call == 6 ? AREA + 9 : 3 * AREA));
      show("function", f, call, pool, sizeof pool);
    }
}
`

func requireRegisterBlocks(t *testing.T, prelude string, bodies map[string]string, flags ...string) {
	t.Helper()
	text, all, names := prelude+filePrelude, "", slices.Sorted(maps.Keys(bodies))
	for i, name := range names {
		text, all = text+fmt.Sprintf("void f%d(int n, int m, float *a, float *b, float *c, float *t) {\n%s\n}\n", i, bodies[name]), all+fmt.Sprintf("f%d, ", i)
	}
	text += "void (*all[])(int, int, float *, float *, float *, float *) = {" + all + "};" + productCalls
	source, err := loop.Parse(t.Context(), loop.C, text, loop.Flags(flags...))
	if err != nil {
		t.Fatal(err)
	}
	file := rewritten(t, source)
	for i, name := range names {
		if !slices.ContainsFunc(file.Notes, func(note string) bool {
			return strings.Contains(note, fmt.Sprintf(" f%d is scheduled", i)) && strings.Contains(note, "RegisterBlock")
		}) {
			t.Errorf("%s has no register block:\n%s", name, strings.Join(file.Notes, "\n"))
		}
	}
	requireSameOutput(t, text, file.Text, append(flags, "-fopenmp", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")...)
}

func TestProductsAsApplicationsWriteThem(t *testing.T) {
	requireRegisterBlocks(t, "#include <stdlib.h>\n", productsInC)
}
