package ir

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/lists"
)

// Each expression is printed with its level of precedence, and its user adds parentheses where that is too
// low. A conversion that C implies is left out only where the dialect would make the same one, so the text
// always means what the tree does.

// level is a precedence of C; a higher one binds tighter.
type level int

const (
	commaLevel level = iota
	assignLevel
	selectLevel
	orLevel
	andLevel
	bitOrLevel
	bitXorLevel
	bitAndLevel
	equalityLevel
	orderLevel
	shiftLevel
	sumLevel
	productLevel
	prefixLevel
	postfixLevel
)

var binaryLevels = map[Op]level{
	Comma: commaLevel, Or: orLevel, And: andLevel, BitOr: bitOrLevel, BitXor: bitXorLevel, BitAnd: bitAndLevel,
	Eq: equalityLevel, Ne: equalityLevel, Lt: orderLevel, Le: orderLevel, Gt: orderLevel, Ge: orderLevel,
	Shl: shiftLevel, Shr: shiftLevel, Add: sumLevel, Sub: sumLevel, Mul: productLevel, Div: productLevel, Rem: productLevel,
}

// Expr returns e as source text.
func (p *Printer) Expr(e Expr) string { return p.operand(Explicit(e), commaLevel) }

// operand prints e, in parentheses if it binds less tightly than least.
func (p *Printer) operand(e Expr, least level) string {
	text, own := p.expr(e)
	if own < least {
		return "(" + text + ")"
	}
	return text
}

// converted is operand for a place where C converts to e's type, so that a small constant needs
// no suffix or cast.
func (p *Printer) converted(e Expr, least level) string {
	if n, ok := ConstInt(e); ok && n > math.MinInt32 && n <= math.MaxInt32 && (n >= 0 || !e.Type().Unsigned) {
		e = NewInt(n)
	}
	return p.operand(e, least)
}

// effect prints an expression whose value is not used.
func (p *Printer) effect(e Expr) string {
	switch e := e.(type) {
	case *Assign:
		if isIncrement(e) {
			return p.operand(e.Target, postfixLevel) + e.Op.String() + e.Op.String()
		}
	case *Binary:
		if e.Op == Comma {
			return p.effect(e.X) + ", " + p.effect(e.Y)
		}
	}
	return p.Expr(e)
}

func isIncrement(e *Assign) bool {
	n, ok := ConstInt(e.Value)
	return e.Postfix || ok && n == 1 && (e.Op == Add || e.Op == Sub)
}

func (p *Printer) expr(e Expr) (string, level) {
	switch e := e.(type) {
	case *Int:
		return p.integer(e)
	case *Float:
		return p.float(e)
	case *String:
		return Quote(e.Value), postfixLevel
	case *Ref:
		return p.Name(e.Var), postfixLevel
	case *Index:
		return p.operand(e.Base, postfixLevel) + "[" + p.converted(e.Index, assignLevel) + "]", postfixLevel
	case *Member:
		return p.member(e), postfixLevel
	case *Swizzle:
		return p.swizzle(e)
	case *Address:
		return "&" + p.operand(e.X, postfixLevel), prefixLevel
	case *Unary:
		return e.Op.String() + p.operand(e.X, postfixLevel), prefixLevel
	case *Binary:
		return p.binary(e)
	case *Select:
		then, otherwise := p.balanced(e.Then, e.Else, orLevel, selectLevel)
		return p.operand(e.Cond, orLevel) + " ? " + then + " : " + otherwise, selectLevel
	case *Cast:
		return p.cast(e)
	case *Assign:
		return p.assignment(e)
	case *Call:
		return p.call(e)
	case *Compose:
		return p.compose(e)
	case *Launch:
		return p.launch(e)
	default:
		return "", postfixLevel
	}
}

func signed(text string) (string, level) {
	if text[0] == '-' || text[0] == '(' {
		return text, prefixLevel
	}
	return text, postfixLevel
}

func (p *Printer) integer(e *Int) (string, level) {
	digits := strconv.FormatInt(e.Value, 10)
	switch {
	case e.T == Uint64:
		return strconv.FormatUint(uint64(e.Value), 10) + "UL", postfixLevel
	case e.T == Uint32:
		return digits + "u", postfixLevel
	case e.T == Int64 && e.Value == math.MinInt64:
		return "-9223372036854775807L - 1", sumLevel
	case e.T == Int64:
		return signed(digits + "L")
	case e.Value == math.MinInt32:
		return "-2147483647 - 1", sumLevel
	case e.T == Int32:
		return signed(digits)
	default:
		return signed("(" + p.typeName(e.T) + ")" + digits)
	}
}

func floatText(x float64, bits int) string {
	text := strconv.FormatFloat(x, 'g', -1, bits)
	if strings.Trim(text, "-0123456789") == "" {
		text += ".0"
	}
	return text
}

func (p *Printer) float(e *Float) (string, level) {
	text := floatText(e.Value, max(e.T.Bits, 32))
	if name, ok := map[string]string{"+Inf": "INFINITY", "-Inf": "-INFINITY", "NaN": "NAN"}[text]; ok {
		p.needed["math.h"], text = true, name
	} else if e.T == Float64 {
		return signed(text)
	} else {
		text += "f"
	}
	if e.T != Float32 {
		text = "(" + p.typeName(e.T) + ")" + text
	}
	return signed(text)
}

// Quote returns text as a C string literal.
func Quote(text string) string {
	quoted := []byte{'"'}
	for _, b := range []byte(text) {
		switch {
		case b == '"' || b == '\\' || b == '?':
			quoted = append(quoted, '\\', b)
		case b == '\n':
			quoted = append(quoted, `\n`...)
		case b < ' ' || b > '~':
			quoted = fmt.Appendf(quoted, `\%03o`, b)
		default:
			quoted = append(quoted, b)
		}
	}
	return string(append(quoted, '"'))
}

func (p *Printer) member(e *Member) string {
	name := p.fieldName(e.X.Type(), e.Field)
	if index, ok := e.X.(*Index); ok && index.Base.Type().Kind == PointerKind {
		if n, ok := ConstInt(index.Index); ok && n == 0 {
			return p.operand(index.Base, postfixLevel) + "->" + name
		}
	}
	return p.operand(e.X, postfixLevel) + "." + name
}

func (p *Printer) swizzle(e *Swizzle) (string, level) {
	x := p.operand(e.X, postfixLevel)
	if p.hasVector(e.X.Type()) {
		return x + "." + swizzleText(e), postfixLevel
	}
	lanes := lists.Map(e.Lanes, func(lane int) string { return fmt.Sprintf("%s[%d]", x, lane) })
	if len(lanes) == 1 {
		return lanes[0], postfixLevel
	}
	return p.vectorOf(e.T, lanes)
}

// vectorOf returns the literal of a vector with the given parts.
func (p *Printer) vectorOf(t *Type, parts []string) (string, level) {
	name, list := p.typeName(t), strings.Join(parts, ", ")
	if !p.hasVector(t) {
		return "(" + name + "){" + list + "}", postfixLevel
	}
	if pair, ok := p.pairs[t.Elem]; ok {
		return pair[1] + "(" + list + ")", postfixLevel
	}
	return signed(fmt.Sprintf(p.vector, name, list))
}

func swizzleText(e *Swizzle) string {
	text, letters := "", "xyzw"
	switch from := e.X.Type().Lanes(); {
	case from == 3 && slices.Equal(e.Lanes, []int{2, 3}):
		return "hi"
	case from == 3 && slices.Equal(e.Lanes, []int{1, 3}):
		return "odd"
	case from > len(letters):
		text, letters = "s", "0123456789abcdef"
	}
	for _, lane := range e.Lanes {
		text += letters[lane : lane+1]
	}
	return text
}

func (p *Printer) binary(e *Binary) (string, level) {
	own, ok := binaryLevels[e.Op]
	if !ok && e.Op <= Max && p.overloads && e.T.Lane().IsInteger() {
		return p.call(&Call{Typed: e.Typed, Name: e.Op.String(), Args: []Expr{e.X, e.Y}})
	}
	if !ok {
		x, y := p.balanced(e.X, e.Y, assignLevel, assignLevel)
		return p.macro(e.Op) + "(" + x + ", " + y + ")", postfixLevel
	}
	left, right := operandLevel(e.Op, e.X, own), operandLevel(e.Op, e.Y, own+1)
	switch {
	case e.Op == Comma:
		return p.operand(e.X, left) + ", " + p.operand(e.Y, right), own
	case e.Op.IsShift():
		return p.operand(e.X, left) + " " + e.Op.String() + " " + p.converted(e.Y, right), own
	default:
		x, y := p.balanced(e.X, e.Y, left, right)
		return x + " " + e.Op.String() + " " + y, own
	}
}

// operandLevel raises least where readers, and compilers' warnings, want more parentheses than C.
func operandLevel(op Op, operand Expr, least level) level {
	inner, ok := Unconverted(operand).(*Binary)
	switch {
	case !ok || inner.Op == op && !op.IsComparison():
		return least
	case op == Or:
		return bitOrLevel
	case op.IsComparison():
		return shiftLevel
	case op.IsShift(), op == BitAnd, op == BitOr, op == BitXor:
		return prefixLevel
	default:
		return least
	}
}

// balanced prints two operands that C converts to a common type. One of them must show that type.
func (p *Printer) balanced(x, y Expr, left, right level) (string, string) {
	hidden := func(e Expr) bool { return Explicit(e) != e }
	_, xConstant := x.(*Int)
	_, yConstant := y.(*Int)
	if hidden(x) && hidden(y) && x.Type().Equal(y.Type()) && x.Type() != Int32 {
		x = Explicit(x)
	}
	switch {
	case yConstant && !xConstant && !hidden(x):
		return p.operand(x, left), p.converted(y, right)
	case xConstant && !yConstant && !hidden(y):
		return p.converted(x, left), p.operand(y, right)
	default:
		return p.operand(x, left), p.operand(y, right)
	}
}

func (p *Printer) cast(e *Cast) (string, level) {
	switch {
	case e.T.Kind == VectorKind && e.X.Type().Kind == VectorKind:
		return fmt.Sprintf(p.conversion, p.typeName(e.T), p.operand(e.X, assignLevel)), postfixLevel
	case e.T.Kind == VectorKind && p.broadcast == "":
		return p.vectorOf(e.T, slices.Repeat([]string{p.converted(e.X, assignLevel)}, e.T.Lanes()))
	case e.Implicit && p.convertsByItself(e.X.Type(), e.T):
		return p.expr(e.X)
	case e.T.Kind == VectorKind:
		return fmt.Sprintf(p.broadcast, p.typeName(e.T), p.converted(e.X, assignLevel)), prefixLevel
	default:
		return "(" + p.Declarator(e.T, "") + ")" + p.operand(e.X, prefixLevel), prefixLevel
	}
}

// convertsByItself reports whether a conversion that the source implied may be left unsaid.
func (p *Printer) convertsByItself(from, to *Type) bool {
	isNarrow := func(t *Type) bool { return t.IsFloat() && t.Bits == 16 }
	switch {
	case p.verbatim:
		return true
	case p.narrowSpellings != nil && (isNarrow(from) || isNarrow(to)): // these are classes, which mix with no other type
		return false
	case from.Kind != PointerKind || to.Kind != PointerKind:
		return true
	case p.strict:
		return (to.Elem == Void || to.Elem.Equal(from.Elem)) && (to.ReadOnly || !from.ReadOnly)
	default:
		return to.Elem.Kind != StructKind || from.Elem.Kind != StructKind || to.Elem == from.Elem // not a class and its base
	}
}

func (p *Printer) assignment(e *Assign) (string, level) {
	switch {
	case e.Postfix:
		return p.effect(e), postfixLevel
	case e.Op >= Min:
		return p.assignment(NewAssign(NoOp, e.Target, NewBinary(e.Op, e.Target, e.Value)))
	case e.Op == NoOp || e.Value.Type() == Promoted(e.T):
		return p.operand(e.Target, prefixLevel) + " " + e.Op.String() + "= " + p.converted(e.Value, assignLevel), assignLevel
	default:
		return p.operand(e.Target, prefixLevel) + " " + e.Op.String() + "= " + p.operand(e.Value, assignLevel), assignLevel
	}
}

func (p *Printer) compose(e *Compose) (string, level) {
	if e.T.Kind != VectorKind {
		return "(" + p.Declarator(e.T, "") + ")" + p.initializer(e), postfixLevel
	}
	var parts []string
	lanes := 0
	for _, part := range e.Parts {
		if part == nil {
			part = NewInt(0)
		}
		parts, lanes = append(parts, p.converted(part, assignLevel)), lanes+part.Type().Lanes()
	}
	for ; lanes < e.T.Lanes(); lanes++ {
		parts = append(parts, "0")
	}
	return p.vectorOf(e.T, parts)
}

func (p *Printer) launch(e *Launch) (string, level) {
	axis := "." + "xyz"[e.Dim:e.Dim+1]
	text, own, native := "", postfixLevel, Uint32
	switch {
	case p.queryCalls || p.verbatim && e.T == Uint64:
		text, native = fmt.Sprintf("%s(%d)", OpenCLQueries[e.Query], e.Dim), Uint64
	case e.Query == GlobalID:
		text = "(blockIdx" + axis + " * blockDim" + axis + " + threadIdx" + axis + ")"
	case e.Query == GlobalSize:
		text = "(gridDim" + axis + " * blockDim" + axis + ")"
	default:
		text = CUDAQueries[e.Query] + axis
	}
	if e.T != native {
		text, own = "("+p.typeName(e.T)+")"+text, prefixLevel
	}
	return text, own
}
