// Package lower compiles a checked cell to the subset of Go that package yaegi describes.
//
// It starts from the cell's SSA form (golang.org/x/tools/go/ssa), in which the order of evaluation, implicit
// conversions, closures, generics, promoted methods and range loops have all been spelt out. Arithmetic, memory access,
// control flow and calls become statements for yaegi; what yaegi lacks or gets wrong becomes a call of package rt.
// A function that is likely to take time goes to package hot instead, in the same SSA form.
package lower

import (
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"reflect"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"loopbook/interp/internal/check"
	"loopbook/interp/internal/hot"
	"loopbook/interp/internal/rt"
	"loopbook/interp/internal/rtype"
	"loopbook/interp/internal/source"
	"loopbook/interp/internal/yaegi"
)

// A Compiler compiles the cells of one session, and remembers the types and instances that they share.
type Compiler struct {
	Tier Tier

	scope     *check.Scope
	machine   *rt.Machine
	overrides map[string]any
	symbols   map[string]map[string]reflect.Value // of the bundled packages that have been used
	library   map[types.Object]*check.Storage     // the generic functions of those packages
	types     typeutil.Map                        // to *described
}

// NewCompiler returns a compiler for cells that are checked in scope and run on machine.
func NewCompiler(scope *check.Scope, machine *rt.Machine) *Compiler {
	overrides := machine.Overrides()
	maps.Copy(overrides, hot.Overrides())
	return &Compiler{
		scope: scope, machine: machine, overrides: overrides,
		symbols: map[string]map[string]reflect.Value{}, library: map[types.Object]*check.Storage{},
	}
}

// A lowering is the compilation of one cell.
type lowering struct {
	*Compiler
	unit    *check.Unit
	program *ssa.Program
	links   map[types.Object]*check.Storage
	cells   []*source.Cell // the cell itself, and those whose generic code it instantiates
	pos     token.Pos      // of what is being lowered

	module    yaegi.Module
	constants map[any]operand
	functions map[*ssa.Function]reflect.Value
	local     map[*ssa.Function]*rt.Function // functions that other cells cannot name
	bodies    []definition                   // those that lack their code are in the order of the module's functions
	work      []func()
	onSuccess []func()
	undo      []func()
}

type definition struct {
	function *rt.Function
	body     *rt.Body
}

// A refusal is what a lowering panics with when it meets something that it cannot compile.
type refusal string

func refuse(format string, args ...any) { panic(refusal(fmt.Sprintf(format, args...))) }

// Compile compiles a cell, puts its functions in place, and returns those to call in order to run it.
// If there is an error, which is a [*source.Error], nothing has changed.
func (c *Compiler) Compile(unit *check.Unit) (entry []*rt.Function, err error) {
	l := &lowering{
		Compiler: c, unit: unit, constants: map[any]operand{},
		functions: map[*ssa.Function]reflect.Value{}, local: map[*ssa.Function]*rt.Function{},
	}
	defer func() {
		if thrown := recover(); thrown != nil {
			for i := len(l.undo) - 1; i >= 0; i-- {
				l.undo[i]()
			}
			err = l.describe(thrown)
		}
	}()
	if err := rtype.Supported(); err != nil {
		refuse("%v", err)
	}
	entry = l.lowerCell()
	l.pos = token.NoPos
	code, err := l.module.Load()
	if err != nil {
		panic(err)
	}

	for _, d := range l.bodies {
		if d.body.Code == nil {
			d.body.Code, code = code[0], code[1:]
		}
	}
	// Goroutines may be running. What is new gets its body before any redefinition can lead them to it.
	for _, redefining := range []bool{false, true} {
		for _, d := range l.bodies {
			if d.function.Defined() == redefining {
				d.function.Define(d.body)
			}
		}
		if !redefining {
			for _, apply := range l.onSuccess {
				apply()
			}
		}
	}
	for _, storage := range unit.Cleared {
		storage.Pointer.Elem().SetZero()
	}
	return entry, nil
}

func (l *lowering) lowerCell() (entry []*rt.Function) {
	outdated := l.outdatedTypes()
	pkg := l.buildProgram(outdated)
	for object, storage := range l.unit.Links {
		if variable, ok := object.(*types.Var); ok {
			l.pos = variable.Pos()
			l.allocate(storage, variable.Type())
		}
	}
	l.defineDeclared()
	l.update(outdated)

	if initializer := pkg.Func("init"); len(initializer.Blocks[0].Instrs) > 1 {
		entry = append(entry, l.function(initializer))
	}
	entry = append(entry, l.function(l.program.FuncValue(l.unit.Body)))
	if l.unit.Main != nil {
		entry = append(entry, l.links[l.unit.Main].Function)
	}
	for len(l.work) > 0 {
		next := l.work[0]
		l.work = l.work[1:]
		next()
	}
	return entry
}

func (l *lowering) describe(thrown any) error {
	message := fmt.Sprintf("loopbook cannot compile this cell, though it is valid Go; please report it (%v)", thrown)
	if reason, ok := thrown.(refusal); ok {
		message = string(reason)
	}
	return l.unit.Cell.Errorf(l.pos, "%s", message)
}

// set changes something that outlasts the cell, in a way that is undone if the cell cannot be compiled.
func set[T any](l *lowering, variable *T, value T) {
	old := *variable
	l.undo = append(l.undo, func() { *variable = old })
	*variable = value
}

func (l *lowering) allocate(storage *check.Storage, t types.Type) {
	if !storage.Pointer.IsValid() {
		if stored := l.storage(t); rt.Fits(stored) {
			storage.Pointer = reflect.New(stored)
		} else {
			refuse("out of memory: a variable of type %s takes %d bytes", typeName(t), stored.Size())
		}
	}
}
