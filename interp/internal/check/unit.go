package check

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strconv"

	"loopbook/interp/internal/source"
)

// A Unit is a checked cell. It must be committed or rolled back before the next is checked.
type Unit struct {
	Cell  *source.Cell
	Pkg   *types.Package
	Files []*ast.File
	Info  *types.Info

	Body, Main *types.Func               // the statements, and the main function if that is to run after them
	Links      map[types.Object]*Storage // the variables and functions of the session that the cell uses or declares
	Cleared    []*Storage                // variables declared without a value, which may hold an earlier one

	LateMethods []*types.Func  // methods declared for the types of earlier cells
	Extended    []*types.Named // those of the types whose method sets are now different

	scope     *Scope
	immediate map[string]*Entry
	variables [][]*Entry // by the step that defines them
	step      *Storage   // an int variable in which the running cell counts its steps
	onCommit  []func()
	undo      []func()
}

// Commit makes the cell's imports, types, constants and functions known to later cells.
func (u *Unit) Commit() {
	for name, entry := range u.immediate {
		u.scope.define(name, entry)
	}
	for _, apply := range u.onCommit {
		apply()
	}
	for _, decl := range u.Cell.Decls.Decls {
		if decl, ok := decl.(*ast.FuncDecl); ok && decl.Recv != nil && isGeneric(u.Info.Defs[decl.Name]) {
			u.scope.methods[u.Info.Defs[decl.Name].(*types.Func)] = u.Template(decl)
		}
	}
	for method := range u.scope.methods {
		if len(u.LateMethods) > 0 && !isCurrent(method) {
			delete(u.scope.methods, method)
		}
	}
}

// DeclaresTypes reports whether the cell declares a type that the session did not have.
func (u *Unit) DeclaresTypes() bool {
	for _, entry := range u.immediate {
		if _, isType := entry.Object.(*types.TypeName); isType && entry.wording != nil {
			return true
		}
	}
	return false
}

// CommitVariables makes known the variables whose declarations the cell has got past. So a cell that fails half way
// leaves the names in its other half as they were.
func (u *Unit) CommitVariables() {
	defer u.recordDefinitions()
	if !u.step.Pointer.IsValid() {
		return
	}
	for _, entries := range u.variables[:peek((*int)(u.step.Pointer.UnsafePointer()))] {
		for _, entry := range entries {
			u.scope.define(entry.Object.Name(), entry)
		}
	}
}

// Variables returns the addresses of the session's variables and the cell's own.
func (u *Unit) Variables() map[string]reflect.Value {
	pointers := map[string]reflect.Value{}
	add := func(entry *Entry) {
		if entry.Storage != nil && entry.Storage.Pointer.IsValid() {
			pointers[entry.Object.Name()] = entry.Storage.Pointer
		}
	}
	for _, entry := range u.scope.Entries() {
		add(entry)
	}
	for _, entry := range slices.Concat(u.variables...) {
		add(entry)
	}
	return pointers
}

// peek reads a word that the cell's goroutine has written. If that was given up while blocked in compiled code, only
// the time since then orders the two.
//
//go:norace
//go:noinline
func peek(word *int) int { return *word }

// Rollback undoes the little that checking has changed: the methods of earlier types, and templates.
func (u *Unit) Rollback() {
	for i := len(u.undo) - 1; i >= 0; i-- {
		u.undo[i]()
	}
	u.refreshInstances()
	u.undo, u.LateMethods, u.Extended = nil, nil, nil
}

// Template returns one of the cell's generic declarations as a template.
func (u *Unit) Template(decl *ast.FuncDecl) *Template {
	return &Template{Decl: decl, Info: u.Info, Links: u.Links, Cell: u.Cell}
}

// link gives storage to what the cell declares, and prepares the entries that committing will define.
func (c *checker) link() {
	c.Body = c.Info.Defs[c.Cell.BodyName].(*types.Func)
	var packageVariables []*Entry
	for _, decl := range c.Cell.Decls.Decls {
		for _, name := range declaredNames(decl) {
			switch object := c.Info.Defs[name].(type) {
			case *types.Var:
				packageVariables = append(packageVariables, c.linkObject(object))
			case *types.Func:
				c.linkFunction(object, decl.(*ast.FuncDecl))
			default:
				c.immediate[name.Name] = &Entry{Object: object, wording: c.wordings[name.Name]}
			}
		}
		c.noteCleared(decl)
	}
	for _, wording := range c.wordings {
		wording.settle(c)
	}
	c.promote(packageVariables)
}

func (c *checker) linkObject(object types.Object) *Entry {
	entry := c.scope.entryFor(object)
	c.Links[object] = entry.Storage
	return entry
}

func (c *checker) linkFunction(function *types.Func, decl *ast.FuncDecl) {
	entry := c.linkObject(function)
	c.immediate[function.Name()] = entry
	if isGeneric(function) {
		if c.revised[function.Name()] {
			entry.Storage = c.scope.entries[function.Name()].Storage
			c.Links[function] = entry.Storage
		}
		old := entry.Storage.Template
		c.undo = append(c.undo, func() { entry.Storage.Template = old })
		entry.Storage.Template, entry.wording = c.Template(decl), c.wordings[function.Name()]
	}
	if function.Name() == "main" && !mentionsIn(c.Cell.Body).has("main") {
		c.Main = function
	}
}

func (c *checker) noteCleared(decl ast.Decl) {
	if decl, ok := decl.(*ast.GenDecl); ok && decl.Tok == token.VAR {
		for _, spec := range decl.Specs {
			for _, name := range specNames(spec) {
				if len(spec.(*ast.ValueSpec).Values) == 0 {
					c.Cleared = append(c.Cleared, c.Links[c.Info.Defs[name]])
				}
			}
		}
	}
}

// promote turns the variables of the top-level statements into variables of the package. A declaration stays as it
// is, is followed by a copy to the package's variable, and all that comes later refers to that one.
func (c *checker) promote(packageVariables []*Entry) {
	for name, object := range c.Info.Uses {
		if promoted := c.promoted[object]; promoted != nil {
			c.Info.Uses[name] = promoted
		}
	}
	step := types.NewVar(token.NoPos, c.Pkg, "step"+hidden, types.Typ[types.Int])
	c.Links[step] = c.step

	var statements []ast.Stmt
	reach := func(entries []*Entry) {
		if len(entries) == 0 {
			return
		}
		c.variables = append(c.variables, entries)
		count := &ast.BasicLit{Kind: token.INT, Value: strconv.Itoa(len(c.variables))}
		c.Info.Types[count] = types.TypeAndValue{Type: step.Type(), Value: constant.MakeInt64(int64(len(c.variables)))}
		statements = append(statements, assignment(c.reference(step), count))
	}
	reach(packageVariables)
	for _, statement := range c.Cell.Body.List {
		statements = append(statements, statement)
		var entries []*Entry
		for _, name := range variablesOf(statement) {
			if local := c.Info.Defs[name]; local != nil {
				statements = append(statements, assignment(c.reference(c.promoted[local]), c.reference(local)))
				entries = append(entries, c.linkObject(c.promoted[local]))
			}
		}
		reach(entries)
	}
	c.Cell.Body.List = statements
}

// reference returns a new identifier that refers to an object.
func (c *checker) reference(object types.Object) *ast.Ident {
	name := &ast.Ident{Name: object.Name(), NamePos: object.Pos()}
	c.Info.Uses[name] = object
	return name
}

func assignment(left, right ast.Expr) ast.Stmt {
	return &ast.AssignStmt{Lhs: []ast.Expr{left}, Tok: token.ASSIGN, TokPos: left.Pos(), Rhs: []ast.Expr{right}}
}
