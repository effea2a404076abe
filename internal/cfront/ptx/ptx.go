// Package ptx turns an asm statement into plain tree, so that every analysis sees its loads, stores
// and arithmetic. A statement with any instruction that is not modelled becomes one opaque call.
package ptx

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/ir"
)

// Operand is one of an asm statement's, such as "=r"(x). An output's X is an object.
type Operand struct {
	Constraint string
	X          ir.Expr
}

func (o Operand) isOutput() bool { return strings.ContainsAny(o.Constraint, "=+") }
func (o Operand) isInput() bool  { return !strings.Contains(o.Constraint, "=") }

// Lower returns what an asm statement of CUDA does. Its operands are in the source's order.
func Lower(text string, operands []Operand, pos ir.Pos) (stmts []ir.Stmt) {
	defer func() {
		if fault := recover(); fault == (notModelled{}) {
			stmts = Opaque(text, operands, pos)
		} else if fault != nil {
			panic(fault)
		}
	}()
	lines := slices.DeleteFunc(strings.Split(comment.ReplaceAllString(text, " "), ";"), func(line string) bool {
		return strings.Trim(line, "{} \t\r\n") == ""
	})
	l := &lowering{pos: pos, registers: map[string]ir.Expr{}}
	var results []ir.Stmt
	for i, operand := range operands {
		x := ir.Decayed(operand.X)
		_, isConstant := ir.ConstInt(x)
		switch {
		case operand.isOutput():
			target := l.once(x)
			if x = nil; operand.isInput() {
				x = target
			}
			x = l.declare("out", target.Type(), x)
			results = append(results, l.assignment(target, x))
		case ir.HasEffects(x) || len(lines) > 1 && !isConstant:
			x = l.declare("in", x.Type(), x)
		}
		l.registers["%"+strconv.Itoa(i)] = x
	}
	for _, line := range lines {
		l.line(strings.TrimSpace(strings.TrimLeft(line, "{} \t\r\n")))
	}
	return []ir.Stmt{&ir.Block{Pos: pos, Stmts: append(l.stmts, results...)}}
}

// Opaque returns an asm statement as a call that nothing is known of. Several outputs come back in a
// struct, so that none has its address taken.
func Opaque(text string, operands []Operand, pos ir.Pos) []ir.Stmt {
	l := &lowering{pos: pos}
	call := &ir.Call{Typed: ir.Typed{Pos: pos, T: ir.Void}, Name: ir.Assembly, Args: []ir.Expr{l.text(text)}}
	var outputs []ir.Expr
	var fields []ir.Field
	for _, operand := range operands {
		x := ir.Decayed(operand.X)
		if operand.isOutput() {
			x = l.once(x)
			outputs, fields = append(outputs, x), append(fields, ir.Field{Name: "out" + strconv.Itoa(len(fields)), Type: x.Type()})
		}
		if operand.isInput() {
			call.Args = append(call.Args, x)
		}
	}
	switch len(outputs) {
	case 0:
		l.do(call)
	case 1:
		call.T = fields[0].Type
		l.stmts = append(l.stmts, l.assignment(outputs[0], call))
	default:
		call.T = &ir.Type{Name: "outputs"}
		call.T.Complete(fields, 0)
		all := l.declare("outputs", call.T, call)
		for i, output := range outputs {
			l.stmts = append(l.stmts, l.assignment(output, &ir.Member{Typed: l.typed(output.Type()), X: all, Field: i}))
		}
	}
	return []ir.Stmt{&ir.Block{Pos: pos, Stmts: l.stmts}}
}

// notModelled is the panic that gives a statement up.
type notModelled struct{}

func require(holds bool) {
	if !holds {
		panic(notModelled{})
	}
}

type lowering struct {
	pos       ir.Pos
	registers map[string]ir.Expr
	stmts     []ir.Stmt
}

// An instruction is such as ld.global.v2.f32 {%0, %1}, [%2].
type instruction struct {
	name      string
	modifiers []string // all that follow the name
	types     []string // those that are types
	operands  []string
}

func (in instruction) has(modifiers ...string) bool {
	return slices.ContainsFunc(modifiers, func(m string) bool { return slices.Contains(in.modifiers, m) })
}

// only gives up unless the instruction has so many operands, and no modifiers but types and those allowed.
func (in instruction) only(operands int, allowed string) {
	require(len(in.operands) == operands)
	for _, m := range in.modifiers {
		require(types[m] != nil || slices.Contains(strings.Fields(allowed), m))
	}
}

func (in instruction) typeAt(i int) *ir.Type {
	require(i < len(in.types))
	return types[in.types[i]]
}

var (
	comment     = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/`)
	statement   = regexp.MustCompile(`(?s)^(?:@(!?\S+)\s+)?(\.reg(?:\s*\.\w+)+|[\w.:]+)\s*(.*)$`)
	operandText = regexp.MustCompile(`\{[^}]*\}|\[[^\]]*\]|[^,\s][^,]*`)
)

func split(operands string) []string {
	list := operandText.FindAllString(operands, -1)
	for i := range list {
		list[i] = strings.Join(strings.Fields(list[i]), "")
	}
	return list
}

func (l *lowering) line(text string) {
	parts := statement.FindStringSubmatch(strings.ReplaceAll(text, "%%", "%"))
	require(parts != nil)
	words := strings.Fields(strings.ReplaceAll(parts[2], ".", " "))
	require(len(words) > 0)
	in := instruction{name: words[0], modifiers: words[1:], operands: split(parts[3])}
	for _, m := range in.modifiers {
		if types[m] != nil {
			in.types = append(in.types, m)
		}
	}
	before := len(l.stmts)
	lower := instructions[in.name]
	require(lower != nil)
	lower(l, in)
	if guard := parts[1]; guard != "" {
		guarded := slices.Clone(l.stmts[before:])
		l.stmts = append(l.stmts[:before], &ir.If{Pos: l.pos, Cond: l.read(guard, ir.Bool), Then: ir.NewBlock(guarded...)})
	}
}

func (l *lowering) declareRegisters(in instruction) {
	in.only(len(in.operands), "")
	for _, name := range in.operands {
		require(!strings.Contains(name, "<"))
		l.registers[name] = l.declare("reg", in.typeAt(0), nil)
	}
}

func (l *lowering) typed(t *ir.Type) ir.Typed { return ir.Typed{Pos: l.pos, T: t} }

func (l *lowering) do(x ir.Expr) { l.stmts = append(l.stmts, &ir.Do{Pos: l.pos, X: x}) }

func (l *lowering) assignment(target, x ir.Expr) ir.Stmt {
	return &ir.Do{Pos: l.pos, X: ir.Placed(ir.NewAssign(ir.NoOp, target, x), l.pos)}
}

func (l *lowering) declare(name string, t *ir.Type, init ir.Expr) ir.Expr {
	v := &ir.Var{Pos: l.pos, Name: name, Type: t}
	l.stmts = append(l.stmts, ir.Declare(v, init))
	return ir.NewRef(v)
}

// once returns an object in a form that may be repeated.
func (l *lowering) once(object ir.Expr) ir.Expr {
	if !ir.HasEffects(object) {
		return object
	}
	pointer := ir.AddressOf(object)
	return ir.At(l.declare("place", pointer.Type(), pointer), ir.NewInt(0))
}

func (l *lowering) text(s string) ir.Expr {
	return &ir.String{Typed: l.typed(ir.PointerTo(ir.Int8, ir.Private)), Value: s}
}

func (l *lowering) call(name string, args ...ir.Expr) ir.Expr {
	call := ir.CallBuiltin(ir.CUDA, name, args, l.pos)
	require(call != nil)
	return call
}
