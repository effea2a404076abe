package files

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOutputIsSavedLikeItsSource(t *testing.T) {
	for original, want := range map[string]string{"a\nb\n": "x\ny\n", "a\r\nb": "x\r\ny\r\n", "\ufeffa\r\n": "\ufeffx\r\ny\r\n"} {
		path := filepath.Join(t.TempDir(), "f.c")
		if err := os.WriteFile(path, []byte(original), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := string(SavedLike(path, "x\ny\n")); got != want {
			t.Errorf("like %q: got %q, want %q", original, got, want)
		}
	}
}
