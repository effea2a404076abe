package e2e

import (
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// layers lists the folders from the top down. A package may import those of its own folder and of
// lower layers, but not those of another folder in its layer.
var layers = [][]string{
	{"e2e"},
	{"cmd"},
	{"install"},
	{"kernel"},
	{"interp"},
	{"lib/schedule/tune", "lib/schedule/pipeline"}, // they compare schedules, so may use all the analyses
	{"lib/predict"},
	{"lib/schedule", "lib/cachesim", "lib/lint"},
	{"lib/internal"},
	{"internal/cost"}, // it reads machines
	{"lib/loop"},
	{"internal/occupancy"},
	{"lib/machine"},
	{"lib/display"},
	{"lib"},
	{"notebooks"},
	{"docs"},
	{"internal"},
}

// place returns the first folder of layers that holds a package, and its layer; or -1.
func place(pkg string) (folder string, layer int) {
	for layer, folders := range layers {
		for _, folder := range folders {
			if pkg == folder || folder != "lib" && strings.HasPrefix(pkg, folder+"/") {
				return folder, layer
			}
		}
	}
	return "", -1
}

func mayImport(from, to string) bool {
	fromFolder, fromLayer := place(from)
	toFolder, toLayer := place(to)
	if fromFolder == "kernel" { // it knows nothing of Go or of loops
		return toFolder == "kernel" || slices.Contains([]string{"internal/cell", "internal/files", "internal/version"}, to)
	}
	return fromFolder == toFolder || fromLayer < toLayer
}

// Tests are exempt: they may reach up for a convenient way to build their input.
func TestImportsPointDown(t *testing.T) {
	files, err := goFiles()
	must(t, err)
	for _, file := range files {
		if strings.HasSuffix(file, "_test.go") {
			continue
		}
		from := path.Dir(file)
		if _, layer := place(from); layer < 0 {
			t.Errorf("%s is in no layer", file)
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, file), nil, parser.ImportsOnly)
		must(t, err)
		for _, spec := range syntax.Imports {
			if to, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "loopbook/"); ours && !mayImport(from, to) {
				t.Errorf("%s imports %s, which is not below it", file, to)
			}
		}
	}
}

func TestLayoutForbids(t *testing.T) {
	for from, to := range map[string]string{
		"lib/lint":                     "lib/cachesim",
		"lib/schedule/internal/splice": "lib/lint",
		"internal/ir":                  "lib/display",
		"interp/internal/run":          "kernel",
		"kernel":                       "interp",
	} {
		if mayImport(from, to) {
			t.Errorf("%s may import %s", from, to)
		}
	}
}
