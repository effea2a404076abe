package mapping

import (
	"slices"

	"loopbook/internal/ir"
)

// orderedSum passes the terms of a sum through shared memory to the thread that adds them.
type orderedSum struct {
	*reduction
	result, terms, sums ir.Expr
	term                *ir.Var
}

// quad is how many terms one load from shared memory gets. Each team's terms are padded by as many,
// so that the threads that add them use different banks.
const quad = 4

func (w *rows) newOrderedSum(red *reduction, result ir.Expr, term *ir.Var) *orderedSum {
	name, teams := red.write.Array.Var.Name, w.threads()/w.group
	return &orderedSum{red, result, w.shared(name+"_terms", term.Type, w.threads()*w.each/quad+teams, quad), w.shared(name+"_so_far", result.Type(), teams), term}
}

// firstQuad returns where a team's terms start.
func (w *rows) firstQuad(team ir.Expr) ir.Expr {
	return times(team, ir.Plus(times(ir.NewBinary(ir.Div, w.lanes, ir.NewInt(quad)), ir.NewInt(w.each)), 1))
}

// withTerms wraps the code of one iteration in that which leaves its terms in shared memory.
func (w *rows) withTerms(sums []*orderedSum, in scope, code []ir.Stmt) []ir.Stmt {
	for _, s := range sums {
		number := affine(0, term{w.group / quad, in.value(eachStem)}, term{1, ir.NewBinary(ir.Div, w.offset, ir.NewInt(quad))})
		place := ir.At(s.terms, plus(w.firstQuad(w.slot), number), ir.NewBinary(ir.Rem, w.lane, ir.NewInt(quad)))
		code = slices.Concat([]ir.Stmt{ir.Declare(s.term, s.identity())}, code, []ir.Stmt{ir.Set(place, ir.NewRef(s.term))})
	}
	return code
}

// addInOrder has one thread for each team add up to length of the terms that the lanes have left. Those
// threads are neighbours, in a warp that differs from block to block so that all schedulers get some.
func (w *rows) addInOrder(sums []*orderedSum, length, teams ir.Expr) []ir.Stmt {
	if len(sums) == 0 {
		return nil
	}
	threads, q := ir.NewInt(w.threads()), &ir.Var{Name: "q", Type: ir.Int32}
	adder := &ir.Var{Name: "adder", Type: ir.Int32}
	turn := affine(0, term{1, ir.NewRef(w.thread)}, term{shuffleWidth, ir.NewBinary(ir.Rem, query(ir.GroupID), ir.NewInt(shuffleWidth))})
	var before, start, steps, end, after []ir.Stmt
	for _, s := range sums {
		sum, kept := &ir.Var{Name: "sum", Type: s.result.Type()}, ir.At(s.sums, ir.NewRef(adder))
		before, after = append(before, ir.Set(ir.At(s.sums, w.slot), s.result)), append(after, ir.Set(s.result, ir.At(s.sums, w.slot)))
		start, end = append(start, ir.Declare(sum, kept)), append(end, ir.Set(kept, ir.NewRef(sum)))
		for e := range int64(quad) {
			steps = append(steps, s.into(ir.NewRef(sum), ir.At(s.terms, plus(w.firstQuad(ir.NewRef(adder)), ir.NewRef(q)), ir.NewInt(e))))
		}
	}
	terms := ir.Convert(ir.NewBinary(ir.Min, length, times(w.lanes, ir.NewInt(w.each))), ir.Int32)
	loop := ir.Count(q, ir.NewInt(0), ir.Plus(ceilQuotient(terms, ir.NewInt(quad)), -1), 1, steps...)
	loop.Unroll = 8
	return slices.Concat(guarded(ir.NewBinary(ir.Eq, w.lane, ir.NewInt(0)), before...),
		[]ir.Stmt{&ir.Barrier{}, ir.Declare(adder, ir.NewBinary(ir.Rem, turn, threads))},
		guarded(ir.NewBinary(ir.Lt, ir.NewRef(adder), teams), slices.Concat(start, []ir.Stmt{loop}, end)...),
		[]ir.Stmt{&ir.Barrier{}}, after, []ir.Stmt{&ir.Barrier{}})
}
