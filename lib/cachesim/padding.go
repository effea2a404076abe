package cachesim

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"loopbook/lib/cachesim/internal/nest"
	"loopbook/lib/display"
)

// PaddingAdvice is a layout with fewer conflicts, and its simulated gain.
type PaddingAdvice struct {
	// Changes is empty if nothing that was tried helps.
	Changes []LayoutChange `json:"changes"`
	Before  *Result        `json:"before"`
	After   *Result        `json:"after"`
	// Tried counts the layouts that were simulated.
	Tried int `json:"tried"`
}

// A LayoutChange pads an array's rows by some elements, or starts it later by some
// bytes, beyond what the run already did.
type LayoutChange struct {
	Array  string `json:"array"`
	Pad    int    `json:"pad,omitempty"`
	Offset int    `json:"offset,omitempty"`
	// Argument is the leading dimension of a flat array, and Value what it becomes, Pad more than it was.
	Argument string `json:"argument,omitempty"`
	Value    int    `json:"value,omitempty"`
}

// String says what to do.
func (c LayoutChange) String() string {
	if c.Argument != "" {
		return fmt.Sprintf("pad each row of %s by %d elements: raise %s to %d, and allocate to match", c.Array, c.Pad, c.Argument, c.Value)
	}
	if c.Pad != 0 {
		return fmt.Sprintf("pad each row of %s by %d elements", c.Array, c.Pad)
	}
	return fmt.Sprintf("start %s %d bytes later", c.Array, c.Offset)
}

const (
	// worthwhileGain is the share of the cost that a change must save.
	worthwhileGain = 0.02
	maxRounds      = 4
	maxSuspects    = 4
)

// Padding looks for a layout with fewer conflict misses. It simulates longer rows and later starts for
// the arrays that have the most, and for a flat array such as a[i*ld + j] a larger ld. It keeps the best
// change for as long as one saves 2% of the misses, where a miss in each level counts four times as much
// as one in the level above.
func (r *Result) Padding(ctx context.Context) (*PaddingAdvice, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	if r.program() == nil {
		return nil, fmt.Errorf("padding needs a program, and this is %s", r.settings.input)
	}
	advice := &PaddingAdvice{Changes: []LayoutChange{}, Before: r}
	var err error
	if !r.Classified {
		if advice.Before, err = r.with(ctx, nil, true, r.settings.workers); err != nil {
			return nil, err
		}
	}
	advice.After = advice.Before
	for range maxRounds {
		now, candidates := advice.After, advice.After.candidates(ctx)
		advice.Tried += len(candidates)
		tried, err := runAll(ctx, "Trying layouts", len(candidates), func(ctx context.Context, i, workers int) (*Result, error) {
			return now.with(ctx, candidates[i], false, workers)
		})
		if err != nil {
			return nil, err
		}
		// Of layouts that are as good, the earlier is the smaller change.
		best, least := -1, now.cost()
		for i, result := range tried {
			if result.cost() < least*(1-worthwhileGain) {
				best, least = i, result.cost()
			}
		}
		if best < 0 {
			break
		}
		advice.Changes = append(advice.Changes, candidates[best]...)
		if advice.After, err = now.with(ctx, candidates[best], true, r.settings.workers); err != nil {
			return nil, err
		}
	}
	return advice, nil
}

// cost adds up the misses, each level's counting four times those of the one above.
func (r *Result) cost() (cost float64) {
	for _, level := range slices.Backward(r.Levels) {
		cost = 4*cost + float64(level.Misses())
	}
	return cost
}

// conflictedLevel returns the first level in which conflicts are a quarter of the misses, or nil.
func (r *Result) conflictedLevel() *Level {
	for i, level := range r.Levels {
		if 4*level.Conflict >= max(level.Misses(), 1) {
			return &r.Levels[i]
		}
	}
	return nil
}

// flatAdvice speaks of the array with the most conflicts, if it has no rows that could be padded.
func (r *Result) flatAdvice() string {
	worst := slices.MaxFunc(r.Arrays, func(a, b Array) int { return cmp.Compare(slices.Max(a.Conflicts), slices.Max(b.Conflicts)) })
	if slices.ContainsFunc(r.program().Arrays, func(a *nest.Array) bool { return a.Name == worst.Name && a.Row > 0 }) {
		return ""
	}
	return fmt.Sprintf(" If %s has rows, give their distance a parameter of its own, as in %[1]s[i * ld + j], so that it can be raised.", worst.Name)
}

// leadingDimensions returns the integer arguments that say how far apart a flat array's rows lie: a
// larger value makes the same accesses, and spreads those to this array further.
func (r *Result) leadingDimensions(ctx context.Context, array *nest.Array) (found []LayoutChange) {
	source := r.program()
	for _, name := range slices.Sorted(maps.Keys(source.given)) {
		value := reflect.ValueOf(source.given[name])
		if array.Row > 0 || !source.Static() || !value.CanInt() || value.Int() < 2 {
			continue
		}
		given := maps.Clone(source.given)
		given[name] = value.Int() + 1
		wider, err := prepare(ctx, r.settings, source.program, given)
		if err != nil || wider.Accesses != source.Accesses {
			continue
		}
		if slices.ContainsFunc(wider.Arrays, func(a *nest.Array) bool { return a.Name == array.Name && a.Size > array.Size+uint64(array.Element) }) {
			found = append(found, LayoutChange{Array: array.Name, Argument: name, Value: int(value.Int())})
		}
	}
	return found
}

// candidates lists changes to the arrays with the most conflicts: to each alone,
// and to all at once, as moving one of many that collide may gain nothing.
func (r *Result) candidates(ctx context.Context) (candidates [][]LayoutChange) {
	// Padding can also cure misses that are classed as capacity, so those break ties.
	conflicts := map[string]int64{}
	for _, array := range r.Arrays {
		conflicts[array.Name] += 1000*slices.Max(array.Conflicts) + array.Misses[0]
	}
	arrays := slices.DeleteFunc(slices.Clone(r.program().Arrays), func(a *nest.Array) bool { return conflicts[a.Name] == 0 })
	slices.SortStableFunc(arrays, func(a, b *nest.Array) int { return cmp.Compare(conflicts[b.Name], conflicts[a.Name]) })
	line := r.Levels[0].Cache.Line
	var padded, staggered []LayoutChange
	for i, array := range arrays {
		elements := max(line/int(array.Element), 1)
		if array.Row > 0 {
			padded = append(padded, LayoutChange{Array: array.Name, Pad: elements})
		}
		if i > 0 {
			staggered = append(staggered, LayoutChange{Array: array.Name, Offset: i * line})
		}
		if i >= maxSuspects {
			continue
		}
		strides := r.leadingDimensions(ctx, array)
		for _, pad := range []int{elements, 1, 3 * elements} {
			if array.Row > 0 {
				candidates = append(candidates, []LayoutChange{{Array: array.Name, Pad: pad}})
			}
			for _, stride := range strides {
				stride.Pad, stride.Value = pad, stride.Value+pad
				candidates = append(candidates, []LayoutChange{stride})
			}
		}
		candidates = append(candidates, []LayoutChange{{Array: array.Name, Offset: 5 * line}})
	}
	for _, together := range [][]LayoutChange{padded, staggered} {
		if len(together) > 0 {
			candidates = append(candidates, together)
		}
	}
	return candidates
}

// with runs the program again with changes to its layout.
func (r *Result) with(ctx context.Context, changes []LayoutChange, classify bool, workers int) (*Result, error) {
	s := *r.settings
	s.classify, s.workers = classify, workers
	s.layout.Padding, s.layout.Offsets = maps.Clone(s.layout.Padding), maps.Clone(s.layout.Offsets)
	source, given := *r.program(), maps.Clone(r.program().given)
	for _, change := range changes {
		if change.Argument != "" {
			given[change.Argument] = change.Value
			continue
		}
		s.layout.Padding[change.Array] += int64(change.Pad)
		s.layout.Offsets[change.Array] += int64(change.Offset)
	}
	if slices.ContainsFunc(changes, func(c LayoutChange) bool { return c.Argument != "" }) {
		return runProgram(ctx, &s, source.program, given)
	}
	// The data is the one that was bound: a cell may have changed its slices since.
	var err error
	if source.Workload, err = nest.Prepare(ctx, source.program, source.values, s.layout); err != nil {
		return nil, err
	}
	return source.run(ctx, &s)
}

// Display shows the changes, and the misses before and after.
func (a *PaddingAdvice) Display() display.View {
	if len(a.Changes) == 0 {
		verdict := display.Status(display.Good, fmt.Sprintf("Conflicts are few, and none of the %d paddings and offsets that were tried helps, so there is little to gain.", a.Tried))
		if level := a.Before.conflictedLevel(); level != nil {
			verdict = display.Status(display.Warning, fmt.Sprintf("%s of %s's misses are conflicts, but none of the %d paddings and offsets that were tried helps.%s",
				display.Percent.Format(ratio(level.Conflict, level.Misses())), level.Name, a.Tried, a.Before.flatAdvice()))
		}
		return display.Stack(append([]any{verdict}, notesOf([]*Result{a.Before})[1:]...)...)
	}
	changes := display.NewTable("Change", "In Go,code", "As a flag,code")
	for _, change := range a.Changes {
		layout := a.After.settings.layout
		option, flag, name, value := "cachesim.Offset(%q, %d)", "--offset %s=%d", change.Array, int(layout.Offsets[change.Array])
		if change.Argument != "" {
			option, flag, name, value = "loop.Args{%q: %d}", "--arg %s=%d", change.Argument, change.Value
		} else if change.Pad != 0 {
			option, flag, value = "cachesim.Pad(%q, %d)", "--pad %s=%d", int(layout.Padding[change.Array])
		}
		changes.Add(change.String(), fmt.Sprintf(option, name, value), fmt.Sprintf(flag, name, value))
	}
	gain := display.NewTable("Level", "Misses", "Conflicts", "Misses after", "Conflicts after", "Gain")
	for depth, before := range a.Before.Levels {
		after := a.After.Levels[depth]
		gain.Add(before.Name, before.Misses(), before.Conflict, after.Misses(), after.Conflict, change(before.Misses(), after.Misses()))
	}
	gain.Note = "Misses are simulated, from empty caches."
	return display.Stack(append([]any{display.Title("Padding for " + a.Before.title()), changes, gain}, notesOf([]*Result{a.Before})[1:]...)...)
}

// String returns the advice as plain text.
func (a *PaddingAdvice) String() string { return a.Display().String() }
