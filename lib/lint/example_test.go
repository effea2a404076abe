package lint_test

import (
	"context"
	"fmt"
	"log"

	"loopbook/lib/lint"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
)

func histogram() *loop.Program {
	p, err := loop.Parse(context.Background(), loop.OpenCL, `kernel void histogram(global int *out, global const uchar *in, int n) {
  int bins[32] = {0};
  for (int i = 0; i < n; i++) bins[in[get_global_id(0) * n + i] / 8]++;
  for (int i = 0; i < 32; i++) atomic_add(out + i, bins[i]);
}`, loop.FileName("histogram.cl"))
	if err != nil {
		log.Fatal(err)
	}
	return p
}

func ExampleSpills() {
	k, err := lint.Spills(context.Background(), histogram(), machine.RX570)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(k.ScratchBytes, "bytes of scratch;", k.Occupancy, "waves;", k.Variables)
	// Output: 132 bytes of scratch; 10 waves; [{bins 2 128 scratch}]
}

func ExampleCheck() {
	report, err := lint.Check(context.Background(), histogram(), machine.H100)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Findings[0])
	// Output: histogram.cl:2:7: warning: bins (128 bytes) is in local memory: it is indexed at run time on line 3, and this GPU cannot index its registers [scratch-variable]
}

func ExampleRequire() {
	_, err := lint.Require(context.Background(), histogram(), machine.RX570, lint.Budget{MinWaves: 4, MaxScratchBytes: 64}, lint.Disable("scratch-variable"))
	fmt.Println(err)
	// Output: histogram has an estimated 132 bytes of scratch, and the budget allows 64
}

func ExampleQuota() {
	verdict, err := lint.Quota(histogram(), lint.QuotaRule{GroupSize: 128})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(verdict)
	// Output: histogram: L1 (penalty: 10% to 20% slower), as it needs up to 8 bytes more than the quota of 128
}
