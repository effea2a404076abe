//go:build !windows

package isl

import (
	"runtime"

	"github.com/ebitengine/purego"
)

const libraryFolder = "lib"

var libraryNames, systemPrefixes = func() (names, prefixes []string) {
	if runtime.GOOS == "darwin" {
		return []string{"libisl.23.dylib", "libisl.dylib"}, []string{"/opt/homebrew", "/usr/local", "/opt/local"}
	}
	return []string{"libisl.so", "libisl.so.23"}, nil
}()

func openLibrary(path string) (uintptr, error) {
	return purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
}

func findSymbol(library uintptr, name string) (uintptr, error) { return purego.Dlsym(library, name) }

// findFree returns the free that matches the library's malloc.
func findFree(library uintptr) (uintptr, error) { return purego.Dlsym(library, "free") }
