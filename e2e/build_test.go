package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"loopbook/internal/testtool"
)

// build runs a command of the toolchain in a folder, without the network.
func build(t *testing.T, dir, program string, args ...string) (string, error) {
	command := exec.CommandContext(t.Context(), testtool.Find(t, program), args...)
	command.Dir, command.Env = dir, append(os.Environ(), "GOPROXY=off", "MAKEFLAGS=")
	output, err := command.CombinedOutput()
	return string(output), err
}

func mustBuild(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	output, err := build(t, dir, program, args...)
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, args, err, output)
	}
	return output
}

func TestUnknownGoIsRefusedOrReplaced(t *testing.T) {
	if output, err := build(t, root, "go", "build", "-n", "-tags", "go1.28", "./cmd/loopbook"); err == nil || !strings.Contains(output, "GOTOOLCHAIN=go1.26") {
		t.Errorf("a build that claims to be by Go 1.28 gave %v:\n%.1000s", err, output)
	}
	for version, pinned := range map[string]bool{"go1.25.3": true, "go1.26.0": false, "go1.27.1": false, "go1.28.0": true, "": true} {
		output := mustBuild(t, root, "env", "GOTOOLCHAIN=local", "make", "--silent", "LOCAL_GO="+version, "--eval", "toolchain: ; @echo $$GOTOOLCHAIN", "toolchain")
		if strings.HasPrefix(output, "go1.26") != pinned {
			t.Errorf("with %q, make uses the toolchain %s", version, output)
		}
	}
}

// TestAnotherModuleUsesTheLibraries builds the program in the manual, which has a go.mod of its own.
func TestAnotherModuleUsesTheLibraries(t *testing.T) {
	t.Parallel()
	dir, page := t.TempDir(), readFile(t, filepath.Join(root, "docs", "install.md"))
	program := regexp.MustCompile("(?s)```go\r?\n(package main.*?)```").FindStringSubmatch(page)[1]
	must(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(program), 0o666))
	// With these sums, -mod=mod does what go mod tidy would need the network for.
	must(t, os.WriteFile(filepath.Join(dir, "go.sum"), []byte(readFile(t, filepath.Join(root, "go.sum"))), 0o666))
	mustBuild(t, dir, "go", "mod", "init", "example.com/misses")
	mustBuild(t, dir, "go", "mod", "edit", "-require", "loopbook@v0.0.0", "-replace", "loopbook="+value(filepath.Abs(root))(t))
	if output := mustBuild(t, dir, "go", "run", "-mod=mod", "."); !strings.Contains(output, "1024 misses") {
		t.Errorf("reading 64 KiB once printed:\n%s", output)
	}
}

// TestKernelWithMorePackages adds packages that the module has already, since that needs no network.
func TestKernelWithMorePackages(t *testing.T) {
	t.Parallel()
	w, output := newWorkspace(t), t.TempDir()
	mustBuild(t, root, "make", "build", "WITH=github.com/rivo/uniseg pgregory.net/rapid net/netip", "BIN="+output, "EXTRA="+output)
	w.run(filepath.Join(output, "loopbook"), "install", "--prefix", output)
	must(t, os.WriteFile(w.path("cell.go"), []byte(`import "github.com/rivo/uniseg"
		var _ *rapid.T // the rest of this package is generic
		fmt.Println(uniseg.StringWidth("缓存"), netip.MustParseAddr("192.0.2.1").Next())`), 0o666))
	run := w.command("jupyter", "run", "--kernel", "loopbook", "cell.go")
	run.Env = append(run.Env, "JUPYTER_PATH="+filepath.Join(output, "share", "jupyter"))
	if printed, err := run.CombinedOutput(); err != nil || !strings.Contains(string(printed), "4 192.0.2.2") {
		t.Errorf("%v\n%s", err, printed)
	}
}
