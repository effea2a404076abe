package eval

import (
	"fmt"
	"slices"

	"loopbook/internal/diag"
	"loopbook/internal/scalar"
)

// State says whether a warp can go on.
type State uint8

// The states of a warp.
const (
	Running State = iota
	AtBarrier
	Ended
)

// maxCallDepth is where recursion counts as runaway.
const maxCallDepth = 100_000

// A Warp is threads that run in step.
type Warp struct {
	*session
	instrs []instr
	block  *Block // nil outside a kernel
	first  int    // the number in the block of the thread in lane 0

	width       int
	regs        []uint64
	all, active Mask
	pc          int
	state       State
	// waiting holds the other lanes that are in the current call, the lowest address last.
	waiting []group
	frames  []frame
	depths  []int // of each function: its calls in progress
	saved   []uint64

	memory
	watch
	trace
}

// A group is lanes that wait at one instruction.
type group struct {
	pc    int
	lanes Mask
}

// A frame is a call in progress.
type frame struct {
	fn       *function
	returnTo int
	waiting  []group // the caller's
	locals   int     // how many the callers have
}

func (s *session) newWarp(width int, block *Block) *Warp {
	w := &Warp{session: s, instrs: s.code.instrs, block: block, width: width}
	w.regs = make([]uint64, len(s.code.initial)*width)
	w.all, w.active = 1<<width-1, 1<<width-1
	for r, initial := range s.code.initial {
		if initial != 0 {
			w.set(reg(r), initial)
		}
	}
	w.depths = make([]int, len(s.code.functions))
	w.regions = slices.Clone(s.statics)
	w.sources = make([]int64, len(s.code.initial))
	return w
}

// begin makes the given lanes ready to run fn.
func (w *Warp) begin(fn *function, lanes Mask) {
	w.all, w.active, w.state = lanes, lanes, Running
	w.watch = watch{nextCheck: firstCheck}
	w.call(fn)
}

// State returns the warp's state. A warp at a barrier runs again once its whole block has arrived.
func (w *Warp) State() State { return w.state }

// Step runs the warp until it has made a [Request], reaches a barrier, ends, or has run long
// enough for others to have a turn.
func (w *Warp) Step() (err error) {
	defer diag.Recover(&err, "the evaluator")
	for w.paused = false; !w.paused && w.state == Running; {
		if n := len(w.waiting); n > 0 && w.waiting[n-1].pc == w.pc {
			w.active, w.waiting = w.active|w.waiting[n-1].lanes, w.waiting[:n-1]
		}
		in := &w.instrs[w.pc]
		w.pc++
		w.follow(in)
		w.execute(in)
	}
	return nil
}

// current returns the instruction that is being run.
func (w *Warp) current() *instr { return &w.instrs[max(w.pc-1, 0)] }

func (w *Warp) errorf(format string, args ...any) *diag.Error {
	return w.code.unit.Errorf(w.current().node.Position(), format, args...)
}

// laneErrorf is errorf for a fault of one thread, which it names.
func (w *Warp) laneErrorf(lane int, format string, args ...any) *diag.Error {
	err := w.errorf(format, args...)
	if w.block != nil {
		err.Message += ", in " + w.block.describe(w.first+lane)
	}
	return err
}

// execute runs one instruction, which w.pc has passed already.
func (w *Warp) execute(in *instr) {
	switch in.op {
	case opDivide, opRemainder:
		w.divide(in)
	case opLoad, opStore:
		w.transferScalar(in)
	case opHost:
		in.run(w)
	case opJump:
		w.jump(in, w.active)
	case opJumpIf:
		w.jump(in, w.active&w.nonZero(in.a))
	case opJumpUnless:
		w.jump(in, w.active&^w.nonZero(in.a))
	case opCall:
		w.call(in.callee)
	case opReturn:
		w.leave()
	case opBarrier:
		if w.block == nil {
			panic(w.errorf("a barrier can only be run in a kernel"))
		}
		w.block.arrive(w)
	default:
		w.compute(in)
	}
}

func (w *Warp) nonZero(r reg) (lanes Mask) {
	for lane, x := range w.lanes(r) {
		lanes |= Mask(scalar.Bool(x != 0)) << (lane & (MaxWarp - 1))
	}
	return lanes
}

// jump sends some of the active lanes to in's target, and goes on with the lowest group.
func (w *Warp) jump(in *instr, taken Mask) {
	if taken == 0 {
		return
	}
	target, yields := int(in.target), false
	if target < w.pc {
		yields = w.iterate(in, taken)
	}
	if taken == w.active && len(w.waiting) == 0 {
		w.pc = target
		return
	}
	if rest := w.active &^ taken; rest != 0 {
		w.park(group{w.pc, rest})
	}
	w.park(group{target, taken})
	next := len(w.waiting) - 1
	if yields && next > 0 {
		next--
	}
	w.pc, w.active = w.waiting[next].pc, w.waiting[next].lanes
	w.waiting = slices.Delete(w.waiting, next, next+1)
}

func (w *Warp) park(g group) {
	at := len(w.waiting)
	for at > 0 && w.waiting[at-1].pc < g.pc {
		at--
	}
	if at > 0 && w.waiting[at-1].pc == g.pc {
		w.waiting[at-1].lanes |= g.lanes
	} else {
		w.waiting = slices.Insert(w.waiting, at, g)
	}
}

// deferToEarlier lets lanes that were passed over catch up, and reports whether there were any.
// The active lanes then run the current instruction again.
func (w *Warp) deferToEarlier() bool {
	n := len(w.waiting)
	if n == 0 || w.waiting[n-1].pc >= w.pc {
		return false
	}
	w.park(group{w.pc - 1, w.active})
	n = len(w.waiting)
	w.pc, w.active, w.waiting = w.waiting[n-1].pc, w.waiting[n-1].lanes, w.waiting[:n-1]
	return true
}

func (w *Warp) call(fn *function) {
	const maxSaved = 1 << 26
	if len(w.frames) > maxCallDepth/w.width || len(w.saved) > maxSaved {
		panic(w.errorf("calls nest %d deep", len(w.frames)-1).WithHint("Does the recursion of %s end?", fn.source.Name))
	}
	if w.calls++; w.calls%checkInterval == 0 {
		w.checkContext()
	}
	if w.depths[fn.index]++; w.depths[fn.index] > 1 {
		for _, r := range fn.registers {
			w.saved = append(w.saved, w.lanes(r)...)
		}
	}
	w.frames = append(w.frames, frame{fn, w.pc, w.waiting, len(w.locals)})
	w.pc, w.waiting = fn.start, w.waiting[len(w.waiting):]
}

// leave returns from a call. It is a function's last instruction, so all its lanes meet here.
func (w *Warp) leave() {
	if w.deferToEarlier() {
		return
	}
	top := w.frames[len(w.frames)-1]
	w.frames = w.frames[:len(w.frames)-1]
	w.releaseLocals(top.locals)
	if w.depths[top.fn.index]--; w.depths[top.fn.index] > 0 {
		start := len(w.saved) - len(top.fn.registers)*w.width
		for i, r := range top.fn.registers {
			copy(w.lanes(r), w.saved[start+i*w.width:])
		}
		w.saved = w.saved[:start]
	}
	w.suspect = nil
	if len(w.frames) > 0 {
		w.pc, w.waiting = top.returnTo, top.waiting
		return
	}
	w.state = Ended
	if w.block != nil {
		w.block.finish(w)
	}
}

// describeIndex writes a position in a grid or a block of the given size as CUDA does.
func describeIndex(index int64, size [3]int) string {
	if size[1]*size[2] == 1 {
		return fmt.Sprint(index)
	}
	at := coordinates(index, size)
	return fmt.Sprintf("(%d,%d,%d)", at[0], at[1], at[2])
}

func coordinates(index int64, size [3]int) [3]int64 {
	x, y := int64(size[0]), int64(size[1])
	return [3]int64{index % x, index / x % y, index / (x * y)}
}
