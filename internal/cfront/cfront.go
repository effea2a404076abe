// Package cfront reads C, C++, OpenCL C, CUDA and HIP into the typed tree of package ir.
//
// Package lex preprocesses a file, and package outline splits it into declarations and finds the names that
// each declares. Nothing else is read until it is needed. The reader starts from the file's functions and
// kernels, and parses a declaration when one of its names is first looked up. It has no syntax tree of its
// own: it resolves names as it parses, and builds the tree of package ir at once. A template is read again
// for each instance.
//
// What the tree cannot express exactly is refused at its line. That costs only the function that holds it
// and the functions that call that one; they are listed in Unit.Unread.
package cfront

import (
	"context"
	"path/filepath"
	"slices"

	"loopbook/internal/cfront/lex"
	"loopbook/internal/cfront/outline"
	"loopbook/internal/ir"
)

// Read returns the functions of source's own file, the kernels in its headers, and all that these use.
func Read(ctx context.Context, source Source) (*ir.Unit, error) {
	source.File = filepath.ToSlash(source.File)
	text, err := lex.Preprocess(ctx, lex.Input{
		Dialect: source.dialect(), File: source.File, Text: source.Text, Predefined: source.predefined(), Read: readFile,
		IncludeDirs: source.IncludeDirs, Defines: source.Defines, Undefines: source.Undefines, Includes: source.Includes,
	})
	if err != nil {
		return nil, err
	}
	return read(ctx, source, text)
}

func read(ctx context.Context, source Source, text *lex.Output) (*ir.Unit, error) {
	r := newReader(ctx, source, text)
	var unit *ir.Unit
	var err error
	if r.isBareNest() || r.hasOnlyDoLoops() {
		unit, err = r.readBareNest(text)
	} else if unit, err = r.readAll(); err == nil && r.Language == ir.C {
		unit = r.withAssumedNames(unit, text)
	}
	if err != nil {
		return nil, err
	}
	unit.WithInstance = func(name string) (*ir.Unit, error) {
		more := source
		more.Instances = append(slices.Clip(source.Instances), name)
		return read(context.WithoutCancel(ctx), more, text)
	}
	return unit, nil
}

func newReader(ctx context.Context, source Source, text *lex.Output) *reader {
	unit := &ir.Unit{
		Language: source.Language, CPlusPlus: source.dialect().CPlusPlus, File: source.File, Flags: source.Flags,
		Sources: map[string]string{}, Macros: text.Macros,
		Spelling: ir.Spelling{Extents: map[ir.Node]ir.Extent{}, TypeTexts: map[*ir.Var]string{}},
	}
	for name, f := range text.Files {
		unit.Sources[name] = f.Text
	}
	r := &reader{
		Text: outline.New(source.dialect(), slices.Clip(text.Tokens)), ctx: ctx, source: source, unit: unit, missing: text.Missing,
		first: text.First, end: len(text.Tokens) - 1, library: &scope{isNamespace: true},
		outOfLine: map[string][]*pending{}, globals: map[*ir.Var]*ir.Decl{}, constants: map[*ir.Var]ir.Expr{}, byTree: map[*ir.Func]*function{},
		classes: map[*ir.Type]*class{}, arguments: map[argumentsKey]parsedArguments{}, temporaries: map[*ir.Var]bool{},
		constructions: map[ir.Expr]construction{}, globalOrder: map[*ir.Var]int{}, nameCounts: map[string]int{}, threadPrivate: map[string]bool{},
		assignedAt: map[*ir.Var]ir.Pos{},
		launches:   launches{launching: map[string]bool{}, templated: map[string][]string{}, unlaunched: map[int]lostLaunch{}},
	}
	r.global = &scope{parent: r.library, isNamespace: true}
	r.cursor = cursor{at: r.end, site: r.end, scope: r.global, body: &body{}}
	r.indexErr = r.guarded(func() {
		r.index(r.library, 0, r.first)
		r.index(r.global, r.first, r.end)
	})
	r.surveyPragmas(r.first)
	return r
}

func (r *reader) readAll() (*ir.Unit, error) {
	if r.indexErr != nil {
		return nil, r.indexErr
	}
	if err := r.checkFile(); err != nil {
		return nil, err
	}
	if r.onGPU() {
		r.findLaunching()
	}
	roots := r.findRoots()
	r.defineAll()
	if r.ctx.Err() != nil {
		return nil, context.Cause(r.ctx)
	}
	r.collect(roots)
	r.countConstants()
	return r.unit, nil
}

// defineAll reads the bodies that are still wanted, and those that they want.
func (r *reader) defineAll() {
	for next, grew := 0, true; grew; {
		for ; next < len(r.functions); next++ {
			_ = r.guarded(func() { r.define(r.functions[next]) }) // the function keeps its error
		}
		grew = false
		for i := 0; i < len(r.dispatchers); i++ { //nolint:intrange // a case may add another
			grew = r.extend(r.dispatchers[i]) || grew
		}
	}
}
