package lint_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"loopbook/lib/lint"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
)

func ExamplePipelining() {
	ctx := context.Background()
	product, _ := loop.Parse(ctx, loop.OpenCL, `kernel void product(global const float *restrict a, global float *restrict out, int n) {
  float p = 1;
  for (int i = 0; i < n; i++) p *= a[i];
  *out = p;
}`)
	pipeline, err := lint.Pipelining(ctx, product, machine.IntelFPGA)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(pipeline.Loops[0].II, pipeline.Loops[0].Reason)
	fmt.Println(pipeline.Remedy)
	fmt.Println(pipeline.Remedy.After.Loops[1].II, pipeline.Remedy.Reorders)
	// Output:
	// 6 a data dependence on p: float multiply on line 3 (6 cycles)
	// line 3: p is spread over 6 partial products in a shift register
	// 1 true
}

func TestRemediesRemoveTheFindingAndKeepTheResults(t *testing.T) {
	for _, test := range []struct{ rule, kernel string }{
		{"out-of-order-iterations", "triangle"}, {"out-of-order-iterations", "conditional"}, {"out-of-order-iterations", "search"},
		{"divergent-inner-loops", "either"}, {"carried-data-dependence", "product"}, {"carried-data-dependence", "sum"},
	} {
		t.Run(test.kernel, func(t *testing.T) {
			p := must(loop.ReadFile(t.Context(), "testdata/rules/"+test.rule+"/kernels.cl", loop.Entry(test.kernel)))(t)
			remedy := must(lint.Pipelining(t.Context(), p, machine.IntelFPGA))(t).Remedy
			if remedy == nil || remedy.Checked < 5 || remedy.Reorders != (test.rule == "carried-data-dependence") {
				t.Fatalf("the remedy is %#v", remedy)
			}
			for _, finding := range remedy.After.Findings {
				if finding.Severity > lint.Note {
					t.Errorf("%v in\n%v", finding, remedy.Program)
				}
			}
		})
	}
}

// randomNest draws a C function whose outer loop is out of order, divergent or neither.
func randomNest(t *rapid.T) string {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
	inner := func() string {
		low, high := pick("0", "i", "i + 1", "n - i", "2 * i - 3"), pick("n", "i", "n - i", "2 * i + 1", "m")
		head := pick(low+"; j "+pick("<", "<=")+" "+high+"; j++", high+"; j "+pick(">", ">=")+" "+low+"; j--")
		return fmt.Sprintf("for (%sj = %s) { %s out[(i + j + 64) & 63] += %s; %s }", pick("int ", ""), head,
			pick("", "if (a[j & 63] < 30) break;", "if (j == i) continue;"), pick("j", "a[i] * j", "m++"), pick("", "m ^= 1;", "if (out[3] > 500) break;"))
	}
	body := pick(inner(), "if (a[i] & 1) "+inner(), "if (out[i] > 50) { m += 2; "+inner()+" } else { int q = i + 1; out[q & 63]++; "+inner()+" }")
	return fmt.Sprintf("void f(int n, const int a[restrict 64], int out[restrict 64]) { int m = 5, j = 0; for (%s) { m &= 7; %s } out[0] += %s; }",
		pick("int i = 0; i < n; i++", "int i = n; i > 0; i -= 2", "int i = 1; i <= n; i += 3"), strings.ReplaceAll(body, "j < m", "j < m % 8"), pick("m", "m", "m + j"))
}

// A remedy is only offered after a check on a few sizes, so it must hold on other sizes and data too.
func TestRemediesOfRandomNestsComputeTheSame(t *testing.T) {
	nests, mended := rapid.Custom(randomNest), 0
	for seed := range 150 {
		source := nests.Example(seed)
		if strings.Contains(source, "<= m;") && strings.Contains(source, "m++") {
			continue // endless
		}
		p := must(loop.Parse(t.Context(), loop.C, source))(t)
		remedy := must(lint.Pipelining(t.Context(), p, machine.IntelFPGA))(t).Remedy
		if remedy == nil {
			continue
		}
		mended++
		if err := must(loop.Verify(t.Context(), loop.Args{"n": 3 + seed%40}, p, remedy.Program))(t).Within(0); err != nil {
			t.Fatalf("%v\n%s\n%v", err, source, remedy.Program)
		}
	}
	if mended < 50 {
		t.Errorf("only %d nests had a remedy", mended)
	}
}

func pipelined(t *testing.T, body string) *lint.Pipeline {
	t.Helper()
	p := openCL(t, "kernel void k(global int *restrict a, int n) {\nint i, j, s = 0;\n"+body+"\n*a = s; }")
	return must(lint.Pipelining(t.Context(), p, machine.IntelFPGA))(t)
}

func TestTrianglesAsPeopleWriteThemGetARemedyOrAReason(t *testing.T) {
	for nest, reason := range map[string]string{
		"for (i = 0; i < n; i++) for (j = 0; j < i; j++) s += a[j];":                      "",
		"for (i = n - 1; i >= 0; i--) for (j = i; j >= 0; j--) s = 3 * s + a[j];":         "",
		"for (i = 0; i < n; i++) for (j = n - 1; i < j; j--) s = 3 * s + a[j];":           "",
		"for (uint i = n; i > 0; i--) for (uint j = i; j > 0; j--) s = 3 * s + a[j];":     "",
		"for (i = 0; i < n; i++) for (j = 0; j < i; j += 2) s += a[j];":                   "",
		"for (i = 0; i < n; i++) { for (j = 0; j < i; j++) s += a[j]; s += j; }":          "leaves in j may be used",
		"for (i = 0; i < n; i++) for (j = i; j < n; j += 2) s += a[j];":                   "steps of 2 from a start that moves",
		"for (i = 0; i < n; i++) for (j = 0; j < i * i; j++) s += a[j];":                  "do not follow i linearly",
		"for (i = 0; i < n; i++) for (j = a[i]; j < a[i + 1]; j++) s += j;":               "come from memory",
		"for (i = 0; i < n; i++) for (j = 0; j < n; j++) { if (a[j] == i) return; s++; }": "left by a return",
	} {
		report := pipelined(t, nest)
		mended := report.Remedy != nil && report.Remedy.Checked > 0 && report.Remedy.After.Loops[0].Pipelined
		if mended != (reason == "") || !strings.Contains(report.Display().String(), reason) {
			t.Errorf("%s\n%v", nest, report.Display())
		}
	}
}

func TestARemedyIsCheckedOnlyIfItsLoopRan(t *testing.T) {
	for condition, checked := range map[string]bool{"n > 3": true, "n > 100": true, "n > 100000": false} {
		remedy := pipelined(t, "if ("+condition+") for (i = 0; i < n; i++) for (j = 0; j < i; j++) s += a[j];").Remedy
		if remedy.Checked > 0 != checked || strings.Contains(remedy.Display().String(), "not checked") == checked {
			t.Errorf("under %s: %v", condition, remedy.Display())
		}
	}
}

func TestARemedyKeepsAttributes(t *testing.T) {
	p := openCL(t, `#pragma OPENCL EXTENSION cl_intel_channels : enable
channel float in __attribute__((depth(8)));
__attribute__((max_global_work_dim(0))) kernel void k(global float *restrict out, int n) {
  local float __attribute__((numbanks(2), bankwidth(4))) last[64];
  float sum = 0;
  #pragma ivdep array(last)
  for (int i = 0; i < n; i++) sum += last[i & 63] = read_channel_intel(in);
  *out = sum + last[n & 63];
}`)
	remedy := must(lint.Pipelining(t.Context(), p, machine.IntelFPGA))(t).Remedy
	for _, kept := range []string{"cl_intel_channels", "depth(8)", "max_global_work_dim(0)", "numbanks(2)", "bankwidth(4)", "ivdep array(last)"} {
		if text := remedy.Program.String(); !strings.Contains(text, kept) || remedy.Checked > 0 {
			t.Errorf("%s is not in this remedy, checked on %d inputs:\n%s", kept, remedy.Checked, text)
		}
	}
}

func TestPipeliningCanBeDisabled(t *testing.T) {
	report := pipelined(t, "#pragma disable_loop_pipelining\nfor (i = 0; i < n; i++) a[i] = i;")
	if l := report.Loops[0]; l.Pipelined || !strings.Contains(l.Reason, "asks for it") || len(report.Findings) > 0 {
		t.Errorf("%+v", report)
	}
}

func TestArria10KeepsALoopAroundAVariableInnermostOnePipelined(t *testing.T) {
	p := must(loop.Parse(t.Context(), loop.C, `void f(int n, const float *restrict a, float *restrict out) {
  for (int t = 0; t < n; t++)
    for (int i = 0; i < t; i++) {
      float sum = 0;
      for (int j = 0; j < i; j++) sum += a[j];
      out[i] = sum;
    }
}`))(t)
	outer := must(lint.Pipelining(t.Context(), p, machine.Arria10))(t).Loops[0]
	if middle := outer.Loops[0]; outer.Pipelined || !middle.Pipelined || middle.Loops[0].II != 1 {
		t.Errorf("%+v", outer)
	}
}

func TestPipeliningRefusesWhatNoCircuitCanBe(t *testing.T) {
	for want, body := range map[string]string{
		"NDRange":              "a[get_global_id(0)] = 0;",
		"goto":                 "again: if (a[0]--) goto again;",
		"recursive":            "a[0] = deep(a[1]);",
		"too large to analyse": "\n#pragma unroll\nfor (int i = 0; i < 60000; i++)\n#pragma unroll\nfor (int j = 0; j < 60000; j++) a[i] = j;",
	} {
		p := must(loop.Parse(t.Context(), loop.OpenCL, "int deep(int n) { return n ? deep(n - 1) : 0; }\nkernel void k(global int *a) {"+body+"}"))(t)
		if _, err := lint.Pipelining(t.Context(), p, machine.IntelFPGA); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
