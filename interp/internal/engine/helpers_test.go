package engine_test

import (
	"context"
	"errors"
	"fmt"
	"go/types"
	"strings"
	"sync"
	"testing"
	"time"

	"loopbook/interp/internal/engine"
	"loopbook/interp/internal/lower"
	"loopbook/interp/internal/stdio"
)

// A notebook is a session whose output is captured.
type notebook struct {
	*engine.Session
	cells    int
	reported chan *engine.Error

	mu      sync.Mutex
	printed strings.Builder
}

func (n *notebook) Write(p []byte) (int, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.printed.Write(p)
}

// tiers are the ways to run a cell, which must all give the same.
var tiers = map[string]lower.Tier{"usual": lower.HotCode, "yaegi": lower.NoCode, "closures": lower.MostCode}

// inEachTier runs a test once for each of the tiers.
func inEachTier(t *testing.T, test func(t *testing.T, n *notebook)) {
	for name, tier := range tiers {
		t.Run(name, func(t *testing.T) {
			n := newNotebook(t)
			n.SetTier(tier)
			test(t, n)
		})
	}
}

// restart starts a new session, whose cells count from 1 again.
func (n *notebook) restart() {
	n.Reset()
	n.cells = 0
}

func newNotebook(t testing.TB) *notebook {
	n := &notebook{reported: make(chan *engine.Error, 10)}
	n.Session = engine.New(func(err *engine.Error) {
		if err.Kind == "note" {
			fmt.Fprintln(n, err.Traceback()[0])
		} else {
			n.reported <- err
		}
	})
	t.Cleanup(n.Reset)
	return n
}

// An outcome is what running a cell gave.
type outcome struct {
	printed string // to stdout and stderr
	shown   string
	failure string // the traceback
}

func (n *notebook) run(t testing.TB, code string) outcome { return n.runUntil(t.Context(), t, code) }

// interrupt runs a cell, and interrupts it soon after it has begun to run, however long compiling it takes.
func (n *notebook) interrupt(t testing.TB, code string) outcome {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	begun := func() { time.AfterFunc(50*time.Millisecond, cancel) }
	if err := n.Bind("begun", begun, types.NewSignatureType(nil, nil, nil, nil, nil, false)); err != nil {
		t.Fatal(err)
	}
	return n.runUntil(ctx, t, "begun(); "+code)
}

func (n *notebook) runUntil(ctx context.Context, t testing.TB, code string) outcome {
	t.Helper()
	streams, err := stdio.Capture(stdio.Console{Stdin: strings.NewReader(""), Stdout: n, Stderr: n})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	n.cells++
	values, failure := n.Run(ctx, fmt.Sprintf("In[%d]", n.cells), code)
	if err := streams.Close(); err != nil {
		t.Fatal(err)
	}

	n.mu.Lock()
	defer n.mu.Unlock()
	result := outcome{printed: n.printed.String(), shown: strings.TrimSuffix(fmt.Sprintln(values...), "\n")}
	n.printed.Reset()
	if described, ok := errors.AsType[*engine.Error](failure); ok {
		result.failure = strings.Join(described.Traceback(), "\n")
	} else if failure != nil {
		t.Fatalf("the error is of type %T: %v", failure, failure)
	}
	return result
}

// skipIfShort leaves a test that is slow, and has one goroutine, out of the runs of the race detector.
func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
}
