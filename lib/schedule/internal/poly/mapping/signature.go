package mapping

import (
	"cmp"
	"fmt"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/poly"
)

// pointerTo returns the parameter through which the kernel reaches what host points to.
func (f *frame) pointerTo(host *ir.Var, name string, elem *ir.Type) *ir.Var {
	if i := slices.IndexFunc(f.pointers, func(p pointer) bool { return p.host == host }); i >= 0 {
		return f.pointers[i].param
	}
	param := &ir.Var{Name: name, Type: ir.PointerTo(elem, ir.Global), Param: true, Restrict: true}
	f.pointers = append(f.pointers, pointer{param: param, host: host})
	return param
}

// pointer returns the parameter for a buffer.
func (f *frame) pointer(b *buffer) ir.Expr {
	param := f.pointerTo(b.pointer, b.name(), b.elem)
	f.pointers[slices.IndexFunc(f.pointers, func(p pointer) bool { return p.param == param })].buffer = b
	return ir.NewRef(param)
}

// element returns an element of a buffer.
func (f *frame) element(b *buffer, subscripts []ir.Expr) ir.Expr {
	return ir.At(f.pointer(b), b.position(subscripts))
}

func (f *frame) elementAt(b *buffer, subscripts []poly.Aff, in scope) ir.Expr {
	return f.element(b, in.affs(subscripts))
}

// instantiate returns the body of a statement as it runs in a scope that has its counters. Stored gives what
// stands for an access that does not go to global memory, or nil.
func (f *frame) instantiate(s *poly.Stmt, body ir.Stmt, in scope, stored func(*poly.Access) ir.Expr) ir.Stmt {
	counters := map[*ir.Var]ir.Expr{}
	for _, c := range s.Counters {
		counters[c.Var] = in.values[c.Name] // nil where every use is in a subscript that stored serves
	}
	replace := func(e ir.Expr) ir.Expr {
		if call, ok := e.(*ir.Call); ok {
			return f.onDevice(call)
		}
		v, subscripts := poly.Locate(e)
		i := slices.IndexFunc(s.Accesses, func(a *poly.Access) bool { return a.Array.Var == v && ir.Equal(a.Place, e) })
		if i < 0 { // a subscript has been replaced already, or e is a row
			i = slices.IndexFunc(s.Accesses, func(a *poly.Access) bool {
				return a.Array.Var == v && (a.Array.Private > 0 || !a.Exact && len(subscripts) == len(a.Indices))
			})
		}
		if i < 0 {
			return e
		}
		access := s.Accesses[i]
		if other := stored(access); other != nil && other.Type().Equal(e.Type()) {
			return other
		}
		if e.Type().IsIndexable() || f.byValue(access.Array) {
			return e
		}
		copyOf := lists.Map(s.Counters[:access.Array.Private], func(c *poly.Counter) ir.Expr { return counters[c.Var] })
		for d, subscript := range subscripts {
			subscripts[d] = ir.Substitute(counters).OnExpr(subscript)
		}
		return f.element(f.bufferOf(access), append(copyOf, subscripts...))
	}
	return ir.Verified(ir.Substitute(counters).OnStmt(ir.Rewriter{Expr: replace}.OnStmt(body)))
}

// onDevice redirects a call of one of the file's functions to a copy, since the host keeps the original.
func (m *mapper) onDevice(call *ir.Call) ir.Expr {
	if call.Func == nil {
		return call
	}
	if m.helpers[call.Func] == nil {
		helper := *call.Func
		helper.Name, helper.Static, helper.Attributes = m.prefix+helper.Name, false, nil
		helper.Body = ir.Rewriter{Expr: func(e ir.Expr) ir.Expr {
			if inner, ok := e.(*ir.Call); ok {
				return m.onDevice(inner)
			}
			return e
		}}.OnBlock(helper.Body)
		m.helpers[call.Func] = &helper
	}
	return &ir.Call{Typed: call.Typed, Name: m.helpers[call.Func].Name, Func: m.helpers[call.Func], Args: call.Args}
}

// finish makes the kernel, whose parameters are the scalars of the host that it uses and then its
// arrays, and returns its launch.
func (f *frame) finish(blocks ir.Expr, code []ir.Stmt) ir.Stmt {
	body, meets := ir.NewBlock(declaring(f.head, code)...), false
	own, written := map[*ir.Var]bool{}, map[*ir.Var]bool{}
	var scalars []*ir.Var
	for n := range ir.All[ir.Node](body) {
		switch n := n.(type) {
		case *ir.Decl:
			own[n.Var] = true
		case *ir.Assign:
			written[ir.Root(n.Target)] = true
		case *ir.Call:
			if n.Builtin().Is(builtin.Atomic) {
				written[ir.Root(n.Args[0])] = true
			}
		case *ir.Barrier:
			meets = meets || n.Global
		case *ir.Ref:
			if n.T.IsNumber() && !own[n.Var] && !slices.Contains(scalars, n.Var) {
				scalars = append(scalars, n.Var)
			}
		}
	}
	position := func(v *ir.Var) uint { return uint(slices.Index(f.Func.Params, v)) } // others come last
	slices.SortStableFunc(scalars, func(a, b *ir.Var) int { return cmp.Compare(position(a), position(b)) })

	kernel := &ir.Func{Pos: f.report.Stmts[0].Body.Position(), Name: f.name, Result: ir.Void, Kernel: true,
		Attributes: []ir.Attribute{{Name: "reqd_work_group_size", Args: []int64{f.threads(), 1, 1}}}}
	var args []ir.Expr
	passed := map[*ir.Var]ir.Expr{}
	for _, v := range scalars {
		param := &ir.Var{Name: v.Name, Type: v.Type, Param: true}
		if v.Type == ir.Bool { // OpenCL passes none
			param.Type = ir.Int32
		}
		kernel.Params, args, passed[v] = append(kernel.Params, param), append(args, ir.Coerce(ir.NewRef(v), param.Type)), ir.NewRef(param)
	}
	for _, p := range f.pointers {
		if p.param.Type.Kind == ir.PointerKind {
			// A compiler may keep what a restrict pointer reaches in a register, even across a barrier.
			p.param.Type.ReadOnly, p.param.Restrict = !written[p.param], !written[p.param] || !meets
		}
		kernel.Params, args = append(kernel.Params, p.param), append(args, ir.NewRef(p.host))
		if b := p.buffer; b != nil && !written[p.param] && slices.Contains(f.Textures, b.array.Var.Name) && b.elem.Size() == 4 {
			f.result.Textured[b.array.Var.Name], b.isTexture = true, true
			kernel.Attributes = append(kernel.Attributes, ir.Attribute{Name: ir.TextureAttribute, Args: []int64{int64(len(args) - 1)}})
			kernel.Params, args = append(kernel.Params, &ir.Var{Name: b.name() + "_bytes", Type: ir.Int64, Param: true}), append(args, ir.NewRef(b.size))
		}
	}
	kernel.Body = ir.Substitute(passed).OnBlock(body)
	for d, a := range f.axes {
		f.report.Grid = append(f.report.Grid, a.name)
		if d < len(f.report.Sizes.Block) {
			f.report.Sizes.Block[d], f.report.Sizes.Each[d] = int(a.threads), int(a.each)
		}
	}
	if f.report.Func = ir.Verified(kernel); f.main != nil {
		f.main.Variants = append(f.main.Variants, f.report)
	} else {
		f.result.Kernels = append(f.result.Kernels, f.report)
	}
	return &ir.Do{X: ir.NewLaunch(kernel, blocks, args...)}
}

// place adds a row to the report, unless the reference has it already.
func (f *frame) place(access *poly.Access, memory, reason string, args ...any) {
	row := Placement{ir.Text(access.Place), memory, fmt.Sprintf(reason, args...)}
	if f.snapshot[access] {
		row.Reason += "; read from a copy, so that writes need not wait"
	}
	if !slices.ContainsFunc(f.report.Placements, func(p Placement) bool { return p.Reference == row.Reference && p.Memory == memory }) {
		f.report.Placements = append(f.report.Placements, row)
	}
}

// shareCore asks the compiler to leave registers for so many blocks of the finished kernel on a core.
func (f *frame) shareCore(blocks int64) {
	f.report.Func.Attributes = append(f.report.Func.Attributes, ir.Attribute{Name: "launch_bounds", Args: []int64{f.threads(), blocks}})
}
