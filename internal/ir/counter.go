package ir

// Counter describes a loop that steps one integer variable.
type Counter struct {
	Var   *Var
	First Expr
	// Step is added after each iteration, and Stride is its value where it is a constant, else 0.
	Step   Expr
	Stride int64
	// Last is the inclusive bound: upper for a positive Stride or a Step that is not constant,
	// lower for a negative Stride. It is nil unless the condition only compares Var with bounds.
	// It is meant as a mathematical integer: i < n gives n - 1, also for an unsigned n of 0.
	Last Expr
	// Declared says that the loop declares Var, so that its final value is not visible.
	Declared bool
}

// Counter recognises for (v = first; ...; v += step) whose condition and body leave v alone. It
// does not look for break, nor check that the step and the bounds are invariant.
func (l *Loop) Counter() (Counter, bool) {
	if len(l.Init) != 1 || l.Cond == nil || l.BodyFirst {
		return Counter{}, false
	}
	var c Counter
	switch init := l.Init[0].(type) {
	case *Decl:
		c = Counter{Var: init.Var, First: init.Init, Declared: true}
	case *Do:
		if assign, ok := init.X.(*Assign); ok && assign.Op == NoOp && Is[*Ref](assign.Target) {
			c = Counter{Var: VarOf(assign.Target), First: assign.Value}
		}
	}
	if c.First == nil || c.Var.Type.Kind != IntKind || Modifies(l.Body, c.Var) || Modifies(l.Cond, c.Var) {
		return Counter{}, false
	}
	if c.Step = stepOf(l.Post, c.Var); c.Step == nil || Uses(c.Step, c.Var) {
		return Counter{}, false
	}
	c.Stride, _ = ConstInt(c.Step)
	c.Last = c.bound(l.Cond)
	return c, true
}

// stepOf returns what post adds to v, or nil if it does something else.
func stepOf(post Expr, v *Var) Expr {
	assign, ok := post.(*Assign)
	if !ok || !IsRefTo(assign.Target, v) {
		return nil
	}
	op, step := assign.Op, assign.Value
	if sum, ok := Unconverted(step).(*Binary); ok && op == NoOp {
		if IsRefTo(Unconverted(sum.X), v) {
			op, step = sum.Op, sum.Y
		} else if sum.Op == Add && IsRefTo(Unconverted(sum.Y), v) {
			op, step = Add, sum.X
		}
	}
	if !step.Type().IsInteger() || op != Add && op != Sub {
		return nil
	}
	if n, ok := ConstInt(step); ok {
		step = NewInt(IntType(step.Type().Bits, false).Wrap(n))
	}
	if op == Sub {
		return NewUnary(Neg, step)
	}
	return step
}

func (c Counter) bound(cond Expr) Expr {
	test, ok := cond.(*Binary)
	if !ok {
		return nil
	}
	inclusive, strict, nearer, direction := Le, Lt, Min, int64(1)
	if c.Stride < 0 {
		inclusive, strict, nearer, direction = Ge, Gt, Max, -1
	}
	if test.Op == And {
		x, y := c.bound(test.X), c.bound(test.Y)
		if x == nil || y == nil {
			return nil
		}
		return NewBinary(nearer, x, y)
	}
	op, counter, limit := test.Op, test.X, test.Y
	if !IsRefTo(Unconverted(counter), c.Var) {
		op, counter, limit = op.Mirrored(), limit, counter
	}
	if !IsRefTo(Unconverted(counter), c.Var) || Uses(limit, c.Var) || !limit.Type().IsInteger() {
		return nil
	}
	if n, ok := ConstInt(limit); ok && (n >= 0 || !limit.Type().Unsigned) {
		limit = NewInt(n)
	}
	switch op {
	case inclusive:
		return Explicit(limit)
	case strict:
		return Plus(Explicit(limit), -direction)
	default:
		return nil
	}
}

// Unconverted returns e without the conversions from one integer type to another around it that C
// inserted by itself.
func Unconverted(e Expr) Expr {
	for {
		cast, ok := e.(*Cast)
		if !ok || !cast.Implicit || cast.T.Kind != IntKind || !cast.X.Type().IsInteger() {
			return e
		}
		e = cast.X
	}
}
