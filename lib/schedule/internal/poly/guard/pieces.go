package guard

import (
	"slices"

	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/codegen"
)

// Pieces returns the parts of a schedule that differ from the source.
func Pieces(s *poly.Schedule) []*poly.Schedule {
	same := len(s.When) == 0 && slices.EqualFunc(s.Nests, s.Scop.Original().Nests, func(a, b poly.Nest) bool {
		return a.Stmt == b.Stmt && a.Domain == b.Domain && a.Shared == b.Shared && a.Overlap == nil && a.Packs == nil &&
			slices.EqualFunc(a.Loops, b.Loops, func(x, y poly.Loop) bool { return x.Value.Equal(y.Value) && !x.Concurrent() && x.Unrolled == 0 })
	})
	if same {
		return nil
	}
	return []*poly.Schedule{s}
}

// Generate returns the rewrite for one of the [Pieces] of a schedule.
func Generate(piece *poly.Schedule) (poly.Rewrite, error) {
	stmts, err := codegen.Generate(piece)
	if err != nil {
		return poly.Rewrite{}, err
	}
	return Around(piece.Scop, piece.Scop.Stmts, poly.Code{Stmts: stmts})
}
