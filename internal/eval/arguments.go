package eval

import (
	"encoding/binary"
	"slices"

	"loopbook/internal/args"
	"loopbook/internal/ir"
)

func (c *compiler) callEntry(entry *ir.Func, arguments args.Values, result reg) {
	c.node = entry.Pos
	var values []value
	ids := map[*args.Value]int{}
	for _, arg := range arguments {
		if arg.Role == args.Global {
			ids[arg] = c.setGlobal(arg)
			continue
		}
		array := &Array{Name: arg.Name(), Var: arg.Param, Space: ir.Global, Size: arg.Size()}
		if !arg.IsArray() {
			array.Space, array.Var = ir.Private, nil
		} else if space := pointsInto(arg.Param); space != ir.Private {
			array.Space = space
		}
		pointer := c.addStatic(array, arg.Data)
		if ids[arg] = array.ID; arg.Role == args.Parameter && arg.IsArray() {
			values = append(values, value{pointer})
		} else if arg.Role == args.Parameter {
			values = append(values, c.load(c.at(pointer, arg.Elem)))
		}
	}
	for arg, id := range ids {
		if len(arg.Links) > 0 {
			c.statics[id].data = slices.Clone(arg.Data)
		}
		for _, link := range arg.Links {
			binary.LittleEndian.PutUint64(c.statics[id].data[link.Offset:], pointerTo(ids[link.To])+uint64(link.At))
		}
	}
	if returned := c.invoke(entry, values); entry.Result.Kind != ir.VoidKind {
		c.store(c.at(result, entry.Result), returned)
	}
}

// setGlobal gives a global its argument in place of its initialiser, and returns its ID.
func (c *compiler) setGlobal(arg *args.Value) int {
	id := slices.IndexFunc(c.statics, func(s static) bool { return s.array != nil && s.array.Var == arg.Param })
	if !arg.Initialised {
		c.statics[id].data, c.statics[id].array.Size = arg.Data, arg.Size()
		c.setups = slices.DeleteFunc(c.setups, func(decl *ir.Decl) bool { return decl.Var == arg.Param })
	}
	return id
}

// pointsInto returns the space of an array parameter's elements.
func pointsInto(param *ir.Var) ir.Space {
	if param.Type.Kind == ir.PointerKind {
		return param.Type.Space
	}
	return param.Space
}

func (s *session) result() *Result {
	result := &Result{Stores: s.stores, Output: s.output.String()}
	if t := s.program.Entry().Result; t.Kind != ir.VoidKind {
		result.Return = &args.Value{Param: &ir.Var{Name: "result", Type: t}, Elem: t, Data: s.statics[resultID].data}
	}
	byID := map[int]*args.Value{}
	for _, arg := range s.args {
		after := new(*arg)
		if id := slices.IndexFunc(s.statics, func(r region) bool { return r.array != nil && r.array.Var == arg.Param }); id >= 0 {
			s.collect(after, &s.statics[id])
			byID[id] = after
		} else {
			after.Links = nil // it was passed by value
		}
		result.Args = append(result.Args, after)
	}
	if !s.program.Entry().Kernel {
		result.Reached = args.Reached(result.Return, result.Args, func(pointer uint64) (data []byte, argument *args.Value, offset int64) {
			if id := idOf(pointer); id < len(s.left) && s.left[id].array != nil && s.left[id].array.heap {
				data = s.left[id].data
			}
			return data, byID[idOf(pointer)], offsetOf(pointer)
		})
	}
	result.Args.Relink(func(pointer uint64) (*args.Value, int64) { return byID[idOf(pointer)], offsetOf(pointer) })
	return result
}

// collect gives an array argument its final contents.
func (s *session) collect(arg *args.Value, r *region) {
	arg.Data = r.data
	if arg.Len() >= 0 {
		return
	}
	arg.Extents = slices.Clone(arg.Extents)
	arg.Extents[0] = 1
	row := max(arg.Size(), 1)
	arg.Extents[0] = (s.reached[r.array] + row - 1) / row
	arg.Data = make([]byte, arg.Size())
	r.read(0, 0, arg.Data[:s.reached[r.array]])
}
