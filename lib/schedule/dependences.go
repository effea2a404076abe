package schedule

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/lists"
	"loopbook/lib/display"
	"loopbook/lib/loop"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/guard"
	"loopbook/lib/schedule/internal/poly/step"
)

// An Analysis says what constrains the order of a program's loops. It shows itself as a table of
// dependences, the tree of loops, the iteration space and the graph of statements.
type Analysis struct {
	Program     string
	Statements  []Statement
	Dependences []Dependence
	Loops       []Loop
	// Assumptions are the conditions under which the analysis holds, such as that arrays do not overlap, or
	// that a row of a flattened array is no longer than its stride. Scheduled code tests them.
	Assumptions []string
	// Notes say where the analysis is conservative, and why.
	Notes []string

	tree  display.Tree
	space display.View
}

// A Statement is an assignment, or a branch or loop that is not affine.
type Statement struct {
	Name string // S0, S1, ...
	Line int
	Text string
}

// A Dependence is pairs of executions that touch one element, at least one writing it, with no
// write in between.
type Dependence struct {
	Kind           string // "flow" (a write, then a read), "anti" (a read, then a write) or "output"
	Array          string
	Source, Target string // statements
	// Loops are those around both statements, apart from loops over tiles and blocks.
	Loops []string
	// Distance is how many iterations of each loop lie from source to target. It is nil if that varies.
	Distance []int
	// Direction has one of <, =, >, <=, >= or * for each loop: how the source's iteration compares
	// with the target's.
	Direction []string
	// CarriedBy names the loops that are the outermost to separate some pair. It is empty if both
	// executions are always in one iteration.
	CarriedBy []string
	// Exact is false if the dependence is only possible, because of something that is not affine.
	Exact bool
}

// A Loop is one loop of a program, with what its dependences allow.
type Loop struct {
	Name       string
	Depth      int // 0 is outermost
	Statements []string
	// Parallel says that it carries no dependence, and Reduction that it carries only sums, products,
	// minima or maxima, and the places of those.
	Parallel, Reduction bool
	// Band names the run of loops, this among them, that may be put in any order, and so tiled.
	Band []string
}

// Dependences analyses p. For a scheduled program, the distances and the loops are those of its new order.
func Dependences(ctx context.Context, p *loop.Program) (*Analysis, error) {
	var a *Analysis
	err := withState(ctx, p, func(state *step.State) error {
		a = &Analysis{Program: p.Name(), Notes: state.Model.Notes()}
		for _, s := range state.Schedules {
			a.addRegion(s)
		}
		if space, err := drawSpace(state, View{}); err == nil { // a single loop has no picture
			a.space = space.Display()
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return a, nil
}

func (a *Analysis) addRegion(s *poly.Schedule) {
	scop := s.Scop
	for _, stmt := range scop.Stmts {
		a.Statements = append(a.Statements, Statement{stmt.Name, stmt.Body.Position().Line, stmt.Text()})
	}
	a.Assumptions = lists.AppendNew(a.Assumptions, guard.Assumptions(scop)...)
	for _, array := range scop.Arrays {
		note := fmt.Sprintf("%s holds nothing from one iteration to the next, so each is given its own copy", array.Var.Name)
		if array.Private > 0 && !slices.Contains(a.Notes, note) {
			a.Notes = append(a.Notes, note)
		}
	}
	for _, d := range scop.Dependences() {
		for source, from := range s.Nests {
			for target, to := range s.Nests {
				if from.Stmt == d.Source && to.Stmt == d.Target {
					a.addDependence(s, d, source, target)
				}
			}
		}
	}
	a.tree.Children = append(a.tree.Children, a.addLoops(s, s.All(), 0, nil)...)
}

// addDependence adds a row for each distance between two nests if there are few, and else one for all.
func (a *Analysis) addDependence(s *poly.Schedule, d *poly.Dependence, source, target int) {
	scop, from, to := s.Scop, s.Nests[source], s.Nests[target]
	pairs := d.Relation.From(from.Domain).To(to.Domain).Given(scop.Assumed.Gist(scop.Possible))
	if pairs.IsEmpty() {
		return
	}
	var loops []string
	var starts, ends []poly.Aff
	for depth, l := range from.Loops[:s.Common(source, target)] {
		if !l.Tile && l.Value.IsLinear() {
			loops = append(loops, l.Name)
			starts, ends = append(starts, l.Value.Floor(l.Step)), append(ends, to.Loops[depth].Value.Floor(l.Step))
		}
	}
	start := scop.Map("%s -> %s", from.Stmt.Tuple(), poly.Tuple("", starts))
	end := scop.Map("%s -> %s", to.Stmt.Tuple(), poly.Tuple("", ends))
	distances := start.Reverse().Then(pairs).Then(end).Deltas().AnyParams().Coalesce()
	add := func(pairs isl.Map, distance []int, direction []string) {
		a.Dependences = append(a.Dependences, Dependence{
			d.Kind.String(), d.Array.Var.Name, d.Source.Name, d.Target.Name, loops, distance, direction,
			carriers(s, pairs, source, target), d.Exact(scop),
		})
	}
	const fewDistances = 9
	vectors, few := distances.Points(fewDistances)
	if !few {
		add(pairs, nil, directions(distances, len(loops)))
	}
	for _, vector := range vectors {
		now := poly.Names(poly.Fresh("x", len(vector)))
		later, distance := slices.Clone(now), []int{}
		var direction []string
		for i, n := range vector {
			later[i], distance = now[i].Plus(n), append(distance, int(n))
			direction = append(direction, [...]string{">", "=", "<"}[cmp.Compare(n, 0)+1])
		}
		apart := scop.Map("%s -> %s", poly.Tuple("", now), poly.Tuple("", later))
		add(pairs.Intersect(start.Then(apart).Then(end.Reverse())).Coalesce(), distance, direction)
	}
}

func directions(distances isl.Set, count int) []string {
	direction := make([]string, count)
	for i := range direction {
		least, greatest := distances.Bounds(i)
		switch {
		case least.Finite && least.Value > 0:
			direction[i] = "<"
		case greatest.Finite && greatest.Value < 0:
			direction[i] = ">"
		case least.Finite && least.Value == 0 && least == greatest:
			direction[i] = "="
		case least.Finite && least.Value == 0:
			direction[i] = "<="
		case greatest.Finite && greatest.Value == 0:
			direction[i] = ">="
		default:
			direction[i] = "*"
		}
	}
	return direction
}

func carriers(s *poly.Schedule, pairs isl.Map, source, target int) []string {
	var names []string
	for depth := range s.Common(source, target) {
		if carried, ok := s.Carried(source, target, depth); ok && !carried.Intersect(pairs).IsEmpty() {
			names = append(names, s.Nests[source].Loops[depth].Name)
		}
	}
	return names
}

// addLoops adds the loops of a span from depth on, and returns them as trees. The band is that of the loop around them.
func (a *Analysis) addLoops(s *poly.Schedule, span poly.Span, depth int, band []string) []display.Tree {
	var trees []display.Tree
	for _, child := range s.Children(span, depth) {
		nest := s.Nests[child.Start]
		if depth == len(nest.Loops) {
			trees = append(trees, display.Tree{Label: nest.Stmt.Name + ": " + nest.Stmt.Text()})
			continue
		}
		l := Loop{
			Name: nest.Loops[depth].Name, Depth: depth, Band: band,
			Parallel: s.IsParallel(child.Start, depth), Reduction: s.IsSearch(child.Start, depth),
		}
		if child != span || !slices.Contains(band, l.Name) {
			l.Band = bandFrom(s, child, depth)
		}
		for _, inner := range s.Nests[child.Start:child.End] {
			l.Statements = append(l.Statements, inner.Stmt.Name)
		}
		a.Loops = append(a.Loops, l)
		trees = append(trees, display.Tree{Label: heading(nest.Loops[depth]), Note: l.remarks(nest.Loops[depth]), Children: a.addLoops(s, child, depth+1, l.Band)})
	}
	return trees
}

// bandFrom returns the longest run of perfectly nested, permutable loops that starts at depth.
func bandFrom(s *poly.Schedule, span poly.Span, depth int) []string {
	loops := s.Nests[span.Start].Loops
	band := []string{loops[depth].Name}
	for last := depth + 1; last < len(loops) && s.Around(span.Start, last+1) == span && s.IsPermutable(span, depth, last); last++ {
		band = append(band, loops[last].Name)
	}
	return band
}

func heading(l poly.Loop) string {
	value := l.Value
	if l.Down {
		value = value.Times(-1)
	}
	text := "for " + l.Name
	if l.Size != nil {
		text += " in steps of " + l.Size.Name
	} else if value.String() != l.Name {
		text += " = " + value.String()
	}
	if l.Down {
		text += ", downwards"
	}
	return text
}

func (l Loop) remarks(marks poly.Loop) string {
	remarks := []string{"sequential"}
	if l.Parallel {
		remarks[0] = "parallel"
	} else if l.Reduction {
		remarks[0] = "reduction"
	}
	if len(l.Band) > 1 && l.Band[0] == l.Name {
		remarks = append(remarks, strings.Join(l.Band, ", ")+" are permutable")
	}
	for _, mark := range []struct {
		set  bool
		text string
	}{{marks.Parallel, "runs on threads"}, {marks.Vector || marks.Independent, "vectorised"}, {marks.Unrolled > 0, "unrolled"}} {
		if mark.set {
			remarks = append(remarks, mark.text)
		}
	}
	return strings.Join(remarks, "; ")
}
