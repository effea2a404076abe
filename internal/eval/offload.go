package eval

import (
	"loopbook/internal/args"
	"loopbook/internal/ir"
)

// A GPU's memory is stood in for by the heap.
func offloadBuiltins() builtinTable {
	heap := libraryBuiltins()
	return builtinTable{
		ir.DeviceAlloc:  heap["malloc"],
		ir.DeviceFree:   heap["free"],
		ir.RequireApart: nothing, // arguments never share memory here
		ir.DeviceUpload: transferRange, ir.DeviceDownload: transferRange, ir.DeviceCopy: transferRange,
	}
}

func transferRange(c *compiler, call builtinCall) value {
	c.host(nil, func(w *Warp) {
		if w.options.Access != nil {
			panic(w.errorf("%s runs on a GPU, and one kernel is simulated at a time; gpu.Launches lists them", w.program.Name()))
		}
		arg := func(i int) uint64 { return w.lanes(call.args[i][0])[0] }
		start, size := int64(arg(2)), int64(arg(3))-int64(arg(2))
		if size <= 0 {
			return
		}
		to, from := w.regionOf(0, arg(0)), w.regionOf(0, arg(1))
		w.check(0, from, offsetOf(arg(1))+start, size, false)
		w.check(0, to, offsetOf(arg(0))+start, size, true)
		data := make([]byte, size)
		from.read(0, offsetOf(arg(1))+start, data)
		to.write(0, offsetOf(arg(0))+start, data)
	})
	return nil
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
		result, err := runKernel(w.ctx, kernel, arguments, Options{Launch: size, CheckRaces: w.options.CheckRaces})
		if err != nil {
			panic(stop{err})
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
		data := make([]byte, t.Size())
		for i := range data {
			data[i] = byte(held >> (8 * i))
		}
		return &args.Value{Param: param, Elem: t, Data: data, Given: true}
	}
	r, elem := w.regionOf(0, held), param.Type.Elem
	return &args.Value{Param: param, Elem: elem, Extents: []int64{r.size / elem.Size()}, Data: r.data, Given: true}
}
