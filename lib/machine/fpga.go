package machine

import (
	"errors"
	"fmt"
	"strconv"

	"loopbook/internal/lists"
)

// FPGA describes how a compiler for an FPGA pipelines loops. Latencies are in cycles.
type FPGA struct {
	IntegerMultiply int `json:"integer_multiply"`
	IntegerDivide   int `json:"integer_divide"`
	FloatAdd        int `json:"float_add"`
	FloatMultiply   int `json:"float_multiply"`
	FloatDivide     int `json:"float_divide"`
	DoubleAdd       int `json:"double_add"`
	DoubleMultiply  int `json:"double_multiply"`
	DoubleDivide    int `json:"double_divide"`
	// Math is the latency of sqrt, exp and the like.
	Math int `json:"math"`
	// GlobalMemory and OnChipMemory are the latency of a load and the store that depends on it.
	GlobalMemory int `json:"global_memory"`
	OnChipMemory int `json:"on_chip_memory"`

	// OuterLoopII is the least initiation interval of a loop that holds another.
	OuterLoopII int `json:"outer_loop_ii"`
	// FloatAccumulator says that a float that starts at zero can be added to in every cycle.
	FloatAccumulator bool `json:"float_accumulator,omitempty"`
	// VariableInnermostLoops says that a loop stays pipelined although an innermost loop in it runs
	// a different number of times in each iteration.
	VariableInnermostLoops bool `json:"variable_innermost_loops,omitempty"`
}

type latency struct {
	name   string
	cycles int
}

func (f *FPGA) latencies() []latency {
	return []latency{
		{"integer multiply", f.IntegerMultiply}, {"integer divide", f.IntegerDivide},
		{"float add", f.FloatAdd}, {"float multiply", f.FloatMultiply}, {"float divide", f.FloatDivide},
		{"double add", f.DoubleAdd}, {"double multiply", f.DoubleMultiply}, {"double divide", f.DoubleDivide},
		{"math", f.Math}, {"global memory", f.GlobalMemory}, {"on-chip memory", f.OnChipMemory}, {"outer loop II", f.OuterLoopII},
	}
}

func (f *FPGA) validate() error {
	const longest = 10_000
	faults := lists.Map(f.latencies(), func(l latency) error { return within("the FPGA's "+l.name, l.cycles, 1, longest) })
	return errors.Join(faults...)
}

func (f *FPGA) figures() []figure {
	rows := lists.Map(f.latencies(), func(l latency) figure { return figure{l.name, fmt.Sprintf("%d cycles", l.cycles)} })
	return append(rows, figure{"accumulator", strconv.FormatBool(f.FloatAccumulator)},
		figure{"variable innermost loops", strconv.FormatBool(f.VariableInnermostLoops)})
}

const intelGuide = "Intel FPGA SDK for OpenCL Best Practices Guide (683521), "

// IntelFPGA follows the examples in Intel's guides, which name no device for their figures.
var IntelFPGA = preset(Machine{
	Name: "fpga", Description: "an Intel FPGA as in the examples of the OpenCL guides",
	FPGA: &FPGA{
		IntegerMultiply: 3, IntegerDivide: 9, FloatAdd: 8, FloatMultiply: 6, FloatDivide: 16,
		DoubleAdd: 11, DoubleMultiply: 12, DoubleDivide: 36, Math: 24, GlobalMemory: 227, OnChipMemory: 2, OuterLoopII: 2,
	},
	Sources: []Source{
		{"float multiply", Documented, intelGuide + "6.1.2"},
		{"global memory, on-chip memory", Documented, intelGuide + "6.1.3"},
		{"double add", Documented, intelGuide + "6.1.4"},
		{"integer multiply, integer divide", Assumed, "a split of the 12 cycles that the two take in " + intelGuide + "3.4.2"},
		{"float add, float divide, double multiply, double divide, math", Assumed, "in proportion to the documented operations"},
		{"outer loop II, accumulator, variable innermost loops", Assumed, "as the compiler's older text reports have it"},
	},
})

// Arria10 follows the reports of version 17.1 of Intel's compiler for that device.
var Arria10 = preset(Machine{
	Name: "arria10", Description: "an Intel Arria 10 with aoc 17.1",
	FPGA: &FPGA{
		IntegerMultiply: 3, IntegerDivide: 9, FloatAdd: 4, FloatMultiply: 4, FloatDivide: 16,
		DoubleAdd: 11, DoubleMultiply: 12, DoubleDivide: 36, Math: 24, GlobalMemory: 227, OnChipMemory: 2, OuterLoopII: 1,
		FloatAccumulator: true, VariableInnermostLoops: true,
	},
	Sources: []Source{
		{"float add, on-chip memory, outer loop II, variable innermost loops", Measured, "the aoc 17.1.1 reports in OxfordSKA/FPGA_Gridding"},
		{"accumulator", Documented, "Intel FPGA SDK for OpenCL Programming Guide (683846), 5.12.1"},
		{"float multiply", Assumed, "as the addition, which the same hardened block does"},
		{"integer, float divide, double, math, global memory", Assumed, "as in the preset fpga"},
	},
})
