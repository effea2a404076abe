package lex

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"loopbook/internal/ir"
)

// cc scans only C, and keeps pragmas and errors out of its output. So each token that it cannot scan
// or would drop is given to it under a stand-in, and comes back as itself. Every byte keeps its
// offset, and the parser sees nothing of this.
const (
	colons         = "\u0080" // one token of two bytes
	pragmaOperator = "$Pragma"
	notePrefix     = "$$" // followed by the number of a note
	// trueSpelling is what true is defined as, so that it counts in #if.
	trueSpelling = "000000001"
)

// A note is what a stand-in stands for.
type note struct {
	kind        noteKind
	text        string
	file        *File
	start, stop int32
}

type noteKind uint8

const (
	literalNote noteKind = iota
	errorNote
	pragmaNote
	countedPragmaNote // the operand follows in parentheses, so that its macros are expanded
)

var (
	countedPragmas   = []string{"unroll", "GCC unroll", "clang loop unroll_count", "ii", "II", "loop_coalesce", "max_concurrency", "max_interleaving", "speculated_iterations", "pack"}
	preprocessorsOwn = []string{"once", "push_macro", "pop_macro"}
	logicalWords     = map[string]string{"and": "&&", "or": "||", "not": "!"}
)

// splitOperand returns the name of a pragma that ends in a constant expression, and that expression.
func splitOperand(text string) (name, operand string) {
	for _, name := range countedPragmas {
		if rest, ok := strings.CutPrefix(text, name); ok && rest != "" && !isWordByte(rest[0]) {
			return name, strings.TrimSpace(rest)
		}
	}
	return text, ""
}

// respelt returns f's text for cc.
func (p *preprocessor) respelt(f *File) string {
	text := []byte(f.Text)
	put := func(start, stop int32, with string) {
		for i := start + int32(copy(text[start:stop], with)); i < stop; i++ {
			if text[i] != '\n' {
				text[i] = ' '
			}
		}
	}
	directive, line, done := "", 0, int32(0)
	for i := 0; i < len(f.words); i++ {
		w, word := f.words[i], f.word(i)
		blankOddSpaces(text[done:w.start])
		if w.first {
			directive, line = "", i
		}
		if w.first && word == "#" && f.lineEnd(i) > i+1 {
			directive = f.word(i + 1)
			end := f.lineEnd(i)
			if with, ok := p.directiveStandIn(f, i, end); ok {
				done, i = f.words[end-1].stop, end-1
				put(w.start, done, with)
				continue
			}
			if directive == "define" {
				if dots, with := p.withoutOptionals(f, i, end); with != "" {
					done, i = f.words[end-1].stop, end-1
					copy(text[f.words[dots].start:done], with)
					continue
				}
			}
		}
		if done = w.stop; strings.HasPrefix(directive, "include") {
			if strings.HasPrefix(word, `"/`) {
				p.absolute[strings.Trim(word, `"`)] = true
			}
			continue
		}
		if with := p.standIn(f, i, directive); with != "" {
			put(w.start, w.stop, with)
		} else if word == "##" && f.word(i-1) == "," && f.words[i-1].stop == w.start {
			spaceBefore(text[f.words[line].start:w.start])
		}
	}
	blankOddSpaces(text[done:])
	return string(text)
}

// spaceBefore moves to the end of a macro's text a space that it can spare, if it has one. cc only knows
// GNU's , ## __VA_ARGS__ by that space.
func spaceBefore(text []byte) {
	if i := bytes.Index(text, []byte("...) ")); i >= 0 {
		copy(text[i+len("...)"):], text[i+len("...) "):])
		text[len(text)-1] = ' '
	}
}

// blankOddSpaces makes plain spaces of the others in a gap between tokens.
func blankOddSpaces(gap []byte) {
	for i, c := range gap {
		if c >= utf8.RuneSelf || c < ' ' && c != '\n' {
			gap[i] = ' '
		}
	}
}

func (p *preprocessor) note(n note) string {
	p.notes = append(p.notes, n)
	return notePrefix + strconv.FormatInt(int64(len(p.notes)-1), 36)
}

func (p *preprocessor) directiveStandIn(f *File, first, end int) (string, bool) {
	n := note{text: f.phrase(first+2, end), file: f, start: f.words[first].start, stop: f.words[end-1].stop}
	switch name := f.word(first + 1); {
	case name == "error":
		n.kind, n.start = errorNote, f.words[first+1].start
		return p.note(n), true
	case name == "elifdef", name == "elifndef":
		return "#elif @", true // an error if it is reached
	case name == "pragma" && !slices.Contains(preprocessorsOwn, f.word(first+2)):
		n.kind = pragmaNote
		name, operand := splitOperand(n.text)
		if operand == "" || strings.Count(operand, "(") != strings.Count(operand, ")") || strings.ContainsAny(operand, `"'`) {
			return p.note(n), true
		}
		n.kind, n.text = countedPragmaNote, name
		return p.note(n) + "(" + strings.ReplaceAll(operand, "::", colons) + ")", true
	default: // places are reported in the file that the user has
		return "", name == "line" || name == "warning" || isDigit(name[0])
	}
}

func (p *preprocessor) standIn(f *File, i int, directive string) string {
	switch word := f.word(i); {
	case word == "::" && p.CPlusPlus:
		return colons
	case word == "_Pragma":
		return pragmaOperator
	case word == "'", word == `"`:
		return "@"
	case isDigit(word[0]) || word[0] == '.':
		if strings.Contains(word, "'") {
			return strings.ReplaceAll(word, "'", "")
		}
	case directive == "if" || directive == "elif":
		return logicalWords[word]
	case isWordByte(word[0]):
		if prefix, rest, ok := strings.Cut(word, `"`); ok && slices.Contains(rawPrefixes, prefix) {
			contents, _ := rawString(`"` + rest)
			return p.note(note{text: ir.Quote(contents)})
		}
		if strings.ContainsFunc(word, func(c rune) bool { return c >= utf8.RuneSelf && !unicode.IsLetter(c) }) && !strings.ContainsAny(word, `"'`) {
			return "@"
		}
	}
	return ""
}
