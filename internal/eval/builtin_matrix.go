package eval

import (
	"math"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/scalar"
)

// The tensor cores spread a matrix over a warp in tiles of eight rows. Lane l holds a part of row
// l/4 of each tile: of A, and of the transpose of B, one register's worth of consecutive elements,
// the (l%4)th such; of the accumulator, elements 2(l%4) and 2(l%4)+1. A's and the accumulator's
// tiles are in the order of columns, and B's in the order of k.

const matrixWarp = 32

func matrixBuiltins() builtinTable {
	return builtinTable{"load_matrix": loadMatrix, "mma": multiplyMatrices}
}

// wholeWarp emits run for when all 32 lanes have come.
func (c *compiler) wholeWarp(outputs value, run func(*Warp)) {
	c.host(outputs, func(w *Warp) {
		switch {
		case w.deferToEarlier():
		case w.active != 1<<matrixWarp-1:
			panic(w.errorf("a matrix instruction needs all the lanes of a warp of %d, and has %#x", matrixWarp, w.active))
		default:
			run(w)
		}
	})
}

func loadMatrix(c *compiler, call builtinCall) value {
	c.wholeWarp(nil, func(*Warp) {})
	row := c.through(call, 0)
	row.t = ir.VectorOf(ir.Uint32, 4)
	words, result := c.load(row), c.tempValue(call.T)
	load := &c.instrs[len(c.instrs)-1]
	transfer := load.run
	load.run = func(w *Warp) { // only eight lanes for each matrix give an address
		all := w.active
		w.active = 1<<(8*len(result)) - 1
		transfer(w)
		w.active = all
	}
	c.host(result, func(w *Warp) {
		transposed := w.lanes(call.args[1][0])[0] != 0
		for matrix, r := range result {
			element := func(row, column int) uint64 {
				if transposed {
					row, column = column, row
				}
				return w.lanes(words[column/2])[8*matrix+row] >> (column % 2 * 16) & 0xffff
			}
			for lane := range matrixWarp {
				w.lanes(r)[lane] = element(lane/4, lane%4*2) | element(lane/4, lane%4*2+1)<<16
			}
		}
		w.derive(result, words)
	})
	return result
}

// An element is a type of the numbers that are packed in a matrix's registers.
type element struct {
	bits  int
	value func(bits uint64) float64
}

func narrowElement(bits int, f scalar.Narrow) element {
	return element{bits, func(x uint64) float64 { return f.Float(uint16(x)) }}
}

func integerElement(bits int, signed bool) element {
	w := scalar.WrapTo(bits, signed)
	return element{bits, func(x uint64) float64 { return float64(int64(w.Apply(x))) }}
}

var elements = map[string]element{
	"f16": narrowElement(16, scalar.Binary16), "bf16": narrowElement(16, scalar.BFloat16),
	"e4m3": narrowElement(8, scalar.E4M3), "e5m2": narrowElement(8, scalar.E5M2),
	"s8": integerElement(8, true), "u8": integerElement(8, false), "s4": integerElement(4, true), "u4": integerElement(4, false),
	"tf32": {32, func(x uint64) float64 { return float64(scalar.F32(x &^ (1<<13 - 1))) }}, "f64": {64, math.Float64frombits},
}

func (e element) perRegister() int { return max(32/e.bits, 1) }

// unpack returns a matrix of rows × k by rows. Tile gives the place of a tile among the registers.
func (w *Warp) unpack(registers value, e element, rows, k int, tile func(down, across int) int) []float64 {
	matrix, packed := make([]float64, 0, rows*k), e.perRegister()
	for row := range rows {
		for column := range k {
			word := w.lanes(registers[tile(row/8, column/(4*packed))])[row%8*4+column/packed%4]
			matrix = append(matrix, e.value(word>>(column%packed*e.bits)&(1<<e.bits-1)))
		}
	}
	return matrix
}

// multiplyMatrices sums each element's products in double precision and rounds once. Unsigned
// registers of the accumulator hold pairs of halves.
func multiplyMatrices(c *compiler, call builtinCall) value {
	constant := func(i int) int { n, _ := ir.ConstInt(call.Args[i]); return int(n) }
	named := func(i int) element {
		if name, ok := ir.Unconverted(call.Args[i]).(*ir.String); ok {
			return elements[name.Value]
		}
		return element{}
	}
	sums, a, b := call.args[0], call.args[1], call.args[2]
	m, n, k, left, right := constant(3), constant(4), constant(5), named(6), named(7)
	t, packed := call.T.Lane(), 1
	if t == ir.Uint32 {
		t, packed = ir.Float16, 2
	}
	if left.bits == 0 || right.bits == 0 || len(sums)*packed*matrixWarp != m*n ||
		len(a)*left.perRegister()*matrixWarp != m*k || len(b)*right.perRegister()*matrixWarp != n*k {
		return c.refuse(call.T, "the operands do not make a product of matrices that the evaluator has")
	}
	result := c.tempValue(call.T)
	c.wholeWarp(result, func(w *Warp) {
		rows := w.unpack(a, left, m, k, func(down, across int) int { return across*m/8 + down })
		columns := w.unpack(b, right, n, k, func(down, across int) int { return down*len(b)/(n/8) + across })
		for i := range len(sums) * packed {
			shift, from, to := i%packed*16, w.lanes(sums[i/packed]), w.lanes(result[i/packed])
			for lane := range matrixWarp {
				row, column, sum := i/2%(m/8)*8+lane/4, i/2/(m/8)*8+lane%4*2+i%2, 0.0
				for j, x := range rows[row*k:][:k] {
					sum += x * columns[column*k+j]
				}
				if t.IsFloat() {
					to[lane] = to[lane]&(1<<shift-1) | scalar.Bits(t, scalar.Value(t, from[lane]>>shift)+sum)<<shift
				} else {
					to[lane] = scalar.WrapOf(t).Apply(from[lane] + uint64(int64(sum)))
				}
			}
		}
		w.derive(result, slices.Concat(sums, a, b))
	})
	return result
}
