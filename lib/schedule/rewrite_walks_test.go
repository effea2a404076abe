package schedule_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"loopbook/lib/schedule"
)

// In a form of loop, @ is its counter, C the counter's type, N a size, and BODY what it repeats.
var loopForms = []string{
	"for (C @ = 0; @ < N; @++) { BODY }",
	"for (C @ = 1; @ <= N; @++, k++) { BODY }",
	"for (@ = 0; @ < N; @++) { BODY }",
	"for (C @ = 0; @ < N; @ += 2) { BODY }",
	"for (C @ = 2; @ < N; @++) { BODY }",
	"@ = 3; while (N > @) { BODY ++@; }",
	"for (C @ = N; @-- > 0;) { BODY }",
	"@ = N; while (@--) { BODY }",
	"@ = N; while (@ > 0) { BODY @--; }",
	"@ = 0; while (@ < N && @ < 4) { @++; BODY }",
	"@ = N + 1; do { BODY } while (--@);",
	"@ = 0; do { BODY @ += 2; } while (@ < N);",
	"for (@ = 0; @ < N; @ += s) { BODY }",
	"for (C @ = 0; @ != N * s; @ += s) { BODY }",
	"for (C @ = 2 * m; @ < 2 * m + N; @++) { BODY }",
	"for (C @ = OUTER * m; @ < (OUTER + 1) * m; @++) { BODY }",
	"for (const unsigned *@ = b, *end = b + N; @ != end; @++) { BODY *p += *@; }",
	"for (const unsigned *@ = b; @ < last; @ += 2) { *p += *@; BODY }",
}

var (
	walkUses    = []string{"*p++ += *q++;", "a[k++] += *q;", "*p += b[k];", "*--p += q[1];", "a[k] += b[++k2];", "a[k2] ^= k;", "p[OUTER] += q[-1];", "if (*q & 1) a[k] += 3;"}
	walkUpdates = []string{
		"p += m;", "q += s;", "k += n;", "k--;", "k2 += 2;", "p -= 2;", "q -= m - 1;", "k += OUTER;", "k2 = k + 1;", "q = b + OUTER * m;", "p = a + k;", "k = 8000 + OUTER;",
		"memset(p, 0, m * sizeof *p); p[1] += 1;", "k2 = b[OUTER] & 7;", "if (s > 1) k++;", "k2 ^= 1;", "if (OUTER > 2) break;", "k = 16001 - k;", "{ const unsigned *from = q; q = from + n; }",
	}
)

// randomWalk returns a function whose loops step pointers and indices, and which returns where some end.
func randomWalk(random *rand.Rand, number int) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	some := func(outer string, choices []string) (text string) {
		for range random.IntN(2) {
			text += strings.ReplaceAll(pick(choices...), "OUTER", outer) + "\n"
		}
		return text
	}
	integer := func() string { return pick("int", "int", "long", "unsigned", "size_t", "unsigned short") }
	var nest func(counters, outer string) string
	nest = func(counters, outer string) string {
		if counters == "" {
			return strings.ReplaceAll(pick(walkUses...), "OUTER", outer) + some(outer, walkUpdates)
		}
		form, inner := pick(loopForms...), outer
		if strings.HasPrefix(form, "for (C @ = 0") || strings.HasPrefix(form, "for (C @ = N") {
			inner = "(int)" + counters[:1]
		}
		body := nest(counters[1:], inner)
		if len(counters) > 1 {
			body = some(inner, walkUpdates) + body + some(inner, walkUpdates) + some(inner, walkUses)
		}
		return strings.NewReplacer("@", counters[:1], "C", integer(), "N", pick("n", "m", "g->n", "3", "("+outer+")"), "OUTER", outer, "BODY", "\n"+body).Replace(form) + "\n"
	}
	return fmt.Sprintf(`long f%d(int n, int m, int s, const struct size *g, unsigned *a, const unsigned *b, const unsigned *last) {
%s i = 0, j = 0, l = 0; %s k = 8000, k2 = %s; unsigned *p = a; const unsigned *q = %s;
%s return %s;
}
`, number, integer(), pick(integer(), "unsigned char"), pick("8000", "8000 + (b[0] & 3)"), pick("b", "b + n"), nest(pick("ij", "ij", "ijl"), "1"),
		pick("0", "0", "k + 1000 * (p - a)", "k2 + 1000 * (q - b)", "i + 100 * j + k"))
}

const walkCalls = `
static unsigned pool[2][40000];
int main(void) {
  static const int sizes[][3] = {{0, 0, 1}, {1, 1, 1}, {0, 3, 2}, {3, 0, 1}, {4, 5, 1}, {5, 4, 2}, {4, 4, 3}};
  for (unsigned f = 0; f < sizeof all / sizeof *all; f++)
    for (int call = 0; call < 9; call++) {
      const int *size = sizes[call < 7 ? call : 4];
      struct size g = {size[0] + 1};
      for (int i = 0; i < 40000; i++) pool[0][i] = i % 13, pool[1][i] = i % 7;
      unsigned *a = pool[0] + 12000, *b = pool[call < 7] + 12000 + call / 8;
      printf("%ld ", all[f](size[0], size[1], size[2], &g, a, b, b + size[1]));
      show("function", f, call, pool[0], sizeof pool[0]);
    }
}
`

func TestRunningVariablesBecomeSubscripts(t *testing.T) {
	const functions = 16
	steps := []schedule.Step{schedule.Interchange("i", "j"), schedule.Reverse("i"), schedule.Reverse("j"), schedule.Split(2, "i"), schedule.Split(2, "j")}
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			text, all := filePrelude+"struct size { int n; };\n", ""
			for i := range functions {
				text, all = text+randomWalk(random, i), all+fmt.Sprintf("f%d, ", i)
			}
			text += "long (*all[])(int, int, int, const struct size *, unsigned *, const unsigned *, const unsigned *) = {" + all + "};" + walkCalls
			source, options := parse(t, text), []schedule.Option{}
			for i := range functions {
				f, err := source.Func(fmt.Sprint("f", i))
				if err != nil {
					t.Fatal(err)
				}
				for _, step := range steps {
					if p, err := schedule.Apply(t.Context(), f, step); err == nil {
						options = append(options, schedule.Also(p), schedule.Only(fmt.Sprint("f", i)))
						break
					}
				}
			}
			if t.Logf("%d of %d functions took a step", len(options)/2, functions); len(options)/2 < functions/3 {
				t.Fatalf("too few in\n%s", text)
			}
			requireSameOutput(t, text, rewritten(t, source, options...).Text, "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
		})
	}
}
