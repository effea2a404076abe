package interp

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"
)

// widget returns the latest comm whose opening has the given text.
func (n *notebook) widget(text string) *comm {
	n.t.Helper()
	for _, c := range slices.Backward(n.comms) {
		if strings.Contains(c.opening, text) {
			return c
		}
	}
	n.t.Fatalf("no widget has %s", text)
	return nil
}

func (c *comm) set(ctx context.Context, state string) {
	c.receive(ctx, []byte(`{"method": "update", "state": {`+state+`}}`))
}

// await discards messages up to one that has the given text.
func (c *comm) await(t *testing.T, text string) {
	t.Helper()
	for last := ""; !strings.Contains(last, text); {
		select {
		case last = <-c.sent:
		case <-time.After(time.Minute):
			t.Fatalf("no message has %q; the last was %s", text, last)
		}
	}
}

const controlled = `
type Unit string
started := make(chan bool, 1)
display.Interact(func(n int, text Unit, loud bool) any {
	if n == 4 {
		started <- true
		for {}
	}
	if loud {
		fmt.Println("<printed>")
		display.Show("shown")
	}
	return n * strconv.Atoi(string(text))
}, display.Range("n", 1, 5, 1).At(3), display.Choice("text", []string{"10", "x"}), display.Switch("loud"))`

func TestInteractHeadless(t *testing.T) {
	n := newNotebook(t)
	n.expect(controlled, "[display n = 3, text = 10, loud = false\n30]")
	n.expectParts(`display.Interact(func(s string) (int, error) { return strconv.Atoi(s) }, display.Choice("s", "x"))`, "[failed", `parsing "x"`)
	n.expectParts(`display.Interact(func(i int) { _ = []int{}[i] }, display.Slider("i", 2))`, "[failed", "index out of range [2]")
	if len(n.comms) > 0 {
		t.Error("a headless notebook got widgets")
	}
	for code, want := range map[string]string{
		`display.Interact(3)`: "want a function",
		`display.Interact(func(a, b int) {}, display.Slider("a", 1))`:                                                  "it needs 1 parameters",
		`display.Interact(func(int) {}, display.Range("a", 0, 1, 0.5))`:                                                "its value 0.5 (float64) does not fit a parameter of type int",
		`display.Interact(func(uint) {}, display.Slider("a", -1))`:                                                     "does not fit",
		`display.Interact(func(int) {}, display.Range("a", 0, 1, 0))`:                                                  "must give 1 to 10000 values",
		`display.Interact(func(int) {}, display.Slider("a"))`:                                                          "it needs 1 to",
		`display.Interact(func(int) {}, display.Slider("a", 1, 2).At(3))`:                                              "cannot start at 3",
		`display.Interact(func(float32) {}, display.Range("a", 0, 1, 0.1).At(0.3))`:                                    "a = 0.3]",
		`display.Interact(func(machine.Machine) {}, display.Choice("m", machine.Zen4, machine.H100).At(machine.H100))`: "m = h100]",
	} {
		n.expectParts(code, want)
	}
}

func TestInteractFollowsItsControls(t *testing.T) {
	n, ctx := newNotebook(t), t.Context()
	n.answers, n.cellID = []string{}, "first"
	n.expectParts(controlled, "need a running kernel", "false\n30]")
	slider, menu, box, result := n.widget("SelectionSlider"), n.widget("Dropdown"), n.widget("Checkbox"), n.widget("HTMLModel")

	slider.set(ctx, `"index": 3`)
	<-n.session.Value("started").(chan bool)
	slider.set(ctx, `"index": 4`) // which cancels the endless run
	result.await(t, "n = 5, text = 10")
	for _, ignored := range []string{`"index": 5`, `"index": -1`, `"index": null`, `"index": "a"`, `"value": true`} {
		slider.set(ctx, ignored)
	}
	menu.set(ctx, `"index": 1`)
	result.await(t, "invalid syntax")
	menu.set(ctx, `"index": 0`)
	box.set(ctx, `"value": true`)
	result.await(t, `\u0026lt;printed\u0026gt;`)
	slider.receive(ctx, []byte(`{"method": "request_state"}`))
	slider.await(t, `"index":4`)

	interruptible, interrupt := context.WithCancel(ctx)
	slider.set(interruptible, `"index": 3`)
	<-n.session.Value("started").(chan bool)
	interrupt()
	result.await(t, "interrupted")

	n.cellID = "second"
	if n.expect(`fmt.Print("here")`, "here"); slider.closed {
		t.Error("another cell closed the controls")
	}
	n.cellID = "first"
	if n.run("1"); !slider.closed || !result.closed {
		t.Error("the controls outlived their cell")
	}
}
