package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/diag"
	"loopbook/lib/schedule/pipeline/internal/algo"
)

// place resolves and checks where a Func is computed and stored. Its consumers are placed already.
func (p *Plan) place(f *Placement) {
	name := f.Func.Name
	var fold *algo.Directive
	if f.Fold != nil {
		fold = &algo.Directive{Pos: f.Fold.Pos, Verb: algo.FoldStorage, Args: algo.Names(f.Func.Vars...)}
	}
	if f.compute != nil && f.compute.Verb == algo.ComputeInline && !f.Inline {
		diag.Raise(f.compute.Errorf("%s cannot be inlined, since it is the output or has updates", name).WithHint("  try: leaving compute_inline out"))
	}
	switch {
	case f.Func == p.Output():
		for _, d := range []*algo.Directive{f.compute, f.store, f.cache, f.order, fold} {
			if d != nil && len(d.Args) > 0 {
				diag.Raise(d.Errorf("%s is the output: it is computed last, into the caller's buffer, so %s cannot apply to it", name, d.Word()).
					WithHint("  try: adding out(%s) = %s(%[1]s) as the output, and computing %[2]s at a loop of out", strings.Join(f.Func.Vars, ", "), name))
			}
		}
	case f.Inline:
		for _, d := range []*algo.Directive{f.firstLoopDirective, f.store, f.cache, f.order, fold} {
			if d != nil {
				diag.Raise(d.Errorf("%s is inlined, so it has no loops and no buffer for %s to apply to", name, d.Word()).
					WithHint("  try: adding %s", p.choices(f, "compute", p.legalPlaces(f))))
			}
		}
	default:
		legal := p.legalPlaces(f)
		f.Compute = p.computePlace(f, legal)
		f.Store = f.Compute
		if f.store != nil {
			f.Store = p.storePlace(f)
		}
		if f.cache != nil {
			f.placeInMemory()
		}
	}
	for _, stage := range f.Stages {
		p.checkVectors(stage)
	}
}

// around returns the loops around a stage's statement.
func (p *Plan) around(s *Stage) []*Loop {
	return append(p.Path(p.Of[s.Func].Compute), s.Loops...)
}

// legalPlaces returns the loops that are around every use of a Func, outermost first.
func (p *Plan) legalPlaces(f *Placement) []*Loop {
	readers := p.Readers(f.Func)
	legal := p.around(readers[0])
	for _, reader := range readers[1:] {
		loops := p.around(reader)
		legal = slices.DeleteFunc(legal, func(loop *Loop) bool { return !slices.Contains(loops, loop) })
	}
	if i := slices.IndexFunc(legal, func(loop *Loop) bool { return loop.Kind == Vectorized }); i >= 0 {
		return legal[:i]
	}
	return legal
}

// choices lists the directives that name the root and the places.
func (p *Plan) choices(f *Placement, verb string, places []*Loop) string {
	list := []string{fmt.Sprintf("%s.%s_root()", f.Func.Name, verb)}
	for _, loop := range places {
		list = append(list, fmt.Sprintf("%s_at(%s, %s)", verb, loop.Stage.Func.Name, loop.Name))
	}
	return strings.Join(list, " or ")
}

// resolve finds the loop that a directive names, among places if it is there.
func (p *Plan) resolve(d *algo.Directive, places []*Loop, hint string) *Loop {
	if d == nil || len(d.Args) == 0 {
		return nil
	}
	host, name := p.Of[p.Func(d.Args[0].Name)], d.Args[1].Name
	cannot := fmt.Sprintf("%s cannot be placed at %s's loop %s", d.Func.Name, d.Args[0], d.Args[1])
	switch {
	case host == nil:
		diag.Raise(d.Errorf("%s: there is no such Func", cannot).WithHint("  try: %s", hint))
	case host.Func == d.Func:
		diag.Raise(d.Errorf("%s: that is its own loop, and it needs one of a consumer's", cannot).WithHint("  try: %s", hint))
	case host.Inline:
		diag.Raise(d.Errorf("%s: %s is inlined, so it has no loops", cannot, host.Func.Name).WithHint("  try: %s", hint))
	}
	if name == algo.Outermost {
		return host.Compute
	}
	var found *Loop
	for _, stage := range host.Stages {
		if loop := stage.find(name); loop != nil && !slices.Contains(places, found) {
			found = loop
		}
	}
	if found == nil {
		err := d.Errorf("%s: %s has only %s", cannot, host.Func.Name, names(host.Stages[len(host.Stages)-1].Loops)).WithHint("  try: %s", hint)
		if p.Of[d.Func].Stages[0].find(name) != nil {
			err.Message += fmt.Sprintf(", and %s is a loop of %s itself", name, d.Func.Name)
			err.Hint = fmt.Sprintf("  try: splitting %s, not %s, to make %s; or %s", host.Func.Name, d.Func.Name, name, hint)
		}
		diag.Raise(err)
	}
	return found
}

func (p *Plan) computePlace(f *Placement, legal []*Loop) *Loop {
	hint := p.choices(f, "compute", legal)
	at := p.resolve(f.compute, legal, hint)
	if i := slices.IndexFunc(p.Path(at), func(l *Loop) bool { return l.Stage.Threads != nil }); i >= 0 {
		diag.Raise(f.compute.Errorf("%s cannot be computed within the GPU tile of %s", f.Func.Name, p.Path(at)[i].Stage.Name()).
			WithHint("  try: %s.compute_root(), or leaving it inline; the mapping stages what a block reads in shared memory by itself", f.Func.Name))
	}
	if at == nil || slices.Contains(legal, at) {
		return at
	}
	if last := p.span(f, at); last != nil {
		return last
	}
	for _, reader := range p.Readers(f.Func) {
		if !slices.Contains(p.around(reader), at) {
			diag.Raise(f.compute.Errorf("%s cannot be computed at %s, since %s uses it outside that loop", f.Func.Name, Where(at), reader.Name()).WithHint("  try: %s", hint))
		}
	}
	diag.Raise(f.compute.Errorf("%s cannot be computed at %s, which is within a vectorized loop", f.Func.Name, Where(at)).WithHint("  try: %s", hint))
	return nil
}

// span lets f be computed in each of the stages of a Func that read it, if they all have the same loops
// down to at. It returns that loop in the last stage, or nil.
func (p *Plan) span(f *Placement, at *Loop) *Loop {
	depth := slices.Index(at.Stage.Loops, at)
	alike := func(s *Stage) bool {
		return len(s.Loops) > depth && slices.EqualFunc(s.Loops[:depth+1], at.Stage.Loops[:depth+1], func(a, b *Loop) bool { return a.Name == b.Name && a.Kind != Vectorized })
	}
	stages := slices.DeleteFunc(slices.Clone(p.Of[at.Stage.Func].Stages), func(s *Stage) bool { return !alike(s) })
	for _, reader := range p.Readers(f.Func) {
		if !slices.ContainsFunc(stages, func(s *Stage) bool { return slices.Contains(p.around(reader), s.Loops[depth]) }) {
			return nil
		}
	}
	for i := range depth + 1 {
		last := stages[len(stages)-1].Loops[i]
		for _, s := range stages {
			s.Loops[i].twin, s.Loops[i].twinned = cmp.Or(last.twin, last), true
		}
	}
	return stages[len(stages)-1].Loops[depth]
}

// checkTwins refuses a buffer that two stages' loops would slide through in turn.
func (p *Plan) checkTwins(f *Placement) {
	if !f.Inline && f.Store != f.Compute && slices.ContainsFunc(p.Path(f.Compute)[len(p.Path(f.Store)):], func(l *Loop) bool { return l.twinned }) {
		diag.Raise(f.store.Errorf("%s cannot be stored outside %s, since something is computed at that loop in several stages", f.Func.Name, Where(f.Compute)).
			WithHint("  try: leaving %s out", f.store.Word()))
	}
}

func (p *Plan) storePlace(f *Placement) *Loop {
	path := p.Path(f.Compute)
	hint, shared := p.choices(f, "store", path), -1
	for i, loop := range path {
		if loop.Kind.IsConcurrent() {
			_, rest, _ := strings.Cut(p.choices(f, "store", path[i:]), " or ")
			hint, shared = f.Func.Name+"."+rest, i
		}
	}
	at := p.resolve(f.store, path, hint)
	if at != nil && !slices.Contains(path, at) {
		diag.Raise(f.store.Errorf("%s would be stored at %s but computed at %s; storage must be at or outside the computation, or there is nowhere to put the values",
			f.Func.Name, Where(at), Where(f.Compute)).WithHint("  try: %s", hint))
	}
	if slices.Index(path, at) < shared {
		diag.Raise(f.store.Errorf("a race: %s is stored outside the parallel loop %s and computed inside it, so all its iterations would write one buffer",
			f.Func.Name, Where(path[shared])).WithHint("  try: %s", hint))
	}
	return at
}

// checkVectors refuses threads inside a vector, which OpenMP cannot express.
func (p *Plan) checkVectors(s *Stage) {
	var vector *Loop
	for _, loop := range s.Loops {
		if loop.Kind == Parallel && vector != nil {
			diag.Raise(loop.Pos.Errorf("%s's parallel loop %s is inside its vectorized loop %s", s.Name(), loop.Name, vector.Name).
				WithHint("  try: %s.reorder(%s, %s)", s.Name(), vector.Name, loop.Name))
		}
		if loop.Kind == Vectorized {
			vector = loop
		}
		if inside := s.Loops[slices.Index(s.Loops, loop):]; loop.Reduces && !s.Scatters() && slices.ContainsFunc(inside, func(l *Loop) bool { return !slices.Contains(s.serial, l) }) {
			diag.Raise(loop.Pos.Errorf("%s's loop %s is %s and has a Var's loop inside it, so it would need a partial result for each point", s.Name(), loop.Name, loop.Kind).
				WithHint("  try: a reorder that puts the Vars outside it, or making one of those %s", loop.Kind))
		}
	}
}
