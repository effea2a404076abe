//go:build linux

package schedule_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"loopbook/internal/testtool"
)

// smallSizes returns assignments to a nest's sizes: all of them small at once, and each thin by itself.
func (n nest) smallSizes() (cases []string) {
	sizes := slices.DeleteFunc(strings.Fields(n.sizes), func(size string) bool { return strings.HasPrefix(size, "room=") })
	limited := func(limit func(i int) int) {
		var assignments []string
		for i, size := range sizes {
			name, text, _ := strings.Cut(size, "=")
			value, _ := strconv.Atoi(text)
			assignments = append(assignments, fmt.Sprintf("%s=%d", name, min(value, limit(i))))
		}
		if text := strings.Join(assignments, ", "); !slices.Contains(cases, text) {
			cases = append(cases, text)
		}
	}
	for _, most := range []int{1, 2, 4, 8, 12, 16, 24, 32, 64, 128} {
		limited(func(int) int { return most })
	}
	for thin := range sizes {
		for _, most := range []int{1, 4, 8, 16} {
			limited(func(i int) int { return map[bool]int{true: most, false: math.MaxInt}[i == thin] })
		}
	}
	return cases
}

// BenchmarkEverySize lists the small and thin calls of the set-aside functions that run at under 0.9 of
// their source's speed. Loops are aligned in both, since where a short one lies can change its time by a third.
func BenchmarkEverySize(b *testing.B) {
	gcc := []string{testtool.Find(b, "gcc"), "-O3", "-march=native", "-falign-functions=64", "-falign-loops=64"}
	var ratios []float64
	for _, n := range readNests(b, "heldout_applications.c") {
		b.Run(n.name, func(b *testing.B) {
			cases, calls := n.smallSizes(), "  int keep_timing(void), atoi(const char *);\n"
			for i, sizes := range cases {
				calls += fmt.Sprintf("  if (atoi(argv[1]) == %d) for (%s; keep_timing();) CALL;\n", i, sizes)
			}
			source := n.with(b, calls)
			scheduled, _ := source.scheduled(b)
			runs := []func(...string) string{source.build(b, gcc...), scheduled.build(b, gcc...)}
			best := slices.Repeat([][2]float64{{math.Inf(1), math.Inf(1)}}, len(cases))
			for b.Loop() {
				for i := range cases {
					for side, run := range runs {
						seconds, _ := strconv.ParseFloat(strings.TrimSpace(run(strconv.Itoa(i))), 64)
						best[i][side] = min(best[i][side], seconds)
					}
				}
			}
			for i, times := range best {
				if ratios = append(ratios, times[0]/times[1]); times[0] < 0.9*times[1] {
					b.Logf("%s: %.1f ns became %.1f", cases[i], times[0]*1e9, times[1]*1e9)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(slices.Min(ratios[len(ratios)-len(cases):]), "least-x-gcc")
		})
	}
	if slices.Sort(ratios); len(ratios) > 0 {
		under, _ := slices.BinarySearch(ratios, 0.9)
		b.Logf("%d of %d calls are under 0.9; the least is %.2f, and the geometric mean %.2f", under, len(ratios), ratios[0], geometricMean(ratios))
	}
}
