package poly

import (
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/isl"
)

// Fault is the way in which a schedule breaks a dependence.
type Fault int

// The faults.
const (
	Reversed   Fault = iota // the target would run before the source
	Concurrent              // a parallel or vector loop would carry it
	Stale                   // a packed copy would be made before the source has written it
)

// Violation is some dependent instances that a schedule mistreats.
type Violation struct {
	Schedule       *Schedule
	Fault          Fault
	Source, Target int // nests
	Depth          int // of the loop at fault; or that of their common loops, if the nests are in the wrong order
	Pairs          isl.Map
}

// Witness is one pair of a Violation.
type Witness struct {
	Dependence     *Dependence
	Source, Target string // such as "S0 at i=1, j=2"
	Sizes          string // such as "n=4", or empty
	Distance       []int64
	Earlier, Later *Access
}

// Witness returns the smallest example of the violation.
func (v *Violation) Witness() Witness {
	scop, source, target := v.Schedule.Scop, v.Schedule.Nests[v.Source].Stmt, v.Schedule.Nests[v.Target].Stmt
	var w Witness
	var broken isl.Map
	for _, d := range scop.Dependences() {
		if d.Source == source && d.Target == target {
			if w.Dependence, broken = d, d.Relation.Intersect(v.Pairs); !broken.IsEmpty() {
				break
			}
		}
	}
	if usual := broken.Given(scop.Assumed); !usual.IsEmpty() {
		broken = usual
	}
	sizes, point := scop.smallest(broken.Pairs(), len(source.Counters)+len(target.Counters))
	from, to := point[:len(source.Counters)], point[len(source.Counters):]
	w.Source, w.Target, w.Sizes = source.Instance(from), target.Instance(to), assignments(scop.ParamNames(), sizes)
	for i := range CommonDepth(source, target) {
		w.Distance = append(w.Distance, to[i]-from[i])
	}
	w.Earlier, w.Later = scop.accessesOf(w.Dependence, scop.Map("%s -> %s", Tuple(source.Name, Numbers(from)), Tuple(target.Name, Numbers(to))))
	return w
}

// smallest returns the parameters and the coordinates of an element of a set, as near to 0 as it finds.
func (s *Scop) smallest(set isl.Set, coordinates int) (params, point []int64) {
	own := Names(Fresh("x", coordinates))
	all := slices.Concat(Names(s.ParamNames()), own)
	flat := set.Apply(s.Map("%s -> %s", Tuple("", own), Tuple("", all))).AnyParams()
	natural := Fresh("x", len(all))
	constraints := lists.Map(natural, func(name string) string { return name + " >= 0" })
	if positive := flat.Intersect(s.ISL.Set(fmt.Sprintf("{ %s : %s }", Tuple("", Names(natural)), All(constraints...)))); !positive.IsEmpty() {
		flat = positive.LexMin()
	}
	values, _ := flat.Sample()
	return values[:len(s.Params)], values[len(s.Params):]
}

// accessesOf returns two accesses of the right kinds that meet in some of the pairs of a dependence.
func (s *Scop) accessesOf(d *Dependence, pairs isl.Map) (earlier, later *Access) {
	for _, a := range d.Source.Accesses {
		for _, b := range d.Target.Accesses {
			if a.Array != d.Array || b.Array != d.Array || a.Write != (d.Kind != Anti) || b.Write != (d.Kind != Flow) {
				continue
			}
			if earlier, later = a, b; !a.Relation.Then(b.Relation.Reverse()).Intersect(pairs).IsEmpty() {
				return a, b
			}
		}
	}
	return earlier, later
}

// Numbers returns an expression for each value.
func Numbers(values []int64) []Aff {
	return lists.Map(values, Number)
}

// Instance describes one execution of the statement, such as "S0 at i=1, j=2".
func (s *Stmt) Instance(values []int64) string {
	if len(values) == 0 {
		return s.Name
	}
	return s.Name + " at " + assignments(s.CounterNames(), values)
}

func assignments(names []string, values []int64) string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = fmt.Sprintf("%s=%d", name, values[i])
	}
	return strings.Join(texts, ", ")
}

// Explain describes the violation at the later access, as the fault of the step called culprit.
func (v *Violation) Explain(culprit string) *diag.Error {
	w, scop := v.Witness(), v.Schedule.Scop
	d := w.Dependence
	verb := func(access *Access) string {
		if access.Write {
			return "writes " + ir.Text(access.Place)
		}
		return "reads " + ir.Text(access.Place)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s is illegal: it breaks the %s dependence %s -> %s on %s", culprit, d.Kind, d.Source.Name, d.Target.Name, d.Array.Var.Name)
	if slices.ContainsFunc(w.Distance, func(steps int64) bool { return steps != 0 }) {
		fmt.Fprintf(&text, ", with distance (%s)", strings.Trim(Tuple("", Numbers(w.Distance)), "[]"))
	}
	err := scop.Errorf(w.Later.Place.Position(), "%s", text.String())

	text.Reset()
	if w.Sizes != "" {
		fmt.Fprintf(&text, "With %s: ", w.Sizes)
	}
	fmt.Fprintf(&text, "%s %s, and then %s %s, ", w.Source, verb(w.Earlier), w.Target, verb(w.Later))
	if d.Exact(scop) {
		text.WriteString("the same element.\n")
	} else {
		text.WriteString("which may be the same element.\n")
	}
	text.WriteString([...]string{
		Reversed:   "The step would swap them.",
		Concurrent: "The step would let them run at the same time.",
		Stale:      "The copy would be made before the write.",
	}[v.Fault])
	return err.WithHint("%s", text.String())
}
