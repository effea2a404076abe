package schedule_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"loopbook/lib/loop"
	"loopbook/lib/schedule"
)

func function(body string) string {
	return "#include <stdio.h>\nvoid f(int n, int m, double A[400], double B[20][20], int P[20]) {\n" + body + "\n}"
}

// The dependences were worked out on paper.
func TestDependencesOfEachKindOfInput(t *testing.T) {
	for body, want := range map[string]string{
		"for (int i = 0; i < n; i += 2) A[i + 1] = A[i];":                                          "",
		"for (int i = 0; i < n; i += 2) A[i + 4] = A[i];":                                          "flow A [2]",
		"for (int i = n; i > 0; i--) A[i] = A[i - 1];":                                             "anti A [1]",
		"for (int i = 0; i < n; i++) A[i % 3] = i;":                                                "output A [3]",
		"for (int i = 0; i < n; i++) A[i / 2] = i;":                                                "output A [1]",
		"for (int i = 0; i < 9; i++) if (i != 4) A[i] = A[4];":                                     "",
		"for (unsigned i = 1; i < n; i++) *(A + i) = A[i - 1];":                                    "flow A [1]",
		"for (int i = 1; i < n; i++) for (int j = 0; j < n; j++) A[i*n + j] = A[(i-1)*n + j];":     "flow A [1 0]",
		"for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) B[i][j] = B[j][i];":               "flow B [< >], anti B [< >]",
		"double s; for (int i = 0; i < n; i++) { s = A[i]; B[0][i] = s; }":                         "flow s [0]",
		"for (int i = 0; i < n; i++) A[P[i]] = 1;":                                                 "possible output A [<]",
		"for (int i = 0; i < n; i++) for (int j = 0; j < P[i]; j++) B[i][j] = 1;":                  "",
		"for (int t = 0; t < m; t++) for (int i = 0; i < n; i++) B[t % 2][i] = B[(t + 1) % 2][i];": "flow B [1 0], anti B [1 0], output B [2 0]",
	} {
		var got []string
		for _, d := range analyse(t, parse(t, function(body))).Dependences {
			text := fmt.Sprint(d.Kind, " ", d.Array, " ", d.Distance)
			if d.Distance == nil {
				text = fmt.Sprint(d.Kind, " ", d.Array, " ", d.Direction)
			}
			if !d.Exact {
				text = "possible " + text
			}
			got = append(got, text)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s\n\thas %q, want %s", body, got, want)
		}
	}
}

func TestWhatLoopsAllow(t *testing.T) {
	loops := analyse(t, parse(t, gemm)).Loops
	if len(loops) != 3 || !loops[0].Parallel || !loops[1].Parallel || loops[2].Parallel || !loops[2].Reduction || len(loops[0].Band) != 3 {
		t.Errorf("gemm has the loops %+v", loops)
	}
	if loops := analyse(t, parse(t, smooth)).Loops; slices.ContainsFunc(loops, func(l schedule.Loop) bool { return l.Parallel || l.Reduction || len(l.Band) > 1 }) {
		t.Errorf("smooth has the loops %+v", loops)
	}
}

func TestWhatIsNotAffineIsRefusedAtItsLine(t *testing.T) {
	for body, want := range map[string]string{
		"for (int i = 1; i < n; i *= 2) A[i] = 0;":               "does not step one integer counter",
		"for (int i = 0; i < P[0]; i++) P[i] = 0;":               "P[0] depends on data",
		"for (int i = 0; i < n; i++) if (A[i] < 0) break;":       "cuts the loop over i short",
		"for (int i = 0; i < n; i++) if (A[i] < 0) return;":      "a return",
		`for (int i = 0; i < n; i++) printf("%f", A[i]);`:        "printf may have effects",
		"for (int i = 0; i < n; i++) (i < m ? A : B[0])[i] = 0;": "may point anywhere",
	} {
		_, err := schedule.Apply(t.Context(), parse(t, function(body)), schedule.Reverse("i"))
		requireMentions(t, err, "source:3:", want)
	}
}

// With m below n the rows overlap, so the interchange is wrong and the source must run instead.
func TestFlattenedRowsAreTestedAtRunTime(t *testing.T) {
	source := parse(t, function("for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) A[i*m + j] = A[i*m + j] / 2 + i;"))
	if len(analyse(t, source).Assumptions) != 1 {
		t.Error("the assumption is not stated")
	}
	p, err := schedule.Apply(t.Context(), source, schedule.Interchange("i", "j"))
	if err != nil {
		t.Fatal(err)
	}
	requireSameResults(t, source, p, loop.Args{"n": 5, "m": 2}, loop.Args{"n": 5, "m": 5}, loop.Args{"n": 5, "m": 9})
}

func TestSpace(t *testing.T) {
	p, err := schedule.Apply(t.Context(), parse(t, corner), schedule.Tile(2, "i", "j"), schedule.Wavefront("it", "jt"))
	if err != nil {
		t.Fatal(err)
	}
	space, err := schedule.Space(t.Context(), p, schedule.View{Sizes: loop.Args{"n": 6}, Wavefronts: true})
	if err != nil || len(space.Points) != 5*5 || len(space.Arrows) != 2*5*4 {
		t.Fatalf("got %d points and %d arrows: %v", len(space.Points), len(space.Arrows), err)
	}
	for _, point := range space.Points {
		if want := fmt.Sprint(point.X/2 + point.Y/2); point.Label != want {
			t.Errorf("%+v should run in wave %s", point, want)
		}
	}
	for want, view := range map[string]schedule.View{
		"not a size": {Sizes: loop.Args{"q": 1}}, "from 0 to 64": {Sizes: loop.Args{"n": 1e6}}, "two different loops": {X: "k"},
	} {
		_, err := schedule.Space(t.Context(), p, view)
		requireMentions(t, err, want)
	}
}

func TestLoopsThatEndAtInequality(t *testing.T) {
	source := parse(t, function("for (int i = 0; i != n; ++i) for (unsigned char j = m; 2 != j; --j) B[j % 20][i] = B[j % 20][i] / 2 + j;"))
	p, err := schedule.Apply(t.Context(), source, schedule.Interchange("i", "j"))
	if err != nil {
		t.Fatal(err)
	}
	// From 1, j wraps round before it reaches 2.
	requireSameResults(t, source, p, loop.Args{"n": 0, "m": 5}, loop.Args{"n": 4, "m": 2}, loop.Args{"n": 4, "m": 9}, loop.Args{"n": 4, "m": 1})
}

func TestSmallArraysWithSizesAsParameters(t *testing.T) {
	for subscript, exact := range map[string]bool{"j + 1": true, "j - 1": false} {
		source := parse(t, "void f(int n, double A[8][8]) { for (int i = 1; i < n; i++) for (int j = 0; j < n - 1; j++) A[i][j] = A[i - 1]["+subscript+"]; }")
		if notes := analyse(t, source).Notes; exact != (len(notes) == 0) {
			t.Errorf("A[i - 1][%s] has the notes %q", subscript, notes)
		}
	}
}
