package loop

import (
	"fmt"
	"strings"

	"loopbook/internal/ir"
	"loopbook/internal/offload"
	"loopbook/lib/display"
)

// Language is a dialect of C.
type Language int

// The languages.
const (
	C      = Language(ir.C)
	OpenCL = Language(ir.OpenCL)
	CUDA   = Language(ir.CUDA)
	HIP    = Language(ir.HIP)
	CPP    = HIP + 1 // C++, whose programs show and run as the C that they amount to
)

func languageOf(language ir.Language, cplusplus bool) Language {
	if language == ir.C && cplusplus {
		return CPP
	}
	return Language(language)
}

// String returns the language's name.
func (l Language) String() string {
	if l == CPP {
		return "C++"
	}
	if l < C || l > HIP {
		return fmt.Sprintf("Language(%d)", int(l))
	}
	return ir.Language(l).String()
}

// A Program is a source file with one of its functions chosen as the entry, which is where
// analyses start.
type Program ir.Program

// Args gives a program's parameters their values, by name: numbers for scalars, and slices for the
// arrays whose contents matter.
type Args map[string]any

func (p *Program) tree() *ir.Program { return (*ir.Program)(p) }

// Name returns the program's label in tables and legends. It is the entry's name, with the kinds of
// step that were applied to it, unless [Program.Named] gave another.
func (p *Program) Name() string { return p.tree().Name() }

// Named returns the same program under another label.
func (p *Program) Named(name string) *Program { return (*Program)(p.tree().Named(name)) }

// Language returns the language that the program was read from or made for.
func (p *Program) Language() Language { return Language(p.tree().Unit().Language) }

// Funcs returns the names of the file's functions, in order.
func (p *Program) Funcs() []string { return p.tree().Unit().FuncNames() }

// Func returns the program of the same file whose entry is the function called name. That may be an
// instance of a template, such as k<float, 128>.
func (p *Program) Func(name string) (*Program, error) { return withEntry(p.tree().Unit(), name) }

// launches reports whether the program was mapped to a GPU.
func (p *Program) launches() bool { return len(ir.Launched(p.tree().Entry())) > 0 }

// String returns the entry and all that it uses as a source file, with macros expanded. For a program
// that was mapped to a GPU it leaves out the calls of the vendor's runtime, which [Program.Emit] has.
func (p *Program) String() string {
	unit := p.tree().Unit()
	if p.launches() {
		return offload.Kernels(unit.Language, ir.Launched(p.tree().Entry())...) + "\n" + offload.Host(p.tree())
	}
	return ir.Print(unit, unit.Language, p.tree().Entry()).Text
}

// Display shows the program as highlighted source, under the steps that made it.
func (p *Program) Display() display.View {
	highlighting := p.tree().Unit().Language.Tag()
	plain, tested := p.tree().WithoutTests()
	parts := []any{display.Source{Text: (*Program)(plain).String(), Language: highlighting}}
	if tested {
		parts = append(parts, display.Details("With the run-time tests of overlap and overflow", display.Source{Text: p.String(), Language: highlighting}))
	}
	if steps := p.tree().Steps(); len(steps) > 0 {
		parts = append(parts, display.Note("after "+strings.Join(steps, ", ")))
	}
	if assumed := p.tree().Unit().Assumed; assumed != "" {
		parts = append(parts, display.Note("The loops were read with these declarations, which loop.Declare can replace: "+assumed))
	}
	for _, unread := range p.tree().Unit().Unread {
		parts = append(parts, display.Details(unread.Name+" could not be read", display.Source{Text: unread.Err.Error(), Language: "text"}))
	}
	return display.Stack(parts...)
}
