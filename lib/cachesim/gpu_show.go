package cachesim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/lists"
	"loopbook/lib/cachesim/internal/simt"
	"loopbook/lib/display"
	"loopbook/lib/machine"
)

func (r *Result) displayKernel() display.View {
	parts := []any{display.Title(r.title()), r.trafficByArray(), r.uncoalesced(), r.banksView(), r.blameView()}
	if len(r.References) > 0 {
		parts = append(parts, display.Details("By source line and by level", r.trafficByLine(), r.kernelSourceView(0), r.ByLevel()))
	}
	for _, note := range append([]string{r.launchNote(), r.modelNote()}, r.Notes...) {
		if note != "" {
			parts = append(parts, display.Note(note))
		}
	}
	return display.Stack(parts...)
}

// unit names what the levels of a GPU count.
func (r *Result) unit() string {
	if r.Levels[0].Cache.Sector == 0 {
		return "lines"
	}
	return "sectors"
}

// beyondL1 names the level that serves L1's misses.
func (r *Result) beyondL1() string {
	if len(r.Levels) > 1 {
		return r.Levels[1].Name
	}
	return "memory"
}

func (r *Result) usesIn(space string) []Use {
	return slices.DeleteFunc(slices.Clone(r.Kernel.Uses), func(use Use) bool { return use.Space != space })
}

func (r *Result) trafficByArray() *display.Table {
	uses := merge(r.usesIn(globalSpace), func(use *Use) { *use = Use{Array: use.Array, Kind: use.Kind, Hint: use.Hint} })
	order := func(use Use) int {
		return slices.IndexFunc(r.Arrays, func(a Array) bool { return a.Name == use.Array })
	}
	slices.SortStableFunc(uses, func(a, b Use) int { return cmp.Or(order(a)-order(b), cmp.Compare(a.Kind, b.Kind)) })
	table := r.trafficTable(uses, []string{"Array,code"}, func(use Use) []any { return []any{use.Array} })
	table.Footer = r.trafficRow(Use{Kind: loadKind, Traffic: r.Kernel.Loads()}, "All")
	return table
}

func (r *Result) trafficByLine() *display.Table {
	return r.trafficTable(r.usesIn(globalSpace), []string{"Line,plain", "Reference,code"}, func(use Use) []any {
		return []any{use.Line, use.reference()}
	})
}

func (u Use) reference() string {
	if strings.Contains(u.Text, u.Array) {
		return u.Text
	}
	return u.Text + " in " + u.Array
}

func (r *Result) trafficTable(uses []Use, first []string, labels func(Use) []any) *display.Table {
	unit := strings.ToUpper(r.unit()[:1]) + r.unit()[1:]
	columns := append(first, "Access", "Requests", unit, unit+" a request", r.Levels[0].Name+" hit rate,percent", "Read from "+r.beyondL1()+",bar")
	if len(r.Levels) > 1 {
		columns = append(columns, "Read from memory")
	}
	table := display.NewTable(columns...)
	for _, use := range uses {
		table.Add(r.trafficRow(use, labels(use)...)...)
	}
	return table
}

func (r *Result) trafficRow(use Use, labels ...any) []any {
	kind := use.Kind
	if use.Hint != "" {
		kind += ", " + string(use.Hint)
	}
	reads := []any{nil, nil, nil}
	if use.Kind == loadKind {
		reads = []any{use.HitRate(), use.Misses, use.MemoryReads}
	}
	return slices.Concat(labels, []any{kind, use.Requests, use.Sectors, use.SectorsPerRequest()}, reads[:len(r.Levels)+1])
}

// uncoalesced names every reference that wants at most half of the sectors that it touches, the most
// wasteful first. A request that straddles one boundary is not among them.
func (r *Result) uncoalesced() display.View {
	const wasteful = 1.9
	uses := slices.DeleteFunc(r.usesIn(globalSpace), func(use Use) bool {
		return float64(use.Sectors) < wasteful*float64(use.LeastSectors) || use.Sectors-use.LeastSectors <= use.Requests
	})
	slices.SortStableFunc(uses, func(a, b Use) int { return cmp.Compare(b.Sectors-b.LeastSectors, a.Sectors-a.LeastSectors) })
	var parts []any
	for _, use := range uses {
		parts = append(parts, display.Status(display.Warning, fmt.Sprintf("Not coalesced: the %s %s on line %d touches %.3g %s a request, where %.3g would hold its data.",
			use.Kind, use.reference(), use.Line, use.SectorsPerRequest(), r.unit(), ratio(use.LeastSectors, use.Requests))))
	}
	if parts != nil {
		parts = append(parts, display.Note("A request coalesces when threads with consecutive x use consecutive addresses."))
	}
	return display.Stack(parts...)
}

func (r *Result) banksView() display.View {
	table := display.NewTable("Line,plain", "Reference,code", "Access", "Requests", "Passes", "Passes a request", "Bank conflicts,bar")
	table.Title = "Shared memory"
	for _, use := range r.usesIn(sharedSpace) {
		table.Add(use.Line, use.reference(), use.Kind, use.Requests, use.Passes, ratio(use.Passes, use.Requests), use.BankConflicts)
	}
	if len(table.Rows) == 0 {
		return display.View{}
	}
	return table.Display()
}

// blameView says which array pushes which out of L1 while it is still needed.
func (r *Result) blameView() display.View {
	pairs := slices.DeleteFunc(slices.Clone(r.kernel().report.Evictions), func(e simt.Eviction) bool { return e.Missed == 0 })
	if len(pairs) == 0 {
		return display.View{}
	}
	slices.SortStableFunc(pairs, func(a, b simt.Eviction) int { return cmp.Compare(b.Missed, a.Missed) })
	table := display.NewTable("Array,code", "Pushes out,code", "Lines", "Soon read again,bar")
	table.Title = "Evictions from " + r.Levels[0].Name + " that cost a miss"
	for _, pair := range pairs {
		table.Add(pair.By.Name, pair.Of.Name, pair.Lines, pair.Missed)
	}
	return table.Display()
}

// kernelSourceView shows the source with the misses of loads beside each line.
func (r *Result) kernelSourceView(depth int) display.View {
	var files []*display.Source
	unit := r.kernel().program.Unit()
	for _, use := range r.usesIn(globalSpace) {
		if use.Kind != loadKind || use.Line == 0 || unit.Sources[use.File] == "" {
			continue
		}
		if len(files) == 0 || files[len(files)-1].Title != use.File {
			gutter := display.Gutter{Name: r.Levels[depth].Name + " load misses", Values: map[int]float64{}, Heat: true}
			files = append(files, &display.Source{
				Title: use.File, Text: unit.Sources[use.File], Language: unit.Language.Tag(), Gutter: gutter, Context: 4,
			})
		}
		files[len(files)-1].Gutter.Values[use.Line] += float64([]int64{use.Misses, use.L2Misses}[depth])
	}
	parts := lists.Map(files, func(file *display.Source) any { return *file })
	return display.Stack(parts...)
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return count(int64(n)) + " " + noun
}

func (r *Result) launchNote() string {
	k, l := r.Kernel, r.Kernel.Launch
	text := fmt.Sprintf("Simulated: %s of %s on %s, with %s of %s for each",
		counted(l.Grid*max(l.GridY, 1)*max(l.GridZ, 1), "block"), counted(l.Block*max(l.BlockY, 1)*max(l.BlockZ, 1), "thread"),
		counted(k.Cores, "multiprocessor"), display.Bytes.Format(float64(k.L1Bytes)), r.Levels[0].Name)
	if k.CarveOut > 0 {
		text += " after " + display.Bytes.Format(float64(k.CarveOut)) + " for shared memory"
	}
	cache := r.Levels[0].Cache
	return text + fmt.Sprintf(". Counts are of %d-byte %s.", cmp.Or(cache.Sector, cache.Line), r.unit())
}

// modelNote says what the machine's L1 has been assumed to be like.
func (r *Result) modelNote() string {
	var reasons []string
	for _, aspect := range []string{"geometry", "policy", "hints"} {
		if source, ok := r.Machine.SourceOf(r.Levels[0].Name + " " + aspect); ok && source.Basis == machine.Assumed {
			reasons = append(reasons, aspect)
		}
	}
	if len(reasons) == 0 {
		return ""
	}
	return "This rests on assumptions about the " + r.Levels[0].Name + "'s " + strings.Join(reasons, " and ") + ", which the machine shows."
}
