package flow

import (
	"cmp"
	"slices"

	"loopbook/internal/args"
	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
)

// A lowerer turns the tree into a graph.
//
// Two things are only found while a body is lowered, when it is too late to act on them: that a loop
// changes a variable through a pointer, and that a private array has a subscript that is not
// constant. They are noted as lessons, and the program is lowered again.
//
// A jump sets a hidden variable, and what it would skip goes in an arm that tests that variable.
type lowerer struct {
	builder
	*lessons
	again  bool
	values args.Values
	state
	loops []*openLoop
	frame *frame
	// statics are the arrays that are the same in every call.
	statics map[*ir.Var]*Array
	jump    cell
	labels  map[string]int64
	fences  map[ir.Space]int
	all     []*Access
	roots   []*Node
}

type lessons struct {
	inMemory map[*ir.Var]bool
	changed  map[*ir.Loop]map[part]bool
}

// A part is one scalar of a variable.
type part struct {
	v      *ir.Var
	offset int64
}

// A frame is a call that is being inlined.
type frame struct {
	fn     *ir.Func
	vars   map[*ir.Var]*Array
	result *Array
	caller *frame
}

type openLoop struct {
	*Region
	cells []cell // of its phis
}

// What the hidden variable holds. The labels of gotos follow.
const (
	going = iota
	continuing
	breaking
	returning
)

// Lower returns the graph of p's entry.
func Lower(p *ir.Program, values args.Values, target Target) (g *Graph, err error) {
	defer diag.Recover(&err, "")
	learnt := &lessons{inMemory: map[*ir.Var]bool{}, changed: map[*ir.Loop]map[part]bool{}}
	for {
		root := &Region{Pos: p.Entry().Pos}
		root.Loop = root
		l := &lowerer{
			builder: builder{Graph: &Graph{Root: root, Regions: []*Region{root}, target: target, unit: p.Unit()}, region: root, made: map[nodeKey]*Node{}},
			lessons: learnt, values: values, state: state{held: map[cell]*Node{}},
			statics: map[*ir.Var]*Array{}, labels: map[string]int64{}, fences: map[ir.Space]int{},
		}
		if l.entry(p.Entry()); !l.again {
			l.optimise(l.roots, l.all)
			return l.Graph, nil
		}
	}
}

var jumpVar, resultVar = &ir.Var{Name: "jump", Type: ir.Int32}, &ir.Var{Name: "result"}

func (l *lowerer) entry(f *ir.Func) {
	l.pos = f.Pos
	l.jump = cell{l.newArray(Array{Var: jumpVar, registers: true}), 0}
	l.set(l.jump, l.flag(going))
	arguments := lists.Map(f.Params, l.argument)
	l.roots = append(l.roots, l.inline(f, arguments)...)
}

func (l *lowerer) inline(f *ir.Func, arguments [][]*Node) []*Node {
	for caller := l.frame; caller != nil; caller = caller.caller {
		if caller.fn == f {
			diag.Raise(l.unit.Errorf(l.pos, "%s calls itself, and the time of a recursion is not modelled", f.Name).
				WithHint("Predict a function that it calls, or measure it with loop.Bench."))
		}
	}
	l.frame = &frame{fn: f, vars: map[*ir.Var]*Array{}, caller: l.frame}
	l.frame.result = l.newArray(Array{Var: resultVar, registers: true, depth: len(l.loops)})
	for i, param := range f.Params {
		t := param.Type
		if t.IsIndexable() {
			t = ir.Int64
		}
		l.write(place{address: l.declare(param, t).base, t: t}, arguments[i])
	}
	l.statements(f.Body.Stmts)
	l.set(l.jump, l.flag(going))
	var result []*Node
	if f.Result.Kind != ir.VoidKind {
		result = l.read(place{address: l.frame.result.base, t: f.Result})
	}
	l.frame = l.frame.caller
	return result
}

func (l *lowerer) jumped(how int64) *Node { return l.binary(ir.Eq, l.held[l.jump], l.flag(how)) }

// land ends the jumps of one kind.
func (l *lowerer) land(how int64) {
	if now := l.held[l.jump]; now.Op == Select || now.Op == Const || isTruth(now) {
		l.set(l.jump, l.without(now, how))
	} else {
		l.set(l.jump, l.choose(l.jumped(how), l.flag(going), now))
	}
}

func (l *lowerer) without(jump *Node, how int64) *Node {
	if jump.Op == Select {
		return l.choose(jump.Args[0], l.without(jump.Args[1], how), l.without(jump.Args[2], how))
	}
	if isTruth(jump) && how == continuing {
		return l.flag(going)
	}
	return l.choose(l.binary(ir.Eq, jump, l.flag(how)), l.flag(going), jump)
}

func (l *lowerer) label(name string) int64 {
	if l.labels[name] == 0 {
		l.labels[name] = returning + int64(len(l.labels)) + 1
	}
	return l.labels[name]
}

// unlessJumped lowers what a jump would skip.
func (l *lowerer) unlessJumped(lower func()) {
	l.branch(l.jumped(going), func() { l.set(l.jump, l.flag(going)); lower() }, nil)
}

func (l *lowerer) statements(list []ir.Stmt) {
	for i := 0; i < len(list); i++ {
		if label, ok := list[i].(*ir.Label); ok {
			if back := ir.First(func(jump *ir.Goto) bool { return jump.Label == label.Name }, list[i:]...); back != nil {
				diag.Raise(l.unit.Errorf(back.Pos, "the time of a loop that is made with goto is not modelled").WithHint("Write it with for, while or do."))
			}
			l.land(l.label(label.Name))
		} else if now, ok := l.held[l.jump].Int(); ok && now == going {
			l.statement(list[i])
		} else {
			run := list[i:]
			if end := slices.IndexFunc(run, func(s ir.Stmt) bool { return ir.Is[*ir.Label](s) }); end >= 0 {
				run = run[:end]
			}
			l.unlessJumped(func() { l.statements(run) })
			i += len(run) - 1
		}
	}
}

func (l *lowerer) statement(s ir.Stmt) {
	l.pos = cmp.Or(s.Position(), l.pos)
	switch s := s.(type) {
	case *ir.Block:
		l.statements(s.Stmts)
	case *ir.Decl:
		if s.Var.Space != ir.Private {
			l.static(s.Var, s.Init)
		} else if array := l.declare(s.Var, s.Var.Type); s.Init != nil {
			l.write(place{address: array.base, t: s.Var.Type, source: ir.NewRef(s.Var)}, l.value(s.Init))
		}
	case *ir.Do:
		l.value(s.X)
	case *ir.If:
		var otherwise func()
		if s.Else != nil {
			otherwise = func() { l.statement(s.Else) }
		}
		l.branch(l.condition(s.Cond), func() { l.statement(s.Then) }, otherwise)
	case *ir.Loop:
		l.loop(s)
	case *ir.Switch:
		l.cases(s)
	case *ir.Break:
		l.set(l.jump, l.flag(breaking))
	case *ir.Continue:
		l.set(l.jump, l.flag(continuing))
	case *ir.Goto:
		l.set(l.jump, l.flag(l.label(s.Label)))
	case *ir.Return:
		if s.Value != nil {
			l.write(place{address: l.frame.result.base, t: l.frame.fn.Result}, l.value(s.Value))
		}
		l.set(l.jump, l.flag(returning))
	case *ir.Barrier:
		l.fence(Node{Op: Barrier, T: ir.Int32})
	}
}

func (l *lowerer) fence(n Node) {
	l.roots, l.loaded = append(l.roots, l.effect(n)), nil
	l.fences[ir.Local]++
	l.fences[ir.Global]++
}

func (l *lowerer) open(kind Kind, cond *Node) *Region {
	r := &Region{ID: len(l.Regions), Kind: kind, Parent: l.region, Loop: l.region.Loop, Depth: l.region.Depth, Pos: l.pos, Order: len(l.Nodes), Cond: cond}
	if kind == Loop {
		if r.Loop, r.Depth = r, r.Depth+1; r.Depth > maxDepth {
			diag.Raise(l.unit.Errorf(l.pos, "loops nest over %d deep, too deep to model", maxDepth))
		}
	}
	l.Regions, l.region.Children, l.region = append(l.Regions, r), append(l.region.Children, r), r
	return r
}

// branch lowers two arms, of which the second may be nil, and merges what they assign.
func (l *lowerer) branch(cond *Node, then, otherwise func()) {
	if cond.Op == Const {
		if cond.Bits != 0 {
			then()
		} else if otherwise != nil {
			otherwise()
		}
		return
	}
	pos := l.pos
	arm := func(cond *Node, lower func()) []assignment {
		mark, before := len(l.log), slices.Clone(l.loaded)
		l.pos = pos
		r := l.open(Arm, cond)
		lower()
		l.region, l.pos = r.Parent, pos
		l.loaded = slices.DeleteFunc(before, func(known loaded) bool { return !slices.Contains(l.loaded, known) })
		return l.undo(mark)
	}
	first := arm(cond, then)
	var second []assignment
	if otherwise != nil {
		second = arm(l.unary(ir.Not, cond), otherwise)
	}
	merged := map[cell][2]*Node{}
	for side, list := range [][]assignment{first, second} {
		for _, a := range list {
			pair := merged[a.cell]
			pair[side] = a.value
			merged[a.cell] = pair
		}
	}
	for _, a := range slices.Concat(first, second) {
		if pair, pending := merged[a.cell]; pending {
			x, y := cmp.Or(pair[0], l.held[a.cell], pair[1]), cmp.Or(pair[1], l.held[a.cell], pair[0])
			l.set(a.cell, l.choose(cond, x, l.retyped(y, x.T)))
			delete(merged, a.cell)
		}
	}
}

// cases lowers a switch as a row of arms, each entered by its own value or from the one before.
func (l *lowerer) cases(s *ir.Switch) {
	tag, none, entered := l.scalar(s.Tag), l.flag(1), l.flag(0)
	matches := func(c ir.Case) *Node { return l.binary(ir.Eq, tag, l.constant(tag.T, uint64(c.Value))) }
	for _, c := range s.Cases {
		if !c.Default {
			none = l.binary(ir.And, none, l.unary(ir.Not, matches(c)))
		}
	}
	for _, c := range s.Cases {
		if c.Default {
			entered = l.binary(ir.Or, entered, none)
		} else {
			entered = l.binary(ir.Or, entered, matches(c))
		}
		l.branch(l.binary(ir.And, entered, l.jumped(going)), func() { l.set(l.jump, l.flag(going)); l.statement(c.Body) }, nil)
	}
	l.land(breaking)
}
