package gpu

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/args"
	"loopbook/internal/cost"
	"loopbook/internal/eval"
	"loopbook/internal/ir"
	"loopbook/lib/display"
	"loopbook/lib/loop"
)

// A Part is one device's share of a program that was mapped with [Devices].
type Part struct {
	// Bytes is the most memory that it holds at a time. Sent and Received pass between it and the other parts.
	Bytes, Sent, Received int64
	// Blocks counts those of all its launches.
	Blocks int64
}

// sampleSize is the value of every size for which a plan gives its parts until it is told others.
const sampleSize = 100

// For returns the plan with the figures of its parts for some arguments. It runs only the host's code.
func (p Plan) For(ctx context.Context, arguments loop.Args) (Plan, error) {
	if p.program == nil || p.Devices < 2 {
		return p, nil
	}
	values, err := args.Bind(p.program, arguments, args.Options{AnyFloat: true})
	if err != nil {
		return p, err
	}
	return p.withParts(ctx, values)
}

// sampled returns the plan with the parts for a sample of sizes, if the program can run with those.
func (p Plan) sampled() Plan {
	sizes := loop.Args{}
	for _, v := range cost.Typical(p.program, sampleSize) {
		if !v.IsArray() && v.Elem.IsInteger() {
			sizes[v.Param.Name] = v.Value()
		}
	}
	if with, err := p.For(context.Background(), sizes); err == nil {
		return with
	}
	return p
}

func (p Plan) withParts(ctx context.Context, values args.Values) (Plan, error) {
	var sizes []string
	for _, v := range values {
		if !v.IsArray() && v.Elem.IsInteger() {
			sizes = append(sizes, fmt.Sprint(v.Name(), " = ", v.Value()))
		}
	}
	parts, held, current := make([]Part, p.Devices), make([]int64, p.Devices), 0
	_, err := eval.Run(ctx, p.program, values, eval.Options{
		Launched: func(_ *ir.Program, _ args.Values, size eval.Launch) { parts[current].Blocks += size.Blocks() },
		Device: func(call string, part int, bytes int64) {
			switch call {
			case ir.DeviceUse:
				if current = max(part, 0); part < 0 { // a region has ended
					clear(held)
				}
			case ir.DeviceAlloc:
				held[current] += bytes
				parts[current].Bytes = max(parts[current].Bytes, held[current])
			case ir.DeviceSend:
				parts[current].Sent += bytes
				parts[part].Received += bytes
			}
		},
	})
	p.Parts, p.sizes = parts, strings.Join(sizes, ", ")
	return p, err
}

func (p Plan) partsView() any {
	if p.Parts == nil {
		return display.Note("For each device's memory and the bytes exchanged, give the sizes, as in plan.For(loop.Args{\"n\": 1000}).")
	}
	table := display.NewTable("Device", "Memory,bytes", "Sent,bytes", "Received,bytes", "Blocks")
	var exchanged, blocks int64
	for i, part := range p.Parts {
		table.Add(i, part.Bytes, part.Sent, part.Received, part.Blocks)
		exchanged, blocks = exchanged+part.Sent, blocks+part.Blocks
	}
	busiest := slices.MaxFunc(p.Parts, func(a, b Part) int { return int(a.Blocks - b.Blocks) }).Blocks
	table.Title = fmt.Sprint(p.Devices, " devices")
	table.Note = fmt.Sprintf("The devices exchange %s. By the busiest device's share of the blocks, the kernels run %.2g times as fast as on one. "+
		"That scaling is predicted, not measured, and leaves out the exchanges.", display.Bytes.Format(float64(exchanged)), float64(max(blocks, 1))/float64(max(busiest, 1)))
	if p.sizes != "" {
		table.Title, table.Note = table.Title+", for "+p.sizes, table.Note+" plan.For takes other sizes."
	}
	return table
}
