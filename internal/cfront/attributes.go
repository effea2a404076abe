package cfront

import (
	"slices"
	"strings"

	"loopbook/internal/cfront/lex"
	"loopbook/internal/cfront/outline"
	"loopbook/internal/ir"
)

type attributes struct {
	aligned          int64
	packed           bool
	overloadable     bool
	overlaps         bool // a field may share its bytes, as a base does
	lanes, laneBytes int64
	unroll           int
	ofFunction       []ir.Attribute
	ofVariable       []string
}

var (
	functionAttributes = outline.Set(`reqd_work_group_size work_group_size_hint max_work_group_size amdgpu_flat_work_group_size
		amdgpu_waves_per_eu amdgpu_num_vgpr amdgpu_num_sgpr launch_bounds maxnreg cluster_dims max_global_work_dim num_simd_work_items
		num_compute_units noinline always_inline weak task autorun intel_reqd_sub_group_size`)
	variableAttributes = outline.Set(`depth io register memory numbanks bankwidth bank_bits singlepump doublepump numreadports
		numwriteports max_replicates private_copies simple_dual_port merge local_mem_size buffer_location`)
)

// attribute reads one group of attributes into a, if there is one.
func (r *reader) attribute(a *attributes) bool {
	word := r.peek()
	if word == "[" && r.At(r.at+1) == "[" {
		r.at++
		r.attributeList(a, "[", "]")
		r.expect("]")
		return true
	}
	if r.Token(r.at).Kind != lex.Keyword {
		return false
	}
	switch word {
	case "__attribute__":
		r.at++
		r.within("(", ")", func() { r.attributeList(a, "(", ")") })
	case "__declspec":
		r.at++
		r.attributeList(a, "(", ")")
	case "alignas", "__launch_bounds__", "__maxnreg__", "__cluster_dims__", "__noinline__":
		r.oneAttribute(a)
	case "__forceinline__":
		r.at++
		a.ofFunction = append(slices.Clip(a.ofFunction), ir.Attribute{Name: "always_inline"})
	default:
		return false
	}
	return true
}

func (r *reader) attributes(a *attributes) {
	for r.attribute(a) {
	}
}

func (r *reader) attributeList(a *attributes, open, closer string) {
	r.within(open, closer, func() {
		for !r.Closes(r.at) {
			if r.At(r.at+1) == "::" {
				r.at += 2
			}
			if !r.accept(",") {
				r.oneAttribute(a)
			}
		}
	})
}

func (r *reader) oneAttribute(a *attributes) {
	start := r.at
	name := strings.Trim(r.next(), "_")
	end := r.at
	if r.is("(") && name != "noinline" {
		end = r.After(r.at)
	}
	arguments := func(otherwise ...int64) (args []int64) {
		if r.at == end {
			return otherwise
		}
		r.within("(", ")", func() {
			for !r.is(")") {
				if name == "alignas" && r.isTypeName(r.at) {
					args = append(args, r.alignOf(r.typeName(), start))
				} else {
					args = append(args, r.integerConstant())
				}
				if !r.accept(",") {
					break
				}
			}
		})
		return append(args, otherwise...)
	}
	switch name {
	case "packed":
		a.packed = true
	case "no_unique_address":
		a.overlaps = true
	case "overloadable":
		a.overloadable = true
	case "aligned", "alignas", "align":
		const largestAlignment = 16
		align := arguments(largestAlignment)[0]
		if align < 0 || align&(align-1) != 0 || align > 1<<28 {
			r.fail(start, "an alignment must be a power of two")
		}
		a.aligned = max(a.aligned, align)
	case "ext_vector_type":
		a.lanes = arguments(1)[0]
	case "vector_size":
		a.laneBytes = arguments(1)[0]
	case "opencl_unroll_hint":
		a.unroll = int(arguments(ir.FullUnroll)[0])
	case "mode", "cleanup", "alias":
		r.fail(start, "the attribute %s is not supported", name)
	default:
		if functionAttributes[name] {
			a.ofFunction = append(slices.Clip(a.ofFunction), ir.Attribute{Name: name, Args: arguments()})
		} else if variableAttributes[name] && r.Language == ir.OpenCL {
			a.ofVariable = append(slices.Clip(a.ofVariable), r.words(start, end))
		}
	}
	r.at = end
}

// vectorized returns t as the vector that a's attributes make of it, if they do.
func (r *reader) vectorized(t qtype, a *attributes) qtype {
	if a.lanes == 0 && a.laneBytes == 0 {
		return t
	}
	const mostLanes = 16
	lanes, tight := max(a.lanes, a.laneBytes/max(t.low.Size(), 1)), a.lanes > 0 && r.onGPU() && r.bundled(r.at)
	if !t.isNumber() || lanes < 1 || lanes > mostLanes {
		r.fail(r.at, "a vector has 2 to %d numbers", mostLanes)
	}
	a.lanes, a.laneBytes = 0, 0
	return vectorOf(t, int(lanes), tight).with(t.qualifiers)
}

func (r *reader) alignOf(t qtype, at int) int64 {
	t = t.referent()
	r.require(t, at)
	return max(t.low.Align(), t.align)
}
