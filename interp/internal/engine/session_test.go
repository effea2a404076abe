package engine_test

import (
	"context"
	"errors"
	"fmt"
	"go/types"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"time"
	"weak"

	"loopbook/internal/memory"
	"loopbook/interp/internal/engine"
)

func TestSessionDoesNotGrow(t *testing.T) {
	skipIfShort(t)
	cells := []string{
		"x := %d",
		"x := x + %d; x",
		"func f() int { return x + %d }",
		"type P struct{ n int }; func (p P) String() string { return fmt.Sprint(p.n + %d) }; fmt.Sprint(P{f()})",
		"func g[T any](v T) []T { return []T{v} }; slices.Max(g(%d))",
		"done := make(chan int); go func() { done <- %d }(); <-done",
		"missing + %d",
		"panic(%d)",
	}
	n, idle := newNotebook(t), runtime.NumGoroutine()
	measure := func(count int) (heap int64, goroutines int) {
		for i := range count {
			code := fmt.Sprintf(cells[i%len(cells)], i)
			if _, err := n.Run(t.Context(), "cell", code); (err != nil) != (i%len(cells) >= 6) {
				t.Fatalf("%s: %v", code, err)
			}
		}
		for deadline := time.Now().Add(10 * time.Second); runtime.NumGoroutine() > idle && time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond) // for the last goroutines to end
		}
		runtime.GC()
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc), runtime.NumGoroutine()
	}
	count := 1000
	if *exhaustive {
		count = 10000
	}
	heapBefore, goroutinesBefore := measure(200)
	heap, goroutines := measure(count)
	t.Logf("%d cells added %d bytes and %d goroutines", count, heap-heapBefore, goroutines-goroutinesBefore)
	if heap-heapBefore > 200<<10 || goroutines > goroutinesBefore {
		t.Error("the session grows")
	}
}

func TestPanicBetweenCellsIsReported(t *testing.T) {
	n := newNotebook(t)
	values, err := n.Run(t.Context(), "In[1]", "start := make(chan bool)\ngo func() { <-start; panic(\"late\") }()\nstart")
	if err != nil {
		t.Fatal(err)
	}
	close(values[0].(chan bool))
	if got := <-n.reported; got.Message != "late (in a goroutine)" || got.Places[0].Line != 2 {
		t.Errorf("reported %q", got.Traceback())
	}
}

func TestLeftOffErrorIsTheCause(t *testing.T) {
	_, err := newNotebook(t).Run(t.Context(), "cell", "func f() (int, error) { return 0, context.Canceled }; n := f()")
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestGuardContainsMethods(t *testing.T) {
	n := newNotebook(t)
	values, err := n.Run(t.Context(), "cell", "type T int; func (T) String() string { os.Exit(1); return `` }; T(0)")
	if err != nil {
		t.Fatal(err)
	}
	if err := n.Guard(t.Context(), func() { _ = fmt.Sprint(values[0]) }); err == nil || !strings.Contains(err.Error(), "os.Exit(1)") {
		t.Errorf("got %v", err)
	}
}

func TestBindAndReset(t *testing.T) {
	n := newNotebook(t)
	for i, cell := range []string{"func get() int { return bound }; get()", "get()"} {
		if err := n.Bind("bound", i, types.Typ[types.Int]); err != nil {
			t.Fatal(err)
		}
		if got := n.run(t, cell); got.shown != fmt.Sprint(i) {
			t.Errorf("%s gave %+v", cell, got)
		}
	}
	if n.Reset(); len(n.Names()) != 0 {
		t.Errorf("%v outlived a reset", n.Names())
	}
}

func TestIncomplete(t *testing.T) {
	for text, want := range map[string]bool{
		"": false, "x := 1": false, "f(1) // comment": false, "}": false,
		"func f() {": true, "x := 1 +": true, "s := `a": true, "/* a": true, "f(1,\n": true,
	} {
		if got := engine.Incomplete(text); got != want {
			t.Errorf("Incomplete(%q) = %v", text, got)
		}
	}
}

// FuzzCell requires that any text is compiled or refused for a reason of its own, and can be analysed.
func FuzzCell(f *testing.F) {
	for _, seed := range []string{
		"import \"fmt\"\nx := 1; fmt.Sprint(x)", "func (t T) M() {}; var a, b = 1, x", "type G[E any] []E; for i := range (G[int]{}) { _ = i }",
		"package main\r\nconst c = iota; func main() {}", "\uFEFFl: switch v := any(x).(type) { default: break l }", "func (", "var ()",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		n := newNotebook(t)
		if _, err := n.Run(t.Context(), "setup", "type T struct{ n int }; x := T{}"); err != nil {
			t.Fatal(err)
		}
		n.Analyze(text, func(analysis *engine.Analysis) { analysis.Pos(len(text)) })
		if strings.Contains(strings.NewReplacer("fmt.S", "", ".(", "").Replace(text), ".") {
			return // made-up code must not call into packages that reach the system
		}
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		if _, err := n.Run(ctx, "cell", text); err != nil && strings.Contains(err.Error(), "please report") {
			t.Error(err)
		}
	})
}

func TestMemoryLimit(t *testing.T) {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(int64(stats.HeapAlloc) + 120<<20))
	n := newNotebook(t)
	for _, cell := range []string{
		"make([]float64, 1<<28)", "make(chan int, 1<<28)", "var huge [1<<28]int", `strings.Repeat("ab", 1<<28)`, "slices.Repeat([]int{1}, 1<<28)",
		"c := new([1<<14][1<<14]int); c[0][0] = 1", "func f() int { var a [1<<14][1<<14]int; a[1][1]++; return a[1][1] }; f()",
		"func g(a [1<<28]int) {}; g([1<<28]int{})", "map[int][1<<28]int{}[0][0]", `func() { for s := "ab"; ; { s += s } }()`,
		"func() { rows := make([][]int, 1<<14); for i := range rows { rows[i] = make([]int, 1<<14) } }()",
		`func() { var b strings.Builder; for line := strings.Repeat("x", 999); ; { b.WriteString(line) } }()`,
		"type Zeros struct{}; func (Zeros) Read(p []byte) (int, error) { return len(p), nil }; io.ReadAll(Zeros{});",
		"func() { a := []int{1}; for { a = append(a, a...) } }()",
		"var kept [][]byte; for { kept = append(kept, make([]byte, 1<<20)); time.Sleep(time.Millisecond) }",
	} {
		if got := n.run(t, cell); !strings.Contains(got.failure, "out of memory") {
			t.Errorf("%s gave %.200v", cell, got)
		}
	}
	if got := n.run(t, "time.Sleep(70 * time.Millisecond); kept = nil; len(make([]byte, 64<<20))"); got.shown != fmt.Sprint(64<<20) {
		t.Errorf("after the memory was freed: %+v", got)
	}
}

// A method keeps its machine for ever, and that keeps the context of a cell whose goroutine the reset has stopped.
func TestResetFreesVariables(t *testing.T) {
	n := newNotebook(t)
	values, err := n.Run(t.Context(), "cell", `data := new([100]int); type T int; func (T) String() string { return fmt.Sprint(data) }
		_ = any(T(0)); go time.Sleep(time.Hour); data`)
	if err != nil {
		t.Fatal(err)
	}
	data := weak.Make(values[0].(*[100]int))
	n.Reset()
	for deadline := time.Now().Add(time.Minute); data.Value() != nil; runtime.GC() {
		if time.Sleep(100 * time.Millisecond); time.Now().After(deadline) {
			t.Fatal("a variable outlived the reset")
		}
	}
}

func TestGoroutineThatFillsTheMemoryIsStopped(t *testing.T) {
	skipIfShort(t)
	runtime.GC()
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(int64(memory.InUse()) + 80<<20))
	n := newNotebook(t)
	n.run(t, `go func() { time.Sleep(50 * time.Millisecond); for l := list.New(); ; { l.PushBack(strings.ToUpper(os.Args[0])) } }()`)
	if got := <-n.reported; !strings.HasPrefix(got.Message, "out of memory") {
		t.Errorf("reported %q", got.Traceback())
	}
}

func TestEndlessStreamsStopWithTheirCell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs /dev/zero")
	}
	n, goroutines := newNotebook(t), runtime.NumGoroutine()
	for _, cell := range []string{
		`io.ReadAll(os.Open("/dev/zero"));`, `os.ReadFile("/dev/zero");`, `bufio.NewReader(os.Open("/dev/zero")).ReadString('\n');`,
		`new(bytes.Buffer).ReadFrom(os.Open("/dev/zero"));`, `exec.Command("yes").Output();`,
		`import "crypto/rand"; io.Copy(io.Discard, rand.Reader)`,
	} {
		if got := n.interrupt(t, cell); !strings.HasPrefix(got.failure, "interrupted") {
			t.Fatalf("%s gave %.200v", cell, got)
		}
		for deadline := time.Now().Add(time.Minute); runtime.NumGoroutine() > goroutines; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%s is still running", cell)
			}
		}
	}
}

func TestCompiledCodeIsSparedWhatWouldEndTheKernel(t *testing.T) {
	n := newNotebook(t)
	n.run(t, `import ("encoding/xml"; html "html/template"; "image"; "math/big")
		type Node struct { Name string; Next *Node; Parent *Node `+"`xml:\"-\"`"+`; More any }
		ring := &Node{Name: "ring"}; ring.Next = ring
		child := &Node{Name: "child"}; child.Parent = child
		knot := map[string]any{}; knot["self"] = knot`)
	for cell, want := range map[string]string{
		`xml.Marshal(ring)`: "contains itself",
		`xml.NewEncoder(io.Discard).Encode([]any{ring})`:                                           "contains itself",
		`string(xml.Marshal(child))`:                                                               "<Node><Name>child</Name></Node>",
		`template.Must(template.New("").Parse("{{.More}}")).Execute(os.Stdout, &Node{More: knot})`: "contains itself",
		`html.Must(html.New("t").Parse("{{.}}")).ExecuteTemplate(os.Stdout, "t", knot)`:            "contains itself",
		`template.Must(template.New("").Parse("{{.Next.Next.Name}}!")).Execute(os.Stdout, ring)`:   "ring!",
		`image.NewRGBA(image.Rect(0, 0, 1<<20, 1<<20))`:                                            "out of memory",
		`image.NewGray(image.Rect(0, 0, 77, 2)).Stride`:                                            "77",
		`bufio.NewWriterSize(io.Discard, 1<<44)`:                                                   "out of memory",
		`new(big.Int).Lsh(big.NewInt(1), 1<<47)`:                                                   "out of memory",
	} {
		got := n.run(t, cell)
		if first, _, _ := strings.Cut(got.failure, "\n"); !strings.Contains(got.printed+got.shown+first, want) {
			t.Errorf("%s gave %v, want %s", cell, got, want)
		}
	}
}
