// Package nest turns a program and its arguments into memory accesses.
//
// If the program's control flow and subscripts depend only on its integer
// arguments, it is compiled to a tree of counted loops and never computes a
// value. That tree can be simulated without making every access:
//
//   - a run of accesses to one line is passed to the cache as one touch, from
//     patterns that are worked out once and replayed (pattern.go);
//   - a loop is fast-forwarded once the caches' state repeats (forward.go);
//   - iterations that touch the same lines again are counted, not run (repeat.go).
//
// All give exactly the counts of the plain stream. Any other program is run by
// the evaluator (evaluated.go).
package nest

import (
	"context"
	"errors"
	"fmt"

	"loopbook/internal/args"
	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/lib/cachesim/internal/engine"
)

// A Workload is a program with its arguments, and its arrays placed in memory. It
// does not change once prepared, so several simulations may share it.
type Workload struct {
	// Arrays holds the parameters in order, and then the other arrays.
	Arrays []*Array
	// Sites holds the references. The first is engine.FirstSite to the engine.
	Sites    []*Site
	Accesses uint64
	// Flops counts floating-point additions, multiplications, divisions and calls
	// of math.h. It is zero for a program that is evaluated.
	Flops uint64
	// Parallel says that the program has a loop marked parallel.
	Parallel bool
	// Dynamic says why the program has to be evaluated, and is empty if it need not be.
	Dynamic string

	program *ir.Program
	args    args.Values
	layout  Layout
	// reused holds the loads whose value is taken to be in a register.
	reused map[ir.Expr]bool
	byVar  map[*ir.Var]*Array
	// byValue also has the structs that are passed by value or are globals, which are in no memory.
	byValue map[*args.Value]*Array
	bySite  map[siteKey]*Site
	tree    *tree
	// objects places each of the evaluator's objects in its array.
	objects map[objectKey]*object
}

// An Array is a parameter, a variable, or memory from malloc.
type Array struct {
	Name string
	// Base and Size give its place in memory, with padding and all copies.
	Base, Size uint64
	// Row is the size of its innermost dimension without padding, or zero if it
	// has only one. Element is the size of an element.
	Row, Element int64

	pos ir.Pos
	// contents is the argument that it starts as, if any.
	contents *args.Value
	// declared is its stated size or -1, and reached the end of its last access.
	declared, reached int64
	padding           int64 // bytes after each row
	hint              engine.Hint
	// private says that each core has a copy, at a distance of copySize.
	private  bool
	copySize uint64
}

// A Site is one load or store in the source, of one array.
type Site struct {
	Place           ir.Expr
	Write           bool
	Array           *Array
	Accesses, Bytes uint64
	id              uint16
}

type siteKey struct {
	place ir.Expr
	write bool
	array *Array
}

// Prepare counts a program's accesses, checks them against its arrays' bounds,
// and places the arrays.
func Prepare(ctx context.Context, p *ir.Program, values args.Values, layout Layout) (*Workload, error) {
	w := newWorkload(p, values, layout)
	err := w.compile(false)
	if _, ok := errors.AsType[notStatic](err); ok {
		// Following carried variables can fail on one that does not matter, so it comes second.
		if second := newWorkload(p, values, layout); second.compile(true) == nil {
			w, err = second, nil
		}
	}
	if dynamic, ok := errors.AsType[notStatic](err); ok {
		w = newWorkload(p, values, layout)
		if w.Dynamic = dynamic.cause.Message; dynamic.cause.Line > 0 {
			w.Dynamic = fmt.Sprintf("at line %d %s", dynamic.cause.Line, w.Dynamic)
		}
		err = w.surveyByEvaluation(ctx)
	} else if err == nil {
		err = w.survey(ctx)
	}
	if err != nil {
		return nil, err
	}
	return w, w.place()
}

func newWorkload(p *ir.Program, values args.Values, layout Layout) *Workload {
	w := &Workload{
		program: p, args: values, layout: layout, reused: reusedLoads(p.Entry()),
		byVar: map[*ir.Var]*Array{}, byValue: map[*args.Value]*Array{}, bySite: map[siteKey]*Site{},
	}
	for _, arg := range values {
		if arg.Role == args.Global && arg.IsArray() && arg.Links == nil && !arg.Given {
			continue // it takes its place when it is first used
		}
		array := &Array{Name: arg.Name(), declared: arg.Size()}
		if arg.IsArray() {
			row := int64(0)
			if len(arg.Extents) > 1 {
				row = arg.Extents[len(arg.Extents)-1] * arg.Elem.Size()
			}
			array = w.addArray(&ir.Var{Pos: arg.Param.Pos, Name: arg.Name(), Type: ir.PointerTo(arg.Elem, ir.Private)}, arg.Size(), row)
			w.byVar[arg.Param] = array
		}
		array.contents, w.byValue[arg] = arg, array
	}
	return w
}

// inRegister reports whether a load at offset is of a field that stays in a register.
func (a *Array) inRegister(offset int64) bool {
	return a.contents != nil && a.contents.InRegister(offset)
}

func (w *Workload) addArray(v *ir.Var, size, row int64) *Array {
	array := &Array{Name: v.Name, pos: v.Pos, declared: size, Row: row, Element: 1, hint: w.layout.Hints[v.Name]}
	if v.Type != nil {
		_, element := v.Type.Dims()
		array.Element = max(element.Size(), 1)
	}
	if row > 0 {
		array.padding = w.layout.Padding[v.Name] * array.Element
	}
	w.Arrays = append(w.Arrays, array)
	return array
}

func (w *Workload) site(place ir.Expr, write bool, array *Array) *Site {
	key := siteKey{place, write, array}
	if w.bySite[key] == nil {
		id := engine.FirstSite + len(w.Sites)
		if id >= engine.MaxSites {
			diag.Stop(w.program.Unit().Errorf(place.Position(), "the program has more than %d references to arrays", len(w.Sites)))
		}
		w.bySite[key] = &Site{Place: place, Write: write, Array: array, id: uint16(id)}
		w.Sites = append(w.Sites, w.bySite[key])
	}
	return w.bySite[key]
}

// reusedLoads finds the loads in the arms of a ?: that repeat one in its
// condition, as they do in a min or max macro. No compiler makes them twice, and
// leaving them out makes such a program's accesses independent of its data.
func reusedLoads(entry *ir.Func) map[ir.Expr]bool {
	reused := map[ir.Expr]bool{}
	for choice := range ir.All[*ir.Select](ir.Reachable(entry)...) {
		if ir.HasEffects(choice) {
			continue
		}
		made := ir.Accesses(choice.Cond)
		for _, again := range append(ir.Accesses(choice.Then), ir.Accesses(choice.Else)...) {
			for _, first := range made {
				if !first.Conditional && ir.Equal(first.Place, again.Place) && !ir.IsVolatile(again.Place) {
					reused[again.Place] = true
				}
			}
		}
	}
	return reused
}

// Static reports whether the accesses are known without evaluating the program.
func (w *Workload) Static() bool { return w.tree != nil }

// Options adjust one simulation of a workload.
type Options struct {
	// Cores share out the iterations of parallel loops, if there are several.
	Cores int
	// Plain makes every access.
	Plain bool
	// Progress is told now and then how many more accesses are done, and the
	// shortcuts so far. An error from it ends the simulation.
	Progress func(accesses uint64, soFar Shortcuts) error
}

// Shortcuts says how a simulation avoided work.
type Shortcuts struct {
	// Forwarded counts the accesses in periods that were fast-forwarded.
	Forwarded uint64
	// Repeated counts those in iterations that only touched the same lines again.
	Repeated uint64
	// Work is about how many touches or single accesses were simulated, in Runs
	// separate stretches of a loop.
	Work, Runs int64
}

// Simulate sends the accesses through a new hierarchy.
func (w *Workload) Simulate(ctx context.Context, h *engine.Hierarchy, options Options) (Shortcuts, error) {
	walker := newWalker(ctx, w, h.Run, options)
	if options.Cores > 1 {
		walker.cores = h
	} else if w.Static() && !options.Plain {
		walker.takeShortcuts(h)
	}
	err := walker.walk()
	return walker.Shortcuts, err
}

// Stream passes every access to sink, in batches that it must not keep.
func (w *Workload) Stream(ctx context.Context, sink func([]engine.Access), options Options) error {
	return newWalker(ctx, w, sink, options).walk()
}
