package offload

import (
	"slices"
	"strings"

	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
)

// inDialect returns a generated kernel, whose builtins are CUDA's, as a language has to say it.
func inDialect(kernel *ir.Func, language ir.Language) *ir.Func {
	own := *kernel
	_, bounded := kernel.Attribute("launch_bounds")
	own.Params, own.Attributes = slices.Clone(kernel.Params), slices.DeleteFunc(slices.Clone(kernel.Attributes), func(a ir.Attribute) bool {
		// HIP's second bound counts waves, and not blocks.
		return a.Name == ir.TextureAttribute || bounded && (a.Name == "launch_bounds") != (language == ir.CUDA)
	})
	images := map[*ir.Var]*ir.Var{}
	for _, i := range textures(kernel) {
		t := &ir.Type{Kind: ir.OpaqueKind, Name: inHIP(language, "cudaTextureObject_t")}
		if language == ir.OpenCL {
			t.Name = "image1d_buffer_t"
		}
		own.Params[i] = &ir.Var{Name: kernel.Params[i].Name, Type: t, Param: true}
		images[kernel.Params[i]] = own.Params[i]
	}
	var exchanges []ir.Stmt
	own.Body = ir.Rewriter{
		Expr: func(e ir.Expr) ir.Expr {
			switch e := e.(type) {
			case *ir.Index:
				if base, ok := e.Base.(*ir.Ref); ok && images[base.Var] != nil {
					return fetch(language, ir.NewRef(images[base.Var]), ir.Convert(e.Index, ir.Int32), e.T)
				}
			case *ir.Call:
				if b := e.Builtin(); b.Is(builtin.Atomic) && language == ir.OpenCL {
					return &ir.Call{Typed: e.Typed, Name: b.Op, Args: e.Args}
				} else if b.Is(builtin.Warp) && language == ir.HIP {
					return &ir.Call{Typed: e.Typed, Name: strings.TrimSuffix(e.Name, "_sync"), Args: e.Args[1:]}
				}
			}
			return e
		},
		Stmt: func(s ir.Stmt) ir.Stmt {
			if block, ok := s.(*ir.Loop); ok && language == ir.OpenCL {
				loop := *block
				loop.Body = withoutShuffles(loop.Body, int64(kernel.BlockSize()), &exchanges)
				return &loop
			}
			return s
		},
	}.OnBlock(kernel.Body)
	own.Body.Stmts = append(exchanges, own.Body.Stmts...)
	return ir.Verified(&own)
}

// textures returns the positions of the parameters that a kernel reads as textures.
func textures(kernel *ir.Func) (positions []int) {
	for _, a := range kernel.Attributes {
		if a.Name == ir.TextureAttribute {
			positions = append(positions, int(a.Args[0]))
		}
	}
	return positions
}

// texelKinds spells what a texture holds for OpenCL's read, for its format and for CUDA's.
var texelKinds = map[*ir.Type][3]string{
	ir.Float32: {"read_imagef", "CL_FLOAT", "cudaChannelFormatKindFloat"},
	ir.Int32:   {"read_imagei", "CL_SIGNED_INT32", "cudaChannelFormatKindSigned"},
	ir.Uint32:  {"read_imageui", "CL_UNSIGNED_INT32", "cudaChannelFormatKindUnsigned"},
}

func fetch(language ir.Language, texture, index ir.Expr, t *ir.Type) ir.Expr {
	if language != ir.OpenCL {
		return &ir.Call{Typed: ir.Typed{T: t}, Name: "tex1Dfetch", Args: []ir.Expr{texture, index}}
	}
	pixel := &ir.Call{Typed: ir.Typed{T: ir.VectorOf(t, 4)}, Name: texelKinds[t][0], Args: []ir.Expr{texture, index}}
	return &ir.Swizzle{Typed: ir.Typed{T: t}, X: pixel, Lanes: []int{0}}
}

// withoutShuffles passes through local memory the values that the statements of a block shuffle,
// since OpenCL 1.2 has no other way. It adds the declarations of that memory to a list.
func withoutShuffles(block *ir.Block, threads int64, decls *[]ir.Stmt) *ir.Block {
	changed := &ir.Block{Pos: block.Pos}
	for _, s := range block.Stmts {
		var call *ir.Call
		decl, ok := s.(*ir.Decl)
		if ok {
			call, ok = decl.Init.(*ir.Call)
		}
		if !ok || !call.Builtin().Is(builtin.Warp) {
			changed.Stmts = append(changed.Stmts, s)
			continue
		}
		v := &ir.Var{Name: "exchange", Type: ir.ArrayOf(call.T, ir.NewInt(threads)), Space: ir.Local}
		thread := &ir.Launch{Typed: ir.Typed{T: ir.Int32}, Query: ir.LocalID}
		*decls = append(*decls, ir.Declare(v, nil))
		changed.Stmts = append(changed.Stmts, ir.Set(ir.At(ir.NewRef(v), thread), call.Args[1]), &ir.Barrier{},
			ir.Declare(decl.Var, ir.At(ir.NewRef(v), ir.NewBinary(ir.BitXor, thread, call.Args[2]))), &ir.Barrier{})
	}
	return changed
}
