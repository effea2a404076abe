package lint

import (
	"fmt"
	"strings"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/internal/occupancy"
	"loopbook/lib/display"
	"loopbook/lib/lint/internal/terms"
)

// Display shows the figures, the source with its pressure and findings, what is live at the peak,
// and how occupancy would change.
func (k *Kernel) Display() display.View {
	if k.unit == nil || k.Unread { // it has only its figures
		return display.Of(k.Figures)
	}
	return display.Stack(
		display.Title(k.Name+" on "+k.machine.Name),
		k.verdict(),
		display.Row(k.figureTable(), k.liveTable()),
		k.variableTable(),
		k.markedSource(),
		findingViews(k.findingsIn(false), func(string) *ir.Unit { return k.unit }),
		display.Details(k.terms.Say("Occupancy against registers and {group} size"), display.Row(k.ByRegisters(), k.ByGroupSize())),
		display.Note(strings.Join(append([]string{"Estimated from the source."}, k.remarks...), " ")),
	)
}

// String returns the figures in a line.
func (k *Kernel) String() string { return k.Name + ": " + k.Figures.String() }

// String returns the figures in a line.
func (f Figures) String() string {
	return f.terms.Say("%d registers, %d bytes of {scratch}, %d bytes of {local}, %s", f.Registers, f.ScratchBytes, f.LocalBytes, f.waves())
}

func (f Figures) waves() string {
	switch held := f.terms.Occupancy(f.Occupancy, f.ResidentWaves, f.OccupancyPercent); {
	case f.Occupancy == 0:
		return f.terms.Say("no room for a {group}, because of %s", f.terms.Limit(f.Limit))
	case f.Limit == occupancy.LimitWaves:
		return held + ", the most there can be"
	default:
		return held + ", limited by " + f.terms.Limit(f.Limit)
	}
}

func (k *Kernel) verdict() display.View {
	tone, overflow := display.Good, k.terms.Say("No {scratch}")
	for _, finding := range k.Findings {
		tone = max(tone, finding.Severity.tone())
	}
	figures, basis := k.Figures, ""
	if k.Compiler != nil {
		figures, basis = k.Compiler.Figures, " (by "+k.Compiler.Name+")"
	}
	if figures.ScratchBytes > 0 {
		tone = max(tone, display.Warning)
		overflow = k.terms.Say("%d bytes a {thread} overflow to {scratch}, which is global memory behind the caches", figures.ScratchBytes)
	}
	return display.Status(tone, overflow+"; "+figures.waves()+basis)
}

func (k *Kernel) figureTable() *display.Table {
	gpu := k.machine.GPU
	table := display.NewTable("Resource", "Estimated")
	if k.Compiler != nil {
		table.Columns = append(table.Columns, display.Column{Name: k.Compiler.Name})
	}
	table.Columns = append(table.Columns, display.Column{Name: "At most"})
	row := func(name string, figure func(Figures) int, most any) {
		name = k.terms.Say("%s", name)
		if k.Compiler != nil {
			table.Add(name, figure(k.Figures), figure(k.Compiler.Figures), most)
		} else {
			table.Add(name, figure(k.Figures), most)
		}
	}
	row("Registers a {thread}", func(f Figures) int { return f.Registers }, k.RegisterCap)
	if most := gpu.ScalarRegisters.Max; most > 0 {
		row("Scalar registers a wave", func(f Figures) int { return f.ScalarRegisters }, most)
	}
	row("{Scratch} bytes a {thread}", func(f Figures) int { return f.ScratchBytes }, nil)
	row(fmt.Sprintf("{Local} bytes a {group} of %d", k.GroupSize), func(f Figures) int { return f.LocalBytes + k.LaunchLocalBytes }, gpu.Local.Max)
	if k.terms.CUDA {
		row("Warps an SM", func(f Figures) int { return f.ResidentWaves }, gpu.MaxWaves*gpu.SIMDs)
		row("Occupancy in percent", func(f Figures) int { return f.OccupancyPercent }, 100)
	} else {
		row("Waves a SIMD", func(f Figures) int { return f.Occupancy }, gpu.MaxWaves)
	}
	return table
}

func (k *Kernel) liveTable() any {
	const shown = 6
	if len(k.Live) == 0 {
		return nil
	}
	table := display.NewTable(fmt.Sprintf("Live at line %d", k.PeakLine), "Registers,bar")
	rest, named := 0, k.Live
	if len(named) > shown {
		named = named[:shown-1]
	}
	for _, live := range named {
		table.Add(live.Name, live.Registers)
	}
	for _, live := range k.Live[len(named):] {
		rest += live.Registers
	}
	if others := k.Live[len(named):]; rest > 0 {
		table.Add(fmt.Sprintf("%s and %d more", others[0].Name, len(others)-1), rest)
	}
	return table
}

func (k *Kernel) variableTable() any {
	if len(k.Variables) == 0 {
		return nil
	}
	table := display.NewTable("Private variable,code", "Line,plain", "Size,bytes", "Kept in")
	for _, v := range k.Variables {
		table.Add(v.Name, v.Line, v.Bytes, strings.Replace(v.Home, "scratch", k.terms.Say("{scratch}"), 1))
	}
	return table
}

// findingsIn returns the findings that are in the kernel's own file, or those that are not.
func (k *Kernel) findingsIn(ownFile bool) []Finding {
	var found []Finding
	for _, finding := range k.Findings {
		if (finding.File == k.File && k.unit.Sources[k.File] != "") == ownFile {
			found = append(found, finding)
		}
	}
	return found
}

func (k *Kernel) markedSource() any {
	const longKernel = 60 // lines with figures
	if k.unit.Sources[k.File] == "" {
		return nil
	}
	source := display.Source{
		Text: k.unit.Sources[k.File], Language: k.unit.Language.Tag(), Context: 3,
		Gutter: display.Gutter{Name: "live", Values: map[int]float64{}, Limit: float64(k.RegisterCap)},
	}
	for line, registers := range k.Pressure {
		source.Gutter.Values[line] = float64(registers)
	}
	findings := k.findingsIn(true)
	source.Marks = lists.Map(findings, Finding.mark)
	if len(k.Pressure) <= longKernel {
		return source
	}
	return display.Stack(findingViews(findings, func(string) *ir.Unit { return k.unit }), display.Details("Live registers, line by line", source))
}

// resident returns the occupancy, as the vendor counts it, with other registers or another size of group.
func (k *Kernel) resident(registers, groupSize int) float64 {
	gpu := k.machine.GPU
	fit := occupancy.Of(gpu, occupancy.Usage{Registers: registers, ScalarRegisters: k.ScalarRegisters, LocalBytes: k.LocalBytes + k.LaunchLocalBytes, GroupSize: groupSize})
	if k.terms.CUDA {
		fit.Waves, _ = terms.Resident(gpu, fit.Fraction)
	}
	return float64(fit.Waves)
}

// ByRegisters plots the occupancy that each number of registers would give the kernel.
func (k *Kernel) ByRegisters() display.Plot {
	var registers, waves []float64
	wavesWith := func(count int) float64 { return k.resident(count, k.GroupSize) }
	for count := 1; count <= k.RegisterCap && k.unit != nil; count++ {
		// Only the corners of the steps, so that the plot's text is a short table.
		if count == 1 || count == k.RegisterCap || wavesWith(count-1) != wavesWith(count+1) {
			registers, waves = append(registers, float64(count)), append(waves, wavesWith(count))
		}
	}
	return k.occupancyPlot(k.terms.Say("Registers a {thread}"), registers, waves, k.Registers)
}

// ByGroupSize plots the occupancy that each size of group would give the kernel, with its registers
// and its local memory as they are.
func (k *Kernel) ByGroupSize() display.Plot {
	var sizes, waves []float64
	if gpu := k.machine.GPU; gpu != nil {
		for size := gpu.WaveSize; size <= gpu.MaxGroupSize; size += gpu.WaveSize {
			sizes, waves = append(sizes, float64(size)), append(waves, k.resident(k.Registers, size))
		}
	}
	return k.occupancyPlot(k.terms.Say("{Thread}s a {group}"), sizes, waves, k.GroupSize)
}

func (k *Kernel) occupancyPlot(label string, x, waves []float64, present int) display.Plot {
	axis, now, scale := display.Axis{Label: "Waves a SIMD"}, k.Occupancy, 1
	if gpu := k.machine.GPU; gpu != nil {
		if k.terms.CUDA {
			axis.Label, now, scale = "Warps an SM", k.ResidentWaves, gpu.SIMDs
		}
		axis.Max = float64((gpu.MaxWaves + 1) * scale)
	}
	return display.Plot{
		Kind: display.Lines, Width: 400, Height: 260, X: display.Axis{Label: label}, Y: axis,
		Series: []display.Series{
			{Name: k.machine.Name, X: x, Y: waves},
			{Name: k.Name, X: []float64{float64(present)}, Y: []float64{float64(now)}, Points: true},
		},
	}
}
