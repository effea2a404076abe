package flow

import (
	"math"
	"math/bits"
	"slices"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/scalar"
)

// A pass is one walk's way through a loop.
type pass struct {
	*Region
	phis  []*Node // those that decide something
	trips [64]float64
}

// loop walks a loop that the active lanes enter, and sets what it leaves behind.
func (w *walker) loop(r *Region, weight float64) {
	p, entered := pass{Region: r}, w.active
	for _, phi := range r.Phis {
		if phi.decides {
			p.phis = append(p.phis, phi)
			copy(w.lanesOf(phi), w.value(phi.Args[0]))
			if phi.exit != nil {
				copy(w.lanesOf(phi.exit), w.lanesOf(phi))
			}
		}
	}
	if entered == 0 {
		return
	}
	before := w.walk.Runs[r.ID]
	if w.solve(&p); r.Counted {
		w.skim(&p, weight)
	} else {
		w.checkFollowable(r)
		w.follow(&p, weight)
	}
	trips := math.Round(float64(w.walk.Runs[r.ID]-before) / weight)
	if r.Entries == 0 {
		r.Least = trips
	}
	r.Entries, r.Least, r.Most = r.Entries+weight, min(r.Least, trips), max(r.Most, trips)
	w.walk.Entries[r.ID] += float32(weight)
	w.active = entered
	for _, phi := range p.phis {
		if phi.exit == nil {
			continue
		}
		if phi.Step != nil || phi.additive && r.Counted {
			w.advance(phi, w.lanesOf(phi.exit), func(lane int) float64 { return p.trips[lane] })
		}
		w.note(phi.exit, w.lanesOf(phi.exit))
	}
}

// advance computes a phi that is only added to, after some iterations.
func (w *walker) advance(phi *Node, out []uint64, iterations func(lane int) float64) {
	first := w.value(phi.Args[0])
	w.effort += len(out)
	var step []uint64
	if phi.Step != nil {
		step = w.value(phi.Step)
	}
	for lane := range out {
		switch n := iterations(lane); {
		case step == nil:
			out[lane] = first[lane] + uint64(int64(n*phi.seen.first/max(phi.seen.steps, 1)))
		case phi.T.IsFloat():
			out[lane] = scalar.Bits(phi.T, scalar.Value(phi.T, first[lane])+n*scalar.Value(phi.T, step[lane]))
		default:
			out[lane] = uint64(phi.T.Wrap(int64(first[lane] + uint64(n)*step[lane])))
		}
	}
}

// seek goes to an iteration. A phi that is not only added to keeps the value that it has.
func (w *walker) seek(p *pass, iteration float64) {
	w.tick(p.Region)
	for _, phi := range p.phis {
		if phi.Step != nil || phi.additive && p.Counted {
			w.advance(phi, w.lanesOf(phi), func(int) float64 { return iteration })
		}
	}
}

// solve finds the iterations that the linear tests allow each lane, from their sides in the first two.
func (w *walker) solve(p *pass) {
	for lane := range w.width {
		p.trips[lane] = math.Inf(1)
	}
	for _, test := range p.bounds {
		var gaps [2][64]float64
		for iteration := range gaps {
			w.seek(p, float64(iteration))
			x, y, t := w.value(test.Args[0]), w.value(test.Args[1]), test.Args[0].T
			for lane := range x {
				if gaps[iteration][lane] = float64(int64(y[lane] - x[lane])); t.IsFloat() {
					gaps[iteration][lane] = scalar.Value(t, y[lane]) - scalar.Value(t, x[lane])
				} else if t == ir.Uint32 && iteration > 0 { // a counter that has just wrapped below zero
					gaps[1][lane] = gaps[0][lane] + float64(int32(int64(gaps[1][lane]-gaps[0][lane])))
				}
			}
		}
		for lane := range w.width {
			p.trips[lane] = min(p.trips[lane], 1+holdsFor(test.Sub, gaps[0][lane], gaps[0][lane]-gaps[1][lane]))
		}
	}
}

// holdsFor returns how many times in a row x op y holds, where y - x starts at gap and shrinks by closing.
func holdsFor(op ir.Op, gap, closing float64) float64 {
	if op == ir.Gt || op == ir.Ge || op == ir.Ne && gap < 0 {
		gap, closing = -gap, -closing
	}
	inclusive := op == ir.Le || op == ir.Ge
	switch {
	case gap < 0 || gap == 0 && !inclusive:
		return 0
	case closing <= 0:
		return math.Inf(1)
	case inclusive:
		return math.Floor(gap/closing) + 1
	}
	return math.Ceil(gap / closing)
}

func (w *walker) longest(p *pass) (trips float64) {
	for rest := w.active; rest != 0; rest &= rest - 1 {
		trips = max(trips, p.trips[bits.TrailingZeros64(rest)])
	}
	return trips
}

// reaching returns those of the lanes that come to an iteration.
func (p *pass) reaching(lanes uint64, iteration float64) uint64 {
	for rest := lanes; rest != 0; rest &= rest - 1 {
		if lane := bits.TrailingZeros64(rest); p.trips[lane] <= iteration {
			lanes &^= 1 << lane
		}
	}
	return lanes
}

// skim walks a counted loop in one iteration, or in a few if it carries a value that decides something.
func (w *walker) skim(p *pass, weight float64) {
	const mostSteps, mostInNest = 32, 1024
	trips, entered, steps := w.longest(p), w.active, 1
	if math.IsInf(trips, 0) || math.IsNaN(trips) {
		w.refuse(p.Region, "with these arguments the loop never ends")
	}
	if slices.ContainsFunc(p.phis, func(phi *Node) bool { return phi.Step == nil && !phi.additive }) {
		steps = int(min(trips, mostSteps, float64(max(mostInNest/w.stepped, 1))))
	}
	// A walk that comes to the loop again takes it at another place.
	const apart = 4099
	place := position(w.number+apart*w.visits[p.ID], p.axis())
	w.visits[p.ID]++
	w.stepped *= steps
	for step := range steps {
		iteration := math.Floor((float64(step) + place) * trips / float64(steps))
		w.seek(p, iteration)
		w.active = p.reaching(entered, iteration)
		w.run(p.Region, weight*trips/float64(steps))
		w.carry(p)
	}
	w.stepped /= steps
}

// follow walks a loop whose end only its iterations can tell. If it has a bound and goes on for
// long, the lanes that are left are taken to reach that bound.
func (w *walker) follow(p *pass, weight float64) {
	const patience, mostInNest = 2048, 1 << 14
	outer := w.stepped
	defer func() { w.stepped = outer }()
	for iteration := 0; w.active != 0; iteration++ {
		w.seek(p, float64(iteration))
		w.stepped = outer * min(iteration+1, patience)
		left := w.longest(p) - float64(iteration)
		if !math.IsInf(left, 0) && (iteration >= patience || iteration >= 8 && (w.stepped > mostInNest || w.effort > 2*w.budget)) {
			w.run(p.Region, weight*left)
			w.carry(p)
			return
		}
		if w.effort > 5*w.budget || iteration%patience == patience-1 && w.ctx.Err() != nil {
			w.refuse(p.Region, "only running this loop can tell when it ends, and it goes on for too long")
		}
		w.run(p.Region, weight)
		going := w.active
		for _, test := range p.Tests {
			going &= w.where(w.value(test))
		}
		for rest := w.active &^ going; rest != 0; rest &= rest - 1 {
			p.trips[bits.TrailingZeros64(rest)] = float64(iteration + 1)
		}
		w.carry(p)
		w.active, w.effort = going, w.effort+16
	}
}

// checkFollowable refuses a loop of a CPU that compares elements which the skipped iterations around it
// would have moved, as in a sort. Its length on the data as given says nothing of its real one.
func (w *walker) checkFollowable(loop *Region) {
	outer := loop.Outer()
	if w.target.Warp > 0 || loop.Entries > 0 || outer.Kind != Loop || !outer.Counted {
		return
	}
	for _, store := range w.Accesses {
		if store.Node.Op == Store && store.Node.Home.Within(loop) &&
			slices.ContainsFunc(loop.Tests, func(test *Node) bool { return compares(test, store.Array, map[*Node]bool{}) }) {
			diag.Raise(w.unit.Errorf(loop.Pos, "how long this loop runs depends on what its earlier runs left in %s, which only running the program can tell", store.Array.Name).
				WithHint("Measure it with loop.Bench."))
		}
	}
}

// compares reports whether n depends on a comparison of an element of an array with other data.
func compares(n *Node, array *Array, seen map[*Node]bool) bool {
	if n == nil || seen[n] {
		return false
	}
	seen[n] = true
	loads := func(x *Node) bool { return x.Op == Load && x.Access.Array == array }
	return n.Sub.IsComparison() && len(n.Args) == 2 && n.Args[0].Data && n.Args[1].Data && slices.ContainsFunc(n.Args, loads) ||
		slices.ContainsFunc(n.Args, func(arg *Node) bool { return compares(arg, array, seen) })
}

func (w *walker) refuse(loop *Region, why string) {
	diag.Raise(w.unit.Errorf(loop.Pos, "%s", why).
		WithHint("Give it a bound, as in for (int i = 0; i < most && ...; i++), or measure it with loop.Bench."))
}

// carry hands the values of the active lanes on to the next iteration, and to what follows the loop.
func (w *walker) carry(p *pass) {
	for _, phi := range p.phis {
		if phi.Step != nil {
			continue
		}
		now, next, last := w.lanesOf(phi), w.value(phi.Args[1]), w.lanesOf(phi.exit)
		w.note(phi, now)
		for rest := w.active; rest != 0; rest &= rest - 1 {
			lane := bits.TrailingZeros64(rest)
			if last[lane] = next[lane]; phi.additive {
				phi.seen.first, phi.seen.steps = phi.seen.first+float64(int64(next[lane]-now[lane])), phi.seen.steps+1
			}
		}
	}
	for _, phi := range p.phis {
		if phi.Step == nil {
			copy(w.lanesOf(phi), w.lanesOf(phi.exit))
		}
	}
}
