package pipeline_test

import (
	"fmt"
	"strings"
	"testing"

	"loopbook/internal/testtool"
	"loopbook/lib/loop"
	"loopbook/lib/schedule/gpu"
	"loopbook/lib/schedule/pipeline"
)

func TestHalidesDirectivesPaste(t *testing.T) {
	ctx := t.Context()
	p := must(pipeline.Define("in := input(int32, x, y)\na(x, y) = in(x, y) * y\nb(x, y) = a(x, y) + a(x, y+1)"))
	plain := must(p.Program(ctx, 64, 21))
	for text, want := range map[pipeline.Directives]string{
		"a.compute_at(b, Var::outermost());":                          "a[22][64]",
		"b.vectorize(x, natural_vector_size<int>());":                 "simdlen(",
		"b.vectorize(x, get_target().natural_vector_size<float>());":  "simdlen(",
		`Var xo("xo"), xi; b.split(x, xo, xi, 4).reorder({xo, xi});`:  "xo",
		"a.compute_inline();":                                         "in[y + 1][x]",
		"b.bound(x, 0, 64);":                                          "x < 64",
		"b.split(y, yo, yi, 4, TailStrategy::Predicate);":             "yi",
		"a.compute_root().reorder_storage(y, x);":                     "a[64][22]",
		"a.store_root().compute_at(b, y).fold_storage(y, 4);":         "a[4][64]",
		"a.compute_at(b, y).store_in(Halide::MemoryType::Stack);":     "int a[2][64]",
		"a.compute_at(b, y).store_in(MemoryType::Heap);":              "malloc",
		"b.gpu_tile(x, y, xi, yi, 8, 8);":                             "__global__",
		"a.compute_root().gpu_tile(x, xi, 32); b.gpu_tile(x, xi, 64)": "__global__",
	} {
		scheduled, err := p.Schedule(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		program := must(must(p.Schedule(scheduled.Directives())).Program(ctx, 64, 21))
		if err := must(loop.Verify(ctx, nil, plain, program)).Within(0); err != nil || !strings.Contains(program.String(), want) {
			t.Errorf("%s: %v, or no %q in\n%v", text, err, want, program)
		}
	}
	tiled := must(must(p.Schedule("b.gpu_tile(x, y, xo, yo, xi, yi, 16, 4)")).Program(ctx, 64, 21))
	if block := must(gpu.PlanOf(tiled)).Kernels[0].Block; block != [2]int{16, 4} {
		t.Errorf("the block is %v", block)
	}
	for text, want := range map[pipeline.Directives]string{
		"b.bound(x, 0, 32)": "b.bound(x, 0, 64)",
		"a.store_root().compute_at(b, y).fold_storage(y, 1)": "2 values of that are in use",
		"b.reorder_storage(y, x)":                            "is the output",
		"b.gpu_tile(x, xi, 8); a.compute_at(b, x)":           "a.compute_root()",
	} {
		scheduled, err := p.Schedule(text)
		if err == nil {
			_, err = scheduled.Lower(ctx, 64, 21)
		}
		wantError(t, err, want)
	}
}

func TestAProducerIsComputedInEachStageThatReadsIt(t *testing.T) {
	p := must(pipeline.Define(`in := input(int32, x, y)
		deep(x, y) = in(x, y) + 1
		ramp(x, y) = 3 * deep(x, y) + deep(x+1, y)
		late(x, y) = in(x, y) - y
		total(x, y) = ramp(x, y) + 1
		total(x, y) += 2 * ramp(x+1, y) + late(x, y)`))
	plain := must(p.Program(t.Context(), 9, 5))
	for text, stores := range map[pipeline.Directives]int64{
		"ramp.compute_at(total, x)": 2 * 45,
		"ramp.compute_at(total, y); deep.compute_at(total, y); late.compute_at(total, y)": 2 * 45,
		"ramp.compute_at(total, y); deep.compute_at(ramp, x); late.compute_at(total, x)":  2 * 45,
	} {
		nest := must(must(p.Schedule(text)).Lower(t.Context(), 9, 5))
		if err := must(loop.Verify(t.Context(), nil, plain, nest.Program)).Within(0); err != nil || must(nest.Func("ramp")).Stores != stores {
			t.Errorf("%s: %v\n%v", text, err, nest)
		}
	}
	_, err := p.Schedule("ramp.store_root().compute_at(total, x)")
	wantError(t, err, "in several stages")
}

func TestRoundTakesHalvesToEven(t *testing.T) {
	p := must(must(pipeline.Define("in := input(float32, x)\nf(x) = round(in(x))")).With("in", []float32{0.5, 1.5, 2.5, -2.5}))
	if got := fmt.Sprint(must(p.Realize(t.Context(), 4)).Data); got != "[0 2 2 -2]" {
		t.Errorf("got %s", got)
	}
}

func TestInlineReductions(t *testing.T) {
	p := must(pipeline.Define("in := input(float32, x)\nr := rdom(0, 3)\nf(x) = sum(in(x+r)) + 100*maximum(-in(x+r)) + product(in(r))"))
	if got := fmt.Sprint(must(must(p.With("in", []float32{1, 2, 3, 4})).Realize(t.Context(), 2)).Data); got != "[-88 -185]" {
		t.Errorf("got %s", got)
	}
}

func TestReductionsRunInParallelOnRequest(t *testing.T) {
	ctx, compiler := t.Context(), loop.Compiler{Command: testtool.Find(t, "gcc"), Threads: 3}
	rows := must(pipeline.Define("in := input(float32, 100, 7, 5)\nr := rdom(0, 100, 0, 7)\nf(x) = sum(in(r.x, r.y, x) * in(r.x, r.y, x))"))
	const both = "f_sum.update().vectorize(r.x, 8).parallel(r.y)"
	_, err := rows.Schedule(both)
	wantError(t, err, "f_sum.update(0).reassociate()")
	histogram := must(pipeline.Define("in := input(uint8, 90, 50)\nr := rdom(0, 90, 0, 50)\nf(x) = 0\nf(in(r.x, r.y)) += 1"))
	for _, test := range []struct {
		plain, scheduled *pipeline.Pipeline
		size             int
	}{
		{rows, must(must(rows.Reassociate()).Schedule(both)), 5},
		{rows, must(must(rows.Reassociate()).AutoSchedule(ctx, 5)), 5},
		{histogram, must(histogram.Schedule("f.update().parallel(r.y)")), 256},
	} {
		program := must(test.scheduled.Program(ctx, test.size))
		if err := must(compiler.Verify(ctx, nil, must(test.plain.Program(ctx, test.size)), program)).Within(1e-5); err != nil || !strings.Contains(program.String(), "reduction(+:") {
			t.Errorf("%v\n%v", err, program)
		}
	}
}
