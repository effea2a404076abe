package poly

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/ir"
)

// A Clause is one clause of an OpenMP pragma, such as schedule(dynamic, 4).
type Clause struct{ Name, Arguments string }

func (c Clause) String() string {
	if c.Arguments == "" {
		return c.Name
	}
	return c.Name + "(" + c.Arguments + ")"
}

var clauseStart = regexp.MustCompile(`^[\s,]*(\w+)\s*`)

// Clauses splits the text of a pragma. The words of its directive come as clauses without arguments.
func Clauses(text string) []Clause {
	var clauses []Clause
	for match := clauseStart.FindStringSubmatch(text); match != nil; match = clauseStart.FindStringSubmatch(text) {
		clause := Clause{Name: match[1]}
		text = text[len(match[0]):]
		for depth, i := 0, 0; strings.HasPrefix(text, "(") && i < len(text); i++ {
			if depth += map[byte]int{'(': 1, ')': -1}[text[i]]; depth == 0 {
				clause.Arguments, text = strings.TrimSpace(text[1:i]), text[i+1:]
				break
			}
		}
		clauses = append(clauses, clause)
	}
	return clauses
}

// Reduced returns the variables in the reduction clauses of a loop.
func Reduced(marks ir.Marks) []string {
	var names []string
	for _, clause := range Clauses(marks.Clauses) {
		if _, list, ok := strings.Cut(clause.Arguments, ":"); ok && clause.Name == "reduction" {
			for item := range strings.SplitSeq(list, ",") {
				name, _, _ := strings.Cut(item, "[")
				names = append(names, strings.TrimSpace(name))
			}
		}
	}
	return names
}

func isNamedReduction(stmt *Stmt) bool {
	do, ok := stmt.Body.(*ir.Do)
	if !ok {
		return false
	}
	assign, ok := do.X.(*ir.Assign)
	return ok && ir.Root(assign.Target) != nil &&
		slices.ContainsFunc(stmt.Counters, func(c *Counter) bool { return slices.Contains(Reduced(c.Marks), ir.Root(assign.Target).Name) })
}

// governed returns how many nested loops belong to a pragma, and so must stay as they are if it does.
func governed(text string) int {
	count := 1
	for _, clause := range Clauses(text) {
		if clause.Name == "collapse" || clause.Name == "ordered" && clause.Arguments != "" || clause.Name == "sizes" {
			n, err := strconv.Atoi(clause.Arguments)
			if err != nil {
				n = maxDepth
			}
			count = max(count, n)
		}
	}
	return count
}

// sealed matches the pragmas under which code runs on a device or in vector lanes, where it can neither
// allocate nor start threads.
var sealed = regexp.MustCompile(`^(acc\b|omp (target|atomic)|omp .*\b(simd|loop)\b)`)
