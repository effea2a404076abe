//go:build unix

package engine_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"loopbook/interp/internal/engine"
)

// BenchmarkLoop times one iteration of a loop, N standing for their number.
func BenchmarkLoop(b *testing.B) {
	for _, loop := range []struct{ name, code string }{
		{"integer", "s := 0; for i := 0; i < N; i++ { s += i * i % 7 }"},
		{"range", "s := 0; for i := range N { s += i }"},
		{"slice", "func f(a []float64) { for i := range N { a[i&255] += a[(i+1)&255] } }; f(make([]float64, 256))"},
		{"call", "func add(a, b int) int { return a + b }; s := 0; for i := range N { s = add(s, i) }"},
		{"recursion", "func count(n int) int { if n < 2 { return 1 }; return count((n-1)/2) + count(n/2) + 1 }; count(N)"},
		{"heap", `type H []int
			func (h H) Len() int { return len(h) }; func (h H) Less(i, j int) bool { return h[i] < h[j] }; func (h H) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
			func (h *H) Push(x any) { *h = append(*h, x.(int)) }; func (h *H) Pop() any { x := (*h)[len(*h)-1]; *h = (*h)[:len(*h)-1]; return x }
			h := make(H, 1000); for i := range N { heap.Push(&h, i); heap.Pop(&h) }`},
		{"make", "var a []int; for i := range N { a = make([]int, i&3) }"},
		{"closure", "s := 0; for i := range N { f := func() { s += i }; f() }"},
		{"compiled call", "s := 0.0; for range N { s = math.Sqrt(s + 1) }"},
		{"method", "type V int; func (v V) Get() int { return int(v) }; var g interface{ Get() int } = V(1); for range N { g.Get() }"},
		{"map", "m := map[int]int{}; for i := range N { m[i&255]++ }"},
		{"append", "var a []int; for i := range N { a = append(a[:0], i) }"},
		{"struct", "type P struct{ x, y float64 }; ps := make([]P, 256); for i := range N { ps[i&255].x += ps[i&127].y }"},
		{"sort", "a := rand.Perm(1000); for range N / 1000 { slices.SortFunc(slices.Clone(a), func(x, y int) int { return cmp.Compare(y, x) }) }"},
		{"channel", "c := make(chan int, 1); for i := range N { c <- i; <-c }"},
		{"convert", "var s uint8; for i := range N { s += uint8(i) }"},
	} {
		b.Run(loop.name, func(b *testing.B) {
			defer reportCPU(b, cpuTime(b))
			if _, err := engine.New(nil).Run(b.Context(), "cell", strings.ReplaceAll(loop.code, "N", fmt.Sprint(b.N))); err != nil {
				b.Fatal(err)
			}
		})
	}
}

// BenchmarkCell times a trivial cell, in a session that has run as many before.
func BenchmarkCell(b *testing.B) {
	session := engine.New(nil)
	defer reportCPU(b, cpuTime(b))
	for i := 0; b.Loop(); i++ {
		if _, err := session.Run(b.Context(), "cell", fmt.Sprintf("x%d := %d + 1\nx%[1]d", i, i)); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkLargeCell times cells of growing size, whose time should grow no faster.
func BenchmarkLargeCell(b *testing.B) {
	for _, shape := range []struct{ name, frame, item string }{
		{"literal", "data := []float64{%s}", "%d.5,"},
		{"statements", "s := 0; %s", "if s > %d { s-- } else { s = len(fmt.Sprint(s)) }\n"},
		{"functions", "%s", "func f%d(n int) int { return n + 1 }\n"},
	} {
		for _, size := range []int{500, 5000} {
			var items strings.Builder
			for i := range size {
				fmt.Fprintf(&items, shape.item, i)
			}
			b.Run(fmt.Sprint(shape.name, "/", size), func(b *testing.B) {
				defer reportCPU(b, cpuTime(b))
				for b.Loop() {
					if _, err := engine.New(nil).Run(b.Context(), "cell", fmt.Sprintf(shape.frame, &items)); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// reportCPU reports processor time, which means more than elapsed time on a busy machine.
func reportCPU(b *testing.B, start time.Duration) {
	b.ReportMetric(float64(cpuTime(b)-start)/float64(b.N), "cpu-ns/op")
}
