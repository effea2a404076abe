package display

import (
	"fmt"
	"html"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"loopbook/internal/textgrid"
)

// A table is laid out once, and then written as text or as HTML. The layout leaves out the middle rows of a long
// table, formats each column's numbers with shared decimals so that their points line up, and scales its bars.

const (
	defaultMaxRows = 40
	maxColumns     = 64
	maxCellColumns = 400 // longer text in a cell is shortened
	textBarColumns = 10
)

// A tableLayout is the part of a table that is shown, with its cells formatted.
type tableLayout struct {
	columns   []shownColumn
	rows      int // shown, with the footer
	hasFooter bool
	gapAt     int    // the row before which others were left out, or -1
	gap       string // says how many
	cropped   string // says how many columns were left out, if any
}

type shownColumn struct {
	Column
	numeric bool
	cells   []shownCell
}

type shownCell struct {
	text  string
	view  View    // if not zero, the cell's own look
	exact string  // the number in full, where text rounds it
	bar   float64 // from 0 to 1
}

func (t Table) layout() tableLayout {
	layout := tableLayout{gapAt: -1, hasFooter: t.Footer != nil}
	limit := t.MaxRows
	if limit == 0 {
		limit = defaultMaxRows
	}
	rows := t.Rows[:len(t.Rows):len(t.Rows)]
	if limit > 0 && len(rows) > limit {
		tail := limit / 4
		layout.gapAt = limit - tail
		layout.gap = fmt.Sprintf("… %s of %s rows not shown",
			Count.Format(float64(len(rows)-limit)), Count.Format(float64(len(rows))))
		rows = append(rows[:layout.gapAt:layout.gapAt], rows[len(rows)-tail:]...)
	}
	if layout.hasFooter {
		rows = append(rows, t.Footer)
	}
	layout.rows = len(rows)
	columns := t.allColumns()
	if len(columns) > maxColumns {
		layout.cropped = fmt.Sprintf("… %d of %d columns not shown", len(columns)-maxColumns, len(columns))
		columns = columns[:maxColumns]
	}
	for i, column := range columns {
		shown := formatColumn(column, cellsAt(rows, i))
		if column.Bar {
			full := fullBar(column.Unit, cellsAt(t.Rows, i))
			for row, value := range cellsAt(rows, i) {
				if number, ok := numberIn(value); ok && number > 0 && !layout.isFooter(row) {
					shown.cells[row].bar = min(1, number/full)
				}
			}
		}
		layout.columns = append(layout.columns, shown)
	}
	return layout
}

func (l tableLayout) isFooter(row int) bool { return l.hasFooter && row == l.rows-1 }

func cellsAt(rows [][]any, column int) []any {
	cells := make([]any, len(rows))
	for i, row := range rows {
		if column < len(row) {
			cells[i] = row[column]
		}
	}
	return cells
}

// fullBar returns the number whose bar fills the cell.
func fullBar(unit Unit, values []any) float64 {
	full := math.SmallestNonzeroFloat64
	if unit == Percent {
		full = 1
	}
	for _, value := range values {
		if number, ok := numberIn(value); ok && isFinite(number) {
			full = max(full, number)
		}
	}
	return full
}

func formatColumn(column Column, values []any) shownColumn {
	shown := shownColumn{Column: column, cells: make([]shownCell, len(values))}
	decimals := sharedDecimals(column.Unit, values)
	for i, value := range values {
		cell := &shown.cells[i]
		if number, ok := numberIn(value); ok {
			shown.numeric = true
			cell.text = formatNumber(value, number, column.Unit, decimals)
			if exact := csvField(value); exact != strings.ReplaceAll(cell.text, ",", "") {
				cell.exact = exact
			}
			continue
		}
		cell.view, _ = value.(View)
		cell.text = textgrid.Shorten(oneLine(cellText(value)), maxCellColumns)
	}
	return shown
}

// oneLine puts spaces in place of line breaks and other control characters.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}

// sharedDecimals returns a number of decimals that lines up a column's points
// and leaves each number three digits or all it has. Ratios other than the largest
// keep two, or the largest would show digits that mean nothing. It is -1 if there is none.
func sharedDecimals(unit Unit, values []any) int {
	if unit != Count && unit != Percent && unit != Times {
		return -1
	}
	decimals, largest := 0, fullBar(Count, values)
	for _, value := range values {
		number, ok := numberIn(value)
		if !ok || !isFinite(number) {
			continue
		}
		text := unit.Format(number)
		if strings.Contains(text, "e") {
			return -1
		}
		_, fraction, _ := strings.Cut(strings.TrimRight(text, "%×"), ".")
		wanted := len(fraction)
		switch {
		case unit == Count:
			wanted = max(1, decimalsFor(number, 3))
		case unit == Times && number < largest:
			wanted = max(1, decimalsFor(number, 2))
		case unit == Percent && number < min(largest, 0.99):
			wanted = max(1, decimalsFor(100*number, 2))
		}
		decimals = max(decimals, min(wanted, len(fraction)))
	}
	if decimals > 4 {
		return -1
	}
	return decimals
}

func formatNumber(value any, number float64, unit Unit, decimals int) string {
	if _, ok := value.(time.Duration); ok {
		return Seconds.Format(number)
	}
	// Integers do not go through float64, which would round the large ones.
	if v := reflect.Indirect(reflect.ValueOf(value)); !v.CanFloat() {
		switch {
		case unit == Hex:
			return fmt.Sprintf("%#x", v)
		case unit == Plain:
			return fmt.Sprint(v)
		case unit == Count && decimals <= 0:
			return grouped(fmt.Sprint(v))
		}
	}
	switch {
	case decimals < 0 || !isFinite(number):
		return unit.Format(number)
	case unit == Percent:
		return fixed(100*number, decimals) + "%"
	case unit == Times:
		return fixed(number, decimals) + "×"
	}
	return fixed(number, decimals)
}

// numberIn returns the number in a cell. A duration counts in seconds; other
// numbers with a String method are names, such as those of an enumeration.
func numberIn(value any) (float64, bool) {
	switch v := value.(type) {
	case time.Duration:
		return v.Seconds(), true
	case fmt.Stringer, error:
		return 0, false
	}
	return numberOf(reflect.Indirect(reflect.ValueOf(value)))
}

func numberOf(v reflect.Value) (float64, bool) {
	switch {
	case v.CanInt():
		return float64(v.Int()), true
	case v.CanUint():
		return float64(v.Uint()), true
	case v.CanFloat():
		return v.Float(), true
	}
	return 0, false
}

func isFinite(number float64) bool { return !math.IsNaN(number) && !math.IsInf(number, 0) }

func cellText(value any) string {
	if isNil(value) {
		return ""
	}
	return plain(value)
}

func (l tableLayout) text() string {
	lines := make([]string, 2+l.rows) // under the header is a rule
	for i, column := range l.columns {
		for row, field := range column.textFields() {
			if i > 0 {
				lines[row] += "  "
			}
			lines[row] += field
		}
	}
	var out []string
	for i, line := range lines {
		if l.gapAt >= 0 && i-2 == l.gapAt {
			out = append(out, l.gap)
		}
		if i >= 2 && l.isFooter(i-2) {
			out = append(out, lines[1])
		}
		out = append(out, strings.TrimRight(line, " "))
	}
	if l.gapAt == l.rows {
		out = append(out, l.gap)
	}
	if l.cropped != "" {
		out = append(out, l.cropped)
	}
	return strings.Join(out, "\n")
}

// textFields returns the column's header, rule and cells, all of one width.
func (c shownColumn) textFields() []string {
	width := textgrid.Width(c.Name)
	for _, cell := range c.cells {
		width = max(width, textgrid.Width(cell.text))
	}
	align, total := textgrid.Left, width
	if c.numeric {
		align = textgrid.Right
	}
	if c.Bar {
		total += 1 + textBarColumns
	}
	fields := []string{textgrid.Left(align(c.Name, width), total), strings.Repeat("-", total)}
	for _, cell := range c.cells {
		field := align(cell.text, width)
		if c.Bar {
			field += " " + textgrid.Bar(cell.bar, textBarColumns)
		}
		fields = append(fields, textgrid.Left(field, total))
	}
	return fields
}

// html leaves out the columns that are blank throughout. The text keeps them, for the scripts that read it.
func (l tableLayout) html() string {
	if filled := slices.DeleteFunc(slices.Clone(l.columns), shownColumn.isBlank); len(filled) > 0 && l.gapAt < 0 {
		l.columns = filled
	}
	var out strings.Builder
	out.WriteString(`<table style="margin:0;table-layout:auto"><thead><tr>`)
	for _, column := range l.columns {
		fmt.Fprintf(&out, `<th style="%s">%s</th>`, column.alignment(), html.EscapeString(column.Name))
	}
	out.WriteString("</tr></thead><tbody>")
	for row := range l.rows + 1 {
		if row == l.gapAt {
			fmt.Fprintf(&out, `<tr><td colspan="%d" style="text-align:center;%s">%s</td></tr>`, len(l.columns), mutedText, l.gap)
		}
		if row == l.rows {
			break
		}
		if l.isFooter(row) {
			out.WriteString(`<tr style="font-weight:bold">`)
		} else {
			out.WriteString("<tr>")
		}
		for _, column := range l.columns {
			column.writeCell(&out, column.cells[row])
		}
		out.WriteString("</tr>")
	}
	out.WriteString("</tbody></table>" + Note(l.cropped).HTML())
	return out.String()
}

func (c shownColumn) isBlank() bool {
	return !slices.ContainsFunc(c.cells, func(cell shownCell) bool { return cell.text != "" || cell.view.html != nil })
}

func (c shownColumn) alignment() string {
	if c.numeric {
		return "text-align:right"
	}
	return "text-align:left"
}

func (c shownColumn) writeCell(out *strings.Builder, cell shownCell) {
	style, content := c.alignment(), html.EscapeString(cell.text)
	if c.numeric {
		style += ";white-space:nowrap"
	}
	if c.Code {
		style += ";" + monospace
		if !c.numeric {
			style += ";" + wrapping(cell.text)
		}
	}
	if cell.view.html != nil {
		content = cell.view.html()
	}
	if c.Bar {
		content = `<div style="min-width:90px;padding:0 3px;` + barBackground(cell.bar, Info) + `">` + content + `</div>`
	}
	out.WriteString(`<td style="` + style + `"`)
	if cell.exact != "" {
		out.WriteString(` title="` + cell.exact + `"`)
	}
	out.WriteString(">" + content + "</td>")
}

// barBackground returns the style that fills a fraction of a box from the left.
func barBackground(fraction float64, tone Tone) string {
	if !(fraction > 0) {
		return ""
	}
	edge := strconv.Itoa(max(1, int(math.Round(100*min(fraction, 1)))))
	colour := tone.tint(0.35)
	return "background:linear-gradient(to right," + colour + " " + edge + "%,rgba(0,0,0,0) " + edge + "%)"
}
