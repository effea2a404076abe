package splice

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
)

// Change is what becomes of a function.
type Change struct {
	Rewrites []poly.Rewrite
	// Before and After hold statements to put beside some of the source's.
	Before, After map[ir.Stmt][]ir.Stmt
	// Verb and Details make the comment on each rewrite: "Scheduled by loopbook: details".
	Verb, Details string
	// Outcome follows the function's name in its line: "is scheduled with Tile". Without any edits, it
	// or else Obstacle says what stood in the way.
	Outcome  string
	Obstacle *diag.Error
}

// Request says which functions to change, and how.
type Request struct {
	// Only, if not nil, names the functions. Otherwise they are those with a #pragma scop, or else all.
	Only []string
	// Required names functions that must change, so that what stands in their way is an error.
	Required []string
	Change   func(*ir.Func) (Change, error)
}

// file is the main file of a unit, with an index of it and of its headers.
type file struct {
	*source
	unit        *ir.Unit
	items       []sentence
	definitions map[string][]definition
	changes     map[string][]token // the #define and #undef lines of the main file
	words       map[string]bool
	declaredAt  map[ir.Pos]*ir.Var
}

func open(unit *ir.Unit) *file {
	f := &file{unit: unit, definitions: map[string][]definition{}, changes: map[string][]token{}, words: map[string]bool{}, declaredAt: map[ir.Pos]*ir.Var{}}
	for _, path := range slices.Sorted(maps.Keys(unit.Sources)) {
		s := scan(unit.Sources[path])
		if f.items = append(f.items, topLevel(s)...); path == unit.File {
			f.source = s
		}
		for _, t := range s.tokens {
			directive, rest := t.directive()
			for _, word := range append(rest, t.text) {
				f.words[word] = true
			}
			if (directive == "define" || directive == "undef") && len(rest) > 0 && s == f.source {
				f.changes[rest[0]] = append(f.changes[rest[0]], t)
			}
			if directive == "define" && len(rest) > 0 {
				f.definitions[rest[0]] = append(f.definitions[rest[0]], definition{s, t})
			}
		}
	}
	for v := range unit.TypeTexts {
		f.declaredAt[v.Pos] = v
	}
	return f
}

// mentions reports whether a word means anything in the file or its headers.
func (f *file) mentions(word string) bool {
	_, isMacro := f.unit.Macros[word]
	return f.words[word] || isMacro
}

// Edits returns the edits that change the functions of a C or C++ file, and one line for each function
// that has loops. One that is refused with a place stays as it is.
func Edits(unit *ir.Unit, request Request) (edits []Edit, lines []string, err error) {
	if unit.Language != ir.C {
		return nil, nil, fmt.Errorf("%s is %s, and only C and C++ files are rewritten", unit.File, unit.Language)
	}
	f := open(unit)
	functions := f.withLoops()
	for _, name := range request.Only {
		if !slices.ContainsFunc(functions, func(g function) bool { return ir.SameName(g.name, name) }) {
			return nil, nil, fmt.Errorf("%s has no function %s with loops; it has %s", unit.File, name, namesOf(functions))
		}
	}
	marked := slices.ContainsFunc(functions, func(g function) bool { return g.marked })
	for _, g := range functions {
		named := func(name string) bool { return ir.SameName(g.name, name) }
		required, at := slices.ContainsFunc(request.Required, named), ir.Pos{File: unit.File, Line: g.line}
		var more []Edit
		var outcome string
		switch {
		case request.Only != nil && !slices.ContainsFunc(request.Only, named):
			continue
		case marked && !g.marked && request.Only == nil && !required:
			outcome = "other functions have a #pragma scop, and it has none"
		default:
			more, outcome, err = f.change(g, request.Change)
		}
		if refusal, ok := errors.AsType[*diag.Error](err); ok && !required {
			if outcome = refusal.Message; refusal.File == unit.File {
				at = refusal.Pos
			} else if refusal.Line > 0 {
				outcome = fmt.Sprintf("at %s:%d, %s", refusal.File, refusal.Line, outcome)
			}
		} else if err != nil {
			return nil, nil, err
		}
		if err = nil; len(more) == 0 {
			outcome = "is left as it is: " + outcome
		}
		outcome, _, _ = strings.Cut(outcome, "\n")
		edits, lines = append(edits, more...), append(lines, fmt.Sprintf("%s:%d: %s %s", at.File, at.Line, g.name, outcome))
	}
	if unit.Assumed != "" {
		lines = append(lines, unit.File+" was read with these declarations: "+unit.Assumed)
	}
	if lines == nil {
		lines = []string{unit.File + " has no loops, so it is unchanged"}
	}
	return edits, lines, nil
}

// function is one of the file's, whether or not it could be read.
type function struct {
	*ir.Func
	name   string
	line   int
	marked bool
	unread error
}

func namesOf(functions []function) string {
	names := []string{}
	for _, g := range functions {
		names = append(names, g.name)
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

// withLoops returns the functions of the file that have loops, in its order.
func (f *file) withLoops() []function {
	var functions []function
	for _, g := range f.unit.Funcs {
		if g.File == f.unit.File && !g.Library && ir.Has[*ir.Loop](g.Body) {
			functions = append(functions, function{Func: g, name: g.Name, line: g.Line, marked: len(poly.Pragmas(g)) > 0})
		}
	}
	for _, unread := range f.unit.Unread {
		offset, _ := lineAt(f.text, unread.Line)
		loops := slices.ContainsFunc(f.items, func(item sentence) bool {
			return item.source == f.source && item.tokens[0].start <= offset+unread.Col && offset+unread.Col <= item.tokens[len(item.tokens)-1].end() &&
				slices.ContainsFunc(item.tokens, func(t token) bool { return t.text == "for" || t.text == "while" })
		})
		if unread.File == f.unit.File && (loops || unread.HasRegion) {
			cause := cmp.Or(unread.Err, errors.New("it is a template"))
			functions = append(functions, function{name: unread.Name, line: unread.Line, marked: unread.HasRegion, unread: cause})
		}
	}
	slices.SortStableFunc(functions, func(a, b function) int { return a.line - b.line })
	return functions
}

// change returns the edits of one function, and its outcome.
func (f *file) change(g function, change func(*ir.Func) (Change, error)) ([]Edit, string, error) {
	switch {
	case g.unread != nil && errors.As(g.unread, new(*diag.Error)):
		return nil, "", g.unread
	case g.unread != nil:
		return nil, "", f.unit.Errorf(ir.Pos{File: f.unit.File, Line: g.line}, "%v", g.unread)
	case g.Instance:
		return nil, "", f.unit.Errorf(g.Pos, "it is an instance of a template, whose text serves other instances too")
	case slices.ContainsFunc(f.unit.Funcs, func(other *ir.Func) bool { return other != g.Func && !other.Library && f.sameText(other, g.Func) }),
		slices.ContainsFunc(f.unit.Unread, func(other ir.Unread) bool { return other.Pos == g.Pos }):
		return nil, "", f.unit.Errorf(g.Pos, "the file is read more than once, and this text serves another function too")
	case slices.ContainsFunc(f.bodyOf(g), func(t token) bool { return markerLine.MatchString(t.text) }):
		return nil, "", f.unit.Errorf(g.Pos, "it is the output of an earlier run").WithHint("Start from the original file.")
	}
	changed, err := change(g.Func)
	if err != nil {
		return nil, "", err
	} else if changed.Obstacle != nil {
		return nil, "", changed.Obstacle
	}
	edits, err := f.edits(g.Func, changed)
	return edits, changed.Outcome, err
}

func (f *file) sameText(a, b *ir.Func) bool {
	extent, ok := f.unit.Extents[a.Body]
	return ok && extent == f.unit.Extents[b.Body]
}

func (f *file) bodyOf(g function) []token {
	extent := f.unit.Extents[g.Body]
	return f.between(extent.Start, extent.End)
}

func (f *file) edits(function *ir.Func, changed Change) (edits []Edit, err error) {
	for _, rewrite := range changed.Rewrites {
		edit, err := f.rewrite(function, rewrite, strings.TrimSuffix(changed.Verb+" "+marker+":\n"+changed.Details, ":\n"))
		if err != nil {
			return nil, err
		}
		edits = append(edits, edit)
	}
	var closing []Edit
	for s := range ir.All[ir.Stmt](function.Body) {
		if err == nil && len(changed.Before[s])+len(changed.After[s]) > 0 {
			var pair []Edit
			if pair, err = f.insert(s, changed.Before[s], changed.After[s]); err == nil {
				edits, closing = append(edits, pair[0]), append(pair[1:], closing...)
			}
		}
	}
	return append(closing, edits...), err
}
