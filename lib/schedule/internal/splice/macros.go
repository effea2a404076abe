package splice

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
)

// New code has its macros expanded and its #if lines decided. So it tests that the compiler sees them
// as they were read. The preprocessor can test conditions and integers, and falls back to the source.
// Any other macro is compared as text, in a static assertion.

var (
	operator = regexp.MustCompile(`^([-+*/%()]|<<|>>)$`)
	integer  = regexp.MustCompile(`(?i)^(0x[\da-f]+|\d+)[ul]*$`)
	// limit matches the macros of the compiler and the C library that differ between targets.
	limit = regexp.MustCompile(`^__\w+__$|_(MAX|BIT)$`)
	// decoration matches a definition that cannot change what code computes.
	decoration = regexp.MustCompile(`^((static|extern|inline|const|register|__\w*inline\w*|__attribute__ \( \(.*\) \)|__declspec \(.*\)) ?)*$`)
	exactWidth = regexp.MustCompile(`^(std::)?u?int\d+_t$`)
)

const macroChanged = `"a macro has changed, or a type: run loopbook schedule again, with the same -D flags as the compiler"`

// definition is one #define of a file, whether or not it was read.
type definition struct {
	*source
	token
}

// macroAt returns the macro that a name is at a line of the main file.
func (f *file) macroAt(word string, line int) (ir.Macro, bool) {
	macro, defined := f.unit.Macros[word]
	if defined && (macro.File != f.unit.File || macro.Line < line) {
		return macro, true
	}
	// It may be undefined or defined anew further down. Then the last definition above is the best guess.
	var last *token
	for _, t := range f.changes[word] {
		directive, _ := t.directive()
		switch above := lineOf(f.text, t.start) < line; {
		case above && directive == "define":
			last = &t
		case above:
			last = nil
		case directive == "undef" && last != nil:
			return parseDefinition(*last), true
		}
	}
	return ir.Macro{}, false
}

var defining = regexp.MustCompile(`(?s)^#\s*define\s+\w+(\(([^)]*)\))?(.*)`)

func parseDefinition(t token) ir.Macro {
	match := defining.FindStringSubmatch(strings.ReplaceAll(t.text, "\\\n", ""))
	if match == nil {
		return ir.Macro{}
	}
	params := slices.DeleteFunc(words(match[2]), func(word string) bool { return word == "," })
	return ir.Macro{FunctionLike: match[1] != "", Params: params, Body: words(match[3]), Text: match[3]}
}

// macroTests returns the conditions of the #if around new code, and the pairs of texts that must expand alike.
func (r *reach) macroTests() (conditions []string, pairs [][2]string, err error) {
	for _, word := range slices.Sorted(maps.Keys(r.macros)) {
		macro, defined := r.macroAt(word, r.line)
		fixed := r.isFixed(word, macro)
		switch {
		case word == "assert":
			if _, off := r.macroAt("NDEBUG", r.line); off {
				conditions = append(conditions, "defined(NDEBUG)")
			}
		case !defined:
			conditions = append(conditions, "!defined("+word+")")
		case macro.Builtin && (!r.macros[word] || !limit.MatchString(word) || !consistsOf(macro.Body, integer)):
		case !macro.FunctionLike && consistsOf(macro.Body, integer):
			conditions = append(conditions, grouped(word, len(macro.Body))+" == "+grouped(strings.Join(macro.Body, " "), len(macro.Body)))
		case fixed && macro.FunctionLike, r.isDecoration(word, macro):
		case canCompare(word, macro):
			pairs = append(pairs, comparison(word, macro))
		default:
			for _, d := range r.definitions[word] {
				r.addGroup(d.source, d.group, 0)
			}
		}
	}
	for _, g := range r.groups {
		for _, directive := range g.conditions {
			tests, known := r.sameTruth(directive)
			if conditions = append(conditions, tests...); !known && slices.Contains(r.tokens, directive) {
				return nil, nil, r.unit.Errorf(ir.Pos{File: r.unit.File, Line: lineOf(r.text, directive.start), Col: 1}, "only the compiler can decide this condition")
			}
		}
	}
	return distinct(conditions), pairs, nil
}

// sizeTests holds the types of arrays to their sizes, which new code has as numbers. People build with -Dfloat=double.
func (r *reach) sizeTests(source []ir.Stmt) (tests []string) {
	for word, t := range map[string]*ir.Type{"float": ir.Float32, "double": ir.Float64, "int": ir.Int32} {
		isElement := func(n ir.Node) bool {
			element, ok := n.(*ir.Index)
			return ok && element.T == t
		}
		if _, redefined := r.macroAt(word, r.line); !redefined && ir.Contains(ir.NewBlock(source...), isElement) {
			tests = append(tests, fmt.Sprintf("sizeof(%s) == %d", word, t.Size()))
		}
	}
	slices.Sort(tests)
	return tests
}

func distinct(list []string) []string {
	var kept []string
	kept = lists.AppendNew(kept, list...)
	return kept
}

// isFixed reports whether only an edit of the main file can change a macro.
func (f *file) isFixed(word string, macro ir.Macro) bool {
	all := f.definitions[word]
	return macro.File == f.unit.File && len(all) == 1 && all[0].group == nil
}

func (f *file) isDecoration(word string, macro ir.Macro) bool {
	harmless := func(m ir.Macro) bool { return decoration.MatchString(strings.Join(m.Body, " ")) }
	return harmless(macro) && len(f.definitions[word]) > 0 && !slices.ContainsFunc(f.definitions[word], func(d definition) bool {
		other := parseDefinition(d.token)
		return !harmless(other) && (len(other.Body) != 1 || !strings.Contains(other.Body[0], "restrict"))
	})
}

// consistsOf reports whether tokens all match a pattern, and are more than operators.
func consistsOf(tokens []string, pattern *regexp.Regexp) bool {
	operands := slices.DeleteFunc(slices.Clone(tokens), operator.MatchString)
	return len(operands) > 0 && !slices.ContainsFunc(operands, func(t string) bool { return !pattern.MatchString(t) })
}

func grouped(text string, tokens int) string {
	if tokens > 1 {
		return "(" + text + ")"
	}
	return text
}

// canCompare reports whether the body of a macro expands by itself as it does through the macro.
func canCompare(word string, macro ir.Macro) bool {
	depth := 0
	return !slices.ContainsFunc(macro.Body, func(t string) bool {
		depth += nesting(t, "(", ")")
		return depth < 0 || slices.Contains([]string{word, "#", "_Pragma", "__VA_ARGS__", "__COUNTER__"}, t)
	}) && depth == 0 && !slices.ContainsFunc(macro.Params, func(param string) bool { return !name.MatchString(param) })
}

// comparison returns a use of a macro, and its body for the same arguments.
func comparison(word string, macro ir.Macro) [2]string {
	argument := func(i int) string { return fmt.Sprint("_", i+1) }
	if macro.FunctionLike {
		args := make([]string, len(macro.Params))
		for i := range args {
			args[i] = argument(i)
		}
		word += "(" + strings.Join(args, ",") + ")"
	}
	body := inLine.ReplaceAllStringFunc(strings.ReplaceAll(macro.Text, "\\\n", ""), func(t string) string {
		if i := slices.Index(macro.Params, t); i >= 0 {
			return argument(i)
		} else if (token{text: t}).isComment() {
			return " "
		}
		return t
	})
	return [2]string{word, strings.TrimSpace(pasting.ReplaceAllString(body, ""))}
}

var pasting = regexp.MustCompile(`\s*##\s*`)

// sameTruth returns tests that the condition of an #if or an #elif is as it was read. It fails for a
// condition that calls what is not a plain macro, such as __has_include.
func (r *reach) sameTruth(t token) (tests []string, known bool) {
	directive, condition := t.directive()
	if strings.HasSuffix(directive, "def") {
		condition = append([]string{"defined"}, condition...)
	}
	var then []string // the condition with the values that were read
	onlyDefined := true
	for i := 0; i < len(condition); i++ {
		word := condition[i]
		if word == "defined" && i+1 < len(condition) {
			if word, i = condition[i+1], i+1; word == "(" && i+2 < len(condition) {
				word, i = condition[i+1], i+2
			}
			_, defined := r.macroAt(word, r.line)
			tests = append(tests, map[bool]string{false: "!"}[defined]+"defined("+word+")")
			then = append(then, map[bool]string{false: "0", true: "1"}[defined])
			continue
		}
		if name.MatchString(word) && i+1 < len(condition) && condition[i+1] == "(" {
			return nil, false
		}
		onlyDefined = onlyDefined && !name.MatchString(word)
		then = append(then, r.valueOf(word, 0))
	}
	if onlyDefined {
		return tests, true
	}
	return []string{"!(" + strings.Join(condition, " ") + ") == !(" + strings.Join(then, " ") + ")"}, true
}

// valueOf returns what the preprocessor took a word of a condition for.
func (r *reach) valueOf(word string, depth int) string {
	const maxDepth = 8
	macro, defined := r.macroAt(word, r.line)
	if !name.MatchString(word) {
		return word
	} else if !defined || depth == maxDepth {
		return "0"
	}
	values := lists.Map(macro.Body, func(t string) string { return r.valueOf(t, depth+1) })
	return strings.Join(values, " ")
}

// shields returns the lines that hide and restore the macros that would change new code: it is expanded
// already, and may have a counter with a macro's name. Pragmas and the words in keep want theirs.
func (f *file) shields(code string, line int, keep []string) (hide, restore string) {
	for _, word := range distinct(texts(scan(code).tokens)) {
		if macro, defined := f.macroAt(word, line); defined && !macro.Builtin && !slices.Contains(keep, word) {
			hide += fmt.Sprintf("#pragma push_macro(%[1]q)\n#undef %[1]s\n", word)
			restore += fmt.Sprintf("#pragma pop_macro(%q)\n", word)
		}
	}
	return hide, restore
}
