package cfront

import (
	"strings"

	"loopbook/internal/cfront/lex"
	"loopbook/internal/cfront/ptx"
	"loopbook/internal/ir"
)

// assembly reads an asm statement.
func (r *reader) assembly() (stmts []ir.Stmt) {
	at := r.at
	if r.At(at+1) == "goto" {
		r.fail(at, "asm goto is not supported")
	}
	for r.at++; r.accept("volatile") || r.accept("inline"); {
	}
	var text string
	var operands []ptx.Operand
	r.within("(", ")", func() {
		text = r.text()
		for r.accept(":") || r.accept("::") || r.accept(",") || r.Token(r.at).Kind == lex.String { // nvcc needs no commas
			if r.is("[") {
				r.at = r.After(r.at)
			}
			if r.Token(r.at).Kind == lex.String {
				if constraint := r.text(); r.is("(") {
					operands = append(operands, ptx.Operand{Constraint: constraint, X: r.assemblyOperand(constraint)})
				}
			}
		}
	})
	r.expect(";")
	if r.Language != ir.CUDA {
		return ptx.Opaque(text, operands, r.pos(at))
	}
	return ptx.Lower(text, operands, r.pos(at))
}

func (r *reader) assemblyOperand(constraint string) ir.Expr {
	at := r.at
	v := r.parenthesized()
	switch {
	case constraint == "n":
		return r.folded(r.load(r.asScalar(v, at), at))
	case !strings.ContainsAny(constraint, "=+"):
		return r.load(r.asScalar(v, at), at)
	case v.address != nil:
		return r.materialized(v).x
	case v.category == prvalue || !isPlace(v.x):
		r.fail(at, "%s cannot be assigned to", r.shown(v))
	}
	return v.x
}
