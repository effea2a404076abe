package plan

import (
	"slices"
	"strings"

	"loopbook/internal/diag"
	"loopbook/lib/schedule/pipeline/internal/algo"
)

func dimensionOf(d *algo.Directive, name algo.Arg) int {
	dimension := slices.Index(d.Func.Vars, name.Name)
	if dimension < 0 {
		diag.Raise(d.Errorf("%s has no dimension %s", d.Func.Name, name).WithHint("  try: one of %s", strings.Join(d.Func.Vars, ", ")))
	}
	return dimension
}

func claimOf(d *algo.Directive, first, extent algo.Arg) Claim {
	if first.Name != "" || extent.Number < 1 {
		diag.Raise(d.Errorf("%s.%s needs constants, and a positive extent", d.Func.Name, d.Word()))
	}
	return Claim{Pos: d.Pos, Dimension: dimensionOf(d, d.Args[0]), Min: first.Number, Extent: extent.Number}
}

// storageOrder puts the named dimensions in the places that they have between them.
func storageOrder(d *algo.Directive) []int {
	var order, named []int
	for i, name := range d.Args {
		if named = append(named, dimensionOf(d, name)); slices.Contains(d.Args[:i], name) {
			diag.Raise(d.Errorf("%s.%s names %s twice", d.Func.Name, d.Word(), name))
		}
	}
	next := 0
	for dimension := range d.Func.Vars {
		if slices.Contains(named, dimension) {
			dimension, next = named[next], next+1
		}
		order = append(order, dimension)
	}
	return order
}

func (f *Placement) placeInMemory() {
	where := algo.Plain(f.cache.Args[0].Name)
	memory, known := map[string]Memory{"auto": "", "stack": Stack, "register": Stack, "heap": Heap}[where]
	if f.Memory, f.Cache = memory, 1+slices.Index([]string{"l1", "l2", "l3"}, where); f.Cache == 0 && !known {
		diag.Raise(f.cache.Errorf("%s cannot be stored in %s", f.Func.Name, f.cache.Args[0]).WithHint("  try: L1, L2, L3, Stack or Heap"))
	}
}

// applyGPUTile notes the size of a block. The loops stay as they are, for the GPU mapping to cut up.
func (s *Stage) applyGPUTile(d *algo.Directive) {
	args := d.Args
	if _, isTail := tails[algo.Plain(args[len(args)-1].Name)]; isTail {
		args = args[:len(args)-1]
	}
	dimensions := 1
	if len(args) > 4 {
		dimensions = 2
	}
	if s.Threads != nil || len(s.Splits) > 0 || len(args) != 3*dimensions && len(args) != 4*dimensions {
		diag.Raise(d.Errorf("%s.%s takes one or two loops that were not split, and only once", s.Name(), d.Word()).WithHint("  try: %s.gpu_tile(x, y, xi, yi, 16, 16)", s.Name()))
	}
	for i, factor := range args[len(args)-dimensions:] {
		if loop := s.loop(d, args[i]); i >= len(s.Args) || loop.Name != s.PureVar(i) {
			diag.Raise(d.Errorf("%s's threads must lie along its first Vars, in order, so that neighbours store to neighbouring elements", s.Name()).
				WithHint("  try: naming %s first", s.Func.Vars[0]))
		}
		if factor.Number < 1 {
			diag.Raise(d.Errorf("a block cannot have %s threads along %s", factor, args[i]))
		}
		s.Threads = append(s.Threads, factor.Number)
	}
}
