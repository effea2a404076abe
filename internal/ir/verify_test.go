package ir_test

import (
	"strings"
	"testing"

	"loopbook/internal/ir"
)

func TestVerifyFindsBrokenTrees(t *testing.T) {
	n, x := &ir.Var{Name: "n", Type: ir.Int32, Param: true}, &ir.Var{Name: "x", Type: ir.Float32}
	as := func(t *ir.Type) ir.Typed { return ir.Typed{T: t} }
	count, number := ir.NewRef(n), ir.FloatOf(ir.Float32, 1)
	callee := &ir.Func{Name: "g", Params: []*ir.Var{x}, Result: ir.Void, Body: ir.NewBlock()}
	for want, s := range map[string]ir.Stmt{
		"":                    ir.NewBlock(ir.Declare(x, count), ir.Set(count, ir.NewRef(x))),
		"not in scope":        ir.NewBlock(ir.NewBlock(ir.Declare(x, nil)), ir.Set(count, ir.NewRef(x))),
		"initial value":       &ir.Decl{Var: x, Init: count},
		"operand has another": &ir.Do{X: &ir.Binary{Typed: as(ir.Int32), Op: ir.Add, X: count, Y: number}},
		"two types":           &ir.Do{X: &ir.Binary{Typed: as(ir.Int32), Op: ir.Lt, X: count, Y: number}},
		"has floats":          &ir.Do{X: &ir.Binary{Typed: as(ir.Float32), Op: ir.Rem, X: number, Y: number}},
		"outside its type":    &ir.Do{X: &ir.Int{Typed: as(ir.Uint8), Value: 256}},
		"not an object":       ir.Set(ir.Plus(count, 1), count),
		"not an element":      &ir.Do{X: &ir.Index{Typed: as(ir.Int32), Base: count, Index: count}},
		"its parameter":       &ir.Do{X: &ir.Call{Typed: as(ir.Void), Name: "g", Func: callee, Args: []ir.Expr{count}}},
		"result has another":  &ir.Return{Value: count},
		"nothing to leave":    &ir.Break{},
		"no such label":       &ir.Goto{Label: "end"},
		"lacks a part":        &ir.If{Cond: count},
	} {
		err := ir.Verify(&ir.Func{Name: "f", Params: []*ir.Var{n}, Result: ir.Void, Body: ir.NewBlock(s)})
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAPassHandsOnOnlySoundStatements(t *testing.T) {
	outer, own := &ir.Var{Name: "outer", Type: ir.Int32}, &ir.Var{Name: "own", Type: ir.Int32}
	use := ir.Set(ir.NewRef(outer), ir.NewRef(own))
	ir.Verified(ir.NewBlock(ir.Declare(own, nil), use, &ir.Continue{}, &ir.Goto{Label: "end"}, &ir.Return{Value: ir.NewInt(0)}))
	defer func() {
		if err, _ := recover().(error); err == nil || !strings.Contains(err.Error(), "not in scope: own") {
			t.Errorf("a use before its declaration gave %v", err)
		}
	}()
	ir.Verified(ir.NewBlock(use, ir.Declare(own, nil)))
}
