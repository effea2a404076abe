package poly

import (
	"fmt"
	"slices"

	"loopbook/lib/schedule/internal/isl"
)

// Outline states by linear constraints which instances lie in a tile of an odd shape. They say the same
// as the values of its loops, whose nested floors make isl slow and its code long.
type Outline struct {
	Values []Aff
	// Contains returns the condition that an instance has the given values.
	Contains func(values []Aff) string
	// Phase, if positive, is the position in Values of a loop with two iterations that differ in shape.
	Phase int
}

// OutlineDepths returns where the loops of a nest's outline are, or nil if later steps have changed any.
func (n Nest) OutlineDepths() []int {
	if n.Outline == nil {
		return nil
	}
	var depths []int
	for _, value := range n.Outline.Values {
		depth := slices.IndexFunc(n.Loops, func(l Loop) bool { return l.Size == nil && l.Value.Equal(value) })
		if depth < 0 || slices.Contains(depths, depth) {
			return nil
		}
		depths = append(depths, depth)
	}
	return depths
}

// Overlap says that the instances of a nest run in tiles that compute again what they need from
// their neighbours, on copies of the data. All nests in the loop over time have one. The nests'
// loops stay as they were, and give the order within a tile.
type Overlap struct {
	Depth int      // of the loop over time
	Names []string // of the loops over bands and over tiles
	// Time counts sweeps, and Place is where an instance stands along each loop over space.
	Time  Aff
	Place []Aff
	// A tile is Rows sweeps tall. It is Width cells across at the top, and Slope more on each side
	// for each sweep further down.
	Rows, Width, Slope int64
}

// Owner returns the band and the tile whose own work an instance is.
func (o *Overlap) Owner() []Aff {
	tile := []Aff{o.Time.Floor(o.Rows)}
	for _, x := range o.Place {
		tile = append(tile, x.Floor(o.Width))
	}
	return tile
}

// OverlapTile returns the names of the coordinates of an overlapped tile: the loops outside the one
// over time, the band, and the tile along each loop over space.
func (n Nest) OverlapTile() []string { return Fresh("loop", n.Overlap.Depth+len(n.Overlap.Names)) }

// Owners maps each instance of an overlapped nest to the tile that owns it.
func (s *Schedule) Owners(nest Nest) isl.Map { return s.tilesWithin(nest, 0) }

// Computers maps each instance of an overlapped nest to all the tiles that compute it.
func (s *Schedule) Computers(nest int) isl.Map {
	tiles, span := s.Scop.Set(""), s.Around(nest, s.Nests[nest].Overlap.Depth+1)
	for _, member := range s.Nests[span.Start:span.End] {
		tiles = tiles.Union(s.Owners(member).Range())
	}
	return s.tilesWithin(s.Nests[nest], s.Nests[nest].Overlap.Slope).To(tiles.Hull())
}

func (s *Schedule) tilesWithin(nest Nest, slope int64) isl.Map {
	o, tile := nest.Overlap, Names(nest.OverlapTile())
	var constraints []string
	for depth, value := range nest.Values(o.Depth) {
		constraints = append(constraints, fmt.Sprintf("%s = %s", tile[depth], value))
	}
	remaining := tile[o.Depth].Times(o.Rows).Plus(o.Rows - 1).Sub(o.Time)
	constraints = append(constraints, fmt.Sprintf("0 <= %s < %d", remaining, o.Rows))
	for i, x := range o.Place {
		left, halo := tile[o.Depth+1+i].Times(o.Width), remaining.Times(slope)
		constraints = append(constraints, fmt.Sprintf("%s <= %s < %s", left.Sub(halo), x, left.Add(halo).Plus(o.Width)))
	}
	return s.Scop.Map("%s -> %s : %s", nest.Stmt.Tuple(), Tuple("", tile), All(constraints...)).From(nest.Domain)
}

// SameBand returns the pairs of a dependence from the overlapped nest a to b that lie in one band.
func (s *Schedule) SameBand(d *Dependence, a, b Nest) isl.Map {
	band := func(n Nest) isl.Map {
		return s.Scop.Map("%s -> %s", n.Stmt.Tuple(), Tuple("", append(n.Values(n.Overlap.Depth), n.Overlap.Owner()[0]))).From(n.Domain)
	}
	return d.Relation.Intersect(band(a).Then(band(b).Reverse()))
}

// path returns what places a nest's instances in the order of execution, down to depth loops: each
// loop's position among the nests, and its value. Tiles of run-time size are taken to be size wide.
func (s *Schedule) path(nest, depth int, size func(*Param) int64) []Aff {
	var path []Aff
	for d, loop := range s.Nests[nest].Loops[:depth] {
		if loop.Size != nil {
			loop.Value = loop.Value.Floor(max(1, size(loop.Size)))
		}
		path = append(path, Number(int64(s.Around(nest, d+1).Start)), loop.Value)
	}
	return path
}

// TileOf returns values that are equal for the instances of one innermost tile, in the order in which
// the tiles run. It is nil for a nest without tiles.
func (s *Schedule) TileOf(nest int, size func(*Param) int64) []Aff {
	if o := s.Nests[nest].Overlap; o != nil {
		return append(s.WaveOf(nest, size), o.Owner()[1:]...)
	}
	for depth, loop := range slices.Backward(s.Nests[nest].Loops) {
		if loop.Tile {
			return s.path(nest, depth+1, size)
		}
	}
	return nil
}

// WaveOf returns values that are equal for the instances of one run of the outermost concurrent loop,
// in the order of those runs. It is nil for a nest without such a loop.
func (s *Schedule) WaveOf(nest int, size func(*Param) int64) []Aff {
	depth := slices.IndexFunc(s.Nests[nest].Loops, Loop.Concurrent)
	var band []Aff
	if o := s.Nests[nest].Overlap; o != nil {
		depth, band = o.Depth, o.Owner()[:1]
	} else if depth < 0 {
		return nil
	}
	return slices.Concat(s.path(nest, depth, size), []Aff{Number(int64(s.Around(nest, depth+1).Start))}, band)
}

// Touches maps the instances of a nest to the elements of an array that they read, or write.
func (s *Schedule) Touches(nest Nest, array *Array, write bool) isl.Map {
	elements := s.Scop.Map("")
	for _, access := range nest.Stmt.Accesses {
		if access.Array == array && access.Write == write {
			elements = elements.Union(access.Relation)
		}
	}
	return elements.From(nest.Domain).Coalesce()
}

// StretchOf is [Schedule.WaveOf] for a nest without concurrent loops: its instances count as one for
// each iteration of the loops that it shares with a neighbour.
func (s *Schedule) StretchOf(nest int, size func(*Param) int64) []Aff {
	depth := s.Nests[nest].Shared
	if nest+1 < len(s.Nests) {
		depth = max(depth, s.Nests[nest+1].Shared)
	}
	return append(s.path(nest, depth, size), Number(int64(nest)))
}

// IsTiled reports whether the nest runs in tiles.
func (n Nest) IsTiled() bool {
	return n.Overlap != nil || slices.ContainsFunc(n.Loops, func(l Loop) bool { return l.Tile })
}
