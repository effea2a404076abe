// Package outline finds the declarations among tokens, and the names that they declare, without
// knowing what any name means. The reader can then parse only those that it needs.
package outline

import (
	"strings"

	"loopbook/internal/cfront/lex"
)

// Text is a list of tokens whose brackets are paired. Its last token is of the kind lex.End.
type Text struct {
	lex.Dialect
	Tokens  []lex.Token
	partner []int32
}

// New pairs the brackets of tokens.
func New(dialect lex.Dialect, tokens []lex.Token) *Text {
	t := &Text{Dialect: dialect, Tokens: tokens}
	t.pair(0)
	return t
}

// Append adds tokens and an end after them, and returns where they start.
func (t *Text) Append(tokens []lex.Token) int {
	first := len(t.Tokens)
	end := t.Tokens[first-1]
	end.Pragmas = nil
	t.Tokens = append(t.Tokens, tokens...)
	if len(tokens) == 0 || tokens[len(tokens)-1].Kind != lex.End {
		t.Tokens = append(t.Tokens, end)
	}
	t.pair(first)
	return first
}

var closers = map[string]string{"(": ")", "[": "]", "{": "}"}

// pair lets braces outrank the other brackets, so that a lost parenthesis stays within its block.
func (t *Text) pair(first int) {
	var open []int
	braces := 0
	for i := first; i < len(t.Tokens); i++ {
		t.partner = append(t.partner, int32(i))
		token := &t.Tokens[i]
		if token.Kind != lex.Punct {
			continue
		}
		switch token.Text {
		case "{":
			braces++
			fallthrough
		case "(", "[":
			open = append(open, i)
		case "}":
			if braces == 0 {
				continue
			}
			for braces--; t.At(open[len(open)-1]) != "{"; {
				open = open[:len(open)-1]
			}
			fallthrough
		case ")", "]":
			if last := len(open) - 1; last >= 0 && closers[t.At(open[last])] == token.Text {
				t.partner[open[last]], t.partner[i] = int32(i), int32(open[last])
				open = open[:last]
			}
		}
	}
	for _, i := range open {
		if t.At(i) == "{" {
			t.partner[i] = int32(len(t.Tokens) - 1)
		}
	}
}

// Token returns token i, or the last one if there are not so many.
func (t *Text) Token(i int) *lex.Token { return &t.Tokens[min(i, len(t.Tokens)-1)] }

// At returns the text of token i.
func (t *Text) At(i int) string { return t.Token(i).Text }

// IsName reports whether token i is an identifier.
func (t *Text) IsName(i int) bool { return t.Token(i).Kind == lex.Word }

// IsEnd reports whether there is no token i.
func (t *Text) IsEnd(i int) bool { return t.Token(i).Kind == lex.End }

// Partner returns the bracket that pairs with token i, or i if none does.
func (t *Text) Partner(i int) int { return int(t.partner[min(i, len(t.partner)-1)]) }

// After returns the token after i, or after the brackets that it opens.
func (t *Text) After(i int) int {
	last := max(i, t.Partner(i))
	if t.IsEnd(last) {
		return last
	}
	return last + 1
}

// Closes reports whether token i is a closing bracket or the end.
func (t *Text) Closes(i int) bool {
	text := t.At(i)
	return text == ")" || text == "]" || text == "}" || text == ""
}

// AfterAngles returns the token after the > that closes the < at i, or i if none seems to.
func (t *Text) AfterAngles(i int) int {
	const longest = 4000 // keeps a long list of comparisons linear
	depth := 0
	for j, steps := i, 0; !t.Closes(j) && t.At(j) != ";" && steps < longest; j, steps = t.After(j), steps+1 {
		switch t.At(j) {
		case "<":
			if j == i || t.IsName(j-1) && !t.comparesAt(j) || t.At(j-1) == "template" || strings.HasSuffix(t.At(j-1), "_cast") {
				depth++
			}
		case ">":
			if depth--; depth == 0 {
				return j + 1
			}
		}
	}
	return i
}

// comparesAt guesses whether the < at i, within template arguments, is an operator: N < 4 is, since
// the names of values are mostly in capitals.
func (t *Text) comparesAt(i int) bool {
	name := t.At(i - 1)
	if name != "value" && (name != strings.ToUpper(name) || t.Token(i+1).Kind != lex.Number) {
		return false
	}
	return t.At(i+2) != ">" || t.At(i+3) != ">" && t.At(i+3) != "::" && t.At(i+3) != ","
}

// ElementEnd returns the comma, semicolon or closing bracket that ends the element of a list that starts
// at i. isTemplate tells whether a < after the name at some token opens template arguments.
func (t *Text) ElementEnd(i int, inAngles bool, isTemplate func(name int) bool) int {
	for ; !t.Closes(i) && t.At(i) != "," && t.At(i) != ";" && (!inAngles || t.At(i) != ">"); i = t.After(i) {
		if t.CPlusPlus && t.At(i+1) == "<" && (t.IsName(i) && isTemplate(i) || t.At(i) == "template" || strings.HasSuffix(t.At(i), "_cast")) {
			i = max(t.AfterAngles(i+1)-1, i+1)
		}
	}
	return i
}

// Contains reports whether any token from first up to end is the word text.
func (t *Text) Contains(first, end int, text string) bool {
	for i := first; i < end; i++ {
		if t.Tokens[i].Text == text {
			return true
		}
	}
	return false
}

// AfterStatement returns the token after the statement that starts at i.
func (t *Text) AfterStatement(i int) int {
	var pending []string // the if and do statements that the next one is the body of
	for {
		i = t.AfterAttributes(i)
		switch word := t.At(i); word {
		case "if", "for", "while", "switch":
			if t.At(i+1) == "constexpr" {
				i++
			}
			if i = t.After(i + 1); word == "if" {
				pending = append(pending, word)
			}
			continue
		case "do":
			pending, i = append(pending, word), i+1
			continue
		case "try":
			for i = t.After(i + 1); t.At(i) == "catch"; {
				i = t.After(t.After(i + 1))
			}
		case "{":
			i = t.After(i)
		default:
			i = t.afterSemicolon(i)
		}
		hasElse := false
		for len(pending) > 0 && !hasElse {
			outer := pending[len(pending)-1]
			if pending = pending[:len(pending)-1]; outer == "do" {
				i = t.afterSemicolon(i)
			} else if hasElse = t.At(i) == "else"; hasElse {
				i++
			}
		}
		if !hasElse {
			return i
		}
	}
}

func (t *Text) afterSemicolon(i int) int {
	for ; t.At(i) != "}" && !t.IsEnd(i); i = t.After(i) {
		if t.At(i) == ";" {
			return i + 1
		}
	}
	return i
}

// AfterAttributes returns the first token from i on that is not part of an attribute.
func (t *Text) AfterAttributes(i int) int {
	for {
		switch word := t.At(i); {
		case word == "[" && t.At(i+1) == "[":
			i = t.After(i)
		case t.At(i+1) == "(" && attributeWords[word]:
			i = t.After(i + 1)
		default:
			return i
		}
	}
}

// Set returns the set of the words in a list.
func Set(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var attributeWords = Set("__attribute__ __declspec alignas __launch_bounds__ __maxnreg__ __cluster_dims__")
