package schedule

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/diag"
	"loopbook/internal/files"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/display"
	"loopbook/lib/internal/tree"
	"loopbook/lib/loop"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/guard"
	"loopbook/lib/schedule/internal/poly/plain"
	"loopbook/lib/schedule/internal/poly/step"
	"loopbook/lib/schedule/internal/splice"
)

// A File is a source file with its loops scheduled.
type File struct {
	Text string
	// Notes has a line for each function with loops, which says what was done or what stood in the way.
	Notes []string
}

// Display shows the notes and the text.
func (f File) Display() display.View {
	return display.Stack(notesView(f.Notes), display.Source{Text: f.Text})
}

// Save replaces the file at path with the text, whole or not at all. If the old file has Windows' line
// ends or a byte order mark, so does the new one.
func (f File) Save(path string) error { return files.Write(path, files.SavedLike(path, f.Text)) }

// rewriting holds the options that only [Rewrite] takes.
type rewriting struct {
	only    []string
	also    []*loop.Program
	measure *measurer
}

// Only confines [Rewrite] to the functions with these names.
func Only(functions ...string) Option {
	return func(o *options) { o.only = append(o.only, functions...) }
}

// Also gives [Rewrite] more scheduled functions of the same file, whose steps it writes.
func Also(scheduled ...*loop.Program) Option {
	return func(o *options) { o.also = append(o.also, scheduled...) }
}

// Rewrite returns the whole file that p was read from, with its loops scheduled. If p is scheduled
// already, its function gets those steps. The others get [Auto]'s: those with a #pragma scop, or all if
// none has one. Only the nests that change are replaced, and the new file behaves as the old one does:
// it runs their source where arrays overlap or macros differ, or else does not compile and says why.
func Rewrite(ctx context.Context, p *loop.Program, list ...Option) (File, error) {
	if _, _, err := chooseTarget(list); err != nil {
		return File{}, err
	} else if p == nil {
		return File{}, errNoProgram
	}
	var o options
	for _, option := range list {
		option(&o)
	}
	unit := originOf(tree.Of(p)).source.Unit()
	given, err := givenSteps(unit, append([]*loop.Program{p}, o.also...), o.only)
	if err != nil {
		return File{}, err
	}
	if err := o.measure.check(ctx, unit); err != nil {
		return File{}, err
	}
	var advice []string
	request := splice.Request{Only: o.only, Change: func(f *ir.Func) (splice.Change, error) {
		scheduled, remark, err := o.choose(ctx, tree.Program(ir.NewProgram(unit, f)), given[f.Name], list)
		if err != nil {
			return splice.Change{}, err
		}
		result := originOf(tree.Of(scheduled))
		if slices.Contains(result.notes, reassociateNote) {
			advice = []string{reassociateNote}
		}
		return result.change(remark), nil
	}}
	for name := range given {
		request.Required = append(request.Required, name)
	}
	edits, notes, err := splice.Edits(unit, request)
	if err != nil {
		return File{}, err
	}
	return File{splice.Apply(unit.Sources[unit.File], edits), append(notes, advice...)}, nil
}

// givenSteps returns the steps of the scheduled programs, by the name of their function.
func givenSteps(unit *ir.Unit, programs []*loop.Program, only []string) (map[string][]Step, error) {
	given := map[string][]Step{}
	for i, p := range programs {
		recipe, err := StepsOf(p)
		if err != nil {
			return nil, err
		}
		source := originOf(tree.Of(p)).source
		name := source.Entry().Name
		switch {
		case source == tree.Of(p) && len(source.Steps()) > 0:
			return nil, fmt.Errorf("%s was not made by Apply or Auto, so its changes cannot be written into a file", p.Name())
		case source.Unit().Sources[source.Unit().File] != unit.Sources[unit.File]:
			return nil, fmt.Errorf("%s was not read from the same text as %s", p.Name(), programs[0].Name())
		case len(recipe.Steps) == 0 && i == 0:
			continue
		case len(recipe.Steps) == 0:
			return nil, fmt.Errorf("%s has no steps to write", p.Name())
		case given[name] != nil:
			return nil, fmt.Errorf("%s is given twice", name)
		case only != nil && !slices.Contains(only, name):
			return nil, fmt.Errorf("%s has steps, but is not among the functions of Only", name)
		case len(tree.Of(p).Entry().Params) > len(source.Entry().Params):
			return nil, fmt.Errorf("%s has gained a parameter, which its callers do not pass; use Tile in place of TileBy", name)
		}
		given[name] = recipe.Steps
	}
	return given, nil
}

// choose returns a function as it is to be written, and a remark on how it was chosen.
func (r rewriting) choose(ctx context.Context, source *loop.Program, steps []Step, list []Option) (*loop.Program, string, error) {
	var programs []*loop.Program
	var err error
	switch programs = make([]*loop.Program, 1); {
	case steps != nil:
		programs[0], err = Apply(ctx, source, steps...)
	case r.measure != nil:
		programs, err = candidates(ctx, source, list...)
	default:
		programs[0], err = Auto(ctx, source, list...)
	}
	if err != nil {
		return nil, "", err
	} else if r.measure == nil || len(originOf(tree.Of(programs[0])).rewrites) == 0 {
		return programs[0], "", nil
	}
	return r.measure.fastest(ctx, source, programs)
}

// change returns what splice needs to write and report a scheduled function.
func (o origin) change(remark string) splice.Change {
	change := splice.Change{Rewrites: o.rewrites, Verb: "Scheduled", Outcome: remark}
	var lines, kinds []string
	for _, s := range o.steps {
		if lines = append(lines, strings.ReplaceAll(s.String(), "\t", " ")); !slices.Contains(kinds, s.Name()) {
			kinds = append(kinds, s.Name())
		}
	}
	change.Details = strings.Join(lines, "\n")
	switch {
	case len(o.rewrites) > 0:
		if len(o.notes) > 0 && strings.HasPrefix(o.notes[0], "Scheduling ") { // the search fell back
			remark = strings.TrimSuffix(o.notes[0]+" "+remark, " ")
		}
		change.Outcome = strings.TrimSuffix("is scheduled with "+strings.Join(kinds, ", ")+"; "+remark, "; ")
	case remark != "":
	case o.obstacle != nil:
		change.Obstacle = o.obstacle
	case o.result == o.source.Entry(): // the search ran out
		change.Outcome = strings.Join(o.notes, " ")
	default:
		change.Outcome = "no other order of its loops was found to gain anything"
	}
	return change
}

// obstacleIn returns what most limits the model of a function's deepest nest, or nil.
func obstacleIn(state *step.State) *diag.Error {
	var obstacle *diag.Error
	deepest := 0
	for _, scop := range state.Model.Scops {
		if depth := plain.LoopDepth(ir.NewBlock(scop.Source...)); depth > deepest {
			obstacle, deepest = unknownIn(scop), depth
		}
	}
	for _, skip := range state.Model.Skipped {
		if depth := plain.LoopDepth(skip.Stmt); depth > deepest {
			if obstacle, deepest = new(*skip.Reason), depth; len(state.Model.Scops) > 0 {
				obstacle.Message += ", and its other loops gain nothing"
			}
		}
	}
	return obstacle
}

// unknownIn returns what the model of a region knows too little of: an inner loop, or else a subscript. It may be nil.
func unknownIn(scop *poly.Scop) *diag.Error {
	for _, stmt := range scop.AsRead {
		if stmt.Opaque != nil && plain.LoopDepth(stmt.Body) > 0 {
			return stmt.Opaque
		}
	}
	for _, stmt := range scop.AsRead {
		for _, access := range stmt.Accesses {
			// A subscript that is only read stands in the way only if the test for overlap must compute it.
			if !access.Bounded && len(stmt.Counters) > 1 && (isWritten(scop, access.Array) || !guard.IsCheap(scop, []*poly.Stmt{stmt})) {
				return scop.Errorf(access.Place.Position(), "the subscript of %s is not an affine function of the counters and sizes", access.Array.Var.Name)
			}
		}
	}
	return nil
}

func isWritten(scop *poly.Scop, array *poly.Array) bool {
	return slices.ContainsFunc(scop.AsRead, func(stmt *poly.Stmt) bool {
		return slices.ContainsFunc(stmt.Accesses, func(a *poly.Access) bool { return a.Write && a.Array == array })
	})
}

func notesView(notes []string) display.View {
	parts := lists.Map(notes, func(note string) any { return display.Note(note) })
	return display.Stack(parts...)
}
