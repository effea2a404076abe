package rt

import (
	"fmt"
	"io"
	"reflect"
	"strings"
	"unsafe"
)

// Package fmt recurses without end on a slice or a map that contains itself, and Go ends a process whose stack
// overflows. So the functions that print look at their operands first.

// guardPrinting returns function, with a check of its operands if it is one that prints them.
func guardPrinting(name string, function reflect.Value) reflect.Value {
	t := function.Type()
	if !t.IsVariadic() || t.In(t.NumIn()-1) != reflect.TypeFor[[]any]() || strings.Contains(strings.ToLower(name), "scan") {
		return function
	}
	switch f := function.Interface().(type) { // the commonest are spared package reflect
	case func(...any) string:
		return reflect.ValueOf(func(a ...any) string { checkOperands(name, a); return f(a...) })
	case func(...any) (int, error):
		return reflect.ValueOf(func(a ...any) (int, error) { checkOperands(name, a); return f(a...) })
	case func(string, ...any) string:
		return reflect.ValueOf(func(format string, a ...any) string { checkFormatted(name, format, a); return f(format, a...) })
	case func(string, ...any) (int, error):
		return reflect.ValueOf(func(format string, a ...any) (int, error) { checkFormatted(name, format, a); return f(format, a...) })
	case func(io.Writer, string, ...any) (int, error):
		return reflect.ValueOf(func(w io.Writer, format string, a ...any) (int, error) {
			checkFormatted(name, format, a)
			reserve(w, len(format))
			return f(w, format, a...)
		})
	}
	return reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value {
		if t.In(0) == reflect.TypeFor[io.Writer]() {
			w, _ := reflect.TypeAssert[io.Writer](args[0])
			reserve(w, 0)
		}
		if operands := args[len(args)-1].Interface().([]any); strings.HasSuffix(name, "f") {
			checkFormatted(name, args[len(args)-2].String(), operands)
		} else {
			checkOperands(name, operands)
		}
		return Apply(function, args)
	})
}

func checkOperands(function string, operands []any) {
	for _, operand := range operands {
		checkOperand(function, operand, true)
	}
}

func checkOperand(function string, operand any, usesMethods bool) {
	if isEndless(operand, usesMethods) {
		panic(runtimeError(fmt.Sprintf("stack overflow: %s cannot print this %T, which contains itself; display.Show shortens such a value", function, operand)))
	}
}

// A probe stands in for an operand, to learn from package fmt itself whether and how a format prints it.
type probe struct{ printed, withoutMethods bool }

func (p *probe) Format(state fmt.State, verb rune) {
	p.printed = true
	p.withoutMethods = p.withoutMethods || !strings.ContainsRune("vsxXq", verb) || verb == 'v' && state.Flag('#')
}

func (*probe) Error() string { return "" } // for %w

func checkFormatted(function, format string, operands []any) {
	var standIns []any
	for i, operand := range operands {
		if operand != nil && mayNest(reflect.TypeOf(operand)) {
			if standIns == nil {
				standIns = append(standIns, operands...)
			}
			standIns[i] = &probe{}
		}
	}
	if standIns == nil {
		return
	}
	for i, standIn := range standIns { // the others may have methods, which must not run twice
		if _, isProbe := standIn.(*probe); !isProbe && !reflect.ValueOf(standIn).CanInt() {
			standIns[i] = nil
		} else if !isProbe {
			standIns[i] = int(reflect.ValueOf(standIn).Int()) // it may be a width
		}
	}
	_ = fmt.Errorf(format, standIns...)
	for i, standIn := range standIns {
		if p, isProbe := standIn.(*probe); isProbe && p.printed {
			checkOperand(function, operands[i], !p.withoutMethods)
		}
	}
}

// mayNest reports whether printing a value of a type may lead to another that is not a number or a string.
func mayNest(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Slice, reflect.Array, reflect.Map:
		kind := t.Elem().Kind()
		return kind >= reflect.Array && kind != reflect.String
	}
	return t.Kind() == reflect.Struct || t.Kind() == reflect.Interface || t.Kind() == reflect.Pointer
}

// isEndless reports whether package fmt would overflow the stack with an operand.
func isEndless(operand any, usesMethods bool) bool {
	v, isValue := operand.(reflect.Value)
	if !isValue {
		v = reflect.ValueOf(operand)
	}
	return (&nesting{usesMethods: usesMethods}).endless(v, 0)
}

// A nesting follows a value as package fmt does.
type nesting struct {
	usesMethods bool
	path        map[nested]bool // the slices and maps that are being printed, from shallowNesting on
}

type nested struct {
	address unsafe.Pointer
	length  int
}

const shallowNesting, deepestNesting = 8, 100_000

func (n *nesting) endless(v reflect.Value, depth int) bool {
	if !v.IsValid() || !mayNest(v.Type()) || n.describesItself(v) {
		return false
	}
	if kind := v.Kind(); depth > shallowNesting && (kind == reflect.Slice || kind == reflect.Map) {
		key := nested{v.UnsafePointer(), v.Len()}
		if n.path[key] || depth > deepestNesting {
			return true
		}
		if n.path == nil {
			n.path = map[nested]bool{}
		}
		n.path[key] = true
		defer delete(n.path, key)
	}
	part, count := v.Index, 0
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface: // an inner pointer is printed as an address
		return (depth == 0 || v.Kind() == reflect.Interface) && n.endless(v.Elem(), depth+1)
	case reflect.Map:
		for entries := v.MapRange(); entries.Next(); {
			if n.endless(entries.Value(), depth+1) {
				return true
			}
		}
	case reflect.Struct:
		part, count = v.Field, v.NumField()
	default:
		count = v.Len()
	}
	for i := range count {
		if n.endless(part(i), depth+1) {
			return true
		}
	}
	return false
}

func (n *nesting) describesItself(v reflect.Value) bool {
	if v.Kind() == reflect.Interface || !v.CanInterface() || v.NumMethod() == 0 {
		return false
	}
	switch v.Interface().(type) {
	case fmt.Formatter:
		return true
	case error, fmt.Stringer:
		return n.usesMethods
	case fmt.GoStringer:
		return !n.usesMethods
	}
	return false
}
