package poly

import (
	"fmt"
	"slices"
	"strconv"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
)

// The limits of a region. isl's work grows exponentially with depth.
const (
	maxDepth = 12
	maxStmts = 500
)

// extractor builds one Scop.
type extractor struct {
	*Scop
	first    int              // the number of the first statement
	changed  map[*ir.Var]bool // variables that the region declares or assigns by name
	declared map[*ir.Var]int  // the depth of each declaration outside opaque statements
	found    []*foundAccess
}

// scope is the loops and guards around a point of the source.
type scope struct {
	counters    []*Counter
	constraints []string
}

func (s scope) where(constraints ...string) scope {
	return scope{s.counters, slices.Concat(s.constraints, constraints)}
}

// extract models the consecutive statements source.
func extract(c *isl.Context, m *Model, source []ir.Stmt, first int) (*Scop, *diag.Error) {
	anything := c.Params("{ : }")
	x := &extractor{
		Scop: &Scop{
			ISL: c, Unit: m.Unit, Func: m.Func, Source: source, IndexType: ir.Int32,
			Assumed: anything, Possible: anything, counterNames: map[string]bool{}, values: map[string]isl.Map{},
		},
		first: first, changed: map[*ir.Var]bool{}, declared: map[*ir.Var]int{},
	}
	body := localizeCounters(m.Func, ir.NewBlock(source...))
	if err := x.survey(body); err != nil {
		return nil, err
	}
	if err := x.block(body.Stmts, scope{}); err != nil {
		return nil, err
	}
	if err := x.checkAliasing(); err != nil {
		return nil, err
	}
	x.relateAccesses()
	return x.Scop, nil
}

// survey finds what the region changes, and refuses what no conservative model can cover.
func (x *extractor) survey(body *ir.Block) (err *diag.Error) {
	if jump := firstJump(body, false); jump != nil {
		return x.Errorf(jump.Position(), "this jump leaves the loop early")
	}
	ir.Inspect(body, func(n ir.Node) bool {
		if err != nil {
			return false
		}
		switch n := n.(type) {
		case *ir.Return, *ir.Goto, *ir.Label:
			err = x.Errorf(n.Position(), "a loop with a return, a goto or a label cannot be reordered")
		case *ir.Barrier, *ir.Launch:
			err = x.Errorf(n.Position(), "this belongs to one thread of a GPU kernel; only sequential loops are scheduled")
		case *ir.Call:
			if !isPure(n) {
				err = x.Errorf(n.Pos, "%s may have effects or read memory, so its calls cannot be reordered", n.Name).
					WithHint("A loop may call math.h, and functions of this file that use nothing but their scalar arguments.")
			}
		case *ir.Decl:
			x.changed[n.Var] = true
			if n.Var.Space != ir.Private {
				err = x.Errorf(n.Pos, "%s is static or shared", n.Var.Name).WithHint("Declare it before the loop.")
			}
		case *ir.Assign:
			if v := namedObject(n.Target); v != nil {
				x.changed[v] = true
			}
		case *ir.Loop:
			if c, ok := n.Counter(); ok {
				x.counterNames[identifier(c.Var.Name, func(string) bool { return false })] = true
			}
		}
		return true
	})
	return err
}

// namedObject returns the variable that place is, or is a field or lane of, or nil.
func namedObject(place ir.Expr) *ir.Var {
	switch place := place.(type) {
	case *ir.Ref:
		return place.Var
	case *ir.Member:
		return namedObject(place.X)
	case *ir.Swizzle:
		return namedObject(place.X)
	}
	return nil
}

// isPure reports whether a call computes its result from its arguments' values alone.
func isPure(call *ir.Call) bool {
	if call.Func == nil {
		return ir.IsMath(call.Name)
	}
	for _, f := range ir.Reachable(call.Func) {
		impure := slices.ContainsFunc(f.Params, func(v *ir.Var) bool { return !v.Type.IsNumber() }) ||
			ir.Contains(f.Body, func(n ir.Node) bool {
				switch n := n.(type) {
				case *ir.Ref:
					return n.Var.Volatile || n.T.Kind == ir.PointerKind || n.Var.Space != ir.Private && !n.Var.Const
				case *ir.Cast:
					return n.T.Kind == ir.PointerKind
				case *ir.Call:
					return n.Func == nil && !ir.IsMath(n.Name)
				}
				return is[*ir.Barrier](n) || is[*ir.Launch](n)
			})
		if impure {
			return false
		}
	}
	return true
}

func (x *extractor) block(stmts []ir.Stmt, in scope) *diag.Error {
	for len(stmts) > 0 {
		s, rest := stmts[0], stmts[1:]
		if decl, ok := s.(*ir.Decl); ok && x.isAbbreviation(decl, rest, in) {
			stmts = ir.Substitute(map[*ir.Var]ir.Expr{decl.Var: spelledOut(decl.Init)}).OnBlock(ir.NewBlock(rest...)).Stmts
			continue
		}
		if err := x.stmt(s, in); err != nil {
			return err
		}
		stmts = rest
	}
	return nil
}

// isAbbreviation reports whether decl only names an index or an address, such as i*n + j or A[i],
// that can be written out wherever it is used.
func (x *extractor) isAbbreviation(decl *ir.Decl, rest []ir.Stmt, in scope) bool {
	v, after := decl.Var, ir.NewBlock(rest...)
	if decl.Init == nil || v.Volatile || !v.Type.IsInteger() && v.Type.Kind != ir.PointerKind ||
		ir.HasEffects(decl.Init) || len(ir.Accesses(decl.Init)) > 0 || ir.Modifies(after, v) {
		return false
	}
	sizesArray := ir.Contains(after, func(n ir.Node) bool {
		inner, ok := n.(*ir.Decl)
		return ok && ir.Uses(&ir.Decl{Var: inner.Var}, v)
	})
	return !sizesArray && !ir.Contains(decl.Init, func(n ir.Node) bool {
		ref, ok := n.(*ir.Ref)
		return ok && (ref.Var.Volatile || x.changed[ref.Var] && in.counter(ref.Var) == nil)
	})
}

// spelledOut makes e's conversion print, for when e leaves the place where C implied it.
func spelledOut(e ir.Expr) ir.Expr {
	if cast, ok := e.(*ir.Cast); ok && cast.T.IsNumber() {
		return &ir.Cast{Typed: cast.Typed, X: cast.X}
	}
	return e
}

func (s scope) counter(v *ir.Var) *Counter {
	if i := slices.IndexFunc(s.counters, func(c *Counter) bool { return c.Var == v }); i >= 0 {
		return s.counters[i]
	}
	return nil
}

func (x *extractor) stmt(s ir.Stmt, in scope) *diag.Error {
	switch s := s.(type) {
	case *ir.Block:
		return x.block(s.Stmts, in)
	case *ir.Decl:
		return x.declaration(s, in)
	case *ir.If:
		return x.branch(s, in)
	case *ir.Loop:
		inner, why := x.enter(s, in)
		if why != nil {
			return x.add(s, in, why)
		}
		if len(inner.counters) > maxDepth {
			return x.Errorf(s.Pos, "loops are nested more than %d deep", maxDepth)
		}
		if s.Parallel || s.Vectorize || s.Unroll != 0 || len(s.Pragmas) > 0 {
			x.Notes = append(x.Notes, x.Errorf(s.Pos, "the pragmas on this loop are dropped if its region is rescheduled"))
		}
		return x.block(s.Body.Stmts, inner)
	case *ir.Do:
		return x.add(s, in, nil)
	default:
		return x.add(s, in, x.Errorf(s.Position(), "a switch is not affine"))
	}
}

func (x *extractor) declaration(decl *ir.Decl, in scope) *diag.Error {
	v := decl.Var
	if v.Type.Size() < 0 || decl.Init != nil && v.Type.Kind == ir.ArrayKind || len(in.counters) == 0 {
		return x.Errorf(decl.Pos, "the declaration of %s cannot be moved", v.Name).
			WithHint("Inside a loop, declare scalars, and arrays of constant size without initial values.")
	}
	x.declared[v] = len(in.counters)
	if decl.Init == nil {
		return nil
	}
	return x.add(ir.Set(ir.Placed(ir.NewRef(v), decl.Pos), decl.Init), in, nil)
}

func (x *extractor) branch(s *ir.If, in scope) *diag.Error {
	t := x.translator(in)
	cond, ok := t.condition(s.Cond)
	if !ok || !t.commit() {
		return x.add(s, in, t.reason(s.Cond))
	}
	if err := x.block(s.Then.Stmts, in.where(cond)); err != nil || s.Else == nil {
		return err
	}
	return x.block(s.Else.Stmts, in.where("not "+cond))
}

// enter returns the scope inside a counted loop, or why the loop is not one.
func (x *extractor) enter(loop *ir.Loop, in scope) (scope, *diag.Error) {
	c, counted := loop.Counter()
	switch jump := firstJump(loop.Body, false); {
	case !counted || c.Stride == 0:
		return in, x.Errorf(loop.Pos, "this loop does not step one integer counter by a constant")
	case !c.Declared:
		return in, x.Errorf(loop.Pos, "the value of %s may be read after this loop", c.Var.Name).WithHint("Declare the counter in the loop.")
	case jump != nil:
		return in, x.Errorf(jump.Position(), "this jump cuts the loop over %s short", c.Var.Name)
	}
	name := identifier(c.Var.Name, func(name string) bool {
		return x.Param(name) != nil || slices.Contains(counterNames(in.counters), name)
	})
	x.counterNames[name] = true
	counter := &Counter{Name: name, Var: c.Var, Stride: c.Stride, Pos: loop.Pos}

	t := x.translator(in)
	first, ok := t.exact(c.First)
	if !ok || !t.commit() {
		return in, t.reason(c.First)
	}
	started := scope{append(slices.Clip(in.counters), counter), in.constraints}.where(steps(counter, first))
	t = x.translator(started)
	cond, ok := t.condition(x.asBound(loop.Cond, c, in))
	if !ok {
		return in, t.reason(loop.Cond)
	}
	if why := x.checkStops(counter, started, cond); why != nil {
		return in, why
	}
	// The condition is evaluated for each value that passes it, and for the first that does not.
	t.within = x.points(started.where(isFirst(counter, first))).Union(x.points(started.where(cond)).Apply(x.successor(started)))
	t.requireRange(Name(name), c.Var.Type)
	if !t.commit() {
		return in, t.reason(loop.Cond)
	}
	x.widenFor(c.Var.Type)
	return started.where(cond), nil
}

// asBound turns the condition i != n into i < n, or i > n for a loop that counts down, on the
// assumption that the counter does not start beyond n. It returns any other condition as it is.
func (x *extractor) asBound(cond ir.Expr, c ir.Counter, in scope) ir.Expr {
	test, ok := cond.(*ir.Binary)
	if !ok || test.Op != ir.Ne || max(c.Stride, -c.Stride) != 1 {
		return cond
	}
	counter, limit := test.X, test.Y
	if ir.Uses(limit, c.Var) {
		counter, limit = limit, counter
	}
	if !ir.IsRefTo(ir.Unconverted(counter), c.Var) || ir.Uses(limit, c.Var) {
		return cond
	}
	strict, inclusive := ir.Lt, ir.Le
	if c.Stride < 0 {
		strict, inclusive = ir.Gt, ir.Ge
	}
	t := x.translator(in)
	starts, ok := t.condition(ir.NewBinary(inclusive, ir.Coerce(c.First, limit.Type()), limit))
	if t.required = append(t.required, starts); !ok || !t.commit() {
		return cond
	}
	return ir.Placed(ir.NewBinary(strict, counter, limit), cond.Position())
}

// steps writes that counter is first, or follows it by some strides.
func steps(counter *Counter, first []formula) string {
	var cases []string
	for _, f := range first {
		travelled := Name(counter.Name).Sub(f.value)
		if counter.Stride < 0 {
			travelled = travelled.Times(-1)
		}
		onStride := travelled.Mod(max(counter.Stride, -counter.Stride))
		cases = append(cases, All(f.when, fmt.Sprintf("%s >= 0 and %s = 0", travelled, onStride)))
	}
	return anyOf(cases...)
}

func isFirst(counter *Counter, first []formula) string {
	var cases []string
	for _, f := range first {
		cases = append(cases, All(f.when, counter.Name+" = "+f.value.String()))
	}
	return anyOf(cases...)
}

// checkStops requires that the condition fails at last, and that it never holds again after that.
func (x *extractor) checkStops(counter *Counter, started scope, cond string) *diag.Error {
	running, stopped := x.points(started.where(cond)), x.points(started.where("not "+cond))
	if !running.IsBounded() || !stopped.Apply(x.successor(started)).Intersect(running).IsEmpty() {
		return x.Errorf(counter.Pos, "the condition of this loop is not a bound on %s", counter.Var.Name).
			WithHint("Compare the counter with <, <=, > or >=, in the direction of its step.")
	}
	return nil
}

// points returns the values of the counters in a scope.
func (x *extractor) points(in scope) isl.Set { return x.instances("", in) }

func (x *extractor) instances(name string, in scope) isl.Set {
	return x.Set("%s : %s", Tuple(name, Names(counterNames(in.counters))), All(in.constraints...)).Coalesce()
}

// successor maps the counters of a scope to those of the next iteration of its innermost loop.
func (x *extractor) successor(in scope) isl.Map {
	now, last := Names(counterNames(in.counters)), len(in.counters)-1
	next := slices.Clone(now)
	next[last] = next[last].Plus(in.counters[last].Stride)
	return x.Map("%s -> %s", Tuple("", now), Tuple("", next))
}

// add appends a statement, which is opaque if there is a reason.
func (x *extractor) add(body ir.Stmt, in scope, opaque *diag.Error) *diag.Error {
	if len(x.Stmts) == maxStmts {
		return x.Errorf(body.Position(), "a region may have at most %d statements", maxStmts)
	}
	name := "S" + strconv.Itoa(x.first+len(x.Stmts))
	stmt := &Stmt{Name: name, Body: body, Counters: in.counters, Domain: x.instances(name, in), Opaque: opaque}
	if stmt.Domain.IsEmpty() {
		return nil
	}
	if opaque != nil {
		note := *opaque
		note.Message += fmt.Sprintf(", so %s is kept whole and may access more than it does", name)
		x.Notes = append(x.Notes, &note)
	}
	x.Stmts = append(x.Stmts, stmt)
	return x.findAccesses(stmt, in)
}
