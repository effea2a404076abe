package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"loopbook/internal/args"
	"loopbook/internal/cfront"
	"loopbook/lib/cachesim"
	"loopbook/lib/machine"
)

type cachesimCommand struct {
	Input   string `arg:"" placeholder:"FILE" help:"A trace, or - for standard input; or a source file, a folder or a compile_commands.json."`
	Machine string `default:"host" placeholder:"M" help:"A preset or a JSON file."`
	Format  string `enum:"text,json" default:"text" help:"The output: text or json."`

	Flush    bool `help:"Write every dirty line back at the end."`
	Classify bool `help:"Sort misses into compulsory, capacity and conflict."`
	TLB      bool `name:"tlb" help:"Simulate a preset's TLB too. A machine file's always is."`
	Seed     int  `help:"The seed of random replacement."`
	Workers  *int `placeholder:"N" help:"Use at most N of this computer's cores."`

	Trace    traceFlags    `embed:"" group:"Traces"`
	Program  programFlags  `embed:"" group:"Programs"`
	Launch   launchFlags   `embed:"" group:"GPU kernels"`
	Compiler compilerFlags `embed:""`
}

type traceFlags struct {
	TraceFormat   string `placeholder:"F" help:"din, xdin, lackey, rw, addresses, csv, champsim or cloudsuite, if it cannot be recognised."`
	Radix         int    `placeholder:"10|16" help:"The radix of addresses without 0x."`
	AddressColumn string `placeholder:"NAME" help:"The CSV column of addresses."`
	OpColumn      string `placeholder:"NAME" help:"The CSV column that tells reads from writes."`
	SizeColumn    string `placeholder:"NAME" help:"The CSV column of sizes."`
}

type programFlags struct {
	Kernel string            `placeholder:"NAME" help:"The function to simulate."`
	Args   []string          `name:"arg" sep:"none" placeholder:"NAME=VALUE" help:"An argument: n=512, g.n=64, at=random:0:0:1000, or in=@FILE for raw little-endian data."`
	Cores  *int              `placeholder:"N" help:"Share parallel loops among N of the machine's cores."`
	Pad    map[string]int    `placeholder:"ARRAY=N" help:"Add N elements to each row."`
	Offset map[string]int    `placeholder:"ARRAY=BYTES" help:"Start an array later."`
	Place  map[string]uint64 `placeholder:"ARRAY=ADDRESS" help:"Put an array at an address."`
	Align  *int              `placeholder:"BYTES" help:"Align the arrays (default 4096)."`
	Hint   map[string]string `placeholder:"ARRAY=HINT" help:"bypass, evict-first or keep."`
	Advise bool              `help:"Look for a padding that removes conflicts, or for a GPU kernel's hints, and show the gain."`
	Sample bool              `help:"Simulate part of a long run, and say what error to expect."`
	Plain  bool              `help:"Simulate every access, to check the shortcuts."`
}

func (c *cachesimCommand) Run(ctx context.Context) error {
	m, err := machine.Lookup(c.Machine)
	if err != nil {
		return err
	}
	options := slices.Concat(c.options(m), c.Trace.options(), c.Program.options())
	if c.Program.Kernel != "" || c.Trace.TraceFormat == "" && (cfront.IsSource(c.Input) || isProject(c.Input)) {
		return c.runSource(ctx, m, options)
	}
	if len(c.Program.Args) > 0 || c.Program.Advise || c.Launch.given() || len(c.Compiler.args()) > 0 {
		return errors.New("--arg, --advise, a launch size and the preprocessor's flags apply to a source file; name its function with --kernel")
	}
	var result *cachesim.Result
	if c.Input == "-" {
		result, err = cachesim.RunReader(ctx, m, os.Stdin, options...)
	} else {
		result, err = cachesim.RunTrace(ctx, m, c.Input, options...)
	}
	if err != nil {
		return err
	}
	return c.print(result)
}

func (c *cachesimCommand) runSource(ctx context.Context, m machine.Machine, options []cachesim.Option) error {
	program, err := readEntry(ctx, c.Input, c.Program.Kernel, c.Compiler.args())
	if err != nil {
		return err
	}
	arguments, err := args.ParseFlags(c.Program.Args)
	if err != nil {
		return err
	}
	if c.Launch.given() {
		return c.runKernel(ctx, m, arguments, program, options)
	}
	result, err := cachesim.Run(ctx, m, arguments, program, options...)
	if err != nil {
		return err
	}
	if !c.Program.Advise {
		return c.print(result)
	}
	advice, err := result.Padding(ctx)
	if err != nil {
		return err
	}
	return c.print(advised{result, advice})
}

// advised is a result with the advice on its padding.
type advised struct {
	*cachesim.Result
	Advice *cachesim.PaddingAdvice `json:"advice"`
}

func (a advised) String() string { return a.Result.String() + "\n\n" + a.Advice.String() }

func (c *cachesimCommand) print(result fmt.Stringer) error {
	if c.Format == "text" {
		_, err := fmt.Println(result)
		return err
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

func (c *cachesimCommand) options(m machine.Machine) []cachesim.Option {
	options := []cachesim.Option{cachesim.Seed(c.Seed)}
	if c.Flush {
		options = append(options, cachesim.Flush())
	}
	if c.Classify {
		options = append(options, cachesim.Classify())
	}
	if preset := slices.Contains(machine.Presets(), strings.ToLower(c.Machine)); c.TLB || !preset && len(m.TLB) > 0 {
		options = append(options, cachesim.TLB())
	}
	if c.Workers != nil {
		options = append(options, cachesim.Workers(*c.Workers))
	}
	return options
}

func (f traceFlags) options() (options []cachesim.Option) {
	if f.TraceFormat != "" {
		options = append(options, cachesim.Format(f.TraceFormat))
	}
	if f.Radix != 0 {
		options = append(options, cachesim.Radix(f.Radix))
	}
	if f.AddressColumn+f.OpColumn+f.SizeColumn != "" {
		options = append(options, cachesim.Columns(f.AddressColumn, f.OpColumn, f.SizeColumn))
	}
	return options
}

func (f programFlags) options() (options []cachesim.Option) {
	if f.Cores != nil {
		options = append(options, cachesim.Cores(*f.Cores))
	}
	if f.Align != nil {
		options = append(options, cachesim.Align(*f.Align))
	}
	if f.Sample {
		options = append(options, cachesim.Sample())
	}
	if f.Plain {
		options = append(options, cachesim.Plain())
	}
	for _, array := range slices.Sorted(maps.Keys(f.Pad)) {
		options = append(options, cachesim.Pad(array, f.Pad[array]))
	}
	for _, array := range slices.Sorted(maps.Keys(f.Offset)) {
		options = append(options, cachesim.Offset(array, f.Offset[array]))
	}
	for _, array := range slices.Sorted(maps.Keys(f.Place)) {
		options = append(options, cachesim.Place(array, f.Place[array]))
	}
	for _, array := range slices.Sorted(maps.Keys(f.Hint)) {
		options = append(options, cachesim.Hinted(array, cachesim.Hint(f.Hint[array])))
	}
	return options
}
