package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"runtime"
	"slices"

	"loopbook/interp/internal/bindings"
	"loopbook/interp/internal/source"
)

// A checker holds what is needed only while a cell is checked.
type checker struct {
	*Unit
	declared   map[string]bool // at package level
	assigned   map[string]bool // by top-level statements
	earlier    []*Entry        // what the cell mentions of the session
	wordings   map[string]*wording
	revised    map[string]bool // generic functions that get a new body for the same signature
	promoted   map[types.Object]*types.Var
	intrinsics *types.Package
	sugar      map[string]types.Object
	callbacks  map[types.Type]func()
	errors     []types.Error // of the last pass
	refusals   []types.Error
}

// Check checks a cell. If there is an error, which is a [*source.Error], nothing has changed.
func (s *Scope) Check(cell *source.Cell) (*Unit, error) {
	c := s.newChecker(cell)
	err := c.attempt(func() {
		c.resolveImports()
		c.dropRestated()
		c.run()
		if len(c.errors) == 0 {
			c.checkInstantiationCycles()
		}
	})
	if err == nil && len(c.errors)+len(c.refusals) > 0 {
		err = c.describeErrors()
	}
	if err != nil {
		c.Rollback()
		return nil, err
	}
	c.link()
	return c.Unit, nil
}

// Analyze checks as much of a cell as makes sense, and calls use with the result, if any. It changes nothing.
func (s *Scope) Analyze(cell *source.Cell, use func(*Unit)) {
	c := s.newChecker(cell)
	defer c.Rollback()
	if c.attempt(func() { c.resolveImports(); c.run() }) == nil {
		use(c.Unit)
	}
}

// attempt calls f, and turns a panic into an error, so that a fault of the checker does not cost the session.
func (c *checker) attempt(f func()) (err error) {
	defer func() {
		if thrown := recover(); thrown != nil {
			err = c.Cell.Errorf(token.NoPos, "loopbook cannot check this cell; please report it (%v)", thrown)
		}
	}()
	f()
	return nil
}

func (s *Scope) newChecker(cell *source.Cell) *checker {
	return &checker{
		Unit: &Unit{
			Cell: cell, Pkg: s.pkg, Files: []*ast.File{cell.Statements, cell.Decls}, Links: map[types.Object]*Storage{},
			scope: s, immediate: map[string]*Entry{}, step: &Storage{},
		},
		declared: map[string]bool{}, revised: map[string]bool{}, assigned: map[string]bool{}, wordings: map[string]*wording{},
		intrinsics: types.NewPackage(IntrinsicPath, "intrinsic"), sugar: map[string]types.Object{}, callbacks: map[types.Type]func(){},
	}
}

// run checks the cell again and again until there is no more sugar to spell out, since each piece can reveal the
// types that the next depends on.
func (c *checker) run() {
	c.hoistVariables()
	c.collectNames()
	c.reinstantiate()
	c.arrangeLateMethods()
	c.exposeVariables()
	c.addImports()
	c.showLastExpression()
	for c.pass(); c.desugar(); c.pass() {
		c.Rollback()
	}
}

// NewInfo returns an Info that records all that the SSA builder needs.
func NewInfo() *types.Info {
	return &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Instances: map[*ast.Ident]types.Instance{},
		Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}, Implicits: map[ast.Node]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{}, Scopes: map[ast.Node]*types.Scope{},
	}
}

func (c *checker) pass() {
	c.errors, c.promoted = nil, map[types.Object]*types.Var{}
	c.Info = NewInfo()
	session := types.NewScope(types.Universe, token.NoPos, token.NoPos, "session")
	for _, entry := range c.earlier {
		session.Insert(entry.Object)
	}
	for _, object := range c.sugar {
		session.Insert(object)
	}
	*c.Pkg = *types.NewPackage("main", "main")
	*c.Pkg.Scope() = *types.NewScope(session, token.NoPos, token.NoPos, "package main")
	config := types.Config{
		GoVersion: "go1.26", // a notebook means the same whichever Go has built the kernel
		Importer:  importer{},
		Sizes:     callbackSizes{types.SizesFor("gc", runtime.GOARCH), c.callbacks},
		Error:     c.noteError,
	}
	_ = types.NewChecker(&config, bindings.FileSet, c.Pkg, c.Info).Files(c.Files) // noteError has them all
	c.promoteLocals()
}

// hoistVariables moves the var declarations that open a cell to package level, where they may refer to each other
// in any order. One that mentions its own name means the variable of an earlier cell, and stays a statement.
func (c *checker) hoistVariables() {
	body := c.Cell.Body
	redeclared := map[string]bool{}
	for _, statement := range body.List {
		if _, isShort := statement.(*ast.AssignStmt); isShort {
			for _, name := range variablesOf(statement) {
				redeclared[name.Name] = true
			}
		}
	}
	var hoisted []ast.Decl
	for ; len(body.List) > 0; body.List = body.List[1:] {
		statement, ok := body.List[0].(*ast.DeclStmt)
		if !ok || c.renewsVariable(statement.Decl) ||
			slices.ContainsFunc(variablesOf(statement), func(name *ast.Ident) bool { return redeclared[name.Name] }) {
			break
		}
		hoisted = append(hoisted, statement.Decl)
	}
	c.Cell.Decls.Decls = append(hoisted, c.Cell.Decls.Decls...)
}

// renewsVariable reports whether a declaration is like var x = x + 1, or var time = time.Now().
func (c *checker) renewsVariable(decl ast.Decl) (renews bool) {
	ast.Inspect(decl, func(node ast.Node) bool {
		spec, ok := node.(*ast.ValueSpec)
		if !ok {
			return true
		}
		for _, value := range spec.Values {
			mentioned := mentionsIn(value)
			for _, name := range spec.Names {
				_, isPackage := bindings.ByName(name.Name)
				renews = renews || mentioned.has(name.Name) && (isPackage || c.scope.entries[name.Name] != nil)
			}
		}
		return false
	})
	return renews
}

func (c *checker) collectNames() {
	for _, decl := range c.Cell.Decls.Decls {
		for _, name := range declaredNames(decl) {
			c.declared[name.Name] = true
		}
	}
	for _, statement := range c.Cell.Body.List {
		for _, name := range variablesOf(statement) {
			c.assigned[name.Name] = true
		}
	}
}

// lookup returns what a name stands for before the cell's own declarations, or nil.
func (c *checker) lookup(name string) *Entry {
	if imported := c.immediate[name]; imported != nil {
		return imported
	}
	return c.scope.entries[name]
}

// exposeVariables lets the cell's functions see the variables of its statements. Function bodies are checked in
// order, the statements first, so by the end of those the types of the variables are known.
func (c *checker) exposeVariables() {
	mentioned := mentionsIn(c.Cell.Decls)
	for name := range c.assigned {
		if mentioned.has(name) {
			// The callback goes before the last statement if it can, so that a last expression stays the last.
			body, at := c.Cell.Body, len(c.Cell.Body.List)
			if len(variablesOf(body.List[at-1])) == 0 {
				at--
			}
			body.List = slices.Insert(body.List, at, ast.Stmt(&ast.DeclStmt{Decl: c.callback(c.promoteLocals)}))
			return
		}
	}
}

// promoteLocals makes a package-level twin of each variable of the statements.
func (c *checker) promoteLocals() {
	for _, statement := range c.Cell.Body.List {
		for _, name := range variablesOf(statement) {
			if local := c.Info.Defs[name]; local != nil && c.promoted[local] == nil {
				c.promoted[local] = types.NewVar(local.Pos(), c.Pkg, local.Name(), local.Type())
				c.Info.Scopes[c.Cell.Decls].Insert(c.promoted[local])
			}
		}
	}
}

// callback returns a declaration that makes go/types call f when it gets there. The package has no hook for that
// but Config.Sizes, so the declaration asks for the size of a type made for the purpose.
func (c *checker) callback(f func()) ast.Decl {
	name := "callback" + string(rune('a'+len(c.callbacks))) + hidden
	marker := types.NewNamed(types.NewTypeName(token.NoPos, c.Pkg, name, nil), types.Typ[types.Int], nil)
	c.callbacks[marker] = f
	c.sugar[name] = types.NewVar(token.NoPos, c.Pkg, name, marker)
	size := &ast.CallExpr{
		Fun:  &ast.SelectorExpr{X: ast.NewIdent("unsafe" + hidden), Sel: ast.NewIdent("Sizeof")},
		Args: []ast.Expr{ast.NewIdent(name)},
	}
	c.immediate["unsafe"+hidden] = &Entry{Path: "unsafe"}
	return &ast.GenDecl{Tok: token.CONST, Specs: []ast.Spec{&ast.ValueSpec{Names: []*ast.Ident{ast.NewIdent("_")}, Values: []ast.Expr{size}}}}
}

type callbackSizes struct {
	types.Sizes
	callbacks map[types.Type]func()
}

func (s callbackSizes) Sizeof(t types.Type) int64 {
	if f := s.callbacks[t]; f != nil {
		f()
	}
	return s.Sizes.Sizeof(t)
}
