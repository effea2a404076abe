package schedule_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"loopbook/internal/ir"
	"loopbook/lib/internal/tree"
	"loopbook/lib/loop"
	"loopbook/lib/schedule"
)

var polybench = flag.String("polybench", "", "the folder of PolyBench/C 4.2.1, for the tests and benchmarks that use it")

// A subject is a whole C program that times one kernel through testdata/harness.c.
type subject struct {
	name, path string
	flags      []string
}

// polybenchSubjects returns the kernels of PolyBench, each with the flags that sizes gives it.
func polybenchSubjects(t testing.TB, sizes func(name string) []string) []subject {
	if *polybench == "" {
		t.Skip("give -polybench DIR")
	}
	list, err := os.ReadFile(filepath.Join(*polybench, "utilities", "benchmark_list"))
	if err != nil {
		t.Fatal(err)
	}
	var subjects []subject
	for _, file := range strings.Fields(string(list)) {
		path, name := filepath.Join(*polybench, file), strings.TrimSuffix(filepath.Base(file), ".c")
		flags := []string{"-I" + filepath.Join(*polybench, "utilities"), "-I" + filepath.Dir(path), "-DPOLYBENCH_TIME", "-DPOLYBENCH_USE_RESTRICT"}
		subjects = append(subjects, subject{name, path, append(flags, sizes(name)...)})
	}
	return subjects
}

// A nest is a function of a file in testdata, with the sizes at which it is timed.
type nest struct{ name, sizes, text string }

func readNests(t testing.TB, file string) []nest {
	text, err := os.ReadFile(filepath.Join("testdata", file))
	if err != nil {
		t.Fatal(err)
	}
	var nests []nest
	heads := regexp.MustCompile(`(?m)^// (\w+=.*)\n`).FindAllSubmatchIndex(text, -1)
	for i, head := range heads {
		end := len(text)
		if i+1 < len(heads) {
			end = heads[i+1][0]
		}
		code := string(text[head[1]:end])
		functions := regexp.MustCompile(`(?m)^void (\w+)`).FindAllStringSubmatch(code, -1)
		nests = append(nests, nest{functions[len(functions)-1][1], string(text[head[2]:head[3]]), "#include <math.h>\n" + code})
	}
	return nests
}

// subject gives the nest a main that fills its arrays and times it. The compiler does not see the sizes.
func (n nest) subject(t testing.TB) subject {
	return n.with(t, "  polybench_timer_start();\n  CALL;\n  polybench_timer_stop();\n  polybench_timer_print();\n")
}

// with gives the nest a main that declares its sizes, fills its arrays and ends with some statements, in which CALL calls it.
func (n nest) with(t testing.TB, statements string) subject {
	var main strings.Builder
	main.WriteString("void *polybench_alloc_data(unsigned long long, int);\n" +
		"void polybench_timer_start(void), polybench_timer_stop(void), polybench_timer_print(void);\nint main(int argc, char **argv) {\n")
	fmt.Fprintf(&main, "  volatile int %s;\n", strings.ReplaceAll(n.sizes, " ", ", "))
	params := tree.Of(parse(t, n.text)).Unit().Func(n.name).Params
	var args []string
	for i, param := range params {
		if !param.Type.IsIndexable() {
			args = append(args, param.Name)
			continue
		}
		extents, element := param.Type.Dims()
		length := "1L"
		for _, extent := range extents {
			if extent == nil && strings.Contains(n.sizes, "room=") {
				length += " * room"
			} else if extent == nil {
				length += strings.Repeat(" * "+params[0].Name, 2)
			} else {
				length += " * (" + ir.Text(extent) + ")"
			}
		}
		fmt.Fprintf(&main, "  %[1]s *%[2]s = polybench_alloc_data(%[3]s, sizeof(%[1]s));\n", element, param.Name, length)
		fmt.Fprintf(&main, "  for (long at = 0, end = %s; at < end; at++) %s[at] = (at * at + %d) %% 1009 / 256.0;\n", length, param.Name, i)
		args = append(args, "(void *)"+param.Name)
	}
	fmt.Fprintf(&main, "  __typeof__(%[1]s) *volatile unseen = %[1]s;\n", n.name)
	main.WriteString(strings.ReplaceAll(statements, "CALL", "unseen("+strings.Join(args, ", ")+")") + "}\n")
	path := filepath.Join(t.TempDir(), n.name+".c")
	if err := os.WriteFile(path, []byte(n.text+main.String()), 0o666); err != nil {
		t.Fatal(err)
	}
	return subject{name: n.name, path: path}
}

// scheduled does what `loopbook schedule` does.
func (s subject) scheduled(t testing.TB, options ...schedule.Option) (subject, []string) {
	p, err := loop.ReadFile(context.Background(), s.path, loop.Flags(s.flags...))
	if err != nil {
		t.Fatal(err)
	}
	file, err := schedule.Rewrite(context.Background(), p, options...)
	if err != nil {
		t.Fatal(err)
	}
	s.path = filepath.Join(t.TempDir(), s.name+".c")
	if err := os.WriteFile(s.path, []byte(file.Text), 0o666); err != nil {
		t.Fatal(err)
	}
	return s, file.Notes
}

// build returns a function that runs the program, and gives its output.
func (s subject) build(t testing.TB, compiler ...string) func(args ...string) string {
	binary := filepath.Join(t.TempDir(), s.name)
	args := slices.Concat(compiler[1:], s.flags, []string{s.path, "testdata/harness.c", "-Wl,--wrap=free", "-lm", "-o", binary})
	if out, err := exec.Command(compiler[0], args...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return func(args ...string) string {
		out, err := exec.Command(binary, args...).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", s.name, err, out)
		}
		return string(out)
	}
}

// compile returns a function that runs the program, and gives its kernel's CPU time and the hash of its arrays.
func (s subject) compile(t testing.TB, compiler ...string) func() (seconds float64, hash string) {
	run := s.build(t, compiler...)
	return func() (seconds float64, hash string) {
		if _, err := fmt.Sscan(run(), &seconds, &hash); err != nil {
			t.Fatalf("%s: %v", s.name, err)
		}
		return seconds, hash
	}
}
