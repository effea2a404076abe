package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"maps"
	"slices"
	"strconv"

	"loopbook/lib/display"
	"loopbook/lib/loop"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/step"
)

// A View says how to draw an iteration space. The zero View chooses everything itself.
type View struct {
	// X and Y name two counters of the source. Other loops are projected away.
	X, Y string
	// Sizes gives values to parameters. Those left out are 8, or enough for a few tiles.
	Sizes loop.Args
	// Wavefronts colours and numbers the points by the step in which they run, that is by the
	// sequential loops outside the first parallel one, instead of by tile.
	Wavefronts bool
	NoArrows   bool
}

const (
	defaultSize = 8
	// A loop with constant bounds is cut off after defaultWindow points, or maxWindow if sizes are given.
	defaultWindow, maxWindow = 10, 64
	maxArrows                = 600
)

// Space draws the iterations of p's deepest nest in the source's coordinates, with its dependences
// as arrows and the tiles of its schedule in colour. It chooses axes and sizes that show a few tiles.
// A + marks a point that overlapped tiles compute twice or more.
func Space(ctx context.Context, p *loop.Program, view ...View) (display.Space, error) {
	if len(view) > 1 {
		return display.Space{}, errors.New("give at most one View")
	}
	var space display.Space
	err := withState(ctx, p, func(state *step.State) (err error) {
		space, err = drawSpace(state, append(view, View{})[0])
		space.Title = p.Name()
		return err
	})
	return space, err
}

// plane is the statements that a picture shows, with where each instance stands in it.
type plane struct {
	*poly.Schedule
	view   View
	sizes  isl.Params
	given  map[string]int64
	places map[*poly.Stmt]isl.Map // from instances to [x, y]
	x, y   axis
}

// axis is a counter as a picture shows it.
type axis struct {
	label  string
	scale  int64 // iterations to a point
	window int64 // points
}

// axisFor returns an axis that shows two or three tiles of some width, which is 0 if there are none.
// A point stands for several iterations if the tiles are too wide for the picture.
func axisFor(counter string, width int64) axis {
	const narrow, pointsInWide = 8, 8
	switch {
	case width <= narrow:
		return axis{counter, 1, max(3*width, defaultWindow)}
	case 2*width <= maxWindow:
		return axis{counter, 1, 2 * width}
	}
	scale := width / pointsInWide
	return axis{fmt.Sprintf("%s / %d", counter, scale), scale, 3 * pointsInWide}
}

// tileWidth returns how many iterations of a counter the innermost tiles of a statement span, or 0.
func (p *plane) tileWidth(stmt *poly.Stmt, counter string) (width int64) {
	var visit func(value poly.Aff)
	visit = func(value poly.Aff) {
		for _, term := range value.Atoms() {
			if term.Of == nil {
				continue
			}
			if speed := max(term.Of.Coefficient(counter), -term.Of.Coefficient(counter)); speed > 0 && (width == 0 || term.Divisor/speed < width) {
				width = max(term.Divisor/speed, 1)
			}
			visit(*term.Of)
		}
	}
	for i, nest := range p.Nests {
		if nest.Stmt == stmt {
			for _, value := range p.tileLoops(i) {
				visit(value)
			}
		}
	}
	return width
}

func drawSpace(state *step.State, view View) (display.Space, error) {
	p, err := newPlane(state, view, true)
	if err != nil {
		return display.Space{}, err
	}
	space := display.Space{X: p.x.label, Y: p.y.label, Points: p.points()}
	if !view.NoArrows && (len(space.Points) <= maxArrows || view.Sizes != nil) {
		space.Arrows = p.arrows()
	}
	return space, nil
}

// newPlane places the statements. With byTiles it prefers the axes along which they are tiled.
func newPlane(state *step.State, view View, byTiles bool) (*plane, error) {
	p := &plane{view: view, places: map[*poly.Stmt]isl.Map{}}
	var deepest *poly.Stmt
	best := 0
	for _, s := range state.Schedules {
		for _, nest := range s.Nests {
			rank := len(nest.Stmt.Counters)
			if nest.IsTiled() && rank > 1 {
				rank += maxWindow
			}
			if has(nest.Stmt, view.X, view.Y) && rank > best {
				p.Schedule, deepest, best = s, nest.Stmt, rank
			}
		}
	}
	if deepest == nil || len(deepest.Counters) < 2 || view.X == view.Y && view.X != "" {
		return nil, fmt.Errorf("a picture needs a statement inside two different loops of the source, and none is inside %q and %q", view.X, view.Y)
	}
	var values []string
	p.given = map[string]int64{}
	for name, value := range view.Sizes {
		if p.Scop.Param(name) == nil {
			return nil, fmt.Errorf("%s is not a size of the nest, whose sizes are %v", name, p.Scop.ParamNames())
		}
		size, err := strconv.ParseInt(fmt.Sprint(value), 10, 64)
		if err != nil || size < 0 || size > maxWindow {
			return nil, fmt.Errorf("%s must be a whole number from 0 to %d to be drawn", name, maxWindow)
		}
		p.given[name] = size
	}
	p.chooseAxes(deepest, byTiles)
	across, up := p.tileWidth(deepest, p.view.X), p.tileWidth(deepest, p.view.Y)
	p.x, p.y = axisFor(p.view.X, across), axisFor(p.view.Y, up)
	usual := int64(defaultSize)
	if view.Sizes != nil {
		p.x, p.y = axis{p.view.X, 1, maxWindow}, axis{p.view.Y, 1, maxWindow}
	} else if across+up > 0 {
		usual = max(p.x.scale*p.x.window, p.y.scale*p.y.window)
	}
	for _, param := range p.Scop.Params {
		name := param.Name
		size, given := p.given[name]
		if !given && param.Flag {
			size = 1
		} else if !given {
			size = usual
		}
		values = append(values, fmt.Sprintf("%s = %d", name, size))
	}
	p.sizes = p.Scop.Where(poly.All(values...))
	p.place(deepest)
	return p, nil
}

func has(stmt *poly.Stmt, counters ...string) bool {
	return !slices.ContainsFunc(counters, func(name string) bool { return name != "" && !slices.Contains(stmt.CounterNames(), name) })
}

// chooseAxes prefers the loops that are tiled, then those that carry dependences, and then the outer ones. The outer axis is Y.
func (p *plane) chooseAxes(stmt *poly.Stmt, byTiles bool) {
	source, names := p.Scop.Original(), stmt.CounterNames()
	index := slices.Index(p.Scop.Stmts, stmt)
	free := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == p.view.X || name == p.view.Y })
	rank := func(name string) (rank int) {
		if byTiles && p.tileWidth(stmt, name) <= 1 {
			rank += 2
		}
		if source.IsParallel(index, slices.Index(names, name)) {
			rank++
		}
		return rank
	}
	slices.SortStableFunc(free, func(a, b string) int { return rank(a) - rank(b) })
	switch {
	case p.view.X == "" && p.view.Y == "":
		if p.view.Y, p.view.X = free[0], free[1]; slices.Index(names, free[0]) > slices.Index(names, free[1]) {
			p.view.Y, p.view.X = free[1], free[0]
		}
	case p.view.X == "":
		p.view.X = free[0]
	case p.view.Y == "":
		p.view.Y = free[0]
	}
}

// place positions the statements that share the outer axis with the deepest one. Where that loop
// holds several sweeps along the inner axis, each gets a row of its own.
func (p *plane) place(deepest *poly.Stmt) {
	names := deepest.CounterNames()
	outer := min(slices.Index(names, p.view.X), slices.Index(names, p.view.Y))
	var sweeps []*poly.Counter
	sweepOf := map[*poly.Stmt]int64{}
	for _, stmt := range p.Scop.Stmts {
		if poly.CommonDepth(stmt, deepest) > outer && has(stmt, p.view.X, p.view.Y) && len(stmt.Counters) == len(names) {
			if sweep := stmt.Counters[outer+1]; !slices.Contains(sweeps, sweep) && names[outer] == p.view.Y {
				sweeps = append(sweeps, sweep)
			}
			sweepOf[stmt] = int64(max(len(sweeps)-1, 0))
		}
	}
	if p.y.scale > 1 {
		sweeps = nil
	} else if len(sweeps) > 1 {
		p.y.label = fmt.Sprintf("%d%s + sweep", len(sweeps), p.view.Y)
		if p.y.window > defaultWindow {
			p.y.window = min(p.y.window*int64(len(sweeps)), maxWindow)
		}
	}
	all := p.Scop.Set("")
	for stmt, sweep := range sweepOf {
		y := poly.Name(p.view.Y).Times(int64(max(len(sweeps), 1))).Plus(sweep)
		if p.y.scale > 1 {
			y = poly.Name(p.view.Y).Floor(p.y.scale)
		}
		p.places[stmt] = p.Scop.Map("%s -> [%s, %s]", stmt.Tuple(), poly.Name(p.view.X).Floor(p.x.scale), y).From(stmt.Domain).Given(p.sizes)
		all = all.Union(p.places[stmt].Range())
	}
	if all.IsEmpty() {
		return
	}
	left, _ := all.Bounds(0)
	bottom, _ := all.Bounds(1)
	for stmt, place := range p.places {
		p.places[stmt] = place.To(p.Scop.Set("[_x, _y] : _x < %d and _y < %d", left.Value+p.x.window, bottom.Value+p.y.window))
	}
}

// cells returns, for each point of the picture, the least values that some loops take there.
func (p *plane) cells(loops func(nest int) []poly.Aff) map[image.Point][]int64 {
	cells := map[image.Point][]int64{}
	for i, nest := range p.Nests {
		place, shown := p.places[nest.Stmt]
		if !shown {
			continue
		}
		values := place.From(nest.Domain).Reverse().Then(p.Scop.Map("%s -> %s", nest.Stmt.Tuple(), poly.Tuple("", loops(i))))
		if values.IsEmpty() {
			continue
		}
		points, _ := values.LexMin().Pairs().AnyParams().Points(maxWindow * maxWindow)
		for _, point := range points {
			at := image.Pt(int(point[0]), int(point[1]))
			if known, drawn := cells[at]; !drawn || slices.Compare(point[2:], known) < 0 && len(point) > 2 || len(known) < len(point)-2 {
				cells[at] = point[2:]
			}
		}
	}
	return cells
}

// runTimeSize is how wide tiles are drawn whose size is a parameter.
func (p *plane) runTimeSize(param *poly.Param) int64 {
	return cmp.Or(p.given[param.Name], defaultSize/2)
}

func (p *plane) tileLoops(nest int) []poly.Aff { return p.TileOf(nest, p.runTimeSize) }

// waveLoops returns the values of the loops outside the first that is marked parallel, or else of the outermost.
func (p *plane) waveLoops(nest int) []poly.Aff {
	if wave := p.WaveOf(nest, p.runTimeSize); wave != nil {
		return wave
	}
	return []poly.Aff{poly.Number(int64(p.Around(nest, 1).Start)), p.Nests[nest].Loops[0].Value}
}

// recomputed returns the points that more than one overlapped tile computes.
func (p *plane) recomputed() map[image.Point]bool {
	again := map[image.Point]bool{}
	for i, nest := range p.Nests {
		if place, shown := p.places[nest.Stmt]; shown && nest.Overlap != nil {
			if set := p.Computers(i).Subtract(p.Owners(nest)).Domain().Apply(place).AnyParams(); !set.IsEmpty() {
				points, _ := set.Points(maxWindow * maxWindow)
				for _, point := range points {
					again[image.Pt(int(point[0]), int(point[1]))] = true
				}
			}
		}
	}
	return again
}

func (p *plane) points() []display.SpacePoint {
	loops, again := p.tileLoops, p.recomputed()
	if p.view.Wavefronts {
		loops = p.waveLoops
	}
	cells := p.cells(loops)
	groups := slices.CompactFunc(slices.SortedFunc(maps.Values(cells), slices.Compare), slices.Equal)
	var points []display.SpacePoint
	for at, values := range cells {
		point := display.SpacePoint{X: at.X, Y: at.Y}
		group, _ := slices.BinarySearchFunc(groups, values, slices.Compare)
		if len(values) > 0 {
			point.Tile = group + 1
		}
		if p.view.Wavefronts {
			point.Label = strconv.Itoa(group)
		} else if again[at] {
			point.Tile, point.Label = 0, "+"
		}
		points = append(points, point)
	}
	slices.SortFunc(points, func(a, b display.SpacePoint) int { return cmp.Or(a.Y-b.Y, a.X-b.X) })
	return points
}

// arrows returns the dependences between different points, flow first, and one arrow for each pair.
func (p *plane) arrows() []display.Arrow {
	var arrows []display.Arrow
	drawn := map[[2]image.Point]bool{}
	byKind := func(a, b *poly.Dependence) int { return int(a.Kind - b.Kind) }
	for _, d := range slices.SortedStableFunc(slices.Values(p.Scop.Dependences()), byKind) {
		source, shown := p.places[d.Source]
		target, alsoShown := p.places[d.Target]
		if !shown || !alsoShown {
			continue
		}
		moves := source.Reverse().Then(d.Relation).Then(target)
		if moves.IsEmpty() {
			continue
		}
		ends, _ := moves.Pairs().AnyParams().Points(maxArrows) // more would hide the points
		for _, end := range ends {
			pair := [2]image.Point{{int(end[0]), int(end[1])}, {int(end[2]), int(end[3])}}
			if pair[0] != pair[1] && !drawn[pair] {
				drawn[pair] = true
				arrows = append(arrows, display.Arrow{From: pair[0], To: pair[1], Name: d.Kind.String()})
			}
		}
	}
	return arrows
}
