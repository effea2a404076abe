package splice

import (
	"strings"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
)

// File is [Edits] for changes that give a whole new function.
func File(unit *ir.Unit, change func(*ir.Func) (Change, error)) ([]Edit, []string, error) {
	return Edits(unit, Request{Change: func(f *ir.Func) (Change, error) {
		whole, err := change(f)
		if err != nil {
			return whole, err
		}
		old, changed := poly.Pragmas(f), poly.Pragmas(whole.Func)
		if len(old) == 0 {
			old, changed = []*ir.Block{f.Body}, []*ir.Block{whole.Func.Body}
		}
		result := Change{Verb: "Mapped", Outcome: strings.Join(whole.Notes, "; ")}
		for i, block := range old {
			if ir.Text(block) != ir.Text(changed[i]) {
				result.Rewrites, result.Outcome = append(result.Rewrites, poly.Rewrite{Source: block.Stmts, Then: changed[i].Stmts}), "is mapped"
			}
		}
		return result, nil
	}})
}
