package plain

import (
	"slices"
	"strings"

	"loopbook/internal/ir"
)

// nameOf makes g_n of g->n.
func nameOf(place ir.Expr) string {
	switch place := place.(type) {
	case *ir.Ref:
		return place.Var.Name
	case *ir.Member:
		if name := strings.Trim(place.X.Type().Fields[place.Field].Name, "_"); place.T.Kind != ir.StructKind || !strings.HasPrefix(name, "base") && !strings.HasPrefix(name, "unnamed") {
			return nameOf(place.X) + "_" + name
		}
		return nameOf(place.X)
	case *ir.Index:
		if place.T.Kind == ir.StructKind {
			return nameOf(place.Base)
		}
		return nameOf(place.Base) + "_at"
	}
	return "value"
}

// Self returns the object of a method, or nil.
func Self(f *ir.Func) *ir.Var {
	if len(f.Params) > 0 && f.Params[0].Reference && f.Params[0].Pos == f.Pos {
		return f.Params[0]
	}
	return nil
}

// IsPrivate reports whether a member is private in a class of the user's, and not of the standard library.
func IsPrivate(member *ir.Member) bool {
	field := member.X.Type().Fields[member.Field]
	return field.Private && !strings.HasPrefix(field.Name, "__")
}

func liesInPrivate(place ir.Expr) bool {
	member, ok := place.(*ir.Member)
	return ok && (IsPrivate(member) || liesInPrivate(member.X))
}

func inUnion(place ir.Expr) bool {
	member, ok := place.(*ir.Member)
	return ok && (member.X.Type().Union || inUnion(member.X))
}

// IsBitField reports whether place is a field that has no address of its own, or none that is aligned.
func IsBitField(place ir.Expr) bool {
	member, ok := place.(*ir.Member)
	return ok && member.X.Type().Fields[member.Field].Align == 1
}

// isWritten reports whether the region assigns place, or a part of it, under the same name. Writes
// through other pointers are left to the test at run time.
func (b *binder) isWritten(place ir.Expr) bool {
	route := b.route(place)
	return slices.ContainsFunc(b.targets, func(target ir.Expr) bool {
		other := b.route(target)
		shared := min(len(route.steps), len(other.steps))
		return route.root != nil && route.root == other.root && slices.Equal(route.steps[:shared], other.steps[:shared]) &&
			!slices.Contains(route.steps[shared:], throughPointer) && !slices.Contains(other.steps[shared:], throughPointer)
	})
}

// route leads from a variable to a place. A step is the number of a field, or one of the constants.
type route struct {
	root  *ir.Var
	steps []int
}

const (
	throughPointer = -1 - iota
	anyPart        // an element of an array, a lane, or a member of a union
	addressOf      // undone by the next subscript
)

func (b *binder) route(e ir.Expr) route {
	then := func(from ir.Expr, step int) route {
		r := b.route(from)
		return route{r.root, append(r.steps, step)}
	}
	switch e := e.(type) {
	case *ir.Ref:
		if binding := b.Binding(e.Var); binding != nil {
			return b.route(binding.Value)
		}
		return route{root: e.Var}
	case *ir.Member:
		if e.X.Type().Union {
			return then(e.X, anyPart)
		}
		return then(e.X, e.Field)
	case *ir.Swizzle:
		return then(e.X, anyPart)
	case *ir.Index:
		r := b.route(e.Base)
		if last := len(r.steps) - 1; last >= 0 && r.steps[last] == addressOf {
			return route{r.root, r.steps[:last]}
		} else if e.Base.Type().Kind == ir.ArrayKind {
			return then(e.Base, anyPart)
		}
		return then(e.Base, throughPointer)
	case *ir.Address:
		return then(e.X, addressOf)
	case *ir.Cast:
		if e.X.Type().Kind == ir.ArrayKind {
			r := then(e.X, anyPart)
			return route{r.root, append(r.steps, addressOf)}
		}
		return b.route(e.X)
	case *ir.Binary:
		return b.route(e.X)
	}
	return route{}
}
