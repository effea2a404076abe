// Package guard puts new code in place of its source, under the tests that make it a drop-in:
//
//	int g_n = g->n; ...               the bindings of the model
//	int safe = fits && sizes;
//	if (safe) { safe = the written arrays overlap nothing else; }
//	if (safe && ready) { new code } else { source }
//
// The model takes different variables to reach different memory. Where the declarations do not
// prove that, the test compares the ranges of addresses that the loops will touch.
package guard

import (
	"slices"
	"strings"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/codegen"
)

// Around returns the rewrite that runs code in place of the statements of the source that hold stmts.
// It fails if no test before the loops can find what they touch.
func Around(scop *poly.Scop, stmts []*poly.Stmt, code poly.Code) (poly.Rewrite, error) {
	t := newTester(scop, stmts)
	then := slices.Concat(code.Stmts, scop.Form.Epilogue)
	bare := poly.Rewrite{Source: scop.Source[t.first : t.last+1], Test: allOf(code.Sizes, code.Ready), Then: then}
	full, fits := bare, allOf(code.Fits, t.condition(scop.InRows, t.known))
	test, err := t.memoryTest()
	if err != nil {
		return poly.Rewrite{}, err
	}
	sizes := allOf(fits, code.Sizes)
	if code.Pays == code.Sizes { // small sizes are turned away first
		sizes = allOf(code.Sizes, fits)
	}
	if !scop.Enclosed {
		full.Pays = code.Pays
	}
	if full.Test = allOf(sizes, code.Ready); test != nil {
		var run ir.Stmt = test
		if sizes != nil {
			run = &ir.If{Cond: ir.NewRef(t.safe), Then: test}
		}
		full.Before, full.Test = []ir.Stmt{ir.Declare(t.safe, allOf(sizes, ir.NewInt(1))), run}, allOf(ir.NewRef(t.safe), code.Ready)
	}
	for _, r := range []*poly.Rewrite{&bare, &full} {
		r.Before = slices.Concat(r.Before, code.Setup)
		r.Before = slices.Concat(t.prologue(ir.Verified(ir.NewBlock(r.Stmts()...))), r.Before)
	}
	if test != nil || fits != nil {
		full.Bare = &bare
	}
	return full, nil
}

// IsCheap reports whether the test for some statements takes little time beside them. Otherwise it has
// to walk their loops, or there is none.
func IsCheap(scop *poly.Scop, stmts []*poly.Stmt) bool {
	t := newTester(scop, stmts)
	_, err := t.memoryTest()
	return err == nil && len(t.inspected) == 0
}

// Assumptions says what the model of a Scop takes for granted, and new code tests.
func Assumptions(scop *poly.Scop) []string {
	var assumptions, names []string
	if !scop.Possible.IsSubset(scop.Assumed) {
		test := codegen.FromISL(scop.Assumed.Gist(scop.Possible).Condition(), func(leaf isl.Expr) ir.Expr { return scop.Param(leaf.Name).Value })
		assumptions = append(assumptions, ir.Text(test))
	}
	for _, o := range newTester(scop, scop.Stmts).doubtful() {
		names = lists.AppendNew(names, map[bool]string{true: "the rows of "}[o.isJagged()]+o.name)
	}
	for _, same := range scop.Form.SameSizes {
		assumptions = append(assumptions, "the rows of "+same.Rows().Name+" have one size")
	}
	for _, bound := range scop.Bounds {
		assumptions = append(assumptions, ir.Text(bound.Body.(*ir.Do).X)+" throughout")
	}
	if names != nil {
		assumptions = append(assumptions, "what is written of "+strings.Join(names, ", ")+" overlaps nothing else")
	}
	return assumptions
}

// tester makes the tests for the statements of a Scop's source from first to last.
type tester struct {
	scop        *poly.Scop
	stmts       []*poly.Stmt
	first, last int
	known       isl.Params // once the sizes have been tested
	safe        *ir.Var

	code      []ir.Stmt
	required  []ir.Expr // for the ranges to be right
	inspected map[ir.Expr]*object
}

func newTester(scop *poly.Scop, stmts []*poly.Stmt) *tester {
	t := &tester{
		scop: scop, first: len(scop.Source), known: scop.Possible.Intersect(scop.Assumed),
		safe: &ir.Var{Name: "safe", Type: ir.Int32}, inspected: map[ir.Expr]*object{},
	}
	for _, stmt := range stmts {
		t.first, t.last = min(t.first, stmt.Origin), max(t.last, stmt.Origin)
	}
	t.stmts = slices.DeleteFunc(slices.Clone(scop.AsRead), func(s *poly.Stmt) bool { return s.Origin < t.first || s.Origin > t.last })
	return t
}

// source returns the plain form of the statements.
func (t *tester) source() *ir.Block {
	block := &ir.Block{}
	for _, s := range t.scop.Form.Stmts[t.first : t.last+1] {
		block.Stmts = append(block.Stmts, s.Stmts...)
	}
	return block
}

// prologue returns the declarations of the bindings that code uses.
func (t *tester) prologue(code ir.Node) []ir.Stmt {
	var stmts []ir.Stmt
	for i, load := range slices.Backward(t.scop.Loads) {
		if !ir.Uses(code, load.Var) && !ir.Uses(ir.NewBlock(stmts...), load.Var) {
			continue
		}
		when := t.condition(load.When, t.scop.Possible)
		if load.IfNotNull {
			when = allOf(when, load.Pointer())
		}
		var s ir.Stmt = ir.Declare(load.Var, load.Value)
		if again := slices.ContainsFunc(t.scop.Loads[:i], func(l poly.Load) bool { return l.Binding == load.Binding }); again {
			s = &ir.If{Cond: allOf(when, ir.NewInt(1)), Then: ir.NewBlock(ir.Set(ir.NewRef(load.Var), load.Value))}
		} else if when != nil {
			s = ir.Declare(load.Var, ir.NewSelect(when, load.Value, ir.NewInt(0)))
		}
		stmts = slices.Insert(stmts, 0, s)
	}
	return stmts
}

// condition returns the test for some values of the parameters, or nil if it holds for all that are known.
func (t *tester) condition(values, known isl.Params) ir.Expr {
	if known.IsSubset(values) {
		return nil
	}
	test := values.Gist(known).Condition()
	if isComparisonOfLeaves(test) {
		return codegen.FromISL(test, func(leaf isl.Expr) ir.Expr { return t.scop.Param(leaf.Name).Value })
	}
	return t.expr(test, nil)
}

// isComparisonOfLeaves reports whether e computes nothing that could overflow, and compares only with natural numbers.
func isComparisonOfLeaves(e isl.Expr) bool {
	switch e.Op {
	case isl.And, isl.AndThen, isl.Or, isl.OrElse:
		return !slices.ContainsFunc(e.Args, func(arg isl.Expr) bool { return !isComparisonOfLeaves(arg) })
	case isl.Eq, isl.Le, isl.Lt, isl.Ge, isl.Gt:
		return e.Args[0].Op == isl.Param && e.Args[1].Op == isl.Number && e.Args[1].Value >= 0
	}
	return false
}

// expr translates e into 64 bits. Names that are not parameters, and counters, come from others.
func (t *tester) expr(e isl.Expr, others func(isl.Expr) ir.Expr) ir.Expr {
	return codegen.FromISL(e, func(leaf isl.Expr) ir.Expr {
		if leaf.Op == isl.Param && t.scop.Param(leaf.Name) != nil {
			return wide(t.scop.Param(leaf.Name).Value)
		}
		return others(leaf)
	})
}

// wide returns e in 64 bits, computed so that a product of sizes does not overflow first.
func wide(e ir.Expr) ir.Expr {
	if pair, ok := e.(*ir.Binary); ok && pair.T == ir.Int32 && (pair.Op == ir.Add || pair.Op == ir.Sub || pair.Op == ir.Mul) {
		return ir.NewBinary(pair.Op, wide(pair.X), wide(pair.Y))
	}
	return ir.Convert(e, ir.Int64)
}

// allOf returns the conjunction of the tests that are not nil, or nil if there are none.
func allOf(tests ...ir.Expr) ir.Expr {
	var all ir.Expr
	for _, test := range tests {
		if truth, constant := ir.ConstInt(test); all == nil {
			all = test
		} else if test != nil && (!constant || truth == 0) {
			all = ir.NewBinary(ir.And, all, test)
		}
	}
	return all
}
