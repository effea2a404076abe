package plain

import (
	"slices"

	"loopbook/internal/ir"
)

// A loop over time whose steps start or end by exchanging buffers is unrolled until they are back in place:
//
//	for (t = 0; t < T; t++) {               for (int t = 0; 2 * t < T; t++) {
//	  step(a, b);                     =>      step(a, b);
//	  tmp = a; a = b; b = tmp;                if (2 * t + 1 < T) step(b, a);
//	}                                       }
//	                                        if (T % 2 >= 1) { tmp = a; a = b; b = tmp; }

// maxPeriod bounds how often a step is written out.
const maxPeriod = 4

// rotation is what some statements do that only exchange the values of variables and fields.
type rotation struct {
	stmts       []ir.Stmt // of the source
	leads       bool      // they start the loop's body, and otherwise end it
	places      []ir.Expr
	from        []int // the place whose value each gets
	temporaries map[*ir.Var]bool
}

// unroll gives a region the plain form of a loop that rotates buffers, and reports whether it is one.
// The function prepare makes the plain form of any other statement.
func (r *Region) unroll(f *ir.Func, source ir.Stmt, prepare func(ir.Stmt) *ir.Block) bool {
	original, ok := source.(*ir.Loop)
	if !ok || original.Parallel || mayJump(original.Body) {
		return false
	}
	rot := rotationIn(original.Body.Stmts, prepare)
	if rot == nil || rot.period() == 1 || rot.period() > maxPeriod {
		return false
	}
	loop := *localized(f, source).(*ir.Loop)
	if stmts := loop.Body.Stmts; rot.leads && isReset(stmts[0]) { // it has been moved there
		return false
	} else if rot.leads {
		loop.Body = ir.NewBlock(stmts[len(rot.stmts):]...)
	} else {
		loop.Body = ir.NewBlock(stmts[:len(stmts)-len(rot.stmts)]...)
	}
	others := slices.DeleteFunc(slices.Clone(original.Body.Stmts), func(s ir.Stmt) bool { return slices.Contains(rot.stmts, s) })
	own := declaredIn(ir.NewBlock(rot.stmts...))
	for v := range rot.temporaries {
		if ir.Uses(ir.NewBlock(others...), v) || ir.Uses(&ir.Loop{Init: loop.Init, Cond: loop.Cond, Post: loop.Post, Body: &ir.Block{}}, v) ||
			!own[v] && ir.Uses(f.Body, v) && LiveAfter(f, source, v) {
			return false
		}
	}
	c, counted := loop.Counter()
	if !counted || !c.Declared || c.Stride != 1 || c.Last == nil || c.Var.Type.Bits < 32 {
		return false
	}
	step, bounds := prepare(&loop).Stmts[0].(*ir.Loop).Body, ir.NewBinary(ir.Comma, c.First, loop.Cond)
	if !isRepeatable(bounds) || usesAny(bounds, Changed(step)) || ir.Contains(bounds, rot.overlaps) || !rot.canRename(step) {
		return false
	}
	r.Swapped, r.Epilogue = rot.places, rot.remaining(c, loop.Cond)
	r.Stmts = []*ir.Block{ir.NewBlock(rot.unroll(&loop, c, step))}
	return true
}

// rotationIn returns the longest rotation that ends a body, or else that starts it, or nil.
func rotationIn(body []ir.Stmt, prepare func(ir.Stmt) *ir.Block) *rotation {
	const longest = 12
	for _, leads := range []bool{false, true} {
		for count := min(len(body)-1, longest); count > 0; count-- {
			rot := &rotation{stmts: body[len(body)-count:], leads: leads, temporaries: map[*ir.Var]bool{}}
			if leads {
				rot.stmts = body[:count]
			}
			// Helpers are only inlined in a loop.
			if LoopDepth(ir.NewBlock(rot.stmts...)) == 0 && rot.follow(prepare(&ir.Loop{Body: ir.NewBlock(rot.stmts...)}).Stmts[0].(*ir.Loop).Body) {
				return rot
			}
		}
	}
	return nil
}

// follow reports whether some statements are a rotation, and notes which.
func (rot *rotation) follow(block *ir.Block) bool {
	holds := map[*ir.Var]int{} // of the temporaries
	index := func(place ir.Expr) int {
		return slices.IndexFunc(rot.places, func(p ir.Expr) bool { return ir.Equal(p, place) })
	}
	for _, s := range block.Stmts {
		var to, from ir.Expr
		if decl, ok := s.(*ir.Decl); ok && decl.Init != nil {
			to, from = ir.NewRef(decl.Var), uncast(decl.Init)
		} else if set := assignment(s); set != nil {
			to, from = set.Target, uncast(set.Value)
		} else {
			return false
		}
		if cast, ok := from.(*ir.Cast); ok && cast.X.Type().Kind == ir.ArrayKind {
			from = cast.X
		}
		value, temporary := holds[ir.VarOf(from)]
		if !temporary {
			if index(from) < 0 {
				if !isFixedPlace(from) || ir.IsVolatile(from) || rot.overlaps(from) {
					return false
				}
				rot.places, rot.from = append(rot.places, from), append(rot.from, len(rot.places))
			}
			value = rot.from[index(from)]
		}
		switch v := ir.VarOf(to); {
		case index(to) >= 0 && to.Type().Equal(rot.places[value].Type()):
			rot.from[index(to)] = value
		case index(to) < 0 && v != nil && (v.Type.IsIndexable() || v.Type.Equal(from.Type())):
			holds[v], rot.temporaries[v] = value, true
		default:
			return false
		}
	}
	moved := func(place ir.Expr) bool { return rot.from[index(place)] != index(place) }
	isRoot := func(place ir.Expr) bool {
		return ir.VarOf(place) != nil && slices.ContainsFunc(rot.places, func(other ir.Expr) bool { return other != place && ir.Uses(other, ir.VarOf(place)) })
	}
	return len(slices.Compact(slices.Sorted(slices.Values(rot.from)))) == len(rot.from) &&
		slices.ContainsFunc(rot.places, func(place ir.Expr) bool { return !place.Type().IsNumber() && moved(place) }) &&
		!slices.ContainsFunc(rot.places, func(place ir.Expr) bool { return isRoot(place) || usesAny(place, rot.temporaries) })
}

// isFixedPlace reports whether e is a variable, what one points to, or a field of either.
func isFixedPlace(e ir.Expr) bool {
	if member, ok := e.(*ir.Member); ok {
		return !member.X.Type().Union && !IsBitField(member) && isFixedPlace(member.X)
	}
	element, ok := e.(*ir.Index)
	return ir.Is[*ir.Ref](e) || ok && ir.Is[*ir.Ref](element.Base) && ir.IsInt(element.Index, 0) && element.T.Kind == ir.StructKind
}

// overlaps reports whether e is one of the places, a field of one, or a struct that holds one.
func (rot *rotation) overlaps(e ir.Expr) bool {
	within := func(part, whole ir.Expr) bool {
		for ; !ir.Equal(part, whole); part = part.(*ir.Member).X {
			if !ir.Is[*ir.Member](part) {
				return false
			}
		}
		return true
	}
	return slices.ContainsFunc(rot.places, func(place ir.Expr) bool { return within(e, place) || within(place, e) })
}

// canRename reports whether a step only reads the places, and only under their own names.
func (rot *rotation) canRename(step *ir.Block) bool {
	changed, ok := Changed(step), true
	ir.Inspect(step, func(n ir.Node) bool {
		e, isExpr := n.(ir.Expr)
		if assign, assigns := n.(*ir.Assign); assigns && rot.overlaps(assign.Target) {
			ok = false
		} else if isExpr && slices.ContainsFunc(rot.places, func(place ir.Expr) bool { return ir.Equal(place, e) }) {
			return false
		} else if ir.Is[*ir.Member](n) && isFixedPlace(e) && !rot.overlaps(e) {
			return false
		} else if isExpr && !ir.Is[*ir.Member](n) && (rot.overlaps(e) || slices.ContainsFunc(rot.places, func(place ir.Expr) bool { return ir.Root(place) == ir.VarOf(e) })) {
			ok = false
		}
		return ok
	})
	return ok && !slices.ContainsFunc(rot.places, func(place ir.Expr) bool { return usesAny(place, changed) })
}

// after returns the place whose value one has after some rotations.
func (rot *rotation) after(place, rotations int) int {
	for range rotations {
		place = rot.from[place]
	}
	return place
}

func (rot *rotation) period() int {
	period := 1
	for place := 0; place < len(rot.places) && period <= maxPeriod; place++ {
		if rot.after(place, period) != place {
			period, place = period+1, -1
		}
	}
	return period
}

func (rot *rotation) unroll(loop *ir.Loop, c ir.Counter, step *ir.Block) *ir.Loop {
	round := twin(c.Var, c.Var.Pos)
	result := &ir.Loop{Pos: loop.Pos, Init: []ir.Stmt{ir.Declare(round, ir.NewInt(0))}, Post: ir.NewAssign(ir.Add, ir.NewRef(round), ir.NewInt(1)), Body: &ir.Block{}}
	for turn := range rot.period() {
		time := ir.NewBinary(ir.Mul, ir.NewInt(int64(rot.period())), ir.NewRef(round))
		first, constant := ir.ConstInt(c.First)
		if !constant {
			time = ir.NewBinary(ir.Add, time, c.First)
		}
		own := map[*ir.Var]ir.Expr{c.Var: ir.Plus(time, first+int64(turn))}
		for v := range declaredIn(step) {
			own[v] = ir.NewRef(twin(v, v.Pos))
		}
		body := ir.Rewriter{From: func(original, e ir.Expr) ir.Expr {
			if i := slices.IndexFunc(rot.places, func(place ir.Expr) bool { return ir.Equal(place, original) }); i >= 0 {
				return ir.Placed(rot.places[rot.after(i, turn+map[bool]int{true: 1}[rot.leads])], e.Position())
			}
			return e
		}}.OnBlock(ir.Substitute(own).OnBlock(step))
		if runs := ir.Substitute(own).OnExpr(loop.Cond); turn == 0 {
			result.Cond, result.Body.Stmts = runs, []ir.Stmt{body}
		} else {
			result.Body.Stmts = append(result.Body.Stmts, &ir.If{Pos: loop.Pos, Cond: runs, Then: body})
		}
	}
	return result
}

// remaining returns the statements that make those rotations which a whole number of periods leaves over.
func (rot *rotation) remaining(c ir.Counter, cond ir.Expr) []ir.Stmt {
	steps := ir.Plus(ir.NewBinary(ir.Sub, ir.Convert(SpelledOut(c.Last), ir.Uint64), ir.Convert(SpelledOut(c.First), ir.Uint64)), 1)
	left := ir.Convert(ir.NewBinary(ir.Rem, steps, ir.NewInt(int64(rot.period()))), ir.Int32)
	turns := ir.Count(&ir.Var{Name: "turn", Type: ir.Int32}, ir.NewInt(1), left, 1, rot.stmts...)
	return []ir.Stmt{&ir.If{Cond: replace(c.Var, SpelledOut(c.First)).OnExpr(cond), Then: ir.NewBlock(turns)}}
}
