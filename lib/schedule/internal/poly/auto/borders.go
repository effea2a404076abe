package auto

import (
	"slices"

	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/step"
)

// peelBorders cuts off the ends of each innermost parallel loop at which its statements choose
// otherwise, as where a filter clamps its subscripts. It reports whether it cut any.
func (p *planner) peelBorders(stmts []*poly.Stmt) (peeled bool) {
	for _, body := range bodiesOf(deepestOf(stmts)) {
		peeled = p.attempt(func() bool { return p.peel(body) }) || peeled
	}
	return peeled
}

func (p *planner) peel(body []*poly.Stmt) bool {
	s := p.alone(body)
	nest := s.Nests[0]
	depth := poly.Rolled(nest.Loops) - 1
	if len(s.Nests) > len(body) || nest.Block != nil || depth < 0 {
		return false
	}
	loop := nest.Loops[depth]
	cuts := interior(s.Scop, body, loop.Name)
	if len(cuts) == 0 || !loop.Value.Equal(poly.Name(loop.Name)) || !s.IsParallel(0, depth) || walkOf(s, nest, depth).count(strided) > 0 {
		return false
	}
	whole := p.schedule()
	first := slices.IndexFunc(whole.Nests, func(n poly.Nest) bool { return n.Stmt == body[0] })
	span := whole.Around(first, depth+1)
	sharers := poly.Stmts(whole.Nests[span.Start:span.End])
	if !loop.Concurrent() && poly.Rolled(nest.Loops) == len(nest.Loops) {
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
