package args

import (
	"maps"
	"math"
	"math/rand/v2"

	"loopbook/internal/affine"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/internal/scalar"
)

// A Pattern is a kind of random data.
type Pattern uint8

// The patterns. Integers of 8 and 16 bits cover their whole range in all but the first.
const (
	Positive Pattern = iota // near 1, so that little cancels or overflows
	Signed                  // of both signs
	Ties                    // a few small numbers and the extremes, so that zeros and equal pairs are common
	Spread                  // of both signs and many magnitudes, to pass thresholds
	Negative                // all below zero, with many halves, for a maximum that starts at 0 and for rounding
	Huge                    // wide integers of all the magnitudes that their type has
	Large                   // wide integers just beyond the next narrower type, for programs in which Huge ones overflow
)

func (p Pattern) String() string {
	return [...]string{"positive", "mixed-sign", "zero-rich", "wide-range", "negative", "huge", "large"}[p]
}

// A Subject is a program to try, with its launch if it is a kernel.
type Subject struct {
	Program     *ir.Program
	Grid, Block [3]int
}

// Trials make inputs on which to compare programs. What the arguments leave out is random, the same
// for all the programs, and valid where it is used as a subscript.
type Trials struct {
	binders []*binder
	trial   *trial
}

type trial struct {
	pattern Pattern
	lengths map[string]int64
	ranges  map[string]affine.Range
	// proven says that any data in the ranges keeps the first program within its arrays.
	proven bool
}

// NewTrials prepares inputs for the subjects. Where their text does not say how far one reaches, it
// calls run, which returns the values after a run in which a plain pointer may be as long as need be.
func NewTrials(subjects []Subject, given map[string]any, run func(subject int, values Values) (Values, error)) (*Trials, error) {
	t := &Trials{trial: &trial{lengths: map[string]int64{}, ranges: map[string]affine.Range{}, proven: true}}
	programs := lists.Map(subjects, func(s Subject) *ir.Program { return s.Program })
	for _, s := range subjects {
		b, err := newBinder(s.Program, For(s.Program, programs, given), Options{AnyFloat: true, Grid: s.Grid, Block: s.Block})
		if err != nil {
			return nil, err
		}
		b.trial, t.binders = t.trial, append(t.binders, b)
		b.look()
		if err := b.demand(); err != nil {
			return nil, err
		}
		t.trial.adopt(b)
	}
	for i := range t.binders {
		if err := t.measure(i, run); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// adopt takes the ranges and lengths that no earlier program has settled.
func (t *trial) adopt(b *binder) {
	var open []*part
	b.eachInput(func(p *part) {
		if _, settled := t.ranges[p.name]; p.input && !p.given && p.target == nil && p.use&needsData != 0 && !settled {
			open = append(open, p)
		}
	})
	for p, values := range b.indexRanges(open) {
		t.ranges[p.name], t.proven = values, t.proven && b.proven
	}
	b.eachInput(func(p *part) {
		if p.array && p.input && p.reach > 0 && !p.root.holdsPointers() && t.lengths[p.root.name] <= 0 {
			t.lengths[p.root.name] = b.reached(p.object)
		}
	})
}

// measure runs a subject whose lengths are not all known, or whose subscripts may stray.
func (t *Trials) measure(subject int, run func(int, Values) (Values, error)) error {
	values, err := t.Input(subject, Positive)
	if err != nil {
		return err
	}
	open, longest := false, int64(1)
	for _, v := range values {
		open, longest = open || v.Len() < 0, max(longest, v.Len())
	}
	if !open && (t.trial.proven || subject > 0) {
		return nil
	}
	after, err := run(subject, values)
	if err != nil {
		return err
	}
	lengths := maps.Clone(t.trial.lengths)
	branches := false
	t.binders[subject].eachInput(func(p *part) { branches = branches || !p.given && p.use&inBranches != 0 })
	for _, v := range after {
		longest = max(longest, v.Len())
	}
	for i, v := range values {
		if name := v.Name(); v.Len() < 0 && branches { // other data may reach further
			lengths[name] = longest
		} else if v.Len() < 0 {
			lengths[name] = max(after[i].Len(), 1)
		}
	}
	t.trial.lengths = lengths
	return nil
}

// Input returns a subject's arguments.
func (t *Trials) Input(subject int, pattern Pattern) (Values, error) {
	b := t.binders[subject]
	t.trial.pattern, b.options.Seed = pattern, uint64(pattern)
	err := b.fill()
	return b.values, err
}

// Varies reports whether any data is left to the patterns, and whether some of it is signed integers of 32
// bits or more that are no subscripts or bounds.
func (t *Trials) Varies() (varies, wideIntegers bool) {
	for _, b := range t.binders {
		b.eachInput(func(p *part) {
			if p.input && !p.given && p.use != 0 && p.target == nil {
				varies, wideIntegers = true, wideIntegers || p.use&needsData == 0 && isWide(p.t.Lane())
			}
		})
	}
	return varies, wideIntegers
}

func isWide(t *ir.Type) bool { return t.Kind == ir.IntKind && !t.Unsigned && t.Bits >= 32 }

func (t *trial) draw(l leaf, data []byte, source *rand.Rand, index, count int64) {
	values, isIndex := t.ranges[l.part.name]
	switch {
	case isIndex && l.t.IsFloat():
		storeFloat(l.t, data, math.Floor(256*mix(index))/256)
	case isIndex:
		scalar.Store(l.t, data, uint64(values.Low+t.subscript(l.part, values.High-values.Low+1, source, index, count)))
	case l.t.IsFloat() && l.part.use&needsData != 0:
		storeFloat(l.t, data, 0.5)
	case l.t.IsFloat():
		storeFloat(l.t, data, t.float(source, count == 1))
	case l.t.IsInteger():
		scalar.Store(l.t, data, uint64(t.integer(l.t, source)))
	}
}

// mix returns a fraction that is spread evenly as index counts up.
func mix(index int64) float64 {
	_, fraction := math.Modf(float64(index) * math.Phi)
	return fraction
}

// subscript returns one of choices. Where rows start and end, they rise. Otherwise the first pattern
// repeats none until it must, as a scatter needs, and the others repeat freely.
func (t *trial) subscript(p *part, choices int64, source *rand.Rand, index, count int64) int64 {
	switch {
	case p.use&needsData == needsData:
		return min(int64((float64(index)+mix(index))*float64(choices)/float64(count)), choices-1)
	case t.pattern == Ties && t.proven:
		return source.Int64N(min(choices, 3)) * (choices - 1) / 2
	case t.pattern != Positive && t.proven:
		return source.Int64N(choices)
	}
	stride := int64(float64(choices)/math.Phi) | 1
	for affine.GCD(stride, choices) != 1 {
		stride++
	}
	return int64(uint64(index%choices) * uint64(stride) % uint64(choices))
}

// float keeps a lone scalar from zero, which would hide all that it multiplies.
func (t *trial) float(source *rand.Rand, lone bool) float64 {
	fraction, sign := source.Float64(), float64(2*source.IntN(2)-1)
	switch {
	case lone && t.pattern == Signed:
		return -0.5 - fraction
	case lone && t.pattern == Ties:
		return float64(1 + source.IntN(2))
	case lone:
		return 1.25 + fraction/2
	case t.pattern == Positive:
		return 0.5 + fraction
	case t.pattern == Negative && sign > 0:
		return -math.Ceil(8*fraction+0.01) / 2
	case t.pattern == Negative:
		return -0.5 - fraction
	case t.pattern == Signed:
		return 2 * sign * fraction
	case t.pattern == Ties:
		return float64(source.IntN(6) / 2 * (2*source.IntN(2) - 1))
	}
	return sign * math.Exp2(18*fraction-8)
}

func (t *trial) integer(of *ir.Type, source *rand.Rand) int64 {
	whole := affine.TypeRange(of)
	values := whole
	switch {
	case t.pattern == Ties && of.Bits < 32 && source.IntN(3) == 0:
		return []int64{whole.Low, whole.High}[source.IntN(2)]
	case t.pattern == Ties:
		values = affine.Range{Low: -2, High: 2}
	case t.pattern == Positive && of != ir.Bool:
		values = affine.Range{Low: 1, High: 99}
	case t.pattern == Negative && whole.Low < 0:
		values = affine.Range{Low: -99, High: -1}
	case of.Bits < 32:
	case t.pattern == Huge && isWide(of):
		return int64(source.Uint64()) >> (65 - of.Bits + source.IntN(of.Bits/2))
	case t.pattern == Large && isWide(of):
		return int64(source.Uint64()) >> (62 - of.Bits/2)
	case t.pattern == Spread && of.Unsigned:
		return int64(source.Uint64() >> source.IntN(64))
	case t.pattern == Spread:
		values = affine.Range{Low: -30_000, High: 30_000} // products still fit an int
	default:
		values = affine.Range{Low: -1000, High: 1000}
	}
	values = values.Intersect(whole)
	return values.Low + source.Int64N(values.High-values.Low+1)
}
