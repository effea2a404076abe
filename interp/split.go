package interp

import (
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"regexp"
	"strings"

	"loopbook/internal/files"
	"loopbook/interp/internal/engine"
	"loopbook/interp/internal/papermill"
)

// An action runs a step, and returns the values to show if it is the cell's last.
type action func(x *execution, ctx context.Context, s step) ([]any, error)

// A step is a stretch of Go, a magic or a shell command.
type step struct {
	run  action
	args string // the rest of a magic's line
	body string // its code, after enough blank space to stand where it does in the cell
}

var (
	magicLine = regexp.MustCompile(`^\s*(%%?\w*)`)
	helpCell  = regexp.MustCompile(`^\s*(?:\?\s*([\pL\d_.%]+)|([\pL\d_.%]+)\?)\s*$`)
)

// split divides a cell into steps. A magic or a command begins a line where a Go statement could.
func (e *Evaluator) split(code string) ([]step, error) {
	code = files.Text(code)
	if papermill.Wrote(code) {
		return []step{{run: (*execution).parameters, body: code}}, nil
	}
	if topic := helpCell.FindStringSubmatch(code); topic != nil {
		return []step{{run: (*execution).page, args: topic[1] + topic[2]}}, nil
	}
	s := splitter{session: e.session, lines: strings.SplitAfter(code, "\n")}
	for s.next < len(s.lines) {
		if err := s.scan(); err != nil {
			return nil, err
		}
	}
	s.endGo(len(s.lines))
	return s.steps, nil
}

type splitter struct {
	session *engine.Session
	lines   []string
	next    int // the line to scan
	goStart int // the first line that is in no step yet
	steps   []step
}

// text returns lines start to end, on the lines where they are in the cell.
func (s *splitter) text(start, end int) string {
	return strings.Repeat("\n", start) + strings.Join(s.lines[start:end], "")
}

// endGo makes a step of the Go before the line end.
func (s *splitter) endGo(end int) {
	if code := s.text(s.goStart, end); strings.TrimSpace(code) != "" {
		s.steps = append(s.steps, step{run: (*execution).goCode, body: code})
	}
}

// scan moves past a line of Go, or past a whole magic or command.
func (s *splitter) scan() error {
	start := s.next
	s.next++
	line := strings.TrimSpace(s.lines[start])
	if !strings.HasPrefix(line, "%") && !strings.HasPrefix(line, "!") || engine.Incomplete(s.text(s.goStart, start)) {
		return nil
	}
	var found step
	if command, isCommand := strings.CutPrefix(line, "!"); !isCommand {
		name := magicLine.FindStringSubmatch(line)[1]
		known, err := findMagic(name)
		if err != nil {
			return fmt.Errorf("line %d: %w", start+1, err)
		}
		found = step{run: known.run, args: strings.TrimSpace(line[len(name):]), body: s.magicBody(name, start)}
	} else if s.isNegation(start) {
		return nil
	} else {
		found = step{run: (*execution).shell, args: s.continued(command)}
	}
	s.endGo(start)
	s.steps, s.goStart = append(s.steps, found), s.next
	return nil
}

// magicBody takes the code that belongs to the magic on the line start: the rest of the cell for a cell
// magic, and a whole statement for %time.
func (s *splitter) magicBody(name string, start int) string {
	switch {
	case strings.HasPrefix(name, "%%"):
		s.next = len(s.lines)
		return s.text(start+1, s.next)
	case name == "%time":
		s.lines[start] = strings.Replace(s.lines[start], name, strings.Repeat(" ", len(name)), 1)
		for s.next < len(s.lines) && !strings.HasPrefix(strings.TrimSpace(s.lines[start]), "!") && engine.Incomplete(s.text(start, s.next)) {
			s.next++
		}
		return s.text(start, s.next)
	}
	return ""
}

// continued adds to a command the lines that backslashes join to it.
func (s *splitter) continued(command string) string {
	for strings.HasSuffix(command, `\`) && s.next < len(s.lines) {
		command = strings.TrimSuffix(command, `\`) + strings.TrimRight(s.lines[s.next], "\r\n")
		s.next++
	}
	return command
}

// isNegation reports whether a line that begins with ! is Go, as !found is when found is a bool.
func (s *splitter) isNegation(line int) (negation bool) {
	if _, err := parser.ParseExpr(s.lines[line]); err != nil {
		return false
	}
	before := s.text(s.goStart, line)
	s.session.Analyze(before+s.lines[line], func(analysis *engine.Analysis) {
		bang := analysis.Pos(len(before) + strings.Index(s.lines[line], "!"))
		for expr, found := range analysis.Info.Types {
			if not, ok := expr.(*ast.UnaryExpr); ok && not.OpPos == bang && found.Type != types.Typ[types.Invalid] {
				negation = true
			}
		}
	})
	return negation
}
