// Package notebooks carries the example notebooks inside the program.
package notebooks

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"loopbook/docs"
	"loopbook/internal/files"
)

//go:embed *.ipynb
var embedded embed.FS

// Write puts the notebooks in dir, and the manual that they link to in its folder docs. It returns the notebooks'
// paths. Unless overwrite is set, it writes nothing if one of the files is already there with other contents.
func Write(dir string, overwrite bool) ([]string, error) {
	contents := map[string][]byte{}
	if err := errors.Join(
		collect(contents, embedded, dir, "](../docs/", "](docs/"),
		collect(contents, docs.Pages, filepath.Join(dir, "docs"), "](../notebooks/", "](../"),
	); err != nil {
		return nil, err
	}
	paths := slices.Sorted(maps.Keys(contents))
	for _, path := range paths {
		if existing, err := os.ReadFile(path); err == nil && !overwrite && !bytes.Equal(existing, contents[path]) {
			return nil, fmt.Errorf("%s differs from the example; choose another folder, or overwrite it with --force", path)
		}
	}
	if err := os.MkdirAll(filepath.Join(dir, "docs"), 0o777); err != nil {
		return nil, err
	}
	var written []string
	for _, path := range paths {
		if err := files.Write(path, contents[path]); err != nil {
			return written, err
		}
		if filepath.Ext(path) == ".ipynb" {
			written = append(written, path)
		}
	}
	return written, nil
}

// collect adds files to contents under their paths in dir, with their links changed to suit that place.
func collect(contents map[string][]byte, from embed.FS, dir, oldLink, newLink string) error {
	entries, err := from.ReadDir(".")
	for i := 0; err == nil && i < len(entries); i++ {
		var text []byte
		text, err = from.ReadFile(entries[i].Name())
		contents[filepath.Join(dir, entries[i].Name())] = bytes.ReplaceAll(text, []byte(oldLink), []byte(newLink))
	}
	return err
}
