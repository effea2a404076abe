package isl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unsafe"

	"github.com/ebitengine/purego"
)

// Context owns the values made during one call of [Do].
type Context struct {
	library *Library
	pointer uintptr // 0 once Do has returned
	ctx     context.Context
	owned   []object
}

// ErrInternal is the error of a [Do] in which a function of isl failed.
var ErrInternal = errors.New("isl failed")

// failure is the panic that carries an error to Do.
type failure struct{ err error }

// object is a reference to a value of the C type isl_kind.
type object struct {
	c       *Context
	kind    string
	pointer uintptr
}

// Do runs work with a fresh context and frees all that it made. If ctx ends, isl stops within a few
// milliseconds and Do returns the cause. It keeps to the [Budget] of ctx.
func Do(ctx context.Context, work func(*Context) error) (err error) {
	library, err := Load()
	if err != nil {
		return err
	}
	pointer := library.call("ctx_alloc")
	c := &Context{library: library, pointer: pointer, ctx: ctx}
	aborted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		library.call("ctx_abort", pointer)
		close(aborted)
	})
	defer func() {
		if !stop() {
			<-aborted
		}
		spent := c.isSpent()
		c.close()
		if recovered := recover(); spent {
			err = ErrBudget
		} else if recovered != nil {
			failed, ours := recovered.(failure)
			if !ours {
				panic(recovered)
			}
			err = failed.err
		}
	}()
	const continueOnError = 1
	c.option("on_error", continueOnError)
	c.limitWork()
	return work(c)
}

func (c *Context) close() {
	for _, o := range slices.Backward(c.owned) {
		c.library.call(o.kind+"_free", o.pointer)
	}
	c.library.call("ctx_free", c.pointer)
	c.pointer, c.owned = 0, nil
}

func (c *Context) option(name string, value int) { c.integer("options_set_"+name, c, value) }

// kept marks an argument that the function only looks at (__isl_keep).
type kept object

// call calls isl_name. An object is passed as a copy, for the function to consume.
func (c *Context) call(name string, args ...any) uintptr {
	if c.pointer == 0 {
		panic("isl: a value was used after its Do returned")
	}
	c.checkInterrupt()
	words := make([]uintptr, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case *Context:
			words[i] = arg.pointer
		case object:
			words[i] = c.library.call(arg.kind+"_copy", c.pointerOf(arg))
		case kept:
			words[i] = c.pointerOf(object(arg))
		case int:
			words[i] = uintptr(arg)
		default:
			panic(fmt.Sprintf("isl: cannot pass a %T", arg))
		}
	}
	return c.library.call(name, words...)
}

func (c *Context) pointerOf(o object) uintptr {
	if o.c != c {
		panic("isl: a value is unset, or belongs to another context")
	}
	return o.pointer
}

// checkInterrupt also runs after each call, since isl's answer cannot be trusted once it is aborted.
func (c *Context) checkInterrupt() {
	if c.ctx.Err() != nil {
		panic(failure{context.Cause(c.ctx)})
	}
}

// lastError returns and clears the error that isl has recorded.
func (c *Context) lastError() string {
	message := goString(c.library.call("ctx_last_error_msg", c.pointer))
	c.library.call("ctx_reset_error", c.pointer)
	return cmp.Or(message, "no reason given")
}

func (c *Context) fail(name string) {
	panic(failure{fmt.Errorf("%w in isl_%s: %s", ErrInternal, name, c.lastError())})
}

// own takes over a new reference, and reports whether it is valid.
func (c *Context) own(kind string, pointer uintptr) (object, bool) {
	o := object{c, kind, pointer}
	if pointer != 0 {
		c.owned = append(c.owned, o)
	}
	c.checkInterrupt()
	return o, pointer != 0
}

// give calls a function that returns a new reference to an isl_kind.
func (c *Context) give(kind, name string, args ...any) object {
	o, ok := c.own(kind, c.call(name, args...))
	if !ok {
		c.fail(name)
	}
	return o
}

// integer calls a function that returns a size, a truth value, a status or an enum.
func (c *Context) integer(name string, args ...any) int {
	result := int(int32(c.call(name, args...))) // the upper half of the register is undefined
	c.checkInterrupt()
	if result < 0 {
		c.fail(name)
	}
	return result
}

// read parses text as an isl_kind.
func (c *Context) read(kind, text string) (object, error) {
	c.call("ctx_reset_error", c)
	bytes := append([]byte(text), 0)
	o, ok := c.own(kind, c.library.call(kind+"_read_from_str", c.pointer, uintptr(unsafe.Pointer(&bytes[0]))))
	if !ok {
		return o, fmt.Errorf("isl cannot read %s: %s", text, c.lastError())
	}
	return o, nil
}

func (c *Context) mustRead(kind, text string) object {
	o, err := c.read(kind, text)
	if err != nil {
		panic(failure{err})
	}
	return o
}

// to calls the method that consumes o and returns an isl_kind.
func (o object) to(kind, method string, args ...any) object {
	return o.c.give(kind, o.kind+"_"+method, append([]any{o}, args...)...)
}

// with calls the method that consumes o and returns another of its kind.
func (o object) with(method string, args ...any) object { return o.to(o.kind, method, args...) }

// coalesced returns o in a simpler form, or as it is where isl trips over its own divisions.
func (o object) coalesced() object {
	if simpler, ok := o.c.own(o.kind, o.c.call(o.kind+"_coalesce", o)); ok {
		return simpler
	}
	o.c.lastError()
	return o
}

// as converts o with the function isl_kind_from_...
func (o object) as(kind string) object { return o.c.give(kind, kind+"_from_"+o.kind, o) }

// get calls the method that looks at o and returns an isl_kind.
func (o object) get(kind, method string, args ...any) object {
	return o.c.give(kind, o.kind+"_"+method, append([]any{kept(o)}, args...)...)
}

// count calls the method that looks at o and returns an integer.
func (o object) count(method string, args ...any) int {
	return o.c.integer(o.kind+"_"+method, append([]any{kept(o)}, args...)...)
}

func (o object) is(method string, args ...any) bool { return o.count(method, args...) != 0 }

// name calls the method that looks at o and returns a string that o owns, or "" for none.
func (o object) name(method string, args ...any) string {
	return goString(o.c.call(o.kind+"_"+method, append([]any{kept(o)}, args...)...))
}

// list calls the method that returns a list of isl_kind, and returns its elements.
func (o object) list(kind, method string) []object {
	list := o.get(kind+"_list", method)
	elements := make([]object, list.count("size"))
	for i := range elements {
		elements[i] = list.get(kind, "get_at", i)
	}
	return elements
}

func (o object) text() string {
	pointer := o.c.call(o.kind+"_to_str", kept(o))
	text := goString(pointer)
	purego.SyscallN(o.c.library.free, pointer)
	o.c.checkInterrupt()
	return text
}

// number returns an isl_val that is an integer of 64 bits. It goes through text because the width
// of C's long varies.
func (o object) number() (int64, bool) {
	n, err := strconv.ParseInt(o.text(), 10, 64)
	return n, err == nil
}

func (o object) mustNumber() int64 {
	n, ok := o.number()
	if !ok {
		panic(failure{fmt.Errorf("the constant %s does not fit in 64 bits", o.text())})
	}
	return n
}

func goString(pointer uintptr) string {
	if pointer == 0 {
		return ""
	}
	start := *(**byte)(unsafe.Pointer(&pointer)) // C's memory, which the collector ignores
	length := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(start), length)) != 0 {
		length++
	}
	return string(unsafe.Slice(start, length))
}

// The values of enum isl_dim_type.
const (
	dimParam = 1
	dimIn    = 2
	dimOut   = 3
	dimDiv   = 4
)
