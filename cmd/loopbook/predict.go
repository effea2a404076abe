package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"loopbook/internal/args"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/predict"
)

type predictCommand struct {
	Source  string   `arg:"" placeholder:"FILE" help:"A source file, a folder or a compile_commands.json."`
	Machine string   `default:"host" placeholder:"M" help:"A preset or a JSON file."`
	Kernel  string   `placeholder:"NAME" help:"The function or the kernel."`
	Args    []string `name:"arg" sep:"none" placeholder:"NAME=VALUE" help:"An argument: n=512, or in=@FILE for raw little-endian data."`
	Format  string   `enum:"text,json" default:"text" help:"The output: text or json."`
	Explain bool     `help:"Also mark the source, and try remedies."`
	Threads *int     `placeholder:"N" help:"Share parallel loops among N threads (default: one for each core)."`
	Cold    bool     `help:"Start a function with its data in no cache."`

	Size     launchSize    `embed:"" group:"GPU kernels"`
	Compiler compilerFlags `embed:""`
}

func (c *predictCommand) Run(ctx context.Context) error {
	m, err := machine.Lookup(c.Machine)
	if err != nil {
		return err
	}
	program, err := c.read(ctx)
	if err != nil {
		return err
	}
	arguments, err := args.ParseFlags(c.Args)
	if err != nil {
		return err
	}
	var options []predict.Option
	if c.Threads != nil {
		options = append(options, predict.Threads(*c.Threads))
	}
	if c.Cold {
		options = append(options, predict.Cold())
	}
	var result any
	if c.Explain {
		result, err = predict.Explain(ctx, m, arguments, program, options...)
	} else {
		result, err = predict.Time(ctx, m, arguments, program, options...)
	}
	if err != nil {
		return err
	}
	if c.Format == "text" {
		_, err := fmt.Println(result)
		return err
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

func (c *predictCommand) read(ctx context.Context) (*loop.Program, error) {
	program, err := readEntry(ctx, c.Source, c.Kernel, c.Compiler.args())
	if err != nil || c.Size == (launchSize{}) {
		return program, err
	}
	launch, err := c.Size.launch()
	if err != nil {
		return nil, err
	}
	return program.Launched(launch)
}
