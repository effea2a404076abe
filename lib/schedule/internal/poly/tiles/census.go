package tiles

import (
	"fmt"
	"maps"
	"slices"

	"loopbook/lib/schedule/internal/poly"
)

// MaxInstances is the most executions of statements that [Sized.Waves] goes through.
const MaxInstances = 100_000

// Wave is one run of a parallel loop, or one stretch of work outside any.
type Wave struct {
	Key []int64 // as by [poly.Schedule.WaveOf]
	// Tasks holds the executions of statements in each iteration of the parallel loop.
	Tasks map[int64]int
	// Tiles counts the tiles, of which a task may run several. Repeats counts the executions that
	// belong to another tile.
	Tiles, Repeats int
}

// Waves goes through every execution of a statement, and returns the waves in order.
func (s Sized) Waves() ([]*Wave, error) {
	waves, seen, room := map[string]*Wave{}, map[string]bool{}, MaxInstances
	for i, nest := range s.Nests {
		r := s.runsOf(i)
		runs, ok := s.executions(i, room)
		if !ok {
			return nil, fmt.Errorf("the tiles are counted point by point, and these sizes have more than %d points; use smaller ones", MaxInstances)
		}
		room -= len(runs)
		counters := nest.Stmt.CounterNames()
		if nest.Overlap != nil {
			counters = append(counters, nest.OverlapTile()...)
		}
		for _, run := range runs {
			key, tile := s.evaluate(r.wave, counters, run), s.evaluate(r.tile, counters, run)
			wave := waves[fmt.Sprint(key)]
			if wave == nil {
				wave = &Wave{Key: key, Tasks: map[int64]int{}}
				waves[fmt.Sprint(key)] = wave
			}
			wave.Tasks[s.evaluate([]poly.Aff{r.task}, counters, run)[0]]++
			if !slices.Equal(tile, s.evaluate(r.owner, counters, run)) {
				wave.Repeats++
			}
			if name := fmt.Sprint(tile); len(tile) > 0 && !seen[name] {
				seen[name] = true
				wave.Tiles++
			}
		}
	}
	return slices.SortedFunc(maps.Values(waves), func(a, b *Wave) int { return slices.Compare(a.Key, b.Key) }), nil
}

// runs says where the executions of a nest's statement belong.
type runs struct {
	wave, tile, owner []poly.Aff
	task              poly.Aff
}

func (s Sized) runsOf(index int) runs {
	nest := s.Nests[index]
	r := runs{wave: s.WaveOf(index, s.size), owner: s.TileOf(index, s.size)}
	r.tile = r.owner
	switch {
	case nest.Overlap != nil:
		along := poly.Names(nest.OverlapTile()[nest.Overlap.Depth+1:])
		r.tile, r.task = slices.Concat(r.wave, along), along[0]
	case r.wave != nil:
		parallel := nest.Loops[slices.IndexFunc(nest.Loops, poly.Loop.Concurrent)]
		if r.task = parallel.Value; parallel.Size != nil {
			r.task = r.task.Floor(max(1, s.size(parallel.Size)))
		}
	case r.tile != nil:
		r.wave = r.tile
	default:
		r.wave = s.StretchOf(index, s.size)
	}
	return r
}

// executions returns the counters of each execution, followed by the tile if the nest is overlapped.
func (s Sized) executions(nest, limit int) ([][]int64, bool) {
	set := s.Nests[nest].Domain
	if s.fixed(set).IsEmpty() {
		return nil, true
	}
	if s.Nests[nest].Overlap != nil {
		set = s.Computers(nest).Pairs()
	}
	return s.fixed(set).Points(limit)
}
