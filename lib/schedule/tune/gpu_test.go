package tune_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/schedule/gpu"
	"loopbook/lib/schedule/tune"
)

func TestGPUDropsWhatCannotRunAndKeepsResults(t *testing.T) {
	source := gemm(t)
	candidates, err := tune.GPU(t.Context(), machine.H100, loop.Args{"n": 2048}, source, gpu.As(loop.OpenCL))
	if err != nil {
		t.Fatal(err)
	}
	table := candidates.String()
	t.Log(table)
	for _, want := range []string{"chosen", "spills", "more traffic", "not timed"} {
		if !strings.Contains(table, want) {
			t.Errorf("the table has no %q", want)
		}
	}
	// A block reads a strip of each operand, and reads and writes its own tile.
	best := candidates.Ranked[0]
	plan, _ := gpu.PlanOf(best.Program)
	k := plan.Kernels[0]
	x, y := int64(k.Block[0]*k.PerThread[0]), int64(k.Block[1]*k.PerThread[1])
	if least := best.Blocks * 8 * (2048*(x+y) + 2*x*y); best.Blocks*x*y != 2048*2048 || best.L2Bytes < least*8/10 || best.L2Bytes > least*13/10 {
		t.Errorf("the best has %d blocks and moves %d bytes, and its tiles need %d", best.Blocks, best.L2Bytes, least)
	}
	verification, err := loop.Verify(t.Context(), loop.Args{"n": 19}, source, candidates.Best())
	if err != nil || !verification.Identical() {
		t.Errorf("got %v, %v", verification, err)
	}
}

func TestGPUReportsAFailedBuild(t *testing.T) {
	folder := t.TempDir()
	for name, script := range map[string]string{"nvcc": "echo out of cheese >&2; exit 1", "nvidia-smi": "exit 0"} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", folder)
	source, err := loop.Parse(t.Context(), loop.C, "void twice(int n, float x[n]) { for (int i = 0; i < n; i++) x[i] *= 2; }")
	if err == nil {
		_, err = tune.GPU(t.Context(), machine.H100, loop.Args{"n": 4096}, source)
	}
	if err == nil || !strings.Contains(err.Error(), "out of cheese") {
		t.Errorf("got %v", err)
	}
}
