package cachesim

import (
	"fmt"
	"slices"

	"loopbook/lib/display"
)

// Display shows the misses by level and by array, and on request by reference and
// on the source.
func (r *Result) Display() display.View {
	if err := r.check(); err != nil {
		return display.Of(err)
	}
	if r.kernel() != nil {
		return r.displayKernel()
	}
	parts := []any{display.Title(r.title()), r.ByLevel()}
	if len(r.Arrays) > 0 {
		parts = append(parts, r.ByArray())
	}
	if len(r.References) > 0 {
		parts = append(parts, display.Details("By reference and source line", r.ByReference(), r.markedSource(0)))
	}
	for _, note := range slices.Concat([]string{r.summary()}, r.Notes, r.conflictNote()) {
		parts = append(parts, display.Note(note))
	}
	return display.Stack(parts...)
}

// String returns the result as plain text.
func (r *Result) String() string { return r.Display().String() }

func (r *Result) title() string {
	title := r.Name
	if r.Machine.Name != "" {
		title += " on " + r.Machine.Name
	}
	if r.settings.cores > 1 {
		title += fmt.Sprintf(", %d cores", r.settings.cores)
	}
	return title
}

func count(n int64) string { return display.Count.Format(float64(n)) }

func (r *Result) summary() string {
	text := "Simulated: " + count(r.Accesses) + " accesses"
	if r.Sampling != nil {
		text = "Sampled from " + count(r.Accesses) + " accesses"
	}
	if r.Format != "" {
		text += ", read as " + r.Format
	}
	if r.FastForwarded > 0 {
		text += ", " + display.Percent.Format(ratio(r.FastForwarded, r.Accesses)) + " of them fast-forwarded exactly"
	}
	if r.AccessTime > 0 {
		text += fmt.Sprintf(". Estimated: %.1f cycles an access, if none overlap", r.AccessTime)
	}
	return text + "."
}

func (r *Result) conflictNote() []string {
	level := r.conflictedLevel()
	if level == nil || r.program() == nil {
		return nil
	}
	return []string{fmt.Sprintf("%s of %s's misses are conflicts. The result's Padding method (--advise) looks for a cure.",
		display.Percent.Format(ratio(level.Conflict, level.Misses())), level.Name)}
}

// ByLevel returns the table of levels.
func (r *Result) ByLevel() *display.Table {
	levels := r.Levels
	if r.Instruction != nil {
		levels = append([]Level{*r.Instruction}, levels...)
	}
	prefetches := slices.ContainsFunc(levels, func(l Level) bool { return l.Prefetches > 0 })
	invalidations := slices.ContainsFunc(levels, func(l Level) bool { return l.Invalidations > 0 })
	columns := []struct {
		name  string
		shown bool
		value func(Level) any
	}{
		{"Level", true, func(l Level) any { return l.Name }},
		{"Size,bytes", true, func(l Level) any { return l.Cache.Size }},
		{"Ways", true, func(l Level) any { return l.Cache.Associativity() }},
		{"Accesses", true, func(l Level) any { return l.Accesses() }},
		{"Misses", true, func(l Level) any { return l.Misses() }},
		{"Miss rate,percent,bar", true, func(l Level) any { return l.MissRate() }},
		{"Compulsory", r.Classified, func(l Level) any { return l.Compulsory }},
		{"Capacity", r.Classified, func(l Level) any { return l.Capacity }},
		{"Conflict", r.Classified, func(l Level) any { return l.Conflict }},
		{"Prefetches", prefetches, func(l Level) any { return l.Prefetches }},
		{"Useful", prefetches, func(l Level) any { return l.UsefulPrefetches }},
		{"Invalidations", invalidations, func(l Level) any { return l.Invalidations }},
		{"From next,bytes", true, func(l Level) any { return l.BytesFromNext }},
		{"To next,bytes", true, func(l Level) any { return l.BytesToNext }},
	}
	var names []string
	rows := make([][]any, len(levels))
	for _, column := range columns {
		if !column.shown {
			continue
		}
		names = append(names, column.name)
		for i, level := range levels {
			rows[i] = append(rows[i], column.value(level))
		}
	}
	table := display.NewTable(names...)
	table.Rows = rows
	for depth, level := range r.TLB {
		tlb := r.Machine.TLB[depth]
		ways := tlb.Ways
		if ways < 0 {
			ways = tlb.Entries
		}
		row := []any{level.Name, tlb.Entries * tlb.Page, ways, level.Lookups, level.Misses, ratio(level.Misses, level.Lookups)}
		table.Add(append(row, make([]any, len(names)-len(row))...)...)
	}
	return table
}

// tallyTable returns a table whose first columns are given, and whose others are a Tally's.
func (r *Result) tallyTable(first ...string) *display.Table {
	table := display.NewTable(append(first, "Accesses")...)
	for _, level := range r.Levels {
		table.Columns = append(table.Columns, display.Column{Name: level.Name + " misses", Bar: true})
	}
	for _, level := range r.TLB {
		table.Columns = append(table.Columns, display.Column{Name: level.Name + " misses", Bar: true})
	}
	return table
}

func (t Tally) row(first ...any) []any {
	row := append(first, t.Accesses)
	for _, misses := range slices.Concat(t.Misses, t.TLBMisses) {
		row = append(row, misses)
	}
	return row
}

// unattributed returns, by level, the misses that belong to no array.
func (r *Result) unattributed() []int64 {
	rest := make([]int64, len(r.Levels))
	for depth, level := range r.Levels {
		rest[depth] = level.Misses()
		for _, array := range r.Arrays {
			rest[depth] -= array.Misses[depth]
		}
	}
	return rest
}

// otherName labels the misses that belong to no array.
func (r *Result) otherName() string {
	switch {
	case r.settings.input != programInput:
		return "(other)"
	case slices.ContainsFunc(r.Levels, func(l Level) bool { return l.Prefetches > 0 }):
		return "(write-backs, prefetches)"
	}
	return "(write-backs)"
}

// ByArray returns the table of arrays.
func (r *Result) ByArray() *display.Table {
	if r.Kernel != nil {
		return r.trafficByArray()
	}
	table := r.tallyTable("Array,code", "Size,bytes")
	for _, array := range r.Arrays {
		table.Add(array.row(array.Name, array.Size)...)
	}
	if rest := r.unattributed(); len(rest) > 0 && slices.Max(rest) > 0 {
		row := Tally{Misses: rest}.row(r.otherName(), nil)
		row[2] = nil
		table.Add(append(row, make([]any, len(r.TLB))...)...)
	}
	return table
}

// ByReference returns the table of the source's loads and stores.
func (r *Result) ByReference() *display.Table {
	if r.Kernel != nil {
		return r.trafficByLine()
	}
	table := r.tallyTable("Line,plain", "Reference,code", "Kind")
	for _, ref := range r.References {
		kind := "read"
		if ref.Write {
			kind = "write"
		}
		table.Add(ref.row(ref.Line, Use{Text: ref.Text, Array: ref.Array}.reference(), kind)...)
	}
	return table
}

// Source shows the program's source with the misses of a level, such as "L2",
// beside each line.
func (r *Result) Source(level string) (display.View, error) {
	if err := r.check(); err != nil {
		return display.View{}, err
	}
	if r.program() == nil && r.kernel() == nil {
		return display.View{}, fmt.Errorf("%s has no source", r.settings.input)
	}
	depth, err := depthOf(r.Machine, level)
	if err != nil {
		return display.View{}, err
	}
	if r.kernel() != nil {
		return r.kernelSourceView(depth), nil
	}
	return r.markedSource(depth), nil
}

func (r *Result) markedSource(depth int) display.View {
	// A reference is marked if it has at least this share of the misses.
	const notable = 0.2
	level, texts := r.Levels[depth], r.program().program.Unit().Sources
	var files []*display.Source
	byName := map[string]*display.Source{}
	for _, line := range r.Lines {
		if byName[line.File] == nil {
			gutter := display.Gutter{Name: level.Name + " misses", Values: map[int]float64{}, Heat: true}
			byName[line.File] = &display.Source{Title: line.File, Text: texts[line.File], Gutter: gutter, Context: 4}
			files = append(files, byName[line.File])
		}
		byName[line.File].Gutter.Values[line.Line] = float64(line.Misses[depth])
	}
	for _, ref := range r.References {
		if share := ratio(ref.Misses[depth], level.Misses()); share >= notable && ref.Line > 0 {
			note := fmt.Sprintf("%s: %s of %s misses", ref.Text, display.Percent.Format(share), level.Name)
			byName[ref.File].Marks = append(byName[ref.File].Marks, display.Mark{Line: ref.Line, Column: ref.Column, Tone: display.Warning, Note: note})
		}
	}
	var parts []any
	for _, file := range files {
		if file.Text != "" {
			parts = append(parts, *file)
		}
	}
	return display.Stack(parts...)
}
