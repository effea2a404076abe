package machine

import (
	"cmp"

	"loopbook/lib/display"
)

// Display shows the machine's figures with their sources.
func (m Machine) Display() display.View {
	tones := map[Basis]display.Tone{Documented: display.Good, Measured: display.Good, Assumed: display.Warning}
	table := display.NewTable("Figure", "Value", "Basis", "Source")
	table.MaxRows = -1
	for _, figure := range m.figures() {
		source, _ := m.SourceOf(figure.name)
		var basis any
		if source.Basis != "" {
			basis = display.Status(tones[source.Basis], string(source.Basis))
		}
		table.Add(figure.name, figure.value, basis, source.Reference)
	}
	if len(m.Sources) == 0 {
		table.Columns = table.Columns[:2]
		for i, row := range table.Rows {
			table.Rows[i] = row[:2]
		}
	}
	title := cmp.Or(m.Name, "machine")
	if m.Description != "" {
		title += ": " + m.Description
	}
	return display.Stack(display.Title(title), table)
}

// String returns the machine's table as plain text.
func (m Machine) String() string { return m.Display().String() }
