package hot

import (
	"go/types"
	"reflect"

	"golang.org/x/tools/go/ssa"
)

// slot returns the slot of a value.
func (c *compiler) slot(value ssa.Value) slot {
	s, ok := c.slots[value]
	if ok {
		return s
	}
	switch value := value.(type) {
	case *ssa.Const, *ssa.Global, *ssa.Function:
		s = c.constant(c.Value(value))
	default:
		if p, ok := c.places[value]; ok {
			s = c.pointerTo(slot(p.offset))
		} else if phi := c.Shares(value); phi != nil {
			s = c.slot(phi)
		} else {
			s = c.add(c.Storage(value.Type()))
		}
	}
	c.slots[value] = s
	return s
}

// view makes a value the part of another at an offset. That takes no step, unless the other's slot can change.
func (c *compiler) view(value, whole ssa.Value, offset slot) {
	if _, isPhi := whole.(*ssa.Phi); isPhi || c.Shares(whole) != nil {
		c.act(move(c.Storage(value.Type()), c.slot(value), c.slot(whole)+offset))
	} else {
		c.slots[value] = c.slot(whole) + offset
	}
}

func (c *compiler) variable(value ssa.Value) variable {
	if fn, ok := value.(*ssa.Function); ok { // the type of a method omits its receiver
		return newVariable(c.slot(fn), c.Value(fn).Type())
	}
	return newVariable(c.slot(value), c.Storage(value.Type()))
}

func (c *compiler) part(tuple ssa.Value, index int) variable {
	t := c.Storage(tuple.Type().(*types.Tuple).At(index).Type())
	if _, ok := c.parts[part{tuple, index}]; !ok {
		c.parts[part{tuple, index}] = c.add(t)
	}
	return newVariable(c.parts[part{tuple, index}], t)
}

// outputs returns the variables for the results of an instruction.
func (c *compiler) outputs(instruction ssa.Instruction) (results []variable) {
	value, ok := instruction.(ssa.Value)
	if !ok {
		return nil
	}
	tuple, ok := value.Type().(*types.Tuple)
	if !ok {
		return []variable{c.variable(value)}
	}
	for i := range tuple.Len() {
		results = append(results, c.part(value, i))
	}
	return results
}

func (c *compiler) constant(value reflect.Value) slot {
	v := newVariable(c.addFixed(value.Type()), value.Type())
	c.setup = append(c.setup, func(f *frame) { v.set(f, value) })
	return v.slot
}

func (c *compiler) integer(n int) slot { return c.constant(reflect.ValueOf(n)) }

// operation returns the step that leaves an instruction to package rt.
func (c *compiler) operation(instruction ssa.Instruction) step {
	return c.apply(c.Operation(instruction), c.outputs(instruction), false)
}

// apply returns the step for an operation. That gets copies of its arguments, since it may keep them.
func (c *compiler) apply(operation Operation, results []variable, isCall bool) step {
	site, args := c.site(isCall), make([]func(*frame) reflect.Value, len(operation.Args))
	for i, arg := range operation.Args {
		if given, ok := arg.(*Given); !ok {
			args[i] = c.variable(arg).get
		} else if arg == Frame {
			args[i] = func(f *frame) reflect.Value { return reflect.ValueOf(f.thread.frame) }
		} else {
			args[i] = func(*frame) reflect.Value { return given.Is }
		}
	}
	return func(f *frame) {
		f.at = site
		in := make([]reflect.Value, len(args))
		for i, arg := range args {
			in[i] = arg(f)
		}
		for i, result := range operation.Op(in) {
			results[i].set(f, result)
		}
	}
}
