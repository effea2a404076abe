package gpu

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/lib/display"
	"loopbook/lib/internal/tree"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/mapping"
	"loopbook/lib/schedule/internal/poly/step"
)

// origin is what a mapped program remembers.
type origin struct {
	source *ir.Program
	entry  *ir.Func
	mapping.Result
	plan     Plan
	fellBack bool // to the plain mapping
}

func (o origin) Source() *ir.Program { return o.source }

func (o origin) Untested(entry *ir.Func) *ir.Func {
	if entry != o.entry {
		return nil
	}
	return o.Result.Untested
}

func originOf(p *loop.Program) (origin, error) {
	if p == nil || tree.Of(p).Entry() == nil {
		return origin{}, errors.New("the program is nil")
	}
	if o, ok := ir.OriginOf[origin](tree.Of(p)); ok && o.entry == tree.Of(p).Entry() {
		return o, nil
	}
	return origin{source: tree.Of(p)}, nil
}

// Map returns p with its parallel loops moved to the GPU m. It cuts them into kernels wherever a
// global barrier is needed, picks the loops for blocks and threads so that accesses coalesce, stages
// data in shared memory and registers, tiles stencils in time, and adds the transfers. Loops with no
// parallelism stay on the host, with a warning. A program that is mapped already is mapped afresh.
//
// A loop that must run on the host is the source's outermost, or a wavefront if that leaves more loops
// parallel. An array is copied first if that makes a loop parallel. The memories are chosen so:
//
//   - Registers take private variables, an element that a thread writes and comes back to, and operands
//     that several of a thread's elements use.
//   - Shared memory takes what the kernel only reads, if a loop reads each element of a block's part 8
//     times or more, or if threads would otherwise read down a column. A block declares at most 48 KiB.
//   - Constant memory takes an array of up to 2 KiB that nothing writes and a warp reads at one address,
//     in a kernel that is launched once, up to 64 KiB in a file.
//   - All else that the kernel does not write is passed as const and restrict.
//   - Textures take only what [Texture] names, since they have never been measured to gain.
func Map(ctx context.Context, p *loop.Program, m machine.Machine, options ...Option) (*loop.Program, error) {
	s, err := newSettings(m, options)
	if err != nil {
		return nil, err
	}
	if s.only != nil {
		return nil, errors.New("Only is for Rewrite: Map takes one function, which p.Func chooses")
	}
	o, err := originOf(p)
	if err != nil {
		return nil, err
	}
	progress := display.StartProgress(ctx, "mapping "+p.Name(), 0)
	defer progress.Done()
	if o, err = s.mapProgram(ctx, o.source); err != nil {
		return nil, err
	}
	if len(o.plan.Kernels) == 0 || o.fellBack {
		display.Show(ctx, display.Status(display.Warning, strings.Join(o.plan.Notes, "\n")))
	}
	o.plan.Machine = m.Name
	return tree.Program(o.source.Offloaded(s.language, o.entry, o, "Map("+strings.Join(append([]string{m.Name}, s.texts...), ", ")+")")), nil
}

// mapProgram falls back to simpler mappings when the budget runs out.
func (s *settings) mapProgram(ctx context.Context, source *ir.Program) (origin, error) {
	late := fmt.Sprintf("Mapping %s ran past its budget of %v, so ", source.Entry().Name, s.budget)
	plain := s.Options
	plain.Plain, plain.Shared, plain.Sizes = true, nil, nil
	for i, options := range []mapping.Options{s.Options, plain} {
		limited, cancel := s.budget.Thirds(ctx, 3)
		o, err := mapWith(limited, source, options, s.language)
		cancel()
		if !errors.Is(err, isl.ErrBudget) {
			if o.fellBack = i > 0; o.fellBack {
				o.plan.Notes = append(o.plan.Notes, late+"it has the plain mapping.")
			}
			return o, err
		}
	}
	return origin{source: source, entry: source.Entry(), plan: Plan{Notes: []string{late + "it stays on the host."}}, Result: mapping.Result{ConstantBytes: s.ConstantBytes}}, nil
}

func mapWith(ctx context.Context, source *ir.Program, options mapping.Options, language ir.Language) (origin, error) {
	o, unit, f := origin{source: source}, source.Unit(), source.Entry()
	if unit.Language != ir.C {
		return o, unit.Errorf(f.Pos, "%s is %v already, and only C and pipelines are mapped to a GPU", f.Name, unit.Language)
	}
	err := isl.Do(ctx, func(c *isl.Context) error {
		model := poly.Extract(c, unit, f)
		if err := model.Empty(); err != nil {
			return err
		}
		result, err := mapping.Map(model, options)
		if unmapped, ok := errors.AsType[*mapping.Unmapped](err); ok {
			return explain(model, unmapped)
		} else if err != nil {
			return err
		}
		o.entry, o.Result, o.plan = result.Host, *result, newPlan(result, language)
		o.plan.Devices = max(options.Devices, 1)
		o.plan.Notes = append(o.plan.Notes, model.Notes()...)
		return nil
	})
	return o, err
}

// explain borrows the refusal that marking the loop parallel gets, which names a dependence and two iterations.
func explain(model *poly.Model, unmapped *mapping.Unmapped) error {
	parallel := step.Parallel(unmapped.Loop)
	if unmapped.Stmt != nil {
		parallel = parallel.In(unmapped.Stmt.Name)
	}
	_, err := step.Start(model).Apply(parallel)
	if refusal, ok := errors.AsType[*diag.Error](err); ok {
		refusal.Message = unmapped.Loop + " cannot go to threads: " + refusal.Message
		return refusal.WithHint("%s\nLeave %q out of gpu.Threads, and it runs in order.", refusal.Hint, unmapped.Loop)
	} else if err != nil {
		return fmt.Errorf("%s cannot go to threads: %w", unmapped.Loop, err)
	}
	return unmapped
}
