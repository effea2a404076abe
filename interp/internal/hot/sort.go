package hot

import (
	"container/heap"
	"reflect"
	"sort"
	"unsafe"

	"loopbook/interp/internal/rt"
	"loopbook/interp/internal/rtype"
)

// A call from compiled code goes through package reflect, and costs ten times as much as a comparison. So the standard
// functions that sort are given callbacks which stay in one thread, and call the cell's functions directly.

// Overrides returns replacements for standard functions, by their full names.
func Overrides() map[string]any {
	return map[string]any{
		"sort.Slice":          func(x any, less func(i, j int) bool) { sortByIndex(sort.Slice, x, less) },
		"sort.SliceStable":    func(x any, less func(i, j int) bool) { sortByIndex(sort.SliceStable, x, less) },
		"sort.Sort":           func(x sort.Interface) { withOrder(x, sort.Sort) },
		"sort.Stable":         func(x sort.Interface) { withOrder(x, sort.Stable) },
		"container/heap.Init": func(h heap.Interface) { withHeap(h, heap.Init) },
		"container/heap.Push": func(h heap.Interface, x any) { withHeap(h, func(h heap.Interface) { heap.Push(h, x) }) },
		"container/heap.Fix":  func(h heap.Interface, i int) { withHeap(h, func(h heap.Interface) { heap.Fix(h, i) }) },
		"container/heap.Pop":  func(h heap.Interface) (x any) { withHeap(h, func(h heap.Interface) { x = heap.Pop(h) }); return x },
		"container/heap.Remove": func(h heap.Interface, i int) (x any) {
			withHeap(h, func(h heap.Interface) { x = heap.Remove(h, i) })
			return x
		},
	}
}

// Instance returns compiled code for an instance of a standard generic function, as [rt.Instance] does.
func Instance(name string, signature reflect.Type) reflect.Value {
	algorithm, ok := map[string]sorter{"slices.SortFunc": sort.Slice, "slices.SortStableFunc": sort.SliceStable}[name]
	if !ok {
		return rt.Instance(name, signature)
	}
	return reflect.MakeFunc(signature, func(args []reflect.Value) []reflect.Value {
		sortByElement(algorithm, args[0], args[1])
		return nil
	})
}

type sorter func(x any, less func(i, j int) bool)

// directCode returns the code of a function, if it can be called directly.
func directCode(function *rt.Function) *code {
	if function != nil {
		if c, ok := function.Body().Hot.(*code); ok && c.direct {
			return c
		}
	}
	return nil
}

// inThread calls use with the root of a thread, whose panics and interrupts are handled as those of function are.
func (c *code) inThread(function *rt.Function, use func(root *frame)) {
	function.Machine().Call(&rt.Body{UsesFrame: true, Code: func(args []reflect.Value) []reflect.Value {
		t := c.threads.start(args[0])
		use(&t.root)
		c.threads.end(t)
		return nil
	}})
}

// repeat gives use one frame in which to run a function again and again, and reports whether the function allows that.
func repeat(function reflect.Value, use func(c *code, f *frame)) bool {
	closure := rt.ClosureAt(rtype.ClosureOf(function))
	if closure == nil {
		return false
	}
	c := directCode(closure.Function)
	if c == nil {
		return false
	}
	c.inThread(closure.Function, func(root *frame) {
		f := root.thread.poolOf(c.body).push(root)
		f.capture(closure.Captured)
		use(c, f)
		root.pop()
	})
	return true
}

func (c *code) runAgain(f *frame) {
	if *f.thread.stop {
		f.thread.frame.Poll()
	}
	c.run(f)
}

func sortByIndex(algorithm sorter, x any, less func(i, j int) bool) {
	sorted := repeat(reflect.ValueOf(less), func(c *code, f *frame) {
		first, second, result := at[int](f, c.params[0].slot), at[int](f, c.params[1].slot), at[bool](f, c.results[0].slot)
		algorithm(x, func(i, j int) bool {
			*first, *second = i, j
			c.runAgain(f)
			return *result
		})
	})
	if !sorted {
		algorithm(x, less)
	}
}

func sortByElement(algorithm sorter, x, order reflect.Value) {
	element := x.Type().Elem()
	sortIn := func(f *frame, s signature, compare func()) {
		first, second, result := f.address(s.params[0].slot), f.address(s.params[1].slot), at[int](f, s.results[0].slot)
		start, size, put := x.UnsafePointer(), element.Size(), copier(element)
		algorithm(x.Interface(), func(i, j int) bool {
			put(first, unsafe.Add(start, uintptr(i)*size))
			put(second, unsafe.Add(start, uintptr(j)*size))
			compare()
			return *result < 0
		})
	}
	if repeat(order, func(c *code, f *frame) { sortIn(f, c.signature, func() { c.runAgain(f) }) }) {
		return
	}
	var l layout
	s, function := l.begin([]reflect.Type{element, element}, []reflect.Type{intType}), newVariable(l.add(order.Type()), order.Type())
	frameType, _ := l.finish()
	f, compare := (*frame)(rtype.RawOf(frameType).New()), foreignCall(function, s)
	function.set(f, order)
	sortIn(f, s, func() { compare(f) })
}

// An order is a sort.Interface whose Less and Swap are called directly.
type order struct {
	sort.Interface
	root       *frame
	receiver   unsafe.Pointer
	passer     passer
	less, swap *pool
}

func (o *order) call(method *pool, i, j int) *frame {
	f, params := method.push(o.root), method.code.params
	o.passer.pass(f, params[0].slot, o.receiver)
	*at[int](f, params[1].slot), *at[int](f, params[2].slot) = i, j
	method.code.run(f)
	return f
}

func (o *order) Less(i, j int) bool {
	less := *at[bool](o.call(o.less, i, j), o.less.code.results[0].slot)
	o.root.pop()
	return less
}

func (o *order) Swap(i, j int) {
	o.call(o.swap, i, j)
	o.root.pop()
}

func withOrder(x sort.Interface, use func(sort.Interface)) {
	lessMethod, swapMethod := rt.MethodOf(x, "Less"), rt.MethodOf(x, "Swap")
	less, swap := directCode(lessMethod), directCode(swapMethod)
	if less == nil || swap == nil {
		use(x)
		return
	}
	less.inThread(lessMethod, func(root *frame) {
		use(&order{
			Interface: x, root: root, receiver: (*interfaceWords)(unsafe.Pointer(&x)).data, passer: passerOf(reflect.TypeOf(x)),
			less: root.thread.poolOf(less.body), swap: root.thread.poolOf(swap.body),
		})
	})
}

func withHeap(h heap.Interface, use func(heap.Interface)) {
	type ends interface {
		Push(x any)
		Pop() any
	}
	withOrder(h, func(o sort.Interface) {
		use(struct {
			sort.Interface
			ends
		}{o, h})
	})
}
