package cfront

import (
	"slices"

	"loopbook/internal/cfront/lex"
	"loopbook/internal/cfront/outline"
	"loopbook/internal/ir"
)

// Destructors run for local variables. One that only frees memory is left out, as nothing can observe
// it, and a class with any other is refused as a temporary, a parameter or an element.

var freeingWords = outline.Set("if delete nullptr this free _mm_free cudaFree cudaFreeHost hipFree ( ) { } [ ] ; -> != == ! && ::")

func (r *reader) destructor(c *class) *function {
	all := r.methods(c, outline.Destructor)
	if len(all) == 0 || all[0].definition == nil || all[0].host {
		return nil
	}
	for i := all[0].definition.Body; i < all[0].definition.End; i++ {
		if r.At(i) == "for" && r.onlyCounts(i+1) {
			i = r.Partner(i + 1)
		}
		isName := r.IsName(i) && r.At(i+1) != "("
		clears := r.At(i) == "=" && r.At(i+2) == ";" && (r.At(i+1) == "nullptr" || r.At(i+1) == "0") && c.scope.symbols[r.At(i-1)] != nil && c.scope.symbols[r.At(i-1)].fieldOf != nil
		if !freeingWords[r.At(i)] && !isName && !clears && r.Token(i).Kind != lex.Number {
			return all[0]
		}
	}
	return nil
}

// onlyCounts reports whether the head of a loop is (T i = ...; ...; i++), with no call and no other effect.
func (r *reader) onlyCounts(open int) bool {
	end := r.Partner(open)
	equals := r.findOutside(open+1, end, "=")
	if equals < open+3 || !r.IsName(equals-1) || r.Token(equals-2).Kind == lex.Punct {
		return false
	}
	for i, counter := equals+1, r.At(equals-1); i < end; i++ {
		steps := r.At(i) == "++" || r.At(i) == "--"
		if r.At(i) == "(" || isAssignment(r.At(i)) || steps && r.At(i-1) != counter && r.At(i+1) != counter {
			return false
		}
	}
	return true
}

func (r *reader) needsDestruction(t qtype) bool {
	t = t.innermost()
	return t.kind == classKind && r.anyPart(t.class, outline.Destructor, func(c *class) bool { return r.destructor(c) != nil })
}

func (r *reader) refuseTemporary(t qtype, at int) {
	if !r.unevaluated && r.needsDestruction(t) {
		r.failWithHint(at, "Put it in a variable of its own.", "the destructor of %s is only supported for local variables", t.innermost().plain())
	}
}

// destruction returns what ends the life of object, or nil.
func (r *reader) destruction(object value, at int) (x ir.Expr) {
	if !r.needsDestruction(object.t) {
		return nil
	}
	if object.t.isConst = false; object.t.kind == arrayKind {
		r.refuseTemporary(object.t, at)
	}
	if f := r.destructor(object.t.class); f != nil {
		x = r.callFunction(f, &object, nil, at).x
	}
	for _, f := range slices.Backward(object.t.class.fields) {
		if f.kind != referenceKind && r.needsDestruction(f.qtype) {
			x = sequence(x, r.destruction(r.selected(object, f, at), at))
		}
	}
	return x
}

func (r *reader) destroyLater(sym *symbol, at int) {
	if x := r.destruction(r.variableValue(sym, at), at); x != nil {
		r.body.cleanups = append(r.body.cleanups, x)
	}
}

// cleanupsFrom returns the statements that destroy the variables from the given one on.
func (r *reader) cleanupsFrom(first int) (stmts []ir.Stmt) {
	for _, x := range slices.Backward(r.body.cleanups[first:]) {
		stmts = append(stmts, r.effects(rvalue(copied(x), voidType))...)
	}
	return stmts
}

// newExpression reads new T(x), new T[n] and new (p) T(x).
func (r *reader) newExpression() value {
	at := r.at
	r.expect("new")
	var memory ir.Expr
	if r.is("(") && !r.isTypeName(r.at+1) {
		if args := r.argumentList(); len(args) == 1 && args[0].t.decayed().kind == pointerKind {
			memory = r.load(args[0], at)
		}
	}
	d := &declared{qtype: r.specifiers(-1).qtype}
	if d.ctype == nil {
		r.unexpected("a type")
	}
	r.pointerOperators(d)
	var count ir.Expr
	if r.is("[") {
		r.within("[", "]", func() { count = ir.Coerce(r.integer(r.expression(), at), ir.Uint64) })
		for r.is("[") {
			r.suffixes(d, concrete)
		}
	}
	t := d.qtype
	r.require(t, at)
	init := initializer{at: at}
	if r.is("(") || r.is("{") {
		init = r.initializerAt()
	}
	if count != nil {
		return rvalue(r.newArray(t, count, memory, init), pointerTo(t))
	}
	if t.kind == classKind && t.class.virtual && len(t.class.bases) > 0 && r.needsDestruction(t) { // it may be deleted as a base
		r.fail(at, "calls of virtual functions are not supported, and %s may need that of its destructor", t.plain())
	}
	if memory == nil {
		memory = r.allocation("malloc", at, ir.IntOf(ir.Uint64, t.low.Size()))
	}
	memory = ir.Convert(memory, pointerTo(t).low)
	if !init.given && (t.kind != classKind || !r.needsConstruction(t.class)) {
		return rvalue(memory, pointerTo(t))
	}
	pointer := ir.NewRef(r.temporary(memory.Type(), at))
	x := r.initialized(t, init)
	step := r.constructInPlace(x, dereferenced(pointer))
	if step == nil {
		step = ir.NewAssign(ir.NoOp, dereferenced(pointer), x)
	}
	return rvalue(sequence(ir.NewAssign(ir.NoOp, pointer, memory), step, copied(pointer)), pointerTo(t))
}

func (r *reader) allocation(name string, at int, args ...ir.Expr) ir.Expr {
	return ir.CallBuiltin(r.Language, name, args, r.pos(at))
}

func (r *reader) newArray(t qtype, count, memory ir.Expr, init initializer) ir.Expr {
	at, pointer, size := init.at, pointerTo(t), ir.IntOf(ir.Uint64, t.low.Size())
	if memory != nil || len(init.args) > 0 && (init.args[0].list == nil || len(init.args[0].list.items) > 0) {
		r.failWithHint(at, "Assign the elements afterwards.", "new of an array with a place or with values is not supported")
	}
	r.refuseTemporary(t, at)
	allocate := func(count ir.Expr) ir.Expr {
		if init.given {
			return ir.Convert(r.allocation("calloc", at, count, size), pointer.low)
		}
		return ir.Convert(r.allocation("malloc", at, ir.NewBinary(ir.Mul, count, size)), pointer.low)
	}
	if elem := t.innermost(); elem.kind != classKind || !r.needsConstruction(elem.class) {
		return allocate(count)
	}
	f := r.synthesize("new_"+ir.Identifier(t.String()), pointer, at)
	n, first := &ir.Var{Pos: f.Pos, Name: "count", Type: ir.Uint64, Param: true}, &ir.Var{Pos: f.Pos, Name: "first", Type: pointer.low}
	fill := r.eachIndex(ir.NewRef(n), at, func(i ir.Expr) []ir.Stmt { return r.defaultInitialize(ir.At(ir.NewRef(first), i), t, at) })
	f.Params, f.Body = []*ir.Var{n}, ir.NewBlock(ir.Declare(first, allocate(ir.NewRef(n))), fill[0], &ir.Return{Pos: f.Pos, Value: ir.NewRef(first)})
	return &ir.Call{Typed: ir.Typed{Pos: f.Pos, T: pointer.low}, Name: f.Name, Func: f.Func, Args: []ir.Expr{count}}
}

func (r *reader) deleteExpression() value {
	at := r.at
	if r.expect("delete"); r.accept("[") {
		r.expect("]")
	}
	v := r.loaded(r.asScalar(r.castExpression(), at), at)
	if v.t.kind != pointerKind {
		r.fail(at, "only a pointer can be deleted")
	}
	if !r.needsDestruction(v.t.elem) {
		return rvalue(r.allocation("free", at, v.x), voidType)
	}
	pointer := ir.NewRef(r.temporary(v.t.low, at))
	destroy := sequence(r.destruction(value{x: dereferenced(pointer), t: v.t.elem, category: lvalue}, at), ir.NewInt(0))
	return rvalue(sequence(ir.NewBinary(ir.And, ir.NewAssign(ir.NoOp, pointer, v.x), destroy), r.allocation("free", at, copied(pointer))), voidType)
}
