package step

import (
	"errors"
	"fmt"
	"slices"

	"loopbook/lib/schedule/internal/poly"
)

// maxFactor bounds sizes, shifts and skews, so that generated bounds stay far from overflow.
const maxFactor = 1 << 20

func (s Step) within(what string, n, least, greatest int) Step {
	if n < least || n > greatest {
		return s.failing("the %s must be from %d to %d", what, least, greatest)
	}
	return s
}

// Interchange swaps two loops.
func Interchange(a, b string) Step {
	return permuting("Interchange", []string{a, b}, func(depths []int) []int { return []int{depths[1], depths[0]} })
}

// Reorder puts loops in the given order, in the places that they take up now.
func Reorder(loops ...string) Step {
	return permuting("Reorder", loops, func(depths []int) []int { return slices.Sorted(slices.Values(depths)) })
}

func permuting(name string, loops []string, destinations func(depths []int) []int) Step {
	return newStep(name, nil, loops, func(c *change) ([]*poly.Schedule, error) {
		c.isolate(c.matches())
		return c.each(func(nest *poly.Nest, depths []int) {
			old := slices.Clone(nest.Loops)
			for i, to := range destinations(depths) {
				nest.Loops[to] = old[depths[i]]
			}
		})
	})
}

// Sink moves a loop inside all others, and so cuts it into one for each body.
func Sink(loop string) Step {
	return newStep("Sink", nil, []string{loop}, func(c *change) ([]*poly.Schedule, error) {
		matches := c.matches()
		if matches == nil {
			return nil, nil
		}
		for i := 1; i < len(matches); i++ {
			if matches[i-1] == nil || matches[i] == nil {
				c.cut(matches, i)
			}
		}
		for i, depths := range matches {
			if depths == nil {
				continue
			}
			nest, depth := &c.Nests[i], depths[0]
			sunk := nest.Loops[depth]
			nest.Loops = append(slices.Delete(nest.Loops, depth, depth+1), sunk)
			if i > 0 && nest.Shared > depth && (nest.Shared < len(nest.Loops) || nest.Shared < len(c.Nests[i-1].Loops)) {
				nest.Shared--
			}
		}
		return []*poly.Schedule{c.Schedule}, nil
	})
}

// Reverse runs a loop backwards.
func Reverse(loop string) Step {
	return newStep("Reverse", nil, []string{loop}, func(c *change) ([]*poly.Schedule, error) {
		c.isolate(c.matches())
		return c.each(func(nest *poly.Nest, depths []int) {
			l := &nest.Loops[depths[0]]
			l.Value, l.Down = l.Value.Times(-1), !l.Down
		})
	})
}

// Skew adds a multiple of one loop's counter to another's.
func Skew(loop, by string, factor int) Step {
	s := newStep("Skew", nil, []string{loop, by}, func(c *change) ([]*poly.Schedule, error) {
		if err := c.needAffine(); err != nil {
			return nil, err
		}
		return c.each(func(nest *poly.Nest, depths []int) {
			l := &nest.Loops[depths[0]]
			l.Value = l.Value.Add(nest.Loops[depths[1]].Value.Times(int64(factor)))
		})
	})
	s.args = append(s.args, factor)
	const maxSkew = 1 << 10
	return s.within("factor", factor, -maxSkew, maxSkew)
}

// needAffine refuses to compute with a loop over tiles of run-time size.
func (c *change) needAffine() error {
	for i, depths := range c.matches() {
		for _, depth := range depths {
			if loop := c.Nests[i].Loops[depth]; loop.Size != nil {
				return fmt.Errorf("%s steps by the parameter %s, which is not affine; give the tile size as a number", loop.Name, loop.Size.Name)
			}
		}
	}
	return nil
}

// Shift delays statements by some iterations of a loop.
func Shift(loop string, iterations int) Step {
	s := newStep("Shift", nil, []string{loop}, func(c *change) ([]*poly.Schedule, error) {
		if err := c.needAffine(); err != nil {
			return nil, err
		}
		return c.each(func(nest *poly.Nest, depths []int) {
			l := &nest.Loops[depths[0]]
			l.Value = l.Value.Plus(int64(iterations) * l.Step)
		})
	})
	s.args = append(s.args, iterations)
	return s.within("shift", iterations, -maxFactor, maxFactor)
}

// Wavefront replaces the first of some loops by their sum, and marks the second parallel.
func Wavefront(loops ...string) Step {
	s := newStep("Wavefront", nil, loops, func(c *change) ([]*poly.Schedule, error) {
		if err := c.needAffine(); err != nil {
			return nil, err
		}
		return c.each(func(nest *poly.Nest, depths []int) {
			slices.Sort(depths)
			first := nest.Loops[depths[0]]
			wave := poly.Loop{Name: unusedName(*nest, "wave"), Step: 1, Pos: first.Pos, Tile: first.Tile}
			for _, depth := range depths {
				if loop := nest.Loops[depth]; loop.Tile {
					wave.Value = wave.Value.Add(divided(loop))
				} else {
					wave.Value = wave.Value.Add(loop.Value)
				}
			}
			nest.Loops[depths[0]], nest.Loops[depths[1]].Parallel = wave, true
		})
	})
	if len(loops) == 1 {
		return s.failing("it needs two loops or more")
	}
	return s
}

// divided returns a loop's value in units of its step, where that loses nothing.
func divided(loop poly.Loop) poly.Aff {
	if quotient := loop.Value.Floor(loop.Step); quotient.Times(loop.Step).Equal(loop.Value) {
		return quotient
	}
	return loop.Value
}

// Parallel marks a loop to run on several threads.
func Parallel(loop string) Step {
	s := marking("Parallel", loop, func(l *poly.Loop) { l.Parallel = true })
	s.onlyThreads = true
	return s
}

// PartialSums splits each sum along an innermost loop into count partial ones.
func PartialSums(count int, loop string) Step {
	s := marking("PartialSums", loop, func(l *poly.Loop) { l.Partial = int64(count) }).within("count", count, 2, maxCopies)
	s.args = []any{count, loop}
	if count&(count-1) != 0 {
		return s.failing("the count must be a power of two")
	}
	return s
}

// Vectorize marks a loop to run in the lanes of a vector.
func Vectorize(loop string) Step {
	return marking("Vectorize", loop, func(l *poly.Loop) { l.Vector = true })
}

// Independent tells the compiler that a loop carries no dependence.
func Independent(loop string) Step {
	return marking("Independent", loop, func(l *poly.Loop) { l.Independent = true })
}

func marking(name, loop string, mark func(*poly.Loop)) Step {
	return newStep(name, nil, []string{loop}, func(c *change) ([]*poly.Schedule, error) {
		return c.each(func(nest *poly.Nest, depths []int) { mark(&nest.Loops[depths[0]]) })
	})
}

// Fuse merges neighbouring loops whose names are both among loops, from the outside in.
func Fuse(loops ...string) Step {
	s := newStep("Fuse", nil, slices.Compact(slices.Clone(loops)), func(c *change) ([]*poly.Schedule, error) {
		fused := false
		for i := 1; i < len(c.Nests); i++ {
			for c.canFuse(i) {
				c.Nests[i].Shared++
				fused = true
			}
		}
		if !fused {
			return nil, nil
		}
		return []*poly.Schedule{c.Schedule}, nil
	})
	s.args = anys(loops)
	return s
}

// canFuse reports whether a nest starts a loop that the step would merge with the one before it.
func (c *change) canFuse(nest int) bool {
	depth := c.Nests[nest].Shared
	for _, side := range []int{nest - 1, nest} {
		loops, span := c.Nests[side].Loops, c.Around(side, depth+1)
		if depth >= len(loops) || !slices.Contains(c.step.loops, loops[depth].Name) {
			return false
		}
		selected := false
		for i := span.Start; i < span.End; i++ {
			selected = selected || c.selects(i)
		}
		if !selected {
			return false
		}
	}
	x, y := c.Nests[nest-1].Loops[depth], c.Nests[nest].Loops[depth]
	return x.Size == y.Size && x.Unrolled == y.Unrolled && x.Flat == y.Flat
}

// Distribute cuts a loop into as many as its dependences allow. Confined to some statements, it
// gives those a loop of their own.
func Distribute(loop string) Step {
	return newStep("Distribute", nil, []string{loop}, func(c *change) ([]*poly.Schedule, error) {
		matched, distributed := false, false
		var naive *poly.Schedule
		for i := 0; i < len(c.Nests); i++ {
			depths := c.depths(i)
			if depths == nil {
				continue
			}
			span := c.Around(i, depths[0]+1)
			if groups := c.Components(span, depths[0], c.staysWith); len(groups) > 1 && !slices.ContainsFunc(groups, c.isMixed) {
				c.Regroup(span, depths[0], groups)
				distributed = true
			} else if naive == nil {
				naive = c.cutAll(span, depths[0])
			}
			matched, i = true, span.End-1
		}
		switch {
		case distributed:
			return []*poly.Schedule{c.Schedule}, nil
		case naive != nil: // it is illegal, and shows the dependence that closes the cycle
			return []*poly.Schedule{naive}, nil
		case matched:
			return nil, errors.New("the loop holds nothing to separate")
		}
		return nil, nil
	})
}

// staysWith reports whether a confined Distribute keeps the nests a and b, a before b, in one loop.
func (c *change) staysWith(a, b int) bool {
	return c.step.on != nil && c.selects(a) == c.selects(b) && (c.selects(a) || b == a+1)
}

// isMixed reports whether a confined Distribute would leave its statements with others in a group.
func (c *change) isMixed(group []int) bool {
	return slices.ContainsFunc(group, func(nest int) bool { return c.selects(nest) != c.selects(group[0]) })
}

// cutAll returns the schedule with a span distributed in its present order, or nil if that changes nothing.
func (c *change) cutAll(span poly.Span, depth int) *poly.Schedule {
	var cut *poly.Schedule
	for i := span.Start + 1; i < span.End; i++ {
		if !c.staysWith(i-1, i) {
			if cut == nil {
				cut = c.Clone()
			}
			cut.Nests[i].Shared = depth
		}
	}
	return cut
}

// SplitAt cuts a loop in two where its counter reaches an expression of the parameters and
// the counters around it.
func SplitAt(loop, at string) Step {
	s := newStep("SplitAt", nil, []string{loop}, func(c *change) ([]*poly.Schedule, error) {
		if err := c.needAffine(); err != nil || c.matches() == nil {
			return nil, err
		}
		for i := 0; i < len(c.Nests); i++ {
			if depths := c.depths(i); depths != nil {
				span := c.Around(i, depths[0]+1)
				outer := c.countersAround(span, depths[0])
				point, ok := c.parsePoint(at, outer)
				if !ok {
					return nil, fmt.Errorf("%q is not an affine expression of %v; write a half as floor(n/2)", at, slices.Concat(c.Scop.ParamNames(), outer))
				}
				halves := slices.Concat(c.half(span, depths[0], point, true), c.half(span, depths[0], point, false))
				halves[0].Shared = c.Nests[span.Start].Shared
				c.Nests = slices.Replace(c.Nests, span.Start, span.End, halves...)
				i = span.Start + len(halves) - 1
			}
		}
		return []*poly.Schedule{c.Schedule}, nil
	})
	s.args = append(s.args, at)
	return s
}

// countersAround returns the counters that a loop outside depth runs through, in all the nests of a span.
func (c *change) countersAround(span poly.Span, depth int) []string {
	return slices.DeleteFunc(c.Nests[span.Start].Stmt.CounterNames(), func(name string) bool {
		return slices.ContainsFunc(c.Nests[span.Start:span.End], func(nest poly.Nest) bool {
			return !slices.ContainsFunc(nest.Values(depth), func(value poly.Aff) bool {
				return value.Equal(poly.Name(name)) || value.Equal(poly.Name(name).Times(-1))
			})
		})
	})
}

func (c *change) parsePoint(text string, counters []string) (poly.Aff, bool) {
	parsed, err := c.Scop.ISL.ParseMap(c.Scop.Braced("%s -> [%s]", poly.Tuple("", poly.Names(counters)), text))
	if err != nil || len(parsed.Parts()) != 1 {
		return poly.Aff{}, false
	}
	values, ok := parsed.Function()
	if !ok || len(values) != 1 {
		return poly.Aff{}, false
	}
	return poly.FromISL(values[0], poly.Names(counters)), true
}

// half returns the nests of a loop with only the iterations before, or from, a point.
func (c *change) half(span poly.Span, depth int, point poly.Aff, before bool) []poly.Nest {
	if c.Nests[span.Start].Loops[depth].Down {
		point = point.Times(-1)
	}
	var nests []poly.Nest
	last := -1
	for i := span.Start; i < span.End; i++ {
		nest := c.Nests[i].Clone()
		op := map[bool]string{true: "<", false: ">="}[before]
		nest.Domain = nest.Domain.Intersect(c.Scop.Set("%s : %s %s %s", nest.Stmt.Tuple(), nest.Loops[depth].Value, op, point))
		if nest.Domain.IsEmpty() {
			continue
		}
		if nest.Shared = depth; last >= 0 {
			nest.Shared = c.Common(last, i)
		}
		nests, last = append(nests, nest), i
	}
	return nests
}
