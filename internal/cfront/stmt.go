package cfront

import (
	"slices"

	"loopbook/internal/cfront/lex"
	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
)

// jumps says where break and continue go: each has the number of cleanups that its target keeps, plus one,
// or 0 if it has no target.
type jumps struct{ breaks, continues int }

// compound reads a block in the present scope.
func (r *reader) compound() *ir.Block {
	first, kept := r.at, len(r.body.cleanups)
	block := &ir.Block{Pos: r.pos(first)}
	r.within("{", "}", func() {
		var region *ir.Block
		for {
			for pragma := r.Token(r.at).Pragmas; pragma != nil; pragma = pragma.Next {
				region = r.regionAfter(pragma, block, region)
			}
			if r.is("}") || r.IsEnd(r.at) {
				break
			}
			if stmts := r.blockItem(); region != nil {
				region.Stmts = append(region.Stmts, stmts...)
			} else {
				block.Stmts = append(block.Stmts, stmts...)
			}
		}
		if r.notePragmas(r.at, nil); region != nil && !r.IsEnd(r.at) {
			panic(r.unit.Errorf(region.Pos, "#pragma scop has no #pragma endscop in the same block"))
		}
	})
	if last := len(block.Stmts) - 1; last < 0 || !is[*ir.Return](block.Stmts[last]) {
		block.Stmts = append(block.Stmts, r.cleanupsFrom(kept)...)
	}
	r.body.cleanups = r.body.cleanups[:kept]
	r.spelt(block, first)
	return block
}

// regionAfter returns the scop region that is open after pragma.
func (r *reader) regionAfter(pragma *lex.Pragma, block, region *ir.Block) *ir.Block {
	pos := pragma.File.Pos(int(pragma.Start))
	switch {
	case pragma.Text == "scop" && region == nil:
		region = &ir.Block{Pos: pos, Scop: true}
		block.Stmts = append(block.Stmts, region)
		r.unit.Extents[region] = ir.Extent{File: pos.File, Start: int(pragma.Start)}
	case pragma.Text == "endscop" && region != nil:
		r.unit.Extents[region] = ir.Extent{File: pos.File, Start: r.unit.Extents[region].Start, End: int(pragma.Stop)}
		region.End, region = pos, nil
	case pragma.Text == "scop" || pragma.Text == "endscop":
		panic(r.unit.Errorf(pos, "#pragma scop and #pragma endscop must come in pairs, in one block"))
	}
	return region
}

func (r *reader) blockItem() (stmts []ir.Stmt) {
	if r.body.scanning {
		r.scanStatement()
		return nil
	}
	return r.statement()
}

// controlled reads the statement that a loop or an if controls.
func (r *reader) controlled() *ir.Block {
	first, kept := r.at, len(r.body.cleanups)
	for pragma := r.Token(first).Pragmas; pragma != nil; pragma = pragma.Next {
		if pragma.Text == "scop" || pragma.Text == "endscop" {
			r.fail(first, "#pragma scop and #pragma endscop must come in pairs, in one block")
		}
	}
	r.openScope()
	stmts := append(r.blockItem(), r.cleanupsFrom(kept)...)
	r.closeScope()
	if r.body.cleanups = r.body.cleanups[:kept]; len(stmts) == 0 {
		return &ir.Block{Pos: r.pos(first)}
	}
	if block, ok := stmts[0].(*ir.Block); ok && len(stmts) == 1 {
		return block
	}
	block := &ir.Block{Pos: stmts[0].Position(), Stmts: stmts}
	r.spelt(block, first)
	return block
}

func (r *reader) statement() []ir.Stmt {
	r.descend()
	defer r.ascend()
	r.checkInterrupt()
	first, conditional := r.at, r.conditional
	r.conditional, r.body.statement = false, first
	var own []ir.Stmt
	var a attributes
	if !r.startsAttributedDeclaration() {
		r.attributes(&a)
	}
	stmts := r.withTemporaries(func() []ir.Stmt {
		own = r.bareStatement()
		return append([]ir.Stmt{}, own...)
	})
	r.conditional = conditional
	for _, s := range own {
		if _, known := r.unit.Extents[s]; len(own) == 1 && !is[*ir.Label](s) || is[*ir.Decl](s) && !known {
			r.spelt(s, first)
		}
	}
	r.applyPragmas(first, own, a.unroll)
	return stmts
}

func (r *reader) startsAttributedDeclaration() bool {
	return r.AfterAttributes(r.at) > r.at && r.startsDeclaration()
}

func (r *reader) bareStatement() []ir.Stmt {
	if r.Token(r.at).Kind != lex.Word {
		switch r.peek() {
		case "{":
			r.openScope()
			defer r.closeScope()
			return []ir.Stmt{r.compound()}
		case ";":
			r.at++
			return nil
		case "if":
			return r.scoped(r.ifStatement)
		case "switch":
			return r.scoped(r.switchStatement)
		case "for", "while", "do":
			return r.scoped(r.loop)
		case "break", "continue", "goto":
			return r.jump()
		case "return":
			return r.returnStatement()
		case "asm":
			return r.assembly()
		case "try":
			return r.tryBlock()
		case "__label__":
			r.fail(r.at, "local labels are not supported")
		case "case", "default":
			r.fail(r.at, "a case must stand directly in the block of its switch")
		}
	} else if r.At(r.at+1) == ":" {
		return r.labelled()
	}
	if r.startsDeclaration() {
		return r.declaration(nil)
	}
	stmts := r.expressionStatements()
	r.expect(";")
	return stmts
}

// scoped reads a statement whose head may declare variables. All but its last are such declarations.
func (r *reader) scoped(read func() []ir.Stmt) []ir.Stmt {
	first, kept := r.at, len(r.body.cleanups)
	r.openScope()
	stmts := read()
	r.closeScope()
	if len(stmts) > 0 {
		r.spelt(stmts[len(stmts)-1], first)
	}
	stmts = append(stmts, r.cleanupsFrom(kept)...)
	if r.body.cleanups = r.body.cleanups[:kept]; len(stmts) > 1 {
		return []ir.Stmt{&ir.Block{Pos: r.pos(first), Stmts: stmts}}
	}
	return stmts
}

func (r *reader) labelled() []ir.Stmt {
	label := &ir.Label{Pos: r.pos(r.at), Name: r.next()}
	if r.body.labels == nil {
		r.body.labels = map[string]bool{}
	}
	if r.body.labels[label.Name], r.at = true, r.at+1; r.is("}") {
		return []ir.Stmt{label}
	}
	return append([]ir.Stmt{label}, r.statement()...)
}

// tryBlock leaves out the handlers, since a throw stops the program.
func (r *reader) tryBlock() []ir.Stmt {
	end := r.AfterStatement(r.at)
	r.at++
	stmts := r.statement()
	r.at = end
	return stmts
}

// expressionStatements reads an expression whose value is not used, as one statement for each side of a comma.
func (r *reader) expressionStatements() (stmts []ir.Stmt) {
	for more := true; more; more = r.accept(",") {
		first := r.at
		if r.is("(") && r.At(first+1) == "{" && r.At(r.After(first)) == ";" {
			r.within("(", ")", func() { stmts = append(stmts, r.statement()...) })
			continue
		}
		part := r.effects(r.assignment())
		if len(part) == 1 {
			r.spelt(part[0], first)
		}
		stmts, r.conditional = append(stmts, part...), true
	}
	return stmts
}

func (r *reader) effects(v value) []ir.Stmt {
	if v.x == nil {
		return nil
	}
	return r.effectsOf(r.discarded(v))
}

func (r *reader) effectsOf(x ir.Expr) []ir.Stmt {
	switch x := x.(type) {
	case *ir.Cast:
		if x.T == ir.Void {
			return r.effectsOf(x.X)
		}
	case *ir.Binary:
		if x.Op == ir.Comma {
			return append(r.effectsOf(x.X), r.effectsOf(x.Y)...)
		}
	case *ir.Ref, *ir.Int, *ir.Float, *ir.String:
		return nil
	case *ir.Call:
		if barrier := asBarrier(x); barrier != nil {
			r.body.barrier = x
			return []ir.Stmt{barrier}
		}
	}
	if !ir.HasEffects(x) && (r.CPlusPlus && x.Type().Kind == ir.StructKind || !ir.Contains(x, func(n ir.Node) bool { return is[*ir.Index](n) && referenceIn(n) == nil })) {
		return nil
	}
	return []ir.Stmt{&ir.Do{Pos: x.Position(), X: x}}
}

func asBarrier(call *ir.Call) *ir.Barrier {
	const globalFence = 2
	if !call.Builtin().Is(builtin.Barrier) || call.T != ir.Void {
		return nil
	}
	barrier := &ir.Barrier{Pos: call.Pos, Global: true}
	if len(call.Args) > 0 {
		flags, known := ir.ConstInt(call.Args[0])
		barrier.Global = !known || flags&globalFence != 0
	}
	return barrier
}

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
