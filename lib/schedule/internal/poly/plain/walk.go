package plain

import (
	"maps"
	"slices"

	"loopbook/internal/ir"
)

// This file takes the assignments to running indices and walking pointers out of a statement, and
// writes their values where they are used:
//
//	while (rows--) {                              for (long rows_2 = 0; rows_2 < rows; rows_2++) {
//	  for (j = 0; j < n; j++) *p++ = a[k++];  =>    require(n >= 1);
//	  p += gap;                                     for (j...) p[rows_2 * (n + gap) + j] = a[k + rows_2 * n + j];
//	}                                             }
//
// It runs the statement on symbols. Each assignment makes a snapshot: a new variable, whose value may be
// known as a sum of products of counters and of what does not change. A variable that is used where its
// value is not known is given up, and the walk starts again without it. What is no longer assigned
// keeps the value that it had before the statement, until an epilogue sets those that are still needed.

// requirement names a call whose argument must hold for the plain form to mean what the source does.
const requirement = "loopbook_require"

// IsRequirement reports whether e is such a call.
func IsRequirement(e ir.Expr) bool {
	call, ok := e.(*ir.Call)
	return ok && call.Name == requirement
}

func require(pos ir.Pos, test ir.Expr) ir.Stmt {
	return &ir.Do{Pos: pos, X: &ir.Call{Typed: ir.Typed{Pos: pos, T: ir.Void}, Name: requirement, Args: []ir.Expr{test}}}
}

type walker struct {
	*Region
	followed map[*ir.Var]bool
	failed   map[*ir.Var]bool
	moving   map[*ir.Var]bool // differ from one iteration to another
	unstable map[*ir.Var]bool // are assigned, and not followed
	now      map[*ir.Var]*ir.Var
	owner    map[*ir.Var]*ir.Var // of each snapshot
	known    map[*ir.Var]value
	trial    bool // the results are thrown away
	changed  bool
}

// walked returns the plain form of one statement of f without its running variables. It follows those that are
// read later only if the statement is alone in its region, whose epilogue then sets them.
func (r *Region) walked(f *ir.Func, source ir.Stmt, block *ir.Block) *ir.Block {
	if depth := LoopDepth(block); depth == 0 || depth > MaxDepth ||
		ir.Contains(block, func(n ir.Node) bool { return ir.Is[*ir.Return](n) || ir.Is[*ir.Goto](n) || ir.Is[*ir.Label](n) }) ||
		ir.Contains(block, func(call *ir.Call) bool { return !MayMove(call) }) {
		return block
	}
	for followed := followable(block); ; {
		w := &walker{
			Region: r, followed: followed, failed: map[*ir.Var]bool{}, moving: Changed(block), unstable: unstable(block, followed),
			now: map[*ir.Var]*ir.Var{}, owner: map[*ir.Var]*ir.Var{}, known: map[*ir.Var]value{}, changed: len(followed) > 0,
		}
		outer := w.enter(f, source, block)
		result := w.block(block)
		if epilogue := w.leave(slices.DeleteFunc(outer, func(v *ir.Var) bool { return !LiveAfter(f, source, v) })); len(w.failed) == 0 {
			if !w.changed {
				return block
			}
			r.Hopeful, r.Epilogue = true, append(epilogue, r.Epilogue...)
			return result
		}
		count := len(followed)
		if maps.DeleteFunc(followed, func(v *ir.Var, _ bool) bool { return w.failed[v] }); len(followed) == count {
			return block
		}
	}
}

// MaxDepth bounds the depth of a region. isl's work grows exponentially with it.
const MaxDepth = 12

// LoopDepth returns how deep loops are nested in n.
func LoopDepth(n ir.Node) int {
	depth := 0
	ir.EachChild(n, func(child ir.Node) { depth = max(depth, LoopDepth(child)) })
	if ir.Is[*ir.Loop](n) {
		depth++
	}
	return depth
}

// set gives v a new snapshot, and returns it.
func (w *walker) set(v *ir.Var, to value, known bool) *ir.Var {
	snapshot := twin(v, v.Pos)
	if w.now[v], w.owner[snapshot] = snapshot, v; known {
		w.known[snapshot] = to
	}
	return snapshot
}

// fail notes that a variable cannot be followed. Only the first such counts, since it may cause the others.
func (w *walker) fail(v *ir.Var) {
	if len(w.failed) == 0 {
		w.failed[v] = true
	}
}

func (w *walker) giveUp(vars map[*ir.Var]bool) {
	first := len(w.failed) == 0
	for v := range vars {
		if w.followed[v] {
			if w.set(v, value{}, false); first {
				w.failed[v] = true
			}
		}
	}
}

// meet requires what some values need.
func (w *walker) meet(needs ...*need) {
	for _, n := range needs {
		if w.trial || n.met {
			continue
		}
		if n.met = true; n.hoisted != nil {
			markHoisted(w.Region, n.hoisted)
		}
		if w.meet(n.more...); n.lost != nil {
			w.fail(n.lost)
		}
		if truth, constant := ir.ConstInt(n.test); n.test != nil && (!constant || truth == 0) {
			n.before.Stmts = append(n.before.Stmts, require(n.before.Pos, n.test))
		}
	}
}

func markHoisted(r *Region, e ir.Expr) {
	for _, b := range r.Bindings {
		if ir.Uses(e, b.Var) && !b.Hoisted {
			b.Hoisted = true
			markHoisted(r, b.Value)
		}
	}
}

// lift carries out the assignments in e to followed variables, and returns e on their snapshots.
func (w *walker) lift(e ir.Expr) ir.Expr {
	for n := range ir.All[ir.Node](e) {
		if choice, ok := n.(*ir.Select); ok {
			w.giveUp(Changed(ir.NewBinary(ir.Comma, choice.Then, choice.Else)))
		} else if pair, ok := n.(*ir.Binary); ok && (pair.Op == ir.And || pair.Op == ir.Or) {
			w.giveUp(Changed(pair.Y))
		}
	}
	return ir.Rewriter{From: func(original, e ir.Expr) ir.Expr {
		if v := ir.VarOf(original); w.now[v] != nil {
			return ir.Placed(ir.NewRef(w.now[v]), e.Position())
		} else if assign, ok := original.(*ir.Assign); ok && w.followed[ir.VarOf(assign.Target)] {
			v, lifted := ir.VarOf(assign.Target), e.(*ir.Assign)
			to := lifted.Value
			if lifted.Op != ir.NoOp {
				to = ir.Convert(ir.NewBinary(lifted.Op, lifted.Target, to), v.Type)
			}
			if w.assign(v, to); lifted.Postfix {
				return lifted.Target
			}
			return ir.Placed(ir.NewRef(w.now[v]), e.Position())
		} else if pair, ok := e.(*ir.Binary); ok && pair.Op == ir.Comma && ir.Is[*ir.Ref](pair.X) && isRepeatable(pair.X) {
			return pair.Y
		}
		return e
	}}.OnExpr(e)
}

func (w *walker) assign(v *ir.Var, e ir.Expr) {
	to, known := w.valueOf(e, width(v.Type))
	if _, _, complete := w.written(e); !known && (complete && !w.trial || !isRepeatable(e) || loadsNumber(e)) {
		w.fail(v)
	}
	w.set(v, to, known)
}

// use returns a lifted expression as the new statement has it.
func (w *walker) use(e ir.Expr) ir.Expr {
	result, needs, ok := w.written(e)
	if w.meet(needs...); !ok && !w.trial {
		for ref := range ir.All[*ir.Ref](e) {
			if w.owner[ref.Var] != nil {
				if _, known := w.known[ref.Var]; !known {
					w.fail(w.owner[ref.Var])
				}
			}
		}
	}
	return result
}

func (w *walker) expr(e ir.Expr) ir.Expr {
	if e == nil {
		return nil
	}
	return w.use(w.lift(e))
}

func (w *walker) block(block *ir.Block) *ir.Block {
	if block == nil {
		return nil
	}
	result := &ir.Block{Pos: block.Pos}
	for _, s := range block.Stmts {
		if len(w.failed) > 0 { // the walk will start again
			break
		}
		result.Stmts = append(result.Stmts, w.stmt(s)...)
	}
	w.forget(declaredIn(block))
	return result
}

// forget makes the values unknown that mention variables whose scope has ended.
func (w *walker) forget(ended map[*ir.Var]bool) {
	for v, snapshot := range w.now {
		if known, ok := w.known[snapshot]; ok && known.uses(w.notFollowed(ended)) {
			w.set(v, value{}, false)
		}
	}
}

func (w *walker) notFollowed(vars map[*ir.Var]bool) map[*ir.Var]bool {
	maps.DeleteFunc(vars, func(v *ir.Var, _ bool) bool { return w.followed[v] })
	return vars
}

func (w *walker) stmt(s ir.Stmt) []ir.Stmt {
	switch s := s.(type) {
	case *ir.Block:
		return []ir.Stmt{w.block(s)}
	case *ir.Decl:
		if !w.followed[s.Var] {
			return []ir.Stmt{&ir.Decl{Pos: s.Pos, Var: s.Var, Init: w.expr(s.Init)}}
		} else if w.set(s.Var, value{}, false); s.Init != nil {
			w.assign(s.Var, w.lift(s.Init))
		}
		return nil
	case *ir.Do:
		return w.effects(s.X, s.Pos)
	case *ir.If:
		return w.branch(s)
	case *ir.Loop:
		return w.loop(s)
	case *ir.Switch:
		w.giveUp(Changed(s))
		choice := *s
		choice.Tag = w.expr(s.Tag)
		return []ir.Stmt{ir.WithBlocks(&choice, w.block)}
	}
	return []ir.Stmt{s}
}

// effects returns a statement for each part of e that still has any.
func (w *walker) effects(e ir.Expr, pos ir.Pos) []ir.Stmt {
	if pair, ok := e.(*ir.Binary); ok && pair.Op == ir.Comma {
		return append(w.effects(pair.X, pos), w.effects(pair.Y, pos)...)
	} else if e == nil {
		return nil
	}
	lifted := w.lift(e)
	if isRepeatable(lifted) && (w.hasSnapshot(lifted) || e.Type().IsIndexable()) {
		w.changed = true
		return nil
	}
	return []ir.Stmt{&ir.Do{Pos: pos, X: w.use(lifted)}}
}

func (w *walker) branch(s *ir.If) []ir.Stmt {
	result := &ir.If{Pos: s.Pos, Cond: w.expr(s.Cond)}
	before := maps.Clone(w.now)
	result.Then = w.block(s.Then)
	then := w.now
	w.now = before
	result.Else = w.block(s.Else)
	for v, snapshot := range w.now {
		if snapshot != then[v] { // even equal values may rest on what only one side tests
			w.set(v, value{}, false)
		}
	}
	return []ir.Stmt{result}
}

func loadsNumber(e ir.Expr) bool {
	return slices.ContainsFunc(ir.Accesses(e), func(a ir.Access) bool { return !a.Place.Type().IsIndexable() })
}
