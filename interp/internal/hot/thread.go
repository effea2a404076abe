package hot

import (
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"loopbook/interp/internal/rt"
	"loopbook/interp/internal/rtype"
)

const (
	stackPerCall = 320     // at least the bytes of Go's stack that a direct call takes
	maxIdleBytes = 1 << 20 // of the frames of a thread that is kept for another use
)

// A thread serves one call from outside this package, and all the direct calls under it. Those share one rt.Frame and
// set up no handler for panics: when one passes, rt asks the thread for the sites, and the thread is dropped.
type thread struct {
	frame *rt.Frame
	stop  *bool
	root  frame // the caller of the outermost function
	pools map[*rt.Body]*pool
	bytes int // in all the pools
}

// A pool holds a thread's frames for one function.
type pool struct {
	body   *rt.Body
	code   *code // nil if yaegi runs the body
	direct bool
	frames []*frame
	used   int
}

// threads holds idle threads. Each function has its own, so that they keep no other function alive.
type threads struct{ idle sync.Pool }

func (ts *threads) start(caller reflect.Value) *thread {
	t, ok := ts.idle.Get().(*thread)
	if !ok {
		t = &thread{pools: map[*rt.Body]*pool{}}
		t.root.thread = t
	}
	t.frame = (*rt.Frame)(caller.UnsafePointer())
	t.stop, t.root.room, t.frame.Calls = t.frame.Stop, rt.StackRoom(), t
	return t
}

func (ts *threads) end(t *thread) {
	t.frame.Calls, t.frame, t.stop = nil, nil, nil
	if t.bytes <= maxIdleBytes {
		ts.idle.Put(t)
	}
}

// Sites implements [rt.Calls].
func (t *thread) Sites() (sites []*rt.Site) {
	for f := t.root.callee; f != nil; f = f.callee {
		sites = append(sites, &f.pool.body.Sites[f.at])
	}
	slices.Reverse(sites)
	return sites
}

func (t *thread) poolOf(body *rt.Body) *pool {
	p := t.pools[body]
	if p == nil {
		p = &pool{body: body}
		p.code, _ = body.Hot.(*code)
		p.direct = p.code != nil && p.code.direct
		t.pools[body] = p
	}
	return p
}

// push returns the frame for a call that f makes.
func (p *pool) push(f *frame) *frame {
	room := f.room - p.code.cost
	if room < 0 || p.used == len(p.frames) || *f.thread.stop {
		p.prepare(f.thread, room)
	}
	callee := p.frames[p.used]
	p.used++
	f.callee, callee.room, callee.at = callee, room, 0
	return callee
}

func (p *pool) prepare(t *thread, room int) {
	if t.frame.Poll(); room < 0 {
		t.frame.Overflow()
	}
	if p.used == len(p.frames) {
		made := (*frame)(rtype.RawOf(p.code.frameType).New())
		made.thread, made.pool = t, p
		for _, fill := range p.code.setup {
			fill(made)
		}
		p.frames, t.bytes = append(p.frames, made), t.bytes+p.code.cost
	}
}

// pop ends the call that f has made.
func (f *frame) pop() {
	callee := f.callee
	for _, s := range callee.pool.code.transient {
		*at[unsafe.Pointer](callee, s) = nil
	}
	callee.pool.used--
	f.callee = nil
}

func (f *frame) capture(values []reflect.Value) {
	for i, v := range f.pool.code.captured {
		v.set(f, values[i])
	}
}

// call is the way in from package rt: see [rt.Body].
func (c *code) call(args []reflect.Value) []reflect.Value {
	t := c.threads.start(args[0])
	f := t.poolOf(c.body).push(&t.root)
	f.capture(args[1:])
	for i, param := range c.params {
		param.set(f, args[1+len(c.captured)+i])
	}
	c.run(f)
	results := make([]reflect.Value, len(c.results))
	for i, result := range c.results {
		results[i] = result.get(f)
	}
	t.root.pop()
	c.threads.end(t)
	return results
}
