package cfront

import (
	"slices"
	"strings"

	"loopbook/internal/cfront/lex"
)

// Pluto's older inputs are bare nests that are not quite C: they have DO i = 1, n ... END DO, and
// leave out semicolons. A semicolon is supplied only after an assignment, and only before what cannot
// continue it: a loop, a branch, the end of a block, or another assignment.

// inPlainC returns the user's tokens with those forms written as C.
func (r *reader) inPlainC() []lex.Token {
	tokens := slices.Clone(r.Tokens[:r.first])
	put := func(text string, at int) {
		words := r.Words(text, r.Tokens[at])
		words[0].Pragmas, words[0].Inner = r.Tokens[at].Pragmas, r.Tokens[at].Inner
		tokens = append(tokens, words...)
	}
	loops, assigning := r.doLoops(), false
	for i := r.first; ; {
		loop, isLoop := loops[i]
		if assigning && r.endsOperand(i-1) && (isLoop || r.startsStatement(i)) {
			after := r.Tokens[i-1]
			after.Start = after.Stop
			tokens, assigning = append(tokens, r.Words(";", after)...), false
		}
		next := i + 1
		switch word := r.At(i); {
		case i >= r.end:
			return append(tokens, r.Tokens[r.end])
		case isLoop:
			counter, test := r.At(i+1), " <= "
			if strings.HasPrefix(loop.step, "-") {
				test = " >= "
			}
			put("for (", i)
			tokens = slices.Concat(tokens, r.Tokens[i+1:loop.comma], r.Words("; "+counter+test, r.Tokens[loop.comma]), r.Tokens[loop.comma+1:loop.boundEnd],
				r.Words("; "+counter+" += "+loop.step+") {", r.Tokens[loop.body-1]))
			i = loop.body
			continue
		case len(loops) > 0 && r.afterEndDo(i) > i:
			last := r.afterEndDo(i) - 1
			put("}", i)
			tokens[len(tokens)-1].Stop, i = r.Tokens[last].Stop, last+1
			continue
		case word == "(" || word == "[" || word == "{" && !r.opensStatements(i):
			next = min(max(r.After(i), next), r.end)
			assigning = assigning && word != "{"
		case word == ";" || word == "{" || word == "}":
			assigning = false
		case isAssignment(word):
			assigning = true
		}
		tokens, i = append(tokens, r.Tokens[i:next]...), next
	}
}

func (r *reader) opensStatements(brace int) bool {
	if r.At(brace-1) == ")" {
		return slices.Contains([]string{"for", "if", "while", "switch"}, r.At(r.Partner(brace-1)-1))
	}
	return brace == r.first || slices.Contains([]string{"else", "do", ";", "{", "}"}, r.At(brace-1))
}

func (r *reader) endsOperand(i int) bool {
	return r.IsName(i) || r.Token(i).Kind == lex.Number || r.At(i) == "]" || r.At(i) == ")"
}

func (r *reader) startsStatement(i int) bool {
	if i >= r.end || r.afterEndDo(i) > i || slices.Contains([]string{"for", "if", "else", "while", "}"}, r.At(i)) {
		return true
	}
	after := i + 1
	for r.At(after) == "[" {
		after = r.After(after)
	}
	return r.IsName(i) && isAssignment(r.At(after))
}

// afterEndDo returns the token after the END DO at i, or i if there is none.
func (r *reader) afterEndDo(i int) int {
	switch {
	case strings.EqualFold(r.At(i), "enddo"):
		return i + 1
	case strings.EqualFold(r.At(i), "end") && strings.EqualFold(r.At(i+1), "do"):
		return i + 2
	}
	return i
}

// A doLoop has the tokens of DO i = first, bound[, step].
type doLoop struct {
	comma, boundEnd, body int
	step                  string
}

// doLoops finds the DO loops by their first tokens. It finds none unless each has its END DO and leaves
// its counter and its bound alone, since Fortran counts the trips beforehand.
func (r *reader) doLoops() map[int]doLoop {
	loops, fixed := map[int]doLoop{}, map[string]int{}
	var open []int
	fix := func(head, by int) {
		fixed[r.At(head+1)] += by
		for i := loops[head].comma; i < loops[head].boundEnd; i++ {
			if r.IsName(i) {
				fixed[r.At(i)] += by
			}
		}
	}
	for i := r.first; i < r.end; i++ {
		switch loop, ok := r.doLoopAt(i); {
		case r.afterEndDo(i) > i && len(open) > 0:
			fix(open[len(open)-1], -1)
			open, i = open[:len(open)-1], r.afterEndDo(i)-1
		case ok && fixed[r.At(i+1)] == 0:
			loops[i], open = loop, append(open, i)
			fix(i, 1)
			i = loop.body - 1
		case fixed[r.At(i)] > 0 && (r.startsStatement(i) || slices.ContainsFunc([]int{i - 1, i + 1}, func(j int) bool { return r.At(j) == "++" || r.At(j) == "--" })):
			return nil
		}
	}
	if len(open) > 0 {
		return nil
	}
	return loops
}

func (r *reader) doLoopAt(i int) (loop doLoop, ok bool) {
	if !strings.EqualFold(r.At(i), "do") || !r.IsName(i+1) || r.At(i+2) != "=" {
		return loop, false
	}
	if loop.comma = r.afterArithmetic(i + 3); r.At(loop.comma) != "," {
		return loop, false
	}
	loop.boundEnd = r.afterArithmetic(loop.comma + 1)
	if loop.body, loop.step = loop.boundEnd, "1"; r.At(loop.body) == "," {
		loop.body = r.afterArithmetic(loop.boundEnd + 1)
		loop.step = r.words(loop.boundEnd+1, loop.body)
	}
	digits := strings.TrimPrefix(loop.step, "-")
	return loop, digits != "" && digits[0] != '0' && strings.Trim(digits, "0123456789") == "" && r.endsOperand(loop.boundEnd-1)
}

// afterArithmetic returns the end of the sums and products that start at i.
func (r *reader) afterArithmetic(i int) int {
	for ; i < r.end; i++ {
		switch word := r.At(i); {
		case word == "+", word == "-", word == "*", word == "/":
		case word == "(", word == "[":
			i = max(r.Partner(i), i)
		case !r.IsName(i) && r.Token(i).Kind != lex.Number, r.endsOperand(i - 1):
			return i
		}
	}
	return r.end
}

func (r *reader) hasOnlyDoLoops() bool {
	return !slices.ContainsFunc(r.indexed, func(p *pending) bool { return p.Defines() }) && len(r.doLoops()) > 0
}
