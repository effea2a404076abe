package ir

import (
	"math"
	"slices"
	"strings"

	"loopbook/internal/ir/builtin"
)

// Builtin returns the table's entry for what e calls, or nil if that is not a builtin. The entry's
// Is and Does may be called on nil.
func (e *Call) Builtin() *builtin.Func {
	if e.Func != nil || e.Opaque {
		return nil
	}
	return builtin.Lookup(e.Name, len(e.Args))
}

// IsPure reports whether e calls a builtin whose result depends on its arguments alone.
func (e *Call) IsPure() bool { return e.Builtin().Is(builtin.Pure) }

var operators = map[string]Op{"min": Min, "max": Max, "add": Add, "subtract": Sub, "multiply": Mul, "mul24": Mul}

// OperatorOf returns the operator that a builtin's operation is, to a compiler that counts instructions, or NoOp.
func OperatorOf(operation string) Op { return operators[operation] }

// Builtins returns the language as the table of builtins names it.
func (l Language) Builtins() builtin.Languages {
	switch l {
	case OpenCL:
		return builtin.OpenCL
	case CUDA, HIP:
		return builtin.CUDA
	default:
		return builtin.C
	}
}

// CallBuiltin returns what source in a language means by name(args...), typed and with its arguments
// converted, or nil if no builtin of that name takes them. It is a [Call], except where the tree has
// a constant, an operator or a cast for it.
func CallBuiltin(language Language, name string, args []Expr, pos Pos) Expr {
	f := builtin.Spelled(language.Builtins(), name)
	if f == nil {
		return nil
	}
	params, variadic := f.Signature.Params()
	if len(args) < len(params) || len(args) > len(params) && !variadic {
		return nil
	}
	s := signature{f: f, language: language, params: params}
	for _, arg := range args {
		s.args = append(s.args, Decayed(arg))
	}
	s.generic = s.genericType()
	call := &Call{Typed: Typed{Pos: pos}, Name: f.Name}
	for i, arg := range s.args {
		switch {
		case i < len(params) && params[i] == 't':
			continue
		case i < len(params):
			t := s.typeOf(params[i], arg)
			if t == nil || !passes(arg.Type(), t) {
				return nil
			}
			arg = Coerce(arg, t)
		case f.Effect == builtin.Output && language != OpenCL:
			arg = DefaultPromoted(arg)
		}
		call.Args = append(call.Args, arg)
	}
	if call.T = s.typeOf(f.Signature.Result(), nil); call.T == nil {
		return nil
	}
	return plainest(f, call)
}

// DefaultPromoted converts an argument for which no parameter states a type.
func DefaultPromoted(arg Expr) Expr {
	if arg.Type().IsFloat() {
		return Coerce(arg, Float64)
	}
	arg = Decayed(arg)
	return Coerce(arg, Promoted(arg.Type()))
}

func passes(from, to *Type) bool {
	switch {
	case from.IsFloat() && from.Bits == 16 && to.Kind == IntKind:
		return false // CUDA's __hadd of halves is not that of ints
	case from.IsNumber():
		return to.Lane().IsNumber() || from == to
	case from.Kind == PointerKind:
		return to.Kind == PointerKind || to == Bool
	default:
		return from.Equal(to)
	}
}

// plainest returns a call as a constant, an operator or a cast where it is one, and nil for a conversion that is none.
func plainest(f *builtin.Func, call *Call) Expr {
	switch {
	case f.Does("min", "max") && call.T.Kind == IntKind && call.T.Bits >= 32 && !slices.ContainsFunc(call.Args, HasEffects):
		return Placed(NewBinary(OperatorOf(f.Op), call.Args[0], call.Args[1]), call.Pos)
	case f.Does("infinity"):
		return &Float{call.Typed, math.Inf(1)}
	case f.Does("nan") && call.T.IsFloat():
		return &Float{call.Typed, math.NaN()}
	case !f.Does("convert", "reinterpret"):
		return call
	}
	switch from := call.Args[0].Type(); {
	case f.Op == "reinterpret" && from.Size() != call.T.Size(), f.Op == "convert" && from.Lanes() != call.T.Lanes():
		return nil
	case from.Equal(call.T), f.Op == "convert" && f.Languages == builtin.OpenCL && !f.Saturate && f.Rounding == builtin.Default:
		return Placed(Convert(call.Args[0], call.T), call.Pos)
	default:
		return call
	}
}

// A signature is a [builtin.Signature] applied to arguments.
type signature struct {
	f        *builtin.Func
	language Language
	params   string
	args     []Expr
	generic  *Type
}

// genericType returns the type that the arguments coded g or f share, or nil.
func (s signature) genericType() *Type {
	var common, variable *Type
	join := func(t, u *Type) *Type {
		if t == nil || t.Equal(u) {
			return u
		}
		return Common(t, u)
	}
	for i, code := range s.params {
		t := s.args[i].Type()
		if code != 'g' && code != 'f' {
			continue
		}
		if !t.Lane().IsNumber() {
			return nil
		}
		common = join(common, t)
		switch s.args[i].(type) {
		case *Int, *Float:
		default:
			variable = join(variable, t)
		}
	}
	switch {
	case common == nil:
		return nil
	case s.language == OpenCL && (strings.HasPrefix(s.f.Name, "native_") || strings.HasPrefix(s.f.Name, "half_")):
		return common.WithLane(Float32)
	case s.f.Does("mul24", "mad24"):
		return common.WithLane(IntType(32, common.Lane().Unsigned))
	case s.language == OpenCL && variable != nil && variable.Lane().IsFloat():
		return variable // a constant without its f does not make the call a double's
	case common.Lane().IsFloat() || !strings.Contains(s.params, "f"):
		return common
	case s.language == OpenCL:
		return common.WithLane(Float32)
	default:
		return Float64
	}
}

var fixedTypes = map[byte]*Type{
	'v': Void, 'B': Bool, 'y': Uint8, 'j': Int16, 'h': Uint16, 'i': Int32, 'u': Uint32, 'l': Int64, 'L': Uint64,
	'H': Float16, 'G': BFloat16, 'F': Float32, 'D': Float64,
	'P': PointerTo(Void, Private), 'S': PointerTo(Void, Local), 'E': {Kind: OpaqueKind, Name: "event_t"},
	'2': VectorOf(Int32, 2), '4': VectorOf(Float32, 4), '5': VectorOf(Int32, 4), '7': VectorOf(Float16, 4),
	'3': VectorOf(Uint32, 2), '6': VectorOf(Uint32, 4),
}

// typeOf returns the type that a letter stands for, or nil if the call has none. Own is the argument
// in its place.
func (s signature) typeOf(code byte, own Expr) *Type {
	switch code {
	case '.':
		return own.Type()
	case 'p', 'r', 'w', 'm':
		if own.Type().Kind == PointerKind {
			return own.Type()
		}
		if n, ok := ConstInt(own); ok && n == 0 {
			return own.Type() // a null pointer
		}
		return nil
	case 'M':
		return map[bool]*Type{false: Uint32, true: Uint64}[s.language == HIP]
	case 'c':
		return s.args[0].Type()
	case 'e':
		return s.pointee()
	case '?':
		return s.namedResult()
	}
	if t := fixedTypes[code]; t != nil || s.generic == nil {
		return t
	}
	lane := s.generic.Lane()
	switch code {
	case 'g', 'f':
		return s.generic
	case 's':
		return lane
	case 'I':
		return s.generic.WithLane(Int32)
	case 'U':
		return s.generic.WithLane(IntType(lane.Bits, true))
	case 'W':
		return s.generic.WithLane(IntType(2*lane.Bits, lane.Unsigned))
	case 'N':
		return s.generic.WithLane(map[int]*Type{16: Float16, 32: Float32, 64: Float64}[max(lane.Bits, 16)])
	case 'b':
		return TruthType(s.generic)
	default:
		return nil
	}
}

func (s signature) pointee() *Type {
	if t := s.args[s.f.Pointer()].Type(); t.Kind == PointerKind && t.Elem != Void {
		return t.Elem
	}
	return nil
}

func (s signature) namedResult() *Type {
	if s.f.Op == "shuffle" {
		return s.args[len(s.args)-1].Type().WithLane(s.args[0].Type().Lane())
	}
	name, lanes := s.f.ResultName()
	lane := ScalarNamed(name)
	if name == "" {
		lane = s.pointee()
	}
	switch {
	case lane == nil, !lane.IsNumber(), s.f.Effect == builtin.Pure && !s.args[0].Type().Lane().IsNumber():
		return nil
	case lanes == 1:
		return lane
	default:
		return VectorOf(lane, lanes)
	}
}
