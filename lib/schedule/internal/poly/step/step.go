// Package step holds the transformations of a schedule. Each is a printable value that proposes new
// schedules; [State.Apply] takes the first that is legal, and otherwise explains the refusal.
package step

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
)

// Step is one transformation.
type Step struct {
	name  string
	args  []any
	loops []string // the loops that it names
	on    []string // the statements that it is confined to; nil is all
	fault error    // in its arguments
	// onlyThreads says that the step starts threads or tests sizes, and moves nothing.
	onlyThreads bool

	// propose returns schedules to try in turn, or none if the step has nothing to do with this one.
	// It may change the clone that it is given.
	propose func(c *change) ([]*poly.Schedule, error)
	// expand is set instead for a step that stands for others.
	expand func(*State) ([]Step, error)
	// whole is set instead for a step that changes more than the order of each region.
	whole func(*State) (*State, error)
}

// Identifier is an argument that names a constant of the package.
type Identifier string

// Macro returns a step that stands for the steps that choose picks when it is applied.
func Macro(name string, args []any, choose func(*State) ([]Step, error)) Step {
	return Step{name: name, args: args, expand: choose}
}

// In confines a step to some statements.
func (s Step) In(statements ...string) Step {
	s.on = statements
	if s.expand != nil || s.whole != nil {
		return s.failing("it cannot be confined to some statements")
	}
	return s
}

func (s Step) failing(format string, args ...any) Step {
	if s.fault == nil {
		s.fault = fmt.Errorf(format, args...)
	}
	return s
}

// Name returns the name of the function that made the step.
func (s Step) Name() string { return s.name }

// String returns the call that makes the step, without the package's name.
func (s Step) String() string { return s.call("") }

// Source returns the call as a cell would write it.
func (s Step) Source() string { return s.call("schedule.") }

func (s Step) call(qualifier string) string {
	text := qualifier + s.name + "(" + arguments(s.args, qualifier) + ")"
	if s.on != nil {
		text += ".In(" + arguments(anys(s.on), qualifier) + ")"
	}
	return text
}

func arguments(args []any, qualifier string) string {
	texts := make([]string, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case string:
			texts[i] = strconv.Quote(arg)
			if strings.Contains(arg, "\n") && !strings.ContainsAny(arg, "`\r") {
				texts[i] = "`" + arg + "`"
			}
		case []int:
			texts[i] = fmt.Sprintf("%#v", arg)
		case Step:
			texts[i] = "\n\t\t" + arg.call(qualifier)
		case Identifier:
			texts[i] = qualifier + string(arg)
		default:
			texts[i] = fmt.Sprint(arg)
		}
	}
	return strings.ReplaceAll(strings.Join(texts, ", "), ", \n", ",\n")
}

func anys(names []string) []any {
	args := make([]any, len(names))
	for i, name := range names {
		args[i] = name
	}
	return args
}

// newStep returns a step whose arguments are first and then the names of loops.
func newStep(name string, first []any, loops []string, propose func(*change) ([]*poly.Schedule, error)) Step {
	s := Step{name: name, args: append(first, anys(loops)...), loops: slices.Clone(loops), propose: propose}
	if len(loops) == 0 {
		return s.failing("it names no loop")
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(loops))); len(distinct) < len(loops) {
		return s.failing("it names a loop twice")
	}
	return s
}

// State is a function's regions with a schedule for each. It is immutable.
type State struct {
	Model     *poly.Model
	Schedules []*poly.Schedule
	Steps     []Step // that led here, with macros expanded
	changed   []bool
}

// Start returns the state in which every region runs as written.
func Start(model *poly.Model) *State {
	state := &State{Model: model, changed: make([]bool, len(model.Scops))}
	for _, scop := range model.Scops {
		state.Schedules = append(state.Schedules, scop.Original())
	}
	return state
}

func (s *State) clone() *State {
	return &State{s.Model, slices.Clone(s.Schedules), slices.Clip(s.Steps), slices.Clone(s.changed)}
}

// Reordered reports whether any step does more than start threads.
func (s *State) Reordered() bool {
	return slices.ContainsFunc(s.Steps, func(step Step) bool { return !step.onlyThreads })
}

// Apply returns the state after steps. A refusal says why, and what would work.
func (s *State) Apply(steps ...Step) (*State, error) {
	for _, step := range steps {
		next, err := s.apply(step)
		if refused, ok := errors.AsType[*refusal](err); ok {
			return nil, s.explain(refused)
		} else if err != nil {
			return nil, err
		}
		s = next
	}
	return s, nil
}

// Try returns the state after steps, or false. Unlike Apply it spends nothing on an explanation.
func (s *State) Try(steps ...Step) (*State, bool) {
	for _, step := range steps {
		next, err := s.apply(step)
		if err != nil {
			return nil, false
		}
		s = next
	}
	return s, true
}

// refusal is the error of an illegal step.
type refusal struct {
	step      Step
	region    int
	violation *poly.Violation
}

func (r *refusal) Error() string { return r.step.String() + " is illegal" }

func (s *State) apply(step Step) (*State, error) {
	switch {
	case step.fault != nil:
		return nil, fmt.Errorf("%s: %w", step, step.fault)
	case step.expand != nil:
		steps, err := step.expand(s)
		if err != nil {
			return nil, err
		}
		return s.Apply(steps...)
	case step.whole != nil:
		next, err := step.whole(s)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", step, err)
		}
		next.Steps = append(next.Steps, step)
		return next, nil
	case step.propose == nil:
		return nil, errors.New("a step is empty; make steps with functions such as Interchange and Tile")
	}
	for _, name := range step.on {
		if !slices.ContainsFunc(s.Model.Scops, func(scop *poly.Scop) bool { return scop.Stmt(name) != nil }) {
			return nil, s.noMatch(step, "there is no statement "+name)
		}
	}
	next := s.clone()
	next.Steps = append(next.Steps, step)
	matched := false
	for i, schedule := range s.Schedules {
		proposals, err := step.propose(&change{schedule.Clone(), s.Model, step})
		if (err != nil || len(proposals) > 0) && isOverlapped(schedule) {
			err = errAfterOverlap
		}
		if err == nil && len(proposals) > 0 {
			next.Schedules[i], err = firstLegal(proposals, step, i)
			next.changed[i], matched = true, true
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", step, err)
		}
	}
	if !matched {
		return nil, s.noMatch(step, "")
	}
	return next, nil
}

func firstLegal(proposals []*poly.Schedule, step Step, region int) (*poly.Schedule, error) {
	var first *refusal
	for _, proposal := range proposals {
		proposal.Unify()
		if err := checkShape(proposal); err != nil {
			return nil, err
		}
		violation := proposal.Check()
		if violation == nil {
			return proposal, nil
		}
		if first == nil {
			first = &refusal{step, region, violation}
		}
	}
	return nil, first
}

// The limits of one statement's loops.
const (
	maxLoops  = 20
	maxCopies = 256
)

// checkShape refuses a schedule that is legal but cannot be generated.
func checkShape(s *poly.Schedule) error {
	for i, nest := range s.Nests {
		if nest.Block != nil {
			if err := checkBlock(s, i); err != nil {
				return err
			}
		}
		if len(nest.Loops) > maxLoops {
			return fmt.Errorf("%s would be in more than %d loops", nest.Stmt.Name, maxLoops)
		}
		copies, vector := int64(1), ""
		for depth, loop := range nest.Loops {
			if loop.Parallel && vector != "" {
				return fmt.Errorf("OpenMP allows no parallel loop (%s) inside a vector loop (%s)", loop.Name, vector)
			}
			if loop.Joined && (depth == 0 || !nest.Loops[depth-1].Parallel && !nest.Loops[depth-1].Joined) {
				return fmt.Errorf("%s shares the threads of the loop outside it; put this step before Threads", loop.Name)
			}
			if loop.Partial > 0 && (loop.Down || poly.Rolled(nest.Loops[depth+1:]) > 0) {
				return fmt.Errorf("partial sums need an innermost loop that counts up, which %s is not", loop.Name)
			}
			if loop.Vector {
				vector = loop.Name
			}
			if loop.Flat {
				least, greatest := s.Locate(nest, depth).Range().Bounds(0)
				if !least.Finite || !greatest.Finite || loop.Concurrent() || loop.Size != nil || loop.Unrolled > 0 {
					return fmt.Errorf("only a plain loop with constant bounds can be written out whole, which %s is not", loop.Name)
				}
				if copies *= min((greatest.Value-least.Value)/loop.Step+1, maxCopies+1); copies > maxCopies {
					return fmt.Errorf("%s would be written out more than %d times", nest.Stmt.Name, maxCopies)
				}
			}
			if loop.Unrolled == 0 {
				continue
			}
			block := loop.Value.RoundedDown(loop.Unrolled * loop.Step)
			inBlock := func(outer poly.Loop) bool { return outer.Size == nil && outer.Value.Equal(block) }
			if loop.Concurrent() || !slices.ContainsFunc(nest.Loops[:depth], inBlock) {
				return fmt.Errorf("%s is unrolled already; put this step before the one that unrolls it", loop.Name)
			}
			if copies *= loop.Unrolled; copies > maxCopies {
				return fmt.Errorf("%s would be written out more than %d times", nest.Stmt.Name, maxCopies)
			}
		}
		for _, pack := range nest.Packs {
			if depth := nest.Depth(pack.Loop); depth < 0 || slices.ContainsFunc(nest.Loops[:depth+1], func(l poly.Loop) bool { return l.Unrolled > 0 }) {
				return fmt.Errorf("%s is packed in the loop %s, which must stay a loop; put this step before the Pack", ir.Text(pack.Access.Place), pack.Loop)
			}
		}
	}
	return nil
}

// change is a schedule that a step is working on.
type change struct {
	*poly.Schedule
	model *poly.Model
	step  Step
}

func (c *change) selects(nest int) bool {
	return c.step.on == nil || slices.Contains(c.step.on, c.Nests[nest].Stmt.Name)
}

// depths returns where the step's loops are around a nest, or nil if the step does not apply to it.
func (c *change) depths(nest int) []int {
	depths := make([]int, len(c.step.loops))
	for i, name := range c.step.loops {
		depths[i] = c.Nests[nest].Depth(name)
	}
	if !c.selects(nest) || slices.Contains(depths, -1) {
		return nil
	}
	return depths
}

// matches returns the depths of the step's loops for each nest, or nil if it applies to none.
func (c *change) matches() [][]int {
	all, found := make([][]int, len(c.Nests)), false
	for i := range all {
		all[i] = c.depths(i)
		found = found || all[i] != nil
	}
	if !found {
		return nil
	}
	return all
}

// isolate distributes loops until each nest that the step applies to shares either all the loops
// down to the innermost named one, with nests that are treated alike, or none of the named ones.
func (c *change) isolate(matches [][]int) {
	for i := 1; i < len(matches); i++ {
		if matches[i] == nil || !slices.Equal(matches[i-1], matches[i]) || c.Nests[i].Shared <= slices.Max(matches[i]) {
			c.cut(matches, i)
		}
	}
}

// cut separates a nest from the one before it, from the outermost named loop of either.
func (c *change) cut(matches [][]int, nest int) {
	if both := slices.Concat(matches[nest-1], matches[nest]); len(both) > 0 {
		c.Nests[nest].Shared = min(c.Nests[nest].Shared, slices.Min(both))
	}
}

// each calls edit on the nests that the step applies to, and proposes the result.
func (c *change) each(edit func(nest *poly.Nest, depths []int)) ([]*poly.Schedule, error) {
	matches := c.matches()
	if matches == nil {
		return nil, nil
	}
	for i, depths := range matches {
		if depths != nil {
			edit(&c.Nests[i], depths)
		}
	}
	return []*poly.Schedule{c.Schedule}, nil
}

// unusedName returns base, or base with a number, so that it names no loop of the nest.
func unusedName(nest poly.Nest, base string) string {
	name := base
	for n := 2; nest.Depth(name) >= 0; n++ {
		name = base + strconv.Itoa(n)
	}
	return name
}
