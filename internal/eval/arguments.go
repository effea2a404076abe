package eval

import (
	"slices"

	"loopbook/internal/args"
	"loopbook/internal/ir"
)

func (c *compiler) callEntry(entry *ir.Func, args args.Values, result reg) {
	c.node = entry.Pos
	var values []value
	for _, arg := range args {
		array := &Array{Name: arg.Param.Name, Var: arg.Param, Space: ir.Global, Size: arg.Size()}
		if arg.IsArray() {
			if space := pointsInto(arg.Param); space != ir.Private {
				array.Space = space
			}
			values = append(values, value{c.addStatic(array, arg.Data)})
			continue
		}
		array.Space, array.Var = ir.Private, nil
		values = append(values, c.load(c.at(c.addStatic(array, arg.Data), arg.Elem)))
	}
	if returned := c.invoke(entry, values); entry.Result.Kind != ir.VoidKind {
		c.store(c.at(result, entry.Result), returned)
	}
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
	for _, arg := range s.args {
		after := *arg
		if id := slices.IndexFunc(s.statics, func(r region) bool { return r.array != nil && r.array.Var == arg.Param }); id >= 0 {
			s.collect(&after, &s.statics[id])
		}
		result.Args = append(result.Args, &after)
	}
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
