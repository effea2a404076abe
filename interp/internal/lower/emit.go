package lower

import (
	"fmt"
	"go/token"
	"maps"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"loopbook/internal/lists"
	"loopbook/interp/internal/hot"
	"loopbook/interp/internal/rt"
	"loopbook/interp/internal/source"
	"loopbook/interp/internal/yaegi"
)

// An emitter writes one function. Besides its parameters and registers, a function has up to three variables:
//
//	frame  its *rt.Frame
//	stop   a pointer to the flag that says that its goroutine should end
//	at     the index of the rt.Site that it has reached, which rt reads after a panic
type emitter struct {
	*lowering
	*plan
	fn    *ssa.Function
	text  strings.Builder
	sites []rt.Site
	site  int // the value that at is known to have, or -1
	polls bool

	labelled []*ssa.BasicBlock // blocks that are reached by goto; the others are written inside their predecessors
	depth    int               // of that nesting
	label    *ssa.BasicBlock   // the labelled block that text belongs to, or nil for the entry
	jumpBack string            // the text of the last jump from there to its own label
	inLoop   bool
	checked  map[[2]ssa.Value]bool // containers and indexes that are known to be in range here

	appendsOne map[*ssa.Call]bool // calls of append whose second argument is the element itself

	registers map[ssa.Value]operand
	locals    []yaegi.Variable
	free      map[reflect.Type][]operand
	scratch   []operand // registers to free after this instruction
}

var frame = operand{"frame", frameType}

// maxDepth bounds the nesting of blocks, since yaegi looks each name up through all the scopes around it.
const maxDepth = 24

func (l *lowering) emitFunction(fn *ssa.Function) *rt.Body {
	e := &emitter{lowering: l, fn: fn, sites: []rt.Site{{}}, registers: map[ssa.Value]operand{}, free: map[reflect.Type][]operand{}}
	e.readLate()
	e.unwrapAppends()
	e.makePlan()
	if e.checkRoom(); e.isHot() {
		return hot.Compile(fn, isWrapper(fn), l.machine, linker{e, map[*ssa.BasicBlock]token.Pos{}})
	}
	var params []yaegi.Variable
	addParam := func(param ssa.Value) {
		e.registers[param] = operand{fmt.Sprint("p", len(params)), l.storage(param.Type())}
		params = append(params, yaegi.Variable{Name: e.registers[param].text, Type: e.registers[param].typ})
	}
	for _, captured := range fn.FreeVars {
		addParam(captured)
	}
	for _, param := range fn.Params {
		addParam(param)
	}

	e.site, e.checked = -1, map[[2]ssa.Value]bool{}
	e.block(fn.Blocks[0])
	var body strings.Builder
	body.WriteString(e.text.String())
	for i := 0; i < len(e.labelled); i++ { //nolint:intrange // it grows
		e.text.Reset()
		e.label, e.jumpBack, e.site, e.checked = e.labelled[i], "", -1, map[[2]ssa.Value]bool{}
		e.block(e.label)
		fmt.Fprintf(&body, "L%d: {\n%s}\n", e.label.Index, unroll(e.text.String(), e.jumpBack))
	}

	prologue, usesFrame := "", len(e.sites) > 1 || e.polls || fn.Recover != nil
	if usesFrame {
		params = slices.Insert(params, 0, yaegi.Variable{Name: frame.text, Type: frameType})
		e.locals = append(e.locals, yaegi.Variable{Name: "at", Type: intType})
		prologue = "frame.At = &at\n"
	}
	if e.polls {
		e.locals = append(e.locals, yaegi.Variable{Name: "stop", Type: reflect.PointerTo(boolType)})
		prologue += "stop = frame.Stop\n"
	}
	l.module.AddFunction(params, e.locals, slices.Collect(l.storage(flatten(fn.Signature)).Outs()), prologue+body.String())
	return &rt.Body{Sites: e.sites, UsesFrame: usesFrame, Wrapper: isWrapper(fn)}
}

func (e *emitter) printf(format string, args ...any) {
	fmt.Fprintf(&e.text, format+"\n", args...)
}

// block writes a block. No control leaves it but by goto, return or panic, because yaegi spends a dispatch on each
// closing brace that it passes.
func (e *emitter) block(block *ssa.BasicBlock) {
	for _, instruction := range block.Instrs {
		e.reach(instruction)
		e.inLoop = e.looping[block]
		e.instruction(instruction)
		for _, value := range e.dying[instruction] {
			if register, ok := e.registers[value]; ok {
				e.scratch = append(e.scratch, register)
			}
		}
		for _, register := range e.scratch {
			e.free[register.typ] = append(e.free[register.typ], register)
		}
		e.scratch = nil
	}
}

// reach moves on to the position of an instruction, if it has one. A branch takes that of its condition.
func (l *lowering) reach(instruction ssa.Instruction) {
	pos := instruction.Pos()
	if branch, ok := instruction.(*ssa.If); ok {
		pos = branch.Cond.Pos()
	}
	if pos.IsValid() && l.inCell(pos) {
		l.pos = pos
	}
}

func (l *lowering) inCell(pos token.Pos) bool {
	return slices.ContainsFunc(l.cells, func(cell *source.Cell) bool { return cell.Offset(pos) >= 0 })
}

// here returns the site of the instruction being written.
func (e *emitter) here(call bool) rt.Site {
	site := rt.Site{Call: call}
	if e.fn.Syntax() != nil && e.inCell(e.fn.Syntax().Pos()) || e.fn.Synthetic == "package initializer" {
		for _, cell := range e.cells {
			if place, ok := cell.Place(e.pos); ok {
				site.Place = place
				site.Place.Func, site.Place.Column = displayName(e.fn), 0
			}
		}
	}
	return site
}

// siteIndex returns the index of that site.
func (e *emitter) siteIndex(call bool) int {
	site := e.here(call)
	for i := len(e.sites) - 1; i > max(0, len(e.sites)-8); i-- {
		if e.sites[i] == site {
			return i
		}
	}
	e.sites = append(e.sites, site)
	return len(e.sites) - 1
}

// mark records the site before something that can panic.
func (e *emitter) mark(call bool) {
	if index := e.siteIndex(call); index != e.site {
		e.printf("at = %d", index)
		e.site = index
	}
}

// rarely writes a call of an operation under a condition that seldom holds. Only then is the site recorded.
func (e *emitter) rarely(condition string, op operand, args ...operand) {
	index := e.siteIndex(false)
	e.printf("if %s { at = %d; %s }", condition, index, callText(op, args))
}

// pollText returns the statements that look at why stop is set.
func (e *emitter) pollText() string {
	e.polls = true
	return fmt.Sprintf("at = %d; %s", e.siteIndex(false), callText(e.sharedOp("poll", rt.Poll, nil, frame), []operand{frame}))
}

func (e *emitter) branch(instruction *ssa.If) {
	if e.mayPanic(instruction.Cond) {
		e.mark(false)
	}
	from, site, pos, checked := instruction.Block(), e.site, e.pos, e.checked
	e.printf("if %s {", e.operand(instruction.Cond))
	e.depth++
	e.checked = maps.Clone(checked)
	e.edge(from, from.Succs[0])
	e.printf("} else {")
	e.site, e.pos, e.checked = site, pos, checked
	e.edge(from, from.Succs[1])
	e.depth--
	e.printf("}")
}

// edge writes a jump, or the block that only this edge leads to. Every loop has an edge that leads backwards, and
// polls there.
func (e *emitter) edge(from, to *ssa.BasicBlock) {
	e.movePhis(from, to)
	if len(to.Preds) == 1 && e.depth < maxDepth {
		e.block(to)
		return
	}
	e.labelled = lists.AppendNew(e.labelled, to)
	if e.rank[to] <= e.rank[from] {
		jump := fmt.Sprintf("if *stop { %s; goto L%d } else { goto L%[2]d }", e.pollText(), to.Index)
		if to == e.label {
			e.jumpBack = jump
		}
		e.printf("%s", jump)
	} else {
		e.printf("goto L%d", to.Index)
	}
}

// movePhis assigns to the φ-nodes of a block, all at once.
func (e *emitter) movePhis(from, to *ssa.BasicBlock) {
	var targets, sources []operand
	for _, instruction := range to.Instrs {
		if phi, ok := instruction.(*ssa.Phi); ok {
			if target, source := e.register(phi), e.operand(phi.Edges[slices.Index(to.Preds, from)]); target != source {
				targets, sources = append(targets, target), append(sources, source)
			}
		}
	}
	for i, source := range sources {
		if slices.Contains(targets[:i], source) {
			sources[i] = e.temporary(source.typ)
			e.printf("%s = %s", sources[i], source)
		}
	}
	for i, target := range targets {
		e.printf("%s = %s", target, sources[i])
	}
}
