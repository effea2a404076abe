package codegen

import (
	"fmt"
	"slices"

	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// block is the body of a loop in which the remaining loops are all unrolled: some nests with the
// same instances, that are written out once for each offset.
type block struct {
	poly.Span
	inner      int       // the depth of the loop
	directions [][]int64 // how the counters move with each unrolled loop
}

// unrolledCount returns how many of a nest's innermost loops are unrolled.
func unrolledCount(nest poly.Nest) int {
	count := 0
	for count < len(nest.Loops) && nest.Loops[len(nest.Loops)-1-count].Unrolled > 0 {
		count++
	}
	return count
}

// blockAt returns the block that holds a nest, if there is one.
func blockAt(s *poly.Schedule, index int) (block, bool) {
	nest := s.Nests[index]
	b := block{inner: len(nest.Loops) - unrolledCount(nest) - 1}
	if b.inner < 0 || b.inner == len(nest.Loops)-1 {
		return b, false
	}
	b.Span = poly.Span{Start: index, End: index + 1}
	for b.Start > 0 && continuesBody(s, b.Start) {
		b.Start--
	}
	for b.End < len(s.Nests) && continuesBody(s, b.End) {
		b.End++
	}
	for depth := b.inner + 1; depth < len(nest.Loops); depth++ {
		direction, ok := s.Direction(nest, depth)
		if !ok {
			return b, false
		}
		b.directions = append(b.directions, direction)
	}
	return b, b.staysInIteration(s.Scop, nest)
}

// continuesBody reports whether a nest runs straight after the one before it, at each of its instances.
func continuesBody(s *poly.Schedule, index int) bool {
	before, nest := s.Nests[index-1], s.Nests[index]
	sameLoop := func(x, y poly.Loop) bool { return x.Value.Equal(y.Value) && x.Unrolled == y.Unrolled }
	return nest.Shared == len(nest.Loops) && slices.EqualFunc(nest.Loops, before.Loops, sameLoop) && haveSameInstances(s, before, nest)
}

// as returns instances of one nest's statement as instances of another's, which has the same counters.
func as(s *poly.Schedule, instances isl.Set, from, to poly.Nest) isl.Set {
	return instances.Apply(s.Scop.Map("%s -> %s", from.Stmt.Tuple(), to.Stmt.Tuple()))
}

// offsets returns how far each copy's counters are from the first's, in the order in which they run.
func (b block) offsets(nest poly.Nest) [][]int64 {
	offsets := [][]int64{make([]int64, len(nest.Stmt.Counters))}
	for i, direction := range b.directions {
		var longer [][]int64
		for _, offset := range offsets {
			for step := range nest.Loops[b.inner+1+i].Unrolled {
				moved := slices.Clone(offset)
				for j := range moved {
					moved[j] += step * direction[j]
				}
				longer = append(longer, moved)
			}
		}
		offsets = longer
	}
	return offsets
}

// place returns how many steps an instance is into its block, along each unrolled loop.
func (b block) place(nest poly.Nest) []poly.Aff {
	var steps []poly.Aff
	for _, loop := range nest.Loops[b.inner+1:] {
		steps = append(steps, loop.Value.Mod(loop.Unrolled*loop.Step).Floor(loop.Step))
	}
	return steps
}

// toFirst maps each instance to the first of its block.
func (b block) toFirst(scop *poly.Scop, nest poly.Nest) isl.Map {
	first := poly.Names(nest.Stmt.CounterNames())
	for i, steps := range b.place(nest) {
		for j := range first {
			first[j] = first[j].Sub(steps.Times(b.directions[i][j]))
		}
	}
	return scop.Map("%s -> %s", nest.Stmt.Tuple(), poly.Tuple(nest.Stmt.Name, first))
}

// staysInIteration reports whether the copies of a block all belong to one iteration of the loops
// around it, which a tile that is no multiple of the block prevents.
func (b block) staysInIteration(scop *poly.Scop, nest poly.Nest) bool {
	toFirst := b.toFirst(scop, nest)
	return !slices.ContainsFunc(nest.Loops[:b.inner+1], func(loop poly.Loop) bool {
		return !toFirst.Intersect(scop.Compare(nest.Stmt, loop.Value, "!=", nest.Stmt, loop.Value)).IsEmpty()
	})
}

// firsts returns the first instance of each block, for a nest that has only whole ones.
func (b block) firsts(scop *poly.Scop, nest poly.Nest) isl.Set {
	aligned := lists.Map(b.place(nest), func(steps poly.Aff) string { return steps.String() + " = 0" })
	return nest.Domain.Intersect(scop.Set("%s : %s", nest.Stmt.Tuple(), poly.All(aligned...)))
}

// roomy returns the instances that are followed in the nest's domain by all the other copies.
func (b block) roomy(scop *poly.Scop, nest poly.Nest) isl.Set {
	counters := nest.Stmt.CounterNames()
	roomy := nest.Domain
	for i, direction := range b.directions {
		back := poly.Names(counters)
		for j := range back {
			back[j] = back[j].Plus(-direction[j])
		}
		stepBack := scop.Map("%s -> %s", nest.Stmt.Tuple(), poly.Tuple(nest.Stmt.Name, back))
		for range nest.Loops[b.inner+1+i].Unrolled - 1 {
			roomy = roomy.Intersect(roomy.Apply(stepBack)).Coalesce()
		}
	}
	return roomy
}

// whole returns the instances that belong to whole blocks.
func (b block) whole(scop *poly.Scop, nest poly.Nest) isl.Set {
	return b.toFirst(scop, nest).To(b.roomy(scop, nest)).Domain().Coalesce()
}

// isWhole reports whether the block's nests hold one whole block in each iteration of its loop,
// and no other statement runs among the copies.
func (b block) isWhole(s *poly.Schedule) bool {
	nest := s.Nests[b.Start]
	iteration := s.Scop.Map("%s -> %s", nest.Stmt.Tuple(), poly.Tuple("", nest.Values(b.inner+1)))
	return s.Around(b.Start, b.inner+2) == b.Span && (nest.WholeBlocks || nest.Domain.IsSubset(b.whole(s.Scop, nest))) &&
		iteration.From(b.firsts(s.Scop, nest)).IsInjective()
}

// separateBlocks gives the whole blocks of unrolled loops a loop of their own, free of guards, and
// leaves the partial ones in ordinary loops. Where that is illegal, isl unrolls with guards.
func separateBlocks(s *poly.Schedule) (_ *poly.Schedule, all bool) {
	all = true
	for i := 0; i < len(s.Nests); i++ {
		b, ok := blockAt(s, i)
		if !ok {
			continue
		}
		span := s.Around(i, b.inner+1)
		separated, ok := separate(s, span, b.inner, false)
		if !ok {
			separated, ok = separate(s, span, b.inner, true)
		}
		if all = all && ok; ok {
			span.End += len(separated.Nests) - len(s.Nests)
			s = separated
		}
		i = span.End - 1
	}
	return s, all
}

// Separable reports whether all unrolled loops of a schedule can be generated without guards among the copies,
// and with room for the private variables that its whole and partial blocks then need.
func Separable(s *poly.Schedule) bool {
	separated, all := separateBlocks(s)
	g := newGenerator(&region{scop: s.Scop}, separated)
	return all && g.placePrivates(g.unplaced()) == nil
}

// separate splits the blocks in one loop. With aroundWhole, it also splits the partial blocks into
// those that come before a whole one in that loop, and the others.
func separate(s *poly.Schedule, span poly.Span, inner int, aroundWhole bool) (*poly.Schedule, bool) {
	var pieces []poly.Nest
	var wholeBlock []int // for each piece, the block of which it holds the whole ones, or -1
	for i := span.Start; i < span.End; i++ {
		nest := s.Nests[i]
		b, ok := blockAt(s, i)
		if !ok || b.inner != inner {
			pieces, wholeBlock = append(pieces, nest), append(wholeBlock, -1)
			continue
		}
		for part, domain := range b.parts(s.Scop, nest, aroundWhole) {
			if domain.IsEmpty() {
				continue
			}
			piece := nest.Clone()
			piece.Domain, nest.Shared = domain, len(nest.Loops)
			if pieces, wholeBlock = append(pieces, piece), append(wholeBlock, -1); part == 0 {
				wholeBlock[len(pieces)-1], pieces[len(pieces)-1].WholeBlocks = b.Start, true
			}
		}
	}
	split := (&poly.Schedule{Scop: s.Scop, Nests: slices.Concat(s.Nests[:span.Start], pieces, s.Nests[span.End:])}).Clone()
	span.End = span.Start + len(pieces)
	blockOf := func(nest int) int { return wholeBlock[nest-span.Start] }
	groups := split.Components(span, inner, func(a, b int) bool {
		x, y := split.Nests[a], split.Nests[b]
		return blockOf(a) == blockOf(b) && (blockOf(a) >= 0 || haveSameInstances(split, x, y))
	})
	for _, group := range groups {
		if slices.ContainsFunc(group, func(nest int) bool { return blockOf(nest) != blockOf(group[0]) }) {
			return nil, false
		}
	}
	split.Regroup(span, inner, groups)
	start := span.Start
	for _, group := range groups {
		if blockOf(group[0]) < 0 {
			split = rollUp(split, poly.Span{Start: start, End: start + len(group)}, inner)
		}
		start += len(group)
	}
	return split, split.Check() == nil
}

func haveSameInstances(s *poly.Schedule, x, y poly.Nest) bool {
	return slices.Equal(x.Stmt.CounterNames(), y.Stmt.CounterNames()) && y.Domain.IsEqual(as(s, x.Domain, x, y))
}

// parts returns the instances in whole blocks, and then the others in one or two sets.
func (b block) parts(scop *poly.Scop, nest poly.Nest, aroundWhole bool) []isl.Set {
	whole := b.whole(scop, nest)
	rest := nest.Domain.Subtract(whole).Coalesce()
	if !aroundWhole {
		return []isl.Set{whole, rest}
	}
	outer := nest.Values(b.inner + 1)
	earlier := slices.Clone(outer)
	earlier[b.inner] = poly.Name(loopCoordinate(0))
	beforeWhole := whole.Apply(scop.Map("%s -> %s : %s", nest.Stmt.Tuple(), poly.Tuple("", earlier), fmt.Sprint(earlier[b.inner], " < ", outer[b.inner])))
	head := scop.Map("%s -> %s", nest.Stmt.Tuple(), poly.Tuple("", outer)).From(rest).To(beforeWhole).Domain().Coalesce()
	return []isl.Set{whole, head, rest.Subtract(head).Coalesce()}
}

// rollUp turns the unrolled loops of some partial blocks back into loops. It moves the long loop
// inside them if that is legal.
func rollUp(s *poly.Schedule, span poly.Span, inner int) *poly.Schedule {
	depth := len(s.Nests[span.Start].Loops)
	uniform := true
	for i, nest := range s.Nests[span.Start:span.End] {
		uniform = uniform && len(nest.Loops) == depth && (i == 0 || nest.Shared == depth)
		for depth := inner + 1; depth < len(nest.Loops); depth++ {
			nest.Loops[depth].Unrolled = 0
		}
	}
	if !uniform || !s.Nests[span.Start].Loops[inner].Value.IsLinear() {
		return s
	}
	moved := s.Clone()
	for i := span.Start; i < span.End; i++ {
		loops := s.Nests[i].Loops
		moved.Nests[i].Loops = slices.Concat(loops[:inner], loops[inner+1:], loops[inner:inner+1])
	}
	if moved.Check() != nil {
		return s
	}
	return moved
}
