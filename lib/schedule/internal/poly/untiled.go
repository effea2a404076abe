package poly

import (
	"slices"

	"loopbook/internal/diag"
)

// checkUntiled requires that the order in which the source runs its tiles keeps the dependences of
// the loops without them, whatever the size of a tile. The two then mean the same.
func (s *Scop) checkUntiled() *diag.Error {
	wasTiled := func(c *Counter) bool { return slices.Contains(slices.Concat(s.Form.Untiled...), c.Var) }
	refusal := s.Errorf(s.Source[0].Position(), "the size of these tiles is only known at run time, and the result may depend on it")
	for _, stmt := range s.Stmts {
		if stmt.Opaque != nil || slices.ContainsFunc(stmt.Accesses, func(a *Access) bool { // in the source, tiles share one copy
			return a.Array.Home != nil || a.Array.Private > 0 && slices.ContainsFunc(stmt.Counters[a.Array.Private:], wasTiled)
		}) {
			return refusal
		}
	}
	for _, d := range s.Dependences() {
		for _, group := range s.Form.Untiled {
			in := func(c *Counter) bool { return slices.Contains(group, c.Var) }
			from, to := slices.IndexFunc(d.Source.Counters, in), slices.IndexFunc(d.Target.Counters, in)
			if from < 0 || to < 0 {
				continue
			}
			backward := s.Compare(d.Source, Name(d.Source.Counters[from].Name), ">", d.Target, Name(d.Target.Counters[to].Name))
			if !d.Relation.Intersect(backward).Given(s.Assumed).IsEmpty() {
				return refusal
			}
		}
	}
	return nil
}
