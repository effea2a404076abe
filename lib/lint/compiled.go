package lint

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"loopbook/internal/cfront"
	"loopbook/internal/ir"
	"loopbook/lib/lint/internal/rules"
	"loopbook/lib/lint/internal/vendorcc"
)

// Compiled holds the figures of a vendor's compiler.
type Compiled struct {
	Name string `json:"name"`
	Figures
}

// A compilation is what the vendor's compiler said of a unit, if it was asked.
type compilation struct {
	compiler string
	matched  map[*ir.Func]*vendorcc.Kernel
	// unmatched has the kernels that the compiler knows, and the front end does not.
	unmatched []*vendorcc.Kernel
}

// sourceOf returns what a compiler should read of a program: its own text, with the macros that flags
// gave, if that is all there is to it, and otherwise its tree as printed.
func sourceOf(unit *ir.Unit, asWritten bool) cfront.Source {
	source := cfront.Source{Language: unit.Language, Flags: unit.Flags, Text: unit.Sources[unit.File]}
	if !asWritten || len(unit.Sources) > 1 {
		source.Text = ir.Print(unit, unit.Language, unit.Funcs...).Text
		return source
	}
	for _, name := range slices.Sorted(maps.Keys(unit.Macros)) {
		if macro := unit.Macros[name]; macro.Line == 0 && !macro.Builtin {
			if macro.FunctionLike {
				name += "(" + strings.Join(macro.Params, ",") + ")"
			}
			source.Defines = append(source.Defines, name+"="+macro.Text)
		}
	}
	for _, f := range unit.Funcs {
		if f.Kernel && f.Instance {
			source.Instances = append(source.Instances, f.Name)
		}
	}
	return source
}

func (u *unitChecker) compile(ctx context.Context, source cfront.Source) error {
	result, err := vendorcc.Compile(ctx, source, u.machine.GPU, u.compiledGroup())
	if err != nil {
		return err
	}
	u.compiler, u.matched = result.Compiler, result.Match(u.kernels())
	taken := slices.Collect(maps.Values(u.matched))
	u.unmatched = slices.DeleteFunc(result.Kernels, func(k *vendorcc.Kernel) bool { return slices.Contains(taken, k) })
	slices.SortFunc(u.unmatched, func(a, b *vendorcc.Kernel) int { return cmp.Or(a.Line-b.Line, cmp.Compare(a.Name, b.Name)) })
	return nil
}

// checkCompiledOnly checks the kernels for which there are only the compiler's figures, and returns
// those of the unread ones for which there are none.
func (u *unitChecker) checkCompiledOnly(unread []ir.Unread) []ir.Unread {
	compiled := u.unmatched
	for _, kernel := range u.kernels() { // the estimator may have given up on some
		if k := u.matched[kernel]; k != nil && slices.ContainsFunc(unread, func(f ir.Unread) bool { return f.Pos == kernel.Pos && f.Name == kernel.Name }) {
			compiled = append(slices.Clip(compiled), k)
		}
	}
	for _, k := range compiled {
		kernel := &ir.Func{Name: k.Name, Pos: u.placeOf(k, unread)}
		u.addKernel(u.newKernel(kernel), rules.Facts{Kernel: kernel}, k)
	}
	return slices.DeleteFunc(unread, func(f ir.Unread) bool {
		if f.Launch { // the compiler makes every instance
			return len(compiled)+len(u.matched) > 0
		}
		return slices.ContainsFunc(compiled, func(k *vendorcc.Kernel) bool { return k.IsCalled(f.Name) })
	})
}

// placeOf returns where a compiled kernel stands among the user's files. One from a library is put at
// the start of the file.
func (u *unitChecker) placeOf(k *vendorcc.Kernel, unread []ir.Unread) ir.Pos {
	for name := range u.unit.Sources {
		if absolute(name) == absolute(k.File) {
			return ir.Pos{File: name, Line: k.Line}
		}
	}
	if i := slices.IndexFunc(unread, func(f ir.Unread) bool { return k.IsCalled(f.Name) }); i >= 0 {
		return unread[i].Pos
	}
	return ir.Pos{File: u.unit.File, Line: 1}
}
