package cfront

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"loopbook/internal/cfront/lex"
	"loopbook/internal/ir"
)

func (r *reader) number() value {
	at := r.at
	text := strings.ToLower(r.next())
	if hex := strings.HasPrefix(text, "0x"); strings.Contains(text, ".") || hex && strings.Contains(text, "p") || !hex && strings.Contains(text, "e") {
		return r.floatLiteral(text, at)
	}
	digits := strings.TrimRight(text, "ulz")
	n, err := strconv.ParseUint(digits, 0, 64)
	if err != nil || strings.ContainsAny(digits, "_o") {
		r.fail(at, "%s is not an integer of at most 64 bits", r.At(at))
	}
	suffix := text[len(digits):]
	unsigned, long, decimal := strings.Contains(suffix, "u"), strings.ContainsAny(suffix, "lz"), digits[0] != '0'
	t, wide := ulongType, ullongType
	switch {
	case n <= math.MaxInt32 && !long && !unsigned:
		t = intType
	case n <= math.MaxUint32 && !long && (unsigned || !decimal):
		t = uintType
	case n <= math.MaxInt64 && !unsigned:
		t, wide = longType, llongType
	}
	if strings.Contains(suffix, "ll") {
		t = wide
	}
	return rvalue(&ir.Int{Typed: ir.Typed{Pos: r.pos(at), T: t.low}, Value: int64(n)}, t)
}

func (r *reader) floatLiteral(text string, at int) value {
	t := doubleType
	if r.source.SingleConstants {
		t = floatType
	}
	if digits, ok := strings.CutSuffix(text, "f"); ok {
		text, t = digits, floatType
	} else if digits, ok := strings.CutSuffix(text, "h"); ok {
		text, t = digits, halfType
	} else if digits, ok := strings.CutSuffix(text, "l"); ok && r.onGPU() { // a GPU has nothing longer
		text = digits
	} else if ok {
		r.failWithHint(at, "Use double.", "long double is not supported")
	}
	x, err := strconv.ParseFloat(text, max(t.low.Bits, 32))
	if err != nil && !errors.Is(err, strconv.ErrRange) || strings.Contains(text, "_") {
		r.fail(at, "%s is not a float or a double", r.At(at))
	}
	return rvalue(&ir.Float{Typed: ir.Typed{Pos: r.pos(at), T: t.low}, Value: x}, t)
}

func (r *reader) character() value {
	at := r.at
	text, n, t := r.unquote(), int64(0), intType
	if len(text) == 0 || len(text) > 4 {
		r.fail(at, "%s is not one byte", r.At(at))
	}
	for i := range len(text) {
		n = n<<8 | int64(text[i])
	}
	if n = ir.Int32.Wrap(n); len(text) == 1 {
		if n = ir.Int8.Wrap(n); r.CPlusPlus {
			t = charType
		}
	}
	return rvalue(ir.Placed(ir.NewInt(n), r.pos(at)), t)
}

// text reads adjacent string literals.
func (r *reader) text() string {
	if r.Token(r.at).Kind != lex.String {
		r.unexpected("a string")
	}
	var text strings.Builder
	for r.Token(r.at).Kind == lex.String {
		text.WriteString(r.unquote())
	}
	return text.String()
}

func (r *reader) stringValue(text string, at int) value {
	elem := charType.with(qualifiers{isConst: r.CPlusPlus})
	if r.Language == ir.OpenCL {
		elem.space = ir.Constant
	}
	x := &ir.String{Typed: ir.Typed{Pos: r.pos(at), T: ir.PointerTo(ir.Int8, elem.space)}, Value: text}
	return value{x: x, t: arrayOf(elem, ir.NewInt(int64(len(text)+1))), category: lvalue}
}

var escape = regexp.MustCompile(`\\([0-7]{1,3}|x[[:xdigit:]]+|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|.)`)

// unquote reads a string or character literal, and returns its bytes.
func (r *reader) unquote() string {
	text := strings.TrimPrefix(r.peek(), "u8")
	if text[0] != '"' && text[0] != '\'' {
		r.fail(r.at, "wide characters are not supported")
	}
	r.at++
	return escape.ReplaceAllStringFunc(text[1:len(text)-1], func(sequence string) string {
		if code, err := strconv.ParseUint("0"+sequence[1:], 0, 8); err == nil {
			return string([]byte{byte(code)})
		}
		if char, _, _, err := strconv.UnquoteChar(sequence, 0); err == nil {
			return string(char)
		}
		return strings.Replace(sequence[1:], "e", "\x1b", 1)
	})
}
