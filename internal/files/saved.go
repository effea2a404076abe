package files

import (
	"os"
	"strings"
)

// SavedLike gives text the byte order mark and the line ends of a file, so that only new lines differ from it.
func SavedLike(path, text string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // a pipe can be read only once
		return []byte(text)
	}
	original, _ := os.ReadFile(path)
	if first, _, _ := strings.Cut(Text(original), "\n"); strings.HasSuffix(first, "\r") {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", "\r\n")
	}
	if mark := "\ufeff"; strings.HasPrefix(string(original), mark) {
		text = mark + strings.TrimPrefix(text, mark)
	}
	return []byte(text)
}
