package hot

import (
	"go/token"
	"reflect"
	"unsafe"
)

type (
	step func(f *frame)
	test func(f *frame) bool
)

// An action is a step, or else one of the few things that [code.run] does by itself. Those are what most instructions
// are, and they take half the time of calling a closure. The actions of a block lie in a row, and the last one jumps.
type action struct {
	kind  actionKind
	value slot // what is computed, loaded or stored
	x, y  slot
	step  step

	then, otherwise *action
	test            test
	site            int // where a jump stops, if the cell is interrupted

	place
}

type actionKind uint8

const (
	callStep actionKind = iota
	moveWord
	moveSlice
	addWords
	subtractWords
	multiplyWords
	andWords
	orWords
	shiftLeft
	shiftRight // of an unsigned word
	addFloats
	subtractFloats
	multiplyFloats
	loadWord
	storeWord
	loadPointer
	loadSlice
	storeSlice

	jump
	jumpIfLess
	jumpIfBelow // less, for unsigned words
	jumpIfEqual
	jumpIfTest
	leave
)

// arithmeticKind returns the action for an operator on a kind of number, which is callStep for most.
func arithmeticKind(op token.Token, kind reflect.Kind) actionKind {
	switch less := lessKind(kind); {
	case kind == reflect.Float64:
		return map[token.Token]actionKind{token.ADD: addFloats, token.SUB: subtractFloats, token.MUL: multiplyFloats}[op]
	case less == jumpIfTest || op == token.SHR && less == jumpIfLess:
		return callStep
	}
	return map[token.Token]actionKind{
		token.ADD: addWords, token.SUB: subtractWords, token.MUL: multiplyWords, token.AND: andWords, token.OR: orWords,
		token.SHL: shiftLeft, token.SHR: shiftRight,
	}[op]
}

// lessKind returns the jump that compares two numbers of a kind. It is jumpIfTest unless they are integers of a word.
func lessKind(kind reflect.Kind) actionKind {
	switch kind {
	case reflect.Int, reflect.Int64:
		return jumpIfLess
	case reflect.Uint, reflect.Uint64, reflect.Uintptr, reflect.Pointer:
		return jumpIfBelow
	}
	return jumpIfTest
}

// run runs the function whose frame is f.
func (c *code) run(f *frame) {
	for a := c.entry; ; {
		var holds bool
		switch a.kind {
		case callStep:
			a.step(f)
		case moveWord:
			*f.word(a.value) = *f.word(a.x)
		case moveSlice:
			*at[sliceHeader](f, a.value) = *at[sliceHeader](f, a.x)
		case addWords:
			*f.word(a.value) = *f.word(a.x) + *f.word(a.y)
		case subtractWords:
			*f.word(a.value) = *f.word(a.x) - *f.word(a.y)
		case multiplyWords:
			*f.word(a.value) = *f.word(a.x) * *f.word(a.y)
		case andWords:
			*f.word(a.value) = *f.word(a.x) & *f.word(a.y)
		case orWords:
			*f.word(a.value) = *f.word(a.x) | *f.word(a.y)
		case shiftLeft, shiftRight:
			switch count := *f.word(a.y); {
			case count >= 8*word:
				a.step(f)
			case a.kind == shiftLeft:
				*f.word(a.value) = *f.word(a.x) << count
			default:
				*f.word(a.value) = *f.word(a.x) >> count
			}
		case addFloats:
			*at[float64](f, a.value) = *at[float64](f, a.x) + *at[float64](f, a.y)
		case subtractFloats:
			*at[float64](f, a.value) = *at[float64](f, a.x) - *at[float64](f, a.y)
		case multiplyFloats:
			*at[float64](f, a.value) = *at[float64](f, a.x) * *at[float64](f, a.y)
		case loadWord:
			a.check(f)
			*f.word(a.value) = *(*uintptr)(a.address(f))
		case storeWord:
			a.check(f)
			*(*uintptr)(a.address(f)) = *f.word(a.value)
		case loadPointer:
			a.check(f)
			*at[unsafe.Pointer](f, a.value) = *(*unsafe.Pointer)(a.address(f))
		case loadSlice:
			a.check(f)
			*at[sliceHeader](f, a.value) = *(*sliceHeader)(a.address(f))
		case storeSlice:
			a.check(f)
			*(*sliceHeader)(a.address(f)) = *at[sliceHeader](f, a.value)

		case jump:
			goto choose
		case jumpIfLess:
			holds = *at[int](f, a.x) < *at[int](f, a.y)
			goto choose
		case jumpIfBelow:
			holds = *f.word(a.x) < *f.word(a.y)
			goto choose
		case jumpIfEqual:
			holds = *f.word(a.x) == *f.word(a.y)
			goto choose
		case jumpIfTest:
			holds = a.test(f)
			goto choose
		case leave:
			return
		}
		a = (*action)(unsafe.Add(unsafe.Pointer(a), unsafe.Sizeof(*a)))
		continue
	choose:
		if *f.thread.stop {
			f.at = a.site
			f.thread.frame.Poll()
		}
		if holds {
			a = a.then
		} else {
			a = a.otherwise
		}
	}
}
