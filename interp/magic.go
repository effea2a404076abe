package interp

import (
	"context"
	"errors"
	"fmt"
	"go/types"
	"os"
	"path/filepath"
	"strings"
	"time"

	"loopbook/interp/internal/papermill"
	"loopbook/lib/display"
	"loopbook/lib/loop"
)

// A magic is an instruction to the kernel. One whose name begins with %% takes the rest of the cell.
type magic struct {
	name, args string
	summary    string
	run        action
}

func (m magic) usage() string { return strings.TrimSpace(m.name + " " + m.args) }

// magics is a function because some magics run cells, which look magics up.
func magics() []magic {
	return []magic{
		sourceMagic("%%c", loop.C),
		sourceMagic("%%cpp", loop.CPP),
		sourceMagic("%%opencl", loop.OpenCL),
		sourceMagic("%%cuda", loop.CUDA),
		{"%help", "[NAME]", "Show an overview, or the documentation of NAME.", (*execution).help},
		{"%who", "", "List what the notebook has defined.", (*execution).who},
		{"%reset", "", "Forget all that the notebook has defined, and stop its goroutines.", (*execution).reset},
		{"%load", "FILE.go", "Run a file of Go as if it were a cell.", (*execution).load},
		{"%time", "STATEMENT", "Run a statement, and print how long it took.", (*execution).timeStatement},
		{"%%time", "", "Run the cell, and print how long it took.", (*execution).timeCell},
	}
}

func findMagic(name string) (magic, error) {
	var names []string
	for _, known := range magics() {
		if known.name == name {
			return known, nil
		}
		names = append(names, known.name)
	}
	return magic{}, fmt.Errorf("there is no magic %s; there are %s", name, strings.Join(names, ", "))
}

func (x *execution) reset(_ context.Context, s step) ([]any, error) {
	if s.args != "" && s.args != "-f" { // IPython needs -f in a notebook that runs headless
		return nil, fmt.Errorf("%%reset forgets everything and takes no arguments, but got %s", s.args)
	}
	x.interactions.close(func(*interaction) bool { return true })
	x.session.Reset()
	clear(x.comments)
	return nil, nil
}

func (x *execution) load(ctx context.Context, s step) ([]any, error) {
	path := strings.Trim(s.args, `"'`)
	if !strings.EqualFold(filepath.Ext(path), ".go") {
		return nil, fmt.Errorf("%%load wants the name of a .go file, but got %q; for C, C++, OpenCL or CUDA, #include the file in a %%%%c, %%%%cpp, %%%%opencl or %%%%cuda cell", path)
	}
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%%load: %w", err)
	}
	return x.runGo(ctx, path, string(source))
}

func (x *execution) timeStatement(ctx context.Context, s step) ([]any, error) {
	if s.args == "" {
		return nil, errors.New("%time wants a statement on its line; %%time times a whole cell")
	}
	return x.timed(ctx, s.body)
}

func (x *execution) timeCell(ctx context.Context, s step) ([]any, error) {
	if s.args != "" {
		return nil, fmt.Errorf("%%%%time takes no arguments, but got %s; the code begins on the next line", s.args)
	}
	return x.timed(ctx, s.body)
}

func (x *execution) timed(ctx context.Context, code string) ([]any, error) {
	start, cpuStart := time.Now(), cpuTime()
	values, err := x.cell(ctx, code)
	if err != nil {
		return nil, err
	}
	wall, cpu := time.Since(start), cpuTime()-cpuStart
	fmt.Fprintf(x.stdout, "Wall time %s, CPU time %s\n", display.Seconds.Format(wall.Seconds()), display.Seconds.Format(cpu.Seconds()))
	return values, nil
}

// parameters runs the cell that papermill injects.
func (x *execution) parameters(ctx context.Context, s step) ([]any, error) {
	declared := map[string]types.Type{}
	for _, name := range x.session.Names() {
		declared[name.Name] = name.Object.Type()
	}
	source, added, err := papermill.Translate(s.body, func(name string) types.Type { return declared[name] })
	if err != nil {
		return nil, err
	}
	if len(added) > 0 {
		// A misspelt parameter would otherwise leave its default in force without a word.
		fmt.Fprintf(x.stderr, "No earlier cell declares these parameters, so they are new variables: %s\n", strings.Join(added, ", "))
	}
	return x.session.Run(ctx, x.name, source)
}
