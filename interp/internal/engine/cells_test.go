package engine_test

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

// TestNotebooks runs each archive in testdata as a notebook. A section named "cell" is run, and "interrupt" is run and
// interrupted. The sections "printed", "shown" and "failure" that follow say what it gives, which is otherwise nothing.
// A failure that ends with "..." need only start that way. A section named "reset" starts a new session.
func TestNotebooks(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar") // the pattern is valid
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if strings.Contains(path, "recursion") { // it fills the stack, which takes seconds
				skipIfShort(t)
				newNotebook(t).runArchive(t, archive)
			} else {
				inEachTier(t, func(t *testing.T, n *notebook) { n.runArchive(t, archive) })
			}
		})
	}
}

func (n *notebook) runArchive(t *testing.T, archive *txtar.Archive) {
	for i, section := range archive.Files {
		run := map[string]func(testing.TB, string) outcome{"cell": n.run, "interrupt": n.interrupt}[section.Name]
		if section.Name == "reset" {
			n.restart()
		}
		if run == nil {
			continue
		}
		got, want := run(t, string(section.Data)), expectation(archive.Files[i+1:])
		if start, isPrefix := strings.CutSuffix(want.failure, "..."); isPrefix && strings.HasPrefix(got.failure, start) {
			got.failure = want.failure
		}
		if got != want {
			t.Errorf("%s-- printed --\n%s-- shown --\n%s\n-- failure --\n%s\nwant %q", section.Data, got.printed, got.shown, got.failure, want)
		}
	}
}

func expectation(sections []txtar.File) (want outcome) {
	for _, section := range sections {
		switch text := string(section.Data); section.Name {
		case "printed":
			want.printed = text
		case "shown":
			want.shown = strings.TrimSpace(text)
		case "failure":
			want.failure = strings.TrimSpace(text)
		default:
			return want
		}
	}
	return want
}
