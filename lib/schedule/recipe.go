package schedule

import (
	"loopbook/lib/display"
	"loopbook/lib/internal/tree"
	"loopbook/lib/loop"
	"slices"
	"strings"
)

// A Recipe is the steps that led to a program.
type Recipe struct {
	// Steps give the program again when they are applied to its source.
	Steps []Step
	// Notes say what [Auto] left alone, and why.
	Notes []string
}

// StepsOf returns the steps that made p, with [Auto], [Pluto] and the like replaced by what they chose.
func StepsOf(p *loop.Program) (Recipe, error) {
	if p == nil {
		return Recipe{}, errNoProgram
	}
	o := originOf(tree.Of(p))
	recipe := Recipe{Notes: slices.Clone(o.notes)}
	for _, s := range o.steps {
		recipe.Steps = append(recipe.Steps, Step{s})
	}
	return recipe, nil
}

// String returns the steps as Go, ready to paste into a call of [Apply].
func (r Recipe) String() string {
	var text strings.Builder
	for _, note := range r.Notes {
		text.WriteString("// " + strings.ReplaceAll(note, "\n", "\n// ") + "\n")
	}
	text.WriteString("[]schedule.Step{\n")
	for _, s := range r.Steps {
		text.WriteString("\t" + s.step.Source() + ",\n")
	}
	return text.String() + "}..."
}

// Display shows the steps as highlighted Go.
func (r Recipe) Display() display.View {
	return display.Source{Text: r.String(), Language: "go"}.Display()
}
