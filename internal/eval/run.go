package eval

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"loopbook/internal/args"
	"loopbook/internal/diag"
	"loopbook/internal/ir"
	hostmemory "loopbook/internal/memory"
)

// Options adjust a run.
type Options struct {
	// Access is called for each load and store that a function makes through a subscript, in the
	// order of [ir.Accesses], and for memcpy and memset. It is not called for a kernel.
	Access func(Access)
	// Parallel is called as a function passes through a loop that is marked parallel.
	Parallel func(*ir.Loop, LoopEvent)

	// Launched is called in place of each kernel that a function launches.
	Launched func(*ir.Program, args.Values, Launch)
	// Device is told of a function's use of several devices: when it turns to a part (ir.DeviceUse, with -1 at
	// the end), when that gets memory (ir.DeviceAlloc), and when it sends bytes to another part (ir.DeviceSend).
	Device func(call string, part int, bytes int64)

	// Launch is the size of a kernel's launch.
	Launch Launch
	// Progress is told of each block that ends, from any goroutine.
	Progress func(blocks int64)
	// CheckRaces makes it an error for two threads of a kernel to touch a byte of shared or global
	// memory, one of them writing, with no barrier between them, and to read shared memory that
	// nothing has written, or whose asynchronous copy has not been waited for.
	CheckRaces bool
	// Garbage fills the local variables and the memory from malloc that a program does not initialise.
	Garbage byte
	// CheckOverflow makes it an error for a sum, a difference or a product of signed integers to overflow.
	CheckOverflow bool
	// MaxIterations limits the loop iterations between the ends of two warps. For a function 0 is
	// no limit, and for a kernel it is DefaultMaxIterations.
	MaxIterations int64
}

// LoopEvent is a point in a loop.
type LoopEvent uint8

// The points that [Options.Parallel] is told of. A return or goto from the loop skips LeaveLoop.
const (
	EnterLoop LoopEvent = iota
	NextIteration
	LeaveLoop
)

// Result is what a run leaves behind.
type Result struct {
	// Args are the arguments afterwards. An array of unknown size ends at its last element touched.
	Args args.Values
	// Return is nil for a void function.
	Return *args.Value
	// Reached is what the result, and the pointers that the run has changed, lead to outside the arguments.
	Reached args.Values
	// Stores counts the stores through subscripts, by the name of the array.
	Stores map[string]int64
	// Output is what printf wrote.
	Output string
}

// A session is what the warps of one run share.
type session struct {
	ctx     context.Context
	program *ir.Program
	args    args.Values
	code    *code
	options Options
	statics []region // each warp starts from a copy
	idle    atomic.Int64
	atomics sync.Mutex
	mirrors *mirrors
	alone   Request
	random  generator
	races   *raceDetector // nil unless a kernel is checked
	left    []region      // all the arrays of a function, once it has returned

	totals  sync.Mutex // guards the rest
	stores  map[string]int64
	reached map[*Array]int64
	output  bytes.Buffer
}

// Run runs p's entry, a function or a kernel, on a copy of args.
func Run(ctx context.Context, p *ir.Program, args args.Values, options Options) (*Result, error) {
	if p.Entry().Kernel {
		return runKernel(ctx, p, args, options)
	}
	if options.Launch != (Launch{}) {
		return nil, p.Unit().Errorf(p.Entry().Pos, "%s is not a kernel, so it takes no launch size", p.Entry().Name)
	}
	s, err := newSession(ctx, p, args, options)
	if err != nil {
		return nil, err
	}
	if err := s.runAlone(s.code.start); err != nil {
		return nil, err
	}
	return s.result(), nil
}

// newSession compiles p, and gives its static variables their first values.
func newSession(ctx context.Context, p *ir.Program, arguments args.Values, options Options) (s *session, err error) {
	defer diag.Recover(&err, "the evaluator")
	s = &session{ctx: ctx, program: p, args: arguments, code: compile(p, arguments, options), stores: map[string]int64{}, reached: map[*Array]int64{}}
	s.statics = make([]region, len(s.code.statics))
	for id := resultID; id < len(s.statics); id++ {
		r, array := &s.statics[id], s.code.statics[id].array
		switch r.array = array; {
		case array.Space == ir.Local && p.Entry().Kernel: // each block has its own
		case array.Size < 0:
			r.pages, r.size = new(pages), maxUnsized
		case array.Size > args.MaxBytes:
			return nil, p.Unit().Errorf(array.Var.Pos, "%s takes %d bytes, and the evaluator holds arrays of up to %d GiB",
				array.Name, array.Size, args.MaxBytes>>30)
		default:
			if err := hostmemory.Check(float64(array.Size)); err != nil {
				return nil, fmt.Errorf("cannot allocate %s: %w", array.Name, err)
			}
			r.data, r.size = make([]byte, array.Size), array.Size
			copy(r.data, s.code.statics[id].data)
		}
	}
	if err := s.runAlone(s.code.setup); err != nil {
		return nil, err
	}
	s.options = options
	return s, ctx.Err()
}

func (s *session) runAlone(fn *function) (err error) {
	w := s.newWarp(1, nil)
	defer w.flushAll()
	defer diag.Recover(&err, "the evaluator")
	w.begin(fn, 1)
	w.runAlone()
	s.left = w.regions
	return nil
}
