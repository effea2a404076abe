package step

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
)

// When keeps the new order for the sizes that satisfy a condition, and the source's for the others.
func When(condition string) Step {
	return Step{name: "When", args: []any{condition}, onlyThreads: true, propose: func(c *change) ([]*poly.Schedule, error) {
		if !slices.ContainsFunc(poly.Depths(0, len(c.Nests)), c.selects) {
			return nil, nil
		}
		parsed, err := parseCondition(c.Scop, condition)
		if err != nil {
			return nil, err
		}
		parsed.Stmts = c.step.on
		c.When = append(c.When, parsed)
		return []*poly.Schedule{c.Schedule}, nil
	}}
}

// Otherwise gives the sizes that When has turned away a second version: the source after steps.
func Otherwise(steps ...Step) Step {
	s := Step{name: "Otherwise", whole: func(s *State) (*State, error) {
		if slices.ContainsFunc(steps, func(s Step) bool { return s.whole != nil }) {
			return nil, errors.New("Untile, Inline and Otherwise do not go inside it")
		}
		other, err := Start(s.Model).Apply(steps...)
		if err != nil {
			return nil, err
		}
		next := s.clone()
		for i, schedule := range next.Schedules {
			if !other.changed[i] {
				continue
			}
			if len(schedule.When) == 0 {
				return nil, errors.New("no When before it leaves any sizes to it")
			}
			next.Schedules[i] = schedule.Clone()
			next.Schedules[i].Others = append(next.Schedules[i].Others, other.Schedules[i])
		}
		return next, nil
	}}
	for _, step := range steps {
		s.args = append(s.args, step)
	}
	if len(steps) == 0 {
		return s.failing("it holds no step")
	}
	return s
}

// Threads is Parallel for loops that follow one another, and for the sizes that satisfy a condition.
func Threads(condition string, loops ...string) Step {
	s := newStep("Threads", []any{condition}, loops, func(c *change) ([]*poly.Schedule, error) {
		matches := c.matches()
		if matches == nil {
			return nil, nil
		}
		test, err := testOf(c.Scop, condition)
		if err != nil {
			return nil, err
		}
		for _, depths := range matches {
			if depths != nil && !slices.Equal(depths, poly.Depths(depths[0], depths[0]+len(depths))) {
				return nil, errors.New("each loop must be directly inside the one before it")
			}
		}
		return c.each(func(nest *poly.Nest, depths []int) {
			for i, depth := range depths {
				l := &nest.Loops[depth]
				l.Parallel, l.Joined, l.Threads = i == 0, i > 0, test
			}
		})
	})
	s.onlyThreads = true
	return s
}

// parseCondition gives isl the parts of a conjunction that it can read, so that it simplifies the
// loops by them. The others are only tested.
func parseCondition(scop *poly.Scop, text string) (*poly.Condition, error) {
	toISL := strings.NewReplacer("&&", " and ", "||", " or ", "==", "=")
	isAffine := func(text string) bool {
		_, err := scop.ISL.ParseMap(scop.Braced("[] -> [] : %s", poly.All(toISL.Replace(text))))
		return err == nil && !strings.ContainsAny(text, "{};[]:#")
	}
	parts := []string{text}
	if !strings.Contains(text, "||") && !isAffine(text) {
		parts = strings.Split(text, "&&")
	}
	var affine, others []string
	for _, part := range parts {
		if isAffine(part) {
			affine = append(affine, poly.All(toISL.Replace(part)))
		} else {
			others = append(others, part)
		}
	}
	condition := &poly.Condition{Affine: poly.All(affine...)}
	var err error
	if others != nil {
		condition.Test, err = testOf(scop, strings.Join(others, "&&"))
	}
	return condition, err
}

var conditionOps = map[token.Token]ir.Op{
	token.ADD: ir.Add, token.SUB: ir.Sub, token.MUL: ir.Mul, token.LAND: ir.And, token.LOR: ir.Or,
	token.LSS: ir.Lt, token.LEQ: ir.Le, token.GTR: ir.Gt, token.GEQ: ir.Ge, token.EQL: ir.Eq, token.NEQ: ir.Ne,
}

// testOf reads a condition on sums and products of the sizes, or gives nil for "true". It computes in
// double, where those cannot overflow.
func testOf(scop *poly.Scop, text string) (ir.Expr, error) {
	if text == "true" {
		return nil, nil
	}
	valid := true
	var translate func(e ast.Expr) ir.Expr
	translate = func(e ast.Expr) ir.Expr {
		switch e := e.(type) {
		case *ast.ParenExpr:
			return translate(e.X)
		case *ast.Ident:
			if param := scop.Param(e.Name); param != nil {
				return param.Value
			}
		case *ast.BasicLit:
			if n, err := strconv.ParseInt(e.Value, 10, 64); err == nil {
				return ir.NewInt(n)
			}
		case *ast.CallExpr:
			if name, _ := e.Fun.(*ast.Ident); name != nil && name.Name == "floor" && len(e.Args) == 1 {
				if quotient, _ := e.Args[0].(*ast.BinaryExpr); quotient != nil && quotient.Op == token.QUO {
					if divisor, constant := ir.ConstInt(translate(quotient.Y)); constant && divisor > 0 {
						return ir.NewBinary(ir.FloorDiv, ir.Convert(translate(quotient.X), ir.Int64), ir.NewInt(divisor))
					}
				}
			}
		case *ast.UnaryExpr:
			if e.Op == token.SUB {
				return ir.NewUnary(ir.Neg, ir.Convert(translate(e.X), ir.Float64))
			}
		case *ast.BinaryExpr:
			if op, known := conditionOps[e.Op]; known {
				x := translate(e.X)
				if op != ir.And && op != ir.Or {
					x = ir.Convert(x, ir.Float64)
				}
				return ir.NewBinary(op, x, translate(e.Y))
			}
		}
		valid = false
		return ir.NewInt(0)
	}
	parsed, err := parser.ParseExpr(text)
	if test := translate(parsed); err == nil && valid && test.Type() == ir.Int32 {
		return test, nil
	}
	return nil, fmt.Errorf("this is not a condition on sums and products of the sizes %v", scop.ParamNames())
}
