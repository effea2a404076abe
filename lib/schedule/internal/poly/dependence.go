package poly

import (
	"cmp"
	"slices"

	"loopbook/internal/ir"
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
		if slices.ContainsFunc(stmt.Accesses, func(a *Access) bool { return a.Array == d.Array && !a.Exact && (involved || a.Write) }) {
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
		for kind, question := range s.questions(array) {
			relation, _ := order.Flow(question)
			s.dependences = append(s.dependences, s.byStatements(relation, Kind(kind), array)...)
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

// questions returns the dataflow problem of each Kind for an array, or none if it is never written.
func (s *Scop) questions(array *Array) []isl.Accesses {
	none := s.Map("")
	reads, must, may := none, none, none
	for _, stmt := range s.Stmts {
		for _, access := range stmt.Accesses {
			switch {
			case access.Array != array:
			case !access.Write:
				reads = reads.Union(access.Relation)
			case access.Exact:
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
	if i := slices.IndexFunc(s.Stmts, func(stmt *Stmt) bool { return stmt.Name == name }); i >= 0 {
		return s.Stmts[i]
	}
	return nil
}

// privatize gives a scalar that was declared outside the loops a copy for each iteration, wherever
// no value passes through it from one iteration to the next. Without this, one `double sum` at the
// top of a function would chain all iterations together.
func (s *Scop) privatize() {
	for _, array := range slices.Clone(s.Arrays) {
		v := array.Var
		if array.Private > 0 || !v.Type.IsNumber() || liveAfter(s.Func, s.Source[len(s.Source)-1], v) {
			continue
		}
		questions := s.questions(array)
		if questions == nil {
			continue
		}
		relation, unreached := s.Original().ISL().Flow(questions[Flow])
		flows := s.byStatements(relation, Flow, array)
		for _, web := range s.webs(array, flows) {
			readsOldValue := slices.ContainsFunc(web, func(stmt *Stmt) bool { return !unreached.From(stmt.Domain).IsEmpty() })
			if depth := s.privateDepth(web, flows); depth > 0 && !readsOldValue {
				s.moveAccesses(web, array, s.addArray(v, depth))
			}
		}
	}
}

// webs groups the statements that use a scalar by the values that they pass to one another.
func (s *Scop) webs(array *Array, flows []*Dependence) [][]*Stmt {
	var webs [][]*Stmt
	for _, stmt := range s.Stmts {
		if stmt.Uses(array) {
			webs = append(webs, []*Stmt{stmt})
		}
	}
	webOf := func(stmt *Stmt) int {
		return slices.IndexFunc(webs, func(web []*Stmt) bool { return slices.Contains(web, stmt) })
	}
	for _, flow := range flows {
		if a, b := webOf(flow.Source), webOf(flow.Target); a != b {
			webs[min(a, b)] = slices.Concat(webs[a], webs[b])
			webs = slices.Delete(webs, max(a, b), max(a, b)+1)
		}
	}
	return webs
}

// Uses reports whether the statement accesses array.
func (s *Stmt) Uses(array *Array) bool {
	return slices.ContainsFunc(s.Accesses, func(a *Access) bool { return a.Array == array })
}

// privateDepth returns how many loops are around the whole web and carry none of its values.
func (s *Scop) privateDepth(web []*Stmt, flows []*Dependence) int {
	depth := len(web[0].Counters)
	for _, stmt := range web {
		depth = min(depth, CommonDepth(web[0], stmt))
	}
	for _, flow := range flows {
		if !slices.Contains(web, flow.Source) {
			continue
		}
		for level := 0; level < depth; level++ {
			counter := Name(flow.Source.Counters[level].Name)
			if !flow.Relation.Intersect(s.Compare(flow.Source, counter, "!=", flow.Target, counter)).IsEmpty() {
				depth = level
			}
		}
	}
	return depth
}

func (s *Scop) moveAccesses(web []*Stmt, from, to *Array) {
	for _, stmt := range web {
		copies := s.Map("%s -> %s", stmt.Tuple(), Tuple(to.Name, Names(stmt.CounterNames()[:to.Private])))
		for _, access := range stmt.Accesses {
			if access.Array == from {
				access.Array, access.Relation = to, copies.From(access.Relation.Domain())
			}
		}
	}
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

// Reduction returns the element that the statement accumulates into with +, *, min or max, or nil.
func (s *Stmt) Reduction() *Access {
	do, ok := s.Body.(*ir.Do)
	if !ok {
		return nil
	}
	assign, ok := do.X.(*ir.Assign)
	if !ok || !accumulates(assign) {
		return nil
	}
	target := s.Accesses[len(s.Accesses)-1]
	uses := 0
	for _, access := range s.Accesses {
		if access.Write && access != target {
			return nil
		}
		if ir.Equal(access.Place, target.Place) {
			uses++
		}
	}
	if uses != 2 {
		return nil
	}
	return target
}

func accumulates(assign *ir.Assign) bool {
	isTarget := func(e ir.Expr) bool { return ir.Equal(e, assign.Target) }
	switch value := assign.Value.(type) {
	case *ir.Binary:
		if assign.Op == ir.NoOp {
			commutes := value.Op == ir.Add || value.Op == ir.Mul
			return isTarget(value.X) && (commutes || value.Op == ir.Sub) || isTarget(value.Y) && commutes
		}
	case *ir.Call:
		if assign.Op == ir.NoOp {
			return (value.Name == "fmin" || value.Name == "fmax") && slices.ContainsFunc(value.Args, isTarget)
		}
	}
	return assign.Op == ir.Add || assign.Op == ir.Sub || assign.Op == ir.Mul
}
