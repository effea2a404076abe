package predict

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/cost"
	"loopbook/internal/ir"
	"loopbook/lib/display"
)

// String returns the prediction as plain text.
func (p *Prediction) String() string { return p.Display().String() }

// Display shows the time, its bound, and where it goes.
func (p *Prediction) Display() display.View {
	return display.Stack(display.Title(p.headline()), p.Table(), p.kernelsTable(), p.notes())
}

func (p *Prediction) headline() string {
	return fmt.Sprintf("%s takes about %s on %s, bound by %s", p.Name, seconds(p.Seconds), cmp.Or(p.Machine, "the machine"), p.Bound)
}

// seconds keeps two digits, which is what the model is good for.
func seconds(time float64) string { return display.Seconds.Format(digits(time)) }

func digits(x float64) float64 { return toDigits(max(x, 0), 2) }

func toDigits(x float64, count int) float64 {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', count, 64), 64) // arithmetic would leave 0.00013000000000000002
	return short
}

// notable is the least share of the time that is worth a row or a mark.
const notable = 0.02

// notableParts returns the parts that count, and the few that would bound the program next.
func (p *Prediction) notableParts() []Part {
	const runnersUp = 4
	byAlone := slices.SortedStableFunc(slices.Values(p.Parts), func(a, b Part) int { return cmp.Compare(b.Alone, a.Alone) })
	return slices.DeleteFunc(slices.Clone(p.Parts), func(part Part) bool {
		return part.Seconds < notable*p.Seconds && (slices.Index(byAlone, part) >= runnersUp || part.Alone < notable*p.Seconds)
	})
}

// Table has a row for each part that counts.
func (p *Prediction) Table() *display.Table {
	table := display.NewTable("Goes to", "Share,percent,bar", "Alone it would take,seconds", "Traffic,bytes")
	for _, part := range p.notableParts() {
		var traffic any
		if part.Bytes > 0 {
			traffic = part.Bytes
		}
		table.Add(part.Bound, math.Round(100*part.Seconds/p.Seconds)/100, digits(part.Alone), traffic)
	}
	return table
}

// Plot shows what each bound would take alone, against the time. What is hidden behind the longest
// bar is what bounds the program next.
func (p *Prediction) Plot() display.Plot {
	plot := display.Plot{
		Kind: display.StackedBars, Title: "Where the time goes", Width: 560, Height: 260,
		Y:      display.Axis{Unit: display.Seconds, References: []display.Reference{{At: p.Seconds, Label: "in all"}}},
		Series: []display.Series{{Name: "adds to the time"}, {Name: "hidden behind the others"}},
	}
	for _, part := range p.notableParts() {
		plot.X.Names = append(plot.X.Names, part.Bound)
		plot.Series[0].Y, plot.Series[1].Y = append(plot.Series[0].Y, part.Seconds), append(plot.Series[1].Y, max(part.Alone-part.Seconds, 0))
	}
	return plot
}

var kernelColumns = []string{"Sectors a request", "Bank passes", "Divergence,percent", "Occupancy,percent"}

func (k Kernel) cells() []any {
	var passes any
	if k.BankPasses > 0 {
		passes = math.Round(10*k.BankPasses) / 10
	}
	return []any{math.Round(10*k.SectorsPerRequest) / 10, passes, math.Round(100*k.Divergence) / 100, k.Occupancy}
}

func (p *Prediction) kernelsTable() any {
	if len(p.Kernels) == 0 {
		return nil
	}
	if k := p.Kernels[0]; p.subject.program != nil && p.subject.program.Entry().Kernel {
		table := display.NewTable(slices.Concat(kernelColumns, []string{"Limited by", "Registers", "Waves"})...)
		table.Add(append(k.cells(), k.OccupancyLimit, k.Registers, digits(k.Waves))...)
		return table
	}
	table := display.NewTable(slices.Concat([]string{"Kernel,code", "Launches", "Time,seconds,bar", "Bound"}, kernelColumns)...)
	for _, k := range p.Kernels {
		table.Add(append([]any{k.Name, math.Round(k.Launches), digits(k.Seconds), k.Bound}, k.cells()...)...)
	}
	return table
}

func (p *Prediction) notes() display.View {
	method := "Estimated, for one call as loop.Bench times it"
	switch {
	case len(p.Kernels) > 0:
		method = "Estimated, from a cold L2 and without transfers"
	case p.subject.options.Cold:
		method = "Estimated, for one call from cold caches"
	}
	if p.Threads > 1 {
		method += fmt.Sprintf(", on %d threads", p.Threads)
	}
	method += "."
	if p.SamplingError >= 0.005 {
		method += fmt.Sprintf(" Iterations were sampled, which leaves an error of about %.0f%% in the counts.", math.Ceil(100*p.SamplingError))
	}
	parts := []any{display.Note(method)}
	for _, note := range p.Notes {
		parts = append(parts, display.Note(note))
	}
	return display.Stack(parts...)
}

// sources shows each file with the time beside its lines.
func (p *Prediction) sources(marks map[string][]display.Mark) display.View {
	unit := p.subject.program.Unit()
	var files []display.Source
	for _, line := range p.Lines {
		if line.Seconds < notable*p.Seconds || line.Line == 0 || unit.Sources[line.File] == "" {
			continue
		}
		if len(files) == 0 || files[len(files)-1].Title != line.File {
			files = append(files, display.Source{
				Title: line.File, Text: unit.Sources[line.File], Language: unit.Language.Tag(), Marks: marks[line.File], Context: 3,
				Gutter: display.Gutter{Name: "time", Unit: display.Percent, Values: map[int]float64{}, Heat: true},
			})
		}
		files[len(files)-1].Gutter.Values[line.Line] = math.Round(100*line.Seconds/p.Seconds) / 100
	}
	var parts []any
	for _, file := range files {
		if len(files) == 1 {
			file.Title = ""
		}
		parts = append(parts, file)
	}
	return display.Stack(parts...)
}

// marks returns what there is to say about single lines, by file.
func (p *Prediction) marks(compiled *Compiled) map[string][]display.Mark {
	marks := map[string][]display.Mark{}
	mark := func(pos ir.Pos, tone display.Tone, format string, args ...any) {
		note := fmt.Sprintf(format, args...)
		if !slices.ContainsFunc(marks[pos.File], func(m display.Mark) bool { return m.Line == pos.Line && m.Note == note }) {
			marks[pos.File] = append(marks[pos.File], display.Mark{Line: pos.Line, Tone: tone, Note: note})
		}
	}
	const worthMarking = 0.1
	for _, l := range p.estimate.Loops {
		if l.Seconds < worthMarking*p.Seconds || l.Scalar == cost.HoldsLoop {
			continue
		}
		pos, how := cmp.Or(l.Source.Pos, l.Body), fmt.Sprintf("vectorised by %d", l.Lanes)
		switch {
		case l.Lanes == 1 && l.Packed > 1:
			how = fmt.Sprintf("its statements fill vectors of %d", l.Packed)
		case l.Lanes == 1:
			how = "not vectorised: " + l.Scalar
		case l.InOrderSum:
			how += ", but its sum is taken in order"
		}
		mark(pos, display.Info, "%s: %.2g cycles an iteration, %s", strings.TrimSpace("loop "+counterOf(l.Source)), l.Cycles, how)
		if said := compiled.of(pos.Line); said != "" {
			mark(pos, display.Info, "the compiler says: %s", said)
		}
	}
	for _, k := range p.estimate.Kernels {
		for _, a := range slices.Concat(uncoalesced(k), conflicting(k)) {
			if a.Array.Space == ir.Local {
				mark(a.Node.Pos, display.Warning, "%s takes %.2g passes over the banks, where %.2g would do", p.textOf(a), a.Passes/a.Count, (a.Passes-a.Conflicts)/a.Count)
			} else {
				mark(a.Node.Pos, display.Warning, "%s touches %.2g sectors a request, where %.2g would hold its data", p.textOf(a), a.Sectors/a.Count, a.Least/a.Count)
			}
		}
	}
	return marks
}

func (c *Compiled) of(line int) string {
	if c == nil {
		return ""
	}
	return cmp.Or(c.Vectorised[line], "no loop on this line was vectorised")
}

// textOf returns a reference as the source spells it, unless that is in a macro.
func (p *Prediction) textOf(a cost.Access) string {
	if a.Place == nil {
		return a.Array.Name
	}
	if text, ok := p.subject.program.Unit().TextOf(a.Place); ok && strings.HasSuffix(text, "]") {
		return text
	}
	return ir.Text(a.Place)
}

func uncoalesced(k *cost.Kernel) []cost.Access {
	return slices.DeleteFunc(slices.Clone(k.Accesses), func(a cost.Access) bool {
		return a.Array.Space != ir.Global || a.Sectors < 1.9*a.Least || a.Sectors < 2.5*a.Count
	})
}

func conflicting(k *cost.Kernel) []cost.Access {
	return slices.DeleteFunc(slices.Clone(k.Accesses), func(a cost.Access) bool { return a.Array.Space != ir.Local || a.Conflicts < 0.4*a.Passes })
}
