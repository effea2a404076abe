package vendorcc

import (
	"testing"

	"loopbook/internal/ir"
)

func TestKernelsAreFoundInWhatNVCCPrints(t *testing.T) {
	result := Result{Kernels: parsePTXAS(`ptxas info    : 0 bytes gmem
ptxas info    : Compiling entry function '_Z5scalePd' for 'sm_90'
ptxas info    : Function properties for _Z5scalePd
    48 bytes stack frame, 72 bytes spill stores, 72 bytes spill loads
ptxas info    : Used 64 registers, used 1 barriers, 48 bytes cumulative stack size, 4096 bytes smem
ptxas info    : Compiling entry function '_Z5scalePf' for 'sm_90'
    32 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 20 registers, used 0 barriers
ptxas info    : Compiling entry function '_ZN1a1kIfLj3EEEvPT_' for 'sm_90'
ptxas info    : Used 12 registers, used 0 barriers
ptxas info    : Compiling entry function '_ZN1a1kIdLj3EEEvPT_' for 'sm_90'
ptxas info    : Used 14 registers, used 0 barriers
ptxas info    : Compiling entry function 'plain' for 'sm_90'
ptxas info    : Used 10 registers, used 0 barriers
`)}
	locate(result.Kernels, ".visible .entry _Z5scalePf(\n)\n{\n.loc 1 2 0\n}\n.entry _Z5scalePd(\n)\n{\n.loc 1 5 0\n}\n.file 1 \"/k.cu\"")
	want := map[*ir.Func][4]int{}
	var kernels []*ir.Func
	for line, test := range []struct {
		name    string
		figures [4]int
	}{
		2: {"scale", [4]int{20, 32}}, 5: {"scale_overload1", [4]int{64, 48, 48, 4096}},
		6: {"a::k<double>", [4]int{14}}, 7: {"a::k<float,3>", [4]int{12}}, 8: {"plain", [4]int{10}}, 9: {"plai", [4]int{}},
	} {
		f := &ir.Func{Pos: ir.Pos{Line: line}, Name: test.name}
		kernels, want[f] = append(kernels, f), test.figures
	}
	matched := result.Match(kernels)
	for _, f := range kernels {
		var got [4]int
		if k := matched[f]; k != nil {
			got = [4]int{k.Registers, k.ScratchBytes, k.SpillBytes, k.LocalBytes}
		}
		if got != want[f] {
			t.Errorf("%s: got %v, want %v", f.Name, got, want[f])
		}
	}
}

func TestAccumulatorsCountAsRegisters(t *testing.T) {
	kernels := parseRemarks(`k.cl:1:0: remark: Function Name: k [-Rpass-analysis=kernel-resource-usage]
k.cl:1:0: remark:     SGPRs: 18 [-Rpass-analysis=kernel-resource-usage]
k.cl:1:0: remark:     VGPRs: 256 [-Rpass-analysis=kernel-resource-usage]
k.cl:1:0: remark:     AGPRs: 46 [-Rpass-analysis=kernel-resource-usage]
k.cl:1:0: remark:     ScratchSize [bytes/lane]: 12 [-Rpass-analysis=kernel-resource-usage]
k.cl:1:0: remark:     VGPRs Spill: 2 [-Rpass-analysis=kernel-resource-usage]
k.cl:1:0: remark:     LDS Size [bytes/block]: 8192 [-Rpass-analysis=kernel-resource-usage]
`)
	want := Kernel{Name: "k", symbol: "k", Pos: ir.Pos{File: "k.cl", Line: 1}, Registers: 302, ScalarRegisters: 18, ScratchBytes: 12, SpillBytes: 8, LocalBytes: 8192}
	if *kernels[0] != want {
		t.Errorf("got %+v, want %+v", kernels[0], want)
	}
}
