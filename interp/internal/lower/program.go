package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"loopbook/internal/lists"
	"loopbook/interp/internal/bindings"
	"loopbook/interp/internal/check"
	"loopbook/interp/internal/source"
)

// A collector finds what the SSA builder must be told of besides the cell: the source of the generic code that the
// cell can reach, and the bare names of the other functions and variables. Each cell gets a program of its own with
// just those, so neither time nor memory grows with the session.
type collector struct {
	*lowering
	packages map[*types.Package]*members
	seen     map[types.Object]bool
	revised  map[types.Object]types.Object // generic functions that have been redefined since a template mentioned them
	walker   *check.Walker
}

type members struct {
	templates []*check.Template
	names     []types.Object
}

// buildProgram builds the SSA form of the cell, and of the methods of the given types.
func (l *lowering) buildProgram(extra []*described) *ssa.Package {
	l.links, l.cells = maps.Clone(l.unit.Links), []*source.Cell{l.unit.Cell}
	c := &collector{
		lowering: l, packages: map[*types.Package]*members{l.unit.Pkg: {}}, seen: map[types.Object]bool{}, revised: map[types.Object]types.Object{},
	}
	c.walker = check.NewWalker(func(t *types.Named) {
		if t.TypeArgs().Len() == 0 && (t.TypeParams().Len() > 0 || !check.IsCellType(t) && !isCompiled(t)) {
			for method := range t.Methods() {
				c.need(method)
			}
		}
	})
	for _, object := range l.unit.Info.Defs {
		c.seen[object] = true
	}
	for _, object := range l.unit.Info.Uses {
		c.need(object)
	}
	for _, object := range l.unit.LateMethods {
		c.walker.Walk(object.Type())
	}
	for _, d := range extra {
		c.walker.Walk(d.goType)
	}

	l.program = ssa.NewProgram(bindings.FileSet, ssa.InstantiateGenerics|ssa.BareInits|ssa.BuildSerially)
	var helpers []*ssa.Package
	for pkg, needed := range c.packages {
		if pkg.Path() == check.IntrinsicPath {
			l.program.CreatePackage(pkg, nil, nil, false)
		} else if pkg != l.unit.Pkg {
			if created := c.create(pkg, needed, nil, &types.Info{}); slices.ContainsFunc(needed.templates, isPlainFunction) {
				helpers = append(helpers, created)
			}
		}
	}
	main := c.create(l.unit.Pkg, c.packages[l.unit.Pkg], l.unit.Files, l.unit.Info)
	for _, pkg := range append(helpers, main) {
		pkg.Build()
	}
	return main
}

func isPlainFunction(template *check.Template) bool {
	signature := template.Info.Defs[template.Decl.Name].Type().(*types.Signature)
	return signature.TypeParams().Len()+signature.RecvTypeParams().Len() == 0
}

func (c *collector) need(object types.Object) {
	if _, isPackage := object.(*types.PkgName); isPackage || object.Pkg() == nil {
		return
	}
	c.walker.Walk(object.Type())
	function, isFunction := object.(*types.Func)
	if isFunction {
		object = function.Origin()
	}
	if c.seen[object] {
		return
	}
	c.seen[object] = true

	variable, isVariable := object.(*types.Var)
	if template := c.templateOf(object); template != nil {
		if current := template.Info.Defs[template.Decl.Name]; current != object {
			c.revised[object], c.links[current] = current, c.links[object]
			c.need(current)
		} else {
			c.include(object.Pkg(), template)
		}
	} else if isFunction && function.Signature().Recv() == nil || isVariable && variable.Kind() == types.PackageVar {
		needed := c.membersOf(object.Pkg())
		needed.names = append(needed.names, object)
	}
}

func (c *collector) membersOf(pkg *types.Package) *members {
	if c.packages[pkg] == nil {
		c.packages[pkg] = &members{}
	}
	return c.packages[pkg]
}

func (c *collector) templateOf(object types.Object) *check.Template {
	function, ok := object.(*types.Func)
	switch {
	case !ok || check.IntrinsicOf(object) != check.NotIntrinsic:
		return nil
	case c.links[object] != nil:
		return c.links[object].Template
	case object.Pkg() == c.unit.Pkg:
		return c.scope.MethodTemplate(function)
	}
	if file, info := genericFileOf(object); file != nil {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok && info.Defs[decl.Name] == object {
				return &check.Template{Decl: decl, Info: info}
			}
		}
	}
	return nil
}

func (c *collector) include(pkg *types.Package, template *check.Template) {
	needed := c.membersOf(pkg)
	needed.templates = append(needed.templates, template)
	if template.Cell != nil && !slices.Contains(c.cells, template.Cell) {
		c.cells = append(c.cells, template.Cell)
		maps.Copy(c.links, template.Links)
	}
	ast.Inspect(template.Decl, func(node ast.Node) bool {
		if name, ok := node.(*ast.Ident); ok && template.Info.Uses[name] != nil {
			c.need(template.Info.Uses[name])
		}
		return true
	})
}

// create adds a package to the program, with the members of files and those that are needed.
func (c *collector) create(pkg *types.Package, needed *members, files []*ast.File, info *types.Info) *ssa.Package {
	infos, extra := []*types.Info{info}, &ast.File{}
	for _, template := range needed.templates {
		extra.Decls = append(extra.Decls, template.Decl)
		infos = lists.AppendNew(infos, template.Info)
	}
	whole := merge(slices.DeleteFunc(infos, func(info *types.Info) bool { return info.Defs == nil }))
	whole.InitOrder = info.InitOrder
	for name, object := range whole.Uses {
		if current := c.revised[object]; current != nil {
			whole.Uses[name] = current
		}
	}
	for _, object := range needed.names {
		name := ast.NewIdent(object.Name())
		whole.Defs[name] = object
		if _, isFunction := object.(*types.Func); isFunction {
			extra.Decls = append(extra.Decls, &ast.FuncDecl{Name: name, Type: &ast.FuncType{}})
		} else {
			extra.Decls = append(extra.Decls, &ast.GenDecl{Tok: token.VAR, Specs: []ast.Spec{&ast.ValueSpec{Names: []*ast.Ident{name}}}})
		}
	}
	return c.program.CreatePackage(pkg, append(slices.Clone(files), extra), whole, false)
}

// merge returns the union of infos, with a Defs map that may be added to.
func merge(infos []*types.Info) *types.Info {
	if len(infos) == 1 { // no use needs revising then
		only := *infos[0]
		only.Defs = maps.Clone(only.Defs)
		return &only
	}
	whole := check.NewInfo()
	for _, info := range infos {
		maps.Copy(whole.Types, info.Types)
		maps.Copy(whole.Instances, info.Instances)
		maps.Copy(whole.Defs, info.Defs)
		maps.Copy(whole.Uses, info.Uses)
		maps.Copy(whole.Implicits, info.Implicits)
		maps.Copy(whole.Selections, info.Selections)
		maps.Copy(whole.Scopes, info.Scopes)
	}
	return whole
}
