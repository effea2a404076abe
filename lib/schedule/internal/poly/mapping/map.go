package mapping

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
)

// Limits are the figures of a GPU that a mapping depends on.
type Limits struct {
	Cores, Warp, BlockThreads int
	SharedBytes               int64 // for one block
}

// Sizes shape a kernel. A zero is chosen automatically.
type Sizes struct {
	Block [2]int // threads along x and y
	Each  [2]int // points of one thread along x and y
	Depth int    // iterations of a thread's own loop between two barriers
	Steps int    // time steps of a stencil in one launch
}

// Options steer [Map].
type Options struct {
	Limits
	// Plain gives each thread one point, and uses no shared or constant memory.
	Plain bool
	// Threads, if set, names the only loops that may go to threads, x first.
	Threads []string
	// Shared, if not nil, names the arrays to stage in shared memory, in place of the profit model.
	Shared []string
	// Sizes are by the name of the kernel. Those under "" fill in for every kernel.
	Sizes map[string]Sizes
}

// Result is a mapped function.
type Result struct {
	Host    *ir.Func
	Kernels []*Kernel
	// Notes say what stays on the host, and why.
	Notes []string
}

// Kernel is a generated kernel with the choices that were made for it.
type Kernel struct {
	Func  *ir.Func
	Stmts []*poly.Stmt
	// Host names the loops around the launch, and Grid those that went to threads, x first.
	Host, Grid  []string
	Sizes       Sizes
	SharedBytes int64
	Placements  []Placement
}

// Placement says which memory serves a reference, and why.
type Placement struct{ Reference, Memory, Reason string }

// The memories of a [Placement].
const (
	inRegisters = "registers"
	inShared    = "shared"
	inConstant  = "constant"
	inReadOnly  = "read-only"
	inGlobal    = "global"
)

// Unmapped is the error for a loop that [Options.Threads] names but that cannot go to threads.
type Unmapped struct {
	Loop string
	Stmt *poly.Stmt // nil if no statement is in such a loop
}

func (e *Unmapped) Error() string {
	if e.Stmt == nil {
		return fmt.Sprintf("there is no loop %q to map to threads", e.Loop)
	}
	return fmt.Sprintf("the loop %s around %s carries a dependence, so it cannot go to threads", e.Loop, e.Stmt.Name)
}

// mapper is what the regions of one function share.
type mapper struct {
	Options
	prefix  string // of the names of helpers
	result  *Result
	helpers map[*ir.Func]*ir.Func // the device's copies of the functions that kernels call
}

// Map moves each region of a function that has parallel loops to the GPU.
func Map(model *poly.Model, options Options) (*Result, error) {
	m := &mapper{options, model.Func.Name + "_gpu_", &Result{}, map[*ir.Func]*ir.Func{}}
	code := map[*poly.Scop][]ir.Stmt{}
	for _, scop := range model.Scops {
		stmts, err := m.region(scop)
		if err != nil {
			return nil, err
		}
		if stmts != nil {
			code[scop] = stmts
		}
	}
	m.result.Host = model.Replace(code)
	return m.result, m.checkNames(model)
}

// region returns the code that stands for a Scop, or nil if it stays on the host.
func (m *mapper) region(scop *poly.Scop) ([]ir.Stmt, error) {
	r := newRegion(m, scop)
	stay := func(why *diag.Error) ([]ir.Stmt, error) {
		m.result.Notes = append(m.result.Notes, why.Brief()+", so the loops stay on the host")
		return nil, nil
	}
	if why := r.obstacle(); why != nil {
		return stay(why)
	}
	plan := r.partition()
	if err := r.checkThreads(plan); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(launchesIn(plan), func(l *launch) bool { return l.dims() > 0 }) {
		return stay(scop.Errorf(scop.Source[len(r.prologue)].Position(), "no loop here is parallel, or has enough work to pay for its launches"))
	}
	return r.offload(plan)
}

// checkThreads requires that each loop named by hand went to threads.
func (r *region) checkThreads(plan []node) error {
	for _, l := range launchesIn(plan) {
		for _, s := range l.all() {
			for _, c := range s.Counters {
				if slices.Contains(r.Threads, c.Name) && !slices.ContainsFunc(s.grid, func(a poly.Aff) bool { return a.Uses(c.Name) }) &&
					!r.determined(s.Stmt, nil, poly.Name(c.Name)) {
					return &Unmapped{c.Name, s.Stmt}
				}
			}
		}
	}
	return nil
}

// checkNames refuses an option that names nothing.
func (m *mapper) checkNames(model *poly.Model) error {
	var loops, staged, kernels []string
	for _, scop := range model.Scops {
		for _, stmt := range scop.Stmts {
			loops = append(loops, stmt.CounterNames()...)
		}
	}
	for _, k := range m.result.Kernels {
		kernels = append(kernels, k.Func.Name)
		ir.Inspect(k.Func.Body, func(n ir.Node) bool {
			if decl, ok := n.(*ir.Decl); ok && decl.Var.Space == ir.Local {
				staged = append(staged, decl.Var.Name)
			}
			return true
		})
	}
	for _, name := range m.Threads {
		if !slices.Contains(loops, name) {
			return &Unmapped{Loop: name}
		}
	}
	for _, name := range m.Shared {
		if !slices.Contains(staged, name+tileSuffix) {
			return fmt.Errorf("no kernel can stage %q in shared memory: that needs an array that the kernel only reads, at affine subscripts, "+
				"of which a block's part fits in %d KiB", name, m.SharedBytes>>10)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Sizes)) {
		tiled := slices.ContainsFunc(m.result.Kernels, func(k *Kernel) bool { return (name == "" || name == k.Func.Name) && k.Sizes.Steps > 0 })
		switch {
		case name != "" && !slices.Contains(kernels, name):
			return fmt.Errorf("there is no kernel %q: the kernels are %v", name, kernels)
		case m.Sizes[name].Steps > 1 && !tiled:
			return errors.New("TimeTile needs a loop over time steps around a stencil, and a mapping that is not plain")
		}
	}
	return nil
}
