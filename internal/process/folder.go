package process

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A Folder is a temporary one for a compiler and its output. Close removes it.
type Folder string

// NewFolder makes one.
func NewFolder() (Folder, error) {
	path, err := os.MkdirTemp("", "loopbook-")
	return Folder(path), err
}

// Close removes the folder with all that is in it.
func (f Folder) Close() { _ = os.RemoveAll(string(f)) }

// Path returns that of a file in the folder.
func (f Folder) Path(name string) string { return filepath.Join(string(f), name) }

// Write makes a file in the folder.
func (f Folder) Write(name, text string) error {
	return os.WriteFile(f.Path(name), []byte(text), 0o600)
}

// Command returns one that runs in the folder. Its temporary files go there too, since a compiler
// that is killed leaves them behind.
func (f Folder) Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	command := Command(ctx, name, args...)
	command.Dir, command.Env = string(f), append(os.Environ(), "TMPDIR="+string(f), "TMP="+string(f), "TEMP="+string(f))
	return command
}

// Run runs a command in the folder, and returns all that it printed. An error holds the start of that.
func (f Folder) Run(ctx context.Context, name string, args ...string) (string, error) {
	output, err := f.Command(ctx, name, args...).CombinedOutput()
	return string(output), Failure(ctx, err, string(output))
}

// Failure returns why a command ended with err, which may be nil, given what it complained of.
func Failure(ctx context.Context, err error, complaints string) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return fmt.Errorf("%w%.4000s", err, strings.TrimRight("\n"+complaints, " \r\n"))
}
