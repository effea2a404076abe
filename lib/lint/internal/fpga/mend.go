package fpga

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/machine"
)

// A Change is one remedy that was applied.
type Change struct {
	ir.Pos
	What string
	// Reorders says that floating-point results may round differently.
	Reorders bool
	// Loops has the places of the loops that it alters.
	Loops []ir.Pos
}

// A Mended is a kernel with its remedies.
type Mended struct {
	Kernel  *ir.Func
	Changes []Change
	// Obstacles says, for each loop that is left with a fault of a kind that has a remedy, why.
	Obstacles []string
}

// maxChanges bounds the rounds of analysing and rewriting.
const maxChanges = 32

// Mend applies remedies to kernel's own loops, one at a time, while any applies.
func Mend(ctx context.Context, unit *ir.Unit, kernel *ir.Func, timing *machine.FPGA) (*Mended, error) {
	m := &Mended{Kernel: kernel}
	for range maxChanges {
		loops, err := Analyse(ctx, unit, m.Kernel, timing)
		if err != nil {
			return nil, err
		}
		fix := m.nextRemedy(loops)
		if fix == nil {
			break
		}
		mended := *m.Kernel
		mended.Body = ir.Replaced(mended.Body, map[ir.Stmt][]ir.Stmt{fix.old: fix.stmts})
		m.Kernel, m.Changes = ir.Verified(&mended), append(m.Changes, fix.Change)
	}
	return m, nil
}

func (m *Mended) nextRemedy(loops []*Loop) (fix *remedy) {
	m.Obstacles = nil
	Walk(loops, func(loop *Loop) {
		if fix != nil {
			return
		}
		var obstacle error
		if fix, obstacle = m.remedyFor(loop); fix != nil && !holds(m.Kernel.Body, fix.old) {
			fix, obstacle = nil, errors.New("remedies are made only in the kernel's own body")
		}
		if obstacle != nil {
			m.Obstacles = append(m.Obstacles, fmt.Sprintf("line %d: %v", loop.Stmt.Line, obstacle))
		}
	})
	return fix
}

func holds(outer, inner ir.Node) bool {
	return ir.Contains(outer, func(n ir.Node) bool { return n == inner })
}

// A remedy replaces one statement.
type remedy struct {
	Change
	old   ir.Stmt
	stmts []ir.Stmt
}

func newRemedy(old ir.Stmt, what string, stmts ...ir.Stmt) *remedy {
	fix := &remedy{Change: Change{Pos: old.Position(), What: what}, old: old, stmts: stmts}
	ir.Inspect(old, func(n ir.Node) bool {
		_, isLoop := n.(*ir.Loop)
		if isLoop {
			fix.Loops = append(fix.Loops, n.Position())
		}
		return !isLoop
	})
	return fix
}

// remedyFor returns a loop's remedy, or the obstacle to it, or neither if it needs none.
func (m *Mended) remedyFor(loop *Loop) (*remedy, error) {
	switch {
	case loop.Status == ExitCondition:
		return nil, errors.New("only you know a bound to count to")
	case loop.Status == Divergent:
		return m.sinkCondition(loop.divergence)
	case loop.Status == OutOfOrder && !slices.Contains(loop.rolled, loop.Inner):
		return nil, nil // the loop around the culprit comes later
	case loop.Status == OutOfOrder && loop.Variance == UnderCondition:
		return m.sinkCondition(conditionAround(loop.Stmt.Body, loop.Inner.Stmt))
	case loop.Status == OutOfOrder && loop.Variance == EarlyExit:
		return m.flagExit(loop.Inner.Stmt)
	case loop.Status == OutOfOrder:
		return m.fixBounds(loop.Stmt, loop.Inner.Stmt)
	case loop.Status == Pipelined && loop.Critical != nil && loop.Critical.Loaded == nil && loop.Critical.Distance == 1:
		return shiftRegister(loop, loop.Critical)
	default:
		return nil, nil
	}
}

func withBody(loop *ir.Loop, stmts ...ir.Stmt) *ir.Loop {
	changed := *loop
	changed.Body = ir.NewBlock(stmts...)
	return &changed
}

func guarded(cond ir.Expr, stmts ...ir.Stmt) ir.Stmt {
	return &ir.If{Pos: cond.Position(), Cond: cond, Then: ir.NewBlock(stmts...)}
}
