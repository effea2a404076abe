package engine_test

import (
	"fmt"
	"math"
	"reflect"
	"testing"

	"loopbook/interp/internal/lower"
)

type (
	integer interface {
		int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64 | uintptr
	}
	operators[T any] map[string]func(a, b T) any
)

func equality[T comparable](ops operators[T]) operators[T] {
	ops["a == b"] = func(a, b T) any { return a == b }
	ops["a != b"] = func(a, b T) any { return a != b }
	return ops
}

func ordering[T integer | float32 | float64 | string](ops operators[T]) operators[T] {
	ops["a < b"] = func(a, b T) any { return a < b }
	ops["a <= b"] = func(a, b T) any { return a <= b }
	ops["a > b"] = func(a, b T) any { return a > b }
	ops["a >= b"] = func(a, b T) any { return a >= b }
	ops["min(a, b)"] = func(a, b T) any { return min(a, b) }
	ops["max(a, b)"] = func(a, b T) any { return max(a, b) }
	ops["a + b"] = func(a, b T) any { return a + b }
	return equality(ops)
}

func arithmetic[T integer | float32 | float64 | complex64 | complex128]() operators[T] {
	return equality(operators[T]{
		"a + b": func(a, b T) any { return a + b },
		"a - b": func(a, b T) any { return a - b },
		"a * b": func(a, b T) any { return a * b },
		"a / b": func(a, b T) any { return a / b },
		"a / 3": func(a, _ T) any { return a / 3 },
		"7 - b": func(_, b T) any { return 7 - b },
		"-a":    func(a, _ T) any { return -a },
	})
}

func reals[T integer | float32 | float64]() operators[T] {
	ops := ordering(arithmetic[T]())
	ops["float32(a)"] = func(a, _ T) any { return float32(a) }
	ops["float64(a)"] = func(a, _ T) any { return float64(a) }
	return ops
}

func checkIntegers[T integer](t *testing.T) {
	ops := reals[T]()
	ops["a % b"] = func(a, b T) any { return a % b }
	ops["a & b"] = func(a, b T) any { return a & b }
	ops["a | b"] = func(a, b T) any { return a | b }
	ops["a ^ b"] = func(a, b T) any { return a ^ b }
	ops["a &^ b"] = func(a, b T) any { return a &^ b }
	ops["a << b"] = func(a, b T) any { return a << b }
	ops["a >> b"] = func(a, b T) any { return a >> b }
	ops["^a"] = func(a, _ T) any { return ^a }
	ops["a*b>>1 + a%5"] = func(a, b T) any { return a*b>>1 + a%5 }
	ops["a - (b - a*(a+b))"] = func(a, b T) any { return a - (b - a*(a+b)) }
	ops["int8(a)"] = func(a, _ T) any { return int8(a) }
	ops["uint64(a)"] = func(a, _ T) any { return uint64(a) }
	ops[`"abc"[a]`] = func(a, _ T) any { return "abc"[a] }
	var samples []T
	for _, v := range []int64{0, 1, -1, 2, 7, 64, -128, 1<<31 - 1, 1<<60 + 1<<36 + 1, math.MinInt64} {
		samples = append(samples, T(v))
	}
	checkOperators(t, ops, samples)
}

// TestOperators holds each operator of each basic type to what compiled Go computes.
func TestOperators(t *testing.T) {
	skipIfShort(t)
	for _, check := range []func(*testing.T){
		checkIntegers[int], checkIntegers[int8], checkIntegers[int16], checkIntegers[int32], checkIntegers[int64], checkIntegers[uint],
		checkIntegers[uint8], checkIntegers[uint16], checkIntegers[uint32], checkIntegers[uint64], checkIntegers[uintptr],
	} {
		check(t)
	}
	negativeZero := math.Copysign(0, -1)
	checkOperators(t, reals[float64](), []float64{0, negativeZero, 0.1, -3, 1e300, math.Inf(1), math.NaN()})
	checkOperators(t, reals[float32](), []float32{0, float32(negativeZero), 0.1, -3, 1e38, float32(math.NaN())})
	checkOperators(t, arithmetic[complex128](), []complex128{0, 1i, 0.5 - 3i})
	checkOperators(t, arithmetic[complex64](), []complex64{0, 1i, 0.5 - 3i})
	checkOperators(t, ordering(operators[string]{}), []string{"", "a", "ab", "é"})
	checkOperators(t, equality(operators[bool]{"!a": func(a, _ bool) any { return !a }}), []bool{false, true})
}

func checkOperators[T any](t *testing.T, ops operators[T], samples []T) {
	for _, tier := range []lower.Tier{lower.NoCode, lower.MostCode} {
		n := newNotebook(t)
		n.SetTier(tier)
		checkOperatorsIn(t, n, ops, samples)
	}
}

func checkOperatorsIn[T any](t *testing.T, n *notebook, ops operators[T], samples []T) {
	name := reflect.TypeFor[T]().Name()
	for expression, native := range ops {
		// The ways in which an operation is lowered: to a register, inside a loop, in place, and as a condition.
		forms := []string{"return %s", "var r any; for range 1 { r = %s }; return r"}
		if result := reflect.TypeOf(native(samples[1], samples[1])); result == reflect.TypeFor[T]() {
			forms = append(forms, "p := &a; _ = p; a = %s; return a")
		} else if result.Kind() == reflect.Bool {
			forms = append(forms, "if %s { return true }; return false")
		}
		for _, form := range forms {
			code := fmt.Sprintf("func(a, b %s) any { %s }", name, fmt.Sprintf(form, expression))
			values, err := n.Run(t.Context(), "cell", code)
			if err != nil {
				t.Errorf("%s: %v", code, err)
				continue
			}
			for _, a := range samples {
				for _, b := range samples {
					if got, want := resultOf(values[0].(func(a, b T) any), a, b), resultOf(native, a, b); got != want {
						t.Fatalf("%s with %v, %v: got %s, want %s", code, a, b, got, want)
					}
				}
			}
		}
	}
}

func resultOf[T any](f func(a, b T) any, a, b T) (result string) {
	defer func() {
		if thrown := recover(); thrown != nil {
			result = fmt.Sprint("panic: ", thrown)
		}
	}()
	return fmt.Sprintf("%T %[1]v", f(a, b))
}
