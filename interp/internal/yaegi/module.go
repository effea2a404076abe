// Package yaegi runs lowered code in the yaegi interpreter.
//
// Lowered code keeps to a small subset of Go that yaegi runs correctly:
//
//   - a module is a list of functions, with no methods, closures, type declarations or imports;
//   - every type but the predeclared ones is a reflect.Type that the module is given, and so is every constant,
//     variable and function that it uses;
//   - a function declares its variables first, and its control flow is if and goto;
//   - a statement does one thing, and converts nothing implicitly;
//   - there is no defer, go, select, range, switch or composite literal.
//
// Each module has an interpreter of its own. Nothing is shared between them, and the collector frees one when its
// functions are no longer used.
package yaegi

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"

	"github.com/traefik/yaegi/interp"

	"loopbook/interp/internal/rtype"
)

// MaxInline is the size of the largest array, field or element that lowered code should name. Yaegi allocates a value of
// every type that a module names and, on each call, of every expression, even one that only has its address taken.
const MaxInline = 16 << 10

// A Module is the lowered code of one cell.
type Module struct {
	types     map[reflect.Type]string
	values    []reflect.Value
	functions []string
}

// Type returns the name of a type in the module.
func (m *Module) Type(t reflect.Type) string {
	if t.PkgPath() == "" && t.Name() == t.Kind().String() {
		return t.Name()
	}
	if t.Name() == "" && t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Array && t.Elem().Size() <= MaxInline && t == reflect.PointerTo(t.Elem()) {
		return "*" + m.Type(t.Elem()) // spelt any other way, it cannot be indexed
	}
	if m.types == nil {
		m.types = map[reflect.Type]string{}
	}
	if m.types[t] == "" {
		m.types[t] = "T" + strconv.Itoa(len(m.types))
	}
	return m.types[t]
}

// Value adds a variable that holds v, and returns its name. Yaegi would fold a constant by rules of its own.
func (m *Module) Value(v reflect.Value) string {
	m.values = append(m.values, v)
	return valueName(len(m.values) - 1)
}

func valueName(index int) string { return "V" + strconv.Itoa(index) }

// A Variable is a parameter or a local variable.
type Variable struct {
	Name string
	Type reflect.Type
}

// maxParams is well below the most parameters and results that package reflect allows.
const maxParams = 64

// AddFunction adds a function. The functions that Load returns are in the order in which they were added.
func (m *Module) AddFunction(params, locals []Variable, results []reflect.Type, body string) {
	var declared, resultNames []string
	var variables strings.Builder
	for _, param := range params {
		declared = append(declared, param.Name+" "+m.Type(param.Type))
	}
	for _, local := range locals {
		// Yaegi allocates a var twice for each call, but a parameter once, and leaves it zero if it gets no argument.
		if len(declared)+len(results) < maxParams {
			declared = append(declared, local.Name+" "+m.Type(local.Type))
		} else {
			fmt.Fprintf(&variables, "var %s %s\n", local.Name, m.Type(local.Type))
		}
	}
	for _, result := range results {
		resultNames = append(resultNames, m.Type(result))
	}
	m.functions = append(m.functions, fmt.Sprintf("func F%d(%s) (%s) {\n%s%s}\n",
		len(m.functions), strings.Join(declared, ", "), strings.Join(resultNames, ", "), &variables, body))
}

// Load compiles the module and returns its functions.
func (m *Module) Load() ([]func([]reflect.Value) []reflect.Value, error) {
	if len(m.functions) == 0 {
		return nil, nil
	}
	var header strings.Builder
	header.WriteString("import . \"types\"\n")
	for i, v := range m.values {
		fmt.Fprintf(&header, "var %s %s\n", valueName(i), m.Type(v.Type()))
	}
	types := map[string]reflect.Value{}
	for t, name := range m.types {
		types[name] = reflect.Zero(reflect.PointerTo(t))
	}

	interpreter := interp.New(interp.Options{Stderr: io.Discard})
	if err := interpreter.Use(interp.Exports{"types/types": types}); err != nil {
		return nil, err
	}
	// Each function is a file of its own, since a panic makes yaegi search the whole file for every call it unwinds.
	for _, file := range append([]string{header.String()}, m.functions...) {
		if _, err := interpreter.Eval("package main\n" + file); err != nil {
			return nil, err
		}
	}

	symbols := interpreter.Symbols("main")["main"]
	for i, v := range m.values {
		symbols[valueName(i)].Set(v)
	}
	functions := make([]func([]reflect.Value) []reflect.Value, len(m.functions))
	for i := range functions {
		if functions[i] = rtype.Unwrap(symbols["F"+strconv.Itoa(i)]); functions[i] == nil {
			return nil, errors.New("yaegi has not made its function with reflect.MakeFunc")
		}
	}
	return functions, nil
}
