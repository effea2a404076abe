package tune_test

import (
	"testing"

	"loopbook/internal/testtool"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/schedule"
	"loopbook/lib/schedule/tune"
)

func TestPredictionPrefersTilesThatFit(t *testing.T) {
	if _, err := schedule.ISL(); err != nil {
		testtool.Missing(t, err.Error())
	}
	p, err := loop.Parse(t.Context(), loop.C, "void f(int n, double A[n][n], double B[n][n]) { for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) B[j][i] = A[i][j]; }")
	if err != nil {
		t.Fatal(err)
	}
	search, err := tune.ByPrediction(t.Context(), machine.Zen4, loop.Args{"n": 20_000}, p, tune.Grid{
		X: []int{20_000, 32}, Steps: func(x, _ int) []schedule.Step { return []schedule.Step{schedule.Tile(x, "i", "j")} },
	})
	if err != nil || search.Best().X != 32 || search.Best().Cost >= search.Baseline {
		t.Error(search, err)
	}
}
