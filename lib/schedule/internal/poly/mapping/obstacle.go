package mapping

import (
	"errors"
	"fmt"
	"slices"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/guard"
)

// travels reports whether values of a type are the same on the host and in each GPU language.
func travels(t *ir.Type) bool {
	switch t.Kind {
	case ir.ArrayKind:
		return t.Len > 0 && travels(t.Elem)
	case ir.StructKind:
		return !t.Union && len(t.Fields) > 0 && !slices.ContainsFunc(t.Fields, func(f ir.Field) bool { return f.Name == "" || f.Align == 1 || !travels(f.Type) })
	}
	return t.Kind == ir.IntKind && t.Bits <= 64 || t == ir.Float32 || t == ir.Float64
}

// obstacle returns why the region's data cannot go to a GPU, or nil. It narrows r.Assumed to the
// sizes for which no subscript is negative.
func (r *region) obstacle() *diag.Error {
	if r.Enclosed {
		return r.Errorf(r.Source[0].Position(), "this runs on the threads of an OpenMP construct")
	}
	var unmeasured []*poly.Array
	for _, s := range r.stmts {
		if why := r.obstacleUnder(s.Body); why != nil {
			return why
		}
		for _, access := range s.Accesses {
			if why := r.obstacleTo(access); why != nil {
				return why
			}
			if extents, _ := access.Array.Var.Type.Dims(); len(extents) > 0 && extents[0] == nil && !access.Relation.Range().IsBounded() && !slices.Contains(unmeasured, access.Array) {
				unmeasured = append(unmeasured, access.Array)
			}
		}
	}
	for _, param := range r.Params {
		if ref, ok := param.Value.(*ir.Ref); !ok || !ref.T.IsNumber() {
			if why := r.obstacleUnder(param.Value); why != nil {
				return why
			}
		}
	}
	if _, err := guard.Around(r.Scop, r.Stmts, poly.Code{}); err != nil {
		why, _ := errors.AsType[*diag.Error](err)
		return why
	}
	if len(unmeasured) == 0 {
		return nil
	}
	code, ranges, err := guard.Reach(r.Scop, unmeasured)
	if name := unmeasured[0].Var.Name; err != nil {
		return r.Errorf(r.Source[0].Position(), "the loops compute which elements of %s they reach, and its length is not declared as in %[1]s[n]", name)
	}
	for i, array := range unmeasured {
		r.inspection, r.reach[array] = code, ranges[i]
	}
	return nil
}

// obstacleUnder returns the first obstacle in a tree.
func (r *region) obstacleUnder(root ir.Node) *diag.Error {
	return r.obstacleIn(ir.First(func(n ir.Node) bool { return r.obstacleIn(n) != nil }, root))
}

const cannotTravel = "%s holds %s, and only integers, floats, doubles and structs of those are moved to a GPU"

func (r *region) obstacleIn(n ir.Node) *diag.Error {
	switch n := n.(type) {
	case *ir.Ref:
		i := slices.IndexFunc(r.Arrays, func(a *poly.Array) bool { return a.Var == n.Var })
		if _, elem := n.T.Dims(); (i < 0 || !r.Arrays[i].Jagged) && !travels(elem) && (elem != ir.Bool || n.T != elem) {
			return r.Errorf(n.Position(), cannotTravel, n.Var.Name, elem)
		}
		if !n.T.IsNumber() && i < 0 && !ir.Declares(r.Form.Whole(), n.Var) {
			return r.Errorf(n.Position(), "%s is used as a whole, and only its fields can be passed to a kernel", n.Var.Name)
		}
	case *ir.Call:
		if n.Func == nil {
			break
		}
		for _, f := range ir.Reachable(n.Func) {
			if slices.ContainsFunc(r.Unit.Globals, func(global *ir.Decl) bool { return ir.Uses(f.Body, global.Var) }) {
				return r.Errorf(n.Pos, "%s reads a global variable", f.Name)
			}
			if ir.Contains(f.Body, func(call *ir.Call) bool { return call.Func != nil && slices.Contains(ir.Reachable(call.Func), f) }) {
				return r.Errorf(n.Pos, "%s is recursive", f.Name)
			}
		}
	}
	return nil
}

func (r *region) obstacleTo(access *poly.Access) *diag.Error {
	v, at := access.Array.Var, access.Place.Position()
	extents, _ := v.Type.Dims()
	if elem := elementOf(access.Array); !travels(elem) && access.Array.Private == 0 {
		return r.Errorf(at, cannotTravel, v.Name, elem)
	}
	elements := access.Relation.Range().Apply(r.unnamed(access.Array))
	if access.Array.Jagged {
		if !elements.IsBounded() || len(access.Array.Rows) > 0 {
			return r.Errorf(at, "%s may be any element of the rows of %s, whose lengths are not known", ir.Text(access.Place), v.Name)
		}
		if r.Devices > 1 {
			r.Devices, r.result.Notes = 1, append(r.result.Notes, r.Errorf(at, "the rows of %s lie apart, so these loops run on one device", v.Name).Brief())
		}
		return nil
	}
	for d, extent := range extents {
		if extent != nil && (d > 0 || !elements.IsBounded()) && !r.IsCurrent(extent) {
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
