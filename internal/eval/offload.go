package eval

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"loopbook/internal/args"
	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/scalar"
)

// A GPU's memory is stood in for by the heap.
func offloadBuiltins() builtinTable {
	return builtinTable{
		ir.DeviceFits: onHost(func(*Warp, builtinCall, []uint64) uint64 { return 1 }),
		ir.DeviceAlloc: func(c *compiler, call builtinCall) value {
			like := c.heapArray("a buffer")
			return onHost(func(w *Warp, _ builtinCall, arg []uint64) uint64 { return w.onDevice(like, int64(arg[0])) })(c, call)
		},
		ir.DeviceFree:  libraryBuiltins()["free"],
		ir.DeviceWatch: onHost(func(*Warp, builtinCall, []uint64) uint64 { return 0 }), // the host has one thread here
		ir.AllFinite:   onHost(allFinite),

		ir.DeviceUpload: onHost(transferRange), ir.DeviceDownload: onHost(transferRange), ir.DeviceCopy: onHost(transferRange),

		ir.DeviceUploadAt: onHost(func(w *Warp, call builtinCall, arg []uint64) uint64 {
			return transferRange(w, call, []uint64{arg[0] + arg[1], arg[2], arg[3], arg[4]})
		}),
		ir.DeviceDownloadAt: onHost(func(w *Warp, call builtinCall, arg []uint64) uint64 {
			return transferRange(w, call, []uint64{arg[2], arg[0] + arg[1], arg[3], arg[4]})
		}),

		ir.DeviceBorrow: func(c *compiler, call builtinCall) value {
			like := c.heapArray("a buffer")
			return onHost(func(w *Warp, _ builtinCall, arg []uint64) uint64 { return w.borrow(like, arg[0], arg[1], arg[2]) })(c, call)
		},
		ir.DeviceKeep:    onHost(keep),
		ir.DeviceReclaim: onHost(func(w *Warp, _ builtinCall, arg []uint64) uint64 { return w.reclaim(arg[0]+arg[1], arg[0]+arg[2]) }),
		ir.DeviceSettle:  onHost(func(w *Warp, _ builtinCall, _ []uint64) uint64 { return w.reclaim(0, math.MaxUint64) }),

		ir.DeviceUse: onHost(func(w *Warp, _ builtinCall, arg []uint64) uint64 {
			w.tell(ir.DeviceUse, int(int32(arg[0])), 0)
			return 0
		}),
		ir.DeviceSend: onHost(func(w *Warp, _ builtinCall, arg []uint64) uint64 {
			if start, size := arg[6], int64(arg[7]-arg[6]); size > 0 && arg[0] != arg[3] {
				w.tell(ir.DeviceUse, int(arg[3]), 0)
				w.transfer(arg[1]+start-arg[2], arg[4]+start-arg[5], size)
				w.tell(ir.DeviceSend, int(arg[0]), size)
			}
			return 0
		}),
	}
}

func (w *Warp) tell(call string, part int, bytes int64) {
	if w.options.Device != nil {
		w.options.Device(call, part, bytes)
	}
}

// mirrors are the arrays that stay on the device. As there, the host lacks what was kept until it reclaims it.
type mirrors struct {
	buffers map[[3]uint64]uint64 // by what was borrowed
	kept    []change             // oldest first
}

type change struct {
	host uint64
	data []byte
}

func (w *Warp) mirrored() *mirrors {
	if w.mirrors == nil {
		w.mirrors = &mirrors{buffers: map[[3]uint64]uint64{}}
	}
	return w.mirrors
}

func (w *Warp) borrow(like Array, host, start, end uint64) uint64 {
	m, key := w.mirrored(), [3]uint64{host, start, end}
	if m.buffers[key] == 0 {
		m.buffers[key] = w.onDevice(like, int64(end))
	}
	device := m.buffers[key]
	w.transfer(device+start, host+start, int64(end-start))
	for _, c := range m.kept {
		if from, to := max(c.host, host+start), min(c.host+uint64(len(c.data)), host+end); from < to {
			w.putBytes(device+from-host, c.data[from-c.host:to-c.host])
		}
	}
	return device
}

func keep(w *Warp, _ builtinCall, arg []uint64) uint64 {
	if m, size := w.mirrored(), int64(arg[3]-arg[2]); size > 0 {
		latest := change{arg[0] + arg[2], w.bytesAt(arg[1]+arg[2], size)}
		m.kept = append(slices.DeleteFunc(m.kept, func(c change) bool { return c.host == latest.host && len(c.data) == len(latest.data) }), latest)
	}
	return 0
}

// reclaim gives the host the changes up to the last that meets a range of addresses.
func (w *Warp) reclaim(start, end uint64) uint64 {
	m, count := w.mirrored(), 0
	for i, c := range m.kept {
		if c.host < end && start < c.host+uint64(len(c.data)) {
			count = i + 1
		}
	}
	for _, c := range m.kept[:count] {
		w.putBytes(c.host, c.data)
	}
	m.kept = m.kept[count:]
	return 0
}

func onHost(run func(w *Warp, call builtinCall, args []uint64) uint64) implementation {
	return func(c *compiler, call builtinCall) value {
		result := c.eachThread(func(w *Warp, _ int) uint64 {
			if w.options.Access != nil {
				panic(w.errorf("%s runs on a GPU, and one kernel is simulated at a time; gpu.Launches lists them", w.program.Name()))
			}
			values := make([]uint64, len(call.args))
			for i, arg := range call.args {
				values[i] = w.lanes(arg[0])[0]
			}
			return run(w, call, values)
		})
		if call.T == ir.Void {
			return nil
		}
		return result
	}
}

// heapArray returns an array that is named after the pointer that is being set, or else has that name.
func (c *compiler) heapArray(name string) Array {
	like := Array{Name: name, Space: ir.Global, heap: true}
	if v := c.assigning; v != nil && v.Type.Kind == ir.PointerKind {
		like.Name, like.Var = v.Name, v
	}
	return like
}

func (w *Warp) onDevice(like Array, size int64) uint64 {
	like.Size = max(size, 0)
	w.tell(ir.DeviceAlloc, 0, like.Size)
	return pointerTo(w.allocate(&like))
}

func transferRange(w *Warp, _ builtinCall, arg []uint64) uint64 {
	w.transfer(arg[0]+arg[2], arg[1]+arg[2], int64(arg[3]-arg[2]))
	return 0
}

func (w *Warp) bytesAt(pointer uint64, size int64) []byte {
	r, data := w.regionOf(0, pointer), make([]byte, size)
	w.check(0, r, offsetOf(pointer), size, false)
	r.read(0, offsetOf(pointer), data)
	return data
}

func (w *Warp) transfer(to, from uint64, size int64) {
	if size > 0 {
		w.putBytes(to, w.bytesAt(from, size))
	}
}

func (w *Warp) putBytes(pointer uint64, data []byte) {
	r := w.regionOf(0, pointer)
	w.check(0, r, offsetOf(pointer), int64(len(data)), true)
	r.write(0, offsetOf(pointer), data)
}

func allFinite(w *Warp, _ builtinCall, arg []uint64) uint64 {
	size, exponent := int(arg[3]), uint16(0x7ff0) // in the top 16 bits
	if size == 4 {
		exponent = 0x7f80
	}
	if int64(arg[2]) <= int64(arg[1]) {
		return 1
	}
	for data := w.bytesAt(arg[0]+arg[1], int64(arg[2]-arg[1])); len(data) > 0; data = data[size:] {
		top := binary.LittleEndian.Uint16(data[size-2:])
		negativeZero := top == 0x8000 && bytes.Count(data[:size], []byte{0}) == size-1
		if top&exponent == exponent || negativeZero && arg[4] != 0 {
			return 0
		}
	}
	return 1
}

// launch compiles a call that came from [ir.NewLaunch].
func (c *compiler) launch(call builtinCall) value {
	c.host(nil, func(w *Warp) {
		kernel := ir.NewProgram(w.program.Unit(), call.Func)
		size := Launch{Grid: [3]int{int(w.lanes(call.args[0][0])[0])}, Block: [3]int{call.Func.BlockSize()}}
		var arguments args.Values
		for i, param := range call.Func.Params {
			arguments = append(arguments, w.argument(param, w.lanes(call.args[i+1][0])[0]))
		}
		if w.options.Launched != nil {
			w.options.Launched(kernel, arguments, size)
			return
		}
		result, err := runKernel(w.ctx, kernel, arguments, Options{Launch: size, CheckRaces: w.options.CheckRaces, Garbage: w.options.Garbage})
		if err != nil {
			diag.Stop(err)
		}
		for i, arg := range arguments {
			if arg.IsArray() {
				copy(arg.Data, result.Args[i].Data)
			}
		}
	})
	return nil
}

// argument returns what a register holds as the argument of a kernel. An array's data is not copied.
func (w *Warp) argument(param *ir.Var, held uint64) *args.Value {
	if t := param.Type; !t.IsIndexable() {
		return &args.Value{Param: param, Elem: t, Data: scalar.Bytes(t, held), Given: true}
	}
	r, elem := w.regionOf(0, held), param.Type.Elem
	return &args.Value{Param: param, Elem: elem, Extents: []int64{r.size / elem.Size()}, Data: r.data, Given: true}
}
