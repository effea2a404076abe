package isl

import (
	"path/filepath"

	"golang.org/x/sys/windows"
)

const libraryFolder = `Library\bin`

var (
	libraryNames   = []string{"isl.dll", "isl-23.dll", "libisl-23.dll"}
	systemPrefixes []string
)

func openLibrary(path string) (uintptr, error) {
	var flags uintptr
	if filepath.IsAbs(path) {
		flags = windows.LOAD_WITH_ALTERED_SEARCH_PATH // GMP lies beside it
	}
	handle, err := windows.LoadLibraryEx(path, 0, flags)
	return uintptr(handle), err
}

func findSymbol(library uintptr, name string) (uintptr, error) {
	return windows.GetProcAddress(windows.Handle(library), name)
}

// findFree returns the free of the universal C runtime, which conda's and MSYS2's UCRT builds use.
func findFree(uintptr) (uintptr, error) {
	free := windows.NewLazySystemDLL("ucrtbase.dll").NewProc("free")
	if err := free.Find(); err != nil {
		return 0, err
	}
	return free.Addr(), nil
}
