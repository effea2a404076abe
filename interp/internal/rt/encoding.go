package rt

import (
	"encoding"
	"encoding/xml"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Package encoding/xml and the templates overflow the stack on a value that contains itself, as package fmt does.

// guardEncoding returns function, with a check of the value that it is to write out, if it is one that does.
func guardEncoding(path, name string, function reflect.Value) reflect.Value {
	var endless func(reflect.Value) bool
	switch {
	case path == "encoding/xml" && (strings.Contains(name, ".Marshal") || strings.Contains(name, ").Encode")):
		endless = func(v reflect.Value) bool { return isEndlessXML(v, map[visit]bool{}) }
	case strings.HasSuffix(path, "/template") && strings.Contains(name, ").Execute"):
		endless = reachesEndless
	default:
		return function
	}
	return reflect.MakeFunc(function.Type(), func(args []reflect.Value) []reflect.Value {
		for i, arg := range args {
			if function.Type().In(i) == reflect.TypeFor[any]() && endless(arg) {
				panic(runtimeError(fmt.Sprintf("stack overflow: %s cannot write this %T, which contains itself", name, arg.Interface())))
			}
		}
		return Apply(function, args)
	})
}

// A visit identifies what a pointer, a slice or a map refers to.
type visit struct {
	nested
	t reflect.Type
}

func visitOf(v reflect.Value) (key visit, refers bool) {
	switch v.Kind() {
	case reflect.Pointer:
		return visit{nested{address: v.UnsafePointer()}, v.Type()}, true
	case reflect.Slice, reflect.Map:
		return visit{nested{v.UnsafePointer(), v.Len()}, v.Type()}, true
	}
	return key, false
}

// partsOf returns what an encoder finds directly in v. It leaves out the fields that the tag called key hides.
func partsOf(v reflect.Value, key string) (parts []reflect.Value) {
	if !v.IsValid() || !mayNest(v.Type()) {
		return nil
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return []reflect.Value{v.Elem()}
	case reflect.Struct:
		for i := range v.NumField() {
			if f := v.Type().Field(i); (f.IsExported() || f.Anonymous) && f.Tag.Get(key) != "-" {
				parts = append(parts, v.Field(i))
			}
		}
	default:
		for _, element := range v.Seq2() {
			parts = append(parts, element)
		}
	}
	return parts
}

func isEndlessXML(v reflect.Value, path map[visit]bool) bool {
	if !v.IsValid() {
		return false
	}
	t := v.Type()
	if v.CanAddr() && v.Kind() != reflect.Pointer {
		t = reflect.PointerTo(t)
	}
	if t.Implements(reflect.TypeFor[xml.Marshaler]()) || t.Implements(reflect.TypeFor[encoding.TextMarshaler]()) {
		return false
	}
	if key, refers := visitOf(v); refers {
		if path[key] || len(path) > deepestNesting {
			return true
		}
		path[key] = true
		defer delete(path, key)
	}
	return slices.ContainsFunc(partsOf(v, "xml"), func(part reflect.Value) bool { return isEndlessXML(part, path) })
}

// reachesEndless reports whether a template could get from data to a value that package fmt cannot print.
// A circle of pointers is harmless, since they are printed as addresses.
func reachesEndless(data reflect.Value) bool {
	seen := map[visit]bool{}
	for waiting := []reflect.Value{data}; len(waiting) > 0; {
		v := waiting[len(waiting)-1]
		waiting = waiting[:len(waiting)-1]
		if key, refers := visitOf(v); refers && seen[key] {
			if v.Kind() != reflect.Pointer && isEndless(v, true) {
				return true
			}
			continue
		} else if refers {
			seen[key] = true
		}
		waiting = append(waiting, partsOf(v, "")...)
	}
	return false
}
