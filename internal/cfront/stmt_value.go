package cfront

import (
	"slices"

	"loopbook/internal/cfront/lex"
	"loopbook/internal/ir"
)

// statementExpression reads the block of GNU's ({ ... }).
func (r *reader) statementExpression() value {
	at, conditional, statement := r.at, r.conditional, r.body.statement
	var stmts []ir.Stmt
	result := nothing()
	r.openScope()
	r.within("{", "}", func() {
		for !r.is("}") {
			if r.AfterStatement(r.at) != r.Partner(at) || r.Token(r.at).Kind == lex.Keyword && r.AfterAttributes(r.at) == r.at && !r.startsValue() || r.is("{") || r.startsDeclaration() {
				stmts = append(stmts, r.statement()...)
				continue
			}
			r.conditional = false
			stmts = append(stmts, r.withTemporaries(func() []ir.Stmt {
				if result = r.expression(); result.t.kind != voidKind {
					result = r.loaded(result, at)
				}
				return nil
			})...)
			r.expect(";")
		}
	})
	r.closeScope()
	r.conditional, r.body.statement = conditional, statement
	if steps, declarations, ok := asExpression(stmts); ok {
		r.body.hoisted, result.x = append(r.body.hoisted, declarations...), sequence(steps, result.x)
		return result
	}
	if conditional {
		r.failWithHint(at, "Use a function.", "a ({ ... }) with loops or jumps is not supported where it may not be evaluated first")
	}
	r.body.hoisted = append(r.body.hoisted, stmts...)
	return result
}

func (r *reader) startsValue() bool {
	return slices.Contains([]string{"sizeof", "alignof", "true", "false", "this", "nullptr", "static_cast", "reinterpret_cast", "_Generic"}, r.peek())
}

// asExpression returns stmts as one expression, with the declarations that must come before it.
func asExpression(stmts []ir.Stmt) (x ir.Expr, declarations []ir.Stmt, ok bool) {
	branch := func(b *ir.Block) ir.Expr {
		if b == nil {
			return ir.NewInt(0)
		}
		inner, more, innerOK := asExpression(b.Stmts)
		declarations, ok = append(declarations, more...), ok && innerOK
		return sequence(inner, ir.NewInt(0))
	}
	ok = true
	for _, s := range stmts {
		switch s := s.(type) {
		case *ir.Do:
			x = sequence(x, s.X)
		case *ir.Decl:
			if s.Var.Space != ir.Private || s.Var.Type.Kind == ir.ArrayKind && (s.Init != nil || s.Var.Type.Size() < 0) {
				return nil, nil, false
			}
			if s.Var.Const, declarations = false, append(declarations, &ir.Decl{Pos: s.Pos, Var: s.Var}); s.Init != nil {
				x = sequence(x, ir.NewAssign(ir.NoOp, ir.Placed(ir.NewRef(s.Var), s.Pos), s.Init))
			}
		case *ir.If:
			x = sequence(x, ir.NewSelect(s.Cond, branch(s.Then), branch(s.Else)))
		case *ir.Block:
			x = sequence(x, branch(s))
		default:
			return nil, nil, false
		}
	}
	return x, declarations, ok
}
