package lex

import (
	"cmp"
	"slices"
	"strings"
)

// cc lacks __VA_OPT__, but has GNU's named variable arguments and the comma that ## drops. A macro's
// variable arguments are renamed $, and $O($) is then a macro that keeps its operand or drops it.
//
// A comma in that operand may have to part the arguments of another macro. So $A hides the parenthesis of
// that call until the comma is there, and a $K around the whole body scans it again.
const optionalMacros = `#define $O(...) $Test(__VA_ARGS__)
#define $Test(...) $Head($Empty , ## __VA_ARGS__ ())
#define $Empty() ~, $Drop
#define $Head(first, ...) $Second(first, $Keep, ~)
#define $Second(first, second, ...) second
#define $Keep(...) __VA_ARGS__
#define $Drop(...)
#define $A(...) (__VA_ARGS__)
#define $K(...) __VA_ARGS__
`

// withoutOptionals respells the #define in the words from first up to end, if it uses __VA_OPT__. It returns
// the word ... and the text from there on, which has as many bytes and lines as before.
func (p *preprocessor) withoutOptionals(f *File, first, end int) (dots int, text string) {
	if !strings.Contains(f.Text[f.words[first].start:f.words[end-1].stop], "__VA_OPT__") || f.word(first+3) != "(" {
		return 0, ""
	}
	if dots = f.closing(first+3) - 1; dots+2 >= end || f.word(dots) != "..." {
		return 0, ""
	}
	var body []string
	var open []int // the parentheses in body
	for i := dots + 2; i < end; i++ {
		if f.words[i].start > f.words[i-1].stop && len(body) > 0 {
			body = append(body, " ")
		}
		word := cmp.Or(p.standIn(f, i, "define"), f.word(i))
		switch {
		case word == "(":
			open = append(open, len(body))
		case word == ")" && len(open) > 0:
			open = open[:len(open)-1]
		case word == "__VA_ARGS__":
			word = "$"
		case word == "__VA_OPT__" && f.word(i-1) != "#" && f.word(i-1) != "##":
			if word = " $O($)"; len(open) > 0 && (f.word(i+2) == "," || f.word(f.closing(i+1)-1) == ",") {
				body[open[len(open)-1]] = " $A("
			}
		}
		body = append(body, word)
	}
	if text = strings.Join(body, ""); slices.Contains(body, " $A(") {
		text = "$K(" + text + ")"
	}
	original := f.Text[f.words[dots].start:f.words[end-1].stop]
	if text = "$...)" + text + strings.Repeat("\\\n", strings.Count(original, "\n")); len(text) > len(original) {
		return 0, ""
	}
	return dots, text + strings.Repeat(" ", len(original)-len(text))
}
