package ir_test

import (
	"fmt"
	"testing"

	"loopbook/internal/cfront"
	"loopbook/internal/ir"
)

func firstStatement(t *testing.T, text string) ir.Stmt {
	t.Helper()
	source := "#include <math.h>\nstruct P { float v[2], *p; };\nvoid f(float s, float x, float a[8], struct P q) {" + text + "}"
	unit, err := cfront.Read(t.Context(), cfront.Source{Language: ir.C, File: "f.c", Text: source})
	if err != nil || len(unit.Unread) > 0 {
		t.Fatal(err, unit.Unread)
	}
	return unit.Func("f").Body.Stmts[0]
}

func TestUpdatesAreTakenApart(t *testing.T) {
	for text, want := range map[string]string{
		"s -= x;": "- x", "s = x * s;": "* x", "s = fmaxf(x, s);": "max x", "s = x < s ? x : s;": "min x", "s = x < s ? s : x;": "max x, keeps a NaN",
		"s = x - s;": "", "s = x + s + x;": "", "s /= x;": "", "s = x < s ? x : 0;": "", "s = x == s ? x : s;": "",
	} {
		got := ""
		if u, ok := ir.UpdateOf(firstStatement(t, text)); ok && u.Term != nil {
			if got = fmt.Sprint(u.Op, " ", ir.Text(u.Term)); u.KeepsNaN {
				got += ", keeps a NaN"
			}
		}
		if got != want {
			t.Errorf("%s is %q, not %q", text, want, got)
		}
	}
}

func TestAHolderIsNeverBehindAPointer(t *testing.T) {
	for place, held := range map[string]bool{"s": true, "q.v[1]": true, "q.p[1]": false, "a[1]": false} {
		if v := ir.Holder(ir.AssignmentIn(firstStatement(t, place+" = 0;")).Target); (v != nil) != held {
			t.Errorf("%s is held by %v", place, v)
		}
	}
}

func TestJumpsAreThoseThatLeave(t *testing.T) {
	loop := firstStatement(t, "while (s) { while (x) break; switch ((int)x) { case 0: break; case 1: continue; } if (x) break; }").(*ir.Loop)
	if jumps := ir.Jumps(loop.Body); len(jumps) != 2 || !ir.Is[*ir.Continue](jumps[0]) || !ir.Is[*ir.Break](jumps[1]) {
		t.Errorf("got %v", jumps)
	}
}
