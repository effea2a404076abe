package algo

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/diag"
	"loopbook/internal/files"
	"loopbook/internal/lists"
)

// Limits on a pipeline's text.
const (
	maxSourceBytes = 256 << 10
	maxDepth       = 500
	maxFuncs       = 200
	maxDimensions  = 4
)

// The text is parsed as the body of a Go function, on whose first line it starts.
const prologue = "package p; func _() {"

// select is a keyword to Go's parser, so it is given a capital, which keeps positions.
var selectKeyword = regexp.MustCompile(`\bselect\b`)

// Schedules are often pasted from Halide's C++, which qualifies its constants, declares its Vars, and
// starts a continued line with the dot.
var (
	qualifier    = regexp.MustCompile(`\b(Halide::|(TailStrategy|MemoryType|Var)::)`)
	declaration  = regexp.MustCompile(`\bR?Var\s+\w+\s*([({]"\w*"[)}])?(\s*,\s*\w+\s*([({]"\w*"[)}])?)*\s*;`)
	vectorSize   = regexp.MustCompile(`(\b\w+(\(\))?\.)?\bnatural_vector_size<[\w ]+>\(\)`)
	braces       = regexp.MustCompile(`\(\s*\{[\w\s,.]*\}\s*\)`)
	continuation = regexp.MustCompile(`((//.*)?\n\s*)+\.\pL`)
)

// naturalVector starts the name that stands for the lanes of the machine's vectors. The bytes of one
// lane follow.
const naturalVector = "natural_vector_size_"

var cSizes = map[string]int{
	"char": 1, "int8_t": 1, "uint8_t": 1, "short": 2, "int16_t": 2, "uint16_t": 2,
	"int": 4, "unsigned": 4, "int32_t": 4, "uint32_t": 4, "float": 4, "double": 8,
}

// asGo returns the text in a form that Go's parser takes, with every offset unchanged.
func asGo(text string) string {
	blank := func(s string) string { return strings.Repeat(" ", len(s)) }
	text = continuation.ReplaceAllStringFunc(text, func(s string) string {
		dot := strings.LastIndexByte(s, '.')
		return blank(s[:dot]) + s[dot:]
	})
	text = vectorSize.ReplaceAllStringFunc(text, func(s string) string {
		size, known := cSizes[strings.TrimSpace(s[strings.IndexByte(s, '<')+1:strings.IndexByte(s, '>')])]
		if name := naturalVector + strconv.Itoa(size); known {
			return name + blank(s[len(name):])
		}
		return s
	})
	text = braces.ReplaceAllStringFunc(text, strings.NewReplacer("{", " ", "}", " ").Replace)
	text = declaration.ReplaceAllStringFunc(qualifier.ReplaceAllStringFunc(text, blank), blank)
	return selectKeyword.ReplaceAllString(text, "Select")
}

// Outermost is the place around all the loops of a Func.
const Outermost = "outermost"

type reader struct {
	*Algorithm
	text       string
	lines      []string
	files      *token.FileSet
	depth      int
	directives []Directive
	// defining is the Func whose right side is being read, and definingAt its left side.
	defining   string
	definingAt []*Expr
}

// Parse reads an algorithm, and any directives among its definitions.
func Parse(text string) (*Algorithm, []Directive, error) {
	r := &reader{Algorithm: &Algorithm{names: map[string]any{}}}
	if err := diag.Catch(func() {
		for _, statement := range r.parse(text) {
			r.statement(statement)
		}
		r.checkAllUsed()
	}); err != nil {
		return nil, nil, err
	}
	r.Text = r.text
	return r.Algorithm, r.directives, nil
}

// ParseSchedule reads directives for the algorithm.
func (a *Algorithm) ParseSchedule(text string) ([]Directive, error) {
	r := &reader{Algorithm: a}
	if err := diag.Catch(func() {
		for _, statement := range r.parse(text) {
			call, ok := statement.(*ast.ExprStmt)
			if !ok {
				diag.Raise(r.pos(statement).Errorf("a schedule holds only directives").WithHint("  try: %s.parallel(y), say; definitions go in Define", a.Output().Name))
			}
			r.chain(call.X, false)
		}
	}); err != nil {
		return nil, err
	}
	return r.directives, nil
}

func (r *reader) parse(text string) []ast.Stmt {
	if len(text) > maxSourceBytes {
		diag.Raise(Pos{}.Errorf("the text has %d bytes, and the limit is %d", len(text), maxSourceBytes))
	}
	r.text = strings.ReplaceAll(files.Text(text), "\r\n", "\n")
	r.lines, r.files = strings.Split(r.text, "\n"), token.NewFileSet()
	file, err := parser.ParseFile(r.files, "", prologue+asGo(r.text)+"\n}", parser.SkipObjectResolution)
	if list := (scanner.ErrorList{}); errors.As(err, &list) {
		diag.Raise(r.at(list[0].Pos.Offset).Errorf("%s", list[0].Msg).WithHint("  try: Go's syntax, as in f(x, y) = 0.5 * in(x+1, y); break a long line after an operator or a comma"))
	}
	body := file.Decls[0].(*ast.FuncDecl).Body
	if r.offset(body.Rbrace) < len(r.text) {
		diag.Raise(r.at(r.offset(body.Rbrace) + len(prologue)).Errorf("unexpected }"))
	}
	return slices.DeleteFunc(body.List, func(s ast.Stmt) bool {
		_, empty := s.(*ast.EmptyStmt)
		return empty
	})
}

func (r *reader) offset(p token.Pos) int { return r.files.Position(p).Offset - len(prologue) }

// at returns the place of an offset in the parsed file.
func (r *reader) at(offset int) Pos {
	before := r.text[:min(len(r.text), max(0, offset-len(prologue)))]
	line := strings.Count(before, "\n")
	return Pos{Line: line + 1, Column: len(before) - strings.LastIndexByte(before, '\n'), Source: r.lines[line]}
}

func (r *reader) pos(n ast.Node) Pos { return r.at(r.files.Position(n.Pos()).Offset) }

// source returns a node as it was written, on one line.
func (r *reader) source(n ast.Node) string {
	return strings.Join(strings.Fields(r.text[r.offset(n.Pos()):r.offset(n.End())]), " ")
}

func (r *reader) statement(statement ast.Stmt) {
	switch s := statement.(type) {
	case *ast.ExprStmt:
		r.chain(s.X, false)
		return
	case *ast.AssignStmt:
		if len(s.Lhs) != 1 || len(s.Rhs) != 1 {
			break
		}
		if name, ok := s.Lhs[0].(*ast.Ident); ok {
			r.declare(name, s.Rhs[0])
			return
		}
		if name, args := callOf(s.Lhs[0]); name != "" {
			r.define(s, name, args)
			return
		}
	}
	diag.Raise(r.pos(statement).Errorf("this is not a declaration, a definition or a directive").
		WithHint("  try: in := input(uint8, x, y), or f(x, y) = in(x, y) + 1, or f.parallel(y)"))
}

// callOf splits name(args). The name is empty if e is anything else.
func callOf(e ast.Expr) (string, []ast.Expr) {
	if call, ok := e.(*ast.CallExpr); ok && !call.Ellipsis.IsValid() {
		if name, ok := call.Fun.(*ast.Ident); ok {
			return name.Name, call.Args
		}
	}
	return "", nil
}

// chain reads f.a(...).b(...), and returns what a further call would apply to.
func (r *reader) chain(e ast.Expr, continued bool) Directive {
	if name, ok := e.(*ast.Ident); ok && continued {
		f := r.Func(name.Name)
		if f == nil || f.IsInput() {
			diag.Raise(r.pos(e).Errorf("%s is not a Func, so it has no schedule", name.Name).WithHint("  try: one of %s", r.funcNames()))
		}
		return Directive{Func: f}
	}
	call, _ := e.(*ast.CallExpr)
	var method *ast.SelectorExpr
	if call != nil {
		method, _ = call.Fun.(*ast.SelectorExpr)
	}
	if method == nil {
		diag.Raise(r.pos(e).Errorf("%s is neither a definition nor a directive", r.source(e)).WithHint("  try: f(x) = ..., or f.compute_root()"))
	}
	d := r.chain(method.X, true)
	d.Pos, d.Verb, d.spelling, d.Args = r.pos(method.Sel), verbOf(method.Sel.Name), method.Sel.Name, nil
	for _, arg := range call.Args {
		d.Args = append(d.Args, r.directiveArgument(arg))
	}
	if !strings.EqualFold(d.spelling, "update") {
		r.directives = append(r.directives, d)
		return d
	}
	index := append(d.Args, Arg{})[0]
	if index.Name != "" || len(d.Args) > 1 || index.Number < 0 || index.Number >= int64(len(d.Func.Defs)-1) {
		diag.Raise(d.Errorf("%s has %d update definitions, so there is no update(%s)", d.Func.Name, len(d.Func.Defs)-1, d.Args).
			WithHint("  try: counting updates from 0, or leaving update out for the pure definition"))
	}
	d.Update = int(index.Number) + 1
	return d
}

func (r *reader) directiveArgument(arg ast.Expr) Arg {
	switch arg := arg.(type) {
	case *ast.CallExpr:
		if name, args := callOf(arg); name == Outermost && args == nil {
			return Arg{Name: Outermost}
		}
	case *ast.SelectorExpr:
		return Arg{Name: r.expr(arg).Name}
	case *ast.Ident:
		if bytes, natural := strings.CutPrefix(arg.Name, naturalVector); natural {
			size, _ := strconv.Atoi(bytes)
			return Arg{Name: arg.Name, LaneBytes: size}
		}
		if _, constant := r.names[arg.Name].(*Expr); !constant {
			return Arg{Name: arg.Name}
		}
	}
	return Arg{Number: r.integer(arg)}
}

func (r *reader) integer(e ast.Expr) int64 {
	value := r.expr(e)
	if value.Kind != Literal || !value.Type.IsInteger() {
		diag.Raise(r.pos(e).Errorf("%s is not a constant integer", r.source(e)))
	}
	return int64(value.Number)
}

func (r *reader) funcNames() string {
	names := lists.Map(r.Funcs, func(f *Func) string { return f.Name })
	return strings.Join(names, ", ")
}

func (r *reader) checkAllUsed() {
	if len(r.Funcs) == 0 {
		diag.Raise(Pos{}.Errorf("the pipeline defines no Func").WithHint("  try: f(x, y) = x + y"))
	}
	used := map[*Func]bool{r.Output(): true}
	for _, f := range slices.Backward(slices.Concat(r.Inputs, r.Funcs)) {
		if !used[f] {
			diag.Raise(f.Errorf("%s is not used by %s, which is the output because it is defined last", f.Name, r.Output().Name).
				WithHint("  try: removing %s, or defining the output last", f.Name))
		}
		for _, def := range f.Defs {
			for _, call := range def.Calls {
				used[call.Func] = true
			}
		}
	}
}
