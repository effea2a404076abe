// Loopbook is a Jupyter kernel for Go with libraries that schedule loops, simulate caches and lint GPU
// and FPGA kernels. The same program runs those libraries from the command line, for scripts and CI.
//
// Run `loopbook --help` for the commands. The exit status is 0 when all is well, 1 for findings at
// the level of --fail-on, and 2 for bad usage or input.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"loopbook/internal/version"
)

// commands is the command line. Each command is a struct in a file of its own, with a method
// Run(ctx context.Context) error. Ctrl-C cancels ctx.
type commands struct {
	Version kong.VersionFlag `help:"Print the version."`

	Install   installCommand   `cmd:"" help:"Make the kernel known to Jupyter."`
	Uninstall uninstallCommand `cmd:"" help:"Undo install."`
	Doctor    doctorCommand    `cmd:"" help:"Say which optional tools are present, and how to get the others."`
	Examples  examplesCommand  `cmd:"" help:"Write out the example notebooks."`
	Cachesim  cachesimCommand  `cmd:"" help:"Simulate caches on a trace or a program."`
	Predict   predictCommand   `cmd:"" help:"Say how long a function or a kernel takes, and what bounds it."`
	Calibrate calibrateCommand `cmd:"" help:"Measure this computer, and write a machine file."`
	Schedule  scheduleCommand  `cmd:"" help:"Make the loop nests of a C file faster."`
	Lint      lintCommand      `cmd:"" help:"Check GPU and FPGA kernels, with no SDK."`
	Kernel    kernelCommand    `cmd:"" help:"Run the kernel. Jupyter calls this."`
}

const (
	exitOK          = 0
	exitFindings    = 1
	exitBadInput    = 2
	exitInterrupted = 130 // what a shell reports for Ctrl-C
)

// errFindings is what a command returns, wrapped or not, once it has printed findings that should
// fail a CI job. Any other error means bad usage or input.
var errFindings = errors.New("findings at the level of --fail-on")

func main() {
	os.Exit(run(os.Args[1:]))
}

func run(args []string) int {
	parser := kong.Must(&commands{},
		kong.Name("loopbook"),
		kong.Description("A Go kernel for Jupyter that schedules loops, simulates caches and lints GPU kernels."),
		kong.Vars{"version": "loopbook " + version.Describe()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
	)
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(respellCompilerFlags(args))
	if err != nil {
		fmt.Fprintf(os.Stderr, "loopbook: %v\nRun `loopbook --help` for usage.\n", err)
		return exitBadInput
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends even a command that is stuck
	command.BindTo(ctx, (*context.Context)(nil))

	switch err := command.Run(); {
	case err == nil:
		return exitOK
	case errors.Is(err, errFindings):
		return exitFindings
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "loopbook: interrupted")
		return exitInterrupted
	default:
		fmt.Fprintln(os.Stderr, "loopbook:", err)
		return exitBadInput
	}
}
