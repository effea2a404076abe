package plain

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"loopbook/internal/ir"
)

// scratchCall names the initial value of a pointer to memory that lasts until the end of its block.
const scratchCall = "loopbook_scratch"

// ScratchCount returns how many elements a declaration gives its pointer for the rest of the block, or nil.
func ScratchCount(decl *ir.Decl) ir.Expr {
	if isScratch(decl.Init) {
		return decl.Init.(*ir.Call).Args[0]
	}
	return nil
}

// isScratch reports whether e is the initial value of such a pointer.
func isScratch(e ir.Expr) bool {
	call, ok := e.(*ir.Call)
	return ok && call.Name == scratchCall
}

func scratchOf(pointer *ir.Var, count ir.Expr) ir.Stmt {
	return &ir.Decl{Pos: pointer.Pos, Var: pointer, Init: &ir.Call{Typed: ir.Typed{Pos: pointer.Pos, T: pointer.Type}, Name: scratchCall, Args: []ir.Expr{count}}}
}

// withScratch gives one form to the arrays that live for one iteration of a loop, and whose size varies:
// `T a[n];`, and `T *a = malloc(n * sizeof(T));` with its free. Their sizes can then be bound like any other.
func withScratch(region *ir.Block) *ir.Block {
	return ir.Rewriter{Stmt: func(s ir.Stmt) ir.Stmt {
		if loop, ok := s.(*ir.Loop); ok && !mayJump(loop.Body) {
			for i := len(loop.Body.Stmts) - 1; i >= 0; i-- {
				if decl, ok := loop.Body.Stmts[i].(*ir.Decl); ok && decl.Var.Space == ir.Private {
					loop.Body.Stmts = append(loop.Body.Stmts[:i:i], asScratch(decl, loop.Body.Stmts[i+1:])...)
				}
			}
		}
		return s
	}}.OnBlock(region)
}

// asScratch returns a declaration and the rest of its block, in that form if they have it.
func asScratch(decl *ir.Decl, rest []ir.Stmt) []ir.Stmt {
	v, unchanged := decl.Var, slices.Concat([]ir.Stmt{decl}, rest)
	if !v.Type.IsIndexable() || v.Volatile || v.Type.Volatile || ir.Modifies(ir.NewBlock(rest...), v) {
		return unchanged
	}
	if values, ok := decl.Init.(*ir.Compose); ok && v.Type.Kind == ir.ArrayKind {
		return initialised(decl, values, rest)
	}
	own := &ir.Var{Pos: v.Pos, Name: v.Name, Type: ir.PointerTo(v.Type.Elem, ir.Private)}
	count, cleared := allocated(decl)
	if v.Type.Kind == ir.ArrayKind && v.Type.Size() < 0 {
		if count = v.Type.Extent; count == nil {
			count = ir.NewInt(v.Type.Len)
		}
	} else if at := slices.IndexFunc(rest, func(s ir.Stmt) bool { return frees(s, v) }); at >= 0 {
		rest = slices.Delete(slices.Clone(rest), at, at+1)
	} else {
		return unchanged
	}
	if count == nil || !isRepeatable(count) {
		return unchanged
	}
	stmts := []ir.Stmt{scratchOf(own, count)}
	if cleared {
		stmts = append(stmts, eachElement(decl.Pos, ir.NewRef(own), count, func(ir.Expr) ir.Expr { return ir.NewInt(0) }))
	}
	renamed := ir.Rewriter{Expr: func(e ir.Expr) ir.Expr {
		if cast, ok := e.(*ir.Cast); ok && ir.IsRefTo(cast.X, own) && cast.T.Equal(own.Type) {
			return cast.X
		}
		return e
	}}
	return append(stmts, renamed.OnBlock(replace(v, ir.NewRef(own)).OnBlock(ir.NewBlock(rest...))).Stmts...)
}

// initialised returns the declaration of an array with initial values as assignments, and the rest of its block.
func initialised(decl *ir.Decl, values *ir.Compose, rest []ir.Stmt) []ir.Stmt {
	const mostValues = 16
	own := twin(decl.Var, decl.Var.Pos)
	var set func(place, value ir.Expr) []ir.Stmt
	set = func(place, value ir.Expr) (stmts []ir.Stmt) {
		t := place.Type()
		switch parts, _ := value.(*ir.Compose); {
		case t.IsNumber():
			return []ir.Stmt{ir.Set(ir.Placed(place, decl.Pos), cmp.Or(value, ir.NewInt(0)))}
		case parts == nil || !ir.Contains(parts, isNotZero):
			at := &ir.Var{Pos: decl.Pos, Name: "e", Type: ir.Int32}
			return []ir.Stmt{upTo(at, ir.NewInt(t.Len), set(ir.At(place, ir.NewRef(at)), nil)...)}
		default:
			for i, part := range append(slices.Clip(parts.Parts), make([]ir.Expr, int(t.Len)-len(parts.Parts))...) {
				stmts = append(stmts, set(ir.At(place, ir.NewInt(int64(i))), part)...)
			}
			return stmts
		}
	}
	_, element := own.Type.Dims()
	if !element.IsNumber() || !isRepeatable(values) || ir.Uses(values, decl.Var) || ir.Has[*ir.String](values) ||
		own.Type.Size() > mostValues*element.Size() && ir.Contains(values, isNotZero) {
		return slices.Concat([]ir.Stmt{decl}, rest)
	}
	return slices.Concat([]ir.Stmt{ir.Declare(own, nil)}, set(ir.NewRef(own), values), replace(decl.Var, ir.NewRef(own)).OnBlock(ir.NewBlock(rest...)).Stmts)
}

func isNotZero(e ir.Expr) bool {
	x, isFloat := e.(*ir.Float)
	return !ir.Is[*ir.Compose](e) && !ir.IsInt(e, 0) && (!isFloat || math.Float64bits(x.Value) != 0)
}

// allocated returns how many numbers a declaration gets from malloc or calloc, or nil, and whether they are zero.
func allocated(decl *ir.Decl) (count ir.Expr, cleared bool) {
	call, ok := uncast(decl.Init).(*ir.Call)
	switch element := decl.Var.Type.Elem; {
	case !ok || call.Func != nil || !element.IsNumber():
	case call.Name == "malloc" && len(call.Args) == 1:
		return elementsIn(call.Args[0], element), false
	case call.Name == "calloc" && len(call.Args) == 2:
		return elementsIn(ir.NewBinary(ir.Mul, call.Args[0], call.Args[1]), element), true
	}
	return nil, false
}

func frees(s ir.Stmt, v *ir.Var) bool {
	call := callIn(s)
	return call != nil && call.Builtin().Does("free") && len(call.Args) == 1 && ir.VarOf(uncast(call.Args[0])) == v
}

// callIn returns the call that is all of s, or nil.
func callIn(s ir.Stmt) *ir.Call {
	if do, ok := s.(*ir.Do); ok {
		if cast, ok := do.X.(*ir.Cast); ok && cast.T == ir.Void {
			return callIn(&ir.Do{X: cast.X})
		}
		call, _ := do.X.(*ir.Call)
		return call
	}
	return nil
}

// uncast returns a pointer as it was before it was converted to others.
func uncast(e ir.Expr) ir.Expr {
	if cast, ok := e.(*ir.Cast); ok && cast.T.Kind == ir.PointerKind && cast.X.Type().Kind == ir.PointerKind {
		return uncast(cast.X)
	}
	return e
}

// withoutVectors turns `std::vector<T> v(n, x);` in a loop into such an array, if only its size and its elements are used.
func (in inliner) withoutVectors(region *ir.Block) *ir.Block {
	return ir.Rewriter{Stmt: func(s ir.Stmt) ir.Stmt {
		if loop, ok := s.(*ir.Loop); ok {
			stmts := loop.Body.Stmts
			for i := len(stmts) - 2; i >= 0; i-- {
				if decl, ok := stmts[i].(*ir.Decl); ok && decl.Init == nil && decl.Var.Space == ir.Private {
					if array := in.asArray(decl, callIn(stmts[i+1]), stmts[i+2:]); array != nil {
						stmts = append(stmts[:i:i], array...)
					}
				}
			}
			loop.Body.Stmts = stmts
		}
		return s
	}}.OnBlock(region)
}

// asArray returns what stands for a vector's declaration, its constructor and the rest of its block, or nil.
func (in inliner) asArray(decl *ir.Decl, constructor *ir.Call, rest []ir.Stmt) []ir.Stmt {
	v, fields := decl.Var, decl.Var.Type.Fields
	if constructor == nil || constructor.Func == nil || !constructor.Func.Library || !strings.HasSuffix(constructor.Func.Name, ">::vector") ||
		len(constructor.Args) < 2 || ir.Root(constructor.Args[0]) != v || constructor.Args[1].Type() != ir.Uint64 ||
		fields[0].Name != dataField || !fields[0].Type.Elem.IsNumber() || slices.ContainsFunc(constructor.Args[1:], func(e ir.Expr) bool { return ir.Uses(e, v) }) {
		return nil
	}
	size, data := &ir.Var{Pos: v.Pos, Name: v.Name + "_size", Type: ir.Uint64}, &ir.Var{Pos: v.Pos, Name: v.Name, Type: fields[0].Type}
	stmts, value := []ir.Stmt{ir.Declare(size, SpelledOut(constructor.Args[1])), scratchOf(data, ir.NewRef(size))}, ir.NewInt(0)
	if len(constructor.Args) > 2 {
		value = ir.At(constructor.Args[2], value)
		if temporary, ok := constructor.Args[2].(*ir.Binary); ok && temporary.Op == ir.Comma && ir.Is[*ir.Assign](temporary.X) {
			value = temporary.X.(*ir.Assign).Value
		}
		if !isRepeatable(value) || value.Type() != data.Type.Elem {
			return nil
		}
	}
	block := ir.Rewriter{Expr: func(e ir.Expr) ir.Expr {
		if member, ok := e.(*ir.Member); ok && ir.IsRefTo(member.X, v) && (isField(e, dataField) || isField(e, sizeField)) {
			return ir.Placed(ir.NewRef(map[bool]*ir.Var{true: data, false: size}[isField(e, dataField)]), e.Position())
		}
		return e
	}}.OnBlock(direct.OnBlock(in.expressions().OnBlock(ir.NewBlock(rest...))))
	if ir.Uses(block, v) {
		return nil
	}
	return slices.Concat(stmts, []ir.Stmt{eachElement(v.Pos, ir.NewRef(data), ir.NewRef(size), func(ir.Expr) ir.Expr { return value })}, block.Stmts)
}
