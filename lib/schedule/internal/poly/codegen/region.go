// Package codegen turns a legal schedule back into statements.
//
// isl generates the loops. Around that, this package separates the full blocks of unrolled loops
// from the partial ones and keeps their operands in scalars, writes the register blocks of products,
// splits sums, gives private scalars and packed references their buffers, and versions tiles into
// full and partial.
package codegen

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// region is what the versions of one schedule share.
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

// Generate returns the code that runs a legal schedule.
func Generate(schedule *poly.Schedule) (poly.Code, error) {
	code, fits, err := generate(schedule, schedule.Scop.IndexType)
	if err == nil && !fits && schedule.Scop.IndexType != ir.Int64 {
		code, _, err = generate(schedule, ir.Int64)
	}
	return code, err
}

// generate also reports whether the constants in the new bounds leave room in the type of the counters.
func generate(schedule *poly.Schedule, index *ir.Type) (code poly.Code, fits bool, err error) {
	scop, stmts := schedule.Scop, poly.Stmts(schedule.Nests)
	r := &region{scop: scop, index: index, threaded: map[ir.Expr]*ir.Var{}}
	schedules := []*poly.Schedule{schedule}
	for _, other := range schedule.Others {
		if other = other.Only(stmts); !other.SameOrder(scop.Original().Only(stmts)) {
			schedules = append(schedules, other)
		}
	}
	var versions []version
	for _, s := range schedules {
		v, err := r.version(s)
		if err != nil {
			return code, false, err
		}
		if versions = append(versions, v); r.selects(v, scop.Possible) == nil {
			break
		}
	}
	last := versions[len(versions)-1]
	code.Stmts, code.Sizes = last.stmts, r.selects(version{known: last.known.Intersect(scop.Assumed), test: last.test}, scop.Possible)
	if len(versions) > 1 {
		usual := scop.Possible.Intersect(scop.Assumed)
		some := r.selects(last, usual)
		for _, v := range slices.Backward(versions[:len(versions)-1]) {
			test := r.selects(v, scop.Possible)
			if code.Stmts = list(either(test, v.stmts, code.Stmts)); some != nil {
				some = ir.NewBinary(ir.Or, test, some)
			}
		}
		code.Sizes = joined(ir.And, some, r.selects(version{known: scop.Assumed}, scop.Possible))
	}
	r.allocate(&code)
	code.Pays = withoutSums(code.Sizes)
	code.Fits, fits = r.overflowTest(code)
	return code, fits, nil
}

// selects returns the test for the sizes of a version among those given, or nil if it is for them all.
func (r *region) selects(v version, given isl.Params) ir.Expr {
	if given.IsSubset(v.known) {
		return v.test
	}
	return joined(ir.And, r.bound(v.known.Gist(given).Condition(), nil), v.test)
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
