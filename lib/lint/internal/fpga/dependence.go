package fpga

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/affine"
	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/lib/lint/internal/ssa"
)

// An edge says that to, in an iteration distance later, starts only when from is done.
type edge struct {
	from, to *node
	distance int
	// credit is the latency that is saved where a stored value is forwarded to its load.
	credit int
	// assumed marks a dependence that the compiler only cannot rule out.
	assumed bool
}

// maxPairs bounds the loads times the stores of one loop.
const maxPairs = 1 << 20

// memoryPairs calls visit with each store and load of the loop that may touch the same memory in
// different iterations, unless a #pragma ivdep says that they do not.
func (g *graph) memoryPairs(v variation, visit func(stored, loaded *node, leastDistance int)) {
	var loads, stores []*node
	for _, n := range v.nodes {
		switch {
		case n.kind != load && n.kind != store || v.lowered.Declares(n.value.Target):
		case n.kind == load:
			loads = append(loads, n)
		default:
			stores = append(stores, n)
		}
	}
	if len(loads)*len(stores) > maxPairs {
		diag.Raise(g.unit.Errorf(v.Stmt.Pos, "this loop has %d loads and %d stores once it is unrolled; the limit is %d pairs", len(loads), len(stores), maxPairs))
	}
	for _, stored := range stores {
		leastDistance, independent := ivdep(v.Stmt, stored.variable)
		for _, loaded := range loads {
			if !independent && mayAlias(stored.value, loaded.value) {
				visit(stored, loaded, leastDistance)
			}
		}
	}
}

func mayAlias(x, y *ssa.Value) bool {
	return x.Target == y.Target && x.Space == y.Space || x.Space == ir.Global && y.Space == ir.Global && x.Target.MayOverlap(y.Target)
}

var (
	arrayClause   = regexp.MustCompile(`array\s*\(\s*(\w+)`)
	safelenClause = regexp.MustCompile(`safelen\s*\(\s*(\d+)`)
)

// ivdep returns what a loop's pragmas promise of the dependences through array.
func ivdep(s *ir.Loop, array *ir.Var) (leastDistance int, independent bool) {
	leastDistance = 1
	for _, pragma := range s.Pragmas {
		named := arrayClause.FindStringSubmatch(pragma)
		if !strings.Contains(pragma, "ivdep") || named != nil && named[1] != array.Name {
			continue
		}
		safelen := safelenClause.FindStringSubmatch(pragma)
		if safelen == nil {
			return 0, true
		}
		promised, _ := strconv.Atoi(safelen[1])
		leastDistance = max(leastDistance, promised)
	}
	return leastDistance, false
}

// memoryEdges returns the edges between a store and a load that both stand directly in the loop.
func (g *graph) memoryEdges(v variation, stored, loaded *node, leastDistance int) []edge {
	address := g.addressOf(stored.value)
	difference := address.Sub(g.addressOf(loaded.value))
	stride, known := g.strideOf(v, address)
	gap, storedSize, loadedSize := difference.Constant, stored.value.Type.Size(), loaded.value.Type.Size()
	if !known || !difference.IsConstant() || stored.variable != loaded.variable {
		first, second := stored, loaded
		if loaded.id < stored.id {
			first, second = loaded, stored
		}
		return []edge{{from: first, to: second}, {from: second, to: first, distance: leastDistance, assumed: true}}
	}
	// The load meets the store distance iterations later where distance * stride is about the gap.
	overlaps := func(distance int64) bool {
		return gap-distance*stride < loadedSize && distance*stride-gap < storedSize
	}
	candidates := []int64{1}
	if stride != 0 {
		candidates = append(candidates, gap/stride-1, gap/stride, gap/stride+1)
	}
	i := slices.IndexFunc(candidates, func(distance int64) bool { return distance > 0 && overlaps(distance) })
	if i < 0 {
		return nil
	}
	flow := edge{from: stored, to: loaded, distance: max(int(candidates[i]), leastDistance)}
	if candidates[i] == 1 && gap == stride && storedSize == loadedSize {
		flow.credit = stored.Cycles + loaded.Cycles
	}
	return []edge{flow}
}

// strideOf returns what each iteration adds to address, if that is a constant.
func (g *graph) strideOf(v variation, address sum) (stride int64, known bool) {
	for _, term := range address.Terms {
		if step, counts := g.stepOf(term.Atom, v.lowered); counts && step.IsConstant() {
			stride += term.Factor * step.Constant
		} else if v.varies[g.nodeOf[term.Atom.ID]] {
			return 0, false
		}
	}
	return stride, true
}

// A sum is an integer as multiples of values.
type sum = affine.Sum[*ssa.Value]

func (g *graph) addressOf(access *ssa.Value) sum { return g.sumOf(access.Args[1]).Plus(access.Const) }

// stepOf returns what each iteration adds to v, if v is carried round the loop and grows by values
// from outside it.
func (g *graph) stepOf(v *ssa.Value, loop *ssa.Loop) (step sum, counts bool) {
	if v.Op != ssa.Phi || v.Block != loop.Header || len(v.Args) != 2 {
		return step, false
	}
	step = g.sumOf(v.Args[1]).Sub(affine.Just(v))
	return step, !slices.ContainsFunc(step.Terms, func(t affine.Term[*ssa.Value]) bool { return loop.Contains(t.Atom.Block) })
}

func (g *graph) sumOf(v *ssa.Value) sum {
	const mostTerms, longestShift = 16, 32
	if !v.InBlock() {
		return sum{Constant: v.Signed()}
	}
	result, known := g.sums[v]
	if known {
		return result
	}
	switch result = affine.Just(v); {
	case v.Float || v.Bits < 32:
	case v.Op == ssa.Convert, v.Op == ssa.Extract && v.Const == 0:
		result = g.sumOf(v.Args[0])
	case v.Op != ssa.Arith || len(v.Args) != 2:
	case v.Arith == ir.Add:
		result = g.sumOf(v.Args[0]).Add(g.sumOf(v.Args[1]))
	case v.Arith == ir.Sub:
		result = g.sumOf(v.Args[0]).Sub(g.sumOf(v.Args[1]))
	case v.Arith == ir.Mul && v.Args[1].Op == ssa.Const:
		result = g.sumOf(v.Args[0]).Times(v.Args[1].Signed())
	case v.Arith == ir.Shl && v.Args[1].Op == ssa.Const && v.Args[1].Const < longestShift:
		result = g.sumOf(v.Args[0]).Times(1 << v.Args[1].Const)
	}
	if len(result.Terms) > mostTerms {
		result = affine.Just(v)
	}
	g.sums[v] = result
	return result
}
