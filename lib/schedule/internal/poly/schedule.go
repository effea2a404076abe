package poly

import (
	"cmp"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/isl"
)

// A tree of loops is stored flat. Each nest lists all the loops around it, and says how many of them it
// shares with the nest before it:
//
//	for i { S0; for j { S1; S2 } }    S0: [i], 0    S1: [i j], 1    S2: [i j], 2
//
// So fusing and distributing change one number, and a subtree is a [Span] of the list.

// Schedule is an order of a Scop's statement instances: a tree of loops, stored as the list of its
// leaves. Use [Schedule.Clone] before changing one.
type Schedule struct {
	Scop  *Scop
	Nests []Nest
	// When holds conditions on the parameters. If one fails, generated code tries Others in turn, and
	// then runs the source.
	When   []*Condition
	Others []*Schedule
}

// Condition is a test of the parameters, in two parts. Either may be missing.
type Condition struct {
	Affine string
	Test   ir.Expr
	Stmts  []string // it concerns the nests that hold one of these; nil is all
}

// Conditions returns those that concern the schedule's statements.
func (s *Schedule) Conditions() []*Condition {
	return slices.DeleteFunc(slices.Clone(s.When), func(c *Condition) bool {
		return c.Stmts != nil && !slices.ContainsFunc(s.Nests, func(n Nest) bool { return slices.Contains(c.Stmts, n.Stmt.Name) })
	})
}

// Nest is a statement, or some of its instances, with the loops around it.
type Nest struct {
	Stmt   *Stmt
	Domain isl.Set
	Loops  []Loop // outermost first
	// Shared is how many of the loops are also around the nest before this one.
	Shared int
	Packs  []*Pack
	// Overlap is nil unless the nest runs in overlapped tiles.
	Overlap *Overlap
	Outline *Outline // or nil
	Block   *Block   // or nil
	// WholeBlocks says that Domain is known to hold only whole blocks of the unrolled loops.
	WholeBlocks bool
}

// Loop is one loop of a schedule, as one statement sees it.
type Loop struct {
	Name  string
	Value Aff   // of the statement's counters; the loop takes its values in increasing order
	Step  int64 // between successive values
	Down  bool  // it prints as a loop over -Value that counts down
	Pos   ir.Pos

	// Tile marks a loop over tiles. If Size is set, the tiles are as wide as that parameter, and Value
	// is the expression that they cut, since the start of such a tile is not affine.
	Tile bool
	Cuts string // the name of the loop that was tiled
	Size *Param

	Parallel, Vector bool
	Independent      bool // tell the compiler that no dependence is carried
	// Joined says that the loop's iterations are dealt to the threads of the parallel loop just outside it.
	Joined bool
	// Threads, if set, is the condition on which a parallel loop starts any.
	Threads ir.Expr
	// Partial, if positive, is the number of partial results into which each sum along the loop is split.
	Partial int64
	// Unrolled, if positive, says that the loop runs through aligned blocks of that many steps, and
	// is written out.
	Unrolled int64
	Flat     bool // it has constant bounds, and is written out whole
}

// Concurrent reports whether the loop is marked as carrying no dependence, apart from sums that may be split.
func (l Loop) Concurrent() bool {
	return l.Parallel || l.Joined || l.Vector || l.Independent || l.Partial > 0
}

// Pack asks for what a reference reads to be copied to a buffer in each iteration of a loop.
type Pack struct {
	Access *Access
	Loop   string
}

// Original returns the order of the source.
func (s *Scop) Original() *Schedule {
	schedule := &Schedule{Scop: s}
	for i, stmt := range s.Stmts {
		nest := Nest{Stmt: stmt, Domain: stmt.Domain}
		for _, counter := range stmt.Counters {
			nest.Loops = append(nest.Loops, counter.Loop())
		}
		if i > 0 {
			nest.Shared = CommonDepth(s.Stmts[i-1], stmt)
		}
		schedule.Nests = append(schedule.Nests, nest)
	}
	return schedule
}

// Loop returns the loop as the source runs it.
func (c *Counter) Loop() Loop {
	loop := Loop{Name: c.Name, Value: Name(c.Name), Step: c.Stride, Pos: c.Pos}
	if c.Stride < 0 {
		loop.Value, loop.Step, loop.Down = loop.Value.Times(-1), -c.Stride, true
	}
	return loop
}

// Clone returns a copy whose nests and loops may be changed.
func (s *Schedule) Clone() *Schedule {
	clone := &Schedule{s.Scop, slices.Clone(s.Nests), slices.Clone(s.When), slices.Clone(s.Others)}
	for i := range clone.Nests {
		clone.Nests[i] = clone.Nests[i].Clone()
	}
	return clone
}

// Clone returns a copy whose loops and packs may be changed.
func (n Nest) Clone() Nest {
	n.Loops, n.Packs = slices.Clone(n.Loops), slices.Clone(n.Packs)
	return n
}

// Stmts returns the statements of some nests, each once.
func Stmts(nests []Nest) []*Stmt {
	var stmts []*Stmt
	for _, nest := range nests {
		stmts = lists.AppendNew(stmts, nest.Stmt)
	}
	return stmts
}

// Only returns the order of some statements, without the others.
func (s *Schedule) Only(stmts []*Stmt) *Schedule {
	part, last := &Schedule{Scop: s.Scop, When: s.When, Others: s.Others}, -1
	for i, nest := range s.Nests {
		if !slices.Contains(stmts, nest.Stmt) {
			continue
		}
		if nest.Shared = 0; last >= 0 {
			nest.Shared = s.Common(last, i)
		}
		part.Nests, last = append(part.Nests, nest.Clone()), i
	}
	return part
}

// SameOrder reports whether two schedules have the same loops, with the same marks and buffers.
func (s *Schedule) SameOrder(other *Schedule) bool {
	return slices.EqualFunc(s.Nests, other.Nests, func(a, b Nest) bool {
		return a.Stmt == b.Stmt && a.Domain == b.Domain && a.Shared == b.Shared && a.Block == b.Block && a.Overlap == b.Overlap &&
			slices.Equal(a.Packs, b.Packs) && slices.EqualFunc(a.Loops, b.Loops, func(x, y Loop) bool {
			return x.Value.Equal(y.Value) && x.Concurrent() == y.Concurrent() && x.Unrolled == y.Unrolled && x.Flat == y.Flat && x.Size == y.Size
		})
	})
}

// Depth returns the position of the loop called name, or -1.
func (n Nest) Depth(name string) int {
	return slices.IndexFunc(n.Loops, func(l Loop) bool { return l.Name == name })
}

// TileWidth returns the most iterations that the nest's tiles leave to its loop at depth, if they cut it.
func (n Nest) TileWidth(depth int) (width int64, cut bool) {
	loop := n.Loops[depth]
	for _, outer := range n.Loops[:depth] {
		if outer.Tile && outer.Size == nil && outer.Value.Equal(loop.Value.RoundedDown(outer.Step)) {
			if trips := (outer.Step + loop.Step - 1) / loop.Step; !cut || trips < width {
				width, cut = trips, true
			}
		}
	}
	return width, cut
}

// Rolled returns how many of some loops are not written out.
func Rolled(loops []Loop) int {
	return len(slices.DeleteFunc(slices.Clone(loops), func(l Loop) bool { return l.Unrolled > 0 || l.Flat }))
}

// Values returns the values of the outer depth loops.
func (n Nest) Values(depth int) []Aff {
	values := make([]Aff, depth)
	for i := range values {
		values[i] = n.Loops[i].Value
	}
	return values
}

// Span is the nests from Start up to but not including End.
type Span struct{ Start, End int }

// All returns the span of the whole schedule.
func (s *Schedule) All() Span { return Span{0, len(s.Nests)} }

// Around returns the nests that are inside the outer depth loops of one nest.
func (s *Schedule) Around(nest, depth int) Span {
	span := Span{nest, nest + 1}
	for span.Start > 0 && s.Nests[span.Start].Shared >= depth {
		span.Start--
	}
	for span.End < len(s.Nests) && s.Nests[span.End].Shared >= depth {
		span.End++
	}
	return span
}

// Children cuts a span that shares depth loops into the loops and statements directly inside them.
func (s *Schedule) Children(span Span, depth int) []Span {
	var spans []Span
	for start := span.Start; start < span.End; {
		end := min(s.Around(start, depth+1).End, span.End)
		spans, start = append(spans, Span{start, end}), end
	}
	return spans
}

// Common returns how many loops are around both of two nests.
func (s *Schedule) Common(a, b int) int {
	depth := len(s.Nests[a].Loops)
	for _, nest := range s.Nests[min(a, b)+1 : max(a, b)+1] {
		depth = min(depth, nest.Shared)
	}
	return depth
}

// Unify gives each loop one name and one set of marks in all the nests that share it.
func (s *Schedule) Unify() {
	merge := func(into, from *Loop) {
		into.Parallel, into.Vector = into.Parallel || from.Parallel, into.Vector || from.Vector
		into.Independent, into.Joined = into.Independent || from.Independent, into.Joined || from.Joined
		into.Partial, into.Threads = max(into.Partial, from.Partial), cmp.Or(into.Threads, from.Threads)
	}
	for i := len(s.Nests) - 1; i > 0; i-- {
		for depth := range s.Nests[i].Shared {
			merge(&s.Nests[i-1].Loops[depth], &s.Nests[i].Loops[depth])
		}
	}
	for i := 1; i < len(s.Nests); i++ {
		nest := &s.Nests[i]
		for depth := range nest.Shared {
			loop, before := &nest.Loops[depth], &s.Nests[i-1].Loops[depth]
			merge(loop, before)
			if clash := nest.Depth(before.Name); clash > depth {
				nest.Loops[clash].Name = loop.Name
			}
			loop.Name = before.Name
		}
	}
}

// ISL returns the schedule as isl's tree. No statement may have two nests, nor a loop a Size.
func (s *Schedule) ISL() isl.Schedule { return s.islTree(s.All(), 0) }

func (s *Schedule) islTree(span Span, depth int) isl.Schedule {
	var tree isl.Schedule
	for i, child := range s.Children(span, depth) {
		part := isl.Leaf(s.Nests[child.Start].Domain)
		if depth < len(s.Nests[child.Start].Loops) {
			values := s.Scop.Map("")
			for _, nest := range s.Nests[child.Start:child.End] {
				values = values.Union(s.Scop.Value(nest.Stmt, nest.Loops[depth].Value))
			}
			part = s.islTree(child, depth+1).InLoop(values, isl.AnyStyle)
		}
		if i == 0 {
			tree = part
		} else {
			tree = tree.Then(part)
		}
	}
	return tree
}

// Direction returns how the statement's counters move when one loop takes a step and the others
// stand still. Loops over tiles do not count. It fails if that is not one constant vector.
func (s *Schedule) Direction(nest Nest, depth int) ([]int64, bool) {
	counters := nest.Stmt.CounterNames()
	var constraints []string
	for i, loop := range nest.Loops {
		if loop.Size != nil || !loop.Value.IsLinear() {
			if i == depth {
				return nil, false
			}
			continue
		}
		change := Aff{}
		for _, counter := range counters {
			change = change.Add(Name(counter).Times(loop.Value.Coefficient(counter)))
		}
		if i == depth {
			change = change.Plus(-loop.Step)
		}
		constraints = append(constraints, change.String()+" = 0")
	}
	vectors, ok := s.Scop.Set("%s : %s", Tuple("", Names(counters)), All(constraints...)).AnyParams().Points(1)
	if !ok || len(vectors) == 0 {
		return nil, false
	}
	return vectors[0], true
}

// Regroup reorders the nests of a span that shares depth loops into groups, each with loops of its
// own from that depth on. A group lists nests by position, in increasing order.
func (s *Schedule) Regroup(span Span, depth int, groups [][]int) {
	var nests []Nest
	for _, group := range groups {
		for i, member := range group {
			nest := s.Nests[member]
			nest.Shared = depth
			if i > 0 {
				nest.Shared = s.Common(group[i-1], member)
			}
			nests = append(nests, nest)
		}
	}
	nests[0].Shared = s.Nests[span.Start].Shared
	copy(s.Nests[span.Start:], nests)
}
