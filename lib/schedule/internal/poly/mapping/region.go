package mapping

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// region is a Scop that is being mapped.
type region struct {
	*poly.Scop
	*mapper
	// prologue holds the assignments before the first loop, which stay on the host, and stmts the rest.
	prologue []ir.Stmt
	stmts    []*poly.Stmt
	hasWork  isl.Params // the sizes at which any of stmts runs
	// snapshot holds the reads that go to a copy of their array, made before the first kernel.
	snapshot  map[*poly.Access]bool
	buffers   []*buffer
	scratches []scratch
	sites     []*site
	windows   map[*ir.Var]window
	answers   map[string]bool // of determined
	// The kernels are wrong for the sizes in unsuited, and unless the host finds all of required true.
	unsuited isl.Params
	required []ir.Expr
	gain     int64 // the greatest of any expression that is computed in IndexType
	// inspection finds the addresses, in reach, that subscripts by data reach of arrays without a declared length.
	inspection []ir.Stmt
	reach      map[*poly.Array][2]ir.Expr
	// These take the place of the Scop's and the mapper's.
	IndexType *ir.Type
	Devices   int
}

func newRegion(m *mapper, scop *poly.Scop) *region {
	r := &region{
		Scop: scop, mapper: m, stmts: scop.Stmts, IndexType: scop.IndexType, Devices: m.Devices,
		answers: map[string]bool{}, windows: map[*ir.Var]window{}, reach: map[*poly.Array][2]ir.Expr{},
	}
	for len(r.stmts) > 0 && r.setsScalars(r.stmts[0]) {
		r.prologue, r.stmts = append(r.prologue, r.stmts[0].Body), r.stmts[1:]
	}
	r.hasWork, r.unsuited = r.Where("false"), r.Where("false")
	var all []sliced
	for _, s := range r.stmts {
		sharpen(s)
		r.hasWork, all = r.hasWork.Union(s.Domain.Params()), append(all, sliced{Stmt: s})
	}
	if !r.countsWithin(all, r.sizesWithin(1<<10), room/64) { // constant bounds are large already
		r.IndexType = ir.Int64
	}
	return r
}

// setsScalars reports whether a statement always runs once, and touches no array.
func (r *region) setsScalars(s *poly.Stmt) bool {
	return len(s.Counters) == 0 && r.Assumed.IsSubset(s.Domain.Params()) && !slices.ContainsFunc(s.Accesses, func(a *poly.Access) bool { return rank(a.Array) > 0 })
}

// require adds a test that the host makes before it uses the device.
func (r *region) require(test ir.Expr) {
	if !isTrue(test) && !slices.ContainsFunc(r.required, func(known ir.Expr) bool { return ir.Equal(known, test) }) {
		r.required = append(r.required, test)
	}
}

// The stems of the parameters that a mapping adds to those of the source.
const (
	hostStem    = "_Phost"    // the loops around a launch
	pointStem   = "_Ppoint"   // a thread's grid point
	originStem  = "_Porigin"  // the first grid point of a block
	elementStem = "_Pelement" // the subscripts of an element
	iteration   = "_Piteration"
	firstOfTile = "_Pfirst" // of the iterations between two barriers
)

var addedParam = regexp.MustCompile(`_P[a-z]+\d*`)

func named(stem string, i int) string { return stem + strconv.Itoa(i) }

func params(stem string, count int) []poly.Aff {
	affs := make([]poly.Aff, count)
	for i := range affs {
		affs[i] = poly.Name(named(stem, i))
	}
	return affs
}

// braced is [poly.Scop.Braced] with the added parameters that the text uses.
func (r *region) braced(format string, args ...any) string {
	text := fmt.Sprintf(format, args...)
	added := slices.Compact(slices.Sorted(slices.Values(addedParam.FindAllString(text, -1))))
	return poly.Tuple("", poly.Names(slices.Concat(r.ParamNames(), added))) + " -> { " + text + " }"
}

func (r *region) set(format string, args ...any) isl.Set { return r.ISL.Set(r.braced(format, args...)) }

func (r *region) relation(format string, args ...any) isl.Map {
	return r.ISL.Map(r.braced(format, args...))
}

// valuesOf maps a statement's instances to the values of some expressions.
func (r *region) valuesOf(s *poly.Stmt, values ...poly.Aff) isl.Map {
	return r.relation("%s -> %s", s.Tuple(), poly.Tuple("", values))
}

// where returns the instances of a statement at which values equal those of others.
func (r *region) where(s *poly.Stmt, values, others []poly.Aff) isl.Set {
	var equal []string
	for i, value := range values {
		equal = append(equal, value.String()+" = "+others[i].String())
	}
	return s.Domain.Intersect(r.set("%s : %s", s.Tuple(), poly.All(equal...)))
}

// holds returns the values of the parameters for which point is in a set without a name.
func (r *region) holds(s isl.Set, point ...poly.Aff) isl.Params {
	return s.Intersect(r.set("%s", poly.Tuple("", point))).Coalesce().Params()
}

// box returns the points from corner on that are less than sizes away.
func (r *region) box(corner []poly.Aff, sizes []int64) isl.Set {
	names := poly.Fresh("x", len(corner))
	var inside []string
	for i, name := range names {
		inside = append(inside, fmt.Sprintf("%s <= %s < %s", corner[i], name, corner[i].Plus(sizes[i])))
	}
	return r.set("%s : %s", poly.Tuple("", poly.Names(names)), poly.All(inside...))
}

// project returns the image of a set of tuples without a name. The values are in terms of [coordinate].
func (r *region) project(s isl.Set, dims int, values ...poly.Aff) isl.Set {
	return s.Apply(r.relation("%s -> %s", poly.Tuple("", poly.Names(poly.Fresh("x", dims))), poly.Tuple("", values))).Coalesce()
}

func coordinate(i int) poly.Aff { return poly.Name(poly.Fresh("x", i+1)[i]) }

// determined reports whether value is the same for all the instances of s that agree on rows.
func (r *region) determined(s *poly.Stmt, rows []poly.Aff, value poly.Aff) bool {
	if slices.ContainsFunc(rows, value.Equal) {
		return true
	}
	question := poly.Tuple(s.Name, rows) + value.String()
	answer, known := r.answers[question]
	if !known {
		answer = r.Value(s, value).From(s.Domain).Reverse().Then(r.valuesOf(s, rows...)).IsInjective()
		r.answers[question] = answer
	}
	return answer
}
