package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"loopbook/internal/testtool"
)

var figureMarkup = regexp.MustCompile(`<img |<svg |!\[`)

// TestNotebooks runs each example as a user of a release archive would.
func TestNotebooks(t *testing.T) {
	t.Parallel()
	for _, path := range glob(t, "notebooks/*.ipynb") {
		name := filepath.Base(path)
		t.Run(strings.TrimSuffix(name, ".ipynb"), func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t)
			w.run(programPath(), "examples", ".")
			checkCommitted(t, readNotebook(t, path), w.execute(name))
		})
	}
}

func TestExportsKeepFigures(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.run(programPath(), "examples", ".")
	var names []string
	for _, path := range glob(t, "notebooks/*.ipynb") {
		names = append(names, filepath.Base(path))
	}
	for format, extension := range map[string]string{"html": ".html", "markdown": ".md"} {
		w.run("jupyter", append([]string{"nbconvert", "--to", format}, names...)...)
		for _, name := range names {
			export, want := strings.TrimSuffix(name, ".ipynb")+extension, readNotebook(t, w.path(name)).figures()
			if got := len(figureMarkup.FindAllString(w.read(export), -1)); got < want {
				t.Errorf("%s has %d of %d figures", export, got, want)
			}
		}
	}
}

// checkCommitted compares the kinds of output only, since timings and the host's caches vary.
func checkCommitted(t *testing.T, committed, executed notebook) {
	if name := committed.Metadata.Kernelspec.Name; name != "loopbook" {
		t.Errorf("the notebook's kernel is %q", name)
	}
	for i, cell := range committed.Cells {
		if cell.Type != "code" {
			continue
		}
		if cell.Count == nil || (len(cell.Outputs) == 0) != (len(executed.Cells[i].Outputs) == 0) {
			t.Errorf("the saved output of this cell is stale; run `make notebooks`:\n%s", cell.Source)
		}
	}
}

// goBlock matches a block of Go in Markdown. "```go fails" marks a cell that shows a refusal.
var goBlock = regexp.MustCompile("(?ms)^```go( fails)?\r?\n(.*?)\r?\n```")

// TestManual runs the Go blocks of each page as the cells of one notebook.
func TestManual(t *testing.T) {
	t.Parallel()
	for _, path := range append(glob(t, "README.md"), glob(t, "docs/*.md")...) {
		var cells []code
		for _, block := range goBlock.FindAllStringSubmatch(readFile(t, path), -1) {
			cell := code{source: block[2]}
			if block[1] != "" {
				cell.tag = "raises-exception"
			}
			cells = append(cells, cell)
		}
		if len(cells) == 0 {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t)
			w.writeNotebook("page.ipynb", cells...)
			for i, cell := range w.execute("page.ipynb").Cells {
				failed := len(cell.Outputs) > 0 && cell.Outputs[len(cell.Outputs)-1].Type == "error"
				if cells[i].tag != "" && !failed {
					t.Errorf("this block should fail:\n%s", cell.Source)
				}
			}
		})
	}
}

func TestFailedCellFailsNbconvert(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.writeNotebook("budget.ipynb", code{source: "misses := 7"}, code{source: `if misses > 5 { panic("over" + " budget") }`})
	output, err := w.command("jupyter", executeArgs("budget.ipynb")...).CombinedOutput()
	if err == nil || !strings.Contains(string(output), "over budget") {
		t.Errorf("got %v, want a failure that gives the cause:\n%s", err, output)
	}
}

func TestPapermillSetsParameters(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.writeNotebook("in.ipynb",
		code{source: "n := 1\nscale := 1.0\nlabel := \"\"\nfast := false", tag: "parameters"},
		code{source: "import \"fmt\"\nfmt.Println(2*n, scale, label, fast)"},
	)
	w.run("papermill", "--language", "python", "in.ipynb", "out.ipynb",
		"-p", "n", "21", "-p", "scale", "0.5", "-p", "label", `a "b" 中`, "-p", "fast", "True")
	cells := readNotebook(t, w.path("out.ipynb")).Cells
	outputs := cells[len(cells)-1].Outputs
	if want := lines("42 0.5 a \"b\" 中 true\n"); len(outputs) == 0 || outputs[0].Text != want {
		t.Errorf("got %+v, want %q", outputs, want)
	}
}

// TestClient runs the tests in python/, which reach the kernel through jupyter_client and libzmq.
func TestClient(t *testing.T) {
	t.Parallel()
	for _, path := range glob(t, "e2e/python/test_*.py") {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".py"), func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t)
			script, err := filepath.Abs(path)
			must(t, err)
			if err := w.command("python", "-c", "import jupyter_kernel_test").Run(); err != nil {
				testtool.Missing(t, "python lacks jupyter_kernel_test")
			}
			w.run("python", script)
		})
	}
}

func TestJupyterRunTakesAFile(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	must(t, os.WriteFile(w.path("hello.go"), []byte("package main\n\nfunc main() { println(6 * 7) }\n"), 0o666))
	if output, err := w.command("jupyter", "run", "--kernel", "loopbook", "hello.go").CombinedOutput(); err != nil || !strings.Contains(string(output), "42") {
		t.Errorf("%v\n%s", err, output)
	}
}
