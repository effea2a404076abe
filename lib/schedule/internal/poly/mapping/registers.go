package mapping

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// register is a private variable that stands, at each of a thread's points, for one element.
type register struct {
	v    *ir.Var  // once it is declared
	t    *ir.Type // at one point
	refs []*reference
	// local says that no value comes from another launch or goes to one, so it has no place in memory.
	local bool
}

// findRegisters keeps private variables in the thread, and each element that a grid point writes
// and comes back to, or if eager each that it writes.
func (k *kernel) findRegisters(eager bool) {
	all := k.references()
	for _, ref := range all {
		if ref.register != nil || !ref.Write || k.launch.totalOf(ref.Array) != nil {
			continue
		}
		uses := slices.DeleteFunc(slices.Clone(all), func(other *reference) bool { return !k.sameMemory(ref, other) })
		same := slices.DeleteFunc(slices.Clone(uses), func(other *reference) bool {
			return !other.fixed() || !slices.EqualFunc(other.subscripts, ref.subscripts, poly.Aff.Equal)
		})
		onePart := slices.ContainsFunc(k.launch.parts, func(part []sliced) bool {
			return !slices.ContainsFunc(uses, func(use *reference) bool {
				return !slices.ContainsFunc(part, func(s sliced) bool { return s.Stmt == use.stmt.Stmt })
			})
		})
		switch {
		case (onePart || len(same) == len(uses)) && k.staysIn(k.launch, ref.Array):
			k.addRegister(uses, true, "no value outlives the thread")
		case ref.fixed() && (eager || len(same) > 1 || ref.phase.loop != nil) && !slices.ContainsFunc(uses, func(other *reference) bool {
			return !slices.Contains(same, other) && slices.ContainsFunc(same, func(own *reference) bool {
				return ir.Equal(own.Place, other.Place) && own.stmt.Stmt == other.stmt.Stmt || !k.byPoint(own).Intersect(k.byPoint(other)).IsEmpty()
			})
		}):
			k.addRegister(same, false, "a thread comes back to one element, and stores it once")
		}
	}
}

// byPoint maps grid points to the elements that they reach through a reference.
func (k *kernel) byPoint(ref *reference) isl.Map {
	return k.valuesOf(ref.stmt.Stmt, ref.stmt.grid...).From(k.inLaunch(ref.stmt)).Reverse().Then(ref.Relation)
}

// staysIn reports whether each value of a private variable is made and used in one run of a launch.
func (r *region) staysIn(l *launch, array *poly.Array) bool {
	own := map[*poly.Stmt]sliced{}
	for _, s := range l.all() {
		own[s.Stmt] = s
	}
	if array.Private == 0 || l.totalOf(array) != nil || slices.ContainsFunc(r.Stmts, func(s *poly.Stmt) bool { return s.Uses(array) && own[s].Stmt == nil }) {
		return false
	}
	for _, d := range r.Dependences() {
		if d.Array != array || d.Kind != poly.Flow {
			continue
		}
		source, target := own[d.Source], own[d.Target]
		for depth := range source.host {
			if r.crosses(graph{{d.Source, d.Target}: d.Relation}, source, source.host[depth], "!=", target, target.host[depth]) {
				return false
			}
		}
	}
	return true
}

func (k *kernel) addRegister(refs []*reference, local bool, reason string) {
	reg := &register{t: refs[0].Array.Var.Type, refs: refs, local: local}
	if !local {
		reg.t = refs[0].Place.Type()
	}
	for _, ref := range refs {
		ref.register, ref.verdict = reg, reason
	}
	k.registers = append(k.registers, reg)
}

// dropRegister sends a register's references back to memory.
func (k *kernel) dropRegister(reg *register) {
	for _, ref := range reg.refs {
		ref.register, ref.verdict = nil, ""
	}
	k.registers = slices.DeleteFunc(k.registers, func(other *register) bool { return other == reg })
}

// inRegister returns the copy of a register that belongs to the current point.
func (k *kernel) inRegister(reg *register, in scope) ir.Expr { return k.copyAt(reg.v, everyAxis, in) }

func everyAxis(int) bool { return true }

// copies returns the type that holds a t for each of a thread's points along some axes.
func (k *kernel) copies(t *ir.Type, along func(axis int) bool) *ir.Type {
	for d, a := range k.axes {
		if a.each > 1 && along(d) {
			t = ir.ArrayOf(t, ir.NewInt(a.each))
		}
	}
	return t
}

// copyAt returns the current point's element of a variable whose type came from copies.
func (k *kernel) copyAt(v *ir.Var, along func(axis int) bool, in scope) ir.Expr {
	place := ir.NewRef(v)
	for d, a := range slices.Backward(k.axes) {
		if a.each > 1 && along(d) {
			place = ir.At(place, in.value(named(eachStem, d)))
		}
	}
	return place
}

// loadOperands reads from shared memory, once, each element that a row or a column of a thread's points uses.
func (k *kernel) loadOperands(p *phase, in scope) (code []ir.Stmt) {
	for _, ref := range p.references {
		ref.operand = nil
		t := ref.Place.Type()
		if ref.tile == nil || p.hasInner || k.copies(t, ref.moves).Size() == k.copies(t, everyAxis).Size() {
			continue
		}
		ref.operand = &ir.Var{Name: ref.Array.Var.Name + "_reg", Type: k.copies(t, ref.moves)}
		code = append(append(code, ir.Declare(ref.operand, nil)), k.eachAlong(ref.moves, in, func(in scope) []ir.Stmt {
			return []ir.Stmt{ir.Set(k.copyAt(ref.operand, ref.moves, in), ref.tile.element(ref, in))}
		})...)
	}
	return code
}

// pointsUsing returns the grid points that reach a register through some of its references.
func (k *kernel) pointsUsing(reg *register, through func(*poly.Access) bool) isl.Set {
	points := k.Set("")
	for _, ref := range reg.refs {
		if through(ref.Access) {
			points = points.Union(k.pointsOf(ref.stmt, ref.Relation.Domain()))
		}
	}
	return points.Coalesce()
}

// home returns the element that a register stands for.
func (k *kernel) home(reg *register, in scope) ir.Expr {
	return k.elementAt(k.bufferOf(reg.refs[0].Access), reg.refs[0].subscripts, in)
}

// registersFrom returns the registers that a phase is the first to use.
func (k *kernel) registersFrom(p *phase) []*register {
	return slices.DeleteFunc(slices.Clone(k.registers), func(reg *register) bool { return reg.refs[0].phase != p })
}

func (k *kernel) declareRegister(reg *register) ir.Stmt {
	reg.v = &ir.Var{Name: reg.refs[0].Array.Var.Name, Type: k.copies(reg.t, everyAxis)}
	if !reg.local {
		reg.v.Name += "_reg"
	}
	return ir.Declare(reg.v, nil)
}

// loadRegisters declares and loads the registers that a phase is the first to use.
func (k *kernel) loadRegisters(p *phase, atPoint scope) (code []ir.Stmt) {
	for _, reg := range k.registersFrom(p) {
		if code = append(code, k.declareRegister(reg)); reg.t.IsNumber() {
			code = append(code, k.eachPoint(atPoint, func(in scope) []ir.Stmt { return k.loadRegister(reg, in) })...)
		}
	}
	return code
}

// loadRegister sets the current point's copy of a number. One that has no element to load starts at
// zero, since points outside the domain may compute with it.
func (k *kernel) loadRegister(reg *register, in scope) []ir.Stmt {
	if !reg.t.IsNumber() {
		return nil
	}
	value := ir.Convert(ir.NewInt(0), reg.t)
	if k.isLoaded(reg) {
		value = ir.NewSelect(in.test(k.holds(k.pointsUsing(reg, anyAccess), params(pointStem, len(k.names))...)), k.home(reg, in), value)
	}
	return []ir.Stmt{ir.Set(k.inRegister(reg, in), value)}
}

// isLoaded reports whether a register may be read before it is written.
func (k *kernel) isLoaded(reg *register) bool {
	first := reg.refs[0]
	return !reg.local && (!first.Write || first.phase.loop != nil || !k.pointsUsing(reg, anyAccess).IsSubset(k.pointsOf(first.stmt, first.Relation.Domain())))
}

func (k *kernel) storeRegisters(atPoint scope) (code []ir.Stmt) {
	for _, reg := range k.registers {
		if !reg.local {
			code = append(code, k.eachPoint(atPoint, func(in scope) []ir.Stmt { return k.storeRegister(reg, in) })...)
		}
	}
	return code
}

func (k *kernel) storeRegister(reg *register, in scope) []ir.Stmt {
	if reg.local {
		return nil
	}
	return in.when(k.holds(k.pointsUsing(reg, isWrite), params(pointStem, len(k.names))...), func(in scope) []ir.Stmt {
		return []ir.Stmt{ir.Set(k.home(reg, in), k.inRegister(reg, in))}
	})
}
