// Package cfront reads C, OpenCL C and CUDA into the typed tree of package ir. Package syntax does
// the parsing; this one resolves names, works out types and makes conversions explicit.
//
// What the tree cannot express exactly is refused at its line. That costs only the function that
// holds it and the functions that call that one; they are listed in Unit.Unread.
package cfront

import (
	"context"
	"fmt"
	"slices"

	"modernc.org/cc/v4"

	"loopbook/internal/cfront/syntax"
	"loopbook/internal/ir"
)

// Read returns the functions of source's own file, the kernels in its headers, and all that these
// use.
func Read(ctx context.Context, source Source) (*ir.Unit, error) {
	r, err := read(ctx, source, false)
	if r.tree.Partial && (err != nil || r.missedFunction) { // a macro may have made its name
		r, err = read(ctx, source, true)
	}
	if err != nil {
		return nil, err
	}
	r.unit.Flags = source.Flags
	return r.unit, nil
}

func read(ctx context.Context, source Source, whole bool) (*reader, error) {
	tree, err := syntax.Parse(ctx, syntax.Source{Language: source.Language, File: source.File, Text: source.Text,
		IncludeDirs: source.IncludeDirs, Defines: source.Defines, Includes: source.Includes}, whole)
	r := &reader{
		ctx: ctx, tree: tree, unit: tree.Unit, language: source.Language, scope: newScope(nil),
		anonymous: map[*ir.Type][]int{}, globals: map[*ir.Var]*ir.Decl{},
	}
	if err != nil {
		return r, err
	}
	for _, declaration := range tree.Declarations {
		if err := r.external(declaration); err != nil {
			return r, err
		}
	}
	for _, f := range r.functions {
		if f.File == r.unit.File || f.Kernel {
			r.need(f)
		}
	}
	for next := 0; next < len(r.needed); next++ { //nolint:intrange // a body adds its callees
		r.define(r.needed[next])
	}
	if ctx.Err() != nil {
		return r, context.Cause(ctx)
	}
	r.collect()
	return r, nil
}

type reader struct {
	ctx      context.Context
	tree     *syntax.Tree
	unit     *ir.Unit
	language ir.Language
	scope    *scope

	functions []*function // those with a body, in source order
	needed    []*function
	globals   map[*ir.Var]*ir.Decl
	anonymous map[*ir.Type][]int // the fields of a struct whose own fields count as its

	missedFunction bool // one was called that has no body and is no builtin

	// The state within one function.
	current   *function
	breakable int
	loops     int
	depth     int
	lastPlace ir.Pos
}

// refusal is the panic that abandons the declaration or function being read.
type refusal struct{ err error }

func (r *reader) fail(pos ir.Pos, format string, args ...any) {
	panic(refusal{r.unit.Errorf(pos, format, args...)})
}

func (r *reader) failWithHint(pos ir.Pos, hint, format string, args ...any) {
	panic(refusal{r.unit.Errorf(pos, format, args...).WithHint("%s", hint)})
}

// attempt runs read, and returns the refusal that ended it, if any.
func (r *reader) attempt(read func()) (err error) {
	outer, depth := r.scope, r.depth
	defer func() {
		r.scope, r.depth = outer, depth
		switch fault := recover().(type) {
		case nil:
		case refusal:
			err = fault.err
		default:
			err = r.unit.Errorf(r.lastPlace, "this cannot be read: %v", fault)
		}
	}()
	read()
	return nil
}

// maxDepth bounds the height of a tree, since every analysis recurses over it.
const maxDepth = 10_000

// descend notes one more level of nesting; the caller defers ascend.
func (r *reader) descend() {
	if r.depth++; r.depth > maxDepth {
		r.fail(r.lastPlace, "statements or operators are nested more than %d deep", maxDepth)
	}
}

func (r *reader) ascend() { r.depth-- }

func (r *reader) pos(token *cc.Token) ir.Pos {
	if pos := r.tree.Pos(token); pos.Line > 0 {
		r.lastPlace = pos
	}
	return r.lastPlace
}

// external reads what stands at file scope, leaving the bodies of functions for later.
func (r *reader) external(declaration *cc.ExternalDeclaration) error {
	switch {
	case declaration.FunctionDefinition != nil:
		r.declareFunction(declaration.FunctionDefinition)
	case declaration.Declaration != nil && declaration.Declaration.Token.Position().Filename != syntax.PreludeName:
		err := r.attempt(func() { r.declaration(declaration.Declaration) })
		if declaration.Declaration.Case == cc.DeclarationAssert {
			return err
		}
		if err != nil {
			r.poison(declaration.Declaration, err)
		}
	}
	return nil
}

// collect fills the unit with the functions that were read, and lists the others.
func (r *reader) collect() {
	for changed := true; changed; {
		changed = false
		for _, f := range r.needed {
			if i := slices.IndexFunc(f.callees, func(g *function) bool { return g.err != nil }); i >= 0 && f.err == nil {
				f.err, changed = fmt.Errorf("%w\n%s calls %s", f.callees[i].err, f.Name, f.callees[i].Name), true
			}
		}
	}
	for _, f := range r.functions {
		switch {
		case !f.needed:
		case f.err == nil:
			r.unit.Funcs = append(r.unit.Funcs, f.Func)
		case f.File == r.unit.File || f.Kernel:
			r.tree.AddUnread(f.Pos, f.Name, f.Kernel, f.err)
		}
	}
	slices.SortStableFunc(r.unit.Unread, func(a, b ir.Unread) int { return a.Line - b.Line })
}
