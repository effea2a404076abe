// Package process starts child processes that an interrupt ends completely.
package process

import (
	"context"
	"os/exec"
	"time"
)

// Command is [exec.CommandContext] for a program that starts others, as shells and compilers do:
// when ctx ends, they are all killed.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, name, args...)
	command.WaitDelay = 100 * time.Millisecond // a process that escaped may hold the pipes open
	killTreeOnCancel(command)
	return command
}
