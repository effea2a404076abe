package ir

import "slices"

// Access is one load or store of an element of an array or of what a pointer points to.
type Access struct {
	// Place is the object as written: an Index, or a Member or Swizzle of one.
	Place Expr
	Write bool
	// Conditional says that it is under ?:, && or ||, so that it does not always happen.
	Conditional bool
}

// Accesses returns the loads and stores that e itself makes through subscripts, in order. Named
// scalars are taken to be in registers, and what a called function does is not included.
func Accesses(e Expr) []Access {
	var finder accessFinder
	finder.value(e)
	return finder.found
}

type accessFinder struct {
	found       []Access
	conditional bool
}

func (f *accessFinder) value(e Expr) {
	switch e := e.(type) {
	case *Index, *Member, *Swizzle:
		if f.address(e) && e.Type().Kind != ArrayKind {
			f.record(e, false)
		}
	case *Address:
		f.address(e.X)
	case *Assign:
		f.value(e.Value)
		if f.address(e.Target) {
			if e.Op != NoOp {
				f.record(e.Target, false)
			}
			f.record(e.Target, true)
		}
	case *Select:
		f.value(e.Cond)
		f.maybe(e.Then, e.Else)
	case *Binary:
		if f.value(e.X); e.Op == And || e.Op == Or {
			f.maybe(e.Y)
		} else {
			f.value(e.Y)
		}
	default:
		for _, operand := range operands(e) {
			f.value(operand)
		}
	}
}

// address visits what finding place takes, and reports whether place is behind a subscript.
func (f *accessFinder) address(place Expr) bool {
	element, ok := Whole(place).(*Index)
	if !ok {
		f.value(Whole(place))
		return false
	}
	f.value(element.Base)
	f.value(element.Index)
	return true
}

func (f *accessFinder) maybe(exprs ...Expr) {
	outer := f.conditional
	f.conditional = true
	for _, e := range exprs {
		f.value(e)
	}
	f.conditional = outer
}

func (f *accessFinder) record(place Expr, write bool) {
	f.found = append(f.found, Access{place, write, f.conditional})
}

// Subscripts splits A[i][j] into A and its subscripts, outermost first. It returns a nil variable
// unless place is a variable under subscripts alone that stay within one object, which a pointer
// loaded from an array does not.
func Subscripts(place Expr) (*Var, []Expr) {
	var subscripts []Expr
	for {
		switch e := place.(type) {
		case *Ref:
			slices.Reverse(subscripts)
			return e.Var, subscripts
		case *Index:
			if len(subscripts) > 0 && e.T.Kind != ArrayKind {
				return nil, nil
			}
			subscripts, place = append(subscripts, e.Index), e.Base
		default:
			return nil, nil
		}
	}
}

// Root returns the variable from which the address of place, or the pointer place, is computed, or
// nil if there is no single one.
func Root(place Expr) *Var {
	switch e := Whole(place).(type) {
	case *Ref:
		return e.Var
	case *Index:
		return Root(e.Base)
	case *Address:
		return Root(e.X)
	case *Cast:
		return Root(e.X)
	case *Assign:
		return Root(e.Target)
	case *Binary:
		if e.T.Kind == PointerKind && e.Op != Comma {
			return Root(e.X)
		}
	}
	return nil
}
