package poly

import (
	"cmp"
	"slices"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly/plain"
)

// Load gives a binding its value before the loops. It must not trap where the source would not, so it
// happens only for the parameters at which the source is sure to reach the same object. A binding
// may have several loads, and is zero without any.
type Load struct {
	*plain.Binding
	When isl.Params // in terms of earlier loads
	// IfNotNull says that the source may not follow the binding's Pointer, which is therefore tested.
	IfNotNull bool
}

// loader knows for which parameters each binding is loaded so far, and each risk is surely taken.
type loader struct {
	loaded map[*plain.Binding]isl.Params
	taken  []takenRisk
}

type takenRisk struct {
	risk ir.Expr
	when isl.Params
}

// load notes that the source uses a binding at a place in a scope.
func (x *extractor) load(b *plain.Binding, in scope, certain bool, place ir.Expr) (err *diag.Error) {
	derived := b.Within != nil
	certain = certain && !b.Hoisted
	for ref := range ir.All[*ir.Ref](b.Value) {
		if x.Form.Binding(ref.Var) != nil {
			derived, err = true, cmp.Or(err, x.load(x.Form.Binding(ref.Var), in, certain, place))
		}
	}
	load := Load{Binding: b, When: x.Where(always)}
	if derived || b.Risk != nil && !isReference(b.Pointer()) {
		load.When = x.points(in).Params()
	}
	loaded, before := x.loaded[b]
	if err != nil || before && load.When.IsSubset(loaded) {
		return err
	}
	if b.Risk != nil && !isReference(b.Pointer()) {
		taken := x.take(b.Risk, load.When, certain)
		switch {
		case load.When.IsSubset(taken):
			load.When = taken
		case b.Pointer() != nil:
			load.IfNotNull = true
		default:
			return x.Errorf(place.Position(), "it depends on data whether %s is evaluated, so it cannot be moved before the loops", ir.Text(b.Value)).
				WithHint("Copy it to a variable before them.")
		}
	}
	if x.Loads = append(x.Loads, load); before {
		load.When = load.When.Union(loaded)
	} else if x.loaded == nil {
		x.loaded = map[*plain.Binding]isl.Params{}
	}
	x.loaded[b] = load.When
	return nil
}

// take returns the parameters at which the source surely takes a risk, after adding some if certain.
func (x *extractor) take(risk ir.Expr, when isl.Params, certain bool) isl.Params {
	i := slices.IndexFunc(x.taken, func(t takenRisk) bool { return ir.Equal(t.risk, risk) })
	if i < 0 {
		i, x.taken = len(x.taken), append(x.taken, takenRisk{risk, x.Where("false")})
	}
	if certain {
		x.taken[i].when = x.taken[i].when.Union(when)
	}
	return x.taken[i].when
}

func isReference(pointer ir.Expr) bool {
	ref, ok := pointer.(*ir.Ref)
	return ok && ref.Var.Reference
}

// loadAll notes the bindings in code that runs whenever the region does.
func (x *extractor) loadAll(code *ir.Block) (err *diag.Error) {
	for ref := range ir.All[*ir.Ref](code) {
		if binding := x.Form.Binding(ref.Var); binding != nil {
			err = cmp.Or(err, x.load(binding, scope{}, true, ref))
		}
	}
	return err
}
