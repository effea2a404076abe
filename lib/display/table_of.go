package display

import (
	"fmt"
	"reflect"
	"slices"
)

// TableOf makes a table of a slice of structs, a map, a slice of slices or of
// maps, or one struct. For a result it is what its Table method returns, or else the
// first table that it shows.
//
// A struct's exported fields become columns, or all its fields if it has none of
// those and no String or Display method. A field's tag is a column as
// [NewTable] takes it, in which the name may be left out, or "-" to hide it:
//
//	Size int `display:"Working set,bytes,bar"`
//
// A map's rows are sorted by key.
func TableOf(value any) (*Table, error) {
	v := reflect.Indirect(reflect.ValueOf(value))
	if v.IsValid() && v.Type() == reflect.TypeFor[Table]() {
		table := v.Interface().(Table)
		return &table, nil
	}
	if table := resultTable(value); table != nil {
		return table, nil
	}
	switch v.Kind() {
	case reflect.Map:
		return mapTable(v), nil
	case reflect.Slice, reflect.Array:
		return sliceTable(v), nil
	case reflect.Struct:
		if shape := shapeOf(v.Type()); shape.fields != nil {
			return &Table{Columns: shape.columns, Rows: [][]any{shape.cells(v)}}, nil
		}
	default:
	}
	return nil, fmt.Errorf("cannot make a table of %T: use a slice, a map or a struct with fields", value)
}

// resultTable returns the table that a value has or shows, or nil.
func resultTable(value any) *Table {
	if isNil(value) {
		return nil
	}
	if result, ok := value.(interface{ Table() *Table }); ok {
		return result.Table()
	}
	if shown, ok := value.(Displayer); ok {
		if table := shown.Display().table; table != nil {
			return new(*table)
		}
	}
	return nil
}

// isTabular reports whether a value is best shown as a table.
func isTabular(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Map:
		return v.Len() > 0
	case reflect.Slice, reflect.Array:
		return v.Len() > 0 && shapeOf(v.Type().Elem()).fields != nil
	default:
		return false
	}
}

// A rowShape says how values of one type spread over columns.
type rowShape struct {
	columns []Column
	fields  [][]int // each column's field, or nil if the value is a single cell
}

func shapeOf(element reflect.Type) rowShape {
	if element.Kind() == reflect.Pointer {
		element = element.Elem()
	}
	var shape rowShape
	if element.Kind() == reflect.Struct {
		private := !promotesFields(element) && !showsItself(element)
		for _, field := range reflect.VisibleFields(element) {
			tag := field.Tag.Get("display")
			shown := field.IsExported() || private && len(field.Index) == 1 && field.Name != "_"
			if !shown || tag == "-" || field.Anonymous && promotesFields(field.Type) {
				continue
			}
			column := parseColumn(tag)
			if column.Name == "" {
				column.Name = field.Name
			}
			shape.columns = append(shape.columns, column)
			shape.fields = append(shape.fields, field.Index)
		}
	}
	if shape.fields == nil {
		shape.columns = []Column{{Name: "Value"}}
	}
	return shape
}

func showsItself(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return pointer.Implements(reflect.TypeFor[fmt.Stringer]()) || pointer.Implements(reflect.TypeFor[error]()) ||
		pointer.Implements(reflect.TypeFor[Displayer]())
}

// promotesFields reports whether an embedded field is shown through the fields it promotes.
func promotesFields(embedded reflect.Type) bool {
	if embedded.Kind() == reflect.Pointer {
		embedded = embedded.Elem()
	}
	if embedded.Kind() != reflect.Struct {
		return false
	}
	return slices.ContainsFunc(reflect.VisibleFields(embedded), reflect.StructField.IsExported)
}

func (s rowShape) cells(v reflect.Value) []any {
	if s.fields == nil {
		return []any{v.Interface()}
	}
	cells := make([]any, len(s.fields))
	if v = reflect.Indirect(v); !v.IsValid() {
		return cells
	}
	for i, index := range s.fields {
		if field, err := v.FieldByIndexErr(index); err == nil {
			cells[i] = cellOf(field)
		}
	}
	return cells
}

// cellOf returns a field's value. Reflection hands out no unexported one, so a number
// or a string is copied, which keeps its type's methods, and anything else is printed.
func cellOf(field reflect.Value) any {
	if field.CanInterface() {
		return field.Interface()
	}
	copied := reflect.New(field.Type()).Elem()
	switch {
	case field.CanInt():
		copied.SetInt(field.Int())
	case field.CanUint():
		copied.SetUint(field.Uint())
	case field.CanFloat():
		copied.SetFloat(field.Float())
	case field.Kind() == reflect.String:
		copied.SetString(field.String())
	default:
		var printer plainPrinter
		printer.print(field, 1)
		return printer.String()
	}
	return copied.Interface()
}

func mapTable(m reflect.Value) *Table {
	shape := shapeOf(m.Type().Elem())
	table := &Table{Columns: append([]Column{{Name: "Key"}}, shape.columns...)}
	for _, e := range sortedEntries(m) {
		table.Rows = append(table.Rows, append([]any{e.key.Interface()}, shape.cells(e.value)...))
	}
	return table
}

func sliceTable(list reflect.Value) *Table {
	switch list.Type().Elem().Kind() {
	case reflect.Slice, reflect.Array:
		return matrixTable(list)
	case reflect.Map:
		return recordTable(list)
	default:
	}
	shape := shapeOf(list.Type().Elem())
	table := &Table{Columns: shape.columns, Rows: make([][]any, list.Len())}
	for i := range table.Rows {
		table.Rows[i] = shape.cells(list.Index(i))
	}
	return table
}

// matrixTable numbers its columns.
func matrixTable(rows reflect.Value) *Table {
	table := &Table{}
	for _, row := range rows.Seq2() {
		cells := make([]any, row.Len())
		for i := range cells {
			if i == len(table.Columns) {
				table.Columns = append(table.Columns, Column{Name: fmt.Sprint(i)})
			}
			cells[i] = row.Index(i).Interface()
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}

// recordTable has a column for each key that any of the maps has.
func recordTable(records reflect.Value) *Table {
	table := &Table{}
	position := map[string]int{}
	for _, record := range records.Seq2() {
		cells := make([]any, len(table.Columns))
		for _, e := range sortedEntries(record) {
			name := plain(e.key.Interface())
			if _, seen := position[name]; !seen {
				position[name] = len(cells)
				table.Columns = append(table.Columns, Column{Name: name})
				cells = append(cells, nil)
			}
			cells[position[name]] = e.value.Interface()
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}
