// Package plan applies a schedule's directives to an algorithm. It decides the
// loops of each definition and where each Func is computed and stored, and it
// refuses whatever would change the result or have no effect.
package plan

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"loopbook/internal/cost"
	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/machine"
	"loopbook/lib/schedule/pipeline/internal/algo"
)

// A Plan is an algorithm with a legal schedule.
type Plan struct {
	*algo.Algorithm
	Of map[*algo.Func]*Placement // for each Func but the inputs
}

// A Placement is the schedule of one Func.
type Placement struct {
	Func           *algo.Func
	Stages         []*Stage // one for each definition
	Inline         bool
	Compute, Store *Loop // nil is the root, outside all loops
	Cache          int   // the level that must hold the buffer, from 1; or 0

	Memory Memory
	// Order lists the dimensions as they lie in the buffer, the innermost first. Nil is as declared.
	Order  []int
	Fold   *Claim
	Bounds []Claim

	// The directives that set these, if any.
	compute, store, cache, order *algo.Directive
	firstLoopDirective           *algo.Directive
	refused                      bool // one of its directives is at fault
}

// Memory says where a buffer is allocated.
type Memory string

// The places. Without one, the size decides.
const (
	Stack Memory = "stack"
	Heap  Memory = "heap"
)

// A Claim is what a directive says of one dimension of a Func, and lowering must check.
type Claim struct {
	algo.Pos
	Dimension   int
	Min, Extent int64
}

// CachePos returns the place of the store_in directive.
func (p *Placement) CachePos() algo.Pos { return p.cache.Pos }

// A Stage is the loops of one definition.
type Stage struct {
	*algo.Def
	Roots  []*Loop // the definition's own variables
	Loops  []*Loop // after the splits, outermost first
	Splits []Split

	// Threads is the size of a GPU's block along the first Vars, or nil.
	Threads []int64

	reassociates bool
	lanes        func(bytes int) int
	serial       []*Loop // the loops that carry a reduction, in the order that the definition gives
}

// A Loop is a variable of a stage. One that was split or fused is no longer in Stage.Loops.
type Loop struct {
	Stage *Stage
	Name  string
	Kind  Kind
	Pos   algo.Pos // of the directive that set Kind
	Width int64    // of a vector, where that was stated
	// Reduces marks a concurrent loop whose iterations fold into the same elements.
	Reduces bool

	// twin is the loop of the same name in a later stage of the Func, where both compute one producer.
	twin    *Loop
	twinned bool
}

// Is reports whether two places are one, or the same loop in two stages of a Func.
func (l *Loop) Is(other *Loop) bool {
	return l == other || l != nil && other != nil && cmp.Or(l.twin, l) == cmp.Or(other.twin, other)
}

// Commutes reports whether an update may take its RDom's points in any order.
func (s *Stage) Commutes() bool {
	op := s.Fold()
	return op != ir.NoOp && (s.reassociates || s.Func.Type.IsInteger())
}

// A Kind says how a loop runs.
type Kind string

// The kinds of loop, as a loop nest shows them.
const (
	Serial     Kind = "for"
	Parallel   Kind = "parallel"
	Vectorized Kind = "vectorized"
	Unrolled   Kind = "unrolled"
)

// IsConcurrent reports whether iterations may run at the same time.
func (k Kind) IsConcurrent() bool { return k == Parallel || k == Vectorized }

// A Split relates a whole loop to an outer and an inner one. With Fuse, the two were made into the whole.
type Split struct {
	Whole, Outer, Inner *Loop
	Factor              int64
	Tail                Tail
	Fuse                bool
}

// A Tail says what a split does when its factor does not divide the extent.
type Tail int

// The tails.
const (
	Auto Tail = iota
	Guard
	ShiftInwards
	RoundUp
)

// Make applies the directives in order. The machine is asked for the width of its vectors, if need be.
func Make(algorithm *algo.Algorithm, directives []algo.Directive, target func() machine.Machine) (*Plan, error) {
	p := &Plan{Algorithm: algorithm, Of: map[*algo.Func]*Placement{}}
	for _, f := range p.Funcs {
		placement := &Placement{Func: f}
		for _, def := range f.Defs {
			placement.Stages = append(placement.Stages, newStage(def))
			placement.Stages[def.Index].lanes = func(bytes int) int { return cost.CPUOf(target()).Lanes(bytes) }
		}
		p.Of[f] = placement
	}
	var faults []*diag.Error
	attempt := func(subject *Placement, work func()) {
		if err := diag.Catch(work); err != nil {
			faults, subject.refused = append(faults, err), true
		}
	}
	for i := 0; i < len(directives) && faults == nil; i++ {
		attempt(p.Of[directives[i].Func], func() { p.apply(&directives[i]) })
	}
	for _, placement := range p.Of {
		placement.Inline = (placement.compute == nil || placement.compute.Verb == algo.ComputeInline) && len(placement.Stages) == 1 && placement.Func != p.Output()
	}
	if faults == nil {
		// Consumers go first, since a producer's place is among their loops.
		for _, f := range slices.Backward(p.Funcs) {
			attempt(p.Of[f], func() { p.place(p.Of[f]) })
		}
		for i := 0; i < len(p.Funcs) && faults == nil; i++ {
			attempt(p.Of[p.Funcs[i]], func() { p.checkTwins(p.Of[p.Funcs[i]]) })
		}
	}
	if faults == nil {
		return p, nil
	}
	slices.SortStableFunc(faults, func(a, b *diag.Error) int { return a.Line - b.Line })
	faults[len(faults)-1] = algo.InNest(faults[len(faults)-1], p.Outline())
	all := lists.Map(faults, func(fault *diag.Error) error { return fault })
	return nil, errors.Join(all...)
}

// newStage has the Vars outside the RDom, and the first of each innermost.
func newStage(def *algo.Def) *Stage {
	s := &Stage{Def: def}
	var names []string
	if def.RDom != nil {
		names = slices.Clone(def.RDom.Vars)
	}
	for i := range def.Args {
		if name := def.PureVar(i); name != "" {
			names = append(names, name)
		}
	}
	for _, name := range slices.Backward(names) {
		loop := &Loop{Stage: s, Name: name, Kind: Serial}
		s.Roots = append(s.Roots, loop)
		if !def.Independent(name) {
			s.serial = append(s.serial, loop)
		}
	}
	s.Loops = slices.Clone(s.Roots)
	return s
}

// Path returns the loops from the root down to and including one. For the root it is empty.
func (p *Plan) Path(to *Loop) []*Loop {
	if to == nil {
		return nil
	}
	loops := to.Stage.Loops
	return append(p.Path(p.Of[to.Stage.Func].Compute), loops[:slices.Index(loops, to)+1]...)
}

// Within reports whether a place is at or inside another.
func (p *Plan) Within(inner, outer *Loop) bool {
	return outer == nil || slices.ContainsFunc(p.Path(inner), outer.Is)
}

// ComputedAt returns the Funcs that are computed at a place, producers first.
func (p *Plan) ComputedAt(at *Loop) []*Placement {
	return p.filter(func(placement *Placement) bool { return placement.Compute.Is(at) && p.isNeededAt(placement, at) })
}

// StoredAt returns the Funcs whose buffers are allocated at a place.
func (p *Plan) StoredAt(at *Loop) []*Placement {
	return p.filter(func(placement *Placement) bool {
		return placement.Store.Is(at) && placement.Func != p.Output() && p.isNeededAt(placement, at)
	})
}

// isNeededAt reports whether the stage that a loop belongs to reads f, through Funcs that are computed
// within the loop. That is in doubt only where stages share a place.
func (p *Plan) isNeededAt(f *Placement, at *Loop) bool {
	return at == nil || !at.twinned || slices.ContainsFunc(p.Readers(f.Func), func(reader *Stage) bool {
		other := p.Of[reader.Func]
		return reader == at.Stage || reader.Func != at.Stage.Func && p.isNeededAt(other, at)
	})
}

func (p *Plan) filter(keep func(*Placement) bool) []*Placement {
	var kept []*Placement
	for _, f := range p.Funcs {
		if placement := p.Of[f]; !placement.Inline && keep(placement) {
			kept = append(kept, placement)
		}
	}
	return kept
}

// Readers returns the stages of other Funcs that read f, directly or through inlined Funcs.
func (p *Plan) Readers(f *algo.Func) []*Stage {
	var readers []*Stage
	carries := map[*algo.Func]bool{f: true}
	for _, consumer := range p.Funcs {
		for _, stage := range p.Of[consumer].Stages {
			switch {
			case consumer == f || !slices.ContainsFunc(stage.Calls, func(call *algo.Expr) bool { return carries[call.Func] }):
			case p.Of[consumer].Inline:
				carries[consumer] = true
			default:
				readers = append(readers, stage)
			}
		}
	}
	return readers
}

// Outline returns the loop nest as text, without bounds.
func (p *Plan) Outline() string {
	var lines []string
	var place func(at *Loop, indent string)
	place = func(at *Loop, indent string) {
		for _, stored := range p.StoredAt(at) {
			if !stored.Compute.Is(at) {
				lines = append(lines, indent+"store "+stored.Func.Name)
			}
		}
		for _, computed := range p.ComputedAt(at) {
			lines = append(lines, indent+"produce "+computed.Func.Name+computed.pointer())
			for _, stage := range computed.Stages {
				inner := indent + "  "
				for _, loop := range stage.Loops {
					lines = append(lines, inner+string(loop.Kind)+" "+loop.Name)
					inner += "  "
					place(loop, inner)
				}
				lines = append(lines, inner+stage.Text)
			}
		}
	}
	place(nil, "")
	for _, f := range p.Funcs {
		if p.Of[f].Inline {
			lines = append(lines, "inlined: "+f.Defs[0].Text+p.Of[f].pointer())
		}
	}
	return strings.Join(lines, "\n")
}

func (p *Placement) pointer() string {
	if p.refused {
		return "   <- without the refused directive"
	}
	return ""
}

// Where describes a place, as in "by.xo".
func Where(at *Loop) string {
	if at == nil {
		return "root"
	}
	return at.Stage.Name() + "." + at.Name
}
