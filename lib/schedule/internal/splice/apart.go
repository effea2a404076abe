package splice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/plain"
)

// Beside the deep nests of new code, gcc takes the source for cold: it gets fewer registers and no
// alignment, and every call pays for the new code's stack frame. So under gcc the new code is a nested
// function or a lambda, which is called only at sizes that may gain. Other compilers run the same statements in place.
//
//	int done = 0;
//	int scheduled(__typeof__(n) n, ...) { int done = 0;       // gcc only
//	  tests; if (safe) { new code; done = 1; }
//	return done; } if (n >= 16) done = scheduled(n, ...);     // gcc only
//	if (!done) source
//
// Variables go by value, since one that the function shared would stay in memory in the source too.

// apart is a rewrite in that form.
type apart struct {
	outside []ir.Stmt
	block   *ir.Block
	handOut *ir.If // sets the variables that the new code has changed
	// call holds the flag, the test of the sizes and the arguments, as statements so that they can be spelled.
	call *ir.Block
}

// canSetApart reports whether a nested function may hold a rewrite. It would not get the target
// or the options that an attribute gives the function around it.
func (f *file) canSetApart(r poly.Rewrite) bool {
	tuned := slices.ContainsFunc([]string{"target", "target_clones", "optimize"}, func(word string) bool {
		return f.mentions("__"+word+"__") || f.mentions(word) && f.mentions("__attribute__")
	})
	captures := f.unit.CPlusPlus && ir.Contains(ir.NewBlock(r.Source...), func(ref *ir.Ref) bool { // g++ cannot capture them all
		return ref.T.Kind == ir.ArrayKind && ref.T.Size() < 0 && !ref.Var.Param || ref.T.IsIndexable() && ref.T.Elem.Size() < 0
	})
	return r.Pays != nil && !tuned && !captures && !f.unit.Loose && f.unit.Assumed == ""
}

func setApart(function *ir.Func, r poly.Rewrite) apart {
	cut := 0
	for i, s := range r.Before {
		for v := range plain.Changed(s) {
			if ir.Uses(r.Pays, v) {
				cut = i + 1
			}
		}
	}
	done := &ir.Var{Name: "done", Type: ir.Int32}
	then := ir.NewBlock(slices.Clone(r.Then)...)
	a := apart{
		outside: slices.Clone(r.Before[:cut]),
		block:   ir.NewBlock(append(slices.Clone(r.Before[cut:]), &ir.If{Cond: r.Test, Then: then})...),
		handOut: &ir.If{Cond: ir.NewRef(done), Then: ir.NewBlock()},
		call:    ir.NewBlock(&ir.Do{X: ir.NewRef(done)}, &ir.Do{X: r.Pays}),
	}
	changed := plain.Changed(a.block)
	for _, v := range freeVariables(a.block) {
		inMemory := v.Reference || v.Type.Kind == ir.StructKind || v.Type.Kind == ir.ArrayKind && !v.Param
		if inMemory || !v.Param && v.Space != ir.Private || ir.Contains(function.Body, takesAddress(v)) || ir.Contains(a.block, takesAddress(v)) {
			continue
		}
		a.call.Stmts = append(a.call.Stmts, &ir.Do{X: ir.NewRef(v)})
		if changed[v] && !ir.Declares(ir.NewBlock(a.outside...), v) {
			left := &ir.Var{Pos: v.Pos, Name: v.Name + "_left", Type: v.Type}
			if v.Type.Kind == ir.ArrayKind {
				left.Type = ir.PointerTo(v.Type.Elem, v.Space)
			}
			a.outside = append(a.outside, ir.Declare(left, nil))
			then.Stmts = append(then.Stmts, ir.Set(ir.NewRef(left), ir.NewRef(v)))
			a.handOut.Then.Stmts = append(a.handOut.Then.Stmts, ir.Set(ir.NewRef(v), ir.NewRef(left)))
		}
	}
	a.outside, then.Stmts = append(a.outside, ir.Declare(done, ir.NewInt(0))), append(then.Stmts, ir.Set(ir.NewRef(done), ir.NewInt(1)))
	return a
}

func takesAddress(v *ir.Var) func(*ir.Address) bool {
	return func(address *ir.Address) bool { return ir.Holder(address.X) == v }
}

// freeVariables returns those that n uses and does not declare.
func freeVariables(n ir.Node) (free []*ir.Var) {
	seen := map[*ir.Var]bool{}
	for decl := range ir.All[*ir.Decl](n) {
		seen[decl.Var] = true
	}
	for ref := range ir.All[*ir.Ref](n) {
		if !seen[ref.Var] {
			seen[ref.Var], free = true, append(free, ref.Var)
		}
	}
	return free
}

// lines prints the rewrite up to its source. What is only for gcc is attached to the printer's lines, which keep their numbers.
func (a apart) lines(printer *ir.Printer, spelling *spelling) []string {
	stmts := slices.Concat(a.outside, a.block.Stmts)
	first, end := len(a.outside), len(stmts)
	if len(a.handOut.Then.Stmts) > 0 {
		stmts = append(stmts, a.handOut)
	}
	stmts = spelling.apply(append(stmts, a.call))
	printed := func(depth int, stmts []ir.Stmt) []string {
		return slices.Collect(strings.Lines(printer.Stmts(depth, stmts...)))
	}
	before, inside, after := printed(1, stmts[:first]), printed(2, stmts[first:end]), printed(1, stmts[end:len(stmts)-1])
	var texts, params []string
	for _, s := range stmts[len(stmts)-1].(*ir.Block).Stmts {
		texts = append(texts, printer.Expr(s.(*ir.Do).X))
	}
	done, pays, args, name := texts[0], texts[1], texts[2:], "scheduled"
	for _, arg := range args {
		params = append(params, fmt.Sprintf("__typeof__(%[1]s) %[1]s", arg))
	}
	for spelling.mentions(name) {
		name += "_"
	}
	form := nestedFunction
	if spelling.unit.CPlusPlus {
		form = lambda
	}
	before[len(before)-1] += form.only + opening + fmt.Sprintf(form.head, name, cmp.Or(filled(params, ",", "\n      "), "void")) + "    int " + done + " = 0;\n#endif\n"
	inside[len(inside)-1] += form.only + fmt.Sprintf(closing, name, filled(args, ",", "\n        "), done, pays, form.end)
	lines := slices.Concat(before, inside, after)
	lines[len(lines)-1] += "  if (!" + done + ")\n"
	return lines
}

// A wrapper is how a language defines a function inside another. The tools that pose as gcc do not define __GCC_IEC_559.
type wrapper struct{ only, head, end string }

var (
	nestedFunction = wrapper{
		"#if defined(__GCC_IEC_559) && !defined(__clang__) && !defined(__cplusplus)\n", "  __extension__ __attribute__((__noinline__)) int %s(\n      %s) {\n", "}",
	}
	lambda = wrapper{
		"#if defined(__GCC_IEC_559) && !defined(__clang__) && __cplusplus >= 201402L\n", "  auto %s = [&](\n      %s) __attribute__((__noinline__)) {\n", "};",
	}
)

const (
	opening = `#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
`
	closing = `    return %[3]s;
  %[5]s
  if (__builtin_expect(%[4]s, 0))
    %[3]s = %[1]s(%[2]s);
#pragma GCC diagnostic pop
#endif
`
)
