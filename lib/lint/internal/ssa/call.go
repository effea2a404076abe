package ssa

import (
	"slices"

	"loopbook/internal/ir"
)

const maxInliningDepth = 64

func (l *lowering) call(e *ir.Call) []*Value {
	args := make([][]*Value, len(e.Args))
	for i, arg := range e.Args {
		if arg.Type().Kind == ir.ArrayKind {
			args[i] = l.pointerTo(l.locate(arg)).lanes()
		} else {
			args[i] = l.expr(arg)
		}
	}
	if e.Func == nil {
		return l.builtin(e, args)
	}
	passed := privateAmong(args)
	shape := shapeOf(e.Func, args, passed)
	if !l.oversized[shape] && l.mayInline(e.Func) {
		start := l.checkpoint()
		result := l.body(l.frame.site.callee(e), args)
		if l.state == nil { // it never returns, but the caller's expression has to be finished
			l.rewind(start)
			return l.unknown(e.T)
		}
		if l.keepsInline(e.Func, passed, start) {
			return result
		}
		l.oversized[shape] = true
		l.rewind(start)
	}
	return l.outOfLine(e, slices.Concat(args...))
}

func (s *site) callee(call *ir.Call) *site {
	if s.callees[call] == nil {
		s.callees[call] = newSite(call.Func, s)
	}
	return s.callees[call]
}

func (l *lowering) mayInline(callee *ir.Func) bool {
	depth := 0
	for site := l.frame.site; site != nil; site, depth = site.caller, depth+1 {
		if site.function == callee {
			l.caveat(callee.Pos, callee.Name+" is recursive, so the depth of its stack is not known")
			return false
		}
	}
	return (!hasAttribute(callee, "noinline") || l.policy.Unrolling != nil) && depth < maxInliningDepth && !l.frugal()
}

func hasAttribute(f *ir.Func, names ...string) bool {
	return slices.ContainsFunc(f.Attributes, func(a ir.Attribute) bool { return slices.Contains(names, a.Name) })
}

func (l *lowering) outOfLine(e *ir.Call, args []*Value) []*Value {
	return l.results(l.sideEffect(Value{Op: Call, Callee: e.Func}, args), e.T)
}

// sideEffect emits an instruction that may change any memory that its arguments lead to.
func (l *lowering) sideEffect(template Value, args []*Value) *Value {
	instruction := l.emit(template, args...)
	l.clobber(nil, ir.Global, instruction)
	l.clobber(nil, ir.Local, instruction)
	for _, arg := range args {
		if arg.Object.IsPrivate() {
			l.escape(arg)
			l.clobber(arg.Object, ir.Private, instruction)
		}
	}
	return instruction
}

// results returns the scalars that an instruction of type t gives.
func (l *lowering) results(instruction *Value, t *ir.Type) []*Value {
	return l.inLanes(t, nil, func(_ []*Value, bits uint8) *Value {
		return l.place(Value{Op: Result, Bits: bits}, instruction.Block, instruction)
	})
}
