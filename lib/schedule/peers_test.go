//go:build linux

package schedule_test

import (
	"flag"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"loopbook/internal/testtool"
	"loopbook/lib/schedule"
)

// TestPolyBenchKeepsResults compiles each kernel before and after scheduling, and compares every bit.
func TestPolyBenchKeepsResults(t *testing.T) {
	for _, sizes := range [][]string{{"-DMEDIUM_DATASET"}, {"-DSMALL_DATASET", "-DPOLYBENCH_USE_SCALAR_LB"}} {
		for _, s := range polybenchSubjects(t, func(string) []string { return sizes }) {
			t.Run(s.name, func(t *testing.T) {
				inexact := func(note string) bool {
					return strings.Contains(note, ": kernel_") && !strings.Contains(note, "is scheduled with") && !strings.Contains(note, "no other order")
				}
				if notes := s.requireSameBits(t); slices.ContainsFunc(notes, inexact) {
					t.Errorf("it is not modelled exactly: %q", notes)
				}
			})
		}
	}
}

func (s subject) requireSameBits(t *testing.T) (notes []string) {
	gcc := []string{testtool.Find(t, "gcc"), "-O3", "-march=native", "-ffp-contract=off", "-fopenmp"}
	scheduled, notes := s.scheduled(t)
	_, want := s.compile(t, gcc...)()
	if _, got := scheduled.compile(t, gcc...)(); got != want {
		t.Errorf("the results differ with %v", s.flags)
	}
	return notes
}

var nests = flag.Bool("nests", false, "compile and run all the nests in testdata, at the sizes at which they are timed")

func TestNestsKeepResults(t *testing.T) {
	if !*nests {
		t.Skip("give -nests")
	}
	for _, n := range slices.Concat(readNests(t, "nests.c"), readNests(t, "heldout_nests.c"), readNests(t, "applications.c"), readNests(t, "heldout_applications.c")) {
		t.Run(n.name, func(t *testing.T) { n.subject(t).requireSameBits(t) })
	}
}

// BenchmarkPolyBench uses the large data sets, with constant sizes.
func BenchmarkPolyBench(b *testing.B) {
	race(b, polybenchSubjects(b, func(string) []string { return []string{"-DPOLYBENCH_USE_SCALAR_LB"} }))
}

func BenchmarkNests(b *testing.B) { raceNests(b, "nests.c") }

func BenchmarkHeldOutNests(b *testing.B) { raceNests(b, "heldout_nests.c") }

func BenchmarkApplications(b *testing.B) { raceNests(b, "applications.c") }

func BenchmarkHeldOutApplications(b *testing.B) { raceNests(b, "heldout_applications.c") }

func BenchmarkReassociated(b *testing.B) {
	raceNests(b, "heldout_applications.c", schedule.Reassociate())
}

// BenchmarkBLAS reports the speed of scheduled loops as a share of OpenBLAS's, on one thread.
func BenchmarkBLAS(b *testing.B) {
	scheduled, _ := subject{name: "blas", path: "testdata/blas.c"}.scheduled(b)
	binary := filepath.Join(b.TempDir(), "race")
	build := exec.Command(testtool.Find(b, "gcc"), "-O3", "-march=native", scheduled.path, "testdata/blas_race.c", "-lopenblas", "-o", binary)
	if out, err := build.CombinedOutput(); err != nil {
		b.Skipf("it needs OpenBLAS: %v\n%s", err, out)
	}
	b.Setenv("OPENBLAS_NUM_THREADS", "1")
	for b.Loop() {
		out, err := exec.Command(binary).Output()
		if err != nil {
			b.Fatal(err)
		}
		for line := range strings.Lines(string(out)) {
			var name string
			var ours, theirs float64
			if _, err := fmt.Sscan(line, &name, &ours, &theirs); err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(theirs/ours, name)
		}
	}
}

func raceNests(b *testing.B, file string, options ...schedule.Option) {
	var subjects []subject
	for _, n := range readNests(b, file) {
		subjects = append(subjects, n.subject(b))
	}
	race(b, subjects, options...)
}

// race times each subject under gcc, under Polly, and under gcc after scheduling: in turns, on one
// thread, keeping the least CPU time. Run it with -benchtime 9x. An option is taken to be leave to
// reassociate, which the compilers then get too.
func race(b *testing.B, subjects []subject, options ...schedule.Option) {
	const patience = 5 // seconds, after which one program is not run again
	level := "-O3"
	if len(options) > 0 {
		level = "-Ofast"
	}
	gcc := []string{testtool.Find(b, "gcc"), level, "-march=native"}
	polly := []string{testtool.Find(b, "clang-19", "clang"), level, "-march=native", "-mllvm", "-polly"}
	var overGCC, overPolly, scheduling []float64
	for _, s := range subjects {
		b.Run(s.name, func(b *testing.B) {
			var scheduled subject
			var ours func() (float64, string)
			searched := cpuSeconds(syscall.RUSAGE_SELF, func() { scheduled, _ = s.scheduled(b, options...) })
			compiled := cpuSeconds(syscall.RUSAGE_CHILDREN, func() { ours = scheduled.compile(b, gcc...) })
			runs := []func() (float64, string){s.compile(b, gcc...), s.compile(b, polly...), ours}
			best := slices.Repeat([]float64{math.Inf(1)}, len(runs))
			spent := make([]float64, len(runs))
			for b.Loop() {
				for i, run := range runs {
					if spent[i] < patience {
						seconds, _ := run()
						best[i], spent[i] = min(best[i], seconds), spent[i]+seconds
					}
				}
			}
			overGCC, overPolly, scheduling = append(overGCC, best[0]/best[2]), append(overPolly, best[1]/best[2]), append(scheduling, searched)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(best[0], "gcc-s")
			b.ReportMetric(best[0]/best[2], "x-gcc")
			b.ReportMetric(best[1]/best[2], "x-polly")
			b.ReportMetric(searched, "schedule-s")
			b.ReportMetric(compiled, "compile-s")
		})
	}
	if slices.Sort(scheduling); len(scheduling) > 0 {
		b.Logf("geometric mean %.2fx gcc and %.2fx Polly, at least %.2fx gcc; scheduling takes a median of %.2f s and at most %.2f s",
			geometricMean(overGCC), geometricMean(overPolly), slices.Min(overGCC), scheduling[len(scheduling)/2], slices.Max(scheduling))
	}
}

func cpuSeconds(who int, work func()) float64 {
	used := func() time.Duration {
		var usage syscall.Rusage
		if err := syscall.Getrusage(who, &usage); err != nil {
			panic(err)
		}
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := used()
	work()
	return (used() - before).Seconds()
}

func geometricMean(ratios []float64) float64 {
	sum := 0.0
	for _, ratio := range ratios {
		sum += math.Log(ratio)
	}
	return math.Exp(sum / float64(len(ratios)))
}
