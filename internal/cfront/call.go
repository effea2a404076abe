package cfront

import (
	"errors"
	"slices"

	"modernc.org/cc/v4"

	"loopbook/internal/cfront/syntax"
	"loopbook/internal/ir"
)

// calledName returns the name and arguments of a call of a plain name, and otherwise nil.
func calledName(node cc.ExpressionNode) (*cc.Token, *cc.ArgumentExpressionList) {
	call, ok := node.(*cc.PostfixExpression)
	if !ok || call.Case != cc.PostfixExpressionCall {
		return nil, nil
	}
	callee, ok := call.PostfixExpression.(*cc.PrimaryExpression)
	for ok && callee.Case == cc.PrimaryExpressionExpr {
		callee, ok = callee.ExpressionList.(*cc.PrimaryExpression)
	}
	if !ok || callee.Case != cc.PrimaryExpressionIdent {
		return nil, nil
	}
	return &callee.Token, call.ArgumentExpressionList
}

func (r *reader) call(e *cc.PostfixExpression) ir.Expr {
	token, list := calledName(e)
	if token == nil {
		r.fail(r.pos(&e.Token), "only a function's name can be called; methods and pointers to functions are not supported")
	}
	name, pos := token.SrcStr(), r.pos(token)
	switch name {
	case syntax.ScopBeginCall, syntax.ScopEndCall:
		r.fail(pos, "#pragma scop and #pragma endscop must come in pairs, in one block")
	case "__loopbook_vec_step":
		size, _ := list.AssignmentExpression.(*cc.UnaryExpression)
		t := r.measuredType(size)
		return ir.Placed(ir.NewInt(t.Size()/t.Lane().Size()), pos)
	}
	var args []ir.Expr
	for ; list != nil; list = list.ArgumentExpressionList {
		args = append(args, r.expr(list.AssignmentExpression))
	}
	call := &ir.Call{Typed: ir.Typed{Pos: pos}, Name: name, Args: args}
	sym := r.lookup(name)
	if sym != nil && sym.overloads == nil {
		r.fail(pos, "%s is not a function; pointers to functions are not supported", name)
	}
	var f *function
	if sym != nil {
		f = r.overload(sym.overloads, args, pos)
	}
	if f != nil && f.body != nil && (r.language == ir.C || f.takesExactly(args) || r.builtin(call) == nil) {
		return r.callFunction(f, call)
	}
	return r.callUndefined(sym, f, call)
}

// takesExactly reports whether f wins over a builtin of the same name that could take args too.
func (f *function) takesExactly(args []ir.Expr) bool { return fitOf(f, args) >= 2*len(args) }

// callUndefined types a call of a builtin, or of a function that has no body here.
func (r *reader) callUndefined(sym *symbol, f *function, call *ir.Call) ir.Expr {
	if why := r.tree.Skipped[call.Name]; why == nil || errors.Is(why, syntax.ErrHost) {
		if builtin := r.builtin(call); builtin != nil {
			return builtin
		}
	}
	r.missedFunction = true
	switch {
	case sym != nil && f == nil && len(sym.overloads) == 1 && len(sym.overloads[0].params) == len(call.Args):
		return r.callFunction(sym.overloads[0], call) // names the argument that does not fit
	case sym != nil && f == nil:
		r.fail(call.Pos, "%s does not take these %d arguments", call.Name, len(call.Args))
	case f == nil || r.tree.Skipped[call.Name] != nil:
		r.failUnknown(call.Name, call.Pos, "the function %s is not declared")
	}
	return r.callFunction(f, call)
}

func (r *reader) callFunction(f *function, call *ir.Call) ir.Expr {
	args := slices.Clone(call.Args)
	for i, arg := range args {
		switch {
		case i >= len(f.params):
			args[i] = defaultPromoted(arg)
		case f.params[i].Reference:
			args[i] = r.bindReference(arg, f.params[i].Type)
		default:
			args[i] = r.assigned(arg, ir.Decayed(ir.NewRef(f.params[i])).Type())
		}
	}
	typed := &ir.Call{Typed: ir.Typed{Pos: call.Pos, T: f.Result}, Name: f.Name, Args: args, Opaque: f.body == nil}
	if f.body != nil {
		if r.current == nil {
			r.fail(call.Pos, "a global cannot be initialized by calling %s", f.Name)
		}
		typed.Func = f.Func
		r.need(f)
		r.current.callees = append(r.current.callees, f)
	}
	return typed
}

// defaultPromoted converts an argument for which no parameter states a type.
func defaultPromoted(arg ir.Expr) ir.Expr {
	if arg.Type().IsFloat() {
		return ir.Coerce(arg, ir.Float64)
	}
	arg = ir.Decayed(arg)
	return ir.Coerce(arg, ir.Promoted(arg.Type()))
}
