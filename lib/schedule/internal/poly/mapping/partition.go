package mapping

import (
	"maps"
	"math"
	"slices"

	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// The statements are split into the cycles of their dependences. A cycle that has a loop which no dependence
// crosses becomes a launch. Otherwise its outermost loop, or a wavefront, goes to the host, and the
// dependences that are left are split again. A rough cost chooses among such plans, and neighbouring
// launches are merged where no thread needs another's results.

// sliced is a statement with its coordinates, as functions of its counters.
type sliced struct {
	*poly.Stmt
	host []poly.Aff // outermost first
	grid []poly.Aff // x first
	cut  *poly.Aff  // the coordinate that is shared out among devices, or nil
}

func (s sliced) rows() []poly.Aff { return slices.Concat(s.host, s.grid) }

// node is a *launch or a *repeat.
type node interface{ all() []sliced }

// launch is one kernel. At each grid point its parts run one after another, each in the order of the source.
type launch struct {
	parts  [][]sliced
	totals []*total
}

// repeat is a loop on the host, over the last host coordinate of its members.
type repeat struct {
	members []sliced
	body    []node
}

func (l *launch) all() []sliced { return slices.Concat(l.parts...) }
func (l *launch) dims() int     { return len(l.parts[0][0].grid) }
func (r *repeat) all() []sliced { return r.members }

func (l *launch) runs(s *poly.Stmt) bool {
	return slices.ContainsFunc(l.all(), func(own sliced) bool { return own.Stmt == s })
}

func launchesIn(nodes []node) []*launch {
	var found []*launch
	for _, n := range nodes {
		switch n := n.(type) {
		case *launch:
			found = append(found, n)
		case *repeat:
			found = append(found, launchesIn(n.body)...)
		}
	}
	return found
}

// graph holds the dependences that the host's loops have not yet put in order.
type graph map[[2]*poly.Stmt]isl.Map

func (g graph) leads(from, to node) bool {
	return slices.ContainsFunc(from.all(), func(a sliced) bool {
		return slices.ContainsFunc(to.all(), func(b sliced) bool {
			_, depends := g[[2]*poly.Stmt{a.Stmt, b.Stmt}]
			return depends
		})
	})
}

// partition cuts the region into launches. An array is copied first where that frees a loop.
func (r *region) partition() []node {
	stmts := lists.Map(r.stmts, func(s *poly.Stmt) sliced { return sliced{Stmt: s} })
	r.snapshot = map[*poly.Access]bool{}
	best := r.plan(stmts, r.dependences())
	for _, array := range r.Arrays {
		reads := r.readsOfOldValues(array)
		if len(reads) == 0 {
			continue
		}
		before := maps.Clone(r.snapshot)
		for _, read := range reads {
			r.snapshot[read] = true
		}
		if plan := r.plan(stmts, r.dependences()); 2*r.cost(plan) < r.cost(best) {
			best = plan
		} else {
			r.snapshot = before
		}
	}
	return best
}

// plan gives each cycle of dependences its own launch or loop, and merges launches where it can.
func (r *region) plan(stmts []sliced, deps graph) []node {
	var nodes []node
	add := func(next node) {
		for _, earlier := range slices.Backward(nodes) {
			if r.merge(earlier, next, deps) {
				return
			}
			if deps.leads(earlier, next) {
				break
			}
		}
		nodes = append(nodes, next)
	}
	rows := r.wholeRows(stmts, deps)
	rowOf := func(s sliced) int {
		return slices.IndexFunc(rows, func(l *launch) bool { return l.runs(s.Stmt) })
	}
	for _, group := range cycles(stmts, deps, func(a, b sliced) bool { return sharePrivate(a, b) || rowOf(a) >= 0 && rowOf(a) == rowOf(b) }) {
		if i := rowOf(group[0]); i >= 0 && len(rows[i].all()) == len(group) {
			add(rows[i])
			continue
		}
		// Statements that pass values through a private variable stay in one thread, unless more
		// parallelism is worth a copy of it for each iteration.
		whole, pieces := r.planCycle(group, deps), cycles(group, deps, nil)
		if l, ok := whole.(*launch); len(pieces) == 1 || ok && l.dims() >= 2 {
			add(whole)
			continue
		}
		apart := lists.Map(pieces, func(piece []sliced) node { return r.planCycle(piece, deps) })
		if 2*r.cost(apart) >= r.cost([]node{whole}) {
			apart = []node{whole}
		}
		for _, n := range apart {
			add(n)
		}
	}
	return nodes
}

func sharePrivate(a, b sliced) bool {
	return slices.ContainsFunc(a.Accesses, func(access *poly.Access) bool {
		return access.Array.Private > len(a.host) && b.Uses(access.Array)
	})
}

func cycles(stmts []sliced, deps graph, together func(a, b sliced) bool) [][]sliced {
	var groups [][]sliced
	for _, members := range poly.Cycles(poly.Span{End: len(stmts)}, func(a, b int) bool {
		_, depends := deps[[2]*poly.Stmt{stmts[a].Stmt, stmts[b].Stmt}]
		return depends || together != nil && together(stmts[a], stmts[b])
	}) {
		group := lists.Map(members, func(i int) sliced { return stmts[i] })
		groups = append(groups, group)
	}
	return groups
}

// planCycle returns one launch for a group if it has a parallel loop. Otherwise a loop goes to the
// host, if that frees others.
func (r *region) planCycle(group []sliced, deps graph) node {
	var best node = &launch{parts: [][]sliced{r.withGrid(group, deps)}}
	if len(best.all()[0].grid) > 0 {
		return best
	}
	if l := r.withTotals(group, deps); l != nil {
		return l
	}
	try := func(row []poly.Aff) {
		if row == nil {
			return
		}
		loop := &repeat{members: slices.Clone(group)}
		for i := range group {
			loop.members[i].host = append(slices.Clip(group[i].host), row[i])
		}
		loop.body = r.plan(loop.members, r.within(group, row, deps))
		parallel := slices.ContainsFunc(launchesIn(loop.body), func(l *launch) bool { return l.dims() > 0 })
		if parallel && (r.Threads != nil || 2*r.cost([]node{loop}) < r.cost([]node{best})) {
			best = loop
		}
	}
	try(r.sourceRow(group, deps))
	if r.Threads == nil && slices.ContainsFunc(launchesIn([]node{best}), func(l *launch) bool {
		return slices.ContainsFunc(l.all(), func(s sliced) bool {
			return len(s.grid) == 0 && r.free(s) > 0 || len(s.host) > len(group[0].host)+1
		})
	}) {
		try(r.wavefrontRow(group, deps))
	}
	return best
}

// sourceRow returns the outermost loop of the source that is around the whole group and not yet on the host.
func (r *region) sourceRow(group []sliced, deps graph) []poly.Aff {
	first, last := group[0], group[len(group)-1]
	for _, c := range first.Counters[:poly.CommonDepth(first.Stmt, last.Stmt)] {
		if row := slices.Repeat([]poly.Aff{iterations(c).Times(sign(c.Stride))}, len(group)); r.advances(group, row, deps) {
			return row
		}
	}
	return nil
}

// wavefrontRow returns the affine function that puts the most dependences in order, as Feautrier defines it.
func (r *region) wavefrontRow(group []sliced, deps graph) []poly.Aff {
	const maxCoefficient = 8 // larger ones come from constant sizes
	domain, pairs := r.Set(""), r.Map("")
	for _, a := range group {
		domain = domain.Union(a.Domain)
		for _, b := range group {
			if relation, ok := deps[[2]*poly.Stmt{a.Stmt, b.Stmt}]; ok {
				pairs = pairs.Union(relation)
			}
		}
	}
	tree, ok := isl.Problem{Domain: domain, Validity: pairs, Proximity: pairs, Feautrier: true, MaxCoefficient: maxCoefficient}.Solve()
	var row []poly.Aff
	for _, s := range group {
		if !ok || len(tree.Rows[s.Name]) == 0 {
			return nil
		}
		row = append(row, poly.FromISL(tree.Rows[s.Name][0], poly.Names(s.CounterNames())))
	}
	if !r.advances(group, row, deps) {
		return nil
	}
	return row
}

// advances reports whether row is a new loop for some statement, and one that no dependence runs against.
func (r *region) advances(group []sliced, row []poly.Aff, deps graph) bool {
	isNew := false
	for i, a := range group {
		isNew = isNew || !r.determined(a.Stmt, a.host, row[i])
		for j, b := range group {
			if r.crosses(deps, a, row[i], ">", b, row[j]) {
				return false
			}
		}
	}
	return isNew
}

// crosses reports whether a dependence goes from where a has the value x to where b has y, with x op y.
func (r *region) crosses(deps graph, a sliced, x poly.Aff, op string, b sliced, y poly.Aff) bool {
	relation, ok := deps[[2]*poly.Stmt{a.Stmt, b.Stmt}]
	return ok && !relation.Intersect(r.Compare(a.Stmt, x, op, b.Stmt, y)).IsEmpty()
}

// within returns the dependences of a group that stay in one iteration of row.
func (r *region) within(group []sliced, row []poly.Aff, deps graph) graph {
	left := graph{}
	for i, a := range group {
		for j, b := range group {
			pair := [2]*poly.Stmt{a.Stmt, b.Stmt}
			if relation, ok := deps[pair]; ok {
				if same := relation.Intersect(r.Compare(a.Stmt, row[i], "=", b.Stmt, row[j])); !same.IsEmpty() {
					left[pair] = same.Coalesce()
				}
			}
		}
	}
	return left
}

// iterations numbers the values of a counter without gaps.
func iterations(c *poly.Counter) poly.Aff { return poly.Name(c.Name).Floor(c.Stride * sign(c.Stride)) }

func sign(n int64) int64 { return max(-1, min(n, 1)) }

// free returns how many loops are left inside a statement's coordinates.
func (r *region) free(s sliced) int {
	rows := s.rows()
	for _, name := range s.CounterNames() {
		if !r.determined(s.Stmt, rows, poly.Name(name)) {
			rows = append(rows, poly.Name(name))
		}
	}
	return len(rows) - len(s.host) - len(s.grid)
}

// cost compares plans. It is their time when every loop has a thousand iterations, in units of one
// dependent step of a thread.
func (r *region) cost(nodes []node) float64 {
	const trips, launchCost, concurrent = 1000, 100, 20_000
	total := 0.0
	for _, l := range launchesIn(nodes) {
		longest := 0.0
		for _, s := range l.all() {
			all, inLaunch, inThread := r.free(sliced{Stmt: s.Stmt}), r.free(sliced{Stmt: s.Stmt, host: s.host}), r.free(s)
			power := func(n int) float64 { return math.Pow(trips, float64(n)) }
			longest = max(longest, power(all-inLaunch)*(launchCost+power(inThread)+power(inLaunch)/concurrent))
		}
		total += longest
	}
	return total
}

// merge adds a launch to an earlier one, if they have data in common and no barrier is needed between them.
func (r *region) merge(before, after node, deps graph) bool {
	first, ok := before.(*launch)
	second, alsoOK := after.(*launch)
	if !ok || !alsoOK || first.dims() != second.dims() {
		return false
	}
	related := first.dims() == 0
	for _, a := range first.all() {
		for _, b := range second.all() {
			related = related || slices.ContainsFunc(a.Accesses, func(access *poly.Access) bool { return b.Uses(access.Array) })
			for d := range a.grid {
				if r.crosses(deps, a, a.grid[d], "!=", b, b.grid[d]) {
					return false
				}
			}
		}
	}
	joined := &launch{slices.Concat(first.parts, second.parts), slices.Concat(first.totals, second.totals)}
	if !related || first.totalsFor(second) || second.totalsFor(first) ||
		(r.rowsOf(first, nil) != nil || r.rowsOf(second, nil) != nil) && r.rowsOf(joined, nil) == nil {
		return false
	}
	*first = *joined
	return true
}

// totalsFor reports whether another launch uses one of l's totals.
func (l *launch) totalsFor(other *launch) bool {
	return slices.ContainsFunc(l.totals, func(t *total) bool {
		return slices.ContainsFunc(other.all(), func(s sliced) bool { return s.Uses(t.array()) })
	})
}
