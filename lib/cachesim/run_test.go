package cachesim_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"loopbook/lib/cachesim"
	"loopbook/lib/cachesim/internal/synthetic"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
)

// orFail is used as in orFail(f())(t).
func orFail[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

func cProgram(t *testing.T, source string) *loop.Program {
	t.Helper()
	return orFail(loop.Parse(t.Context(), loop.C, source))(t)
}

// teaching has round figures, so that what it should give can be worked out by hand.
var teaching = machine.Machine{
	Name: "teaching", Cores: 4, ClockGHz: 1, FlopsPerCycle: 2,
	Caches: []machine.Cache{
		{Size: 4096, Line: 64, Ways: 2, Latency: 1, Bandwidth: 64},
		{Size: 65536, Line: 64, Ways: 8, Latency: 11, Bandwidth: 16, SharedBy: 4},
	},
	TLB:    []machine.TLB{{Entries: 4, Ways: 4, Page: 4096, MissPenalty: 20}},
	Memory: machine.Memory{Latency: 111, Bandwidth: 4},
}

const columnWalk = `void walk(int n, double A[n][n], double sum[n]) {
  for (int j = 0; j < n; j++) {
    double s = 0;
    for (int i = 0; i < n; i++)
      s += A[i][j];
    sum[j] = s;
  }
}`

func walkColumns(t *testing.T, n int, options ...cachesim.Option) *cachesim.Result {
	t.Helper()
	return orFail(cachesim.Run(t.Context(), teaching, loop.Args{"n": n}, cProgram(t, columnWalk), options...))(t)
}

func expectEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s:\n%s", what, diff)
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

// A column of 32 rows of 256 bytes falls in 8 sets of 2 ways, so every load misses in L1.
func TestMissesAreAttributed(t *testing.T) {
	r := walkColumns(t, 32, cachesim.Classify(), cachesim.TLB())
	expectEqual(t, "A", r.Arrays[0], cachesim.Array{Name: "A", Address: 0x10000000, Size: 8192, Tally: cachesim.Tally{
		Accesses: 1024, Misses: []int64{1024, 128}, Conflicts: []int64{1024 - 128, 0}, TLBMisses: []int64{2},
	}})
	expectEqual(t, "references", []any{r.References[0].Text, r.References[0].Line, r.References[1].Text, r.References[1].Write}, []any{"A[i][j]", 5, "sum[j]", true})
	expectEqual(t, "line 5", r.Lines[0].Tally, r.Arrays[0].Tally)
	expectEqual(t, "compulsory misses", r.Levels[0].Compulsory, 128+4)
	if want := 1 + float64(10*r.Levels[0].Misses()+100*132+20*3)/1056; r.AccessTime < want-1e-9 || r.AccessTime > want+1e-9 {
		t.Errorf("the access time is %v, want %v", r.AccessTime, want)
	}
	if source := orFail(r.Source("l1"))(t).String(); !strings.Contains(source, "1,024") || !strings.Contains(source, "s += A[i][j];") {
		t.Errorf("the source is not marked:\n%s", source)
	}
}

func TestSubscriptsFollowTheData(t *testing.T) {
	gather := cProgram(t, `void gather(int n, int index[n], double x[1000]) { for (int i = 0; i < n; i++) x[index[i]] = 1; }`)
	run := func(args loop.Args) (*cachesim.Result, error) {
		return cachesim.Run(t.Context(), teaching, args, gather)
	}
	expectEqual(t, "given data", orFail(run(loop.Args{"n": 4, "index": []int32{0, 8, 7, 999}}))(t).Arrays[1].Misses[0], 3)
	expectEqual(t, "zeros", orFail(run(loop.Args{"n": 4, "index": loop.Zeros(4)}))(t).Arrays[1].Misses[0], 1)
	_, err := run(loop.Args{"n": 4})
	expectError(t, err, `loop.Args{"index": loop.Random(0, 0, 1000)}`)
	_, err = run(loop.Args{"n": 1, "index": []int32{1000}})
	expectError(t, err, "1000")
}

func TestCoresShowFalseSharing(t *testing.T) {
	counters := cProgram(t, `void count(long total[4][1]) {
		#pragma omp parallel for
		for (int core = 0; core < 4; core++) for (int i = 0; i < 100; i++) total[core][0] = i; }`)
	run := func(options ...cachesim.Option) [2]int64 {
		l1 := orFail(cachesim.Run(t.Context(), teaching, nil, counters, options...))(t).Levels[0]
		return [2]int64{l1.Misses(), l1.Invalidations}
	}
	expectEqual(t, "one core", run(), [2]int64{1, 0})
	expectEqual(t, "four cores", run(cachesim.Cores(4)), [2]int64{400, 399})
	expectEqual(t, "padded", run(cachesim.Cores(4), cachesim.Pad("total", 7)), [2]int64{4, 0})
}

func TestHintsProtectAnArray(t *testing.T) {
	stream := cProgram(t, `void f(double table[256], double stream[8][1024]) {
		for (int t = 0; t < 8; t++) { for (int i = 0; i < 256; i++) table[i]++; for (int i = 0; i < 1024; i++) stream[t][i] = 0; } }`)
	misses := func(options ...cachesim.Option) int64 {
		return orFail(cachesim.Run(t.Context(), teaching, nil, stream, options...))(t).Arrays[0].Misses[0]
	}
	expectEqual(t, "the table's misses", []int64{
		misses(), misses(cachesim.Hinted("stream", cachesim.Bypass, "L2")), misses(cachesim.Hinted("stream", cachesim.Bypass)),
		misses(cachesim.Hinted("stream", cachesim.EvictFirst)), misses(cachesim.Hinted("table", cachesim.Keep)),
	}, []int64{256, 256, 32, 32, 32})
}

func TestTheBenchmarksKernelsCountAsPlainRunsDo(t *testing.T) {
	m := teaching.Clone()
	m.Caches = append(m.Caches, machine.Cache{Size: 96 * machine.KiB, Line: 64, Ways: 8, Inclusion: machine.Victim})
	for _, k := range benchKernels {
		program, args := orFail(loop.ReadFile(t.Context(), kernelsFile, loop.Entry(k.name)))(t), loop.Args{"n": min(k.n/5, 70)}
		if k.steps > 0 {
			args["steps"] = 12
		}
		run := func(option cachesim.Option) []any {
			r := orFail(cachesim.Run(t.Context(), m, args, program, cachesim.Classify(), cachesim.TLB(), option))(t)
			return []any{r.Accesses, r.Levels, r.TLB, r.References}
		}
		expectEqual(t, k.name, run(nil), run(cachesim.Plain()))
	}
}

func TestALongStencilIsFastForwarded(t *testing.T) {
	jacobi := orFail(loop.ReadFile(t.Context(), kernelsFile, loop.Entry("jacobi")))(t)
	r := orFail(cachesim.Run(t.Context(), orFail(machine.Parse(twoLevels))(t), loop.Args{"n": 1300, "steps": 500}, jacobi))(t)
	if r.Accesses != 500*2*6*1298*1298 || r.FastForwarded < r.Accesses/100*99 {
		t.Errorf("%d of %d accesses were fast-forwarded", r.FastForwarded, r.Accesses)
	}
}

func saveTrace(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "trace")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestATraceCountsAlikeOnManyCoresAndByHand(t *testing.T) {
	accesses := synthetic.Reference["straddle"]
	path := saveTrace(t, synthetic.Text(accesses, "xdin"))
	want := orFail(cachesim.RunTrace(t.Context(), teaching, path, cachesim.TLB(), cachesim.Workers(1)))(t)
	shared := orFail(cachesim.RunTrace(t.Context(), teaching, path, cachesim.TLB(), cachesim.Workers(16)))(t)
	sim := orFail(cachesim.New(teaching, cachesim.TLB()))(t)
	accesses(func(write bool, address, size uint64) {
		if write {
			sim.Write(address, int(size))
		} else {
			sim.Read(address, int(size))
		}
	})
	for name, got := range map[string]*cachesim.Result{"on 16 cores": shared, "by hand": orFail(sim.Result(t.Context()))(t)} {
		expectEqual(t, name, []any{got.Accesses, got.Levels, got.TLB}, []any{want.Accesses, want.Levels, want.TLB})
	}
}

func TestInstructionsHaveTheirOwnCache(t *testing.T) {
	const text = "i 0 4\ni 4 4\nr 0 4\n"
	split := teaching
	split.InstructionCache = &split.Caches[0]
	r := orFail(cachesim.RunReader(t.Context(), split, strings.NewReader(text)))(t)
	expectEqual(t, "counts", []int64{r.Instruction.Reads, r.Instruction.Misses(), r.Levels[0].Misses(), r.Levels[1].Reads, r.Levels[1].Misses()}, []int64{2, 1, 1, 2, 1})
	r = orFail(cachesim.RunReader(t.Context(), teaching, strings.NewReader(text)))(t)
	expectEqual(t, "notes", r.Notes, []string{"2 instruction fetches were left out, as teaching has no instruction cache."})
}

func TestRefusalsNameTheCause(t *testing.T) {
	walk := cProgram(t, columnWalk)
	for want, option := range map[string]cachesim.Option{
		`no array called "B"; its arrays are A, sum`: cachesim.Pad("B", 1),
		"sum has no rows":                  cachesim.Pad("sum", 1),
		"Align: 48 is not a power of two":  cachesim.Align(48),
		"the machine has 4":                cachesim.Cores(5),
		"no parallel loop":                 cachesim.Cores(2),
		`there is no hint "sticky"`:        cachesim.Hinted("A", "sticky"),
		`no level "L3"; the levels are L1`: cachesim.Hinted("A", cachesim.Keep, "L3"),
		"Format applies to a trace":        cachesim.Format("din"),
	} {
		_, err := cachesim.Run(t.Context(), teaching, loop.Args{"n": 8}, walk, option)
		expectError(t, err, want)
	}
	sim := orFail(cachesim.New(teaching))(t)
	sim.Read(0, -8)
	_, err := sim.Result(t.Context())
	expectError(t, err, "access 1: the size is -8 bytes")
}

func TestALongRunCanBeInterrupted(t *testing.T) {
	for _, source := range []string{
		"void f(double A[5000][5000]) { for (int t = 0; t < 100000; t++) for (int i = 0; i < 5000; i++) for (int j = 0; j < i; j++) A[j][i]++; }",
		"void f(void) { int A[1] = {0}; for (long t = 0; t < 1L << 50; t++) A[A[0]] = 0; }",
	} {
		program := cProgram(t, source)
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		if _, err := cachesim.Run(ctx, teaching, nil, program, cachesim.Plain()); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %v", source, err)
		}
		cancel()
	}
}
