package eval

import (
	"encoding/binary"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/scalar"
)

// An Access is one load or store by a function.
type Access struct {
	*Site
	Array        *Array
	Offset, Size int64 // in bytes
}

// A Request is one load, store or atomic by the lanes of a warp, in one array that is not private.
// It is only valid during the call that it is passed to.
type Request struct {
	*Site
	Warp    *Warp
	Array   *Array
	Lanes   Mask
	Offsets [MaxWarp]int64 // in bytes, by lane
	Size    int64          // for each lane

	// Number counts the warp's requests from 1. After is the number of the last load on which the
	// address, the stored value or a branch taken on the way here depends, or 0.
	Number, After int64
	// Work is how many instructions, and Iteration how many jumps back, the warp has run so far.
	Work, Iteration int64
	// Fences counts the warp's barriers and fences so far. A compiler moves no access across one.
	Fences int64
}

// trace is what a warp keeps to describe its requests.
type trace struct {
	sources  []int64 // of each register: the last request that its value depends on
	control  int64   // the same for the path taken
	requests int64
	work     int64
	fences   int64
	paused   bool
	// warpSyncs counts the calls of __syncwarp.
	warpSyncs uint16
}

// follow notes what the result of an instruction that is about to run depends on.
func (w *Warp) follow(in *instr) {
	w.work++
	source := max(w.sources[in.a], w.sources[in.b], w.sources[in.c])
	if in.op < opLoad {
		w.sources[in.dst] = source
	} else if in.op == opJumpIf || in.op == opJumpUnless {
		w.control = max(w.control, source)
	}
}

// locate finds the addresses of the current instruction for those of the given lanes that use the
// same array as the first, and checks them.
func (w *Warp) locate(in *instr, lanes Mask, request *Request) *region {
	base, index, scale := w.lanes(in.a), w.lanes(in.b), w.lanes(in.c)
	first := lanes.First()
	how, id, r := in.access, idOf(base[first]), w.regionOf(first, base[first])
	// Offsets count from the array's pointer, so that the bounds check also finds other arrays.
	origin, last := pointerTo(id)-uint64(how.offset), r.size-how.size
	var furthest, bits int64
	for rest := lanes; rest != 0; rest &= rest - 1 {
		lane := rest.First()
		if idOf(base[lane]) != id {
			lanes &^= 1 << lane
			continue
		}
		offset := int64(base[lane] - origin + index[lane]*scale[lane])
		request.Offsets[lane], furthest, bits = offset, max(furthest, offset), bits|offset
	}
	if bits < 0 || furthest > last {
		for lane := range lanes.Lanes() {
			w.check(lane, r, request.Offsets[lane], how.size, how.write)
		}
	}
	if bits&how.alignment != 0 && r.array.Space != ir.Private {
		w.misaligned(how, r, lanes, request)
	}
	if r.pages != nil {
		r.reached = max(r.reached, furthest+how.size)
	}
	request.Lanes, request.Size = lanes, how.size
	return r
}

func (w *Warp) misaligned(how *access, r *region, lanes Mask, request *Request) {
	for lane := range lanes.Lanes() {
		if offset := request.Offsets[lane]; offset&how.alignment != 0 {
			panic(w.laneErrorf(lane, "misaligned access: offset %d of %s is not a multiple of %d", offset, r.array.Name, how.alignment+1))
		}
	}
}

// report tells the observers of an access. It reads the registers in inputs besides the address,
// and writes those in outputs.
func (w *Warp) report(site *Site, r *region, request *Request, inputs, outputs []reg) {
	if w.block == nil {
		w.reportAlone(site, r, request.Offsets[0], request.Size)
		return
	}
	in := w.current()
	source := max(w.sources[in.a], w.sources[in.b], w.sources[in.c])
	for _, input := range inputs {
		source = max(source, w.sources[input])
	}
	if site != nil && site.Write && !site.Named {
		r.stores += int64(request.Lanes.Count())
	}
	if site != nil && r.array.Space != ir.Private && w.block.observe != nil {
		w.requests++
		request.Site, request.Warp, request.Array = site, w, r.array
		request.Number, request.After = w.requests, max(source, w.control)
		request.Work, request.Iteration, request.Fences = w.work, w.iterations, w.fences
		w.block.observe(request)
		source, w.paused = w.requests, true
	}
	for _, output := range outputs {
		w.sources[output] = source
	}
}

// request returns room for the addresses of one access.
func (w *Warp) request() *Request {
	if w.block != nil {
		return &w.block.request
	}
	return &w.alone
}

func (w *Warp) transferScalar(in *instr) {
	request, operand := w.request(), []reg{in.dst}
	for rest := w.active; rest != 0; rest &^= request.Lanes {
		r := w.locate(in, rest, request)
		if in.op == opLoad {
			r.gather(w.lanes(in.dst), request, 0, in.access.size, in.wrap)
			w.report(in.access.site, r, request, nil, operand)
		} else {
			r.scatter(w.lanes(in.dst), request, 0, in.access.size)
			w.report(in.access.site, r, request, operand, nil)
		}
	}
}

// transferVector moves each of v's registers to or from its own offset.
func (w *Warp) transferVector(v value, offsets []int64, width int64) {
	in, request := w.current(), w.request()
	for rest := w.active; rest != 0; rest &^= request.Lanes {
		r := w.locate(in, rest, request)
		var inputs value
		for i, part := range v {
			if in.access.write {
				r.scatter(w.lanes(part), request, offsets[i], width)
				inputs = v
			} else {
				r.gather(w.lanes(part), request, offsets[i], width, in.wrap)
			}
		}
		w.report(in.access.site, r, request, inputs, in.outputs)
	}
}

// gather loads a scalar of width bytes for each lane of the request, from skip bytes further on.
func (r *region) gather(dst []uint64, request *Request, skip, width int64, wrap scalar.Wrap) {
	if data := r.data; width == 4 && r.pages == nil && r.stride == 0 {
		for rest := request.Lanes; rest != 0; rest &= rest - 1 {
			lane := rest.First()
			dst[lane] = wrap.Apply(uint64(binary.LittleEndian.Uint32(data[request.Offsets[lane]+skip:])))
		}
		return
	}
	for lane := range request.Lanes.Lanes() {
		offset := request.Offsets[lane] + skip
		if bytes := r.from(lane, offset, false); width == 4 && len(bytes) >= 4 {
			dst[lane] = wrap.Apply(uint64(binary.LittleEndian.Uint32(bytes)))
		} else {
			dst[lane] = wrap.Apply(r.loadWord(lane, offset, width))
		}
	}
}

func (r *region) scatter(src []uint64, request *Request, skip, width int64) {
	for lane := range request.Lanes.Lanes() {
		offset := request.Offsets[lane] + skip
		if bytes := r.from(lane, offset, true); width == 4 && len(bytes) >= 4 {
			binary.LittleEndian.PutUint32(bytes, uint32(src[lane]))
		} else {
			r.storeWord(lane, offset, width, src[lane])
		}
	}
}

func (r *region) loadWord(lane int, offset, width int64) uint64 {
	var word [8]byte
	r.read(lane, offset, word[:width])
	return binary.LittleEndian.Uint64(word[:])
}

func (r *region) storeWord(lane int, offset, width int64, x uint64) {
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], x)
	r.write(lane, offset, word[:width])
}

// eachSpan checks, for every active lane, the bytes that the registers pointer and size describe,
// visits them, and reports the access.
func (w *Warp) eachSpan(pointer, size reg, site *Site, write bool, visit func(lane int, r *region, offset, size int64)) {
	pointers, sizes, request := w.lanes(pointer), w.lanes(size), w.request()
	for rest := w.active; rest != 0; rest &^= request.Lanes {
		first := rest.First()
		if request.Lanes, request.Size = 1<<first, int64(sizes[first]); request.Size == 0 {
			continue
		}
		r := w.regionOf(first, pointers[first])
		for lane := range rest.Lanes() {
			if idOf(pointers[lane]) == idOf(pointers[first]) && sizes[lane] == sizes[first] {
				offset := offsetOf(pointers[lane])
				w.check(lane, r, offset, request.Size, write)
				if r.pages != nil {
					r.reached = max(r.reached, offset+request.Size)
				}
				visit(lane, r, offset, request.Size)
				request.Lanes, request.Offsets[lane] = request.Lanes|1<<lane, offset
			}
		}
		if request.Size >= pageSize {
			w.checkContext()
		}
		w.report(site, r, request, nil, nil)
	}
}

func (w *Warp) copyBytes(to, from, size reg, read, write *Site) {
	var starts [MaxWarp]int
	w.buffer = w.buffer[:0]
	w.eachSpan(from, size, read, false, func(lane int, r *region, offset, size int64) {
		starts[lane] = len(w.buffer)
		w.buffer = slices.Grow(w.buffer, int(size))[:starts[lane]+int(size)]
		r.read(lane, offset, w.buffer[starts[lane]:])
	})
	w.eachSpan(to, size, write, true, func(lane int, r *region, offset, size int64) {
		r.write(lane, offset, w.buffer[starts[lane]:][:size])
	})
}

func (w *Warp) fillBytes(to, with, size reg, write *Site) {
	w.eachSpan(to, size, write, true, func(lane int, r *region, offset, size int64) {
		for filler := byte(w.lanes(with)[lane]); size > 0; {
			bytes := r.from(lane, offset, true)
			bytes = bytes[:min(int64(len(bytes)), size)]
			for i := range bytes {
				bytes[i] = filler
			}
			offset, size = offset+int64(len(bytes)), size-int64(len(bytes))
		}
	})
}
