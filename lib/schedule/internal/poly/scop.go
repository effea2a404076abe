package poly

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly/plain"
)

// Scop is a run of statements whose control flow is affine: a static control part.
type Scop struct {
	ISL  *isl.Context
	Unit *ir.Unit
	Func *ir.Func
	// Source holds the statements as written. They are consecutive in one block.
	Source []ir.Stmt
	Alone  bool // it is the function's only Scop
	// Enclosed says that the region runs on the threads of a construct that stays in place, or must run on its
	// caller's. It gets no new ones.
	Enclosed bool
	// Form is what the model was made of. Its bindings get their values from Loads.
	Form  *plain.Region
	Loads []Load

	Params []*Param
	Stmts  []*Stmt
	// AsRead holds Stmts as they were extracted, whatever steps do to them in a copy of the Scop.
	AsRead []*Stmt
	Arrays []*Array
	// Assumed holds the values of the parameters for which the model is right, and Possible those
	// that their types allow.
	Assumed, Possible isl.Params
	// InRows holds the values for which the subscripts of written arrays stay within their rows.
	InRows isl.Params
	// Bounds holds the asserts that are not affine, such as i*n + j < size, each as one comparison. New
	// code must show that they cannot fail.
	Bounds []*Stmt
	// IndexType is a signed type that holds every counter and parameter.
	IndexType *ir.Type
	// Notes say where the model is conservative, and why.
	Notes []*diag.Error

	counterNames map[string]bool
	dependences  []*Dependence
	between      map[[2]*Stmt]isl.Map
	values       map[string]isl.Map
	pairs        map[pairKey]*pairs
}

// Param is an integer that does not change while a Scop runs.
type Param struct {
	Name  string  // in isl's notation
	Value ir.Expr // a variable, or an expression such as n * m that is safe to evaluate at any time
	Flag  bool    // it is the truth of a condition, and no size
}

// Counter is a loop of the source.
type Counter struct {
	Name   string // in isl's notation; unique among the loops around a statement
	Var    *ir.Var
	Stride int64
	Pos    ir.Pos
	Marks  ir.Marks // the author's pragmas
}

// Stmt is a statement with the set of its executions.
type Stmt struct {
	Name     string // S0, S1, ... through the whole function
	Body     ir.Stmt
	Counters []*Counter // outermost first
	Domain   isl.Set
	Accesses []*Access // in order of evaluation
	// Opaque says why a branch or a loop is treated as one statement. It is nil for an assignment.
	Opaque *diag.Error
	// Origin is the position in the Scop's Source of the statement that holds this one.
	Origin int
	// MayReassociate says that it adds to a variable that the author named in a reduction clause.
	MayReassociate bool
}

// Array is an array or a scalar that a Scop accesses. Scalars that it only reads are left out.
type Array struct {
	Name string // in isl's notation
	Var  *ir.Var
	// Private, if positive, says that the variable holds nothing from one iteration of that many outer
	// loops to the next. Its accesses then start with those counters, as if each iteration had its
	// own copy, and generated code must provide the storage.
	Private int
	// Reach, if not nil, holds the values of the first subscript of a private array whose type does not give its size.
	Reach *isl.Set
	// Home, if not nil, is the array that a private one stands in for. Later code may read it, so generated
	// code must copy the [Scop.LastWrites] there.
	Home *Array
	// Rows holds the extents, innermost first, by which flattened subscripts were split.
	Rows []Aff
	// Jagged says that each subscript but the last selects a pointer, as in a T **.
	Jagged bool
	links  [][]int // for each of these subscripts, the fields that lead from its element to the pointer
}

// Row returns the pointer that some leading subscripts of a jagged array select.
func (a *Array) Row(subscripts []ir.Expr) ir.Expr {
	row := ir.NewRef(a.Var)
	for level, subscript := range subscripts {
		row = ir.At(row, subscript)
		for _, field := range a.links[level] {
			row = &ir.Member{Typed: ir.Typed{T: row.Type().Fields[field].Type}, X: row, Field: field}
		}
	}
	return row
}

// Depth returns how many subscripts of a jagged array select pointers.
func (a *Array) Depth() int { return len(a.links) }

// Access is one read or write by a statement.
type Access struct {
	Array *Array
	Place ir.Expr
	Write bool
	// Relation maps instances of the statement to elements. Unless Exact, it holds more than is
	// really accessed.
	Relation isl.Map
	Exact    bool
	// Subscripts is nil unless each is one affine formula and Place is a whole element. A flattened
	// subscript is split. For a scalar it is empty but not nil.
	Subscripts []Aff
	// Conditional says that some instances of the statement may skip the access.
	Conditional bool
	// Element is Subscripts also where Place is only a field of the element.
	Element []Aff
	// Indices holds the subscripts as written. Bounded says that Relation follows them all.
	Indices []ir.Expr
	Bounded bool

	certain bool   // it does not depend on data whether it happens
	field   string // the scalar field of the element that it is to, or ""
	// relate returns the relation to an array that has copies for as many loops as its Private says.
	relate func(*Array) isl.Map
}

// CounterNames returns the names of the statement's counters.
func (s *Stmt) CounterNames() []string { return counterNames(s.Counters) }

func counterNames(counters []*Counter) []string {
	names := make([]string, len(counters))
	for i, counter := range counters {
		names[i] = counter.Name
	}
	return names
}

// Tuple writes an instance of the statement, as in S1[i, j].
func (s *Stmt) Tuple() string { return Tuple(s.Name, Names(s.CounterNames())) }

// Text returns the first line of the statement as C.
func (s *Stmt) Text() string {
	first, _, more := strings.Cut(ir.Text(s.Body), "\n")
	if more {
		return first + " ..."
	}
	return first
}

// CommonDepth returns how many loops of the source are around both statements.
func CommonDepth(a, b *Stmt) int {
	depth := 0
	for depth < min(len(a.Counters), len(b.Counters)) && a.Counters[depth] == b.Counters[depth] {
		depth++
	}
	return depth
}

// Set reads the set whose text, between the braces, is given as to fmt.Sprintf.
func (s *Scop) Set(format string, args ...any) isl.Set { return s.ISL.Set(s.Braced(format, args...)) }

// Map reads the map whose text, between the braces, is given as to fmt.Sprintf.
func (s *Scop) Map(format string, args ...any) isl.Map { return s.ISL.Map(s.Braced(format, args...)) }

// Where reads the values of the parameters that satisfy a constraint.
func (s *Scop) Where(constraint string) isl.Params { return s.ISL.Params(s.Braced(": %s", constraint)) }

// Braced returns the text of a set or a map with the Scop's parameters declared.
func (s *Scop) Braced(format string, args ...any) string {
	return Tuple("", Names(s.ParamNames())) + " -> { " + fmt.Sprintf(format, args...) + " }"
}

// ParamNames returns the names of the parameters.
func (s *Scop) ParamNames() []string {
	names := make([]string, len(s.Params))
	for i, param := range s.Params {
		names[i] = param.Name
	}
	return names
}

// Param returns the parameter called name, or nil.
func (s *Scop) Param(name string) *Param {
	if i := slices.Index(s.ParamNames(), name); i >= 0 {
		return s.Params[i]
	}
	return nil
}

// AddParam returns the parameter for an integer expression that the Scop does not change.
func (s *Scop) AddParam(value ir.Expr) *Param {
	for _, param := range s.Params {
		if ir.Equal(param.Value, value) {
			return param
		}
	}
	name := ir.Text(value)
	param := &Param{Name: identifier(name, func(name string) bool { return s.counterNames[name] || s.Param(name) != nil }), Value: plain.SpelledOut(value)}
	if ref, ok := value.(*ir.Ref); ok {
		binding := s.Form.Binding(ref.Var)
		param.Flag = ref.T == ir.Bool || binding != nil && binding.Flag
	}
	s.Params = append(s.Params, param)
	t := value.Type()
	s.widenFor(t)
	if param.Flag {
		t = ir.Bool
	}
	if t.Bits < 64 {
		s.Possible = s.Possible.Intersect(s.Where(inRange(Name(param.Name), t)))
	} else if t.Unsigned { // the upper half of its range reads as negative
		s.Assumed = s.Assumed.Intersect(s.Where(param.Name + " >= 0"))
	}
	return param
}

func (s *Scop) widenFor(t *ir.Type) {
	if ir.Promoted(t) != ir.Int32 {
		s.IndexType = ir.Int64
	}
}

// Errorf returns an error that quotes the source at pos.
func (s *Scop) Errorf(pos ir.Pos, format string, args ...any) *diag.Error {
	return s.Unit.Errorf(pos, format, args...)
}

var (
	keywords      = strings.Fields("exists and or implies not infty infinity nan min max rat true false ceild floord mod ceil floor")
	notIdentifier = regexp.MustCompile(`[^A-Za-z0-9_]+`)
)

// identifier returns a name like base that isl can read and that is not taken. Names that start
// with an underscore are kept for the model's own use.
func identifier(base string, taken func(string) bool) string {
	base = strings.Trim(notIdentifier.ReplaceAllString(base, "_"), "_")
	if base == "" || base[0] <= '9' || strings.HasPrefix(base, isl.CounterPrefix) {
		base = "v" + base
	}
	name := base
	for n := 2; taken(name) || slices.Contains(keywords, strings.ToLower(name)); n++ {
		name = base + "_" + strconv.Itoa(n)
	}
	return name
}

// Fresh returns count names for coordinates that clash with no counter or parameter.
func Fresh(stem string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = "_" + stem + strconv.Itoa(i)
	}
	return names
}
