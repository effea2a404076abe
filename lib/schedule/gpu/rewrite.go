package gpu

import (
	"context"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"loopbook/internal/ir"
	"loopbook/internal/offload"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/schedule"
	"loopbook/lib/schedule/internal/splice"
)

// featureMacro matches a definition that must stay ahead of every system header.
var featureMacro = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*define[ \t]+_[A-Z_]+_SOURCE\b.*`)

// Rewrite is schedule.Rewrite with [Map] in place of Auto. It returns the whole file that p was read
// from, with the kernels and their launchers at the top. If p is mapped already, its function keeps that
// mapping. For OpenCL a C file stays C. For CUDA and HIP it becomes C++ with C's linkage, so functions
// with variable-length arrays get plain parameters.
func Rewrite(ctx context.Context, p *loop.Program, m machine.Machine, options ...Option) (schedule.File, error) {
	o, err := originOf(p)
	if err != nil {
		return schedule.File{}, err
	}
	if o.entry != nil && len(o.Kernels) > 0 {
		options = append([]Option{As(p.Language())}, options...)
	}
	s, err := newSettings(m, options)
	if err != nil {
		return schedule.File{}, err
	}
	if o.entry != nil {
		s.ConstantBytes = o.ConstantBytes
	}
	unit, textures := o.source.Unit(), s.Textures
	var kernels []*ir.Func
	edits, notes, err := splice.Edits(unit, splice.Request{Only: s.only, Change: func(f *ir.Func) (change splice.Change, err error) {
		mapped := o
		if f != o.source.Entry() || o.entry == nil {
			s.SomeTextures = true
			if mapped, err = s.mapProgram(ctx, ir.NewProgram(unit, f)); err != nil {
				return change, err
			}
			s.ConstantBytes = mapped.ConstantBytes
		}
		kernels = append(kernels, ir.Launched(mapped.entry)...)
		textures = slices.DeleteFunc(slices.Clone(textures), func(name string) bool { return mapped.Textured[name] })
		return mapped.change(), nil
	}})
	if err != nil {
		return schedule.File{}, err
	} else if len(textures) > 0 {
		return schedule.File{}, fmt.Errorf("no kernel can read %q as a texture: that needs an array of float, int or unsigned that the kernel only reads", textures[0])
	}
	if s.language != ir.OpenCL && !unit.CPlusPlus {
		edits = append(edits, splice.ForCPlusPlus(unit, edits)...)
	}
	host := offload.Text{Main: strings.TrimPrefix(splice.Apply(unit.Sources[unit.File], edits), "\ufeff"), CPlusPlus: unit.CPlusPlus}
	for _, name := range slices.Sorted(maps.Keys(unit.Sources)) {
		if _, err := os.Stat(name); err == nil && name != unit.File {
			host.Headers = append(host.Headers, unit.Sources[name])
		}
	}
	// A function whose text could not be changed after all launches nothing.
	kernels = slices.DeleteFunc(kernels, func(k *ir.Func) bool { return !strings.Contains(host.Main, ir.NewLaunch(k, ir.NewInt(1)).Name+"(") })
	text := host.With(s.language, kernels)
	for _, definition := range featureMacro.FindAllString(host.Main, -1) {
		if s.language == ir.OpenCL { // C++ has all features on already
			text = strings.TrimSpace(definition) + "\n" + text
		}
	}
	return schedule.File{Text: text, Notes: notes}, nil
}

// change returns what splice needs to write and report a mapped function.
func (o origin) change() splice.Change {
	change := splice.Change{Verb: "Mapped", Before: o.Before, After: o.After, Outcome: strings.Join(o.plan.Notes, "; ")}
	for _, rewrite := range o.Rewrites {
		rewrite.Then = offload.Detach.OnBlock(ir.NewBlock(rewrite.Then...)).Stmts
		change.Rewrites = append(change.Rewrites, rewrite)
	}
	if count := len(o.Kernels); count > 0 {
		outcome := fmt.Sprintf("is mapped to %d kernels", count)
		if count == 1 {
			outcome = "is mapped to a kernel"
		}
		change.Outcome = strings.Join(append([]string{outcome}, o.Notes...), "; ")
	}
	return change
}
