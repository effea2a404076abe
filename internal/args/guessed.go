package args

import "loopbook/internal/ir"

// Guessed names the inputs that decide branches and were not given.
func (values Values) Guessed() (names []string) {
	for _, v := range values {
		if v.object == nil || !v.object.input {
			continue
		}
		v.object.root.eachLeaf(func(p *part) {
			if !p.given && p.use&inBranches != 0 && p.t.Kind != ir.PointerKind {
				names = append(names, p.name)
			}
		})
	}
	return names
}
