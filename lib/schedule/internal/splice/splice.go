// Package splice writes scheduled code back into the text of its source file. Only the statements
// that were rewritten change, and their text stays as the fallback of every test.
package splice

import (
	"cmp"
	"slices"
	"strings"
)

// Edit replaces the bytes of a file from Start up to End.
type Edit struct {
	Start, End int
	Text       string
}

// Apply returns text after edits, which do not overlap. Insertions at one place keep their order.
func Apply(text string, edits []Edit) string {
	var result strings.Builder
	done := 0
	for _, edit := range slices.SortedStableFunc(slices.Values(edits), func(a, b Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) }) {
		result.WriteString(text[done:edit.Start] + edit.Text)
		done = edit.End
	}
	return result.String() + text[done:]
}
