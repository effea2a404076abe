package trace

import (
	"bufio"
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"loopbook/lib/cachesim/internal/engine"
)

// Columns names the columns of a CSV trace. An empty name is looked for among
// the usual ones.
type Columns struct{ Address, Operation, Size string }

var (
	addressNames   = []string{"address", "addr", "vaddr", "paddr", "virtual_address", "physical_address", "memory_address", "mem_addr"}
	operationNames = []string{"op", "operation", "type", "rw", "r/w", "kind", "access", "access_type", "is_write", "write"}
	sizeNames      = []string{"size", "bytes", "length", "len", "access_size"}
)

// titleLines is how far down the header may be.
const titleLines = 10

// A header says where the fields of a CSV trace are. A missing one is at -1.
type header struct {
	line                     int
	separator                rune
	names                    []string
	address, operation, size int
}

func splitRow(line []byte, separator rune) []string {
	reader := csv.NewReader(bytes.NewReader(line))
	reader.Comma = separator
	fields, _ := reader.Read() // a line that is not CSV has no columns
	return fields
}

// findHeader looks for the first line that has the address column.
func findHeader(sample []sampleLine, columns Columns) (header, error) {
	for _, line := range sample[:min(len(sample), titleLines)] {
		for _, separator := range ",;\t|" {
			h := header{line: line.number, separator: separator, names: splitRow(line.text, separator)}
			if len(h.matches(columns.Address, addressNames)) > 0 {
				return h, nil
			}
		}
	}
	wanted := "is called " + strings.Join(addressNames, ", ") + "; name the address column"
	if columns.Address != "" {
		wanted = fmt.Sprintf("is called %q", columns.Address)
	}
	return header{}, fmt.Errorf("no column in the first %d lines %s", titleLines, wanted)
}

// matches returns the columns that have the given name or else a usual one.
func (h *header) matches(given string, usual []string) []int {
	plain := func(name string) string {
		return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), " ", "_")
	}
	if given != "" {
		usual = []string{plain(given)}
	}
	var found []int
	for column, name := range h.names {
		if slices.Contains(usual, plain(name)) {
			found = append(found, column)
		}
	}
	return found
}

func (h *header) locate(columns Columns) error {
	for _, field := range []struct {
		column      *int
		what, given string
		usual       []string
	}{
		{&h.address, "address", columns.Address, addressNames},
		{&h.operation, "operation", columns.Operation, operationNames},
		{&h.size, "size", columns.Size, sizeNames},
	} {
		switch found := h.matches(field.given, field.usual); {
		case len(found) == 1:
			*field.column = found[0]
		case len(found) > 1:
			return fmt.Errorf("line %d: both %q and %q may be the %s column; name it", h.line, h.names[found[0]], h.names[found[1]], field.what)
		case field.given != "":
			return fmt.Errorf("line %d: there is no column %q; the columns are %q", h.line, field.given, h.names)
		default:
			*field.column = -1
		}
	}
	return nil
}

func (h *header) notes() (notes []string) {
	if h.operation < 0 {
		notes = append(notes, "The trace has no operation column, so every access is a read.")
	}
	if h.size < 0 {
		notes = append(notes, "The trace has no size column, so every access is one byte.")
	}
	return notes
}

func readCSV(ctx context.Context, input *bufio.Reader, sample []sampleLine, options Options, consume func(Batch) error) (Info, error) {
	h, err := findHeader(sample, options.Columns)
	if err == nil {
		err = h.locate(options.Columns)
	}
	if err != nil {
		return Info{}, err
	}
	var addresses []sampleLine
	for _, line := range sample {
		if row := splitRow(line.text, h.separator); line.number > h.line && h.address < len(row) {
			addresses = append(addresses, sampleLine{line.number, []byte(strings.TrimSpace(row[h.address]))})
		}
	}
	radix, err := detectRadix(addresses, options.Radix)
	if err != nil {
		return Info{}, err
	}
	for range h.line {
		_, _ = input.ReadSlice('\n') // the sample holds these lines
	}
	return Info{CSV, h.notes()}, h.readRows(ctx, input, radix, consume)
}

func (h *header) readRows(ctx context.Context, input io.Reader, radix int, consume func(Batch) error) error {
	const batchRows = 4096
	limited := &io.LimitedReader{R: input}
	reader := csv.NewReader(&uncommented{lines: bufio.NewReaderSize(limited, 4096), atStart: true})
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = h.separator, -1, true
	var batch Batch
	for rows, line := 1, h.line; ; rows++ {
		limited.N = 2 * MaxLine // an open quote must not swallow the whole trace
		row, err := reader.Read()
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			return fmt.Errorf("line %d: %w", h.line+syntax.StartLine, syntax.Err)
		}
		switch {
		case limited.N == 0:
			return fmt.Errorf("line %d: %w", line+1, errLongLine)
		case errors.Is(err, io.EOF):
			return consume(batch)
		case err != nil:
			return explain(err)
		}
		line, _ = reader.FieldPos(0)
		line += h.line
		if err := h.parseRow(&batch, row, radix); err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
		if rows%batchRows == 0 {
			if err := errors.Join(ctx.Err(), consume(batch)); err != nil {
				return err
			}
			batch = Batch{Accesses: batch.Accesses[:0]}
		}
	}
}

func (h *header) parseRow(into *Batch, row []string, radix int) error {
	for _, column := range []int{h.address, h.operation, h.size} {
		if column >= 0 && column < len(row) && strings.HasPrefix(row[column], "#") {
			return fmt.Errorf("column %q holds %s, a spreadsheet's error in place of a value; mend or delete the row", h.names[column], row[column])
		}
	}
	if !slices.ContainsFunc(row, func(field string) bool { return strings.TrimSpace(field) != "" }) {
		return nil
	}
	if len(row) <= max(h.address, h.operation, h.size) || len(row) > len(h.names) && strings.Join(row[len(h.names):], "") != "" {
		return fmt.Errorf("it has %d fields, and the header has %d", len(row), len(h.names))
	}
	kinds, size := read, oneByte
	if h.operation >= 0 {
		var known bool
		if kinds, known = h.kinds(strings.TrimSpace(row[h.operation])); !known {
			return fmt.Errorf("%s in column %q is not an operation such as R, W, load, store, 0 or 1", quote([]byte(row[h.operation])), h.names[h.operation])
		}
	}
	if h.size >= 0 {
		size = []byte(strings.TrimSuffix(strings.TrimSpace(row[h.size]), ".0")) // as data frames write whole numbers
	}
	return into.addKinds(kinds, []byte(strings.TrimSpace(row[h.address])), radix, size)
}

// kinds also takes din's labels, and truth values in a column such as is_write.
func (h *header) kinds(field string) ([]engine.Kind, bool) {
	asksWrite := strings.Contains(strings.ToLower(h.names[h.operation]), "write")
	switch {
	case field == "0", asksWrite && strings.EqualFold(field, "false"):
		return read, true
	case field == "1", asksWrite && strings.EqualFold(field, "true"):
		return write, true
	}
	return operationKinds([]byte(field))
}

// spreadsheetError matches what a formula that failed leaves in its cell. It starts as a comment does.
var spreadsheetError = regexp.MustCompile(`^#(N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|DIV/0!|SPILL!|CALC!|ERROR!|[A-ZÀ-ÞА-Я/0]+[!?]|NV\b|#{3,}[,;\t|])`)

// uncommented empties the lines that are comments, which keeps the others' numbers.
type uncommented struct {
	lines            *bufio.Reader
	rest             []byte
	atStart, skipped bool
}

func (u *uncommented) Read(into []byte) (int, error) {
	for len(u.rest) == 0 {
		piece, err := u.lines.ReadSlice('\n')
		if len(piece) == 0 {
			return 0, err
		}
		if u.atStart {
			u.skipped = piece[0] == '#' && !spreadsheetError.Match(piece)
		}
		if u.rest, u.atStart = piece, piece[len(piece)-1] == '\n'; u.skipped && u.atStart {
			u.rest = piece[len(piece)-1:]
		} else if u.skipped {
			u.rest = nil
		}
	}
	n := copy(into, u.rest)
	u.rest = u.rest[n:]
	return n, nil
}
