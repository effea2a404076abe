package guard

import (
	"slices"
	"strings"
	"unicode"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/poly"
)

// withAuthorsMarks returns a piece in which every statement that the author put on threads or in
// vector lanes still runs so, and the clauses of the author that the parallel loops must carry.
func withAuthorsMarks(piece *poly.Schedule) (*poly.Schedule, []poly.Clause, error) {
	var clauses []poly.Clause
	stmts := poly.Stmts(piece.Nests)
	marked, err := withMarks(piece)
	if err != nil {
		return nil, nil, err
	}
	for i, other := range marked.Others {
		if marked.Others[i], err = withMarks(other.Only(stmts)); err != nil {
			return nil, nil, err
		}
	}
	for _, stmt := range stmts {
		for _, c := range stmt.Counters {
			for _, clause := range poly.Clauses(c.Marks.Clauses) {
				if !c.Marks.Parallel || !slices.Contains(carriedClauses, clause.Name) || slices.Contains(clauses, clause) {
					continue
				}
				if mentionsInner(piece.Scop, clause) || slices.ContainsFunc(clauses, func(known poly.Clause) bool { return known.Name == clause.Name }) {
					return nil, nil, piece.Scop.Errorf(c.Pos, "the clause %s of this loop has no place in the new order", clause).WithHint(dropHint)
				}
				clauses = append(clauses, clause)
			}
		}
	}
	return marked, clauses, nil
}

// carriedClauses say how to use threads. The others say who owns a variable, which new code decides afresh.
var carriedClauses = []string{"if", "num_threads", "proc_bind", "schedule"}

const dropHint = "Remove it from the source if it is not wanted."

// mentionsInner reports whether a clause uses a name that the region declares or changes.
func mentionsInner(scop *poly.Scop, clause poly.Clause) bool {
	words := strings.FieldsFunc(clause.Arguments, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return ir.Contains(ir.NewBlock(scop.Source...), func(n ir.Node) bool {
		switch n := n.(type) {
		case *ir.Decl:
			return slices.Contains(words, n.Var.Name)
		case *ir.Assign:
			return ir.Is[*ir.Ref](n.Target) && slices.Contains(words, ir.Root(n.Target).Name)
		}
		return false
	})
}

func withMarks(s *poly.Schedule) (*poly.Schedule, error) {
	s = s.Clone()
	for i := range s.Nests {
		for _, c := range s.Nests[i].Stmt.Counters {
			var ok bool
			if s, ok = keepThreads(s, i, c.Marks.Parallel); !ok {
				return nil, s.Scop.Errorf(c.Pos, "this loop's omp parallel for would be lost: no loop of the new order is provably parallel").WithHint(dropHint)
			}
			if s, ok = keepLanes(s, i, c.Marks.Vectorize); !ok {
				return nil, s.Scop.Errorf(c.Pos, "this loop's omp simd would be lost: the innermost loop of the new order cannot be vectorised").WithHint(dropHint)
			}
		}
	}
	return s, nil
}

// keepThreads marks the outermost loop of a nest that can be parallel, if it is wanted and none is.
func keepThreads(s *poly.Schedule, nest int, wanted bool) (*poly.Schedule, bool) {
	loops := s.Nests[nest].Loops
	if !wanted || slices.ContainsFunc(loops, func(l poly.Loop) bool { return l.Parallel }) {
		return s, true
	}
	for depth, loop := range loops {
		if loop.Unrolled > 0 || depth > 0 && loops[depth-1].Vector {
			break
		}
		if marked, ok := withMark(s, nest, depth, func(l *poly.Loop) { l.Parallel = true }); ok {
			return marked, true
		}
	}
	return s, false
}

// keepLanes marks the innermost loop of a nest as a vector loop, if that is wanted and none is.
func keepLanes(s *poly.Schedule, nest int, wanted bool) (*poly.Schedule, bool) {
	loops := s.Nests[nest].Loops
	if !wanted || s.Nests[nest].Block != nil || slices.ContainsFunc(loops, func(l poly.Loop) bool { return l.Vector || l.Independent || l.Partial > 0 }) {
		return s, true
	}
	depth := len(loops) - 1
	for depth > 0 && loops[depth].Unrolled > 0 {
		depth--
	}
	span := s.Around(nest, depth+1)
	if slices.ContainsFunc(s.Nests[span.Start:span.End], func(n poly.Nest) bool {
		return slices.ContainsFunc(n.Loops[depth+1:], func(l poly.Loop) bool { return l.Parallel })
	}) {
		return s, false
	}
	return withMark(s, nest, depth, func(l *poly.Loop) { l.Vector = true })
}

func withMark(s *poly.Schedule, nest, depth int, mark func(*poly.Loop)) (*poly.Schedule, bool) {
	marked := s.Clone()
	mark(&marked.Nests[nest].Loops[depth])
	if marked.Unify(); marked.Check() != nil {
		return s, false
	}
	return marked, true
}

// withClauses adds the author's clauses to the parallel loops of new code.
func withClauses(code []ir.Stmt, authors []poly.Clause) []ir.Stmt {
	if len(authors) == 0 {
		return code
	}
	return ir.Rewriter{Stmt: func(s ir.Stmt) ir.Stmt {
		loop, ok := s.(*ir.Loop)
		if !ok || !loop.Parallel {
			return s
		}
		clauses := poly.Clauses(loop.Clauses)
		for _, clause := range authors {
			switch i := slices.IndexFunc(clauses, func(own poly.Clause) bool { return own.Name == clause.Name }); {
			case i < 0:
				clauses = append(clauses, clause)
			case clause.Name == "if":
				clauses[i].Arguments = "(" + condition(clauses[i]) + ") && (" + condition(clause) + ")"
			default:
				clauses[i] = clause
			}
		}
		texts := lists.Map(clauses, poly.Clause.String)
		loop.Clauses = strings.Join(texts, " ")
		return loop
	}}.OnBlock(ir.NewBlock(code...)).Stmts
}

// condition returns the test of an if clause, without the directive that it may name.
func condition(clause poly.Clause) string {
	if directive, test, ok := strings.Cut(clause.Arguments, ":"); ok && strings.TrimSpace(directive) == "parallel" {
		return strings.TrimSpace(test)
	}
	return clause.Arguments
}
