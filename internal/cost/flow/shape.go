package flow

import (
	"cmp"
	"math"
	"slices"
)

// A shape is the bytes that an access touches in a scope: chunks without a gap as wide as a unit,
// repeated along some dimensions.
type shape struct {
	start, chunk, span float64
	dims               []dim // by rising stride
	// grid is the power of two, up to a unit, to which the chunks' places are known.
	grid, unit float64
	// units is how many it covers, on average over the scope's runs.
	units     float64
	scattered bool
}

func shapeOf(offsets set, size, unit float64) shape {
	s := shape{start: offsets.base, chunk: size, grid: unit, unit: unit}
	var moving []dim
	for _, d := range offsets.dims {
		if !d.whole {
			s.grid = gcd(s.grid, d.stride)
		}
		if d.span() == 0 {
			continue
		}
		if d.stride < 0 {
			s.start, d.stride = s.start-d.span(), -d.stride
		}
		moving = append(moving, d)
	}
	slices.SortStableFunc(moving, func(a, b dim) int { return cmp.Compare(a.stride, b.stride) })
	for _, d := range moving {
		s.extend(d)
	}
	s.grid = max(s.grid, min(size, unit))
	skew := s.start - math.Floor(s.start/s.grid)*s.grid
	s.start, s.chunk = s.start-skew, math.Ceil((s.chunk+skew)/s.grid-1e-9)*s.grid
	s.span, s.units = s.chunk, s.chunkUnits()
	for _, d := range s.dims {
		s.span, s.units = s.span+d.span(), s.units*d.count
	}
	s.span = min(s.span, max(offsets.reach+size, s.grid))
	room := math.Ceil(s.span/s.grid-1e-9)*s.grid/unit + 1 - s.grid/unit
	if s.scattered {
		s.units = -room * math.Expm1(-s.units/room)
	}
	s.units = max(min(s.units, room), 1)
	return s
}

func (s *shape) extend(d dim) {
	last := len(s.dims) - 1
	switch {
	case d.scattered:
		s.scattered, s.grid, s.dims = true, 1, append(s.dims, d)
	case last < 0 && d.stride-s.chunk < s.unit:
		s.chunk += d.span()
	case last >= 0 && !s.dims[last].scattered && d.stride <= s.dims[last].stride*s.dims[last].count:
		s.dims[last].count = min(s.dims[last].count+d.span()/s.dims[last].stride, s.dims[last].count*d.count)
	default:
		s.grid, s.dims = gcd(s.grid, d.stride), append(s.dims, d)
	}
}

func (s *shape) chunkUnits() float64 { return (s.chunk + s.unit - s.grid) / s.unit }

// shared returns the share of s that another shape in the same array covers too.
func (s *shape) shared(other *shape) float64 {
	common := func(from, length, otherLength float64) float64 {
		return max(min(from+length, otherLength)-max(from, 0), 0) / length
	}
	distance, slack := s.start-other.start, s.unit-min(s.grid, other.grid)
	alike := !s.scattered && !other.scattered && slices.EqualFunc(s.dims, other.dims, func(a, b dim) bool { return a.stride == b.stride })
	if !alike {
		return common(distance, s.span+slack, other.span+slack) * min(other.units*s.unit/(other.span+slack), 1)
	}
	share := 1.0
	for i, d := range slices.Backward(s.dims) {
		// The step that brings the middles of what is left nearest to each other.
		steps := math.Round((distance + (s.inner(i)-other.inner(i))/2) / d.stride)
		share, distance = share*common(steps, d.count, other.dims[i].count), distance-steps*d.stride
	}
	return share * common(distance, s.chunk+slack, other.chunk+slack)
}

// inner returns the span of the dimensions before one.
func (s *shape) inner(dims int) float64 {
	span := s.chunk
	for _, d := range s.dims[:dims] {
		span += d.span()
	}
	return span
}

// colours is how many groups of sets a cache is taken to have. Within a page an address chooses its
// group; which set of the group it gets is up to the operating system.
const colours = 64

// paint returns the groups that the shape falls in, a bit for each.
func (s *shape) paint() (mask uint64) {
	period := colours * s.unit
	for _, d := range s.dims {
		period = gcd(period, d.stride)
	}
	if s.scattered || s.chunk >= period || period <= s.unit {
		return 1<<colours - 1
	}
	first := int64(math.Floor(s.start / s.unit))
	for at := int64(0); at < colours; at += int64(period / s.unit) {
		for line := range int64(math.Round(s.chunkUnits())) {
			mask |= 1 << ((first + at + line) & (colours - 1))
		}
	}
	return mask
}
