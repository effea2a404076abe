package rt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	oldrand "math/rand"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"loopbook/interp/internal/source"
)

// Overrides returns, by their full names, replacements for the standard functions that would end the process, fill
// the memory, block beyond an interrupt, or run the code of a cell on a goroutine where a panic is fatal. Methods take
// the receiver first.
func (m *Machine) Overrides() map[string]any {
	return map[string]any{
		"os.Exit":      m.exit,
		"syscall.Exit": m.exit,

		"log.Fatal":             func(v ...any) { m.fatal(log.Default(), fmt.Sprint(v...)) },
		"log.Fatalf":            func(format string, v ...any) { m.fatal(log.Default(), fmt.Sprintf(format, v...)) },
		"log.Fatalln":           func(v ...any) { m.fatal(log.Default(), fmt.Sprintln(v...)) },
		"(*log.Logger).Fatal":   func(l *log.Logger, v ...any) { m.fatal(l, fmt.Sprint(v...)) },
		"(*log.Logger).Fatalf":  func(l *log.Logger, format string, v ...any) { m.fatal(l, fmt.Sprintf(format, v...)) },
		"(*log.Logger).Fatalln": func(l *log.Logger, v ...any) { m.fatal(l, fmt.Sprintln(v...)) },

		"time.Sleep":        func(d time.Duration) { m.thisRun().sleep(d) },
		"time.AfterFunc":    func(d time.Duration, f func()) *time.Timer { return time.AfterFunc(d, m.guarded(f)) },
		"context.AfterFunc": func(ctx context.Context, f func()) func() bool { return context.AfterFunc(ctx, m.guarded(f)) },

		"(*sync.WaitGroup).Go":    m.waitGroupGo,
		"(*sync.WaitGroup).Wait":  func(wg *sync.WaitGroup) { m.retry(func() bool { return isDone(wg) }); wg.Wait() },
		"(*sync.Cond).Wait":       func(c *sync.Cond) { defer context.AfterFunc(m.thisRun().ctx, c.Broadcast)(); c.Wait() },
		"(*sync.Mutex).Lock":      func(mu *sync.Mutex) { m.retry(mu.TryLock) },
		"(*sync.RWMutex).Lock":    func(mu *sync.RWMutex) { m.retry(mu.TryLock) },
		"(*sync.RWMutex).RLock":   func(mu *sync.RWMutex) { m.retry(mu.TryRLock) },
		"(*sync.Mutex).Unlock":    func(mu *sync.Mutex) { release(mu.TryLock, mu.Unlock, mu.Unlock, "unlock of unlocked mutex") },
		"(*sync.RWMutex).Unlock":  func(mu *sync.RWMutex) { release(mu.TryRLock, mu.RUnlock, mu.Unlock, "Unlock of unlocked RWMutex") },
		"(*sync.RWMutex).RUnlock": func(mu *sync.RWMutex) { release(mu.TryLock, mu.Unlock, mu.RUnlock, "RUnlock of unlocked RWMutex") },

		"strings.Repeat":          func(s string, n int) string { CheckSize(float64(len(s)) * float64(n)); return strings.Repeat(s, n) },
		"bytes.Repeat":            func(b []byte, n int) []byte { CheckSize(float64(len(b)) * float64(n)); return bytes.Repeat(b, n) },
		"(*strings.Builder).Grow": func(b *strings.Builder, n int) { CheckSize(float64(n)); b.Grow(n) },
		"(*bytes.Buffer).Grow":    func(b *bytes.Buffer, n int) { CheckSize(float64(n)); b.Grow(n) },
		"math/rand.Perm":          func(n int) []int { CheckSize(8 * float64(n)); return oldrand.Perm(n) },
		"math/rand/v2.Perm":       func(n int) []int { CheckSize(8 * float64(n)); return rand.Perm(n) },

		"(*strings.Builder).WriteString": func(b *strings.Builder, s string) (int, error) { reserve(b, len(s)); return b.WriteString(s) },
		"(*strings.Builder).Write":       func(b *strings.Builder, p []byte) (int, error) { reserve(b, len(p)); return b.Write(p) },
		"(*bytes.Buffer).WriteString":    func(b *bytes.Buffer, s string) (int, error) { reserve(b, len(s)); return b.WriteString(s) },
		"(*bytes.Buffer).Write":          func(b *bytes.Buffer, p []byte) (int, error) { reserve(b, len(p)); return b.Write(p) },

		"os.ReadFile":                   m.readFile,
		"io/ioutil.ReadFile":            m.readFile,
		"(*os/exec.Cmd).Output":         m.output,
		"(*os/exec.Cmd).CombinedOutput": m.combinedOutput,

		"errors.As": errorsAs,
	}
}

func (m *Machine) exit(status int) {
	m.thisRun().abort(&failure{kind: source.Exit, message: fmt.Sprintf("os.Exit(%d) ended the cell", status)})
}

func (m *Machine) fatal(logger *log.Logger, message string) {
	logger.Print(message)
	m.thisRun().abort(&failure{kind: source.Exit, message: "log.Fatal: " + strings.TrimSuffix(message, "\n")})
}

func (r *run) sleep(d time.Duration) {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-r.ctx.Done():
		r.exit()
	}
}

// guarded returns f as a function that compiled code may call on a goroutine of its own.
func (m *Machine) guarded(f func()) func() {
	r := m.thisRun()
	m.maps.enable()
	return func() {
		r.enter()
		r.adopt(f)
	}
}

func (m *Machine) waitGroupGo(wg *sync.WaitGroup, f func()) {
	r := m.thisRun()
	m.maps.enable()
	wg.Add(1)
	r.spawn(func() {
		defer wg.Done()
		r.failOnPanic(f)
	})
}

// retry waits until try succeeds. Blocking instead would leave a waiter behind after an interrupt, and that waiter
// would take the lock or the wake-up meant for the next cell.
func (m *Machine) retry(try func() bool) {
	const spins, longestPause = 50, time.Millisecond
	for attempt := 0; !try(); attempt++ {
		if attempt < spins {
			runtime.Gosched()
		} else {
			m.thisRun().sleep(min(time.Duration(attempt-spins+1)*10*time.Microsecond, longestPause))
		}
	}
}

// isDone reports whether the counter of wg, which is the high half of its first word, is zero.
func isDone(wg *sync.WaitGroup) bool { return (*atomic.Uint64)(unsafe.Pointer(wg)).Load()>>32 == 0 }

// release unlocks a mutex, or panics where Go would kill the process: if probe can take it, it was not held.
func release(probe func() bool, undoProbe, unlock func(), complaint string) {
	if probe() {
		undoProbe()
		panic(runtimeError("sync: " + complaint))
	}
	unlock()
}

// errorsAs is errors.As, also for a target that is an interface declared in a cell, whose methods reflect does not see.
func errorsAs(err error, target any) bool {
	var t *Type
	pointer := reflect.ValueOf(target)
	if pointer.Kind() == reflect.Pointer && !pointer.IsNil() {
		t = lookup(pointer.Type().Elem())
	}
	if t == nil || len(t.Needs) == 0 || err == nil {
		return errors.As(err, target)
	}
	if _, ok := t.Extract(err); ok {
		pointer.Elem().Set(reflect.ValueOf(err))
		return true
	}
	if custom, ok := err.(interface{ As(any) bool }); ok && custom.As(target) {
		return true
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return slices.ContainsFunc(joined.Unwrap(), func(inner error) bool { return errorsAs(inner, target) })
	}
	return errorsAs(errors.Unwrap(err), target)
}
