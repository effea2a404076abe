package rt

import (
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"loopbook/interp/internal/rtype"
)

// A Type is a Go type at run time. It has two reflect types of the same layout. Lowered code keeps values in the
// storage type, which has no methods and hides no fields. Interfaces, and so all compiled code, see the public type.
// For a type that compiled code declares, the two are the same.
type Type struct {
	Name    string
	Storage reflect.Type
	Needs   []Requirement // the methods of an interface that a cell declares; its storage type is any

	face atomic.Pointer[face]
}

// A face is the part of a Type that is replaced when a later cell adds a method.
type face struct {
	public  reflect.Type
	methods map[string]Method
}

// A Method is a member of a method set.
type Method struct {
	Signature *Type
	Function  *Function // takes the receiver first
}

// A Requirement is a method of an interface.
type Requirement struct {
	ID, Name  string // ID is the name, qualified by its package unless it is exported
	Signature *Type
}

// published maps each public type made for a cell, past or present, to its Type.
var published sync.Map

// Publish sets the public type, and the method set by ID.
func (t *Type) Publish(public reflect.Type, methods map[string]Method) {
	t.face.Store(&face{public, methods})
	if public != t.Storage {
		published.Store(public, t)
	}
}

// forgetMethods empties the methods of the machine's types. A type can never be freed, and its methods would keep
// their cells alive, with all the variables that those mention.
func (m *Machine) forgetMethods() {
	forgotten := &Body{Code: ThrowRuntimeError("this method belongs to a type that %reset has forgotten")}
	for _, t := range published.Range {
		for _, method := range t.(*Type).face.Load().methods {
			if method.Function != nil && method.Function.machine == m {
				method.Function.Define(forgotten)
			}
		}
	}
}

func (t *Type) public() reflect.Type { return t.face.Load().public }

func lookup(public reflect.Type) *Type {
	t, _ := published.Load(public)
	found, _ := t.(*Type)
	return found
}

// Export returns a value of the storage type as compiled code should see it.
func (t *Type) Export(v reflect.Value) any {
	if t.Storage.Kind() == reflect.Interface {
		return v.Interface()
	}
	return rtype.Retag(v.Interface(), t.public())
}

// current returns x with the present public type of its Type, so that it has the methods added since it was made.
func current(x any) any {
	if t := lookup(reflect.TypeOf(x)); t != nil {
		return rtype.Retag(x, t.public())
	}
	return x
}

func asInterface(x any, t reflect.Type) reflect.Value {
	result := reflect.New(t).Elem()
	if x != nil {
		result.Set(reflect.ValueOf(x))
	}
	return result
}

// MakeInterface returns the operation (value of type from) → interface of type to.
func MakeInterface(from *Type, to reflect.Type) Op {
	return func(args []reflect.Value) []reflect.Value { return values(asInterface(from.Export(args[0]), to)) }
}

// ChangeInterface returns the operation (interface) → interface of type to.
func ChangeInterface(to reflect.Type) Op {
	return func(args []reflect.Value) []reflect.Value {
		return values(asInterface(current(args[0].Interface()), to))
	}
}

// Equal returns the operation (a, b) → a == b, or else a != b, for interfaces, channels, structs and arrays.
func Equal(equal bool) Op {
	return func(args []reflect.Value) []reflect.Value {
		a, b := args[0], args[1]
		if a.Kind() != reflect.Interface { // the type of one is only assignable to that of the other
			b = rtype.Cast(b, a.Type())
		}
		return values(reflect.ValueOf((current(a.Interface()) == current(b.Interface())) == equal))
	}
}

// Assert returns the operation (interface named from) → value of type to, with ok as a second result if asked for.
func Assert(from string, to *Type, commaOK bool) Op {
	return func(args []reflect.Value) []reflect.Value {
		x := args[0].Interface()
		if result, ok := to.Extract(x); ok {
			return withOK(result, true, commaOK)
		}
		if !commaOK {
			panic(runtimeError("interface conversion: " + to.whyNot(from, reflect.TypeOf(current(x)))))
		}
		return withOK(reflect.Zero(to.Storage), false, true)
	}
}

// Extract returns x in the storage type of t, if x has or implements t.
func (t *Type) Extract(x any) (reflect.Value, bool) {
	if t.Storage.Kind() == reflect.Interface || reflect.TypeOf(x) != t.public() {
		x = current(x)
	}
	switch dynamic := reflect.TypeOf(x); {
	case x == nil:
	case t.Storage.Kind() != reflect.Interface:
		if dynamic == t.public() {
			return reflect.ValueOf(rtype.Retag(x, t.Storage)), true
		}
	case dynamic.Implements(t.Storage) && t.missing(dynamic) == "":
		return asInterface(x, t.Storage), true
	}
	return reflect.Value{}, false
}

// missing returns the name of a method that t needs and a dynamic type lacks, or "".
func (t *Type) missing(dynamic reflect.Type) string {
	own := lookup(dynamic)
	for _, need := range t.Needs {
		if own != nil {
			if own.face.Load().methods[need.ID].Signature != need.Signature {
				return need.Name
			}
		} else if m := compiledMethod(dynamic, need.ID); m.signature != need.Signature.Name {
			return need.Name
		}
	}
	return ""
}

func (t *Type) whyNot(from string, dynamic reflect.Type) string {
	switch {
	case dynamic == nil && t.Storage.Kind() == reflect.Interface:
		return "interface is nil, not " + t.Name
	case dynamic == nil:
		return fmt.Sprintf("%s is nil, not %s", from, t.Name)
	case t.Storage.Kind() == reflect.Interface:
		missing := t.missing(dynamic)
		for m := range t.Storage.Methods() {
			if missing == "" && compiledMethod(dynamic, m.Name).signature != m.Type.String() {
				missing = m.Name
			}
		}
		return fmt.Sprintf("%s is not %s: missing method %s", dynamic, t.Name, missing)
	case dynamic.String() == t.Name:
		return fmt.Sprintf("%s is %s, not %s (types from different scopes)", from, dynamic, t.Name)
	}
	return fmt.Sprintf("%s is %s, not %s", from, dynamic, t.Name)
}

// A Target is the function of a cell that a call through an interface reaches.
type Target struct {
	Function *Function // nil if the call must be left to [Invoke]
	owner    *Type
	face     *face
}

// Resolve finds the method of a dynamic type.
func (r Requirement) Resolve(dynamic reflect.Type) Target {
	target := Target{owner: lookup(dynamic)}
	if target.owner != nil {
		target.face = target.owner.face.Load()
		if m := target.face.methods[r.ID]; m.Signature == r.Signature {
			target.Function = m.Function
		}
	}
	return target
}

// Current reports whether the target's type still has the methods that it had.
func (t *Target) Current() bool { return t.owner == nil || t.owner.face.Load() == t.face }

// MethodOf returns the exported method that compiled code calls on x, if a cell has declared it and x has its
// type's present methods. Otherwise it returns nil.
func MethodOf(x any, name string) *Function {
	if t := lookup(reflect.TypeOf(x)); t != nil {
		if face := t.face.Load(); face.public == reflect.TypeOf(x) {
			return face.methods[name].Function
		}
	}
	return nil
}

// Invoke returns the operation (interface, arguments...) → results that calls a method.
// A compiled method gives way to the one of its full name in overrides.
func Invoke(method Requirement, overrides map[string]any) Op {
	return func(args []reflect.Value) []reflect.Value {
		receiver := args[0].Interface()
		if receiver == nil {
			panic(errNilPointer)
		}
		if t := lookup(reflect.TypeOf(receiver)); t != nil {
			m := t.face.Load().methods[method.ID]
			if m.Signature != method.Signature {
				panic(runtimeError(fmt.Sprintf("method %s of %s has been redefined with another signature", method.Name, t.Name)))
			}
			args[0] = reflect.ValueOf(rtype.Retag(receiver, t.Storage))
			return m.Function.call(nil, args)
		}
		found := compiledMethod(reflect.TypeOf(receiver), method.ID)
		function := found.function
		if override := overrides[found.fullName]; override != nil {
			function = reflect.ValueOf(override)
		}
		args[0] = reflect.ValueOf(receiver)
		for i := range args {
			args[i] = rtype.Cast(args[i], function.Type().In(i))
		}
		out := Apply(function, args)
		for i := range out {
			out[i] = rtype.Cast(out[i], method.Signature.Storage.Out(i))
		}
		return out
	}
}

type methodKey struct {
	receiver reflect.Type
	name     string
}

type foundMethod struct {
	function  reflect.Value
	fullName  string
	signature string // without the receiver; empty if there is no such method
}

var compiledMethods sync.Map

// compiledMethod finds a method through reflect, which is slow enough to be worth remembering.
func compiledMethod(receiver reflect.Type, name string) foundMethod {
	key := methodKey{receiver, name}
	if found, ok := compiledMethods.Load(key); ok {
		return found.(foundMethod)
	}
	var found foundMethod
	if m, ok := receiver.MethodByName(name); ok {
		in, out := slices.Collect(m.Type.Ins()), slices.Collect(m.Type.Outs())
		found = foundMethod{m.Func, fmt.Sprintf("(%s).%s", receiver, name), reflect.FuncOf(in[1:], out, m.Type.IsVariadic()).String()}
	}
	compiledMethods.Store(key, found)
	return found
}
