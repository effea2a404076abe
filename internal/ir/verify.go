package ir

import (
	"fmt"
	"slices"
	"testing"

	"loopbook/internal/diag"
)

// Verify returns the first way in which a tree breaks the rules that this package's comments state. A
// [Func] is checked with the functions that it calls. A statement is taken as part of some function, so
// it may jump out, and use variables that it does not declare.
func Verify(n Node) (err error) {
	defer diag.Recover(&err, "a tree, which lacks a part")
	entry, whole := n.(*Func)
	if !whole {
		newVerifier(&Func{Name: "new code"}).part(n.(Stmt))
		return nil
	}
	for _, f := range Reachable(entry) {
		newVerifier(f).function()
	}
	return nil
}

// Verified returns n. Under go test it first panics if n fails [Verify]. Every pass hands on its function
// or its statements through it, so that a broken tree is found where it was made.
func Verified[N Node](n N) N {
	if testing.Testing() {
		if err := Verify(n); err != nil {
			panic(err)
		}
	}
	return n
}

type verifier struct {
	f               *Func
	inScope         map[*Var]int
	declared        []*Var
	labels          map[string]bool
	gotos           []*Goto
	loops, switches int
}

func newVerifier(f *Func) *verifier {
	return &verifier{f: f, inScope: map[*Var]int{}, labels: map[string]bool{}}
}

func (v *verifier) require(n Node, holds bool, rule string) {
	if !holds {
		text := fmt.Sprintf("%.200s", Text(n))
		diag.Stop(fmt.Errorf("broken tree in %s, at %s: %s: %s", v.f.Name, n.Position().Place(), rule, text))
	}
}

func (v *verifier) function() {
	for _, param := range v.f.Params {
		v.inScope[param]++
	}
	v.stmt(v.f.Body)
	for _, jump := range v.gotos {
		v.require(jump, v.labels[jump.Label], "no such label")
	}
}

func (v *verifier) part(s Stmt) {
	for ref := range All[*Ref](s) {
		v.inScope[ref.Var] = 1
	}
	for decl := range All[*Decl](s) {
		v.inScope[decl.Var] = 0
	}
	v.loops = 1
	v.stmt(s)
}

// scoped forgets the variables that check declares.
func (v *verifier) scoped(check func()) {
	outer := len(v.declared)
	check()
	for _, local := range v.declared[outer:] {
		v.inScope[local]--
	}
	v.declared = v.declared[:outer]
}

func (v *verifier) stmts(list []Stmt) {
	for _, s := range list {
		v.stmt(s)
	}
}

func (v *verifier) stmt(s Stmt) {
	switch s := s.(type) {
	case *Block:
		if s.Scop {
			v.stmts(s.Stmts)
		} else {
			v.scoped(func() { v.stmts(s.Stmts) })
		}
	case *Decl:
		v.inScope[s.Var]++
		v.declared = append(v.declared, s.Var)
		v.children(s)
		_, isText := s.Init.(*String)
		v.require(s, s.Init == nil || isText || alike(s.Init.Type(), s.Var.Type), "the initial value has another type")
	case *Do:
		v.expr(s.X)
	case *If:
		v.children(s)
		v.condition(s.Cond)
	case *Loop:
		v.loop(s)
	case *Switch:
		v.choice(s)
	case *Break:
		v.require(s, v.loops+v.switches > 0, "nothing to leave")
	case *Continue:
		v.require(s, v.loops > 0, "no loop to go on with")
	case *Return:
		v.children(s)
		v.require(s, s.Value == nil || v.f.Result == nil || alike(s.Value.Type(), v.f.Result), "the result has another type")
	case *Label:
		v.require(s, !v.labels[s.Name], "a second label of that name")
		v.labels[s.Name] = true
	case *Goto:
		v.gotos = append(v.gotos, s)
	case *Barrier:
	default:
		panic(s)
	}
}

func (v *verifier) children(n Node) {
	EachChild(n, func(child Node) {
		if e, ok := child.(Expr); ok {
			v.expr(e)
		} else {
			v.stmt(child.(Stmt))
		}
	})
}

func (v *verifier) condition(e Expr) {
	v.require(e, e.Type().IsNumber() || e.Type().IsIndexable() || e.Type().Kind == OpaqueKind, "a condition is not a scalar")
}

func (v *verifier) loop(l *Loop) {
	for _, s := range l.Init {
		_, isDo := s.(*Do)
		v.require(s, isDo || isDecl(s), "a loop starts with neither a declaration nor an expression")
	}
	v.require(l, !l.BodyFirst || l.Cond != nil && l.Post == nil && len(l.Init) == 0, "a do-while has other than a condition")
	v.loops++
	v.scoped(func() { v.children(l) })
	v.loops--
	if l.Cond != nil {
		v.condition(l.Cond)
	}
}

func (v *verifier) choice(s *Switch) {
	v.expr(s.Tag)
	v.require(s.Tag, s.Tag.Type().IsInteger(), "a switch is not on an integer")
	v.switches++
	v.scoped(func() {
		for _, c := range s.Cases {
			v.stmts(c.Body.Stmts)
		}
	})
	v.switches--
}

// alike is [Type.Equal], except that a pointer's space, which is what is known of it, may differ.
func alike(t, u *Type) bool {
	switch {
	case t.Kind == PointerKind && u.Kind == PointerKind, t.Kind == ArrayKind && u.Kind == ArrayKind && (t.Len == u.Len || t.Len < 0 || u.Len < 0):
		return alike(t.Elem, u.Elem)
	default:
		return t.Equal(u)
	}
}

func (v *verifier) expr(e Expr) {
	v.children(e)
	t := e.Type()
	switch e := e.(type) {
	case *Int:
		v.require(e, t.IsInteger() && t.Wrap(e.Value) == e.Value, "a constant is outside its type")
	case *Float:
		v.require(e, t.IsFloat() && (t != Float32 || float64(float32(e.Value)) == e.Value || e.Value != e.Value), "a constant is not of its type")
	case *Ref:
		v.require(e, alike(t, e.Var.Type), "a use has another type than its variable")
		v.require(e, e.Var.Space != Private || e.Var.Channel || v.inScope[e.Var] > 0, "a variable is not in scope")
	case *Index:
		v.require(e, e.Base.Type().IsIndexable() && alike(t, e.Base.Type().Elem), "not an element of its base")
		v.require(e, e.Index.Type().IsInteger(), "a subscript is not an integer")
	case *Member:
		v.require(e, alike(t, e.X.Type().Fields[e.Field].Type), "a member has another type than its field")
	case *Swizzle:
		from := e.X.Type()
		v.require(e, from.Kind == VectorKind && t.Lane() == from.Elem && t.Lanes() == len(e.Lanes) &&
			int64(slices.Max(e.Lanes))*from.Elem.Size() <= from.Size(), "not lanes of its vector")
	case *Address:
		v.require(e, t.Kind == PointerKind && alike(t.Elem, e.X.Type()), "an address does not point to its object")
	case *Unary:
		v.require(e, e.Op == Not || (e.Op == Neg || e.Op == Complement) && alike(t, e.X.Type()), "an operand has another type than the result")
	case *Binary:
		v.binary(e)
	case *Select:
		v.require(e, alike(t, e.Then.Type()) && alike(t, e.Else.Type()), "a branch has another type than the result")
	case *Cast:
		v.require(e, t == Void || t.Kind != StructKind && e.X.Type().Kind != StructKind || t == e.X.Type(), "a struct is converted")
	case *Assign:
		v.require(e, isObject(e.Target) && alike(t, e.Target.Type()), "the target is not an object of the result's type")
		v.require(e, e.Op != NoOp || alike(t, e.Value.Type()), "the value has another type than its target")
	case *Call:
		v.call(e)
	case *Compose:
		v.compose(e)
	case *Launch:
		v.require(e, t.IsInteger() && e.Dim >= 0 && e.Dim < 3, "no such dimension")
	}
}

func isObject(e Expr) bool {
	return Is[*Ref](Whole(e)) || Is[*Index](Whole(e)) || Is[*Compose](Whole(e))
}

func (v *verifier) binary(e *Binary) {
	x, y := e.X.Type(), e.Y.Type()
	switch {
	case e.Op == Comma:
		v.require(e, alike(e.T, y), "a comma has another type than its right side")
	case e.Op == And || e.Op == Or:
		v.require(e, e.T.Lane().IsInteger(), "a truth is not an integer")
	case e.Op.IsComparison():
		v.require(e, e.T.Lane().IsInteger() && alike(x, y), "operands of two types are compared")
	case x.Kind == PointerKind:
		v.require(e, (e.Op == Add || e.Op == Sub) && y.IsInteger() && alike(e.T, x) || e.Op == Sub && y.Kind == PointerKind && e.T == Int64,
			"not arithmetic on a pointer")
	default:
		v.require(e, e.Op > NoOp && e.Op < Neg && x.Lane().IsNumber() && alike(e.T, x) && (e.Op.IsShift() || alike(x, y)),
			"an operand has another type than the result")
		v.require(e, x.Lane().IsInteger() || e.Op <= Div || e.Op == Min || e.Op == Max, "an operator of integers has floats")
	}
}

func (v *verifier) call(e *Call) {
	if e.Func == nil || e.Launches() {
		return
	}
	v.require(e, len(e.Args) >= len(e.Func.Params) && alike(e.T, e.Func.Result), "a call does not fit its function")
	for i, param := range e.Func.Params {
		t := e.Args[i].Type()
		v.require(e, alike(t, param.Type) || t.IsIndexable() && param.Type.IsIndexable() && alike(t.Elem, param.Type.Elem),
			"an argument has another type than its parameter")
	}
}

func (v *verifier) compose(e *Compose) {
	lanes := 0
	for i, part := range e.Parts {
		_, isText := part.(*String)
		switch {
		case part == nil:
			lanes++
		case e.T.Kind == VectorKind:
			lanes += part.Type().Lanes()
			v.require(e, part.Type().Lane() == e.T.Elem && lanes <= e.T.Lanes(), "the parts do not make the vector")
		default:
			v.require(e, isText || alike(part.Type(), PartType(e.T, i)), "a part has another type than its place")
		}
	}
}
