package eval

import (
	"encoding/binary"
	"math"

	"loopbook/internal/scalar"
)

// runAlone runs a warp of one lane to its end. It is a shortcut: it takes the usual case of the
// most frequent instructions itself, and leaves the rest to [Warp.execute].
func (w *Warp) runAlone() {
	instrs, regs, pc := w.instrs, w.regs, w.pc
	for {
		in := &instrs[pc]
		pc++
		x, y := regs[in.a], regs[in.b]
		switch in.op {
		case opMove:
			regs[in.dst] = x
			continue
		case opWrap:
			regs[in.dst] = in.wrap.Apply(x)
			continue
		case opAdd:
			regs[in.dst] = in.wrap.Apply(x + y)
			continue
		case opSub:
			regs[in.dst] = in.wrap.Apply(x - y)
			continue
		case opMul:
			regs[in.dst] = in.wrap.Apply(x * y)
			continue
		case opAnd:
			regs[in.dst] = x & y
			continue
		case opEq:
			regs[in.dst] = scalar.Bool(x == y)
			continue
		case opLt:
			regs[in.dst] = scalar.Bool(int64(x) < int64(y))
			continue
		case opLe:
			regs[in.dst] = scalar.Bool(int64(x) <= int64(y))
			continue
		case opIndex:
			regs[in.dst] = x + y*regs[in.c]
			continue
		case opAdd32:
			regs[in.dst] = scalar.Of32(scalar.F32(x) + scalar.F32(y))
			continue
		case opMul32:
			regs[in.dst] = scalar.Of32(scalar.F32(x) * scalar.F32(y))
			continue
		case opAdd64:
			regs[in.dst] = math.Float64bits(math.Float64frombits(x) + math.Float64frombits(y))
			continue
		case opMul64:
			regs[in.dst] = math.Float64bits(math.Float64frombits(x) * math.Float64frombits(y))
			continue
		case opApply:
			regs[in.dst] = in.fn(x, y, regs[in.c])
			continue
		case opLoad, opStore:
			if w.transferAlone(in, x, y*regs[in.c]) {
				continue
			}
		case opJump, opJumpIf, opJumpUnless:
			if in.op != opJump && (x != 0) != (in.op == opJumpIf) {
				continue
			}
			if int(in.target) >= pc {
				pc = int(in.target)
				continue
			}
			if w.iterations+1 < w.nextCheck {
				w.iterations++
				pc = int(in.target)
				continue
			}
		}
		w.pc = pc
		if w.execute(in); w.state == Ended {
			return
		}
		pc = w.pc
	}
}

// transferAlone loads or stores a scalar if a whole word at its address is in bounds.
func (w *Warp) transferAlone(in *instr, pointer, distance uint64) bool {
	if idOf(pointer) >= len(w.regions) {
		return false
	}
	r, offset := &w.regions[idOf(pointer)], offsetOf(pointer)+int64(distance)+in.access.offset
	if offset < 0 || offset > int64(len(r.data))-8 {
		return false
	}
	bytes := r.data[offset : offset+8]
	if word := binary.LittleEndian.Uint64(bytes); in.op == opLoad {
		w.regs[in.dst] = in.wrap.Apply(word)
	} else {
		binary.LittleEndian.PutUint64(bytes, word&^in.wrap.Mask|w.regs[in.dst]&in.wrap.Mask)
	}
	w.reportAlone(in.access.site, r, offset, in.access.size)
	return true
}

func (w *Warp) reportAlone(site *Site, r *region, offset, size int64) {
	if site == nil || site.Named {
		return
	}
	if site.Write {
		r.stores++
	}
	if w.options.Access != nil {
		w.options.Access(Access{Site: site, Array: r.array, Offset: offset, Size: size})
	}
}
