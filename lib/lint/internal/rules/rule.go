// Package rules holds what lint reports, one rule to a file.
//
// A [Rule] declares the inputs that it needs, as an analyzer of go/analysis does. The caller works out
// the [Facts] that it can about a kernel or a file, and [Run] gives each rule a [Pass] with those that
// it declared and no others. So a rule runs wherever its inputs exist: one that requires only
// [Resources] also checks the kernels for which there are only the compiler's figures.
package rules

import (
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/internal/occupancy"
	"loopbook/lib/lint/internal/backend"
	"loopbook/lib/lint/internal/fpga"
	"loopbook/lib/lint/internal/terms"
	"loopbook/lib/lint/internal/threads"
	"loopbook/lib/machine"
)

// All is in the order of the manual.
var All = []*Rule{
	registerSpill, scratchVariable, promotedToLocal, lowOccupancy, localMemoryLimit, constantMemoryLimit, groupSizeLimit,
	gridSizeLimit, partialWave, callNotInlined, libraryScratch, overBudget, roughEstimate,
	stridedAccess, bankConflict, divergentBarrier, strayDouble,
	exitCondition, divergentInnerLoops, outOfOrderIterations, carriedDataDependence, carriedMemoryDependence,
	missingRestrict, serialRegion, iiNotMet, unrollFailed, pragmaNotModelled, ndRangeKernel,
	unreadKernel, unreadFile, compilerFailed, noKernel, badSuppression,
}

// A Rule is one kind of finding.
type Rule struct {
	// ID names the rule in reports, in suppression comments and in the manual.
	ID       string
	Severity int
	// Summary says in a sentence what is wrong, and Help goes on to explain it. Advice says what to do,
	// if that is the same for every finding.
	Summary, Help, Advice string
	// The rule runs where there is all that it Requires, and is given what it Wants if there is any.
	Requires, Wants Input
	Run             func(*Pass)
}

// Guide returns all that the rule says after its summary.
func (r *Rule) Guide() string { return strings.TrimSpace(r.Help + " " + r.Advice) }

// The severities, as package lint numbers them.
const (
	Note = iota + 1
	Warning
	Error
)

// An Input is a set of the [Facts] that are not always known.
type Input uint8

// The inputs. Each is the field of its name, except that Tree is the body of Kernel.
const (
	Tree Input = 1 << iota
	Resources
	Estimate
	Threads
	Loops
	Unread
	File
)

// Facts are what is known of one kernel, or of one file.
type Facts struct {
	Machine machine.Machine
	Budget  Budget
	Unit    *ir.Unit
	// Kernel has only a name and a place if it was not read. It is nil in the facts of a file.
	Kernel *ir.Func

	Resources *Use
	Estimate  *backend.Estimate
	Threads   *threads.Kernel
	Loops     []*fpga.Loop
	// Unread is why nothing is known of the kernel.
	Unread error
	File   *Reading
}

// A Use is what a kernel takes from a GPU in its largest launch.
type Use struct {
	// Compiler names the one that gave the figures. It is empty if they are estimated. Guessed says that
	// it could not see every call.
	Compiler string
	Guessed  bool
	occupancy.Usage
	Occupancy                                  occupancy.Occupancy
	StaticLocalBytes, ScratchBytes, SpillBytes int
	// Launches has those whose size the source or the user states.
	Launches []Launch
}

func (u *Use) registers() string {
	if u.Compiler == "" {
		return fmt.Sprintf("about %d registers", u.Registers)
	}
	return fmt.Sprintf("%d registers by %s", u.Registers, u.Compiler)
}

// A Launch is one way in which a kernel is started. What is not known of it is zero.
type Launch struct {
	ir.Pos
	GroupSize, LocalBytes int
	Shape, Grid           [3]int64
}

// A Reading is how it went with a file.
type Reading struct {
	Name                 string
	Fault, CompilerFault error
	LacksKernel          bool
	Suppressions         Suppressions
}

func (r *Reading) start() ir.Pos { return ir.Pos{File: r.Name, Line: 1} }

// A Pass is one rule's view of the facts.
type Pass struct {
	Facts
	Terms terms.Terms

	rule     *Rule
	findings *[]Finding
}

// A Finding is what a rule reports at one place.
type Finding struct {
	Rule *Rule
	ir.Pos
	Message, Advice string
}

// Flagf is Reportf with the rule's own advice.
func (p *Pass) Flagf(pos ir.Pos, format string, args ...any) {
	p.Reportf(pos, p.rule.Advice, format, args...)
}

// Reportf records what happens at pos and why, and what would help, if anything is known to. Both texts
// may have the placeholders of [terms.Terms.Say].
func (p *Pass) Reportf(pos ir.Pos, advice, format string, args ...any) {
	*p.findings = append(*p.findings, Finding{p.rule, pos, p.Terms.Say(format, args...), p.Terms.Say("%s", advice)})
}

// Run returns the findings of every rule that is not disabled and has its inputs.
func Run(facts Facts, disabled []string) (findings []Finding) {
	for _, rule := range All {
		if given, has := facts.only(rule.Requires | rule.Wants); rule.Requires&^has == 0 && !slices.Contains(disabled, rule.ID) {
			rule.Run(&Pass{given, terms.Of(facts.Machine.GPU), rule, &findings})
		}
	}
	return findings
}

// only returns the facts without the inputs that are not wanted, and the inputs that there are.
func (f Facts) only(wanted Input) (_ Facts, has Input) {
	offer := func(input Input, present bool, withhold func()) {
		if present {
			has |= input
		}
		if wanted&input == 0 {
			withhold()
		}
	}
	offer(Tree, f.Kernel != nil && f.Kernel.Body != nil, func() {})
	offer(Resources, f.Resources != nil, func() { f.Resources = nil })
	offer(Estimate, f.Estimate != nil, func() { f.Estimate = nil })
	offer(Threads, f.Threads != nil, func() { f.Threads = nil })
	offer(Loops, f.Loops != nil, func() { f.Loops = nil })
	offer(Unread, f.Unread != nil, func() { f.Unread = nil })
	offer(File, f.File != nil, func() { f.File = nil })
	return f, has
}

// CheckIDs fails unless each id is some rule's.
func CheckIDs(ids ...string) error {
	known := lists.Map(All, func(rule *Rule) string { return rule.ID })
	for _, id := range ids {
		if !slices.Contains(known, id) {
			return fmt.Errorf("there is no rule %q; the rules are %s", id, strings.Join(known, ", "))
		}
	}
	return nil
}

// lineOf names a place in a message about another.
func lineOf(pos, about ir.Pos) string {
	if pos.File != about.File {
		return fmt.Sprintf("at %s:%d", pos.File, pos.Line)
	}
	return fmt.Sprintf("on line %d", pos.Line)
}
