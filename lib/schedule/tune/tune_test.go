package tune_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"loopbook/internal/testtool"
	"loopbook/lib/cachesim"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/schedule"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/tune"
)

const gemmSource = `void gemm(int n, double A[n][n], double B[n][n], double C[n][n]) {
  for (int i = 0; i < n; i++) for (int k = 0; k < n; k++) for (int j = 0; j < n; j++) C[i][j] += A[i][k] * B[k][j];
}`

var small = machine.Machine{Name: "small", Caches: []machine.Cache{
	{Size: 8 * machine.KiB, Line: 64, Ways: machine.FullyAssociative},
	{Size: 256 * machine.KiB, Line: 64, Ways: 8, SharedBy: 2},
}, Cores: 2}

func gemm(t *testing.T) *loop.Program {
	t.Helper()
	if _, err := isl.Load(); err != nil {
		testtool.Missing(t, err.Error())
	}
	p, err := loop.Parse(t.Context(), loop.C, gemmSource)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func cubes(size int) []schedule.Step { return []schedule.Step{schedule.Tile(size, "i", "k", "j")} }

func panels(j, k int) []schedule.Step {
	return []schedule.Step{schedule.TileSizes([]int{256, k, j}, "i", "k", "j")}
}

func TestByCapacityFollowsTheFormula(t *testing.T) {
	p := gemm(t)
	fits, err := tune.ByCapacity(t.Context(), small, loop.Args{"n": 1000}, p, cubes)
	if err != nil {
		t.Fatal(err)
	}
	for i, capacity := range []float64{8 << 10, 128 << 10} {
		if want := int(math.Sqrt(capacity/(3*8))) / 8 * 8; fits[i].Size != want || fits[i].Bytes != int64(3*8*want*want) || fits[i].Whole {
			t.Errorf("got %+v, want the size %d", fits[i], want)
		}
	}
	tiny := machine.Machine{Caches: []machine.Cache{{Size: 128, Line: 64, Ways: 1}, {Size: 1024, Line: 64, Ways: 1}, {Size: machine.MiB, Line: 64, Ways: 1}}}
	fits, err = tune.ByCapacity(t.Context(), tiny, loop.Args{"n": 100}, p, cubes)
	if err != nil || fits[0].Size != 0 || fits[1].Size < 1 || fits[1].Size > 5 || !fits[2].Whole || fits[2].Size < 100 {
		t.Errorf("got %+v, %v", []tune.Fit(fits), err)
	}
}

func TestByMissesRanksWhatTheSimulatorCounts(t *testing.T) {
	p, args := gemm(t), loop.Args{"n": 64}
	search, err := tune.ByMisses(t.Context(), small, "L1", args, p, tune.Grid{X: []int{0, 8, 32}, Y: []int{16, 64}, Steps: panels})
	if err != nil {
		t.Fatal(err)
	}
	cells := search.Plot().Cells
	for i, trial := range search.Trials[:4] {
		tiled, _ := schedule.Apply(t.Context(), p, panels(trial.X, trial.Y)...)
		result, err := cachesim.Run(t.Context(), small, args, tiled, cachesim.Plain())
		if err != nil || float64(result.Levels[0].Misses()) != trial.Cost || i > 0 && trial.Cost < search.Trials[i-1].Cost {
			t.Errorf("trial %d is %+v: %v\n%v", i, trial, err, result)
		}
		if cell := cells[trial.Y/64][1+trial.X/32]; cell != trial.Cost {
			t.Errorf("the map has %v for %+v", cell, trial)
		}
	}
	// A 64 by 32 panel of B is twice the cache, so it is no better than no tiles.
	if best, worst := search.Best(), search.Trials[3]; best.Cost > search.Baseline/4 || worst.X != 32 || worst.Y != 64 {
		t.Errorf("%v", search)
	}
	if search.Trials[4].Refusal == nil || !math.IsNaN(cells[0][0]) || !strings.Contains(search.String(), "2 of 6 refused") {
		t.Errorf("a size of 0 is not shown as refused:\n%v", search)
	}
}

func TestByTimeRefusesOtherResults(t *testing.T) {
	testtool.Find(t, "gcc")
	p, compiler := gemm(t), loop.Compiler{Command: "gcc", Flags: []string{"-O0"}}
	grid := tune.Grid{X: []int{4}, Steps: func(size, _ int) []schedule.Step { return cubes(size) }}
	search, err := tune.ByTime(t.Context(), compiler, loop.Args{"n": 20}, p, grid)
	if err != nil || search.Best().X != 4 || search.Best().Cost <= 0 || search.Baseline <= 0 || !strings.Contains(search.Method, "measured") {
		t.Fatalf("%v, %v", search, err)
	}
	// The process's number is another in each program, so no two agree.
	unrepeatable, err := loop.Parse(t.Context(), loop.C, "int getpid(void);\n"+strings.Replace(gemmSource, "{", "{ A[0][0] = getpid();", 1))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := tune.ByTime(t.Context(), compiler, loop.Args{"n": 20}, unrepeatable, grid); err == nil || !strings.Contains(err.Error(), "differs") {
		t.Errorf("got %v", err)
	}
}

func TestBadInput(t *testing.T) {
	p, args, ctx := gemm(t), loop.Args{"n": 16}, t.Context()
	misses := func(level string, p *loop.Program, grid tune.Grid) error {
		_, err := tune.ByMisses(ctx, small, level, args, p, grid)
		return err
	}
	capacity := func(m machine.Machine, args loop.Args, steps func(int) []schedule.Step) error {
		_, err := tune.ByCapacity(ctx, m, args, p, steps)
		return err
	}
	one := tune.Grid{X: []int{4}, Y: []int{4}, Steps: panels}
	for want, err := range map[string]error{
		`no level "L9"`:        misses("L9", p, one),
		"program is nil":       misses("L1", nil, one),
		"needs sizes":          misses("L1", p, tune.Grid{}),
		"more than 1024 pairs": misses("L1", p, tune.Grid{X: make([]int, 40), Y: make([]int, 40), Steps: panels}),
		"at x = -1, y = 0":     misses("L1", p, tune.Grid{X: []int{-1}, Y: []int{0}, Steps: panels}),
		"give a function":      capacity(small, args, nil),
		"has no tiles":         capacity(small, args, func(int) []schedule.Step { return nil }),
		"argument n":           capacity(small, nil, cubes),
		"do not run":           capacity(small, loop.Args{"n": 0}, cubes),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	stopped, stop := context.WithCancel(ctx)
	stop()
	if _, err := tune.ByMisses(stopped, small, "L1", args, p, one); !errors.Is(err, context.Canceled) {
		t.Errorf("after an interruption: %v", err)
	}
}
