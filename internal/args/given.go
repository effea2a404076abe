package args

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// The arguments that stand for data.
type (
	// Zeros is an array of that many elements, all zero.
	Zeros int64
	// Shape gives an array its extents, outermost first, and leaves its data out.
	Shape []int64
	// Null is a null pointer.
	Null struct{}
	// File is raw little-endian data, which must fill a declared array exactly.
	File struct {
		Name string
		Data []byte
	}

	// zeroed is as many zeros as the program reaches.
	zeroed struct{}
	// A record has arguments by the names of variables or fields.
	record map[string]any
)

func pathOf(name string) []string {
	return strings.Split(strings.NewReplacer("->", ".", "[]", "").Replace(name), ".")
}

// nested turns the names of fields, such as g.n or l->n, into records within records.
func nested(given map[string]any) (record, error) {
	all := record{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		path, within := pathOf(name), all
		for _, step := range path[:len(path)-1] {
			inner, ok := asRecord(within[step])
			if !ok && within[step] != nil {
				return nil, fmt.Errorf("both %s and its field %s are given", step, name)
			} else if !ok {
				inner = record{}
			}
			within[step], within = inner, inner
		}
		last := path[len(path)-1]
		if within[last] != nil {
			return nil, fmt.Errorf("%s is given twice", name)
		}
		within[last] = given[name]
	}
	return all, nil
}

// asRecord returns a copy of arg if that is a map from names.
func asRecord(arg any) (record, bool) {
	v := reflect.ValueOf(arg)
	if v.Kind() != reflect.Map || v.Type().Key().Kind() != reflect.String {
		return nil, false
	}
	r := record{}
	for key, value := range v.Seq2() {
		r[key.String()] = value.Interface()
	}
	return r, true
}

// listOf returns the items of a Go slice or array.
func listOf(arg any) ([]any, bool) {
	v := reflect.ValueOf(arg)
	if _, shape := arg.(Shape); shape || v.Kind() != reflect.Slice && v.Kind() != reflect.Array {
		return nil, false
	}
	list := make([]any, v.Len())
	for i := range list {
		list[i] = v.Index(i).Interface()
	}
	return list, true
}

// hasRecords reports whether arg is a map, or a list that starts with one.
func hasRecords(arg any) bool {
	v := reflect.ValueOf(arg)
	for range maxDepth {
		switch {
		case v.Kind() == reflect.Interface:
			v = v.Elem()
		case (v.Kind() == reflect.Slice || v.Kind() == reflect.Array) && v.Len() > 0:
			v = v.Index(0)
		default:
			return v.Kind() == reflect.Map
		}
	}
	return false
}

func standsForData(arg any) bool {
	switch arg.(type) {
	case nil, Zeros, zeroed, Random, Shape:
		return true
	}
	return false
}

// fieldsOf returns the argument of each field of the struct p. A map names them, and a Go struct has
// them in order.
func fieldsOf(p *part, arg any) ([]any, error) {
	fields := make([]any, len(p.fields))
	v := reflect.Indirect(reflect.ValueOf(arg))
	switch named, isRecord := asRecord(arg); {
	case standsForData(arg):
		if _, shape := arg.(Shape); !shape {
			fields = slices.Repeat([]any{arg}, len(fields))
		}
	case isRecord:
		named, err := nested(named)
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(named)) {
			if !p.give(fields, name, named[name]) {
				return nil, fmt.Errorf("%s has no field %q; its fields are %s", p.name, name, strings.Join(p.fieldNames(), ", "))
			}
		}
	case v.Kind() == reflect.Struct && v.NumField() == len(fields):
		held := reflect.New(v.Type()).Elem()
		held.Set(v)
		for i := range fields { // a cell's struct often has lower-case fields
			field := held.Field(i)
			fields[i] = reflect.NewAt(field.Type(), unsafe.Pointer(field.UnsafeAddr())).Elem().Interface()
		}
	default:
		return nil, fmt.Errorf("want its fields by name, as in loop.Args{%q: 64}, or a Go struct of %d fields, not a %T",
			p.name+"."+p.fieldNames()[0], len(fields), arg)
	}
	return fields, nil
}

// give sets the argument of the field called name, which may be within an anonymous one.
func (p *part) give(fields []any, name string, arg any) bool {
	for i, field := range p.fields {
		switch own := p.t.Fields[i].Name; {
		case own == name:
			fields[i] = arg
			return true
		case isHidden(own) && slices.Contains(field.fieldNames(), name):
			if fields[i] == nil {
				fields[i] = record{}
			}
			fields[i].(record)[name] = arg
			return true
		}
	}
	return false
}

func (p *part) fieldNames() (names []string) {
	for i, field := range p.fields {
		if own := p.t.Fields[i].Name; isHidden(own) && field.fields != nil {
			names = append(names, field.fieldNames()...)
		} else {
			names = append(names, own)
		}
	}
	return names
}
