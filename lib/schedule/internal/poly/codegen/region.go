// Package codegen turns a legal schedule back into statements.
//
// isl generates the loops. Around that, this package separates the full blocks of unrolled loops
// from the partial ones and keeps their operands in scalars, writes the register blocks of products,
// splits sums, gives private scalars and packed references their buffers, and versions tiles into
// full and partial.
package codegen

import (
	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// region is what the code for one schedule needs around its loops.
type region struct {
	scop        *poly.Scop
	index       *ir.Type // of the counters
	heap        []*allocation
	threads     *ir.Var // how many there are; nil unless each needs memory of its own
	threaded    map[ir.Expr]*ir.Var
	prologue    []ir.Stmt
	clauseNames []string
	instances   []ir.Expr // the values that were given to the source's counters
}

// version is the code for one schedule, with the sizes that it is for.
type version struct {
	known isl.Params
	test  ir.Expr
	stmts []ir.Stmt
}

// Generate returns the code that runs a legal schedule, without its Others.
func Generate(schedule *poly.Schedule) (poly.Code, error) {
	code, fits, err := generate(schedule, schedule.Scop.IndexType)
	if err == nil && !fits && schedule.Scop.IndexType != ir.Int64 {
		code, _, err = generate(schedule, ir.Int64)
	}
	return code, err
}

// generate also reports whether the constants in the new bounds leave room in the type of the counters.
func generate(schedule *poly.Schedule, index *ir.Type) (code poly.Code, fits bool, err error) {
	scop := schedule.Scop
	r := &region{scop: scop, index: index, threaded: map[ir.Expr]*ir.Var{}}
	v, err := r.version(schedule)
	if err != nil {
		return code, false, err
	}
	code.Stmts, code.Sizes = v.stmts, v.test
	if known := v.known.Intersect(scop.Assumed); !scop.Possible.IsSubset(known) {
		code.Sizes = joined(ir.And, r.bound(known.Gist(scop.Possible).Condition(), nil), v.test)
	}
	r.allocate(&code)
	code.Pays = withoutSums(code.Sizes)
	code.Fits, fits = r.overflowTest(code)
	return code, fits, nil
}

// CheckBuffers reports, more cheaply than [Generate], whether the schedule's buffers are too large.
func CheckBuffers(schedule *poly.Schedule) error {
	_, _, err := newGenerator(&region{scop: schedule.Scop}, withOwnPacks(schedule)).placeBuffers()
	return err
}

// CheckPacks is [CheckBuffers] for the packs alone, so that it may be given part of a nest.
func CheckPacks(schedule *poly.Schedule) error {
	g := newGenerator(&region{scop: schedule.Scop}, withOwnPacks(schedule))
	_, err := g.placePacks(g.unplaced())
	return err
}
