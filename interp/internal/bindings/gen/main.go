// Command gen writes the generated half of package bindings: for each package that cells may import, a
// stub that describes its types and a table of its compiled symbols.
//
// It runs in the directory of package bindings, and does not import it, so it works when the old output
// no longer compiles.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

func main() {
	librariesOnly := flag.Bool("libs", false, "leave the standard library's bindings alone")
	check := flag.Bool("check", false, "write nothing, and fail if a file is out of date")
	extraDir := flag.String("with", "", "bind the packages that follow instead, and write the result to this `folder`")
	flag.Parse()
	var err error
	if *extraDir != "" {
		err = generateExtra(*extraDir, flag.Args())
	} else {
		err = run(*librariesOnly, *check)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "gen:", err)
		os.Exit(1)
	}
}

func run(librariesOnly, check bool) error {
	if !librariesOnly {
		if !strings.HasPrefix(runtime.Version(), "go1.26") {
			return errors.New("the standard bindings are those of Go 1.26, the oldest that must build them; use make generate")
		}
		if err := generate("std", standard, check); err != nil {
			return err
		}
	}
	libraries, err := findLibraries()
	if err != nil {
		return err
	}
	return generate("libs", libraries, check)
}

// generate brings the generated files of dir up to date with the packages at paths.
func generate(dir string, paths []string, check bool) error {
	loaded, err := load(paths, nil)
	if err != nil {
		return err
	}
	files := map[string][]byte{}
	for _, stub := range stubs(loaded) {
		if dir == "libs" && isBoundStandard(stub.pkg.Path()) {
			continue
		}
		files[filepath.Join(dir, "types", fileName(stub.pkg.Path())+".txt")] = stub.text()
	}
	for _, pkg := range loaded.roots {
		table, err := symbolTable(dir, pkg)
		if err != nil {
			return fmt.Errorf("symbols of %s: %w", pkg.Path(), err)
		}
		files[filepath.Join(dir, fileName(pkg.Path())+".gen.go")] = table
	}
	return synchronize(dir, files, check)
}

// fileName flattens an import path. Package bindings does the same to find a stub.
func fileName(path string) string { return strings.ReplaceAll(path, "/", "-") }

// synchronize makes files the only generated files of dir, touching just those that differ.
func synchronize(dir string, files map[string][]byte, check bool) error {
	for _, pattern := range []string{"*.gen.go", "types/*.txt"} {
		existing, err := filepath.Glob(filepath.Join(dir, pattern))
		if err != nil {
			return err
		}
		for _, name := range existing {
			if _, wanted := files[name]; !wanted {
				files[name] = nil
			}
		}
	}
	var failures []error
	for name, want := range files {
		have, err := os.ReadFile(name)
		switch {
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return err
		case bytes.Equal(have, want):
		case check:
			failures = append(failures, fmt.Errorf("%s is out of date: run go generate in interp/internal/bindings", name))
		case want == nil:
			failures = append(failures, os.Remove(name))
		default:
			failures = append(failures, os.WriteFile(name, want, 0o644))
		}
	}
	return errors.Join(failures...)
}
