package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"loopbook/notebooks"
)

var (
	codeSpan    = regexp.MustCompile("(?ms)^```.*?^```|`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^):\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

// prose returns a page, or the Markdown cells of a notebook.
func prose(t *testing.T, path string) string {
	if filepath.Ext(path) != ".ipynb" {
		return readFile(t, path)
	}
	var text strings.Builder
	for _, cell := range readNotebook(t, path).Cells {
		if cell.Type == "markdown" {
			text.WriteString(string(cell.Source) + "\n")
		}
	}
	return text.String()
}

func anchors(page string) []string {
	var found []string
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		found = append(found, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return found
}

func TestLinksLeadSomewhere(t *testing.T) {
	elsewhere := t.TempDir()
	examples := value(notebooks.Write(elsewhere, false))(t)
	theirManual := value(filepath.Glob(filepath.Join(elsewhere, "docs", "*.md")))(t)
	for _, path := range slices.Concat(glob(t, "README.md"), glob(t, "docs/*.md"), glob(t, "notebooks/*.ipynb"), examples, theirManual) {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose(t, path), ""), -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchors(prose(t, target)), anchor) {
				t.Errorf("%s links to %s, which does not exist", path, match[1])
			}
		}
	}
}

func TestEveryPageAndNotebookIsListed(t *testing.T) {
	for pattern, index := range map[string]string{"docs/*.md": "README.md", "notebooks/*.ipynb": "notebooks/tour.ipynb"} {
		index = filepath.Join(root, index)
		for _, path := range glob(t, pattern) {
			if path != index && !strings.Contains(prose(t, index), filepath.Base(path)+")") {
				t.Errorf("%s does not link to %s", index, path)
			}
		}
	}
}
