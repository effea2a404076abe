package step

import (
	"fmt"
	"go/token"
	"slices"
	"strings"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
)

// Tile cuts loops into tiles of one size, and puts the loops over tiles outside them, in the given order.
func Tile(size int, loops ...string) Step {
	s := TileSizes(slices.Repeat([]int{size}, len(loops)), loops...)
	s.name, s.args[0] = "Tile", size
	return s
}

// Split cuts one loop into a loop over strips and a loop within each.
func Split(size int, loop string) Step {
	s := Tile(size, loop)
	s.name = "Split"
	return s
}

// TileSizes is Tile with a size for each loop.
func TileSizes(sizes []int, loops ...string) Step {
	sizes = slices.Clone(sizes)
	s := newStep("TileSizes", []any{sizes}, loops, func(c *change) ([]*poly.Schedule, error) {
		if err := c.needAffine(); err != nil {
			return nil, err
		}
		return c.tile(func(tile *poly.Loop, i int) {
			tile.Step *= int64(sizes[i])
			tile.Value = tile.Value.RoundedDown(tile.Step)
		}), nil
	})
	if len(sizes) != len(loops) {
		return s.failing("it has %d sizes for %d loops", len(sizes), len(loops))
	}
	for _, size := range sizes {
		s = s.within("size", size, 1, maxFactor)
	}
	return s
}

// TileBy is Tile with the size in a parameter of the function, which is added if there is none of that name.
func TileBy(parameter string, loops ...string) Step {
	s := newStep("TileBy", []any{parameter}, loops, func(c *change) ([]*poly.Schedule, error) {
		if err := c.needAffine(); err != nil || c.matches() == nil {
			return nil, err
		}
		v, err := sizeParameter(c.model, parameter)
		if err != nil {
			return nil, err
		}
		size := c.Scop.AddParam(ir.NewRef(v))
		return c.tile(func(tile *poly.Loop, _ int) { tile.Size = size }), nil
	})
	if !token.IsIdentifier(parameter) {
		return s.failing("%q is not a name", parameter)
	}
	return s
}

func sizeParameter(model *poly.Model, name string) (*ir.Var, error) {
	for _, v := range slices.Concat(model.Func.Params, model.Added) {
		if v.Name != name {
			continue
		}
		if !v.Type.IsInteger() || v.Volatile || ir.Modifies(model.Func.Body, v) {
			return nil, fmt.Errorf("the parameter %s is not an integer that stays the same", name)
		}
		return v, nil
	}
	v := &ir.Var{Pos: model.Func.Pos, Name: name, Type: ir.Int32, Param: true}
	model.Added = append(model.Added, v)
	return v, nil
}

// tile proposes two schedules. In the first, statements that share the outermost tiled loop share
// their tiles. In the second only those that share all the tiled loops do.
func (c *change) tile(cut func(tile *poly.Loop, i int)) []*poly.Schedule {
	matches := c.matches()
	if matches == nil {
		return nil
	}
	apart := &change{c.Clone(), c.model, c.step}
	apart.isolate(matches)
	apart.insertTiles(matches, cut)
	matches = c.withCompanions(matches)
	for i := 1; i < len(matches); i++ {
		if matches[i-1] == nil || matches[i] == nil || slices.Min(matches[i-1]) != slices.Min(matches[i]) {
			c.cut(matches, i)
		}
	}
	c.insertTiles(matches, cut)
	return []*poly.Schedule{c.Schedule, apart.Schedule}
}

func (c *change) insertTiles(matches [][]int, cut func(tile *poly.Loop, i int)) {
	for i, depths := range matches {
		if depths == nil {
			continue
		}
		nest, outermost := &c.Nests[i], slices.Min(depths)
		points := slices.Clone(nest.Loops)
		for j, depth := range depths {
			point := points[depth]
			tile := poly.Loop{
				Name: unusedName(*nest, point.Name+"t"), Value: point.Value, Step: point.Step,
				Down: point.Down, Pos: point.Pos, Tile: true, Cuts: point.Name,
			}
			cut(&tile, j)
			nest.Loops = slices.Insert(nest.Loops, outermost+j, tile)
		}
		switch {
		case nest.Shared <= outermost:
		case len(depths) == len(matches[i-1]):
			nest.Shared += len(depths)
		default:
			nest.Shared = outermost + min(len(depths), len(matches[i-1]))
		}
	}
}

// withCompanions adds the statements around a private variable that a tiled one uses, such as the
// `sum = 0` of a product. They get the first of the tiles, as far as they share those loops, so that
// only one tile's copies of the variable are needed.
func (c *change) withCompanions(matches [][]int) [][]int {
	all := slices.Clone(matches)
	for i, depths := range matches {
		if depths == nil {
			continue
		}
		span, outermost := c.Around(i, slices.Min(depths)+1), slices.Min(depths)
		linked := false
		for other := span.Start; other < span.End; other++ {
			linked = linked || matches[other] == nil && slices.ContainsFunc(c.Nests[i].Stmt.Accesses, func(a *poly.Access) bool {
				return a.Array.Private > 0 && c.Nests[other].Stmt.Uses(a.Array)
			})
		}
		for other := span.Start; linked && other < span.End; other++ {
			shared := slices.IndexFunc(depths, func(depth int) bool { return depth >= c.Common(i, other) })
			if shared < 0 {
				shared = len(depths)
			}
			if matches[other] == nil && shared > len(all[other]) && slices.Contains(depths[:shared], outermost) {
				all[other] = depths[:shared]
			}
		}
	}
	return all
}

// Unroll writes out a loop's body several times.
func Unroll(factor int, loop string) Step { return unrolling("Unroll", factor, loop, false) }

// UnrollAll writes out a loop with constant bounds.
func UnrollAll(loop string) Step {
	return newStep("UnrollAll", nil, []string{loop}, func(c *change) ([]*poly.Schedule, error) {
		c.isolate(c.matches())
		return c.each(func(nest *poly.Nest, depths []int) { nest.Loops[depths[0]].Flat = true })
	})
}

// UnrollJam unrolls an outer loop and merges the copies of the loops inside it.
func UnrollJam(factor int, loop string) Step { return unrolling("UnrollJam", factor, loop, true) }

func unrolling(name string, factor int, loop string, jam bool) Step {
	return newStep(name, []any{factor}, []string{loop}, func(c *change) ([]*poly.Schedule, error) {
		matches := c.matches()
		if err := c.needAffine(); err != nil || matches == nil {
			return nil, err
		}
		c.isolate(matches)
		old := c.Clone()
		for i, depths := range matches {
			if depths == nil {
				continue
			}
			nest, depth := &c.Nests[i], depths[0]
			if nest.Loops[depth].Unrolled > 0 {
				return nil, fmt.Errorf("%s is unrolled already", loop)
			}
			block := nest.Loops[depth]
			copies := poly.Loop{Name: block.Name, Value: block.Value, Step: block.Step, Down: block.Down, Pos: block.Pos, Unrolled: int64(factor)}
			block.Name, block.Step = unusedName(*nest, block.Name+"b"), block.Step*int64(factor)
			block.Value = block.Value.RoundedDown(block.Step)
			nest.Loops[depth] = block
			place, sharesCopies := depth+1, nest.Shared > depth
			if jam {
				place = len(nest.Loops)
				sharesCopies = i > 0 && nest.Shared == place && len(old.Nests[i-1].Loops) == place
				if holdsLoops(old, i, place-1) {
					copies.Unrolled = 0 // beside the jammed loops, it runs too rarely to be worth writing out
				}
			}
			if nest.Loops = slices.Insert(nest.Loops, place, copies); sharesCopies {
				nest.Shared++
			}
		}
		return []*poly.Schedule{c.Schedule}, nil
	}).within("factor", factor, 2, maxCopies)
}

// holdsLoops reports whether the loop of a nest at depth has loops inside it.
func holdsLoops(s *poly.Schedule, nest, depth int) bool {
	span := s.Around(nest, depth+1)
	return slices.ContainsFunc(s.Nests[span.Start:span.End], func(n poly.Nest) bool { return len(n.Loops) > depth+1 })
}

// Pack copies what is read of an array in each iteration of a loop into a contiguous local buffer.
// The reference is the array's name, or one of its uses as written, such as "A[j][k]".
func Pack(reference, loop string) Step {
	return newStep("Pack", []any{reference}, []string{loop}, func(c *change) ([]*poly.Schedule, error) {
		compact := func(text string) string { return strings.Join(strings.Fields(text), "") }
		matches, packed := c.matches(), false
		for i, depths := range matches {
			nest := &c.Nests[i]
			for _, access := range nest.Stmt.Accesses {
				named := access.Array.Var.Name == reference || compact(ir.Text(access.Place)) == compact(reference)
				already := slices.ContainsFunc(nest.Packs, func(p *poly.Pack) bool { return ir.Equal(p.Access.Place, access.Place) })
				if depths == nil || !named || already || nest.Block != nil {
					continue
				}
				if err := c.checkPackable(nest.Stmt, access); err != nil {
					return nil, err
				}
				nest.Packs, packed = append(nest.Packs, &poly.Pack{Access: access, Loop: loop}), true
			}
		}
		if matches != nil && !packed {
			return nil, fmt.Errorf("nothing in the loop %s reads %s, or it is packed already", loop, reference)
		} else if !packed {
			return nil, nil
		}
		return []*poly.Schedule{c.Schedule, c.withoutStaleParts()}, nil
	})
}

// withoutStaleParts returns the schedule without the packs of those parts of a cut statement that
// would read stale copies, as long as another part keeps its own.
func (c *change) withoutStaleParts() *poly.Schedule {
	s := c.Clone()
	for v := s.Check(); v != nil && v.Fault == poly.Stale; v = s.Check() {
		stale := &s.Nests[v.Target]
		if stale.Packs = nil; !slices.ContainsFunc(s.Nests, func(n poly.Nest) bool { return n.Stmt == stale.Stmt && n.Packs != nil }) {
			return c.Schedule
		}
	}
	return s
}

func (c *change) checkPackable(stmt *poly.Stmt, access *poly.Access) error {
	at, text := access.Place.Position(), ir.Text(access.Place)
	switch {
	case slices.ContainsFunc(stmt.Accesses, func(a *poly.Access) bool { return a.Write && ir.Equal(a.Place, access.Place) }):
		return c.Scop.Errorf(at, "%s is written, and only what is read can be packed", text).
			WithHint("Name one reference, as in \"A[k][j]\". UnrollJam keeps what is written in registers.")
	case len(access.Subscripts) == 0 || access.Array.Private > 0:
		return c.Scop.Errorf(at, "%s is not an element of an array with affine subscripts", text)
	case access.Conditional:
		return c.Scop.Errorf(at, "%s is not always read, so a copy might read out of bounds", text)
	}
	return nil
}
