package pipeline_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"loopbook/internal/args"
	"loopbook/internal/eval"
	"loopbook/lib/internal/tree"
	"loopbook/lib/schedule/pipeline"
)

// A stage is the loops of one definition, innermost first.
type stage struct {
	name  string
	loops []string
}

// A subject is an algorithm with data for an output of w × h.
type subject struct {
	name   string
	stages []stage // consumers first
	inputs func(w, h int) map[string]any
	depth  []int // the output's further extents
}

func planes(names ...string) []stage {
	stages := make([]stage, len(names))
	for i, name := range names {
		stages[i] = stage{name, []string{"x", "y"}}
	}
	return stages
}

var subjects = []subject{
	{"blur", planes("by", "bx"), func(w, h int) map[string]any { return map[string]any{"in": filled[int32](w+20, h+20)} }, nil},
	{"unsharp", append([]stage{{"out", []string{"x", "y", "c"}}}, planes("gain", "soft", "down", "gray")...),
		func(w, h int) map[string]any { return map[string]any{"in": filled[float32](w+8, h+8, 3)} }, []int{3}},
	{"harris", planes("out", "sxx", "xx", "dy", "dx", "edge"), func(w, h int) map[string]any { return map[string]any{"in": filled[float32](w, h)} }, nil},
	{"resample", planes("out", "turned", "twice", "half", "edge"), func(w, h int) map[string]any { return map[string]any{"in": filled[uint8](w+8, h+8)} }, nil},
	{"running", slices.Concat(planes("out", "scan"), []stage{{"scan.update(0)", []string{"r.x", "r.y", "y"}}, {"scan.update(1)", []string{"r.x", "r.y", "x"}}}, planes("smooth")),
		func(w, h int) map[string]any { return map[string]any{"in": filled[int32](w, h)} }, nil},
	{"equalize", append(planes("out"), stage{"below", []string{"v"}}, stage{"below.update(0)", []string{"level"}}, stage{"count", []string{"x"}}, stage{"count.update(0)", []string{"pixel.x", "pixel.y"}}),
		func(w, h int) map[string]any { return map[string]any{"in": filled[uint8](w, h)} }, nil},
	{"matmul", append(planes("c"), stage{"c.update(0)", []string{"k", "x", "y"}}),
		func(w, h int) map[string]any {
			return map[string]any{"a": filled[float32](7, h), "b": filled[float32](w, 7)}
		}, nil},
	{"convolution", []stage{{"relu", []string{"x", "y", "c"}}, {"sum", []string{"x", "y", "c"}}, {"sum.update(0)", []string{"r.x", "r.y", "r.z", "x", "y", "c"}}},
		func(w, h int) map[string]any {
			return map[string]any{"in": filled[float32](w+10, h+10, 4), "weights": filled[float32](3, 3, 4, 5), "bias": filled[float32](5)}
		}, []int{5}},
}

func (s subject) withData(w, h int) (*pipeline.Pipeline, []int) {
	p := load(s.name)
	for name, data := range s.inputs(w, h) {
		p = must(p.With(name, data))
	}
	return p, append([]int{w, h}, s.depth...)
}

// randomStep returns a directive on a stage, and the loops that it would leave.
func randomStep(t *rapid.T, s stage, fresh string) (string, []string) {
	loops := slices.Clone(s.loops)
	i := rapid.IntRange(0, len(loops)-1).Draw(t, "loop")
	factor := rapid.IntRange(1, 7).Draw(t, "factor")
	switch verb := rapid.SampledFrom([]string{"split", "split", "reorder", "fuse", "vectorize", "parallel", "unroll"}).Draw(t, "verb"); {
	case verb == "split":
		tail := rapid.SampledFrom([]string{"auto", "guard", "shift_inwards", "round_up"}).Draw(t, "tail")
		return fmt.Sprintf("split(%s, o%s, i%[2]s, %d, %s)", loops[i], fresh, factor, tail), slices.Replace(loops, i, i+1, "i"+fresh, "o"+fresh)
	case verb == "reorder":
		loops = rapid.Permutation(loops).Draw(t, "order")
		return "reorder(" + strings.Join(loops, ", ") + ")", loops
	case verb == "fuse" && i > 0:
		return fmt.Sprintf("fuse(%s, %s, f%s)", loops[i-1], loops[i], fresh), slices.Replace(loops, i-1, i+1, "f"+fresh)
	case verb == "vectorize" && i == 0:
		return fmt.Sprintf("vectorize(%s, %d)", loops[0], factor), slices.Insert(loops, 0, loops[0]+"_in")
	default:
		return verb + "(" + loops[i] + ")", loops
	}
}

// randomSchedule keeps each random directive that the pipeline accepts.
func randomSchedule(t *rapid.T, p *pipeline.Pipeline, stages []stage) *pipeline.Pipeline {
	try := func(format string, args ...any) bool {
		q, err := p.Schedule(pipeline.Directives(fmt.Sprintf(format, args...)))
		if err == nil {
			p = q
		}
		return err == nil
	}
	var places []string
	for n, s := range stages {
		name, _, isUpdate := strings.Cut(s.name, ".")
		if n > 0 && !isUpdate {
			for range rapid.IntRange(0, 4).Draw(t, "tries") {
				try("%s.compute_at(%s)", name, rapid.SampledFrom(places).Draw(t, "compute"))
			}
			if rapid.Bool().Draw(t, "root") {
				try("%s.compute_root()", name)
			}
			if rapid.Bool().Draw(t, "slide") && !try("%s.store_at(%s)", name, rapid.SampledFrom(places).Draw(t, "store")) {
				try("%s.store_root()", name)
			}
		}
		for step := range rapid.IntRange(0, 4).Draw(t, "steps") {
			if directive, loops := randomStep(t, s, fmt.Sprint(step)); try("%s.%s", s.name, directive) {
				s.loops = loops
			}
		}
		for _, loop := range s.loops {
			places = append(places, name+", "+loop)
		}
	}
	return p
}

func isSlow(nest *pipeline.Nest) bool {
	return slices.ContainsFunc(nest.Funcs, func(u pipeline.Usage) bool { return u.Operations > 3e6 })
}

func TestSchedulesKeepResults(t *testing.T) {
	for _, s := range subjects {
		t.Run(s.name, rapid.MakeCheck(func(t *rapid.T) {
			p, size := s.withData(rapid.IntRange(1, 14).Draw(t, "w"), rapid.IntRange(1, 11).Draw(t, "h"))
			q := randomSchedule(t, p, s.stages)
			nest, err := q.Lower(t.Context(), size...)
			if err != nil && (strings.Contains(err.Error(), "in place of round_up") || strings.Contains(err.Error(), "can be unrolled")) {
				t.Skip("refused for this size")
			} else if err != nil {
				t.Fatalf("%v\n%v", q.Directives(), err)
			}
			if isSlow(nest) {
				t.Skip("too slow to run")
			}
			got, err := q.Realize(t.Context(), size...)
			if err != nil || !reflect.DeepEqual(got, must(p.Realize(t.Context(), size...))) {
				t.Fatalf("the result differs (%v) at %v under\n%v\n%v", err, size, q.Directives(), nest)
			}
			program := tree.Of(nest.Program)
			run := must(eval.Run(t.Context(), program, must(args.Bind(program, nest.Args, args.Options{})), eval.Options{}))
			for _, usage := range nest.Funcs {
				if run.Stores[usage.Name] != usage.Stores {
					t.Fatalf("%s makes %d stores, but %d were counted, under\n%v\n%v", usage.Name, run.Stores[usage.Name], usage.Stores, q.Directives(), nest)
				}
			}
		}))
	}
}

func TestRoundedUpWindowKeepsItsRows(t *testing.T) {
	p := must(pipeline.Define("f(x, y) = 10*x + y*y; g(x, y) = f(x, y+1) - f(x, y-2)"))
	q := must(p.Schedule("f.store_root().compute_at(g, y).split(y, yo, yi, 2, round_up)"))
	if got, want := must(q.Realize(t.Context(), 2, 5)), must(p.Realize(t.Context(), 2, 5)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got.Data, want.Data)
	}
}
