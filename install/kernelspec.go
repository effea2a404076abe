// Package install makes loopbook known to Jupyter, and reports which optional tools a machine has.
//
// The folder also holds with-tools, the script through which the Makefile sets up Jupyter and the
// tools that the tests need.
package install

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"loopbook/internal/files"
)

// KernelName is the name by which notebooks and Jupyter's commands refer to the kernel.
const KernelName = "loopbook"

const specFile = "kernel.json"

//go:embed logo
var logos embed.FS

type kernelspec struct {
	Argv          []string       `json:"argv"`
	DisplayName   string         `json:"display_name"`
	Language      string         `json:"language"`
	InterruptMode string         `json:"interrupt_mode"`
	Metadata      map[string]any `json:"metadata"`
}

// DataDir is one of the folders in which Jupyter looks for kernels/NAME/kernel.json.
type DataDir string

// UserDir returns the current user's data folder, as `jupyter --data-dir` would.
func UserDir() (DataDir, error) {
	if dir := os.Getenv("JUPYTER_DATA_DIR"); dir != "" {
		return DataDir(dir), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w; name a folder with --prefix", err)
	}
	switch runtime.GOOS {
	case "darwin":
		return DataDir(filepath.Join(home, "Library", "Jupyter")), nil
	case "windows":
		roaming := cmp.Or(os.Getenv("APPDATA"), filepath.Join(home, "AppData", "Roaming"))
		return DataDir(filepath.Join(roaming, "jupyter")), nil
	default:
		share := cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share"))
		return DataDir(filepath.Join(share, "jupyter")), nil
	}
}

// PrefixDir returns the data folder of an installation prefix such as /usr/local.
func PrefixDir(prefix string) DataDir {
	return DataDir(filepath.Join(prefix, "share", "jupyter"))
}

// EnvironmentDir returns the data folder of the Python on PATH or, if there is none, of the active
// virtual or conda environment.
func EnvironmentDir(ctx context.Context) (DataDir, error) {
	for _, python := range []string{"python3", "python"} {
		prefix, err := exec.CommandContext(ctx, python, "-X", "utf8", "-c", "import sys; print(sys.prefix)").Output()
		if err == nil {
			return PrefixDir(string(bytes.TrimRight(prefix, "\r\n"))), nil
		}
	}
	if prefix := cmp.Or(os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")); prefix != "" {
		return PrefixDir(prefix), nil
	}
	return "", errors.New("no Python environment is active; activate Jupyter's, or name its folder with --prefix")
}

// SpecDir returns the folder that holds the kernelspec once it is installed.
func (d DataDir) SpecDir() string { return filepath.Join(string(d), "kernels", KernelName) }

// Install writes a kernelspec that starts the given program, and replaces any earlier one.
func (d DataDir) Install(program string) error {
	spec, err := json.MarshalIndent(kernelspec{
		Argv:        []string{program, "kernel", "{connection_file}"},
		DisplayName: "Go (loopbook) · %help", // all that an empty notebook shows of its kernel
		Language:    "go",
		// A signal would reach the kernel's child processes too, and Windows has none.
		InterruptMode: "message",
		Metadata:      map[string]any{"debugger": false},
	}, "", "  ")
	if err != nil {
		return err
	}
	pictures, err := fs.Sub(logos, "logo")
	if err != nil {
		return err
	}
	if err := os.RemoveAll(d.SpecDir()); err != nil {
		return err
	}
	if err := os.CopyFS(d.SpecDir(), pictures); err != nil {
		return err
	}
	return files.Write(filepath.Join(d.SpecDir(), specFile), append(spec, '\n'))
}

// Uninstall removes the kernelspec.
func (d DataDir) Uninstall() error {
	if _, err := os.Stat(d.SpecDir()); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no kernelspec in %s; `loopbook doctor` says where Jupyter finds one", d.SpecDir())
	}
	return os.RemoveAll(d.SpecDir())
}

// program returns what the installed kernelspec starts.
func (d DataDir) program() (string, error) {
	path := filepath.Join(d.SpecDir(), specFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	var spec kernelspec
	if err := json.Unmarshal(text, &spec); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	if len(spec.Argv) == 0 {
		return "", fmt.Errorf("%s has no argv", path)
	}
	return spec.Argv[0], nil
}
