package interp

import (
	"slices"
	"strings"
	"testing"

	"loopbook/internal/cell"
	"loopbook/internal/testtool"
	"loopbook/lib/schedule"
)

const editingSetup = `
import str "strings"
type Inner struct{ depth int }
type Tile struct { Inner; Width, Height int }
// Area counts the points.
func (t *Tile) Area() int { return t.Width * t.Height }
// scale multiplies a tile's sides.
func scale(t Tile, factor int) Tile { return t }
tile := Tile{Width: 2}
tiles := []Tile{tile}
ways := 8`

// atCursor splits code at its ‸.
func atCursor(marked string) (code string, cursor int) {
	return strings.Replace(marked, "‸", "", 1), strings.Index(marked, "‸")
}

func TestComplete(t *testing.T) {
	n := newNotebook(t, editingSetup)
	for marked, want := range map[string]string{
		"tile.‸":                                 "Area Height Inner Width depth",
		"tiles[0].W‸":                            "Width",
		"tile.wi‸":                               "Width",
		"scale(tile, 2).\n\tH‸":                  "Height",
		"fmt.Println(tile.A‸":                    "Area",
		"fmt.Println(tile.A‸, 1)\nx := 2":        "Area",
		"for _, t := range tiles {\n\tif t.H‸":   "Height",
		"func f(p *Tile) {\n\tp.Inner.‸\n}":      "depth",
		"fresh := time.Now()\nfresh.UnixM‸":      "UnixMicro UnixMilli",
		"fmt.Sprint‸":                            "Sprint Sprintf Sprintln",
		"str.ToU‸":                               "ToUpper ToUpperSpecial",
		"slices.SortS‸":                          "SortStableFunc",
		"slices.trunc‸":                          "",
		"display.NewT‸":                          "NewTable",
		"var mu sync.Mutex\nmu.‸":                "Lock TryLock Unlock",
		"til‸":                                   "tile tiles",
		"tilt := 1\ntil‸":                        "tile tiles tilt",
		"func f(waypoint int) {\n\twa‸":          "waypoint ways",
		"func f(waypoint int) {}\nwa‸":           "ways",
		"for wave := range 3 { wa‸; wax := 1 }":  "wave ways",
		"缓存 := 1\n缓‸":                            "缓存",
		"strc‸":                                  "strconv",
		"fallt‸":                                 "fallthrough",
		"appe‸":                                  "append",
		"Tile{Width: 1, Hei‸":                    "Height",
		`import "container/‸`:                    "container/heap container/list container/ring",
		"import (\n\t\"fmt\"\n\t\"math/b‸\"\n)":  "math/big math/bits",
		`os.Open("editing_t‸")`:                  "editing_test.go",
		"%load internal/pap‸":                    "papermill/",
		"%ti‸":                                   "%time",
		"%%c‸":                                   "%%c %%cpp %%cuda",
		"%time tile.W‸":                          "Width",
		"!ls\ntile.W‸":                           "Width",
		"// til‸":                                "",
		"%%c f\nvoid f() { til‸":                 "",
		"machine := machine.Host()\nmachine.Ze‸": "Zen4",
		"func f(machine int) { machine.Ze‸":      "",
		"missing.‸":                              "",
	} {
		code, cursor := atCursor(marked)
		found := n.Complete(t.Context(), code, cursor)
		var texts []string
		for _, match := range found.Matches {
			texts = append(texts, match.Text)
		}
		if got := strings.Join(texts, " "); got != want {
			t.Errorf("%q completes to %q, want %q", marked, got, want)
		} else if typed := code[found.Start:found.End]; want != "" && !strings.EqualFold(typed, want[:len(typed)]) {
			t.Errorf("%q replaces %q", marked, typed)
		}
	}
}

func TestCompletionsHaveTypes(t *testing.T) {
	n := newNotebook(t, editingSetup)
	for code, want := range map[string]cell.Match{
		"tile.A": {Text: "Area", Type: "function", Signature: "func() int"},
		"tile.W": {Text: "Width", Type: "property", Signature: "int"},
		"tiles":  {Text: "tiles", Type: "variable", Signature: "[]Tile"},
		"jso":    {Text: "json", Type: "module", Signature: "encoding/json"},
	} {
		if got := n.Complete(t.Context(), code, len(code)).Matches; !slices.Contains(got, want) {
			t.Errorf("%s completes to %v, want %v", code, got, want)
		}
	}
}

func TestInspect(t *testing.T) {
	n := newNotebook(t, editingSetup)
	for marked, want := range map[string]string{
		"wa‸ys":                       "var ways int // 8",
		"tile‸":                       "    Area() int",
		"Tile‸":                       "type Tile struct",
		"scale(‸":                     "func scale(t Tile, factor int) Tile",
		"scale(tile, 2‸)":             "\n\nscale multiplies a tile's sides.",
		"tile.Area‸":                  "Area counts the points.",
		"display.NewTable(\"a\", ‸":   "NewTable returns an empty table",
		"display.Table{MaxR‸ows: 1}":  "middle rows",
		"display.NewTable().A‸dd(1)":  "Add appends a row",
		"disp‸lay":                    "Package display",
		"disp‸lay.Show(1)":            "Package display",
		"strings.Fie‸lds":             "https://pkg.go.dev/strings#Fields",
		"math.MaxInt8‸":               "= 127",
		"func f(local uint) { local‸": "local uint",
		"%%ti‸me":                     "how long it took",
	} {
		code, cursor := atCursor(marked)
		if got, _ := n.Inspect(t.Context(), code, cursor, false)["text/plain"].(string); !strings.Contains(got, want) {
			t.Errorf("%q is documented as %q, which lacks %q", marked, got, want)
		}
	}
	if got := n.Inspect(t.Context(), "missing", 3, false); got != nil {
		t.Errorf("an undefined name is documented as %v", got)
	}
}

// Whatever is typed, and wherever the cursor is, there is an answer and the session is as it was.
func TestEditingAtEveryCursor(t *testing.T) {
	n := newNotebook(t, editingSetup)
	const code = "import \"os\"\n%time ways = 1\nfunc (t Tile) f[T any](x ...T) { switch y := any(t).(type) { case int: L: for range y { _ = map[string]Tile{\"é\": {Width: 1.}} } } } /* c */ `r`"
	for cursor := range code {
		for _, typed := range []string{code, code[:cursor]} {
			if found := n.Complete(t.Context(), typed, cursor); found.Start < 0 || found.Start > found.End || found.End != cursor {
				t.Errorf("at %d, completion replaces %d to %d", cursor, found.Start, found.End)
			}
			n.Inspect(t.Context(), typed, cursor, true)
		}
	}
	n.expect("ways", "=> 8")
}

func BenchmarkComplete(b *testing.B) {
	n := newNotebook(b, editingSetup)
	for _, code := range []string{"fmt.Pr", "til", "fmt.Println(tile."} {
		b.Run(code, func(b *testing.B) {
			for b.Loop() {
				n.Complete(b.Context(), code, len(code))
			}
		})
	}
}

func TestCompleteWithLibraries(t *testing.T) {
	if _, err := schedule.ISL(); err != nil {
		testtool.Missing(t, err.Error())
	}
	n := newNotebook(t, gemm, "%%c ramp\nvoid ramp(int n, int a[n]) { for (int x = 0; x < n; x++) a[x] = x; }", "machine := machine.Host()")
	for marked, want := range map[string]string{
		`schedule.Apply(gemm, schedule.Tile(32, "‸`:                         "i j k",
		`t := schedule.Apply(ramp, schedule.Tile(min(3, 2), "x", "‸"))`:     "x",
		`schedule.Apply(gemm, schedule.TileSizes([]int{8, 8}, "i", "j‸", )`: "j",
		`schedule.Interchange("‸`:                                           "i j k x",
		`schedule.Apply(gemm, schedule.TileBy("k‸", "i"))`:                  "",
		"machine.Ze‸":     "Zen4",
		"machine.Caches‸": "Caches",
	} {
		code, cursor := atCursor(marked)
		var texts []string
		for _, match := range n.Complete(t.Context(), code, cursor).Matches {
			texts = append(texts, match.Text)
		}
		if got := strings.Join(texts, " "); got != want {
			t.Errorf("%s gave %q, want %q", marked, got, want)
		}
	}
}
