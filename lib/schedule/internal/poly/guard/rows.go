package guard

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// The rows of a T ** may lie anywhere, so the test lists the range of every row and of every other
// object, sorts the list by address, and walks along it. An entry is two words: the first address, and
// twice the end plus one if the range is written.

// sortedApart adds that test to the code, and returns its result.
func (t *tester) sortedApart(objects []*object) ir.Expr {
	count, filled := t.declare("count", wide(ir.NewInt(0))), t.declare("filled", wide(ir.NewInt(0)))
	list := &ir.Var{Name: "ranges", Type: ir.PointerTo(ir.Uint64, ir.Private)}
	each := func(note func(first, end ir.Expr, written bool) []ir.Stmt) []ir.Stmt {
		var stmts []ir.Stmt
		for _, o := range objects {
			if !o.isJagged() {
				stmts = append(stmts, note(o.first, o.end, o.written)...)
				continue
			}
			for level := range o.array.Depth() + 1 {
				stmts = append(stmts, t.eachRow(o.array, level, func(first, end ir.Expr) []ir.Stmt {
					return note(first, end, o.written && level == o.array.Depth())
				})...)
			}
		}
		return stmts
	}
	t.code = append(t.code, each(func(ir.Expr, ir.Expr, bool) []ir.Stmt { return []ir.Stmt{add(count, 2)} })...)
	fill := each(func(first, end ir.Expr, written bool) []ir.Stmt {
		tagged := ir.NewBinary(ir.Mul, end, ir.NewInt(2))
		if written {
			tagged = ir.Plus(tagged, 1)
		}
		return []ir.Stmt{ir.Set(ir.At(ir.NewRef(list), filled), first), ir.Set(ir.At(ir.NewRef(list), ir.Plus(filled, 1)), tagged), add(filled, 2)}
	})
	apart := t.declare("apart", ir.NewInt(0))
	memory := &ir.Call{Typed: ir.Typed{T: ir.PointerTo(ir.Void, ir.Private)}, Name: "malloc", Args: []ir.Expr{unsigned(ir.NewBinary(ir.Mul, count, ir.NewInt(ir.Uint64.Size())))}}
	release := &ir.Do{X: &ir.Call{Typed: ir.Typed{T: ir.Void}, Name: "free", Args: []ir.Expr{ir.Coerce(ir.NewRef(list), memory.T)}}}
	t.code = append(t.code, ir.Declare(list, ir.Convert(memory, list.Type)), &ir.If{
		Cond: ir.NewRef(list),
		Then: ir.NewBlock(slices.Concat(fill, shellSort(ir.NewRef(list), count), sweep(ir.NewRef(list), count, apart), []ir.Stmt{release})...),
	})
	return apart
}

func add(to ir.Expr, n int64) ir.Stmt { return &ir.Do{X: ir.NewAssign(ir.Add, to, ir.NewInt(n))} }

func local(name string, value ir.Expr) (ir.Expr, ir.Stmt) {
	v := &ir.Var{Name: name, Type: value.Type()}
	return ir.NewRef(v), ir.Declare(v, value)
}

// shellSort sorts the entries in count words. Rows mostly lie in order already, which it finds quickly.
func shellSort(list, count ir.Expr) []ir.Stmt {
	const shrink = 5
	gap, declareGap := local("gap", count)
	next, declareNext := local("next", gap)
	at, declareAt := local("at", next)
	first, declareFirst := local("first", ir.At(list, next))
	end, declareEnd := local("end", ir.At(list, ir.Plus(next, 1)))
	before := ir.NewBinary(ir.Sub, at, gap)
	shift := &ir.Loop{
		Cond: ir.NewBinary(ir.And, ir.NewBinary(ir.Ge, at, gap), ir.NewBinary(ir.Gt, ir.At(list, before), first)),
		Post: ir.NewAssign(ir.Sub, at, gap),
		Body: ir.NewBlock(ir.Set(ir.At(list, at), ir.At(list, before)), ir.Set(ir.At(list, ir.Plus(at, 1)), ir.At(list, ir.Plus(before, 1)))),
	}
	pass := &ir.Loop{
		Init: []ir.Stmt{declareNext}, Cond: ir.NewBinary(ir.Lt, next, count), Post: ir.NewAssign(ir.Add, next, ir.NewInt(2)),
		Body: ir.NewBlock(declareFirst, declareEnd, declareAt, shift, ir.Set(ir.At(list, at), first), ir.Set(ir.At(list, ir.Plus(at, 1)), end)),
	}
	odd := ir.NewBinary(ir.BitOr, ir.NewBinary(ir.Div, gap, ir.NewInt(2*shrink)), ir.NewInt(1))
	return []ir.Stmt{&ir.Loop{
		Init: []ir.Stmt{declareGap}, Cond: ir.NewBinary(ir.Gt, gap, ir.NewInt(2)),
		Body: ir.NewBlock(ir.Set(gap, ir.NewBinary(ir.Mul, odd, ir.NewInt(2))), pass),
	}}
}

// sweep sets apart to whether no range in a sorted list starts before a written one ends, and no
// written one before any other ends.
func sweep(list, count, apart ir.Expr) []ir.Stmt {
	anyEnd, declareAny := local("any_end", unsigned(ir.NewInt(0)))
	writtenEnd, declareWritten := local("written_end", unsigned(ir.NewInt(0)))
	at, declareAt := local("at", wide(ir.NewInt(0)))
	tagged := ir.At(list, ir.Plus(at, 1))
	written, end := ir.NewBinary(ir.Rem, tagged, ir.NewInt(2)), ir.NewBinary(ir.Div, tagged, ir.NewInt(2))
	return []ir.Stmt{ir.Set(apart, ir.NewInt(1)), declareAny, declareWritten, &ir.Loop{
		Init: []ir.Stmt{declareAt}, Cond: ir.NewBinary(ir.Lt, at, count), Post: ir.NewAssign(ir.Add, at, ir.NewInt(2)),
		Body: ir.NewBlock(
			&ir.Do{X: ir.NewAssign(ir.BitAnd, apart, ir.NewBinary(ir.Ge, ir.At(list, at), ir.NewSelect(written, anyEnd, writtenEnd)))},
			ir.Set(anyEnd, ir.NewBinary(ir.Max, anyEnd, end)),
			&ir.If{Cond: written, Then: ir.NewBlock(ir.Set(writtenEnd, end))},
		),
	}}
}

// eachRow returns loops over the rows of a jagged array that level subscripts select, with what note
// makes of the range of each. At level 0 that is the outermost table.
func (t *tester) eachRow(array *poly.Array, level int, note func(first, end ir.Expr) []ir.Stmt) []ir.Stmt {
	scop, entries := t.scop, t.scop.Set("")
	for _, a := range t.accesses(array) {
		entries = entries.Union(scop.RowsOf(a.Access, level+1))
	}
	if entries = entries.Coalesce(); entries.Given(t.known).IsEmpty() {
		return nil
	}
	names, all := poly.Fresh("r", level), poly.Names(poly.Fresh("x", level+1))
	inRow := scop.ISL.Set(poly.Tuple("", poly.Names(names)) + " -> { " + poly.Tuple("row", append(poly.Names(names), all[level])) + " }")
	low, high := entries.Intersect(inRow).Extremes(level, t.known)
	row := func(subscripts []ir.Expr) []ir.Stmt {
		named := func(leaf isl.Expr) ir.Expr { return subscripts[slices.Index(names, leaf.Name)] }
		pointer := array.Row(subscripts)
		return note(span(pointer, []interval{{t.expr(low, named), t.expr(high, named)}}, []ir.Expr{ir.NewInt(pointer.Type().Elem.Size())}))
	}
	if level == 0 {
		if when := t.condition(entries.Params(), t.known); when != nil {
			return []ir.Stmt{&ir.If{Cond: when, Then: ir.NewBlock(row(nil)...)}}
		}
		return row(nil)
	}
	rows := poly.Tuple("row", all[:level])
	order := isl.Leaf(entries.Apply(scop.Map("%s -> %s", poly.Tuple("row", all), rows)).Coalesce())
	for _, coordinate := range slices.Backward(all[:level]) {
		order = order.InLoop(scop.Map("%s -> [%s]", rows, coordinate), isl.Atomic)
	}
	return t.scan(order.Generate(t.known, level), make([]ir.Expr, level), row)
}

// scan translates isl's loops, whose open counters are given by depth.
func (t *tester) scan(nodes []isl.Node, counters []ir.Expr, body func([]ir.Expr) []ir.Stmt) []ir.Stmt {
	expr := func(e isl.Expr) ir.Expr {
		return t.expr(e, func(leaf isl.Expr) ir.Expr { return counters[leaf.Value] })
	}
	var stmts []ir.Stmt
	for _, node := range nodes {
		switch node := node.(type) {
		case isl.For:
			counter, declare := local("row", wide(expr(node.First)))
			counters[node.Depth] = counter
			stmts = append(stmts, &ir.Loop{
				Init: []ir.Stmt{declare}, Cond: expr(node.Cond), Post: ir.NewAssign(ir.Add, counter, ir.NewInt(node.Stride)),
				Body: ir.NewBlock(t.scan(node.Body, counters, body)...),
			})
		case isl.If:
			branch := &ir.If{Cond: expr(node.Cond), Then: ir.NewBlock(t.scan(node.Then, counters, body)...)}
			if stmts = append(stmts, branch); node.Else != nil {
				branch.Else = ir.NewBlock(t.scan(node.Else, counters, body)...)
			}
		case isl.Call:
			subscripts := lists.Map(node.Args, expr)
			stmts = append(stmts, body(subscripts)...)
		}
	}
	return stmts
}
