package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"loopbook/internal/files"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/schedule"
	"loopbook/lib/schedule/gpu"
)

type scheduleCommand struct {
	Source  string        `arg:"" help:"A C file. Its #pragma scop regions are optimised, or its functions if it has none."`
	Output  string        `short:"o" placeholder:"OUT" help:"Write to OUT instead of the standard output."`
	Emit    string        `enum:"c,cuda,opencl,hip" default:"c" help:"The language to write: ${enum}."`
	Machine string        `placeholder:"M" help:"The preset or JSON file that decides the tile sizes. The default is host for c, mi210 for hip, and else h100."`
	Budget  time.Duration `default:"9s" help:"How long to search for each function before falling back."`

	Compiler compilerFlags `embed:""`
}

func (c *scheduleCommand) Run(ctx context.Context) error {
	usual := map[string]string{"c": "host", "hip": "mi210"}[c.Emit]
	target, err := machine.Lookup(cmp.Or(c.Machine, usual, "h100"))
	if err != nil {
		return err
	}
	program, err := loop.ReadFile(ctx, c.Source, loop.Flags(c.Compiler.args()...))
	if err != nil {
		return err
	}
	var file schedule.File
	if language, onGPU := map[string]loop.Language{"cuda": loop.CUDA, "opencl": loop.OpenCL, "hip": loop.HIP}[c.Emit]; onGPU {
		file, err = gpu.Rewrite(ctx, program, target, gpu.As(language), gpu.Within(c.Budget))
	} else {
		file, err = schedule.Rewrite(ctx, program, schedule.For(target), schedule.Within(c.Budget))
	}
	if err != nil {
		return err
	}
	for _, note := range file.Notes {
		fmt.Fprintln(os.Stderr, "loopbook: note:", note)
	}
	if c.Emit == "c" {
		file.Text = savedLike(c.Source, file.Text)
	}
	if c.Output == "" {
		_, err = os.Stdout.WriteString(file.Text)
		return err
	}
	return files.Write(c.Output, []byte(file.Text))
}

// savedLike gives text the byte order mark and the line ends of a file, so that only new lines differ from it.
func savedLike(path, text string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // a pipe can be read only once
		return text
	}
	original, _ := os.ReadFile(path)
	if first, _, _ := strings.Cut(string(original), "\n"); strings.HasSuffix(first, "\r") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if mark := "\ufeff"; strings.HasPrefix(string(original), mark) {
		text = mark + text
	}
	return text
}
