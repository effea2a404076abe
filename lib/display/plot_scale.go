package display

import (
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
)

// A spread is the range of the values that an axis must show.
type spread struct {
	axis      Axis
	low, high float64
	whole     bool // all are integers
}

func newSpread(axis Axis) *spread {
	s := &spread{axis: axis, low: math.Inf(1), high: math.Inf(-1), whole: true}
	for _, reference := range axis.References {
		s.add(reference.At)
	}
	return s
}

func (s *spread) add(value float64) {
	if s.axis.shows(value) {
		s.low, s.high = min(s.low, value), max(s.high, value)
		s.whole = s.whole && value == math.Trunc(value)
	}
}

// A scale places values along an axis, from 0 at its start to 1 at its end.
type scale struct {
	Axis
	start, end float64 // after warp
	positions  int     // if positive, the axis has this many named or numbered slots
	whole      bool
}

// warp makes the axis linear. Quartering keeps any range finite, margins included.
func (a Axis) warp(value float64) float64 {
	if a.Log != 0 {
		return math.Log2(value) / math.Log2(float64(a.Log))
	}
	return value / 4
}

func (a Axis) unwarp(position float64) float64 {
	if a.Log != 0 {
		return min(math.MaxFloat64, math.Pow(float64(a.Log), position))
	}
	return min(math.MaxFloat64, max(-math.MaxFloat64, 4*position))
}

func (s scale) fraction(value float64) float64 { return (s.warp(value) - s.start) / (s.end - s.start) }

// slotScale has a slot for each of the positions from 0.
func slotScale(axis Axis, positions int) scale {
	positions = max(1, positions)
	return scale{Axis: axis, start: axis.warp(-0.5), end: axis.warp(float64(positions) - 0.5), positions: positions}
}

// scale covers the spread with a margin, as a share of it, at each end other than zero.
func (s *spread) scale(margin float64) scale {
	axis := s.axis
	if axis.Names != nil {
		return slotScale(axis, len(axis.Names))
	}
	low, high := s.low, s.high
	switch {
	case axis.Min < axis.Max:
		low, high, margin = axis.Min, axis.Max, 0
	case low > high:
		low, high = 1, 1
	}
	start, end := axis.warp(low), axis.warp(high)
	room := (end - start) * margin
	if end-start <= max(1e-12*math.Abs(end), 1e-300) {
		room = max(0.25, math.Abs(end)/1000)
	}
	if low != 0 {
		start -= room
	}
	return scale{Axis: axis, start: start, end: end + room, whole: s.whole}
}

// ticks returns labels, at fractions of the axis, that fit in its length.
// size says how much of that length a label takes.
func (s scale) ticks(length float64, size func(label string) float64) []plot.Tick {
	var ticks []plot.Tick
	most := max(5, int(length/36))
	if s.positions > 0 {
		most = max(1, int(length/lineHeight))
	}
	for ; most > 0; most-- {
		ticks = s.candidates(most)
		fit := true
		for i := 1; i < len(ticks); i++ {
			fit = fit && (ticks[i].Value-ticks[i-1].Value)*length >= (size(ticks[i].Label)+size(ticks[i-1].Label))/2
		}
		if fit {
			break
		}
	}
	return ticks
}

// candidates returns at most about that many ticks at round values.
func (s scale) candidates(most int) []plot.Tick {
	var ticks []plot.Tick
	if s.positions > 0 {
		step := int(roundStep(float64((s.positions+most-1)/most), false))
		for i := 0; i < s.positions; i += step {
			ticks = append(ticks, plot.Tick{Value: s.fraction(float64(i)), Label: s.name(i)})
		}
		return ticks
	}
	values := s.roundValues(most)
	for i, label := range s.tickLabels(values) {
		if at := s.fraction(values[i]); at > -1e-9 && at < 1+1e-9 {
			ticks = append(ticks, plot.Tick{Value: min(1, max(0, at)), Label: label})
		}
	}
	return ticks
}

func (s scale) roundValues(most int) []float64 {
	if s.Log != 0 {
		if powers := s.powers(most); len(powers) >= 2 || s.end-s.start > 2 {
			return powers
		}
	}
	low, high := s.unwarp(s.start), s.unwarp(s.end)
	step := roundStep(high/float64(most)-low/float64(most), s.Unit == Bytes || s.Unit == Hex)
	if s.whole && s.Unit != Percent && s.Unit != Seconds && s.Unit != Times {
		step = max(1, step)
	}
	return multiples(step, low, high, most)
}

// powers returns the round values of a log axis: powers of its base, and 2 and 5 times those of ten if they are few.
func (s scale) powers(most int) []float64 {
	factors, first := []float64{1}, s.start
	if s.Log == 10 && 3*(s.end-s.start) <= float64(most) && s.end-s.start < 3 {
		factors, first = []float64{1, 2, 5}, math.Floor(s.start)
	}
	var values []float64
	for _, exponent := range multiples(math.Ceil((s.end-s.start)/float64(most)), first, s.end, most) {
		for _, factor := range factors {
			if value := factor * math.Pow(float64(s.Log), exponent); s.warp(value) >= s.start-1e-9 && s.warp(value) <= s.end+1e-9 {
				values = append(values, value)
			}
		}
	}
	return values
}

func multiples(step, low, high float64, most int) []float64 {
	var values []float64
	for n := math.Ceil(low/step - 1e-9); n <= high/step+1e-9 && len(values) <= most+1; n++ {
		values = append(values, n*step+0)
	}
	return values
}

// roundStep returns the least round number that is at least step: a power of two, or 1, 2 or 5 times a power of ten.
func roundStep(step float64, binary bool) float64 {
	if binary {
		return math.Exp2(math.Ceil(math.Log2(step)))
	}
	power := math.Pow(10, math.Floor(math.Log10(step)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= step*(1-1e-9) {
			return factor * power
		}
	}
	return 10 * power
}

// tickLabels writes values briefly, or in full if two would then read the same.
func (s scale) tickLabels(values []float64) []string {
	labels := make([]string, len(values))
	distinct := true
	for i, value := range values {
		labels[i] = s.brief(value)
		distinct = distinct && (i == 0 || labels[i] != labels[i-1])
	}
	if len(values) > 1 && s.Log == 0 && s.Unit != Hex && values[1]-values[0] < 0.004*max(-values[0], values[len(values)-1]) {
		distinct = false
	}
	if !distinct {
		for i, value := range values {
			labels[i] = strconv.FormatFloat(value, 'g', 14, 64)
		}
	}
	return labels
}

// brief writes a value in few characters.
func (a Axis) brief(value float64) string {
	size := math.Abs(value)
	switch {
	case a.Unit != Count || size < 1e4 || size >= 1e15:
		return a.Unit.Format(value)
	case a.Log == 2 && math.Exp2(math.Round(math.Log2(size))) == size:
		return strings.ReplaceAll(scaled(value, 1024, "", "Ki", "Mi", "Gi", "Ti"), " ", "")
	}
	return strings.ReplaceAll(scaled(value, 1000, "", "k", "M", "G", "T"), " ", "")
}
