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

var productsInCPlusPlus = map[string]string{
	"rows": `vector<vector<float>> x(n, vector<float>(m)), y(m, vector<float>(m)), z = x;
if (n == 40) x[7].pop_back();
for (int i = 0; i < n; i++) std::copy_n(a + i * m, x[i].size(), x[i].begin());
for (int i = 0; i < m; i++) std::copy_n(b + i * m, m, y[i].begin());
for (size_t i = 0; i < x.size(); i++)
  for (size_t k = 0; k < x[i].size(); k++) for (size_t j = 0; j < y[k].size(); j++) z[i][j] += x[i][k] * y[k][j];
for (auto &row : z) for (float sum : row) *c++ = sum;`,
	"a vector for each row": `for (int i = 0; i < n; i++) {
  vector<float> row(m, 1);
  for (int k = 0; k < m; k++) for (size_t j = 0, at = 0; j < row.size(); j++) row[at++] += a[i * m + k] * b[k * m + j];
  std::copy(row.begin(), row.end(), c + i * m);
}`,
	"swapped": `vector<float> now(a, a + n * m), next(n * m);
for (int power = 0; power < n % 4; power++) {
  for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) {
    next[i * m + j] = 0;
    for (int k = 0; k < m; k++) next[i * m + j] += now[i * m + k] * b[k * m + j];
  }
  std::swap(now, next);
}
std::copy(now.begin(), now.end(), c);`,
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

func requireRegisterBlocks(t *testing.T, language loop.Language, prelude string, bodies map[string]string, flags ...string) {
	t.Helper()
	text, all, names := prelude+filePrelude, "", slices.Sorted(maps.Keys(bodies))
	for i, name := range names {
		text, all = text+fmt.Sprintf("void f%d(int n, int m, float *a, float *b, float *c, float *t) {\n%s\n}\n", i, bodies[name]), all+fmt.Sprintf("f%d, ", i)
	}
	text += "void (*all[])(int, int, float *, float *, float *, float *) = {" + all + "};" + productCalls
	source, err := loop.Parse(t.Context(), language, text)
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
	requireRegisterBlocks(t, loop.C, "#include <stdlib.h>\n", productsInC)
	requireRegisterBlocks(t, loop.CPP, "#include <algorithm>\n#include <vector>\nusing std::vector;\n", productsInCPlusPlus, "-xc++")
}
