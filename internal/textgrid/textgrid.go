// Package textgrid lays out plain text for a fixed-width font, in which some
// characters take two columns and some none.
package textgrid

import (
	"strings"

	"github.com/rivo/uniseg"
)

// Width returns the number of columns that the widest line of text takes.
func Width(text string) int {
	widest := 0
	for line := range strings.SplitSeq(text, "\n") {
		widest = max(widest, uniseg.StringWidth(line))
	}
	return widest
}

// Left puts text at the left of a field of that many columns.
func Left(text string, columns int) string { return text + padding(text, columns) }

// Right puts text at the right of a field of that many columns.
func Right(text string, columns int) string { return padding(text, columns) + text }

func padding(text string, columns int) string {
	return strings.Repeat(" ", max(0, columns-Width(text)))
}

// Shorten cuts one line of text to that many columns, ending it with an ellipsis.
func Shorten(text string, columns int) string {
	if Width(text) <= columns {
		return text
	}
	used := 0
	for characters := uniseg.NewGraphemes(text); characters.Next(); {
		if used += characters.Width(); used >= columns {
			offset, _ := characters.Positions()
			return text[:offset] + "…"
		}
	}
	return text
}

// Indent puts prefix before each line that is not empty.
func Indent(text, prefix string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if line != "" {
			lines[i] = prefix + line
		}
	}
	return strings.Join(lines, "\n")
}

// SideBySide joins blocks of lines from left to right, gap columns apart.
func SideBySide(blocks []string, gap int) string {
	var rows []string
	column := 0
	for _, block := range blocks {
		for i, line := range strings.Split(block, "\n") {
			if i == len(rows) {
				rows = append(rows, "")
			}
			rows[i] = strings.TrimRight(Left(rows[i], column)+line, " ")
		}
		column += Width(block) + gap
	}
	return strings.Join(rows, "\n")
}

// Bar draws a fraction of that many columns, to an eighth of a column.
// Any positive fraction is visible.
func Bar(fraction float64, columns int) string {
	if !(fraction > 0) {
		return ""
	}
	eighths := max(1, int(min(fraction, 1)*float64(8*columns)+0.5))
	partial := []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}
	return strings.Repeat("█", eighths/8) + partial[eighths%8]
}
