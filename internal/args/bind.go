package args

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"loopbook/internal/ir"
)

// Binding first fills in what was given. If that leaves structs, pointers or lengths open, a survey of the
// program tells which of the rest it uses and how far it reaches. What decides a bound or an address must
// have been given, and all else is then made up.

// Options say what becomes of inputs without an argument. A missing scalar parameter is an error
// unless the function never uses it.
type Options struct {
	// AnyFloat makes a missing floating-point scalar 1.5, for analyses that its value cannot change.
	AnyFloat bool
	// Simulated is AnyFloat, except that whatever decides an address or a loop's bound must be given.
	Simulated bool
	// Random fills missing arrays of known size as [Random] does, in place of zeros.
	Random bool
	// Seed varies all random data.
	Seed uint64
	// Grid and Block are those of a kernel's launch, if they are known. They bound what it can reach.
	Grid, Block [3]int
}

// Bind returns the arguments of p's entry.
func Bind(p *ir.Program, given map[string]any, options Options) (Values, error) {
	b, err := newBinder(p, given, options)
	if err != nil {
		return nil, err
	}
	if !options.Simulated && b.isPlain() {
		return b.values, nil
	}
	b.look()
	if err := b.demand(); err != nil {
		return nil, err
	}
	return b.values, b.fill()
}

// A binder fills the values twice: first with what was given, from which a survey learns how much more
// the program needs, and then for good.
type binder struct {
	unit    *ir.Unit
	entry   *ir.Func
	options Options
	given   record
	// inputs are the parameters, and then the globals that the entry can see change.
	inputs []*ir.Var
	inits  map[*ir.Var]bool

	survey   survey
	surveyed bool
	// proven says that no subscript strays with the data that the survey assumes.
	proven  bool
	trial   *trial
	encoded map[*object]Value // data is converted once

	values Values
}

func newBinder(p *ir.Program, given map[string]any, options Options) (*binder, error) {
	options.AnyFloat = options.AnyFloat || options.Simulated
	b := &binder{
		unit: p.Unit(), entry: p.Entry(), options: options, inputs: Inputs(p), inits: map[*ir.Var]bool{}, encoded: map[*object]Value{},
		survey: survey{objects: map[*ir.Var]*object{}, launch: [2][3]int{options.Grid, options.Block}},
	}
	var err error
	if b.given, err = nested(given); err != nil {
		return nil, err
	}
	if err := b.checkNames(); err != nil {
		return nil, err
	}
	for _, global := range b.unit.Globals {
		// In main every global is as the file leaves it.
		initialised := global.Init != nil && (!options.Simulated || !awaitsSetUp(p, global))
		b.inits[global.Var] = (initialised || b.entry.Name == "main") && b.argument(global.Var) == nil
	}
	for _, v := range b.inputs {
		t := v.Type
		if _, null := b.argument(v).(Null); v.Param && t.IsIndexable() && null {
			t = ir.PointerTo(t.Elem, v.Space)
		} else if v.Param && t.IsIndexable() {
			_, elem := t.Dims()
			t = ir.ArrayOf(elem, ir.NewInt(1))
		}
		b.survey.objects[v] = newObject(v.Name, t, !b.inits[v])
	}
	return b, b.fill()
}

// awaitsSetUp reports whether a global starts at 0 and is set by a function that p does not call.
func awaitsSetUp(p *ir.Program, global *ir.Decl) bool {
	if !ir.IsInt(global.Init, 0) {
		return false
	}
	called := ir.Reachable(p.Entry())
	return slices.ContainsFunc(p.Unit().Funcs, func(f *ir.Func) bool {
		return !slices.Contains(called, f) && (ir.Contains(f, func(a *ir.Assign) bool { return ir.VarOf(a.Target) == global.Var }) ||
			ir.Contains(f, func(a *ir.Address) bool { return ir.VarOf(a.X) == global.Var }))
	})
}

// Inputs returns the variables that can be given an argument: the entry's parameters, and then the
// globals that it reaches.
func Inputs(p *ir.Program) []*ir.Var {
	used := map[*ir.Var]bool{}
	note := func(root ir.Node) {
		for ref := range ir.All[*ir.Ref](root) {
			used[ref.Var] = true
		}
	}
	inputs := slices.Clone(p.Entry().Params)
	if len(p.Unit().Globals) == 0 {
		return inputs
	}
	for _, f := range ir.Reachable(p.Entry()) {
		note(f.Body)
	}
	for _, param := range inputs {
		note(&ir.Decl{Var: param})
	}
	for _, global := range slices.Backward(p.Unit().Globals) {
		if used[global.Var] {
			note(global)
		}
	}
	for _, global := range p.Unit().Globals {
		_, elem := global.Var.Type.Dims()
		if v := global.Var; used[v] && (!v.Const || global.Init == nil) && v.Space != ir.Local && !v.Channel && elem.Kind != ir.OpaqueKind {
			inputs = append(inputs, v)
		}
	}
	return inputs
}

// Takes reports whether p has the input that an argument's name, such as g.n, starts with.
func Takes(p *ir.Program, name string) bool {
	return slices.ContainsFunc(Inputs(p), func(v *ir.Var) bool { return v.Name == pathOf(name)[0] })
}

// For leaves out the arguments that p does not take and another of the programs does, such as a tile
// size.
func For(p *ir.Program, programs []*ir.Program, given map[string]any) map[string]any {
	own := maps.Clone(given)
	maps.DeleteFunc(own, func(name string, _ any) bool {
		return !Takes(p, name) && slices.ContainsFunc(programs, func(other *ir.Program) bool { return Takes(other, name) })
	})
	return own
}

// argument returns what was given for v. A parameter hides a global of its name.
func (b *binder) argument(v *ir.Var) any {
	if i := slices.IndexFunc(b.inputs, func(input *ir.Var) bool { return input.Name == v.Name }); i < 0 || b.inputs[i] != v {
		return nil
	}
	return b.given[v.Name]
}

func (b *binder) checkNames() error {
	var params, globals []string
	for _, v := range b.inputs {
		if v.Param {
			params = append(params, v.Name)
		} else {
			globals = append(globals, v.Name)
		}
	}
	names := slices.Concat(params, globals)
	for _, name := range slices.Sorted(maps.Keys(b.given)) {
		if slices.Contains(names, name) {
			continue
		}
		err := b.unit.Errorf(b.entry.Pos, "%s has no parameter %q", b.entry.Name, name)
		if i := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) }); i >= 0 {
			return err.WithHint("Did you mean %q?", names[i])
		}
		if err.Hint = "It takes no arguments."; len(params) > 0 {
			err.Hint = "Its parameters are " + strings.Join(params, ", ") + "."
		}
		if len(globals) > 0 {
			err.Hint += " The globals that can be set are " + strings.Join(globals, ", ") + "."
		}
		return err
	}
	return nil
}

// isPlain reports whether the inputs are complete without a survey.
func (b *binder) isPlain() bool {
	return !slices.ContainsFunc(b.values, func(v *Value) bool {
		random, isRandom := b.argument(v.Param).(Random)
		return v.object.root.fields != nil || v.object.root.holdsPointers() || isRandom && random.Len == 0
	})
}

func (b *binder) look() {
	b.survey.run(b.entry, b.unit.Globals)
	b.surveyed = true
	if b.survey.incomplete {
		b.eachInput(func(p *part) {
			p.written = true
			if b.survey.steps > maxSurveySteps && p.use < inBranches { // what was not reached may decide anything
				p.use, p.usedAt = p.use|inBranches, b.entry.Pos
			}
		})
	}
}

func (b *binder) eachInput(visit func(*part)) {
	for _, v := range b.inputs {
		b.survey.objects[v].root.eachInput(visit)
	}
}

// fill makes the values anew.
func (b *binder) fill() error {
	b.values = nil
	for _, v := range b.inputs {
		o := b.survey.objects[v]
		value := &Value{Param: v, Elem: o.root.t, Given: b.argument(v) != nil, Initialised: b.inits[v], object: o}
		if b.values = append(b.values, value); !v.Param {
			value.Role = Global
		}
	}
	// Scalars go first, because the extents of arrays are computed from them.
	inputs := b.values
	for _, arrays := range []bool{false, true} {
		for _, v := range inputs {
			if v.object.array != arrays {
				continue
			}
			fill := b.scalar
			if arrays {
				fill = b.array
			}
			if err := fill(v, b.argument(v.Param)); err != nil {
				return b.unit.Errorf(v.Param.Pos, "argument %s of %s: %v", v.Param.Name, b.entry.Name, err)
			}
		}
	}
	for _, v := range b.values {
		slices.SortFunc(v.Links, func(a, b Link) int { return int(a.Offset - b.Offset) })
	}
	return nil
}

func (b *binder) scalar(v *Value, arg any) error {
	switch {
	case v.Initialised:
		return nil
	case arg == nil && v.Role == Parameter && v.Elem.Kind != ir.StructKind && (!b.options.AnyFloat || !v.Elem.IsFloat()) && b.uses(v.Param):
		return fmt.Errorf(`no value; give one, as in loop.Args{%q: 64} or --arg %[1]s=64`, v.Param.Name)
	}
	if err := v.allocate(); err != nil {
		return err
	}
	return b.column(v, v.object.root, v.Elem, []int64{0}, []any{arg})
}

// uses reports whether the entry's body or the extent of an array mentions param.
func (b *binder) uses(param *ir.Var) bool {
	return ir.Uses(b.entry.Body, param) || slices.ContainsFunc(b.entry.Params, func(other *ir.Var) bool {
		return ir.Uses(&ir.Decl{Var: other}, param)
	})
}

func (b *binder) array(v *Value, arg any) error {
	if err := b.shape(v); err != nil || v.Initialised {
		return err
	}
	if v.Param.Reference && v.Extents[0] < 0 {
		if v.Extents[0] = 1; arg != nil && len(v.Extents) == 1 {
			arg = []any{arg}
		}
	}
	_, err := b.rows(v, []any{arg})
	return err
}

// shape sets the extents that an array's declaration states.
func (b *binder) shape(v *Value) error {
	extents, elem := v.Param.Type.Dims()
	v.Elem = elem
	bytes := float64(elem.Size())
	for _, extent := range extents {
		n := int64(-1)
		if extent != nil {
			var err error
			if n, err = b.values.Eval(extent); err != nil {
				return err
			}
			if n < 0 {
				return fmt.Errorf("its extent is %d", n)
			}
			bytes *= float64(max(n, 1))
		}
		v.Extents = append(v.Extents, n)
	}
	if bytes >= math.MaxInt64/2 {
		return fmt.Errorf("the extents %v do not fit in 64-bit addresses", v.Extents)
	}
	return nil
}
