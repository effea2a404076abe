package include_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"loopbook/internal/args"
	"loopbook/internal/cfront"
	"loopbook/internal/eval"
	"loopbook/internal/ir"
	"loopbook/internal/testtool"
)

func read(t *testing.T, name string) *ir.Unit {
	t.Helper()
	source, err := cfront.Open(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	unit, err := cfront.Read(t.Context(), source)
	if err != nil {
		t.Fatal(err)
	}
	for _, unread := range unit.Unread {
		if !unread.Template {
			t.Error(unread.Err)
		}
	}
	return unit
}

// evaluate returns what f prints. A kernel is one block, and its arrays have 16 KiB.
func evaluate(t *testing.T, unit *ir.Unit, f *ir.Func, threads int) string {
	t.Helper()
	if f == nil {
		t.Fatal("the function was not read")
	}
	p, given, options := ir.NewProgram(unit, f), map[string]any{}, eval.Options{}
	if f.Kernel {
		options = eval.Options{Launch: eval.Launch{Grid: [3]int{1}, Block: [3]int{threads}}, CheckRaces: true}
	}
	for _, param := range f.Params {
		given[param.Name] = args.Zeros(4096)
	}
	values, err := args.Bind(p, given, args.Options{})
	if err != nil {
		t.Fatal(err)
	}
	result, err := eval.Run(t.Context(), p, values, options)
	if err != nil {
		t.Fatal(err)
	}
	return result.Output
}

// compiled returns what a source file prints once a compiler has built it.
func compiled(t *testing.T, compiler, file string, flags ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	if output, err := exec.Command(testtool.Find(t, compiler), append([]string{"-w", "-o", program, file}, flags...)...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	output, err := exec.Command(program).Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(output)
}

func TestStandardLibraryMatchesTheCompilers(t *testing.T) {
	for file, flags := range map[string][]string{"standard.cpp": {"-std=c++20", "-lstdc++", "-lm"}, "standard.c": {"-lm"}} {
		t.Run(file, func(t *testing.T) {
			unit, want := read(t, file), compiled(t, "gcc", filepath.Join("testdata", file), flags...)
			if diff := cmp.Diff(want, evaluate(t, unit, unit.Func("main"), 0)); diff != "" {
				t.Errorf("(-compiler +evaluator):\n%s", diff)
			}
			printed := filepath.Join(t.TempDir(), "printed.c")
			if err := os.WriteFile(printed, []byte(ir.Print(unit, ir.C, unit.Func("main")).Text), 0o600); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, compiled(t, "gcc", printed, "-lm")); diff != "" {
				t.Errorf("(-source +printed as C):\n%s", diff)
			}
		})
	}
}

func TestKernelsKeepTheirAssertions(t *testing.T) {
	for _, file := range []string{"device.cu", "device.hip", "device.cl"} {
		unit := read(t, file)
		for _, f := range unit.Funcs {
			if f.Kernel {
				t.Run(file+"/"+f.Name, func(t *testing.T) {
					if failures := evaluate(t, unit, f, 64); failures != "" {
						t.Error(failures)
					}
				})
			}
		}
	}
}

func TestRandomNumbersAreThoseOfCuRAND(t *testing.T) {
	want, err := os.ReadFile("testdata/random.txt")
	if err != nil {
		t.Fatal(err)
	}
	unit := read(t, "random.cu")
	if diff := cmp.Diff(string(want), evaluate(t, unit, unit.Func("sequences"), 1)); diff != "" {
		t.Error(diff)
	}
}
