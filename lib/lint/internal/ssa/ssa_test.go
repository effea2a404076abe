package ssa_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"loopbook/internal/cfront"
	"loopbook/internal/ir"
	"loopbook/lib/lint/internal/ssa"
)

var policy = ssa.Policy{
	Unroll: 100, UnrollPrivate: 100, UnrollLocal: 100, UnrollPragma: 1000, Inline: 100, Speculate: 2, Reassociate: true,
	BoostedArray: 256, WaveSize: 32, MaxScalars: 64, Size: func(*ssa.Value) int { return 1 },
}

// lower returns the instructions of a CUDA kernel with the given body, once they pass the checks of form.
func lower(t *testing.T, body string) *ssa.Func {
	t.Helper()
	source := "struct Pair { int a, b; }; __device__ void bump(Pair &p) { p.b += p.a; }\n" +
		"__global__ void k(int *p, int *__restrict__ q, float4 *v, int n) { int i = threadIdx.x;\n" + body + "}"
	unit, err := cfront.Read(t.Context(), cfront.Source{Language: ir.CUDA, File: "k.cu", Text: source})
	if err != nil || len(unit.Unread) > 0 {
		t.Fatal(err, unit.Unread)
	}
	f, err := ssa.NewCompiler(unit, policy).Lower(t.Context(), unit.Func("k"))
	if err != nil {
		t.Fatal(err)
	}
	checkForm(t, f)
	return f
}

// checkForm holds f to single assignment: each operand is live, and made on every path to its use.
func checkForm(t *testing.T, f *ssa.Func) {
	t.Helper()
	for _, v := range f.Values {
		if v.Op == ssa.Phi && len(v.Args) != len(v.Block.Preds) {
			t.Errorf("a phi has %d inputs for %d predecessors", len(v.Args), len(v.Block.Preds))
		}
		for i, operand := range v.Operands() {
			block := v.Block
			if v.Op == ssa.Phi {
				block = block.Preds[i]
			}
			for block != nil && block != operand.Block {
				block = block.Dominator
			}
			if operand.InBlock() && (block == nil || !slices.Contains(block.Values, operand)) {
				t.Errorf("value %d, on line %d, uses %d, which is not made before it", v.ID, v.Origin.Pos.Line, operand.ID)
			}
		}
	}
}

func all(f *ssa.Func, op ssa.Op) []*ssa.Value {
	return slices.DeleteFunc(slices.Clone(f.Values), func(v *ssa.Value) bool { return v.Op != op })
}

func TestWhatIsLeftOfAKernel(t *testing.T) {
	for body, want := range map[string]string{
		"p[i] = p[i] + p[i];":                                             "1 loads, 1 stores, 0 phis, 0 branches",
		"p[i] = n; p[0] = p[i];":                                          "0 loads, 2 stores, 0 phis, 0 branches",
		"int x = q[0]; p[i] = 1; p[n] = x + q[0];":                        "1 loads, 2 stores, 0 phis, 0 branches",
		"int x = p[0]; p[i] = 1; p[n] = x + p[0];":                        "2 loads, 2 stores, 0 phis, 0 branches",
		"int unused = p[i]; __shared__ int s[9]; s[i] = n;":               "0 loads, 0 stores, 0 phis, 0 branches",
		"Pair x = {i, n}, y = x; bump(y); p[0] = y.b;":                    "0 loads, 1 stores, 0 phis, 0 branches",
		"int a[4]; for (int j = 0; j < 4; j++) a[j] = p[j]; *q = a[2];":   "1 loads, 1 stores, 0 phis, 0 branches",
		"int a[4] = {}; memcpy(a, p, 8); *q = a[1] + a[3];":               "1 loads, 1 stores, 0 phis, 0 branches",
		"float4 x = v[i]; p[0] = ((int *)&x)[3];":                         "1 loads, 1 stores, 0 phis, 0 branches",
		"p[0] = i < n ? 1 : 2;":                                           "0 loads, 1 stores, 0 phis, 0 branches",
		"p[0] = i < n ? q[i] : 2;":                                        "1 loads, 1 stores, 1 phis, 1 branches",
		"int s = 0; for (int j = 0; j < n; j++) s += q[j]; p[0] = s;":     "1 loads, 1 stores, 3 phis, 2 branches",
		"again: if (--p[i] > 0) goto again;":                              "1 loads, 1 stores, 0 phis, 1 branches",
		"switch (n) { case 1: *p = 1; case 2: *q = 1; break; default:; }": "0 loads, 2 stores, 0 phis, 2 branches",
	} {
		f := lower(t, body)
		got := fmt.Sprintf("%d loads, %d stores, %d phis, %d branches", len(all(f, ssa.Load)), len(all(f, ssa.Store)), len(all(f, ssa.Phi)), len(all(f, ssa.Branch)))
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", body, got, want)
		}
	}
}

func TestInvariantWorkLeavesItsLoop(t *testing.T) {
	f := lower(t, "for (int j = 0; j < n; j++) p[j] = __ldg(q + i) * n;")
	if all(f, ssa.Load)[0].Block.Loop != nil || all(f, ssa.Store)[0].Block.Loop == nil {
		t.Error("the load should be before the loop, and the store in it")
	}
}

func TestRepeatsSayWhatBecameOfEachLoop(t *testing.T) {
	var got []string
	for _, r := range lower(t, "for (int j = n; j < n + 2; j++)\n#pragma unroll 3\nfor (int k = 0; k < n; k++) do p[k] = j; while (0);").Repeats {
		got = append(got, fmt.Sprintf("line %d: %d copies, rolled %t, inner %t", r.Stmt.Line, r.Copies, r.Loop != nil, r.Outer != nil))
	}
	inner := "line 5: 3 copies, rolled true, inner true"
	if want := []string{"line 3: 2 copies, rolled false, inner false", inner, inner}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// Each case has its conditions on lines of their own, and says on which the barrier depends.
func TestControl(t *testing.T) {
	for _, test := range []struct {
		body          string
		ignoreReturns bool
		guards, exits string
	}{
		{"if (i) p[0] = 1; B", false, "", ""},
		{"if (i) { |if (n) p[0] = 1; |if (n > 3) B }", false, "3 5", ""},
		{"if (i) return; B", false, "3", ""},
		{"if (i) return; B", true, "", ""},
		{"if (i) { B return; } p[0] = 1;", true, "3", ""},
		{"if (i) { |if (n) return; } B", false, "3 4", ""},
		{"do { B |if (p[i]) break; |if (q[i]) continue; p[0] = 1; |} while (n--);", false, "", "4 6"},
		{"do { |if (p[i]) break; } while (n--); B", false, "", ""},
	} {
		f := lower(t, strings.NewReplacer("|", "\n", "B", "__syncthreads();").Replace(test.body))
		control, block := f.Control(test.ignoreReturns), all(f, ssa.Barrier)[0].Block
		var branches []*ssa.Value
		for pending := []*ssa.Guard{control.Guards[block.ID]}; len(pending) > 0 && pending[0] != nil; pending = pending[1:] {
			if pending = append(pending, pending[0].Outer...); pending[0].Branch != nil {
				branches = append(branches, pending[0].Branch)
			}
		}
		if guards, exits := linesOf(branches), linesOf(control.Exits[block.Loop]); guards != test.guards || exits != test.exits {
			t.Errorf("%+v: got the guards %q and the exits %q", test, guards, exits)
		}
	}
}

func linesOf(values []*ssa.Value) string {
	var lines []int
	for _, v := range values {
		lines = append(lines, v.Origin.Pos.Line)
	}
	slices.Sort(lines)
	return strings.Trim(fmt.Sprint(slices.Compact(lines)), "[]")
}

func TestAlignment(t *testing.T) {
	for index, want := range map[string]int64{"i": 4, "2 * i": 8, "i * 12": 16, "i * n": 4, "i / 8 * 4 + (n & ~1)": 8, "j": 16, "j + i": 4} {
		f := lower(t, "__shared__ int s[999]; for (int j = 0; j < n; j += 4) p[j] = s["+index+"];")
		if got := all(f, ssa.Load)[0].Args[1].Alignment(); got != want {
			t.Errorf("&s[%s] is aligned to %d, want %d", index, got, want)
		}
	}
}
