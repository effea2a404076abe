package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"loopbook/internal/args"
	"loopbook/internal/files"
	"loopbook/internal/ir"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/schedule"
	"loopbook/lib/schedule/gpu"
)

type scheduleCommand struct {
	Source      string         `arg:"" help:"A C or C++ file, a folder or a compile_commands.json. A file's #pragma scop regions are optimised, or all its loop nests if it has none."`
	Output      string         `short:"o" placeholder:"OUT" help:"Write to OUT instead of the standard output. For many files it is a folder, which gets those that change."`
	Functions   []string       `name:"function" aliases:"kernel,only" sep:"none" placeholder:"NAME" help:"Change only this function. It may be repeated."`
	Emit        string         `enum:"c,cuda,opencl,hip" default:"c" help:"The language to write: ${enum}."`
	Machine     string         `placeholder:"M" help:"The preset or JSON file that decides the tile sizes. The default is host for c, mi210 for hip, and else h100."`
	Budget      *time.Duration `help:"How long to search for each function before falling back. By default the limit is on work, so that a busy machine gives the same file."`
	Reassociate bool           `help:"Let floating-point sums be vectorised, split and spread over threads, which changes how they round."`

	Measure bool     `group:"Measuring" help:"Compile, verify and time several schedules of each function, and keep the fastest, which may be the source."`
	Args    []string `group:"Measuring" name:"arg" sep:"none" placeholder:"NAME=VALUE" help:"An argument for every function that has this name: n=512, g.n=64."`
	CC      string   `group:"Measuring" name:"cc" placeholder:"COMPILER" help:"The C compiler. The default is the variable CC, or else gcc, cc or clang."`
	CFlags  string   `group:"Measuring" name:"cflags" placeholder:"FLAGS" help:"Its flags, which may also be given as they are. The default is -O3 -march=native -ffp-contract=off."`

	Devices int      `group:"GPU" placeholder:"N" help:"Share the work among N devices."`
	Texture []string `group:"GPU" placeholder:"NAME" help:"Read these arrays as textures."`

	Compiler compilerFlags `embed:""`
}

func (c *scheduleCommand) Run(ctx context.Context) error {
	language, onGPU := map[string]loop.Language{"cuda": loop.CUDA, "opencl": loop.OpenCL, "hip": loop.HIP}[c.Emit]
	switch {
	case onGPU && c.Measure:
		return errors.New("--measure times code for the CPU, so it needs --emit c")
	case !onGPU && (c.Devices != 0 || c.Texture != nil):
		return errors.New("--devices and --texture need --emit cuda, opencl or hip")
	case !c.Measure && (c.Args != nil || c.CC != "" || c.CFlags != ""):
		return errors.New("--arg, --cc and --cflags need --measure")
	}
	usual := map[string]string{"c": "host", "hip": "mi210"}[c.Emit]
	target, err := machine.Lookup(cmp.Or(c.Machine, usual, "h100"))
	if err != nil {
		return err
	}
	rewrite := func(program *loop.Program, functions []string) ([]byte, error) {
		var file schedule.File
		if onGPU {
			file, err = gpu.Rewrite(ctx, program, target, c.gpuOptions(language, functions)...)
		} else {
			file, err = c.rewrite(ctx, program, target, functions)
		}
		for _, note := range file.Notes {
			fmt.Fprintln(os.Stderr, note)
		}
		if onGPU {
			return []byte(file.Text), err
		}
		return files.SavedLike((*ir.Program)(program).Unit().File, file.Text), err
	}
	flags := slices.Concat(c.Compiler.args(), strings.Fields(c.CFlags))
	if isProject(c.Source) {
		return c.scheduleProject(ctx, flags, rewrite)
	}
	return c.scheduleFile(ctx, flags, rewrite)
}

func (c *scheduleCommand) scheduleFile(ctx context.Context, flags []string, rewrite rewriter) error {
	program, err := loop.ReadFile(ctx, c.Source, loop.Flags(flags...))
	if err != nil {
		return err
	}
	text, err := rewrite(program, c.Functions)
	if err != nil {
		return err
	}
	if c.Output == "" {
		_, err = os.Stdout.Write(text)
		return err
	}
	return files.Write(c.Output, text)
}

func (c *scheduleCommand) rewrite(ctx context.Context, program *loop.Program, target machine.Machine, functions []string) (schedule.File, error) {
	options := []schedule.Option{schedule.For(target), schedule.Only(functions...)}
	if c.Budget != nil {
		options = append(options, schedule.Within(*c.Budget))
	}
	if c.Reassociate {
		options = append(options, schedule.Reassociate())
	}
	if c.Measure {
		arguments, err := args.ParseFlags(c.Args)
		if err != nil {
			return schedule.File{}, err
		}
		flags := slices.Concat(c.Compiler.Others, strings.Fields(c.CFlags))
		options = append(options, schedule.Measure(loop.Compiler{Command: c.CC, Flags: flags}, arguments))
	}
	return schedule.Rewrite(ctx, program, options...)
}

func (c *scheduleCommand) gpuOptions(language loop.Language, functions []string) []gpu.Option {
	options := []gpu.Option{gpu.As(language), gpu.Only(functions...)}
	if c.Budget != nil {
		options = append(options, gpu.Within(*c.Budget))
	}
	if c.Reassociate {
		options = append(options, gpu.Reassociate())
	}
	if c.Devices != 0 {
		options = append(options, gpu.Devices(c.Devices))
	}
	if c.Texture != nil {
		options = append(options, gpu.Texture(c.Texture...))
	}
	return options
}
