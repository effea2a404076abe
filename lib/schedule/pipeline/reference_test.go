package pipeline_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"loopbook/internal/args"
	"loopbook/internal/native"
	"loopbook/internal/testtool"
	"loopbook/lib/internal/tree"
	"loopbook/lib/schedule/pipeline"
)

type grid func(coordinates ...int) float64

// gridOf reads a buffer with its edges repeated.
func gridOf(data any) grid {
	buffer := data.(pipeline.Buffer)
	return func(coordinates ...int) float64 {
		for i, c := range coordinates {
			coordinates[i] = min(max(c, 0), buffer.Extents[i]-1)
		}
		return must(buffer.At(coordinates...))
	}
}

// sumOver adds f over a box from (0, 0).
func sumOver(w, h int, f func(i, j int) float64) float64 {
	sum := 0.0
	for i := range w * h {
		sum += f(i%w, i/w)
	}
	return sum
}

const testWidth, testHeight = 13, 9

// references computes one point of each algorithm in plain Go.
var references = map[string]func(in map[string]any, x, y, c int) float64{
	"unsharp": func(data map[string]any, x, y, c int) float64 {
		in, weights := gridOf(data["in"]), []float64{1, 4, 6, 4, 1}
		gray := func(x, y int) float64 { return 0.299*in(x, y, 0) + 0.587*in(x, y, 1) + 0.114*in(x, y, 2) }
		soft := sumOver(5, 5, func(i, j int) float64 { return weights[i] * weights[j] * gray(x+i-2, y+j-2) / 256 })
		return (2 - soft/gray(x, y)) * in(x, y, c)
	},
	"harris": func(data map[string]any, x, y, _ int) float64 {
		in, weights := gridOf(data["in"]), []float64{1, 2, 1}
		dx := func(x, y int) float64 {
			return sumOver(3, 3, func(i, j int) float64 { return float64(i-1) * weights[j] * in(x+i-1, y+j-1) })
		}
		dy := func(x, y int) float64 {
			return sumOver(3, 3, func(i, j int) float64 { return float64(j-1) * weights[i] * in(x+i-1, y+j-1) })
		}
		moment := func(f, g func(x, y int) float64) float64 {
			return sumOver(3, 3, func(i, j int) float64 { return f(x+i-1, y+j-1) * g(x+i-1, y+j-1) })
		}
		xx, yy, xy := moment(dx, dx), moment(dy, dy), moment(dx, dy)
		return xx*yy - xy*xy - 0.04*(xx+yy)*(xx+yy)
	},
	"equalize": func(data map[string]any, x, y, _ int) float64 {
		in := data["in"].(pipeline.Buffer)
		darker := slices.DeleteFunc(in.Floats(), func(value float64) bool { return value > must(in.At(x, y)) })
		return float64(len(darker) * 255 / (testWidth * testHeight))
	},
	"matmul": func(data map[string]any, x, y, _ int) float64 {
		return sumOver(7, 1, func(k, _ int) float64 { return gridOf(data["a"])(k, y) * gridOf(data["b"])(x, k) })
	},
	"convolution": func(data map[string]any, x, y, c int) float64 {
		return gridOf(data["bias"])(c) + sumOver(9, 4, func(tap, z int) float64 {
			return gridOf(data["weights"])(tap%3, tap/3, z, c) * gridOf(data["in"])(x+tap%3, y+tap/3, z)
		})
	},
}

func TestAlgorithmsMatchPlainGo(t *testing.T) {
	for _, s := range subjects {
		reference := references[s.name]
		if reference == nil {
			continue
		}
		p, size := s.withData(testWidth, testHeight)
		data, got := s.inputs(testWidth, testHeight), must(p.Realize(t.Context(), size...)).Floats()
		tolerance := 1e-5 * slices.Max(got) // for float32
		for i, value := range got {
			if want := reference(data, i%testWidth, i/testWidth%testHeight, i/testWidth/testHeight); math.Abs(value-want) > tolerance {
				t.Fatalf("%s: element %d is %v, want %v", s.name, i, value, want)
			}
		}
	}
}

func compiled(t *testing.T, p *pipeline.Pipeline, size ...int) any {
	nest := must(p.Lower(t.Context(), size...))
	program := tree.Of(nest.Program)
	binary := must(native.Build(t.Context(), program, testtool.Find(t, "gcc"), []string{"-O1", "-ffp-contract=off"}))
	defer binary.Close()
	arguments := must(binary.Run(t.Context(), must(args.Bind(program, nest.Args, args.Options{})), 2, 0)).Args
	return arguments[len(arguments)-1].Slice()
}

// The schedule is chosen for a large output, so that it tiles and uses threads, and is run on a small one.
func TestAutomaticSchedulesCompile(t *testing.T) {
	target := small.Clone()
	target.Cores = 4
	for _, s := range subjects {
		t.Run(s.name, func(t *testing.T) {
			large, size := s.withData(600, 400)
			directives := must(must(large.For(target)).AutoSchedule(t.Context(), size...)).Directives()
			p, size := s.withData(70, 37)
			if got := compiled(t, must(p.Schedule(directives)), size...); !reflect.DeepEqual(got, must(p.Realize(t.Context(), size...)).Data) {
				t.Errorf("the compiled result differs under\n%v", directives)
			}
		})
	}
}

func TestLargeBuffers(t *testing.T) {
	p := must(pipeline.Define("f(x, y) = x ^ y; double(x, y) = f(x, y) + f(x+1, y); out(x, y) = double(x, y+1)"))
	want := must(p.Realize(t.Context(), 40_000, 3))
	q := must(p.Schedule("f.compute_root(); out.parallel(y); double.compute_at(out, y)"))
	if !reflect.DeepEqual(compiled(t, q, 40_000, 3), want.Data) || !reflect.DeepEqual(must(q.Realize(t.Context(), 40_000, 3)), want) {
		t.Error("static and heap buffers change the result")
	}
}

func TestArithmetic(t *testing.T) {
	for expression, want := range map[string][]float64{
		"v / 3":                           {-3, -1, 0, 66},
		"v / 4":                           {-2, -1, 0, 50},
		"v % 3":                           {2, 2, 0, 2},
		"v / -3":                          {3, 1, 0, -66},
		"v % -3":                          {2, 2, 0, 2},
		"-7/-2*10 + -7%-2":                {41, 41, 41, 41},
		"7 / v":                           {-1, -7, 0, 0},
		"7 % v":                           {0, 0, 0, 7},
		"uint8(v) + 100":                  {93, 99, 100, 44},
		"uint16(v) * uint16(v)":           {49, 1, 0, 40000},
		"int8(v) + uint16(1)":             {-6, 0, 1, -55},
		"abs(v) << 1":                     {14, 2, 0, 400},
		"v * 0.5":                         {-3.5, -0.5, 0, 100},
		"clamp(v, -2, 9)":                 {-2, -1, 0, 9},
		"select(!(v < 0) && x < 3, 1, 2)": {2, 2, 1, 2},
		"(x - 2) / 2 + -7/2":              {-5, -5, -4, -4},
	} {
		p := must(pipeline.Define("in := input(int32, x)", pipeline.Definition("f(x) = "+strings.ReplaceAll(expression, "v", "in(x)")+" + uint8(0*in(x))")))
		if got := must(must(p.With("in", []int{-7, -1, 0, 200})).Realize(t.Context(), 4)).Floats(); !slices.Equal(got, want) {
			t.Errorf("%s gives %v, want %v", expression, got, want)
		}
	}
}

func TestDefaultTailSuitsAnySize(t *testing.T) {
	p := must(load("blur").With("in", filled[int32](22, 22)))
	for _, tail := range []pipeline.Directives{"", ", shift_inwards"} {
		tiled := must(p.Schedule("by.tile(x, y, xi, yi, 32, 32" + tail + "); bx.compute_at(by, x)"))
		if !reflect.DeepEqual(must(tiled.Realize(t.Context(), 20, 20)), must(p.Realize(t.Context(), 20, 20))) {
			t.Errorf("tiles larger than the image change it, with the tail %q", tail)
		}
	}
}

func TestNamesThatCReserves(t *testing.T) {
	p := must(pipeline.Define("double := input(float32, x); double_ := input(float32, x); NAN(x) = double(x) - double_(x); sqrtf(x) = sqrt(NAN(x)); NAN.compute_root()"))
	p = must(must(p.With("double", []float32{9, 25})).With("double_", []float32{5, 16}))
	for _, got := range []any{must(p.Realize(t.Context(), 2)).Data, compiled(t, p, 2)} {
		if !reflect.DeepEqual(got, []float32{2, 3}) {
			t.Errorf("got %v, want [2 3]", got)
		}
	}
}
