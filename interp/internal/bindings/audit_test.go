package bindings

import (
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A function that nothing teaches is one that users do not need, or else the manual has a gap.
func TestEveryFunctionIsTaught(t *testing.T) {
	taught := taughtWords(t)
	byConvention := []string{"Display", "String", "MarshalJSON", "UnmarshalJSON", "MarshalText", "UnmarshalText"}
	for _, path := range Libraries() {
		scope := mustImport(t, path).Scope()
		for _, name := range scope.Names() {
			var functions []types.Object
			switch obj := scope.Lookup(name).(type) {
			case *types.Func, *types.Var:
				functions = append(functions, obj)
			case *types.TypeName:
				for method := range types.NewMethodSet(types.NewPointer(obj.Type())).Methods() {
					functions = append(functions, method.Obj())
				}
			}
			for _, f := range functions {
				if f.Exported() && !taught[f.Name()] && !slices.Contains(byConvention, f.Name()) {
					t.Errorf("no page, notebook or example has %v; describe it, or unexport it", f)
				}
			}
		}
	}
}

// taughtWords returns the words in the manual's code, the notebooks and the examples.
func taughtWords(t *testing.T) map[string]bool {
	code, word := regexp.MustCompile("(?s)```.*?```|`[^`]*`"), regexp.MustCompile(`\w+`)
	words := map[string]bool{}
	for _, pattern := range []string{"docs/*.md", "notebooks/*.ipynb", "lib/*/example_test.go", "lib/*/*/example_test.go"} {
		paths, _ := filepath.Glob(filepath.Join("../../..", pattern))
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			text := string(data)
			switch filepath.Ext(path) {
			case ".md":
				text = strings.Join(code.FindAllString(text, -1), " ")
			case ".ipynb": // a call, and not a word in an output
				text = strings.Join(regexp.MustCompile(`\.\w+\(`).FindAllString(text, -1), " ")
			}
			for _, found := range word.FindAllString(text, -1) {
				words[found] = true
			}
		}
	}
	return words
}

// An internal package has a stub only if a cell can reach one of its types.
func TestNoInternalTypeIsReachable(t *testing.T) {
	stubs, _ := filepath.Glob("libs/types/*internal*")
	// The fields of machine.GPU.Memory are a part of the machine file.
	if want := []string{filepath.FromSlash("libs/types/loopbook-internal-gpumem.txt")}; !slices.Equal(stubs, want) {
		t.Errorf("the libraries expose types of %q", stubs)
	}
}
