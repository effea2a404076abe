package nest

import (
	"context"
	"fmt"

	"loopbook/internal/args"
	"loopbook/internal/diag"
	"loopbook/internal/eval"
	"loopbook/internal/ir"
	"loopbook/lib/cachesim/internal/engine"
)

// A program whose accesses depend on data is evaluated twice: once to find its
// arrays and their sizes, and once to make the accesses.

// An objectKey names one of the evaluator's arrays in the same way in both runs.
// Blocks from malloc differ by their ID; a variable is one object.
type objectKey struct {
	v  *ir.Var
	id int
}

// An object is a variable, or one of the blocks that make up an array of the heap.
type object struct {
	array         *Array
	offset, reach int64
}

const (
	// mallocAlignment separates the blocks of one array.
	mallocAlignment = 16
	// maxInterleaved is the most accesses of one evaluated parallel loop, which must
	// all be known before its first two iterations can be interleaved.
	maxInterleaved = 1 << 25
)

func keyOf(array *eval.Array) objectKey {
	if v := array.Var; v != nil && (v.Param || v.Type.Kind != ir.PointerKind) {
		return objectKey{v: v}
	}
	return objectKey{array.Var, array.ID}
}

// A finder maps the evaluator's accesses to sites, remembering the last answer
// for each place in the source.
type finder struct {
	*Workload
	recent []found
	// parallel is how many parallel loops the program is in.
	parallel int
	created  []*object
}

type found struct {
	array  *eval.Array
	site   *Site // nil if the access is not made
	object *object
}

func (f *finder) find(a eval.Access) *found {
	if a.ID >= len(f.recent) {
		f.recent = append(f.recent, make([]found, a.ID+1-len(f.recent))...)
	}
	last := &f.recent[a.ID]
	if last.array == a.Array {
		return last
	}
	*last = found{array: a.Array, object: f.objectOf(a.Array)}
	if a.Write || !f.reused[a.Node] && !last.object.array.inRegister(a.Offset) {
		last.site = f.site(a.Node, a.Write, last.object.array)
	}
	return last
}

func (f *finder) objectOf(source *eval.Array) *object {
	key := keyOf(source)
	if f.objects[key] != nil {
		return f.objects[key]
	}
	array := f.byVar[key.v]
	if array == nil {
		v, row := key.v, int64(0)
		if v == nil {
			v = &ir.Var{Name: source.Name}
		} else if v.Type.IsIndexable() {
			for t := v.Type.Elem; t.Kind == ir.ArrayKind; t = t.Elem {
				row = max(t.Size(), 0)
			}
		}
		array = f.addArray(v, -1, row)
		f.byVar[key.v] = array
	}
	f.objects[key] = &object{array: array, reach: max(source.Size, 0)}
	f.created = append(f.created, f.objects[key])
	return f.objects[key]
}

// run evaluates the program. Visit and onLoop end it by [diag.Stop].
func (f *finder) run(ctx context.Context, visit func(*found, eval.Access), onLoop func(eval.LoopEvent)) error {
	_, err := eval.Run(ctx, f.program, f.args, eval.Options{
		Access: func(a eval.Access) {
			if at := f.find(a); at.site != nil {
				visit(at, a)
			}
		},
		Parallel: func(_ *ir.Loop, event eval.LoopEvent) {
			if event == eval.EnterLoop {
				f.parallel++
			}
			if f.parallel == 1 {
				onLoop(event)
			}
			if event == eval.LeaveLoop {
				f.parallel--
			}
		},
	})
	return err
}

func (w *Workload) surveyByEvaluation(ctx context.Context) error {
	w.objects = map[objectKey]*object{}
	f := &finder{Workload: w}
	err := f.run(ctx, func(at *found, a eval.Access) {
		at.object.reach = max(at.object.reach, a.Offset+a.Size)
		at.site.Accesses++
		at.site.Bytes += uint64(a.Size)
		if w.Accesses++; w.Accesses == w.layout.MaxEvaluated {
			diag.Stop(w.program.Unit().Errorf(a.Node.Position(), "the run is long and cannot be sampled, as %s", w.Dynamic).
				WithHint("Give smaller sizes, or leave out Sample (--sample) to simulate every access."))
		}
	}, func(eval.LoopEvent) {})
	for _, o := range f.created {
		o.offset = int64(args.AlignUp(uint64(o.array.reached), mallocAlignment))
		o.array.reached = o.offset + o.reach
	}
	w.notePrivate()
	return err
}

// notePrivate marks the arrays that are declared in a parallel loop.
func (w *Workload) notePrivate() {
	for l := range ir.All[*ir.Loop](ir.Reachable(w.program.Entry())...) {
		if !l.Parallel {
			continue
		}
		w.Parallel = true
		for d := range ir.All[*ir.Decl](l.Body) {
			if array := w.byVar[d.Var]; array != nil {
				array.private = true
			}
		}
	}
}

// A recording holds the accesses of a parallel loop, and where each iteration starts.
type recording struct {
	accesses []engine.Access
	starts   []int
}

func (w *walker) evaluate() error {
	var loop *recording
	f := &finder{Workload: w.Workload}
	visit := func(at *found, a eval.Access) {
		array := at.object.array
		for offset, end := a.Offset, a.Offset+a.Size; offset < end; offset += maxAccess {
			access := at.site.access(array.Base+uint64(array.padded(at.object.offset+offset)), min(end-offset, maxAccess))
			if loop == nil {
				w.emit(access)
			} else if loop.accesses = append(loop.accesses, access); len(loop.accesses) > maxInterleaved {
				diag.Stop(fmt.Errorf("a parallel loop whose accesses depend on data may make at most %d of them on several cores", maxInterleaved))
			}
		}
		if loop == nil {
			w.spend(1, 1)
		}
	}
	onLoop := func(event eval.LoopEvent) {
		switch {
		case w.cores == nil:
		case event == eval.EnterLoop:
			loop = new(recording)
		case event == eval.NextIteration:
			loop.starts = append(loop.starts, len(loop.accesses))
		default:
			w.playBack(loop)
			loop = nil
		}
	}
	err := f.run(w.ctx, visit, onLoop)
	if err == nil && loop != nil {
		onLoop(eval.LeaveLoop)
	}
	return err
}

func (w *walker) playBack(loop *recording) {
	trips := int64(len(loop.starts))
	starts := append(loop.starts, len(loop.accesses))
	starts[0] = 0 // the first test of the loop's condition comes before any iteration
	var turns []*turn
	for core := range w.options.Cores {
		from, to := shareOf(core, w.options.Cores, trips)
		share := loop.accesses[starts[from]:starts[to]]
		if trips == 0 && core == 0 {
			share = loop.accesses
		}
		for i, a := range share {
			share[i].Addr += uint64(core) * w.Sites[a.Site-engine.FirstSite].Array.copySize
		}
		turns = append(turns, &turn{core: core, pending: share})
	}
	w.interleave(turns)
}
