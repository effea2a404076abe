package ir

import "iter"

// All yields the nodes of type T in some trees, in the order of [Inspect].
func All[T, Root Node](roots ...Root) iter.Seq[T] {
	return func(yield func(T) bool) {
		more := true
		for _, root := range roots {
			Inspect(root, func(n Node) bool {
				if node, ok := n.(T); ok && more {
					more = yield(node)
				}
				return more
			})
		}
	}
}

// First returns the first node of type T in some trees that satisfies match, or nil.
func First[T, Root Node](match func(T) bool, roots ...Root) (none T) {
	for n := range All[T](roots...) {
		if match(n) {
			return n
		}
	}
	return none
}

// Contains reports whether n or any node under it is a T that satisfies match.
func Contains[T Node](n Node, match func(T) bool) (found bool) {
	Inspect(n, func(n Node) bool {
		node, ok := n.(T)
		found = found || ok && match(node)
		return !found
	})
	return found
}

// Has reports whether n or any node under it is a T.
func Has[T Node](n Node) bool { return Contains(n, Is[T]) }

// Is reports whether n is a T.
func Is[T Node](n Node) bool {
	_, ok := n.(T)
	return ok
}

// Uses reports whether n mentions v.
func Uses(n Node, v *Var) bool { return Contains(n, func(ref *Ref) bool { return ref.Var == v }) }

// Declares reports whether n declares v.
func Declares(n Node, v *Var) bool { return Contains(n, func(d *Decl) bool { return d.Var == v }) }

// Modifies reports whether n assigns to the variable v itself or takes its address.
func Modifies(n Node, v *Var) bool {
	return Contains(n, func(n Node) bool {
		switch n := n.(type) {
		case *Assign:
			return IsRefTo(n.Target, v)
		case *Address:
			return IsRefTo(n.X, v)
		}
		return false
	})
}

// HasEffects reports whether evaluating e may change anything. Any call that is not pure may.
func HasEffects(e Expr) bool {
	return Has[*Assign](e) || Contains(e, func(call *Call) bool { return !call.IsPure() })
}

// Jumps returns the breaks and the continues that leave n, such as those of a loop whose body it is.
func Jumps(n Node) (jumps []Stmt) {
	switch n := n.(type) {
	case *Break, *Continue:
		return []Stmt{n.(Stmt)}
	case *Loop, Expr:
		return nil
	}
	EachChild(n, func(child Node) {
		for _, jump := range Jumps(child) {
			if !Is[*Switch](n) || Is[*Continue](jump) {
				jumps = append(jumps, jump)
			}
		}
	})
	return jumps
}
