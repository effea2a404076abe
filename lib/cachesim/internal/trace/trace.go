// Package trace reads memory traces of any length in constant memory.
package trace

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"loopbook/internal/files"
	"loopbook/internal/lists"
	"loopbook/lib/cachesim/internal/engine"
)

// A Format is a way to write a trace.
type Format string

// The formats.
const (
	Din        Format = "din"
	Xdin       Format = "xdin"
	Lackey     Format = "lackey"
	List       Format = "rw"
	Addresses  Format = "addresses"
	CSV        Format = "csv"
	ChampSim   Format = "champsim"
	CloudSuite Format = "cloudsuite"
)

var formats = []Format{Din, Xdin, Lackey, List, Addresses, CSV, ChampSim, CloudSuite}

func formatNames() string {
	names := lists.Map(formats, func(format Format) string { return string(format) })
	return strings.Join(names, ", ")
}

// Options say what a trace's contents cannot. Zero values are worked out.
type Options struct {
	Format Format
	// Radix is 10 or 16, for addresses that have no 0x.
	Radix   int
	Columns Columns
	// Workers is how many goroutines parse text.
	Workers int
}

// A Batch is a stretch of a trace, valid until the function that gets it returns.
type Batch struct {
	Accesses []engine.Access
	// Mixed says that it may have more than reads and writes.
	Mixed bool
}

// Info says how a trace was read.
type Info struct {
	Format Format
	Notes  []string
}

const (
	// sampleSize is how much of a trace decides its format.
	sampleSize = 64 << 10
	// MaxSize is the most bytes that one access may cover.
	MaxSize = 1 << 20
	// maxWindow bounds the memory that a zstd stream can ask for.
	maxWindow = 1 << 30
)

// Read passes the trace in r, which may be compressed, to consume in order. It
// stops at the first error, its own or consume's.
func Read(ctx context.Context, r io.Reader, options Options, consume func(Batch) error) (Info, error) {
	options.Format = Format(strings.ToLower(string(options.Format)))
	if err := options.check(); err != nil {
		return Info{}, err
	}
	plain, err := decompress(bufio.NewReaderSize(r, sampleSize))
	if err != nil {
		return Info{}, explain(err)
	}
	input := bufio.NewReaderSize(plain, sampleSize)
	sample, err := peek(input)
	if err != nil {
		return Info{}, err
	}
	if options.Format == "" {
		options.Format = detectBinary(sample)
	}
	if layout, binary := recordLayouts[options.Format]; binary {
		if options.Radix != 0 || options.Columns != (Columns{}) {
			return Info{}, fmt.Errorf("a %s trace is binary, so it has no radix and no columns", options.Format)
		}
		return Info{Format: options.Format}, layout.read(ctx, input, consume)
	}
	text := files.Decoded(input)
	return readText(ctx, bufio.NewReaderSize(text, sampleSize), options, consume)
}

func (o Options) check() error {
	switch {
	case o.Format != "" && !slices.Contains(formats, o.Format):
		return fmt.Errorf("there is no trace format %q; the formats are %s", o.Format, formatNames())
	case o.Radix != 0 && o.Radix != 10 && o.Radix != 16:
		return fmt.Errorf("the radix is %d; it must be 10 or 16", o.Radix)
	case o.Columns != (Columns{}) && o.Format != "" && o.Format != CSV:
		return fmt.Errorf("columns are named, but the format is %s and not csv", o.Format)
	}
	return nil
}

func readText(ctx context.Context, input *bufio.Reader, options Options, consume func(Batch) error) (Info, error) {
	start, err := peek(input)
	if err != nil {
		return Info{}, err
	}
	if first, _, _ := bytes.Cut(start, []byte("\n")); hasInnerReturn(first) && utf8.Valid(first[:bytes.IndexByte(first, '\r')]) {
		return Info{}, fmt.Errorf("line 1: %w", errInnerReturn)
	}
	sample := sampleLines(start)
	guessed := options.Format == ""
	if guessed {
		if options.Format, err = detectText(sample, options.Columns); err != nil {
			return Info{}, err
		}
	}
	if options.Format == CSV {
		return readCSV(ctx, input, sample, options, consume)
	}
	parser, err := newLineParser(options, sample)
	if err != nil {
		return Info{}, err
	}
	parser.unsureOfSizes = guessed && (options.Format == List || options.Format == Xdin && !hasHexSizes(sample))
	return Info{Format: options.Format}, readLines(ctx, input, parser, options.Workers, consume)
}

func peek(input *bufio.Reader) ([]byte, error) {
	sample, err := input.Peek(sampleSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, explain(err)
	}
	return sample, nil
}

func decompress(input *bufio.Reader) (plain io.Reader, err error) {
	magic, _ := input.Peek(6) // a short or failing input shows in the next read
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b\x08")):
		plain, err = gzip.NewReader(input)
	case bytes.HasPrefix(magic, []byte("\xfd7zXZ\x00")):
		plain, err = xz.NewReader(input)
	case bytes.HasPrefix(magic, []byte("\x28\xb5\x2f\xfd")):
		// Without concurrency the decoder starts no goroutine, so it needs no Close.
		plain, err = zstd.NewReader(input, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	default:
		plain = input
	}
	return plain, err
}

// explain words an error from below the parsers.
func explain(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the compressed data ends early; the file is cut short")
	}
	return err
}

// fill reads until buffer is full or the input ends. Unlike io.ReadFull, it keeps
// the end of the input apart from a decompressor's unexpected end.
func fill(input io.Reader, buffer []byte) (size int, ended bool, err error) {
	for size < len(buffer) && err == nil {
		var read int
		read, err = input.Read(buffer[size:])
		size += read
	}
	if errors.Is(err, io.EOF) {
		return size, true, nil
	}
	return size, false, explain(err)
}
