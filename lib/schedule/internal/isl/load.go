package isl

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/ebitengine/purego"
)

// PathVariable names the environment variable that gives the path of libisl.
const PathVariable = "LOOPBOOK_ISL"

// newestSymbol is a function of isl 0.25, the oldest release that is supported.
const newestSymbol = "isl_ast_node_if_has_else_node"

// Library describes the libisl that is loaded.
type Library struct {
	Path    string
	Version string // such as "isl-0.27-GMP"

	handle  uintptr
	free    uintptr
	symbols *sync.Map
}

var (
	loading sync.Mutex
	loaded  *Library
)

// Load finds and loads libisl, once. It uses the file that [PathVariable] names if that is set.
// Otherwise it prefers a conda environment's, which is newer and faster, to the system's. A
// failure is not remembered, so a library installed later is found without a restart.
func Load() (*Library, error) {
	loading.Lock()
	defer loading.Unlock()
	if loaded == nil {
		library, err := find()
		if err != nil {
			return nil, err
		}
		loaded = library
	}
	return loaded, nil
}

func find() (*Library, error) {
	if path := os.Getenv(PathVariable); path != "" {
		library, err := open(path)
		if err != nil {
			return nil, fmt.Errorf("%s names %s, which does not load as libisl: %w", PathVariable, path, err)
		}
		return library, nil
	}
	var last error
	for _, path := range candidates() {
		library, err := open(path)
		if err == nil {
			return library, nil
		}
		last = err
	}
	return nil, fmt.Errorf("scheduling needs libisl 0.25 or later, and none loads (%w)\n"+
		"Install it with `conda install -c conda-forge isl`, `apt install libisl23` or `brew install isl`, or set %s to its path",
		last, PathVariable)
}

// candidates lists the files in the likely prefixes, and then the bare names for the system's loader.
func candidates() []string {
	var paths []string
	for _, prefix := range prefixes() {
		for _, name := range libraryNames {
			path := filepath.Join(prefix, libraryFolder, name)
			if _, err := os.Stat(path); err == nil {
				paths = append(paths, path)
			}
		}
	}
	return append(paths, libraryNames...)
}

// prefixes lists the environments that may hold a libisl: Jupyter's, the active one, the one that
// loopbook is installed in, and those in the .tools folder of the checkout that it was built in.
func prefixes() []string {
	var found []string
	if jupyter, err := exec.LookPath("jupyter"); err == nil {
		found = append(found, prefixOf(jupyter))
	}
	if active := os.Getenv("CONDA_PREFIX"); active != "" {
		found = append(found, active)
	}
	if self, err := os.Executable(); err == nil {
		checkout := prefixOf(self)
		tools, _ := os.ReadDir(filepath.Join(checkout, ".tools")) // most installations have none
		for _, tool := range tools {
			found = append(found, filepath.Join(checkout, ".tools", tool.Name()))
		}
		found = append(found, checkout)
	}
	return append(found, systemPrefixes...)
}

// prefixOf returns the folder above the one that holds program.
func prefixOf(program string) string {
	if resolved, err := filepath.EvalSymlinks(program); err == nil {
		program = resolved
	}
	return filepath.Dir(filepath.Dir(program))
}

func open(path string) (*Library, error) {
	handle, err := openLibrary(path)
	if err != nil {
		return nil, err
	}
	if _, err := findSymbol(handle, newestSymbol); err != nil {
		return nil, errors.New(path + " is not isl, or is too old")
	}
	library := &Library{Path: path, handle: handle, symbols: new(sync.Map)}
	if library.free, err = findFree(handle); err != nil {
		return nil, err
	}
	library.Version = strings.TrimSpace(goString(library.call("version")))
	return library, nil
}

// call calls the function isl_name.
//
//go:uintptrescapes
func (l *Library) call(name string, args ...uintptr) uintptr {
	address, known := l.symbols.Load(name)
	if !known {
		found, err := findSymbol(l.handle, "isl_"+name)
		if err != nil {
			panic(failure{fmt.Errorf("%s lacks isl_%s: install isl 0.25 or later", l.Path, name)})
		}
		address = found
		l.symbols.Store(name, address)
	}
	result, _, _ := purego.SyscallN(address.(uintptr), args...)
	return result
}
