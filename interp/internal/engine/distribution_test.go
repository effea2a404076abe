package engine_test

import (
	"flag"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var exhaustive = flag.Bool("all", false, "run all of the Go distribution's test programs, and 10,000 cells, not a sample")

var (
	importDecl    = regexp.MustCompile(`(?m)^import\s*(\([^)]*\)|.*)`)
	importPath    = regexp.MustCompile(`"([^"]+)"`)
	portable      = regexp.MustCompile(`^(fmt|strings|math|sort|errors|strconv|bytes|slices|maps|cmp|os)$`)
	usesSystem    = regexp.MustCompile(`\bos\.([^E]|E[^x]|Ex[^i]|Exit\(0\))|//go:build`)
	packageClause = regexp.MustCompile(`(?m)^package `)
)

// knownDifferences are the programs that do not pass, and why.
var knownDifferences = map[string]string{
	"string_lit.go":       "os.Exit(0) is an error in a cell",
	"fixedbugs/bug130.go": "os.Exit(0) is an error in a cell",
}

// slow are the programs that take seconds, and would take minutes in yaegi alone.
var slow = []string{"copy.go", "divmod.go", "fixedbugs/issue13169.go", "fixedbugs/issue16249.go"}

// TestGoDistribution runs the self-checking programs of the installed Go distribution, each as one cell.
func TestGoDistribution(t *testing.T) {
	skipIfShort(t)
	root, err := exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	folder := filepath.Join(strings.TrimSpace(string(root)), "test")
	if _, err := os.Stat(folder); err != nil {
		t.Skipf("this Go distribution comes without its tests: %v", err)
	}
	for _, subfolder := range []string{"", "ken", "typeparam", "fixedbugs", "interface"} {
		paths, _ := filepath.Glob(filepath.Join(folder, subfolder, "*.go")) // the pattern is valid
		for _, path := range paths {
			name := filepath.Join(subfolder, filepath.Base(path))
			if !*exhaustive && (crc32.ChecksumIEEE([]byte(name))%4 != 0 || slices.Contains(slow, name)) {
				continue
			}
			if program, ok := selfCheckingProgram(t, path); ok && knownDifferences[name] == "" {
				t.Run(name, func(t *testing.T) {
					want, _ := os.ReadFile(strings.TrimSuffix(path, ".go") + ".out") // most print nothing
					check := func(t *testing.T, n *notebook) {
						if got := n.run(t, program); got.failure != "" || got.printed != string(want) {
							t.Errorf("%s\nprinted %.300q, want %.300q", got.failure, got.printed, want)
						}
					}
					if *exhaustive && !slices.Contains(slow, name) {
						inEachTier(t, check)
					} else {
						check(t, newNotebook(t))
					}
				})
			}
		}
	}
}

func selfCheckingProgram(t *testing.T, path string) (program string, ok bool) {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	text := string(data)
	if !strings.HasPrefix(text, "// run\n") || len(text) > 12000 || usesSystem.MatchString(text) {
		return "", false
	}
	for _, imported := range importPath.FindAllStringSubmatch(strings.Join(importDecl.FindAllString(text, -1), " "), -1) {
		if !portable.MatchString(imported[1]) {
			return "", false
		}
	}
	return text[packageClause.FindStringIndex(text)[0]:], true
}
