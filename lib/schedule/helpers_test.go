package schedule_test

import (
	"context"
	"maps"
	"math"
	"slices"
	"testing"

	"loopbook/internal/ir"
	"loopbook/lib/internal/tree"
	"loopbook/lib/loop"
	"loopbook/lib/schedule/internal/nesttest"
)

func TestMain(m *testing.M) { nesttest.Main(m) }

// fataler is what testing.T and rapid.T have in common.
type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

func parse(t fataler, source string) *loop.Program {
	t.Helper()
	p, err := loop.Parse(context.Background(), loop.C, source)
	if err != nil {
		t.Fatalf("%v\n%s", err, source)
	}
	return p
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// requireSameResults runs both programs on random arrays and compares the bits. The scheduled one is
// printed and read again first, so that its text is tested and not only its tree.
func requireSameResults(t fataler, source, scheduled *loop.Program, sizes ...loop.Args) {
	t.Helper()
	printed := parse(t, scheduled.String())
	for _, size := range sizes {
		want, got := run(t, source, size), run(t, printed, size)
		for _, array := range want.Arrays {
			x, _ := want.Floats(array.Name)
			y, _ := got.Floats(array.Name)
			if !slices.EqualFunc(x, y, func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }) {
				t.Fatalf("%s differs with %v in\n%v", array.Name, size, scheduled)
			}
		}
		if want.Value != got.Value {
			t.Fatalf("the result is %v, want %v, with %v in\n%v", got.Value, want.Value, size, scheduled)
		}
	}
}

func run(t fataler, p *loop.Program, sizes loop.Args) *loop.Outcome {
	t.Helper()
	const pointerLength = 400
	args := loop.Args{}
	for _, param := range tree.Of(p).Entry().Params {
		_, element := param.Type.Dims()
		high := 1.0
		if element.IsInteger() {
			high = 5
		}
		switch param.Type.Kind {
		case ir.ArrayKind:
			args[param.Name] = loop.Random(0, 0, high)
		case ir.PointerKind:
			args[param.Name] = loop.Random(pointerLength, 0, high)
		}
	}
	maps.Copy(args, sizes)
	maps.DeleteFunc(args, func(name string, _ any) bool {
		return !slices.ContainsFunc(tree.Of(p).Entry().Params, func(v *ir.Var) bool { return v.Name == name })
	})
	outcome, err := loop.Run(context.Background(), p, args)
	if err != nil {
		t.Fatalf("with %v: %v\n%v", sizes, err, p)
	}
	return outcome
}
