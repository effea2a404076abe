// Package assist completes and documents the names in a cell that is being written.
//
// Its answers come from the type checker. The code at the cursor is seldom whole, so it is mended first.
package assist

import (
	"go/ast"
	"go/scanner"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"unicode"

	"loopbook/interp/internal/engine"
)

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// wordAt returns the bounds of the identifier that touches the cursor. They are equal if there is none.
func wordAt(code string, cursor int) (start, end int) {
	return len(strings.TrimRightFunc(code[:cursor], isWordRune)), len(code) - len(strings.TrimLeftFunc(code[cursor:], isWordRune))
}

// A prefix is what the scanner finds in the code before some point.
type prefix struct {
	open      []int // the offsets of the brackets that are still open
	inComment bool
	inString  int // the offset of the quote of a string that is still open, or -1
}

func scanPrefix(code string) prefix {
	var tokens scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(code))
	found := prefix{inString: -1}
	tokens.Init(file, []byte(code), func(at token.Position, message string) {
		if strings.HasSuffix(message, "string literal not terminated") && (code[at.Offset] == '`' || !strings.Contains(code[at.Offset:], "\n")) {
			found.inString = at.Offset
		}
	}, scanner.ScanComments)
	for {
		pos, kind, text := tokens.Scan()
		switch kind {
		case token.EOF:
			return found
		case token.LPAREN, token.LBRACK, token.LBRACE:
			found.open = append(found.open, file.Offset(pos))
		case token.RPAREN, token.RBRACK, token.RBRACE:
			found.open = found.open[:max(len(found.open)-1, 0)]
		case token.COMMENT:
			found.inComment = file.Offset(pos)+len(text) == len(code) && !strings.HasSuffix(text, "*/")
		}
	}
}

var closerOf = map[byte]string{'(': ")", '[': "]", '{': "}"}

// mendings returns ways to make whole the code that is being typed at end: as it is, cut off there with
// its brackets closed, and that with the body that an if or a for would lack.
func mendings(code string, end int) []string {
	var inner, outer string // the closers inside the innermost block, and the others
	for _, offset := range slices.Backward(scanPrefix(code[:end]).open) {
		if outer == "" && code[offset] != '{' {
			inner += closerOf[code[offset]]
		} else {
			outer += closerOf[code[offset]]
		}
	}
	return slices.Compact([]string{code, code[:end] + inner + outer, code[:end] + inner + " {}" + outer})
}

// A site is an identifier in checked code.
type site struct {
	*engine.Analysis
	ident  *ast.Ident
	parent ast.Node
}

// examine checks the code around the identifier at code[start:end], mended in one way after another until
// use is content with what it learns.
func examine(session *engine.Session, code string, start, end int, use func(site) bool) {
	for _, mended := range mendings(code, end) {
		content := false
		session.Analyze(mended, func(analysis *engine.Analysis) {
			found := findSite(analysis, analysis.Pos(start), code[start:end])
			content = found.ident != nil && use(found)
		})
		if content {
			return
		}
	}
}

// findSite needs the name as well as the place, since the engine puts identifiers of its own in the tree.
func findSite(analysis *engine.Analysis, pos token.Pos, name string) site {
	found := site{Analysis: analysis}
	for _, file := range analysis.Files {
		ast.PreorderStack(file, nil, func(node ast.Node, stack []ast.Node) bool {
			if ident, ok := node.(*ast.Ident); ok && ident.Pos() == pos && ident.Name == name {
				found.ident, found.parent = ident, stack[len(stack)-1]
			}
			return true
		})
	}
	return found
}

// qualifier names a package as a cell does.
func qualifier(pkg *types.Package) string {
	if pkg.Name() == "main" {
		return ""
	}
	return pkg.Name()
}

// Kind says what an object is, in the words by which JupyterLab chooses an icon.
func Kind(obj types.Object) string {
	switch obj := obj.(type) {
	case *types.Func, *types.Builtin:
		return "function"
	case *types.Const, *types.Nil:
		return "constant"
	case *types.TypeName:
		return "type"
	case *types.PkgName:
		return "module"
	case *types.Var:
		if obj.IsField() {
			return "property"
		}
	}
	return "variable"
}

// TypeOf spells the type of an object, or for a type the sort that it is. It is empty if there is none.
func TypeOf(obj types.Object) string {
	t := obj.Type()
	if t == nil || t == types.Typ[types.Invalid] {
		return ""
	}
	if _, isType := obj.(*types.TypeName); isType {
		switch t = t.Underlying(); t.(type) {
		case *types.Struct:
			return "struct"
		case *types.Interface:
			return "interface"
		}
	}
	return types.TypeString(asCalled(obj, t), qualifier)
}

// asCalled returns the type t of an object as a cell sees it: a library's function has no context there.
func asCalled(obj types.Object, t types.Type) types.Type {
	function, ok := obj.(*types.Func)
	if !ok || !isLibrary(obj.Pkg()) {
		return t
	}
	signature := function.Signature()
	params := slices.Collect(signature.Params().Variables())
	if len(params) == 0 || params[0].Type().String() != "context.Context" {
		return t
	}
	return types.NewSignatureType(signature.Recv(), nil, nil, types.NewTuple(params[1:]...), signature.Results(), signature.Variadic())
}

func isLibrary(pkg *types.Package) bool {
	return pkg != nil && strings.HasPrefix(pkg.Path(), "loopbook/")
}

// visible reports whether a cell may name obj.
func visible(obj types.Object) bool {
	return obj.Name() != "_" && (obj.Exported() || obj.Pkg() == nil || qualifier(obj.Pkg()) == "")
}

// members returns the fields and methods that can be selected from an addressable value of type t.
func members(t types.Type) []types.Object {
	var found []types.Object
	for _, candidate := range slices.Concat(fields(t, map[types.Type]bool{}), methods(t), methods(types.NewPointer(t))) {
		// Looking it up again leaves out what is hidden by a shallower name, or is ambiguous.
		selected, _, _ := types.LookupFieldOrMethod(t, true, candidate.Pkg(), candidate.Name())
		if selected != nil && visible(selected) && !slices.Contains(found, selected) {
			found = append(found, selected)
		}
	}
	return found
}

func methods(t types.Type) []types.Object {
	var found []types.Object
	for method := range types.NewMethodSet(t).Methods() {
		found = append(found, method.Obj())
	}
	return found
}

// structOf returns the struct that t is or points to, or nil.
func structOf(t types.Type) *types.Struct {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	body, _ := t.Underlying().(*types.Struct)
	return body
}

// fields returns the fields of t and of all that it embeds.
func fields(t types.Type, seen map[types.Type]bool) []types.Object {
	body := structOf(t)
	if body == nil || seen[body] {
		return nil
	}
	seen[body] = true
	var found []types.Object
	for field := range body.Fields() {
		if found = append(found, field); field.Embedded() {
			found = append(found, fields(field.Type(), seen)...)
		}
	}
	return found
}

// exports returns what a cell may select from a package.
func exports(pkg *types.Package) []types.Object {
	var found []types.Object
	for _, name := range pkg.Scope().Names() {
		if token.IsExported(name) {
			found = append(found, pkg.Scope().Lookup(name))
		}
	}
	return found
}
