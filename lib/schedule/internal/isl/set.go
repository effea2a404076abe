package isl

// Set is a union of sets of named integer tuples, which may depend on parameters.
type Set struct{ o object }

// Set reads a set that the program itself wrote; a mistake in it fails the whole [Do].
func (c *Context) Set(text string) Set { return Set{c.mustRead("union_set", text)} }

func (s Set) String() string { return s.o.text() }

// Union returns the elements of either set.
func (s Set) Union(t Set) Set { return Set{s.o.with("union", t.o)} }

// Intersect returns the elements of both sets.
func (s Set) Intersect(t Set) Set { return Set{s.o.with("intersect", t.o)} }

// Subtract returns the elements of s that are not in t.
func (s Set) Subtract(t Set) Set { return Set{s.o.with("subtract", t.o)} }

// Apply returns the image of s under m.
func (s Set) Apply(m Map) Set { return Set{s.o.with("apply", m.o)} }

// Coalesce returns s in a simpler form.
func (s Set) Coalesce() Set { return Set{s.o.coalesced()} }

// Hull returns a convex superset of s in each space, without existential variables.
func (s Set) Hull() Set { return Set{s.o.with("remove_divs").with("simple_hull")} }

// LexMin returns the first element in each space.
func (s Set) LexMin() Set { return Set{s.o.with("lexmin")} }

// LexMax returns the last element in each space.
func (s Set) LexMax() Set { return Set{s.o.with("lexmax")} }

// IsEmpty reports whether s is empty for all values of the parameters.
func (s Set) IsEmpty() bool { return s.o.is("is_empty") }

// IsSubset reports whether t contains s.
func (s Set) IsSubset(t Set) bool { return s.o.is("is_subset", kept(t.o)) }

// IsEqual reports whether s and t have the same elements.
func (s Set) IsEqual(t Set) bool { return s.o.is("is_equal", kept(t.o)) }

// Identity returns the map from each element of s to itself.
func (s Set) Identity() Map { return Map{s.o.to("union_map", "identity")} }

// Params returns the values of the parameters for which s is not empty.
func (s Set) Params() Params { return Params{s.o.to("set", "params")} }

// Given returns s for the values p of the parameters.
func (s Set) Given(p Params) Set { return Set{s.o.with("intersect_params", p.o)} }

// AnyParams returns the tuples that are in s for some values of the parameters.
func (s Set) AnyParams() Set { return Set{s.o.with("project_out_all_params")} }

// Unbound returns s without the constraints that involve its first count coordinates. The set must be
// in one space, and not empty.
func (s Set) Unbound(count int) Set {
	return Set{s.o.as("set").with("drop_constraints_involving_dims", dimOut, 0, count).as("union_set")}
}

// Bound is the least or greatest value of a coordinate, if it has one.
type Bound struct {
	Value  int64
	Finite bool
}

// Bounds returns the range of one coordinate over all values of the parameters. The set must be
// in one space, and not empty.
func (s Set) Bounds(coordinate int) (least, greatest Bound) {
	set := s.o.as("set")
	least.Value, least.Finite = set.to("val", "dim_min_val", coordinate).number()
	greatest.Value, greatest.Finite = set.to("val", "dim_max_val", coordinate).number()
	return least, greatest
}

// IsBounded reports whether s is finite for all values of the parameters.
func (s Set) IsBounded() bool {
	for _, set := range s.o.list("set", "get_set_list") {
		if !set.is("is_bounded") {
			return false
		}
	}
	return true
}

// Sample returns the coordinates of some element of s, or false if there is none.
func (s Set) Sample() ([]int64, bool) {
	point := s.o.to("point", "sample_point")
	if point.is("is_void") {
		return nil, false
	}
	return coordinatesOf(point), true
}

func coordinatesOf(point object) []int64 {
	coordinates := make([]int64, point.get("space", "get_space").count("dim", dimOut))
	for i := range coordinates {
		coordinates[i] = point.get("val", "get_coordinate_val", dimOut, i).mustNumber()
	}
	return coordinates
}

// Params is a set of values of the parameters, such as [n] -> { : n > 0 }.
type Params struct{ o object }

// Params reads a set of values of the parameters that the program itself wrote.
func (c *Context) Params(text string) Params { return Params{c.mustRead("set", text)} }

func (p Params) String() string { return p.o.text() }

// Intersect returns the values in both sets.
func (p Params) Intersect(q Params) Params { return Params{p.o.with("intersect", q.o)} }

// Union returns the values in either set.
func (p Params) Union(q Params) Params { return Params{p.o.with("union", q.o).with("coalesce")} }

// Subtract returns the values of p that are not in q.
func (p Params) Subtract(q Params) Params { return Params{p.o.with("subtract", q.o).with("coalesce")} }

// Hull returns a convex superset of p, without existential variables.
func (p Params) Hull() Params {
	return Params{p.o.with("remove_divs").to("basic_set", "simple_hull").as("set")}
}

// Gist returns a simpler set that equals p within known.
func (p Params) Gist(known Params) Params { return Params{p.o.with("gist", known.o)} }

// IsEmpty reports whether p holds no values.
func (p Params) IsEmpty() bool { return p.o.is("is_empty") }

// IsSubset reports whether q contains p.
func (p Params) IsSubset(q Params) bool { return p.o.is("is_subset", kept(q.o)) }
