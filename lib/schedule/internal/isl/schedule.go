package isl

import "slices"

// Schedule is a schedule tree: an order on the elements of a set.
type Schedule struct{ o object }

// Leaf returns the schedule that leaves the elements of domain unordered.
func Leaf(domain Set) Schedule {
	return Schedule{domain.o.c.give("schedule", "schedule_from_domain", domain.o)}
}

func (s Schedule) String() string { return s.o.text() }

// Then returns the schedule that runs s and then t, whose elements must differ from those of s.
func (s Schedule) Then(t Schedule) Schedule { return Schedule{s.o.with("sequence", t.o)} }

// LoopStyle says how a loop of a schedule is generated.
type LoopStyle int

// The styles, as in enum isl_ast_loop_type.
const (
	AnyStyle  LoopStyle = iota
	Atomic              // each statement appears once
	Unrolled            // a copy of the body for each value
	Separated           // cut into ranges that need no guards
)

// InLoop returns s inside a loop for each output of values, which must cover its elements. There is
// a style for each.
func (s Schedule) InLoop(values Map, styles ...LoopStyle) Schedule {
	band := Schedule{s.o.with("insert_partial_schedule", values.o.as("multi_union_pw_aff"))}.top()
	for i, style := range styles {
		band = band.with("band_member_set_ast_loop_type", i, int(style))
	}
	return Schedule{band.get("schedule", "get_schedule")}
}

// Marked returns s under a mark, which reappears as a [Mark] in generated code. The label is an identifier.
func (s Schedule) Marked(label string) Schedule {
	return Schedule{s.top().with("insert_mark", s.o.c.mustRead("id", label)).get("schedule", "get_schedule")}
}

// Glued returns s with all that one iteration of the outer loops runs under a mark made into one
// statement of those loops. Otherwise isl may move a part of it out of a loop's first or last
// iteration, under a second copy of the mark.
func (s Schedule) Glued(labels ...string) Schedule {
	return Schedule{glue(s.top(), labels).get("schedule", "get_schedule")}
}

// glue returns the node at the same place in the changed tree.
func glue(node object, labels []string) object {
	const mark = 8 // of enum isl_schedule_node_type
	if node.count("get_type") == mark {
		if id := node.get("id", "mark_get_id"); slices.Contains(labels, id.name("get_name")) {
			depth := node.count("get_tree_depth")
			node = glueChildren(node.with("group", id), labels)
			return node.with("ancestor", node.count("get_tree_depth")-depth)
		}
	}
	return glueChildren(node, labels)
}

func glueChildren(node object, labels []string) object {
	for i := range node.count("n_children") {
		node = glue(node.with("child", i), labels).with("parent")
	}
	return node
}

func (s Schedule) top() object { return s.o.get("schedule_node", "get_root").with("child", 0) }

// Accesses is a question of dataflow: which earlier accesses reach each sink? Each map goes from
// statement instances to the elements that they access.
type Accesses struct {
	Sinks Map
	Must  Map // sources that hide all earlier ones
	May   Map // sources that hide nothing
	Kills Map // accesses that hide earlier sources and are none themselves
}

// Flow returns the pairs of a source and a sink that it may reach in the order s, and the sinks
// that no source is sure to reach.
func (s Schedule) Flow(a Accesses) (pairs, unreached Map) {
	flow := s.o.c.give("union_access_info", "union_access_info_from_sink", a.Sinks.o).
		with("set_must_source", a.Must.o).with("set_may_source", a.May.o).with("set_kill", a.Kills.o).
		with("set_schedule", s.o).to("union_flow", "compute_flow")
	return Map{flow.get("union_map", "get_may_dependence")}, Map{flow.get("union_map", "get_may_no_source")}
}

// Problem asks isl's scheduler for an order of Domain.
type Problem struct {
	Domain    Set
	Validity  Map // pairs that must stay in order, and that a parallel loop may not separate
	Proximity Map // pairs to keep close

	Feautrier     bool // carry as many pairs as early as possible, in place of Pluto's objective
	Distribute    bool // give each strongly connected component loops of its own
	FuseAll       bool // schedule each connected component as a whole
	OuterParallel bool // start each band with a parallel loop
	KeepParallel  bool // do not fuse where that loses a parallel loop

	MaxCoefficient int // 0 is no limit
}

// Tree is a node of a computed schedule. It is a band if it has Rows, and otherwise runs its
// children one after another.
type Tree struct {
	Rows     map[string][]Aff // the band's loops for each statement
	Children []Tree
	Leaves   []string // the statements at a leaf
}

// Solve runs the scheduler. It fails if there is no schedule within the problem's limits.
func (p Problem) Solve() (Tree, bool) {
	c := p.Domain.o.c
	for name, on := range map[string]bool{
		"algorithm": p.Feautrier, "serialize_sccs": p.Distribute, "whole_component": p.FuseAll,
		"outer_coincidence": p.OuterParallel, "maximize_coincidence": p.KeepParallel,
	} {
		value := 0
		if on {
			value = 1
		}
		c.option("schedule_"+name, value)
	}
	if p.MaxCoefficient == 0 {
		p.MaxCoefficient = -1
	}
	c.option("schedule_max_coefficient", p.MaxCoefficient)
	constraints := c.give("schedule_constraints", "schedule_constraints_on_domain", p.Domain.o).
		with("set_validity", p.Validity.o).with("set_proximity", p.Proximity.o)
	if p.OuterParallel || p.KeepParallel {
		constraints = constraints.with("set_coincidence", p.Validity.o)
	}
	schedule, ok := c.own("schedule", c.call("schedule_constraints_compute_schedule", constraints))
	if !ok {
		c.lastError()
		return Tree{}, false
	}
	return readTree(Schedule{schedule}.top())
}

func readTree(node object) (Tree, bool) {
	const band, leaf = 0, 6 // of enum isl_schedule_node_type
	var tree Tree
	switch node.count("get_type") {
	case leaf:
		for _, part := range (Set{node.get("union_set", "get_domain")}).Identity().Parts() {
			tree.Leaves = append(tree.Leaves, part.Source)
		}
	case band:
		tree.Rows = map[string][]Aff{}
		rows := Map{node.get("union_map", "band_get_partial_schedule_union_map")}
		for _, part := range rows.Parts() {
			affs, ok := part.Formula()
			if !ok {
				return tree, false
			}
			tree.Rows[part.Source] = affs
		}
	}
	for i := range node.count("n_children") {
		child, ok := readTree(node.with("child", i))
		if !ok {
			return tree, false
		}
		tree.Children = append(tree.Children, child)
	}
	return tree, true
}
