package cachesim_test

import (
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode"

	"loopbook/lib/cachesim"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
)

var allCounters = flag.Bool("all-counters", false, "compare every recorded launch with the H100, and not only a sample")

// A recording is a launch and the counters of an H100 for it.
type recording struct {
	group, kernel                                       string
	n, param                                            int
	launch                                              loop.Launch
	carveOut, requests, sectors, misses, stores, passes int64
}

func (c recording) String() string {
	return fmt.Sprintf("%s(%d, %d) in %d × %d threads, %d shared", c.kernel, c.n, c.param, c.launch.Grid, c.launch.Block, c.launch.Shared)
}

func recordedLines(t testing.TB, name string) []string {
	t.Helper()
	text, err := os.ReadFile("testdata/h100/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(strings.Split(string(text), "\n"), func(line string) bool { return line == "" || line[0] == '#' })
}

func recordings(t testing.TB) (all []recording) {
	t.Helper()
	for _, line := range recordedLines(t, "counters.tsv")[1:] {
		var c recording
		if _, err := fmt.Sscan(line, &c.group, &c.kernel, &c.n, &c.param, &c.launch.Grid, &c.launch.Block, &c.launch.Shared,
			&c.carveOut, &c.requests, &c.sectors, &c.misses, &c.stores, &c.passes); err != nil {
			t.Fatal(line, err)
		}
		all = append(all, c)
	}
	return all
}

func recordedKernels(t testing.TB) *loop.Program {
	t.Helper()
	file, err := loop.ReadFile(t.Context(), "testdata/h100/kernels.cu")
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func splitMixKeys(n, below int) []int32 {
	keys := make([]int32, n)
	for i := range keys {
		z := uint64(i+1) * 0x9E3779B97F4A7C15
		z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
		z = (z ^ z>>27) * 0x94D049BB133111EB
		keys[i] = int32((z ^ z>>31) % uint64(max(below, 1)))
	}
	return keys
}

func (c recording) prepare(t testing.TB, file *loop.Program) (*loop.Program, loop.Args) {
	t.Helper()
	kernel, err := file.Func(c.kernel)
	if err != nil {
		t.Fatal(err)
	}
	return kernel, loop.Args{"in": splitMixKeys(c.n, c.param), "n": c.n, "param": c.param}
}

func (c recording) simulate(t testing.TB, file *loop.Program, options ...cachesim.Option) *cachesim.Result {
	t.Helper()
	kernel, args := c.prepare(t, file)
	return launchOn(t, machine.H100, args, kernel, c.launch, options...)
}

func (c recording) errorOf(r *cachesim.Result) float64 {
	return math.Abs(float64(r.Levels[0].ReadMisses-c.misses)) / float64(max(c.misses, 1))
}

func TestAgainstH100Counters(t *testing.T) {
	file, errorsOf := recordedKernels(t), map[string][]float64{}
	for i, c := range recordings(t) {
		if !*allCounters && c.group != "banks" && (i%5 != 0 || c.sectors > 150_000) {
			continue
		}
		r := c.simulate(t, file)
		loads := r.Kernel.Loads()
		got := []int64{int64(r.Kernel.CarveOut), loads.Requests, loads.Sectors, r.Kernel.Stores().Sectors, r.Kernel.Loads("s", "left", "right").Passes}
		if want := []int64{c.carveOut, c.requests, c.sectors, c.stores, c.passes}; !slices.Equal(got, want) {
			t.Errorf("%v: the carve-out, requests, sectors, stores and passes are %d, and on the H100 %d", c, got, want)
		}
		errorsOf[c.group] = append(errorsOf[c.group], c.errorOf(r))
	}
	for group, limit := range map[string]struct{ median, most float64 }{
		"tables": {0.03, 0.12}, "kernels": {0.01, 0.12}, "updates": {0.1, 0.9}, "further": {0.05, 0.25}, "banks": {0, 0},
	} {
		errs := slices.Sorted(slices.Values(errorsOf[group]))
		median, most := errs[len(errs)/2], errs[len(errs)*9/10]
		t.Logf("%s: %d launches, error in misses: median %.1f%%, nine in ten %.1f%%, worst %.1f%%", group, len(errs), 100*median, 100*most, 100*errs[len(errs)-1])
		if median > limit.median || most > limit.most {
			t.Errorf("%s: the errors are above %v", group, limit)
		}
	}
}

func TestHintsMoveMissesAsOnTheH100(t *testing.T) {
	file, all := recordedKernels(t), recordings(t)
	var misses []float64
	for _, hinted := range all {
		plain := slices.IndexFunc(all, func(c recording) bool {
			suffix, related := strings.CutPrefix(hinted.kernel, c.kernel+"_")
			return related && c.n == hinted.n && c.param == hinted.param && c.launch == hinted.launch &&
				slices.Contains([]string{"hinted", "streamed", "ldcg"}, suffix)
		})
		if plain < 0 || !*allCounters && (hinted.sectors > 100_000 || hinted.launch.Block != 1024) {
			continue
		}
		want := float64(hinted.misses)/float64(all[plain].misses) - 1
		if math.Abs(want) <= 0.1 {
			continue
		}
		got := float64(hinted.simulate(t, file).Levels[0].ReadMisses)/float64(all[plain].simulate(t, file).Levels[0].ReadMisses) - 1
		if got*want <= 0 {
			t.Errorf("%v: hints change the misses by %+.0f%%, and on the H100 by %+.0f%%", hinted, 100*got, 100*want)
		}
		if misses = append(misses, 100*math.Abs(got-want)); misses[len(misses)-1] > 10 {
			t.Logf("%v: %+.0f%% for %+.0f%%", hinted, 100*got, 100*want)
		}
	}
	slices.Sort(misses)
	t.Logf("%d effects above 10%%, off by %.1f points at the median and %.1f at worst", len(misses), misses[len(misses)/2], misses[len(misses)-1])
	if misses[len(misses)/2] > 5 {
		t.Error("the median is above 5 points")
	}
}

func TestReplacementMatchesTimedLoads(t *testing.T) {
	// Line numbers that share a set. Each load has a line of source, and so a count, of its own.
	sameSet := []int{0, 625, 1051, 1642, 2422, 2823, 3437, 3868}
	for _, run := range recordedLines(t, "timed.txt") {
		source := "__global__ void k(const float *a, float *out) { float sum = 0;"
		for _, letter := range run {
			source += fmt.Sprintf("\nsum += __ldca(&a[%d + (int)sum]);", 32*sameSet[unicode.ToLower(letter)-'a'])
		}
		r := launchOn(t, machine.H100, loop.Args{"a": loop.Zeros(1 << 17)}, cudaKernel(t, source+"\n*out = sum; }"), loop.Launch{Grid: 1, Block: 1})
		for i, letter := range run {
			if missed := r.Kernel.Uses[i].Misses == 1; missed != unicode.IsUpper(letter) {
				t.Fatalf("the last load of %s: missed is %v", run[:i+1], missed)
			}
		}
	}
}

func BenchmarkKernels(b *testing.B) {
	file, one, grid := recordedKernels(b), loop.Launch{Grid: 1, Block: 1024}, loop.Launch{Grid: 132, Block: 256}
	for name, c := range map[string]recording{
		"random table":  {kernel: "pair", n: 1 << 21, param: 49152, launch: one},
		"thrashing":     {kernel: "pair", n: 1 << 21, param: 131072, launch: one},
		"stencil":       {kernel: "cube", n: 1 << 21, param: 128, launch: grid},
		"product":       {kernel: "product", n: 65536, param: 256, launch: grid},
		"shared memory": {kernel: "banks4_random", n: 1 << 21, param: 1024, launch: grid},
	} {
		b.Run(name, func(b *testing.B) {
			kernel, args := c.prepare(b, file)
			var accesses int64
			for b.Loop() {
				for _, use := range launchOn(b, machine.H100, args, kernel, c.launch).Kernel.Uses {
					accesses += use.Accesses
				}
			}
			b.ReportMetric(float64(accesses)/1e6/b.Elapsed().Seconds(), "Maccesses/s")
		})
	}
}
