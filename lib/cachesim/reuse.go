package cachesim

import (
	"context"
	"fmt"
	"math"
	"math/bits"

	"loopbook/lib/cachesim/internal/engine"
	"loopbook/lib/display"
	"loopbook/lib/machine"
)

// Reuse holds the reuse distances of a run: how many other lines are used between
// two uses of a line. A fully associative LRU cache hits just when the distance is
// less than its number of lines, so they give the misses of every size at once.
type Reuse struct {
	// Line is the line size in bytes, which is L1's.
	Line int
	// Counts holds how many accesses have each distance.
	Counts []int64
	// FirstUses counts the accesses to a new line, which have no distance.
	FirstUses int64
	Accesses  int64

	machine machine.Machine
	names   []string
	// classes holds, for each of the names, the counts by the distance's bit length.
	classes [][]float64
}

// watchAccesses passes on every access again, with the index of its name.
func (r *Result) watchAccesses(ctx context.Context, label string, visit func(a engine.Access, name int)) error {
	progress := display.StartProgress(ctx, label, r.Accesses)
	defer progress.Done()
	_, nameOf := r.siteNames()
	return r.source.stream(ctx, func(batch []engine.Access) {
		for _, a := range batch {
			visit(a, nameOf[a.Site])
		}
		progress.Add(int64(len(batch)))
	})
}

// siteNames returns the names of the arrays and then one for all else, and the
// index of each site's name.
func (r *Result) siteNames() (names []string, nameOf []int) {
	arrays, sites := r.source.labels()
	for _, array := range arrays {
		names = append(names, array.Name)
	}
	nameOf = []int{engine.CacheSite: len(names), engine.UnnamedSite: len(names)}
	for _, site := range sites {
		nameOf = append(nameOf, site.array)
	}
	if len(names) == 0 {
		return []string{r.Name}, nameOf
	}
	return append(names, r.otherName()), nameOf
}

// Reuse makes one more pass over the accesses, in the order of a single core, to
// measure their reuse distances.
func (r *Result) Reuse(ctx context.Context) (*Reuse, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	u := &Reuse{Line: r.settings.machine.Caches[0].Line, machine: r.settings.machine}
	u.names, _ = r.siteNames()
	u.classes = make([][]float64, len(u.names))
	meter, shift := engine.NewReuseMeter(), bits.TrailingZeros(uint(u.Line))
	err := r.watchAccesses(ctx, "Measuring reuse", func(a engine.Access, name int) {
		for i := range (a.Addr&uint64(u.Line-1)+uint64(a.Size)-1)>>shift + 1 {
			u.add(meter.Use(a.Addr>>shift+i), name)
		}
	})
	if err != nil {
		return nil, err
	}
	return u, nil
}

func (u *Reuse) add(distance, name int) {
	if u.Accesses++; distance < 0 {
		u.FirstUses++
		return
	}
	class := bits.Len(uint(distance))
	u.Counts, u.classes[name] = extended(u.Counts, distance), extended(u.classes[name], class)
	u.Counts[distance]++
	u.classes[name][class]++
}

// extended returns values with room for an index.
func extended[T any](values []T, index int) []T {
	if index < len(values) {
		return values
	}
	return append(values, make([]T, index+1-len(values))...)
}

// Misses returns the misses of a fully associative LRU cache of size bytes.
func (u *Reuse) Misses(size int) int64 {
	misses := u.FirstUses
	for _, count := range u.Counts[min(max(size, 0)/max(u.Line, 1), len(u.Counts)):] {
		misses += count
	}
	return misses
}

// curve returns the miss ratio against the size of the cache.
func (u *Reuse) curve() display.Plot {
	const stepsPerDoubling = 8
	curve := display.Series{}
	misses, counted := u.Accesses, 0
	for size := 1.0; counted <= 2*len(u.Counts); size *= math.Exp2(1.0 / stepsPerDoubling) {
		if lines := int(math.Round(size)); lines > counted {
			for ; counted < lines; counted++ {
				if counted < len(u.Counts) {
					misses -= u.Counts[counted]
				}
			}
			curve.X, curve.Y = append(curve.X, float64(lines*u.Line)), append(curve.Y, ratio(misses, u.Accesses))
		}
	}
	size := display.Axis{Label: "Cache size", Unit: display.Bytes, Log: 2}
	for depth, cache := range u.machine.Caches {
		if cache.Size <= counted*u.Line {
			size.References = append(size.References, display.Reference{At: float64(cache.Size), Label: u.machine.LevelName(depth)})
		}
	}
	return display.Plot{
		Kind: display.Lines, Title: "Miss ratio of a fully associative LRU cache", Series: []display.Series{curve},
		X: size, Y: display.Axis{Label: "Misses per access", Unit: display.Percent},
	}
}

// histogram returns the accesses by array and by the least cache, of a power of two
// in size, that they would hit in.
func (u *Reuse) histogram() display.Plot {
	plot := display.Plot{
		Kind: display.StackedBars, Title: "Reuse distance",
		X: display.Axis{Label: "Least cache that hits"}, Y: display.Axis{Label: "Accesses"},
	}
	classes := bits.Len(uint(max(len(u.Counts), 1)-1)) + 1
	for class := range classes {
		plot.X.Names = append(plot.X.Names, display.Bytes.Format(float64(u.Line<<class)))
	}
	for name, counts := range u.classes {
		if counts != nil {
			plot.Series = append(plot.Series, display.Series{Name: u.names[name], Y: extended(counts[:len(counts):len(counts)], classes-1)})
		}
	}
	return plot
}

// Display shows the histogram and the curve.
func (u *Reuse) Display() display.View {
	note := display.Note(fmt.Sprintf("Exact, from %s accesses to %s lines of %d bytes. The histogram leaves out each line's first use.",
		count(u.Accesses), count(u.FirstUses), u.Line))
	if len(u.Counts) == 0 {
		return display.Stack("No line is used twice, so every access misses in a cache of any size.", note)
	}
	return display.Stack(u.histogram(), u.curve(), note)
}

// String returns the histogram and the curve as plain text.
func (u *Reuse) String() string { return u.Display().String() }
