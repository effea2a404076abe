package cachesim_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"loopbook/lib/cachesim"
	"loopbook/lib/cachesim/internal/synthetic"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
)

func TestEvictionsAndSetPressureAddUpToTheMisses(t *testing.T) {
	r := walkColumns(t, 32)
	evictions, total := orFail(r.Evictions(t.Context(), "L1"))(t), int64(0)
	for _, pair := range evictions.Pairs {
		total += pair.Count
	}
	expectEqual(t, "the worst pair", evictions.Pairs[0].By+" evicts "+evictions.Pairs[0].Victim, "A evicts A")
	expectEqual(t, "evictions, once the 64 lines are full", total, r.Levels[0].Misses()-64)

	heat := orFail(r.SetPressure(t.Context(), "L1"))(t)
	var misses float64
	var hotAtFirst []int
	for set, row := range heat.Cells {
		for _, count := range row {
			misses += count
		}
		if row[0] > 0 {
			hotAtFirst = append(hotAtFirst, set)
		}
	}
	expectEqual(t, "misses in the map", int64(misses), r.Levels[0].Misses())
	expectEqual(t, "the first column's sets", hotAtFirst, []int{0, 4, 8, 12, 16, 20, 24, 28})
}

func TestAddressesFollowTheProgram(t *testing.T) {
	plot := orFail(walkColumns(t, 2).Addresses(t.Context()))(t)
	const a = 0x10000000
	expectEqual(t, "A's times", plot.Series[0].X, []float64{0, 1, 3, 4})
	expectEqual(t, "A's addresses", plot.Series[0].Y, []float64{a, a + 16, a + 8, a + 24})
}

func TestReuseGivesTheMissesOfEveryFullyAssociativeCache(t *testing.T) {
	path := saveTrace(t, synthetic.Text(synthetic.Reference["straddle"], "xdin"))
	reuse := orFail(orFail(cachesim.RunTrace(t.Context(), teaching, path))(t).Reuse(t.Context()))(t)
	curve := cachesim.CurveOf(reuse).Series[0]
	for _, lines := range []int{1, 8, 512, 4096} {
		m := machine.Machine{Caches: []machine.Cache{{Size: 64 * lines, Line: 64, Ways: machine.FullyAssociative}}}
		l1 := orFail(cachesim.RunTrace(t.Context(), m, path))(t).Levels[0]
		expectEqual(t, "misses", reuse.Misses(64*lines), l1.Misses())
		expectEqual(t, "the curve", curve.Y[slices.Index(curve.X, float64(64*lines))], l1.MissRate())
	}
}

func TestASecondPassNeedsTheSameTrace(t *testing.T) {
	_, err := orFail(cachesim.RunReader(t.Context(), teaching, strings.NewReader("0 0\n")))(t).Reuse(t.Context())
	expectError(t, err, "a stream can be read only once")
	path := saveTrace(t, "0 0\n")
	r := orFail(cachesim.RunTrace(t.Context(), teaching, path))(t)
	if err := os.WriteFile(path, []byte("0 0\n0 40\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err = r.Reuse(t.Context())
	expectError(t, err, "has changed since it was simulated")
}

func TestPaddingAdviceCanBeFollowed(t *testing.T) {
	advice := orFail(walkColumns(t, 32).Padding(t.Context()))(t)
	expectEqual(t, "changes", advice.Changes, []cachesim.LayoutChange{{Array: "A", Pad: 8}})
	followed := walkColumns(t, 32, cachesim.Pad("A", 8), cachesim.Classify())
	expectEqual(t, "the promised counts", advice.After.Levels, followed.Levels)
	if l1 := followed.Levels[0]; l1.Misses() > 150 {
		t.Errorf("%d misses are left", l1.Misses())
	}
	if again := orFail(followed.Padding(t.Context()))(t); len(again.Changes) > 0 || !strings.Contains(again.String(), "little to gain") {
		t.Errorf("advice without conflicts:\n%v", again)
	}
}

func TestRoofline(t *testing.T) {
	scale := cProgram(t, `void scale(double A[4096], double B[4096]) { for (int i = 0; i < 4096; i++) B[i] = 2 * A[i] + 1; }`)
	roof := orFail(orFail(cachesim.Run(t.Context(), teaching, nil, scale, cachesim.Flush()))(t).Roofline())(t)
	const array = 8 * 4096
	expectEqual(t, "the roofline", roof, &cachesim.Roofline{
		Name: "scale", Flops: 2 * 4096, Peak: 2e9, Bound: "memory", Seconds: 3 * array / 4e9,
		Levels: []cachesim.RooflineLevel{{"L1", 2 * array, 64e9}, {"L2", 3 * array, 16e9}, {"memory", 3 * array, 4e9}},
	})
	_, err := orFail(cachesim.Run(t.Context(), orFail(machine.Parse(twoLevels))(t), nil, scale))(t).Roofline()
	expectError(t, err, "needs the machine's clock")
}

func TestCompareAndSweepKeepTheirOrder(t *testing.T) {
	walk, args := cProgram(t, columnWalk), loop.Args{"n": 32}
	byPadding := orFail(cachesim.Sweep(t.Context(), "padding", []int{32, 8, 0}, func(pad int) (cachesim.Case, error) {
		return cachesim.Case{Machine: teaching, Args: args, Program: walk, Options: []cachesim.Option{cachesim.Pad("A", pad)}}, nil
	}))(t)
	for i, pad := range byPadding.Values {
		expectEqual(t, "a sweep's result", byPadding.Results[i].Levels, walkColumns(t, 32, cachesim.Pad("A", pad)).Levels)
	}
	expectEqual(t, "the best padding", orFail(byPadding.Best("L1"))(t), 8)
	_, err := cachesim.Sweep(t.Context(), "n", []int{4, -1}, func(n int) (cachesim.Case, error) {
		return cachesim.Case{Machine: teaching, Args: loop.Args{"n": n}, Program: walk}, nil
	})
	expectError(t, err, "at n = -1")

	machines := orFail(cachesim.CompareMachines(t.Context(), args, walk, teaching, machine.Zen4))(t)
	expectEqual(t, "labels", machines.Labels, []string{"teaching", "zen4"})
	if text := machines.String(); !strings.Contains(text, "zen4: L1 8× fewer misses, L2 the same.") {
		t.Error(text)
	}
	expectEqual(t, "labels", orFail(cachesim.Compare(t.Context(), teaching, args, walk, walk))(t).Labels, []string{"walk", "walk #2"})
}

func TestPaddingTriesBeforeItSaysNo(t *testing.T) {
	for _, test := range []struct {
		source string
		given  loop.Args
		want   string
	}{
		{"void f(int n, int ld, float *a, float *s) { for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) s[0] += a[i * ld + j]; }",
			loop.Args{"n": 256, "ld": 256}, `loop.Args{"ld": 272}`},
		{"void f(int n, float *a, float *s) { for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) s[0] += a[i * n + j]; }",
			loop.Args{"n": 256}, "a[i * ld + j]"},
		{"int c[512][512]; void f(void) { for (int i = 0; i < 512; i++) for (int j = 0; j < 512; j++) { int t = c[i][j]; c[i][j] = c[j][i]; c[j][i] = t; } }",
			nil, `cachesim.Pad("c", `},
	} {
		r := orFail(cachesim.Run(t.Context(), machine.Zen4, test.given, cProgram(t, test.source)))(t)
		if advice := orFail(r.Padding(t.Context()))(t).String(); !strings.Contains(advice, test.want) {
			t.Errorf("%s: the advice lacks %s:\n%s", test.source, test.want, advice)
		}
	}
}

func TestASweepGoesByMissesAndProgramsTakeTheirOwnArguments(t *testing.T) {
	// More passes over one line lower the misses of each access, and add a miss.
	p := cProgram(t, "void f(int passes, double A[64]) { for (int t = 0; t < passes * 100; t++) A[t / 100 * 8 % 16]++; }")
	sweep := orFail(cachesim.Sweep(t.Context(), "passes", []int{8, 1}, func(passes int) (cachesim.Case, error) {
		return cachesim.Case{Machine: teaching, Args: loop.Args{"passes": passes}, Program: p}, nil
	}))(t)
	expectEqual(t, "the best", orFail(sweep.Best("L1"))(t), 1)

	other := cProgram(t, "void g(double A[64]) { A[0] = 1; }")
	expectEqual(t, "cases", len(orFail(cachesim.Compare(t.Context(), teaching, loop.Args{"passes": 1}, p, other))(t).Results), 2)
	_, err := cachesim.Compare(t.Context(), teaching, loop.Args{"passes": 1, "typo": 1}, p, other)
	expectError(t, err, `no parameter "typo"`)
}

func TestColumnWalksAreCountedOnceForEachLine(t *testing.T) {
	product := cProgram(t, `void f(int n, int m, double A[n][m], double B[m][n], double C[n][n]) {
		for (int i = 0; i < 3; i++) for (int j = 0; j < n; j++) for (int k = 0; k < m; k++) C[i][j] += A[i][k] * B[k][j]; }`)
	repeated := 0
	for _, m := range []machine.Machine{teaching, machine.Zen4} {
		for _, given := range []loop.Args{{"n": 64, "m": 300}, {"n": 36, "m": 700}, {"n": 33, "m": 300}, {"n": 512, "m": 400}} {
			run := func(options ...cachesim.Option) *cachesim.Result {
				return orFail(cachesim.Run(t.Context(), m, given, product, append(options, cachesim.Classify(), cachesim.Flush())...))(t)
			}
			quick, plain := run(), run(cachesim.Plain())
			expectEqual(t, "levels", quick.Levels, plain.Levels)
			expectEqual(t, "references", quick.References, plain.References)
			repeated += int(min(quick.FastForwarded, 1))
		}
	}
	if repeated < 3 {
		t.Errorf("only %d runs skipped anything", repeated)
	}
}
