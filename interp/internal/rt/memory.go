package rt

import (
	"image"
	"math"
	"reflect"
	"runtime"
	"strings"
	"time"

	"loopbook/internal/memory"
	"loopbook/interp/internal/source"
)

const memoryPeriod = 20 * time.Millisecond

// ballast is the size of a block that a long cell holds but never touches. Calls make much garbage, and a heap as small
// as the kernel's would be collected all the time.
const ballast = 24 << 20

// Fits reports whether there is memory for a value of type t.
func Fits(t reflect.Type) bool { return memory.Check(float64(t.Size())) == nil }

// checkAllocation panics if count values of a type cannot be allocated.
func checkAllocation(count int, t reflect.Type, outOfRange string) {
	const addressSpace = 1 << 48
	size := float64(count) * float64(t.Size())
	if count < 0 || size > addressSpace {
		panic(runtimeError(outOfRange))
	}
	CheckSize(size)
}

// CheckSize panics if that many bytes cannot be allocated.
func CheckSize(size float64) {
	if err := memory.Check(size); err != nil {
		panic(runtimeError(err.Error()))
	}
}

// watchMemory stops a cell that fills the memory bit by bit, or the goroutines that it leaves running. A cell that
// adds little is left alone even then, so that the user can drop what takes the room. Call done when the cell ends.
func (r *run) watchMemory(main *goroutine) (done func()) {
	ended := make(chan struct{})
	timer := time.AfterFunc(memoryPeriod, func() {
		held := make([]byte, ballast)
		r.watchUntil(ended, main)
		runtime.KeepAlive(held)
	})
	return func() {
		timer.Stop()
		close(ended)
		go r.watchUntil(r.idle, nil)
	}
}

// watchUntil watches for the cell whose goroutine is main or, if that is nil, while no cell is running.
func (r *run) watchUntil(ended <-chan struct{}, main *goroutine) {
	ticker := time.NewTicker(memoryPeriod)
	defer ticker.Stop()
	for allowed := math.Inf(1); ; {
		if main == nil && r.machine.isBusy() {
			allowed = math.Inf(1)
		} else if memory.InUse() > allowed && !memory.HasRoom(0) && memory.InUse() > allowed {
			f := &failure{kind: source.Panic, message: "out of memory: " + memory.Describe(), culprit: main}
			if main != nil {
				r.stop(f)
			} else {
				f.message += " (in a goroutine)"
				r.fail(f)
			}
			return
		} else {
			allowed = min(allowed, memory.InUse()+memory.SmallChange)
		}
		select {
		case <-ended:
			return
		case <-r.ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// pixelBytes has the size of a pixel, by the end of the name of the function that makes an image.
var pixelBytes = map[string]float64{
	"Alpha": 1, "Gray": 1, "Paletted": 1, "Alpha16": 2, "Gray16": 2, "YCbCr": 3, "NYCbCrA": 4, "CMYK": 4, "RGBA": 4, "NRGBA": 4, "RGBA64": 8, "NRGBA64": 8,
}

// guardSize returns function, with a check of the memory that it needs if its arguments say how much that is.
func guardSize(path, name string, function reflect.Value) reflect.Value {
	var size func(args []reflect.Value) float64
	switch pixel := pixelBytes[strings.TrimPrefix(name, "image.New")]; {
	case pixel > 0:
		size = func(args []reflect.Value) float64 {
			bounds := args[0].Interface().(image.Rectangle)
			return pixel * float64(bounds.Dx()) * float64(bounds.Dy())
		}
	case path == "bufio" && strings.HasPrefix(name, "bufio.New") && strings.HasSuffix(name, "Size"):
		size = func(args []reflect.Value) float64 { return float64(args[1].Int()) }
	case name == "(*math/big.Int).Lsh":
		size = func(args []reflect.Value) float64 { return float64(args[2].Uint()) / 8 }
	default:
		return function
	}
	return reflect.MakeFunc(function.Type(), func(args []reflect.Value) []reflect.Value {
		CheckSize(size(args))
		return Apply(function, args)
	})
}
