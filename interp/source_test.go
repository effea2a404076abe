package interp

import (
	"fmt"
	"os"
	"testing"
)

func TestSourceCells(t *testing.T) {
	n := newNotebook(t)
	n.expect("%%c first\nvoid first(int x[1]) { x[0] = 1; }\nvoid second(int x[1]) { x[0] = 2; }", "")
	n.expect("%%opencl cl\n__kernel void k(__global int *x) { x[get_global_id(0)] = 1; }", "")
	n.expect("\n// 注释\r\n%%cuda cu\r\n__global__ void k(int *x) { x[threadIdx.x] = 1; }\r\n", "")
	n.expect("fmt.Println(first.Name(), first.Language(), cl.Name(), cl.Language(), cu.Language())", "first C cl OpenCL C CUDA\n")
	n.expectParts("%%c both\nvoid f(void) {}\nvoid g(void) {}", "The entry is g")

	// A function that uses a program sees its latest version.
	n.expect("func funcs() []string { return first.Funcs() }", "")
	n.expect("%%c first\nvoid first(void) {}", "")
	n.expect("funcs()", "=> [first]")
}

func TestSourceFlags(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Mkdir("my headers", 0o755); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"my headers/a.h": "#define A 11\n", "b.h": "#define B 22\n", "c.h": "#define C 33\n"} {
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	n := newNotebook(t, `%%c f -D"T=unsigned char" -I 'my headers' -include b.h
		#include <a.h>
		#include "c.h"
		void f(T x[3]) { x[0] = A; x[1] = B; x[2] = C; }`)
	n.expectParts("f.String()", "unsigned char x[3]", "11", "22", "33")
}

func TestSourceFaults(t *testing.T) {
	n := newNotebook(t, "%%c f\nvoid f(void) {}")
	n.expectParts("%%c f\nvoid f(int x[1]) {\n  x[0] = missing;\n}", "[failed Error]", "In[2]:3:10", "x[0] = missing;")
	n.expectParts("%%c f\nvoid f(int x[1]) { x[0] = missing; }\nvoid g(void) {}", "[failed Error]", "missing")
	n.expectParts("%%c good\nvoid good(void) {}\nvoid bad(int x[1]) { x[0] = missing; }", "=> ", "bad could not be read")
	n.expectParts("%%c\nvoid f(void) {}", "%%c wants a Go name")
	n.expectParts("%%c -DN=1\nvoid f(void) {}", "%%c wants a Go name")
	n.expectParts("%%c f --fast\nvoid f(void) {}", `unknown flag "--fast"`)
	n.expectParts("%%c f -D\"N\nvoid f(void) {}", "a quote is not closed")
	n.expect("f.Funcs()", "=> [f]")
}

func TestAdviceCallsAProgramAsTheNotebookDoes(t *testing.T) {
	n := newNotebook(t, "%%c mine\nvoid columns(int n, float a[n][n]) { for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) a[i][j]++; }")
	const advice = `predict.Explain(machine.Zen4, loop.Args{"n": 2048}, %s).Remedies[0].Code`
	n.expectParts(fmt.Sprintf(advice, "mine"), "(mine, ")
	n.expectParts("halved := schedule.Apply(mine, schedule.Unroll(2, \"i\"))\n"+fmt.Sprintf(advice, "halved"), "(halved, ")
}
