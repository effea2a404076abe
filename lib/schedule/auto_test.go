package schedule_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"loopbook/lib/cachesim"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/schedule"
)

func recipeOf(t *testing.T, p *loop.Program) schedule.Recipe {
	t.Helper()
	recipe, err := schedule.StepsOf(p)
	if err != nil {
		t.Fatal(err)
	}
	return recipe
}

// One nest of each kind must get the step that makes it fast. TestNestsKeepResults has them all.
func TestAutoOnEachKindOfNest(t *testing.T) {
	wants := map[string]string{
		"dense_relu": "RegisterBlock", "solve_upper": `Sink("j")`, "wave": "Wavefront",
		"relax": `Skew("j", "i"`, "shortest_paths": `SplitAt("j", "k")`, "align": "Step{\n}",
	}
	for _, n := range readNests(t, "nests.c") {
		want, chosen := wants[n.name]
		if delete(wants, n.name); !chosen {
			continue
		}
		t.Run(n.name, func(t *testing.T) {
			source := parse(t, n.text)
			fast, err := schedule.Auto(t.Context(), source, schedule.Within(time.Minute))
			if err != nil {
				t.Fatal(err)
			}
			if recipe := recipeOf(t, fast); !strings.Contains(recipe.String(), want) {
				t.Errorf("no %s in %v", want, recipe)
			}
			requireSameResults(t, source, fast, loop.Args{"n": 0, "m": 0}, loop.Args{"n": 1, "m": 1}, loop.Args{"n": 35, "m": 18})
		})
	}
	if len(wants) > 0 {
		t.Errorf("nests.c lacks %v", wants)
	}
}

// tangle returns a nest whose statements all depend on one another, which takes long to analyse.
func tangle(t *testing.T) *loop.Program {
	var text strings.Builder
	text.WriteString("void tangle(int n, double A[999][999]) {\nfor (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++) {\n")
	for s := range 40 {
		fmt.Fprintf(&text, "A[%d*i + j][(k + j) %% %d] += A[j + %d*k][i / %d];\n", s%5+1, s%7+2, s%3+1, s%4+2)
	}
	return parse(t, text.String()+"}}")
}

func TestAutoFallsBackPastItsBudget(t *testing.T) {
	source := tangle(t)
	p, err := schedule.Auto(t.Context(), source, schedule.Within(60*time.Millisecond))
	if err != nil {
		t.Fatal(err)
	}
	if notes := recipeOf(t, p).Notes; len(notes) != 1 || !strings.Contains(notes[0], "ran past its budget of 60ms") {
		t.Errorf("the notes are %q", notes)
	}
	requireSameResults(t, source, p, loop.Args{"n": 2})
}

func TestInterrupt(t *testing.T) {
	source, interrupt := tangle(t), errors.New("interrupt")
	ctx, cancel := context.WithTimeoutCause(t.Context(), 50*time.Millisecond, interrupt)
	defer cancel()
	if _, err := schedule.Auto(ctx, source); !errors.Is(err, interrupt) {
		t.Errorf("got %v", err)
	}
}

func TestRewriteWithoutPragmas(t *testing.T) {
	const kept = "\n/* kept */\nint twice(int x) { return 2 * x; } // too\n"
	source := parse(t, "#define min(a, b) a\n"+corner+kept+gemm)
	file, err := schedule.Rewrite(t.Context(), source)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(file.Text, kept) || strings.Count(file.Text, "Scheduled by loopbook") != 2 {
		t.Errorf("got\n%s", file.Text)
	}
	requireSameResults(t, source, parse(t, file.Text), edgeSizes...)
}

// The tests of sizes, the packed buffers and the count of threads must not cost the simulator its shortcuts.
func TestAutomaticSchedulesAreSimulatedWithoutEvaluation(t *testing.T) {
	p, err := schedule.Auto(t.Context(), parse(t, `void layer(int B, int n, float *out, const float *in, const float *w, const float *bias) {
	  for (int b = 0; b < B; b++) for (int t = 0; t < n; t++) for (int o = 0; o < n; o++) {
	    float sum = bias != 0 ? bias[o] : 0;
	    for (int i = 0; i < n; i++) sum += in[(b * n + t) * n + i] * w[o * n + i];
	    out[(b * n + t) * n + o] = sum;
	  }
	}`), schedule.For(machine.Zen4))
	if err != nil {
		t.Fatal(err)
	}
	// A switch forces evaluation, which is the reference.
	var results [2]*cachesim.Result
	for i, source := range []string{p.String(), strings.Replace(p.String(), "int safe", "switch (0) {} int safe", 1)} {
		if results[i], err = cachesim.Run(t.Context(), machine.Zen4, loop.Args{"B": 2, "n": 40}, parse(t, source)); err != nil {
			t.Fatal(err)
		}
	}
	if notes := strings.Join(results[0].Notes, " "); strings.Contains(notes, "evaluated") || results[0].Accesses != results[1].Accesses {
		t.Errorf("%d accesses, want %d: %s", results[0].Accesses, results[1].Accesses, notes)
	}
}
