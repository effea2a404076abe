package main

import (
	"fmt"
	"go/format"
	"go/types"
	"strings"
)

// symbolTable returns a Go file of package dir that registers the compiled symbols of pkg. Constants
// are left out where the stub has their values.
func symbolTable(dir string, pkg *types.Package) ([]byte, error) {
	imports := importSet{}
	var entries strings.Builder
	for _, obj := range exported(pkg) {
		if c, ok := obj.(*types.Const); ok && !variesByPlatform(c) || isConstraint(obj) {
			continue
		}
		value := imports.name(pkg) + "." + obj.Name()
		switch obj.(type) {
		case *types.Var:
			value = "&" + value
		case *types.TypeName:
			value = "(*" + value + ")(nil)"
		}
		fmt.Fprintf(&entries, "%q: %s,\n", obj.Name(), value)
	}
	naming := ""
	if dir == "extra" { // elsewhere the path tells
		naming = fmt.Sprintf("Names[%q] = %q\n", pkg.Path(), pkg.Name())
	}
	return format.Source(fmt.Appendf(nil,
		"%spackage %s\n\n%sfunc init() {\n%sSymbols[%q] = func() map[string]any {\nreturn map[string]any{\n%s}\n}\n}\n",
		header, dir, imports, naming, pkg.Path(), &entries))
}
