package lex

import (
	"slices"
	"strings"
)

// A span is a token of text as it was written.
type span struct {
	start, stop int32
	first       bool // on its line
}

const noBreakSpace = "\u00a0"

var (
	longPunctuators = strings.Fields("<<= >>= ... -> ++ -- << >> <= >= == != && || += -= *= /= %= &= |= ^= ## ::")
	rawPrefixes     = []string{"R", "LR", "uR", "UR", "u8R"}
	quotePrefixes   = []string{"L", "u", "U", "u8"}
)

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// scan splits text into tokens. It takes any text: a quote that nothing closes is a token by itself.
func scan(text string) []span {
	words := make([]span, 0, len(text)/8)
	first := true
	for i := 0; i < len(text); {
		if n := gapLength(text[i:]); n > 0 {
			first = first || text[i] == '\n'
			i += n
			continue
		}
		n := tokenLength(text[i:])
		words, first = append(words, span{int32(i), int32(i + n), first}), false
		i += n
	}
	return words
}

// gapLength measures the space, comment or joined line end that text starts with.
func gapLength(text string) int {
	switch {
	case text[0] <= ' ':
		return 1
	case strings.HasPrefix(text, "\\\n"), strings.HasPrefix(text, noBreakSpace):
		return 2
	case strings.HasPrefix(text, "//"):
		for i := 2; i < len(text); i++ {
			if text[i] == '\n' && text[i-1] != '\\' {
				return i
			}
		}
		return len(text)
	case strings.HasPrefix(text, "/*"):
		if end := strings.Index(text[2:], "*/"); end >= 0 {
			return end + len("/**/")
		}
		return len(text)
	default:
		return 0
	}
}

func tokenLength(text string) int {
	switch c := text[0]; {
	case isDigit(c), c == '.' && len(text) > 1 && isDigit(text[1]):
		return numberLength(text)
	case c == '"', c == '\'':
		return quotedLength(text)
	case isWordByte(c):
		return wordLength(text)
	}
	if len(text) > 1 && strings.IndexByte("<>=.-+&|#:", text[1]) >= 0 {
		for _, punctuator := range longPunctuators {
			if strings.HasPrefix(text, punctuator) {
				return len(punctuator)
			}
		}
	}
	return 1
}

func wordLength(text string) int {
	n := 1
	for n < len(text) && isWordByte(text[n]) && !strings.HasPrefix(text[n:], noBreakSpace) {
		n++
	}
	switch {
	case n == len(text) || text[n] != '"' && text[n] != '\'':
	case text[n] == '"' && slices.Contains(rawPrefixes, text[:n]):
		if _, length := rawString(text[n:]); length > 0 {
			return n + length
		}
	case slices.Contains(quotePrefixes, text[:n]) && quotedLength(text[n:]) > 1:
		return n + quotedLength(text[n:])
	}
	return n
}

func numberLength(text string) int {
	n := 1
	for ; n < len(text); n++ {
		c := text[n]
		isSign := (c == '+' || c == '-') && (text[n-1]|0x20 == 'e' || text[n-1]|0x20 == 'p')
		isSeparator := c == '\'' && n+1 < len(text) && isWordByte(text[n+1])
		if (!isWordByte(c) || c >= 0x80) && c != '.' && !isSign && !isSeparator {
			break
		}
	}
	return n
}

func quotedLength(text string) int {
	for n := 1; n < len(text) && text[n] != '\n'; n++ {
		switch text[n] {
		case '\\':
			n++
		case text[0]:
			return n + 1
		}
	}
	return 1
}

// rawString returns the contents of "delimiter(...)delimiter" and its whole length, or 0.
func rawString(text string) (contents string, length int) {
	const longestDelimiter = 16
	open := strings.IndexByte(text[:min(len(text), longestDelimiter+2)], '(')
	if open < 0 {
		return "", 0
	}
	contents, _, closed := strings.Cut(text[open+1:], ")"+text[1:open]+`"`)
	if !closed {
		return "", 0
	}
	return contents, len(contents) + 2*(open+1)
}

func (f *File) word(i int) string {
	if i < 0 || i >= len(f.words) {
		return ""
	}
	return f.Text[f.words[i].start:f.words[i].stop]
}

// lineEnd returns the word after the last one on the line of word i.
func (f *File) lineEnd(i int) int {
	for i++; i < len(f.words) && !f.words[i].first; i++ {
	}
	return i
}

// phrase returns the words from first up to end, with one space for each gap.
func (f *File) phrase(first, end int) string {
	var text strings.Builder
	for i := first; i < end; i++ {
		if i > first && f.words[i].start > f.words[i-1].stop {
			text.WriteByte(' ')
		}
		text.WriteString(f.word(i))
	}
	return text.String()
}

// wordAt returns the first word that ends after offset.
func (f *File) wordAt(offset int32) int {
	i, _ := slices.BinarySearchFunc(f.words, offset+1, func(w span, offset int32) int { return int(w.stop - offset) })
	return i
}

// closing returns the word that closes the parenthesis at open, or the last word.
func (f *File) closing(open int) int {
	for i, depth := open, 0; i < len(f.words); i++ {
		switch f.word(i) {
		case "(":
			depth++
		case ")":
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return len(f.words) - 1
}
