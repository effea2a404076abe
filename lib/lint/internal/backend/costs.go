package backend

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
	"loopbook/lib/lint/internal/ssa"
)

// A routine is an operation that the compiler expands into a sequence of instructions.
type routine struct {
	// working is the most registers that it needs at once, its operands and result included.
	working int
	// constants is how many more hold its constants for the whole of a loop that it is in.
	constants int
	size      int
}

// routines gives each builtin at 32 and at 64 bits. The figures are clang 19's for gfx803 with the
// ROCm device library, from a kernel that calls the builtin once, outside and then inside a loop.
var routines = map[string][2]routine{
	"acos":      {{7, 2, 35}, {19, 1, 105}},
	"acosh":     {{16, 3, 197}, {24, 3, 201}},
	"asin":      {{7, 2, 34}, {19, 0, 111}},
	"asinh":     {{16, 3, 199}, {24, 1, 203}},
	"atan":      {{4, 1, 18}, {12, 4, 86}},
	"atan2":     {{7, 5, 47}, {16, 5, 113}},
	"atanh":     {{15, 3, 158}, {23, 2, 169}},
	"cbrt":      {{5, 0, 12}, {15, 1, 31}},
	"cos":       {{11, 7, 165}, {19, 6, 181}},
	"cosh":      {{13, 2, 138}, {22, 3, 158}},
	"cospi":     {{6, 3, 35}, {14, 5, 73}},
	"erf":       {{4, 4, 54}, {9, 9, 172}},
	"erfc":      {{6, 2, 56}, {18, 1, 156}},
	"exp":       {{5, 1, 20}, {8, 3, 54}},
	"exp10":     {{5, 1, 20}, {8, 3, 60}},
	"exp2":      {{2, 0, 1}, {8, 3, 52}},
	"expm1":     {{5, 3, 30}, {10, 5, 65}},
	"fmod":      {{12, 2, 81}, {13, 4, 67}},
	"hypot":     {{7, 1, 31}, {13, 2, 32}},
	"lgamma":    {{10, 12, 327}, {22, 0, 900}},
	"log":       {{4, 0, 10}, {18, 2, 106}},
	"log10":     {{4, 0, 10}, {18, 1, 117}},
	"log1p":     {{15, 3, 133}, {23, 2, 142}},
	"log2":      {{2, 0, 1}, {17, 2, 97}},
	"pow":       {{13, 6, 239}, {19, 14, 274}},
	"pown":      {{16, 4, 220}, {19, 6, 246}},
	"powr":      {{14, 5, 226}, {20, 7, 269}},
	"remainder": {{12, 2, 107}, {14, 3, 99}},
	"rootn":     {{16, 4, 266}, {24, 4, 263}},
	"round":     {{3, 0, 6}, {6, 2, 9}},
	"rsqrt":     {{2, 0, 1}, {7, 0, 11}},
	"sin":       {{12, 6, 165}, {19, 6, 181}},
	"sincos":    {{12, 6, 168}, {19, 6, 189}},
	"sinh":      {{13, 2, 143}, {22, 3, 166}},
	"sinpi":     {{7, 3, 39}, {14, 5, 73}},
	"sqrt":      {{2, 0, 1}, {8, 1, 22}},
	"tan":       {{12, 6, 167}, {19, 4, 208}},
	"tanh":      {{4, 3, 43}, {22, 3, 179}},
	"tgamma":    {{16, 6, 351}, {34, 23, 988}},
}

// The operators that are routines, measured in the same way.
var (
	floatDivision    = [2]routine{{3, 1, 7}, {12, 0, 10}}
	integerDivision  = [2]routine{{5, 0, 22}, {14, 2, 125}}
	constantDivision = [2]routine{{3, 0, 5}, {11, 0, 60}}
	multiplication   = [2]routine{{0, 0, 1}, {5, 0, 4}}
)

// routineOf returns what v expands into, and a name that is the same for the same expansion.
func routineOf(v *ssa.Value) (routine, string) {
	if v.Op != ssa.Arith && v.Op != ssa.Builtin {
		return routine{}, ""
	}
	wide := v.Type.Bits / 64
	switch {
	case v.Op == ssa.Builtin && v.Cost == builtin.Special:
		return routine{}, ""
	case v.Op == ssa.Builtin:
		return routines[v.Name][wide], v.Name
	case v.Arith == ir.Mul && !v.Float:
		return multiplication[wide], "*"
	case !v.Arith.IsDivision():
		return routine{}, ""
	case v.Float:
		return floatDivision[wide], "/"
	case v.Args[1].Op == ssa.Const:
		return constantDivision[wide], "constant /"
	default:
		return integerDivision[wide], "integer /"
	}
}

// sizeOf returns what v counts for when the compiler decides on unrolling and inlining. Operators
// are expanded only after that, and so count as one.
func sizeOf(v *ssa.Value) int {
	switch v.Op {
	case ssa.Phi, ssa.Param, ssa.Launch, ssa.Result, ssa.Extract:
		return 0
	case ssa.Builtin:
		expansion, _ := routineOf(v)
		return max(expansion.size*6/5, 1) // it has more instructions before selection than after
	case ssa.Load, ssa.Store:
		if v.Name == ssa.Clobbered || v.Companion {
			return 0
		}
	case ssa.Arith:
		if v.Float && (v.Arith == ir.Add || v.Arith == ir.Sub) && slices.ContainsFunc(v.Args, isProduct) {
			return 0 // the two are one multiply-add
		}
	case ssa.Branch:
		return 3 // with the mask that it saves and restores
	}
	return 1
}

func isProduct(v *ssa.Value) bool { return v.Op == ssa.Arith && v.Arith == ir.Mul }
