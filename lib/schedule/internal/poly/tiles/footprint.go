package tiles

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// maxRows is about the most rows of one reference that a footprint goes through. Beyond it, they are sampled.
const maxRows = 256

// Touched is the part of an array that one tile reads or writes.
type Touched struct {
	Array    *ir.Var
	Elements int64
	Bytes    int64 // in whole cache lines
}

// Bytes adds up a footprint.
func Bytes(footprint []Touched) (total int64) {
	for _, part := range footprint {
		total += part.Bytes
	}
	return total
}

// Footprint returns the data of the largest among a few tiles from the inside of each nest, or nil
// if there are no tiles. Each row of an array is taken to start on a cache line.
func (s Sized) Footprint(line int64) ([]Touched, error) {
	var largest []Touched
	seen := map[string]bool{}
	for i, nest := range s.Nests {
		tile, domain := s.TileOf(i, s.size), s.fixed(nest.Domain)
		if tile == nil || domain.IsEmpty() {
			continue
		}
		// Uneven fractions, so that not all of them fall on the tips and edges of tiles.
		for _, fraction := range []float64{0.5, 0.37, 0.69} {
			key := s.evaluate(tile, nest.Stmt.CounterNames(), s.instanceAt(nest.Stmt, domain, fraction))
			if seen[fmt.Sprint(key)] {
				continue
			}
			seen[fmt.Sprint(key)] = true
			footprint, err := s.touchedBy(key, line)
			if err != nil {
				return nil, err
			}
			if largest == nil || Bytes(footprint) > Bytes(largest) {
				largest = footprint
			}
		}
	}
	return largest, nil
}

// instanceAt returns the instance that lies a fraction of the way along each loop.
func (s Sized) instanceAt(stmt *poly.Stmt, domain isl.Set, fraction float64) []int64 {
	var instance []int64
	for i, counter := range stmt.CounterNames() {
		where := func(op string, value int64) isl.Set {
			return domain.Intersect(s.fixed(s.Scop.Set("%s : %s %s %d", stmt.Tuple(), counter, op, value)))
		}
		least, greatest := domain.Bounds(i)
		at, _ := where(">=", least.Value+int64(fraction*float64(greatest.Value-least.Value))).Bounds(i)
		instance, domain = append(instance, at.Value), where("=", at.Value)
	}
	return instance
}

// inTile returns the instances of a nest that the tile with a key runs.
func (s Sized) inTile(index int, key []int64) isl.Set {
	nest, tile := s.Nests[index], s.runsOf(index).tile
	if len(tile) != len(key) {
		return s.Scop.Set("")
	}
	var equations []string
	if depths := nest.OutlineDepths(); depths != nil {
		var values []poly.Aff
		for _, depth := range depths {
			at := 2*depth + 1 // a key has a position and a value for each loop
			values, tile[at] = append(values, poly.Number(key[at])), poly.Number(key[at])
		}
		equations = append(equations, nest.Outline.Contains(values))
	}
	for i, value := range tile {
		equations = append(equations, fmt.Sprintf("%s = %d", value, key[i]))
	}
	if nest.Overlap == nil {
		return nest.Domain.Intersect(s.Scop.Set("%s : %s", nest.Stmt.Tuple(), poly.All(equations...)))
	}
	return s.Computers(index).Intersect(s.Scop.Map("%s -> %s : %s", nest.Stmt.Tuple(), poly.Tuple("", poly.Names(nest.OverlapTile())), poly.All(equations...))).Domain()
}

// stretch is the elements of one row from first to last.
type stretch struct{ first, last int64 }

func (s Sized) touchedBy(key []int64, line int64) ([]Touched, error) {
	instances := s.Scop.Set("")
	for i := range s.Nests {
		instances = instances.Union(s.inTile(i, key).Given(s.known))
	}
	footprint := []Touched{}
	for _, array := range s.Scop.Arrays {
		if array.Private > 0 || !array.Var.Type.IsIndexable() {
			continue
		}
		references, err := s.references(array, instances)
		if err != nil {
			return nil, err
		} else if references == nil {
			continue
		}
		rows, weight := s.rowsOf(array, references)
		_, element := array.Var.Type.Dims()
		part := Touched{Array: array.Var}
		for row := range maps.Values(rows) {
			part.Elements += covered(row, 1, 1) * weight
			part.Bytes += covered(row, element.Size(), line) * line * weight
		}
		if part.Elements > 0 {
			footprint = append(footprint, part)
		}
	}
	return footprint, nil
}

// references returns the elements that each use of an array touches in some instances.
func (s Sized) references(array *poly.Array, instances isl.Set) ([]isl.Set, error) {
	var sets []isl.Set
	for _, stmt := range s.Scop.Stmts {
		for _, access := range stmt.Accesses {
			if access.Array != array {
				continue
			}
			elements := s.fixed(instances.Apply(access.Relation))
			if elements.IsEmpty() || slices.ContainsFunc(sets, elements.IsSubset) {
				continue
			}
			if !elements.IsBounded() {
				return nil, s.Scop.Errorf(access.Place.Position(), "which elements %s touches is not known, so neither is a tile's data", ir.Text(access.Place)).
					WithHint("Rank the tile sizes by simulated misses or by time.")
			}
			sets = append(sets, elements)
		}
	}
	return sets, nil
}

// rowsOf returns the stretch that each reference covers in each row of a sample, and how many rows
// one of those stands for.
func (s Sized) rowsOf(array *poly.Array, references []isl.Set) (rows map[string][]stretch, weight int64) {
	first, _ := references[0].Sample()
	last := len(first) - 1
	coordinates := poly.Names(poly.Fresh("e", last+1))
	row, weight := slices.Clone(coordinates[:last]), int64(1)
	var sampled []string
	for i, stride := range samplingStrides(references, last) {
		row[i], weight = poly.Name(fmt.Sprint("_r", i)), weight*stride
		sampled = append(sampled, fmt.Sprintf("%s = %s", coordinates[i], row[i].Times(stride).Plus(first[i])))
	}
	rows = map[string][]stretch{}
	element := poly.Tuple(array.Name, coordinates)
	for _, elements := range references {
		inRow := s.Scop.Map("%s -> %s : %s", poly.Tuple("", row), element, poly.All(sampled...)).To(elements)
		if inRow.IsEmpty() {
			continue
		}
		ends := func(sign int64) [][]int64 {
			points, _ := s.fixed(inRow.Then(s.Scop.Map("%s -> [%s]", element, coordinates[last].Times(sign))).LexMin().Pairs()).Points(math.MaxInt)
			return points
		}
		lasts := ends(-1)
		for i, start := range ends(1) {
			name := fmt.Sprint(start[:last])
			rows[name] = append(rows[name], stretch{start[last], -lasts[i][last]})
		}
	}
	return rows, weight
}

// samplingStrides returns a stride for each of the outer dimensions that leaves about maxRows rows.
// They are prime, so as not to keep step with a strided subscript.
func samplingStrides(references []isl.Set, dimensions int) []int64 {
	strides, extents := slices.Repeat([]int64{1}, dimensions), make([]int64, dimensions)
	for _, elements := range references {
		for i := range extents {
			least, greatest := elements.Bounds(i)
			extents[i] = max(extents[i], greatest.Value-least.Value+1)
		}
	}
	for {
		rows, longest := 1.0, 0
		for i, extent := range extents {
			if rows *= float64(extent) / float64(strides[i]); extent/strides[i] > extents[longest]/strides[longest] {
				longest = i
			}
		}
		if rows <= maxRows {
			return strides
		}
		for strides[longest] = max(5, strides[longest]*5/4+1); !big.NewInt(strides[longest]).ProbablyPrime(0); {
			strides[longest]++
		}
	}
}

// covered counts the units, such as cache lines, that some stretches of elements of a size touch.
func covered(row []stretch, size, unit int64) (count int64) {
	slices.SortFunc(row, func(a, b stretch) int { return cmp.Compare(a.first, b.first) })
	unitOf := func(offset int64) int64 { return poly.Number(offset).Floor(unit).Constant }
	next := unitOf(row[0].first * size)
	for _, part := range row {
		first, end := max(next, unitOf(part.first*size)), unitOf((part.last+1)*size-1)+1
		count, next = count+max(0, end-first), max(next, end)
	}
	return count
}
