package hot

import (
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"loopbook/interp/internal/rt"
	"loopbook/interp/internal/rtype"
)

// The words of an interface: its dynamic type or method table, and its value or a pointer to that.
type interfaceWords struct{ tag, data unsafe.Pointer }

// A passer puts the receiver that an interface holds in a slot. It is nil if the interface holds the value itself.
type passer func(to, from unsafe.Pointer)

func passerOf(dynamic reflect.Type) passer {
	if rtype.Direct(dynamic) {
		return nil
	}
	return copier(dynamic)
}

func (p passer) pass(f *frame, to slot, data unsafe.Pointer) {
	if p == nil {
		*at[unsafe.Pointer](f, to) = data
	} else {
		p(f.address(to), data)
	}
}

// A target is the method that a call reaches for one dynamic type.
type target struct {
	rt.Target
	passer
	tag unsafe.Pointer
}

// maxTargets is the number of dynamic types that one call remembers.
const maxTargets = 32

// invoke compiles a call through an interface. The methods of compiled types are left to slow.
func (c *compiler) invoke(call *ssa.Call, slow step) {
	receiver, method := c.variable(call.Call.Value), c.Method(call.Call.Method)
	s := c.newCallSite(call, slices.Insert(slices.Clone(call.Call.Args), 0, nil))
	var targets atomic.Pointer[[]*target]
	targets.Store(new([]*target))
	find := func(f *frame, tag unsafe.Pointer) *target {
		known := *targets.Load()
		for _, t := range known {
			if t.tag == tag && t.Current() {
				return t
			}
		}
		dynamic := receiver.in(f).Elem().Type()
		t := &target{method.Resolve(dynamic), passerOf(dynamic), tag}
		targets.Store(new(append([]*target{t}, known[:min(len(known), maxTargets-1)]...)))
		return t
	}
	c.emit(func(f *frame) {
		if x := *at[interfaceWords](f, receiver.slot); x.tag != nil {
			if t := find(f, x.tag); t.Function != nil {
				if callee := s.begin(f, t.Function); callee != nil {
					t.pass(callee, s.first, x.data)
					s.complete(f, callee)
					return
				}
			}
		}
		slow(f)
	})
}

func (c *compiler) makeInterface(conversion *ssa.MakeInterface) {
	slow, to := c.operation(conversion), c.variable(conversion)
	from, x := c.Type(conversion.X.Type()), c.variable(conversion.X)
	if to.typ.NumMethod() == 0 {
		c.emit(func(f *frame) { *at[any](f, to.slot) = from.Export(x.in(f)) })
		return
	}
	// An interface with methods has a table in place of the type. The operation finds that, for as long as the type lasts.
	type pairing struct{ typ, table unsafe.Pointer }
	var last atomic.Pointer[pairing]
	c.emit(func(f *frame) {
		value, result := from.Export(x.in(f)), at[interfaceWords](f, to.slot)
		words := *(*interfaceWords)(unsafe.Pointer(&value))
		if known := last.Load(); known != nil && known.typ == words.tag {
			*result = interfaceWords{known.table, words.data}
		} else {
			slow(f)
			last.Store(&pairing{words.tag, result.tag})
		}
	})
}

func (c *compiler) assert(assertion *ssa.TypeAssert) {
	slow, x, asserted, results := c.operation(assertion), c.variable(assertion.X), c.Type(assertion.AssertedType), c.outputs(assertion)
	to := results[0]
	if assertion.CommaOk {
		slow = move(to.typ, to.slot, c.addFixed(to.typ)).step
	}
	c.emit(func(f *frame) {
		value, ok := asserted.Extract(x.in(f).Interface())
		if ok {
			to.set(f, value)
		} else {
			slow(f)
		}
		if len(results) > 1 {
			*at[bool](f, results[1].slot) = ok
		}
	})
}
