package algo

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
)

// This file reads declarations and definitions. A Func's first definition is pure: its arguments are
// distinct Vars. A later one is an update, which is checked so that its Vars can be looped over in any
// order, and each of its variables must have a loop.

// axes names the variables of an RDom, and those of a Func that has no names for them.
var axes = []string{"x", "y", "z", "w"}

func (r *reader) bind(pos Pos, name string, meaning any) {
	if _, taken := r.names[name]; taken {
		diag.Raise(pos.Errorf("%s is declared already", name).WithHint("  try: another name"))
	}
	if slices.Contains(reserved, name) || Types[name] != nil {
		diag.Raise(pos.Errorf("%s is a built-in function", name).WithHint("  try: another name"))
	}
	r.names[name] = meaning
}

func (r *reader) addFunc(f *Func) {
	if len(f.Vars) == 0 || len(f.Vars) > maxDimensions {
		diag.Raise(f.Errorf("%s has %d dimensions", f.Name, len(f.Vars)).WithHint("  try: from 1 to %d", maxDimensions))
	}
	if len(r.Funcs) == maxFuncs {
		diag.Raise(f.Errorf("a pipeline may have at most %d Funcs", maxFuncs))
	}
	if r.bind(f.Pos, f.Name, f); f.IsInput() {
		r.Inputs = append(r.Inputs, f)
	} else {
		r.Funcs = append(r.Funcs, f)
	}
}

// declare reads name := value.
func (r *reader) declare(name *ast.Ident, value ast.Expr) {
	pos := r.pos(name)
	switch kind, args := callOf(value); strings.ToLower(kind) {
	case "input":
		r.addFunc(r.input(pos, name.Name, args))
	case "rdom":
		r.bind(pos, name.Name, r.rdom(pos, name.Name, args))
	case "clamped":
		r.addFunc(r.clamped(pos, name.Name, args))
	default:
		constant := r.expr(value)
		if constant.Kind != Literal && constant.Kind != Size {
			diag.Raise(pos.Errorf("%s is not a constant", name.Name).WithHint("  try: a Func, as in %s(x, y) = %s", name.Name, r.source(value)))
		}
		r.bind(pos, name.Name, constant)
	}
}

func (r *reader) input(pos Pos, name string, args []ast.Expr) *Func {
	if len(args) < 2 || Types[r.source(args[0])] == nil {
		diag.Raise(pos.Errorf("input %s needs a type, and a name or a size for each dimension", name).
			WithHint("  try: input(uint8, x, y) or input(float32, 512, 512); the types are uint8, int8, their 16- and 32-bit kin, float32 and float64"))
	}
	f := &Func{Pos: pos, Name: name, Type: Types[r.source(args[0])]}
	for i, arg := range args[1:] {
		variable, size := axes[i%len(axes)], int64(0)
		if e := r.expr(arg); e.Kind == Variable && e.RDom == nil {
			variable = e.Name
		} else if size = r.integer(arg); size <= 0 {
			diag.Raise(r.pos(arg).Errorf("input %s cannot have a size of %d", name, size))
		}
		if slices.Contains(f.Vars, variable) {
			diag.Raise(r.pos(arg).Errorf("input %s has two dimensions called %s", name, variable))
		}
		f.Vars, f.Sizes = append(f.Vars, variable), append(f.Sizes, size)
	}
	return f
}

func (r *reader) rdom(pos Pos, name string, args []ast.Expr) *RDom {
	if len(args) == 0 || len(args)%2 != 0 || len(args) > 2*maxDimensions {
		diag.Raise(pos.Errorf("RDom %s needs a first value and an extent for each of 1 to %d variables", name, maxDimensions).WithHint("  try: rdom(0, 10) or rdom(-1, 3, -1, 3)"))
	}
	domain := &RDom{Pos: pos, Name: name}
	for i, arg := range args {
		bound := r.expr(arg)
		if bound.Type != ir.Int32 || bound.All(Variable) != nil || bound.All(Call) != nil {
			diag.Raise(bound.Errorf("the bounds of RDom %s must be integers made of constants and the sizes of inputs", name).WithHint("  try: rdom(0, in.width), say"))
		}
		if i%2 == 0 {
			domain.Mins, domain.Vars = append(domain.Mins, bound), append(domain.Vars, name+"."+axes[i/2])
		} else {
			domain.Extents = append(domain.Extents, bound)
		}
	}
	if len(domain.Vars) == 1 {
		domain.Vars[0] = name
	}
	return domain
}

// clamped makes the Func that repeats an input's edges for ever.
func (r *reader) clamped(pos Pos, name string, args []ast.Expr) *Func {
	var input *Func
	if len(args) == 1 {
		input = r.Func(r.source(args[0]))
	}
	if input == nil || !input.IsInput() {
		diag.Raise(pos.Errorf("clamped takes one input").WithHint("  try: %s := clamped(in); for a Func, use f(clamp(x, 0, 99))", name))
	}
	f := &Func{Pos: pos, Name: name, Type: input.Type, Vars: input.Vars}
	read := &Expr{Pos: pos, Kind: Call, Type: input.Type, Func: input}
	for i, variable := range variables(pos, f.Vars) {
		last := binary(ir.Sub, sizeOf(pos, input, i), literal(pos, 1))
		read.Args = append(read.Args, binary(ir.Max, binary(ir.Min, variable, last), literal(pos, 0)))
	}
	list := strings.Join(f.Vars, ", ")
	f.add(pos, variables(pos, f.Vars), read, fmt.Sprintf("%s(%s) = %s(%[2]s), clamped", name, list, input.Name))
	return f
}

func variables(pos Pos, names []string) []*Expr {
	return lists.Map(names, func(name string) *Expr { return &Expr{Pos: pos, Kind: Variable, Type: ir.Int32, Name: name} })
}

func (f *Func) add(pos Pos, args []*Expr, value *Expr, text string) *Def {
	def := &Def{Pos: pos, Func: f, Index: len(f.Defs), Args: args, Value: value, Text: text}
	def.Calls = def.all(Call)
	f.Defs = append(f.Defs, def)
	return def
}

// all returns the expressions of a kind on both sides of the definition.
func (d *Def) all(kind Kind) []*Expr {
	return (&Expr{Kind: Select, Args: append(slices.Clone(d.Args), d.Value)}).All(kind)
}

var updateOperators = map[token.Token]ir.Op{token.ADD_ASSIGN: ir.Add, token.SUB_ASSIGN: ir.Sub, token.MUL_ASSIGN: ir.Mul, token.QUO_ASSIGN: ir.Div}

// define reads a pure definition or an update.
func (r *reader) define(s *ast.AssignStmt, name string, argSyntax []ast.Expr) {
	pos := r.pos(s)
	op, isCompound := updateOperators[s.Tok]
	if !isCompound && s.Tok != token.ASSIGN {
		diag.Raise(pos.Errorf("%s cannot be defined with %s", name, s.Tok).WithHint("  try: =, +=, -=, *= or /="))
	}
	args := r.subscripts(argSyntax)
	r.defining, r.definingAt = name, args
	value := r.expr(s.Rhs[0])
	r.defining = ""
	if value.Type == ir.Bool {
		diag.Raise(value.Errorf("%s cannot hold a condition", name).WithHint("  try: uint8(%s)", r.source(s.Rhs[0])))
	}
	f := r.Func(name)
	if f == nil {
		f = &Func{Pos: pos, Name: name, Type: value.Type}
		if !isCompound {
			r.definePure(f, s, args, value)
			return
		}
		r.defineStart(f, args, op)
	}
	target := r.read(pos, f, args)
	if isCompound {
		value = binary(op, target, value)
	}
	if value.Untyped && (f.Type.IsFloat() || value.Type.IsInteger()) {
		value = convert(value, f.Type)
	}
	if value.Type != f.Type && !f.IsInput() {
		diag.Raise(pos.Errorf("%s holds %s, but this update gives %s", name, TypeName(f.Type), TypeName(value.Type)).
			WithHint("  try: a cast, or starting from %s(%s) = %s(0)", name, strings.Join(f.Vars, ", "), TypeName(value.Type)))
	}
	r.checkUpdatable(pos, f)
	checkUpdate(f.add(pos, args, value, r.source(s)))
}

func (r *reader) definePure(f *Func, s *ast.AssignStmt, args []*Expr, value *Expr) {
	def := f.add(f.Pos, args, convert(value, f.Type), r.source(s))
	_, argSyntax := callOf(s.Lhs[0])
	start := fmt.Sprintf("%s(%s) = %s(0)", f.Name, strings.Join(freeNames(args), ", "), TypeName(f.Type))
	for i, arg := range args {
		if def.PureVar(i) == "" || slices.Contains(f.Vars, arg.Name) {
			refuse(def, arg.Errorf("the pure definition of %s is at %s, which is not a Var of its own; a pure definition gives every point a value", f.Name, r.source(argSyntax[i])).
				WithHint("  try: moving the arithmetic to the right side, or defining %s first, which makes this line an update", start))
		}
		f.Vars = append(f.Vars, arg.Name)
	}
	for _, v := range value.All(Variable) {
		if v.RDom != nil {
			refuse(def, v.Errorf("the pure definition of %s uses the RDom %s, but only an update has loops over an RDom", f.Name, v.RDom.Name).
				WithHint("  try: %s += %s, to sum over %s\n   or: to work in chunks, drop the RDom, split the consumer's loop, and compute %s at it",
					r.source(s.Lhs[0]), r.source(s.Rhs[0]), v.RDom.Name, f.Name))
		}
	}
	checkBound(def)
	r.addFunc(f)
}

// freeNames names a Func's dimensions after the Vars among args, and otherwise after the axes.
func freeNames(args []*Expr) []string {
	names := make([]string, len(args))
	for i, arg := range args {
		name := arg.Name
		if arg.Kind != Variable || arg.RDom != nil {
			name = axes[i%len(axes)]
			for slices.ContainsFunc(args, func(e *Expr) bool { return e.IsVariable(name) }) {
				name += "_"
			}
		}
		for slices.Contains(names, name) {
			name += "_"
		}
		names[i] = name
	}
	return names
}

// defineStart gives a Func that is first met in f(...) += or *= the value that changes nothing.
func (r *reader) defineStart(f *Func, args []*Expr, op ir.Op) {
	start := 0.0
	if op == ir.Mul || op == ir.Div {
		start = 1
	}
	f.Vars = freeNames(args)
	f.add(f.Pos, variables(f.Pos, f.Vars), convert(literal(f.Pos, start), f.Type), fmt.Sprintf("%s(%s) = %v", f.Name, strings.Join(f.Vars, ", "), start))
	r.addFunc(f)
}

func (r *reader) checkUpdatable(pos Pos, f *Func) {
	if f.IsInput() {
		diag.Raise(pos.Errorf("%s is an input, which cannot be changed", f.Name).WithHint("  try: copying it to a Func, and updating that"))
	}
	for _, other := range r.Funcs {
		for _, def := range other.Defs {
			if other != f && slices.ContainsFunc(def.Calls, func(call *Expr) bool { return call.Func == f }) {
				diag.Raise(pos.Errorf("%s cannot be updated after %s has used it", f.Name, other.Name).WithHint("  try: moving this line above line %d", def.Line))
			}
		}
	}
	// An update may read Funcs that were defined after its own.
	r.Funcs = append(slices.DeleteFunc(r.Funcs, func(other *Func) bool { return other == f }), f)
}

func checkUpdate(def *Def) {
	for _, v := range def.all(Variable) {
		if v.RDom != nil && def.RDom != nil && v.RDom != def.RDom {
			refuse(def, v.Errorf("this update of %s uses two RDoms, %s and %s", def.Func.Name, def.RDom.Name, v.RDom.Name).
				WithHint("  try: one RDom with several variables, as in rdom(0, 3, 0, 3)"))
		}
		if v.RDom != nil {
			def.RDom = v.RDom
		}
	}
	checkBound(def)
	for i, arg := range def.Args {
		name := def.PureVar(i)
		if name == "" {
			continue
		}
		if slices.ContainsFunc(def.Args[:i], func(e *Expr) bool { return e.IsVariable(name) }) || !def.Independent(name) {
			refuse(def, arg.Errorf("this update of %s must have the Var %s alone in one and the same place in each use of %[1]s, since a Var's points are independent", def.Func.Name, name).
				WithHint("  try: an RDom in place of %s, whose points are taken in order", name))
		}
	}
}

// checkBound checks that each Var has a loop.
func checkBound(def *Def) {
	for _, v := range def.all(Variable) {
		if v.RDom == nil && !slices.ContainsFunc(def.Args, func(arg *Expr) bool { return arg.IsVariable(v.Name) }) {
			refuse(def, v.Errorf("%s is not one of the Vars at which %s is defined here, nor an RDom or a constant", v.Name, def.Func.Name).
				WithHint("  try: making %s an argument by itself on the left, or declaring %[1]s := rdom(0, 10)", v.Name))
		}
	}
}

// refuse raises an error that shows the loops that the definition would have.
func refuse(def *Def, err *diag.Error) {
	indent := "  "
	nest := "produce " + def.Func.Name + "\n"
	for i := range slices.Backward(def.Args) {
		loop := def.PureVar(i)
		if loop == "" && def.Index == 0 {
			loop = "?"
		}
		if loop != "" {
			nest += indent + "for " + loop + "\n"
			indent += "  "
		}
	}
	diag.Raise(InNest(err, nest+indent+def.Text))
}
