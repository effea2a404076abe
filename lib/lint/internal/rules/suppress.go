package rules

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"loopbook/internal/ir"
)

// A suppression is a comment that turns rules off.
type suppression struct {
	ir.Pos
	ids   []string
	fault error // of an id that is no rule's
	// through is the last line that it covers, or 0 for the whole file.
	through int
}

// Suppressions are the comments of a unit that turn rules off.
type Suppressions []suppression

var (
	suppressionComment = regexp.MustCompile(`(?://|/\*)\s*loopbook:(file-)?ignore\b[ \t]*([\w-]+(?:[ \t]*,[ \t]*[\w-]+)*)?`)
	// leadIn matches a line that only leads up to what a comment above it means.
	leadIn = regexp.MustCompile(`^\s*(//|#\s*pragma|$)|^(\s*(__attribute__\s*\(\(.*\)\)|__launch_bounds__\s*\([^)]*\)|extern\s*"C"|template\s*<.*>|static|(__)?kernel|__global__|void))+\s*$`)
)

// FindSuppressions reads those in the sources of unit.
func FindSuppressions(unit *ir.Unit) Suppressions {
	var found Suppressions
	for _, file := range slices.Sorted(maps.Keys(unit.Sources)) {
		if !strings.Contains(unit.Sources[file], "loopbook:") {
			continue
		}
		lines := strings.Split(unit.Sources[file], "\n")
		for i, line := range lines {
			if match := suppressionComment.FindStringSubmatchIndex(line); match != nil {
				found = append(found, readSuppression(file, lines, i, match))
			}
		}
	}
	return found
}

func readSuppression(file string, lines []string, index int, match []int) suppression {
	line := lines[index]
	s := suppression{Pos: ir.Pos{File: file, Line: index + 1, Col: match[0] + 1}}
	if match[4] >= 0 {
		s.ids = strings.Fields(strings.ReplaceAll(line[match[4]:match[5]], ",", " "))
		s.fault = CheckIDs(s.ids...)
	}
	if wholeFile := match[2] >= 0; wholeFile {
		return s
	}
	if s.through = s.Line; leadIn.MatchString(line[:match[0]]) {
		s.through++
		for s.through < len(lines) && leadIn.MatchString(lines[s.through-1]) {
			s.through++
		}
	}
	return s
}

// Cover reports whether the rule is turned off at any of the places.
func (list Suppressions) Cover(id string, places ...ir.Pos) bool {
	for _, s := range list {
		for _, pos := range places {
			if pos.File == s.File && slices.Contains(s.ids, id) && (s.through == 0 || s.Line <= pos.Line && pos.Line <= s.through) {
				return true
			}
		}
	}
	return false
}
