package step

import (
	"fmt"
	"slices"

	"loopbook/lib/schedule/internal/poly"
)

const (
	maxSlope  = 4 // the furthest that a stencil may reach in one sweep
	maxHeight = maxFactor >> 8
)

// point is a statement instance of a stencil, in coordinates in which each sweep over space is one
// unit of time.
type point struct {
	step, time    poly.Aff   // in time steps, and in sweeps
	place         []poly.Aff // along each loop over space
	sweeps, slope int64      // sweeps in a time step, and cells that a sweep reaches
}

// halfPeriod returns the mean width of a trapezoid that is height time steps tall.
func (p point) halfPeriod(height, width int) int64 {
	return p.slope*(p.sweeps*int64(height)-1) + int64(width)
}

// shape is the tile that holds a point. Its fields go to those of [poly.Nest] and [poly.Outline].
type shape struct {
	loops    []poly.Loop
	contains func(at []poly.Aff) string
	phase    int
}

// wave returns a loop over waves, around a parallel one over their tiles.
func wave(wave, tile poly.Aff) []poly.Loop {
	return []poly.Loop{{Name: "wave", Value: wave}, {Name: "tile", Value: tile, Parallel: true}}
}

// Rectangular tiles loops over space, and runs the tiles along the first in parallel.
func Rectangular(width int, space ...string) Step {
	tile := Tile(width, space...)
	s := tile
	s.name, s.propose = "Rectangular", func(c *change) ([]*poly.Schedule, error) {
		matches := c.matches()
		proposals, err := tile.propose(c)
		for _, proposal := range proposals {
			for i, depths := range matches {
				if depths != nil {
					proposal.Nests[i].Loops[slices.Min(depths)].Parallel = true
				}
			}
		}
		return proposals, err
	}
	return s
}

// Parallelogram skews and shifts a stencil's loops as far as needed, tiles them, and runs the tiles
// along each diagonal in parallel.
func Parallelogram(height, width int, time string, space ...string) Step {
	loops := append([]string{time}, space...)
	tile := TileSizes(append([]int{height}, slices.Repeat([]int{width}, len(space))...), loops...)
	// Statements that lack one of the loops cannot be skewed, and need the stencil's geometry instead.
	sloped := shaping("Parallelogram", []any{height, width}, width, time, space, func(p point) shape {
		band, column := p.step.Floor(int64(height)), p.place[0].Add(p.time.Times(p.slope)).Floor(int64(width))
		return shape{loops: wave(band.Add(column), column)}
	}).within("height", height, 1, maxHeight)
	s := sloped
	s.expand = func(s *State) ([]Step, error) {
		for region, schedule := range s.Schedules {
			c := &change{Schedule: schedule, step: tile}
			matched := slices.IndexFunc(c.matches(), func(depths []int) bool { return depths != nil })
			if matched < 0 {
				continue
			}
			fixes, ok := s.legalize(region, loops, tile)
			if nest := schedule.Nests[matched]; ok && c.coversTimeLoops() {
				steps := append(fixes, tile, Wavefront(unusedName(nest, time+"t"), unusedName(nest, space[0]+"t")))
				if _, ok := s.Try(steps...); ok {
					return steps, nil
				}
			}
		}
		return []Step{sloped}, nil
	}
	return s
}

// coversTimeLoops reports whether each statement in the step's first loop has all its loops, with the first outermost.
func (c *change) coversTimeLoops() bool {
	for i, depths := range c.matches() {
		if time := c.Nests[i].Depth(c.step.loops[0]); time >= 0 && (depths == nil || time != slices.Min(depths)) {
			return false
		}
	}
	return true
}

// Diamond tiles a stencil along both edges of its cone of dependences. Each diamond is width cells
// across, and all those in a row run in parallel from the start.
func Diamond(width int, time string, space ...string) Step {
	return shaping("Diamond", []any{width}, width, time, space, func(p point) shape {
		left := p.time.Times(p.slope).Sub(p.place[0]).Floor(int64(width))
		right := p.time.Times(p.slope).Add(p.place[0]).Floor(int64(width))
		return shape{loops: wave(left.Add(right), right), contains: func(at []poly.Aff) string {
			return poly.All(
				between(0, p.time.Times(p.slope).Sub(p.place[0]).Sub(at[0].Sub(at[1]).Times(int64(width))), int64(width)),
				between(0, p.time.Times(p.slope).Add(p.place[0]).Sub(at[1].Times(int64(width))), int64(width)))
		}}
	})
}

func between(least int64, value poly.Aff, end int64) string {
	return fmt.Sprintf("%d <= %s < %d", least, value, end)
}

// Trapezoids is split tiling: each band of height time steps runs upright trapezoids in parallel, and
// then the inverted ones between them. The narrow side of each is width cells across.
func Trapezoids(height, width int, time string, space ...string) Step {
	return shaping("Trapezoids", []any{height, width}, width, time, space, func(p point) shape {
		band, phase, tile := trapezoid(p, height, width, false)
		loops := []poly.Loop{{Name: "band", Value: band}, {Name: "phase", Value: phase}, {Name: "tile", Value: tile, Parallel: true}}
		return shape{loops: loops, phase: 1, contains: func(at []poly.Aff) string {
			rows, period := p.sweeps*int64(height), 2*p.halfPeriod(height, width)
			row, x := p.time.Sub(at[0].Times(rows)), p.place[0].Sub(at[2].Times(period))
			left, right := x.Sub(row.Times(p.slope)), x.Add(row.Times(p.slope))
			upright := fmt.Sprintf("%s = 0 and %s >= %d and %s < %d", at[1], left, width, right, period)
			inverted := fmt.Sprintf("%s = 1 and %s < %d and %s >= 0", at[1], left, width, right)
			return poly.All(between(0, row, rows), "("+upright+" or "+inverted+")")
		}}
	}).within("height", height, 1, maxHeight)
}

// Hexagonal tiles a stencil with hexagons, each an inverted trapezoid of height time steps under an
// upright one. Further loops over space get parallelograms, which makes it hybrid hexagonal tiling.
func Hexagonal(height, width int, time string, space ...string) Step {
	return shaping("Hexagonal", []any{height, width}, width, time, space, func(p point) shape {
		band, phase, tile := trapezoid(p, height, width, true)
		rows, half := p.sweeps*int64(height), p.halfPeriod(height, width)
		return shape{loops: wave(band.Add(phase), tile), contains: func(at []poly.Aff) string {
			row, x := p.time.Sub(at[0].Times(rows)), p.place[0].Add(at[0].Times(half)).Sub(at[1].Times(2*half))
			reach := row.Times(p.slope) // negative in the lower half
			return poly.All(between(-rows, row, rows),
				between(int64(width)-p.slope, x.Add(reach), 2*half), between(int64(width), x.Sub(reach), 2*half+p.slope))
		}}
	}).within("height", height, 1, maxHeight)
}

// trapezoid locates a point in a band of time, in an upright (phase 0) or inverted (phase 1)
// trapezoid. Staggering alternate bands by half a period stands each upright one on an inverted one.
func trapezoid(p point, height, width int, staggered bool) (band, phase, tile poly.Aff) {
	rows := p.sweeps * int64(height)
	half := p.halfPeriod(height, width)
	band = p.step.Floor(int64(height))
	x, reach := p.place[0], p.time.Sub(band.Times(rows)).Times(p.slope)
	if staggered {
		x = x.Add(band.Times(half))
	}
	tile = x.Add(reach).Floor(2 * half)
	return band, tile.Sub(x.Sub(reach).Plus(-int64(width)).Floor(2 * half)), tile
}

// stencilStep returns a step that names a loop over time and some over space.
func stencilStep(name string, sizes []any, width int, time string, space []string, propose func(*change) ([]*poly.Schedule, error)) Step {
	s := newStep(name, sizes, append([]string{time}, space...), func(c *change) ([]*poly.Schedule, error) {
		if err := c.needAffine(); err != nil || c.matches() == nil {
			return nil, err
		}
		for _, depths := range c.matches() {
			if depths != nil && depths[0] != slices.Min(depths) {
				return nil, fmt.Errorf("the loop over time comes first and must be outside the others, but %s is not", time)
			}
		}
		return propose(c)
	})
	if len(space) == 0 {
		return s.failing("it needs a loop over time and at least one over space")
	}
	return s.within("width", width, 1, maxFactor)
}

// shaping returns a step that puts the loops of a tile shape around a stencil's time loop. It tries
// ever steeper slopes, and leaves it to the legality check to find the stencil's own.
func shaping(name string, sizes []any, width int, time string, space []string, shapeAt func(point) shape) Step {
	return stencilStep(name, sizes, width, time, space, func(c *change) ([]*poly.Schedule, error) {
		var proposals []*poly.Schedule
		stencils := c.stencils()
		for slope := int64(1); slope <= maxSlope; slope++ {
			proposal := c.Clone()
			for _, s := range stencils {
				c.tileStencil(proposal, s, slope, int64(width), shapeAt)
			}
			proposals = append(proposals, proposal)
		}
		return proposals, nil
	})
}

// tileStencil puts the loops over tiles around a stencil in proposal.
func (c *change) tileStencil(proposal *poly.Schedule, s stencil, slope, width int64, shapeAt func(point) shape) {
	for i, p := range s.points {
		nest := &proposal.Nests[s.Start+i]
		p.slope = slope
		shape := shapeAt(p)
		tiles := shape.loops
		if shape.contains != nil {
			nest.Outline = &poly.Outline{Values: poly.Nest{Loops: tiles}.Values(len(tiles)), Contains: shape.contains, Phase: shape.phase}
		}
		for j, name := range c.step.loops[2:] {
			tiles = append(tiles, poly.Loop{Name: name + "t", Value: p.place[j+1].Add(p.time.Times(slope)).Floor(width)})
		}
		pos := nest.Loops[s.depth].Pos
		for j, tile := range tiles {
			tile.Name, tile.Step, tile.Pos, tile.Tile = unusedName(*nest, tile.Name), 1, pos, true
			nest.Loops = slices.Insert(nest.Loops, s.depth+j, tile)
		}
		if i > 0 {
			nest.Shared += len(tiles)
		}
	}
}
