package schedule_test

import (
	"strings"
	"testing"

	"loopbook/lib/loop"
	"loopbook/lib/schedule"
)

const (
	slope = `void slope(int n, double A[n], double B[n], double C[n]) {
  for (int i = 0; i < n; i++) B[i] = A[i] * A[i];
  for (int i = 1; i < n - 1; i++) C[i] = B[i + 1] - B[i - 1];
}`
	cycle = `void cycle(int n, double A[n], double B[n]) {
  for (int i = 1; i < n; i++) { A[i] = B[i - 1]; B[i] = A[i] + 1; }
}`
	rowSums = `void rowSums(int n, int m, double A[n][m], double x[n]) {
  double s;
  for (int i = 0; i < n; i++) { s = 0; for (int j = 0; j < m; j++) s += A[i][j]; x[i] = s; }
}`
	cellSums = `void cellSums(int n, double A[n][n], double C[n][n]) {
  for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) { double s = 0; for (int k = 0; k < n; k++) s += A[i][k] * A[k][j]; C[i][j] = s; }
}`
	// Its iterations communicate only along antidiagonals.
	antidiagonal = `void antidiagonal(int n, double A[n][n]) {
  for (int i = 1; i < n; i++) for (int j = 0; j < n - 1; j++) A[i][j] = A[i - 1][j + 1] / 2;
}`
	corner = `void corner(int n, double A[n][n]) {
  for (int i = 1; i < n; i++) for (int j = 1; j < n; j++) A[i][j] = A[i - 1][j] + A[i][j - 1];
}`
	window = `void window(int n, double A[n], double B[n]) {
  for (int i = 0; i < n - 2; i++) { double w = A[i]; for (int d = 0; d < 3; d++) B[i] += w * A[i + d]; }
}`
	// Fusing all three would make the first two sequential.
	threeLoops = `void three(int n, double A[n], double B[n], double C[n]) {
  for (int i = 0; i < n; i++) A[i] = 2 * C[i];
  for (int i = 0; i < n; i++) B[i] = A[i] + C[i];
  for (int i = 1; i < n; i++) C[i] = C[i - 1] + B[i];
}`
)

func list(steps ...schedule.Step) []schedule.Step { return steps }

// Each step must show in the code, and keep the results.
func TestSteps(t *testing.T) {
	for _, test := range []struct {
		source string
		steps  []schedule.Step
		want   string
	}{
		{gemm, list(schedule.Interchange("i", "k")), "for (int k = 0; k < n; k++) for (int j = 0; j < n; j++) for (int i"},
		{gemm, list(schedule.Reverse("j")), "j = n - 1; j >= 0; j--"},
		{smooth, list(schedule.Skew("i", "t", 2)), "A[i - 2 * t]"},
		{slope, list(schedule.Shift("i", 1).In("S1"), schedule.Fuse("i")), "C[i - 1] = B[i] - B[i - 2]"},
		{gemm, list(schedule.Split(3, "k")), "kt += 3"},
		{gemm, list(schedule.SplitAt("j", "i + 1")), "j = i + 1; j < n"},
		{gemm, list(schedule.Tile(4, "i", "j"), schedule.Tile(2, "i", "j")), "it2 += 2"},
		{gemm, list(schedule.TileBy("m", "i", "k")), "it += m"},
		{rowSums, list(schedule.Split(4, "i"), schedule.Sink("i")), "double s[4]"},
		{rowSums, list(schedule.Split(2, "i"), schedule.Distribute("i")), "double s[2]"},
		{gemm, list(schedule.Unroll(2, "k")), "B[kb + 1][j]"},
		{gemm, list(schedule.UnrollJam(2, "i"), schedule.UnrollJam(2, "j")), "C[ib + 1][jb + 1] = C_3"},
		{cellSums, list(schedule.UnrollJam(2, "i")), "double s[2]"},
		{gemm, list(schedule.Vectorize("j")), "#pragma omp simd for (int j"},
		{rowSums, list(schedule.Parallel("i")), "#pragma omp parallel for for (int i = 0; i < n; i++) { double s = 0.0;"},
		{gemm, list(schedule.Interchange("j", "k"), schedule.Split(4, "j"), schedule.Independent("j")), "ivdep for (int j = jt; j <= j_end"},
		{corner, list(schedule.Tile(2, "i", "j"), schedule.Wavefront("it", "jt")), "#pragma omp parallel for for (int jt"},
		{gemm, list(schedule.Tile(4, "j", "k"), schedule.Pack("B", "kt")), "double B_packed[4][4]"},
		{rowSums, list(schedule.Reverse("i"), schedule.When("n >= 6 && m != 3")), "} else {"},
		{gemm, list(schedule.Map("{ S0[i, j, k] -> [k, i + j, j] }")), "C[j - c2][c2]"},
		{smooth, list(schedule.Pluto(schedule.ReuseFusion), schedule.Tile(3, "t", "i")), "A[i - t]"},
		{corner, list(schedule.Feautrier()), "#pragma omp parallel for"},
		{cellSums, list(schedule.Tile(4, "i", "j", "k")), "double s[4][4]"},
		{cellSums, list(schedule.Tile(64, "i", "j", "k")), "double (*s)[64] ="},
		{gemm, list(schedule.Map("{ S0[i, j, k] -> [i, j, k] }"), schedule.Sink("i")), "k++) for (int i"},
		{gemm, list(schedule.Threads("n * n > 9", "i", "j")), "if(threaded) collapse(2)"},
		{gemm, list(schedule.RegisterBlock(2, 1, 2, "i", "j", "k")), "C_block[1][lane] += A_panel[step][1] * B_panel[step][lane]"},
		{gemm, list(schedule.Reverse("j"), schedule.When("n * n > 30"), schedule.Otherwise(schedule.Split(2, "k"), schedule.When("n > 1"))), "kt += 2"},
		{window, list(schedule.Inline("w"), schedule.UnrollAll("d")), "B[i] += A[i] * A[i + 2];"},
		{antidiagonal, list(schedule.Partition()), "{ #pragma omp parallel for for"},
	} {
		t.Run(test.steps[len(test.steps)-1].String(), func(t *testing.T) {
			source := parse(t, test.source)
			p, err := schedule.Apply(t.Context(), source, test.steps...)
			if err != nil {
				t.Fatal(err)
			}
			if !strings.Contains(strings.Join(strings.Fields(shown(p)), " "), test.want) {
				t.Errorf("no %q in\n%v", test.want, p)
			}
			requireSameResults(t, source, p, edgeSizes...)
		})
	}
}

func TestRefusalsTeach(t *testing.T) {
	for _, test := range []struct {
		source string
		step   schedule.Step
		want   []string
	}{
		{smooth, schedule.Interchange("t", "i"), []string{"distance (1, -1)", "S0 at t=0, i=2", "S0 at t=1, i=1", `legal after schedule.Skew("i", "t", 1)`}},
		{smooth, schedule.UnrollJam(2, "t"), []string{`legal after schedule.Skew("i", "t", 1)`}},
		{smooth, schedule.Sink("t"), []string{`legal after schedule.Skew("i", "t", 1)`}},
		{smooth, schedule.Reverse("i"), []string{"would swap them", "No small skew or shift"}},
		{smooth, schedule.Parallel("i"), []string{"at the same time", `use schedule.Skew("i", "t", 1), schedule.Wavefront("t", "i")`}},
		{smooth, schedule.Pack("A[i - 1]", "t"), []string{"before the write", "further in"}},
		{smooth, schedule.Map("{ S0[t, i] -> [i, t] }"), []string{"flow dependence S0 -> S0 on A"}},
		{slope, schedule.Fuse("i"), []string{"S0 -> S1 on B", `legal after schedule.Shift("i", 1).In("S1")`}},
		{cycle, schedule.Distribute("i"), []string{"S1 -> S0 on B", "in a cycle"}},
		{gemm, schedule.Vectorize("k"), []string{"is a reduction", `Vectorize("i").In("S0") is legal`}},
		{corner, schedule.Partition(), []string{"never communicate", "Feautrier()"}},
		{rowSums, schedule.Distribute("i"), []string{"a copy of s", "Tile the loops around it"}},
		{gemm, schedule.Pack("B", "i"), []string{"too much of B[k][j]", "Tile the loops"}},
		{gemm, schedule.Pack("C", "i"), []string{"only what is read"}},
		{gemm, schedule.Tile(8, "i", "x"), []string{"there is no loop x", "S0 in (i, j, k)"}},
		{gemm, schedule.Tile(8, "i").In("S7"), []string{"there is no statement S7"}},
		{gemm, schedule.Tile(0, "i"), []string{"size must be from 1"}},
		{gemm, schedule.TileSizes([]int{2}, "i", "j"), []string{"1 sizes for 2 loops"}},
		{gemm, schedule.Interchange("i", "i"), []string{"names a loop twice"}},
		{gemm, schedule.Fuse("i"), []string{"no two such loops"}},
		{gemm, schedule.SplitAt("i", "j"), []string{"not an affine expression of [n]"}},
		{gemm, schedule.Map("{ S0[i, j, k] -> [i * j] }"), []string{"not an affine map", "S0[i, j, k] -> [i, j, k]"}},
		{gemm, schedule.When("q > 3"), []string{"not a condition on sums and products of the sizes [n]"}},
		{gemm, schedule.RegisterBlock(2, 2, 2, "i", "k", "j"), []string{"C[i][j] is not a different element"}},
		{gemm, schedule.UnrollAll("k"), []string{"constant bounds"}},
		{gemm, schedule.PartialSums(4, "j"), []string{"innermost loop"}},
		{gemm, schedule.Otherwise(schedule.Reverse("i")), []string{"no When before it"}},
		{rowSums, schedule.Inline("s"), []string{"set once"}},
		{gemm, schedule.Step{}, []string{"a step is empty"}},
	} {
		t.Run(test.step.String(), func(t *testing.T) {
			_, err := schedule.Apply(t.Context(), parse(t, test.source), test.step)
			requireMentions(t, err, test.want...)
		})
	}
}

func requireMentions(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("the error lacks %q: %v", phrase, err)
		}
	}
}

func TestFusionPolicies(t *testing.T) {
	source := parse(t, threeLoops)
	for fusion, want := range map[schedule.Fusion]string{
		schedule.MaxFusion: "S0 S1 S2", schedule.MinFusion: "S0, S1, S2", schedule.ReuseFusion: "S0 S1, S2",
	} {
		p, err := schedule.Apply(t.Context(), source, schedule.Pluto(fusion))
		if err != nil {
			t.Fatal(err)
		}
		var loops []string
		for _, l := range analyse(t, p).Loops {
			loops = append(loops, strings.Join(l.Statements, " "))
		}
		if got := strings.Join(loops, ", "); got != want {
			t.Errorf("%v gives the loops %s, want %s", fusion, got, want)
		}
		requireSameResults(t, source, p, edgeSizes...)
	}
}

func TestPlutoFindsNegativeCoefficients(t *testing.T) {
	source := parse(t, `void mirror(int n, double A[n], double B[n], double C[n]) {
  for (int i = 0; i < n; i++) B[i] = A[i];
  for (int i = 0; i < n; i++) C[i] = B[n - 1 - i];
}`)
	p, err := schedule.Apply(t.Context(), source, schedule.Pluto(schedule.MaxFusion))
	if err != nil {
		t.Fatal(err)
	}
	if a := analyse(t, p); len(a.Loops) != 1 || !a.Loops[0].Parallel {
		t.Errorf("want one parallel loop, which needs a reversal:\n%v", p)
	}
	requireSameResults(t, source, p, edgeSizes...)
}

// isl likes to peel a statement that runs only in the last iteration, away from the buffer that it reads.
func TestBuffersSurvivePeeling(t *testing.T) {
	source := parse(t, `void last(int n, double A[n], double x[n]) {
  for (int i = 0; i < n; i++) { double s = 2 * A[i]; A[i] = s; if (i == n - 1) x[i] = s; }
}`)
	p, err := schedule.Apply(t.Context(), source, schedule.Split(2, "i"))
	if err != nil {
		t.Fatal(err)
	}
	requireSameResults(t, source, p, edgeSizes...)
}

func analyse(t *testing.T, p *loop.Program) *schedule.Analysis {
	t.Helper()
	a, err := schedule.Dependences(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	return a
}
