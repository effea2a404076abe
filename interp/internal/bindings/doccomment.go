package bindings

import (
	"go/ast"
	"go/types"
)

// Doc returns the doc comment of an imported object, or of the package that a [types.PkgName] names.
// The standard packages have none.
func Doc(obj types.Object) string {
	if name, ok := obj.(*types.PkgName); ok {
		if found := loaded.lookup(name.Imported().Path()); found != nil {
			return found.stub.Doc.Text()
		}
	}
	if obj.Pkg() == nil {
		return ""
	}
	found := loaded.lookup(obj.Pkg().Path())
	if found == nil || found.pkg != obj.Pkg() {
		return ""
	}
	for node := range ast.Preorder(found.stub) {
		if name, doc := documented(node); name != nil && name.Pos() == obj.Pos() {
			return doc.Text()
		}
	}
	return ""
}

// documented returns the name that a node of a stub declares, and its comment. A stub declares one name
// at a time.
func documented(node ast.Node) (*ast.Ident, *ast.CommentGroup) {
	switch node := node.(type) {
	case *ast.FuncDecl:
		return node.Name, node.Doc
	case *ast.Field:
		if len(node.Names) > 0 {
			return node.Names[0], node.Doc
		}
	case *ast.GenDecl:
		switch spec := node.Specs[0].(type) {
		case *ast.TypeSpec:
			return spec.Name, node.Doc
		case *ast.ValueSpec:
			return spec.Names[0], node.Doc
		}
	}
	return nil, nil
}
