package display

import (
	"encoding/csv"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	"loopbook/internal/lists"
)

// A Table is rows of cells under named columns.
//
// A cell is any value. Numbers are aligned and written in their column's unit,
// nil is blank, and a [View] such as [Status] or [Code] keeps its look. A notebook
// does not show a column that is blank throughout.
type Table struct {
	Title   string
	Columns []Column
	Rows    [][]any
	Footer  []any  // a last row in bold, such as totals; never elided, and without bars
	Note    string // shown under the table
	MaxRows int    // longer tables lose their middle rows when shown; 0 means 40, and -1 no limit
}

// A Column describes one column of a [Table].
type Column struct {
	Name string
	Unit Unit
	Bar  bool // draw each number as a bar too: against the column's largest, or 100% for Percent
	Code bool // use a fixed-width font
}

// NewTable returns an empty table. Each column is a name followed by any of
// the options bytes, percent, seconds, times, plain, hex, bar and code:
//
//	display.NewTable("Array,code", "Size,bytes", "Miss rate,percent,bar")
func NewTable(columns ...string) *Table {
	table := &Table{}
	for _, specification := range columns {
		table.Columns = append(table.Columns, parseColumn(specification))
	}
	return table
}

// parseColumn takes options from the end, so a name may itself hold commas.
func parseColumn(specification string) Column {
	column := Column{Name: specification}
	for {
		comma := strings.LastIndexByte(column.Name, ',')
		if comma < 0 {
			return column
		}
		option := column.Name[comma+1:]
		unit, isUnit := unitOptions[option]
		switch {
		case isUnit:
			column.Unit = unit
		case option == "bar":
			column.Bar = true
		case option == "code":
			column.Code = true
		default:
			return column
		}
		column.Name = column.Name[:comma]
	}
}

// Add appends a row.
func (t *Table) Add(cells ...any) { t.Rows = append(t.Rows, slices.Clone(cells)) }

// Display shows the table.
func (t Table) Display() View {
	body := View{
		text:  func() string { return t.layout().text() },
		html:  func() string { return t.layout().html() },
		saved: saved{table: &t},
	}
	return captioned(t.Title, body, t.Note)
}

// String returns the table as aligned plain text.
func (t Table) String() string { return t.Display().String() }

// allColumns adds nameless columns for the cells of rows that are too long.
func (t Table) allColumns() []Column {
	count := max(len(t.Columns), len(t.Footer))
	for _, row := range t.Rows {
		count = max(count, len(row))
	}
	columns := make([]Column, count)
	copy(columns, t.Columns)
	return columns
}

// WriteCSV writes the header and every row, with numbers in full and without
// units. Text that a spreadsheet would run as a formula gets a leading apostrophe.
func (t Table) WriteCSV(w io.Writer) error {
	columns := t.allColumns()
	header := lists.Map(columns, func(column Column) any { return column.Name })
	rows := append([][]any{header}, t.Rows...)
	if t.Footer != nil {
		rows = append(rows, t.Footer)
	}
	out := csv.NewWriter(w)
	record := make([]string, len(columns))
	for _, row := range rows {
		clear(record)
		for i, value := range row {
			record[i] = csvField(value)
		}
		if err := out.Write(record); err != nil {
			return fmt.Errorf("writing CSV: %w", err)
		}
	}
	out.Flush()
	return out.Error()
}

// CSV returns what [Table.WriteCSV] writes.
func (t Table) CSV() string {
	var out strings.Builder
	_ = t.WriteCSV(&out) // a Builder never fails
	return out.String()
}

func csvField(value any) string {
	if duration, ok := value.(time.Duration); ok {
		return fmt.Sprint(duration.Seconds())
	}
	if _, ok := numberIn(value); ok {
		return fmt.Sprint(reflect.Indirect(reflect.ValueOf(value)))
	}
	text := cellText(value)
	if start := strings.TrimLeft(text, " \n"); start != "" && strings.ContainsAny(start[:1], "=+-@\t\r") {
		return "'" + text
	}
	return text
}
