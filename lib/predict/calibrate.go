package predict

import (
	"context"
	_ "embed"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"loopbook/internal/native"
	"loopbook/lib/display"
	"loopbook/lib/machine"
)

//go:embed calibrate.c.txt
var calibration string

// measuring is how long the benchmarks are repeated for.
var measuring = 12 * time.Second

// Calibrate measures this computer's clock, vector throughput, latencies and bandwidths, and returns
// [machine.Host] with them. It takes about fifteen seconds, and needs a C compiler.
func Calibrate(ctx context.Context) (machine.Machine, error) {
	m := machine.Host()
	progress := display.StartProgress(ctx, "measuring this computer", 0)
	defer progress.Done()
	c, err := newCompiler()
	if err != nil {
		return m, err
	}
	defer c.Close()
	width, err := c.vectorBytes(ctx)
	if err != nil {
		return m, err
	}
	if err := c.Write("calibrate.c", calibration); err != nil {
		return m, err
	}
	build := slices.Concat(native.DefaultFlags, []string{"-fno-math-errno", "-w", "-DVECTOR_BYTES=" + strconv.Itoa(width), "calibrate.c", "-lm", "-o", "calibrate.exe"})
	if _, err := c.Run(ctx, c.path, append(build, "-fopenmp")...); err != nil { // threads are measured only where there is OpenMP
		if _, err := c.Run(ctx, c.path, build...); err != nil {
			return m, err
		}
	}
	arguments := []string{fmt.Sprint(measuring.Seconds())}
	for _, cache := range m.Caches {
		arguments = append(arguments, strconv.Itoa(cache.Size))
	}
	output, err := c.Run(ctx, c.Path("calibrate.exe"), arguments...)
	if err != nil {
		return m, err
	}
	figures := map[string]float64{"vector_bytes": float64(width)}
	for line := range strings.Lines(output) {
		name, number, _ := strings.Cut(strings.TrimSpace(line), " ")
		if figures[name], err = strconv.ParseFloat(number, 64); err != nil {
			return m, fmt.Errorf("measuring %s: %w", name, err)
		}
	}
	m = withFigures(m, figures, "loopbook calibrate, with "+c.command())
	return m, m.Validate()
}

// withFigures puts what the benchmarks printed into a machine.
func withFigures(m machine.Machine, figures map[string]float64, reference string) machine.Machine {
	take := func(name string, level ...int) float64 {
		for _, level := range level {
			name += strconv.Itoa(level + 1)
		}
		defer delete(figures, name)
		return figures[name]
	}
	m.ClockGHz = rounded(take("clock_ghz"))
	measured, memory := []string{"clock", "peak", "memory latency", "memory bandwidth"}, len(m.Caches)
	walk, costs := figures["page_walk"], m.Costs
	for level := range memory + 1 {
		bandwidth, latency := take("bandwidth", level), rounded(take("latency", level))
		stray, strided, write := take("stray", level), take("strided", level), take("write", level)
		name := "l" + strconv.Itoa(min(level+1, 3))
		if level == memory {
			m.Memory = machine.Memory{Latency: latency, Bandwidth: rounded(max(take("all_cores_bytes"), bandwidth) * m.ClockGHz)}
			// Every stray line of so large an array missed the TLB too, and every fourth strided one.
			name, stray, strided = "memory", max(stray-walk, stray/2), max(strided-walk/4, strided/2)
			figures["core_memory_bytes"], figures["write_back_share"] = bandwidth, write
		} else {
			m.Caches[level].Bandwidth, m.Caches[level].Latency = rounded(bandwidth), latency
			measured = append(measured, m.LevelName(level)+" latency", m.LevelName(level)+" bandwidth")
		}
		if level > 0 {
			figures["stray_"+name], figures["strided_"+name] = stray, strided
		}
	}
	last := &m.TLB[len(m.TLB)-1]
	last.Entries = int(take("tlb_entries"))
	const flopsOfMultiplyAdd, doubleBytes = 2, 8
	m.FlopsPerCycle = math.Round(figures["multiplies_per_cycle"]) * flopsOfMultiplyAdd * figures["vector_bytes"] / doubleBytes
	for name, value := range figures {
		costs[name] = rounded(value)
		measured = append(measured, "cost "+name)
	}
	slices.Sort(measured)
	m.Sources = append(m.Sources, machine.Source{Figures: strings.Join(measured, ", "), Basis: machine.Measured, Reference: reference},
		machine.Source{Figures: "TLB" + strconv.Itoa(len(m.TLB)) + " geometry", Basis: machine.Measured, Reference: reference + "; the ways are assumed"})
	return m
}

// rounded keeps three digits.
func rounded(x float64) float64 { return toDigits(x, 3) }
