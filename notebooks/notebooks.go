// Package notebooks carries the example notebooks inside the program.
package notebooks

import (
	"bytes"
	"embed"
	"fmt"
	"os"
	"path/filepath"

	"loopbook/internal/files"
)

//go:embed *.ipynb
var embedded embed.FS

// Write puts the notebooks in dir and returns their paths. Unless overwrite is set, it writes
// nothing if one of them is already there with other contents.
func Write(dir string, overwrite bool) ([]string, error) {
	entries, err := embedded.ReadDir(".")
	if err != nil {
		return nil, err
	}
	paths, contents := make([]string, len(entries)), make([][]byte, len(entries))
	for i, entry := range entries {
		paths[i] = filepath.Join(dir, entry.Name())
		if contents[i], err = embedded.ReadFile(entry.Name()); err != nil {
			return nil, err
		}
		if existing, err := os.ReadFile(paths[i]); err == nil && !overwrite && !bytes.Equal(existing, contents[i]) {
			return nil, fmt.Errorf("%s differs from the example; choose another folder, or overwrite it with --force", paths[i])
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	for i, path := range paths {
		if err := files.Write(path, contents[i]); err != nil {
			return paths[:i], err
		}
	}
	return paths, nil
}
