package cfront

import (
	"maps"
	"slices"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
)

// A lostLaunch is a mention of a kernel template, or of a host template that leads to one, which gave no instance.
type lostLaunch struct {
	name, spelt string
	why         *diag.Error
}

// loseLaunch notes that no instance came of the name at token at.
func (r *reader) loseLaunch(at int, why *diag.Error) {
	for r.At(at+1) == "::" {
		at += 2
	}
	name := r.At(at)
	if _, known := r.unlaunched[at]; known || why == nil || r.templated[name] == nil {
		return
	}
	spelt := name + "<...>"
	if r.At(at+1) == "<" && r.AfterAngles(at+1) > at+2 {
		spelt = r.words(at, r.AfterAngles(at+1))
	}
	r.unlaunched[at] = lostLaunch{name, spelt, why}
}

// whyUnlaunched returns the fault of the first lost launch of a kernel, or nil.
func (r *reader) whyUnlaunched(kernel string) *diag.Error {
	for _, at := range slices.Sorted(maps.Keys(r.unlaunched)) {
		if l := r.unlaunched[at]; l.name == kernel {
			return l.why
		}
	}
	return nil
}

// addLostLaunches lists the lost launches that lead to one of kernels, the templates that have an instance.
// The others are listed as templates.
func (r *reader) addLostLaunches(all *roots, kernels map[string]bool) {
	for at, l := range r.unlaunched {
		if !slices.ContainsFunc(r.templated[l.name], func(kernel string) bool { return kernels[kernel] }) {
			continue
		}
		err := r.errorAt(at, "this launch cannot be read: %s", l.why.Brief())
		err.Hint = l.why.Hint
		all.list = append(all.list, &root{at: at, Unread: ir.Unread{Pos: err.Pos, Name: l.spelt, Kernel: true, Launch: true, Err: err}})
	}
}
