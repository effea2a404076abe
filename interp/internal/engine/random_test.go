package engine_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// grammar gives the forms of each kind of text. A capital word in angle brackets is replaced in turn, and the first
// form of each kind is the one that ends the recursion. No expression has an effect, so Go leaves no order open.
var grammar = map[string][]string{
	"VAR":   {"a", "b", "c", "global"},
	"PLACE": {"<VAR>", "<VAR>", "<VAR>", "arr[<INDEX>]", "s[<INDEX>]", "t[<INDEX>]", "m[<INDEX>]", "v.x", "p.x", "p.in[1]", "*q", "ps[<INDEX>].x"},
	"SAFE":  {"<VAR>", "arr[1]", "v.x", "v.in[0]", "m[2]", "*q"},
	"INDEX": {"(<VAR> & 1)", "(<INT>) & 1", "1", "0", "int(u) % 3"},
	"INT": {
		"<VAR>", "<PLACE>", "<PLACE>", "(<VAR> + 3)", "<INT> + <INT>", "<INT> - <INT>", "<INT> * <INT>", "(<INT> ^ <INT>)", "(<INT>) % 7", "(<INT>) / (<VAR> | 1)",
		"(<INT>) >> 1", "<VAR> << (u & 7)", "-(<INT>)", "int(u)", "int(n)", "len(s)", "len(m)", "len(str)", "min(<INT>, <INT>)", "max(<INT>, 2, <INT>)",
		"twice(<INT>)", "v.sum()", "g.sum()", "f(<INT>)", "pick(<BOOL>, <INT>, <INT>)", "int(str[<INDEX>])", "names[str].x",
	},
	"BOOL": {
		"ok", "<INT> < <INT>", "<INT> == <INT>", "<VAR> >= 2", "!(<BOOL>)", "(<BOOL> && <BOOL>)", "(<BOOL> || <BOOL>)", "(v == *p)", "x > 1.5", "str < \"b\"",
		"box == nil", "box == any(<VAR>)", "set[<VAR>&3]", "u > 100", "n != 3", "p == &v",
	},
	"SLICE": {"s", "t", "s[1:]", "t[:2]", "arr[:]", "s[<INDEX>:2]", "t[:len(t):len(t)]", "s[:cap(s)]", "append(s, <INT>)", "append(t[:1], <INT>, <INT>)", "append(t, s[:1]...)"},
	"RISK":  {"note(s[a%9])", "note(len(s[a%9:]))", "note(len(t[:b%9]))", "note(cap(s[a%9:b%12]))", "note(len(str[b%5:c%5]))", "note(len(arr[:u&7]))", "note(1 << (a % 3))", "note(9 / (a & 1))"},
	"BLOCK": {"<STMT>", "<STMT>\n<STMT>", "<STMT>\n<STMT>\n<STMT>"},
	"BODY":  {"<STMT>", "<BLOCK>", "<BLOCK>\nif <BOOL> { break }\n<STMT>", "<STMT>\nif <BOOL> { continue }\n<BLOCK>"},
	"STMT": {
		"<VAR>++", "<PLACE> = <INT>", "<VAR> = <INT>", "<PLACE> += <INT>", "<PLACE> ^= <INT>", "<VAR> *= <VAR>", "<PLACE>--", "a, b = b, a", "a, b, c = b, c, a+b",
		"<SAFE>, <SAFE> = <SAFE>, <SAFE>", "u += uint8(<INT>)", "n = named(<INT>) * n", "x = float64(x*0.5) + float64((<INT>)%5)", "x = max(x, float64(u))", "ok = <BOOL>",
		"s = <SLICE>", "t = <SLICE>", "s, t = t, s", "copy(s, <SLICE>)", "str = str[<INDEX>:] + \"cd\"[:<INDEX>] + \"e\"", "str = min(str, \"b\") + string(rune('a' + u%26))",
		"v = pair{<INT>, [2]int{<VAR>, v.x}}", "*p = v", "v = ps[<INDEX>]", "p = &ps[<INDEX>]", "p = &v", "q = &<VAR>", "q = &s[0]", "p.bump(<INT>)", "ps = append(ps, v)",
		"arr = [3]int{arr[2], <INT>, arr[0]}", "delete(m, <INDEX>)", "<VAR>, ok = m[<INDEX>]", "_, ok = names[str]", "names[str] = v", "v, ok = names[\"ab\"]", "set[<VAR>&3] = <BOOL>",
		"box = <INT>", "box = v", "box = n", "box = nil", "<VAR>, ok = box.(int)", "boxes[box] = box", "box = boxes[box]", "g = v", "g = n", "g = &pair{x: <INT>}",
		"f = func(i int) int { return i + <SAFE> }", "f = v.plus", "fs = append(fs, f)", "f = fs[len(fs)/2]", "<VAR>, <VAR> = swap(<INT>, <INT>)", "note(<INT>)",
		"func() {\ndefer func() { str = fmt.Sprint(recover()) }()\n<RISK>\n}()",
		"if <BOOL> {\n<BLOCK>\n}", "if <BOOL> {\n<BLOCK>\n} else {\n<BLOCK>\n}", "if c := <INT>; c > a {\n<BLOCK>\n}", "{\nb := <INT>\n<BLOCK>\nnote(b)\n}",
		"for i := 0; i < 6; i++ {\n<VAR> += i\n<BODY>\n}", "for i := range 5 {\n<BODY>\nnote(i)\n}", "for i, j := 0, 4; i < j; i, j = i+1, j-1 {\n<BODY>\n<VAR> -= j\n}",
		"for i := 0; i < 7; i++ {\n<VAR> += i * <VAR> % 7\n}", "for i := range u & 7 {\na, b = b, a+int(i)\n}",
		"for i, e := range s[:min(len(s), 3)] {\n<BODY>\n<VAR> += i * e\n}", "for _, e := range arr {\n<BODY>\nnote(e)\n}", "for i := range upTo(3) {\n<BODY>\nnote(i)\n}",
		"for i, r := range str[:min(len(str), 3)] {\n<BODY>\nnote(i * int(r))\n}", "for k, e := range map[int]int{a: b} {\n<BODY>\nnote(k - e)\n}",
		"for w := uint64(u); w > 1 && w >= uint64(n&7); w >>= 1 {\nnote(int(w<<(u&127) | w>>(u&127)))\n}", "note(walk(<INT>&3, v, str))",
		"slices.SortStableFunc(ps, func(l, r pair) int { return l.x&7 - r.x&7 })", "sort.SliceStable(t, func(i, j int) bool { return t[i] < t[j] })",
		"for i := 0; i < 2; i++ {\nfs = append(fs, func(int) int { return i })\n<BODY>\n}",
		"switch (<INT>) & 3 {\ncase 0, 2:\n<BLOCK>\nfallthrough\ncase 1:\n<BLOCK>\ndefault:\n<STMT>\n}",
		"switch e := box.(type) {\ncase int:\n<VAR> = e\ncase summer:\nnote(e.sum())\n<STMT>\ndefault:\n<STMT>\n}",
		"func() {\ndefer func(i int) { note(i); ok = recover() != nil }(<VAR>)\n<BLOCK>\n}()",
	},
}

const randomPrelude = `package main
import ("fmt"; "slices"; "sort")
var _, _ = slices.Sort[[]int], sort.Ints
type pair struct { x int; in [2]int }
type named int16
type summer interface{ sum() int }
var global, notes int
func (p pair) sum() int { return p.x + p.in[0] }
func (p pair) plus(i int) int { return p.x + i }
func (p *pair) bump(i int) { p.in[0] += i }
func (n named) sum() int { return int(n) }
func twice(i int) int { return 2 * i }
func swap(a, b int) (int, int) { return b, a }
func walk(n int, p pair, s string) int { if p.in[n&1]++; n <= 0 { return p.sum() + len(s) }; return walk(n-1, p, s+"x") - walk(n-2, p, s) + p.in[1] }
func note(i int) { notes = notes*31 + i }
func pick[T any](first bool, a, b T) T { if first { return a }; return b }
func upTo(n int) func(func(int) bool) { return func(yield func(int) bool) { for i := 0; i < n && yield(i); i++ {} } }
func try(f func()) { defer func() { fmt.Println(recover() != nil, global, notes) }(); f() }
`

const randomFunction = `func f%d() {
a, b, c, u, n, x, ok, str := 1, 2, 3, uint8(3), named(5), 0.5, false, "abc"
arr, s, t, m, set := [3]int{4, 5, 6}, make([]int, 4, 9), []int{7, 8, 9}, map[int]int{1: 1}, map[int]bool{}
v, p, q, ps, names := pair{x: 1}, &pair{x: 2}, new(int), []pair{{x: 3}, {x: 4}, {x: 5}}, map[string]pair{"ab": {x: 9}}
box, boxes, g, f, fs := any(nil), map[any]any{}, summer(n), twice, []func(int) int{twice}
%s
fmt.Println(a, b, c, u, n, x, ok, str, arr, s, t, m, set, v, *p, *q, ps, names, box, len(boxes), g.sum(), f(1), fs[len(fs)-1](2))
}
`

var placeholder = regexp.MustCompile(`<[A-Z]+>`)

func expand(random *rand.Rand, text string, depth int) string {
	return placeholder.ReplaceAllStringFunc(text, func(kind string) string {
		forms := grammar[strings.Trim(kind, "<>")]
		if depth <= 0 && kind != "<VAR>" {
			return expand(random, forms[0], 0)
		}
		return expand(random, forms[random.IntN(len(forms))], depth-1-random.IntN(2))
	})
}

// TestRandomPrograms requires that random programs print in a cell what they print when compiled, in each tier.
func TestRandomPrograms(t *testing.T) {
	skipIfShort(t)
	for seed := range map[bool]uint64{false: 1, true: 20}[*exhaustive] {
		random := rand.New(rand.NewPCG(seed, 0))
		var functions []string
		calls := ""
		for i := range 60 {
			functions = append(functions, fmt.Sprintf(randomFunction, i, expand(random, strings.Repeat("<STMT>\n", 10), 6)))
			calls += fmt.Sprintf("try(f%d)\n", i)
		}
		program := randomPrelude + strings.Join(functions, "") + "func main() {\n" + calls + "}\n"
		path := filepath.Join(t.TempDir(), "main.go")
		if err := os.WriteFile(path, []byte(program), 0o600); err != nil {
			t.Fatal(err)
		}
		// The optimiser would give some slices other capacities.
		want, err := exec.CommandContext(t.Context(), "go", "run", "-gcflags=-N -l", path).CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, want)
		}
		inEachTier(t, func(t *testing.T, n *notebook) {
			got := n.run(t, program)
			if got.failure != "" {
				t.Fatalf("seed %d: %s", seed, got.failure)
			}
			lines, function := strings.Split(got.printed, "\n"), 0
			for i, line := range strings.Split(string(want), "\n") {
				if line != lines[i] {
					t.Fatalf("seed %d:\n%s\n got %s\nwant %s", seed, functions[function], lines[i], line)
				}
				if len(strings.Fields(line)) == 3 {
					function++
				}
			}
		})
	}
}
