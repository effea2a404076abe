package loop_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"loopbook/lib/loop"
)

var (
	tokens    = regexp.MustCompile(`\+\+|--|<<|>>|[-+*/<>=!]=?|\w+`)
	mutations = map[string]string{
		"+": "-", "-": "+", "*": "+", "/": "*", "+=": "=", "-=": "+=", "*=": "/=", "<": "<=", "<=": "<", ">": ">=", ">=": ">",
		"==": "!=", "!=": ">", "<<": ">>", ">>": "/", "0": "1", "1": "2", "2": "3", "6": "7", "255": "254",
		"a": "b", "b": "a", "x": "y", "y": "x", "j": "i", "n": "(n - 1)",
	}
	parameter = regexp.MustCompile(`([a-z ]+) (\w)(\[n\]\[n\]|\[\w+\])`)
)

const mutatedSize = 13

// explicitInput draws all of a kernel's data in ways that owe nothing to Verify's.
func explicitInput(params string, r *rand.Rand) loop.Args {
	scale := []float64{0.1, 1, 3, 10, 300, 40_000}[r.IntN(6)]
	given := loop.Args{"n": mutatedSize, "a": r.NormFloat64(), "b": r.NormFloat64()}
	for _, p := range parameter.FindAllStringSubmatch(params, -1) {
		kind, whole := strings.TrimSpace(p[1]), r.IntN(2) == 0
		data := make([]float64, map[string]int{"[n]": mutatedSize, "[n][n]": mutatedSize * mutatedSize, "[1]": 1, "[16]": 16}[p[3]])
		for i := range data {
			if data[i] = scale * r.NormFloat64(); whole || kind != "float" && kind != "double" {
				data[i] = math.Round(data[i])
			}
			limits, narrow := map[string][2]float64{"unsigned char": {0, 255}, "signed char": {-128, 127}, "short": {-32768, 32767}, "unsigned": {0, 1 << 31}}[kind]
			if narrow {
				data[i] = min(max(data[i], limits[0]), limits[1])
			} else if p[2] == "k" && p[3] == "[n]" {
				data[i] = float64(r.IntN(mutatedSize))
			}
		}
		given[p[2]] = data
	}
	return given
}

func TestVerifyCatchesMutants(t *testing.T) {
	kernels, err := os.ReadFile("testdata/mutated.txt")
	if err != nil {
		t.Fatal(err)
	}
	caught, missed := 0, 0
	for line := range strings.Lines(string(kernels)) {
		params, body, _ := strings.Cut(line, " | ")
		head := "#include <math.h>\nvoid f(int n, float a, float b, " + params + ") {"
		source := parseC(t, head+body+"}")
		for _, at := range tokens.FindAllStringIndex(body, -1) {
			replacement, mutable := mutations[body[at[0]:at[1]]]
			mutated := body[:at[0]] + replacement + body[at[1]:]
			if !mutable {
				continue
			}
			mutant, err := loop.Parse(t.Context(), loop.C, head+mutated+"}")
			if err != nil || endless(t, mutant, params) {
				continue
			}
			if v, err := loop.Verify(t.Context(), loop.Args{"n": mutatedSize}, source, mutant); err != nil || !v.Identical() {
				caught++
			} else if differ(t, source, mutant, params) {
				missed++
				t.Logf("missed: %s", mutated)
			}
		}
	}
	if t.Logf("caught %d of the %d mutants that differ", caught, caught+missed); caught+missed < 400 || float64(caught) < 0.95*float64(caught+missed) {
		t.Error("that is too few")
	}
}

func endless(t *testing.T, p *loop.Program, params string) bool {
	_, err := loop.Run(t.Context(), p, explicitInput(params, rand.New(rand.NewPCG(1, 1))), loop.MaxIterations(100_000))
	return err != nil && strings.Contains(err.Error(), "iterations")
}

func differ(t *testing.T, source, mutant *loop.Program, params string) bool {
	r := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		given := explicitInput(params, r)
		results := func(p *loop.Program) string {
			outcome, err := loop.Run(t.Context(), p, given)
			if err != nil {
				return err.Error()
			}
			var all []any
			for _, array := range outcome.Arrays {
				all = append(all, array.Data)
			}
			return fmt.Sprint(all)
		}
		if results(source) != results(mutant) {
			return true
		}
	}
	return false
}
