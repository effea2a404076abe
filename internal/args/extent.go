package args

import (
	"errors"

	"loopbook/internal/ir"
)

var errNotInteger = errors.New("an extent is not computed from integer parameters alone")

// Eval returns the value of an integer expression of the parameters, such as an array's extent.
func (values Values) Eval(e ir.Expr) (int64, error) {
	if !e.Type().IsInteger() {
		return 0, errNotInteger
	}
	switch e := e.(type) {
	case *ir.Int:
		return e.Value, nil
	case *ir.Ref:
		if v := values.Of(e.Var); v != nil && v.Data != nil {
			return v.Int(), nil
		}
	case *ir.Cast:
		x, err := values.Eval(e.X)
		return e.T.Wrap(x), err
	case *ir.Unary:
		x, err := values.Eval(e.X)
		return ir.ApplyUnary(e.Op, e.T, x), err
	case *ir.Binary:
		return values.binary(e)
	case *ir.Select:
		cond, err := values.Eval(e.Cond)
		if err != nil {
			return 0, err
		}
		if cond != 0 {
			return values.Eval(e.Then)
		}
		return values.Eval(e.Else)
	}
	return 0, errNotInteger
}

func (values Values) binary(e *ir.Binary) (int64, error) {
	x, err := values.Eval(e.X)
	if err != nil {
		return 0, err
	}
	y, err := values.Eval(e.Y)
	if err != nil {
		return 0, err
	}
	value, ok := ir.ApplyBinary(e.Op, e.X.Type(), x, y)
	if !ok {
		return 0, errors.New("an extent divides by zero")
	}
	return value, nil
}
