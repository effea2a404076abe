package loop

import (
	"context"
	"fmt"
	"math"

	"loopbook/lib/display"
)

// A Verification says how far two programs' results agree on several random inputs.
type Verification struct {
	Reference, Program string
	// Method says how the programs were run.
	Method string
	// Inputs is how many inputs they were run on.
	Inputs int
	// Arrays has an entry for each array and global, and one called "return" for a result.
	Arrays []Difference
}

// Verify evaluates both programs in process and compares their results. What args leaves out is filled
// with random numbers, the same for both: positive ones, then both signs, then many zeros and ties, then
// many magnitudes. Data that is used as a subscript stays within its array. A kernel takes part as
// kernel.Launched(launch).
//
//	Input           Floats                         Integers
//	positive        0.5 to 1.5                     1 to 99
//	mixed signs     -2 to 2                        the whole range of 8 and 16 bits, and otherwise up to ±1,000
//	zeros and ties  whole numbers from -2 to 2     the same, and the extremes of 8 and 16 bits
//	wide range      both signs, from 2^-8 to 2^10  the whole range of narrow and unsigned types, and otherwise up to ±30,000
//
// Scalars differ from each other, so that swapping two of them shows. Programs that round or compare data also
// get only negative numbers, with many halves. Those with signed integers of 32 bits or more also get two inputs
// with large ones, which count unless the reference overflows. What is not initialised holds garbage.
//
// Use small sizes: every access is checked against its array's bounds, and kernels and OpenMP's loops for races.
// [Compiler.Verify] runs large ones.
func Verify(ctx context.Context, args Args, reference, program *Program) (*Verification, error) {
	t, err := newTrials(ctx, args, []*Program{reference, program})
	if err != nil {
		return nil, err
	}
	t.evaluated = true
	return t.verify(ctx, []runner{t.evaluator(ctx, 0), t.evaluator(ctx, 1)}, "evaluated in process")
}

func (t *trials) verify(ctx context.Context, runners []runner, method string) (*Verification, error) {
	var found tally
	v := &Verification{Reference: t.programs[0].Name(), Program: t.programs[1].Name(), Method: method}
	var err error
	if v.Inputs, err = t.compare(ctx, runners, []*tally{&found}); err != nil {
		return nil, err
	}
	if v.Arrays = found.arrays; found.unlike != nil {
		return nil, fmt.Errorf("%s cannot be compared with %s: %w", v.Program, v.Reference, found.unlike)
	}
	return v, nil
}

// Identical reports whether every number is the same, bit for bit, and that means something: a run that
// changed nothing, or stored only NaN and infinities in an array, is not identical.
func (v *Verification) Identical() bool { return !v.Different() && doubt(v.Arrays) == "" }

// Different reports whether any number differs.
func (v *Verification) Different() bool { return anyDiffer(v.Arrays) }

// Within returns an error, which fails a cell, if an array's relative error is above tolerance or the
// runs showed nothing. A tolerance of 0 asks for identical results, and integers must always be equal.
func (v *Verification) Within(tolerance float64) error {
	for _, d := range v.Arrays {
		if d.Different > 0 && (d.RelativeError > tolerance || tolerance == 0) {
			size := fmt.Sprintf(", with a relative error of %.3g", d.RelativeError)
			if math.IsInf(d.RelativeError, 1) {
				size = ""
			}
			return fmt.Errorf("%s differs from %s in %d of the %d numbers of %s, first at index %d%s",
				v.Program, v.Reference, d.Different, d.Numbers, d.Array, d.First, size)
		}
	}
	if reason := doubt(v.Arrays); reason != "" {
		return fmt.Errorf("%s was not shown to agree with %s, since %s; give other sizes or data", v.Program, v.Reference, reason)
	}
	return nil
}

// String returns the verdicts as plain text.
func (v *Verification) String() string { return v.Display().String() }

// Table returns each array's verdict.
func (v *Verification) Table() *display.Table {
	table := display.NewTable("Array,code", "Result", "Numbers", "Different", "First at")
	table.Title, table.Note = v.Program+" against "+v.Reference, fmt.Sprintf("%d random inputs, %s", v.Inputs, v.Method)
	if v.Inputs == 1 {
		table.Note = "one input, " + v.Method
	}
	for _, d := range v.Arrays {
		var first, result any = nil, verdict([]Difference{d})
		if d.First >= 0 {
			first = d.First
		}
		if d.changed == 0 && d.Different == 0 && !d.unseen && (doubt(v.Arrays) == "" || v.Different()) {
			result = "unchanged"
		} else if d.changed == 0 && d.Different == 0 {
			result = verdict(v.Arrays)
		}
		table.Add(d.Array, result, d.Numbers, d.Different, first)
	}
	return table
}

// Display shows each array's verdict.
func (v *Verification) Display() display.View { return v.Table().Display() }
