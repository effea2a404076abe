package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/astutil"
	"golang.org/x/tools/go/types/typeutil"
)

// desugar spells out the sugar that the last pass has found the types for, and reports whether there was any.
func (c *checker) desugar() bool {
	changed := false
	for _, file := range c.Files {
		ast.Inspect(file, func(node ast.Node) bool {
			if call, ok := node.(*ast.CallExpr); ok && c.supplyContext(call) {
				changed = true
			} else if selector, ok := node.(*ast.SelectorExpr); ok && c.reachHiddenPackage(file, selector) {
				changed = true
			}
			return true
		})
	}
	topLevel := []ast.Node{c.Cell.Body}
	for _, decl := range c.Cell.Decls.Decls {
		if _, isGroup := decl.(*ast.GenDecl); isGroup {
			topLevel = append(topLevel, decl)
		}
	}
	changed = c.showLastCall() || changed
	for _, root := range topLevel {
		changed = c.checkErrors(root, 0) || changed
	}
	return changed
}

// checkErrors makes the errors that are left off in root fail the cell, and reports whether there were any. It leaves
// functions alone, but for those that are given to display.Interact; root may be the body of one, with that many results.
func (c *checker) checkErrors(root ast.Node, results int) (changed bool) {
	astutil.Apply(root, func(cursor *astutil.Cursor) bool {
		function, isFunction := cursor.Node().(*ast.FuncLit)
		if call, isArgument := cursor.Parent().(*ast.CallExpr); isFunction && isArgument && c.callsInteract(call) {
			changed = c.checkErrors(function.Body, function.Type.Results.NumFields()) || changed
		}
		return !isFunction
	}, func(cursor *astutil.Cursor) bool {
		value, isValue := cursor.Node().(ast.Expr)
		if statement, ok := cursor.Parent().(*ast.ReturnStmt); ok && len(statement.Results) < results {
			return true // the call gives all the results
		}
		if isValue && c.leavesOffError(value, cursor.Parent()) {
			cursor.Replace(c.mustCall(value, len(c.valuesOf(value))-1))
			changed = true
		}
		return true
	})
	return changed
}

func (c *checker) callsInteract(call *ast.CallExpr) bool {
	callee, _ := typeutil.Callee(c.Info, call).(*types.Func)
	return callee != nil && callee.FullName() == "loopbook/lib/display.Interact"
}

// supplyContext gives the cell's context to a call of a library function that leaves it out.
func (c *checker) supplyContext(call *ast.CallExpr) bool {
	signature, _ := c.Info.TypeOf(call.Fun).(*types.Signature)
	if signature == nil || signature.Params().Len() == 0 || !c.callsLibrary(call) {
		return false
	}
	first := signature.Params().At(0).Type()
	if types.TypeString(types.Unalias(first), nil) != "context.Context" {
		return false
	}
	if len(call.Args) > 0 && !c.lacksContext(call, signature) {
		return false
	}
	call.Args = slices.Insert(call.Args, 0, c.contextCall(first, call.Lparen))
	return true
}

// lacksContext reports whether the first argument of a call is known not to be meant as its context.
func (c *checker) lacksContext(call *ast.CallExpr, signature *types.Signature) bool {
	required := signature.Params().Len()
	if signature.Variadic() {
		required--
	}
	first, given := call.Args[0], c.valuesOf(call.Args[0])
	switch {
	case isIntrinsicCall(first) && len(first.(*ast.CallExpr).Args) == 0: // supplied already
		return false
	case len(given) == 0:
		return len(call.Args) < required
	}
	return given[0] == types.Typ[types.UntypedNil] || !types.AssignableTo(given[0], signature.Params().At(0).Type())
}

func (c *checker) callsLibrary(call *ast.CallExpr) bool {
	callee, _ := typeutil.Callee(c.Info, call).(*types.Func)
	return callee != nil && callee.Pkg() != nil && strings.HasPrefix(callee.Pkg().Path(), "loopbook/")
}

// valuesOf returns the types of the values of an expression, as far as the last pass could tell.
func (c *checker) valuesOf(value ast.Expr) []types.Type {
	switch t := c.Info.TypeOf(value); t.(type) {
	case nil:
		return nil
	case *types.Tuple:
		return Parts(t)
	default:
		if t == types.Typ[types.Invalid] {
			return nil
		}
		return []types.Type{t}
	}
}

// leavesOffError reports whether value is a call whose last result is an error that its parent has no place for.
func (c *checker) leavesOffError(value ast.Expr, parent ast.Node) bool {
	call, isCall := ast.Unparen(value).(*ast.CallExpr)
	if !isCall || isIntrinsicCall(call) || isIntrinsicCall(parent) || c.Info.Types[call.Fun].IsType() {
		return false
	}
	results := c.valuesOf(call)
	if len(results) == 0 || !types.Identical(results[len(results)-1], errorType) {
		return false
	}
	places := 1
	switch parent := parent.(type) {
	case *ast.ParenExpr, *ast.GoStmt, *ast.DeferStmt:
		return false
	case *ast.ExprStmt:
		return c.callsLibrary(call) || len(results) > 1 && !c.isQuiet(call)
	case *ast.AssignStmt:
		if len(parent.Rhs) == 1 && parent.Rhs[0] == value {
			places = len(parent.Lhs)
		}
	case *ast.ValueSpec:
		if len(parent.Values) == 1 {
			places = len(parent.Names)
		}
	case *ast.CallExpr:
		if len(parent.Args) == 1 && parent.Args[0] == value {
			return len(results) > 1 && c.hasNoPlaceForError(parent, len(results))
		}
	}
	return len(results) == places+1
}

// hasNoPlaceForError reports whether a call cannot take count values of which the last is an error.
// If it can, as fmt.Println can, the cell is valid Go and means what Go means; but no library function wants the error.
func (c *checker) hasNoPlaceForError(call *ast.CallExpr, count int) bool {
	if builtin, ok := typeutil.Callee(c.Info, call).(*types.Builtin); ok {
		return !strings.HasPrefix(builtin.Name(), "print") && builtin.Name() != "append"
	}
	callee := c.Info.Types[call.Fun]
	if callee.Type == nil || callee.IsType() {
		return callee.IsType()
	}
	signature, ok := callee.Type.Underlying().(*types.Signature)
	if !ok {
		return false
	}
	params := Parts(signature.Params())
	if !signature.Variadic() || count < len(params) {
		return count > len(params)
	}
	rest := params[len(params)-1].(*types.Slice).Elem()
	return c.callsLibrary(call) || call.Ellipsis.IsValid() || !types.AssignableTo(errorType, rest)
}

var inputOutput = regexp.MustCompile(`^(F?[pP]rint|Write|Copy|[FS]?[sS]can)`)

// isQuiet reports whether a call is like fmt.Println or copy, whose results are by custom not looked at.
func (c *checker) isQuiet(call *ast.CallExpr) bool {
	callee, results := typeutil.Callee(c.Info, call), c.valuesOf(call)
	if _, isBuiltin := callee.(*types.Builtin); isBuiltin {
		return callee.Name() == "copy"
	}
	return callee != nil && inputOutput.MatchString(callee.Name()) && len(results) == 2 && types.Identical(results[1], errorType) &&
		(results[0] == types.Typ[types.Int] || results[0] == types.Typ[types.Int64])
}

func (c *checker) lastExpression() *ast.ExprStmt {
	if list := c.Cell.Body.List; len(list) > 0 {
		if last, ok := list[len(list)-1].(*ast.ExprStmt); ok && !isIntrinsicCall(last.X) {
			return last
		}
	}
	return nil
}

// showLastExpression shows a last expression that is sure to have a value, which saves a pass.
func (c *checker) showLastExpression() {
	last := c.lastExpression()
	if last == nil {
		return
	}
	_, isCall := ast.Unparen(last.X).(*ast.CallExpr)
	if unary, ok := ast.Unparen(last.X).(*ast.UnaryExpr); !isCall && (!ok || unary.Op != token.ARROW) {
		c.show(last)
	}
}

// showLastCall shows the results of a last expression that is a call or a receive, if they are worth showing.
func (c *checker) showLastCall() bool {
	last := c.lastExpression()
	if last == nil {
		return false
	}
	results := c.valuesOf(last.X)
	call, isCall := ast.Unparen(last.X).(*ast.CallExpr)
	switch {
	case len(results) == 0, isCall && c.isQuiet(call), !isCall && types.Identical(results[0], types.NewStruct(nil, nil)):
		return false
	case c.leavesOffError(last.X, last):
		if len(results) == 1 || c.Cell.Silenced(last) {
			return false
		}
		last.X = c.showCall(c.mustCall(last.X, len(results)-1))
	case len(results) == 1 && types.Identical(results[0], errorType) && !c.Cell.Silenced(last):
		last.X = c.showErrorCall(last.X)
	case len(results) > 1 && c.Cell.Silenced(last):
		return false
	default:
		c.show(last)
	}
	return true
}

func (c *checker) show(last *ast.ExprStmt) {
	if c.Cell.Silenced(last) {
		c.Cell.Body.List[len(c.Cell.Body.List)-1] = assignment(&ast.Ident{Name: "_", NamePos: last.Pos()}, last.X)
	} else {
		last.X = c.showCall(last.X)
	}
}
