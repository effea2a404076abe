package auto

import (
	"slices"

	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/step"
)

// freeInnermost rids parallel innermost loops of what keeps a compiler from vectorising them, and reports whether it did.
func (p *planner) freeInnermost(stmts []*poly.Stmt) (freed bool) {
	for _, body := range bodiesOf(stmts) {
		if len(body[0].Counters) > 0 && len(p.nests(body)) == len(body) {
			freed = p.attempt(func() bool { return p.peel(body) }) || p.attempt(func() bool { return p.markRoots(body) }) || freed
		}
	}
	return freed
}

// innermost returns the loop that holds some statements and no other loop, with all that it holds, if it is parallel.
func (p *planner) innermost(body []*poly.Stmt) (depth int, sharers []*poly.Stmt) {
	s := p.schedule()
	first := slices.IndexFunc(s.Nests, func(n poly.Nest) bool { return n.Stmt == body[0] })
	depth = poly.Rolled(s.Nests[first].Loops) - 1
	span := s.Around(first, depth+1)
	nests := s.Nests[span.Start:span.End]
	if depth < 0 || slices.ContainsFunc(nests, func(n poly.Nest) bool { return n.Block != nil || poly.Rolled(n.Loops) > depth+1 }) || !s.IsParallel(first, depth) {
		return 0, nil
	}
	return depth, poly.Stmts(nests)
}

// markRoots has a loop written anew if it takes square roots that are known not to set errno.
func (p *planner) markRoots(body []*poly.Stmt) bool {
	if !slices.ContainsFunc(body, p.schedule().Scop.HasRealRoots) || slices.ContainsFunc(body, hasCalls) {
		return false
	}
	depth, sharers := p.innermost(body)
	loop := p.nest(body[0]).Loops[depth]
	return sharers != nil && !loop.Concurrent() && p.requireLong(body[0], loop.Name) && p.tryOn(sharers, step.Independent(loop.Name))
}

// peel cuts off the ends of a loop at which its statements choose otherwise, as where a filter clamps its subscripts.
func (p *planner) peel(body []*poly.Stmt) bool {
	s, nest := p.schedule(), p.nest(body[0])
	if poly.Rolled(nest.Loops) == 0 {
		return false
	}
	loop := nest.Loops[poly.Rolled(nest.Loops)-1]
	cuts := interior(s.Scop, body, loop.Name)
	if cuts == nil || !loop.Value.Equal(poly.Name(loop.Name)) {
		return false
	}
	depth, sharers := p.innermost(body)
	if sharers == nil || walkOf(s, nest, depth).count(strided) > 0 {
		return false
	}
	if !loop.Concurrent() && depth == len(nest.Loops)-1 {
		p.tryOn(sharers, step.Independent(loop.Name))
	}
	for _, cut := range cuts {
		if !p.tryOn(sharers, step.SplitAt(loop.Name, cut.String())) {
			return false
		}
	}
	return p.requireLong(body[0], loop.Name) && p.separable(sharers)
}

// interior returns where a counter has passed the turns near its start, and where it meets those near its end.
func interior(scop *poly.Scop, body []*poly.Stmt, counter string) (cuts []poly.Aff) {
	if !slices.ContainsFunc(body, func(s *poly.Stmt) bool { return scop.Turns(s, counter) != nil }) {
		return nil
	}
	own := ends(scop, body[0], poly.Name(counter))
	if len(own) < 2 {
		return nil
	}
	typical := func(a poly.Aff) int64 { // the length of the loop is large, and other sizes are those of a window
		return a.At(func(name string) int64 { return shortLoop << (16 * truth(own[1].Coefficient(name) > 0)) })
	}
	from, to, middle := own[0], own[1].Plus(1), (typical(own[0])+typical(own[1]))/2
	for _, stmt := range body {
		for _, turn := range scop.Turns(stmt, counter) {
			switch reach := ends(scop, stmt, turn); {
			case len(reach) < 2 || typical(reach[0]) < middle && typical(reach[1]) >= middle:
				return nil
			case typical(reach[1]) < middle && typical(reach[1]) >= typical(from):
				from = reach[1].Plus(1)
			case typical(reach[0]) >= middle && typical(reach[0]) < typical(to):
				to = reach[0]
			}
		}
	}
	if !from.Equal(own[0]) {
		cuts = append(cuts, from)
	}
	if !to.Equal(own[1].Plus(1)) {
		cuts = append(cuts, to)
	}
	return cuts
}

// markInnermost tells the compiler which innermost loops around some statements carry no dependence.
func (p *planner) markInnermost(stmts []*poly.Stmt) {
	s := p.alone(stmts)
	for i := 0; i < len(s.Nests); i++ {
		depth := len(s.Nests[i].Loops) - 1
		span := s.Around(i, depth+1)
		body := s.Nests[span.Start:span.End]
		if depth < 0 || slices.ContainsFunc(body, func(n poly.Nest) bool { return n.Block != nil || len(n.Loops) > depth+1 }) {
			continue
		}
		if s.IsParallel(i, depth) && walkOf(s, s.Nests[i], depth).count(contiguous) > 1 {
			p.tryOn(poly.Stmts(body), step.Independent(s.Nests[i].Loops[depth].Name))
		}
		i = span.End - 1
	}
}
