package offload

import (
	"fmt"
	"strings"

	"loopbook/internal/ir"
)

// Single is a launch of a kernel that a user wrote.
type Single struct {
	Grid, Block [3]int
	// Shared is the bytes of CUDA's dynamic shared memory.
	Shared int
	// Sizes holds the bytes of each argument.
	Sizes []int64
}

// File returns a source file in which loopbook_single(args) copies the arrays that args points to onto
// the device, runs p's kernel on them and on the other values there, and copies them back.
func (s Single) File(p *ir.Program, language ir.Language) string {
	kernel := p.Entry()
	var before, after string
	var args []string
	for i, param := range kernel.Params {
		value, t := fmt.Sprintf("slots[%d]", i), param.Type
		switch {
		case t.IsIndexable() && language == ir.OpenCL && ir.Decayed(ir.NewRef(param)).Type().Space == ir.Local:
			args = append(args, fmt.Sprintf("{%d, NULL}", max(s.Sizes[i], int64(s.Shared), 1)))
			continue
		case t.IsIndexable():
			before += fmt.Sprintf("  void *array%d = loopbook_alloc(%d);\n  loopbook_upload(array%[1]d, %[3]s, 0, %[2]d);\n", i, s.Sizes[i], value)
			after += fmt.Sprintf("  loopbook_download(%[3]s, array%[1]d, 0, %[2]d);\n  loopbook_free(array%[1]d);\n", i, s.Sizes[i], value)
			value, t = fmt.Sprintf("&array%d", i), ir.PointerTo(ir.Void, ir.Private)
		}
		if language == ir.OpenCL {
			value = fmt.Sprintf("{%d, %s}", t.Size(), value)
		}
		args = append(args, value)
	}
	list := func(size func(d int) int) string { return fmt.Sprint(size(0), ", ", size(1), ", ", size(2)) }
	grid, block := func(d int) int { return max(s.Grid[d], 1) }, func(d int) int { return max(s.Block[d], 1) }
	text, name := ir.Print(p.Unit(), language, kernel).Text, kernel.Identifier()
	var launch string
	if language == ir.OpenCL {
		text, launch = quoted(text), runOpenCL(name, list(func(d int) int { return grid(d) * block(d) }), list(block), args)
	} else {
		text += ir.Undefines(text) + "\n"
		launch = fmt.Sprintf(inHIP(language, "  void *args[] = {%s};\n  LOOPBOOK_CHECK(cudaFuncSetAttribute((const void *)%s, cudaFuncAttributeMaxDynamicSharedMemorySize, %d));\n"+
			"  LOOPBOOK_ON_LAUNCH;\n  LOOPBOOK_CHECK(cudaLaunchKernel((const void *)%[2]s, dim3(%[4]s), dim3(%s), args, %[3]d, 0));\n"),
			strings.Join(append(args, "NULL"), ", "), name, s.Shared, list(grid), list(block))
	}
	host := "\nstatic void loopbook_single(void **slots) {\n" + before + launch + after + "}\n"
	return text + runtimeFor(language, host) + host
}
