package eval

import (
	"fmt"
	"slices"

	"loopbook/internal/args"
	"loopbook/internal/ir"
	"loopbook/internal/scalar"
)

// Each function is compiled once, when a call first names it. A scalar or a vector whose address is not
// taken lives in registers of its own, and anything else in an array that is allocated on entry. Temporaries
// are used again by the next statement. Arguments and results pass through registers that all functions
// share. Two more functions are made: one gives the statics their first values, and one calls the entry.

// A value is the registers of an expression: one for a scalar, one for each lane of a vector, and
// none for void. An array or a struct is a pointer to it.
type value []reg

type compiler struct {
	*code
	kernel    bool
	settings  Options
	constants map[uint64]reg
	compiled  map[*ir.Func]*function
	addresses map[*ir.Var]reg // of the static and shared variables
	setups    []*ir.Decl      // their initialisers, yet to be compiled
	passing   []reg           // carry arguments into a call and results out of it
	scope
}

// scope is what the compiler knows of the function that it is in.
type scope struct {
	fn        *function
	variables map[*ir.Var]place
	extents   map[ir.Expr]reg // as they were when their array was declared
	escaping  map[*ir.Var]bool
	temps     []reg
	tempsUsed int
	// locals are allocated on entry, so that a goto cannot skip one.
	locals []func(*Warp)

	labels              map[string]*label
	breakTo, continueTo *label
	end                 *label
	lastLabel           int
	result              reg     // where a struct is returned
	node                ir.Node // the nearest with a position
	assigning           *ir.Var // names what malloc returns
	unobserved          bool    // within a rewrite's run-time test, whose accesses are not the program's
	unused              ir.Expr // the expression whose value the statement drops
}

// The first statics have fixed numbers.
const (
	nullID = iota
	resultID
)

func compile(p *ir.Program, args args.Values, options Options) *code {
	c := &compiler{
		code:      &code{unit: p.Unit(), queries: map[query]reg{}, statics: make([]static, 1)},
		kernel:    p.Entry().Kernel,
		settings:  options,
		constants: map[uint64]reg{},
		compiled:  map[*ir.Func]*function{},
		addresses: map[*ir.Var]reg{},
	}
	c.constant(0)
	result := c.addStatic(&Array{Name: "the result", Space: ir.Global, Size: p.Entry().Result.Size()}, nil)
	for _, global := range p.Unit().Globals {
		c.declareStatic(global)
	}
	c.start = c.newFunction(nil)
	c.within(c.start, func() { c.callEntry(p.Entry(), args, result) })
	_, used := ir.Needs(p.Unit(), p.Entry())
	c.setups = slices.DeleteFunc(c.setups, func(decl *ir.Decl) bool { return decl.IsComputed() && !slices.Contains(used, decl) })
	for _, decl := range c.setups {
		for _, f := range ir.Callees(decl) {
			c.functionFor(f)
		}
	}
	for i := 1; i < len(c.functions); i++ {
		fn := c.functions[i]
		c.within(fn, func() { c.body(fn.source) })
	}
	c.setup = c.newFunction(nil)
	c.within(c.setup, func() {
		for _, decl := range c.setups {
			c.tempsUsed, c.node = 0, decl
			c.initialise(c.variable(decl.Var), decl.Init)
		}
		c.host(nil, (*Warp).keepHeap)
	})
	return c.code
}

// keepHeap hands what the globals' initialisers have allocated on to the warps that run the program.
func (w *Warp) keepHeap() {
	for i := range w.regions {
		w.regions[i].stores = 0
	}
	w.statics = append(w.statics, w.regions[len(w.statics):]...)
}

func (c *compiler) functionFor(f *ir.Func) *function {
	if c.compiled[f] == nil {
		c.compiled[f] = c.newFunction(f)
	}
	return c.compiled[f]
}

func (c *compiler) newFunction(source *ir.Func) *function {
	fn := &function{source: source, index: len(c.functions)}
	c.functions = append(c.functions, fn)
	return fn
}

// within compiles fn, whose body emit writes.
func (c *compiler) within(fn *function, emit func()) {
	c.scope = scope{
		fn: fn, variables: map[*ir.Var]place{}, extents: map[ir.Expr]reg{}, escaping: map[*ir.Var]bool{},
		labels: map[string]*label{}, end: &label{}, node: ir.Pos{},
	}
	fn.start = len(c.instrs)
	c.emit(instr{op: opHost})
	emit()
	c.mark(c.end)
	c.emit(instr{op: opReturn})
	if locals := c.locals; len(locals) == 0 {
		fn.start++
	} else {
		c.instrs[fn.start].run = func(w *Warp) {
			for _, allocate := range locals {
				allocate(w)
			}
		}
	}
}

func (c *compiler) body(f *ir.Func) {
	c.node = f.Pos
	for address := range ir.All[*ir.Address](f.Body) {
		c.escaping[ir.Named(address.X)] = true
	}
	next := 0
	receive := func(t *ir.Type) value {
		next += registersFor(t)
		return c.passed(next)[next-registersFor(t):]
	}
	if f.Result.Kind == ir.StructKind {
		c.result = c.register()
		c.move(c.result, receive(f.Result)[0])
	}
	for _, param := range f.Params {
		if param.Type.Kind == ir.ArrayKind {
			pointer := c.register()
			c.move(pointer, receive(param.Type)[0])
			c.variables[param] = c.at(pointer, param.Type)
		} else {
			c.store(c.variable(param).quiet(), receive(param.Type))
		}
	}
	for _, param := range f.Params {
		if param.Type.IsIndexable() {
			c.captureExtents(param.Type.Elem)
		}
	}
	c.stmt(f.Body)
	if f.Result.Kind != ir.VoidKind && f.Result.Kind != ir.StructKind {
		for _, r := range c.passed(registersFor(f.Result)) {
			c.move(r, zero) // a function that falls off its end, as main may
		}
	}
}

func registersFor(t *ir.Type) int {
	if t.Kind == ir.VoidKind {
		return 0
	}
	return t.Lanes()
}

// invoke calls f.
func (c *compiler) invoke(f *ir.Func, args []value) value {
	var all, result value
	if f.Result.Kind == ir.StructKind {
		result = value{c.scratch(f.Result)}
		all = append(all, result...)
	}
	for _, arg := range args {
		all = append(all, arg...)
	}
	for i, r := range c.passed(len(all)) {
		c.move(r, all[i])
	}
	c.emit(instr{op: opCall, callee: c.functionFor(f)})
	if result != nil {
		return result
	}
	return c.copied(c.passed(registersFor(f.Result)))
}

// passed returns the first n of the registers that carry arguments and results.
func (c *compiler) passed(n int) value {
	for len(c.passing) < n {
		c.passing = append(c.passing, c.global(0))
	}
	return c.passing[:n:n]
}

// global returns a new register that belongs to no function.
func (c *compiler) global(initial uint64) reg {
	c.initial, c.temporary = append(c.initial, initial), append(c.temporary, false)
	return reg(len(c.initial) - 1)
}

func (c *compiler) constant(bits uint64) reg {
	r, ok := c.constants[bits]
	if !ok {
		r = c.global(bits)
		c.constants[bits] = r
	}
	return r
}

func (c *compiler) integer(n int64) reg { return c.constant(uint64(n)) }

// register returns a new register of the current function.
func (c *compiler) register() reg {
	r := c.global(0)
	c.fn.registers = append(c.fn.registers, r)
	return r
}

// temp returns a register that is free until the next statement.
func (c *compiler) temp() reg {
	if c.tempsUsed == len(c.temps) {
		c.temps = append(c.temps, c.register())
		c.temporary[c.temps[c.tempsUsed]] = true
	}
	c.tempsUsed++
	return c.temps[c.tempsUsed-1]
}

func (c *compiler) tempValue(t *ir.Type) value {
	v := make(value, registersFor(t))
	for i := range v {
		v[i] = c.temp()
	}
	return v
}

func (c *compiler) emit(in instr) {
	in.node = c.node
	c.instrs = append(c.instrs, in)
}

// compute emits in with a new temporary as its result.
func (c *compiler) compute(in instr) reg {
	in.dst = c.temp()
	c.emit(in)
	return in.dst
}

// apply computes fn of up to three operands.
func (c *compiler) apply(fn scalar.Operator, operands ...reg) reg {
	operands = append(operands[:len(operands):len(operands)], zero, zero)
	return c.compute(instr{op: opApply, fn: fn, a: operands[0], b: operands[1], c: operands[2]})
}

func (c *compiler) move(dst, src reg) {
	if dst != src {
		c.emit(instr{op: opMove, dst: dst, a: src})
	}
}

// copied returns v in new temporaries.
func (c *compiler) copied(v value) value {
	copies := make(value, len(v))
	for i, r := range v {
		copies[i] = c.compute(instr{op: opMove, a: r})
	}
	return copies
}

// host emits a call of run, which writes the registers in outputs.
func (c *compiler) host(outputs value, run func(*Warp)) {
	c.emit(instr{op: opHost, run: run, outputs: outputs})
}

// refuse makes it an error to get here, and returns a value of type t for the code that follows.
// What cannot be run is thus harmless on a path that is never taken.
func (c *compiler) refuse(t *ir.Type, format string, args ...any) value {
	message := fmt.Sprintf(format, args...)
	c.host(nil, func(w *Warp) { panic(w.errorf("%s", message)) })
	return make(value, registersFor(t))
}

// visit makes n the place that errors name, and returns a function that undoes that.
func (c *compiler) visit(n ir.Node) (leave func()) {
	outer := c.node
	if n.Position().Line > 0 {
		c.node = n
	}
	return func() { c.node = outer }
}

// A label is a place in the code, with the jumps that wait to learn where it is.
type label struct {
	at      int
	pending []int
}

func (c *compiler) mark(l *label) {
	l.at, c.lastLabel = len(c.instrs), len(c.instrs)
	for _, jump := range l.pending {
		c.instrs[jump].target = int32(l.at)
	}
}

func (c *compiler) jump(op opcode, cond reg, to *label) {
	to.pending = append(to.pending, len(c.instrs))
	c.emit(instr{op: op, a: cond, target: int32(to.at)})
}
