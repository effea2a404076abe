package isl

import (
	"strconv"
	"strings"

	"loopbook/internal/lists"
)

// Node is a statement of generated code: a [For], an [If], a [Mark] or a [Call].
type Node interface{ isNode() }

// The statements.
type (
	// For is the loop at Depth in the schedule, counting from 0. Loops with one iteration are
	// usually left out, so depths may be skipped.
	For struct {
		Depth       int
		First, Cond Expr
		Stride      int64
		Body        []Node
	}

	// If is a guard.
	If struct {
		Cond       Expr
		Then, Else []Node
	}

	// Mark is the code for a [Schedule.Marked] subtree.
	Mark struct {
		Label string
		Body  []Node
	}

	// Call runs one instance of a statement.
	Call struct {
		Name string
		Args []Expr
	}
)

func (For) isNode()  {}
func (If) isNode()   {}
func (Mark) isNode() {}
func (Call) isNode() {}

// Expr is an integer expression of generated code.
type Expr struct {
	Op    Op
	Args  []Expr
	Name  string // of a Param
	Value int64  // of a Number, or the depth of a Counter's loop
}

// Op is the kind of an [Expr].
type Op int

// The operators, in the order of enum isl_ast_expr_op_type, and then the leaves.
const (
	And Op = iota
	AndThen
	Or
	OrElse
	Max // of two or more
	Min
	Neg
	Add
	Sub
	Mul
	ExactDiv
	FloorDiv
	PositiveDiv // the dividend is not negative
	PositiveRem
	ZeroRem // only compared with zero
	Cond
	Select
	Eq
	Le
	Lt
	Ge
	Gt

	Number Op = iota + 100
	Param
	Counter
)

// CounterPrefix starts the names of loop counters in generated code. No parameter may start so.
const CounterPrefix = "isl_c"

// Generate returns loops that visit the elements in the order s, which is at most depth loops deep,
// for the values known of the parameters.
func (s Schedule) Generate(known Params, depth int) []Node {
	c := s.o.c
	c.option("ast_build_atomic_upper_bound", 1)
	c.option("ast_build_detect_min_max", 1)
	c.option("ast_build_scale_strides", 0)
	counters := c.give("id_list", "id_list_alloc", c, depth)
	for i := range depth {
		counters = counters.with("add", c.mustRead("id", CounterPrefix+strconv.Itoa(i)))
	}
	build := c.give("ast_build", "ast_build_from_context", known.o).with("set_iterators", counters)
	return readNodes(build.get("ast_node", "node_from_schedule", s.o))
}

// Condition returns the expression that tests for p.
func (p Params) Condition() Expr {
	anything := p.o.c.give("set", "set_universe", p.o.get("space", "get_space"))
	build := p.o.c.give("ast_build", "ast_build_from_context", anything)
	return readExpr(build.get("ast_expr", "expr_from_set", p.o))
}

// Extremes returns the least and the greatest value of one coordinate of a bounded set in one space.
// They are right for the values known of the parameters, wherever the set is not empty.
func (s Set) Extremes(coordinate int, known Params) (least, greatest Expr) {
	c, set := s.o.c, s.o.as("set")
	c.option("ast_build_detect_min_max", 1)
	build := c.give("ast_build", "ast_build_from_context", known.Intersect(s.Params()).o)
	extreme := func(method string) Expr {
		return readExpr(build.get("ast_expr", "expr_from_pw_aff", set.to("pw_aff", method, coordinate).with("coalesce")))
	}
	return extreme("dim_min"), extreme("dim_max")
}

func readNodes(o object) []Node {
	const loop, guard, block, mark = 1, 2, 3, 4 // enum isl_ast_node_type
	expr := func(method string) Expr { return readExpr(o.get("ast_expr", method)) }
	body := func(method string) []Node { return readNodes(o.get("ast_node", method)) }
	switch o.count("get_type") {
	case loop:
		return []Node{For{
			Depth: int(expr("for_get_iterator").Value),
			First: expr("for_get_init"), Cond: expr("for_get_cond"), Stride: expr("for_get_inc").Value,
			Body: body("for_get_body"),
		}}
	case guard:
		node := If{Cond: expr("if_get_cond"), Then: body("if_get_then_node")}
		if o.is("if_has_else_node") {
			node.Else = body("if_get_else_node")
		}
		return []Node{node}
	case block:
		return lists.FlatMap(o.list("ast_node", "block_get_children"), readNodes)
	case mark:
		return []Node{Mark{o.get("id", "mark_get_id").name("get_name"), body("mark_get_node")}}
	default:
		call := expr("user_get_expr")
		return []Node{Call{call.Args[0].Name, call.Args[1:]}}
	}
}

func readExpr(o object) Expr {
	const identifier, number = 1, 2 // enum isl_ast_expr_type
	switch o.count("get_type") {
	case identifier:
		name := o.get("id", "get_id").name("get_name")
		if digits, ok := strings.CutPrefix(name, CounterPrefix); ok {
			depth, _ := strconv.ParseInt(digits, 10, 64)
			return Expr{Op: Counter, Value: depth}
		}
		return Expr{Op: Param, Name: name}
	case number:
		return Expr{Op: Number, Value: o.get("val", "get_val").mustNumber()}
	default:
		e := Expr{Op: Op(o.count("get_op_type"))}
		for i := range o.count("get_op_n_arg") {
			e.Args = append(e.Args, readExpr(o.get("ast_expr", "get_op_arg", i)))
		}
		return e
	}
}
