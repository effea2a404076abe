package cfront

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/cfront/lex"
	"loopbook/internal/ir"
)

var (
	loopPragmas = []string{
		"unroll", "nounroll", "GCC unroll", "GCC ivdep", "clang loop", "ivdep", "ii", "II", "loop_coalesce", "max_concurrency",
		"max_interleaving", "speculated_iterations", "disable_loop_pipelining", "nofusion",
	}
	openMPLoops = []string{"omp parallel for", "omp simd"}
	// A loop with one of these in it, or in what it calls, would race if it were printed as parallel.
	openMPGuards = []string{"omp critical", "omp atomic", "omp ordered", "omp threadprivate", "omp declare reduction", "omp flush", "omp scan"}

	unrollPragma  = regexp.MustCompile(`^(?:GCC unroll|unroll|clang loop unroll(?:_count)?)[ (]*(\d*|full|enable|disable)\)?$`)
	threadPrivate = regexp.MustCompile(`^omp threadprivate ?\((.*)\)`)
)

// startsWithAny reports whether text starts with the words of one of names.
func startsWithAny(text string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		rest, ok := strings.CutPrefix(text, name)
		return ok && (rest == "" || rest[0] == ' ' || rest[0] == '(')
	})
}

// surveyPragmas notes what the file's OpenMP says about all its functions.
func (r *reader) surveyPragmas(first int) {
	r.plainOpenMP = true
	for i := first; i < len(r.Tokens); i++ {
		for pragma := r.Tokens[i].Pragmas; pragma != nil; pragma = pragma.Next {
			r.plainOpenMP = r.plainOpenMP && !startsWithAny(pragma.Text, openMPGuards)
			if match := threadPrivate.FindStringSubmatch(pragma.Text); match != nil {
				for name := range strings.SplitSeq(match[1], ",") {
					r.threadPrivate[strings.TrimSpace(name)] = true
				}
			}
		}
	}
}

// applyPragmas gives the statements that start at the token first the pragmas before it.
func (r *reader) applyPragmas(first int, stmts []ir.Stmt, unroll int) {
	if r.Token(first).Pragmas == nil && unroll == 0 || r.body.scanning {
		return
	}
	var statement ir.Stmt
	if len(stmts) > 0 {
		statement = stmts[0]
	}
	r.notePragmas(first, statement)
	if block, ok := statement.(*ir.Block); ok && r.At(r.AfterAttributes(first)) == "for" {
		statement = block.Stmts[slices.IndexFunc(block.Stmts, func(s ir.Stmt) bool { return ir.Is[*ir.Loop](s) })]
	}
	loop, ok := statement.(*ir.Loop)
	if !ok {
		return
	}
	loop.Unroll = unroll
	for pragma := r.Token(first).Pragmas; pragma != nil; pragma = pragma.Next {
		if startsWithAny(pragma.Text, loopPragmas) || r.plainOpenMP && startsWithAny(pragma.Text, openMPLoops) {
			mark(&loop.Marks, r.pragmaText(pragma, first))
		}
	}
}

// pragmaText returns a pragma with the value of its operand.
func (r *reader) pragmaText(pragma *lex.Pragma, loop int) string {
	if len(pragma.Operand) == 0 {
		return pragma.Text
	}
	var count int64
	if err := r.attempt(func() { r.visit(r.Append(pragma.Operand), r.scope, func() { count = r.integerConstant() }) }); err != nil {
		if !r.onGPU() {
			r.fail(loop, "the count of #pragma %s must be a constant", pragma.Text)
		}
		return "" // nvcc only warns
	}
	return pragma.Text + " " + strconv.FormatInt(max(count, 0), 10)
}

func (r *reader) notePragmas(at int, before ir.Stmt) {
	for pragma := r.Token(at).Pragmas; pragma != nil && !r.body.scanning && !pragma.File.Bundled; pragma = pragma.Next {
		text := pragma.Text
		for _, word := range pragma.Operand {
			text += " " + word.Text
		}
		r.unit.Pragmas = append(r.unit.Pragmas, ir.Pragma{
			Pos: pragma.File.Pos(int(pragma.Start)), Text: text, Before: before,
			Extent: ir.Extent{File: pragma.File.Name, Start: int(pragma.Start), End: int(pragma.Stop)},
		})
	}
}

func mark(marks *ir.Marks, text string) {
	if text == "nounroll" {
		text = "unroll 1"
	}
	if match := unrollPragma.FindStringSubmatch(text); match != nil {
		marks.Unroll = ir.FullUnroll
		if count, err := strconv.Atoi(match[1]); err == nil || match[1] == "disable" {
			marks.Unroll = max(count, 1)
		}
		return
	}
	clauses, isOpenMP := strings.CutPrefix(text, "omp ")
	if !isOpenMP {
		if text != "" {
			marks.Pragmas = append(marks.Pragmas, text)
		}
		return
	}
	clauses, marks.Parallel = strings.CutPrefix(clauses, "parallel for")
	clauses, marks.Vectorize = strings.CutPrefix(strings.TrimSpace(clauses), "simd")
	marks.Clauses = strings.TrimSpace(clauses)
}
