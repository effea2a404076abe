package guard

import (
	"slices"

	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/codegen"
)

// Pieces cuts a schedule wherever that also cuts its source in two, and returns the pieces whose order
// or marks differ from the source's. The rest of the region keeps its text.
func Pieces(s *poly.Schedule) []*poly.Schedule {
	var pieces []*poly.Schedule
	start, reached := 0, -1
	for i, nest := range s.Nests {
		reached = max(reached, nest.Stmt.Origin)
		rest := s.Nests[i+1:]
		if len(rest) > 0 && (rest[0].Shared > 0 || slices.ContainsFunc(rest, func(n poly.Nest) bool { return n.Stmt.Origin <= reached })) {
			continue
		}
		piece := s.Only(poly.Stmts(s.Nests[start : i+1]))
		if start = i + 1; !everyVersion(piece, keepsSource) {
			pieces = append(pieces, piece)
		}
	}
	return pieces
}

func everyVersion(piece *poly.Schedule, holds func(*poly.Schedule) bool) bool {
	stmts := poly.Stmts(piece.Nests)
	return holds(piece) && !slices.ContainsFunc(piece.Others, func(other *poly.Schedule) bool { return !holds(other.Only(stmts)) })
}

func keepsSource(s *poly.Schedule) bool {
	return s.SameOrder(s.Scop.Original().Only(poly.Stmts(s.Nests)))
}

func onlyAddsThreads(s *poly.Schedule) bool {
	s = s.Clone()
	for _, nest := range s.Nests {
		for i := range nest.Loops {
			nest.Loops[i].Parallel, nest.Loops[i].Joined = false, false
		}
	}
	return keepsSource(s)
}

// Generate returns the rewrite for one of the [Pieces] of a schedule.
func Generate(piece *poly.Schedule) (poly.Rewrite, error) {
	marked, clauses, err := withAuthorsMarks(piece)
	if err != nil {
		return poly.Rewrite{}, err
	}
	code, err := codegen.Generate(marked)
	if err != nil {
		return poly.Rewrite{}, err
	}
	code.Stmts = withClauses(code.Stmts, clauses)
	rewrite, err := Around(piece.Scop, poly.Stmts(piece.Nests), code)
	rewrite.OnlyThreads = everyVersion(piece, onlyAddsThreads)
	return rewrite, err
}

// Accepts reports whether some whole nests of a schedule are worth generating as far as this package
// can tell: their author's pragmas survive, and their test for overlap is cheap.
func Accepts(s *poly.Schedule) bool {
	_, _, err := withAuthorsMarks(s)
	return err == nil && IsCheap(s.Scop, poly.Stmts(s.Nests))
}
