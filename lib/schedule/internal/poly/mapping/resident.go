package mapping

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/plain"
)

// Where a function has several regions, or one in a loop, they borrow their arrays from the runtime,
// which leaves them on the device. The host's own statements then have to ask for what they touch: a
// simple one reclaims each element, and any other settles, which brings everything back.

// residence adds those calls to a function.
type residence struct {
	f         *ir.Func
	regions   []*region
	before    map[ir.Stmt][]ir.Stmt
	heldAtEnd bool
	// failed says that something would need a call where none can go.
	failed bool
}

// residenceOf returns the calls that a function needs if its arrays stay on the device, or nil if
// they cannot, or if nothing would be gained.
func residenceOf(f *ir.Func, regions []*region) *residence {
	s := &residence{f: f, regions: regions, before: map[ir.Stmt][]ir.Stmt{}}
	repeats := ir.Contains(f.Body, func(n ir.Node) bool { return ir.Is[*ir.Loop](n) && s.holdsRegion(n.(ir.Stmt)) })
	if len(regions) < 2 && !repeats || ir.Contains(f.Body, ir.Is[*ir.Goto]) {
		return nil
	}
	if s.heldAtEnd = s.block(f.Body, false); s.failed {
		return nil
	}
	return s
}

func settle() ir.Expr { return runtimeCall(ir.DeviceSettle, ir.Void) }

func (s *residence) inRegion(stmt ir.Stmt) bool {
	return slices.ContainsFunc(s.regions, func(r *region) bool { return slices.Contains(r.Source, stmt) })
}

// holdsRegion reports whether a region lies inside a statement.
func (s *residence) holdsRegion(stmt ir.Stmt) bool {
	return ir.Contains(stmt, func(inner ir.Stmt) bool { return inner != stmt && s.inRegion(inner) })
}

// block places the calls in a block, at whose start the device may hold arrays or not. It reports whether it may at the end.
func (s *residence) block(block *ir.Block, held bool) bool {
	if block == nil {
		return held
	}
	for _, stmt := range block.Stmts {
		if decl, ok := stmt.(*ir.Decl); ok && block != s.f.Body && !block.Scop && s.inMemory(decl.Var) && s.holdsRegion(block) {
			s.failed = true // it could end while the device has changes to it
		}
		switch {
		case s.inRegion(stmt):
			held = true
		case s.holdsRegion(stmt):
			held = s.around(stmt, held)
		case !held || !s.touches(stmt):
		case ir.Is[*ir.If](stmt) && !s.touches(&ir.Do{X: stmt.(*ir.If).Cond}):
			s.block(stmt.(*ir.If).Then, true)
			s.block(stmt.(*ir.If).Else, true)
		case (ir.Is[*ir.Do](stmt) || ir.Is[*ir.Decl](stmt)) && !ir.Contains(stmt, s.isOpaque) && !hasInnerEffects(stmt):
			s.before[stmt] = s.reclaims(stmt)
		default:
			s.before[stmt], held = []ir.Stmt{&ir.Do{X: settle()}}, false
		}
	}
	return held
}

// around places the calls in a statement that has a region inside.
func (s *residence) around(stmt ir.Stmt, held bool) bool {
	ir.EachChild(stmt, func(part ir.Node) {
		s.failed = s.failed || !ir.Is[*ir.Block](stmt) && !ir.Is[*ir.Block](part) && (ir.Contains(part, s.isOpaque) || ir.Contains(part, s.mayBeHeld))
	})
	switch stmt := stmt.(type) {
	case *ir.Block:
		return s.block(stmt, held)
	case *ir.If:
		s.block(stmt.Then, held)
		s.block(stmt.Else, held)
	case *ir.Loop:
		s.block(stmt.Body, true)
	default:
		s.failed = true
	}
	return true
}

// inMemory reports whether a pointer may reach a variable.
func (s *residence) inMemory(v *ir.Var) bool {
	return !v.Const && v.Space != ir.Private || !v.Param && v.Type.Kind == ir.ArrayKind || v.Type.Kind == ir.StructKind || plain.Escapes(s.f, v)
}

// isPlace reports whether a node is an object that a region may have reached through a pointer.
func (s *residence) isPlace(n ir.Node) bool {
	e, ok := n.(ir.Expr)
	if !ok || e.Type().Kind == ir.ArrayKind || e.Type().Kind == ir.PointerKind { // no region changes a pointer
		return false
	}
	ref, named := e.(*ir.Ref)
	return named && s.inMemory(ref.Var) || ir.Is[*ir.Index](e)
}

// mayBeHeld is isPlace for the head of a loop or a branch, which can have no call. There a size in a
// struct is known not to be in the arrays of floating-point numbers that the regions write.
func (s *residence) mayBeHeld(n ir.Node) bool {
	if !s.isPlace(n) {
		return false
	}
	return n.(ir.Expr).Type().IsFloat() || slices.ContainsFunc(s.regions, func(r *region) bool {
		return slices.ContainsFunc(r.Arrays, func(a *poly.Array) bool {
			return a.Private == 0 && a.Var.Type.IsIndexable() && !elementOf(a).IsFloat() && !r.footprint(a, isWrite).IsEmpty()
		})
	}) || n.(ir.Expr).Type().Kind == ir.StructKind && ir.Contains(n, ir.Is[*ir.Assign])
}

// isOpaque reports whether a node leaves the function, or may touch memory that it does not name.
func (s *residence) isOpaque(n ir.Node) bool {
	call, ok := n.(*ir.Call)
	if !ok || plain.IsPure(call) {
		return ir.Is[*ir.Return](n)
	}
	return !call.Builtin().Is(builtin.Output, builtin.State, builtin.Assert, builtin.Offload) || slices.ContainsFunc(call.Args, func(arg ir.Expr) bool {
		t := arg.Type()
		return t.IsIndexable() && t.Elem.Kind != ir.OpaqueKind && !ir.Contains(arg, ir.Is[*ir.String])
	})
}

func (s *residence) touches(stmt ir.Stmt) bool {
	return ir.Contains(stmt, s.isPlace) || ir.Contains(stmt, s.isOpaque)
}

// hasInnerEffects reports whether a statement assigns anywhere but at its top.
func hasInnerEffects(stmt ir.Stmt) bool {
	do, _ := stmt.(*ir.Do)
	return ir.Contains(stmt, func(n ir.Node) bool { return ir.Is[*ir.Assign](n) && (do == nil || n != do.X) })
}

// reclaims returns the calls that give the host each element that the expressions of a statement touch.
func (s *residence) reclaims(stmt ir.Stmt) (calls []ir.Stmt) {
	ir.EachChild(stmt, func(part ir.Node) {
		e, ok := part.(ir.Expr)
		if !ok {
			return
		}
		assign, writes := e.(*ir.Assign)
		calls = append(calls, plain.Traced(e, func(place ir.Expr) []ir.Stmt {
			if !s.isPlace(place) {
				return nil
			}
			changes := writes && ir.Contains(assign.Target, func(n ir.Node) bool { return n == place })
			return []ir.Stmt{&ir.Do{X: reclaim(ir.AddressOf(place), ir.NewInt(0), ir.NewInt(place.Type().Size()), changes)}}
		})...)
	})
	return calls
}

func reclaim(host, start, end ir.Expr, changes bool) ir.Expr {
	return runtimeCall(ir.DeviceReclaim, ir.Void, host, start, end, ir.NewInt(map[bool]int64{true: 1}[changes]))
}

// adapt makes a region's tests reclaim what they read, and its source run only once all is settled.
func (s *residence) adapt(rewrite *poly.Rewrite, r *region) {
	var before []ir.Stmt
	var seen []*ir.Var
	for ref := range ir.All[*ir.Ref](r.Form.Whole()) {
		if ref.T.IsNumber() && r.Form.Binding(ref.Var) == nil && s.inMemory(ref.Var) && !slices.Contains(seen, ref.Var) {
			seen, before = append(seen, ref.Var), append(before, &ir.Do{X: reclaim(ir.AddressOf(ref), ir.NewInt(0), ir.NewInt(ref.T.Size()), true)})
		}
	}
	rewrite.Before = append(before, s.withReclaims(ir.NewBlock(rewrite.Before...)).Stmts...)
	if rewrite.Otherwise = []ir.Stmt{&ir.Do{X: settle()}}; rewrite.Bare != nil {
		rewrite.Bare.Otherwise = rewrite.Otherwise
	}
}

// withReclaims returns generated code with the calls before each statement. The head of a loop reads the same at every turn.
func (s *residence) withReclaims(block *ir.Block) *ir.Block {
	if block == nil {
		return nil
	}
	changed := *block
	changed.Stmts = nil
	for _, stmt := range block.Stmts {
		calls := s.reclaims(stmt)
		switch old := stmt.(type) {
		case *ir.Block:
			stmt = s.withReclaims(old)
		case *ir.If:
			stmt = &ir.If{Pos: old.Pos, Cond: old.Cond, Then: s.withReclaims(old.Then), Else: s.withReclaims(old.Else)}
		case *ir.Loop:
			loop := *old
			loop.Body, stmt, calls = s.withReclaims(old.Body), &loop, nil
			if c, counted := old.Counter(); counted && c.Last != nil && !ir.Uses(c.Step, c.Var) {
				calls = slices.Concat(s.reclaims(&ir.Do{X: c.First}), s.reclaims(&ir.Do{X: c.Last}), s.reclaims(&ir.Do{X: c.Step}))
			} else if s.touches(&ir.Loop{Init: old.Init, Cond: old.Cond, Post: old.Post, Body: ir.NewBlock()}) {
				calls = []ir.Stmt{&ir.Do{X: settle()}}
			}
		}
		changed.Stmts = append(append(changed.Stmts, calls...), stmt)
	}
	return &changed
}
