// Package nesttest holds what the tests of the schedulers share.
package nesttest

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"loopbook/internal/testtool"
	"loopbook/lib/schedule/internal/isl"
)

// Main runs tests that need isl, with property tests that are few and repeatable. Flags on the
// command line override that.
func Main(m *testing.M) {
	for name, value := range map[string]string{"rapid.checks": "12", "rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	if _, err := isl.Load(); err != nil && os.Getenv(testtool.RequireVariable) == "" {
		os.Stdout.WriteString("skipping the examples and tests: " + err.Error() + "\n")
		return
	}
	m.Run()
}

// nestWriter writes a random function. Its subscripts stay in bounds for n and m up to MaxSize.
type nestWriter struct {
	t          *rapid.T
	text       strings.Builder
	statements int
}

// MaxSize is the largest n or m that a random function takes.
const MaxSize = 7

func (w *nestWriter) pick(choices ...string) string {
	return rapid.SampledFrom(choices).Draw(w.t, "choice")
}

func (w *nestWriter) subscript(counters []string) string {
	c, other := w.pick(counters...), w.pick(counters...)
	return "9 + " + w.pick(c, c, c, c, c+" + 1", c+" - 1", "n - "+c, c+" + "+other, "2 * "+c, c+" / 2", c+" % 3", "0")
}

func (w *nestWriter) element(counters []string, arrays ...string) string {
	switch array := w.pick(arrays...); array {
	case "x":
		return fmt.Sprintf("x[%s]", w.subscript(counters))
	case "F":
		return fmt.Sprintf("F[(%s + 1) * n + %s]", w.pick(counters...), w.pick(counters...))
	case "s":
		return "s"
	default:
		return fmt.Sprintf("%s[%s][%s]", array, w.subscript(counters), w.subscript(counters))
	}
}

func (w *nestWriter) statement(counters []string) {
	w.statements++
	c := w.pick(counters...)
	guard := w.pick("", "", "", "", "", "if ("+c+" > 1) ", "if ("+c+" % 2 == 0) ", "if (C[9][9 + "+c+"] > 0.5) ")
	read := func() string { return w.element(counters, "A", "B", "C", "C", "C", "x", "F", "s") }
	fmt.Fprintf(&w.text, "%s%s %s 0.75 * %s + %s;\n", guard, w.element(counters, "A", "A", "B", "B", "x", "F", "s"), w.pick("=", "+="), read(), read())
}

func (w *nestWriter) loop(outer []string) {
	c, bound := []string{"i", "j", "k"}[len(outer)], w.pick(append([]string{"n", "n", "n", "m"}, outer...)...)
	header := w.pick("int C = 0; C < B; C++", "int C = 0; C < B; C++", "C = 0; C < B; C++", "int C = 1; C <= B; C++",
		"int C = B - 1; C >= 0; C--", "int C = 1; C < B; C += 2")
	fmt.Fprintf(&w.text, "for (%s) {\n", strings.NewReplacer("C", c, "B", bound).Replace(header))
	counters := append(outer[:len(outer):len(outer)], c)
	scalar := w.pick("", "", "", "s = 0.5;\n", "double s = 0.25;\n")
	w.text.WriteString(scalar)
	for range rapid.IntRange(1, 2).Draw(w.t, "parts") {
		if len(counters) < 3 && w.statements < 2 && rapid.IntRange(0, 3).Draw(w.t, "nested") >= len(counters) {
			w.loop(counters)
		} else if w.statements < 3 {
			w.statement(counters)
		}
	}
	w.text.WriteString("}\n")
}

// Random returns a function f(n, m, ...) of up to three statements in up to three loops.
func Random(t *rapid.T) string {
	w := &nestWriter{t: t}
	w.text.WriteString("void f(int n, int m, double A[26][26], double B[26][26], double C[26][26], double x[26], double F[80]) {\nint i, j, k;\ndouble s = 1;\n")
	if w.loop(nil); w.statements < 2 {
		w.loop(nil)
	}
	return w.text.String() + w.pick("}\n", "}\n", "x[0] = s;\n}\n")
}
