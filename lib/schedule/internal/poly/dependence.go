package poly

import (
	"cmp"
	"slices"

	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/isl"
)

// Kind is the kind of a dependence.
type Kind int

// The kinds.
const (
	Flow   Kind = iota // a write, then a read of that value
	Anti               // a read, then the next write
	Output             // a write, then the next write
)

func (k Kind) String() string { return [...]string{"flow", "anti", "output"}[k] }

// Dependence holds the pairs of instances of two statements that must stay in order because of one array.
type Dependence struct {
	Kind           Kind
	Array          *Array
	Source, Target *Stmt
	Relation       isl.Map
}

// Exact reports whether every pair of d is real, and not there only for safety.
func (d *Dependence) Exact(s *Scop) bool {
	for _, stmt := range s.Stmts {
		involved := stmt == d.Source || stmt == d.Target
		if slices.ContainsFunc(stmt.Accesses, func(a *Access) bool { return a.Array == d.Array && !s.isExact(a) && (involved || a.Write) }) {
			return false
		}
	}
	return true
}

// Dependences returns the direct dependences: those not implied by a write in between.
func (s *Scop) Dependences() []*Dependence {
	if s.between != nil {
		return s.dependences
	}
	s.between = map[[2]*Stmt]isl.Map{}
	order := s.Original().ISL()
	for _, array := range s.Arrays {
		for _, field := range s.fields(array) {
			for kind, question := range s.questions(array, field) {
				relation, _ := order.Flow(question)
				s.dependences = append(s.dependences, s.byStatements(relation, Kind(kind), array)...)
			}
		}
	}
	position := func(stmt *Stmt) int { return slices.Index(s.Stmts, stmt) }
	slices.SortStableFunc(s.dependences, func(a, b *Dependence) int {
		return cmp.Or(position(a.Source)-position(b.Source), position(a.Target)-position(b.Target), int(a.Kind-b.Kind))
	})
	for _, d := range s.dependences {
		pair, all := [2]*Stmt{d.Source, d.Target}, d.Relation
		if earlier, ok := s.between[pair]; ok {
			all = all.Union(earlier).Coalesce()
		}
		s.between[pair] = all
	}
	return s.dependences
}

// Between returns all dependences from source to target as one relation, or false if there are none.
func (s *Scop) Between(source, target *Stmt) (isl.Map, bool) {
	s.Dependences()
	relation, ok := s.between[[2]*Stmt{source, target}]
	return relation, ok
}

// fields returns the fields of an array of structs that have dependences of their own. It is just ""
// unless every access is to one scalar field.
func (s *Scop) fields(array *Array) []string {
	var fields []string
	for _, stmt := range s.Stmts {
		for _, access := range stmt.Accesses {
			if access.Array == array && access.field == "" {
				return []string{""}
			} else if access.Array == array && !slices.Contains(fields, access.field) {
				fields = append(fields, access.field)
			}
		}
	}
	return fields
}

// isExact is Access.Exact for the part of an element that the dependences are about.
func (s *Scop) isExact(a *Access) bool {
	return a.Exact || a.field != "" && a.Bounded && a.certain && s.fields(a.Array)[0] != ""
}

// questions returns the dataflow problem of each Kind for a field of an array, or none if it is never written.
func (s *Scop) questions(array *Array, field string) []isl.Accesses {
	none := s.Map("")
	reads, must, may := none, none, none
	for _, stmt := range s.Stmts {
		for _, access := range stmt.Accesses {
			switch {
			case access.Array != array, field != "" && access.field != field:
			case !access.Write:
				reads = reads.Union(access.Relation)
			case s.isExact(access):
				must = must.Union(access.Relation)
			default:
				may = may.Union(access.Relation)
			}
		}
	}
	writes := must.Union(may)
	if writes.IsEmpty() {
		return nil
	}
	return []isl.Accesses{
		Flow:   {Sinks: reads, Must: must, May: may, Kills: none},
		Anti:   {Sinks: writes, Must: none, May: reads, Kills: must},
		Output: {Sinks: writes, Must: must, May: may, Kills: none},
	}
}

func (s *Scop) byStatements(relation isl.Map, kind Kind, array *Array) []*Dependence {
	var found []*Dependence
	for _, part := range relation.Parts() {
		found = append(found, &Dependence{kind, array, s.Stmt(part.Source), s.Stmt(part.Target), part.Coalesce()})
	}
	return found
}

// Stmt returns the statement called name, or nil.
func (s *Scop) Stmt(name string) *Stmt {
	return lists.Find(s.Stmts, func(stmt *Stmt) bool { return stmt.Name == name })
}

// Uses reports whether the statement accesses array.
func (s *Stmt) Uses(array *Array) bool {
	return slices.ContainsFunc(s.Accesses, func(a *Access) bool { return a.Array == array })
}

// Compare returns the pairs of instances of two statements for which x op y holds, where x is in the
// counters of the first and y in those of the second. The op is <, >, = or !=.
func (s *Scop) Compare(first *Stmt, x Aff, op string, second *Stmt, y Aff) isl.Map {
	left, right := s.Value(first, x), s.Value(second, y)
	switch op {
	case "<":
		return left.Below(right)
	case ">":
		return right.Below(left).Reverse()
	case "=":
		return left.Then(right.Reverse())
	default:
		return s.Compare(first, x, "<", second, y).Union(s.Compare(first, x, ">", second, y))
	}
}

// Value returns the map from a statement's instances to the value of an expression. It is cached,
// since isl takes longer to read a map than to use it.
func (s *Scop) Value(stmt *Stmt, value Aff) isl.Map {
	text := stmt.Tuple() + " -> [" + value.String() + "]"
	m, known := s.values[text]
	if !known {
		m = s.Map("%s", text)
		s.values[text] = m
	}
	return m
}

// Reduction returns the element that the statement accumulates into, or nil.
func (s *Stmt) Reduction() *Access { return s.sum() }
