package poly

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
)

// A scratch array that the caller passes, or that later code may read, can be private too:
//
//	for (i...) {                            for (i...) {
//	  for (k...) tmp[k] = f(i, k);            for (k...) copy[i][k] = f(i, k);
//	  for (k...) out[i][k] = tmp[k];   =>     for (k...) out[i][k] = copy[i][k];
//	}                                         if (i is the last) for (k...) tmp[k] = copy[i][k];
//	                                        }
//
// The last line is no statement of the model. A back end adds it, from [Scop.LastWrites].

// privatizeScratch makes copies of a variable whose size varies or whose last values may be read, if
// each iteration sets all that it reads, and some loop is then free of dependences.
func (s *Scop) privatizeScratch(array *Array, carriers map[carrier]bool) {
	users := slices.DeleteFunc(slices.Clone(s.Stmts), func(stmt *Stmt) bool { return !stmt.Uses(array) })
	if array.Jagged || len(users) < 2 || !s.hasKnownRows(array.Var) || slices.ContainsFunc(users, func(stmt *Stmt) bool { return sweptDepth(stmt, array) == 0 }) {
		return
	}
	questions := s.questions(array, "")
	if questions == nil {
		return
	}
	flow := questions[Flow]
	flow.Sinks = flow.Sinks.Union(flow.May) // a write that may not happen leaves the value before it
	relation, unreached := s.Original().ISL().Flow(flow)
	stale := unreached.Domain().Params() // the sizes at which it reads what it has not set
	if s.rulesOut(stale, flow.Sinks.Domain().Params(), defaultFairSize) {
		return
	}
	assumed := s.Assumed.Subtract(stale)
	relation = relation.Given(assumed)
	flows, dead := s.byStatements(relation, Flow, array), s.isLocalToRegion(array.Var)
	webs, helps := s.webs(array, flows), false
	depths := make([]int, len(webs))
	for i, web := range webs {
		depths[i] = s.privateDepth(web, flows)
		for _, stmt := range web {
			depths[i] = min(depths[i], sweptDepth(stmt, array))
		}
		// Under a private clause the variable keeps its old value, but only if OpenMP is on.
		if depths[i] == 0 || !dead && slices.ContainsFunc(web[0].Counters[:depths[i]], func(c *Counter) bool { return c.Marks.Parallel || c.Marks.Vectorize }) {
			return
		}
	}
	for i, web := range webs {
		helps = helps || len(web) > 1 && slices.ContainsFunc(web[0].Counters[:depths[i]], func(c *Counter) bool { return s.isFreeWithout(array, c, carriers) })
	}
	if !helps || array.Var.Type.IsIndexable() && !s.reachOf(array).Given(assumed).IsSubset(s.Set("[_e] : _e >= 0")) {
		return
	}
	s.Assumed = assumed
	for i, web := range webs {
		copies := s.addArray(array.Var, depths[i])
		if s.moveAccesses(web, array, copies); !dead {
			copies.Home = array
		}
		if array.Var.Type.IsIndexable() {
			copies.Reach = new(s.reachOf(copies))
		}
	}
}

// hasKnownRows reports whether new code can declare what v points to.
func (s *Scop) hasKnownRows(v *ir.Var) bool {
	extents, element := v.Type.Dims()
	if !v.Type.IsIndexable() {
		return v.Type.IsNumber()
	}
	return element.IsNumber() && s.Unit.Assumed == "" && !slices.ContainsFunc(extents[1:], func(e ir.Expr) bool { return e == nil || !s.IsCurrent(e) })
}

// sweptDepth returns how many outer loops take a statement over the same elements of an array each
// time. It is 0 unless the elements are known, and the statement writes at most one.
func sweptDepth(stmt *Stmt, array *Array) int {
	depth, writes := len(stmt.Counters), 0
	for _, access := range stmt.Accesses {
		if access.Array != array {
			continue
		} else if access.Write {
			writes++
		}
		if access.Subscripts == nil || writes > 1 {
			return 0
		}
		for level, c := range stmt.Counters[:depth] {
			if slices.ContainsFunc(access.Subscripts, func(a Aff) bool { return a.Uses(c.Name) }) {
				depth = min(depth, level)
			}
		}
	}
	return depth
}

// isFreeWithout reports whether each iteration of a loop has results of its own, and but for sums
// depends on the others only through one array. A loop over time does not, and one that repeats a
// benchmark has no results of its own.
func (s *Scop) isFreeWithout(array *Array, loop *Counter, carriers map[carrier]bool) bool {
	if !slices.ContainsFunc(s.Stmts, func(stmt *Stmt) bool {
		return slices.Contains(stmt.Counters, loop) && slices.ContainsFunc(stmt.Accesses, func(a *Access) bool {
			return a.Write && a.Array.Private == 0 && slices.ContainsFunc(a.Element, func(e Aff) bool { return e.Uses(loop.Name) })
		})
	}) {
		return false
	}
	return !slices.ContainsFunc(s.Arrays, func(other *Array) bool {
		key := carrier{other, loop}
		if _, known := carriers[key]; !known && other != array {
			carriers[key] = s.carriesValues(key)
		}
		return other != array && carriers[key]
	})
}

// carrier is an array through which a loop may pass values from one iteration to another.
type carrier struct {
	array *Array
	loop  *Counter
}

func (s *Scop) carriesValues(c carrier) bool {
	if !slices.ContainsFunc(s.Stmts, func(stmt *Stmt) bool {
		return stmt.writes(c.array) && slices.Contains(stmt.Counters[c.array.Private:], c.loop)
	}) {
		return false
	}
	return slices.ContainsFunc(s.fields(c.array), func(field string) bool {
		questions := s.questions(c.array, field)
		if questions == nil {
			return false
		}
		relation, _ := s.Original().ISL().Flow(questions[Flow])
		return slices.ContainsFunc(s.byStatements(relation, Flow, c.array), func(d *Dependence) bool {
			level := slices.Index(d.Source.Counters, c.loop)
			if level < 0 || CommonDepth(d.Source, d.Target) <= level || d.Source == d.Target && d.Source.Reduction() != nil {
				return false
			}
			pairs := d.Relation
			for i, outer := range d.Source.Counters[:level+1] {
				pairs = pairs.Intersect(s.Compare(d.Source, Name(outer.Name), map[bool]string{false: "=", true: "!="}[i == level], d.Target, Name(outer.Name)))
			}
			return !pairs.IsEmpty()
		})
	})
}

// reachOf returns the values of the first subscript of an array, after those that pick a copy.
func (s *Scop) reachOf(array *Array) isl.Set {
	reach := s.Set("")
	for _, stmt := range s.Stmts {
		for _, access := range stmt.Accesses {
			if access.Array == array {
				all := Names(Fresh("e", array.Private+len(access.Indices)+len(array.Rows)))
				reach = reach.Union(access.Relation.Range().Apply(s.Map("%s -> [%s]", Tuple(array.Name, all), all[array.Private])))
			}
		}
	}
	return reach.Coalesce()
}

// declareScratch notes an array whose size varies, which a loop declares or allocates.
func (x *extractor) declareScratch(decl *ir.Decl, count ir.Expr, in scope) bool {
	t := x.translator(in)
	length, ok := t.single(count)
	if !x.host || len(in.counters) == 0 || !ok || !t.commit() || !x.hasKnownRows(decl.Var) {
		return false
	}
	x.declared[decl.Var] = len(in.counters)
	x.room[decl.Var] = x.points(in).Apply(x.Map("%s -> [_e] : 0 <= _e < %s", Tuple("", Names(counterNames(in.counters))), length))
	return true
}

// sizeScratch gives those arrays their Reach.
func (x *extractor) sizeScratch() {
	for _, array := range x.Arrays {
		if room, ok := x.room[array.Var]; ok && array.Rows == nil {
			array.Reach = &room
		} else if ok {
			array.Reach = new(x.reachOf(array))
		}
	}
}

// isLocalToRegion reports whether v is an array of the function's that only the region uses.
func (s *Scop) isLocalToRegion(v *ir.Var) bool {
	elsewhere := map[ir.Stmt][]ir.Stmt{}
	for _, stmt := range s.Source {
		elsewhere[stmt] = nil
	}
	return v.Type.Kind == ir.ArrayKind && !v.Param && v.Space == ir.Private && !ir.Uses(ir.Replaced(s.Func.Body, elsewhere), v)
}

// AtHome returns an access to an array that has a Home as the source makes it.
func (s *Scop) AtHome(a *Access) *Access {
	home, all := *a, Names(Fresh("e", a.Array.Private+len(a.Indices)+len(a.Array.Rows)))
	home.Array = a.Array.Home
	home.Relation = a.Relation.Then(s.Map("%s -> %s", Tuple(a.Array.Name, all), Tuple(home.Array.Name, all[a.Array.Private:])))
	return &home
}

// LastWrites returns those instances of some statements that are the last of them to set an element
// of home. When the iteration of such an instance is over, its copy holds what the source leaves there.
func (s *Scop) LastWrites(home *Array, stmts []*Stmt) isl.Set {
	none, writes := s.Map(""), s.Map("")
	for _, stmt := range stmts {
		for _, access := range stmt.Accesses {
			if access.Array.Home == home && access.Write && access.Exact {
				writes = writes.Union(s.AtHome(access).Relation)
			}
		}
	}
	overwritten, _ := s.Original().ISL().Flow(isl.Accesses{Sinks: writes, Must: writes, May: none, Kills: none})
	return writes.Domain().Subtract(overwritten.Domain()).Coalesce()
}
