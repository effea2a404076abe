package args

import (
	"errors"

	"loopbook/internal/ir"
)

// Eval returns the value of an integer expression of the parameters, such as an array's extent.
func (values Values) Eval(e ir.Expr) (int64, error) {
	known := map[*ir.Var]ir.Expr{}
	for ref := range ir.All[*ir.Ref](e) {
		if v := values.Of(ref.Var); ref.T.IsInteger() && v != nil && v.Data != nil {
			known[ref.Var] = ir.IntOf(ref.T, v.Int())
		}
	}
	folded := ir.Substitute(known).OnExpr(e)
	if n, constant := ir.ConstInt(folded); constant {
		return n, nil
	}
	if ir.Contains(folded, func(b *ir.Binary) bool { return b.Op.IsDivision() && ir.IsInt(b.Y, 0) }) {
		return 0, errors.New("an extent divides by zero")
	}
	return 0, errors.New("an extent is not computed from integer parameters alone")
}
