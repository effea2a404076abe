package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"loopbook/interp"
	"loopbook/kernel"
)

// maxOutputLimitMiB keeps the limit in bytes well inside an int.
const maxOutputLimitMiB = 1 << 20

type kernelCommand struct {
	ConnectionFile string   `arg:"" help:"The connection file that Jupyter wrote."`
	ClientArgs     []string `arg:"" optional:"" help:"Ignored. jupyter run appends the files that it will send."`
	OutputLimit    int      `name:"output-limit-mib" env:"LOOPBOOK_OUTPUT_LIMIT_MIB" default:"8" help:"How much one cell may print, in MiB."`
}

func (c *kernelCommand) Run() error {
	if c.OutputLimit < 1 || c.OutputLimit > maxOutputLimitMiB {
		return fmt.Errorf("--output-limit-mib is %d; want 1 to %d", c.OutputLimit, maxOutputLimitMiB)
	}
	// To a kernel, Ctrl-C means "stop the cell", so this command does not take the usual context.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	ctx, cancel := kernel.WithParent(ctx)
	defer cancel()

	connection, err := kernel.ReadConnection(c.ConnectionFile)
	if err != nil {
		return err
	}
	// Listening comes first, since a client that is refused waits 100 ms or more to try again.
	k, err := kernel.Listen(connection, kernel.Options{OutputLimit: c.OutputLimit << 20})
	if err != nil {
		return err
	}
	go func() {
		for range interrupts {
			k.Interrupt()
		}
	}()

	evaluator, err := interp.New()
	if err != nil {
		return err
	}
	k.Serve(ctx, evaluator)
	return evaluator.Close()
}
