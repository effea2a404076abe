package cfront

import (
	"strings"

	"loopbook/internal/ir"
)

// Each operator first looks for an overload, if an operand is of a class, an enum or a vector. Otherwise
// the operands are converted to scalars and checked against C's rules. The tree's constructors then apply the
// usual conversions, and what is done here is to keep the source's type and category beside the node.

// operators finds a binary operator by its spelling.
var operators = func() map[string]ir.Op {
	table := map[string]ir.Op{}
	for op := ir.Add; op <= ir.Or; op++ {
		table[op.String()] = op
	}
	return table
}()

// operate applies any operator that has two operands.
func (r *reader) operate(operator string, x, y value, at int) value {
	if isAssignment(operator) {
		return r.assign(operator, x, y, at)
	}
	if result, ok := r.overloaded(operator, x, []value{y}, at); ok {
		return result
	}
	op := operators[operator]
	switch {
	case operator == ",":
		return r.comma(x, y)
	case (op == ir.And || op == ir.Or) && x.t.kind != vectorKind && y.t.kind != vectorKind:
		return rvalue(ir.NewBinary(op, r.condition(x, at), r.condition(y, at)), r.truthType())
	}
	x, y = r.loaded(r.asScalar(x, at), at), r.loaded(r.asScalar(y, at), at)
	r.checkOperands(op, operator, x, y, at)
	if x.t.isFunctionPointer() || y.t.isFunctionPointer() {
		x.x, y.x = r.converted(x, functionSide(x, y), at), r.converted(y, functionSide(x, y), at)
	} else if x.t.kind == pointerKind && y.t.kind == pointerKind && r.distance(x.t.elem, y.t.elem) > 0 {
		x.x = r.representedAs(x, y.t, at, ir.Coerce)
	} else if x.t.kind == pointerKind && y.t.kind == pointerKind && r.distance(y.t.elem, x.t.elem) > 0 {
		y.x = r.representedAs(y, x.t, at, ir.Coerce)
	}
	result := asFloorMod(ir.NewBinary(op, x.x, y.x))
	switch {
	case result.Type().Kind == ir.VectorKind && !op.IsComparison() && op != ir.And && op != ir.Or:
		return rvalue(result, map[bool]qtype{true: x.t, false: y.t}[x.t.kind == vectorKind])
	case result.Type().Kind == ir.VectorKind:
		return rvalue(result, r.typeOfTree(result.Type()))
	case op.IsComparison():
		return rvalue(result, r.truthType())
	case x.t.kind == pointerKind && y.t.kind == pointerKind:
		return rvalue(result, longType)
	case x.t.kind == pointerKind, op.IsShift():
		return rvalue(result, x.t.promoted())
	case y.t.kind == pointerKind:
		return rvalue(result, y.t)
	default:
		return rvalue(result, r.commonType(x.t, y.t))
	}
}

func functionSide(x, y value) qtype {
	if x.t.isFunctionPointer() {
		return x.t
	}
	return y.t
}

func (r *reader) truthType() qtype {
	if r.CPlusPlus {
		return boolType
	}
	return intType
}

func (r *reader) checkOperands(op ir.Op, operator string, x, y value, at int) {
	for _, t := range []qtype{x.t, y.t} {
		if t.kind == pointerKind && (op == ir.Add || op == ir.Sub) {
			r.require(t.elem, at)
		}
	}
	if !applies(op, x.t, y.t) {
		r.fail(at, "%s does not apply to a %s and a %s", operator, x.t, y.t)
	}
}

func applies(op ir.Op, left, right qtype) bool {
	isAddress := func(t qtype) bool { return t.kind == pointerKind || t.kind == nullKind }
	switch {
	case left.kind == vectorKind && right.kind == vectorKind && (left.low.Len != right.low.Len || left.low.Elem != right.low.Elem && !op.IsShift()):
		return false
	case (left.isFunctionPointer() || right.isFunctionPointer()) && op != ir.Eq && op != ir.Ne:
		return false
	case isAddress(left) && isAddress(right):
		return op == ir.Sub && left.kind == right.kind || op.IsComparison()
	case isAddress(left):
		return right.isInteger() && (op == ir.Add || op == ir.Sub || op.IsComparison())
	case isAddress(right):
		return left.isInteger() && (op == ir.Add || op.IsComparison())
	case (left.scoped || right.scoped) && (!op.IsComparison() || !alike(left, right)):
		return false
	case ir.Rem <= op && op <= ir.BitXor:
		return left.low.Lane().IsInteger() && right.low.Lane().IsInteger()
	default:
		return left.low.Lane().IsNumber() && right.low.Lane().IsNumber()
	}
}

func (r *reader) comma(x, y value) value {
	if x.x == nil {
		return y
	}
	first := r.discarded(x)
	if y.x == nil {
		y = r.loaded(y, r.at)
	}
	result := value{x: ir.NewBinary(ir.Comma, first, r.discardedOrLoaded(y)), t: y.t}
	if y.t.kind == arrayKind {
		result.t = y.t.decayed()
	} else if r.CPlusPlus && y.category != prvalue && y.store == nil {
		result.category, result.address = y.category, func() ir.Expr { return sequence(first, r.addressOf(y)) }
	}
	return result
}

func (r *reader) discardedOrLoaded(v value) ir.Expr {
	if v.t.kind == voidKind {
		return v.x
	}
	return r.load(v, r.at)
}

func (r *reader) prefix(operator string, v value, at int) value {
	if operator == "++" || operator == "--" {
		return r.increment(operator, v, false, at)
	}
	if result, ok := r.overloaded(operator, v, nil, at); ok {
		return result
	}
	switch {
	case operator == "&":
		return r.addressValue(v, at)
	case operator == "*":
		return r.dereference(v, at)
	case operator == "!" && v.t.kind != vectorKind:
		return rvalue(ir.NewUnary(ir.Not, r.condition(v, at)), r.truthType())
	}
	v = r.loaded(r.asScalar(v, at), at)
	switch lane := v.t.low.Lane(); {
	case operator == "+" && v.t.kind == pointerKind:
		return v
	case v.t.scoped || v.t.kind == pointerKind || !lane.IsNumber():
	case operator == "!":
		return rvalue(ir.NewUnary(ir.Not, v.x), r.typeOfTree(ir.TruthType(v.t.low)))
	case operator == "~" && lane.IsInteger():
		return rvalue(ir.NewUnary(ir.Complement, v.x), v.t.promoted())
	case operator == "-":
		return rvalue(ir.NewUnary(ir.Neg, v.x), v.t.promoted())
	case operator == "+":
		return rvalue(ir.Convert(v.x, v.t.promoted().low), v.t.promoted())
	}
	r.fail(at, "%s does not apply to a %s", operator, v.t)
	return v
}

func (r *reader) addressValue(v value, at int) value {
	switch {
	case v.callee != nil:
		return v
	case v.x == nil || v.store != nil || v.category == prvalue && !ir.Is[*ir.Compose](v.x):
		r.fail(at, "only a variable, an element or a field has an address")
	case ir.Is[*ir.String](v.x):
		return rvalue(ir.Convert(v.x, pointerTo(v.t).low), pointerTo(v.t))
	}
	if ref, ok := v.x.(*ir.Ref); ok && ref.Var.Param && ref.T.Kind == ir.ArrayKind {
		r.failWithHint(at, "Declare it as a pointer, or copy it to one.", "the array parameter %s has no address", ref.Var.Name)
	}
	t := v.t
	t.restrict, t.align = false, 0
	return rvalue(r.addressOf(v), pointerTo(t))
}

func (r *reader) dereference(v value, at int) value {
	if v.callee != nil || v.t.isFunctionPointer() {
		return v
	}
	if v = r.asScalar(v, at); v.t.kind != pointerKind && v.t.kind != arrayKind || v.t.elem.kind == voidKind {
		r.fail(at, "%s is a %s, not a pointer to an object", r.shown(v), v.t.plain())
	}
	if v.t.kind == arrayKind {
		return r.subscript(v, rvalue(ir.NewInt(0), intType), at)
	}
	return value{x: dereferenced(r.load(v, at)), t: v.t.elem, category: lvalue}
}

func (r *reader) shown(v value) string {
	if v.x == nil {
		return "this"
	}
	return ir.Text(v.x)
}

func (r *reader) indexOperator(base, index value, at int) value {
	if base.t.kind == classKind {
		if result, ok := r.overloaded("[]", base, []value{index}, at); ok {
			return result
		}
		base = r.asScalar(base, at)
	}
	return r.subscript(base, r.asScalar(index, at), at)
}

func (r *reader) subscript(base, index value, at int) value {
	if index.t.kind == pointerKind || index.t.kind == arrayKind {
		base, index = index, base
	}
	t := base.t
	switch {
	case !index.t.isInteger():
		r.fail(at, "a subscript must be an integer, but this is a %s", index.t.plain())
	case t.kind == vectorKind:
		return r.vectorLane(base, r.load(index, at), at)
	case t.kind != pointerKind && t.kind != arrayKind || t.elem.kind == voidKind || t.elem.kind == functionKind:
		r.fail(at, "%s is a %s, which has no elements", r.shown(base), t.plain())
	}
	r.require(t.elem, at)
	x := base.x
	if t.kind == pointerKind {
		x = r.load(base, at)
	} else if !isPlace(x) && !ir.Is[*ir.String](x) {
		x = r.materialized(base).x
	}
	return value{x: ir.At(undecayed(x), r.load(index, at)), t: t.element(), category: lvalue}
}

func (r *reader) increment(operator string, v value, postfix bool, at int) value {
	var marker []value
	if postfix {
		marker = []value{rvalue(ir.NewInt(0), intType)}
	}
	if result, ok := r.overloaded(operator, v, marker, at); ok {
		return result
	}
	return r.store(operators[operator[:1]], operator, v, rvalue(ir.NewInt(1), intType), postfix, at)
}

func (r *reader) assign(operator string, target, v value, at int) value {
	if operator == "=" && target.t.kind == classKind && r.CPlusPlus {
		return r.assignObject(target, v, at)
	}
	if operator != "=" {
		if result, ok := r.overloaded(operator, target, []value{v}, at); ok {
			return result
		}
	}
	return r.store(operators[strings.TrimSuffix(operator, "=")], operator, target, v, false, at)
}

func (r *reader) assignObject(target, v value, at int) value {
	const key = "operator="
	c := target.t.class
	r.require(target.t, at)
	own := r.copier(c, key) != nil
	if own || r.distance(v.t, target.t) < 0 && r.own(c.scope, key) != nil {
		if result, ok := r.overloaded("=", target, []value{v}, at); ok {
			return result
		}
	}
	if !r.needsCopying(c, key) {
		if r.distance(v.t, target.t) >= 0 {
			v = rvalue(r.asBase(v, c, at).x, c.t)
		}
		return r.store(ir.NoOp, "=", target, v, false, at)
	}
	if own {
		r.fail(at, "a %s cannot be assigned to a %s", v.t, c.t)
	}
	result := r.callFunction(r.implicitCopier(c, key, v, at), &target, []value{v}, at)
	if ir.HasEffects(target.x) {
		return result
	}
	return r.comma(result, target)
}

func (r *reader) store(op ir.Op, operator string, target, v value, postfix bool, at int) value {
	if target.address != nil || target.t.kind == classKind && target.category == prvalue && r.CPlusPlus {
		target = r.materialized(target)
	}
	ref, isVariable := target.x.(*ir.Ref)
	switch {
	case isVariable && ref.Var.Param && ref.T.Kind == ir.ArrayKind:
		r.failWithHint(at, "Declare it as a pointer, or copy it to one.", "the array parameter %s cannot be changed", ref.Var.Name)
	case target.category == prvalue || target.store == nil && !isPlace(target.x) || target.t.kind == arrayKind:
		r.fail(at, "%s cannot be assigned to", r.shown(target))
	case target.t.isConst:
		r.fail(at, "%s is const", r.shown(target))
	}
	t := target.t.plain()
	r.require(t, at)
	var x ir.Expr
	if op == ir.NoOp {
		x = r.converted(v, t, at)
	} else {
		v = r.loaded(r.asScalar(v, at), at)
		r.checkOperands(op, operator, target, v, at)
		if x = v.x; v.t.kind == vectorKind && t.kind != vectorKind || v.t.kind == pointerKind {
			r.fail(at, "a %s cannot be stored in a %s", v.t, t)
		}
	}
	if target.store != nil {
		return rvalue(target.store(func(old ir.Expr) ir.Expr {
			if op == ir.NoOp {
				return x
			}
			return ir.NewBinary(op, old, x)
		}, postfix), t)
	}
	r.body.changed(target.x)
	if isVariable {
		r.assignedAt[ref.Var] = r.pos(at)
	}
	if r.CPlusPlus && !isVariable && (changesPartOf(x, target.x) || changesPartOf(target.x, x)) { // C++17 has the value come first
		first := ir.NewRef(r.temporary(x.Type(), at))
		return rvalue(sequence(ir.NewAssign(ir.NoOp, first, x), ir.NewAssign(op, target.x, copied(first))), t)
	}
	assign := ir.NewAssign(op, target.x, x)
	result := rvalue(assign, t)
	if assign.Postfix = postfix; r.CPlusPlus && !postfix {
		result.category, result.address = lvalue, func() ir.Expr {
			if ir.HasEffects(target.x) {
				r.failWithHint(at, "Make it a statement of its own.", "this assignment cannot be used as an object")
			}
			return sequence(assign, addressOfPlace(copied(target.x)))
		}
	}
	return result
}

// changesPartOf reports whether x assigns a scalar variable that other uses.
func changesPartOf(x, other ir.Expr) bool {
	return ir.Contains(x, func(assign *ir.Assign) bool {
		ref, ok := assign.Target.(*ir.Ref)
		return ok && ir.Uses(other, ref.Var)
	})
}
