package step

import (
	"errors"
	"fmt"
	"slices"

	"loopbook/lib/schedule/internal/poly"
)

// maxBlockVectors bounds a register block, at twice the registers of any machine.
const maxBlockVectors = 64

// RegisterBlock runs a product in blocks of rows by some vectors of lanes each. The instances that
// cannot, such as the diagonal tiles of a triangular solve, keep their loops.
func RegisterBlock(rows, vectors, lanes int, row, lane string, depth ...string) Step {
	s := newStep("RegisterBlock", []any{rows, vectors, lanes}, append([]string{row, lane}, depth...), func(c *change) ([]*poly.Schedule, error) {
		if err := c.needAffine(); err != nil || c.matches() == nil {
			return nil, err
		}
		var cause error
		blocked := false
		c.isolateProducts()
		for _, nest := range slices.Clone(c.Nests) {
			i := slices.IndexFunc(c.Nests, func(n poly.Nest) bool { return n.Stmt == nest.Stmt && n.Domain == nest.Domain && n.Block == nest.Block })
			if depths := c.depths(i); depths != nil {
				err := c.block(i, depths, &poly.Block{Rows: int64(rows), Lanes: int64(vectors * lanes), Vector: int64(lanes)})
				if err != nil {
					cause = fmt.Errorf("%s does not fit a register block: %w", c.Nests[i].Stmt.Name, err)
				}
				blocked = blocked || err == nil
			}
		}
		if !blocked {
			return nil, cause
		}
		c.separateBlocks()
		return []*poly.Schedule{c.Schedule}, nil
	}).within("number of rows", rows, 1, maxBlockVectors).within("number of lanes", lanes, 1, maxBlockVectors)
	if len(depth) == 0 {
		return s.failing("it needs a loop over the rows, one over the lanes, and at least one over the depth")
	}
	return s.within("number of vectors", vectors, 1, maxBlockVectors/max(rows, 1))
}

// isolateProducts distributes the loops that the step's statements share with others which lack some of them.
func (c *change) isolateProducts() {
	apart := &change{c.Clone(), c.model, c.step}
	if apart.isolate(c.matches()); apart.Check() == nil {
		c.Nests = apart.Nests
	}
}

// block gives the instances of a nest that fit a register block a nest of their own, before the others in their tile.
func (c *change) block(index int, depths []int, block *poly.Block) error {
	nest := c.Nests[index]
	lane, row, depth := depths[1], depths[0], slices.Sorted(slices.Values(depths[2:]))
	outer, err := c.tileAround(nest, depths)
	if err != nil {
		return err
	}
	piece := nest.Clone()
	piece.Loops, piece.Block = piece.Loops[:outer], block
	for _, d := range append([]int{lane, row}, depth...) {
		loop := nest.Loops[d]
		piece.Loops = append(piece.Loops, poly.Loop{Name: unusedName(nest, loop.Name+"p"), Value: loop.Value, Step: 1, Pos: loop.Pos})
	}
	block.Loops = slices.Clone(piece.Loops[outer:])
	if _, err := c.Product(piece); err != nil {
		return err
	}
	rest := c.Unblockable(index, outer, lane, row, depth)
	if !rest.IsEmpty() {
		piece.Domain = nest.Domain.Subtract(rest).Coalesce()
	}
	if piece.Domain.IsEmpty() {
		return errors.New("in every tile some cells wait for others, or differ in depth; tile its loops first")
	}
	if !c.HasBlockShape(piece) {
		return errors.New("its loops skip values, or its depth is not a box")
	}
	start := c.Around(index, outer).Start
	piece.Shared, c.Nests[start].Shared = min(c.Nests[start].Shared, outer), outer
	c.Nests[index].Domain = rest
	c.Nests = slices.Insert(c.Nests, start, piece)
	if index++; rest.IsEmpty() {
		if index+1 < len(c.Nests) {
			c.Nests[index+1].Shared = min(c.Nests[index+1].Shared, c.Nests[index].Shared)
		}
		c.Nests = slices.Delete(c.Nests, index, index+1)
	}
	return nil
}

// tileAround returns how many of a nest's loops stay outside a block with the loops at depths. Any
// other loop in the tile must have just one value for each instance of those.
func (c *change) tileAround(nest poly.Nest, depths []int) (int, error) {
	if nest.Block != nil || nest.Packs != nil || slices.ContainsFunc(nest.Loops, func(l poly.Loop) bool { return l.Unrolled > 0 || l.Size != nil }) {
		return 0, errors.New("it is packed, unrolled or tiled by a parameter already")
	}
	tellsApart := func(outer int) bool { return c.Locate(nest, append(poly.Depths(0, outer), depths...)...).IsInjective() }
	outer := slices.Min(depths)
	if !tellsApart(outer) {
		return 0, errors.New("another loop is inside those named; Reorder it outside them, or name it as depth")
	}
	for outer > 0 && !nest.Loops[outer-1].Tile && tellsApart(outer-1) {
		outer--
	}
	return outer, nil
}

// separateBlocks gives each block its own loop over the innermost tiles where that is legal, so that
// an operand can be packed once before that loop.
func (c *change) separateBlocks() {
	for i := 0; i < len(c.Nests); i++ {
		if c.Nests[i].Block == nil || c.Nests[i].Outer() == 0 {
			continue
		}
		depth := c.Nests[i].Outer() - 1
		span := c.Around(i, depth+1)
		if groups := c.Components(span, depth, func(a, b int) bool { return a != i && b != i }); len(groups) > 1 {
			c.Regroup(span, depth, groups)
		}
		i = span.End - 1
	}
}

// checkBlock refuses a change to the loops of a register block.
func checkBlock(s *poly.Schedule, index int) error {
	nest := s.Nests[index]
	outer := nest.Outer()
	span := s.Around(index, outer+1)
	intact := span.End-span.Start == 1 && slices.EqualFunc(nest.Loops[outer:], nest.Block.Loops, func(x, y poly.Loop) bool { return x.Value.Equal(y.Value) })
	for depth, loop := range nest.Loops {
		loop.Parallel = loop.Parallel && depth > outer
		intact = intact && loop.Unrolled == 0 && !loop.Flat && loop.Size == nil && (depth < outer || !loop.Concurrent())
	}
	if !intact {
		return fmt.Errorf("%s runs in a register block, of whose loops only %s can be made parallel; put this step before RegisterBlock",
			nest.Stmt.Name, nest.Block.Loops[0].Name)
	}
	return nil
}

// Inline puts the value of a scalar that is declared in a loop wherever it is read.
func Inline(variable string) Step {
	return Step{name: "Inline", args: []any{variable}, whole: func(s *State) (*State, error) {
		next, model := s.clone(), *s.Model
		next.Model, model.Scops = &model, slices.Clone(model.Scops)
		for i, scop := range s.Model.Scops {
			for _, array := range scop.Arrays {
				if array.Var.Name != variable || model.Scops[i].Definition(array) == nil {
					continue
				}
				if s.changed[i] {
					return nil, errors.New("it must come before the other steps")
				}
				model.Scops[i] = model.Scops[i].Inlined(array)
				next.Schedules[i] = model.Scops[i].Original()
			}
		}
		if slices.Equal(model.Scops, s.Model.Scops) {
			return nil, fmt.Errorf("%s is not a scalar that is set once in each iteration of a loop, from values that the loop does not change", variable)
		}
		return next, nil
	}}
}

// Untile takes out the tiles of constant size that the source gave a product.
func Untile() Step {
	return Step{name: "Untile", whole: func(s *State) (*State, error) {
		if len(s.Steps) > 0 {
			return nil, errors.New("it must come before the other steps")
		}
		if len(s.Model.Scops) > 0 {
			if model := s.Model.Untiled(s.Model.Scops[0].ISL); model != nil {
				return Start(model), nil
			}
		}
		return nil, errors.New("no product has tiles of constant size that can be taken out")
	}}
}
