package loop

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"loopbook/internal/args"
	"loopbook/internal/eval"
	"loopbook/lib/display"
)

// A Verification says how far two programs' results agree on one random input.
type Verification struct {
	Reference, Program string
	// Method says how the programs were run.
	Method string
	// Arrays has an entry for each array parameter, and one called "return" for a result.
	Arrays []Difference
}

// A Difference compares one array as two programs left it.
type Difference struct {
	Array     string
	Numbers   int
	Different int
	// RelativeError is the largest difference over the largest magnitude in the reference's array.
	// It is infinite where only one of two numbers is finite.
	RelativeError float64
	// First is the flat index of the first number that differs, or -1.
	First int
}

// Verify evaluates both programs in process and compares their results. Arrays that args leaves out
// are filled with random numbers, the same for both, and floating-point scalars are 1.5. Use small
// sizes: every access is checked against its array's bounds. [Compiler.Verify] runs large ones.
func Verify(ctx context.Context, arguments Args, reference, program *Program) (*Verification, error) {
	return verify(ctx, arguments, reference, program, func(p *Program, values args.Values) (outcome, error) {
		result, err := eval.Run(ctx, p.tree(), values, eval.Options{CheckRaces: true})
		if err != nil {
			return outcome{}, err
		}
		return outcome{args: result.Args, result: result.Return, method: "evaluated in process"}, nil
	})
}

// An outcome is what one run of a program left.
type outcome struct {
	args    args.Values
	result  *args.Value
	method  string
	seconds []float64
}

func verify(ctx context.Context, args Args, reference, program *Program, run func(*Program, args.Values) (outcome, error)) (*Verification, error) {
	programs := []*Program{reference, program}
	inputs, err := randomInputs(ctx, args, programs)
	if err != nil {
		return nil, err
	}
	var outcomes [2]outcome
	for i, p := range programs {
		if outcomes[i], err = run(p, inputs[i]); err != nil {
			return nil, err
		}
	}
	arrays, err := differences(outcomes[0], outcomes[1])
	if err != nil {
		return nil, fmt.Errorf("%s cannot be compared with %s: %w", program.Name(), reference.Name(), err)
	}
	return &Verification{Reference: reference.Name(), Program: program.Name(), Method: outcomes[1].method, Arrays: arrays}, nil
}

func differences(reference, other outcome) ([]Difference, error) {
	var list []Difference
	for _, want := range reference.args {
		if !want.IsArray() {
			continue
		}
		got := other.args.Named(want.Param.Name)
		if got == nil || got.Size() != want.Size() || got.Elem.Size() != want.Elem.Size() {
			return nil, fmt.Errorf("it has no array %s of the same type and size", want.Param.Name)
		}
		list = append(list, difference(want.Param.Name, want, got))
	}
	if reference.result != nil {
		if other.result == nil || other.result.Size() != reference.result.Size() {
			return nil, errors.New("it does not return the same type")
		}
		list = append(list, difference("return", reference.result, other.result))
	}
	if len(list) == 0 {
		return nil, errors.New("there is no array parameter or result to compare")
	}
	return list, nil
}

func difference(name string, reference, other *args.Value) Difference {
	want, wantBytes, gotBytes := reference.Floats(), reference.Bytes(), other.Bytes()
	d := Difference{Array: name, Numbers: len(want), First: -1}
	if bytes.Equal(wantBytes, gotBytes) {
		return d
	}
	got, size, largest := other.Floats(), int(reference.Elem.Lane().Size()), 0.0
	packed := size*len(want) == len(wantBytes) // so that bits can be compared, as 64-bit integers need
	for i := range want {
		if !math.IsInf(want[i], 0) && !math.IsNaN(want[i]) {
			largest = max(largest, math.Abs(want[i]))
		}
		same := want[i] == got[i] && (!packed || bytes.Equal(wantBytes[i*size:][:size], gotBytes[i*size:][:size]))
		if same || math.IsNaN(want[i]) && math.IsNaN(got[i]) {
			continue
		}
		if d.Different++; d.First < 0 {
			d.First = i
		}
		gap := math.Abs(want[i] - got[i])
		if math.IsNaN(gap) {
			gap = math.Inf(1)
		}
		d.RelativeError = max(d.RelativeError, gap)
	}
	d.RelativeError /= cmp.Or(largest, 1)
	return d
}

// Identical reports whether every number is the same, bit for bit.
func (v *Verification) Identical() bool { return identical(v.Arrays) }

func identical(arrays []Difference) bool {
	return !slices.ContainsFunc(arrays, func(d Difference) bool { return d.Different > 0 })
}

func largestError(arrays []Difference) (largest float64) {
	for _, d := range arrays {
		largest = max(largest, d.RelativeError)
	}
	return largest
}

// Within returns an error if an array's relative error is above tolerance, which fails a cell. A
// tolerance of 0 asks for identical results.
func (v *Verification) Within(tolerance float64) error {
	for _, d := range v.Arrays {
		if d.Different > 0 && (d.RelativeError > tolerance || tolerance == 0) {
			return fmt.Errorf("%s differs from %s in %d of the %d numbers of %s, first at index %d, with a relative error of %.3g",
				v.Program, v.Reference, d.Different, d.Numbers, d.Array, d.First, d.RelativeError)
		}
	}
	return nil
}

// verdict sums up differences in a word or two.
func verdict(arrays []Difference) display.View {
	const rounding = 1e-4 // what reordered sums of floats stay under
	switch largest := largestError(arrays); {
	case identical(arrays):
		return display.Status(display.Good, "identical")
	case largest < rounding:
		return display.Status(display.Warning, fmt.Sprintf("within %.1e", largest))
	default:
		return display.Status(display.Bad, "different")
	}
}

// String returns the verdicts as plain text.
func (v *Verification) String() string { return v.Display().String() }

// Display shows each array's verdict.
func (v *Verification) Display() display.View {
	table := display.NewTable("Array,code", "Result", "Numbers", "Different", "First at")
	table.Title, table.Note = v.Program+" against "+v.Reference, "one random input, "+v.Method
	for _, d := range v.Arrays {
		var first any
		if d.First >= 0 {
			first = d.First
		}
		table.Add(d.Array, verdict([]Difference{d}), d.Numbers, d.Different, first)
	}
	return table.Display()
}
