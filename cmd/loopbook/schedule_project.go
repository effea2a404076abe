package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopbook/internal/cfront"
	"loopbook/internal/files"
	"loopbook/internal/ir"
	"loopbook/lib/loop"
)

// A rewriter returns the new text of a program's file, in which it changes only these functions, or else all.
type rewriter func(p *loop.Program, functions []string) ([]byte, error)

// scheduleProject rewrites each C and C++ file of a project, and writes those that change under the output
// folder. A file that fails is reported, and the others are still done.
func (c *scheduleCommand) scheduleProject(ctx context.Context, flags []string, rewrite rewriter) error {
	if c.Output == "" {
		return fmt.Errorf("%s stands for many files, so give a folder for the new ones with -o", c.Source)
	}
	sources, err := sourcesOf(c.Source, flags)
	if err != nil {
		return err
	}
	sources = slices.DeleteFunc(sources, func(source cfront.Source) bool { return source.Language != ir.C })
	root, written, failed, missing := c.rootOf(sources), 0, 0, slices.Clone(c.Functions)
	for i, source := range sources {
		if slices.ContainsFunc(sources[:i], func(earlier cfront.Source) bool { return earlier.File == source.File }) {
			continue // the new code tests the macros that other flags could change
		}
		text, err := c.rewriteSource(ctx, source, rewrite, &missing)
		if err == nil && text != nil {
			err = c.writeUnder(root, source.File, text)
		}
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			fmt.Fprintf(os.Stderr, "%s was not rewritten: %v\n", source.File, err)
			failed++
		case text != nil:
			written++
		}
	}
	fmt.Fprintf(os.Stderr, "%d of %d files changed, and were written under %s\n", written, len(sources), c.Output)
	switch {
	case failed > 0:
		return fmt.Errorf("%d of the files could not be rewritten", failed)
	case len(missing) > 0:
		return fmt.Errorf("no file of %s defines %s", c.Source, strings.Join(missing, ", "))
	}
	return nil
}

// rewriteSource returns nil if the file stays as it is. It takes the functions that it finds out of missing.
func (c *scheduleCommand) rewriteSource(ctx context.Context, source cfront.Source, rewrite rewriter, missing *[]string) ([]byte, error) {
	unit, err := readSource(ctx, source)
	if err != nil {
		return nil, err
	}
	defined := slices.DeleteFunc(slices.Clone(c.Functions), func(name string) bool {
		return unit.Func(name) == nil && !slices.ContainsFunc(unit.Unread, func(f ir.Unread) bool { return f.Name == name })
	})
	*missing = slices.DeleteFunc(*missing, func(name string) bool { return slices.Contains(defined, name) })
	first := slices.IndexFunc(unit.Funcs, func(f *ir.Func) bool { return !f.Library })
	switch {
	case len(defined) == 0 && len(c.Functions) > 0, first < 0 && len(unit.Unread) == 0:
		return nil, nil
	case first < 0:
		return nil, unit.Unread[0].Err
	}
	text, err := rewrite((*loop.Program)(ir.NewProgram(unit, unit.Funcs[first])), defined)
	if err != nil || strings.ReplaceAll(files.Text(text), "\r\n", "\n") == unit.Sources[unit.File] {
		return nil, err
	}
	return text, nil
}

// rootOf returns the folder that the new files' paths count from: the project's, or else the one that holds them all.
func (c *scheduleCommand) rootOf(sources []cfront.Source) string {
	root, _ := filepath.Abs(c.Source)
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		root = filepath.Dir(root)
	}
	for _, source := range sources {
		for !filepath.IsLocal(relative(root, source.File)) && root != filepath.Dir(root) {
			root = filepath.Dir(root)
		}
	}
	return root
}

func relative(root, path string) string {
	whole, _ := filepath.Abs(path)
	within, _ := filepath.Rel(root, whole)
	return within
}

func (c *scheduleCommand) writeUnder(root, source string, text []byte) error {
	ending := filepath.Ext(source)
	path := filepath.Join(c.Output, strings.TrimSuffix(relative(root, source), ending)) + cmp.Or(map[string]string{"cuda": ".cu", "hip": ".hip"}[c.Emit], ending)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return files.Write(path, text)
}
