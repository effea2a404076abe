package eval

import (
	"fmt"
	"slices"
	"sync/atomic"

	"loopbook/internal/args"
	"loopbook/internal/ir"
	hostmemory "loopbook/internal/memory"
)

// An Array is an object in memory: an argument, a variable, or what one call of malloc returned.
type Array struct {
	// ID is small, and differs between arrays that exist at the same time.
	ID   int
	Name string
	// Var is the parameter or variable, the pointer to which malloc's result went, or nil.
	Var   *ir.Var
	Space ir.Space
	// Size is in bytes. It is -1 for a plain pointer without data, which is as long as need be.
	Size int64
	// Base is where a shared array starts in its block's shared memory.
	Base int64

	heap bool
}

// A pointer has an array's ID in its top bits. Its offset is biased, so that a pointer a little
// before the array's start still has that ID.
const (
	offsetBits = 40
	offsetBias = 1 << (offsetBits - 1)
	maxArrays  = 1 << (63 - offsetBits)
)

func pointerTo(id int) uint64       { return uint64(id)<<offsetBits + offsetBias }
func idOf(pointer uint64) int       { return int(pointer >> offsetBits) }
func offsetOf(pointer uint64) int64 { return int64(pointer&(1<<offsetBits-1)) - offsetBias }

// A region is one warp's view of an array.
type region struct {
	array *Array
	size  int64 // that may be accessed; 0 once released
	data  []byte
	// stride separates the lanes' own copies of a private array, and is 0 for any other.
	stride   int64
	pages    *pages // in place of data, for an array of unknown size
	reached  int64  // the end of the furthest access to pages
	stores   int64
	released bool
}

// Arrays of unknown size are kept in pages, which exist once written.
const (
	maxUnsized = 1 << 30
	pageSize   = 1 << 16
)

type pages [maxUnsized / pageSize]atomic.Pointer[[pageSize]byte]

var blankPage [pageSize]byte

// from returns the bytes from offset to the end of its page.
func (p *pages) from(offset int64, write bool) []byte {
	slot := &p[offset/pageSize]
	page := slot.Load()
	if page == nil {
		if !write {
			return blankPage[offset%pageSize:]
		}
		slot.CompareAndSwap(nil, new([pageSize]byte))
		page = slot.Load()
	}
	return page[offset%pageSize:]
}

// from returns a lane's bytes from offset on, as far as they are contiguous.
func (r *region) from(lane int, offset int64, write bool) []byte {
	if r.pages != nil {
		return r.pages.from(offset, write)
	}
	return r.data[int64(lane)*r.stride+offset:]
}

func (r *region) read(lane int, offset int64, into []byte) {
	for done := 0; done < len(into); {
		done += copy(into[done:], r.from(lane, offset+int64(done), false))
	}
}

func (r *region) write(lane int, offset int64, data []byte) {
	for done := 0; done < len(data); {
		done += copy(r.from(lane, offset+int64(done), true), data[done:])
	}
}

// memory is a warp's arrays: the statics, then its own.
type memory struct {
	regions []region
	locals  []int // the IDs of the calls in progress
	spare   []int // the IDs of locals that are gone
	freed   []int // the IDs that free has been given, oldest first
	inUse   int64 // bytes
	buffer  []byte
}

// quarantine is how many freed arrays keep their IDs, so that a use of one is caught.
const quarantine = 1024

// allocate returns the ID of a new array of zeros, with a copy for each lane.
func (w *Warp) allocate(like *Array) int {
	bytes := like.Size * int64(w.width)
	if like.Size < 0 || like.Size > args.MaxBytes || w.inUse+bytes > args.MaxBytes {
		panic(w.errorf("cannot allocate %d bytes for %s: a program may hold %d GiB", like.Size, like.Name, args.MaxBytes>>30))
	}
	if err := hostmemory.Check(float64(bytes)); err != nil {
		panic(w.errorf("cannot allocate %s: %v", like.Name, err))
	}
	w.inUse += bytes
	id := len(w.regions)
	switch {
	case !like.heap && len(w.spare) > 0:
		id, w.spare = w.spare[len(w.spare)-1], w.spare[:len(w.spare)-1]
	case like.heap && len(w.freed) > quarantine:
		id, w.freed = w.freed[0], w.freed[1:]
	case id == maxArrays:
		panic(w.errorf("more than %d arrays exist at once", maxArrays))
	default:
		w.regions = append(w.regions, region{})
	}
	r, array := &w.regions[id], *like
	if array.ID = id; r.array == nil || *r.array != array {
		w.flush(r)
		r.array = new(array)
	}
	r.data = slices.Grow(r.data, int(bytes))[:bytes]
	clear(r.data)
	r.size, r.stride, r.released = like.Size, like.Size, false
	return id
}

func (w *Warp) release(id int) {
	r := &w.regions[id]
	w.inUse -= int64(len(r.data))
	r.data, r.size, r.released = r.data[:0], 0, true
	if r.array.heap {
		r.data, w.freed = nil, append(w.freed, id)
	} else {
		w.spare = append(w.spare, id)
	}
}

func (w *Warp) allocateLocal(pointer reg, like *Array) {
	id := w.allocate(like)
	w.locals = append(w.locals, id)
	w.set(pointer, pointerTo(id))
}

// resizeLocal gives a variable-length array the size that its declaration has just computed.
func (w *Warp) resizeLocal(pointer reg, v *ir.Var, size reg) {
	if w.width > 1 {
		panic(w.errorf("a kernel cannot have the variable-length array %s", v.Name))
	}
	w.release(idOf(w.regs[pointer]))
	w.allocate(&Array{Name: v.Name, Var: v, Size: int64(w.regs[size])}) // takes the ID just released
}

func (w *Warp) releaseLocals(keep int) {
	for _, id := range slices.Backward(w.locals[keep:]) {
		w.release(id)
	}
	w.locals = w.locals[:keep]
}

// flush adds what the warp has seen of an array to the run's totals.
func (w *Warp) flush(r *region) {
	if r.stores == 0 && r.reached == 0 {
		return
	}
	w.totals.Lock()
	defer w.totals.Unlock()
	if r.stores > 0 {
		w.stores[r.array.Name] += r.stores
	}
	if r.pages != nil {
		w.reached[r.array] = max(w.reached[r.array], r.reached)
	}
	r.stores, r.reached = 0, 0
}

func (w *Warp) flushAll() {
	for i := range w.regions {
		w.flush(&w.regions[i])
	}
}

// regionOf returns what a lane's pointer points into.
func (w *Warp) regionOf(lane int, pointer uint64) *region {
	id := idOf(pointer)
	switch {
	case id == nullID:
		panic(w.laneErrorf(lane, "access through a null or uninitialised pointer"))
	case id >= len(w.regions):
		panic(w.laneErrorf(lane, "access through a pointer, %#x, that points into no array", pointer))
	}
	return &w.regions[id]
}

// check fails unless the bytes lie within r.
func (w *Warp) check(lane int, r *region, offset, size int64, write bool) {
	if offset >= 0 && size >= 0 && offset <= r.size-size {
		return
	}
	verb, name := "read", r.array.Name
	if write {
		verb = "write"
	}
	switch {
	case r.released && r.array.heap:
		panic(w.laneErrorf(lane, "%s of %s after it was freed", verb, name))
	case r.released:
		panic(w.laneErrorf(lane, "%s of %s after its function returned", verb, name))
	}
	what, has := fmt.Sprintf("%d bytes at offset %d", size, offset), fmt.Sprintf("has %d bytes", r.size)
	if r.array.Var != nil {
		if _, elem := r.array.Var.Type.Dims(); elem.Size() == size && size > 0 && offset%size == 0 {
			what, has = fmt.Sprintf("element %d", offset/size), fmt.Sprintf("has %d elements", r.size/size)
		}
	}
	if r.pages != nil && offset < 0 {
		has = "starts at 0"
	}
	err := w.laneErrorf(lane, "out-of-bounds %s of %s of %s, which %s", verb, what, name, has)
	switch {
	case r.pages != nil && offset >= 0:
		err.Hint = fmt.Sprintf("An array without data may reach 1 GiB. For more, give %s a length.", name)
	case r.array.Space == ir.Local && r.array.Size < 0:
		err.Hint = "Its size is the launch's shared bytes (--shared)."
	}
	panic(err)
}
