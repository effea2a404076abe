package cachesim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"loopbook/internal/cost"
	"loopbook/lib/display"
)

// A Roofline bounds a program's speed by the machine's peak rate, by each level's bandwidth, and
// by what else the cost model finds in the core. The bytes are simulated, and the times are estimates.
type Roofline struct {
	Name string
	// Flops counts the source's floating-point operations, and Peak is the most
	// that the cores can do in a second.
	Flops int64
	Peak  float64
	// Levels are the caches and then the memory.
	Levels []RooflineLevel
	// Core has what else keeps a core from its peak, such as "latency" or "division", the longest first.
	Core []RooflineLimit
	// Bound is "compute", or the level or the limit that takes the longest, and Seconds its time.
	Bound   string
	Seconds float64
}

// A RooflineLevel is the traffic between one level and what is above it.
type RooflineLevel struct {
	Name  string
	Bytes int64
	// Bandwidth is in bytes a second.
	Bandwidth float64
}

// A RooflineLimit is the time that one of a core's limits would take alone.
type RooflineLimit struct {
	Name    string
	Seconds float64
}

const giga = 1e9

// Roofline sets the program's work against the machine's rates.
func (r *Result) Roofline() (*Roofline, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	m, program := r.settings.machine, r.program()
	switch {
	case program == nil:
		return nil, errors.New("a roofline needs a program, whose operations can be counted")
	case m.ClockGHz == 0 || m.FlopsPerCycle == 0 || m.Memory.Bandwidth == 0:
		return nil, errors.New("a roofline needs the machine's clock, flops per cycle and memory bandwidth")
	}
	estimate, err := cost.Time(context.Background(), m, program.program, program.values, cost.Options{Threads: r.settings.cores, Cold: true})
	if err != nil {
		return nil, err
	}
	flops := cmp.Or(int64(program.Flops), int64(math.Round(estimate.Flops))) // the first is exact, where there is one
	if flops == 0 {
		return nil, fmt.Errorf("%s makes no floating-point operations, so it has no roofline; predict.Explain says what bounds it", r.Name)
	}
	cycles := m.ClockGHz * giga * float64(r.settings.cores)
	roof := &Roofline{Name: r.Name, Flops: flops, Peak: cycles * m.FlopsPerCycle, Bound: "compute"}
	roof.Seconds = float64(roof.Flops) / roof.Peak
	bytes := int64(0)
	for _, site := range program.Sites {
		bytes += int64(site.Bytes)
	}
	for _, level := range r.Levels {
		if level.Cache.Bandwidth == 0 {
			return nil, fmt.Errorf("a roofline needs the bandwidth of %s", level.Name)
		}
		roof.add(RooflineLevel{level.Name, bytes, cycles * level.Cache.Bandwidth})
		bytes = level.BytesFromNext + level.BytesToNext
	}
	roof.add(RooflineLevel{"memory", bytes, cost.CPUOf(m).MemoryBandwidth(r.settings.cores)})
	for _, bound := range estimate.Alone.Sorted() {
		if limit := (RooflineLimit{string(bound), estimate.Alone[bound]}); estimate.Bytes[bound] == 0 && limit.Seconds > roof.Seconds/4 {
			if roof.Core = append(roof.Core, limit); limit.Seconds > roof.Seconds {
				roof.Bound, roof.Seconds = limit.Name, limit.Seconds
			}
		}
	}
	return roof, nil
}

func (f *Roofline) add(level RooflineLevel) {
	f.Levels = append(f.Levels, level)
	if seconds := float64(level.Bytes) / level.Bandwidth; seconds > f.Seconds {
		f.Bound, f.Seconds = level.Name, seconds
	}
}

func (f *Roofline) intensity(level RooflineLevel) float64 { return ratio(f.Flops, level.Bytes) }

// Plot returns each level's roof, with the program's place under it.
func (f *Roofline) Plot() display.Plot {
	const margin = 4
	left, right := 1.0, 1.0
	for _, level := range f.Levels {
		ridge := f.Peak / level.Bandwidth
		left, right = min(left, f.intensity(level)/margin, ridge/margin), max(right, f.intensity(level)*margin, ridge*margin)
	}
	plot := display.Plot{
		Kind: display.Lines, Title: "Roofline of " + f.Name,
		X: display.Axis{Label: "Flops per byte", Log: 2}, Y: display.Axis{Label: "Gflop/s", Log: 2},
	}
	places := display.Series{Name: f.Name, Points: true}
	for i, level := range f.Levels {
		if i > 0 && level.Bandwidth == f.Levels[i-1].Bandwidth {
			plot.Series[len(plot.Series)-1].Name += ", " + level.Name // one roof would hide the other
		} else {
			plot.Series = append(plot.Series, display.Series{
				Name: level.Name, X: []float64{left, f.Peak / level.Bandwidth, right},
				Y: []float64{left * level.Bandwidth / giga, f.Peak / giga, f.Peak / giga},
			})
		}
		places.X, places.Labels = append(places.X, f.intensity(level)), append(places.Labels, level.Name)
		places.Y = append(places.Y, min(f.Peak, f.intensity(level)*level.Bandwidth)/giga)
	}
	plot.Series = append(plot.Series, places)
	if slices.ContainsFunc(f.Core, func(limit RooflineLimit) bool { return limit.Name == f.Bound }) { // no roof shows it
		plot.Y.References = []display.Reference{{At: float64(f.Flops) / f.Seconds / giga, Label: "bound by " + f.Bound}}
	}
	return plot
}

// Display shows the plot, and the time that each limit would take alone.
func (f *Roofline) Display() display.View {
	table := display.NewTable("Limit", "Traffic,bytes", "Flops per byte", "GB/s", "Least time,seconds,bar")
	table.Add("compute", nil, nil, nil, float64(f.Flops)/f.Peak)
	for _, level := range f.Levels {
		table.Add(level.Name, level.Bytes, f.intensity(level), level.Bandwidth/giga, float64(level.Bytes)/level.Bandwidth)
	}
	for _, limit := range f.Core {
		table.Add(limit.Name, nil, nil, nil, limit.Seconds)
	}
	bound := f.Bound
	if bound == string(cost.Latency) {
		bound += ", in a chain of additions or other operations that wait for each other"
	}
	verdict := fmt.Sprintf("Bound by %s: at least %s, or at most %.1f Gflop/s.",
		bound, display.Seconds.Format(f.Seconds), float64(f.Flops)/f.Seconds/giga)
	return display.Stack(f.Plot(), table, verdict,
		display.Note("Traffic is simulated and times are estimated. L1's traffic is the source's, some of which a compiler keeps in registers. predict.Explain says more."))
}

// String returns the roofline as plain text.
func (f *Roofline) String() string { return f.Display().String() }
