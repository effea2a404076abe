package ssa

import (
	"slices"

	"loopbook/internal/ir"
)

const (
	// loopOverhead is the step, the test and the branch, which unrolling does not repeat.
	loopOverhead = 3
	// A loop of up to maxStudiedTrips iterations is unrolled up to maxBoost times further, in
	// proportion to how much of it then folds away.
	maxStudiedTrips = 10
	maxBoost        = 4
	// maxTrips is beyond every threshold for full unrolling.
	maxTrips = 1 << 14
)

// A loopProfile is what a compiler weighs when it unrolls.
type loopProfile struct {
	size, folding      int // instructions: all, and those that become constants
	branches           int // on values that the loop carries
	private, local     bool
	nested, convergent bool
	counted, breaks    bool // its test is on a counter with a constant step; it has other exits
}

// unrolling returns how many copies of the body a compiler makes, and whether that ends the loop.
func (l *lowering) unrolling(s *ir.Loop, loop rolledLoop) (factor int, fully bool) {
	if len(loop.Header.Preds) == 1 {
		return 1, true // it never goes round
	}
	if s.Unroll == 1 || l.frugal() {
		return 1, false
	}
	if l.policy.Unrolling != nil {
		return l.policy.Unrolling(s, func(limit int) int { return l.tripCount(loop, limit) })
	}
	if loop.again == nil {
		return 1, false
	}
	profile := l.profile(loop)
	profile.counted, profile.breaks = testsCounter(loop.again, loop.Loop, phiSearchDepth), len(l.frame.breaks) > 0
	body := max(profile.size-loopOverhead, 1)
	trips := l.tripCount(loop, maxTrips)
	limit := l.unrollLimit(s, profile)
	if trips > 0 && trips <= maxStudiedTrips && !profile.nested {
		remaining := max(body-profile.folding, 1)
		limit = max(limit, limit*min(body, maxBoost*remaining)/remaining*body/remaining)
	}
	switch {
	case s.Unroll > 1 && (trips == 0 || s.Unroll < trips):
		return min(s.Unroll, max(l.policy.UnrollPragma/body, 1)), false
	case trips > 0 && (body*trips < limit || trips == 1):
		return trips, true
	default:
		return l.partialFactor(s, profile, trips), false
	}
}

func (l *lowering) unrollLimit(s *ir.Loop, profile loopProfile) int {
	limit := l.policy.Unroll
	switch {
	case s.Unroll != 0:
		return l.policy.UnrollPragma
	case profile.private:
		return l.policy.UnrollPrivate
	case profile.local:
		limit = l.policy.UnrollLocal
	}
	return min(limit+profile.branches*l.policy.UnrollBranch, l.policy.UnrollPrivate)
}

func (l *lowering) partialFactor(s *ir.Loop, profile loopProfile, trips int) int {
	limit := l.policy.UnrollPartial
	factor := max(limit-loopOverhead, 0) / max(profile.size-loopOverhead, 1)
	switch {
	case profile.nested || factor < 2:
		return 1
	case trips > 0:
		for trips%factor != 0 {
			factor--
		}
		return factor
	case l.policy.UnrollAgain > 0 && (!profile.counted || profile.breaks):
		return 1
	case l.policy.UnrollAgain > 0 && profile.size-loopOverhead <= l.policy.UnrollAgain:
		return l.policy.RuntimeFactor * l.policy.RuntimeFactor
	case l.policy.UnrollAgain > 0:
	case profile.convergent || !profile.local && s.Unroll == 0:
		return 1
	}
	runtime := l.policy.RuntimeFactor
	for runtime > factor {
		runtime /= 2
	}
	return runtime
}

func (l *lowering) profile(loop rolledLoop) loopProfile {
	var profile loopProfile
	folds := map[*Value]bool{}
	varies := func(v *Value) bool { return v.InBlock() && v.Block.Loop == loop.Loop }
	stays := func(v *Value) bool { return v.InBlock() && !folds[v] }
	for _, v := range loop.values {
		if !loop.Contains(v.Block) {
			continue
		}
		size := l.policy.Size(v)
		profile.size += size
		profile.nested = profile.nested || v.Block.Loop != loop.Loop
		switch {
		case v.Op == Phi:
			folds[v] = v.Block == loop.Header && isInduction(v)
		case (v.IsPure() || v.Op == Load && v.Space == ir.Constant) && !slices.ContainsFunc(v.Args, stays):
			folds[v] = true
			profile.folding += size
		case (v.Op == Load || v.Op == Store) && v.Block.Loop == loop.Loop && varies(v.Args[1]) && v.Target != nil:
			profile.private = profile.private || v.Target.IsPrivate() && v.Target.Changed && v.Target.Type.Size() <= l.policy.BoostedArray
			profile.local = profile.local || v.Target.Space == ir.Local && loop.depth <= 2
		case v.Op == Builtin && v.Name == IndexRegisters:
			profile.private = true
		case v.Op == Branch && v.Args[0] != loop.again && v.Block.Loop == loop.Loop && dependsOnPhi(v.Args[0], loop.Loop, phiSearchDepth):
			profile.branches++
		case v.Op == Barrier || v.Op == Exchange:
			profile.convergent = true
		}
	}
	return profile
}

func isInduction(phi *Value) bool { return !phi.Args[0].InBlock() && hasConstantStep(phi) }

func hasConstantStep(phi *Value) bool {
	return len(phi.Args) == 2 && phi.Args[1].is(ir.Add) && phi.Args[1].Args[0] == phi && phi.Args[1].Args[1].Op == Const
}

// testsCounter reports whether all that changes in v, within the loop, is counters with constant steps.
func testsCounter(v *Value, loop *Loop, depth int) bool {
	switch {
	case !loop.Contains(v.Block):
		return true
	case v.Op == Phi:
		return v.Block == loop.Header && hasConstantStep(v)
	default:
		return depth > 0 && v.IsPure() && !v.Float && !slices.ContainsFunc(v.Args, func(arg *Value) bool { return !testsCounter(arg, loop, depth-1) })
	}
}

const phiSearchDepth = 5

func dependsOnPhi(v *Value, loop *Loop, depth int) bool {
	if !v.InBlock() || v.Block.Loop != loop || depth == 0 {
		return false
	}
	return v.Op == Phi || slices.ContainsFunc(v.Args, func(arg *Value) bool { return dependsOnPhi(arg, loop, depth-1) })
}
