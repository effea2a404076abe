package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopbook/internal/cfront"
	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/lib/loop"
)

// isProject reports whether a path stands for many files: it is a folder or a compile_commands.json.
func isProject(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() || strings.EqualFold(filepath.Ext(path), ".json")
}

// sourcesOf returns a project's files that a compiler would be given, each with its flags.
func sourcesOf(project string, flags []string) ([]cfront.Source, error) {
	sources, err := cfront.Sources([]string{project}, flags)
	headers := []string{".cuh", ".hpp", ".hh", ".hxx"}
	return slices.DeleteFunc(sources, func(source cfront.Source) bool { return slices.Contains(headers, filepath.Ext(source.File)) }), err
}

func readSource(ctx context.Context, source cfront.Source) (*ir.Unit, error) {
	if err := source.Load(); err != nil {
		return nil, err
	}
	return cfront.Read(ctx, source)
}

// readEntry returns the function called name in a file or a project. A file has a default for an empty name.
func readEntry(ctx context.Context, path, name string, flags []string) (*loop.Program, error) {
	switch {
	case isProject(path) && name == "":
		return nil, fmt.Errorf("%s stands for many files, so name a function with --kernel", path)
	case isProject(path):
		return findEntry(ctx, path, name, flags)
	case name == "":
		return loop.ReadFile(ctx, path, loop.Flags(flags...))
	}
	return loop.ReadFile(ctx, path, loop.Flags(flags...), loop.Entry(name))
}

// findEntry looks in the files that spell the name, and only then in the rest, whose headers may.
func findEntry(ctx context.Context, project, name string, flags []string) (*loop.Program, error) {
	sources, err := sourcesOf(project, flags)
	if err != nil {
		return nil, err
	}
	word, _, _ := strings.Cut(name, "<")
	word = word[strings.LastIndex(word, ":")+1:]
	var unread error
	for _, spelt := range []bool{true, false} {
		var found *ir.Program
		for _, source := range sources {
			if source.Load() != nil || strings.Contains(source.Text, word) != spelt {
				continue
			}
			p, err := entryIn(ctx, source, name)
			if _, placed := errors.AsType[*diag.Error](err); placed && spelt {
				unread = cmp.Or(unread, err)
			}
			if p != nil && found != nil && filepath.Clean(p.Entry().File) != filepath.Clean(found.Entry().File) {
				return nil, fmt.Errorf("both %s and %s define %s: give one of them in place of %s", found.Entry().File, p.Entry().File, name, project)
			}
			found = cmp.Or(found, p)
		}
		if found != nil {
			fmt.Fprintf(os.Stderr, "%s is read from %s\n", name, found.Unit().File)
			return (*loop.Program)(found), nil
		}
		if err := cmp.Or(context.Cause(ctx), unread); err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("none of the %d source files of %s defines %s", len(sources), project, name)
}

func entryIn(ctx context.Context, source cfront.Source, name string) (*ir.Program, error) {
	unit, err := cfront.Read(ctx, source)
	if err != nil {
		return nil, err
	}
	return unit.Find(name)
}
