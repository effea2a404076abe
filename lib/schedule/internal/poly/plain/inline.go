package plain

import (
	"maps"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
)

// inliner writes small helpers out in their caller. One that only computes a value becomes an
// expression. Any other is inlined where its call is a whole statement, or the whole right side of one.
type inliner struct {
	unit   *ir.Unit
	caller *ir.Func
	open   []*ir.Func // being inlined
	inLoop bool       // elsewhere a helper gains nothing from its caller
}

const maxInlineDepth = 4

func (in inliner) within(f *ir.Func) inliner {
	in.open = append(slices.Clip(in.open), f)
	return in
}

// accepts reports whether the body of a call's function would mean the same in the caller.
func (in inliner) accepts(call *ir.Call) bool {
	f := call.Func
	if f == nil || f == in.caller || len(in.open) == maxInlineDepth || slices.Contains(in.open, f) || len(f.Params) != len(call.Args) || !IsSmall(f.Body) {
		return false
	}
	_, weak := f.Attribute("weak")
	_, noInline := f.Attribute("noinline")
	if weak || noInline && !IsPure(call) || call.T.IsFloat() && IsPure(call) || ForeignPragma(in.unit, f.Body) != nil ||
		slices.ContainsFunc(f.Params, func(v *ir.Var) bool { return v.Type.IsIndexable() && v.Type.Elem.Size() < 0 }) {
		return false
	}
	later := !f.Library && f.File == in.caller.File && f.Line > in.caller.Line // what it names may not be declared yet
	return !ir.Contains(f.Body, func(n ir.Node) bool {
		switch n := n.(type) {
		case *ir.Ref:
			return n.Var.Space != ir.Private && (later || MayBeHidden(in.caller, n.Var))
		case *ir.Decl:
			return n.Var.Space != ir.Private || n.Var.Type.Size() < 0
		case *ir.Member, *ir.Call:
			return later
		}
		return ir.Is[*ir.Goto](n) || ir.Is[*ir.Label](n)
	})
}

func (in inliner) block(block *ir.Block) *ir.Block {
	result := &ir.Block{Pos: block.Pos}
	for _, s := range block.Stmts {
		result.Stmts = append(result.Stmts, in.stmt(s)...)
	}
	return result
}

func (in inliner) stmt(s ir.Stmt) []ir.Stmt {
	in.inLoop = in.inLoop || ir.Is[*ir.Loop](s)
	switch s := ir.WithBlocks(s, in.block).(type) {
	case *ir.Loop:
		header := *s
		header.Body = &ir.Block{}
		loop := in.expressions().OnStmt(&header).(*ir.Loop)
		loop.Body = s.Body
		return []ir.Stmt{loop}
	case *ir.If:
		var asserts []ir.Stmt
		s.Cond, asserts = withoutAsserts(in.expressions().OnExpr(s.Cond))
		return append(asserts, s)
	case *ir.Decl:
		if s.Init == nil {
			return []ir.Stmt{s}
		}
		return in.simple(s.Init, func(init ir.Expr) ir.Stmt { return &ir.Decl{Pos: s.Pos, Var: s.Var, Init: init} })
	case *ir.Do:
		return in.simple(s.X, func(x ir.Expr) ir.Stmt { return &ir.Do{Pos: s.Pos, X: x} })
	default:
		return []ir.Stmt{s}
	}
}

// simple inlines the calls in the one expression of a statement, which rebuild makes anew.
func (in inliner) simple(e ir.Expr, rebuild func(ir.Expr) ir.Stmt) []ir.Stmt {
	if IsAssert(e) {
		return []ir.Stmt{rebuild(in.expressions().OnExpr(e))}
	}
	e, stmts := withoutAsserts(in.expressions().OnExpr(e))
	call, ok := e.(*ir.Call)
	if assign, assigns := e.(*ir.Assign); assigns && isRepeatable(assign.Target) {
		call, ok = assign.Value.(*ir.Call)
	}
	if !ok || !in.inLoop || !in.accepts(call) || slices.ContainsFunc(call.Args, func(arg ir.Expr) bool { return !isRepeatable(arg) }) {
		return append(stmts, rebuild(e))
	}
	body, value, ok := in.body(call)
	switch {
	case !ok:
		return append(stmts, rebuild(e))
	case value == nil:
		return append(stmts, body...)
	case e == call:
		return slices.Concat(stmts, body, []ir.Stmt{rebuild(value)})
	}
	assign := *e.(*ir.Assign)
	assign.Value = value
	return slices.Concat(stmts, body, []ir.Stmt{rebuild(&assign)})
}

// body returns the statements of a call, on variables of their own, and what it returns after them.
func (in inliner) body(call *ir.Call) (stmts []ir.Stmt, value ir.Expr, ok bool) {
	f, own := call.Func, map[*ir.Var]ir.Expr{}
	body := localizedBlock(f, f.Body)
	for i, param := range f.Params {
		arg := call.Args[i]
		if param.Type.Kind == ir.StructKind { // a copy would hide where its fields come from
			if own[param] = arg; Changed(body)[param] || Escapes(f, param) || writesFieldsOf(body, param.Type) {
				return nil, nil, false
			}
			continue
		}
		v := &ir.Var{Pos: call.Pos, Name: param.Name, Type: ir.Decayed(ir.NewRef(param)).Type()}
		own[param], stmts = ir.NewRef(v), append(stmts, ir.Declare(v, arg))
	}
	for decl := range ir.All[*ir.Decl](body) {
		own[decl.Var] = ir.NewRef(twin(decl.Var, decl.Var.Pos))
	}
	rest := ir.Substitute(own).OnBlock(body).Stmts
	if f.Result == ir.Void {
		rest = withoutExits(rest, ir.Is[*ir.Return])
	} else if len(rest) > 0 && ir.Is[*ir.Return](rest[len(rest)-1]) {
		rest, value = rest[:len(rest)-1], SpelledOut(rest[len(rest)-1].(*ir.Return).Value)
	}
	if ir.Contains(ir.NewBlock(rest...), ir.Is[*ir.Return]) || f.Result != ir.Void && value == nil {
		return nil, nil, false
	}
	return append(stmts, in.within(f).block(ir.NewBlock(rest...)).Stmts...), value, true
}

// writesFieldsOf reports whether n assigns a struct of type t, or a part of one.
func writesFieldsOf(n ir.Node, t *ir.Type) bool {
	return ir.Contains(n, func(n ir.Node) bool {
		assign, ok := n.(*ir.Assign)
		if !ok {
			return false
		}
		member, ok := assign.Target.(*ir.Member)
		return assign.T.Kind == ir.StructKind || ok && member.X.Type() == t
	})
}

// expressions replaces the calls of helpers that only compute a value.
func (in inliner) expressions() ir.Rewriter {
	return ir.Rewriter{Expr: func(e ir.Expr) ir.Expr {
		call, ok := e.(*ir.Call)
		if !ok || call.T == ir.Void || !in.accepts(call) {
			return e
		}
		known, stepped := values{}, map[*ir.Var]ir.Expr{}
		for i, param := range call.Func.Params {
			if known[param] = SpelledOut(call.Args[i]); !isRepeatable(call.Args[i]) {
				own := twin(param, param.Pos)
				stepped[own], known[param] = known[param], ir.NewRef(own)
			}
		}
		if ir.Contains(call.Func.Body, func(address *ir.Address) bool { return ir.Holder(address.X) != nil }) {
			return e
		}
		if value := in.within(call.Func).result(call.Func.Body.Stmts, known); value != nil && IsSmall(value) && stepsOnce(value, stepped) {
			return ir.Substitute(stepped).OnExpr(value)
		}
		return e
	}}
}

// stepsOnce reports whether an argument such as k++ may stand for its variable in e. That must be used once,
// in any case, and nothing else there may see the step.
func stepsOnce(e ir.Expr, args map[*ir.Var]ir.Expr) bool {
	for v, arg := range args {
		step, ok := ir.Uncast(arg).(*ir.Assign)
		uses := slices.DeleteFunc(slices.Collect(ir.All[*ir.Ref](e)), func(ref *ir.Ref) bool { return ref.Var != v })
		if !ok || len(args) > 1 || len(uses) != 1 || !ir.Is[*ir.Int](step.Value) || ir.VarOf(step.Target) == nil || ir.Uses(e, ir.VarOf(step.Target)) ||
			ir.VarOf(step.Target).Space != ir.Private || ir.Has[*ir.Select](e) || ir.Contains(e, func(pair *ir.Binary) bool { return pair.Op >= ir.And && pair.Op <= ir.Max }) {
			return false
		}
	}
	return true
}

// values holds what the variables of a helper are, in terms of its arguments. One that is not yet set is nil.
type values map[*ir.Var]ir.Expr

// value returns e in terms of the arguments, or nil if it has effects.
func (in inliner) value(e ir.Expr, known values) ir.Expr {
	unset := ir.Contains(e, func(ref *ir.Ref) bool { return ref.Var.Space == ir.Private && known[ref.Var] == nil })
	e = SpelledOut(in.expressions().OnExpr(ir.Substitute(known).OnExpr(e)))
	if unset || !IsSmall(e) {
		return nil
	}
	if bare, _ := withoutAsserts(e); !isRepeatable(bare) {
		return nil
	}
	return e
}

// result returns what stmts return, or nil if they do more than compute it. An assert stays in the
// expression, as the left side of a comma.
func (in inliner) result(stmts []ir.Stmt, known values) ir.Expr {
	for i, s := range stmts {
		rest := stmts[i+1:]
		if exit, ok := s.(*ir.Return); ok {
			return in.value(exit.Value, known)
		} else if block, ok := s.(*ir.Block); ok {
			return in.result(slices.Concat(block.Stmts, rest), known)
		} else if do, ok := s.(*ir.Do); ok && IsAssert(do.X) {
			check := *do.X.(*ir.Call)
			check.Args = []ir.Expr{in.value(check.Args[0], known)}
			if value := in.result(rest, known); value != nil && check.Args[0] != nil {
				return ir.NewBinary(ir.Comma, &check, value)
			}
			return nil
		} else if branch, ok := s.(*ir.If); ok && ir.Contains(branch, ir.Is[*ir.Return]) {
			return in.either(branch, rest, known)
		} else if !in.run(s, known) {
			return nil
		}
	}
	return nil
}

func (in inliner) either(branch *ir.If, rest []ir.Stmt, known values) ir.Expr {
	cond, then := in.value(branch.Cond, known), in.result(slices.Concat(branch.Then.Stmts, rest), maps.Clone(known))
	if cond == nil || then == nil || !IsSmall(then) {
		return nil
	}
	otherwise := in.result(slices.Concat(elseOf(branch), rest), known)
	if otherwise == nil {
		return nil
	}
	return ir.NewSelect(cond, then, otherwise)
}

// run updates known for a statement that only sets the helper's own scalars, or fails.
func (in inliner) run(s ir.Stmt, known values) bool {
	set := func(v *ir.Var, e ir.Expr) bool {
		if v == nil || v.Space != ir.Private || !v.Type.IsNumber() && v.Type.Kind != ir.PointerKind {
			return false
		}
		known[v] = in.value(e, known)
		return known[v] != nil && isRepeatable(known[v]) // an assert would be lost with an unused value
	}
	switch s := s.(type) {
	case *ir.Decl:
		return s.Init == nil || set(s.Var, s.Init)
	case *ir.Do:
		assign, ok := s.X.(*ir.Assign)
		if ok && assign.Op != ir.NoOp {
			return set(ir.VarOf(assign.Target), ir.Convert(ir.NewBinary(assign.Op, assign.Target, assign.Value), assign.T))
		}
		return ok && set(ir.VarOf(assign.Target), assign.Value)
	case *ir.Block:
		return !slices.ContainsFunc(s.Stmts, func(s ir.Stmt) bool { return !in.run(s, known) })
	case *ir.If:
		cond, then := in.value(s.Cond, known), maps.Clone(known)
		if cond == nil || !isRepeatable(cond) || !in.run(s.Then, then) || !in.run(ir.NewBlock(elseOf(s)...), known) {
			return false
		}
		for v, otherwise := range known {
			if known[v] = then[v]; otherwise == nil {
				known[v] = nil
			} else if then[v] != nil && then[v] != otherwise {
				known[v] = SpelledOut(ir.Convert(ir.NewSelect(cond, then[v], otherwise), v.Type))
			}
		}
		return true
	}
	return false
}

func elseOf(branch *ir.If) []ir.Stmt {
	if branch.Else == nil {
		return nil
	}
	return branch.Else.Stmts
}

// IsAssert reports whether e is a call of assert.
func IsAssert(e ir.Expr) bool {
	call, ok := e.(*ir.Call)
	return ok && call.Builtin().Is(builtin.Assert) && len(call.Args) == 1
}

// withoutAsserts takes the asserts of inlined helpers out of e, as statements to put before it.
func withoutAsserts(e ir.Expr) (ir.Expr, []ir.Stmt) {
	checked := func(e ir.Expr) (*ir.Binary, bool) {
		pair, ok := e.(*ir.Binary)
		return pair, ok && pair.Op == ir.Comma && IsAssert(pair.X)
	}
	bare := ir.Rewriter{Expr: func(e ir.Expr) ir.Expr {
		if pair, ok := checked(e); ok {
			return pair.Y
		}
		return e
	}}
	asserts := Traced(e, func(e ir.Expr) []ir.Stmt {
		if IsAssert(e) {
			return []ir.Stmt{&ir.Do{Pos: e.Position(), X: e}}
		}
		return nil
	})
	if len(asserts) == 0 || ir.Contains(e, func(n ir.Node) bool { return n != e && ir.Is[*ir.Assign](n) }) {
		return e, nil
	}
	return bare.OnExpr(e), bare.OnBlock(ir.NewBlock(asserts...)).Stmts
}

// Traced returns what note makes of each part of e, under the conditions on which that part is evaluated.
func Traced(e ir.Expr, note func(ir.Expr) []ir.Stmt) []ir.Stmt {
	var stmts []ir.Stmt
	under := func(cond, part ir.Expr) {
		if inner := Traced(part, note); len(inner) > 0 {
			stmts = append(stmts, &ir.If{Pos: cond.Position(), Cond: cond, Then: ir.NewBlock(inner...)})
		}
	}
	if choice, ok := e.(*ir.Select); ok {
		stmts = Traced(choice.Cond, note)
		under(choice.Cond, choice.Then)
		under(ir.NewUnary(ir.Not, choice.Cond), choice.Else)
	} else if pair, ok := e.(*ir.Binary); ok && pair.Op == ir.And {
		stmts = Traced(pair.X, note)
		under(pair.X, pair.Y)
	} else if ok && pair.Op == ir.Or {
		stmts = Traced(pair.X, note)
		under(ir.NewUnary(ir.Not, pair.X), pair.Y)
	} else {
		ir.EachChild(e, func(part ir.Node) { stmts = append(stmts, Traced(part.(ir.Expr), note)...) })
	}
	return append(stmts, note(e)...)
}
