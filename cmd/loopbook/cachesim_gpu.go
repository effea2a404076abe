package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"loopbook/lib/cachesim"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
)

type launchSize struct {
	Grid   extents `placeholder:"X[,Y[,Z]]" help:"The number of blocks, or work-groups."`
	Block  extents `placeholder:"X[,Y[,Z]]" help:"The number of threads in a block."`
	Shared int     `placeholder:"BYTES" help:"Dynamic shared memory for each block."`
}

func (f launchSize) launch() (loop.Launch, error) {
	if f.Grid[0] == 0 || f.Block[0] == 0 {
		return loop.Launch{}, errors.New("a launch needs both --grid and --block")
	}
	return loop.Launch{
		Grid: f.Grid[0], GridY: f.Grid[1], GridZ: f.Grid[2],
		Block: f.Block[0], BlockY: f.Block[1], BlockZ: f.Block[2], Shared: f.Shared,
	}, nil
}

type launchFlags struct {
	Size          launchSize `embed:""`
	MaxIterations int        `placeholder:"N" help:"Loop iterations that may pass without a thread ending (default 2^25)."`
}

// extents are the size of a grid or a block: 256, 16,16 or 16x16.
type extents [3]int

func (e *extents) UnmarshalText(text []byte) (err error) {
	parts := strings.Split(strings.ReplaceAll(string(text), "x", ","), ",")
	valid := len(parts) <= len(e)
	for i := 0; valid && i < len(parts); i++ {
		e[i], err = strconv.Atoi(strings.TrimSpace(parts[i]))
		valid = err == nil && e[i] > 0
	}
	if !valid {
		return fmt.Errorf("%q is not one to three positive numbers, such as 256 or 16,16", text)
	}
	return nil
}

func (f launchFlags) given() bool { return f != launchFlags{} }

func (c *cachesimCommand) runKernel(ctx context.Context, m machine.Machine, args loop.Args, kernel *loop.Program, options []cachesim.Option) error {
	f := c.Launch
	launch, err := f.Size.launch()
	if err != nil {
		return err
	}
	if f.MaxIterations != 0 {
		options = append(options, cachesim.MaxIterations(f.MaxIterations))
	}
	result, err := cachesim.RunKernel(ctx, m, args, kernel, launch, options...)
	if err != nil {
		return err
	}
	if !c.Program.Advise {
		return c.print(result)
	}
	advice, err := result.Hints(ctx)
	if err != nil {
		return err
	}
	return c.print(hinted{result, advice})
}

// hinted is a result with the advice on its hints.
type hinted struct {
	*cachesim.Result
	Advice *cachesim.HintAdvice `json:"advice"`
}

func (h hinted) String() string { return h.Result.String() + "\n\n" + h.Advice.String() }
