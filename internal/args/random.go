package args

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"reflect"

	"loopbook/internal/affine"
	"loopbook/internal/ir"
)

// Random is the argument for an array of random numbers. They depend only on the parameter's name
// and the seed, so two programs with the same parameters get the same data.
type Random struct {
	// Len is the number of elements; 0 takes it from the declaration, or from what the program reaches.
	Len int64
	// The numbers are at least Low and less than High. If both are 0, floats lie in [0.5, 1.5) and
	// integers in [0, 100).
	Low, High float64
}

func (r Random) check() error {
	if !(r.Low < r.High) && (r.Low != 0 || r.High != 0) {
		return fmt.Errorf("no number lies in [%g, %g)", r.Low, r.High)
	}
	return nil
}

// values returns a range that holds the integers that r draws.
func (r Random) values() affine.Range {
	if r.Low == r.High {
		return affine.Range{High: 99}
	}
	return affine.Range{Low: int64(max(math.Ceil(r.Low), -affine.Huge)), High: int64(min(math.Ceil(r.High), affine.Huge)) - 1}
}

func sourceFor(name string, seed uint64) *rand.Rand {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	return rand.New(rand.NewPCG(hash.Sum64(), seed))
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
