package poly

import (
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly/plain"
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

	host bool // it is for [ExtractForHost]
	form plain.Options
}

// Skip is a statement that could not be modelled.
type Skip struct {
	Stmt   ir.Stmt
	Reason *diag.Error
}

// Extract models the #pragma scop regions of f, or all of f if it has none. A loop that cannot be
// modelled is skipped, and the loops inside it are tried instead.
func Extract(c *isl.Context, unit *ir.Unit, f *ir.Func) *Model {
	return find(c, &Model{Unit: unit, Func: f})
}

// ExtractForHost is [Extract] for code that stays on the CPU. That can provide private arrays with a
// Reach or a Home, and need not keep the rows of an array apart if it only reads them.
func ExtractForHost(c *isl.Context, unit *ir.Unit, f *ir.Func) *Model {
	return find(c, &Model{Unit: unit, Func: f, host: true})
}

// Untiled returns the model in which products have lost the tiles of constant size that their author
// gave them, or nil if none can.
func (m *Model) Untiled(c *isl.Context) *Model {
	if !ir.Contains(m.Func.Body, func(loop *ir.Loop) bool {
		counter, _ := loop.Counter()
		return counter.Stride > 1 && plain.LoopDepth(loop) > plain.LeastUntiled
	}) {
		return nil
	}
	count := func(m *Model) (loops int) {
		for _, scop := range m.Scops {
			loops += len(scop.Form.Untiled)
		}
		return loops
	}
	if untiled := find(c, &Model{Unit: m.Unit, Func: m.Func, host: m.host, form: plain.Options{Untile: true}}); count(untiled) > count(m) {
		return untiled
	}
	return nil
}

func find(c *isl.Context, m *Model) *Model {
	f, finder := m.Func, regionFinder{c: c, environment: environmentOf(m.Unit), model: m}
	m.form.Literal = map[ir.Stmt]bool{}
	roots := Pragmas(f)
	if len(roots) == 0 {
		roots = []*ir.Block{f.Body}
	}
	for _, root := range roots {
		if around, ok := finder.surroundings(root); ok {
			finder.search(root, around)
		}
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
	c           *isl.Context
	model       *Model
	environment environment
	stmts       int // how many have been named
}

// surroundings is what the pragmas that stay in place ask of the code inside them.
type surroundings struct {
	threads bool
	bound   int // how many of the next loops belong to a pragma
}

// surroundings returns what is around a block, or false if nothing in it may change.
func (f *regionFinder) surroundings(block *ir.Block) (around surroundings, ok bool) {
	for _, n := range plain.PathTo(f.model.Func.Body, block) {
		if around, ok = f.inside(n.(ir.Stmt), around); !ok {
			f.model.Skipped = append(f.model.Skipped, Skip{block, f.model.Unit.Errorf(n.Position(), "this runs on a device or in vector lanes")})
			return around, false
		}
	}
	return around, true
}

// inside returns the surroundings of what s holds, or false if nothing in it may change.
func (f *regionFinder) inside(s ir.Stmt, around surroundings) (surroundings, bool) {
	texts := lists.Map(plain.PragmasOn(f.model.Unit, s), func(pragma ir.Pragma) string { return pragma.Text })
	loop, isLoop := s.(*ir.Loop)
	if isLoop && loop.Vectorize {
		return around, false
	} else if isLoop && loop.Parallel {
		texts = append(texts, "omp parallel for "+loop.Clauses)
	}
	for _, text := range texts {
		if sealed.MatchString(text) {
			return around, false
		} else if strings.HasPrefix(text, "omp ") {
			around.threads, around.bound = true, max(around.bound, governed(text))
		}
	}
	if isLoop || len(texts) > 0 {
		around.bound--
	}
	return around, true
}

func (f *regionFinder) search(block *ir.Block, around surroundings) {
	var run []ir.Stmt
	for _, s := range block.Stmts {
		var reason *diag.Error
		var alone bool
		if around.bound > 0 {
			reason = f.model.Unit.Errorf(s.Position(), "this loop is collapsed with the one around it")
		} else if alone, reason = f.obstacle(s); reason == nil && !alone && !endsRegion(s) {
			run = append(run, s)
			continue
		}
		f.add(run, around)
		run = nil
		if reason != nil && hasLoop(s) {
			f.skip(s, reason, around)
		} else if reason == nil && alone {
			f.add([]ir.Stmt{s}, around)
		}
	}
	f.add(run, around)
}

// endsRegion reports whether s declares or sets something that the loops after it may want as a parameter.
func endsRegion(s ir.Stmt) bool {
	return ir.Is[*ir.Decl](s) || !hasLoop(s) && ir.Contains(s, func(assign *ir.Assign) bool { return ir.Is[*ir.Ref](assign.Target) && assign.T.IsInteger() })
}

// obstacle returns why s cannot stand at the top of a region, or nil, and whether it needs a region of its own.
func (f *regionFinder) obstacle(s ir.Stmt) (alone bool, why *diag.Error) {
	if endsRegion(s) {
		return false, nil
	}
	if pragma := plain.ForeignPragma(f.model.Unit, s); pragma != nil {
		return false, f.model.Unit.Errorf(pragma.Pos, "this pragma coordinates threads, a device or the compiler, and new code would lose it")
	}
	if f.environment.flags && computesFloats(s) {
		return false, f.model.Unit.Errorf(s.Position(), "this file watches floating-point exceptions, and new code may raise others")
	}
	scop, why := f.alone(s)
	if scop.Form.Hopeful && (why != nil || opaqueLoops(scop) > 0) {
		// Following its variables did not make it all affine, and may have asked for more than it gave.
		f.model.form.Literal[s] = true
		literal, other := f.alone(s)
		switch {
		case why == nil && other == nil && opaqueLoops(scop) < opaqueLoops(literal):
			f.model.form.Literal[s] = false
		case why == nil || other == nil || strings.HasPrefix(why.Message, unmet):
			scop, why = literal, other
		}
	}
	return why == nil && (scop.Form.Epilogue != nil || scop.Form.Untiled != nil), why
}

func opaqueLoops(scop *Scop) (count int) {
	for _, stmt := range scop.Stmts {
		if stmt.Opaque != nil {
			count += plain.LoopDepth(stmt.Body)
		}
	}
	return count
}

// alone models one statement.
func (f *regionFinder) alone(s ir.Stmt) (*Scop, *diag.Error) {
	scop, err := extract(f.c, f.model, []ir.Stmt{s}, 0)
	if err != nil {
		return scop, err
	}
	for _, stmt := range scop.Stmts {
		if stmt.Opaque != nil && len(stmt.Counters) == 0 && hasLoop(stmt.Body) {
			return scop, stmt.Opaque
		}
	}
	if scop.Form.Untiled != nil {
		scop.privatize(f.model.host)
		if err := scop.checkUntiled(); err != nil {
			return scop, err
		}
	}
	threaded := ir.Contains(scop.Form.Whole(), func(loop *ir.Loop) bool { return loop.Parallel })
	for _, binding := range scop.Form.Bindings {
		if v := ir.Root(binding.Value); threaded && v != nil && v.ThreadLocal {
			return scop, f.model.Unit.Errorf(binding.Var.Pos, "each thread of this parallel loop has its own %s", v.Name)
		}
	}
	return scop, nil
}

func (f *regionFinder) skip(s ir.Stmt, reason *diag.Error, around surroundings) {
	if !ir.Is[*ir.Block](s) {
		f.model.Skipped = append(f.model.Skipped, Skip{s, reason})
	}
	around, open := f.inside(s, around)
	if block, ok := s.(*ir.Block); ok && open {
		f.search(block, around)
	} else if ok {
		f.model.Skipped = append(f.model.Skipped, Skip{s, reason})
	} else if open {
		ir.EachChild(s, func(child ir.Node) {
			if block, ok := child.(*ir.Block); ok {
				f.search(block, around)
			}
		})
	}
}

// add makes one Scop of run, or one of each statement if together they cannot be modelled.
func (f *regionFinder) add(run []ir.Stmt, around surroundings) {
	if !slices.ContainsFunc(run, hasLoop) {
		return
	}
	scop, err := extract(f.c, f.model, run, f.stmts)
	if err != nil {
		for _, s := range run { // each has been modelled alone
			f.add([]ir.Stmt{s}, around)
		}
		return
	}
	if len(scop.Stmts) > 0 {
		scop.Enclosed = around.threads || f.model.host && f.environment.needsCaller(scop.Form.Whole())
		scop.privatize(f.model.host)
		f.model.Scops = append(f.model.Scops, scop)
		f.stmts += len(scop.Stmts)
	}
}

func hasLoop(s ir.Stmt) bool {
	return ir.Has[*ir.Loop](s)
}

// Replace returns the function with new statements in place of some of its Scops.
func (m *Model) Replace(code map[*Scop][]ir.Stmt) *ir.Func {
	var rewrites []Rewrite
	for scop, stmts := range code {
		rewrites = append(rewrites, Rewrite{Source: scop.Source, Then: stmts})
	}
	return m.With(rewrites)
}

// With returns the function after some rewrites.
func (m *Model) With(rewrites []Rewrite) *ir.Func {
	replacements := map[ir.Stmt][]ir.Stmt{}
	for _, rewrite := range rewrites {
		for _, s := range rewrite.Source {
			replacements[s] = nil
		}
		replacements[rewrite.Source[0]] = rewrite.Stmts()
	}
	replaced := *m.Func
	replaced.Params = slices.Concat(replaced.Params, m.Added)
	body := ir.Replaced(m.Func.Body, replacements)
	// Generated loops declare their own counters, so the source's `int i, j;` is left unused.
	body.Stmts = slices.DeleteFunc(body.Stmts, func(s ir.Stmt) bool {
		decl, ok := s.(*ir.Decl)
		return ok && decl.Init == nil && decl.Var.Type.IsNumber() && ir.Uses(m.Func.Body, decl.Var) && !ir.Uses(body, decl.Var)
	})
	replaced.Body = body
	return ir.Verified(&replaced)
}
