package affine

import "loopbook/internal/ir"

// This file says how an expression changes as one counter advances.

// A Piece is a stretch over which an expression is linear in one counter.
type Piece struct {
	Value, Slope int64
	// Length is for how many values of the counter, from the present, that holds.
	Length int64
}

// Piece returns the linear piece of e that starts at the counters' values.
func (e *Expr) Piece(counters []int64, slot int) Piece {
	piece := Piece{Value: e.Constant, Length: Huge}
	for _, t := range e.terms {
		piece.Value += t.Factor * counters[t.Atom]
		if int(t.Atom) == slot {
			piece.Slope = t.Factor
		}
	}
	for i := range e.atoms {
		a := &e.atoms[i]
		part := pieceOf(a.Atom.op, a.Atom.x.Piece(counters, slot), a.Atom.y.Piece(counters, slot))
		piece.Value += a.Factor * part.Value
		piece.Slope += a.Factor * part.Slope
		piece.Length = min(piece.Length, part.Length)
	}
	return piece
}

func pieceOf(op ir.Op, x, y Piece) Piece {
	piece := Piece{Value: Apply(op, x.Value, y.Value), Length: min(x.Length, y.Length)}
	length := int64(1)
	switch {
	case x.Slope == 0 && y.Slope == 0:
		return piece
	case op == ir.Min || op == ir.Max || op == ir.Lt:
		length = keepsSign(x.Value-y.Value, x.Slope-y.Slope)
		if op != ir.Lt {
			piece.Slope = y.Slope
			if (x.Value < y.Value) == (op == ir.Min) {
				piece.Slope = x.Slope
			}
		}
	case op == ir.FloorDiv:
		piece.Slope = nearestMultiple(x.Slope, y.Value)
		remainder, slope := x.Value-piece.Value*y.Value, x.Slope-piece.Slope*y.Value
		length = min(keepsSign(remainder, slope), keepsSign(remainder-y.Value, slope))
	case op == ir.Mul && (x.Slope == 0 || y.Slope == 0):
		piece.Slope, length = x.Slope*y.Value+y.Slope*x.Value, Huge
	}
	piece.Length = min(piece.Length, length)
	return piece
}

// keepsSign returns for how many steps value + slope × step stays negative, or
// stays not negative.
func keepsSign(value, slope int64) int64 {
	switch {
	case value < 0 && slope > 0:
		return (-value-1)/slope + 1
	case value >= 0 && slope < 0:
		return value/-slope + 1
	}
	return Huge
}

// Drift returns how much e grows when a counter grows by step, if that is the
// same wherever in the ranges the counters are, before and after.
func (r Ranges) Drift(e *Expr, slot int, step int64) (drift int64, steady bool) {
	drift = e.Factor(slot) * step
	for _, a := range e.atoms {
		part, steady := r.atomDrift(a, slot, step)
		if !steady {
			return 0, false
		}
		drift += a.Factor * part
	}
	return drift, true
}

func (r Ranges) atomDrift(a Term[operation], slot int, step int64) (drift int64, steady bool) {
	x, xSteady := r.Drift(a.Atom.x, slot, step)
	y, ySteady := r.Drift(a.Atom.y, slot, step)
	steady = xSteady && ySteady
	switch {
	case steady && x == 0 && y == 0:
		return 0, true
	case a.Atom.op == ir.Min || a.Atom.op == ir.Max:
		switch r.choose(a.Atom.op, a.Atom.x, a.Atom.y) {
		case a.Atom.x:
			return x, xSteady
		case a.Atom.y:
			return y, ySteady
		}
		return x, steady && x == y
	case a.Atom.op == ir.FloorDiv && steady && x%a.Atom.y.Constant == 0:
		return x / a.Atom.y.Constant, true
	}
	values := r.ofAtom(a)
	return 0, values.Low == values.High
}

// Cycle returns the least multiple of period after which a counter has gone
// through whole turns of e's floor divisions, or zero if that is above limit.
func (e *Expr) Cycle(slot int, period, limit int64) int64 {
	for _, a := range e.atoms {
		period = a.Atom.y.Cycle(slot, a.Atom.x.Cycle(slot, period, limit), limit)
		if factor := a.Atom.x.Factor(slot); a.Atom.op == ir.FloorDiv && factor != 0 && period != 0 {
			period = saturatedProduct(period, a.Atom.y.Constant/GCD(period*(factor%a.Atom.y.Constant), a.Atom.y.Constant))
		}
		if period > limit {
			return 0
		}
	}
	return period
}

// GCD returns the greatest common divisor, which is not negative.
func GCD(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}
