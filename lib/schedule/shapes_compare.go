package schedule

import (
	"context"
	"errors"
	"fmt"
	"image"
	"maps"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/args"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/display"
	"loopbook/lib/loop"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/step"
	"loopbook/lib/schedule/internal/poly/tiles"
)

// A ShapeComparison sets several tilings of one stencil side by side.
type ShapeComparison struct {
	Shapes []Shape
}

// A Shape is one tiling with its exact counts. Work is in executions of statements. A wave is one
// run of the parallel loop, and ends in a barrier; a task is one iteration of that loop.
type Shape struct {
	// Program is named after the step.
	Program      *loop.Program
	Tiles, Waves int
	// First is the number of tasks in the first wave, and Widest the most in any.
	First, Widest int
	// Parallelism is the source's work over the sum of each wave's longest task, which bounds the
	// speed-up on any number of cores.
	Parallelism float64
	// Redundant is the work that is done again, as a fraction of the source's.
	Redundant float64
	// Space shows the tiles, each with the number of its wave.
	Space display.Space
}

// CompareShapes applies each of some steps, such as [Diamond] and [Overlapped], to p by itself. It
// counts and draws the tiles at the sizes in args, which may give up to 100,000 points.
func CompareShapes(ctx context.Context, args loop.Args, p *loop.Program, shapes ...Step) (*ShapeComparison, error) {
	if len(shapes) == 0 {
		return nil, errors.New("give the shapes to compare, such as Diamond(8, \"t\", \"i\")")
	}
	comparison := &ShapeComparison{}
	err := withState(ctx, p, func(before *step.State) error {
		for _, s := range shapes {
			state, err := before.Apply(s.step)
			if err != nil {
				return err
			}
			shape, err := measureShape(p, state, s, args)
			if err != nil {
				return err
			}
			comparison.Shapes = append(comparison.Shapes, shape)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return comparison, nil
}

// tiledRegions returns the schedules of a state that have tiles, at the sizes in args.
func tiledRegions(state *step.State, arguments loop.Args) ([]tiles.Sized, error) {
	model := state.Model
	values, err := args.Bind(ir.NewProgram(model.Unit, model.Replace(nil)), arguments, args.Options{AnyFloat: true})
	if err != nil {
		return nil, err
	}
	var regions []tiles.Sized
	for _, s := range state.Schedules {
		if slices.ContainsFunc(s.Nests, poly.Nest.IsTiled) {
			sized, err := tiles.Size(s, values)
			if err != nil {
				return nil, err
			}
			regions = append(regions, sized)
		}
	}
	if regions == nil {
		return nil, fmt.Errorf("%s has no tiles; make them with a step such as Tile or Diamond", model.Func.Name)
	}
	return regions, nil
}

func measureShape(p *loop.Program, state *step.State, s Step, args loop.Args) (Shape, error) {
	regions, err := tiledRegions(state, args)
	if err != nil {
		return Shape{}, err
	}
	program, err := generate(p, state, nil)
	if err != nil {
		return Shape{}, err
	}
	shape := Shape{Program: program.Named(sizesOnly(s))}
	var work, repeats, span int
	for i, region := range regions {
		waves, err := region.Waves()
		if err != nil {
			return Shape{}, err
		}
		for _, wave := range waves {
			if shape.Waves++; shape.Waves == 1 {
				shape.First = len(wave.Tasks)
			}
			shape.Tiles, shape.Widest = shape.Tiles+wave.Tiles, max(shape.Widest, len(wave.Tasks))
			repeats, span = repeats+wave.Repeats, span+slices.Max(slices.Collect(maps.Values(wave.Tasks)))
			for _, executions := range wave.Tasks {
				work += executions
			}
		}
		if i == 0 {
			if shape.Space, err = drawShape(region, waves); err != nil {
				return Shape{}, err
			}
		}
	}
	if work -= repeats; work > 0 {
		shape.Parallelism, shape.Redundant = float64(work)/float64(span), float64(repeats)/float64(work)
	}
	shape.Space.Title = shape.Program.Name()
	return shape, nil
}

// sizesOnly returns a step's text without the names of its loops, as in Diamond(8).
func sizesOnly(s Step) string {
	if sizes, _, named := strings.Cut(s.String(), `, "`); named && !strings.Contains(sizes, `"`) {
		return sizes + ")"
	}
	return s.String()
}

// drawShape draws time upwards and the first loop over space across.
func drawShape(region tiles.Sized, waves []*tiles.Wave) (display.Space, error) {
	const halfPage = 440
	view := View{Sizes: loop.Args{}}
	for name, size := range region.Sizes {
		view.Sizes[name] = min(max(size, 0), maxWindow)
	}
	p, err := newPlane(&step.State{Schedules: []*poly.Schedule{region.Schedule}}, view, false)
	if err != nil {
		return display.Space{}, err
	}
	space := display.Space{X: p.view.X, Y: p.y.label, Points: p.points(), Width: halfPage}
	waveAt := p.cells(p.waveLoops)
	for _, i := range centres(space.Points) {
		point := &space.Points[i]
		key := waveAt[image.Pt(point.X, point.Y)]
		if wave := slices.IndexFunc(waves, func(w *tiles.Wave) bool { return slices.Equal(w.Key, key) }); wave >= 0 {
			point.Label = strconv.Itoa(wave)
		}
	}
	return space, nil
}

// centres returns the position in points of the one that is nearest the middle of each tile.
func centres(points []display.SpacePoint) map[int]int {
	sums, counts, nearest := map[int]image.Point{}, map[int]int{}, map[int]int{}
	for _, p := range points {
		sums[p.Tile], counts[p.Tile] = sums[p.Tile].Add(image.Pt(p.X, p.Y)), counts[p.Tile]+1
	}
	distance := func(p display.SpacePoint) int {
		d := image.Pt(p.X, p.Y).Mul(counts[p.Tile]).Sub(sums[p.Tile])
		return d.X*d.X + d.Y*d.Y
	}
	for i, p := range points {
		if best, ok := nearest[p.Tile]; p.Tile > 0 && (!ok || distance(p) < distance(points[best])) {
			nearest[p.Tile] = i
		}
	}
	return nearest
}

// Programs returns the tiled programs, ready for [loop.Bench] or a simulation.
func (c *ShapeComparison) Programs() []*loop.Program {
	return lists.Map(c.Shapes, func(shape Shape) *loop.Program { return shape.Program })
}

// Table returns the counts, a row for each shape.
func (c *ShapeComparison) Table() *display.Table {
	table := display.NewTable("Shape,code", "Tiles", "Waves", "First wave", "Widest wave", "Parallelism,times,bar", "Redundant work,percent")
	table.Note = "Exact. The tiles of a wave run in parallel. Parallelism is the source's work over the sum of each wave's longest task."
	for _, s := range c.Shapes {
		table.Add(s.Program.Name(), s.Tiles, s.Waves, s.First, s.Widest, s.Parallelism, s.Redundant)
	}
	return table
}

// Display shows the pictures side by side, and the table.
func (c *ShapeComparison) Display() display.View {
	pictures := lists.Map(c.Shapes, func(shape Shape) any { return shape.Space })
	return display.Stack(display.Row(pictures...), display.Note("A number is the wave in which the tile runs, and + a point that is computed more than once."), c.Table())
}

// String returns the table as plain text.
func (c *ShapeComparison) String() string { return c.Table().String() }
