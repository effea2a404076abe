package files_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"loopbook/internal/files"
)

func TestTextIsTheSameHoweverItWasSaved(t *testing.T) {
	for _, saved := range []string{"a中", "\ufeffa中", "\xff\xfea\x00\x2d\x4e", "\xfe\xff\x00a\x4e\x2d"} {
		if got := files.Text(saved); got != "a中" {
			t.Errorf("Text(%q) = %q", saved, got)
		}
	}
}

func TestWriteKeepsLinksAndPermissions(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	if err := errors.Join(os.WriteFile(target, []byte("old"), 0o640), os.Symlink(target, link), files.Write(link, []byte("new"))); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(target)
	info, _ := os.Stat(target)
	entries, _ := os.ReadDir(dir)
	if string(text) != "new" || info.Mode().Perm() != 0o640 || len(entries) != 2 {
		t.Errorf("the target holds %q with the mode %v, in a folder of %v", text, info.Mode(), entries)
	}
}
