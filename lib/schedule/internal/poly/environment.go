package poly

import (
	"regexp"
	"slices"
	"strings"

	"loopbook/internal/ir"
)

// environment is what a file does with the state that arithmetic has beside its results. Each thread has its own.
type environment struct {
	errno    bool // it clears errno, so as to see whether a call sets it
	rounding bool // it changes how numbers round
	flags    bool // it tests or traps floating-point exceptions
}

var clearsErrno = regexp.MustCompile(`\berrno\s*=[^=]`)

func environmentOf(unit *ir.Unit) (e environment) {
	for _, text := range unit.Sources {
		mentions := func(words ...string) bool {
			return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
		}
		e.errno = e.errno || mentions("errno") && clearsErrno.MatchString(text)
		e.rounding = e.rounding || mentions("fesetround", "fesetenv", "_mm_setcsr", "_MM_SET_")
		e.flags = e.flags || mentions("fetestexcept", "feenableexcept", "fegetexceptflag")
	}
	return e
}

func computesFloats(n ir.Node) bool {
	return ir.Contains(n, func(e ir.Expr) bool { return e.Type().Lane().IsFloat() })
}

// needsCaller reports whether code would behave otherwise on another thread than its caller's.
func (e environment) needsCaller(code ir.Node) bool {
	return e.rounding && computesFloats(code) || e.errno && ir.Contains(code, func(call *ir.Call) bool {
		return call.T.IsFloat() && !call.Builtin().Does("abs", "fabs", "fmin", "fmax", "floor", "ceil", "trunc", "round", "copysign")
	})
}
