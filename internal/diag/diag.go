// Package diag holds the error that has a place, a caret and advice.
package diag

import (
	"fmt"
	"strings"

	"loopbook/internal/textgrid"
)

// Pos is a place in a source file. Line and Col count from 1, and Col counts bytes. What a macro
// expands to stands where the macro was used.
type Pos struct {
	File      string
	Line, Col int
}

// Position returns p, so that a struct that embeds a Pos can tell where it stands.
func (p Pos) Position() Pos { return p }

// Place returns file:line:column, or "" for generated code.
func (p Pos) Place() string {
	if p.Line == 0 {
		return p.File
	} else if p.File == "" {
		return fmt.Sprint("line ", p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, max(p.Col, 1))
}

// Error is a fault at a place in a program.
type Error struct {
	Pos
	Message string
	Source  string // the line at Pos
	Hint    string // what would work instead
}

// WithHint sets what would work instead, and returns e.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// Brief returns the message after its place, if it has one.
func (e *Error) Brief() string {
	if place := e.Place(); place != "" {
		return place + ": " + e.Message
	}
	return e.Message
}

func (e *Error) Error() string {
	text := e.Brief()
	if e.Source != "" {
		text += "\n" + Excerpt(e.Source, max(e.Col, 1))
	}
	if e.Hint != "" {
		text += "\n" + e.Hint
	}
	return text
}

// Excerpt returns the part of line around the byte column col, indented, over a caret. A col of 0
// gives the start of the line and no caret.
func Excerpt(line string, col int) string {
	const longestWhole, context = 300, 80
	at := min(max(col-1, 0), len(line))
	start := len(line) - len(strings.TrimLeft(line, " \t"))
	before, after := []rune(line[min(start, at):at]), []rune(line[max(start, at):])
	if len(line) > longestWhole && len(before) > context {
		before = append([]rune("…"), before[len(before)-context:]...)
	}
	if len(line) > longestWhole && len(after) > context {
		after = append(after[:context], '…')
	}
	lead := strings.ReplaceAll(string(before), "\t", " ")
	shown := "    " + lead + strings.ReplaceAll(string(after), "\t", " ")
	if col == 0 {
		return shown
	}
	return shown + "\n    " + strings.Repeat(" ", textgrid.Width(lead)) + "^"
}

// Raise abandons the work that [Catch] guards. It suits passes that recurse deeply and stop at their
// first error.
func Raise(err *Error) { panic(err) }

// Catch runs work, and returns the error that it raised, if any.
func Catch(work func()) (err *Error) {
	defer func() {
		if cause := recover(); cause != nil {
			var raised bool
			if err, raised = cause.(*Error); !raised {
				panic(cause)
			}
		}
	}()
	work()
	return nil
}

type stop struct{ err error }

// Stop is [Raise] for [Recover] alone, with any error or with nil.
func Stop(err error) { panic(stop{err}) }

// Recover sets *err, when it is deferred, to what was raised or stopped with. Any other panic is a
// fault of ours. It becomes an error that blames culprit, or goes on if that is empty.
func Recover(err *error, culprit string) {
	switch cause := recover().(type) {
	case nil:
	case *Error:
		*err = cause
	case stop:
		*err = cause.err
	default:
		if culprit == "" {
			panic(cause)
		}
		*err = fmt.Errorf("internal error in %s: %v", culprit, cause)
	}
}
