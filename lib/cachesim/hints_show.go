package cachesim

import (
	"fmt"
	"strings"

	"loopbook/internal/ir"
	"loopbook/lib/display"
	"loopbook/lib/internal/tree"
	"loopbook/lib/machine"
)

func (a *HintAdvice) verdict() string {
	text := a.finding()
	if a.Speedup > 0 {
		text += fmt.Sprintf(" That makes it about %.2f times as fast.", a.Speedup)
	}
	if len(a.Notes) > 0 {
		text += " This holds only for the data that was assumed."
	}
	return text
}

func (a *HintAdvice) finding() string {
	r, loads := a.Before, a.Before.Kernel.Loads()
	before, after, l1 := loads.Misses, a.After.Levels[0].ReadMisses, r.Levels[0].Name
	hot := int64(0)
	for _, array := range a.Arrays {
		if array.Role != roleReadOnce {
			hot += array.Footprint
		}
	}
	reason := fmt.Sprintf("no candidate saves %.0f%% of the %s %s read from %s", 100*worthHinting, count(before), r.unit(), r.beyondL1())
	switch {
	case a.Helps:
		return fmt.Sprintf("Hints help: %s %s are read from %s in place of %s, %s fewer.",
			count(after), r.unit(), r.beyondL1(), count(before), display.Percent.Format(ratio(before-after, before)))
	case loads.Requests == 0:
		reason = "the kernel loads nothing from global memory"
	case hot == 0:
		reason = "every array is read about once, so there is nothing to keep in " + l1
	case !saves(loads.FirstReads, before, worthHinting):
		reason = fmt.Sprintf("what is read again stays in %s already, and %s of the misses are first reads", l1, display.Percent.Format(ratio(loads.FirstReads, before)))
	case len(a.Trials) == 0:
		reason = "no array is only read or only written, through accesses that can take a hint"
	case r.Kernel.Cores == 1 && hot > int64(r.Kernel.L1Bytes):
		reason += fmt.Sprintf(". The arrays that are read again take %s, and %s holds %s", display.Bytes.Format(float64(hot)), l1, display.Bytes.Format(float64(r.Kernel.L1Bytes)))
	case r.Kernel.Cores > 1:
		reason += fmt.Sprintf(". Each of %d multiprocessors has to fetch what it needs into its own %s", r.Kernel.Cores, l1)
	}
	return "Hints will not help: " + reason + "."
}

// Display shows the verdict, each array's role and hint, and the rewritten lines.
func (a *HintAdvice) Display() display.View {
	if err := a.Before.check(); err != nil {
		return display.Of(err)
	}
	tone := display.Info
	if a.Helps {
		tone = display.Good
	}
	parts := []any{display.Title("Hints for " + a.Before.title()), display.Status(tone, a.Verdict), a.arraysTable()}
	if len(a.Rewrites) > 0 {
		table := display.NewTable("Line,plain", "Without hints,code", "With hints,code")
		for _, line := range a.Rewrites {
			table.Add(line.Line, line.Before, line.After)
		}
		parts = append(parts, table)
	}
	if len(a.Trials) > 0 {
		parts = append(parts, display.Details("The candidates that were simulated", a.trialsTable()))
	}
	if a.Helps && tree.Of(a.Program).Unit().Language == ir.OpenCL && a.Before.Machine.GPU.Vendor != machine.AMD {
		parts = append(parts, display.Note("This vendor's OpenCL has no such builtins; the lines show those of its own language."))
	}
	for _, note := range a.Notes {
		parts = append(parts, display.Note(note))
	}
	return display.Stack(append(parts, display.Note(strings.TrimSpace("Counts are simulated, and times estimated. "+a.Before.modelNote())))...)
}

func (a *HintAdvice) arraysTable() *display.Table {
	columns := []string{"Array,code", "Role", "Footprint,bytes", "Reuse,times", "Read from " + a.Before.beyondL1(), "Hint,code", "Read with hints"}
	if !a.Helps {
		columns = columns[:5]
	}
	table := display.NewTable(columns...)
	for _, array := range a.Arrays {
		row := []any{array.Array, array.Role, array.Footprint, array.Reuse, a.Before.Kernel.Loads(array.Array).Misses, array.Builtin, a.After.Kernel.Loads(array.Array).Misses}
		if array.Footprint == 0 {
			row[2], row[3], row[4], row[6] = nil, nil, nil, nil
		}
		table.Add(row[:len(columns)]...)
	}
	return table
}

func (a *HintAdvice) trialsTable() *display.Table {
	table := display.NewTable("Hints", "Read from "+a.Before.beyondL1()+",bar", "Against the kernel as it was")
	for _, trial := range a.Trials {
		var hints []string
		for _, array := range a.Arrays {
			if hint := trial.Hints[array.Array]; hint != "" {
				hints = append(hints, array.Array+": "+string(hint))
			}
		}
		if hints == nil {
			hints = []string{"none"}
		}
		table.Add(strings.Join(hints, ", "), trial.Reads, change(a.Before.Levels[0].ReadMisses, trial.Reads))
	}
	return table
}

// String returns the advice as plain text.
func (a *HintAdvice) String() string { return a.Display().String() }
