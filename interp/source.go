package interp

import (
	"context"
	"fmt"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"loopbook/internal/ir"
	"loopbook/interp/internal/bindings"
	"loopbook/lib/display"
	"loopbook/lib/loop"
)

const sourceArgs = "NAME [-Dname=value] [-Idir] [-include file]"

// sourceMagic returns the magic that reads its cell as a program and binds that to a name.
func sourceMagic(name string, language loop.Language) magic {
	run := func(x *execution, ctx context.Context, s step) ([]any, error) {
		words, err := splitWords(s.args)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if len(words) == 0 || !token.IsIdentifier(words[0]) || words[0] == "_" {
			return nil, fmt.Errorf("%s wants a Go name for the program, as in %[1]s gemm, but got %q", name, s.args)
		}
		program, err := readProgram(ctx, language, s.body, words[0], loop.FileName(x.name), loop.Flags(words[1:]...))
		if err != nil {
			return nil, err
		}
		return remarks(program, words[0]), x.bindProgram(words[0], program)
	}
	return magic{name, sourceArgs, fmt.Sprintf("Read the cell as %v, and bind the program to NAME.", language), run}
}

// readProgram makes the function called name the entry, if the source has one. Otherwise name is the
// label of the program with the usual entry.
func readProgram(ctx context.Context, language loop.Language, source, name string, options ...loop.ReadOption) (*loop.Program, error) {
	program, err := loop.Parse(ctx, language, source, options...)
	if err != nil {
		// The fault may be in the usual entry, and that need not be the one that is wanted.
		if named, namedErr := loop.Parse(ctx, language, source, append(options, loop.Entry(name))...); namedErr == nil {
			return named, nil
		}
		return nil, err
	}
	unit := (*ir.Program)(program).Unit()
	isUnread := func(f ir.Unread) bool { return f.Name == name && !f.Template }
	if named, err := program.Func(name); err == nil || slices.ContainsFunc(unit.Unread, isUnread) {
		return named, err
	}
	return program.Named(name), nil
}

// remarks says what a user could not have told from the cell: which of several functions is the entry,
// and which could not be read.
func remarks(program *loop.Program, name string) []any {
	var parts []any
	tree := (*ir.Program)(program)
	if entry := tree.Entry().Name; entry != name && len(program.Funcs()) > 1 {
		parts = append(parts, display.Note(fmt.Sprintf("The entry is %s; %s.Func chooses another.", entry, name)))
	}
	if assumed := tree.Unit().Assumed; assumed != "" {
		parts = append(parts, display.Note("The loops were read with these declarations; put others above them to replace any: "+assumed))
	}
	for _, unread := range tree.Unit().Unread {
		parts = append(parts, display.Details(unread.Name+" could not be read", display.Source{Text: unread.Err.Error(), Language: "text"}))
	}
	if parts == nil {
		return nil
	}
	return []any{display.Stack(parts...)}
}

func (e *Evaluator) bindProgram(name string, program *loop.Program) error {
	pkg, err := bindings.Import("loopbook/lib/loop")
	if err != nil {
		return err
	}
	return e.session.Bind(name, program, types.NewPointer(pkg.Scope().Lookup("Program").Type()))
}

var (
	quoted = regexp.MustCompile(`"[^"]*"|'[^']*'`)
	word   = regexp.MustCompile(`(?:` + quoted.String() + `|[^\s"'])+`)
)

// splitWords splits a line at the spaces outside quotes, and drops the quotes. Unlike a shell it leaves
// backslashes alone, which Windows has in its paths.
func splitWords(line string) ([]string, error) {
	if strings.ContainsAny(quoted.ReplaceAllString(line, ""), `"'`) {
		return nil, fmt.Errorf("a quote is not closed in %s", line)
	}
	words := word.FindAllString(line, -1)
	for i := range words {
		words[i] = quoted.ReplaceAllStringFunc(words[i], func(text string) string { return text[1 : len(text)-1] })
	}
	return words, nil
}
