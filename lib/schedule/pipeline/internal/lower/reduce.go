package lower

import (
	"fmt"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
)

// reduce gives a concurrent loop over an RDom its OpenMP reduction, and returns what to call once its
// body is made. The element is kept in a variable, unless the loop scatters as a histogram does; then
// each thread has a copy of the whole buffer.
func (n *nesting) reduce(made *loop) (done func()) {
	def, buffer := n.stage.Def, n.Buffers[n.stage.Func]
	clause := func(item string) string { return fmt.Sprintf("reduction(%s:%s)", def.Fold(), item) }
	switch {
	case def.Scatters():
		if buffer.Bytes() > stackBytes {
			diag.Raise(made.Pos.Errorf("each thread would need its own copy of %s, which takes more than %d KiB", def.Func.Name, stackBytes>>10).
				WithHint("  try: leaving %s serial", made.Name))
		}
		sections := buffer.Var.Name
		for _, extent := range outermostFirst(buffer, buffer.Extents) {
			sections += fmt.Sprintf("[:%d]", extent)
		}
		made.reduction = clause(sections)
		return func() {}
	case n.partials[def] != nil:
		made.reduction = clause(n.partials[def].Name)
		return func() {}
	}
	vars, _ := n.resolve()
	s := n.newStatement(def, nil)
	element := s.element(def.Pos, def.Func, s.all(def.Args, s.points(vars)))
	place := element.build(s.renderAll(element.args))
	partial := &ir.Var{Pos: position(def.Pos), Name: fmt.Sprint(buffer.Var.Name, "_partial", made.v.ID), Type: def.Func.Type}
	made.reduction = clause(partial.Name)
	made.before, made.after = append(s.stmts, ir.Declare(partial, place)), []ir.Stmt{ir.Set(place, ir.NewRef(partial))}
	n.partials[def] = partial
	return func() { delete(n.partials, def) }
}
