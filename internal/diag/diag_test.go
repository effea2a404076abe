package diag_test

import (
	"strings"
	"testing"

	"loopbook/internal/diag"
)

func TestErrorShowsOnlyTheNearPartOfALongLine(t *testing.T) {
	err := &diag.Error{Pos: diag.Pos{File: "f", Line: 1, Col: 5001}, Message: "here", Source: strings.Repeat("a", 5000) + "X" + strings.Repeat("b", 5000)}
	lines := strings.Split(err.Error(), "\n")
	if caret := strings.Index(lines[2], "^"); len(lines[1]) > 200 || []rune(lines[1])[caret] != 'X' {
		t.Error(err)
	}
}

func TestCaretStandsUnderItsColumn(t *testing.T) {
	for _, test := range []struct {
		line string
		col  int
		want string
	}{
		{"\t\tx = y;", 7, "    x = y;\n        ^"},
		{"/* 中文 */ x", 14, "    /* 中文 */ x\n               ^"},
		{"  x", 0, "    x"},
		{"  x", 1, "    x\n    ^"},
	} {
		if got := diag.Excerpt(test.line, test.col); got != test.want {
			t.Errorf("Excerpt(%q, %d) = %q, want %q", test.line, test.col, got, test.want)
		}
	}
}
