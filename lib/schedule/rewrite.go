package schedule

import (
	"context"
	"strings"

	"loopbook/internal/ir"
	"loopbook/lib/display"
	"loopbook/lib/internal/tree"
	"loopbook/lib/loop"
	"loopbook/lib/schedule/internal/splice"
)

// A File is a source file with its loops scheduled.
type File struct {
	Text string
	// Notes say what was left alone or treated conservatively, each with its place.
	Notes []string
}

// Display shows the notes and the text.
func (f File) Display() display.View {
	return display.Stack(notesView(f.Notes), display.Source{Text: f.Text})
}

// Rewrite returns the whole file that p was read from, with [Auto] applied to each #pragma scop
// region. In a file without any, it rewrites the functions that hold nothing but loops and
// arithmetic. All other lines are kept. The new code has its macros expanded, so it is right
// only for the -D flags that the file was read with, and asserts that its numbers and types still hold.
func Rewrite(ctx context.Context, p *loop.Program, options ...Option) (File, error) {
	if p == nil {
		return File{}, errNoProgram
	}
	unit := originOf(tree.Of(p)).source.Unit()
	edits, notes, err := splice.File(unit, func(f *ir.Func) (splice.Change, error) {
		scheduled, err := Auto(ctx, tree.Program(ir.NewProgram(unit, f)), options...)
		if err != nil {
			return splice.Change{}, err
		}
		o := originOf(tree.Of(scheduled))
		comment := []string{"Scheduled by loopbook, for arrays that do not overlap:"}
		for _, s := range o.steps {
			comment = append(comment, strings.ReplaceAll(s.String(), "\t", " "))
		}
		return splice.Change{Func: o.result, Comment: strings.Join(comment, "\n"), Notes: o.notes}, nil
	})
	if err != nil {
		return File{}, err
	}
	return File{splice.Apply(unit.Sources[unit.File], edits), notes}, nil
}

func notesView(notes []string) display.View {
	parts := make([]any, len(notes))
	for i, note := range notes {
		parts[i] = display.Note(note)
	}
	return display.Stack(parts...)
}

// rewriting holds the options that only [Rewrite] takes.
type rewriting struct{}
