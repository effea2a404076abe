package plain

import (
	"regexp"
	"slices"

	"loopbook/internal/ir"
)

// loopPragma matches the pragmas that a loop's Marks hold, and those that only advise the compiler.
var loopPragma = regexp.MustCompile(`^(omp (parallel for|simd)|(GCC )?(unroll|ivdep|novector)|nounroll|clang loop|vector|(end)?scop)\b`)

// ForeignPragma returns a pragma on s or inside it that the tree does not hold, and that new code would lose.
func ForeignPragma(unit *ir.Unit, s ir.Stmt) *ir.Pragma {
	extent := unit.Extents[s]
	i := slices.IndexFunc(unit.Pragmas, func(p ir.Pragma) bool {
		inside := p.Extent.File == extent.File && extent.Start <= p.Extent.Start && p.Extent.End <= extent.End && extent.End > 0
		return !loopPragma.MatchString(p.Text) && (inside || p.Before != nil && PathTo(s, p.Before) != nil)
	})
	if i < 0 {
		return nil
	}
	return &unit.Pragmas[i]
}

// PragmasOn returns the pragmas that stand directly before s.
func PragmasOn(unit *ir.Unit, s ir.Stmt) []ir.Pragma {
	return slices.DeleteFunc(slices.Clone(unit.Pragmas), func(p ir.Pragma) bool { return p.Before != s })
}
