// Package algo reads a pipeline's text into typed definitions: what is
// computed, apart from the order in which it is computed.
//
// The text has Go's syntax. Statements that are method calls are directives;
// they are passed on for package plan to interpret.
package algo

import (
	"fmt"
	"slices"

	"loopbook/internal/ir"
)

// An Algorithm is a set of Funcs, each after those that it reads. The last is the output.
type Algorithm struct {
	Funcs  []*Func
	Inputs []*Func
	Text   string // that positions refer to

	names map[string]any // a *Func, an *RDom or a constant *Expr
}

// Output returns the Func that the pipeline computes.
func (a *Algorithm) Output() *Func { return a.Funcs[len(a.Funcs)-1] }

// Func returns the Func or input of that name, or nil.
func (a *Algorithm) Func(name string) *Func {
	f, _ := a.names[name].(*Func)
	return f
}

// A Func is a function on a grid of integers, or an input.
type Func struct {
	Pos
	Name string
	Type *ir.Type
	Vars []string // one for each dimension, the innermost first
	Defs []*Def   // the pure definition and then the updates; none for an input

	Sizes    []int64 // of an input, as declared; 0 where its data decides
	Measured bool    // the algorithm uses the input's size
}

// IsInput reports whether f is an input.
func (f *Func) IsInput() bool { return f.Sizes != nil }

// A Def is one definition: Func(Args) = Value, for every value of its variables.
type Def struct {
	Pos
	Func  *Func
	Index int // 0 for the pure definition
	Args  []*Expr
	Value *Expr
	RDom  *RDom // or nil
	Text  string
	Calls []*Expr // every read of a Func or an input
}

// Name returns what directives call the definition.
func (d *Def) Name() string {
	if d.Index == 0 {
		return d.Func.Name
	}
	return fmt.Sprintf("%s.update(%d)", d.Func.Name, d.Index-1)
}

// PureVar returns the Var that the definition has in a dimension, or "" if it has anything else.
func (d *Def) PureVar(dimension int) string {
	if arg := d.Args[dimension]; arg.Kind == Variable && arg.RDom == nil {
		return arg.Name
	}
	return ""
}

// Independent reports whether different values of a variable touch different
// elements of the Func, so that they may be computed in any order.
func (d *Def) Independent(name string) bool {
	for i, arg := range d.Args {
		differs := func(call *Expr) bool { return call.Func == d.Func && !call.Args[i].IsVariable(name) }
		if arg.IsVariable(name) && !slices.ContainsFunc(d.Calls, differs) {
			return true
		}
	}
	return false
}

// Fold returns the associative and commutative operator with which an update folds values into its
// Func, or NoOp if it does anything else.
func (d *Def) Fold() ir.Op {
	v, selfReads := d.Value, 0
	for _, call := range d.Calls {
		if call.Func == d.Func {
			selfReads++
		}
	}
	if selfReads == 1 && v.Kind == Binary && slices.Contains([]ir.Op{ir.Add, ir.Mul, ir.Min, ir.Max, ir.BitAnd, ir.BitOr, ir.BitXor}, v.Op) &&
		slices.ContainsFunc(v.Args, func(arg *Expr) bool { return arg.Func == d.Func && slices.EqualFunc(arg.Args, d.Args, equal) }) {
		return v.Op
	}
	return ir.NoOp
}

// Scatters reports whether the element that an update stores to changes with its RDom.
func (d *Def) Scatters() bool {
	return slices.ContainsFunc(d.Args, func(arg *Expr) bool {
		return slices.ContainsFunc(arg.All(Variable), func(v *Expr) bool { return v.RDom != nil })
	})
}

// An RDom is a box that an update loops over, its first variable innermost.
type RDom struct {
	Pos
	Name          string
	Vars          []string
	Mins, Extents []*Expr
}

// A Kind is a kind of [Expr].
type Kind int

// The kinds of expression.
const (
	Literal  Kind = iota // Number
	Variable             // Name, of RDom if that is not nil
	Size                 // of the input Func, in dimension Number
	Call                 // Func(Args)
	Cast                 // Args[0] as Type
	Binary               // Args[0] Op Args[1], of one type; Div and Rem are Euclidean
	Select               // Args[0] ? Args[1] : Args[2]
	Math                 // Name(Args), from math.h
)

// An Expr is a typed expression.
type Expr struct {
	Pos
	Kind    Kind
	Type    *ir.Type
	Op      ir.Op
	Name    string
	Number  float64 // exact for every integer type that pipelines have
	Untyped bool    // a literal that takes the type of what it meets
	Func    *Func
	RDom    *RDom
	Args    []*Expr
}

// IsVariable reports whether e is just the variable of that name.
func (e *Expr) IsVariable(name string) bool { return e.Kind == Variable && e.Name == name }

// All returns the expressions of a kind in e, outermost first.
func (e *Expr) All(kind Kind) []*Expr {
	var found []*Expr
	seen := map[*Expr]bool{}
	var visit func(*Expr)
	visit = func(e *Expr) {
		if seen[e] {
			return
		}
		if seen[e] = true; e.Kind == kind {
			found = append(found, e)
		}
		for _, arg := range e.Args {
			visit(arg)
		}
	}
	visit(e)
	return found
}

func equal(a, b *Expr) bool {
	return a == b || a.Kind == b.Kind && a.Type == b.Type && a.Op == b.Op && a.Name == b.Name &&
		a.Number == b.Number && a.Func == b.Func && slices.EqualFunc(a.Args, b.Args, equal)
}

// Types are the types of values, by name.
var Types = map[string]*ir.Type{
	"uint8": ir.Uint8, "uint16": ir.Uint16, "uint32": ir.Uint32, "int8": ir.Int8, "int16": ir.Int16, "int32": ir.Int32,
	"float32": ir.Float32, "float64": ir.Float64,
}

// TypeName returns the name of a type in a pipeline's text.
func TypeName(t *ir.Type) string {
	for name, candidate := range Types {
		if candidate == t {
			return name
		}
	}
	return "bool"
}

// Limits returns the least and greatest values of an integer type.
func Limits(t *ir.Type) (low, high int64) {
	if t.Unsigned {
		return 0, 1<<t.Bits - 1
	}
	return -1 << (t.Bits - 1), 1<<(t.Bits-1) - 1
}
