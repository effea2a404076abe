package schedule_test

import (
	"go/ast"
	"go/parser"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"loopbook/lib/loop"
	"loopbook/lib/schedule"
)

// pasteable holds what advice and recipes may name.
var pasteable = map[string]any{
	"Skew": schedule.Skew, "Shift": schedule.Shift, "Tile": schedule.Tile, "TileSizes": schedule.TileSizes, "Split": schedule.Split,
	"Wavefront": schedule.Wavefront, "Parallel": schedule.Parallel, "Vectorize": schedule.Vectorize, "Threads": schedule.Threads,
	"PartialSums": schedule.PartialSums, "RegisterBlock": schedule.RegisterBlock, "Independent": schedule.Independent, "Inline": schedule.Inline,
	"When": schedule.When, "Otherwise": schedule.Otherwise, "UnrollJam": schedule.UnrollJam, "Map": schedule.Map, "Distribute": schedule.Distribute,
	"Reorder": schedule.Reorder, "Pluto": schedule.Pluto, "ReuseFusion": schedule.ReuseFusion, "Feautrier": schedule.Feautrier,
}

// paste evaluates the Go that stands after the program in a call of Apply.
func paste(t *testing.T, text string) (steps []schedule.Step) {
	t.Helper()
	parsed, err := parser.ParseExpr("Apply(p, " + text + ")")
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	call := parsed.(*ast.CallExpr)
	for _, arg := range call.Args[1:] {
		if value := evaluate(t, arg).Interface(); call.Ellipsis.IsValid() {
			steps = value.([]schedule.Step)
		} else {
			steps = append(steps, value.(schedule.Step))
		}
	}
	return steps
}

func evaluate(t *testing.T, e ast.Expr) reflect.Value {
	all := func(list []ast.Expr) (values []reflect.Value) {
		for _, e := range list {
			values = append(values, evaluate(t, e))
		}
		return values
	}
	switch e := e.(type) {
	case *ast.BasicLit:
		if n, err := strconv.Atoi(e.Value); err == nil {
			return reflect.ValueOf(n)
		}
		text, _ := strconv.Unquote(e.Value)
		return reflect.ValueOf(text)
	case *ast.CompositeLit:
		if _, ints := e.Type.(*ast.ArrayType).Elt.(*ast.Ident); ints {
			return reflect.Append(reflect.ValueOf([]int{}), all(e.Elts)...)
		}
		return reflect.Append(reflect.ValueOf([]schedule.Step{}), all(e.Elts)...)
	case *ast.CallExpr:
		return evaluate(t, e.Fun).Call(all(e.Args))[0]
	case *ast.SelectorExpr:
		if name, _ := e.X.(*ast.Ident); name == nil {
			return evaluate(t, e.X).MethodByName(e.Sel.Name)
		} else if name.Name == "schedule" && pasteable[e.Sel.Name] != nil {
			return reflect.ValueOf(pasteable[e.Sel.Name])
		}
	}
	t.Fatalf("a cell would not know %#v", e)
	return reflect.Value{}
}

func TestAdviceWorksWhenPasted(t *testing.T) {
	const (
		chain = `void chain(double in[66], double mid[65], double out[64]) {
  for (int a = 0; a < 65; a++) mid[a] = in[a] - in[a + 1];
  for (int b = 0; b < 64; b++) out[b] = mid[b] - mid[b + 1];
}`
		planes = `void planes(int n, double A[n][n], double B[n][n]) {
  for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) A[i][j] *= 2;
  for (int y = 0; y < n; y++) for (int x = 0; x < n - 2; x++) { B[y][x] = A[y][x + 2]; B[y][x] += 1; }
}`
		total = `void total(int n, int v[n], int all[1]) { for (int i = 0; i < n; i++) all[0] += v[i]; }`
		whole = `double whole(int n, int v[n]) { double s = 0; for (int i = 0; i < n; i++) s += v[i]; return s; }`
	)
	advised := regexp.MustCompile(`(?:schedule\.\w+\([^()]*\)(?:\.In\([^()]*\))?(?:, )?)+`)
	for _, test := range []struct {
		source string
		step   schedule.Step
		before bool // the advice goes before the step, and not in its place
	}{
		{smooth, schedule.Interchange("t", "i"), true}, {smooth, schedule.UnrollJam(2, "t"), true}, {smooth, schedule.Sink("t"), true},
		{smooth, schedule.Reverse("i"), false}, {smooth, schedule.Parallel("i"), false}, {corner, schedule.Partition(), false},
		{slope, schedule.Fuse("i"), true}, {chain, schedule.Fuse("a", "b"), true}, {planes, schedule.Fuse("i", "y", "j", "x"), true},
		{cellSums, schedule.Interchange("j", "k"), true}, {rowSums, schedule.Distribute("i"), true},
		{total, schedule.Vectorize("i"), false}, {whole, schedule.Parallel("i"), false},
	} {
		t.Run(test.step.String(), func(t *testing.T) {
			source := parse(t, test.source)
			_, err := schedule.Apply(t.Context(), source, test.step)
			if err == nil || advised.FindString(err.Error()) == "" || test.source == total && strings.Contains(err.Error(), "floating") {
				t.Fatalf("no fitting advice in %v", err)
			}
			for _, advice := range advised.FindAllString(err.Error(), -1) {
				steps := paste(t, advice)
				if test.before {
					steps = append(steps, test.step)
				}
				requireSameResults(t, source, apply(t, source, steps...), edgeSizes...)
			}
		})
	}
}

func TestRecipePastesIntoApply(t *testing.T) {
	source := parse(t, `void f(int m, int n, int depth, const float *a, const float *b, float *c) {
  for (int i = 0; i < m; i++) for (int k = 0; k < depth; k++) {
    float part = 2 * a[i * depth + k];
    for (int j = 0; j < n; j++) c[i * n + j] += part * b[k * n + j];
  }
}`)
	fast, err := schedule.Auto(t.Context(), source)
	if err != nil {
		t.Fatal(err)
	}
	recipe := recipeOf(t, fast).String()
	if again := apply(t, source, paste(t, recipe)...); again.String() != fast.String() || !strings.Contains(recipe, "Otherwise") {
		t.Errorf("%s gives\n%v", recipe, again)
	}
	sized := func(m, n, depth int) loop.Args {
		return loop.Args{"m": m, "n": n, "depth": depth, "a": loop.Random(m*depth, 0, 1), "b": loop.Random(depth*n, 0, 1), "c": loop.Random(m*n, 0, 1)}
	}
	requireSameResults(t, source, fast, sized(1, 1, 1), sized(1, 50, 45), sized(13, 37, 35))
}

func TestSpaceShowsTheTiles(t *testing.T) {
	for _, test := range []struct {
		step schedule.Step
		x, y string
	}{
		{schedule.Tile(32, "i", "j"), "j", "i"}, {schedule.Tile(4, "j", "k"), "k", "j"}, {schedule.Tile(256, "i", "j"), "j / 32", "i / 32"},
	} {
		space, err := schedule.Space(t.Context(), apply(t, parse(t, gemm), test.step))
		tiles := map[int]bool{}
		for _, point := range space.Points {
			tiles[point.Tile] = true
		}
		if err != nil || space.X != test.x || space.Y != test.y || len(tiles) < 4 || len(tiles) > 9 {
			t.Errorf("%v shows %d tiles along %s and %s: %v", test.step, len(tiles), space.X, space.Y, err)
		}
	}
}
