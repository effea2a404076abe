package cfront_test

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"loopbook/internal/args"
	"loopbook/internal/cfront"
	"loopbook/internal/eval"
	"loopbook/internal/ir"
	"loopbook/internal/testtool"
)

// evaluated returns what the unit's main prints in the evaluator.
func evaluated(t *testing.T, unit *ir.Unit) string {
	t.Helper()
	p, err := unit.Find("main")
	if err != nil {
		t.Fatal(err)
	}
	values, err := args.Bind(p, nil, args.Options{})
	if err != nil {
		t.Fatal(err)
	}
	result, err := eval.Run(t.Context(), p, values, eval.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return result.Output
}

func compiledOutput(t *testing.T, compiler, path string) string {
	t.Helper()
	binary, standard := filepath.Join(t.TempDir(), "a.exe"), "-std=c++17"
	if filepath.Ext(path) == ".c" {
		standard = "-std=gnu17"
	}
	run(t, "", compiler, "-w", "-ffp-contract=off", standard, path, "-lm", "-o", binary)
	return run(t, "", binary)
}

// Each program prints the values of many expressions. The compilers, the evaluator, and gcc on the C that
// the tree prints as must all find the same.
func TestProgramsMatchTheCompilers(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join("testdata", "programs", "*"))
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			source, err := cfront.Open(path)
			if err != nil {
				t.Fatal(err)
			}
			unit := read(t, source)
			compiler := map[bool]string{false: "gcc", true: "g++"}[source.CPlusPlus]
			want := compiledOutput(t, testtool.Find(t, compiler), path)
			if diff := cmp.Diff(want, evaluated(t, unit)); diff != "" {
				t.Errorf("the evaluator differs from %s:\n%s", compiler, diff)
			}
			if diff := cmp.Diff(want, outputOf(t, ir.Print(unit, ir.C, unit.Func("main")).Text)); diff != "" {
				t.Errorf("the printed C differs from %s:\n%s", compiler, diff)
			}
			if source.CPlusPlus {
				if diff := cmp.Diff(want, compiledOutput(t, testtool.Find(t, "clang++-19", "clang++"), path)); diff != "" {
					t.Errorf("the compilers differ:\n%s", diff)
				}
			}
		})
	}
}
