package offload

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"loopbook/internal/ir"
)

// launcher is the host's function that launches a kernel. Its parameters are the number of blocks and
// then the kernel's own, with an untyped pointer for each array.
type launcher struct {
	kernel *ir.Func
	names  []string // of the kernel's arguments in it
}

func newLauncher(kernel *ir.Func) launcher {
	l := launcher{kernel: kernel}
	for i := range kernel.Params { // numbered, since the source's names may mean anything here
		l.names = append(l.names, fmt.Sprint("arg", i))
	}
	return l
}

func (l launcher) head() string {
	params := []string{"long blocks"}
	for i, param := range l.kernel.Params {
		t := param.Type
		if t.IsIndexable() {
			t = ir.PointerTo(ir.Void, ir.Private)
		}
		params = append(params, ir.NewPrinter(ir.C, nil).Declarator(t, l.names[i]))
	}
	return fmt.Sprintf("\nstatic void %s(%s) {\n", ir.NewLaunch(l.kernel, ir.NewInt(1)).Name, strings.Join(params, ", "))
}

func (l launcher) inOpenCL() string {
	var before, after string
	var args []string
	for i, name := range l.names {
		if slices.Contains(textures(l.kernel), i) {
			before += fmt.Sprintf("  %s = loopbook_texture(%[1]s, %s, %s);\n", name, l.names[i+1], texelKinds[l.kernel.Params[i].Type.Elem][1])
			after += fmt.Sprintf("  loopbook_wait(); /* PoCL lets go of an image that a kernel still reads */\n  loopbook_free(%s);\n", name)
		}
		args = append(args, fmt.Sprintf("{sizeof %s, &%[1]s}", name))
	}
	threads := l.kernel.BlockSize()
	return l.head() + before + runOpenCL(l.kernel.Name, fmt.Sprintf("(size_t)blocks * %d, 1, 1", threads), fmt.Sprint(threads, ", 1, 1"), args) + after + "}\n"
}

func runOpenCL(name, items, threads string, args []string) string {
	return fmt.Sprintf("  static cl_kernel kernel;\n  size_t items[] = {%s}, threads[] = {%s};\n  struct loopbook_argument args[] = {%s};\n"+
		"  loopbook_run(&kernel, %s, items, threads, %d, args);\n", items, threads, strings.Join(append(slices.Clip(args), "{0, 0}"), ", "), ir.Quote(name), len(args))
}

// inCUDA returns the launcher and its kernel. Constant memory is reached through variables here, which
// it adds to a unit, and not through parameters.
func (l launcher) inCUDA(language ir.Language, unit *ir.Unit) (string, *ir.Func) {
	kernel, symbols := inDialect(l.kernel, language), map[*ir.Var]ir.Expr{}
	var textured, copies string
	var params []*ir.Var
	var args []string
	for i, param := range kernel.Params {
		switch name := l.names[i]; {
		case param.Space == ir.Constant:
			symbol := &ir.Var{Name: fmt.Sprint("loopbook_", kernel.Name, "_", param.Name), Type: param.Type, Space: ir.Constant}
			unit.Globals, symbols[param] = append(unit.Globals, ir.Declare(symbol, nil)), ir.NewRef(symbol)
			copies += fmt.Sprintf(inHIP(language, "  LOOPBOOK_CHECK(cudaMemcpyToSymbol(%s, %s, %d, 0, cudaMemcpyDeviceToDevice));\n"), symbol.Name, name, param.Type.Size())
			continue
		case slices.Contains(textures(l.kernel), i):
			textured += fmt.Sprintf("  static __thread struct loopbook_view view%d;\n  %s texture%[1]d = loopbook_texture(&view%[1]d, %[3]s, %s, %s);\n",
				i, param.Type, name, l.names[i+1], inHIP(language, texelKinds[l.kernel.Params[i].Type.Elem][2]))
			args = append(args, fmt.Sprint("texture", i))
		case param.Type.IsIndexable():
			args = append(args, AnyPointer+"("+name+")")
		default:
			args = append(args, name)
		}
		params = append(params, param)
	}
	kernel.Params, kernel.Body = params, ir.Substitute(symbols).OnBlock(kernel.Body)
	launch := fmt.Sprintf("  %s<<<loopbook_grid(blocks), %d>>>(%s);\n", kernel.Name, l.kernel.BlockSize(), strings.Join(args, ", "))
	if copies != "" {
		launch = "  loopbook_lock();\n" + copies + launch + "  loopbook_unlock();\n"
	}
	return l.head() + textured + "  LOOPBOOK_ON_LAUNCH;\n" + launch + inHIP(language, "  LOOPBOOK_CHECK(cudaGetLastError());\n}\n"), ir.Verified(kernel)
}

// quoted returns the definition of the text that OpenCL compiles.
func quoted(kernels string) string {
	var text strings.Builder
	text.WriteString("static const char loopbook_kernels[] =")
	for line := range strings.Lines(kernels) {
		text.WriteString("\n  " + ir.Quote(line))
	}
	return text.String() + ";\n\n"
}

var include = regexp.MustCompile(`(?m)^#include .*\n`)

// prelude returns the kernels, their launchers, and what those and the host's code use of the runtime.
func prelude(language ir.Language, kernels []*ir.Func, host string) string {
	unit, launchers := &ir.Unit{}, ""
	for _, kernel := range kernels {
		if language == ir.OpenCL {
			launchers += newLauncher(kernel).inOpenCL()
			continue
		}
		text, own := newLauncher(kernel).inCUDA(language, unit)
		launchers, unit.Funcs = launchers+text, append(unit.Funcs, own)
	}
	runtime := runtimeFor(language, launchers+host)
	if language == ir.OpenCL {
		return quoted(Kernels(language, kernels...)) + runtime + launchers + "\n"
	}
	roots := unit.Funcs
	unit.Funcs = ir.Reachable(roots...)
	text := ir.Print(unit, language, roots...).Text
	// The namespace keeps the kernels' structs apart from those of the same names that the C defines.
	includes, text := strings.Join(include.FindAllString(text, -1), ""), include.ReplaceAllString(text, "")
	text = "namespace loopbook {\n\n" + strings.TrimLeft(text, "\n") + ir.Undefines(text) + "\n" + "}\n\n"
	text = includes + text + runtime + "\nnamespace loopbook {\n" + launchers + "\n}\n\n"
	for _, kernel := range kernels {
		text += "using loopbook::" + ir.NewLaunch(kernel, ir.NewInt(1)).Name + ";\n"
	}
	return text + "\n"
}
