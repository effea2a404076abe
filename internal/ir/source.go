package ir

import (
	"fmt"
	"strings"

	"loopbook/internal/diag"
)

// Pos is a place in a source file. A struct that embeds one is a [Node].
type Pos = diag.Pos

// Errorf returns an error at pos that quotes the source line.
func (u *Unit) Errorf(pos Pos, format string, args ...any) *diag.Error {
	return &diag.Error{Pos: pos, Message: fmt.Sprintf(format, args...), Source: u.Line(pos)}
}

// Line returns the source line at pos, or "" if there is none.
func (u *Unit) Line(pos Pos) string {
	number := 0
	for line := range strings.Lines(u.Sources[pos.File]) {
		if number++; number == pos.Line {
			return strings.TrimRight(line, "\r\n")
		}
	}
	return ""
}
