package interp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"loopbook/interp/internal/assist"
	"loopbook/interp/internal/bindings"
	"loopbook/lib/display"
)

const introduction = "A cell is Go: imports, declarations and statements in any order. Its last expression is shown. " +
	"Packages are imported on first use. A library call may leave out its context, and at the top level its trailing error. " +
	"Tab completes a name, and Shift-Tab documents it."

// firstCells are shown in the overview, to be pasted.
var firstCells = []string{
	`%%c sum
void sum(int n, double A[n][n], double s[n]) {
  for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) s[j] += A[i][j];
}`,
	`swapped := schedule.Apply(sum, schedule.Interchange("j", "i"))
cachesim.Compare(machine.Host(), loop.Args{"n": 512}, sum, swapped)`,
}

func (x *execution) help(_ context.Context, s step) ([]any, error) {
	if s.args == "" {
		return []any{overview()}, nil
	}
	text, err := x.topic(s.args)
	return []any{text}, err
}

// page answers "name?" and "?name" in the client's pager.
func (x *execution) page(_ context.Context, s step) ([]any, error) {
	text, err := x.topic(s.args)
	if err == nil {
		x.frontend.Page(render([]any{text}))
	}
	return nil, err
}

func (e *Evaluator) topic(name string) (string, error) {
	if text := e.describe(name, len(name), true); text != "" {
		return text, nil
	}
	return "", fmt.Errorf("no help for %s: it is not a name in this notebook, a package or a magic", name)
}

func overview() display.View {
	commands := display.NewTable("Magic,code", "What it does")
	for _, known := range magics() {
		commands.Add(known.usage(), known.summary)
	}
	commands.Add("!COMMAND", "Run a shell command. The cell fails if it does.")

	libraries := display.NewTable("Library,code", "What it is for")
	bundled := append(bindings.Libraries(), bindings.Extras()...)
	for _, path := range bundled {
		libraries.Add(bindings.Name(path), assist.Synopsis(path))
	}
	standard := slices.DeleteFunc(bindings.Paths(), func(path string) bool { return slices.Contains(bundled, path) })
	return display.Stack(display.Paragraph(introduction),
		display.Details("Two cells to try", display.Stack(display.Source{Text: firstCells[0], Language: "c"}, display.Source{Text: firstCells[1], Language: "go"})),
		commands, libraries,
		display.Details("Standard packages", display.Paragraph(strings.Join(standard, ", "))))
}

func (x *execution) who(_ context.Context, s step) ([]any, error) {
	if s.args != "" {
		return nil, fmt.Errorf("%%who takes no arguments, but got %s", s.args)
	}
	table := display.NewTable("Name,code", "Kind", "Type,code", "Value,code")
	table.MaxRows = -1
	for _, name := range x.session.Names() {
		table.Add(name.Name, assist.Kind(name.Object), assist.TypeOf(name.Object), assist.Glimpse(x.session, name))
	}
	if len(table.Rows) == 0 {
		return []any{"Nothing is defined."}, nil
	}
	return []any{table}, nil
}
