package trace

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"loopbook/internal/diag"
	"loopbook/lib/cachesim/internal/engine"
)

const (
	blockSize = 128 << 10
	// MaxLine is the longest line of a text trace, in bytes.
	MaxLine = blockSize / 2
)

// A block is some whole lines of text, and what they parse to.
type block struct {
	text []byte
	Batch
	// lines counts the lines before err, or all of them.
	lines  int
	err    error
	parsed chan struct{}
}

// readLines cuts the input into blocks, parses them on several goroutines, and
// consumes them in order. A fixed number of blocks goes round.
func readLines(ctx context.Context, input io.Reader, parser *lineParser, workers int, consume func(Batch) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	free := make(chan *block, max(workers, 1)+1)
	ordered := make(chan *block, cap(free))
	unparsed := make(chan *block, cap(free))
	for range cap(free) {
		free <- &block{parsed: make(chan struct{}, 1)}
	}
	go cutBlocks(ctx, input, free, ordered, unparsed)
	for range max(workers, 1) {
		go func() {
			for b := range unparsed {
				b.parse(parser)
			}
		}()
	}
	for line := 1; ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case b, more := <-ordered:
			if !more {
				return ctx.Err()
			}
			<-b.parsed
			if line += b.lines; b.err != nil {
				return fmt.Errorf("line %d: %w", line, b.err)
			}
			if err := consume(b.Batch); err != nil {
				return err
			}
			free <- b
		}
	}
}

func cutBlocks(ctx context.Context, input io.Reader, free <-chan *block, ordered, unparsed chan<- *block) {
	defer close(ordered)
	defer close(unparsed)
	var rest []byte
	for ended := false; !ended && ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case b := <-free:
			rest, ended = b.read(input, rest)
			ordered <- b
			unparsed <- b
		}
	}
}

// read fills the block with the unfinished line from the last one and what
// follows, and returns its own unfinished line.
func (b *block) read(input io.Reader, start []byte) (rest []byte, ended bool) {
	defer func() {
		if failure := recover(); failure != nil {
			b.text, b.err, ended = nil, fmt.Errorf("reading failed: %v", failure), true
		}
	}()
	if b.text == nil {
		b.text = make([]byte, blockSize)
	}
	text := b.text[:blockSize]
	size, ended, err := fill(input, text[copy(text, start):])
	text = text[:len(start)+size]
	whole := bytes.LastIndexByte(text, '\n') + 1
	if ended {
		whole = len(text)
	} else if err == nil && len(text)-whole > MaxLine {
		err = errLongLine
	}
	b.text, b.err = text[:whole], err
	return append(start[:0], text[whole:]...), ended || err != nil
}

func (b *block) parse(parser *lineParser) {
	defer func() { b.parsed <- struct{}{} }()
	defer diag.Recover(&b.err, "the trace parser")
	b.Batch, b.lines = Batch{Accesses: b.Accesses[:0]}, 0
	for text := b.text; len(text) > 0; {
		if parser.quick != nil {
			text = parser.quick(b, text)
		}
		var line []byte
		line, text, _ = bytes.Cut(text, []byte("\n"))
		if err := parser.parse(&b.Batch, line); err != nil {
			b.err = err
			return
		}
		b.lines++
	}
}

// add appends an access whose size is known to be in range.
func (b *Batch) add(kind engine.Kind, addr, size uint64) {
	b.Accesses = append(b.Accesses, engine.Access{})
	b.Accesses[len(b.Accesses)-1].Set(addr, uint32(size), kind, engine.UnnamedSite)
	b.Mixed = b.Mixed || kind > engine.Write
}
