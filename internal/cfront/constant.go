package cfront

import (
	"errors"

	"loopbook/internal/cfront/consteval"
	"loopbook/internal/ir"
)

// The steps that a constant may take where one is needed, and where one would only be welcome.
const (
	fullSteps  = consteval.MaxSteps
	quickSteps = 20_000
)

// constantProgram is the reader as consteval sees it.
type constantProgram struct {
	*reader
	steady map[*ir.Var]ir.Expr // variables that are not const, but never change
}

func (p constantProgram) Variable(v *ir.Var) (ir.Expr, bool) {
	if x := p.steady[v]; x != nil {
		return x, true
	}
	return p.constants[v], p.constants[v] != nil || p.temporaries[v]
}

func (p constantProgram) Callable(tree *ir.Func) bool {
	f := p.byTree[tree]
	if f == nil || !f.constexpr && !f.Library && p.steady == nil {
		return false
	}
	p.define(f)
	return f.err == nil
}

func (r *reader) evaluate(x ir.Expr, steps int) (ir.Expr, error) {
	if isNumber(x) {
		return x, nil
	}
	constant, err := consteval.Eval(x, constantProgram{reader: r}, steps)
	if extent, ok := r.unit.Extents[x]; ok && err == nil {
		r.unit.Extents[constant] = extent
	}
	return constant, err
}

// folded returns x as a constant if it is one.
func (r *reader) folded(x ir.Expr) ir.Expr {
	steps := quickSteps
	if r.body.function == nil {
		steps = fullSteps
	}
	if constant, err := r.evaluate(x, steps); err == nil {
		return constant
	}
	return x
}

func (r *reader) refuseConstant(err error, at int) {
	if errors.Is(err, consteval.ErrLimit) {
		r.exhaust(at, "%v", err)
	}
	r.fail(at, "%v", err)
}

// constantOf returns the value of what read reads, which leaves nothing behind in the function.
func (r *reader) constantOf(read func() ir.Expr) (constant ir.Expr) {
	at, unevaluated, b := r.at, r.unevaluated, r.body
	hoisted, scanning := len(b.hoisted), b.scanning
	defer func() { r.unevaluated, b.hoisted, b.scanning = unevaluated, b.hoisted[:hoisted], scanning }()
	r.unevaluated, b.scanning = false, false
	constant, err := r.evaluate(read(), fullSteps)
	if err != nil {
		r.refuseConstant(err, at)
	}
	return constant
}

func (r *reader) integerConstant() int64 {
	at := r.at
	n, _ := ir.ConstInt(r.constantOf(func() ir.Expr { return r.integer(r.conditionalExpression(), at) }))
	return n
}

func (r *reader) truthConstant() bool {
	at := r.at
	n, _ := ir.ConstInt(r.constantOf(func() ir.Expr { return ir.Coerce(r.condition(r.conditionalExpression(), at), ir.Bool) }))
	return n != 0
}

// unevaluatedValue returns what read reads, for its type alone.
func (r *reader) unevaluatedValue(read func() value) value {
	unevaluated, b := r.unevaluated, r.body
	hoisted := len(b.hoisted)
	defer func() { r.unevaluated, b.hoisted = unevaluated, b.hoisted[:hoisted] }()
	r.unevaluated = true
	at := r.at
	v := read()
	if v.callee != nil {
		v.t = r.onlyFunction(v.callee, qtype{}, at).t
	}
	return v
}
