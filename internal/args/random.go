package args

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"

	"loopbook/internal/ir"
)

// Zeros is the argument for an array of that many elements, all zero.
type Zeros int64

// Random is the argument for an array of random numbers. They depend only on the parameter's name
// and the seed, so two programs with the same parameters get the same data.
type Random struct {
	// Len is the number of elements; 0 takes it from the declaration.
	Len int64
	// The numbers are at least Low and less than High. If both are 0, floats lie in [0.5, 1.5) and
	// integers in [0, 100).
	Low, High float64
}

func (r Random) fill(v *Value, seed uint64) error {
	if r.Len != 0 {
		if err := v.setLen(r.Len); err != nil {
			return err
		}
	}
	switch {
	case v.Len() < 0:
		return errors.New("it is a plain pointer, so random data needs a length")
	case v.Size() > MaxBytes:
		return fmt.Errorf("%d bytes are above the limit of %d", v.Size(), int64(MaxBytes))
	case !(r.Low < r.High) && (r.Low != 0 || r.High != 0):
		return fmt.Errorf("no number lies in [%g, %g)", r.Low, r.High)
	}
	name := fnv.New64a()
	name.Write([]byte(v.Param.Name))
	source := rand.New(rand.NewPCG(name.Sum64(), seed))
	v.Data = make([]byte, v.Size())
	parts := leaves(nil, v.Elem, 0)
	for element := range slices.Chunk(v.Data, int(max(v.Elem.Size(), 1))) {
		for _, part := range parts {
			if err := r.store(part.t, element[part.offset:], source.Float64()); err != nil {
				return err
			}
		}
	}
	return nil
}

// store writes the number that lies the given fraction of the way through the range.
func (r Random) store(t *ir.Type, data []byte, fraction float64) error {
	if r.Low == r.High {
		switch {
		case t.IsFloat():
			r.Low, r.High = 0.5, 1.5
		case t == ir.Bool:
			r.High = 2
		default:
			r.High = 100
		}
	}
	switch {
	case t.IsFloat():
		storeFloat(t, data, r.Low+fraction*(r.High-r.Low))
	case t.IsInteger():
		low, high := math.Ceil(r.Low), math.Ceil(r.High)
		return storeNumber(t, data, reflect.ValueOf(low+math.Floor(fraction*(high-low))))
	}
	return nil
}
