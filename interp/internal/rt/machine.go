// Package rt is the run time of lowered cells: what a Go program gets from package runtime, and yaegi lacks or gets
// wrong. It provides calls with defer, panic and recover; goroutines that can be stopped; interfaces; and the
// operations on slices, maps and channels. Lowered code reaches it through values of type [Op].
package rt

import (
	"context"
	"runtime"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"loopbook/interp/internal/source"
)

// patience is how long a stopped cell is given to unwind. A goroutine that is blocked in compiled code for longer
// is left behind; it ends when that code returns.
const patience = 100 * time.Millisecond

// A Machine runs the cells of one session.
type Machine struct {
	report func(*source.Error)
	runs   sync.Map            // by the label of their goroutines
	stray  atomic.Pointer[run] // stands in for goroutines that belong to no cell
	maps   mapGuard

	mu      sync.Mutex // guards current, and the fields of runs that say so
	current *run
}

// A run is one execution of a cell, with the goroutines that it starts. It outlasts the cell if they do.
type run struct {
	machine *Machine
	ctx     context.Context // labels the run's goroutines, and is cancelled when it is stopped
	cancel  context.CancelFunc
	stopped bool // what lowered code polls; ctx has the final word

	unwinding atomic.Int32 // frames that are running deferred calls during a panic

	// Guarded by machine.mu.
	label      unsafe.Pointer
	ended      bool // its cell has
	goroutines int
	idle       chan struct{} // closed when the last of them ends
	failure    *failure
	exiting    map[*goroutine]*exit
	shown      []any
}

// An exit is the state of a goroutine that is unwinding because its run was stopped.
type exit struct {
	began time.Time
	trace *trace // nil unless this goroutine's stack is the one to report
}

// NewMachine returns a machine that calls report when a goroutine fails while no cell is running.
func NewMachine(report func(*source.Error)) *Machine {
	m := &Machine{report: report}
	m.stray.Store(m.newRun(context.Background()))
	return m
}

func (m *Machine) newRun(ctx context.Context) *run {
	r := &run{machine: m, idle: make(chan struct{})}
	r.ctx, r.cancel = context.WithCancel(pprof.WithLabels(context.WithoutCancel(ctx), pprof.Labels("loopbook", "cell")))
	return r
}

// thisRun returns the run that the calling goroutine works for.
func (m *Machine) thisRun() *run {
	if r, ok := m.runs.Load(label()); ok {
		return r.(*run)
	}
	return m.stray.Load()
}

// Run calls the code of a cell, and returns the values that the cell shows.
// Cancelling ctx interrupts it. A cell that fails or is interrupted takes its goroutines with it.
func (m *Machine) Run(ctx context.Context, cell func()) ([]any, error) {
	r := m.newRun(ctx)
	outer := m.setCurrent(r) // a cell may have a function run as if it were a cell

	started, ended := make(chan *goroutine, 1), make(chan struct{})
	r.spawn(func() {
		started <- thisGoroutine()
		r.runCell(cell)
		close(ended)
	})
	main := <-started
	defer r.watchMemory(main)()
	select {
	case <-ended:
		r.awaitPanics()
	case <-r.ctx.Done():
	case <-ctx.Done():
		r.stop(&failure{kind: source.Interrupted, message: "interrupted", culprit: main})
	}
	if r.ctx.Err() != nil {
		select {
		case <-r.idle:
		case <-time.After(patience):
		}
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	if r.ended = true; m.current == r {
		if m.current = outer; outer != nil && outer.ended {
			m.current = nil
		}
	}
	if r.failure != nil {
		return nil, r.failure.describe()
	}
	shown := r.shown
	r.shown = nil
	return shown, nil
}

func (m *Machine) setCurrent(r *run) (previous *run) {
	m.mu.Lock()
	defer m.mu.Unlock()
	previous, m.current = m.current, r
	return previous
}

func (m *Machine) isBusy() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.current != nil
}

// Close stops the goroutines that cells have left running, and lets go of their code.
func (m *Machine) Close() {
	closed := &failure{kind: source.Interrupted, message: "interrupted"}
	m.stray.Load().stop(closed)
	for _, r := range m.runs.Range {
		r.(*run).stop(closed)
	}
	time.AfterFunc(2*patience, m.forgetMethods) // until then deferred calls may need them
}

func (r *run) runCell(cell func()) {
	returned := false
	defer func() {
		if thrown := recover(); thrown != nil {
			r.fail(asPanic(thrown, false).failure(""))
		} else if !returned {
			r.stop(&failure{kind: source.Exit, message: "the cell called runtime.Goexit"})
		}
	}()
	cell()
	returned = true
}

// awaitPanics lets a goroutine finish a panic that it has begun. Its deferred wg.Done may be what let the cell end.
func (r *run) awaitPanics() {
	for deadline := time.Now().Add(patience); r.unwinding.Load() > 0 && r.ctx.Err() == nil && time.Now().Before(deadline); {
		time.Sleep(100 * time.Microsecond)
	}
}

// spawn calls f on a new goroutine that belongs to the run.
func (r *run) spawn(f func()) {
	r.enter()
	go r.adopt(f)
}

// enter counts a goroutine that is about to call adopt.
func (r *run) enter() {
	r.machine.mu.Lock()
	defer r.machine.mu.Unlock()
	r.goroutines++
}

// adopt makes the calling goroutine one of the run's while it calls f. A panic in f fails the run.
func (r *run) adopt(f func()) {
	m := r.machine
	pprof.SetGoroutineLabels(r.ctx)
	m.mu.Lock()
	r.label = label()
	m.runs.Store(r.label, r)
	m.mu.Unlock()

	defer r.leave()
	r.failOnPanic(f)
}

func (r *run) failOnPanic(f func()) {
	defer func() {
		if thrown := recover(); thrown != nil {
			r.fail(asPanic(thrown, false).failure(" (in a goroutine)"))
		}
	}()
	f()
}

func (r *run) leave() {
	r.machine.mu.Lock()
	defer r.machine.mu.Unlock()
	delete(r.exiting, thisGoroutine())
	if r.goroutines--; r.goroutines > 0 {
		return
	}
	select {
	case <-r.idle: // a timer has brought the run back to life
	default:
		close(r.idle)
	}
	// An interrupted run stays known, so that goroutines which compiled code started for it stop too.
	if r.failure == nil || r.failure.kind != source.Interrupted {
		r.machine.runs.Delete(r.label)
	}
}

// stop tells the goroutines of the run to end, and reports whether f is the first reason for that.
func (r *run) stop(f *failure) bool {
	r.machine.mu.Lock()
	defer r.machine.mu.Unlock()
	if r.failure != nil {
		return false
	}
	r.failure, r.exiting = f, map[*goroutine]*exit{}
	r.cancel()
	raise(&r.stopped)
	return true
}

// raise sets a flag that lowered code reads without synchronisation, which yaegi could not do cheaply.
// A reader that sees it late only runs a little longer.
//
//go:norace
func raise(flag *bool) { *flag = true }

// fail stops the run. If its cell has ended, the failure goes to the cell that is running now, which may well be
// waiting for the goroutine that failed, or else to the machine's report function.
func (r *run) fail(f *failure) {
	if !r.stop(f) {
		return
	}
	m := r.machine
	m.stray.CompareAndSwap(r, m.newRun(context.Background()))
	m.mu.Lock()
	current, described := m.current, f.describe()
	m.mu.Unlock()
	if current != nil {
		current.stop(f)
	} else if m.report != nil {
		m.report(described)
	}
}

// abort fails the run from one of its goroutines, and ends that goroutine.
func (r *run) abort(f *failure) {
	f.culprit = thisGoroutine()
	r.fail(f)
	r.exit()
}

// poll ends the calling goroutine if the run has been stopped. The deferred calls of a goroutine that is ending
// get a little time, so that they can release what it holds.
func (r *run) poll() {
	if r.ctx.Err() == nil {
		return
	}
	if e := r.exitOfThisGoroutine(); e == nil || time.Since(e.began) > patience {
		r.exit()
	}
}

// exit ends the calling goroutine of a stopped run. Unlike a panic, Goexit cannot be recovered from, by the cell or
// by compiled code such as fmt, and it passes through yaegi's frames at no cost.
func (r *run) exit() {
	g := thisGoroutine()
	r.machine.mu.Lock()
	if r.exiting[g] == nil {
		r.exiting[g] = &exit{began: time.Now()}
		if r.failure.culprit == g {
			r.exiting[g].trace = &r.failure.trace
		}
	}
	r.machine.mu.Unlock()
	runtime.Goexit()
}

func (r *run) exitOfThisGoroutine() *exit {
	r.machine.mu.Lock()
	defer r.machine.mu.Unlock()
	return r.exiting[thisGoroutine()]
}
