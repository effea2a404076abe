// Package bindings gives cells the packages that are compiled into the kernel: most of the standard
// library, every library under lib/, and those that the user has added to the build.
//
// A package has two faces. [Import] gives its types, by checking an embedded stub, so that no Go toolchain
// is needed at run time. [Symbols] gives its compiled functions, variables and types. Both are generated,
// and both are built on first use, which keeps the kernel's start quick.
//
// Generic code has no compiled form. The standard library's is written anew under generic/, checked as
// part of its package, and handed to the cell compiler by [Generic].
package bindings

//go:generate go run ./gen

import (
	"cmp"
	"go/types"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"loopbook/interp/internal/bindings/extra"
	"loopbook/interp/internal/bindings/libs"
	"loopbook/interp/internal/bindings/std"
	"loopbook/interp/internal/stdio"
)

// Libraries returns the sorted import paths of the bundled libraries.
func Libraries() []string { return slices.Sorted(maps.Keys(libs.Symbols)) }

// Extras returns the sorted import paths of the packages that this kernel was built with at its user's request.
func Extras() []string { return slices.Sorted(maps.Keys(extra.Symbols)) }

// Paths returns the sorted import paths of all the packages that a cell may import.
func Paths() []string {
	paths := slices.AppendSeq(slices.Concat(Libraries(), Extras(), []string{"unsafe"}), maps.Keys(std.Symbols))
	slices.Sort(paths)
	return paths
}

// IsStandard reports whether a package that cells may import is in the standard library.
func IsStandard(importPath string) bool { return std.Symbols[importPath] != nil }

// Name returns the name of the package at importPath.
func Name(importPath string) string {
	return cmp.Or(extra.Names[importPath], path.Base(strings.TrimSuffix(importPath, "/v2")))
}

// ByName returns the path of the package that name stands for in a cell that does not import it.
func ByName(name string) (importPath string, ok bool) {
	importPath, ok = pathsByName()[name]
	return importPath, ok
}

var pathsByName = sync.OnceValue(func() map[string]string {
	// Of two packages with one name, the later in this list wins.
	ranked := slices.Concat(Extras(), slices.Sorted(maps.Keys(std.Symbols)), []string{"unsafe", "math/rand/v2", "text/template", "text/scanner"}, Libraries())
	paths := map[string]string{}
	for _, importPath := range ranked {
		paths[Name(importPath)] = importPath
	}
	return paths
})

// compiled returns the function that lists the symbols at importPath, or nil.
func compiled(importPath string) func() map[string]any {
	if list, ok := libs.Symbols[importPath]; ok {
		return list
	}
	if list, ok := extra.Symbols[importPath]; ok {
		return list
	}
	return std.Symbols[importPath]
}

// Symbols returns the compiled symbols of a package as yaegi wants them, or nil if it has none: a variable
// is addressable, and a type is a nil pointer to it. Constants are not symbols, since [Import] has their
// values. The caller owns the map.
func Symbols(importPath string) map[string]reflect.Value {
	pkg, err := Import(importPath)
	if err != nil || pkg == types.Unsafe {
		return nil
	}
	symbols := map[string]reflect.Value{}
	for name, symbol := range compiled(importPath)() {
		switch pkg.Scope().Lookup(name).(type) {
		case *types.Var:
			symbols[name] = reflect.ValueOf(symbol).Elem()
		case *types.Func:
			symbols[name] = stdio.Adapt(importPath+"."+name, reflect.ValueOf(symbol))
		case *types.TypeName:
			symbols[name] = reflect.ValueOf(symbol)
		}
	}
	return symbols
}
