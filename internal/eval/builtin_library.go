package eval

import (
	"bytes"
	"fmt"
	"math"
	"math/bits"
	"regexp"
	"strconv"
	"strings"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/scalar"
)

func libraryBuiltins() builtinTable {
	return builtinTable{
		"malloc":        allocator(func(size, _ uint64) uint64 { return size }),
		"aligned_alloc": allocator(func(_, size uint64) uint64 { return size }),
		"calloc": allocator(func(count, size uint64) uint64 {
			if overflow, _ := bits.Mul64(count, size); overflow != 0 {
				return math.MaxInt64
			}
			return count * size
		}),
		"realloc": reallocate,
		"free": func(c *compiler, call builtinCall) value {
			c.host(nil, func(w *Warp) { w.free(w.lanes(call.args[0][0])[w.active.First()]) })
			return nil
		},
		"memcpy": func(c *compiler, call builtinCall) value {
			c.copy(call.args[0][0], call.args[1][0], call.args[2][0], c.site(c.through(call, 1), false), c.site(c.through(call, 0), true))
			return call.args[0]
		},
		"memset": func(c *compiler, call builtinCall) value {
			c.fill(call.args[0][0], call.args[1][0], call.args[2][0], c.site(c.through(call, 0), true))
			return call.args[0]
		},
		"strlen": ofText(func(text, _ string) int { return len(text) }), "strcmp": ofText(strings.Compare),
		"atoi": ofText(func(text, _ string) int {
			n, _ := strconv.Atoi(strings.TrimSpace(leadingInteger.FindString(text)))
			return int(int32(n))
		}),
		"memcmp": compareBytes,

		"assert": assertion,
		"abort":  func(c *compiler, call builtinCall) value { return c.refuse(call.T, "the program called %s", call.Name) },
		"exit": func(c *compiler, call builtinCall) value {
			c.host(nil, func(w *Warp) {
				if status := int64(w.lanes(call.args[0][0])[w.active.First()]); status != 0 || w.block != nil {
					panic(w.errorf("the program called exit(%d)", status))
				}
				diag.Stop(nil)
			})
			return nil
		},
		"printf":  printer(func(w *Warp, lane int, call builtinCall) string { return w.sprintf(lane, call, 0) }),
		"fprintf": printer(func(w *Warp, lane int, call builtinCall) string { return w.sprintf(lane, call, 1) }),
		"puts":    printer(func(w *Warp, lane int, call builtinCall) string { return w.text(lane, call.args[0][0]) + "\n" }),
		"putchar": printer(func(w *Warp, lane int, call builtinCall) string {
			return string([]byte{byte(w.lanes(call.args[0][0])[lane])})
		}),
		"fflush": nothing,
		"rand": func(c *compiler, _ builtinCall) value {
			c.ordered = true
			return c.eachThread(func(w *Warp, _ int) uint64 { return w.random.next() })
		},
		"srand": func(c *compiler, call builtinCall) value {
			c.ordered = true
			c.host(nil, func(w *Warp) { w.random.seed(uint32(w.lanes(call.args[0][0])[w.active.First()])) })
			return nil
		},
		"__xorwow_skip": skipXorwow,

		// OpenMP's teams have one thread.
		"omp_get_thread_num":  nothing,
		"omp_get_num_threads": func(c *compiler, _ builtinCall) value { return value{c.integer(1)} },
	}
}

var leadingInteger = regexp.MustCompile(`^\s*[-+]?\d+`)

// ofText is a function of one or two strings.
func ofText(fn func(x, y string) int) implementation {
	return func(c *compiler, call builtinCall) value {
		return c.eachThread(func(w *Warp, lane int) uint64 {
			return uint64(fn(w.text(lane, call.args[0][0]), w.text(lane, call.args[len(call.args)-1][0])))
		})
	}
}

func compareBytes(c *compiler, call builtinCall) value {
	sites := [2]*Site{c.site(c.through(call, 0), false), c.site(c.through(call, 1), false)}
	result := c.temp()
	c.host(value{result}, func(w *Warp) {
		var data [2][MaxWarp][]byte
		for i, site := range sites {
			w.eachSpan(call.args[i][0], call.args[2][0], site, false, func(lane int, r *region, offset, size int64) {
				data[i][lane] = make([]byte, size)
				r.read(lane, offset, data[i][lane])
			})
		}
		for lane := range w.active.Lanes() {
			w.lanes(result)[lane] = uint64(bytes.Compare(data[0][lane], data[1][lane]))
		}
	})
	return value{result}
}

func assertion(c *compiler, call builtinCall) value {
	condition := call.Args[0]
	if cast, ok := condition.(*ir.Cast); ok {
		condition = cast.X
	}
	c.host(nil, func(w *Warp) {
		if failed := w.active &^ w.nonZero(call.args[0][0]); failed != 0 {
			panic(w.laneErrorf(failed.First(), "the assertion %s failed", ir.Text(condition)))
		}
	})
	return nil
}

func allocator(size func(x, y uint64) uint64) implementation {
	return func(c *compiler, call builtinCall) value {
		if c.kernel {
			return c.refuse(call.T, "the evaluator has no %s in kernels; pass the memory as an argument", call.Name)
		}
		like := c.heapArray(fmt.Sprintf("%s on line %d", call.Name, call.Line))
		return c.eachThread(func(w *Warp, _ int) uint64 {
			array := like
			array.Size = int64(size(w.regs[call.args[0][0]], w.regs[call.args[len(call.args)-1][0]]))
			id := w.allocate(&array)
			if garbage := w.options.Garbage; garbage != 0 && !call.entry.Does("calloc") {
				for i := range w.regions[id].data {
					w.regions[id].data[i] = garbage
				}
			}
			return pointerTo(id)
		})
	}
}

func reallocate(c *compiler, call builtinCall) value {
	old := call.args[0][0]
	call.args = call.args[1:]
	moved := builtins["malloc"](c, call)
	c.host(nil, func(w *Warp) {
		if pointer := w.regs[old]; pointer != 0 {
			copy(w.regionOf(0, w.regs[moved[0]]).data, w.regionOf(0, pointer).data)
			w.free(pointer)
		}
	})
	return moved
}

func (w *Warp) free(pointer uint64) {
	if pointer == 0 {
		return
	}
	switch r := w.regionOf(w.active.First(), pointer); {
	case !r.array.heap || offsetOf(pointer) != 0:
		panic(w.errorf("free of a pointer into %s that did not come from malloc", r.array.Name))
	case r.released:
		panic(w.errorf("%s is freed twice", r.array.Name))
	}
	w.release(idOf(pointer))
}

// maxOutput is how much a program may print.
const maxOutput = 16 << 20

func printer(text func(w *Warp, lane int, call builtinCall) string) implementation {
	return func(c *compiler, call builtinCall) value {
		c.ordered = true
		return c.eachThread(func(w *Warp, lane int) uint64 {
			n, _ := w.output.WriteString(text(w, lane, call))
			if w.output.Len() > maxOutput {
				panic(w.errorf("the program has printed more than %d MiB", maxOutput>>20))
			}
			if call.entry.Does("putchar") {
				return w.lanes(call.args[0][0])[lane] & 0xff
			}
			return uint64(n)
		})
	}
}

// text returns the string that a register points to.
func (w *Warp) text(lane int, pointer reg) string {
	r, start := w.regionOf(lane, w.lanes(pointer)[lane]), offsetOf(w.lanes(pointer)[lane])
	var text []byte
	for offset := start; ; offset++ {
		w.check(lane, r, offset, 1, false)
		char := r.from(lane, offset, false)[0]
		if char == 0 {
			return string(text)
		}
		text = append(text, char)
	}
}

// A directive has flags with a width, a precision, a length and a verb.
var directive = regexp.MustCompile(`%([-+ #0]*(?:\*|\d{0,4}))(\.(?:\*|\d{0,4}))?(hh|h|ll|l|z|j|t)?(.?)`)

func (w *Warp) sprintf(lane int, call builtinCall, format int) string {
	next := format
	return directive.ReplaceAllStringFunc(w.text(lane, call.args[format][0]), func(text string) string {
		part := directive.FindStringSubmatch(text)
		flags, precision, verb := part[1], part[2], part[4]
		if verb == "%" {
			return verb
		}
		argument := func() uint64 {
			if next++; next >= len(call.args) || len(call.args[next]) != 1 {
				panic(w.errorf("printf has no scalar argument for %s", text))
			}
			return w.lanes(call.args[next][0])[lane]
		}
		for _, field := range []*string{&flags, &precision} {
			if before, given := strings.CutSuffix(*field, "*"); given {
				const most = 9999
				*field = before + strconv.Itoa(max(-most, min(int(int32(argument())), most)))
			}
		}
		if strings.HasPrefix(precision, ".-") {
			precision = ""
		}
		x := argument()
		t := call.typeOf(next)
		width := map[string]int{"hh": 8, "h": 16, "": 32}[part[3]]
		if width == 0 {
			width = 64
		}
		switch {
		case verb == "s" && t.Kind == ir.PointerKind:
			return fmt.Sprintf("%"+flags+precision+"s", w.text(lane, call.args[next][0]))
		case verb == "c" && t.IsInteger():
			return fmt.Sprintf("%"+flags+"s", []byte{byte(x)})
		case (verb == "d" || verb == "i") && t.IsInteger():
			return fmt.Sprintf("%"+flags+precision+"d", ir.IntType(width, false).Wrap(int64(x)))
		case strings.ContainsAny(verb, "uxXo") && t.IsInteger():
			return fmt.Sprintf("%"+flags+precision+strings.Replace(verb, "u", "d", 1), uint64(ir.IntType(width, true).Wrap(int64(x))))
		case strings.ContainsAny(verb, "fFeEgG") && t.IsFloat():
			return formatFloat(flags, precision, verb, scalar.Value(t, x))
		}
		panic(w.errorf("the evaluator's printf cannot print a %s with %s", t, strconv.Quote(text)))
	})
}

func formatFloat(flags, precision, verb string, x float64) string {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return fmt.Sprintf("%"+strings.TrimLeft(flags, "0")+"s", strings.ToLower(strings.TrimPrefix(fmt.Sprint(x), "+")))
	}
	if precision == "" {
		precision = ".6"
	}
	return fmt.Sprintf("%"+flags+precision+verb, x)
}
