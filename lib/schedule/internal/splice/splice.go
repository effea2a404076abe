// Package splice writes scheduled code back into the text of its source file.
package splice

import (
	"regexp"
	"slices"
	"strings"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
)

// Edit replaces the bytes of a file from Start up to End.
type Edit struct {
	Start, End int
	Text       string
}

// Apply returns text after edits, which do not overlap.
func Apply(text string, edits []Edit) string {
	edits = slices.SortedFunc(slices.Values(edits), func(a, b Edit) int { return b.Start - a.Start })
	for _, edit := range edits {
		text = text[:edit.Start] + edit.Text + text[edit.End:]
	}
	return text
}

// editsOf returns what turns the text of the function before into after: the inside of each #pragma
// scop region, or of the whole body if there is none. Each new piece starts with a comment.
func editsOf(unit *ir.Unit, text string, before, after *ir.Func, comment string) ([]Edit, error) {
	old, changed := poly.Pragmas(before), poly.Pragmas(after)
	if len(old) == 0 {
		old, changed = []*ir.Block{before.Body}, []*ir.Block{after.Body}
	}
	var edits []Edit
	for i, block := range old {
		if ir.Text(block) == ir.Text(changed[i]) {
			continue
		}
		edit, found := extent(text, block)
		if !found || block.File != unit.File {
			return nil, unit.Errorf(block.Pos, "this code comes from a macro or a header, so it cannot be rewritten in place")
		}
		if lasting.MatchString(text[edit.Start:edit.End]) || !balanced(text[edit.Start:edit.End]) {
			return nil, unit.Errorf(block.Pos, "this code holds a preprocessor directive that rewriting it would lose").
				WithHint("Move #define, #undef, #include and unmatched #if lines out of it.")
		}
		if at := teamwork(text[edit.Start:edit.End]); at >= 0 {
			return nil, unit.Errorf(ir.Pos{File: unit.File, Line: 1 + strings.Count(text[:edit.Start+at], "\n"), Col: 1},
				"this pragma coordinates threads or a device, and rewriting the code would lose it").
				WithHint("Put #pragma scop around loops that hold no such pragma.")
		}
		head, _ := lineAt(text, before.Line)
		edit.Text += guarded(unit, block.Line, text[min(head, edit.Start):edit.End], text[edit.Start:edit.End], listing(unit, changed[i], orphans(block, changed[i]), comment))
		edits = append(edits, edit)
	}
	return edits, nil
}

var (
	lasting     = regexp.MustCompile(`(?m)^\s*#\s*(define|undef|include)\b`)
	conditional = regexp.MustCompile(`(?m)^\s*#\s*(if|el|endif)`)
	pragmaLine  = regexp.MustCompile(`^\s*#\s*pragma\s+(end)?scop\b`)
	threading   = regexp.MustCompile(`(?:#[ \t]*pragma[ \t]+|_Pragma\s*\(\s*")(?:omp|acc)\b[ \t]*(parallel[ \t]+for\b|simd\b)?`)
	lexeme      = regexp.MustCompile(hiding + `|[{}]`)
	parenthesis = regexp.MustCompile(hiding + `|[()]`)
)

// hiding matches a comment or a literal, in which brackets do not count.
const hiding = `(?s)//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`

// teamwork returns the offset of a pragma that code cannot do without, or -1. An omp parallel for only
// makes a loop faster, but without its omp for, every thread of a team would run the whole loop.
func teamwork(text string) int {
	for _, match := range threading.FindAllStringSubmatchIndex(text, -1) {
		if selfContained := match[2] >= 0; !selfContained {
			return match[0]
		}
	}
	return -1
}

// balanced reports whether every #if in text ends there too.
func balanced(text string) bool {
	depth := 0
	for _, match := range conditional.FindAllStringSubmatch(text, -1) {
		if match[1] != "if" && depth == 0 {
			return false
		}
		depth += map[string]int{"if": 1, "endif": -1}[match[1]]
	}
	return depth == 0
}

// extent returns an edit that empties a region, or the body of a function.
func extent(text string, block *ir.Block) (Edit, bool) {
	start, line := lineAt(text, block.Line)
	if block.Scop {
		end, last := lineAt(text, block.End.Line)
		return Edit{Start: start + len(line), End: end}, pragmaLine.MatchString(line) && pragmaLine.MatchString(last) && start < end
	}
	open := start + block.Col - 1
	if block.Col < 1 || open >= len(text) || text[open] != '{' {
		return Edit{}, false
	}
	depth := 0
	for _, match := range lexeme.FindAllStringIndex(text[open:], -1) {
		if depth += map[byte]int{'{': 1, '}': -1}[text[open+match[0]]]; depth == 0 {
			return Edit{open + 1, open + match[0], "\n"}, true
		}
	}
	return Edit{}, false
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

// orphans returns the variables from outside a block that only its old code uses, such as counters.
// A compiler would warn of them.
func orphans(old, changed *ir.Block) (unused []*ir.Var) {
	seen := map[*ir.Var]bool{}
	ir.Inspect(old, func(n ir.Node) bool {
		if decl, ok := n.(*ir.Decl); ok {
			seen[decl.Var] = true
		} else if ref, ok := n.(*ir.Ref); ok && !seen[ref.Var] {
			if seen[ref.Var] = true; !ir.Uses(changed, ref.Var) {
				unused = append(unused, ref.Var)
			}
		}
		return true
	})
	return unused
}

// listing prints a block's statements, with macros of their own that no other code sees.
func listing(unit *ir.Unit, block *ir.Block, unused []*ir.Var, comment string) string {
	printer := ir.NewPrinter(ir.C, func(name string) bool {
		word := regexp.MustCompile(`\b` + name + `\b`)
		for _, source := range unit.Sources {
			if word.MatchString(source) {
				return true
			}
		}
		return false
	})
	code := printer.Stmts(1, block.Stmts...)
	for _, v := range unused {
		code += "  (void)" + v.Name + ";\n"
	}
	return "  /* " + strings.ReplaceAll(comment, "\n", "\n     ") + " */\n" + shielded(unit, block.Line, printer.Macros()+code+ir.Undefines(printer.Macros()))
}
