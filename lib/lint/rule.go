package lint

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/ir"
	"loopbook/lib/lint/internal/backend"
	"loopbook/lib/lint/internal/fpga"
	"loopbook/lib/machine"
)

// A Rule is one kind of finding.
type Rule struct {
	// ID names the rule in reports, in suppression comments and in the manual.
	ID       string `display:"Rule,code"`
	Severity Severity
	Summary  string

	// applies says whether the rule is for a machine, and run reports its findings in one kernel.
	// Both are nil for a rule about a whole file, which the checker reports by itself.
	applies func(machine.Machine) bool
	run     func(*pass) error
}

// rules is in the order of the manual.
var rules = []*Rule{
	registerSpill, scratchVariable, promotedToLocal, lowOccupancy, localMemoryLimit, groupSizeLimit, partialWave,
	callNotInlined, libraryScratch, overBudget, roughEstimate,
	exitCondition, divergentInnerLoops, outOfOrderIterations, carriedDataDependence, carriedMemoryDependence,
	missingRestrict, serialRegion, iiNotMet, unrollFailed, ndRangeKernel,
	unreadKernel, noKernel, badSuppression,
}

// Rules lists every rule.
func Rules() []Rule {
	list := make([]Rule, len(rules))
	for i, rule := range rules {
		list[i] = *rule
	}
	return list
}

// checkRuleID fails unless some rule has the id.
func checkRuleID(id string) error {
	ids := make([]string, len(rules))
	for i, rule := range rules {
		ids[i] = rule.ID
	}
	if !slices.Contains(ids, id) {
		return fmt.Errorf("there is no rule %q; the rules are %s", id, strings.Join(ids, ", "))
	}
	return nil
}

func isGPU(m machine.Machine) bool { return m.GPU != nil }

// A pass is one rule's view of one kernel.
type pass struct {
	*checker
	ctx    context.Context
	rule   *Rule
	kernel *ir.Func

	// estimate and figures are set if the machine is a GPU.
	estimate *backend.Estimate
	figures  *Kernel
	// loops and pipeline are set if the machine is an FPGA and the kernel a single work-item.
	loops    []*fpga.Loop
	pipeline *Pipeline
}

// reportf records a finding: what happens at pos and why, and what would help, if anything is known to.
func (p *pass) reportf(pos ir.Pos, advice, format string, args ...any) {
	p.add(p.rule, p.kernel, pos, advice, fmt.Sprintf(format, args...))
}
