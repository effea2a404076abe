package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"strconv"
	"strings"

	"loopbook/internal/lists"
)

// An Intrinsic is a function that sugar calls and package lower provides.
type Intrinsic int

// The intrinsics.
const (
	NotIntrinsic Intrinsic = iota
	Context                // func() context.Context
	Must                   // func[A, B... any](A, B..., error) (A, B...)
	Show                   // func(...any)
	ShowError              // func(error)
	Keep                   // func(any), which does nothing but have its argument compiled
)

// IntrinsicPath is the path of the package of intrinsics that each cell has, with those that it uses.
const IntrinsicPath = "$intrinsic"

var (
	intrinsicNames = map[string]Intrinsic{"ctx": Context, "": Must, "show": Show, "showError": ShowError, "keep": Keep}

	errorType = types.Universe.Lookup("error").Type()
	anyType   = types.Universe.Lookup("any").Type()
)

// IntrinsicOf says which intrinsic an object is.
func IntrinsicOf(object types.Object) Intrinsic {
	if object == nil || object.Pkg() == nil || object.Pkg().Path() != IntrinsicPath {
		return NotIntrinsic
	}
	return intrinsicNames[strings.TrimRight(object.Name(), hidden)]
}

// call returns a call of an intrinsic, which it adds to the scope of later passes.
func (c *checker) call(name string, signature *types.Signature, from, to token.Pos, args ...ast.Expr) *ast.CallExpr {
	if c.sugar[name] == nil {
		c.sugar[name] = types.NewFunc(token.NoPos, c.intrinsics, name, signature)
		c.intrinsics.Scope().Insert(c.sugar[name])
	}
	return &ast.CallExpr{Fun: &ast.Ident{Name: name, NamePos: from}, Lparen: from, Args: args, Rparen: to - 1}
}

func (c *checker) contextCall(contextType types.Type, at token.Pos) ast.Expr {
	return c.call("ctx"+hidden, types.NewSignatureType(nil, nil, nil, nil, tuple(contextType), false), at, at+1)
}

// mustCall wraps a call that returns count values and an error. In a message it looks like parentheses.
func (c *checker) mustCall(call ast.Expr, count int) ast.Expr {
	var params []*types.TypeParam
	var values []types.Type
	for i := range count {
		params = append(params, types.NewTypeParam(types.NewTypeName(token.NoPos, nil, "T"+strconv.Itoa(i), nil), anyType))
		values = append(values, params[i])
	}
	signature := types.NewSignatureType(nil, nil, params, tuple(append(values, errorType)...), tuple(values...), false)
	return c.call(strings.Repeat(hidden, count+1), signature, call.Pos(), call.End(), call)
}

func (c *checker) showCall(value ast.Expr) ast.Expr {
	signature := types.NewSignatureType(nil, nil, nil, tuple(types.NewSlice(anyType)), nil, true)
	return c.call("show"+hidden, signature, value.Pos(), value.End(), value)
}

func (c *checker) showErrorCall(value ast.Expr) ast.Expr {
	return c.call("showError"+hidden, types.NewSignatureType(nil, nil, nil, tuple(errorType), nil, false), value.Pos(), value.End(), value)
}

func (c *checker) keepCall(value ast.Expr) ast.Expr {
	at := c.Cell.Body.Lbrace
	return c.call("keep"+hidden, types.NewSignatureType(nil, nil, nil, tuple(anyType), nil, false), at, at+1, value)
}

func tuple(members ...types.Type) *types.Tuple {
	variables := lists.Map(members, func(member types.Type) *types.Var { return types.NewParam(token.NoPos, nil, "", member) })
	return types.NewTuple(variables...)
}

func isIntrinsicCall(node ast.Node) bool {
	if call, ok := node.(*ast.CallExpr); ok {
		name, ok := call.Fun.(*ast.Ident)
		return ok && strings.HasSuffix(name.Name, hidden)
	}
	return false
}
