package algo

import (
	"fmt"

	"loopbook/internal/diag"
	"loopbook/internal/textgrid"
)

// A Pos is a place in a pipeline's text.
type Pos struct {
	Line, Column int
	Source       string // the whole line
}

// Errorf returns an error at the place.
func (p Pos) Errorf(format string, args ...any) *diag.Error {
	return &diag.Error{Pos: diag.Pos{Line: p.Line, Col: p.Column}, Source: p.Source, Message: fmt.Sprintf(format, args...)}
}

// InNest adds to a refusal the loops that it concerns, and returns it.
func InNest(err *diag.Error, nest string) *diag.Error {
	if err.Hint != "" {
		err.Hint += "\n"
	}
	err.Hint += "  the loop nest:\n" + textgrid.Indent(nest, "    ")
	return err
}
