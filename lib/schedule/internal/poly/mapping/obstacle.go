package mapping

import (
	"fmt"
	"slices"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
)

// travels reports whether values of a type are the same on the host and in each GPU language.
func travels(t *ir.Type) bool { return t.IsNumber() && t != ir.Bool && t != ir.Float16 }

// obstacle returns why the region's data cannot go to a GPU, or nil. It narrows r.Assumed to the
// sizes for which no subscript is negative.
func (r *region) obstacle() *diag.Error {
	for _, s := range r.stmts {
		if why := r.obstacleUnder(s.Body); why != nil {
			return why
		}
		for _, access := range s.Accesses {
			if why := r.obstacleTo(access); why != nil {
				return why
			}
		}
	}
	for _, param := range r.Params {
		if why := r.obstacleUnder(param.Value); why != nil {
			return why
		}
	}
	return nil
}

// obstacleUnder returns the first obstacle in a tree.
func (r *region) obstacleUnder(root ir.Node) (why *diag.Error) {
	ir.Inspect(root, func(n ir.Node) bool {
		if why == nil {
			why = r.obstacleIn(n)
		}
		return why == nil
	})
	return why
}

const cannotTravel = "%s holds %s, and only integers, floats and doubles are moved to a GPU"

func (r *region) obstacleIn(n ir.Node) *diag.Error {
	switch n := n.(type) {
	case *ir.Ref:
		if _, elem := n.T.Dims(); !travels(elem) && (elem != ir.Bool || n.T != elem) {
			return r.Errorf(n.Position(), cannotTravel, n.Var.Name, elem)
		}
	case *ir.Call:
		if n.Func == nil {
			break
		}
		for _, f := range ir.Reachable(n.Func) {
			if slices.ContainsFunc(r.Unit.Globals, func(global *ir.Decl) bool { return ir.Uses(f.Body, global.Var) }) {
				return r.Errorf(n.Pos, "%s reads a global variable", f.Name)
			}
			if ir.Contains(f.Body, func(inner ir.Node) bool {
				call, ok := inner.(*ir.Call)
				return ok && call.Func != nil && slices.Contains(ir.Reachable(call.Func), f)
			}) {
				return r.Errorf(n.Pos, "%s is recursive", f.Name)
			}
		}
	}
	return nil
}

func (r *region) obstacleTo(access *poly.Access) *diag.Error {
	v, at := access.Array.Var, access.Place.Position()
	extents, elem := v.Type.Dims()
	if !travels(elem) && access.Array.Private == 0 {
		return r.Errorf(at, cannotTravel, v.Name, elem)
	}
	elements := access.Relation.Range().Apply(r.unnamed(access.Array))
	for d, extent := range extents {
		switch {
		case extent == nil && !elements.IsBounded():
			return r.Errorf(at, "%s may be any element of %s, whose length is not declared as in %s[n]", ir.Text(access.Place), v.Name, v.Name)
		case extent != nil && (d > 0 || !elements.IsBounded()) && ir.Contains(extent, func(n ir.Node) bool {
			ref, ok := n.(*ir.Ref)
			return ok && ir.Modifies(r.Func.Body, ref.Var)
		}):
			return r.Errorf(at, "%s, the size of %s, changes inside %s", ir.Text(extent), v.Name, r.Func.Name)
		}
	}
	if len(extents) > 0 && access.Array.Private == 0 && elements.IsBounded() {
		before := fmt.Sprintf("%s : %s < 0", poly.Tuple("", poly.Names(poly.Fresh("x", rank(access.Array)))), coordinate(0))
		negative := elements.Intersect(r.Set("%s", before)).Params()
		if !negative.IsEmpty() && elements.Params().Intersect(r.Assumed).IsSubset(negative) {
			return r.Errorf(at, "%s reaches before the start of %s", ir.Text(access.Place), v.Name)
		}
		r.Assumed = r.Assumed.Subtract(negative)
	}
	return nil
}
