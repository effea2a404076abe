package step

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/codegen"
)

// A refusal ends with a remedy that has been tried. The dependence that was broken suggests a few
// steps, such as a small skew or shift, or tiles around a private scalar. Each is applied before the
// refused step, and the first with which that is legal is shown as Go.

// noMatch explains a step that applies to nothing.
func (s *State) noMatch(step Step, cause string) error {
	for _, name := range step.loops {
		if cause != "" || s.hasLoop(name) {
			continue
		}
		if reason := s.whyUnmodelled(name); reason != nil {
			refused := *reason
			refused.Message = fmt.Sprintf("%s cannot move the loop over %s: %s", step, name, reason.Message)
			return &refused
		}
		cause = "there is no loop " + name
	}
	switch {
	case cause != "":
	case step.name == "Map":
		cause = "it names none of the statements"
	case step.name == "Fuse":
		cause = "no two such loops follow one another"
	case step.on != nil:
		cause = "none of these statements is inside " + strings.Join(step.loops, " and ")
	default:
		cause = "no statement is inside " + strings.Join(step.loops, " and ")
	}
	var text strings.Builder
	for _, schedule := range s.Schedules {
		for _, nest := range schedule.Nests {
			fmt.Fprintf(&text, "\n    %s in (%s): %s", nest.Stmt.Name, strings.Join(loopNames(nest.Loops), ", "), nest.Stmt.Text())
		}
	}
	return fmt.Errorf("%s: %s. The statements and their loops are:%s", step, cause, text.String())
}

func loopNames(loops []poly.Loop) []string {
	return lists.Map(loops, func(loop poly.Loop) string { return loop.Name })
}

func (s *State) hasLoop(name string) bool {
	return slices.ContainsFunc(s.Schedules, func(schedule *poly.Schedule) bool {
		return slices.ContainsFunc(schedule.Nests, func(nest poly.Nest) bool { return nest.Depth(name) >= 0 })
	})
}

// whyUnmodelled returns why a loop of the source that counts with name is not in the model, or nil.
func (s *State) whyUnmodelled(name string) *diag.Error {
	skipped := slices.Clone(s.Model.Skipped)
	for _, scop := range s.Model.Scops {
		for _, stmt := range scop.Stmts {
			if stmt.Opaque != nil {
				skipped = append(skipped, poly.Skip{Stmt: stmt.Body, Reason: stmt.Opaque})
			}
		}
	}
	for _, skip := range skipped {
		if ir.Contains(skip.Stmt, func(n ir.Node) bool {
			loop, ok := n.(*ir.Loop)
			return ok && loop.Post != nil && ir.Contains(loop.Post, func(n ir.Node) bool {
				assign, ok := n.(*ir.Assign)
				return ok && ir.Text(assign.Target) == name
			})
		}) {
			return skip.Reason
		}
	}
	return nil
}

// explain names the broken dependence, and proposes what would work.
func (s *State) explain(r *refusal) error {
	err := r.violation.Explain(r.step.String())
	if advice := s.advise(r); advice != "" {
		err.Hint += "\n" + advice
	}
	return err
}

// advise returns a remedy that it has tried.
func (s *State) advise(r *refusal) string {
	before, v := s.Schedules[r.region], r.violation
	target := v.Schedule.Nests[v.Target]
	switch v.Fault {
	case poly.Stale:
		return "Pack in a loop further in, or distribute the statement that writes from the one that reads."
	case poly.Concurrent:
		if r.step.name != "Wavefront" {
			return s.adviseParallel(r, target)
		}
	}
	loops := r.step.loops
	if r.step.name == "UnrollJam" || r.step.name == "Sink" {
		loops = loopsFrom(before, target.Stmt, loops[0])
	}
	if fixes, ok := s.delay(r); ok {
		return "It is legal after " + list(fixes) + "."
	}
	if fixes, ok := s.legalize(r.region, loops, r.step); ok {
		return "It is legal after " + list(fixes) + "."
	}
	if r.step.name == "Distribute" {
		return "The statements depend on one another in a cycle, so they must stay in one loop."
	}
	return "No small skew or shift makes it legal. schedule.Pluto(schedule.ReuseFusion) searches all affine orders."
}

func (s *State) adviseParallel(r *refusal, nest poly.Nest) string {
	v := r.violation
	var advice []string
	if v.Schedule.IsReduction(v.Target, v.Depth) {
		advice = append(advice, s.adviseReduction(r, nest))
	}
	for _, loop := range nest.Loops {
		other := r.step.In(nest.Stmt.Name)
		if len(other.loops) != 1 || other.loops[0] == loop.Name || other.name == "PartialSums" || other.name == "Threads" {
			continue
		}
		other.loops, other.args = []string{loop.Name}, []any{loop.Name}
		if _, ok := s.Try(other); ok {
			return strings.Join(append(advice, other.Source()+" is legal."), " ")
		}
	}
	if loops := loopNames(nest.Loops[max(0, min(v.Depth, len(nest.Loops)-2)):]); len(loops) > 1 {
		wave := Wavefront(loops[:2]...)
		if fixes, ok := s.legalize(r.region, wave.loops, wave); ok {
			advice = append(advice, "There is parallelism along a diagonal: use "+list(append(fixes, wave))+".")
		}
	}
	return strings.Join(advice, " ")
}

// adviseReduction says why a loop that only sums cannot have a mark, and how it could.
func (s *State) adviseReduction(r *refusal, nest poly.Nest) string {
	const lanes = 32
	advice := "The loop is a reduction, and only one into a scalar can have this mark."
	if sum, ok := poly.AccumulationOf(nest.Stmt.Body); ok && sum.Target.Type().IsFloat() {
		advice = "The loop is a reduction, and reordering a floating-point sum changes its rounding."
	}
	partial := PartialSums(lanes, nest.Loops[len(nest.Loops)-1].Name)
	partial.on = r.step.on
	fixes := []Step{partial}
	if r.step.name == "Parallel" || r.step.name == "Threads" {
		fixes = append(fixes, r.step)
	}
	if _, ok := s.Try(fixes...); ok {
		advice += " To split it all the same, use " + list(fixes) + "."
	}
	return advice
}

// Explain adds to an error of generating the state's code the steps that would avoid it, if it finds some.
func (s *State) Explain(err error) error {
	const side = 32
	crowded, ok := errors.AsType[codegen.Crowded](err)
	if !ok {
		return err
	}
	tile, rest := Tile(side, crowded.Loops...), slices.DeleteFunc(slices.Clone(s.Steps), func(s Step) bool { return s.name == "Inline" })
	if tiled, ok := Start(s.Model).Try(append([]Step{tile}, rest...)...); ok &&
		!slices.ContainsFunc(tiled.Schedules, func(s *poly.Schedule) bool { return codegen.CheckBuffers(s) != nil }) {
		return crowded.Err.WithHint("Tile the loops around it first, so that only one tile's copies are needed: start with %s.", tile.Source())
	}
	return crowded.Err.WithHint("Keep the statements that use it within the loops over %s, or within tiles of those.", strings.Join(crowded.Loops, " and "))
}

// loopsFrom returns the names of a statement's loops from one inwards.
func loopsFrom(s *poly.Schedule, stmt *poly.Stmt, outermost string) []string {
	for _, nest := range s.Nests {
		if depth := nest.Depth(outermost); nest.Stmt == stmt && depth >= 0 {
			return loopNames(nest.Loops[depth:])
		}
	}
	return []string{outermost}
}

func list(steps []Step) string {
	texts := lists.Map(steps, Step.Source)
	return strings.Join(texts, ", ")
}

// delay returns the shifts after which a Fuse is legal. Each delays the statements in the later of two
// loops by as far as the dependence that fusing would break reaches back.
func (s *State) delay(r *refusal) (fixes []Step, ok bool) {
	const mostShifts = 16
	for r.step.name == "Fuse" && len(fixes) < mostShifts {
		v, before := r.violation, s.Schedules[r.region]
		source, target := v.Schedule.Nests[v.Source], v.Schedule.Nests[v.Target]
		if v.Fault != poly.Reversed || v.Source > v.Target || v.Depth >= min(len(source.Loops), len(target.Loops)) {
			break
		}
		value := func(n poly.Nest) isl.Map { return before.Scop.Value(n.Stmt, n.Loops[v.Depth].Value) }
		lead, _ := value(source).Reverse().Then(v.Pairs).Then(value(target)).Deltas().Bounds(0)
		loop, span := before.Nests[v.Target].Loops[v.Depth], before.Around(v.Target, v.Depth+1)
		shift := Shift(loop.Name, int((loop.Step-1-lead.Value)/loop.Step))
		for _, stmt := range poly.Stmts(before.Nests[span.Start:span.End]) {
			shift.on = append(shift.on, stmt.Name)
		}
		if s, ok = s.Try(shift); !ok || !lead.Finite {
			break
		}
		fixes = append(fixes, shift)
		_, err := s.apply(r.step)
		if r, ok = errors.AsType[*refusal](err); !ok {
			return fixes, err == nil
		}
	}
	return nil, false
}

// legalize returns skews and shifts of some loops after which goal is legal. It makes every
// dependence go forwards in each loop, from the outermost in.
func (s *State) legalize(region int, loops []string, goal Step) ([]Step, bool) {
	loops = slices.Clone(loops)
	for _, nest := range s.Schedules[region].Nests {
		if !slices.ContainsFunc(loops, func(name string) bool { return nest.Depth(name) < 0 }) {
			slices.SortFunc(loops, func(a, b string) int { return nest.Depth(a) - nest.Depth(b) })
			break
		}
	}
	var fixes []Step
	for i := range loops {
		band := band{&change{s.Schedules[region], s.Model, Step{loops: loops[:i+1], on: goal.on}}, goal.name == "Fuse"}
		steps, ok := band.straighten()
		if ok {
			s, ok = s.Try(steps...)
		}
		if !ok {
			return nil, false
		}
		fixes = append(fixes, steps...)
	}
	_, ok := s.Try(goal)
	return fixes, ok
}

// band is the nests that have some loops, of which the last is to be straightened.
type band struct {
	*change
	fusing bool // the first loop is not shared yet
}

// straighten returns the smallest skews of the last loop by the others, with shifts of its
// statements, that leave no dependence going backwards in it.
func (b band) straighten() ([]Step, bool) {
	loops := b.step.loops
	outer, last := loops[:len(loops)-1], loops[len(loops)-1]
	for _, factors := range skewFactors(len(outer)) {
		shifts, ok := b.shifts(factors)
		if !ok {
			continue
		}
		var steps []Step
		for i, factor := range factors {
			if factor != 0 {
				skew := Skew(last, outer[i], factor)
				skew.on = b.step.on
				steps = append(steps, skew)
			}
		}
		for i, shift := range shifts {
			if shift != 0 {
				steps = append(steps, Shift(last, int(shift)).In(b.Nests[i].Stmt.Name))
			}
		}
		return steps, true
	}
	return nil, false
}

// skewFactors lists small factors for count outer loops, the smallest sums first.
func skewFactors(count int) [][]int {
	const largest, most = 6, 60
	all := [][]int{nil}
	total := func(factors []int) (sum int) {
		for _, factor := range factors {
			sum += factor
		}
		return sum
	}
	for range count {
		var longer [][]int
		for factor := range largest + 1 {
			for _, factors := range all {
				longer = append(longer, append(slices.Clip(factors), factor))
			}
		}
		slices.SortStableFunc(longer, func(a, b []int) int { return cmp.Compare(total(a), total(b)) })
		all = longer[:min(len(longer), most)]
	}
	return all
}

// shifts returns the least delay of each nest that makes all distances non-negative after a skew.
// That is a longest path, so it fails if there is a positive cycle.
func (b band) shifts(factors []int) ([]int64, bool) {
	matches := b.matches()
	skewed := func(nest int) string {
		loops, depths := b.Nests[nest].Loops, matches[nest]
		value := loops[depths[len(factors)]].Value
		for i, factor := range factors {
			value = value.Add(loops[depths[i]].Value.Times(int64(factor)))
		}
		return fmt.Sprintf("%s -> [%s]", b.Nests[nest].Stmt.Tuple(), value)
	}
	type edge struct {
		from, to int
		lead     int64
	}
	var edges []edge
	for from := range matches {
		for to := range matches {
			if matches[from] == nil || matches[to] == nil {
				continue
			}
			depth := matches[from][0]
			if common := b.Common(from, to); common < depth || common == depth && !b.fusing {
				continue
			}
			if pairs, ok := b.Within(from, to, depth); ok {
				distances := b.Scop.Map("%s", skewed(from)).Reverse().Then(pairs).Then(b.Scop.Map("%s", skewed(to))).Deltas()
				least, _ := distances.Bounds(0)
				if !least.Finite {
					return nil, false
				}
				edges = append(edges, edge{from, to, -least.Value})
			}
		}
	}
	shifts := make([]int64, len(matches))
	for range len(matches) + 1 {
		settled := true
		for _, e := range edges {
			if needed := shifts[e.from] + e.lead; needed > shifts[e.to] {
				shifts[e.to], settled = needed, false
			}
		}
		if settled {
			return shifts, true
		}
	}
	return nil, false
}
