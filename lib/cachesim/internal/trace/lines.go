package trace

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"loopbook/lib/cachesim/internal/engine"
)

// This file reads any line of the formats that have a record on each. It splits the line into words and
// hands those to the format's reader, whose errors name the word at fault. The usual lines take the
// shortcuts in quick.go first.

var errLongLine = fmt.Errorf("the line is longer than %d KiB; is this a text trace, with LF or CRLF line ends?", MaxLine>>10)

var errInnerReturn = errors.New("it has a carriage return inside; lines must end in LF or CRLF")

func hasInnerReturn(line []byte) bool { return bytes.IndexByte(bytes.TrimRight(line, "\r"), '\r') >= 0 }

// A lineParser reads one of the formats that have a record on each line.
type lineParser struct {
	format Format
	radix  int
	// unsureOfSizes says that the format is a guess between xdin and rw.
	unsureOfSizes bool
	// shape says what a line should look like.
	shape string
	// quick parses the lines at the start of text that are spelt as programs
	// write them, and returns the rest. It leaves at least one line.
	quick func(into *block, text []byte) []byte
}

var lineParsers = map[Format]lineParser{
	Din:       {shape: `a label from 0 to 5 and a hex address, as in "0 7ffd1000"`, quick: quickDin},
	Xdin:      {shape: `one of r w i m c v, a hex address and a hex size, as in "r 7ffd1000 8"`, quick: quickXdin},
	Lackey:    {shape: `one of I L S M, a hex address, a comma and a size, as in " L 7ffd1000,8"`, quick: quickLackey},
	List:      {shape: `R or W, an address and perhaps a decimal size, as in "R 0x7ffd1000"`, quick: quickList},
	Addresses: {shape: `one address, as in "0x7ffd1000"`, quick: quickAddresses},
}

func newLineParser(options Options, sample []sampleLine) (*lineParser, error) {
	parser := lineParsers[options.Format]
	parser.format, parser.radix = options.Format, 16
	if options.Format != List && options.Format != Addresses {
		if options.Radix == 10 {
			return nil, fmt.Errorf("the addresses of a %s trace are always hexadecimal", options.Format)
		}
		return &parser, nil
	}
	var addresses []sampleLine
	for _, line := range sample {
		words := splitWords(nil, line.text)
		if options.Format == List {
			_, words, _ = listOperation(words)
		}
		if len(words) > 0 {
			addresses = append(addresses, sampleLine{line.number, words[0]})
		}
	}
	var err error
	parser.radix, err = detectRadix(addresses, options.Radix)
	return &parser, err
}

// content strips a line of its comment and its surrounding space.
func content(line []byte) []byte {
	line, _, _ = bytes.Cut(line, []byte("#"))
	line, _, _ = bytes.Cut(line, []byte("//"))
	return bytes.TrimSpace(line)
}

// isValgrindMessage recognises the "==pid==" and "--pid--" lines in lackey's output.
func isValgrindMessage(line []byte) bool {
	return bytes.HasPrefix(line, []byte("==")) || bytes.HasPrefix(line, []byte("--"))
}

// maxWords is more than any format has.
const maxWords = 5

// splitWords appends the first words of a line, which spaces or commas separate.
func splitWords(words [][]byte, line []byte) [][]byte {
	start := 0
	for i := 0; i <= len(line) && len(words) < maxWords; i++ {
		if i == len(line) || line[i] == ' ' || line[i] == '\t' || line[i] == ',' {
			if i > start {
				words = append(words, line[start:i])
			}
			start = i + 1
		}
	}
	return words
}

func (p *lineParser) parse(into *Batch, line []byte) error {
	if len(line) > MaxLine {
		return errLongLine
	}
	if hasInnerReturn(line) {
		return errInnerReturn
	}
	if start := bytes.TrimSpace(line); len(start) > 0 && start[0] == '#' && spreadsheetError.Match(start) {
		return fmt.Errorf("%s is a spreadsheet's error in place of a record; mend or delete the line", quote(start))
	}
	line = content(line)
	if len(line) == 0 || p.format == Lackey && isValgrindMessage(line) {
		return nil
	}
	var room [maxWords][]byte
	words := splitWords(room[:0], line)
	if p.unsureOfSizes {
		if err := checkSizeRadix(words, p.format == Xdin); err != nil {
			return err
		}
	}
	if p.unsureOfSizes && p.format == List {
		if err := checkIsSize(words); err != nil {
			return err
		}
	}
	var err error
	switch p.format {
	case Din:
		err = dinRecord(into, words)
	case Xdin:
		err = xdinRecord(into, words)
	case Lackey:
		err = lackeyRecord(into, words)
	case List:
		err = listRecord(into, words, p.radix)
	default:
		err = addressRecord(into, words, p.radix)
	}
	if err != nil {
		return fmt.Errorf("%s: %w; a line of the %s format is %s", quote(line), err, p.format, p.shape)
	}
	return nil
}

// dinKinds lists the kinds by din label. Dinero's "miscellaneous" is a read.
var dinKinds = [...]engine.Kind{engine.Read, engine.Write, engine.Fetch, engine.Read, engine.CopyBack, engine.Invalidate}

const (
	dinLabels  = "012345"
	xdinLabels = "rwimcv"
	dinWord    = 4
)

func labelled(word []byte, labels string) (engine.Kind, error) {
	const lowerCase = 0x20
	if label := strings.IndexByte(labels, word[0]|lowerCase); len(word) == 1 && word[0] >= '0' && label >= 0 {
		return dinKinds[label], nil
	}
	return 0, fmt.Errorf("%s is not a kind of access", quote(word))
}

func wordCount(words [][]byte, least, most int) error {
	switch {
	case len(words) < least:
		return errors.New("a field is missing")
	case len(words) > most:
		return fmt.Errorf("%s is one field too many", quote(words[most]))
	}
	return nil
}

// Dinero ignores what follows the fields of either of its formats.
func dinRecord(into *Batch, words [][]byte) error {
	if err := wordCount(words, 2, maxWords); err != nil {
		return err
	}
	kind, err := labelled(words[0], dinLabels)
	if err != nil {
		return err
	}
	addr, err := parseNumber(words[1], 16, "address")
	into.add(kind, addr&^(dinWord-1), dinWord)
	return err
}

func xdinRecord(into *Batch, words [][]byte) error {
	if err := wordCount(words, 3, maxWords); err != nil {
		return err
	}
	kind, err := labelled(words[0], xdinLabels)
	if err != nil {
		return err
	}
	return into.addWords(kind, words[1], 16, words[2], 16)
}

func lackeyRecord(into *Batch, words [][]byte) error {
	if err := wordCount(words, 3, 3); err != nil {
		return err
	}
	kinds, known := operationKinds(words[0])
	if !known {
		return fmt.Errorf("%s is not a kind of access", quote(words[0]))
	}
	return into.addKinds(kinds, words[1], 16, words[2])
}

// listOperation finds the operation of a line, which is before or after the
// address and may follow a program counter and a colon. It may change words.
func listOperation(words [][]byte) (kinds []engine.Kind, rest [][]byte, found bool) {
	if len(words) > 2 && bytes.HasSuffix(words[0], []byte(":")) {
		words = words[1:]
	}
	for place := range min(len(words), 2) {
		if kinds, found = operationKinds(words[place]); found {
			words[place] = words[0]
			return kinds, words[1:], true
		}
	}
	return nil, nil, false
}

func listRecord(into *Batch, words [][]byte, radix int) error {
	kinds, words, found := listOperation(words)
	if !found {
		return errors.New("it has no R or W")
	}
	if err := wordCount(words, 1, 2); err != nil {
		return err
	}
	size := oneByte
	if len(words) == 2 {
		size = words[1]
	}
	return into.addKinds(kinds, words[0], radix, size)
}

func addressRecord(into *Batch, words [][]byte, radix int) error {
	if err := wordCount(words, 1, 1); err != nil {
		return err
	}
	return into.addKinds(read, words[0], radix, oneByte)
}

// oneByte is the size of an access that has none, so that it never straddles.
var oneByte = []byte("1")

var (
	read   = []engine.Kind{engine.Read}
	write  = []engine.Kind{engine.Write}
	fetch  = []engine.Kind{engine.Fetch}
	modify = []engine.Kind{engine.Read, engine.Write}
)

// operationKinds returns the accesses that a word such as "W" or "load" means.
func operationKinds(word []byte) ([]engine.Kind, bool) {
	var lower [len("instruction")]byte
	if len(word) > len(lower) {
		return nil, false
	}
	for i, letter := range word {
		lower[i] = letter | 0x20
	}
	switch string(lower[:len(word)]) {
	case "r", "l", "rd", "ld", "read", "load":
		return read, true
	case "w", "s", "wr", "st", "write", "store":
		return write, true
	case "i", "fetch", "ifetch", "instruction":
		return fetch, true
	case "m", "modify":
		return modify, true
	}
	return nil, false
}

func (b *Batch) addKinds(kinds []engine.Kind, address []byte, radix int, size []byte) error {
	for _, kind := range kinds {
		if err := b.addWords(kind, address, radix, size, 10); err != nil {
			return err
		}
	}
	return nil
}

func (b *Batch) addWords(kind engine.Kind, addressWord []byte, addressRadix int, sizeWord []byte, sizeRadix int) error {
	addr, err := parseNumber(addressWord, addressRadix, "address")
	if err != nil {
		return err
	}
	size, err := parseNumber(sizeWord, sizeRadix, "size")
	if err != nil {
		return err
	}
	if size != 0 || kind < engine.CopyBack {
		if err := CheckRange(addr, size); err != nil {
			return err
		}
	}
	b.add(kind, addr, size)
	return nil
}

// CheckRange refuses an access that is empty, huge or runs past the last address.
func CheckRange(addr, size uint64) error {
	switch {
	case size == 0 || size > MaxSize:
		return fmt.Errorf("the size is %d bytes, and must be from 1 to %d", int64(size), MaxSize)
	case size-1 > math.MaxUint64-addr:
		return errors.New("the access runs past the last 64-bit address")
	}
	return nil
}

func hasHexPrefix(word []byte) bool { return len(word) > 2 && word[0] == '0' && word[1]|0x20 == 'x' }

// parseNumber reads a number in radix, or in hexadecimal after 0x.
func parseNumber(word []byte, radix int, what string) (uint64, error) {
	digits := word
	if hasHexPrefix(word) {
		digits, radix = word[2:], 16
	}
	number, err := strconv.ParseUint(string(digits), radix, 64)
	switch {
	case err == nil:
		return number, nil
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("the %s %s does not fit in 64 bits", what, quote(word))
	case radix == 16:
		return 0, fmt.Errorf("%s is not a hexadecimal %s", quote(word), what)
	}
	return 0, fmt.Errorf("%s is not a decimal %s", quote(word), what)
}

// quote shows the start of some input in a message.
func quote(text []byte) string {
	const longest = 60
	if utf8.RuneCount(text) > longest {
		return fmt.Sprintf("%.*q...", longest, string(text))
	}
	return strconv.Quote(string(text))
}
