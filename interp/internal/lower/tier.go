package lower

import (
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"loopbook/internal/memory"
	"loopbook/interp/internal/check"
	"loopbook/interp/internal/hot"
	"loopbook/interp/internal/rt"
)

// A Tier says which functions go to package hot. The others go to yaegi.
type Tier int

// The tiers. All but the first are for tests, which hold the two ways of running a cell equal.
const (
	HotCode  Tier = iota // the functions that are likely to take time
	NoCode               // none
	MostCode             // all that package hot can compile
)

// isHot reports whether the function goes to package hot.
func (e *emitter) isHot() bool {
	repeats, plain := false, e.fn.Object() != e.unit.Body && e.fn.Synthetic != "package initializer"
	for _, block := range e.order {
		repeats = repeats || e.looping[block]
		for _, instruction := range block.Instrs {
			if e.needsYaegi(instruction) {
				return false
			}
			switch in := instruction.(type) {
			case *ssa.Call:
				repeats = repeats || in.Call.Value == e.fn
			case *ssa.Go, *ssa.Select:
				plain = false
			}
		}
	}
	return e.largestOf(check.Parts(flatten(e.fn.Signature))) <= hot.MaxValue && (e.Tier == MostCode || e.Tier == HotCode && (repeats || plain))
}

// needsYaegi reports whether an instruction is too rare, or has values too large, for package hot.
func (e *emitter) needsYaegi(instruction ssa.Instruction) bool {
	switch in := instruction.(type) {
	case *ssa.Defer:
		if in.DeferStack != nil {
			return true
		}
	case *ssa.Call:
		if slices.Contains([]string{"ssa:deferstack", "Sizeof", "Alignof", "Offsetof"}, builtinName(in)) {
			return true
		}
	case *ssa.FieldAddr:
		if isBlankField(in) {
			return true
		}
	}
	return e.largestValue(instruction) > hot.MaxValue
}

// largestValue returns the size of the largest array or struct that an instruction uses or makes.
func (e *emitter) largestValue(instruction ssa.Instruction) (size uintptr) {
	var held []types.Type
	for _, operand := range instruction.Operands(nil) {
		if *operand != nil {
			held = append(held, (*operand).Type())
		}
	}
	if load, ok := instruction.(*ssa.UnOp); ok && load.Op == token.MUL && e.isRangedOver(load) {
		return 0
	} else if value, ok := instruction.(ssa.Value); ok {
		held = append(held, value.Type())
	}
	return e.largestOf(held)
}

func (l *lowering) largestOf(list []types.Type) (size uintptr) {
	for _, t := range list {
		switch t.Underlying().(type) {
		case *types.Array, *types.Struct:
			size = max(size, l.storage(t).Size())
		case *types.Tuple:
			size = max(size, l.largestOf(check.Parts(t)))
		}
	}
	return size
}

// checkRoom refuses a function whose values do not fit in memory. A variable is allocated when its declaration is
// reached, but the copies that pass from one instruction to the next are allocated several times over by each call.
func (e *emitter) checkRoom() {
	const copies = 3
	total := float64(e.largestOf(check.Parts(flatten(e.fn.Signature))))
	for _, block := range e.order {
		for _, instruction := range block.Instrs {
			total += float64(e.largestValue(instruction))
		}
	}
	if total < memory.SmallChange {
		return
	}
	if err := memory.Check(copies * total); err != nil {
		refuse("%v; this code copies a large array or struct, so use a slice or a pointer", err)
	}
}

// A linker is a [hot.Linker].
type linker struct {
	*emitter
	ends map[*ssa.BasicBlock]token.Pos // the last position in each block
}

func (l linker) Storage(t types.Type) reflect.Type        { return l.storage(t) }
func (l linker) Type(t types.Type) *rt.Type               { return l.publish(t).Type }
func (l linker) Method(method *types.Func) rt.Requirement { return l.requirement(method) }
func (l linker) Value(v ssa.Value) reflect.Value          { return l.fixedValue(v) }
func (l linker) Site(call bool) rt.Site                   { return l.here(call) }
func (l linker) Shares(v ssa.Value) *ssa.Phi              { return l.shares[v] }
func (l linker) AppendsOne(call *ssa.Call) bool           { return l.appendsOne[call] }

func (l linker) Field(structType types.Type, index int) reflect.StructField {
	field := l.storedField(structType, index)
	checkCast(field.Type, l.storage(structType.Underlying().(*types.Struct).Field(index).Type()))
	return field
}

func (l linker) Result(variable ssa.Value) (int, bool) {
	index, ok := l.results[variable]
	return index, ok
}

func (l linker) Visit(instruction ssa.Instruction) bool {
	block := instruction.Block()
	if instruction == block.Instrs[0] && block.Idom() != nil {
		l.pos = l.ends[block.Idom()]
	}
	l.reach(instruction)
	l.ends[block] = l.pos
	switch in := instruction.(type) {
	case *ssa.Alloc:
		return !isMake(in)
	case *ssa.UnOp:
		return in.Op != token.MUL || !l.isRangedOver(in)
	case *ssa.ChangeType:
		l.Operation(in) // for what it refuses
	}
	return true
}
