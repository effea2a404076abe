package plan

import (
	"slices"
	"strings"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/pipeline/internal/algo"
)

const (
	maxFactor = 1 << 24
	maxLoops  = 24 // of one stage
)

// A form is a directive's usage, the numbers of arguments that it takes, and what it does to a stage's loops.
type form struct {
	usage  string
	counts []int // nil for two or more
	apply  func(*Stage, *algo.Directive)
}

var forms = map[algo.Verb]form{
	algo.Split:          {"split(x, xo, xi, 8), and a tail if you wish", []int{4, 5}, (*Stage).applySplit},
	algo.Tile:           {"tile(x, y, xo, yo, xi, yi, 32, 32) or tile(x, y, xi, yi, 32, 32), and a tail if you wish", []int{6, 7, 8, 9}, (*Stage).applyTile},
	algo.Reorder:        {"reorder(x, y), innermost first", nil, func(s *Stage, d *algo.Directive) { s.reorder(d, d.Args...) }},
	algo.Fuse:           {"fuse(inner, outer, fused)", []int{3}, (*Stage).applyFuse},
	algo.Unroll:         {"unroll(x) or unroll(x, 4)", []int{1, 2, 3}, func(s *Stage, d *algo.Directive) { s.mark(d, Unrolled) }},
	algo.Vectorize:      {"vectorize(x) or vectorize(x, 8)", []int{1, 2, 3}, func(s *Stage, d *algo.Directive) { s.mark(d, Vectorized) }},
	algo.Parallel:       {"parallel(y) or parallel(y, 16)", []int{1, 2, 3}, func(s *Stage, d *algo.Directive) { s.mark(d, Parallel) }},
	algo.Reassociate:    {"update().reassociate()", []int{0}, (*Stage).reassociate},
	algo.Atomic:         {"update().atomic()", []int{0}, (*Stage).reassociate},
	algo.GPUTile:        {"gpu_tile(x, y, xi, yi, 16, 16) or gpu_tile(x, xi, 256)", []int{3, 4, 5, 6, 7, 8, 9}, (*Stage).applyGPUTile},
	algo.ComputeInline:  {"compute_inline()", []int{0}, nil},
	algo.Bound:          {"bound(x, 0, 64), with the first value and the extent", []int{3}, nil},
	algo.FoldStorage:    {"fold_storage(y, 4)", []int{2}, nil},
	algo.ReorderStorage: {"reorder_storage(y, x), innermost first", nil, nil},
	algo.ComputeRoot:    {"compute_root()", []int{0}, nil},
	algo.ComputeAt:      {"compute_at(consumer, y)", []int{2}, nil},
	algo.StoreRoot:      {"store_root()", []int{0}, nil},
	algo.StoreAt:        {"store_at(consumer, y)", []int{2}, nil},
	algo.StoreIn:        {"store_in(L1), or L2, L3, Stack or Heap", []int{1}, nil},
}

func (p *Plan) apply(d *algo.Directive) {
	form, known := forms[d.Verb]
	if !known {
		verbs := lists.Map(algo.Verbs, func(verb algo.Verb) string { return string(verb) })
		diag.Raise(d.Errorf("%s has no directive %s", d.Func.Name, d.Word()).WithHint("  try: one of %s", strings.Join(verbs, ", ")))
	}
	placement := p.Of[d.Func]
	if form.counts == nil && len(d.Args) < 2 || form.counts != nil && !slices.Contains(form.counts, len(d.Args)) {
		diag.Raise(d.Errorf("%s.%s cannot take %d arguments", d.Func.Name, d.Word(), len(d.Args)).WithHint("  try: %s.%s", d.Func.Name, form.usage))
	}
	if form.apply != nil {
		if placement.firstLoopDirective == nil {
			placement.firstLoopDirective = d
		}
		form.apply(placement.Stages[d.Update], d)
		return
	}
	slot := new(*algo.Directive)
	switch d.Verb {
	case algo.ComputeRoot, algo.ComputeAt, algo.ComputeInline:
		slot = &placement.compute
	case algo.StoreRoot, algo.StoreAt:
		slot = &placement.store
	case algo.StoreIn:
		slot = &placement.cache
	case algo.ReorderStorage:
		slot, placement.Order = &placement.order, storageOrder(d)
	case algo.FoldStorage:
		placement.Fold = new(claimOf(d, algo.Arg{}, d.Args[1]))
	case algo.Bound:
		placement.Bounds = append(placement.Bounds, claimOf(d, d.Args[1], d.Args[2]))
	}
	if earlier := *slot; earlier != nil {
		diag.Raise(d.Errorf("%s has %s(%s) already", d.Func.Name, earlier.Word(), earlier.Args).
			WithHint("  try: removing one of the two, or scheduling the pipeline as it was defined"))
	}
	if d.Update != 0 {
		diag.Raise(d.Errorf("%s applies to all of %s, not to one update", d.Word(), d.Func.Name).WithHint("  try: %s.%s", d.Func.Name, form.usage))
	}
	*slot = d
}

func (s *Stage) find(name string) *Loop {
	return lists.Find(s.Loops, func(loop *Loop) bool { return loop.Name == name })
}

func names(loops []*Loop) string {
	list := lists.Map(loops, func(loop *Loop) string { return loop.Name })
	return strings.Join(list, ", ")
}

func (s *Stage) loop(d *algo.Directive, name algo.Arg) *Loop {
	loop := s.find(name.Name)
	if loop != nil {
		return loop
	}
	err := d.Errorf("%s has no loop %s", s.Name(), name).WithHint("  try: one of %s", names(s.Loops))
	for _, def := range s.Func.Defs {
		if def != s.Def && def.RDom != nil && slices.Contains(def.RDom.Vars, name.Name) {
			err.Hint += "; " + name.Name + " is a loop of " + def.Name()
		}
	}
	diag.Raise(err)
	return nil
}

// replace puts new loops, with these names, in the place of adjacent old ones.
func (s *Stage) replace(d *algo.Directive, old []*Loop, newNames ...algo.Arg) []*Loop {
	var made []*Loop
	for _, loop := range old {
		if loop.Kind != Serial {
			diag.Raise(d.Errorf("%s's loop %s is %s already", s.Name(), loop.Name, loop.Kind).WithHint("  try: %s first, and then marking a loop that it makes", d.Word()))
		}
	}
	for i, name := range newNames {
		if name.Name == "" {
			diag.Raise(d.Errorf("%s.%s needs a name for a new loop, not %s", s.Name(), d.Word(), name))
		}
		if other := s.find(name.Name); other != nil && !slices.Contains(old, other) || slices.Contains(newNames[:i], name) {
			diag.Raise(d.Errorf("%s has a loop %s already", s.Name(), name).WithHint("  try: another name"))
		}
		made = append(made, &Loop{Stage: s, Name: name.Name, Kind: Serial})
	}
	if len(s.Splits) >= maxLoops {
		diag.Raise(d.Errorf("%s has more than %d splits and fusions", s.Name(), maxLoops))
	}
	for _, list := range []*[]*Loop{&s.Loops, &s.serial} {
		if i := slices.Index(*list, old[0]); i >= 0 {
			*list = slices.Replace(*list, i, i+len(old), made...)
		}
	}
	return made
}

var tails = map[string]Tail{"auto": Auto, "guard": Guard, "guardwithif": Guard, "predicate": Guard, "predicateloads": Guard, "predicatestores": Guard, "shiftinwards": ShiftInwards, "roundup": RoundUp}

// split takes at most one tail.
func (s *Stage) split(d *algo.Directive, whole, outer, inner, factor algo.Arg, tail algo.Args) Split {
	split := Split{Whole: s.loop(d, whole), Factor: factor.Number}
	if factor.LaneBytes > 0 {
		split.Factor = int64(s.lanes(factor.LaneBytes))
	}
	if split.Factor < 1 || split.Factor > maxFactor {
		diag.Raise(d.Errorf("%s cannot be split by %s", s.Name(), factor).WithHint("  try: a whole number from 1 to %d", maxFactor))
	}
	if len(tail) > 0 {
		var known bool
		if split.Tail, known = tails[algo.Plain(tail[0].Name)]; !known {
			diag.Raise(d.Errorf("%s is not a tail", tail[0]).WithHint("  try: guard, shift_inwards or round_up"))
		}
	}
	switch {
	case s.Index > 0 && split.Tail > Guard:
		diag.Raise(d.Errorf("%s would apply %s twice to some points, or to points that have no value", tail[0], s.Name()).WithHint("  try: guard, which is the default for an update"))
	case split.Tail == RoundUp && !slices.Contains(s.Roots, split.Whole):
		diag.Raise(d.Errorf("%s's loop %s came from another, so rounding it up would run into its neighbours", s.Name(), whole).WithHint("  try: guard or shift_inwards here"))
	}
	made := s.replace(d, []*Loop{split.Whole}, outer, inner)
	split.Outer, split.Inner = made[0], made[1]
	s.Splits = append(s.Splits, split)
	return split
}

func (s *Stage) applySplit(d *algo.Directive) {
	s.split(d, d.Args[0], d.Args[1], d.Args[2], d.Args[3], d.Args[4:])
}

func (s *Stage) applyTile(d *algo.Directive) {
	args := d.Args
	if len(args) < 8 { // the outer loops keep the names
		args = slices.Concat(args[:2], args)
	}
	s.split(d, args[0], args[2], args[4], args[6], args[8:])
	s.split(d, args[1], args[3], args[5], args[7], args[8:])
	s.reorder(d, args[4], args[5], args[2], args[3])
}

// reorder puts the named loops, innermost first, in the places that they have between them.
func (s *Stage) reorder(d *algo.Directive, order ...algo.Arg) {
	var moved []*Loop
	for i, name := range order {
		if slices.Contains(order[:i], name) {
			diag.Raise(d.Errorf("%s.%s names %s twice", s.Name(), d.Word(), name))
		}
		moved = append(moved, s.loop(d, name))
	}
	loops, next := slices.Clone(s.Loops), len(moved)
	var serial []*Loop
	for i, loop := range loops {
		if slices.Contains(moved, loop) {
			next--
			loops[i] = moved[next]
		}
		if slices.Contains(s.serial, loops[i]) {
			serial = append(serial, loops[i])
		}
	}
	if !slices.Equal(serial, s.serial) && !s.Commutes() {
		diag.Raise(d.Errorf("this changes the order of the reduction in %s, and with it the result (for a floating-point sum, the rounding)", s.Name()).
			WithHint("  try: keeping %s in that order from the outside in; the Vars may go anywhere among them%s", names(s.serial), s.leaveAdvice()))
	}
	s.Loops, s.serial = loops, serial
}

func (s *Stage) applyFuse(d *algo.Directive) {
	inner, outer := s.loop(d, d.Args[0]), s.loop(d, d.Args[1])
	if slices.Index(s.Loops, inner) != slices.Index(s.Loops, outer)+1 {
		diag.Raise(d.Errorf("%s's loop %s is not directly inside %s", s.Name(), inner.Name, outer.Name).
			WithHint("  try: naming the inner loop first, and a reorder to make them neighbours"))
	}
	if slices.Contains(s.serial, inner) != slices.Contains(s.serial, outer) {
		diag.Raise(d.Errorf("only one of %s and %s carries the reduction in %s", inner.Name, outer.Name, s.Name()).WithHint("  try: fusing two loops of one kind"))
	}
	whole := s.replace(d, []*Loop{outer, inner}, d.Args[2])[0]
	s.Splits = append(s.Splits, Split{Whole: whole, Outer: outer, Inner: inner, Fuse: true})
}

// mark sets how a loop runs. With a factor, it first splits the loop, whose outer part keeps the name.
func (s *Stage) mark(d *algo.Directive, kind Kind) {
	loop := s.loop(d, d.Args[0])
	reduces := kind.IsConcurrent() && slices.Contains(s.serial, loop)
	if reduces && (!s.Commutes() || kind == Vectorized && s.Scatters()) {
		hint := "leaving it serial, or giving " + s.Func.Name + " a Var for partial results and summing those in another Func"
		if free := slices.DeleteFunc(slices.Clone(s.Loops), func(l *Loop) bool { return slices.Contains(s.serial, l) }); len(free) > 0 {
			hint = s.Name() + "." + d.Word() + "(" + free[0].Name + "), whose iterations are independent"
		}
		diag.Raise(d.Errorf("a race: iterations of %s in %s may touch the same element of %s", loop.Name, s.Name(), s.Func.Name).WithHint("  try: %s%s", hint, s.leaveAdvice()))
	}
	if len(d.Args) > 1 {
		inner := loop.Name + "_in"
		for s.find(inner) != nil {
			inner += "_in"
		}
		split := s.split(d, d.Args[0], d.Args[0], algo.Arg{Name: inner}, d.Args[1], d.Args[2:])
		if loop = split.Inner; kind == Parallel {
			loop = split.Outer
		}
		loop.Width = split.Factor
	}
	if loop.Kind != Serial {
		diag.Raise(d.Errorf("%s's loop %s is %s already", s.Name(), loop.Name, loop.Kind).WithHint("  try: splitting it, and marking the two parts"))
	}
	loop.Kind, loop.Pos, loop.Reduces = kind, d.Pos, reduces
}

func (s *Stage) reassociate(d *algo.Directive) {
	if s.reassociates = true; s.Fold() == ir.NoOp {
		diag.Raise(d.Errorf("%s is not a sum, a product, a minimum or a maximum, so %s cannot apply to it", s.Name(), d.Word()).
			WithHint("  try: an update such as %s(...) += ..., as %[1]s.update().%s()", s.Func.Name, d.Word()))
	}
}

func (s *Stage) leaveAdvice() string {
	if s.Fold() == ir.NoOp || s.Commutes() {
		return ""
	}
	return "\n   or: " + s.Name() + ".reassociate() first, if the rounding may change"
}
