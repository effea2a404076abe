package guard

import (
	"cmp"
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

// Generate returns the rewrite for one of the [Pieces] of a schedule. Each version has its own tests and buffers.
func Generate(piece *poly.Schedule) (poly.Rewrite, error) {
	marked, clauses, err := withAuthorsMarks(piece)
	if err != nil {
		return poly.Rewrite{}, err
	}
	stmts, versions := poly.Stmts(piece.Nests), []*poly.Schedule{marked}
	for _, other := range marked.Others {
		if other = other.Only(stmts); !keepsSource(other) && len(versions[len(versions)-1].Conditions()) > 0 {
			versions = append(versions, other)
		}
	}
	var next *poly.Rewrite
	for _, version := range slices.Backward(versions) {
		code, err := codegen.Generate(version)
		if err != nil {
			return poly.Rewrite{}, err
		}
		code.Stmts = withClauses(code.Stmts, clauses)
		rewrite, err := Around(piece.Scop, stmts, code)
		if err != nil {
			return poly.Rewrite{}, err
		}
		if rewrite.OnlyThreads = onlyAddsThreads(version); next != nil && rewrite.Test != nil {
			if rewrite.Next = next; next.Bare != nil || rewrite.Bare != nil {
				rewrite.Bare = new(*cmp.Or(rewrite.Bare, &rewrite))
				rewrite.Bare.Next = cmp.Or(next.Bare, next)
			}
		}
		next = &rewrite
	}
	return *next, nil
}

// Accepts reports whether some whole nests of a schedule are worth generating as far as this package
// can tell: their author's pragmas survive, and their test for overlap is cheap.
func Accepts(s *poly.Schedule) bool {
	_, _, err := withAuthorsMarks(s)
	return err == nil && IsCheap(s.Scop, poly.Stmts(s.Nests))
}
