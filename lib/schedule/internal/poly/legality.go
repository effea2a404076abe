package poly

import (
	"fmt"
	"sync"

	"loopbook/lib/schedule/internal/isl"
)

// pairs holds the dependent instances of two nests that the outer loops have not yet separated.
// They form a tree, one level for each loop, which is kept because a search asks about many
// schedules that differ little.
type pairs struct {
	relation isl.Map
	empty    bool
	inner    map[[2]string]*level
}

// level is what one more loop does to some pairs.
type level struct {
	backward isl.Map
	forward  func() isl.Map // computed on demand
	reverses bool
	together *pairs
}

type pairKey struct{ source, target isl.Set }

func newPairs(relation isl.Map) *pairs {
	return &pairs{relation, relation.IsEmpty(), map[[2]string]*level{}}
}

// pairsOf returns the dependences from nest a to nest b, or nil if their statements have none.
func (s *Schedule) pairsOf(a, b int) *pairs {
	scop, source, target := s.Scop, s.Nests[a], s.Nests[b]
	relation, ok := scop.Between(source.Stmt, target.Stmt)
	if !ok {
		return nil
	}
	key := pairKey{source.Domain, target.Domain}
	if scop.pairs[key] == nil {
		if scop.pairs == nil {
			scop.pairs = map[pairKey]*pairs{}
		}
		if source.Domain != source.Stmt.Domain || target.Domain != target.Stmt.Domain {
			relation = relation.From(source.Domain).To(target.Domain)
		}
		scop.pairs[key] = newPairs(relation)
	}
	return scop.pairs[key]
}

func (s *Schedule) levelOf(p *pairs, a, b, depth int) *level {
	source, target := s.Nests[a], s.Nests[b]
	x, y := source.Loops[depth], target.Loops[depth]
	key := [2]string{x.Value.String(), fmt.Sprint(y.Value, x.Size != nil)}
	if p.inner[key] == nil {
		where := func(op string) isl.Map {
			return p.relation.Intersect(s.Scop.Compare(source.Stmt, x.Value, op, target.Stmt, y.Value))
		}
		l := &level{backward: where(">"), forward: sync.OnceValue(func() isl.Map { return where("<") }), together: p}
		if x.Size == nil { // otherwise any pair may fall in one tile
			l.together = newPairs(where("="))
		}
		l.reverses = !l.backward.IsEmpty()
		p.inner[key] = l
	}
	return p.inner[key]
}

// Within returns the dependences from nest a to nest b that stay within one iteration of the outer
// depth loops, or false if there are none.
func (s *Schedule) Within(a, b, depth int) (isl.Map, bool) {
	p := s.within(a, b, depth)
	if p == nil {
		return isl.Map{}, false
	}
	return p.relation, true
}

func (s *Schedule) within(a, b, depth int) *pairs {
	p := s.pairsOf(a, b)
	for i := 0; p != nil && !p.empty; i++ {
		if i == depth {
			return p
		}
		p = s.levelOf(p, a, b, i).together
	}
	return nil
}

// Carried returns the dependences from nest a to nest b that their common loop at depth carries, or
// false if there are none.
func (s *Schedule) Carried(a, b, depth int) (isl.Map, bool) {
	p := s.within(a, b, depth)
	if p == nil {
		return isl.Map{}, false
	}
	forward := s.levelOf(p, a, b, depth).forward()
	return forward, !forward.IsEmpty()
}

// IsParallel reports whether the loop of a nest at depth carries no dependence.
func (s *Schedule) IsParallel(nest, depth int) bool {
	return s.everyPair(s.Around(nest, depth+1), func(a, b int) bool {
		_, carried := s.Carried(a, b, depth)
		return !carried
	})
}

// IsPermutable reports whether the loops from first to last, which the span shares, may be put in any order.
func (s *Schedule) IsPermutable(span Span, first, last int) bool {
	return s.everyPair(span, func(a, b int) bool {
		p := s.within(a, b, first)
		for depth := first; p != nil && depth <= last; depth++ {
			if s.levelOf(p, a, b, depth).reverses {
				return false
			}
		}
		return true
	})
}

func (s *Schedule) everyPair(span Span, holds func(a, b int) bool) bool {
	for a := span.Start; a < span.End; a++ {
		for b := span.Start; b < span.End; b++ {
			if !holds(a, b) {
				return false
			}
		}
	}
	return true
}

// Components returns the groups of nests in a span that depend on one another in a cycle within the
// outer depth loops, or for which together holds. They come in a legal order that is as near as
// possible to the present one.
func (s *Schedule) Components(span Span, depth int, together func(a, b int) bool) [][]int {
	return Cycles(span, func(a, b int) bool {
		return together != nil && together(min(a, b), max(a, b)) || s.within(a, b, depth) != nil
	})
}

// Cycles returns the strongly connected components of a graph on the numbers of span. Each comes
// after those that lead to it, and otherwise they keep their order.
func Cycles(span Span, leads func(a, b int) bool) [][]int {
	size := span.End - span.Start
	reaches := make([][]bool, size)
	for i := range reaches {
		reaches[i] = make([]bool, size)
		for j := range size {
			reaches[i][j] = i == j || leads(span.Start+i, span.Start+j)
		}
	}
	for via := range size {
		for i := range size {
			for j := 0; j < size && reaches[i][via]; j++ {
				reaches[i][j] = reaches[i][j] || reaches[via][j]
			}
		}
	}
	var groups [][]int
	placed := make([]bool, size)
	var place func(i int)
	place = func(i int) {
		var group []int
		for j := range size {
			if reaches[j][i] && reaches[i][j] {
				group, placed[j] = append(group, span.Start+j), true
			}
		}
		for j := range size {
			if reaches[j][i] && !placed[j] {
				place(j)
			}
		}
		groups = append(groups, group)
	}
	for i := range size {
		if !placed[i] {
			place(i)
		}
	}
	return groups
}

// Check returns a dependence that the schedule breaks, or nil if it is legal.
func (s *Schedule) Check() *Violation {
	for a := range s.Nests {
		for b := range s.Nests {
			if v := s.checkPair(a, b); v != nil {
				return v
			}
		}
	}
	for i, nest := range s.Nests {
		for _, pack := range nest.Packs {
			if v := s.checkPack(i, pack); v != nil {
				return v
			}
		}
	}
	return nil
}

func (s *Schedule) checkPair(a, b int) *Violation {
	p, common := s.pairsOf(a, b), s.Common(a, b)
	for depth := 0; p != nil && !p.empty; depth++ {
		if depth == common {
			if a < b {
				return nil
			}
			return &Violation{s, Reversed, a, b, depth, p.relation}
		}
		l := s.levelOf(p, a, b, depth)
		if l.reverses {
			return &Violation{s, Reversed, a, b, depth, l.backward}
		}
		if s.Nests[a].Loops[depth].Concurrent() && !l.forward().IsEmpty() && (a != b || !s.splitsSum(a, depth)) {
			return &Violation{s, Concurrent, a, b, depth, l.forward()}
		}
		p = l.together
	}
	return nil
}

// checkPack requires that nothing writes a packed element between the copy and its use. The copy
// is made just before the loop or statement that holds the nest.
func (s *Schedule) checkPack(nest int, pack *Pack) *Violation {
	depth := s.Nests[nest].Depth(pack.Loop) + 1
	span := s.Around(nest, depth+1)
	for writer := span.Start; writer < span.End; writer++ {
		relation, ok := s.Within(writer, nest, depth)
		for _, access := range s.Nests[writer].Stmt.Accesses {
			if !ok || !access.Write || access.Array != pack.Access.Array {
				continue
			}
			for _, d := range s.Scop.Dependences() {
				if d.Kind != Flow || d.Array != access.Array || d.Source != s.Nests[writer].Stmt || d.Target != s.Nests[nest].Stmt {
					continue
				}
				stale := relation.Intersect(d.Relation).Intersect(access.Relation.Then(pack.Access.Relation.Reverse()))
				if !stale.IsEmpty() {
					return &Violation{s, Stale, writer, nest, depth - 1, stale}
				}
			}
		}
	}
	return nil
}
