package poly

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly/plain"
)

// The extractor walks the plain form with a scope: the counters of the loops around it, and their bounds
// and affine branches as constraints. An assignment becomes a statement whose domain is that scope. So does
// a loop or a branch that cannot be added to the scope, whole. Subscripts are translated last.

// The limits of a region.
const (
	maxDepth = plain.MaxDepth
	maxStmts = 500
)

// extractor builds one Scop.
type extractor struct {
	*Scop
	first    int                 // the number of the first statement
	changed  map[*ir.Var]bool    // variables that the region declares or assigns by name
	declared map[*ir.Var]int     // the depth of each declaration outside opaque statements
	room     map[*ir.Var]isl.Set // the subscripts of the arrays among those whose size varies
	host     bool                // as in a Model
	found    []*foundAccess
	derived  []*plain.Binding // the sizes that nestStrides has just made
	origin   int              // of the statements being read
	loader
}

// scope is the loops and guards around a point of the source.
type scope struct {
	counters    []*Counter
	constraints []string
}

func (s scope) where(constraints ...string) scope {
	return scope{s.counters, slices.Concat(s.constraints, constraints)}
}

// extract models the consecutive statements source. If it fails, the Scop has only its Form.
func extract(c *isl.Context, m *Model, source []ir.Stmt, first int) (*Scop, *diag.Error) {
	anything := c.Params("{ : }")
	x := &extractor{
		Scop: &Scop{
			ISL: c, Unit: m.Unit, Func: m.Func, Source: source, IndexType: ir.Int32,
			Assumed: anything, Possible: anything, InRows: anything, Form: plain.Of(m.Unit, m.Func, source, m.form),
			counterNames: map[string]bool{}, values: map[string]isl.Map{},
		},
		first: first, declared: map[*ir.Var]int{}, room: map[*ir.Var]isl.Set{}, host: m.host,
	}
	x.changed = plain.Changed(x.Form.Whole())
	if err := x.survey(x.Form.Whole()); err != nil {
		return x.Scop, err
	}
	for origin, block := range x.Form.Stmts {
		x.origin = origin
		if err := x.block(block.Stmts, scope{}); err != nil {
			return x.Scop, err
		}
	}
	if err := x.loadAll(ir.NewBlock(x.Form.Epilogue...)); err != nil {
		return x.Scop, err
	}
	x.relateAccesses()
	x.sizeScratch()
	x.AsRead = slices.Clone(x.Stmts)
	if err := x.checkRows(); err != nil {
		return x.Scop, err
	}
	return x.Scop, nil
}

// survey names the counters, and refuses what no conservative model can cover.
func (x *extractor) survey(body *ir.Block) (err *diag.Error) {
	if jumps := ir.Jumps(body); jumps != nil {
		return x.Errorf(jumps[0].Position(), "this jump leaves the loop early")
	}
	ir.Inspect(body, func(n ir.Node) bool {
		if err != nil {
			return false
		}
		switch n := n.(type) {
		case *ir.Return, *ir.Goto, *ir.Label:
			err = x.Errorf(n.Position(), "a loop with a return, a goto or a label cannot be reordered")
		case *ir.Int:
			if n.IsFunction() {
				err = x.Errorf(n.Pos, "new code could not name the function whose address this is")
			}
		case *ir.Barrier, *ir.Launch:
			err = x.Errorf(n.Position(), "this belongs to one thread of a GPU kernel; only sequential loops are scheduled")
		case *ir.Call:
			if !plain.MayMove(n) {
				err = x.Errorf(n.Pos, "%s may have effects or read memory, so its calls cannot be reordered", n.Name).
					WithHint("A loop may call math.h, and small functions that are defined before it and call nothing else.")
			}
		case *ir.Decl:
			if n.Var.Space != ir.Private {
				err = x.Errorf(n.Pos, "%s is static or shared", n.Var.Name).WithHint("Declare it before the loop.")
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

func (x *extractor) block(stmts []ir.Stmt, in scope) *diag.Error {
	for _, s := range stmts {
		if err := x.stmt(s, in); err != nil {
			return err
		}
	}
	return nil
}

func (s scope) counter(v *ir.Var) *Counter {
	return lists.Find(s.counters, func(c *Counter) bool { return c.Var == v })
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
		c, _ := s.Counter()
		return cmp.Or(x.evaluates(c.First, in), x.evaluates(s.Cond, in), x.block(s.Body.Stmts, inner))
	case *ir.Do:
		if plain.IsAssert(s.X) || plain.IsRequirement(s.X) {
			return x.assume(s.X.(*ir.Call), in)
		}
		return x.add(s, in, nil)
	default:
		return x.add(s, in, x.Errorf(s.Position(), "a switch is not affine"))
	}
}

// assume leaves out an assert on counters and sizes. The new code runs only where it cannot fail.
func (x *extractor) assume(assert *ir.Call, in scope) *diag.Error {
	t := x.translator(in)
	holds, ok := t.condition(assert.Args[0])
	if !ok && plain.IsAssert(assert) && len(in.counters) > 0 && x.bound(assert.Args[0], in) {
		return x.evaluates(assert.Args[0], in)
	}
	if t.required = append(t.required, holds); !ok || len(in.counters) == 0 && plain.IsAssert(assert) || !t.commit() {
		return x.unmovable(assert)
	}
	return x.evaluates(assert.Args[0], in)
}

// bound adds a test to the Scop's Bounds, if it only orders integers that depend on the counters and sizes.
func (x *extractor) bound(e ir.Expr, in scope) bool {
	if cast, ok := e.(*ir.Cast); ok && cast.T == ir.Bool {
		return x.bound(cast.X, in)
	}
	test, ok := e.(*ir.Binary)
	if ok && test.Op == ir.And {
		return x.bound(test.X, in) && x.bound(test.Y, in)
	}
	others := maps.Clone(x.changed)
	for _, c := range in.counters {
		delete(others, c.Var)
	}
	if !ok || !test.Op.IsOrdering() || !test.X.Type().IsInteger() || !plain.IsInvariant(test, others) {
		return false
	}
	x.Bounds = append(x.Bounds, &Stmt{Body: &ir.Do{Pos: e.Position(), X: test}, Counters: in.counters, Domain: x.points(in), Origin: x.origin})
	return true
}

// unmet opens the error of a requirement that cannot be assumed.
const unmet = "it cannot be tested before the loops that "

func (x *extractor) unmovable(assert ir.Expr) *diag.Error {
	if plain.IsRequirement(assert) {
		return x.Errorf(assert.Position(), unmet+"%s", ir.Text(assert.(*ir.Call).Args[0]))
	}
	return x.Errorf(assert.Position(), "this assert must run before what follows it").WithHint("An assert in a loop may test counters and sizes.")
}

func (x *extractor) declaration(decl *ir.Decl, in scope) *diag.Error {
	v, count := decl.Var, plain.ScratchCount(decl)
	if count != nil && x.declareScratch(decl, count, in) {
		return x.evaluates(count, in)
	} else if count != nil {
		return x.Errorf(decl.Pos, "%s has a size that is only known at run time", v.Name)
	}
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
	if err := cmp.Or(x.evaluates(s.Cond, in), x.block(s.Then.Stmts, in.where(cond))); err != nil || s.Else == nil {
		return err
	}
	return x.block(s.Else.Stmts, in.where("not "+cond))
}

// enter returns the scope inside a counted loop, or why the loop is not one.
func (x *extractor) enter(loop *ir.Loop, in scope) (scope, *diag.Error) {
	c, counted := loop.Counter()
	switch jumps := ir.Jumps(loop.Body); {
	case !counted && loop.Cond != nil && len(ir.Accesses(loop.Cond)) > 0:
		return in, x.Errorf(loop.Pos, "it depends on data how often this loop runs")
	case !counted || c.Stride == 0:
		return in, x.Errorf(loop.Pos, "this loop does not step one integer counter by a fixed amount towards a bound")
	case !c.Declared:
		return in, x.Errorf(loop.Pos, "the value of %s may be read after this loop", c.Var.Name).WithHint("Declare the counter in the loop.")
	case jumps != nil:
		return in, x.Errorf(jumps[0].Position(), "this jump cuts the loop over %s short", c.Var.Name)
	}
	name := identifier(c.Var.Name, func(name string) bool {
		return x.Param(name) != nil || slices.Contains(counterNames(in.counters), name)
	})
	x.counterNames[name] = true
	counter := &Counter{Name: name, Var: c.Var, Stride: c.Stride, Pos: loop.Pos, Marks: loop.Marks}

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
	cases := lists.Map(first, func(f formula) string { return All(f.when, counter.Name+" = "+f.value.String()) })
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
	stmt := &Stmt{Name: name, Body: body, Counters: in.counters, Domain: x.instances(name, in), Opaque: opaque, Origin: x.origin}
	if stmt.Domain.IsEmpty() {
		return nil
	}
	if opaque != nil {
		note := *opaque
		note.Message += fmt.Sprintf(", so %s is kept whole and may access more than it does", name)
		x.Notes = append(x.Notes, &note)
	}
	x.Stmts, stmt.MayReassociate = append(x.Stmts, stmt), isNamedReduction(stmt)
	return x.findAccesses(stmt, in)
}
