package lint

import (
	"cmp"
	"fmt"

	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
	"loopbook/lib/display"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
)

// QuotaRule holds the parameters of the quota rule, a rule of thumb that circulates for the RX 570.
// It shares a fixed amount of private memory among a group's work-items, and has what exceeds a share
// overflow to "L1" and then to "L2". Compilers do not work that way; [Spills] models what they do.
//
// A work-item's quota is PrivateBytes / GroupSize. Its need is the size of its declared variables, with
// up to 8 bytes for each call of a one-instruction builtin and 32 for other math. A kernel within its
// quota is at level L0. One that is over it is at L1, which the rule says costs 10% to 20%. It is at L2,
// said to be 3 to 5 times slower, if its variables take over twice the quota, or if a group's overflow
// and local variables exceed LocalBytes.
//
// A field left at zero takes the value that the rule is usually given with.
type QuotaRule struct {
	PrivateBytes int // for each group; 16,384
	LocalBytes   int // for each group; 32,768
	GroupSize    int // 256
}

// A QuotaVerdict is what the quota rule says of a kernel. Sizes are in bytes for each work-item,
// apart from LocalBytes.
type QuotaVerdict struct {
	Kernel string
	Rule   QuotaRule
	// Quota is a work-item's share, and Declared the size of all the private variables in the source.
	Quota, Declared int
	// The rule reserves from LeastReserved to MostReserved for the temporaries of math builtins.
	LeastReserved, MostReserved int
	// Overflow is by how much Declared and MostReserved exceed Quota.
	Overflow int
	// LocalBytes is the size of a group's __local variables.
	LocalBytes int
	// Level is "L0" if all fits in registers, and otherwise "L1" or "L2". Penalty is what the rule
	// says that costs, and Reason which of its clauses decided.
	Level, Penalty, Reason string
}

// Quota applies the quota rule to the kernel that is p's entry, with the functions that it calls.
func Quota(p *loop.Program, rule QuotaRule) (*QuotaVerdict, error) {
	const most = 1 << 30
	kernel, err := entryKernel(p)
	if err != nil {
		return nil, err
	}
	if min(rule.PrivateBytes, rule.LocalBytes, rule.GroupSize) < 0 || max(rule.PrivateBytes, rule.LocalBytes, rule.GroupSize) > most {
		return nil, fmt.Errorf("the quota rule %+v has a figure outside 0 to %d", rule, most)
	}
	rule = QuotaRule{cmp.Or(rule.PrivateBytes, 16*machine.KiB), cmp.Or(rule.LocalBytes, 32*machine.KiB), cmp.Or(rule.GroupSize, 256)}
	v := &QuotaVerdict{Kernel: kernel.Name, Rule: rule, Quota: rule.PrivateBytes / rule.GroupSize}
	for _, function := range ir.Reachable(kernel) {
		ir.Inspect(function.Body, v.count)
	}
	v.decide()
	return v, nil
}

func (v *QuotaVerdict) count(n ir.Node) bool {
	switch n := n.(type) {
	case *ir.Decl:
		if size := int(max(n.Var.Type.Size(), 0)); n.Var.Space == ir.Private {
			v.Declared += size
		} else if n.Var.Space == ir.Local {
			v.LocalBytes += size
		}
	case *ir.Call:
		switch b := n.Builtin(); {
		case !b.Is(builtin.Pure, builtin.Memory) || b.Cost == builtin.Free || b.Does("convert"):
		case b.Cost == builtin.Routine:
			v.LeastReserved, v.MostReserved = v.LeastReserved+16, v.MostReserved+32
		default:
			v.LeastReserved, v.MostReserved = v.LeastReserved+4, v.MostReserved+8
		}
	}
	return true
}

func (v *QuotaVerdict) decide() {
	v.Overflow = max(v.Declared+v.MostReserved-v.Quota, 0)
	inL1 := v.LocalBytes + v.Overflow*v.Rule.GroupSize
	switch {
	case v.Declared > 2*v.Quota:
		v.Level, v.Reason = "L2", fmt.Sprintf("its variables take %d bytes, over twice the quota of %d", v.Declared, v.Quota)
	case inL1 > v.Rule.LocalBytes:
		v.Level, v.Reason = "L2", fmt.Sprintf("local variables and overflow take %d bytes a group, over the %d of L1", inL1, v.Rule.LocalBytes)
	case v.Overflow > 0:
		v.Level, v.Reason = "L1", fmt.Sprintf("it needs up to %d bytes more than the quota of %d", v.Overflow, v.Quota)
	default:
		v.Level, v.Reason = "L0", fmt.Sprintf("it needs no more than the quota of %d bytes", v.Quota)
	}
	v.Penalty = map[string]string{"L0": "none", "L1": "10% to 20% slower", "L2": "3 to 5 times slower"}[v.Level]
}

// String returns the verdict in a line.
func (v *QuotaVerdict) String() string {
	return fmt.Sprintf("%s: %s (penalty: %s), as %s", v.Kernel, v.Level, v.Penalty, v.Reason)
}

// Display shows the verdict and its arithmetic.
func (v *QuotaVerdict) Display() display.View {
	table := display.NewTable("For each work-item", "Bytes")
	table.Add("Declared variables", v.Declared)
	table.Add("Reserved for builtins, at least", v.LeastReserved)
	table.Add("Reserved for builtins, at most", v.MostReserved)
	table.Add(fmt.Sprintf("Quota: %d bytes among %d", v.Rule.PrivateBytes, v.Rule.GroupSize), v.Quota)
	table.Footer = []any{"Overflow, at most", v.Overflow}
	return display.Stack(
		display.Status(map[string]display.Tone{"L0": display.Good, "L1": display.Warning, "L2": display.Bad}[v.Level], v.String()),
		table, display.Note("A rule of thumb, which compilers do not follow. lint.Spills models what they do."))
}
