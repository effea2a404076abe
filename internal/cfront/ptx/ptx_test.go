package ptx_test

import (
	"strings"
	"testing"

	"loopbook/internal/cfront/ptx"
	"loopbook/internal/ir"
)

// lowered returns an asm statement as a function, with the operands "=r"(r), "+f"(f), "l"(p), "r"(n) and "n"(16).
func lowered(text string) *ir.Func {
	f := &ir.Func{Name: "f", Result: ir.Void}
	param := func(name string, t *ir.Type) ir.Expr {
		f.Params = append(f.Params, &ir.Var{Name: name, Type: t, Param: true})
		return ir.NewRef(f.Params[len(f.Params)-1])
	}
	f.Body = ir.NewBlock(ptx.Lower(text, []ptx.Operand{
		{"=r", param("r", ir.Uint32)}, {"+f", param("f", ir.Float32)}, {"l", param("p", ir.PointerTo(ir.Float32, ir.Private))},
		{"r", param("n", ir.Int32)}, {"n", ir.NewInt(16)},
	}, ir.Pos{})...)
	return f
}

var cases = map[string]string{
	"ld.global.nc.L2::128B.f32 %1, [%2 + 8];":                              "__ldg((float *)((unsigned char *)p + 8))",
	"ld.acquire.gpu.b32 %0, [%2];":                                         "((volatile unsigned *)p)[0]",
	"st.shared.v2.b32 [%3], {%3, 7};":                                      "((int2 *)__cvta_shared_to_generic((unsigned)n))[0] = (int2)(n, 7)",
	"red.global.add.f32 [%2], %1; // sum":                                  "atomicAdd((float *)p, out_2)",
	"cp.async.ca.shared.global [%3], [%2], %4;":                            "(void *)p, 16UL, 0UL)",
	"shfl.sync.bfly.b32 %0, %3, 1, 0x181f, -1;":                            "(unsigned)n, 1, 8)",
	"ex2.approx.ftz.f32 %1, %1;":                                           "__exp2f(out_2)",
	"mad.hi.u32 %0, %3, 3, %4;":                                            ">> 32) + 16",
	"{ .reg .b16 lo, hi; mov.b32 {lo, hi}, %3; mov.b32 %0, {hi, lo}; }":    "bit_cast<unsigned>((ushort2)(reg_2, reg))",
	"{ .reg .pred q; setp.lt.s32 q, %3, 0; @!q add.f32 %1, %1, 1.5; }":     "if (!reg)",
	"add.cc.u32 %0, %3, 1;":                                                ir.Assembly,
	"add.rz.f32 %1, %1, %1;":                                               ir.Assembly,
	"sqrt.rn.f64 %1, %2;":                                                  ir.Assembly,
	"prmt.b32 %0, %3, %3, %3;":                                             ir.Assembly,
	"mov.u32 %0, 1; again: bra again;":                                     ir.Assembly,
	"bar.sync 1, 64;":                                                      ir.Assembly,
	"mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32 {%1},{%3},{%3},{%1};": ir.Assembly,
}

func TestInstructionsAreLoweredOrLeftWhole(t *testing.T) {
	for text, want := range cases {
		if got := ir.Text(lowered(text).Body); !strings.Contains(got, want) {
			t.Errorf("%s gives\n%s\nwant %s", text, got, want)
		}
	}
}

func FuzzLower(f *testing.F) {
	for text := range cases {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if err := ir.Verify(lowered(text)); err != nil {
			t.Error(err)
		}
	})
}
