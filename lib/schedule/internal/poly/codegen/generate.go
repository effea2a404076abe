package codegen

import (
	"fmt"
	"slices"
	"strconv"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// Each nest becomes one or more items, and isl scans them in the order of their loops. Marks in its tree
// say where a buffer is declared. The walk over what isl returns makes our own loops: it names the
// counters, asks each item for its code, and adds the pragmas.

// item is a leaf of the schedule that isl sees: a statement, a block of unrolled ones, or a copy.
type item struct {
	name        string
	coordinates []string
	domain      isl.Set
	loops       []poly.Loop // in terms of the coordinates
	shared      int
	buffers     []*buffer
	unrolled    bool
	// emit returns the code for one instance. If it is all that a loop over counter holds, it may
	// move work out of that loop; otherwise counter is nil.
	emit func(at instance, counter *ir.Var) code
}

// instance gives the value of each coordinate.
type instance map[string]ir.Expr

// code is a loop's body, with what must run before and after the loop.
type code struct{ before, body, after []ir.Stmt }

func (it *item) tuple() string { return poly.Tuple(it.name, poly.Names(it.coordinates)) }

type generator struct {
	*region
	schedule *poly.Schedule
	known    isl.Params // the sizes that the schedule is for
	setup    []ir.Stmt  // declares what its loops share
	items    []*item
	marks    map[string][]*buffer
	sharing  map[string][]*item  // by mark, where its buffers may pass values from one item to another
	counters map[int]counter     // the loops that are open, by depth
	tileOf   map[*ir.Var]*ir.Var // the counter of the tiles that a loop runs within
	splits   map[ir.Stmt]split
	joined   map[*ir.Loop]bool
	// inParallel says that an open loop is parallel, and slot is its counter if it is over slots.
	inParallel bool
	slot       *ir.Var
}

func newGenerator(r *region, schedule *poly.Schedule) *generator {
	return &generator{
		region: r, schedule: schedule, known: sizesOf(schedule), marks: map[string][]*buffer{}, sharing: map[string][]*item{}, counters: map[int]counter{},
		tileOf: map[*ir.Var]*ir.Var{}, splits: map[ir.Stmt]split{}, joined: map[*ir.Loop]bool{},
	}
}

// sizesOf returns the sizes that a schedule is for, as far as they are affine.
func sizesOf(schedule *poly.Schedule) isl.Params {
	known := schedule.Scop.Where("true")
	for _, c := range schedule.Conditions() {
		known = known.Intersect(schedule.Scop.Where(c.Affine))
	}
	for _, nest := range schedule.Nests {
		for _, loop := range nest.Loops {
			if loop.Size != nil {
				known = known.Intersect(schedule.Scop.Where(loop.Size.Name + " >= 1"))
			}
		}
	}
	return known
}

// counter is the variable of a generated loop. If down, it holds the negative of the loop's value.
type counter struct {
	v    *ir.Var
	down bool
}

// version generates one schedule.
func (r *region) version(schedule *poly.Schedule) (version, error) {
	var test ir.Expr
	for _, c := range schedule.Conditions() {
		test = joined(ir.And, test, c.Test)
	}
	separated, _ := separateBlocks(withOwnPacks(schedule))
	g := newGenerator(r, separated)
	known := sizesOf(schedule) // separating the blocks has dropped the When
	g.known = known
	if err := g.makeItems(); err != nil {
		return version{}, err
	}
	depth := 0
	for _, it := range g.items {
		depth = max(depth, len(it.loops))
	}
	tree := g.tree(g.items, 0)
	nodes := tree.Generate(known, depth)
	for glued := []string(nil); ; { // glue makes isl several times slower, so it is used only where needed
		torn := slices.DeleteFunc(g.tornMarks(nodes), func(label string) bool { return slices.Contains(glued, label) })
		if len(torn) == 0 {
			break
		}
		glued = append(glued, torn...)
		nodes = tree.Glued(glued...).Generate(known, depth)
	}
	if err := g.checkRunTimeTiles(nodes, nil); err != nil {
		return version{}, err
	}
	stmts := verified(hoistBounds(verified(g.stmts(nodes))))
	if g.setup != nil {
		stmts = list(ir.NewBlock(append(g.setup, stmts...)...))
	}
	return version{known, test, stmts}, nil
}

// tree returns isl's schedule for items that share depth loops.
func (g *generator) tree(items []*item, depth int) isl.Schedule {
	var tree isl.Schedule
	for start := 0; start < len(items); {
		end := start + 1
		for end < len(items) && items[end].shared > depth {
			end++
		}
		if part := g.subtree(items[start:end], depth); start == 0 {
			tree = part
		} else {
			tree = tree.Then(part)
		}
		start = end
	}
	label := "buffers" + strconv.Itoa(len(g.marks))
	for _, it := range items {
		for _, b := range it.buffers {
			if b.depth == depth && b.isScoped() && !slices.Contains(g.marks[label], b) {
				g.marks[label] = append(g.marks[label], b)
			}
		}
	}
	if g.marks[label] != nil {
		if tree = tree.Marked(label); depth > 0 && len(items) > 1 {
			g.sharing[label] = items
		}
	}
	return tree
}

func (g *generator) subtree(items []*item, depth int) isl.Schedule {
	if depth == len(items[0].loops) {
		return isl.Leaf(items[0].domain)
	}
	end, styles := depth, []isl.LoopStyle(nil)
	for ; end == depth || inOneBand(items, end); end++ {
		styles = append(styles, styleOf(items, end))
	}
	values := g.scop.Map("")
	for _, it := range items {
		values = values.Union(g.scop.Map("%s -> %s", it.tuple(), poly.Tuple("", poly.Nest{Loops: it.loops}.Values(end)[depth:])))
	}
	return g.tree(items, end).InLoop(values, styles...)
}

// inOneBand reports whether the loop at depth goes to isl together with the tile loop outside it. Within a
// band isl eliminates inner loops over the rationals; across bands it projects exactly, which is slow
// where the tiles' sides are no multiple of their slopes.
func inOneBand(items []*item, depth int) bool {
	for i, it := range items {
		if len(it.loops) == depth || !it.loops[depth-1].Tile || i > 0 && it.shared <= depth || slices.ContainsFunc(it.buffers, func(b *buffer) bool { return b.depth == depth && b.isScoped() }) {
			return false
		}
	}
	return true
}

// styleOf keeps outer loops whole, so that the code stays small, and inner ones free of guards.
func styleOf(items []*item, depth int) isl.LoopStyle {
	switch loop := items[0].loops[depth]; {
	case loop.Unrolled > 0, loop.Flat:
		return isl.Unrolled
	case loop.Tile:
	case !slices.ContainsFunc(items, func(it *item) bool {
		return slices.ContainsFunc(it.loops[depth+1:], func(l poly.Loop) bool { return !l.Flat })
	}):
		return isl.Separated
	case len(items) == 1:
		return isl.AnyStyle
	}
	return isl.Atomic
}

func (g *generator) item(call isl.Call) *item {
	return g.items[slices.IndexFunc(g.items, func(it *item) bool { return it.name == call.Name })]
}

// checkRunTimeTiles makes sure that isl kept each loop whose stride is set afterwards.
func (g *generator) checkRunTimeTiles(nodes []isl.Node, open []int) error {
	for _, node := range nodes {
		inner := open
		switch node := node.(type) {
		case isl.For:
			inner = append(slices.Clip(open), node.Depth)
		case isl.Call:
			for depth, loop := range g.item(node).loops {
				if loop.Size != nil && !slices.Contains(open, depth) {
					return fmt.Errorf("the loop %s, whose tiles are %s wide, cannot be generated here; give the size as a number", loop.Name, loop.Size.Name)
				}
			}
		}
		if err := g.checkRunTimeTiles(inside(node), inner); err != nil {
			return err
		}
	}
	return nil
}

func inside(node isl.Node) []isl.Node {
	switch node := node.(type) {
	case isl.For:
		return node.Body
	case isl.If:
		return slices.Concat(node.Then, node.Else)
	case isl.Mark:
		return node.Body
	}
	return nil
}

// tornMarks returns the marks under whose copies isl has parted some items that share a buffer.
func (g *generator) tornMarks(nodes []isl.Node) []string {
	var torn []string
	for _, node := range nodes {
		if mark, ok := node.(isl.Mark); ok {
			present := g.itemsIn(mark)
			if slices.ContainsFunc(g.sharing[mark.Label], func(it *item) bool { return !slices.Contains(present, it) }) {
				torn = append(torn, mark.Label)
			}
		}
		torn = append(torn, g.tornMarks(inside(node))...)
	}
	return torn
}

// itemsIn returns the item of each call under node.
func (g *generator) itemsIn(node isl.Node) []*item {
	if call, ok := node.(isl.Call); ok {
		return []*item{g.item(call)}
	}
	var items []*item
	for _, child := range inside(node) {
		items = append(items, g.itemsIn(child)...)
	}
	return items
}

func (g *generator) stmts(nodes []isl.Node) []ir.Stmt {
	var stmts []ir.Stmt
	for _, node := range nodes {
		switch node := node.(type) {
		case isl.For:
			stmts = append(stmts, g.loop(node))
		case isl.If:
			guard := &ir.If{Cond: g.expr(node.Cond), Then: blockOf(g.stmts(node.Then))}
			if node.Else != nil {
				guard.Else = blockOf(g.stmts(node.Else))
			}
			stmts = append(stmts, guard)
		case isl.Mark:
			stmts = append(stmts, g.declaring(g.marks[node.Label], g.stmts(node.Body)))
		case isl.Call:
			if body := g.call(node, nil).body; len(body) == 1 {
				stmts = append(stmts, body[0])
			} else {
				stmts = append(stmts, ir.NewBlock(body...))
			}
		}
	}
	return stmts
}

// declaring returns a block of stmts with buffers. A scalar is declared where it is first set, if it can be.
func (g *generator) declaring(buffers []*buffer, stmts []ir.Stmt) *ir.Block {
	var first []ir.Stmt
	for _, b := range buffers {
		if b.memory != nil {
			first = append(first, b.memory.declare(b.v, g.slot))
			continue
		}
		at := slices.IndexFunc(stmts, func(s ir.Stmt) bool { return ir.Uses(s, b.v) })
		if do, ok := stmts[max(at, 0)].(*ir.Do); ok {
			if set, ok := do.X.(*ir.Assign); ok && set.Op == ir.NoOp && ir.IsRefTo(set.Target, b.v) && !ir.Uses(set.Value, b.v) {
				stmts[at] = ir.Declare(b.v, set.Value)
				continue
			}
		}
		first = append(first, ir.Declare(b.v, nil))
	}
	return ir.NewBlock(append(first, stmts...)...)
}

func verified(stmts []ir.Stmt) []ir.Stmt { return ir.Verified(ir.NewBlock(stmts...)).Stmts }

// blockOf returns stmts as one block, without a second pair of braces.
func blockOf(stmts []ir.Stmt) *ir.Block {
	if len(stmts) == 1 {
		if block, ok := stmts[0].(*ir.Block); ok {
			return block
		}
	}
	return ir.NewBlock(stmts...)
}

func (g *generator) call(call isl.Call, hoistOver *ir.Var) code {
	it, at := g.item(call), instance{}
	for i, name := range it.coordinates {
		at[name] = g.expr(call.Args[i])
		g.instances = append(g.instances, at[name])
	}
	return it.emit(at, hoistOver)
}

func (g *generator) loop(node isl.For) ir.Stmt {
	items := g.itemsIn(node)
	about := items[0].loops[node.Depth]
	c := counter{&ir.Var{Pos: about.Pos, Name: about.Name, Type: g.index}, about.Down && about.Size == nil}
	g.counters[node.Depth] = c
	defer delete(g.counters, node.Depth)
	g.noteTile(items[0], node.Depth)

	threads, outerSlot := (about.Parallel || about.Joined) && !g.inParallel, g.slot
	if threads && needsSlots(items, node.Depth) {
		g.slot = &ir.Var{Name: "slot", Type: ir.Int32}
	}
	g.inParallel = g.inParallel || threads

	var inner code
	if call, alone := node.Body[0].(isl.Call); alone && len(node.Body) == 1 {
		inner = g.call(call, c.v)
	} else {
		inner.body = g.stmts(node.Body)
	}
	if isInnermostTile(items, node.Depth) {
		inner.body = verified(g.separateFullTile(verified(inner.body)))
	}
	loop := g.header(node, c, about)
	loop.Body = blockOf(inner.body)
	marked := ir.Verified(g.mark(loop, about, node.Depth, threads))
	g.inParallel, g.slot = g.inParallel && !threads, outerSlot
	if len(inner.before)+len(inner.after) == 0 {
		return marked
	}
	// What was moved out of the loop may be out of bounds if the loop does not run.
	whole := ir.NewBlock(slices.Concat(inner.before, list(marked), inner.after)...)
	runs := withoutTruisms(ir.Substitute(map[*ir.Var]ir.Expr{c.v: loop.Init[0].(*ir.Decl).Init}).OnExpr(loop.Cond))
	if truth, constant := ir.ConstInt(runs); constant && truth != 0 {
		return whole
	}
	return &ir.If{Cond: runs, Then: whole}
}

// mark returns a loop with its pragmas, and with the partial results of its sums.
func (g *generator) mark(loop *ir.Loop, about poly.Loop, depth int, threads bool) ir.Stmt {
	sums, fixed := g.sumsIn(loop, depth)
	plain := *loop
	if threads && g.slot != nil { // on one thread, it takes the first slot
		plain = *ir.Count(g.slot, number(0), number(0), 1, new(plain))
	}
	switch {
	case !fixed:
		return &plain
	case threads && g.slot != nil:
		loop = g.inSlots(loop, about, g.slot)
	case threads:
		loop.Vectorize = about.Vector || about.Partial > 0
		g.parallel(loop, about)
	case about.Partial > 0 && sums != nil:
		return g.inLanes(loop, sums, about.Partial)
	case about.Vector:
		loop.Vectorize = true
	case about.Independent:
		loop.Pragmas = []string{ivdep}
		return loop
	default:
		g.joined[loop] = about.Joined
		return loop
	}
	if sums == nil {
		return loop
	}
	return g.reducing(loop, &plain, sums)
}

// header returns a loop without its body.
func (g *generator) header(node isl.For, c counter, about poly.Loop) *ir.Loop {
	first, cond := g.expr(node.First), node.Cond
	loop := &ir.Loop{Pos: about.Pos, Cond: g.expr(cond), Post: ir.NewAssign(ir.Add, ir.NewRef(c.v), ir.NewInt(node.Stride))}
	switch {
	case about.Size != nil: // isl takes every start for a tile; only the multiples of the size are wanted
		size := g.param(about.Size.Name)
		first = ir.NewBinary(ir.Mul, size, ir.NewBinary(ir.FloorDiv, tidy(ir.Plus(ir.NewBinary(ir.Add, first, size), -1)), size))
		loop.Post = ir.NewAssign(ir.Add, ir.NewRef(c.v), size)
	case c.down:
		first, loop.Post = negative(first), ir.NewAssign(ir.Sub, ir.NewRef(c.v), ir.NewInt(node.Stride))
		if op, isBound := map[isl.Op]ir.Op{isl.Le: ir.Ge, isl.Lt: ir.Gt}[cond.Op]; isBound {
			loop.Cond = ir.NewBinary(op, negative(g.expr(cond.Args[0])), negative(g.expr(cond.Args[1])))
		}
	}
	loop.Init = []ir.Stmt{ir.Declare(c.v, first)}
	return loop
}
