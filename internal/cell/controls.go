package cell

import (
	"context"
	"encoding/json"
)

// A Comm is a channel between an object in the kernel and its counterpart in the client, such as a widget.
type Comm interface {
	ID() string
	// Send sends data, which must marshal to a JSON object. It does nothing once either side has closed the comm.
	Send(data any)
	Close()
}

// A Receiver is given the data of each message on a comm. Other requests wait until it returns, so it should leave
// long work to a goroutine. The next interrupt or a shutdown cancels ctx, which outlasts the call.
type Receiver func(ctx context.Context, data json.RawMessage)

// A Stage shows controls with a live result. It is what a display.Sink must be for display.Interact to be live.
type Stage interface {
	// Interact returns once it has shown the result for the controls' starts.
	Interact(ctx context.Context, controls []Control, f Controlled) error
}

// Controlled computes what to show for a position of each control.
type Controlled func(ctx context.Context, positions []int) (any, error)

// A Control lets the user choose among values, which it knows by their positions.
type Control struct {
	Name   string
	Kind   ControlKind
	Labels []string
	Start  int
}

// A ControlKind is the look of a control.
type ControlKind int

// The kinds of control.
const (
	Slider ControlKind = iota
	Menu
	CheckBox // off at position 0, and on at 1
)

// Starts returns the positions at which controls start.
func Starts(controls []Control) []int {
	positions := make([]int, len(controls))
	for i, control := range controls {
		positions[i] = control.Start
	}
	return positions
}
