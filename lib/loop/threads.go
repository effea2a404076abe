package loop

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"

	"loopbook/internal/diag"
	"loopbook/internal/eval"
	"loopbook/internal/ir"
)

// The evaluator runs an omp parallel for on one thread, which gives the right results even if the threads
// would race. So a comparison looks for the races: in the text for scalars, and as the program runs for arrays.

var (
	clauseWord       = regexp.MustCompile(`\w+`)
	sharing          = regexp.MustCompile(`\b(shared|schedule|if|num_threads)\s*\([^)]*\)`) // the clauses that give no thread a copy
	privateByDefault = regexp.MustCompile(`default\s*\(\s*(first)?private`)
	collapse         = regexp.MustCompile(`collapse\s*\(\s*(\w+)`)
)

// A threadWatch follows the outermost parallel loop that is running.
type threadWatch struct {
	unit      *ir.Unit
	owned     map[*ir.Loop]func(*ir.Var) bool
	loop      *ir.Loop
	depth     int
	iteration int
	elements  map[element]*uses
}

type element struct {
	array  int
	offset int64
}

// uses has the first iterations that read and wrote an element, counted from 1.
type uses struct{ read, written int }

// watchThreads makes a run fail if the threads of one of p's parallel loops would race.
func watchThreads(p *ir.Program, options *eval.Options) error {
	w := &threadWatch{unit: p.Unit(), owned: map[*ir.Loop]func(*ir.Var) bool{}}
	asksForThread := false
	for _, f := range ir.Reachable(p.Entry()) {
		asksForThread = asksForThread || ir.Contains(f, func(call *ir.Call) bool { return call.Name == "omp_get_thread_num" })
		for l := range ir.All[*ir.Loop](f) {
			if !l.Parallel {
				continue
			}
			w.owned[l] = ownedBy(l)
			if err := w.sharedScalar(l); err != nil {
				return err
			}
		}
	}
	if len(w.owned) > 0 && !asksForThread { // here each thread would get the first one's part of a buffer
		options.Parallel, options.Access = w.pass, w.access
	}
	return nil
}

// ownedBy returns the test of whether each thread of a loop has its own copy of a variable.
func ownedBy(l *ir.Loop) func(*ir.Var) bool {
	own, names := map[*ir.Var]bool{}, clauseWord.FindAllString(sharing.ReplaceAllString(l.Clauses, ""), -1)
	roots := []ir.Node{l}
	for _, f := range ir.Reachable(ir.Callees(l)...) {
		roots = append(roots, f)
		for _, param := range f.Params {
			own[param] = true
		}
	}
	for decl := range ir.All[*ir.Decl](roots...) {
		own[decl.Var] = decl.Var.Space == ir.Private
	}
	collapsed := 1
	if match := collapse.FindStringSubmatch(l.Clauses); match != nil {
		count, _ := strconv.Atoi(match[1])
		collapsed = cmp.Or(count, math.MaxInt) // it may be a macro
	}
	for inner := range ir.All[*ir.Loop](l) {
		if collapsed--; inner.Post != nil && (collapsed >= 0 || inner.Vectorize || inner.Parallel) {
			for step := range ir.All[*ir.Assign](inner.Post) {
				own[ir.VarOf(step.Target)] = true
			}
		}
	}
	allPrivate := privateByDefault.MatchString(l.Clauses)
	return func(v *ir.Var) bool {
		return v == nil || own[v] || v.ThreadLocal || allPrivate || slices.Contains(names, v.Name)
	}
}

// sharedScalar returns the error for a variable that all the threads of l assign, unless they only raise a flag.
func (w *threadWatch) sharedScalar(l *ir.Loop) error {
	for assign := range ir.All[*ir.Assign](l.Body) {
		_, constant := ir.ConstInt(assign.Value)
		if v := ir.VarOf(assign.Target); !w.owned[l](v) && (assign.Op != ir.NoOp || !constant) {
			return w.unit.Errorf(assign.Position(), "data race on %s: the threads of the loop on line %d share it, and each assigns it", v.Name, l.Line).
				WithHint("Declare it inside the loop, or name it in a private or a reduction clause.")
		}
	}
	return nil
}

func (w *threadWatch) pass(l *ir.Loop, event eval.LoopEvent) {
	switch {
	case event == eval.EnterLoop:
		if w.depth++; w.depth == 1 {
			w.loop, w.iteration, w.elements = l, 0, map[element]*uses{}
		}
	case event == eval.LeaveLoop:
		w.depth--
	case w.depth == 1:
		w.iteration++
	}
}

func (w *threadWatch) access(a eval.Access) {
	if w.depth == 0 || w.iteration == 0 || a.Site == nil || a.Atomic || a.Named || w.owned[w.loop](a.Array.Var) {
		return
	}
	u := w.elements[element{a.Array.ID, a.Offset}]
	if u == nil {
		u = new(uses)
		w.elements[element{a.Array.ID, a.Offset}] = u
	}
	if u.written != 0 && u.written != w.iteration || a.Write && u.read != 0 && u.read != w.iteration {
		diag.Raise(w.unit.Errorf(a.Node.Position(), "data race on %s: two iterations of the parallel loop on line %d use one element, and one writes it",
			a.Array.Name, w.loop.Line).WithHint("schedule.Dependences shows which loops may be parallel."))
	}
	if a.Write {
		u.written = w.iteration
	} else if u.read == 0 {
		u.read = w.iteration
	}
}
