package predict

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/ir"
	"loopbook/internal/native"
	"loopbook/internal/process"
)

// Compiled is what the system's C compiler made of a function.
type Compiled struct {
	// Command is the compiler with its flags.
	Command string `json:"command"`
	// Vectorised has what it said of each loop that it vectorised, by the loop's line.
	Vectorised map[int]string `json:"vectorised"`
	// Assembly is the costliest loop's, or empty if it became no loop.
	Assembly string `json:"assembly"`
}

// A compiler is the system's, with a folder to work in.
type compiler struct {
	path string
	process.Folder
}

func newCompiler() (*compiler, error) {
	path, err := native.FindCompiler()
	if err != nil {
		return nil, err
	}
	folder, err := process.NewFolder()
	return &compiler{path, folder}, err
}

func (c *compiler) command() string {
	return filepath.Base(c.path) + " " + strings.Join(native.DefaultFlags, " ")
}

// assemble returns the assembly of a source, with the lines that it came from, and the vectoriser's remarks.
func (c *compiler) assemble(ctx context.Context, source string) (assembly, remarks string, err error) {
	if err := c.Write("program.c", source); err != nil {
		return "", "", err
	}
	version, err := c.Run(ctx, c.path, "--version")
	if err != nil {
		return "", "", err
	}
	flags := []string{"-fopenmp", "-fopt-info-vec-optimized"}
	if strings.Contains(version, "clang") {
		flags = []string{"-fopenmp-simd", "-Rpass=loop-vectorize"}
	}
	said, err := c.Run(ctx, c.path, slices.Concat(native.DefaultFlags, flags, []string{"-g1", "-S", "program.c", "-o", "program.s"})...)
	if err != nil {
		return "", "", err
	}
	text, err := os.ReadFile(c.Path("program.s"))
	return string(text), said, err
}

// vectorBytes returns the width that the compiler prefers, which may be less than the processor has.
func (c *compiler) vectorBytes(ctx context.Context) (int, error) {
	assembly, _, err := c.assemble(ctx, "void add(int n, float *restrict x, float *restrict y) { for (int i = 0; i < n; i++) x[i] += y[i]; }\n")
	return widestRegister(assembly), err
}

func widestRegister(assembly string) int {
	switch {
	case strings.Contains(assembly, "%zmm"):
		return 64
	case strings.Contains(assembly, "%ymm"):
		return 32
	}
	return 16
}

var remark = regexp.MustCompile(`(?m)^program\.c:(\d+):\d+: (?:optimized|remark): +(loop vectorized.*|vectorized loop[^\[]*)`)

// compile asks the compiler about a program. The hot loop may be nil.
func (c *compiler) compile(ctx context.Context, p *ir.Program, hot *ir.Loop) (*Compiled, error) {
	listing := ir.Print(p.Unit(), ir.C, p.Entry())
	// A static function that nothing calls would not be compiled.
	assembly, remarks, err := c.assemble(ctx, listing.Text+"\nvoid *loopbook_entry = (void *)"+p.Entry().Identifier()+";\n")
	if err != nil {
		return nil, err
	}
	origin := func(line string) ir.Pos {
		if number, _ := strconv.Atoi(line); number > 0 && number <= len(listing.Origins) {
			return listing.Origins[number-1]
		}
		return ir.Pos{}
	}
	compiled := &Compiled{Command: c.command(), Vectorised: map[int]string{}}
	for _, match := range remark.FindAllStringSubmatch(remarks, -1) {
		if pos := origin(match[1]); pos.File == p.Entry().File && compiled.Vectorised[pos.Line] == "" {
			compiled.Vectorised[pos.Line] = strings.TrimSpace(match[2])
		}
	}
	if hot != nil {
		lines := map[int]bool{}
		ir.Inspect(hot.Body, func(n ir.Node) bool { lines[n.Position().Line] = true; return true })
		compiled.Assembly = hottestLoop(assembly, func(line string) bool { return origin(line).Line > 0 && lines[origin(line).Line] })
	}
	return compiled, nil
}

// hottestLoop returns, of the innermost loops in some assembly that come mostly from the wanted lines,
// the one with the widest vectors, and of those the longest.
func hottestLoop(assembly string, wanted func(line string) bool) string {
	var (
		code     []string
		inside   []int // how many of the instructions before each are wanted
		labels   = map[string]int{}
		best     string
		bestRank int
		count    int
		within   bool
		lastLoop int
	)
	for line := range strings.Lines(assembly) {
		line, _, _ = strings.Cut(line, "# ")
		switch fields := strings.Fields(line); {
		case len(fields) == 0:
		case fields[0] == ".loc" && len(fields) > 2:
			within = wanted(fields[2])
		case strings.HasSuffix(fields[0], ":"):
			labels[strings.TrimSuffix(fields[0], ":")] = len(code) + 1
		case !strings.HasPrefix(fields[0], "."):
			code, inside = append(code, fmt.Sprintf("  %-12s %s", fields[0], strings.Join(fields[1:], " "))), append(inside, count)
			if within {
				count++
			}
			target := fields[len(fields)-1]
			start := labels[target] - 1
			if start < lastLoop || !strings.HasPrefix(strings.TrimPrefix(target, "."), "L") || fields[0] == "jmp" || fields[0] == "b" {
				continue
			}
			text, own := target+":\n"+strings.Join(code[start:], "\n"), count-inside[start]
			if rank := widestRegister(text)<<16 + own; 3*own >= len(code)-start && rank > bestRank {
				best, bestRank = text, rank
			}
			lastLoop = len(code)
		}
	}
	return best
}
