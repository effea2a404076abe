package isl

import (
	"slices"
	"sync"

	"github.com/ebitengine/purego"

	"loopbook/internal/lists"
)

// enumeration collects the points that isl hands to the callback.
type enumeration struct {
	c     *Context
	found []object
	limit int
}

// enumerations holds the one that each context is running, by the context's pointer.
var enumerations sync.Map

// collectPoint is made once, because callbacks are never freed. It must not panic, as C is below it.
var collectPoint = sync.OnceValue(func() uintptr {
	return purego.NewCallback(func(point, context uintptr) uintptr {
		running, _ := enumerations.Load(context)
		e := running.(*enumeration)
		o := object{e.c, "point", point}
		if e.c.owned, e.found = append(e.c.owned, o), append(e.found, o); len(e.found) > e.limit {
			return ^uintptr(0) // isl_stat_error, which stops the scan
		}
		return 0
	})
})

// Points returns the elements of a set in one space and without parameters, in order, or false if
// there are more than limit.
func (s Set) Points(limit int) ([][]int64, bool) {
	if !s.IsBounded() {
		return nil, false
	}
	c := s.o.c
	e := &enumeration{c: c, limit: limit}
	enumerations.Store(c.pointer, e)
	defer enumerations.Delete(c.pointer)
	status := int32(c.call("union_set_foreach_point", kept(s.o), int(collectPoint()), c))
	if c.checkInterrupt(); len(e.found) > limit {
		return nil, false
	} else if status < 0 {
		c.fail("union_set_foreach_point")
	}
	points := lists.Map(e.found, coordinatesOf)
	slices.SortFunc(points, slices.Compare)
	return points, true
}
