package args

import (
	"loopbook/internal/affine"
	"loopbook/internal/ir"
)

// Reach returns a number of elements that is enough for the pointer parameter param of f, judged
// from the bounds of f's loops without running them. It fails where a subscript depends on anything
// else, or where the pointer is used other than under a subscript.
func (values Values) Reach(f *ir.Func, param *ir.Var) (int64, bool) {
	r := reacher{f: f, param: param, spans: map[*ir.Var]affine.Range{}, known: true}
	for _, value := range values {
		if value.Param.Type.IsInteger() && !ir.Modifies(f.Body, value.Param) {
			r.spans[value.Param] = affine.Point(value.Int())
		}
	}
	ir.Inspect(f.Body, r.visit)
	return r.highest + 1, r.known && r.highest < MaxBytes
}

type reacher struct {
	f       *ir.Func
	param   *ir.Var
	spans   map[*ir.Var]affine.Range
	highest int64
	known   bool
}

func (r *reacher) visit(n ir.Node) bool {
	switch n := n.(type) {
	case *ir.Loop:
		if c, ok := n.Counter(); ok && c.Last != nil {
			first, last := r.span(c.First), r.span(c.Last)
			if r.spans[c.Var] = (affine.Range{Low: first.Low, High: max(first.Low, last.High)}); c.Stride < 0 {
				r.spans[c.Var] = affine.Range{Low: min(first.High, last.Low), High: first.High}
			}
			ir.Inspect(n.Body, r.visit)
			delete(r.spans, c.Var)
			ir.Inspect(c.First, r.visit)
			ir.Inspect(n.Cond, r.visit)
			return false
		}
	case *ir.Decl:
		if n.Init != nil && n.Var.Type.IsInteger() && !ir.Modifies(r.f.Body, n.Var) {
			r.spans[n.Var] = r.span(n.Init)
		}
	case *ir.Address:
		r.known = r.known && ir.Root(n) != r.param
	case *ir.Index:
		if ir.IsRefTo(n.Base, r.param) {
			r.highest = max(r.highest, r.span(n.Index).High)
			ir.Inspect(n.Index, r.visit)
			return false
		}
	case *ir.Ref:
		r.known = r.known && n.Var != r.param
	}
	return true
}

func (r *reacher) span(e ir.Expr) affine.Range { return affine.RangeOf(e, r.spans) }
