package splice

import (
	"regexp"
	"slices"
	"sort"
	"strings"
)

// token is a word, a literal, a comment, an operator, or a whole directive.
type token struct {
	text  string
	start int
	group *group // the innermost #if around it, or nil
}

func (t token) end() int { return t.start + len(t.text) }
func (t token) isComment() bool {
	return strings.HasPrefix(t.text, "//") || strings.HasPrefix(t.text, "/*")
}
func (t token) isDirective() bool { return strings.HasPrefix(t.text, "#") && len(t.text) > len("##") }
func (t token) isCode() bool      { return !t.isComment() && !t.isDirective() }

// directive returns the name of a directive and the words after it, or nothing for another token.
func (t token) directive() (name string, rest []string) {
	if !t.isDirective() {
		return "", nil
	}
	all := append(words(t.text[1:]), "")
	return all[0], all[1:max(len(all)-1, 1)]
}

// group is the text from an #if to its #endif.
type group struct {
	outer       *group
	first, last int     // tokens
	conditions  []token // the #if and each #elif
}

const (
	comment = `//(?:\\\n|[^\n])*|/\*.*?\*/`
	literal = `"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`
	lexeme  = comment + `|` + literal + `|\.?\d(?:[eEpP][-+]|[\w.'])*|[\pL\pN_$]+|##|\+\+|--|&&|\|\||<<=?|>>=?|[-+*/%&|^<>=!]=|->|\S`
)

var (
	inLine = regexp.MustCompile(`(?s)` + lexeme)
	inFile = regexp.MustCompile(`(?s)#(?:` + comment + `|` + literal + `|\\\n|[^\n])*|` + lexeme)
	name   = regexp.MustCompile(`^[\pL_$][\pL\pN_$]*$`)
)

// words returns the tokens of a piece of a line, without comments.
func words(text string) []string {
	return slices.DeleteFunc(inLine.FindAllString(strings.ReplaceAll(text, "\\\n", ""), -1), func(word string) bool { return token{text: word}.isComment() })
}

// source is a file as it was written, with all the branches of its conditionals.
type source struct {
	text   string
	tokens []token
}

func scan(text string) *source {
	s := &source{text: text}
	var open *group
	for i, match := range inFile.FindAllStringIndex(text, -1) {
		t := token{text: text[match[0]:match[1]], start: match[0]}
		directive, _ := t.directive()
		if strings.HasPrefix(directive, "if") {
			open = &group{outer: open, first: i, last: i}
		}
		if t.group = open; open != nil && (strings.HasPrefix(directive, "if") || strings.HasPrefix(directive, "elif")) {
			open.conditions = append(open.conditions, t)
		} else if open != nil && directive == "endif" {
			open.last, open = i, open.outer
		}
		s.tokens = append(s.tokens, t)
	}
	return s
}

// at returns the first token that ends after an offset.
func (s *source) at(offset int) int {
	return sort.Search(len(s.tokens), func(i int) bool { return s.tokens[i].end() > offset })
}

// between returns the tokens from one offset up to another.
func (s *source) between(start, end int) []token { return s.tokens[s.at(start):s.at(max(start, end))] }

// isGuard reports whether g only keeps a header from being read twice.
func (s *source) isGuard(g *group) bool {
	_, tested := g.conditions[0].directive()
	rest := slices.DeleteFunc(slices.Clone(s.tokens[g.first+1:min(g.first+8, len(s.tokens))]), token.isComment)
	if len(rest) == 0 || slices.ContainsFunc(s.tokens[:g.first], token.isCode) || slices.ContainsFunc(s.tokens[g.last+1:], token.isCode) {
		return false
	}
	directive, defined := rest[0].directive()
	return directive == "define" && len(defined) > 0 && slices.Contains(tested, defined[0])
}

// lineAt returns the offset and the text of a line.
func lineAt(text string, number int) (int, string) {
	offset := 0
	for line := range strings.Lines(text) {
		if number--; number == 0 {
			return offset, line
		}
		offset += len(line)
	}
	return offset, ""
}

// lineOf returns the number of the line that holds an offset.
func lineOf(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

// indentAt returns the blanks that start the line that holds an offset.
func indentAt(text string, offset int) string {
	line := text[strings.LastIndexByte(text[:offset], '\n')+1:]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}
