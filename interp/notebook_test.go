package interp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"loopbook/internal/cell"
)

// A notebook runs cells as the kernel does, and is their frontend. It records what they do as text.
type notebook struct {
	*Evaluator
	t       testing.TB
	count   int
	answers []string // to requests for input; without any, the notebook is headless
	cellID  string
	comms   []*comm

	mu         sync.Mutex
	transcript strings.Builder
	onOutput   func()
}

func newNotebook(t testing.TB, setup ...string) *notebook {
	t.Helper()
	evaluator, err := New()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { evaluator.Close() })
	n := &notebook{Evaluator: evaluator, t: t}
	for _, code := range setup {
		if got := n.run(code); strings.Contains(got, "[failed") {
			t.Fatalf("%s: %s", code, got)
		}
	}
	return n
}

func (n *notebook) run(code string) string { return n.runUntil(n.t.Context(), code) }

// runUntil returns the cell's output, followed by its result or its failure.
func (n *notebook) runUntil(ctx context.Context, code string) string {
	n.count++
	result, err := n.Execute(ctx, cell.Request{Code: code, Count: n.count, ID: n.cellID, Interactive: n.answers != nil}, n)
	if failure, failed := err.(*cell.Error); failed { //nolint:errorlint // the kernel gets it unwrapped
		fmt.Fprintf(n, "[failed %s] %s", failure.Name, strings.Join(failure.Traceback, "\n"))
	} else if result != nil {
		fmt.Fprintf(n, "=> %s", result.Data["text/plain"])
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	defer n.transcript.Reset()
	return n.transcript.String()
}

func (n *notebook) expect(code, want string) {
	n.t.Helper()
	if got := n.run(code); got != want {
		n.t.Errorf("%s\ngave %q\nwant %q", code, got, want)
	}
}

func (n *notebook) expectParts(code string, parts ...string) {
	n.t.Helper()
	got := n.run(code)
	for _, part := range parts {
		if !strings.Contains(got, part) {
			n.t.Errorf("%s\ngave %s\nwhich lacks %q", code, got, part)
		}
	}
}

func (n *notebook) Write(text []byte) (int, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.onOutput != nil {
		n.onOutput()
	}
	return n.transcript.Write(text)
}

func (n *notebook) Stdout() io.Writer      { return n }
func (n *notebook) Stderr() io.Writer      { return n }
func (n *notebook) Display(d cell.Display) { fmt.Fprintf(n, "[display %v]", d.Data["text/plain"]) }
func (n *notebook) Update(d cell.Display)  { fmt.Fprintf(n, "[update %v]", d.Data["text/plain"]) }
func (n *notebook) Clear(bool)             { fmt.Fprint(n, "[clear]") }
func (n *notebook) Page(data cell.Bundle)  { fmt.Fprintf(n, "[page %v]", data["text/plain"]) }

func (n *notebook) OpenComm(_ string, data, _ any, receive cell.Receiver) cell.Comm {
	c := &comm{id: fmt.Sprint(len(n.comms)), receive: receive, sent: make(chan string, 100)}
	c.Send(data)
	c.opening = <-c.sent
	n.comms = append(n.comms, c)
	return c
}

// A comm records what is sent on it, as JSON.
type comm struct {
	id, opening string
	receive     cell.Receiver
	sent        chan string
	closed      bool
}

func (c *comm) ID() string { return c.id }
func (c *comm) Close()     { c.closed = true }

func (c *comm) Send(data any) {
	text, _ := json.Marshal(data) // a failure would leave it empty
	c.sent <- string(text)
}

func (n *notebook) Input(context.Context, string, bool) (string, error) {
	switch {
	case n.answers == nil:
		return "", cell.ErrNoInput
	case len(n.answers) == 0:
		return "", io.EOF
	}
	fmt.Fprint(n, "[input]")
	answer := n.answers[0]
	n.answers = n.answers[1:]
	return answer, nil
}
