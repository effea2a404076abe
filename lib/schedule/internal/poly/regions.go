package poly

import (
	"fmt"
	"slices"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
)

// Model is a function with the regions of it that can be scheduled.
type Model struct {
	Unit  *ir.Unit
	Func  *ir.Func
	Scops []*Scop
	// Skipped says why each loop outside the Scops was left out.
	Skipped []Skip
	// Added holds the parameters that the function gains, for tile sizes.
	Added []*ir.Var
}

// Skip is a statement that could not be modelled.
type Skip struct {
	Stmt   ir.Stmt
	Reason *diag.Error
}

// Extract models the #pragma scop regions of f, or all of f if it has none. A loop that cannot be
// modelled is skipped, and the loops inside it are tried instead.
func Extract(c *isl.Context, unit *ir.Unit, f *ir.Func) *Model {
	finder := regionFinder{c: c, model: &Model{Unit: unit, Func: f}}
	roots := Pragmas(f)
	if len(roots) == 0 {
		roots = []*ir.Block{f.Body}
	}
	for _, root := range roots {
		finder.search(root)
	}
	if scops := finder.model.Scops; len(scops) == 1 {
		scops[0].Alone = true
	}
	return finder.model
}

// Empty returns why the function has no Scop, or nil if it has one.
func (m *Model) Empty() error {
	switch {
	case len(m.Scops) > 0:
		return nil
	case len(m.Skipped) > 0:
		return m.Skipped[0].Reason
	}
	return m.Unit.Errorf(m.Func.Pos, "%s has no loop to schedule", m.Func.Name)
}

// Notes lists where the model is conservative, and the loops that it leaves out.
func (m *Model) Notes() []string {
	var notes []string
	for _, skip := range m.Skipped {
		statement := "a statement"
		if line := skip.Stmt.Position().Line; line > 0 {
			statement = fmt.Sprint("the statement at line ", line)
		}
		notes = append(notes, skip.Reason.Brief()+", so "+statement+" stays in place")
	}
	for _, scop := range m.Scops {
		for _, note := range scop.Notes {
			notes = append(notes, note.Brief())
		}
	}
	return notes
}

// Pragmas returns the #pragma scop regions of f.
func Pragmas(f *ir.Func) []*ir.Block {
	var regions []*ir.Block
	ir.Inspect(f.Body, func(n ir.Node) bool {
		block, ok := n.(*ir.Block)
		if ok && block.Scop {
			regions = append(regions, block)
		}
		return !ok || !block.Scop
	})
	return regions
}

type regionFinder struct {
	c     *isl.Context
	model *Model
	stmts int // how many have been named
}

func (f *regionFinder) search(block *ir.Block) {
	var run []ir.Stmt
	for _, s := range block.Stmts {
		reason := f.obstacle(s)
		if reason == nil && !endsRegion(s) {
			run = append(run, s)
			continue
		}
		f.add(run)
		run = nil
		if reason != nil && hasLoop(s) {
			f.skip(s, reason)
		}
	}
	f.add(run)
}

// endsRegion reports whether s declares or sets something that the loops after it may want as a parameter.
func endsRegion(s ir.Stmt) bool {
	if do, ok := s.(*ir.Do); ok {
		assign, ok := do.X.(*ir.Assign)
		if ok {
			_, ok = assign.Target.(*ir.Ref)
		}
		return ok && assign.T.IsInteger()
	}
	_, declares := s.(*ir.Decl)
	return declares
}

// obstacle returns why s cannot stand at the top of a region, or nil.
func (f *regionFinder) obstacle(s ir.Stmt) *diag.Error {
	if endsRegion(s) {
		return nil
	}
	scop, err := extract(f.c, f.model, []ir.Stmt{s}, 0)
	if err != nil {
		return err
	}
	for _, stmt := range scop.Stmts {
		if stmt.Opaque != nil && len(stmt.Counters) == 0 && hasLoop(stmt.Body) {
			return stmt.Opaque
		}
	}
	return nil
}

func (f *regionFinder) skip(s ir.Stmt, reason *diag.Error) {
	f.model.Skipped = append(f.model.Skipped, Skip{s, reason})
	switch s := s.(type) {
	case *ir.Block:
		f.search(s)
	case *ir.Loop:
		f.search(s.Body)
	case *ir.If:
		f.search(s.Then)
		if s.Else != nil {
			f.search(s.Else)
		}
	}
}

// add makes one Scop of run, or one of each statement if together they cannot be modelled.
func (f *regionFinder) add(run []ir.Stmt) {
	if !slices.ContainsFunc(run, hasLoop) {
		return
	}
	scop, err := extract(f.c, f.model, run, f.stmts)
	if err != nil {
		for _, s := range run { // each has been modelled alone
			f.add([]ir.Stmt{s})
		}
		return
	}
	if len(scop.Stmts) > 0 {
		scop.privatize()
		f.model.Scops = append(f.model.Scops, scop)
		f.stmts += len(scop.Stmts)
	}
}

func hasLoop(s ir.Stmt) bool {
	return ir.Contains(s, func(n ir.Node) bool {
		_, ok := n.(*ir.Loop)
		return ok
	})
}

// Replace returns the function with new statements in place of some of its Scops.
func (m *Model) Replace(code map[*Scop][]ir.Stmt) *ir.Func {
	replacements := map[ir.Stmt][]ir.Stmt{}
	for scop, stmts := range code {
		for _, s := range scop.Source {
			replacements[s] = nil
		}
		replacements[scop.Source[0]] = stmts
	}
	replaced := *m.Func
	replaced.Params = slices.Concat(replaced.Params, m.Added)
	body := replaceIn(m.Func.Body, replacements)
	// Generated loops declare their own counters, so the source's `int i, j;` is left unused.
	body.Stmts = slices.DeleteFunc(slices.Clone(body.Stmts), func(s ir.Stmt) bool {
		decl, ok := s.(*ir.Decl)
		return ok && decl.Init == nil && decl.Var.Type.IsNumber() && ir.Uses(m.Func.Body, decl.Var) && !ir.Uses(body, decl.Var)
	})
	replaced.Body = body
	return &replaced
}

// replaceIn is not an ir.Rewriter, because that copies a statement before it can be recognised.
func replaceIn(block *ir.Block, replacements map[ir.Stmt][]ir.Stmt) *ir.Block {
	if block == nil {
		return nil
	}
	copied := *block
	copied.Stmts = nil
	for _, s := range block.Stmts {
		if stmts, replaced := replacements[s]; replaced {
			copied.Stmts = append(copied.Stmts, stmts...)
			continue
		}
		switch old := s.(type) {
		case *ir.Block:
			s = replaceIn(old, replacements)
		case *ir.If:
			s = &ir.If{Pos: old.Pos, Cond: old.Cond, Then: replaceIn(old.Then, replacements), Else: replaceIn(old.Else, replacements)}
		case *ir.Loop:
			loop := *old
			loop.Body = replaceIn(old.Body, replacements)
			s = &loop
		case *ir.Switch:
			choice := &ir.Switch{Pos: old.Pos, Tag: old.Tag, Cases: slices.Clone(old.Cases)}
			for i, c := range choice.Cases {
				choice.Cases[i].Body = replaceIn(c.Body, replacements)
			}
			s = choice
		}
		copied.Stmts = append(copied.Stmts, s)
	}
	return &copied
}
