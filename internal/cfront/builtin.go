package cfront

import (
	"slices"
	"strings"

	"loopbook/internal/cfront/syntax"
	"loopbook/internal/ir"
)

// builtin returns call typed as a function of the language or of the C library, or nil if there is
// none of its name that takes its arguments.
func (r *reader) builtin(call *ir.Call) ir.Expr {
	if special := r.specialBuiltin(call); special != nil {
		return special
	}
	return ir.CallBuiltin(r.language, call.Name, call.Args, call.Pos)
}

// specialBuiltin types the builtins that no signature describes.
func (r *reader) specialBuiltin(call *ir.Call) ir.Expr {
	if name, ok := strings.CutPrefix(call.Name, "make_"); ok && r.language >= ir.CUDA {
		if t := syntax.Types(r.language)[name]; t != nil && t.Kind == ir.VectorKind && len(call.Args) == t.Lanes() {
			return r.composeVector(t, call.Args, call.Pos)
		}
	}
	if r.language >= ir.CUDA && ir.IsTextureFetch(call.Name) && len(call.Args) > 2 && call.Args[0].Type().Kind == ir.PointerKind {
		// The template argument came as a null pointer.
		return ir.CallBuiltin(r.language, call.Name, append([]ir.Expr{ir.At(call.Args[0], ir.NewInt(0))}, call.Args[1:]...), call.Pos)
	}
	if query := slices.Index(ir.OpenCLQueries, call.Name); r.language == ir.OpenCL && query >= 0 && len(call.Args) == 1 {
		return r.workItemQuery(call, ir.Query(query))
	}
	return nil
}

func (r *reader) workItemQuery(call *ir.Call, query ir.Query) ir.Expr {
	const dims = 3
	dim := r.assigned(call.Args[0], ir.Uint32)
	if ir.HasEffects(dim) {
		r.failWithHint(call.Pos, "Put it in a variable first.", "the dimension must not have side effects")
	}
	var value ir.Expr = ir.IntOf(ir.Uint64, 0)
	if query == ir.LocalSize || query == ir.GroupCount || query == ir.GlobalSize {
		value = ir.IntOf(ir.Uint64, 1)
	}
	for d := dims - 1; d >= 0; d-- { // folds to one query where dim is a constant
		launch := &ir.Launch{Typed: ir.Typed{Pos: call.Pos, T: ir.Uint64}, Query: query, Dim: d}
		value = ir.NewSelect(ir.NewBinary(ir.Eq, dim, ir.NewInt(int64(d))), launch, value)
	}
	return ir.Placed(value, call.Pos)
}
