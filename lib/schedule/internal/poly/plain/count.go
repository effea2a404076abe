package plain

import (
	"cmp"
	"maps"
	"slices"

	"loopbook/internal/affine"
	"loopbook/internal/ir"
)

// A loop is walked twice. In the trial, each variable that it carries starts as a symbol, which shows
// what one iteration does to it. One that grows by a fixed step is start + t·step in iteration t. The
// loop's condition then gives the number of iterations, and that gives the values after the loop.

// iteration is what one pass through a loop does.
type iteration struct {
	loop    *ir.Loop
	before  *ir.Block // holds the requirements
	carried []*ir.Var
	inner   map[*ir.Var]bool // the symbols, and all else that means nothing outside one iteration
	symbol  map[*ir.Var]*ir.Var
	start   map[*ir.Var]value
	step    map[*ir.Var]value // of those that have one
	next    map[*ir.Var]value // of the others, where known
	// link stands for what the step or the next value needs, which only the second walk shows.
	link map[*ir.Var]*need
	cond ir.Expr // on the symbols and snapshots
}

func (w *walker) loop(s *ir.Loop) []ir.Stmt {
	c, isPlain := plainCounter(s)
	if mayJump(s.Body) || isPlain && len(Changed(s.Cond)) > 0 {
		w.giveUp(Changed(s))
		return w.keep(s, nil)
	}
	carried := w.carriedBy(s)
	if w.trial && len(carried) == 0 && isPlain && len(Changed(c.First)) == 0 {
		return nil
	} else if isPlain && len(carried) == 0 && !w.startsInRow(c.First) {
		return w.keep(s, nil)
	}
	outside, stmts := maps.Clone(w.now), []ir.Stmt(nil)
	if isPlain { // followed for the time being, in case the loop gets another counter
		first, known := w.valueOf(w.lift(c.First), width(c.Var.Type))
		w.now, w.followed[c.Var] = maps.Clone(outside), true
		w.set(c.Var, first, known)
		carried = append([]*ir.Var{c.Var}, carried...)
		defer delete(w.followed, c.Var)
		defer func() { delete(w.now, c.Var) }()
	} else {
		for _, init := range s.Init {
			stmts = append(stmts, w.stmt(init)...)
		}
	}
	it := w.try(s, carried)
	trips, needs, counted := w.trips(it)
	switch {
	case w.trial && counted && (!isPlain || !ir.HasEffects(c.First)): // only what it leaves matters
		w.finish(it, trips.needing(needs...), counted)
		w.forget(declaredIn(s))
		return nil
	case isPlain && (!counted || max(c.Stride, -c.Stride) == 1 && !w.startsInRow(c.First)):
		delete(w.followed, c.Var)
		delete(w.now, c.Var)
		first, known := it.start[c.Var]
		if !known || max(c.Stride, -c.Stride) > 1 || !counted && width(c.Var.Type) < 64 || ir.HasEffects(c.First) {
			w.giveUp(Changed(s))
		}
		t := value{}.plus(atom(ir.NewRef(c.Var)).plus(first, -1), c.Stride).needing(needs...)
		stmts = w.keep(s, func() {
			w.advance(it, t)
			delete(w.now, c.Var)
		})
	case counted:
		w.changed = true
		w.meet(slices.Concat(trips.needs, needs)...)
		stmts = append(stmts, w.recount(it, trips))
	default:
		w.now = outside
		w.giveUp(Changed(s))
		return w.keep(s, nil)
	}
	w.linkUp(it)
	w.finish(it, trips.needing(needs...), counted)
	w.forget(declaredIn(s))
	return slices.Insert(stmts, len(stmts)-1, ir.Stmt(it.before))
}

// carriedBy returns the followed variables that a loop changes, and that outlive its body.
func (w *walker) carriedBy(s *ir.Loop) (carried []*ir.Var) {
	own := declaredIn(s.Body)
	for assign := range ir.All[*ir.Assign](&ir.Loop{Cond: s.Cond, Post: s.Post, Body: s.Body}) {
		if v := ir.VarOf(assign.Target); w.followed[v] && !own[v] && !slices.Contains(carried, v) {
			carried = append(carried, v)
		}
	}
	return carried
}

// startsInRow reports whether a counter starts at a multiple of a size, as in j = i * n. Its loop is
// affine only if it counts from there.
func (w *walker) startsInRow(first ir.Expr) bool {
	if !isRepeatable(first) {
		return false
	}
	start, known := w.valueOf(w.lift(first), width(first.Type()))
	return known && slices.ContainsFunc(start.Terms, func(t affine.Term[product]) bool {
		return len(t.Atom) > 1 && value{sum: affine.Just(t.Atom)}.uses(w.moving)
	})
}

// keep returns a loop with the header that it has. If enter is not nil, it is called as an iteration starts.
func (w *walker) keep(s *ir.Loop, enter func()) []ir.Stmt {
	loop := *s
	loop.Init = nil
	for _, init := range s.Init {
		loop.Init = append(loop.Init, w.stmt(init)...)
	}
	if enter != nil {
		enter()
	}
	loop.Cond, loop.Body, loop.Post = w.expr(s.Cond), w.block(s.Body), w.expr(s.Post)
	return []ir.Stmt{&loop}
}

// pass walks one iteration, and returns its body and its lifted condition.
func (w *walker) pass(s *ir.Loop) (body *ir.Block, cond ir.Expr) {
	if !s.BodyFirst && s.Cond != nil {
		cond = w.lift(s.Cond)
	}
	body = w.block(s.Body)
	if body.Stmts = append(body.Stmts, w.effects(s.Post, s.Pos)...); s.BodyFirst {
		cond = w.lift(s.Cond)
	}
	return body, cond
}

// try makes the trial of a loop.
func (w *walker) try(s *ir.Loop, carried []*ir.Var) *iteration {
	it := &iteration{
		loop: s, before: &ir.Block{Pos: s.Pos}, carried: carried, inner: declaredIn(s), link: map[*ir.Var]*need{}, symbol: map[*ir.Var]*ir.Var{},
		start: map[*ir.Var]value{}, step: map[*ir.Var]value{}, next: map[*ir.Var]value{},
	}
	now, trial := w.now, w.trial
	w.now, w.trial = maps.Clone(now), true
	for _, v := range carried {
		if start, known := w.known[now[v]]; known {
			it.start[v] = start
		}
		symbol := twin(v, v.Pos)
		it.symbol[v], it.link[v], it.inner[symbol], w.moving[symbol] = symbol, &need{}, true, true
		own, _ := w.valueOf(ir.NewRef(symbol), width(v.Type))
		w.set(v, own, true)
	}
	_, it.cond = w.pass(s)
	for _, v := range carried {
		next, known := w.known[w.now[v]]
		own, _ := w.valueOf(ir.NewRef(it.symbol[v]), width(v.Type))
		next = next.needing(it.link[v])
		step := value{}.plus(next, 1).plus(own, -1)
		if bits := width(v.Type); bits < 64 {
			step.Constant = ir.IntType(bits, false).Wrap(step.Constant)
		}
		_, starts := it.start[v]
		switch counts := ir.Uses(ir.NewBlock(s.Init...), v) || s.Cond != nil && ir.Uses(s.Cond, v); {
		case !known || (s.Parallel || s.Vectorize) && !counts: // each thread may have its own
		case starts && ir.Equal(next.base, own.base) && !step.uses(it.inner) && step.isModest():
			it.step[v] = step
		default:
			it.next[v] = next
		}
	}
	w.now, w.trial = now, trial
	return it
}

// at returns what a value of the trial, of type typ, is in iteration t. It fails if that depends on
// more than the variables with steps.
func (w *walker) at(it *iteration, v value, typ *ir.Type, t value) (value, bool) {
	for variable, step := range it.step {
		if ir.Uses(ir.NewBinary(ir.Comma, v.in(ir.Int64), cmp.Or(v.base, ir.NewInt(0))), it.symbol[variable]) {
			w.known[it.symbol[variable]] = it.start[variable].plus(w.times(t, step, variable.Type), 1)
			defer delete(w.known, it.symbol[variable])
		}
	}
	result, ok := value{}, true
	if v.base != nil {
		result, ok = w.pointer(v.base)
	}
	result = result.plus(number(v.Constant), 1).needing(v.needs...)
	for _, term := range v.Terms {
		part := number(term.Factor)
		for _, e := range term.Atom {
			factor, known := w.valueOf(e, width(typ))
			if ok = ok && known && part.isModest() && factor.isModest(); !ok {
				return value{}, false
			}
			part = w.times(part, factor, typ)
		}
		result = result.plus(part, 1)
	}
	return result, ok && !result.uses(it.inner) && result.isModest()
}

// advance gives the carried variables their values at the start of iteration t.
func (w *walker) advance(it *iteration, t value) {
	for _, v := range it.carried {
		now, known := w.startOf(it, v, t)
		w.set(v, now, known)
	}
}

// linkUp notes, at the end of the second walk, what each variable's step needs.
func (w *walker) linkUp(it *iteration) {
	for _, v := range it.carried {
		link := it.link[v]
		end, known := w.known[w.now[v]]
		if link.more = end.needs; !known && w.followed[v] {
			link.lost = v
		}
		if link.met {
			link.met = false
			w.meet(link)
		}
	}
}

// finish gives the carried variables their values after the loop.
func (w *walker) finish(it *iteration, trips value, counted bool) {
	s := it.loop
	runs := &need{before: it.before, test: atLeast(trips, 1)}
	ends := runs // an empty row of a triangle is no reason to run the source
	if trips.uses(w.moving) {
		ends = &need{before: it.before, test: atLeast(trips, 0)}
	}
	for _, v := range it.carried {
		if !counted || s.Parallel || s.Vectorize {
			w.set(v, value{}, false)
			continue
		}
		last, known := w.startOf(it, v, trips)
		if step, steps := it.step[v]; steps {
			last = last.needing(ends, &need{hoisted: step.in(ir.Int64)})
		} else if _, alternates := w.alternate(it, v); alternates {
			last = last.needing(ends)
		} else if next, repeats := it.next[v]; repeats {
			last, known = w.at(it, next, v.Type, trips.plus(number(1), -1))
			last = last.needing(trips.needs...).needing(runs, &need{hoisted: next.as(v.Type)})
		}
		w.set(v, last, known)
	}
	if counted && !s.BodyFirst {
		w.lift(s.Cond) // as in while (n--)
	}
}

// startOf returns the value of v as iteration t starts. One that each iteration sets for the next has a
// value if the same formula gives that for the first.
func (w *walker) startOf(it *iteration, v *ir.Var, t value) (value, bool) {
	start, known := it.start[v]
	if step, steps := it.step[v]; steps {
		now := start.plus(w.times(t, step, v.Type), 1)
		return now, t.isModest() && now.isModest()
	}
	if second, ok := w.alternate(it, v); ok {
		odd := atom(ir.NewBinary(ir.BitAnd, t.offset(), ir.NewInt(1))).needing(t.needs...).needing(start.needs...)
		return start.plus(odd, second-start.Constant).needing(it.link[v]), true
	}
	next, repeats := it.next[v]
	if !known || !repeats || next.base != nil && !IsInvariant(next.base, w.moving) {
		return value{}, false
	}
	first, ok := w.at(it, next, v.Type, number(-1))
	now, known := w.at(it, next, v.Type, t.plus(number(1), -1))
	switch now = now.needing(start.needs...).needing(t.needs...).needing(&need{hoisted: next.as(v.Type)}); {
	case !ok || !known || !first.Equal(start.sum):
		return value{}, false
	case !ir.Equal(first.base, start.base):
		same := ir.NewBinary(ir.Eq, first.base, start.base)
		return now.needing(&need{before: it.before, test: same}), IsInvariant(same, w.moving)
	}
	return now, true
}

// alternate returns the second of two constants that v takes in turn, as with now = 1 - now or a swap of two indices.
func (w *walker) alternate(it *iteration, v *ir.Var) (second int64, ok bool) {
	first := map[*ir.Var]ir.Expr{}
	for variable := range it.next {
		if start, known := it.start[variable]; known && start.base == nil && start.IsConstant() && start.needs == nil && len(it.next[variable].needs) == 1 {
			first[it.symbol[variable]] = start.as(variable.Type)
		}
	}
	after := func(before map[*ir.Var]ir.Expr) map[*ir.Var]ir.Expr {
		values := map[*ir.Var]ir.Expr{}
		for variable, next := range it.next {
			if e := ir.Substitute(before).OnExpr(next.as(variable.Type)); ir.Is[*ir.Int](e) && before[it.symbol[variable]] != nil {
				values[it.symbol[variable]] = e
			}
		}
		return values
	}
	odd := after(first)
	even := after(odd)
	if second, ok = ir.ConstInt(odd[it.symbol[v]]); !ok || len(even) != len(first) || !maps.EqualFunc(even, first, ir.Equal) {
		return 0, false
	}
	return second, number(second).isModest() && it.start[v].isModest()
}

// recount returns a loop with a new counter, which goes from 0 to the number of iterations.
func (w *walker) recount(it *iteration, trips value) *ir.Loop {
	s, counter := it.loop, &ir.Var{Pos: it.loop.Pos, Name: "i", Type: ir.Int64}
	if i := slices.IndexFunc(it.carried, func(v *ir.Var) bool { return ir.Uses(s.Cond, v) }); i >= 0 {
		v := it.carried[i]
		if counter.Name = v.Name; it.start[v].uses(map[*ir.Var]bool{v: true}) { // that name still means its first value
			counter.Name += "_done"
		}
	}
	if sizes := trips.plus(number(trips.Constant), -1); trips.isInts(1) || trips.Constant < 0 && sizes.isInts(1) {
		counter.Type = ir.Int32
	}
	w.moving[counter] = true
	w.advance(it, atom(ir.Placed(ir.NewRef(counter), s.Pos)))
	body, _ := w.pass(s)
	loop := upTo(counter, trips.offset(), body.Stmts...)
	loop.Marks = s.Marks
	return loop
}
