package interp

import (
	"context"
	"regexp"
	"strings"

	"loopbook/internal/cell"
	"loopbook/interp/internal/assist"
	"loopbook/interp/internal/engine"
)

var (
	// sourceHeading matches the line after which a cell is not Go.
	sourceHeading = regexp.MustCompile(`(?m)^[ \t]*%%(c|cpp|opencl|cuda)\b.*\n`)
	// notGo matches the part of a line that is a magic or a command.
	notGo = regexp.MustCompile(`(?m)^(%time\b|%help\b|\?|[%!].*)`)
	// takesFiles matches a line whose words are likely to name files.
	takesFiles = regexp.MustCompile(`^(!|%load\s|%%\w+\s)`)
)

// goPart blanks the magics and commands of a cell, and leaves its Go where it is.
func goPart(code string) string {
	return notGo.ReplaceAllStringFunc(code, func(text string) string { return strings.Repeat(" ", len(text)) })
}

func lineBefore(code string, cursor int) string {
	return code[strings.LastIndexByte(code[:cursor], '\n')+1 : cursor]
}

// Complete lists what could be typed at the cursor.
func (e *Evaluator) Complete(ctx context.Context, code string, cursor int) cell.Completions {
	line := lineBefore(code, cursor)
	switch {
	case sourceHeading.MatchString(code[:cursor]):
		return cell.Completions{Start: cursor, End: cursor}
	case line != "" && magicLine.FindString(line) == line:
		return completeMagic(strings.TrimSpace(line), cursor)
	case takesFiles.MatchString(line):
		return assist.CompleteFile(line[strings.LastIndexAny(line, " \t!\"'")+1:], cursor)
	}
	return assist.Complete(ctx, e.session, goPart(code), cursor)
}

func completeMagic(prefix string, cursor int) cell.Completions {
	found := cell.Completions{Start: cursor - len(prefix), End: cursor}
	for _, known := range magics() {
		if strings.HasPrefix(known.name, prefix) {
			found.Matches = append(found.Matches, cell.Match{Text: known.name, Type: "magic", Signature: known.args})
		}
	}
	return found
}

// Inspect documents the name at the cursor, or else the function whose arguments the cursor is in.
func (e *Evaluator) Inspect(_ context.Context, code string, cursor int, detailed bool) cell.Bundle {
	if text := e.describe(code, cursor, detailed); text != "" {
		return cell.Bundle{"text/plain": text}
	}
	return nil
}

func (e *Evaluator) describe(code string, cursor int, detailed bool) string {
	if sourceHeading.MatchString(code[:cursor]) {
		return ""
	}
	if text := assist.Describe(e.session, e.comments, goPart(code), cursor, detailed); text != "" {
		return text
	}
	line := code[cursor-len(lineBefore(code, cursor)):]
	if known, err := findMagic(strings.TrimSpace(magicLine.FindString(line))); err == nil {
		return known.usage() + "\n\n" + known.summary
	}
	return ""
}

// IsComplete tells a console whether to run the code or to ask for another line.
func (e *Evaluator) IsComplete(code string) (state cell.Completeness, indent string) {
	last := lineBefore(code, len(code))
	indent = last[:len(last)-len(strings.TrimLeft(last, " \t"))]
	if strings.HasSuffix(last, "{") || strings.HasSuffix(last, "(") {
		indent += "\t"
	}
	steps, err := e.split(code)
	switch {
	case err != nil:
		return cell.Invalid, ""
	case len(steps) == 0:
		return cell.Complete, ""
	case engine.Incomplete(goPart(steps[len(steps)-1].body)):
		return cell.Incomplete, indent
	case strings.HasPrefix(strings.TrimSpace(code), "%%") && strings.TrimSpace(last) != "":
		return cell.Incomplete, indent // a blank line ends a cell magic
	}
	return cell.Complete, ""
}
