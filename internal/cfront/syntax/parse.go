package syntax

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
)

// Source is a file with the flags of a C compiler.
type Source struct {
	Language    ir.Language
	File        string // the name in positions; quoted includes are sought beside it
	Text        string
	IncludeDirs []string // -I
	Defines     []string // -D, each NAME or NAME=VALUE
	Includes    []string // -include
}

// Tree is a parsed translation unit.
type Tree struct {
	// Unit has the sources and the functions that were set aside, and nothing else yet.
	Unit         *ir.Unit
	Declarations []*cc.ExternalDeclaration
	// Skipped says, by name, why a function or type is not among the declarations.
	Skipped map[string]error
	// Partial says that functions of headers were left out as unused.
	Partial bool

	files map[string]*file
	packs []packing
}

// Pos returns where a token stands in the source as written. It is zero in the prelude.
func (t *Tree) Pos(token *cc.Token) ir.Pos {
	position := token.Position()
	return t.place(position.Filename, position.Line, position.Column)
}

// AddUnread lists in the unit a function that could not be read, by the place of its name.
func (t *Tree) AddUnread(pos ir.Pos, name string, kernel bool, why error) {
	unread := ir.Unread{Pos: pos, Name: name, Kernel: kernel, Err: why}
	if f := t.files[pos.File]; f != nil {
		if it := f.itemAt(f.offset(pos)); it != nil {
			for i := it.first; i <= it.last; i++ {
				unread.HasRegion = unread.HasRegion || f.tokens.matches(i, "#", "pragma", "scop")
			}
		}
	}
	t.Unit.Unread = append(t.Unit.Unread, unread)
}

func (t *Tree) place(name string, line, col int) ir.Pos {
	f := t.files[filepath.ToSlash(name)]
	if f == nil {
		return ir.Pos{}
	}
	if f.name != t.Unit.File {
		line-- // a header is served after one more line
	}
	return f.original(max(line, 1), col)
}

const (
	maxIncludeDepth = 100
	// maxSetAside bounds how often a file is parsed again without one more function.
	maxSetAside = 200

	enterPragma = "loopbook enter"
	leavePragma = "loopbook leave"

	// The names of the sources around the user's.
	flagsName   = "<command line>"
	trailerName = "<end>"
)

// PreludeName is the file name of the tokens that the language has before any source.
const PreludeName = "<predefined>"

type parser struct {
	Source
	*Tree
	whole bool
	order []*file
	bytes int
	cache *cc.SourceCache

	includeDepth int
	included     map[string]bool // the files that said #pragma once
}

// abort is the panic that gets an error out of the preprocessor, which would otherwise go on.
type abort struct{ err error }

// Parse reads source and its headers. Unless whole is set it may leave out functions of headers that
// seem unused. It returns soon after ctx is done.
func Parse(ctx context.Context, source Source, whole bool) (*Tree, error) {
	unit := &ir.Unit{Language: source.Language, File: filepath.ToSlash(source.File), Sources: map[string]string{}}
	tree := &Tree{Unit: unit, Skipped: map[string]error{}, files: map[string]*file{}}
	p := &parser{Source: source, Tree: tree, whole: whole, cache: &cc.SourceCache{}}
	done := make(chan error, 1)
	go func() { done <- p.run(ctx) }()
	select {
	case <-ctx.Done():
		return &Tree{}, context.Cause(ctx)
	case err := <-done:
		return tree, err
	}
}

func (p *parser) run(ctx context.Context) (err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case abort:
			err = fault.err
		default:
			err = &diag.Error{Pos: ir.Pos{File: p.Unit.File}, Message: fmt.Sprintf("the C parser cannot read this file: %v", fault)}
		}
	}()
	if _, err := p.add(p.Unit.File, p.Text); err != nil {
		return err
	}
	if err := p.checkExpansion(ctx); err != nil {
		return err
	}
	if p.wake() {
		if err := p.checkExpansion(ctx); err != nil {
			return err
		}
	}
	for failures := 0; ctx.Err() == nil; failures++ {
		ast, err := cc.Parse(p.config(), p.sources())
		if err == nil {
			p.finish(ast)
			return nil
		}
		if fault := p.explain(err); failures == maxSetAside || !p.setAside(fault) {
			return fault
		}
	}
	return context.Cause(ctx)
}

func (p *parser) config() *cc.Config {
	p.includeDepth, p.included, p.packs = 0, map[string]bool{}, nil
	return &cc.Config{
		FS: p, FSOnly: true, SourceCache: p.cache, PragmaHandler: p.pragma,
		IncludePaths:    slices.Concat([]string{""}, p.IncludeDirs, []string{lastQuoted}),
		SysIncludePaths: slices.Concat(p.IncludeDirs, []string{lastSystem}),
		HasBuiltin:      func(string) bool { return false },
	}
}

func (p *parser) sources() []cc.Source {
	var flags strings.Builder
	for _, definition := range p.Defines {
		name, value, ok := strings.Cut(definition, "=")
		if !ok {
			value = "1"
		}
		fmt.Fprintf(&flags, "#define %s %s\n", name, strings.ReplaceAll(value, "\n", " "))
	}
	sources := []cc.Source{{Name: PreludeName, Value: prelude(p.Language)}, {Name: flagsName, Value: flags.String()}}
	for i, header := range p.Includes {
		// Naming the source after the header's folder makes the include find it, relative or absolute.
		name := fmt.Sprintf("%s/<include %d>", filepath.Dir(header), i)
		sources = append(sources, cc.Source{Name: name, Value: `#include "` + filepath.Base(header) + "\"\n"})
	}
	// The parser never recovers from a file that ends inside a declarator, so none does.
	return append(sources, cc.Source{Name: p.Unit.File, Value: p.files[p.Unit.File].edited() + "\n"},
		cc.Source{Name: trailerName, Value: "int __loopbook_end;\n"})
}

func (p *parser) pragma(words []cc.Token) error {
	if len(words) == 0 {
		return nil
	}
	text, pos := words[0].SrcStr(), p.Pos(&words[0])
	if text == "loopbook" && len(words) > 1 {
		text += " " + words[1].SrcStr()
	}
	switch text {
	case enterPragma:
		if p.included[pos.File] {
			return cc.SkipSource
		}
		p.requireUnpacked()
		if p.includeDepth++; p.includeDepth > maxIncludeDepth {
			panic(abort{&diag.Error{Pos: ir.Pos{File: pos.File}, Hint: "Give the header an include guard or #pragma once.",
				Message: fmt.Sprintf("includes are nested more than %d deep", maxIncludeDepth)}})
		}
	case leavePragma:
		p.requireUnpacked()
		p.includeDepth--
	case "once":
		p.included[pos.File] = true
	case "pack":
		p.pack(pos, words)
	}
	return nil
}

// setAside drops the function that holds fault, or in C++ any declaration, and reports whether it did.
func (p *parser) setAside(fault *diag.Error) bool {
	f := p.files[fault.File]
	if f == nil {
		return false
	}
	it := f.itemAt(f.offset(fault.Pos))
	if it == nil || it.setAside || !it.function && p.Language < ir.CUDA || it.function && f.tokens[it.last].text != "}" {
		return false
	}
	it.setAside = true
	p.noteSkipped(f, it, fault)
	return true
}

func (p *parser) noteSkipped(f *file, it *item, why error) {
	name := f.tokens.at(it.body - 1)
	if it.function {
		name = f.tokens[it.name]
	}
	if !name.isWord() || p.Skipped[name.text] != nil {
		return
	}
	p.Skipped[name.text] = why
	kernel := p.Language != ir.C && f.headHas(it, func(word string) bool { return slices.Contains(kernelWords, word) })
	if it.function && (kernel || f.name == p.Unit.File && (p.Language < ir.CUDA || f.headHas(it, marksDevice))) {
		p.AddUnread(f.pos(name.start), name.text, kernel, why)
	}
}

// ErrHost is why a function of a CUDA file that only the host runs is skipped.
var ErrHost = errors.New("it is a host function; mark it __device__ to call it from a kernel")

func (p *parser) keepMacros(ast *cc.AST) {
	texts := func(tokens []cc.Token) (texts []string) {
		for _, token := range tokens {
			if text := strings.TrimSpace(token.SrcStr()); text != "" {
				texts = append(texts, text)
			}
		}
		return texts
	}
	p.Unit.Macros = map[string]ir.Macro{}
	for name, m := range ast.Macros {
		if pos := p.Pos(&m.Name); m.IsConst && (pos != ir.Pos{} || m.Position().Filename == flagsName) {
			p.Unit.Macros[name] = ir.Macro{Pos: pos, FunctionLike: m.IsFnLike, Params: texts(m.Params), Body: texts(m.ReplacementList())}
		}
	}
}

func (p *parser) finish(ast *cc.AST) {
	p.keepMacros(ast)
	for list := ast.TranslationUnit; list != nil; list = list.TranslationUnit {
		p.Declarations = append(p.Declarations, list.ExternalDeclaration)
	}
	for _, f := range p.order {
		for _, it := range f.items {
			first := f.tokens[it.first]
			switch {
			case !it.setAside:
			case f.isHostFunction(it):
				p.noteSkipped(f, it, ErrHost)
			case first.text == "template":
				p.noteSkipped(f, it, p.Unit.Errorf(f.pos(first.start), "C++ templates are not supported").
					WithHint("Write out the instance that you use, with a typedef or #define for each parameter."))
			case first.text == "class":
				p.noteSkipped(f, it, p.Unit.Errorf(f.pos(first.start), "C++ classes are not supported"))
			}
		}
	}
}
