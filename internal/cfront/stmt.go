package cfront

import (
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
	if last := len(block.Stmts) - 1; last < 0 || !ir.Is[*ir.Return](block.Stmts[last]) {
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
		if _, known := r.unit.Extents[s]; len(own) == 1 && !ir.Is[*ir.Label](s) || ir.Is[*ir.Decl](s) && !known {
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
	if !ir.HasEffects(x) && (r.CPlusPlus && x.Type().Kind == ir.StructKind || !ir.Contains(x, func(n ir.Node) bool { return ir.Is[*ir.Index](n) && referenceIn(n) == nil })) {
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
