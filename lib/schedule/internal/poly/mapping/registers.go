package mapping

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// register is a private variable that stands, at each of a thread's points, for one element.
type register struct {
	v    *ir.Var
	refs []*reference
	// local says that no value comes from another launch or goes to one, so it has no place in memory.
	local bool
}

// findRegisters keeps private variables in the thread, and each element that a grid point writes
// and comes back to.
func (k *kernel) findRegisters() {
	all := k.references()
	for _, ref := range all {
		if ref.register != nil || !ref.Write {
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
		case (onePart || len(same) == len(uses)) && k.staysInLaunch(ref.Array):
			k.addRegister(uses, true, "no value outlives the thread")
		case ref.fixed() && (len(same) > 1 || ref.phase.loop != nil) && !slices.ContainsFunc(uses, func(other *reference) bool {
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

// staysInLaunch reports whether each value of a private variable is made and used in one launch of this kernel.
func (k *kernel) staysInLaunch(array *poly.Array) bool {
	own := map[*poly.Stmt]sliced{}
	for _, s := range k.launch.all() {
		own[s.Stmt] = s
	}
	if array.Private == 0 || slices.ContainsFunc(k.Stmts, func(s *poly.Stmt) bool { return s.Uses(array) && own[s].Stmt == nil }) {
		return false
	}
	for _, d := range k.Dependences() {
		if d.Array != array || d.Kind != poly.Flow {
			continue
		}
		source, target := own[d.Source], own[d.Target]
		for depth := range source.host {
			if k.crosses(graph{{d.Source, d.Target}: d.Relation}, source, source.host[depth], "!=", target, target.host[depth]) {
				return false
			}
		}
	}
	return true
}

func (k *kernel) addRegister(refs []*reference, local bool, reason string) {
	v := refs[0].Array.Var
	reg := &register{v: &ir.Var{Name: v.Name, Type: v.Type}, refs: refs, local: local}
	if !local {
		reg.v.Name, reg.v.Type = v.Name+"_reg", refs[0].Place.Type()
	}
	for _, ref := range refs {
		ref.register = reg
		k.place(ref.Access, inRegisters, "%s", reason)
	}
	k.registers = append(k.registers, reg)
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
	var subscripts []ir.Expr
	for _, subscript := range reg.refs[0].subscripts {
		subscripts = append(subscripts, in.aff(subscript))
	}
	return k.element(k.bufferOf(reg.refs[0].Access), subscripts)
}

// loadRegisters declares the registers. One that has no element to load starts at zero, since
// points outside the domain may compute with it.
func (k *kernel) loadRegisters(in scope) (code []ir.Stmt) {
	point := params(pointStem, len(k.axes))
	for _, reg := range k.registers {
		scalar := reg.v.Type.IsNumber()
		reg.v.Type = k.copies(reg.v.Type, everyAxis)
		code = append(code, ir.Declare(reg.v, nil))
		if !scalar {
			continue
		}
		loaded := k.pointsUsing(reg, anyAccess)
		if first := reg.refs[0]; reg.local || first.Write && first.phase.loop == nil && loaded.IsSubset(k.pointsOf(first.stmt, first.Relation.Domain())) {
			loaded = k.Set("")
		}
		code = append(code, k.eachPoint(k.atPoint(in), func(in scope) []ir.Stmt {
			place := k.inRegister(reg, in)
			value := ir.Convert(ir.NewInt(0), place.Type())
			if !loaded.IsEmpty() {
				value = ir.NewSelect(in.test(k.holds(loaded, point...)), k.home(reg, in), value)
			}
			return []ir.Stmt{ir.Set(place, value)}
		})...)
	}
	return code
}

func (k *kernel) storeRegisters(in scope) (code []ir.Stmt) {
	for _, reg := range k.registers {
		if !reg.local {
			code = append(code, k.eachPoint(k.atPoint(in), func(in scope) []ir.Stmt {
				return in.when(k.holds(k.pointsUsing(reg, isWrite), params(pointStem, len(k.axes))...), func(in scope) []ir.Stmt {
					return []ir.Stmt{ir.Set(k.home(reg, in), k.inRegister(reg, in))}
				})
			})...)
		}
	}
	return code
}
