package rt

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"

	"loopbook/interp/internal/source"
)

// A Panic is a panic on its way through the functions of a cell.
type Panic struct {
	value     any
	trace     trace
	recovered bool
	held      *run // counts this panic as unwinding
}

// Error returns what Go would print after "panic: ". Compiled code that recovers the panic sees this.
func (p *Panic) Error() string {
	if isEndless(p.value, true) {
		return fmt.Sprintf("a %T that contains itself", p.value)
	}
	return fmt.Sprint(p.value)
}

// hold takes over one count of r.unwinding until the panic is recovered.
func (p *Panic) hold(r *run) {
	p.release()
	p.held = r
}

func (p *Panic) release() {
	if p.held != nil {
		p.held.unwinding.Add(-1)
		p.held = nil
	}
}

func (p *Panic) failure(suffix string) *failure {
	return &failure{kind: source.Panic, message: p.Error() + suffix, trace: p.trace}
}

// A runtimeError is a run-time panic that Go cannot be made to raise on the cell's behalf.
type runtimeError string

func (e runtimeError) Error() string { return string(e) }

func (runtimeError) RuntimeError() {}

var errNilPointer = func() (err runtime.Error) {
	defer func() { err = recover().(runtime.Error) }()
	var pointer *runtime.Error
	return *pointer
}()

// asPanic turns what was recovered into a Panic. Yaegi works through package reflect, so where the cell's own
// code, and not something that it called, follows a nil pointer, it is reflect that complains.
func asPanic(thrown any, inOwnCode bool) *Panic {
	switch thrown := thrown.(type) {
	case *Panic:
		return thrown
	case *reflect.ValueError:
		if inOwnCode {
			return &Panic{value: errNilPointer}
		}
	case string:
		if strings.HasPrefix(thrown, "reflect") && strings.HasSuffix(thrown, "call of nil function") {
			return &Panic{value: errNilPointer}
		}
	}
	return &Panic{value: thrown}
}

// A failure is the reason why a run was stopped.
type failure struct {
	kind, message string
	cause         error
	trace         trace
	culprit       *goroutine // adds to trace as it ends
}

func (f *failure) describe() *source.Error {
	return &source.Error{Kind: f.kind, Message: f.message, Cause: f.cause, Places: f.trace.places()}
}

// A trace is a stack of places, innermost first, of bounded length.
type trace struct {
	calls   []tracedCall
	omitted int
}

type tracedCall struct {
	place source.Place
	times int
}

const maxTracedCalls = 20

func (t *trace) add(sites []*Site) {
	for _, site := range sites {
		t.addPlace(site.Place)
	}
}

func (t *trace) addPlace(place source.Place) {
	last := len(t.calls) - 1
	switch {
	case place.Line == 0:
	case last >= 0 && t.calls[last].place == place:
		t.calls[last].times++
	case len(t.calls) < maxTracedCalls:
		t.calls = append(t.calls, tracedCall{place, 1})
	default: // the outermost call says more than those in the middle
		t.omitted += t.calls[last].times
		t.calls[last] = tracedCall{place, 1}
	}
}

func (t *trace) places() []source.Place {
	places := make([]source.Place, len(t.calls))
	for i, call := range t.calls {
		places[i] = call.place
		if call.times > 1 {
			places[i].Note = fmt.Sprintf("%d times", call.times)
		}
	}
	if t.omitted > 0 {
		places[len(places)-1].Note = fmt.Sprintf("after %d calls that are not shown", t.omitted)
	}
	return places
}
