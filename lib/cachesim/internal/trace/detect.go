package trace

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
)

// A sampleLine is a line near the start of a trace that is not blank or a comment.
type sampleLine struct {
	number int
	text   []byte
}

// sampleLines copies the lines out of the start of a trace.
func sampleLines(start []byte) []sampleLine {
	if end := bytes.LastIndexByte(start, '\n'); len(start) == sampleSize && end >= 0 {
		start = start[:end]
	}
	var lines []sampleLine
	for i, line := range bytes.Split(bytes.Clone(start), []byte("\n")) {
		if line = content(line); len(line) > 0 {
			lines = append(lines, sampleLine{i + 1, line})
		}
	}
	return lines
}

// signatures recognise a format by one line. The first that matches wins.
var signatures = []struct {
	format  Format
	pattern *regexp.Regexp
}{
	{Lackey, regexp.MustCompile(`(?i)^(==\d+==.*|[ilsm]\s+(0x)?[0-9a-f]+,\s*\d+)$`)},
	{Din, regexp.MustCompile(`(?i)^[0-5][ \t]+(0x)?[0-9a-f]+(\s.*)?$`)},
	{List, regexp.MustCompile(`^[RW][ \t]+0[xX][[:xdigit:]]+[ \t]+\d+$`)},
	{Xdin, regexp.MustCompile(`(?i)^[rwimcv][ \t]+(0x)?[0-9a-f]+[ \t]+(0x)?[0-9a-f]+(\s.*)?$`)},
	{List, regexp.MustCompile(`(?i)^(\w+:\s+)?([a-z]+[ \t,]+(0x[0-9a-f]+|[0-9a-f]*\d[0-9a-f]*)|(0x)?[0-9a-f]+[ \t,]+[a-z]+)([ \t,]+\d+)?$`)},
	{Addresses, regexp.MustCompile(`(?i)^(0x)?[0-9a-f]+$`)},
}

// detectText decides the format by the first record. The parser then holds every
// line to it.
func detectText(sample []sampleLine, columns Columns) (Format, error) {
	if _, err := findHeader(sample, columns); err == nil || columns != (Columns{}) {
		return CSV, nil
	}
	if len(sample) == 0 {
		return "", errors.New("the trace is empty")
	}
	first := sample[0]
	if bytes.IndexByte(first.text, 0) >= 0 {
		return "", errors.New("the trace is binary but not ChampSim's, and not compressed with gzip, xz or zstd")
	}
	for _, signature := range signatures {
		if signature.pattern.Match(first.text) {
			return signature.format, nil
		}
	}
	return "", fmt.Errorf("line %d: %s is in no known trace format; start a title with #, name a CSV file's address column, "+
		"or give the trace format (%s)", first.number, quote(first.text), formatNames())
}

// hasHexSizes reports whether some size in the sample can only be hexadecimal.
func hasHexSizes(sample []sampleLine) bool {
	return slices.ContainsFunc(sample, func(line sampleLine) bool {
		words := splitWords(nil, line.text)
		return len(words) > 2 && (hasHexPrefix(words[2]) || hexLetters.Match(words[2]))
	})
}

// checkSizeRadix refuses to guess at a line that is both an xdin and an rw record,
// unless its size is the same in both or is a power of two in the radix guessed.
func checkSizeRadix(words [][]byte, guessedHex bool) error {
	if len(words) < 3 || len(words[0]) != 1 || !bytes.ContainsAny(words[0], "rwimRWIM") || len(words[2]) < 2 || !decimalDigits.Match(words[2]) {
		return nil
	}
	radix := 10
	if guessedHex {
		radix = 16
	}
	if size, err := parseNumber(words[2], radix, "size"); err == nil && unusualSize(size) {
		return fmt.Errorf("the size %s may be decimal or hexadecimal; give the trace format: rw for decimal sizes, xdin for hexadecimal", words[2])
	}
	return nil
}

// checkIsSize refuses to guess that a third column is a size where it holds what no load or store has.
// Traces of DRAM simulators have the cycle there.
func checkIsSize(words [][]byte) error {
	const widestAccess = 512
	if len(words) < 3 || !decimalDigits.Match(words[len(words)-1]) || len(words) == 3 && bytes.HasSuffix(words[0], []byte(":")) {
		return nil
	}
	last := words[len(words)-1]
	if size, err := parseNumber(last, 10, "size"); err == nil && (unusualSize(size) && (size > 64 || size%4 != 0) && size != 10 || size > widestAccess) {
		return fmt.Errorf("the third column holds %s, which may be a cycle or a time rather than a size; if these are sizes, give the "+
			"trace format rw, and otherwise remove the column, as with awk '{print $1, $2}'", last)
	}
	return nil
}

func unusualSize(size uint64) bool { return size > 9 && size&(size-1) != 0 }

var (
	decimalDigits = regexp.MustCompile(`^[0-9]{2,}$`)
	hexLetters    = regexp.MustCompile(`(?i)^[0-9]*[a-f][0-9a-f]*$`)
)

// detectRadix decides how to read the addresses that have no 0x.
func detectRadix(addresses []sampleLine, given int) (int, error) {
	matching := func(pattern *regexp.Regexp) int {
		return slices.IndexFunc(addresses, func(address sampleLine) bool { return pattern.Match(address.text) })
	}
	if given != 0 {
		return given, nil
	}
	unsure := matching(decimalDigits)
	if unsure < 0 || matching(hexLetters) >= 0 {
		return 16, nil
	}
	return 0, fmt.Errorf("line %d: the address %s may be decimal or hexadecimal; give the radix, 10 or 16",
		addresses[unsure].number, quote(addresses[unsure].text))
}
