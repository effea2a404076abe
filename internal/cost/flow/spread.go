package flow

import (
	"math"
	"math/bits"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/scalar"
)

// This file finds the values that an address takes over some iterations and threads, without listing
// them. A set is a base plus strided dimensions, one for each loop or axis that moves it. Sums and products
// by constants map sets exactly. A quotient or a remainder splits the dimensions at its divisor, and
// anything else is taken to scatter over the range that sampling saw.

// A set is the values that an integer takes in a scope: a base plus, for each dimension, up to
// count-1 times its stride. They lie within reach of each other.
type set struct {
	base, reach float64
	dims        []dim
}

// A dim belongs to an axis, or is made by a node. Those of one axis move together, so they add up.
// One with a count of 1 only says how the base moves from scope to scope.
type dim struct {
	axis          int
	stride, count float64
	// scattered says that the values fall at random, stride apart on average.
	scattered bool
	// sparse says that it skips the values of others, such as the blocks of other multiprocessors.
	sparse bool
	// whole says that the scope has all of its axis, so that it starts at the same place each time.
	whole bool
}

func (d dim) span() float64 { return math.Abs(d.stride) * (d.count - 1) }

func (s set) span() (span float64) {
	for _, d := range s.dims {
		span += d.span()
	}
	return span
}

func (s set) fixed() bool { return s.span() == 0 }

func (s set) middle() float64 {
	middle := s.base
	for _, d := range s.dims {
		middle += d.stride * (d.count - 1) / 2
	}
	return middle
}

func (s set) times(factor float64) set {
	s.base, s.reach, s.dims = s.base*factor, s.reach*math.Abs(factor), slices.Clone(s.dims)
	for i := range s.dims {
		s.dims[i].stride *= factor
	}
	return s
}

func (s set) plus(t set) set {
	s.base, s.reach = s.base+t.base, s.reach+t.reach
	if len(t.dims) > 0 {
		s.dims = slices.Clone(s.dims)
	}
	for _, d := range t.dims {
		if i := slices.IndexFunc(s.dims, func(own dim) bool { return own.axis == d.axis }); i >= 0 {
			s.dims[i].stride += d.stride
		} else {
			s.dims = append(s.dims, d)
		}
	}
	return s
}

func along(d dim) set { return set{dims: []dim{d}, reach: d.span()} }

// A scope is a window of iterations of a loop, with all of its inner loops. Outer loops stand
// still. On a GPU it has all the threads of some blocks.
type scope struct {
	*Graph
	loop   *Region
	window float64
	blocks dim
	sets   map[*Node]set
}

func (s *scope) count(loop *Region) float64 {
	switch {
	case loop == s.loop:
		return s.window
	case loop.Within(s.loop):
		return loop.Trips()
	}
	return 1
}

// points returns at how many places of the scope a node is computed from other operands.
func (s *scope) points(n *Node) float64 {
	points := 1.0
	for axis, extent := range s.target.Block {
		if n.axes&(1<<axis) != 0 {
			points *= float64(extent)
		}
	}
	if n.axes&(1<<blockAxis) != 0 {
		points *= s.blocks.count
	}
	for loop := n.Loop; loop.Kind == Loop; loop = loop.Outer() {
		if n.axes&(1<<loop.axis()) != 0 {
			points *= s.count(loop)
		}
	}
	return points
}

// spread returns the values of an integer, or for an address its offsets in its array.
func (s *scope) spread(n *Node) set {
	known, ok := s.sets[n]
	if !ok {
		known = s.derive(n)
		if n.T.Bits == 32 && known.reach > 1<<32 { // it wraps, as a hash does
			known = s.scatter(n, 0, 1<<32)
		}
		s.sets[n] = known
	}
	return known
}

func (s *scope) derive(n *Node) set {
	arg := func(i int) set { return s.spread(n.Args[i]) }
	switch {
	case n.T.IsFloat():
		return set{}
	case n.Op == Base:
		return set{}
	case n.Op == Const || n.Op == Given:
		return set{base: float64(int64(n.Bits))}
	case n.Op == Axis && n.Bits == blockAxis:
		return along(s.blocks)
	case n.Op == Axis:
		return along(dim{axis: int(n.Bits), stride: 1, count: float64(max(s.target.Block[n.Bits], 1)), whole: true})
	case n.Op == Alias, n.Op == Cast && n.Args[0].T.IsInteger() && n.T.Bits >= min(n.Args[0].T.Bits, 32):
		return arg(0)
	case n.Op == Phi && (n.Step != nil || n.additive):
		return s.counter(n)
	case n.Op == Exit && n.Args[0].Step != nil:
		phi := n.Args[0]
		return s.spread(phi.Args[0]).plus(set{base: s.spread(phi.Step).middle() * math.Floor(phi.Loop.Trips())})
	case n.Sub == ir.Neg, n.Sub == ir.Complement:
		return arg(0).times(-1)
	case n.Op == Select && !n.Args[0].Data, n.Sub == ir.Min, n.Sub == ir.Max, n.Op == Select && n.Array != nil:
		if n.seen.first >= n.seen.count/2 {
			return arg(len(n.Args) - 2)
		}
		return arg(len(n.Args) - 1)
	case n.Op == Binary:
		if values, ok := combine(n, arg(0), arg(1)); ok {
			return values
		}
	case n.Op == Load && n.Access.Array.data != nil && !arg(0).fixed():
		return s.loaded(n)
	case n.Op == Cast && n.Args[0].T.IsFloat() && !n.Data: // a scaled index, as in resampling
		return s.scaled(n)
	}
	least, most := n.seen.least, n.seen.most
	if n.Array != nil {
		least, most = math.Mod(least, 1<<arrayBits), math.Mod(most, 1<<arrayBits)
	}
	return s.scatter(n, least, most-least)
}

func (s *scope) counter(phi *Node) set {
	step, count := phi.seen.first/max(phi.seen.steps, 1), s.count(phi.Loop)
	if phi.Step != nil {
		step = s.spread(phi.Step).middle()
	}
	values := s.spread(phi.Args[0]).plus(along(dim{axis: phi.Loop.axis(), stride: step, count: count, whole: count >= phi.Loop.Trips()}))
	if !phi.Loop.Within(s.loop) {
		// Loops stand at different places near their middles, or A[i] and A[k] would be one row.
		values.base += step * math.Floor(phi.Loop.Trips()*(0.35+0.3*position(1, phi.Loop.axis())))
	}
	return values
}

func ownAxis(n *Node) int { return maxDepth + blockAxis + 1 + n.ID }

// scatter returns values that fall anywhere in a range.
func (s *scope) scatter(n *Node, least, width float64) set {
	points := s.points(n)
	if points <= 1 || width <= 0 {
		return set{base: math.Floor(least + width/2), dims: []dim{{axis: ownAxis(n), stride: min(width, 1), count: 1}}}
	}
	return set{base: least, reach: width, dims: []dim{{axis: ownAxis(n), stride: width / (points - 1), count: points, scattered: true}}}
}

// scaled takes an integer that was computed in floating point to move evenly through its range, with
// the one integer that it was computed from.
func (s *scope) scaled(n *Node) set {
	var sources []*Node
	for pending := []*Node{n.Args[0]}; len(pending) > 0 && len(pending) < 64; {
		x := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; x.axes == 0 || slices.Contains(sources, x) {
			continue
		} else if x.T.IsInteger() || x.Op == Phi || x.Op == Call {
			sources = append(sources, x)
		} else {
			pending = append(pending, x.Args...)
		}
	}
	width := n.seen.most - n.seen.least
	if len(sources) != 1 || !sources[0].T.IsInteger() {
		return s.scatter(n, n.seen.least, width)
	}
	whole := scope{Graph: s.Graph, loop: s.Root, window: 1, blocks: dim{axis: blockAxis, stride: 1, count: s.target.Blocks()}, sets: map[*Node]set{}}
	return s.spread(sources[0]).times(width / max(whole.spread(sources[0]).reach, 1))
}

func combine(n *Node, x, y set) (set, bool) {
	switch op := n.Sub; {
	case op == ir.Add || op == ir.BitOr:
		return x.plus(y), true
	case op == ir.Sub:
		return x.plus(y.times(-1)), true
	case op == ir.Mul && x.fixed() && len(x.dims) == 0:
		return y.times(x.base), true
	case op == ir.Mul:
		product := x.times(y.middle()).plus(y.times(x.middle()))
		product.base = x.base * y.base
		return product, true
	case op == ir.BitXor: // it permutes the values of the wider side
		if y.reach > x.reach {
			x = y
		}
		return x, true
	case op == ir.BitAnd && x.fixed() && !y.fixed():
		return combine(n, y, x)
	case !y.fixed():
	case op == ir.Shl:
		return x.times(math.Exp2(min(y.base, 63))), true
	case op == ir.Shr:
		return x.quotient(n, math.Exp2(min(y.base, 63))), true
	case op == ir.BitAnd && y.base != 0:
		mask := uint64(int64(y.base))
		low := math.Exp2(float64(bits.TrailingZeros64(mask)))
		return x.quotient(n, low).remainder(n, math.Exp2(float64(bits.Len64(mask)))/low).times(low), true
	case y.base < 1:
	case op == ir.Div || op == ir.FloorDiv:
		return x.quotient(n, y.base), true
	case op == ir.Rem || op == ir.FloorMod:
		return x.remainder(n, y.base), true
	}
	return set{}, false
}

// split returns the dimensions whose strides reach a divisor, and how far and on what grid the others go.
func (s set) split(divisor float64) (large, small []dim, extent, grid float64) {
	grid = divisor
	for _, d := range s.dims {
		// The blocks of one multiprocessor lie far apart, each in a row and a column of its own.
		apart := d.axis == blockAxis && d.sparse && 2*d.span() >= divisor
		if math.Abs(d.stride) >= divisor || d.scattered || apart {
			large = append(large, d)
		} else if small = append(small, d); d.count > 1 {
			extent, grid = extent+d.span(), gcd(grid, d.stride)
		}
	}
	return large, small, extent + grid, grid
}

func (s set) quotient(n *Node, divisor float64) set {
	if divisor == 1 {
		return s
	}
	large, small, extent, _ := s.split(divisor)
	for i, d := range large {
		if large[i].stride /= divisor; !d.scattered {
			large[i].stride = math.Copysign(max(math.Trunc(math.Abs(large[i].stride)), 1), d.stride)
		}
	}
	if len(small) > 0 {
		large = append(large, dim{axis: ownAxis(n), stride: 1, count: max(extent/divisor, 1)})
	}
	return set{base: math.Floor(s.base / divisor), reach: s.reach / divisor, dims: large}
}

func (s set) remainder(n *Node, divisor float64) set {
	if s.reach < divisor && s.base >= 0 && s.base+s.reach < divisor {
		return s
	}
	large, small, extent, grid := s.split(divisor)
	values := set{base: s.base - math.Floor(s.base/divisor)*divisor, reach: min(s.reach, divisor-1)}
	for _, d := range large {
		if d.scattered && d.span() > divisor {
			d.stride = divisor / max(d.count-1, 1)
		} else if !d.scattered {
			d.stride = math.Mod(d.stride, divisor)
		}
		values.dims = append(values.dims, d)
	}
	if extent > divisor {
		values.base, small = 0, []dim{{axis: ownAxis(n) + maxNodes, stride: grid, count: divisor / grid, whole: true}}
	}
	values.dims = append(values.dims, small...)
	return values
}

// gcd is for whole numbers. Of any other it is 1.
func gcd(a, b float64) float64 {
	if a, b = math.Abs(a), math.Abs(b); a != math.Floor(a) || b != math.Floor(b) || math.IsInf(a+b, 0) {
		return 1
	}
	for b != 0 {
		a, b = b, math.Mod(a, b)
	}
	return a
}

// loaded returns the values that a load finds in given data: they drift with the address, as the
// starts of rows do, and scatter around that, as columns do.
func (s *scope) loaded(n *Node) set {
	t, offsets := s.trendOf(n), s.spread(n.Args[0])
	values := offsets.times(t.drift)
	if t.drift == 0 {
		values = set{}
	}
	values.base += t.first
	if t.jitter > 0 {
		values = values.plus(s.scatter(n, -t.jitter/2, t.jitter))
	}
	return values
}

// A trend is a line through an array's values by their offsets, and the width of the band around it.
type trend struct{ first, drift, jitter float64 }

func (g *Graph) trendOf(load *Node) trend {
	const windows, window = 16, 64
	if t, ok := g.trends[load]; ok {
		return t
	}
	data, size := load.Access.Array.data, load.T.Size()
	pitch := size
	if v := load.Access.Array.Var; v != nil {
		_, elem := v.Type.Dims()
		pitch = max(elem.Size(), size)
	}
	length, field := int64(len(data))/pitch, (load.Access.Offset%pitch+pitch)%pitch
	width := min(window, length)
	scan := func(first int64, drift float64) (s seen) {
		for i := first; i < first+width; i++ {
			s.note(scalar.Value(load.T, decode(load.T, data, i*pitch+field)) - drift*float64(i*pitch))
		}
		return s
	}
	start, end := scan(0, 0), scan(length-width, 0)
	var t trend
	if rise := end.mean() - start.mean(); math.Abs(rise) > (start.most-start.least)/2 {
		t.drift = rise / float64(max(length-width, 1)*pitch)
	}
	var all seen
	for i := range int64(windows) {
		s := scan((length-width)*i/(windows-1), t.drift)
		t.first, t.jitter = t.first+s.mean()/windows, t.jitter+(s.most-s.least)/windows
		all.note(s.least)
		all.note(s.most)
	}
	if t.drift == 0 {
		t.first, t.jitter = (all.least+all.most)/2, all.most-all.least
	} else if t.jitter < math.Abs(t.drift)*float64(width*pitch) {
		t.jitter = 0
	}
	if g.trends == nil {
		g.trends = map[*Node]trend{}
	}
	g.trends[load] = t
	return t
}
