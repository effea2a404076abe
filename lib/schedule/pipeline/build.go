package pipeline

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"loopbook/internal/lists"
)

// A Definition is text for [Define]: declarations and definitions, one a line.
type Definition string

// A Var is a coordinate of a Func, a variable of an [RDom], or a loop. Its methods
// build an [Expr], as do those of Expr itself.
type Var = Expr

// An Expr is the text of an expression, such as "in(x+1, y) / 3".
// Operands may be Exprs, strings or Go numbers. [Define] checks the result.
type Expr string

// A Func names a Func or an input.
type Func string

// An RDom names a reduction domain: a box that an update loops over, in order.
type RDom string

// A Type is the type of an input's or a Func's values.
type Type string

// The types.
const (
	Uint8   Type = "uint8"
	Uint16  Type = "uint16"
	Uint32  Type = "uint32"
	Int8    Type = "int8"
	Int16   Type = "int16"
	Int32   Type = "int32"
	Float32 Type = "float32"
	Float64 Type = "float64"
)

func operand(value any) string {
	v := reflect.ValueOf(value)
	if !v.CanFloat() {
		return fmt.Sprint(value)
	}
	text := strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits())
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text
}

func call(name string, args ...any) string {
	texts := lists.Map(args, operand)
	return name + "(" + strings.Join(texts, ", ") + ")"
}

// Input declares f as an input. Each dimension is a Var, or a number that fixes its size.
func Input(f Func, t Type, dimensions ...any) Definition {
	return Definition(string(f) + " := " + call("input", append([]any{t}, dimensions...)...))
}

// Clamped declares f as an input with its edges repeated for ever.
func Clamped(f, input Func) Definition {
	return Definition(string(f) + " := " + call("clamped", input))
}

// Over declares the domain, with a first value and an extent for each of its variables.
func (r RDom) Over(bounds ...any) Definition {
	return Definition(string(r) + " := " + call("rdom", bounds...))
}

// Var returns the domain's variable of that index, from 0 to 3.
func (r RDom) Var(index int) Var {
	if index < 0 || index > 3 {
		return Var(fmt.Sprintf("%s.var%d", r, index)) // for Define to refuse
	}
	return Var(string(r) + "." + "xyzw"[index:index+1])
}

// At returns the Func's value at some coordinates.
func (f Func) At(coordinates ...any) Expr { return Expr(call(string(f), coordinates...)) }

// Is defines e, a Func at some coordinates. A Func's first definition is pure, and later ones are updates.
func (e Expr) Is(value any) Definition { return Definition(string(e) + " = " + operand(value)) }

// Op returns e op other, for any binary operator such as "<" or "%".
func (e Expr) Op(op string, other any) Expr {
	return Expr(bracketed(string(e)) + " " + op + " " + bracketed(operand(other)))
}

// bracketed puts parentheses around text that has an operator outside any.
func bracketed(text string) string {
	depth := 0
	for _, r := range text {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth--
		case depth == 0 && strings.ContainsRune("+-*/%<>=!&|^", r):
			return "(" + text + ")"
		}
	}
	return text
}

// Add returns e + other.
func (e Expr) Add(other any) Expr { return e.Op("+", other) }

// Sub returns e - other.
func (e Expr) Sub(other any) Expr { return e.Op("-", other) }

// Mul returns e * other.
func (e Expr) Mul(other any) Expr { return e.Op("*", other) }

// Div returns e / other. Integers divide so that the remainder is never negative.
func (e Expr) Div(other any) Expr { return e.Op("/", other) }

// As returns e cast to a type.
func (e Expr) As(t Type) Expr { return Call(string(t), e) }

// Select returns then where the condition holds, and otherwise elsewhere.
func Select(condition, then, otherwise any) Expr { return Call("select", condition, then, otherwise) }

// Call returns a call of a built-in function, such as "clamp", "min" or "sqrt".
func Call(name string, args ...any) Expr { return Expr(call(name, args...)) }

// Directives are text for [Pipeline.Schedule], such as "by.parallel(y)".
// Each method appends a directive to the last chain.
type Directives string

// A Tail says what a split does where its factor does not divide the extent. Without
// one, a split shifts inwards if that is safe and guards if not, so it suits any size.
type Tail string

// The tails.
const (
	Guard        Tail = "guard"         // skip the points beyond the end
	ShiftInwards Tail = "shift_inwards" // move the last chunk back, and compute some points twice
	RoundUp      Tail = "round_up"      // compute beyond the end, which needs larger buffers and inputs
)

// A Level is a level of cache.
type Level string

// The levels.
const (
	L1 Level = "L1"
	L2 Level = "L2"
	L3 Level = "L3"
)

// Stage starts a chain of directives for a Func's pure definition.
func Stage(f Func) Directives { return Directives(f) }

func (d Directives) then(verb string, tail []Tail, args ...any) Directives {
	for _, t := range tail {
		args = append(args, t)
	}
	return d + "." + Directives(call(verb, args...))
}

// Update turns the chain to the Func's update of that index, from 0.
func (d Directives) Update(index int) Directives { return d.then("update", nil, index) }

// Split makes a loop into an outer one, and an inner one of factor iterations.
func (d Directives) Split(loop, outer, inner Var, factor int, tail ...Tail) Directives {
	return d.then("split", tail, loop, outer, inner, factor)
}

// Tile splits two loops, and puts both inner loops inside both outer ones.
func (d Directives) Tile(x, y, xOuter, yOuter, xInner, yInner Var, width, height int, tail ...Tail) Directives {
	return d.then("tile", tail, x, y, xOuter, yOuter, xInner, yInner, width, height)
}

// Reorder puts loops in an order, the innermost first.
func (d Directives) Reorder(loops ...Var) Directives {
	return d.then("reorder", nil, join(loops, ", "))
}

// Fuse makes two neighbouring loops into one.
func (d Directives) Fuse(inner, outer, fused Var) Directives {
	return d.then("fuse", nil, inner, outer, fused)
}

func (d Directives) mark(verb string, loop Var, factor []int) Directives {
	args := []any{loop}
	for _, n := range factor {
		args = append(args, n)
	}
	return d.then(verb, nil, args...)
}

// Unroll unrolls a loop, or with a factor that many iterations of it.
func (d Directives) Unroll(loop Var, factor ...int) Directives { return d.mark("unroll", loop, factor) }

// Vectorize runs a loop in vectors, with a width if one is given.
func (d Directives) Vectorize(loop Var, width ...int) Directives {
	return d.mark("vectorize", loop, width)
}

// Parallel shares a loop among threads, in chunks if a size is given.
func (d Directives) Parallel(loop Var, chunk ...int) Directives {
	return d.mark("parallel", loop, chunk)
}

// ComputeRoot computes all of the Func before its consumers start.
func (d Directives) ComputeRoot() Directives { return d.then("compute_root", nil) }

// ComputeAt computes, in each iteration of a consumer's loop, what that iteration needs.
func (d Directives) ComputeAt(consumer Func, loop Var) Directives {
	return d.then("compute_at", nil, consumer, loop)
}

// StoreRoot keeps the Func's buffer outside all loops, so that iterations can reuse its values.
func (d Directives) StoreRoot() Directives { return d.then("store_root", nil) }

// StoreAt keeps the Func's buffer for one iteration of a consumer's loop.
func (d Directives) StoreAt(consumer Func, loop Var) Directives {
	return d.then("store_at", nil, consumer, loop)
}

// StoreIn requires the Func's buffer to fit in a level of the machine's cache.
func (d Directives) StoreIn(level Level) Directives { return d.then("store_in", nil, level) }
