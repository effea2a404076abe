package scalar

import (
	"iter"
	"maps"

	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
)

// A function is a builtin's operation, for the type of its first argument.
type function func(t *ir.Type) Operator

// functions are by [builtin.Func.Op].
var functions = map[string]function{
	"__encode_e4m3": encode(E4M3), "__decode_e4m3": decode(E4M3), "__encode_e5m2": encode(E5M2), "__decode_e5m2": decode(E5M2),
}

func init() {
	maps.Copy(functions, mathFunctions())
	maps.Copy(functions, integerFunctions())
}

// Builtin returns what f computes from numbers of which the first is an operand, or nil unless its
// result is a function of those alone. A test gives 0 or 1.
func Builtin(f *builtin.Func, operand, result *ir.Type) Operator {
	if f == nil || functions[f.Op] == nil {
		return nil
	}
	fn, wrap := functions[f.Op](operand), WrapOf(result)
	if f.Rounding > builtin.Nearest && residuals[f.Op] != nil {
		fn = withRounding(f, operand, fn)
	}
	return func(x, y, z uint64) uint64 { return wrap.Apply(fn(x, y, z)) }
}

// Operations yields those that [Builtin] has.
func Operations() iter.Seq[string] { return maps.Keys(functions) }
