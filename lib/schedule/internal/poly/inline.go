package poly

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly/plain"
)

// Definition returns the statement `x = value` that gives a private scalar its only value, if the
// value could be computed afresh wherever x is read. Otherwise it returns nil.
func (s *Scop) Definition(scalar *Array) *Stmt {
	var def *Stmt
	for _, stmt := range s.Stmts {
		if stmt.writes(scalar) {
			if def != nil {
				return nil
			}
			def = stmt
		}
	}
	if def == nil || def.Opaque != nil || scalar.Private == 0 || scalar.Home != nil || scalar.Private != len(def.Counters) || !scalar.Var.Type.IsNumber() {
		return nil
	}
	assign, _ := def.Body.(*ir.Do).X.(*ir.Assign)
	if assign == nil || assign.Op != ir.NoOp || !ir.IsRefTo(assign.Target, scalar.Var) || ir.HasEffects(assign.Value) {
		return nil
	}
	for i, stmt := range s.Stmts {
		if stmt == def {
			continue
		}
		inside := CommonDepth(def, stmt) == len(def.Counters)
		if inside && slices.ContainsFunc(def.Accesses, func(read *Access) bool { return !read.Write && stmt.writes(read.Array) }) {
			return nil
		}
		if stmt.Uses(scalar) {
			defined := s.Map("%s -> %s", stmt.Tuple(), def.Tuple()).To(def.Domain).Domain()
			if !inside || i < slices.Index(s.Stmts, def) || !stmt.Domain.IsSubset(defined) {
				return nil
			}
		}
	}
	return def
}

func (s *Stmt) writes(array *Array) bool {
	return slices.ContainsFunc(s.Accesses, func(a *Access) bool { return a.Write && a.Array == array })
}

// Inlined returns the Scop in which a scalar's [Scop.Definition] stands in place of each read of it.
func (s *Scop) Inlined(scalar *Array) *Scop {
	def, inlined := s.Definition(scalar), *s
	inlined.Stmts, inlined.dependences, inlined.between, inlined.pairs = nil, nil, nil, nil
	inlined.Arrays = slices.DeleteFunc(slices.Clone(s.Arrays), func(a *Array) bool { return a == scalar })
	for _, stmt := range s.Stmts {
		switch {
		case stmt == def:
		case stmt.Uses(scalar):
			inlined.Stmts = append(inlined.Stmts, s.withDefinition(stmt, def, scalar))
		default:
			inlined.Stmts = append(inlined.Stmts, stmt)
		}
	}
	return &inlined
}

func (s *Scop) withDefinition(stmt, def *Stmt, scalar *Array) *Stmt {
	reader := *stmt
	reader.Body = ir.Substitute(map[*ir.Var]ir.Expr{scalar.Var: plain.SpelledOut(def.Body.(*ir.Do).X.(*ir.Assign).Value)}).OnStmt(stmt.Body)
	reader.Body, reader.Accesses = ir.Verified(reader.Body), nil
	toDefinition := s.Map("%s -> %s", stmt.Tuple(), def.Tuple()).From(stmt.Domain)
	for _, read := range def.Accesses[:len(def.Accesses)-1] {
		moved := *read
		moved.Relation = toDefinition.Then(read.Relation)
		reader.Accesses = append(reader.Accesses, &moved)
	}
	for _, access := range stmt.Accesses {
		if access.Array != scalar {
			reader.Accesses = append(reader.Accesses, access)
		}
	}
	return &reader
}
