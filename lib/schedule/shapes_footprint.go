package schedule

import (
	"context"
	"errors"
	"fmt"

	"loopbook/lib/display"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/schedule/internal/poly/step"
	"loopbook/lib/schedule/internal/poly/tiles"
)

// A Footprint is the data that one tile touches.
type Footprint struct {
	Arrays []ArrayFootprint
	// Bytes is the total, in whole cache lines.
	Bytes int64
	// Fits names the first cache that is large enough, or is "memory".
	Fits string
}

// An ArrayFootprint is one array's part of a [Footprint].
type ArrayFootprint struct {
	Name            string
	Elements, Bytes int64
}

// FootprintOf estimates the data of an innermost tile of p, after any further steps, without running
// it. It takes the largest of a few tiles inside the iteration space. Each row of an array is taken to
// start on one of m's cache lines, and a strided reference to touch the elements that it skips. Of a
// tile with more than 256 rows, a sample is counted.
func FootprintOf(ctx context.Context, m machine.Machine, args loop.Args, p *loop.Program, steps ...Step) (*Footprint, error) {
	if err := m.Validate(); err != nil {
		return nil, err
	}
	if len(m.Caches) == 0 {
		return nil, fmt.Errorf("the machine %s has no caches", m.Name)
	}
	var largest []tiles.Touched
	err := withState(ctx, p, func(state *step.State) (err error) {
		for _, s := range steps {
			if state, err = state.Apply(s.step); err != nil {
				return err
			}
		}
		regions, err := tiledRegions(state, args)
		for _, region := range regions {
			touched, err := region.Footprint(int64(m.Caches[0].Line))
			if err != nil {
				return err
			}
			if largest == nil || tiles.Bytes(touched) > tiles.Bytes(largest) {
				largest = touched
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if largest == nil {
		return nil, errors.New("with these arguments the tiled loops do not run")
	}
	footprint := &Footprint{Bytes: tiles.Bytes(largest), Fits: "memory"}
	for _, part := range largest {
		footprint.Arrays = append(footprint.Arrays, ArrayFootprint{part.Array.Name, part.Elements, part.Bytes})
	}
	for level, cache := range m.Caches {
		if footprint.Bytes <= int64(cache.Size) {
			footprint.Fits = m.LevelName(level)
			break
		}
	}
	return footprint, nil
}

// Display shows the data by array.
func (f *Footprint) Display() display.View {
	table := display.NewTable("Array,code", "Elements", "In whole lines,bytes,bar")
	table.Title, table.Note = "One tile's data fits in "+f.Fits, "estimated from the subscripts, for a tile inside the iteration space"
	var elements int64
	for _, array := range f.Arrays {
		table.Add(array.Name, array.Elements, array.Bytes)
		elements += array.Elements
	}
	table.Footer = []any{"all", elements, f.Bytes}
	return table.Display()
}

// String returns the table as plain text.
func (f *Footprint) String() string { return f.Display().String() }
