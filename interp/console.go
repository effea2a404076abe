package interp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/google/uuid"

	"loopbook/internal/cell"
	"loopbook/interp/internal/stdio"
	"loopbook/lib/display"
)

// A console carries one cell's text, displays and progress bars to the notebook. It is a [display.Sink].
type console struct {
	frontend    cell.Frontend
	interactive bool
	flush       func() // delivers the text that has been written so far

	mu         sync.Mutex
	hasOutput  bool   // other than progress bars
	progressID string // of the output that holds the bars, if there is one
}

// standardStreams returns the cell's standard streams. Reading ends when ctx does.
func (c *console) standardStreams(ctx context.Context) stdio.Console {
	stderr := stream{c, c.frontend.Stderr()}
	return stdio.Console{
		Stdin:  &keyboard{ask: func() (string, error) { return c.frontend.Input(ctx, "", false) }, warnings: stderr},
		Stdout: stream{c, c.frontend.Stdout()},
		Stderr: stderr,
	}
}

func (c *console) noteOutput() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hasOutput = true
}

// Show adds an output after the text so far.
func (c *console) Show(id string, forms display.Bundle) {
	c.flush()
	c.noteOutput()
	c.frontend.Display(cell.Display{Data: bundle(forms), ID: id})
}

// Update replaces an output.
func (c *console) Update(id string, forms display.Bundle) {
	c.frontend.Update(cell.Display{Data: bundle(forms), ID: id})
}

// Progress shows or removes the progress bars. A notebook that is run headless gets none.
func (c *console) Progress(bars display.Bundle) {
	if !c.interactive {
		return
	}
	c.flush()
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case bars == nil && c.progressID == "":
	case bars == nil && !c.hasOutput:
		c.frontend.Clear(false)
		c.progressID = ""
	case c.progressID == "":
		c.progressID = uuid.NewString()
		c.frontend.Display(cell.Display{Data: bundle(bars), ID: c.progressID})
	default: // Jupyter cannot remove one output among others, but an empty one takes no room.
		c.Update(c.progressID, bars)
	}
}

// A stream is a cell's stdout or stderr.
type stream struct {
	console *console
	to      io.Writer
}

func (s stream) Write(text []byte) (int, error) {
	s.console.noteOutput()
	return s.to.Write(text)
}

// A keyboard is a cell's stdin. It asks the user for a line whenever the last is used up.
type keyboard struct {
	ask      func() (string, error)
	warnings io.Writer

	mu     sync.Mutex
	line   strings.Reader
	warned bool
}

func (k *keyboard) Read(buffer []byte) (int, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.line.Len() == 0 && len(buffer) > 0 {
		line, err := k.ask()
		if errors.Is(err, cell.ErrNoInput) {
			// Few programs check the error of fmt.Scan, so it is said aloud.
			if !k.warned {
				fmt.Fprintf(k.warnings, "stdin is empty: %v\n", err)
			}
			k.warned, err = true, io.EOF
		}
		if err != nil {
			return 0, err
		}
		k.line.Reset(line + "\n")
	}
	return k.line.Read(buffer)
}
