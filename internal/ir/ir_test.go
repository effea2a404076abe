package ir_test

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"loopbook/internal/cfront"
	"loopbook/internal/ir"
)

// statement returns the last statement of a function with the given body and the usual parameters.
func statement(t *testing.T, body string) ir.Stmt {
	t.Helper()
	text := "void f(int n, unsigned u, int i, int *p, int **rows, double A[n][n]) {" + body + "}"
	unit, err := cfront.Read(context.Background(), cfront.Source{File: "f.c", Text: text})
	if err != nil || len(unit.Unread) > 0 {
		t.Fatal(err, unit)
	}
	stmts := unit.Funcs[0].Body.Stmts
	return stmts[len(stmts)-1]
}

func TestCounter(t *testing.T) {
	for head, want := range map[string]string{
		"int k = 0; k < n; k++":                    "k from 0 to n - 1 by 1",
		"i = n - 1; i >= 0; --i":                   "i from n - 1 to 0 by -1",
		"i = n; 2 < i; i = i - 3":                  "i from n to 3 by -3",
		"long k = 1; k <= n && k < 9; k += 2":      "k from 1L to min((long)n, 8) by 2",
		"unsigned k = u; k > 0; k += -1":           "k from u to 1 by -1",
		"int k = 0; k < n + 1; k += n":             "k from 0 to n by 0",
		"int k = 0; k * k < n; k++":                "k from 0 to  by 1",
		"int k = 0; k > n; k++":                    "k from 0 to  by 1",
		"int k = 1; k < n; k *= 2":                 "",
		"int k = 1; k < n; k += k":                 "",
		"int k = 0; k++ < n; k++":                  "",
		"int k = 0; k < n; k++) for (; k < 3; k++": "",
		"float k = 0; k < n; k++":                  "",
	} {
		loop, _ := statement(t, "for ("+head+") p[0]++;").(*ir.Loop)
		got := ""
		if c, ok := loop.Counter(); ok {
			got = fmt.Sprintf("%s from %s to %s by %d", c.Var.Name, ir.Text(c.First), ir.Text(c.Last), c.Stride)
		}
		if got != want {
			t.Errorf("for (%s): got %q, want %q", head, got, want)
		}
	}
}

func TestAccessesComeInTheStatedOrder(t *testing.T) {
	for expr, want := range map[string]string{
		"A[i][p[0]] += A[0][1] * p[1]": "A[0][1] p[1] p[0] A[i][p[0]] A[i][p[0]]=",
		"*p = rows[1][2]":              "rows[1] rows[1][2] p[0]=",
		"p = &rows[1][p[3]]":           "rows[1] p[3]",
		"i = p[0] && p[1] ? p[2] : 0":  "p[0] p[1]? p[2]?",
	} {
		do, _ := statement(t, expr+";").(*ir.Do)
		var got []string
		for _, access := range ir.Accesses(do.X) {
			got = append(got, ir.Text(access.Place)+map[bool]string{true: "="}[access.Write]+map[bool]string{true: "?"}[access.Conditional])
		}
		if diff := cmp.Diff(want, strings.Join(got, " ")); diff != "" {
			t.Errorf("%s:\n%s", expr, diff)
		}
	}
}

func TestSubscriptsStayWithinOneObject(t *testing.T) {
	for expr, want := range map[string]int{"A[i][0] = 1": 2, "p[i] = 1": 1, "rows[i][0] = 1": 0} {
		do, _ := statement(t, expr+";").(*ir.Do)
		if _, subscripts := ir.Subscripts(ir.Accesses(do.X)[len(ir.Accesses(do.X))-1].Place); len(subscripts) != want {
			t.Errorf("%s has %d subscripts, want %d", expr, len(subscripts), want)
		}
	}
}

func TestPrinterKeepsVariablesOfOneNameApart(t *testing.T) {
	outer, inner := &ir.Var{Name: "i", Type: ir.Int32}, &ir.Var{Name: "i", Type: ir.Int32}
	array := ir.NewRef(&ir.Var{Name: "a", Type: ir.PointerTo(ir.Int32, ir.Private)})
	last := ir.NewBinary(ir.Min, ir.NewRef(outer), ir.NewInt(7))
	loop := ir.Count(inner, ir.NewInt(0), last, 2, ir.Set(ir.At(array, ir.NewRef(inner)), ir.NewRef(outer)))
	printer := ir.NewPrinter(ir.C, func(name string) bool { return name == "min" })
	want := "for (int i_2 = 0; i_2 <= min_2(i, 7); i_2 += 2)\n  a[i_2] = i;\n#define min_2(x, y) ((x) < (y) ? (x) : (y))\n"
	if diff := cmp.Diff(want, printer.Stmts(0, loop)+printer.Macros()); diff != "" {
		t.Error(diff)
	}
}

func TestSubstituteFoldsAndLeavesTheOriginal(t *testing.T) {
	do, _ := statement(t, "p[2 * i + 1] = i / 2.0f;").(*ir.Do)
	var i *ir.Var
	for ref := range ir.All[*ir.Ref](do) {
		if ref.Var.Name == "i" {
			i = ref.Var
		}
	}
	got := ir.Text(ir.Substitute(map[*ir.Var]ir.Expr{i: ir.NewInt(3)}).OnStmt(do)) + " " + ir.Text(do)
	if want := "p[7] = 3.0f / 2.0f; p[2 * i + 1] = i / 2.0f;"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFloorDivisionRoundsDown(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, d := rapid.Int64Range(-1e9, 1e9).Draw(t, "n"), rapid.Int64Range(1, 1000).Draw(t, "d")
		quotient, _ := ir.ApplyBinary(ir.FloorDiv, ir.Int32, n, d)
		remainder, _ := ir.ApplyBinary(ir.FloorMod, ir.Int32, n, d)
		if float64(quotient) != math.Floor(float64(n)/float64(d)) || quotient*d+remainder != n {
			t.Fatalf("got %d and %d", quotient, remainder)
		}
	})
}
