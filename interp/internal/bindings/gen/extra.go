package main

import (
	"encoding/json"
	"fmt"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// generateExtra binds further packages, without a change to the checkout. It writes to the absolute path dir
// a go.mod that requires them, their bindings, and an overlay.json that puts those in package extra.
// A package may have an @version.
func generateExtra(dir string, wanted []string) error {
	paths, err := requireInCopy(dir, wanted)
	if err != nil {
		return err
	}
	libraries, err := findLibraries()
	if err != nil {
		return err
	}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		return path == "unsafe" || isBoundStandard(path) || slices.Contains(libraries, path)
	})
	// With all the roots, a package that cells cannot import gets a stub that serves the other bindings too.
	loaded, err := load(slices.Concat(paths, standard, libraries), paths)
	if err != nil {
		return err
	}
	files := map[string][]byte{}
	for _, stub := range stubs(loaded) {
		if path := stub.pkg.Path(); !isBoundStandard(path) && !strings.HasPrefix(path, module+"/") {
			files[filepath.Join("types", fileName(path)+".txt")] = stub.text()
		}
	}
	for _, pkg := range loaded.roots[:len(paths)] {
		if files[fileName(pkg.Path())+".gen.go"], err = symbolTable("extra", pkg); err != nil {
			return fmt.Errorf("symbols of %s: %w", pkg.Path(), err)
		}
		reportLeftOut(pkg)
	}
	return writeOverlay(dir, files)
}

// requireInCopy makes later go commands use a copy of go.mod in dir, adds to that the modules of the wanted
// packages, and returns their paths.
func requireInCopy(dir string, wanted []string) (paths []string, err error) {
	if err := os.MkdirAll(filepath.Join(dir, "types"), 0o777); err != nil {
		return nil, err
	}
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(filepath.Join(moduleRoot, name))
		if err != nil {
			return nil, err
		}
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o666); err != nil {
			return nil, err
		}
	}
	modFile = filepath.Join(dir, "go.mod")
	var patterns []string
	for _, request := range wanted {
		pattern, _, hasVersion := strings.Cut(request, "@")
		patterns = append(patterns, pattern)
		// Asking for a package that is there already would upgrade its module.
		if hasVersion || exec.Command("go", "list", "-deps", "-modfile", modFile, "--", pattern).Run() != nil {
			get := exec.Command("go", "get", "-modfile", modFile, "--", request)
			if get.Stderr = os.Stderr; get.Run() != nil {
				return nil, fmt.Errorf("cannot get %s", request)
			}
		}
	}
	if paths, err = importable(patterns...); err == nil && len(paths) == 0 {
		err = fmt.Errorf("%s has no package that can be imported", strings.Join(wanted, " "))
	}
	return paths, err
}

func reportLeftOut(pkg *types.Package) {
	bound := exported(pkg)
	names := slices.DeleteFunc(pkg.Scope().Names(), func(name string) bool {
		obj := pkg.Scope().Lookup(name)
		return !obj.Exported() || slices.Contains(bound, obj)
	})
	if len(names) > 0 {
		fmt.Fprintf(os.Stderr, "%s: cells cannot use what is generic: %s\n", pkg.Path(), strings.Join(names, ", "))
	}
}

func writeOverlay(dir string, files map[string][]byte) error {
	replaced := map[string]string{}
	for name, text := range files {
		target, err := filepath.Abs(filepath.Join("extra", name))
		if err != nil {
			return err
		}
		replaced[target] = filepath.Join(dir, name)
		if err := os.WriteFile(replaced[target], text, 0o666); err != nil {
			return err
		}
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replaced})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o666)
}
