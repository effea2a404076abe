"""Time everyday cells in loopbook and in ipykernel, in one run: `make bench`.

Each cell is timed from its request to its reply, so Go's time includes compiling. The figure is the least of the
interleaved rounds. Both versions of a cell must print the same.
"""

import argparse
import statistics
import time
from typing import NamedTuple

from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.manager import start_new_kernel
from running import finish


class Cell(NamedTuple):
    go: str
    python: str


NUMBERS = Cell(
    "numbers := make([]int, 100000)\nfor i := range numbers { numbers[i] = i * i * 7919 % 1000003 }",
    "import functools, heapq, math\nnumbers = [i * i * 7919 % 1000003 for i in range(100000)]",
)

# Python's loops are inside functions, where they run fastest. Go's are at the top level, where they run slowest.
EVERYDAY = {
    "recursion": Cell(
        "func fib(n int) int { if n < 2 { return n }; return fib(n-1) + fib(n-2) }\nfmt.Println(fib(27))",
        "def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)\nprint(fib(27))",
    ),
    "methods": Cell(
        """type Point struct{ x, y int }
func (p *Point) Move(d int) { p.x += d; p.y -= d }
func (p Point) Sum() int { return p.x + 2*p.y }
p, total := &Point{}, 0
for i := range 500000 { p.Move(i & 3); total += p.Sum() }
fmt.Println(total)""",
        """class Point:
    def __init__(self): self.x = self.y = 0
    def move(self, d): self.x += d; self.y -= d
    def sum(self): return self.x + 2 * self.y
def run():
    p, total = Point(), 0
    for i in range(500000): p.move(i & 3); total += p.sum()
    print(total)
run()""",
    ),
    "sorting with a comparison": Cell(
        "a := slices.Clone(numbers)\nsort.Slice(a, func(i, j int) bool { return a[i] < a[j] })\nfmt.Println(a[500])",
        "print(sorted(numbers, key=functools.cmp_to_key(lambda x, y: x - y))[500])",
    ),
    "map updates": Cell(
        "m := map[int]int{}\nfor i := range 1000000 { m[i%5003] += i }\nfmt.Println(m[7])",
        """def run():
    m = {}
    for i in range(1000000): k = i % 5003; m[k] = m.get(k, 0) + i
    print(m[7])
run()""",
    ),
    "appends": Cell(
        "var list []int\nfor i := range 1000000 { list = append(list, 2*i) }\nfmt.Println(len(list))",
        """def run():
    items = []
    for i in range(1000000): items.append(2 * i)
    print(len(items))
run()""",
    ),
    "array loops": Cell(
        """const n = 120
grid := func(v float64) (g [][]float64) { for range n { g = append(g, slices.Repeat([]float64{v}, n)) }; return }
x, y, z := grid(1), grid(2), grid(0)
for i := range n { for j := range n { for k := range n { z[i][j] += x[i][k] * y[k][j] } } }
fmt.Println(int(z[3][4]))""",
        """def run(n):
    x, y, z = ([[v] * n for _ in range(n)] for v in (1.0, 2.0, 0.0))
    for i in range(n):
        for j in range(n):
            for k in range(n): z[i][j] += x[i][k] * y[k][j]
    print(int(z[3][4]))
run(120)""",
    ),
}

# In these, Python does much of the work in C, or Go's goes through package reflect.
HARDER = {
    "sorting, against Python's key": Cell(
        EVERYDAY["sorting with a comparison"].go, "print(sorted(numbers, key=lambda x: x)[500])"
    ),
    "container/heap, against heapq": Cell(
        """type Heap []int
func (h Heap) Len() int { return len(h) }
func (h Heap) Less(i, j int) bool { return h[i] < h[j] }
func (h Heap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *Heap) Push(x any) { *h = append(*h, x.(int)) }
func (h *Heap) Pop() any { last := (*h)[len(*h)-1]; *h = (*h)[:len(*h)-1]; return last }
h, last := &Heap{}, 0
for _, v := range numbers { heap.Push(h, v) }
for h.Len() > 0 { last = heap.Pop(h).(int) }
fmt.Println(last)""",
        """def run():
    h = []
    for v in numbers: heapq.heappush(h, v)
    while h: last = heapq.heappop(h)
    print(last)
run()""",
    ),
    "formatting and counting words": Cell(
        """counts := map[string]int{}
for _, v := range numbers { for _, w := range strings.Fields(fmt.Sprintf("a%d b", v%999)) { counts[w]++ } }
fmt.Println(len(counts))""",
        """def run():
    counts = {}
    for v in numbers:
        for w in f"a{v % 999} b".split(): counts[w] = counts.get(w, 0) + 1
    print(len(counts))
run()""",
    ),
    "small slices and closures": Cell(
        """sum := 0
for i := range 200000 { s := make([]int, i&3+1); s[0] = i; f := func() int { return s[0] }; sum += f() }
fmt.Println(sum)""",
        """def run():
    total = 0
    for i in range(200000): s = [0] * ((i & 3) + 1); s[0] = i; f = lambda: s[0]; total += f()
    print(total)
run()""",
    ),
}


def timed(client: BlockingKernelClient, code: str) -> tuple[float, str]:
    start = time.perf_counter()
    outcome = finish(client, client.execute(code))
    if outcome.reply["status"] != "ok":
        raise SystemExit(f"{code}\n{outcome.reply}")
    return time.perf_counter() - start, outcome.stdout


def compare(clients: list[BlockingKernelClient], cells: dict[str, Cell], rounds: int) -> None:
    ratios = []
    for name, cell in cells.items():
        runs = [[timed(client, code) for client, code in zip(clients, cell, strict=True)] for _ in range(rounds)]
        (go, go_text), (python, python_text) = map(min, zip(*runs, strict=True))
        if go_text != python_text:
            raise SystemExit(f"{name}: Go printed {go_text!r} and Python {python_text!r}")
        ratios.append(go / python)
        print(f"{name:32} {go * 1000:7.1f} ms {python * 1000:7.1f} ms {ratios[-1]:6.2f}")
    print(f"{'geometric mean':54} {statistics.geometric_mean(ratios):6.2f}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    managers, clients = zip(*(start_new_kernel(kernel_name=name) for name in ("loopbook", "python3")), strict=True)
    try:
        print(f"{'':32} {'loopbook':>10} {'ipykernel':>10} {'ratio':>6}")
        for client, code in zip(clients, NUMBERS, strict=True):
            timed(client, code)
        for cells in (EVERYDAY, HARDER):
            compare(list(clients), cells, rounds)
    finally:
        for manager, client in zip(managers, clients, strict=True):
            client.stop_channels()
            manager.shutdown_kernel(now=True)


if __name__ == "__main__":
    main()
