package lower

import (
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/pipeline/internal/algo"
	"loopbook/lib/schedule/pipeline/internal/plan"
	"loopbook/lib/schedule/pipeline/internal/sym"
)

// stackBytes is the largest buffer that goes on the stack.
const stackBytes = 128 << 10

// cReserved are the words that Go allows as names and generated C does not.
var cReserved = strings.Fields(`auto char do double enum extern float inline int long register restrict short signed
	sizeof static typedef union unsigned void volatile while asm typeof bool true false linux unix malloc free
	NAN INFINITY NULL HUGE_VAL M_PI M_E`)

// CName never gives two Funcs one name, as arguments are bound by name: double_ makes way for double.
func CName(name string) string {
	if slices.Contains(cReserved, strings.TrimRight(name, "_")) {
		return name + "_"
	}
	return strings.ReplaceAll(name, ".", "_")
}

// shape gives the buffer's variable its type. A large buffer is static, or on the heap if each thread needs its own.
func (b *Buffer) shape() {
	extents := lists.Map(outermostFirst(b, b.Extents), ir.NewInt)
	element := b.allocation.Func.Type
	b.Var.Type, b.Var.Space = ir.ArrayOf(element, extents...), ir.Private
	switch {
	case b.Bytes() <= stackBytes && b.allocation.Memory != plan.Heap:
	case b.perThread, b.allocation.Memory == plan.Heap:
		b.Var.Type = ir.PointerTo(b.Var.Type.Elem, ir.Private)
	default:
		b.Var.Space = ir.Global
	}
}

// outermostFirst puts something of each dimension in the order of C's subscripts.
func outermostFirst[T any](b *Buffer, byDimension []T) []T {
	ordered := slices.Clone(byDimension)
	for place, dimension := range b.allocation.Order {
		ordered[place] = byDimension[dimension]
	}
	slices.Reverse(ordered)
	return ordered
}

// Program returns a C function of the inputs and the output, in that order.
// Arrays have their last dimension first, as in out[y][x].
func (l *Lowered) Program() *ir.Program {
	output := l.Plan.Output()
	entry := &ir.Func{Pos: position(output.Pos), Name: "compute_" + output.Name, Result: ir.Void, Body: ir.NewBlock(statements(l.nest)...)}
	for _, f := range append(slices.Clone(l.Plan.Inputs), output) {
		entry.Params = append(entry.Params, l.Buffers[f].Var)
	}
	unit := &ir.Unit{Language: ir.C, File: fileName, Sources: map[string]string{fileName: l.Plan.Text}, Funcs: []*ir.Func{entry}}
	return ir.NewProgram(unit, entry)
}

// fileName stands for the algorithm's text in positions, so that the analyses mark its lines.
const fileName = "pipeline"

func position(p algo.Pos) ir.Pos { return ir.Pos{File: fileName, Line: p.Line, Col: p.Column} }

func (b *Buffer) makeParameter() {
	b.Var.Param, b.Var.Restrict, b.Var.Space = true, true, ir.Private
	b.Var.Const = b.allocation.Func.IsInput()
}

func statements(nodes []node) []ir.Stmt {
	var stmts, frees []ir.Stmt
	for _, n := range nodes {
		switch n := n.(type) {
		case *loop:
			stmts = append(stmts, slices.Concat(n.before, []ir.Stmt{n.statement()}, n.after)...)
		case *guard:
			stmts = append(stmts, &ir.If{Cond: ir.NewBinary(ir.Le, n.condition.IR(), sym.Expr{}.IR()), Then: ir.NewBlock(statements(n.body)...)})
		case *production:
			stmts = append(stmts, statements(n.body)...)
		case *store:
			stmts = append(stmts, n.stmts...)
		case *Buffer:
			var memory ir.Expr
			if n.Var.Type.Kind == ir.PointerKind {
				untyped := ir.PointerTo(ir.Void, ir.Private)
				memory = ir.Convert(libraryCall("malloc", untyped, ir.IntOf(ir.Uint64, n.Bytes())), n.Var.Type)
				frees = append(frees, &ir.Do{X: libraryCall("free", ir.Void, ir.Coerce(ir.NewRef(n.Var), untyped))})
			}
			stmts = append(stmts, ir.Declare(n.Var, memory))
		}
	}
	return append(stmts, frees...)
}

func libraryCall(name string, result *ir.Type, arg ir.Expr) ir.Expr {
	return &ir.Call{Typed: ir.Typed{T: result}, Name: name, Args: []ir.Expr{arg}}
}

func (l *loop) statement() ir.Stmt {
	made := ir.Count(l.v.IR, l.v.First.IR(), l.v.Last.IR(), 1, statements(l.body)...)
	made.Parallel, made.Vectorize = l.Kind == plan.Parallel, l.Kind == plan.Vectorized
	if made.Vectorize && l.Width > 1 {
		made.Clauses = fmt.Sprintf("simdlen(%d)", l.Width)
	}
	made.Clauses = strings.TrimSpace(made.Clauses + " " + l.reduction)
	if l.Kind == plan.Unrolled {
		made.Unroll = int(max(1, l.v.Last.Sub(l.v.First).Upper()+1))
	}
	return made
}
