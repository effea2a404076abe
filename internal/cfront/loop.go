package cfront

import "loopbook/internal/ir"

func (r *reader) loop() []ir.Stmt {
	at := r.at
	loop := &ir.Loop{Pos: r.pos(at)}
	var before []ir.Stmt
	condition := func() {
		loop.Cond = r.tolerated(func() value { return rvalue(r.condition(r.sometimes(r.expression), at), boolType) }).x
	}
	switch r.next() {
	case "do":
		loop.BodyFirst, loop.Body = true, r.loopBody(nil)
		r.expect("while")
		r.within("(", ")", condition)
		r.expect(";")
		if isMacroWrapper(loop) {
			return []ir.Stmt{loop.Body}
		}
		return []ir.Stmt{loop}
	case "while":
		if r.CPlusPlus && r.At(r.at+1) != ")" && r.isTypeName(r.at+1) {
			return r.declaringLoop(loop)
		}
		r.within("(", ")", condition)
	default:
		if open := r.at; r.CPlusPlus && r.is("(") {
			if first := r.findOutside(open+1, r.Partner(open), ";"); r.findOutside(max(first, open)+1, r.Partner(open), ";") < 0 &&
				(first < 0 || r.findOutside(first, r.Partner(open), ":") >= 0) {
				if r.at++; first >= 0 {
					before = r.statement()
				}
				return append(before, r.rangeLoop(loop, r.Partner(open))...)
			}
		}
		r.within("(", ")", func() {
			if before = r.loopInit(loop); !r.is(";") {
				condition()
			}
			if r.expect(";"); !r.is(")") {
				loop.Post = r.discarded(r.sometimes(r.expression))
			}
		})
	}
	loop.Body = r.loopBody(nil)
	return append(before, loop)
}

// declaringLoop reads while (T x = ...), whose variable is new on each pass.
func (r *reader) declaringLoop(loop *ir.Loop) []ir.Stmt {
	loop.Body = r.loopBody(func() []ir.Stmt {
		at, leave := r.at, &ir.If{Pos: loop.Pos, Then: ir.NewBlock(&ir.Break{Pos: loop.Pos})}
		return append(r.head(func(v func() value) { leave.Cond = ir.NewUnary(ir.Not, r.condition(v(), at)) }), leave)
	})
	return []ir.Stmt{loop}
}

// loopInit reads the first part of a for's head, and returns what cannot stand there in the tree.
func (r *reader) loopInit(loop *ir.Loop) []ir.Stmt {
	first := r.at
	var stmts []ir.Stmt
	switch {
	case r.accept(";"):
	case r.startsDeclaration():
		stmts = r.declaration(nil)
	default:
		stmts = r.expressionStatements()
		r.expect(";")
	}
	for _, s := range stmts {
		decl, isDecl := s.(*ir.Decl)
		if isDecl != ir.Is[*ir.Decl](stmts[0]) || !isDecl && !ir.Is[*ir.Do](s) || isDecl && r.temporaries[decl.Var] {
			return stmts
		}
		if isDecl {
			r.spelt(s, first)
		}
	}
	loop.Init = stmts
	return nil
}

// loopBody reads the body of a loop, which starts with the statements of first.
func (r *reader) loopBody(first func() []ir.Stmt) *ir.Block {
	outer, kept := r.body.jumps, len(r.body.cleanups)
	r.body.jumps = jumps{kept + 1, kept + 1}
	defer func() { r.body.jumps = outer }()
	if first == nil {
		return r.controlled()
	}
	r.openScope()
	defer r.closeScope()
	stmts := r.withTemporaries(first)
	body := r.controlled()
	body.Stmts = append(append(stmts, body.Stmts...), r.cleanupsFrom(kept)...)
	r.body.cleanups = r.body.cleanups[:kept]
	return body
}

// isMacroWrapper recognises do { ... } while (0), which is a block unless something jumps out of it.
func isMacroWrapper(loop *ir.Loop) bool {
	return isZero(loop.Cond) && !ir.Contains(loop.Body, func(n ir.Node) bool { return ir.Is[*ir.Break](n) || ir.Is[*ir.Continue](n) })
}

// rangeLoop reads T x : range, which ends at the token closer, and the body. A loop over an array or a
// bundled container counts its elements.
func (r *reader) rangeLoop(loop *ir.Loop, closer int) []ir.Stmt {
	variable := r.at
	colon := r.findOutside(variable, closer, ":")
	if colon < 0 {
		r.at = closer
		r.unexpected("';'")
	}
	var whole value
	before := r.withTemporaries(func() (stmts []ir.Stmt) {
		r.at = colon + 1
		whole = r.clause()
		if r.expect(")"); whole.category == lvalue && isSteadyPlace(whole.x) {
			return nil
		}
		t := autoType
		if whole.category != prvalue {
			t = referenceTo(autoType, true)
		}
		stmts, whole = r.hidden("range", t, whole, colon)
		return stmts
	})
	var element func() value
	if count := r.elementCount(whole, colon); count != nil {
		i := &ir.Var{Pos: loop.Pos, Name: "index", Type: count.Type()}
		loop.Init = []ir.Stmt{ir.Declare(i, ir.NewInt(0))}
		loop.Cond, loop.Post = ir.NewBinary(ir.Lt, ir.Placed(ir.NewRef(i), loop.Pos), count), ir.NewAssign(ir.Add, ir.Placed(ir.NewRef(i), loop.Pos), ir.NewInt(1))
		element = func() value { return r.indexOperator(whole, rvalue(ir.NewRef(i), r.typeOfTree(i.Type)), colon) }
	} else {
		first, position := r.hidden("position", autoType, r.rangeEnd("begin", whole, colon), colon)
		last, end := r.hidden("end", autoType, r.rangeEnd("end", whole, colon), colon)
		before = append(append(before, r.body.hoisted...), append(first, last...)...)
		r.body.hoisted = nil
		loop.Cond = r.condition(r.operate("!=", position, end, colon), colon)
		loop.Post = r.discarded(r.increment("++", position, false, colon))
		before, r.body.hoisted = append(before, r.body.hoisted...), nil
		element = func() value { return r.prefix("*", position, colon) }
	}
	loop.Body = r.loopBody(func() (stmts []ir.Stmt) {
		r.visit(variable, r.scope, func() { stmts = r.rangeVariable(element(), colon) })
		return stmts
	})
	return append(before, loop)
}

// isSteadyPlace reports whether x is the same object whenever it is evaluated within a loop.
func isSteadyPlace(x ir.Expr) bool {
	return holder(x) != nil && !ir.Contains(x, func(element *ir.Index) bool { return !isNumber(element.Index) })
}

// hidden declares a variable that the source does not name.
func (r *reader) hidden(name string, t qtype, v value, at int) ([]ir.Stmt, value) {
	r.openScope()
	defer r.closeScope()
	stmts := r.localVariable(&specifiers{}, &declared{qtype: t, name: name, at: at}, func() initializer {
		return initializer{args: []value{v}, given: true, at: at}
	})
	return stmts, r.variableValue(r.scope.symbols[name], at)
}

func (r *reader) elementCount(whole value, at int) ir.Expr {
	if whole.t.kind == arrayKind && !whole.t.isUnsized() {
		extents, _ := whole.t.low.Dims()
		return extents[0]
	}
	if c := whole.t.class; c != nil && c.bundled && r.member(c.scope, "operator[]") != nil && r.member(c.scope, "data") != nil {
		return r.load(r.rangeEnd("size", whole, at), at)
	}
	return nil
}

func (r *reader) rangeEnd(name string, whole value, at int) value {
	if whole.t.kind != classKind {
		r.fail(at, "a %s is not a range", whole.t.plain())
	}
	if sym := r.member(whole.t.class.scope, name); sym != nil {
		return r.callNamed(&callee{text: name, at: at, functions: sym.functions, object: &whole, err: sym.err}, nil)
	}
	return r.callNamed(&callee{text: name, at: at}, []value{whole})
}

// rangeVariable declares the variable of a range loop. A reference is only another name for the element, so
// that analyses see the subscript.
func (r *reader) rangeVariable(element value, colon int) []ir.Stmt {
	read := func() initializer { return initializer{args: []value{element}, given: true, at: colon} }
	s := r.specifiers(-1)
	if r.is("[") || r.At(r.at+1) == "[" {
		return r.structuredBinding(s, read)
	}
	d := r.declarator(s, concrete)
	read = r.settle(s, d, read)
	if subscript, ok := element.x.(*ir.Index); ok && d.kind == referenceKind && alike(d.elem, element.t) && ir.Is[*ir.Ref](ir.Unconverted(subscript.Index)) && !ir.HasEffects(subscript) {
		element.t, element.declared = d.elem, d.qtype
		r.scope.define(d.name, &symbol{at: d.at, alias: &element, owner: r.body})
		return nil
	}
	return r.localVariable(s, d, read)
}
