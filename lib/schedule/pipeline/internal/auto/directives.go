package auto

import (
	"slices"
	"strings"

	"loopbook/lib/schedule/pipeline/internal/algo"
)

// A chain is directives that do not yet say which definition they are for.
type chain []algo.Directive

func step(verb algo.Verb, names ...string) chain {
	return chain{{Verb: verb, Args: algo.Names(names...)}}
}

// by gives a lone directive its factors.
func (c chain) by(factors ...int64) chain {
	for _, factor := range factors {
		c[0].Args = append(c[0].Args, algo.Arg{Number: factor})
	}
	return c
}

// on returns the chains for a definition.
func on(def *algo.Def, chains ...chain) []algo.Directive {
	all := slices.Concat(chains...)
	for i := range all {
		all[i].Func, all[i].Update = def.Func, def.Index
	}
	return all
}

func (s *solution) directives() (all []algo.Directive) {
	add := func(def *algo.Def, chains ...chain) { all = append(all, on(def, chains...)...) }
	for _, g := range slices.Backward(s.groups) {
		head, root := g.head(), step(algo.ComputeRoot)
		if head == s.Plan.Output() {
			root = nil
		}
		pure := head.Defs[0]
		if g.tile == nil {
			add(pure, root, s.vectorize(head, head.Vars[0]), s.parallel(g, pure))
			for _, def := range head.Defs[1:] {
				add(def, s.update(def), s.parallel(g, def))
			}
			continue
		}
		if g.inRegisters {
			add(pure, root, s.registerTiling(g))
			all = append(all, accumulation(g)...)
			continue
		}
		xo, _ := splitNames(pure, head.Vars[0])
		place := step(algo.ComputeAt, head.Name, xo)
		if g.slides {
			_, yi := splitNames(pure, head.Vars[1])
			place = append(step(algo.StoreAt, head.Name, xo), step(algo.ComputeAt, head.Name, yi)...)
		}
		add(pure, root, s.tiling(g))
		for _, f := range slices.Backward(g.members[:len(g.members)-1]) {
			add(f.Defs[0], place, s.vectorize(f, f.Vars[0]))
		}
	}
	return all
}

// tiling returns the directives for the head of a group.
func (s *solution) tiling(g group) chain {
	head := g.head()
	x := head.Vars[0]
	xo, xi := splitNames(head.Defs[0], x)
	steps, outermost := step(algo.Split, x, xo, xi).by(g.tile[0]), xo
	if len(g.tile) > 1 {
		yo, yi := splitNames(head.Defs[0], head.Vars[1])
		steps, outermost = step(algo.Tile, x, head.Vars[1], xo, yo, xi, yi).by(g.tile[0], g.tile[1]), yo
		if len(g.tile) > 2 && g.tile[2] > 1 {
			steps = append(steps, reorder([]string{head.Vars[2], yi, xo, yo})...)
		}
	}
	if steps = append(steps, s.vectorize(head, xi)...); s.worthThreads(g) {
		steps = append(steps, step(algo.Parallel, outermost)...)
	}
	return steps
}

// splitNames returns names for the parts of a loop that no loop of the definition has.
func splitNames(def *algo.Def, name string) (outer, inner string) {
	taken := pureVars(def)
	if def.RDom != nil {
		taken = append(taken, def.RDom.Vars...)
	}
	name = strings.ReplaceAll(name, ".", "_")
	for slices.Contains(taken, name+"o") || slices.Contains(taken, name+"i") {
		name += "_"
	}
	return name + "o", name + "i"
}

// pureVars returns a definition's Var in each dimension, or "" where it has none.
func pureVars(def *algo.Def) []string {
	names := make([]string, len(def.Args))
	for i := range names {
		names[i] = def.PureVar(i)
	}
	return names
}

// vectorize leaves the width to the C compiler, which knows the machine's vectors.
func (s *solution) vectorize(f *algo.Func, loop string) chain {
	if s.lanes(f.Defs[0]) == 1 {
		return nil
	}
	return step(algo.Vectorize, loop)
}

// parallel shares out the longest loop over a Var other than the first.
func (s *solution) parallel(g group, def *algo.Def) chain {
	if dimension := s.threadDimension(def); dimension > 0 && s.worthThreads(g) {
		return step(algo.Parallel, def.PureVar(dimension))
	}
	return nil
}
