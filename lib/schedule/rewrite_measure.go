package schedule

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"loopbook/internal/ir"
	"loopbook/lib/internal/tree"
	"loopbook/lib/loop"
	"loopbook/lib/schedule/internal/poly"
)

// Measure makes [Rewrite] compile several schedules of each function, time them with these arguments,
// and keep the fastest that gives the source's results. That may be the source. Each function takes
// the arguments that it has names for. Unless the compiler's flags have -fopenmp, it runs on one thread.
func Measure(compiler loop.Compiler, args loop.Args) Option {
	if compiler.Threads == 0 && !slices.ContainsFunc(compiler.Flags, func(flag string) bool { return strings.HasPrefix(flag, "-fopenmp") && flag != "-fopenmp-simd" }) {
		compiler.Threads = 1
	}
	return func(o *options) { o.measure = &measurer{compiler, args, o} }
}

type measurer struct {
	compiler loop.Compiler
	args     loop.Args
	options  *options
}

const (
	// leastGain is how much faster than the source a schedule must be, for that to be more than noise.
	leastGain = 1.03
	// rounding bounds the error of sums that may be reassociated.
	rounding = 1e-3
)

// check refuses an argument that no function takes, and a compiler that does not work.
func (m *measurer) check(ctx context.Context, unit *ir.Unit) error {
	if m == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(m.args)) {
		if !slices.ContainsFunc(unit.Funcs, func(f *ir.Func) bool { return takes(f, name) }) {
			return fmt.Errorf("no function of %s has a parameter or uses a global called %s", unit.File, name)
		}
	}
	trivial, err := loop.Parse(ctx, loop.C, "int trivial(void) { return 1; }")
	if err == nil {
		_, err = m.compiler.Verify(ctx, nil, trivial, trivial)
	}
	return err
}

// takes reports whether an argument such as n or g.n is for a parameter of f, or a global that it uses.
func takes(f *ir.Func, argument string) bool {
	name := argument[:strings.IndexAny(argument+".", ".-[")]
	return slices.ContainsFunc(f.Params, func(v *ir.Var) bool { return v.Name == name }) || ir.Contains(f.Body, func(n ir.Node) bool {
		ref, ok := n.(*ir.Ref)
		return ok && ref.Var.Space != ir.Private && ref.Var.Name == name
	})
}

// fastest returns the best of the source and its schedules, and what was measured. If they cannot be
// run, it returns the first schedule.
func (m *measurer) fastest(ctx context.Context, source *loop.Program, schedules []*loop.Program) (*loop.Program, string, error) {
	args := maps.Clone(m.args)
	maps.DeleteFunc(args, func(name string, _ any) bool { return !takes(tree.Of(source).Entry(), name) })
	unmeasured := func(err error) (*loop.Program, string, error) {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return schedules[0], "it was not measured: " + cause, context.Cause(ctx)
	}
	benchmark, err := m.compiler.Bench(ctx, args, append([]*loop.Program{source}, schedules...)...)
	if err != nil {
		return unmeasured(err)
	}
	times := benchmark.Programs[1:]
	order := make([]int, len(times))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(times[a].Seconds, times[b].Seconds) })
	outcome := fmt.Sprintf("its source was measured fastest, and the best of %d schedules ran at %.2f times its speed", len(times), times[order[0]].Speedup)
	for _, i := range order {
		if times[i].Speedup < leastGain || len(originOf(tree.Of(schedules[i])).rewrites) == 0 {
			break
		}
		same, err := m.agree(ctx, args, source, schedules[i])
		if err != nil {
			return unmeasured(err)
		} else if same {
			return schedules[i], fmt.Sprintf("verified, and measured at %.2f times the source's speed", times[i].Speedup), nil
		}
		outcome = "no faster schedule was shown to give the source's results"
	}
	return source, outcome, nil
}

// agree reports whether a schedule gives the source's results, when the compiler may not change how either rounds.
func (m *measurer) agree(ctx context.Context, args loop.Args, source, scheduled *loop.Program) (bool, error) {
	strict := m.compiler
	if strict.Flags != nil {
		strict.Flags = slices.Concat(strict.Flags, []string{"-fno-fast-math", "-ffp-contract=off"})
	}
	verification, err := strict.Verify(ctx, args, source, scheduled)
	if err != nil {
		return false, err
	}
	mayRound := m.options.reassociate || ir.Contains(tree.Of(source).Entry().Body, func(n ir.Node) bool {
		l, ok := n.(*ir.Loop)
		return ok && len(poly.Reduced(l.Marks)) > 0
	})
	return verification.Identical() || mayRound && verification.Within(rounding) == nil, nil
}
