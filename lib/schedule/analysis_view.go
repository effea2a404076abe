package schedule

import (
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/lists"
	"loopbook/lib/display"
)

// Display shows the table, the tree, the iteration space, and the graph if there are several statements.
func (a *Analysis) Display() display.View {
	parts := []any{a.Table(), display.Row(a.Tree(), a.space)}
	if len(a.Statements) > 1 {
		parts = append(parts, display.Details("Dependence graph", a.Graph()))
	}
	return display.Stack(append(parts, a.remarks())...)
}

// String returns the table and the tree as plain text.
func (a *Analysis) String() string { return display.Stack(a.Table(), a.Tree(), a.remarks()).String() }

func (a *Analysis) remarks() display.View {
	notes := slices.Clone(a.Notes)
	for _, assumption := range a.Assumptions {
		notes = append(notes, "assuming that "+assumption)
	}
	return notesView(notes)
}

// Table returns the dependences, one to a row.
func (a *Analysis) Table() *display.Table {
	table := display.NewTable("Kind", "Array,code", "From,code", "To,code", "Loops,code", "Distance,code", "Direction,code", "Carried by,code")
	table.Title, table.Note = "Dependences of "+a.Program, "Exact, given that different arrays do not overlap."
	for _, d := range a.Dependences {
		kind := d.Kind
		if !d.Exact {
			kind, table.Note = "possible "+kind, "Exact, apart from those marked possible, given that different arrays do not overlap."
		}
		table.Add(kind, d.Array, d.Source, d.Target, vector(d.Loops), d.distanceText(), vector(d.Direction), strings.Join(d.CarriedBy, ", "))
	}
	if len(a.Dependences) == 0 {
		table.Note = "There are none, so the iterations may run in any order."
	}
	return table
}

func vector(parts []string) string {
	if len(parts) == 0 {
		return ""
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

func (d Dependence) distanceText() string {
	if d.Distance == nil {
		return "varies"
	}
	return vector(strings.Fields(strings.Trim(fmt.Sprint(d.Distance), "[]")))
}

// Tree returns the schedule tree: the loops, what each allows, and the statements inside them.
func (a *Analysis) Tree() display.Tree { return a.tree }

// Graph returns the statements, with an arrow for each kind of dependence through each array.
// Anti and output dependences are dashed.
func (a *Analysis) Graph() display.Graph {
	var graph display.Graph
	index := map[string]int{}
	for i, s := range a.Statements {
		index[s.Name] = i
		graph.Nodes = append(graph.Nodes, display.Node{Label: s.Name, Note: s.Text})
	}
	for _, d := range a.Dependences {
		edge := display.Edge{From: index[d.Source], To: index[d.Target], Label: d.Kind + " " + d.Array, Dashed: d.Kind != "flow"}
		graph.Edges = lists.AppendNew(graph.Edges, edge)
	}
	return graph
}
