// Package hot compiles the functions in which a cell spends its time to typed Go closures. Yaegi keeps every value
// in a reflect.Value and allocates all of a function's variables on each call; this package does neither.
//
// Each SSA value has a slot: an offset in its function's frame, where it lies as compiled Go would lay it out.
// Each instruction becomes a step, a closure that knows its slots and their types. So t = x % y is
//
//	func(f *frame) { *at[int](f, t) = *at[int](f, x) % *at[int](f, y) }
//
// and running a function is taking the steps of one block after another. Constants have slots too, which are filled
// when a frame is made. Frames are used again, so a call from one such function to another allocates nothing.
//
// Only the work on plain data is written here. For the rest, and for the rare cases such as a slice that must grow,
// a step calls the operation of package rt that yaegi would call. Panics, deferred calls, interrupts and redefinition
// are rt's as well. The engine's tests run the same programs here, in yaegi and through the Go compiler.
package hot

import (
	"go/token"
	"go/types"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"loopbook/interp/internal/rt"
)

// MaxValue is the size of the largest value that a function compiled here may hold in a slot.
const MaxValue = 8 << 20

// A Linker says what the types, names and instructions of one function stand for at run time.
type Linker interface {
	Storage(t types.Type) reflect.Type
	Type(t types.Type) *rt.Type
	Field(structType types.Type, index int) reflect.StructField
	Method(method *types.Func) rt.Requirement
	// Value returns a constant, a function, or the address of a package-level variable.
	Value(v ssa.Value) reflect.Value

	// Visit is called for each instruction in turn, and reports whether it needs code.
	Visit(instruction ssa.Instruction) bool
	// Site returns the place of the instruction being visited.
	Site(call bool) rt.Site
	// Operation returns an instruction as a call of package rt. For a call of a function it has no Op.
	Operation(instruction ssa.Instruction) Operation
	// AppendsOne reports whether the second argument of a call of append is an element.
	AppendsOne(call *ssa.Call) bool
	// Shares returns the φ-node whose slot a value may be computed into, or nil.
	Shares(v ssa.Value) *ssa.Phi
	// Result says which result a variable holds, if the function can recover.
	Result(variable ssa.Value) (index int, ok bool)
}

// An Operation is a call of package rt.
type Operation struct {
	Op   rt.Op
	Args []ssa.Value
}

// Frame stands for the *rt.Frame among the arguments of an Operation.
var Frame ssa.Value = &Given{}

// A Given is an argument of an Operation that is not in the SSA form.
type Given struct {
	ssa.Value
	Is reflect.Value
}

// A code is a compiled function.
type code struct {
	entry *action
	body  *rt.Body
	// origin is where its source is, by which an inlined copy knows that it is still current.
	origin token.Pos
	// direct says that the function has no use for an rt.Frame of its own, so other code may call it by itself.
	direct bool

	signature
	captured []variable

	frameType reflect.Type
	cost      int    // the bytes of stack and frame that a call takes
	setup     []step // fill the slots that never change
	transient []slot // the other pointers, which an idle frame must not keep alive
	threads   threads
}

type compiler struct {
	Linker
	*code
	layout
	machine *rt.Machine

	slots  map[ssa.Value]slot
	parts  map[part]slot
	places map[ssa.Value]place // addresses that are not computed by themselves
	blocks map[*ssa.BasicBlock]*block
	all    []*block // with those for edges

	block *block
	next  ssa.Instruction // follows the one being compiled
}

// A part is one of the results of an instruction that has several.
type part struct {
	tuple ssa.Value
	index int
}

// Compile returns fn as the body of a function. For wrapper, see [rt.Body].
func Compile(fn *ssa.Function, wrapper bool, machine *rt.Machine, linker Linker) *rt.Body {
	c := &compiler{
		Linker: linker, code: &code{origin: fn.Pos(), direct: fn.Recover == nil}, machine: machine,
		slots: map[ssa.Value]slot{}, parts: map[part]slot{}, places: map[ssa.Value]place{}, blocks: map[*ssa.BasicBlock]*block{},
	}
	c.body = &rt.Body{Code: c.call, Hot: c.code, UsesFrame: true, Sites: []rt.Site{{}}, Wrapper: wrapper}

	var params, results []reflect.Type
	for _, param := range fn.Params {
		params = append(params, c.Storage(param.Type()))
	}
	for result := range fn.Signature.Results().Variables() {
		results = append(results, c.Storage(result.Type()))
	}
	c.signature = c.begin(params, results)
	for i, param := range fn.Params {
		c.slots[param] = c.params[i].slot
	}
	for _, captured := range fn.FreeVars {
		c.captured = append(c.captured, c.variable(captured))
	}

	for _, b := range fn.Blocks {
		c.blocks[b] = c.newBlock()
	}
	for _, b := range fn.DomPreorder() { // so a value is compiled before its uses, other than in φ-nodes
		if b != fn.Recover {
			c.compileBlock(b)
		}
	}
	c.entry = c.link()
	c.frameType, c.transient = c.finish()
	c.cost = min(int(c.frameType.Size()), maxIdleBytes) + stackPerCall // so that one large frame is no overflow
	return c.body
}

func (c *compiler) compileBlock(b *ssa.BasicBlock) {
	c.block = c.blocks[b]
	for i, instruction := range b.Instrs {
		c.next = b.Instrs[min(i+1, len(b.Instrs)-1)]
		if c.Visit(instruction) {
			c.aimAtResult(instruction)
			c.instruction(instruction)
		}
	}
}

func (c *compiler) act(a action) { c.block.actions = append(c.block.actions, a) }

func (c *compiler) emit(s step) { c.act(action{step: s}) }

// site returns the index of the site of the instruction being compiled.
func (c *compiler) site(call bool) int {
	if site := c.Site(call); len(c.body.Sites) == 1 || site != c.body.Sites[len(c.body.Sites)-1] {
		c.body.Sites = append(c.body.Sites, site)
	}
	return len(c.body.Sites) - 1
}

// feedsNext reports whether only the next instruction uses a value, so that one step can do the work of both.
func (c *compiler) feedsNext(value ssa.Value) bool {
	users := *value.Referrers()
	return len(users) == 1 && users[0] == c.next
}

// aimAtResult has a value that is only returned computed straight into the slot of the result.
func (c *compiler) aimAtResult(instruction ssa.Instruction) {
	value, isValue := instruction.(ssa.Value)
	_, isPhi := instruction.(*ssa.Phi)
	if _, returns := c.next.(*ssa.Return); returns && isValue && !isPhi && len(c.results) == 1 && c.feedsNext(value) {
		c.slots[value] = c.results[0].slot
	}
}

func (c *compiler) instruction(instruction ssa.Instruction) {
	switch in := instruction.(type) {
	case *ssa.Phi:
	case *ssa.Extract:
		c.slots[in] = c.parts[part{in.Tuple, in.Index}]
	case *ssa.ChangeType:
		c.changeType(in)
	case *ssa.Jump:
		c.jumpTo(in.Block(), in.Block().Succs[0])
	case *ssa.If:
		c.branch(in)
	case *ssa.Return:
		for i, result := range in.Results {
			if to, from := c.results[i], c.slot(result); to.slot != from {
				c.act(move(to.typ, to.slot, from))
			}
		}
	case *ssa.Call:
		c.callInstruction(in)

	case *ssa.BinOp:
		c.binary(in)
	case *ssa.UnOp:
		if in.Op == token.MUL {
			c.load(in, c.placeAt(in.X))
		} else {
			c.unary(in)
		}
	case *ssa.Convert:
		c.convert(in)

	case *ssa.Alloc:
		c.alloc(in)
	case *ssa.Store:
		c.act(store(c.Storage(in.Val.Type()), c.placeAt(in.Addr), c.slot(in.Val)))
	case *ssa.FieldAddr:
		c.fieldAddress(in)
	case *ssa.IndexAddr:
		c.setAddress(in, c.element(in.X, in.Index, in.Type().Underlying().(*types.Pointer).Elem()))
	case *ssa.Field:
		c.load(in, place{inFrame: true, offset: uintptr(c.slot(in.X)) + c.Field(in.X.Type(), in.Field).Offset})
	case *ssa.Index:
		c.load(in, c.element(in.X, in.Index, in.Type()))
	case *ssa.MakeSlice:
		c.makeSlice(in, c.Operation(in))
	case *ssa.Slice:
		c.slice(in)

	case *ssa.Lookup:
		c.lookup(in)
	case *ssa.MapUpdate:
		c.update(in)
	case *ssa.Range:
		c.startRange(in)
	case *ssa.Next:
		c.advance(in)
	case *ssa.MakeInterface:
		c.makeInterface(in)
	case *ssa.TypeAssert:
		c.assert(in)
	default:
		c.emit(c.operation(in))
	}
}

func (c *compiler) changeType(change *ssa.ChangeType) {
	if from, to := c.Storage(change.X.Type()), c.Storage(change.Type()); from != to && to.Kind() == reflect.Interface {
		c.emit(c.operation(change))
	} else {
		c.view(change, change.X, 0)
	}
}
