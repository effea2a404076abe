package rules

import (
	"fmt"
	"slices"
	"strings"

	"loopbook/lib/lint/internal/fpga"
	"loopbook/lib/lint/internal/terms"
)

// eachLoop returns the Run of a rule that looks at one loop at a time.
func eachLoop(check func(*Pass, *fpga.Loop)) func(*Pass) {
	return func(p *Pass) { fpga.Walk(p.Loops, func(l *fpga.Loop) { check(p, l) }) }
}

// Reason says why a loop is not pipelined, or what sets an interval above 1.
func Reason(l *fpga.Loop) string {
	switch {
	case l.Status == fpga.ExitCondition:
		return exitReason(l)
	case l.Status == fpga.Divergent:
		return divergenceReason(l)
	case l.Status == fpga.OutOfOrder:
		return disorderReason(l)
	case l.Status == fpga.Disabled:
		return "#pragma disable_loop_pipelining asks for it"
	case l.II <= 1:
		return ""
	case l.II == l.RequestedII:
		return "#pragma ii asks for it"
	case isLimitedByDependence(l):
		return dependenceReason(l.Critical)
	default:
		return "it holds another loop"
	}
}

func isLimitedByDependence(l *fpga.Loop) bool {
	return l.Critical != nil && l.Critical.Cycles > (l.II-1)*l.Critical.Distance
}

// dependenceReason names a recurrence and the operations on its critical path.
func dependenceReason(r *fpga.Recurrence) string {
	cycles := map[string]int{}
	var steps []string
	for _, step := range r.Path {
		name := fmt.Sprintf("%s on line %d", step.What, step.Line)
		if cycles[name] += step.Cycles; !slices.Contains(steps, name) {
			steps = append(steps, name)
		}
	}
	slices.SortStableFunc(steps, func(x, y string) int { return cycles[y] - cycles[x] })
	const mostSteps = 3
	steps = steps[:min(len(steps), mostSteps)]
	for i, name := range steps {
		steps[i] = fmt.Sprintf("%s (%s)", name, terms.Counted(cycles[name], "cycle"))
	}
	text := dependenceName(r)
	if r.Distance > 1 {
		text += fmt.Sprintf(" over %d iterations", r.Distance)
	}
	return text + ": " + strings.Join(steps, ", ")
}

func dependenceName(r *fpga.Recurrence) string {
	switch {
	case r.Loaded == nil:
		return "a data dependence on " + r.Variable.Name
	case r.Loaded != r.Variable:
		return fmt.Sprintf("a memory dependence that is assumed because %s and %s may overlap", r.Variable.Name, r.Loaded.Name)
	case r.Assumed:
		return "a memory dependence through " + r.Variable.Name + " that cannot be ruled out"
	default:
		return "a memory dependence through " + r.Variable.Name
	}
}
