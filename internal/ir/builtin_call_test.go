package ir_test

import (
	"testing"

	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
)

func TestBuiltinsAreTypedAsTheirLanguagesHaveThem(t *testing.T) {
	float4, floats := ir.VectorOf(ir.Float32, 4), ir.PointerTo(ir.Float32, ir.Global)
	for _, test := range []struct {
		language ir.Language
		name     string
		args     []*ir.Type
		op, want string // the result's type, or "" for no such call
	}{
		{ir.C, "sqrt", []*ir.Type{ir.Float32}, "sqrt", "double"},
		{ir.C, "__builtin_sqrtf", []*ir.Type{ir.Int32}, "sqrt", "float"},
		{ir.C, "erf", []*ir.Type{ir.Float32}, "erf", "double"},
		{ir.C, "dot", []*ir.Type{float4, float4}, "", ""},
		{ir.CUDA, "sqrt", []*ir.Type{ir.Float32}, "sqrt", "float"},
		{ir.CUDA, "__float2int_rd", []*ir.Type{ir.Float64}, "convert", "int"},
		{ir.CUDA, "__hadd", []*ir.Type{ir.Float16, ir.Float16}, "", ""},
		{ir.HIP, "atomicAdd", []*ir.Type{floats, ir.Int32}, "atomic_add", "float"},
		{ir.OpenCL, "sqrtf", []*ir.Type{ir.Float32}, "", ""},
		{ir.OpenCL, "abs", []*ir.Type{ir.Int16}, "abs", "unsigned short"},
		{ir.OpenCL, "native_sin", []*ir.Type{float4}, "sin", "float4"},
		{ir.OpenCL, "isnan", []*ir.Type{float4}, "isnan", "int4"},
		{ir.OpenCL, "vload8", []*ir.Type{ir.Int32, floats}, "vload", "float8"},
		{ir.OpenCL, "convert_uchar4_sat_rte", []*ir.Type{float4}, "convert", "uchar4"},
		{ir.OpenCL, "as_int2", []*ir.Type{float4}, "", ""},
	} {
		var args []ir.Expr
		for _, t := range test.args {
			args = append(args, ir.NewRef(&ir.Var{Type: t}))
		}
		op, got := "", ""
		if call, ok := ir.CallBuiltin(test.language, test.name, args, ir.Pos{}).(*ir.Call); ok {
			op, got = call.Builtin().Op, call.T.String()
		}
		if op != test.op || got != test.want {
			t.Errorf("%s in %v is %q of the type %q, want %q and %q", test.name, test.language, op, got, test.op, test.want)
		}
	}
}

func TestBuiltinsThatTouchMemorySayWhere(t *testing.T) {
	for f := range builtin.All() {
		touches, reads, writes := f.Is(builtin.Load, builtin.Store, builtin.Memory, builtin.Atomic), false, false
		for i := range f.Arity() {
			reads, writes = reads || f.Reads(i), writes || f.Writes(i)
		}
		if touches && f.Pointer() < 0 || f.Is(builtin.Pure, builtin.Thread, builtin.Advice) && (reads || writes) ||
			f.Is(builtin.Load) && writes || f.Is(builtin.Store) && reads || f.Is(builtin.Atomic) && (!reads || !writes) {
			t.Errorf("the signature of %s, %s, does not fit its effect", f.Name, f.Signature)
		}
	}
}
