package interp

import (
	"fmt"
	"testing"

	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/predict"
)

func TestPredictionsRemediesCanBePasted(t *testing.T) {
	for _, c := range []struct {
		language      loop.Language
		magic, source string
		machine       machine.Machine
	}{
		{loop.C, "%%c", "void f(int n, float a[n][n], float y[n]) { for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) y[j] += a[i][j]; }", machine.Zen4},
		{loop.CUDA, "%%cuda", `__global__ void f(int n, float *a) {
		  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
		  float v = a[x * n + y];
		  for (int k = 0; k < 16; k++) v = sinf(v);
		  a[x * n + y] = v;
		}`, machine.H100},
	} {
		p, err := loop.Parse(t.Context(), c.language, c.source)
		if err == nil && c.machine.GPU != nil {
			p, err = p.Launched(loop.Launch{Grid: 64, GridY: 64, Block: 32, BlockY: 32})
		}
		if err != nil {
			t.Fatal(err)
		}
		e, err := predict.Explain(t.Context(), c.machine, loop.Args{"n": 2048}, p)
		if err != nil || len(e.Remedies) < 2 {
			t.Fatal(e, err)
		}
		n := newNotebook(t)
		n.expect(c.magic+" f\n"+c.source, "")
		for _, r := range e.Remedies {
			if r.Cell != "" {
				n.expect(r.Cell, "")
			}
			n.expectParts(fmt.Sprintf(`fmt.Sprintf("%%.2g", predict.Time(machine.Lookup(%q), loop.Args{"n": 2048}, %s).Seconds)`, c.machine.Name, r.Code),
				fmt.Sprintf("%.2g", r.Seconds))
		}
	}
}
