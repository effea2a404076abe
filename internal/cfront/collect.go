package cfront

import (
	"fmt"
	"slices"

	"loopbook/internal/cfront/outline"
	"loopbook/internal/ir"
)

// uses are the functions and globals that a function or a global's value mentions.
type uses struct {
	functions []*function
	globals   []*ir.Var
}

func (r *reader) usesOf(f *function) (u uses) {
	seen := map[*ir.Var]bool{}
	var visit func(n ir.Node) bool
	visit = func(n ir.Node) bool {
		switch n := n.(type) {
		case *ir.Call:
			if n.Func != nil {
				n.Name, u.functions = n.Func.Name, append(u.functions, r.byTree[n.Func])
			}
		case *ir.Ref:
			if decl := r.globals[n.Var]; decl != nil && !seen[n.Var] {
				seen[n.Var] = true
				ir.Inspect(decl, visit)
				u.globals = append(u.globals, n.Var)
			}
		}
		return true
	}
	for _, param := range f.Params {
		ir.Inspect(ir.Declare(param, nil), visit)
	}
	if f.Body != nil {
		ir.Inspect(f.Body, visit)
	}
	return u
}

// collect fills the unit with the roots that were read and all that they use, and lists the others.
func (r *reader) collect(roots []*root) {
	slices.SortStableFunc(roots, func(a, b *root) int { return a.at - b.at })
	graph, callers := map[*function]uses{}, map[*function][]*function{}
	var reached, failed []*function
	errs := map[*function]error{}
	reach := func(f *function) {
		if _, known := graph[f]; !known && f != nil {
			graph[f], reached = r.usesOf(f), append(reached, f)
			if f.err != nil {
				errs[f], failed = f.err, append(failed, f)
			}
		}
	}
	for _, root := range roots {
		reach(root.function)
	}
	for i := 0; i < len(reached); i++ { //nolint:intrange // a function adds its callees
		for _, callee := range graph[reached[i]].functions {
			callers[callee] = append(callers[callee], reached[i])
			reach(callee)
		}
	}
	for i := 0; i < len(failed); i++ {
		for _, caller := range callers[failed[i]] {
			if errs[caller] == nil {
				errs[caller], failed = callError(errs[failed[i]], caller, failed[i]), append(failed, caller)
			}
		}
	}
	var read []*function
	for _, root := range roots {
		if f := root.function; f == nil {
			r.unit.Unread = append(r.unit.Unread, root.Unread)
		} else if errs[f] != nil {
			r.unit.Unread = append(r.unit.Unread, ir.Unread{Pos: f.Pos, Name: f.Name, Kernel: f.Kernel, HasRegion: r.hasRegion(f.definition), Err: errs[f]})
		} else {
			read = append(read, f)
		}
	}
	r.keep(read, graph)
}

// A calledError is the fault of a callee. A long chain of calls is shown by its two ends.
type calledError struct {
	cause          error
	caller, faulty string
}

func (e *calledError) Error() string {
	return fmt.Sprintf("%v\n%s calls %s", e.cause, e.caller, e.faulty)
}
func (e *calledError) Unwrap() error { return e.cause }

func callError(err error, caller, callee *function) error {
	if inner, ok := err.(*calledError); ok { //nolint:errorlint // only the outermost is meant
		return &calledError{inner.cause, caller.Name, inner.faulty}
	}
	return &calledError{err, caller.Name, callee.Name}
}

func (r *reader) keep(read []*function, graph map[*function]uses) {
	kept, globals := map[*function]bool{}, map[*ir.Var]bool{}
	for _, f := range read {
		kept[f] = true
	}
	for i := 0; i < len(read); i++ {
		for _, callee := range graph[read[i]].functions {
			if !kept[callee] {
				kept[callee], read = true, append(read, callee)
			}
		}
	}
	place := func(f *function) int {
		if f.Library || f.definition == nil {
			return 0
		}
		return f.definition.Name
	}
	slices.SortStableFunc(read, func(a, b *function) int { return place(a) - place(b) })
	done := map[*ir.Type]bool{}
	for _, f := range read {
		r.unit.Funcs = append(r.unit.Funcs, f.Func)
		for _, v := range graph[f].globals {
			if !globals[v] {
				globals[v], r.unit.Globals = true, append(r.unit.Globals, r.globals[v])
				r.completeReachable(v.Type, 0, done)
			}
		}
		for _, param := range f.Params {
			r.completeReachable(param.Type, 0, done)
		}
	}
	slices.SortStableFunc(r.unit.Globals, func(a, b *ir.Decl) int { return r.globalOrder[a.Var] - r.globalOrder[b.Var] })
	r.unit.Globals = dependenciesFirst(r.unit.Globals)
}

// completeReachable lays out the structs that an argument may point to, even if no code looks inside them.
func (r *reader) completeReachable(t *ir.Type, depth int, done map[*ir.Type]bool) {
	const deepest = 8 // a template may point to ever new instances
	for t.Elem != nil {
		t = t.Elem
	}
	if c := r.classes[t]; c != nil && !done[t] && depth < deepest {
		done[t] = true
		_ = r.guarded(func() { r.complete(c, r.end) }) // one that cannot be read stays opaque
		for _, field := range t.Fields {
			r.completeReachable(field.Type, depth+1, done)
		}
	}
}

func dependenciesFirst(globals []*ir.Decl) (ordered []*ir.Decl) {
	waiting := map[*ir.Var]*ir.Decl{}
	for _, decl := range globals {
		waiting[decl.Var] = decl
	}
	var add func(v *ir.Var)
	add = func(v *ir.Var) {
		decl := waiting[v]
		if decl == nil {
			return
		}
		delete(waiting, v)
		for ref := range ir.All[*ir.Ref](decl) {
			add(ref.Var)
		}
		ordered = append(ordered, decl)
	}
	for _, decl := range globals {
		add(decl.Var)
	}
	return ordered
}

func (r *reader) countConstants() {
	for _, p := range r.indexed {
		if p.Kind == outline.Simple && p.Params == 0 && len(p.Heads) == 0 && r.onGPU() && r.Contains(p.Start, p.End, "__constant__") {
			_ = r.guarded(func() { r.force(p) }) // one that cannot be read has no size
		}
	}
	for v := range r.globals {
		if v.Space == ir.Constant && !v.Extern && r.onGPU() {
			r.unit.ConstantBytes += max(v.Type.Size(), 0)
		}
	}
}
