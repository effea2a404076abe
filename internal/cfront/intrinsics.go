package cfront

import (
	"slices"
	"strings"

	"loopbook/internal/cfront/outline"
	"loopbook/internal/ir"
)

// The names here are those that no header can declare and no entry of the table of builtins can describe.

var typeTraits map[string]func(r *reader, t []qtype) bool

func init() { // the traits read expressions, which refer back to the table
	typeTraits = map[string]func(r *reader, t []qtype) bool{
		"__is_same":                    func(_ *reader, t []qtype) bool { return same(t[0], t[1]) },
		"__builtin_types_compatible_p": func(_ *reader, t []qtype) bool { return alike(t[0], t[1]) },
		"__is_class":                   func(_ *reader, t []qtype) bool { return t[0].isClass() && !t[0].low.Union },
		"__is_union":                   func(_ *reader, t []qtype) bool { return t[0].kind == classKind && t[0].low.Union },
		"__is_enum":                    func(_ *reader, t []qtype) bool { return t[0].kind == enumKind },
		"__is_function":                func(_ *reader, t []qtype) bool { return t[0].kind == functionKind },
		"__is_base_of":                 func(r *reader, t []qtype) bool { return r.distance(t[1], t[0]) >= 0 },
		"__is_empty": func(r *reader, t []qtype) bool {
			r.require(t[0], r.at)
			return t[0].kind == classKind && t[0].class.isEmpty()
		},
		"__is_trivially_copyable": func(r *reader, t []qtype) bool {
			elem := t[0].innermost()
			return elem.kind != classKind || !r.needsCopying(elem.class, outline.Constructor)
		},
		"__needs_destruction": func(r *reader, t []qtype) bool { return r.needsDestruction(t[0]) },
		"__is_convertible": func(r *reader, t []qtype) bool {
			v := value{x: ir.NewRef(&ir.Var{Type: t[0].referent().low}), t: t[0].referent()}
			if t[0].kind == referenceKind && !t[0].rvalue {
				v.category = lvalue
			}
			return t[0].kind == voidKind && t[1].kind == voidKind || r.fit(v, t[1], true).rank != noFit
		},
	}
}

// isClass counts what the vendors' headers define as structs.
func (t qtype) isClass() bool {
	return t.kind == classKind || t.kind == vectorKind && t.low.Tight || t.kind == floatKind && t.low.Bits == 16
}

// intrinsic reads a call whose operands are not all values.
func (r *reader) intrinsic() (v value, ok bool) {
	at, name := r.at, r.peek()
	if r.At(at+1) != "(" || !strings.HasPrefix(name, "__") && name != "vec_step" && name != "offsetof" {
		return v, false
	}
	var read func()
	switch {
	case typeTraits[name] != nil:
		read = func() { v = truthValue(typeTraits[name](r, r.traitOperands())) }
	case name == "__builtin_bit_cast":
		read = func() {
			t := r.typeName()
			r.expect(",")
			v = r.bitCast(r.assignment(), t, at)
		}
	case name == "__builtin_offsetof", name == "offsetof" && r.lookup(name) == nil:
		read = func() { v = r.offsetOf() }
	case name == "__builtin_constant_p":
		read = func() { v = truthValue(isNumber(r.unevaluatedValue(r.assignment).x)) }
	case name == "vec_step" && r.Language == ir.OpenCL:
		read = func() {
			var t qtype
			if r.isTypeName(r.at) {
				t = r.typeName()
			} else {
				t = r.unevaluatedValue(r.expression).t
			}
			v = rvalue(ir.NewInt(t.low.Size()/max(t.low.Lane().Size(), 1)), intType)
		}
	default:
		return v, false
	}
	r.at++
	r.within("(", ")", read)
	v.x = ir.Placed(v.x, r.pos(at))
	return v, true
}

func (r *reader) traitOperands() (types []qtype) {
	for more := true; more; more = r.accept(",") {
		at := r.at
		if types = append(types, r.typeName()); isDependent(types[len(types)-1]) {
			r.fail(at, "this depends on what is being deduced")
		}
	}
	return append(types, voidType)
}

func (r *reader) intrinsicType() (t qtype) {
	at := r.at
	if r.next() == "__underlying_type" {
		r.within("(", ")", func() { t = r.traitOperands()[0] })
		if t.kind != enumKind {
			r.fail(at, "%s is not an enum", t)
		}
		return t.elem
	}
	args := r.templateArguments()
	count, ok := ir.ConstInt(args[len(args)-1].value)
	if len(args) != 3 || args[0].template == nil || !ok || count < 0 || count > maxInstances {
		r.fail(at, "an integer sequence may have %d elements", maxInstances)
	}
	elements := []argument{args[1]}
	for i := range count {
		elements = append(elements, argument{kind: valueArgument, t: args[1].t, value: ir.IntOf(args[1].t.low, i)})
	}
	return r.instance(args[0].template, elements, at).typedef
}

func (r *reader) bitCast(v value, t qtype, at int) value {
	r.require(t, at)
	x := ir.CallBuiltin(r.Language, "__builtin_reinterpret", []ir.Expr{zeroOf(t.low, r.pos(at)), ir.Coerce(r.load(v, at), v.t.decayed().low)}, r.pos(at))
	if x == nil || v.t.decayed().low.Size() != t.low.Size() {
		r.fail(at, "a %s and a %s differ in size", v.t, t)
	}
	return rvalue(x, t.plain())
}

func (r *reader) offsetOf() value {
	at := r.at
	t := r.typeName()
	r.expect(",")
	object := r.postfix(r.selector(value{x: ir.NewRef(&ir.Var{Type: t.low}), t: t, category: lvalue}, at), at)
	var offset ir.Expr = ir.IntOf(ir.Uint64, 0)
	for x := object.x; ; {
		switch part := x.(type) {
		case *ir.Member:
			x, offset = part.X, ir.Plus(offset, part.X.Type().Fields[part.Field].Offset)
		case *ir.Index:
			x, offset = part.Base, ir.NewBinary(ir.Add, offset, ir.NewBinary(ir.Mul, part.Index, sizeOf(part.T)))
		default:
			return rvalue(offset, ulongType)
		}
	}
}

func isPredefinedValue(name string) bool {
	return slices.Contains(ir.CUDAQueries, name) || name == "warpSize" || name == "true" || name == "false" || name == "__func__"
}

func (r *reader) predefinedValue(name string, at int) (value, bool) {
	pos := r.pos(at)
	switch query := slices.Index(ir.CUDAQueries, name); {
	case query >= 0 && r.onGPU():
		t := vectorOf(uintType, 3, true)
		whole := &ir.Compose{Typed: ir.Typed{Pos: pos, T: t.low}}
		for dim := range 3 {
			whole.Parts = append(whole.Parts, &ir.Launch{Typed: ir.Typed{Pos: pos, T: ir.Uint32}, Query: ir.Query(query), Dim: dim})
		}
		return rvalue(whole, t), true
	case name == "warpSize" && r.onGPU():
		return rvalue(ir.Placed(ir.NewInt(r.source.waveSize()), pos), intType), true
	case name == "true" || name == "false":
		return rvalue(ir.Placed(truthValue(name == "true").x, pos), intType), true
	case (name == "__func__" || name == "__FUNCTION__" || name == "__PRETTY_FUNCTION__") && r.body.function != nil:
		return r.stringValue(r.body.function.key, at), true
	default:
		return value{}, false
	}
}

func (r *reader) specialBuiltin(c *callee, args []value) (value, bool) {
	switch query := slices.Index(ir.OpenCLQueries, c.text); {
	case query >= 0 && r.Language == ir.OpenCL && len(args) == 1:
		return rvalue(r.workItemQuery(ir.Query(query), r.converted(args[0], uintType, c.at), c.at), ulongType), true
	case (c.text == "__builtin_expect" || c.text == "__builtin_assume_aligned") && len(args) > 1:
		return r.loaded(args[0], c.at), true
	case c.text == "__builtin_assume" || c.text == "__assume":
		return nothing(), true
	case c.text == "__builtin_addressof" && len(args) == 1:
		return r.addressValue(args[0], c.at), true
	case c.text == "assert" && len(args) == 1 && args[0].t.kind == classKind:
		args[0] = rvalue(r.condition(args[0], c.at), boolType)
	}
	return value{}, false
}

func (r *reader) workItemQuery(query ir.Query, dim ir.Expr, at int) ir.Expr {
	const dims = 3
	if ir.HasEffects(dim) {
		dim = r.hoistedValue(dim, at)
	}
	var x ir.Expr = ir.IntOf(ir.Uint64, 0)
	if query == ir.LocalSize || query == ir.GroupCount || query == ir.GlobalSize {
		x = ir.IntOf(ir.Uint64, 1)
	}
	for d := dims - 1; d >= 0; d-- { // folds to one query where dim is a constant
		launch := &ir.Launch{Typed: ir.Typed{Pos: r.pos(at), T: ir.Uint64}, Query: query, Dim: d}
		x = ir.NewSelect(ir.NewBinary(ir.Eq, dim, ir.NewInt(int64(d))), launch, x)
	}
	return ir.Placed(x, r.pos(at))
}

// usualFunction gives the functions that loop nests use without declaring them their usual meaning.
func (r *reader) usualFunction(c *callee, args []value) (value, bool) {
	name := strings.ToLower(c.text)
	if len(args) != 2 || !args[0].t.isNumber() || !args[1].t.isNumber() || c.qualified {
		return value{}, false
	}
	t := r.commonType(args[0].t, args[1].t)
	x, y := r.converted(args[0], t, c.at), r.converted(args[1], t, c.at)
	switch {
	case (name == "floord" || name == "ceild") && isPositive(y) && t.isInteger():
		if divisor, _ := ir.ConstInt(y); name == "ceild" {
			x = ir.Plus(x, divisor-1)
		}
		return rvalue(ir.NewBinary(ir.FloorDiv, x, y), t), true
	case name != "min" && name != "max":
		return value{}, false
	}
	var first ir.Expr
	once := func(x ir.Expr) ir.Expr {
		if isArithmetic(x) {
			return x
		}
		kept := ir.NewRef(r.temporary(t.low, c.at))
		first = sequence(first, ir.NewAssign(ir.NoOp, kept, x))
		return copied(kept)
	}
	op := map[string]ir.Op{"min": ir.Min, "max": ir.Max}[name]
	if t.isInteger() && !ir.HasEffects(x) && !ir.HasEffects(y) {
		return rvalue(ir.NewBinary(op, x, y), t), true
	}
	if ir.HasEffects(x) || ir.HasEffects(y) {
		x, y = once(x), once(y)
	}
	test := ir.NewBinary(map[ir.Op]ir.Op{ir.Min: ir.Lt, ir.Max: ir.Gt}[op], x, y)
	return rvalue(sequence(first, ir.NewSelect(test, copied(x), copied(y))), t), true
}

// languageOf returns advice if name belongs to another language, and otherwise "".
func (r *reader) languageOf(name string) string {
	switch {
	case r.Language != ir.OpenCL && (slices.Contains(ir.OpenCLQueries, name) || name == "__kernel" || name == "kernel" || name == "__global"):
		return "This looks like OpenCL C; read it with %%opencl, as loop.OpenCL, or from a file that ends in .cl."
	case !r.onGPU() && (slices.Contains(ir.CUDAQueries, name) || name == "__global__" || name == "__device__" || name == "__shared__"):
		return "This looks like CUDA; read it with %%cuda, as loop.CUDA, or from a file that ends in .cu."
	case !r.CPlusPlus && (name == "template" || name == "class" || name == "namespace" || name == "using" || name == "std" || name == "constexpr" || name == "&"):
		return "This looks like C++; read it with %%cpp, as loop.CPP, or from a file that ends in .cpp."
	default:
		return ""
	}
}

// likelyHeaders returns a few of the missing headers, first those whose names resemble name.
func (r *reader) likelyHeaders(name string) []string {
	const most, stem = 4, 4
	resembles := func(header string) bool {
		return strings.Contains(strings.ToLower(header), strings.ToLower(strings.TrimLeft(name, "_") + "____")[:stem]) ||
			strings.Contains(strings.ToLower(name), strings.ToLower(header + "____")[:stem-1])
	}
	headers := slices.Clone(r.missing)
	slices.SortStableFunc(headers, func(a, b string) int { return preferring(resembles(a), resembles(b)) })
	if len(headers) > most {
		return append(headers[:most], "or another")
	}
	return headers
}
