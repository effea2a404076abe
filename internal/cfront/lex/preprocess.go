package lex

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"modernc.org/cc/v4"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
)

// Input is what a compiler is given.
type Input struct {
	Dialect
	File, Text  string
	Predefined  string // the compiler's #define lines
	IncludeDirs []string
	Defines     []string
	Undefines   []string
	Includes    []string
	// Read returns the text of a header.
	Read func(name string) (string, error)
}

// Output is a preprocessed file.
type Output struct {
	// Tokens has the bundled declarations, then the user's from First on, and then one of the kind End.
	Tokens  []Token
	First   int
	Files   map[string]*File // the user's
	Macros  map[string]ir.Macro
	Missing []string // the headers that were not found, as the source names them
}

// Limits on the preprocessor.
const (
	MaxFileBytes     = 8 << 20
	maxTotalBytes    = 32 << 20
	maxIncludeDepth  = 100
	maxExpansionWork = 20_000_000
	maxTokens        = 3_000_000
)

// The names of the sources around the user's.
const (
	predefinedName = "<predefined>"
	preludeName    = "<prelude>"
	flagsName      = "<command line>"
	openingName    = "<opening>"
	closingName    = "<closing>"
)

type preprocessor struct {
	Input
	Output
	ctx      context.Context
	served   map[string]*servedFile
	notes    []note
	absolute map[string]bool // the headers that are named by an absolute path
	bytes    int

	includeDepth int
	included     map[string]bool // the files that said #pragma once
}

// Preprocess returns the tokens of input. It returns soon after ctx is done.
func Preprocess(ctx context.Context, input Input) (*Output, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	p := newPreprocessor(ctx, input)
	done := make(chan error, 1)
	go func() { done <- p.guarded(p.run) }() // cc cannot be interrupted, but its work is bounded
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case err := <-done:
		return &p.Output, err
	}
}

func newPreprocessor(ctx context.Context, input Input) *preprocessor {
	return &preprocessor{
		Input: input, Output: Output{Files: map[string]*File{}}, ctx: ctx,
		served: map[string]*servedFile{}, absolute: map[string]bool{},
	}
}

func (p *preprocessor) guarded(work func()) (err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case *diag.Error:
			err = fault
		default:
			err = &diag.Error{Pos: ir.Pos{File: p.File}, Message: fmt.Sprintf("the preprocessor cannot read this file: %v", fault)}
		}
	}()
	work()
	return nil
}

func (p *preprocessor) run() {
	main := p.add(p.File, p.File, p.Text, false, false)
	prelude := preludeOf(p.Dialect, p.Predefined)
	sources := []cc.Source{p.bundled(preludeName, prelude.directives), p.bundled(flagsName, p.flagLines())}
	for i, header := range p.Includes {
		// Naming the source after the header's folder makes the include find it, relative or absolute.
		name := fmt.Sprintf("%s/<include %d>", filepath.Dir(header), i)
		sources = append(sources, p.bundled(name, `#include "`+filepath.Base(header)+"\"\n"))
	}
	expanded, macros := p.expand(append(sources, cc.Source{Name: p.File, Value: main.text + "\n\n"}))
	p.First = len(prelude.tokens)
	p.Tokens = p.restore(append(make([]Token, 0, p.First+len(expanded)+len(expanded)/8), prelude.tokens...), expanded, main.File)
	p.keepMacros(macros)
}

func (p *preprocessor) flagLines() string {
	var lines strings.Builder
	for _, name := range p.Undefines {
		fmt.Fprintf(&lines, "#undef %s\n", strings.ReplaceAll(name, "\n", " "))
	}
	for _, definition := range p.Defines {
		name, value, ok := strings.Cut(strings.ReplaceAll(definition, "\n", " "), "=")
		if !ok {
			value = "1"
		}
		fmt.Fprintf(&lines, "#define %s %s\n", name, value)
	}
	return lines.String()
}

// expand runs cc's preprocessor. Only its parser gives tokens with their places, so the sources are
// passed as the operand of a __declspec, which may be any tokens whose parentheses balance.
func (p *preprocessor) expand(sources []cc.Source) ([]cc.Token, map[string]*cc.Macro) {
	predefined := p.Predefined + optionalMacros
	if p.CPlusPlus || p.Language == ir.OpenCL {
		predefined += "#define true " + trueSpelling + "\n"
	}
	sources = slices.Insert(sources, 0, p.bundled(predefinedName, predefined))
	tokens, macros, err := p.parse(sources, 0, 0)
	if tokens == nil && !strings.Contains(err.Error(), "expansion limit") {
		var depth parentheses
		if err = cc.Preprocess(p.config(), sources, &depth); err == nil {
			tokens, macros, err = p.parse(sources, -depth.lowest, depth.last-depth.lowest)
		}
	}
	if err != nil {
		diag.Raise(p.explain(err))
	}
	if len(tokens) > maxTokens {
		p.refuse(p.File, "the source has more than %d tokens after its macros are expanded", maxTokens)
	}
	return tokens, macros
}

func (p *preprocessor) parse(sources []cc.Source, opening, closing int) ([]cc.Token, map[string]*cc.Macro, error) {
	ast, err := cc.Parse(p.config(), slices.Concat(
		[]cc.Source{{Name: openingName, Value: "__declspec(" + strings.Repeat("(", opening) + "\n"}}, sources,
		[]cc.Source{{Name: closingName, Value: "#undef int\n;" + strings.Repeat(")", closing) + ") int __predefined_declarator;\n"}}))
	if err != nil {
		return nil, nil, err
	}
	if first := ast.TranslationUnit; first.TranslationUnit == nil && first.ExternalDeclaration.Declaration != nil {
		tokens := first.ExternalDeclaration.Declaration.DeclarationSpecifiers.StorageClassSpecifier.Declspecs
		if end := len(tokens) - closing - 1; end >= opening && tokens[end].Position().Filename == closingName {
			return tokens[opening:end], ast.Macros, nil
		}
	}
	return nil, nil, &diag.Error{Message: "the parentheses do not balance"}
}

// parentheses follows the depth of the preprocessor's output, which arrives one token to a write.
type parentheses struct{ last, lowest int }

func (d *parentheses) Write(token []byte) (int, error) {
	if len(token) > 0 && token[0] == '(' {
		d.last++
	} else if len(token) > 0 && token[0] == ')' {
		d.last--
	}
	d.lowest = min(d.lowest, d.last)
	return len(token), nil
}

func (p *preprocessor) config() *cc.Config {
	p.includeDepth, p.included = 0, map[string]bool{}
	dirs := slices.Concat(slices.DeleteFunc(slices.Clone(p.IncludeDirs), isVendorFolder), []string{bundledFolder, missingFolder})
	return &cc.Config{
		FS: p, FSOnly: true, PragmaHandler: p.pragma, ExpansionLimit: maxExpansionWork,
		IncludePaths: slices.Concat([]string{""}, dirs), SysIncludePaths: dirs,
		HasBuiltin: func(name string) bool { return builtin.Spelled(p.Language.Builtins(), name) != nil },
	}
}

func (p *preprocessor) refuse(file, format string, args ...any) {
	diag.Raise(&diag.Error{Pos: ir.Pos{File: file}, Message: fmt.Sprintf(format, args...)})
}

var placedMessage = regexp.MustCompile(`^(.*?):(\d+):(\d+): (.*)`)

// explain turns the first of cc's errors into one at its place in the user's text.
func (p *preprocessor) explain(err error) *diag.Error {
	first, _, _ := strings.Cut(err.Error(), "\n")
	match := placedMessage.FindStringSubmatch(first)
	if match == nil {
		return &diag.Error{Pos: ir.Pos{File: p.File}, Message: first}
	}
	message := strings.Replace(match[4], "internal error", "this condition cannot be read", 1)
	if strings.HasPrefix(message, "macro expansion limit") {
		message = fmt.Sprintf("macros expand to too much: the limit is %d steps", maxExpansionWork)
	}
	f := p.served[match[1]]
	if f == nil {
		return &diag.Error{Pos: ir.Pos{File: p.File}, Message: message}
	}
	line, _ := strconv.Atoi(match[2])
	col, _ := strconv.Atoi(match[3])
	if f.shift > 0 {
		line--
	}
	return f.errorAt(f.lineStarts[min(max(line, 1), len(f.lineStarts))-1]+col-1, message)
}

func (p *preprocessor) keepMacros(macros map[string]*cc.Macro) {
	p.Macros = make(map[string]ir.Macro, len(macros))
	for name, m := range macros {
		f, offset := p.locate(&m.Name)
		if !m.IsConst && (f == nil || !f.Bundled) || f == nil || name == "true" {
			continue
		}
		macro := ir.Macro{FunctionLike: m.IsFnLike, Builtin: f.Bundled && f.Name != flagsName}
		if !f.Bundled {
			macro.Pos = f.Pos(int(offset))
		}
		for _, param := range m.Params {
			macro.Params = append(macro.Params, param.SrcStr())
		}
		body := f.wordAt(offset) + 1
		end := f.lineEnd(body - 1)
		if m.IsFnLike {
			body = f.closing(body) + 1
		}
		for i := body; i < end; i++ {
			macro.Body = append(macro.Body, f.word(i))
		}
		macro.Text = f.phrase(body, end)
		p.Macros[name] = macro
	}
}
