package source

import (
	"fmt"
	"go/token"
	"slices"
	"strings"

	"loopbook/internal/diag"
)

// The kinds of Error.
const (
	CompileError = "compile error" // nothing ran and nothing changed
	Panic        = "panic"
	Failed       = "error" // an error that the cell left off was not nil
	Interrupted  = "interrupted"
	Note         = "note" // not a failure
	Exit         = "exit" // os.Exit, log.Fatal or runtime.Goexit
)

// An Error says why a cell failed, and where.
type Error struct {
	Kind    string
	Message string
	Cause   error   // the error that was left off, if Kind is Failed
	Places  []Place // a stack, innermost call first, or the place of each compile error
	Hint    string  // a step that would work, if one is known
}

// A Place is a place in a cell.
type Place struct {
	Cell, Func   string // Func is empty at the top level
	Line, Column int    // from 1; Column counts bytes, and is 0 if only the line is known
	Text         string // the whole line
	Note         string // the message of a further compile error, or how often a call repeats
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.Cause }

// Traceback returns the error as lines of plain text: the message, then each place with its source line.
func (e *Error) Traceback() []string {
	lines := []string{e.Kind + ": " + e.Message}
	if e.Message == e.Kind {
		lines[0] = e.Kind
	}
	for _, place := range e.Places {
		heading := fmt.Sprintf("%s, line %d", place.Cell, place.Line)
		if place.Func != "" {
			heading += ", in " + place.Func
		}
		if place.Note != "" {
			heading += ": " + place.Note
		}
		lines = append(append(lines, heading), strings.Split(diag.Excerpt(place.Text, place.Column), "\n")...)
	}
	if e.Hint != "" {
		lines = append(lines, e.Hint)
	}
	return lines
}

// Errorf returns a compile error at a position in the cell.
func (c *Cell) Errorf(pos token.Pos, format string, args ...any) *Error {
	err := &Error{Kind: CompileError, Message: fmt.Sprintf(format, args...)}
	if place, ok := c.Place(pos); ok {
		err.Places = []Place{place}
	}
	return err
}

// Place describes a position, if it lies in this cell.
func (c *Cell) Place(pos token.Pos) (Place, bool) {
	offset := c.Offset(pos)
	if offset < 0 {
		return Place{}, false
	}
	return c.placeAt(offset), true
}

func (c *Cell) placeAt(offset int) Place {
	if c.lineStarts == nil {
		start := 0
		for line := range strings.SplitSeq(c.Text, "\n") {
			c.lineStarts = append(c.lineStarts, start)
			start += len(line) + 1
		}
	}
	number, _ := slices.BinarySearch(c.lineStarts, offset+1)
	start := c.lineStarts[number-1]
	line, _, _ := strings.Cut(c.Text[start:], "\n")
	return Place{Cell: c.Name, Line: number, Column: offset - start + 1, Text: strings.TrimRight(line, " \t\r")}
}
