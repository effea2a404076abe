package rt

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"

	"loopbook/internal/memory"
	"loopbook/interp/internal/stdio"
)

// Compiled code cannot be stopped from outside, and on a stream that has no end it may run until the memory is full.
// So it is given streams that stop it.

// Safeguard returns a function or method of a standard package, changed if need be so that it cannot end the kernel.
func (m *Machine) Safeguard(path, name string, function reflect.Value) reflect.Value {
	if path == "fmt" || path == "log" || path == "log/slog" {
		function = guardPrinting(name, function)
	}
	function = guardSize(path, name, guardEncoding(path, name, function))
	params := slices.Collect(function.Type().Ins())
	if !slices.Contains(params, reflect.TypeFor[io.Reader]()) || path == "fmt" {
		return function
	}
	keepsAll := strings.HasSuffix(name, "ReadAll") || strings.HasSuffix(name, "ReadFrom") || strings.HasPrefix(name, "io.Copy")
	return reflect.MakeFunc(function.Type(), func(args []reflect.Value) []reflect.Value {
		for i, arg := range args {
			if reader, ok := reflect.TypeAssert[io.Reader](arg); ok && params[i] == reflect.TypeFor[io.Reader]() && mayBeEndless(reader, keepsAll) {
				args[i] = reflect.ValueOf(m.newFlow(stdio.Reader(reader), keepsAll))
			}
		}
		return Apply(function, args)
	})
}

// mayBeEndless reports whether a reader should be watched. That hides its other methods, so a cell's own type, whose
// calls can be stopped anyway, keeps its WriteTo.
func mayBeEndless(reader io.Reader, keepsAll bool) bool {
	switch reader := reader.(type) {
	case *os.File:
		info, err := reader.Stat()
		return err == nil && (!info.Mode().IsRegular() || info.Size() > memory.SmallChange)
	case interface{ Len() int }:
		return false
	}
	return keepsAll && MethodOf(reader, "WriteTo") == nil || reader == rand.Reader
}

// A flow is a reader that ends the goroutine when its cell has been stopped.
type flow struct {
	machine *Machine
	reader  io.Reader
	meter   *meter // nil unless the caller may keep all that it reads
}

func (m *Machine) newFlow(reader io.Reader, keepsAll bool) *flow {
	f := &flow{machine: m, reader: reader}
	if keepsAll {
		f.meter = &meter{}
	}
	return f
}

func (f *flow) Read(buffer []byte) (int, error) {
	f.machine.thisRun().poll()
	n, err := f.reader.Read(buffer)
	if f.meter != nil {
		if err := f.meter.add(n); err != nil {
			panic(runtimeError(err.Error()))
		}
	}
	return n, err
}

// A meter counts the bytes of a stream, and sees to it that a buffer which holds them could still double.
type meter struct{ total, checked, heapBefore float64 }

func (m *meter) add(n int) error {
	if m.total += float64(n); m.total < m.checked+memory.SmallChange {
		return nil
	}
	if m.checked == 0 {
		m.heapBefore = memory.InUse() - m.total
	}
	m.checked = m.total
	needed := func() float64 { return 2 * min(m.total, memory.InUse()-m.heapBefore) }
	if memory.HasRoom(needed()) {
		return nil
	}
	return memory.Check(needed()) // which is less, if it was garbage that had grown the heap
}

func (m *Machine) readFile(name string) ([]byte, error) {
	info, err := os.Stat(name)
	if err != nil || info.Mode()&(fs.ModeDevice|fs.ModeNamedPipe) == 0 {
		if err == nil {
			CheckSize(float64(info.Size()))
		}
		return os.ReadFile(name)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(m.newFlow(file, true))
}

// A capture keeps what a command writes, until the cell is stopped or the memory is full.
type capture struct {
	run   *run
	text  []byte
	meter meter
	err   error
}

func (c *capture) Write(text []byte) (int, error) {
	if c.err = errors.Join(c.run.ctx.Err(), c.meter.add(len(text))); c.err != nil {
		return 0, c.err
	}
	c.text = append(c.text, text...)
	return len(text), nil
}

func (m *Machine) output(command *exec.Cmd) ([]byte, error) {
	if command.Stdout != nil {
		return command.Output() // for its error
	}
	stdout, stderr := &capture{run: m.thisRun()}, &capture{run: m.thisRun()}
	if command.Stdout = stdout; command.Stderr == nil {
		command.Stderr = stderr
	}
	err := command.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		exit.Stderr = stderr.text
	}
	return stdout.text, cmp.Or(stdout.err, stderr.err, err)
}

func (m *Machine) combinedOutput(command *exec.Cmd) ([]byte, error) {
	if command.Stdout != nil || command.Stderr != nil {
		return command.CombinedOutput() // for its error
	}
	both := &capture{run: m.thisRun()}
	command.Stdout, command.Stderr = both, both
	err := command.Run()
	return both.text, cmp.Or(both.err, err)
}

// reserve makes room for n more bytes if w is a large buffer, or panics if there is none. It leaves room to spare, for
// the writes that are not checked or whose size is not known.
func reserve(w io.Writer, n int) {
	switch w := w.(type) {
	case *strings.Builder:
		if more := roomToAdd(w.Len(), w.Cap(), n); more > 0 {
			w.Grow(more)
		}
	case *bytes.Buffer:
		if more := roomToAdd(w.Len(), w.Len()+w.Available(), n); more > 0 {
			w.Grow(more)
		}
	}
}

func roomToAdd(length, capacity, n int) int {
	wanted := n + length/16
	if length < memory.SmallChange || length+wanted <= capacity {
		return 0
	}
	CheckSize(float64(2*capacity + wanted))
	return wanted
}
