package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/display"
	"loopbook/lib/machine"
	"loopbook/lib/schedule/pipeline/internal/algo"
	"loopbook/lib/schedule/pipeline/internal/auto"
	"loopbook/lib/schedule/pipeline/internal/lower"
	"loopbook/lib/schedule/pipeline/internal/plan"
)

// A Pipeline is an algorithm with a schedule, and any data for its inputs.
// Its methods return changed copies.
type Pipeline struct {
	name       string
	plan       *plan.Plan
	directives []algo.Directive
	data       map[*algo.Func]*Buffer
	machine    func() machine.Machine
}

var errUndefined = errors.New("the pipeline is empty: make one with pipeline.Define")

// Define reads an algorithm. The Func that is defined last is the output.
//
// Until a schedule says otherwise, a Func is inlined in its consumers, unless
// it has updates, when it is computed at the root. Directives may also stand
// among the definitions.
func Define(parts ...Definition) (*Pipeline, error) {
	algorithm, directives, err := algo.Parse(join(parts, "\n"))
	if err != nil {
		return nil, err
	}
	p := &Pipeline{plan: &plan.Plan{Algorithm: algorithm}, machine: sync.OnceValue(machine.Host)}
	return p.scheduled(directives)
}

func join[Text ~string](parts []Text, separator string) string {
	texts := lists.Map(parts, func(part Text) string { return string(part) })
	return strings.Join(texts, separator)
}

func (p *Pipeline) isUndefined() bool { return p == nil || p.plan == nil }

// Schedule returns the pipeline with more directives.
func (p *Pipeline) Schedule(steps ...Directives) (*Pipeline, error) {
	if p.isUndefined() {
		return nil, errUndefined
	}
	directives, err := p.plan.ParseSchedule(join(steps, "\n"))
	if refusal := (*diag.Error)(nil); errors.As(err, &refusal) {
		err = algo.InNest(refusal, p.plan.Outline())
	}
	if err != nil {
		return nil, err
	}
	return p.scheduled(slices.Concat(p.directives, directives))
}

func (p *Pipeline) scheduled(directives []algo.Directive) (*Pipeline, error) {
	made, err := plan.Make(p.plan.Algorithm, directives, p.machine)
	if err != nil {
		return nil, err
	}
	q := *p
	q.plan, q.directives = made, directives
	return &q, nil
}

// AutoSchedule returns the pipeline with its schedule replaced by one chosen for
// a size of output and the pipeline's machine. It inlines cheap Funcs, groups
// the others into overlapped tiles, blocks reductions, vectorizes, and uses all cores.
func (p *Pipeline) AutoSchedule(ctx context.Context, size ...int) (*Pipeline, error) {
	if p.isUndefined() {
		return nil, errUndefined
	}
	chosen, err := auto.Schedule(ctx, p.plan, p.request(size), p.machine())
	if err != nil {
		return nil, err
	}
	return p.Named("automatic").scheduled(chosen)
}

// Reassociate returns the pipeline with leave to add up its floating-point sums and products in any
// order, so that their RDom loops can be reordered, vectorized and run in parallel. That changes the
// rounding. It is the directive reassociate() on every such update.
func (p *Pipeline) Reassociate() (*Pipeline, error) {
	if p.isUndefined() {
		return nil, errUndefined
	}
	var leave []algo.Directive
	for _, f := range p.plan.Funcs {
		for _, stage := range p.plan.Of[f].Stages {
			if stage.Fold() != ir.NoOp && !stage.Commutes() {
				leave = append(leave, algo.Directive{Func: f, Update: stage.Index, Verb: algo.Reassociate})
			}
		}
	}
	return p.scheduled(slices.Concat(leave, p.directives))
}

// Named returns the pipeline under a name, for tables and legends.
func (p *Pipeline) Named(name string) *Pipeline {
	var q Pipeline
	if p != nil {
		q = *p
	}
	q.name = name
	return &q
}

// For returns the pipeline for a machine other than the host. The machine is
// what store_in is checked against, and what AutoSchedule chooses for.
func (p *Pipeline) For(target machine.Machine) (*Pipeline, error) {
	if p.isUndefined() {
		return nil, errUndefined
	}
	if err := target.Validate(); err != nil {
		return nil, err
	}
	q, own := *p, target.Clone()
	q.machine = func() machine.Machine { return own }
	return q.scheduled(p.directives)
}

// With returns the pipeline with a copy of data for an input. The data is an image, a [Buffer],
// or slices of numbers nested as in data[y][x]. Go's int becomes int32.
//
// An image becomes uint8, or uint16 if it has 16 bits a channel: (x, y) if it is grey,
// and otherwise (x, y, c) with red, green and blue. Transparency is dropped.
func (p *Pipeline) With(input string, data any) (*Pipeline, error) {
	if p.isUndefined() {
		return nil, errUndefined
	}
	f := p.plan.Func(input)
	if f == nil || !f.IsInput() {
		names := lists.Map(p.plan.Inputs, func(f *algo.Func) string { return f.Name })
		return nil, fmt.Errorf("the pipeline has no input %q; its inputs are %v", input, names)
	}
	buffer, err := newBuffer(data)
	if err != nil {
		return nil, fmt.Errorf("input %s: %w", input, err)
	}
	if err := checkInput(f, buffer); err != nil {
		return nil, err
	}
	q := *p
	q.data = map[*algo.Func]*Buffer{}
	maps.Copy(q.data, p.data)
	q.data[f] = buffer
	return &q, nil
}

func checkInput(f *algo.Func, data *Buffer) error {
	matches := data.typeName() == algo.TypeName(f.Type) && len(data.Extents) == len(f.Sizes)
	for i := 0; matches && i < len(f.Sizes); i++ {
		matches = f.Sizes[i] == 0 || f.Sizes[i] == int64(data.Extents[i])
	}
	if matches {
		return nil
	}
	return f.Errorf("the data for %s is %s, which is not what it declares", f.Name, data).
		WithHint("  try: %s := input(%s, %s)", f.Name, data.typeName(), strings.Join([]string{"x", "y", "c", "n"}[:len(data.Extents)], ", "))
}

func (p *Pipeline) request(size []int) lower.Request {
	request := lower.Request{Size: convertAll[int64](size), Inputs: map[*algo.Func][]int64{}, Machine: p.machine}
	for f, data := range p.data {
		request.Inputs[f] = convertAll[int64](data.Extents)
	}
	return request
}

func convertAll[To, From int | int64](numbers []From) []To {
	return lists.Map(numbers, func(n From) To { return To(n) })
}

// Directives returns the schedule, in a form that [Pipeline.Schedule] reads back.
func (p *Pipeline) Directives() Directives {
	if p.isUndefined() {
		return ""
	}
	var text strings.Builder
	subject := ""
	for _, d := range p.directives {
		if name := d.Func.Defs[d.Update].Name(); name != subject {
			subject = name
			text.WriteString("\n" + name)
		}
		fmt.Fprintf(&text, ".%s(%s)", d.Word(), d.Args)
	}
	return Directives(strings.TrimPrefix(text.String(), "\n"))
}

// String returns the schedule and the outline of its loop nest.
func (p *Pipeline) String() string {
	if p.isUndefined() {
		return errUndefined.Error()
	}
	return strings.TrimSpace(string(p.Directives()) + "\n\n" + p.plan.Outline())
}

// Display shows the stage graph, the schedule, and the outline of its loop nest.
func (p *Pipeline) Display() display.View {
	if p.isUndefined() {
		return display.Text(p.String())
	}
	graph := stageGraph(p.plan, func(*algo.Func) string { return "" })
	graph.Title = p.name
	return display.Stack(graph, p.scheduleView(), display.Text(p.plan.Outline()))
}

func (p *Pipeline) scheduleView() display.View {
	if len(p.directives) == 0 {
		return display.View{}
	}
	return display.Source{Text: string(p.Directives()), Language: "go"}.Display()
}

// stageGraph gives one colour to the Funcs that are computed inside one root Func's loops.
func stageGraph(p *plan.Plan, remark func(*algo.Func) string) display.Graph {
	var graph display.Graph
	funcs := slices.Concat(p.Inputs, p.Funcs)
	roots := p.ComputedAt(nil)
	for i, f := range funcs {
		node := display.Node{Label: f.Name, Note: algo.TypeName(f.Type) + ", " + role(p, f) + "\n" + remark(f)}
		if placement := p.Of[f]; placement != nil && !placement.Inline {
			if path := p.Path(placement.Compute); path != nil {
				placement = p.Of[path[0].Stage.Func]
			}
			node.Group = 1 + slices.Index(roots, placement)
		}
		graph.Nodes = append(graph.Nodes, node)
		for _, def := range f.Defs {
			for _, call := range def.Calls {
				producer := p.Of[call.Func]
				edge := display.Edge{From: slices.Index(funcs, call.Func), To: i, Dashed: producer != nil && producer.Inline}
				graph.Edges = lists.AppendNew(graph.Edges, edge)
			}
		}
	}
	return graph
}

func role(p *plan.Plan, f *algo.Func) string {
	switch {
	case f.IsInput():
		return "input"
	case f == p.Output():
		return "output"
	case p.Of[f].Inline:
		return "inlined"
	}
	return "at " + plan.Where(p.Of[f].Compute)
}
