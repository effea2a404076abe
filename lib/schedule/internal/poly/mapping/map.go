package mapping

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/guard"
)

// Limits are the figures of a GPU that a mapping depends on.
type Limits struct {
	Cores, Warp, BlockThreads int
	SharedBytes               int64 // for one block
	ConstantBytes             int64 // that are left for the kernels of the file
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
	// Textures names the arrays to read through texture memory.
	Textures []string
	// SomeTextures says that not all of those need be this function's.
	SomeTextures bool
	// Reassociate lets floating-point sums and products be taken in another order.
	Reassociate bool
	// Devices, if above 1, is the number of parts into which each launch is cut.
	Devices int
	// Sizes are by the name of the kernel. Those under "" fill in for every kernel.
	Sizes map[string]Sizes
}

// Result is a mapped function.
type Result struct {
	Host *ir.Func
	// Untested is Host without its tests of overlap and overflow, or nil if it has none.
	Untested *ir.Func
	// Rewrites make Host of the source, with the calls that go Before and After some of its other statements.
	Rewrites      []poly.Rewrite
	Before, After map[ir.Stmt][]ir.Stmt
	ConstantBytes int64           // that are left
	Textured      map[string]bool // the arrays that some kernel reads as a texture
	Kernels       []*Kernel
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
	// Cut names the loop that is shared out among devices, if any is.
	Cut string
	// Variants are launched in its place at some sizes, which When of each describes.
	Variants []*Kernel
	When     string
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
	inTexture   = "texture"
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
	prefix   string // of the names of helpers
	result   *Result
	helpers  map[*ir.Func]*ir.Func // the device's copies of the functions that kernels call
	words    map[string]bool       // all that the source has
	written  map[*ir.Var]bool      // by any region
	resident bool                  // arrays stay on the device from one region to the next
}

var identifier = regexp.MustCompile(`\w+`)

// Map moves each region of a function that has parallel loops to the GPU.
func Map(model *poly.Model, options Options) (*Result, error) {
	m := &mapper{
		Options: options, prefix: "loopbook_" + model.Func.Identifier() + "_", result: &Result{Textured: map[string]bool{}},
		helpers: map[*ir.Func]*ir.Func{}, words: map[string]bool{}, written: map[*ir.Var]bool{},
	}
	for _, text := range model.Unit.Sources {
		for _, word := range identifier.FindAllString(text, -1) {
			m.words[word] = true
		}
	}
	var regions []*region
	var plans [][]node
	for _, scop := range model.Scops {
		r := newRegion(m, scop)
		plan, why := r.planned()
		if why != nil {
			m.result.Notes = append(m.result.Notes, why.Brief()+", so the loops stay on the host")
			continue
		}
		if err := r.checkThreads(plan); err != nil {
			return nil, err
		}
		if !isParallel(plan) {
			m.result.Notes = append(m.result.Notes, r.noParallelLoop().Brief()+", so the loops stay on the host")
			continue
		}
		regions, plans = append(regions, r), append(plans, plan)
		for _, array := range r.Arrays {
			m.written[array.Var] = m.written[array.Var] || !r.footprint(array, isWrite).IsEmpty()
		}
	}
	var stay *residence
	if m.Devices < 2 {
		stay = residenceOf(model.Func, regions)
	}
	m.resident = stay != nil
	for i, r := range regions {
		code, err := r.offload(plans[i])
		if err != nil {
			return nil, err
		}
		rewrite, err := guard.Around(r.Scop, r.Stmts, code)
		if err != nil {
			return nil, err
		}
		if stay != nil {
			stay.adapt(&rewrite, r)
		}
		m.result.Rewrites = append(m.result.Rewrites, rewrite)
	}
	m.assemble(model, stay)
	return m.result, m.checkNames(model)
}

// assemble makes the host's function, with and without its tests.
func (m *mapper) assemble(model *poly.Model, stay *residence) {
	result := m.result
	result.ConstantBytes = m.ConstantBytes
	if stay != nil {
		result.Before, result.After = stay.before, map[ir.Stmt][]ir.Stmt{}
		if last := model.Func.Body.Stmts[len(model.Func.Body.Stmts)-1]; stay.heldAtEnd {
			for ir.Is[*ir.Block](last) && len(last.(*ir.Block).Stmts) > 0 { // a #pragma scop is no statement of the text
				last = last.(*ir.Block).Stmts[len(last.(*ir.Block).Stmts)-1]
			}
			result.After[last] = []ir.Stmt{&ir.Do{X: settle()}}
		}
	}
	with := func(rewrites []poly.Rewrite) *ir.Func {
		for stmt, calls := range result.Before {
			rewrites = append(rewrites, poly.Rewrite{Source: []ir.Stmt{stmt}, Then: append(slices.Clip(calls), stmt)})
		}
		f := model.With(rewrites)
		for _, calls := range result.After {
			f.Body.Stmts = append(f.Body.Stmts, calls...)
		}
		return ir.Verified(f)
	}
	bare := slices.Clone(result.Rewrites)
	for i, rewrite := range bare {
		if rewrite.Bare != nil {
			bare[i] = *rewrite.Bare
		}
	}
	if result.Host = with(slices.Clone(result.Rewrites)); slices.ContainsFunc(result.Rewrites, func(r poly.Rewrite) bool { return r.Bare != nil }) {
		result.Untested = with(bare)
	}
}

// planned returns the launches of a region, or why it stays on the host.
func (r *region) planned() ([]node, *diag.Error) {
	if why := r.obstacle(); why != nil {
		return nil, why
	}
	plan := r.partition()
	if r.outermost().known.IsEmpty() || len(plan) == 0 {
		return nil, r.noParallelLoop()
	}
	return plan, nil
}

func isParallel(plan []node) bool {
	return slices.ContainsFunc(launchesIn(plan), func(l *launch) bool { return l.dims() > 0 })
}

func (r *region) noParallelLoop() *diag.Error {
	at := r.Source[max(slices.IndexFunc(r.Source, func(s ir.Stmt) bool { return !ir.Is[*ir.Do](s) }), 0)].Position()
	if !r.Reassociate && !r.Plain && len(r.stmts) > 0 {
		r.Reassociate = true
		defer func() { r.Reassociate = false }()
		if isParallel(r.partition()) {
			return r.Errorf(at, "no loop here is parallel unless floating-point terms may change their order, which gpu.Reassociate() and --reassociate allow")
		}
	}
	return r.Errorf(at, "no loop here is parallel, or has enough work to pay for its launches")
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
		for decl := range ir.All[*ir.Decl](k.Func.Body) {
			if decl.Var.Space == ir.Local {
				staged = append(staged, decl.Var.Name)
			}
		}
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
	for _, name := range m.Textures {
		if !m.result.Textured[name] && !m.SomeTextures {
			return fmt.Errorf("no kernel can read %q as a texture: that needs an array of float, int or unsigned that the kernel only reads", name)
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
