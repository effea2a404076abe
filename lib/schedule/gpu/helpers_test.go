package gpu_test

import (
	"context"
	"testing"

	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/schedule/gpu"
	"loopbook/lib/schedule/internal/nesttest"
)

func TestMain(m *testing.M) { nesttest.Main(m) }

// fataler is what testing.T and rapid.T have in common.
type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

// must returns a function that ends the test if the call that gave value failed.
func must[T any](value T, err error) func(fataler) T {
	return func(t fataler) T {
		t.Helper()
		if err != nil {
			t.Fatalf("%v", err)
		}
		return value
	}
}

func parse(t fataler, source string) *loop.Program {
	t.Helper()
	return must(loop.Parse(context.Background(), loop.C, source))(t)
}

func read(t fataler, file, name string) *loop.Program {
	t.Helper()
	return must(loop.ReadFile(context.Background(), "testdata/"+file, loop.Entry(name)))(t)
}

func mapped(t fataler, p *loop.Program, options ...gpu.Option) *loop.Program {
	t.Helper()
	return must(gpu.Map(context.Background(), p, machine.H100, options...))(t)
}

// requireIdentical evaluates both programs. That also fails on a race, or on an access out of bounds.
func requireIdentical(t fataler, source, onGPU *loop.Program, sizes ...loop.Args) {
	t.Helper()
	for _, args := range sizes {
		verification, err := loop.Verify(context.Background(), args, source, onGPU)
		if err == nil && verification.Different() {
			err = verification.Within(0)
		}
		if err != nil {
			t.Fatalf("with %v: %v\n%v\n%v", args, err, source, onGPU)
		}
	}
}
