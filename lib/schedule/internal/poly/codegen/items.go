package codegen

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/poly"
)

// placed is a nest with the buffers that stand in for its private scalars and packed references.
type placed struct {
	poly.Nest
	private map[*poly.Array]*buffer
	packed  map[*poly.Pack]*buffer
	split   split
	// known simplifies the statement by what holds throughout the nest.
	known []ir.Rewriter
}

func (g *generator) unplaced() []placed {
	nests := make([]placed, len(g.schedule.Nests))
	for i, nest := range g.schedule.Nests {
		nests[i] = placed{Nest: nest, private: map[*poly.Array]*buffer{}, packed: map[*poly.Pack]*buffer{}}
	}
	return nests
}

// placeBuffers gives the nests their buffers. It also returns the items that fill the packs, by the
// nest that they precede.
func (g *generator) placeBuffers() ([]placed, map[int][]*item, error) {
	nests := g.unplaced()
	if err := g.placePrivates(nests); err != nil {
		return nil, nil, err
	}
	copies, err := g.placePacks(nests)
	if err != nil {
		return nil, nil, err
	}
	return nests, copies, nil
}

// makeItems turns the nests into items, and adds the copies that fill the packs.
func (g *generator) makeItems() error {
	s := g.schedule
	nests, copies, err := g.placeBuffers()
	if err != nil {
		return err
	}
	g.limitStack(nests)
	lastValues, err := g.lastValues(nests)
	if err != nil {
		return err
	}
	for i := range nests {
		nests[i].split, nests[i].known = splitOf(s, i), []ir.Rewriter{g.scop.Decided(nests[i].Nest)}
		if g.scop.HasRealRoots(nests[i].Stmt) {
			nests[i].known = append(nests[i].known, poly.WithRealRoots)
		}
	}
	for start := 0; start < len(nests); {
		if o := nests[start].Overlap; o != nil {
			span := s.Around(start, o.Depth+1)
			if err := g.addOverlapped(nests, span); err != nil {
				return err
			}
			start = span.End
			continue
		}
		end, shared := start+1, nests[start].Shared
		block, unrolled := blockAt(s, start)
		if unrolled = unrolled && block.isWhole(s); unrolled {
			end = block.End
		}
		for _, it := range copies[start] {
			it.shared, shared = shared, it.buffers[0].depth
			g.addItem(it)
		}
		if nests[start].Block != nil {
			nests[start].Shared = shared
			if err := g.addProduct(nests[start], start); err != nil {
				return err
			}
		} else if unrolled {
			it := g.blockItem(nests[start:end], block, shared)
			// A compiler gives up on a long body if it must test every pair of references for overlap.
			if s.Around(start, block.inner+1) == block.Span && it.loops[block.inner].Value.IsLinear() && s.IsParallel(start, block.inner) {
				it.loops[block.inner].Independent = true
			}
			g.addItem(it)
		} else {
			g.addItem(g.stmtItem(nests[start], shared))
		}
		g.addLastValues(lastValues, start, end)
		start = end
	}
	return nil
}

// addItem names an item, whose domain is so far in a space without a name.
func (g *generator) addItem(it *item) {
	unnamed := it.tuple()
	it.name = "item" + strconv.Itoa(len(g.items))
	constraints := it.nameFloors()
	it.domain = it.domain.Apply(g.scop.Map("%s -> %s : %s", unnamed, it.tuple(), poly.All(constraints...)))
	if n := len(g.items); n > 0 {
		it.shared = min(it.shared, len(it.loops), len(g.items[n-1].loops))
	}
	g.items = append(g.items, it)
}

// loopCoordinate names the coordinate that holds the value of the loop at depth.
func loopCoordinate(depth int) string { return poly.Fresh("loop", depth+1)[depth] }

// newItem returns an item for the instances of nest. Beside the statement's counters, it has a
// coordinate for each loop that a buffer's corner depends on, and for each tile of run-time size.
func (g *generator) newItem(nest poly.Nest, buffers []*buffer, shared int) *item {
	it := &item{coordinates: nest.Stmt.CounterNames(), loops: slices.Clone(nest.Loops), shared: shared, buffers: buffers}
	var constraints []string
	outlined := nest.OutlineDepths()
	if outlined != nil {
		values := lists.Map(outlined, func(depth int) poly.Aff { return poly.Name(loopCoordinate(depth)) })
		constraints = append(constraints, nest.Outline.Contains(values))
		if phase := outlined[nest.Outline.Phase]; nest.Outline.Phase > 0 && !nest.Loops[phase].Concurrent() {
			it.loops[phase].Unrolled = 2
		}
	}
	for depth, loop := range nest.Loops {
		name := loopCoordinate(depth)
		switch {
		case slices.Contains(outlined, depth):
		case loop.Size != nil:
			constraints = append(constraints, fmt.Sprintf("%s <= %s < %s + %s", name, loop.Value, name, loop.Size.Name))
		case slices.ContainsFunc(buffers, func(b *buffer) bool { return b.follows(name) }):
			constraints = append(constraints, fmt.Sprintf("%s = %s", name, loop.Value))
		default:
			continue
		}
		it.coordinates = append(it.coordinates, name)
		it.loops[depth].Value = poly.Name(name)
	}
	it.domain = nest.Domain.Apply(g.scop.Map("%s -> %s : %s", nest.Stmt.Tuple(), it.tuple(), poly.All(constraints...)))
	return it
}

// buffersOf returns the buffers that nests use, in a fixed order.
func buffersOf(nests ...placed) []*buffer {
	var buffers []*buffer
	for _, nest := range nests {
		for _, access := range nest.Stmt.Accesses {
			if b := nest.bufferFor(access); b != nil && !slices.Contains(buffers, b) {
				buffers = append(buffers, b)
			}
		}
	}
	return buffers
}

// bufferFor returns the buffer that an access goes to, or nil.
func (n placed) bufferFor(access *poly.Access) *buffer {
	for _, pack := range n.Packs {
		if ir.Equal(pack.Access.Place, access.Place) {
			return n.packed[pack]
		}
	}
	return n.private[access.Array]
}

func (g *generator) stmtItem(nest placed, shared int) *item {
	it := g.newItem(nest.Nest, buffersOf(nest), shared)
	it.emit = func(at instance, _ *ir.Var) code {
		return code{body: []ir.Stmt{g.instantiate(nest, nest.Stmt.Body, at)}}
	}
	return it
}

// instantiate returns part of a nest's statement as it runs at one instance.
func (g *generator) instantiate(nest placed, s ir.Stmt, at instance) ir.Stmt {
	for _, pack := range nest.Packs {
		s = replacing(pack.Access.Place, g.element(nest.packed[pack], at)).OnStmt(s)
	}
	for _, rewriter := range nest.known {
		s = rewriter.OnStmt(s)
	}
	values := map[*ir.Var]ir.Expr{}
	for array, b := range nest.private {
		values[array.Var] = g.element(b, at)
	}
	for _, c := range nest.Stmt.Counters {
		if at[c.Name] != nil {
			values[c.Var] = at[c.Name]
		}
	}
	if s = tidySubscripts.OnStmt(ir.Substitute(values).OnStmt(s)); nest.split.depths != nil {
		g.splits[s] = nest.split
	}
	return s
}

// place is instantiate for one reference.
func (g *generator) place(nest placed, place ir.Expr, at instance) ir.Expr {
	nest.split = split{}
	return g.instantiate(nest, &ir.Do{X: place}, at).(*ir.Do).X
}

func replacing(old, replacement ir.Expr) ir.Rewriter {
	return ir.Rewriter{Expr: func(e ir.Expr) ir.Expr {
		if ir.Equal(e, old) {
			return ir.Placed(replacement, e.Position())
		}
		return e
	}}
}

// shifted returns the instance whose counters are further on by offsets.
func (at instance) shifted(counters []string, offsets []int64) instance {
	moved := maps.Clone(at)
	for i, name := range counters {
		moved[name] = tidy(ir.Plus(at[name], offsets[i]))
	}
	return moved
}

// nameFloors gives each floor in the item's loops a coordinate, and returns the constraints that
// define them. isl then generates a wavefront of tiles up to a hundred times faster.
func (it *item) nameFloors() (constraints []string) {
	names := map[string]poly.Aff{}
	var linear func(a poly.Aff) poly.Aff
	linear = func(a poly.Aff) poly.Aff {
		sum := poly.Number(a.Constant)
		for factor, term := range a.Atoms() {
			atom := poly.Name(term.Name)
			if term.Of != nil {
				of := linear(*term.Of)
				key := fmt.Sprint(of, "/", term.Divisor)
				if _, known := names[key]; !known {
					name := "_floor" + strconv.Itoa(len(names))
					names[key], it.coordinates = poly.Name(name), append(it.coordinates, name)
					constraints = append(constraints, fmt.Sprintf("0 <= %s < %d", of.Sub(names[key].Times(term.Divisor)), term.Divisor))
				}
				atom = names[key]
			}
			sum = sum.Add(atom.Times(factor))
		}
		return sum
	}
	for i := range it.loops {
		it.loops[i].Value = linear(it.loops[i].Value)
	}
	return constraints
}
