package eval

import (
	"math/big"

	"loopbook/internal/ir"
	"loopbook/internal/scalar"
)

// A run gives what C leaves undefined its tamest meaning: memory starts as zeros, and integers wrap. That
// would hide a fault from a comparison of two programs, which therefore turns on what is in this file.

// spoil fills a variable that has no initialiser with garbage.
func (c *compiler) spoil(target place) {
	if target.registers == nil {
		c.fill(c.address(target), c.integer(int64(c.settings.Garbage)), c.sizeOf(target.t), nil)
		return
	}
	bits := scalar.WrapOf(target.t.Lane()).Apply(uint64(c.settings.Garbage) * 0x0101010101010101)
	if target.t.Lane() == ir.Bool {
		bits = 1
	}
	for _, r := range target.registers {
		c.move(r, c.constant(bits))
	}
}

var exactOperators = map[ir.Op]func(z, x, y *big.Int) *big.Int{ir.Add: (*big.Int).Add, ir.Sub: (*big.Int).Sub, ir.Mul: (*big.Int).Mul}

// checkOverflow makes it an error for x op y not to fit the type t, if that is signed.
func (c *compiler) checkOverflow(op ir.Op, t *ir.Type, x, y reg) {
	exact := exactOperators[op]
	if !c.settings.CheckOverflow || exact == nil || t.Kind != ir.IntKind || t.Unsigned {
		return
	}
	safe := int64(1) << (t.Bits/2 - 1)
	c.host(nil, func(w *Warp) {
		for lane := range w.active.Lanes() {
			a, b := int64(w.lanes(x)[lane]), int64(w.lanes(y)[lane])
			if -safe < min(a, b) && max(a, b) < safe {
				continue
			}
			if z := exact(new(big.Int), big.NewInt(a), big.NewInt(b)); !z.IsInt64() || t.Wrap(z.Int64()) != z.Int64() {
				panic(w.laneErrorf(lane, "%d %s %d overflows", a, op, b))
			}
		}
	})
}
