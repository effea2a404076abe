// Package files turns what people saved into text, and replaces files whole or not at all.
package files

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decoded returns the text of saved in UTF-8, without a byte order mark.
func Decoded(saved io.Reader) io.Reader {
	return transform.NewReader(saved, unicode.BOMOverride(transform.Nop))
}

// Text is [Decoded] for what is in memory already.
func Text[Saved string | []byte](saved Saved) string {
	text, _ := io.ReadAll(Decoded(bytes.NewReader([]byte(saved)))) // bad bytes are replaced, not refused
	return string(text)
}

// Write replaces the file at path, or leaves it as it was. The file keeps its permissions, and a
// symbolic link keeps pointing to it.
func Write(path string, data []byte) error {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() { // a device or a pipe has no contents to lose
		return os.WriteFile(path, data, 0o666)
	}
	isNew := err != nil
	// Opening tests the right to write, and gives a new file the permissions that the user's mask allows.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	file.Close()
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	if err := atomic.WriteFile(target, bytes.NewReader(data)); err != nil {
		if isNew {
			os.Remove(target)
		}
		return fmt.Errorf("%s was not written: %w", path, err)
	}
	return nil
}
