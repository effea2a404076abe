// Package lex turns a file and its headers into tokens with their macros expanded. The preprocessor
// is that of modernc.org/cc; this package gets C++ through it, and ties its output to the user's text.
package lex

import (
	"sort"
	"strings"

	"loopbook/internal/diag"
)

// Kind classifies a [Token].
type Kind uint8

// The kinds of token.
const (
	End Kind = iota
	Word
	Keyword
	Number
	Char
	String
	Punct
)

// A Token is one word of a program. A keyword has its usual spelling, whichever the source has, and
// >> is two tokens, since it may close two templates.
type Token struct {
	Text string
	File *File
	// Pragmas stand between the token before and this one.
	Pragmas *Pragma
	// Start and Stop bound the token in its file, or the whole use of the macro that made it.
	Start, Stop int32
	Kind        Kind
	// Inner says that the token before comes from the same use of a macro.
	Inner bool
	// Joined marks the first half of >> or >>=.
	Joined bool
	// Pack is the alignment that #pragma pack has set, or 0.
	Pack uint8
}

// Pos returns where t stands.
func (t *Token) Pos() diag.Pos { return t.File.Pos(int(t.Start)) }

// A Pragma is one of a list of #pragma lines and _Pragma operators.
type Pragma struct {
	Text string // without the word pragma, and with one space for each gap
	// Operand is the constant expression that ends a pragma such as unroll, and Text is then without it.
	Operand     []Token
	File        *File
	Start, Stop int32
	Next        *Pragma
}

// A File is one source file.
type File struct {
	Name    string
	Text    string // with \n for all line ends
	Bundled bool   // the text is ours, not the user's

	lineStarts []int
	words      []span
}

func newFile(name, text string, bundled bool) *File {
	f := &File{Name: name, Text: text, Bundled: bundled, lineStarts: []int{0}, words: scan(text)}
	for i := range len(text) {
		if text[i] == '\n' {
			f.lineStarts = append(f.lineStarts, i+1)
		}
	}
	return f
}

// Pos returns the place of a byte.
func (f *File) Pos(offset int) diag.Pos {
	line := sort.SearchInts(f.lineStarts, offset+1)
	return diag.Pos{File: f.Name, Line: line, Col: offset - f.lineStarts[line-1] + 1}
}

// Line returns the text of a line, counted from 1.
func (f *File) Line(number int) string {
	if number < 1 || number > len(f.lineStarts) {
		return ""
	}
	line, _, _ := strings.Cut(f.Text[f.lineStarts[number-1]:], "\n")
	return line
}

func (f *File) errorAt(offset int, message string) *diag.Error {
	pos := f.Pos(min(offset, len(f.Text)))
	return &diag.Error{Pos: pos, Message: message, Source: f.Line(pos.Line)}
}
