package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"loopbook/internal/files"
	"loopbook/lib/predict"
)

type calibrateCommand struct {
	Output string `short:"o" placeholder:"FILE" help:"The machine file to write (default: standard output)."`
}

func (c *calibrateCommand) Run(ctx context.Context) error {
	m, err := predict.Calibrate(ctx)
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	if text = append(text, '\n'); c.Output == "" {
		_, err := os.Stdout.Write(text)
		return err
	}
	if err := files.Write(c.Output, text); err != nil {
		return err
	}
	_, err = fmt.Printf("Wrote %s: %g GHz, vectors of %g bytes, and %g GB/s from memory. Use it with --machine %[1]s.\n",
		c.Output, m.ClockGHz, m.Costs["vector_bytes"], m.Memory.Bandwidth)
	return err
}
