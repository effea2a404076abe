package pipeline_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"loopbook/internal/args"
	"loopbook/internal/native"
	"loopbook/internal/testtool"
	"loopbook/lib/internal/tree"
	"loopbook/lib/machine"
	"loopbook/lib/schedule/pipeline"
)

const benchWidth, benchHeight = 2048, 1536

type candidate struct {
	name     string
	schedule pipeline.Directives
}

// manual holds the schedules that testdata/halide_peer.cpp has too.
var manual = []candidate{
	{"blur/root", "by.vectorize(x, 8); bx.compute_root().vectorize(x, 8)"},
	{"blur/tiled", "by.tile(x, y, xo, yo, xi, yi, 256, 32).vectorize(xi, 8); bx.compute_at(by, xo).vectorize(x, 8)"},
	{"blur/sliding", "by.vectorize(x, 8); bx.store_root().compute_at(by, y).vectorize(x, 8)"},
	{"unsharp/tiled", `out.tile(x, y, xo, yo, xi, yi, 256, 32).reorder(xi, yi, c, xo, yo).vectorize(xi, 8)
		gray.compute_at(out, xo).vectorize(x, 8); down.compute_at(out, xo).vectorize(x, 8); gain.compute_at(out, xo).vectorize(x, 8)`},
	{"unsharp/sliding", `out.reorder(x, c, y).vectorize(x, 8); gray.store_root()
		gray.compute_at(out, y).vectorize(x, 8); down.compute_at(out, y).vectorize(x, 8); gain.compute_at(out, y).vectorize(x, 8)`},
}

// rivals are further schedules by hand, for the automatic scheduler to be measured against.
var rivals = []candidate{
	{"blur/sliding-wide", "by.vectorize(x); bx.store_root().compute_at(by, y).vectorize(x)"},
	{"unsharp/sliding-wide", `out.reorder(x, c, y).vectorize(x); gray.store_root()
		gray.compute_at(out, y).vectorize(x); down.compute_at(out, y).vectorize(x); gain.compute_at(out, y).vectorize(x)`},
	{"harris/sliding", `out.vectorize(x)
		dx.store_root().compute_at(out, y).vectorize(x); dy.store_root().compute_at(out, y).vectorize(x)`},
	{"equalize/plain", "out.compute_root()"},
	{"equalize/vectors", "out.vectorize(x, 16)"},
	{"matmul/registers", "c.vectorize(x); c.update().tile(x, y, xi, yi, 64, 4).reorder(xi, yi, k, y, x).vectorize(xi).unroll(yi)"},
	{"matmul/jammed", `c.vectorize(x)
		c.update().split(y, y, yi, 4).split(k, k, ki, 4).split(k, ko, k, 32).reorder(ki, yi, x, k, y, ko).vectorize(x).unroll(ki).unroll(yi)`},
	{"convolution/registers", `relu.tile(x, c, xi, ci, 16, 8).reorder(xi, ci, x, c, y).vectorize(xi)
		sum.compute_at(relu, x).vectorize(x).unroll(c); sum.update().reorder(x, c, y, r.x, r.y, r.z).vectorize(x).unroll(c)`},
}

func benchSubject(name string) (*pipeline.Pipeline, []int) {
	switch algorithm, _, _ := strings.Cut(name, "/"); algorithm {
	case "unsharp":
		return load(algorithm), []int{benchWidth, benchHeight, 3}
	case "matmul":
		return load(algorithm), []int{1024, 1024}
	case "convolution":
		wide := strings.NewReplacer("4", "32", "5", "32").Replace(string(must(os.ReadFile("testdata/convolution.txt"))))
		return must(pipeline.Define(pipeline.Definition(wide))), []int{128, 128, 32}
	default:
		return load(algorithm), []int{benchWidth, benchHeight}
	}
}

// timer compiles a pipeline, and returns a function that gives its least CPU time on one thread.
func timer(b *testing.B, p *pipeline.Pipeline, size []int) func() float64 {
	program := tree.Of(must(p.Program(b.Context(), size...)))
	flags := slices.Concat(native.DefaultFlags, []string{"-include", must(filepath.Abs("testdata/cpu_clock.h"))})
	binary := must(native.Build(b.Context(), program, testtool.Find(b, "gcc"), flags))
	b.Cleanup(binary.Close)
	arguments := must(args.Bind(program, nil, args.Options{Random: true}))
	return func() float64 { return slices.Min(must(binary.Run(b.Context(), arguments, 1, time.Second/3)).Seconds) }
}

// race reports the least times of two contenders, run in turn, and their ratio.
func race(b *testing.B, ours, theirs func() float64, theirName string) {
	least := [2]float64{math.Inf(1), math.Inf(1)}
	for b.Loop() {
		least = [2]float64{min(least[0], ours()), min(least[1], theirs())}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*least[0], "ms")
	b.ReportMetric(1000*least[1], theirName+"-ms")
	b.ReportMetric(least[0]/least[1], "ratio")
}

func buildHalidePeer(b *testing.B) string {
	const headers = "/usr/include/halide14"
	if _, err := os.Stat(headers); err != nil {
		b.Skip("needs Debian's libhalide14-0-dev")
	}
	peer := filepath.Join(b.TempDir(), "halide_peer")
	build := exec.CommandContext(b.Context(), testtool.Find(b, "g++"), "-std=c++17", "-I"+headers, "testdata/halide_peer.cpp", "-lHalide14", "-o", peer)
	if output, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	return peer
}

func BenchmarkAgainstHalide(b *testing.B) {
	peer := buildHalidePeer(b)
	for _, c := range manual {
		b.Run(c.name, func(b *testing.B) {
			p, size := benchSubject(c.name)
			race(b, timer(b, must(p.Schedule(c.schedule)), size), func() float64 {
				output := must(exec.CommandContext(b.Context(), peer, c.name, fmt.Sprint(benchWidth), fmt.Sprint(benchHeight)).Output())
				return must(strconv.ParseFloat(strings.TrimSpace(string(output)), 64))
			}, "halide")
		})
	}
}

func BenchmarkAutomaticAgainstManual(b *testing.B) {
	oneCore := machine.Host().Clone()
	oneCore.Cores = 1
	for i := range oneCore.Caches {
		oneCore.Caches[i].SharedBy = 1
	}
	for _, algorithm := range []string{"blur", "unsharp", "harris", "equalize", "matmul", "convolution"} {
		b.Run(algorithm, func(b *testing.B) {
			p, size := benchSubject(algorithm)
			var timers []func() float64
			for _, c := range slices.Concat(manual, rivals) {
				if strings.HasPrefix(c.name, algorithm) {
					timers = append(timers, timer(b, must(p.Schedule(c.schedule)), size))
				}
			}
			automatic := must(must(p.For(oneCore)).AutoSchedule(b.Context(), size...))
			b.Log("\n", automatic.Directives())
			race(b, timer(b, automatic, size), func() float64 {
				least := math.Inf(1)
				for _, run := range timers {
					least = min(least, run())
				}
				return least
			}, "manual")
		})
	}
}

func BenchmarkAutoSchedule(b *testing.B) {
	p, size := benchSubject("harris")
	for b.Loop() {
		must(p.AutoSchedule(context.Background(), size...))
	}
}
