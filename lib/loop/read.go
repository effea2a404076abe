package loop

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/cfront"
	"loopbook/internal/ir"
)

// A ReadOption changes how source is read.
type ReadOption func(*reading) error

type reading struct {
	source cfront.Source
	entry  string
	// whole says that the source is a file, whose last function is no more likely to be meant than another.
	whole bool
}

// Flags gives flags as a compiler takes them, such as -Idir, -Dname=value, -include file, -std=c++17
// or -arch=sm_80. A flag's value may be attached or be the next string.
func Flags(flags ...string) ReadOption {
	return func(r *reading) error { return r.source.AddFlags(flags...) }
}

// Declare replaces some of the declarations that a bare loop nest is assumed to have, as in
// "float A[n][n]; long n".
func Declare(declarations string) ReadOption {
	return func(r *reading) error {
		r.source.Declarations += declarations + ";"
		return nil
	}
}

// Entry chooses the function that the program starts from, which may be an instance of a template such
// as k<float, 128>. Without it that is the first kernel, or else the first function with a #pragma scop
// region, or else the last function other than main.
func Entry(name string) ReadOption {
	return func(r *reading) error {
		if r.entry = name; strings.Contains(name, "<") {
			r.source.Instances = append(r.source.Instances, name)
		}
		return nil
	}
}

// FileName sets the name under which messages refer to the source. Quoted includes are sought in its
// folder.
func FileName(name string) ReadOption {
	return func(r *reading) error {
		r.source.File = name
		return nil
	}
}

// As sets the language, whatever the file's name suggests.
func As(language Language) ReadOption {
	return func(r *reading) error {
		if language < C || language > CPP {
			return fmt.Errorf("%v is not a language: use loop.C, loop.CPP, loop.OpenCL, loop.CUDA or loop.HIP", language)
		}
		if r.source.Language, r.source.CPlusPlus = ir.Language(language), language == CPP; language == CPP {
			r.source.Language = ir.C
		}
		return nil
	}
}

// Parse reads a program from source text.
func Parse(ctx context.Context, language Language, source string, options ...ReadOption) (*Program, error) {
	r := reading{source: cfront.Source{File: "source", Text: source}}
	for _, option := range append([]ReadOption{As(language)}, options...) {
		if err := option(&r); err != nil {
			return nil, err
		}
	}
	unit, err := cfront.Read(ctx, r.source)
	if err != nil {
		return nil, err
	}
	return withEntry(unit, cmp.Or(r.entry, defaultEntry(unit, r.whole)))
}

// ReadFile reads a program from a file. Its ending gives the language: .cl is OpenCL C; .cu, .cuh
// and .asc are CUDA; .hip is HIP; .cpp, .cc, .cxx and .hpp are C++; and any other is C.
func ReadFile(ctx context.Context, path string, options ...ReadOption) (*Program, error) {
	source, err := cfront.Open(path)
	if err != nil {
		return nil, err
	}
	return Parse(ctx, languageOf(source.Language, source.CPlusPlus), source.Text, append([]ReadOption{FileName(path), wholeFile}, options...)...)
}

func wholeFile(r *reading) error {
	r.whole = true
	return nil
}

// defaultEntry counts the functions that could not be read too, so that a fault in the one that
// the user means is reported instead of another being chosen.
func defaultEntry(unit *ir.Unit, whole bool) string {
	type candidate struct {
		name       string
		rank, line int
	}
	var candidates []candidate
	add := func(name string, pos ir.Pos, kernel, hasRegion bool) {
		c := candidate{name: name, rank: 2, line: -pos.Line}
		switch {
		case kernel:
			c.rank, c.line = 0, pos.Line
		case hasRegion:
			c.rank, c.line = 1, pos.Line
		case name == "main":
			c.rank = 3
		}
		if pos.File != unit.File {
			c.rank += 4
		}
		candidates = append(candidates, c)
	}
	for _, f := range slices.Backward(unit.Funcs) {
		if !f.Library && !strings.Contains(f.Name, "operator") {
			add(f.Name, f.Pos, f.Kernel, ir.Contains(f.Body, func(block *ir.Block) bool { return block.Scop }))
		}
	}
	for _, f := range unit.Unread {
		if f.Launch {
			continue
		}
		if add(f.Name, f.Pos, f.Kernel, f.HasRegion); (f.Template || whole && !f.HasRegion) && !f.Kernel {
			candidates[len(candidates)-1].rank += 8
		}
	}
	if len(candidates) == 0 {
		return ""
	}
	return slices.MinFunc(candidates, func(a, b candidate) int { return cmp.Or(a.rank-b.rank, a.line-b.line) }).name
}

func withEntry(unit *ir.Unit, name string) (*Program, error) {
	entry, err := unit.Find(name)
	if err != nil {
		return nil, err
	}
	return (*Program)(entry), nil
}
