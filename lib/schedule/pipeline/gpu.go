package pipeline

import (
	"context"
	"slices"
	"strings"

	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/schedule/gpu"
	"loopbook/lib/schedule/pipeline/internal/lower"
	"loopbook/lib/schedule/pipeline/internal/plan"
)

// onGPU maps the lowered program to a GPU if any stage has a gpu_tile, with a thread for each point of
// those stages. The GPU is the pipeline's machine if that is one, and else an H100.
func (p *Pipeline) onGPU(ctx context.Context, plain *loop.Program) (*loop.Program, error) {
	var tiled []*plan.Stage
	for _, f := range p.plan.Funcs {
		tiled = append(tiled, slices.DeleteFunc(slices.Clone(p.plan.Of[f].Stages), func(s *plan.Stage) bool { return s.Threads == nil })...)
	}
	if len(tiled) == 0 {
		return plain, nil
	}
	target := p.machine()
	if target.GPU == nil {
		target = machine.H100
	}
	mapped, err := gpu.Map(ctx, plain, target)
	if err != nil {
		return nil, err
	}
	chosen, err := gpu.PlanOf(mapped)
	if err != nil {
		return nil, err
	}
	var options []gpu.Option
	for _, kernel := range chosen.Kernels {
		for _, stage := range slices.Backward(tiled) { // a kernel that holds several goes by the last
			if slices.ContainsFunc(kernel.Statements, storesTo(stage)) {
				threads := append(slices.Clone(stage.Threads), 1)
				options = append(options, gpu.In(kernel.Name, gpu.Block(int(threads[0]), int(threads[1])), gpu.PerThread(1, 1)))
				break
			}
		}
	}
	return gpu.Map(ctx, plain, target, options...)
}

func storesTo(stage *plan.Stage) func(statement string) bool {
	return func(statement string) bool { return strings.HasPrefix(statement, lower.CName(stage.Func.Name)+"[") }
}
