package bindings

import (
	"go/constant"
	"go/token"
	"go/types"
	"math"
	"os"
	"os/exec"
	"reflect"
	"runtime"
	"strings"
	"testing"
)

func mustImport(t testing.TB, path string) *types.Package {
	t.Helper()
	pkg, err := Import(path)
	if err != nil {
		t.Fatal(err)
	}
	return pkg
}

func TestGeneratedFilesAreFresh(t *testing.T) {
	if out, err := exec.CommandContext(t.Context(), "go", "run", "./gen", "-libs", "-check").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

// The stubs and the symbols are generated apart, and reflection is a witness to the first.
func TestStubsAgreeWithCompiledTypes(t *testing.T) {
	for _, path := range Paths() {
		pkg := mustImport(t, path)
		if pkg.Name() != Name(path) {
			t.Errorf("%s is named %s, not %s", path, pkg.Name(), Name(path))
		}
		for name, symbol := range Symbols(path) {
			switch obj := pkg.Scope().Lookup(name).(type) {
			case *types.TypeName:
				compareTypes(t, obj.Type(), symbol.Type().Elem())
			case *types.Var:
				compareTypes(t, obj.Type(), symbol.Type())
			}
		}
	}
}

func compareTypes(t *testing.T, stub types.Type, compiled reflect.Type) {
	t.Helper()
	if body, ok := stub.Underlying().(*types.Struct); ok {
		for field := range body.Fields() {
			if _, found := compiled.FieldByName(field.Name()); field.Exported() && !found {
				t.Errorf("%v has no field %s", stub, field.Name())
			}
		}
	}
	if !strings.HasPrefix(runtime.Version(), "go1.26") { // a later Go adds methods and hidden fields, which cells do not see
		return
	}
	if size := types.SizesFor("gc", "amd64").Sizeof(stub); runtime.GOOS == "linux" && size != int64(compiled.Size()) {
		t.Errorf("%v has size %d, want %d", stub, size, compiled.Size())
	}
	if types.Comparable(stub) != compiled.Comparable() {
		t.Errorf("%v differs in comparability", stub)
	}
	for method := range reflect.PointerTo(compiled).Methods() {
		if found, _, _ := types.LookupFieldOrMethod(stub, true, nil, method.Name); found == nil {
			t.Errorf("%v lacks the method %s", stub, method.Name)
		}
	}
}

func TestConstantsAreExact(t *testing.T) {
	for _, test := range []struct {
		path, name, kind string
		want             constant.Value
	}{
		{"math", "MaxUint64", "untyped int", constant.MakeUint64(math.MaxUint64)},
		{"math", "MaxFloat64", "untyped float", constant.MakeFloat64(math.MaxFloat64)},
		{"math", "SmallestNonzeroFloat64", "untyped float", constant.MakeFloat64(math.SmallestNonzeroFloat64)},
		{"time", "Second", "time.Duration", constant.MakeInt64(1e9)},
		{"unicode", "MaxRune", "untyped rune", constant.MakeInt64(0x10ffff)},
		{"os", "O_CREATE", "int", constant.MakeInt64(int64(os.O_CREATE))},
		{"os", "PathSeparator", "untyped rune", constant.MakeInt64(os.PathSeparator)},
		{"runtime", "GOOS", "string", constant.MakeString(runtime.GOOS)},
	} {
		got := mustImport(t, test.path).Scope().Lookup(test.name).(*types.Const)
		if got.Type().String() != test.kind || !constant.Compare(got.Val(), token.EQL, test.want) {
			t.Errorf("%v = %v, want %s %v", got, got.Val(), test.kind, test.want)
		}
	}
}

func TestGenericSourceDefinesTheImportedObjects(t *testing.T) {
	file, info := Generic("slices")
	if file == nil {
		t.Fatal("slices has no generic source")
	}
	want := mustImport(t, "slices").Scope().Lookup("Sort")
	for _, obj := range info.Defs {
		if obj == want {
			return
		}
	}
	t.Error("slices.Sort is not defined by the generic source")
}

func TestByName(t *testing.T) {
	for name, want := range map[string]string{"rand": "math/rand/v2", "template": "text/template", "json": "encoding/json", "v2": ""} {
		if got, _ := ByName(name); got != want {
			t.Errorf("ByName(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestUnavailablePackages(t *testing.T) {
	for path, want := range map[string]string{"syscall": `make lab WITH="syscall"`, "a/$(b)": "%help lists", "json": `did you mean "encoding/json"`, "": "not built into"} {
		if _, err := Import(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Import(%q): %v, want %q", path, err, want)
		}
	}
}

func BenchmarkFirstImport(b *testing.B) {
	for _, path := range []string{"fmt", "os", "slices"} {
		b.Run(path, func(b *testing.B) {
			for b.Loop() {
				fresh := &loader{packages: map[string]*checked{}}
				if _, err := fresh.Import(path); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestLibrariesHaveTheirComments(t *testing.T) {
	display := mustImport(t, "loopbook/lib/display")
	table := display.Scope().Lookup("Table")
	method, _, _ := types.LookupFieldOrMethod(table.Type(), true, nil, "Add")
	for want, obj := range map[string]types.Object{
		"Package display ": types.NewPkgName(token.NoPos, nil, "display", display),
		"A Table ":         table,
		"Add ":             method,
	} {
		if got := Doc(obj); !strings.HasPrefix(got, want) {
			t.Errorf("Doc(%v) = %q", obj, got)
		}
	}
}
