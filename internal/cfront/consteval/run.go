package consteval

import (
	"math"

	"loopbook/internal/ir"
	"loopbook/internal/scalar"
)

// A jump says how a statement ended.
type jump uint8

const (
	next jump = iota
	broke
	continued
	returned
)

func (m *machine) call(e *ir.Call) value {
	args := make([]value, len(e.Args))
	for i, arg := range e.Args {
		m.store(&args[i], m.eval(arg), arg.Type())
	}
	if e.Func == nil {
		return builtin(e, args)
	}
	if !m.program.Callable(e.Func) || e.Func.Body == nil {
		refuse()
	}
	if m.depth++; m.depth > MaxDepth {
		panic(stop{ErrLimit})
	}
	caller := m.frame
	m.frame = map[*ir.Var][]value{}
	for i, param := range e.Func.Params {
		m.frame[param] = args[i : i+1 : i+1]
	}
	if m.run(e.Func.Body) != returned && e.T != ir.Void {
		refuse()
	}
	m.frame, m.depth = caller, m.depth-1
	return m.result
}

// builtin works out those that compilers fold, which programs use in constants although the standard does not allow it.
func builtin(e *ir.Call, args []value) value {
	f := e.Builtin()
	if f == nil || len(args) == 0 {
		refuse()
	}
	t := e.Args[0].Type()
	switch x := args[0]; {
	case f.Does("strcmp") && x.parts != nil && args[1].parts != nil:
		for y := args[1]; ; x.n, y.n = x.n+1, y.n+1 {
			if difference := int64(uint8(at(x).n)) - int64(uint8(at(y).n)); difference != 0 || at(x).n == 0 {
				return value{n: max(min(difference, 1), -1)}
			}
		}
	case f.Does("assert") && holds(x):
		return value{}
	case t.IsFloat() && f.Does("log2") && math.Exp2(math.Round(math.Log2(x.x))) == x.x:
		return rounded(math.Round(math.Log2(x.x)), e.T)
	case t.IsFloat() && f.Does("sqrt", "fabs", "floor", "ceil", "trunc", "round") && e.IsPure(),
		t.IsInteger() && f.Does("popcount", "clz", "ctz", "abs", "min", "max"):
		return apply(scalar.Builtin(f, t, e.T), t, e.T, args...)
	}
	refuse()
	return value{}
}

func (m *machine) runAll(stmts []ir.Stmt) jump {
	for _, s := range stmts {
		if how := m.run(s); how != next {
			return how
		}
	}
	return next
}

func (m *machine) run(s ir.Stmt) jump {
	m.spend(1)
	switch s := s.(type) {
	case *ir.Block:
		return m.runAll(s.Stmts)
	case *ir.Decl:
		m.frame[s.Var] = []value{m.zero(s.Var.Type)}
		if s.Init != nil {
			m.store(&m.frame[s.Var][0], m.eval(s.Init), s.Var.Type)
		}
	case *ir.Do:
		m.eval(s.X)
	case *ir.If:
		if holds(m.eval(s.Cond)) {
			return m.run(s.Then)
		} else if s.Else != nil {
			return m.run(s.Else)
		}
	case *ir.Loop:
		return m.loop(s)
	case *ir.Switch:
		return m.choose(s)
	case *ir.Break:
		return broke
	case *ir.Continue:
		return continued
	case *ir.Return:
		if s.Value != nil {
			m.result = m.eval(s.Value)
		}
		return returned
	default:
		refuse()
	}
	return next
}

func (m *machine) loop(s *ir.Loop) jump {
	m.runAll(s.Init)
	for skip := s.BodyFirst; skip || s.Cond == nil || holds(m.eval(s.Cond)); skip = false {
		switch m.run(s.Body) {
		case broke:
			return next
		case returned:
			return returned
		}
		if s.Post != nil {
			m.eval(s.Post)
		}
	}
	return next
}

func (m *machine) choose(s *ir.Switch) jump {
	tag, first := m.eval(s.Tag).n, len(s.Cases)
	for i, c := range s.Cases {
		if c.Default {
			first = i
		} else if c.Value == tag {
			first = i
			break
		}
	}
	for _, c := range s.Cases[first:] {
		if how := m.run(c.Body); how == broke {
			break
		} else if how != next {
			return how
		}
	}
	return next
}
