package isl

// Map is a union of relations between named integer tuples, which may depend on parameters.
type Map struct{ o object }

// Map reads a map that the program itself wrote; a mistake in it fails the whole [Do].
func (c *Context) Map(text string) Map { return Map{c.mustRead("union_map", text)} }

// ParseMap reads a map that a user wrote.
func (c *Context) ParseMap(text string) (Map, error) {
	o, err := c.read("union_map", text)
	return Map{o}, err
}

func (m Map) String() string { return m.o.text() }

// Union returns the pairs of either map.
func (m Map) Union(n Map) Map { return Map{m.o.with("union", n.o)} }

// Intersect returns the pairs of both maps.
func (m Map) Intersect(n Map) Map { return Map{m.o.with("intersect", n.o)} }

// Subtract returns the pairs of m that are not in n.
func (m Map) Subtract(n Map) Map { return Map{m.o.with("subtract", n.o)} }

// From returns the pairs that start in s.
func (m Map) From(s Set) Map { return Map{m.o.with("intersect_domain", s.o)} }

// To returns the pairs that end in s.
func (m Map) To(s Set) Map { return Map{m.o.with("intersect_range", s.o)} }

// Given returns m for the values p of the parameters.
func (m Map) Given(p Params) Map { return Map{m.o.with("intersect_params", p.o)} }

// Then returns the composition that applies m and then n.
func (m Map) Then(n Map) Map { return Map{m.o.with("apply_range", n.o)} }

// Through returns m with n applied to both ends of each pair.
func (m Map) Through(n Map) Map { return Map{m.o.with("apply_domain", n.o).with("apply_range", n.o)} }

// Below pairs each start of m with the starts of n whose ends come after its own, lexicographically.
func (m Map) Below(n Map) Map { return Map{m.o.with("lex_lt_union_map", n.o)} }

// Reverse returns m with each pair turned round.
func (m Map) Reverse() Map { return Map{m.o.with("reverse")} }

// Coalesce returns m in a simpler form.
func (m Map) Coalesce() Map { return Map{m.o.coalesced()} }

// Gist returns a simpler map that has the same pairs among the elements of s.
func (m Map) Gist(s Set) Map { return Map{m.o.with("gist_domain", s.o).with("gist_range", s.o)} }

// LexMin returns the first end for each start.
func (m Map) LexMin() Map { return Map{m.o.with("lexmin")} }

// Domain returns where the pairs start.
func (m Map) Domain() Set { return Set{m.o.to("union_set", "domain")} }

// Range returns where the pairs end.
func (m Map) Range() Set { return Set{m.o.to("union_set", "range")} }

// Deltas returns the differences, end minus start, of the pairs within one space.
func (m Map) Deltas() Set { return Set{m.o.to("union_set", "deltas")} }

// Pairs returns a map in one space as a set of unnamed tuples: the start's coordinates and then the end's.
func (m Map) Pairs() Set {
	return Set{m.o.as("map").to("set", "wrap").with("flatten").as("union_set")}
}

// IsEmpty reports whether m is empty for all values of the parameters.
func (m Map) IsEmpty() bool { return m.o.is("is_empty") }

// IsSubset reports whether n contains m.
func (m Map) IsSubset(n Map) bool { return m.o.is("is_subset", kept(n.o)) }

// IsInjective reports whether no two pairs have the same end.
func (m Map) IsInjective() bool { return m.o.is("is_injective") }

// Part is the pairs of a map that lie in one space.
type Part struct {
	Map
	Source, Target string // the names of the tuples
	Inputs         int    // the length of the source tuple
}

// Parts splits m by space, in no particular order, and leaves out the empty ones.
func (m Map) Parts() []Part {
	var parts []Part
	for _, one := range m.o.list("map", "get_map_list") {
		if !one.is("is_empty") {
			parts = append(parts, Part{
				Map:    Map{one.as("union_map")},
				Source: one.name("get_tuple_name", dimIn), Target: one.name("get_tuple_name", dimOut),
				Inputs: one.count("dim", dimIn),
			})
		}
	}
	return parts
}

// Box returns a box of fixed sizes that holds the image of each input, and its corner as a
// function of that input. The map must be in one space. It fails if isl finds no such box.
func (m Map) Box() (corner []Aff, sizes []int64, ok bool) {
	box := m.o.as("map").get("fixed_box", "get_range_simple_fixed_box_hull")
	if !box.is("is_valid") {
		return nil, nil, false
	}
	corner = readAffs(box.get("multi_aff", "get_offset"))
	values := box.get("multi_val", "get_size")
	for i := range corner {
		sizes = append(sizes, values.get("val", "get_val", i).mustNumber())
	}
	return corner, sizes, true
}

// Function returns the outputs of a map in one space as expressions of its inputs. It fails unless
// the map gives every input one value, by one formula.
func (m Map) Function() ([]Aff, bool) {
	one := m.o.as("map")
	if !one.is("is_single_valued") {
		return nil, false
	}
	pieces := one.as("pw_multi_aff").with("coalesce")
	if !pieces.is("isa_multi_aff") {
		return nil, false
	}
	return readAffs(pieces.to("multi_aff", "as_multi_aff")), true
}

// Formula is [Map.Function] for a map that need not be defined for every input.
func (m Map) Formula() ([]Aff, bool) {
	if m.IsEmpty() {
		return nil, false
	}
	return Map{m.o.with("gist_domain", m.Domain().o)}.Function()
}

// Aff is a quasi-affine expression: the sum of its terms, divided by Denominator and rounded down.
type Aff struct {
	Inputs      []int64 // a coefficient for each
	Params      map[string]int64
	Floors      []Floor
	Constant    int64
	Denominator int64
}

// Floor is a multiple of an expression inside another.
type Floor struct {
	Coefficient int64
	Of          Aff
}

func readAffs(multi object) []Aff {
	affs := make([]Aff, multi.count("dim", dimOut))
	for i := range affs {
		affs[i] = readAff(multi.get("aff", "get_aff", i))
	}
	return affs
}

func readAff(o object) Aff {
	denominator := o.get("val", "get_denominator_val")
	scaled := func(value object) int64 { return value.with("mul", denominator).mustNumber() }
	coefficient := func(kind, i int) int64 { return scaled(o.get("val", "get_coefficient_val", kind, i)) }
	aff := Aff{
		Params:      map[string]int64{},
		Constant:    scaled(o.get("val", "get_constant_val")),
		Denominator: denominator.mustNumber(),
	}
	for i := range o.count("dim", dimIn) {
		aff.Inputs = append(aff.Inputs, coefficient(dimIn, i))
	}
	for i := range o.count("dim", dimParam) {
		if n := coefficient(dimParam, i); n != 0 {
			aff.Params[o.name("get_dim_name", dimParam, i)] = n
		}
	}
	for i := range o.count("dim", dimDiv) {
		if n := coefficient(dimDiv, i); n != 0 {
			aff.Floors = append(aff.Floors, Floor{n, readAff(o.get("aff", "get_div", i))})
		}
	}
	return aff
}
