package splice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
)

// versions is listing for a rewrite and those that follow it. Each is in a block of its own, and leaves
// a flag set unless it has run.
func (f *file) versions(r poly.Rewrite, spelling *spelling, source []token) (code, definitions string, err error) {
	if r.Next == nil {
		return f.listing(r, spelling, source)
	}
	flag := "pending"
	for f.mentions(flag) {
		flag += "_"
	}
	code = "  int " + flag + " = 1;\n"
	for version := &r; version != nil; version = version.Next {
		text, macros, err := f.listing(*version, spelling, source)
		if err != nil {
			return "", "", err
		} else if version.Test != nil {
			text += "    " + flag + " = 1;\n"
		}
		if text = fmt.Sprintf("  if (%[1]s) {\n    %[1]s = 0;\n%[2]s  }\n", flag, indented(macros+text+ir.Undefines(macros), "  ")); version.OnlyThreads {
			text = "#ifdef _OPENMP\n" + text + "#endif\n"
		}
		code += text
	}
	return code + "  if (" + flag + ")\n", "", nil
}

// listing prints a rewrite up to the else that leads to its source, with the source's comments. It
// also returns the macros that the text needs.
func (f *file) listing(r poly.Rewrite, spelling *spelling, source []token) (code, definitions string, err error) {
	r.Then = withCursors(r.Then)
	stmts := slices.Concat(r.Before, r.Then)
	if r.Test != nil {
		stmts = append(slices.Clip(r.Before), &ir.If{Cond: r.Test, Then: ir.NewBlock(r.Then...), Else: ir.NewBlock()})
	}
	if value := ir.First(isOfClass, ir.NewBlock(stmts...)); value != nil && f.unit.CPlusPlus {
		return "", "", f.unit.Errorf(cmp.Or(value.Position(), r.Source[0].Position()), "new code could not compute with the objects of a class as the source does")
	}
	printer := ir.NewPrinterFor(f.unit, f.mentions)
	var lines []string
	if f.canSetApart(r) {
		lines = setApart(spelling.function, r).lines(printer, spelling)
	} else {
		lines = slices.Collect(strings.Lines(printer.Stmts(1, spelling.apply(stmts)...)))
	}
	for i, line := range lines {
		lines[i] = spelling.finished(line)
	}
	if at := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, unspeakable) }); at >= 0 {
		return "", "", f.unit.Errorf(cmp.Or(printer.Origins()[at], r.Source[0].Position()), "new code could not name a private member, a bit-field, an iterator or a call that these loops use").
			WithHint("Give the class public methods that only return its sizes and its data.")
	}
	code = f.commented(lines, printer.Origins(), source)
	if f.canSetApart(r) {
		return code, printer.Macros(), nil
	} else if r.Test != nil {
		return code[:strings.LastIndex(code, "} else {")] + "} else\n", printer.Macros(), nil
	}
	for _, v := range orphans(ir.NewBlock(r.Source...), ir.NewBlock(stmts...)) {
		code += "  (void)" + v.Name + ";\n"
	}
	return code, printer.Macros(), nil
}

// commented puts each comment of the source above the first line of code that comes from the
// statement on its line, or from the next one. Those that have none go first.
func (f *file) commented(lines []string, origins []ir.Pos, source []token) string {
	above := make([]string, len(lines))
	for i, t := range source {
		if !t.isComment() {
			continue
		}
		line := lineOf(f.text, t.start)
		trails := i > 0 && source[i-1].isCode() && lineOf(f.text, source[i-1].start) == line
		if next := slices.IndexFunc(source[i:], token.isCode); !trails && next >= 0 {
			line = lineOf(f.text, source[i+next].start)
		}
		at := max(slices.IndexFunc(origins, func(pos ir.Pos) bool { return pos.File == f.unit.File && pos.Line == line }), 0)
		above[at] += indentAt(lines[at], 0) + t.text + "\n"
	}
	for i := range lines {
		lines[i] = above[i] + lines[i]
	}
	return strings.Join(lines, "")
}

// orphans returns the variables from outside a block that only its old code uses, such as counters.
// A compiler would warn of them.
func orphans(old, changed *ir.Block) []*ir.Var {
	return slices.DeleteFunc(freeVariables(old), func(v *ir.Var) bool { return ir.Uses(changed, v) })
}
