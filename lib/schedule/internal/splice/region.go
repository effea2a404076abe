package splice

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
)

// A rewrite replaces the text of whole statements, from the pragmas that govern the first. New code is
// printed from the tree with the source's names and comments, inside the directives that test the macros it
// was read with. The old text follows it unchanged, as the branch that runs when a test fails.

// marker opens the comment on each rewritten region.
const marker = "by loopbook"

var markerLine = regexp.MustCompile(`^/\* \w+ ` + marker + `\b`)

// extent returns the text of some consecutive statements, with the pragmas that govern the first.
func (f *file) extent(stmts []ir.Stmt) (start, end int, err error) {
	first, firstOK := f.unit.Extents[stmts[0]]
	last, lastOK := f.unit.Extents[stmts[len(stmts)-1]]
	if !firstOK || !lastOK || first.File != f.unit.File || last.File != f.unit.File || first.InMacro || last.InMacro {
		return 0, 0, f.unit.Errorf(stmts[0].Position(), "this code comes from a macro or a header, so it cannot be rewritten in place")
	}
	start = first.Start
	for i := f.at(start) - 1; i >= 0; i-- {
		if f.tokens[i].isComment() {
			continue
		}
		if i = f.pragmaEndingAt(i, lineOf(f.text, start)); i < 0 {
			break
		}
		start = f.tokens[i].start
	}
	return start, last.End, nil
}

var loopPragma = regexp.MustCompile(`^#\s*pragma\s+(omp\s+(parallel|for|simd|loop|taskloop|target|teams|distribute|unroll|tile)|acc|GCC\s+(unroll|ivdep|novector)|clang\s+loop|(no)?unroll|ivdep|vector)\b`)

// pragmaEndingAt returns the first token of what ends at token i, if that is or may be a pragma for a
// loop: a directive, an #if that holds only directives, a _Pragma, or a macro for one. Otherwise it returns -1.
func (f *file) pragmaEndingAt(i, line int) int {
	t := f.tokens[i]
	if t.group != nil && t.group.last == i {
		inside := f.tokens[t.group.first:i]
		if !slices.ContainsFunc(inside, token.isCode) && slices.ContainsFunc(inside, func(t token) bool { return loopPragma.MatchString(t.text) }) {
			return t.group.first
		}
		return -1
	} else if loopPragma.MatchString(t.text) {
		return i
	}
	for depth := 0; i > 0 && (depth > 0 || f.tokens[i].text == ")"); i-- {
		if depth += nesting(f.tokens[i].text, ")", "("); depth == 0 {
			i--
			break
		}
	}
	word := f.tokens[i].text
	mayBePragma := slices.ContainsFunc(f.definitions[word], func(d definition) bool { return strings.Contains(strings.ToLower(d.token.text), "pragma") })
	if macro, defined := f.macroAt(word, line); word == "_Pragma" || mayBePragma || defined && len(macro.Body) == 0 {
		return i
	}
	return -1
}

// checkMovable refuses text that cannot stand in a branch of a new #if, or be left out.
func (f *file) checkMovable(start, end int) error {
	first, last := f.at(start), f.at(end)
	for _, t := range f.tokens[first:last] {
		directive, _ := t.directive()
		inConditional := strings.HasPrefix(directive, "if") || strings.HasPrefix(directive, "el") || directive == "endif"
		if directive == "define" || directive == "undef" || directive == "include" || inConditional && (t.group == nil || t.group.first < first || t.group.last >= last) {
			return f.unit.Errorf(ir.Pos{File: f.unit.File, Line: lineOf(f.text, t.start), Col: 1}, "rewriting the loops around this directive would lose it").
				WithHint("Move #define, #undef, #include and unmatched #if lines out of them.")
		}
	}
	return nil
}

// rewrite returns the edit that puts new code in place of its source. The source's own text stays
// wherever a test can fail:
//
//	{
//	#if the macros are as they were read
//	  declarations and tests
//	  if (test) { new code } else
//	#endif
//	  { source }
//	}
func (f *file) rewrite(function *ir.Func, r poly.Rewrite, comment string) (Edit, error) {
	start, end, err := f.extent(r.Source)
	if err == nil {
		err = f.checkMovable(start, end)
	}
	if err != nil {
		return Edit{}, err
	}
	reach, spelling := f.reachOf(function, r.Source, start, end), f.spellingOf(function, r.Source)
	conditions, pairs, err := reach.macroTests()
	if err != nil {
		return Edit{}, err
	}
	if reach.names["char"] > 0 && ir.Contains(ir.NewBlock(r.Source...), hasType(ir.Int8)) {
		conditions = append(conditions, "!defined(__CHAR_UNSIGNED__)")
	}
	if f.mayBeC89() {
		conditions = append(conditions, "(defined(__cplusplus) || __STDC_VERSION__ >= 199901L)")
	}
	indent := indentAt(f.text, f.unit.Extents[r.Source[0]].Start)
	code, definitions, err := f.versions(r, spelling, f.between(start, f.endOfLine(end)))
	if err != nil {
		return Edit{}, err
	}
	hide, restore := f.shields(code, reach.line, spelling.names())
	code = f.assertion(pairs, append(spelling.assertions(), reach.sizeTests(r.Source)...)) + hide + definitions + code + ir.Undefines(definitions) + restore

	var text strings.Builder
	source := "{\n"
	for _, s := range r.Otherwise {
		source += indent + ir.Text(s) + "\n"
	}
	if f.unit.Loose {
		for _, s := range r.Source {
			source += indent + strings.ReplaceAll(ir.Text(s), "\n", "\n"+indent) + "\n"
		}
	} else {
		source += f.lineMark(start) + map[bool]string{true: indent}[f.text[start] != '#'] + f.text[start:end] + "\n"
	}
	source += indent + "}\n"
	fmt.Fprintf(&text, "{ /* %s */\n", strings.NewReplacer("\n", "\n"+indent+"     ", "*/", "* /").Replace(comment))
	quiet, loud := f.quieted(&code)
	text.WriteString(quiet)
	changed := "#warning " + macroChanged + "\n"
	switch {
	case r.OnlyThreads && r.Next == nil:
		conditions, changed = slices.Insert(conditions, 0, "defined(_OPENMP)"), ""
	case slices.Contains(conditions, "!defined(_OPENMP)"):
		changed = "#ifndef _OPENMP\n" + changed + "#endif\n"
	}
	if conditions != nil {
		text.WriteString("#if " + filled(conditions, " &&", " \\\n    ") + "\n")
	}
	text.WriteString(indented(code, indent))
	switch {
	case conditions == nil && r.Test == nil:
	case conditions == nil:
		text.WriteString(indent + source)
	case r.Test == nil:
		text.WriteString("#else\n" + changed + indent + source + "#endif\n")
	case changed == "":
		text.WriteString("#endif\n" + indent + source)
	default:
		text.WriteString("#else\n" + changed + "#endif\n" + indent + source)
	}
	return Edit{start, end, f.leadTo(start, indent) + text.String() + loud + f.lineMark(end) + indent + "}"}, nil
}

// mayBeC89 reports whether a file has neither line comments nor loops that declare their counters, as new code has.
func (f *file) mayBeC89() bool {
	if f.unit.CPlusPlus || f.unit.Loose || slices.ContainsFunc(f.tokens, func(t token) bool { return strings.HasPrefix(t.text, "//") }) {
		return false
	}
	return !slices.ContainsFunc(f.unit.Funcs, func(g *ir.Func) bool {
		return g.File == f.unit.File && ir.Contains(g.Body, func(loop *ir.Loop) bool {
			return slices.ContainsFunc(loop.Init, func(s ir.Stmt) bool { return ir.Is[*ir.Decl](s) })
		})
	})
}

// lineMark returns the directive that gives the text at an offset its old line, if the file asks for lines.
func (f *file) lineMark(offset int) string {
	if !f.words["__LINE__"] {
		return ""
	}
	return fmt.Sprintf("#line %d\n", lineOf(f.text, offset))
}

var startsThreads = regexp.MustCompile(`(?m)^ *#pragma omp parallel.*\n`)

// quieted returns the lines that keep a compiler from warning of new pragmas that it ignores, of the
// variables in their clauses, and of the tests' arithmetic on addresses. g++ before version 13 warns of
// pragmas regardless, so it is not shown them.
func (f *file) quieted(code *string) (before, after string) {
	var warnings []string
	if strings.Contains(*code, " #pragma ") {
		if warnings = []string{"unknown-pragmas", "unused-variable"}; f.unit.CPlusPlus {
			*code = startsThreads.ReplaceAllString(*code, "#ifdef _OPENMP\n$0#endif\n")
		}
	}
	if strings.Contains(*code, "long long") {
		warnings = append(warnings, "conversion", "sign-conversion", "sign-compare")
	}
	if warnings == nil {
		return "", ""
	}
	before = "#pragma GCC diagnostic push\n"
	for _, warning := range warnings {
		before += "#pragma GCC diagnostic ignored \"-W" + warning + "\"\n"
	}
	return before, "#pragma GCC diagnostic pop\n"
}

// leadTo returns the indentation that a directive at an offset lacks.
func (f *file) leadTo(start int, indent string) string {
	if f.text[start] == '#' && indentAt(f.text, start) == "" {
		return indent
	}
	return ""
}

// endOfLine returns the end of the comment that follows an offset on its line, or the offset.
func (f *file) endOfLine(offset int) int {
	if i := f.at(offset); i < len(f.tokens) && f.tokens[i].isComment() && !strings.Contains(f.text[offset:f.tokens[i].start], "\n") {
		return f.tokens[i].end()
	}
	return offset
}

func hasType(t *ir.Type) func(ir.Node) bool {
	return func(n ir.Node) bool {
		e, ok := n.(ir.Expr)
		return ok && e.Type() == t
	}
}

// assertion returns the static assertion of some tests, and that the pairs of texts expand alike.
func (f *file) assertion(pairs [][2]string, tests []string) string {
	var define, undefine string
	if pairs != nil {
		define = "#define LOOPBOOK_TEXT(...) #__VA_ARGS__\n#define LOOPBOOK_SAME(a, b) !__builtin_strcmp(LOOPBOOK_TEXT(a), LOOPBOOK_TEXT(b))\n"
		undefine = ir.Undefines(define)
	}
	for _, pair := range pairs {
		tests = append(tests, fmt.Sprintf("LOOPBOOK_SAME((%s), (%s))", pair[0], pair[1]))
	}
	if tests == nil {
		return ""
	}
	keyword := map[bool]string{false: "_Static_assert", true: "static_assert"}[f.unit.CPlusPlus]
	return define + "  " + keyword + "(" + filled(tests, " &&", "\n      ") + ",\n      " + macroChanged + ");\n" + undefine
}

// filled joins texts, on as many lines as they need.
func filled(texts []string, separator, newline string) string {
	const width = 100
	all, column := "", 0
	for i, text := range texts {
		gap := separator + " "
		if column += len(gap + text); i == 0 {
			gap = ""
		} else if column > width {
			gap, column = separator+newline, len(text)
		}
		all += gap + text
	}
	return all
}

func indented(code, indent string) string {
	var text strings.Builder
	for line := range strings.Lines(code) {
		if !strings.HasPrefix(line, "#") {
			text.WriteString(indent)
		}
		text.WriteString(line)
	}
	return text.String()
}

// insert returns the edits that put statements before and after one of the source.
func (f *file) insert(s ir.Stmt, before, after []ir.Stmt) ([]Edit, error) {
	start, end, err := f.extent([]ir.Stmt{s})
	if err != nil {
		return nil, err
	}
	indent := indentAt(f.text, f.unit.Extents[s].Start)
	var open, shut string
	if len(before) == 0 { // s ends a block, and may start inside a rewrite
		start = end
	} else if previous := texts(f.tokens[max(f.at(start)-maxGap, 0):f.at(start)]); len(previous) == 0 || !slices.Contains([]string{";", "{", "}"}, previous[len(previous)-1]) {
		open, shut = "{ ", " }"
	}
	for _, stmt := range before {
		open += ir.Text(stmt) + "\n" + indent
	}
	for _, stmt := range slices.Backward(after) {
		shut = " " + ir.Text(stmt) + shut
	}
	return []Edit{{start, start, open}, {end, end, shut}}, nil
}

// maxGap bounds the comments and directives that are skipped to find the code before a statement.
const maxGap = 200
