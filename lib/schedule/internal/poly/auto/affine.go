package auto

import (
	"fmt"
	"slices"

	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/step"
)

// Fusion says which statements share loops.
type Fusion int

// The policies.
const (
	ReuseFusion Fusion = iota // those that use the same data, unless that loses a parallel loop
	MaxFusion                 // all that can
	MinFusion                 // only those that depend on one another in a cycle
)

func (f Fusion) String() string {
	if f < ReuseFusion || f > MinFusion {
		return fmt.Sprintf("Fusion(%d)", int(f))
	}
	return [...]string{"ReuseFusion", "MaxFusion", "MinFusion"}[f]
}

func (f Fusion) argument() any {
	if f < ReuseFusion || f > MinFusion {
		return int(f)
	}
	return step.Identifier(f.String())
}

// Pluto orders each region so that dependences are short and loops permutable.
func Pluto(fusion Fusion) step.Step {
	return solving("Pluto", []any{fusion.argument()}, func(scop *poly.Scop, p *isl.Problem) {
		p.Distribute, p.FuseAll, p.KeepParallel = fusion == MinFusion, fusion == MaxFusion, fusion == ReuseFusion
		if fusion != MinFusion {
			p.Proximity = p.Proximity.Union(sharedReads(scop))
		}
	}, nil)
}

// Feautrier orders each region in as few sequential steps as it can, and marks the parallel loops inside them.
func Feautrier() step.Step {
	return solving("Feautrier", nil, func(_ *poly.Scop, p *isl.Problem) { p.Feautrier = true }, func(s *step.State, region int) ([]step.Step, error) {
		return parallelSteps(s.Schedules[region], s.Schedules[region].All(), 0), nil
	})
}

// Partition orders each region into an outer loop whose iterations never communicate, and marks it parallel.
func Partition() step.Step {
	return solving("Partition", nil, func(_ *poly.Scop, p *isl.Problem) { p.OuterParallel = true }, func(s *step.State, region int) ([]step.Step, error) {
		schedule := s.Schedules[region]
		for _, nest := range schedule.Children(schedule.All(), 0) {
			if first := schedule.Nests[nest.Start]; len(first.Loops) > 0 && !schedule.IsParallel(nest.Start, 0) {
				return nil, schedule.Scop.Errorf(first.Stmt.Body.Position(), "Partition() finds no way to cut %s into parts that never communicate", first.Stmt.Name).
					WithHint("schedule.Feautrier() finds parallelism that needs a barrier between steps.")
			}
		}
		return parallelSteps(schedule, schedule.All(), 0), nil
	})
}

// solving returns a step that stands for the map that isl's scheduler finds, and for what finish adds to it.
func solving(name string, args []any, configure func(*poly.Scop, *isl.Problem), finish func(*step.State, int) ([]step.Step, error)) step.Step {
	return step.Macro(name, args, func(state *step.State) ([]step.Step, error) {
		var steps []step.Step
		for region, scop := range state.Model.Scops {
			whole := scop.Original()
			problem := problemOf(whole, 0)
			configure(scop, &problem)
			tree, ok := problem.Solve()
			if !ok {
				return nil, scop.Errorf(scop.Source[0].Position(), "%s finds no affine schedule for this region", name)
			}
			times := step.Times{}
			flatten(scop, tree, times)
			steps = append(steps, step.MapOf(scop, times))
			if finish == nil {
				continue
			}
			mapped, err := state.Apply(steps[len(steps)-1])
			if err != nil {
				return nil, err
			}
			more, err := finish(mapped, region)
			if err != nil {
				return nil, err
			}
			steps = append(steps, more...)
		}
		return steps, nil
	})
}

// problemOf asks for an order of the nests within one iteration of the outer depth loops of the
// source. Those loops' counters become parameters.
func problemOf(s *poly.Schedule, depth int) isl.Problem {
	scop := s.Scop
	fixed := poly.Fresh("outer", depth)
	header := poly.Tuple("", poly.Names(slices.Concat(scop.ParamNames(), fixed)))
	inner, domain, dependences := scop.Map(""), scop.Set(""), scop.Map("")
	for a, nest := range s.Nests {
		name, counters := nest.Stmt.Name, nest.Stmt.CounterNames()[depth:]
		whole := poly.Tuple(name, poly.Names(slices.Concat(fixed, counters)))
		inner = inner.Union(scop.ISL.Map(fmt.Sprintf("%s -> { %s -> %s }", header, whole, poly.Tuple(name, poly.Names(counters)))))
		domain = domain.Union(nest.Domain)
		for b := range s.Nests {
			if pairs, ok := s.Within(a, b, depth); ok {
				dependences = dependences.Union(pairs)
			}
		}
	}
	dependences = dependences.Through(inner)
	const maxCoefficient = 8 // larger ones come from constant sizes, and merge loops into one
	return isl.Problem{Domain: domain.Apply(inner), Validity: dependences, Proximity: dependences, MaxCoefficient: maxCoefficient}
}

// sharedReads returns the pairs of instances of different statements that read the same element
// through the same subscripts. They do not constrain the order, but gain from being close.
func sharedReads(scop *poly.Scop) isl.Map {
	pairs := scop.Map("")
	for i, first := range scop.Stmts {
		for _, second := range scop.Stmts[i+1:] {
			for _, a := range first.Accesses {
				for _, b := range second.Accesses {
					if a.Array == b.Array && !a.Write && !b.Write && len(a.Subscripts) > 0 && a.Relation.IsInjective() && b.Relation.IsInjective() {
						pairs = pairs.Union(a.Relation.Then(b.Relation.Reverse()))
					}
				}
			}
		}
	}
	return pairs
}

// flatten appends the times that a tree gives, and returns its statements.
func flatten(scop *poly.Scop, tree isl.Tree, times step.Times) []*poly.Stmt {
	var all []*poly.Stmt
	for _, name := range tree.Leaves {
		all = append(all, scop.Stmt(name))
		times[scop.Stmt(name)] = nil
	}
	for position, child := range tree.Children {
		for _, stmt := range flatten(scop, child, times) {
			if all = append(all, stmt); len(tree.Children) > 1 {
				times[stmt] = slices.Insert(times[stmt], 0, poly.Number(int64(position)))
			}
		}
	}
	for name, rows := range tree.Rows {
		stmt := scop.Stmt(name)
		times[stmt] = append(rowsOf(stmt, rows, 0), times[stmt]...)
	}
	return all
}

// rowsOf reads the rows that the scheduler gave a statement in a problem that was posed at depth.
func rowsOf(stmt *poly.Stmt, rows []isl.Aff, depth int) []poly.Aff {
	counters := poly.Names(stmt.CounterNames())
	outer := map[string]poly.Aff{}
	for i, name := range poly.Fresh("outer", depth) {
		outer[name] = counters[i]
	}
	values := make([]poly.Aff, len(rows))
	for i, row := range rows {
		values[i] = poly.FromISL(row, counters[depth:]).Substitute(outer)
	}
	return values
}

// parallelSteps marks the outermost parallel loops in a span.
func parallelSteps(s *poly.Schedule, span poly.Span, depth int) []step.Step {
	var steps []step.Step
	for _, child := range s.Children(span, depth) {
		nests := s.Nests[child.Start:child.End]
		if depth == len(nests[0].Loops) {
			continue
		}
		switch loop := nests[0].Loops[depth]; {
		case loop.Parallel:
		case loop.Unrolled == 0 && s.IsParallel(child.Start, depth):
			steps = append(steps, confined(step.Parallel(loop.Name), s, poly.Stmts(nests)))
		default:
			steps = append(steps, parallelSteps(s, child, depth+1)...)
		}
	}
	return steps
}

// confined confines a step to some statements, unless they are the only ones of the function.
func confined(s step.Step, schedule *poly.Schedule, stmts []*poly.Stmt) step.Step {
	if len(stmts) == len(schedule.Scop.Stmts) && schedule.Scop.Alone {
		return s
	}
	var names []string
	for _, stmt := range stmts {
		names = append(names, stmt.Name)
	}
	return s.In(names...)
}
