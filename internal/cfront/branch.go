package cfront

import (
	"loopbook/internal/ir"
)

// head reads the parentheses of an if or a switch, and returns the declarations in them.
func (r *reader) head(read func(v func() value)) (stmts []ir.Stmt) {
	r.within("(", ")", func() {
		if r.CPlusPlus && r.findOutside(r.at, r.Partner(r.at-1), ";") >= 0 {
			stmts = r.statement()
		}
		stmts = append(stmts, r.withTemporaries(func() (declared []ir.Stmt) {
			if !r.CPlusPlus || !r.startsDeclaration() {
				read(r.expression)
				return nil
			}
			s := r.specifiers(-1)
			d := r.declarator(s, concrete)
			declared = r.localVariable(s, d, r.initializerAt)
			read(func() value { return r.variableValue(r.scope.symbols[d.name], d.at) })
			return declared
		})...)
	})
	return stmts
}

func (r *reader) ifStatement() []ir.Stmt {
	at := r.at
	r.at++
	isConstant := r.accept("constexpr")
	branch := &ir.If{Pos: r.pos(at)}
	stmts := r.head(func(v func() value) {
		read := func() ir.Expr { return r.condition(v(), at) }
		if isConstant {
			branch.Cond = r.constantOf(func() ir.Expr { return ir.Coerce(read(), ir.Bool) })
		} else {
			branch.Cond = r.tolerated(func() value { return rvalue(read(), boolType) }).x
		}
	})
	side := func(discarded bool) *ir.Block {
		if isConstant && discarded {
			r.at = r.AfterStatement(r.at)
			return nil
		}
		return r.controlled()
	}
	if branch.Then = side(isZero(branch.Cond)); r.accept("else") {
		branch.Else = side(!isZero(branch.Cond))
	}
	switch {
	case !isConstant:
		return append(stmts, branch)
	case branch.Then != nil:
		return append(stmts, branch.Then)
	case branch.Else != nil:
		return append(stmts, branch.Else)
	default:
		return stmts
	}
}

func (r *reader) switchStatement() []ir.Stmt {
	at := r.at
	r.at++
	choice := &ir.Switch{Pos: r.pos(at)}
	stmts := r.head(func(v func() value) {
		tag := r.integer(v(), at)
		choice.Tag = ir.Coerce(tag, ir.Promoted(tag.Type()))
	})
	outer := r.body.jumps
	r.body.jumps.breaks = len(r.body.cleanups) + 1
	item := func() {
		r.caseLabels(choice)
		if r.is("}") {
			return
		}
		own := r.blockItem()
		if len(r.body.cleanups) >= r.body.jumps.breaks {
			r.failWithHint(at, "Put braces around the case.", "a variable with a destructor cannot stand directly in a switch")
		}
		if len(choice.Cases) > 0 {
			body := choice.Cases[len(choice.Cases)-1].Body
			body.Stmts = append(body.Stmts, own...)
			return
		}
		for _, s := range own { // only what is declared before the first case counts
			if decl, ok := s.(*ir.Decl); ok {
				stmts = append(stmts, &ir.Decl{Pos: decl.Pos, Var: decl.Var})
			}
		}
	}
	if r.is("{") {
		r.within("{", "}", func() {
			for !r.is("}") && !r.IsEnd(r.at) {
				item()
			}
		})
	} else {
		item()
	}
	r.body.jumps = outer
	return append(stmts, choice)
}

func (r *reader) caseLabels(choice *ir.Switch) {
	const longestRange = 1024
	for r.is("case") || r.is("default") {
		at := r.at
		var first, last int64
		isDefault := r.next() == "default"
		if !isDefault {
			if first = r.integerConstant(); r.accept("...") {
				last = r.integerConstant() - first
			}
		}
		if r.expect(":"); last > longestRange {
			r.fail(at, "a range may have %d cases", longestRange)
		}
		for i := range last + 1 {
			choice.Cases = append(choice.Cases, ir.Case{Value: choice.Tag.Type().Wrap(first + i), Default: isDefault, Body: &ir.Block{Pos: r.pos(at)}})
		}
	}
}

func (r *reader) jump() []ir.Stmt {
	at := r.at
	word := r.next()
	var jump ir.Stmt
	kept := 0
	switch word {
	case "goto":
		if !r.IsName(r.at) || len(r.body.cleanups) > 0 {
			r.fail(at, "a goto needs a label, and no variable with a destructor in scope")
		}
		r.body.gotos = append(r.body.gotos, r.at)
		jump, kept = &ir.Goto{Pos: r.pos(at), Label: r.next()}, 1
	case "break":
		jump, kept = &ir.Break{Pos: r.pos(at)}, r.body.jumps.breaks
	default:
		jump, kept = &ir.Continue{Pos: r.pos(at)}, r.body.jumps.continues
	}
	if r.expect(";"); kept == 0 {
		r.fail(at, "this %s has nowhere to go", word)
	}
	return append(r.cleanupsFrom(kept-1), jump)
}

func (r *reader) returnStatement() (stmts []ir.Stmt) {
	at, f := r.at, r.body.function
	r.at++
	result := &ir.Return{Pos: r.pos(at)}
	r.body.returned = nothing().x
	switch {
	case f == nil:
		r.fail(at, "this return has nowhere to go")
	case !r.is(";"):
		stmts = r.returnValue(f, result, at)
	case isDependent(f.result):
		f.setResult(voidType)
	case f.result.kind != voidKind:
		r.fail(at, "%s must return a %s", f.Name, f.result)
	}
	r.expect(";")
	if cleanups := r.cleanupsFrom(0); len(cleanups) > 0 {
		if result.Value != nil {
			r.refuseTemporary(f.result, at)
			result.Value = r.hoistedValue(result.Value, at)
		}
		stmts = append(stmts, cleanups...)
	}
	if len(stmts) > 0 {
		return []ir.Stmt{&ir.Block{Pos: result.Pos, Stmts: append(stmts, result)}}
	}
	return []ir.Stmt{result}
}

func (r *reader) returnValue(f *function, result *ir.Return, at int) []ir.Stmt {
	var v value
	if r.is("{") {
		v = r.clause()
	} else {
		v = r.expression()
	}
	if isDependent(f.result) && v.t.kind == voidKind && v.x != nil {
		f.setResult(voidType)
	} else if isDependent(f.result) {
		f.setResult(r.inferred(f.result, v, at))
	}
	ref, isVariable := v.x.(*ir.Ref)
	switch {
	case f.result.kind == voidKind:
		return r.effects(v)
	case f.result.kind == referenceKind && f.result.elem.kind != functionKind:
		object := r.referred(v, f.result, at)
		if result.Value, r.body.returned = r.pointerToObject(object, f.result), object.x; object.category == prvalue {
			r.body.returned = nil
		}
		return nil
	case isVariable && ref.Var.Space == ir.Private && v.t.kind == classKind && alike(v.t, f.result):
		v.category = prvalue // it ends here, so it need not be copied
	}
	result.Value = r.converted(v, f.result, at)
	r.body.returned = result.Value
	return nil
}
