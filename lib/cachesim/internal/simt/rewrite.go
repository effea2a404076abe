package simt

import (
	"slices"

	"loopbook/internal/eval"
	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
	"loopbook/lib/machine"
)

type access struct {
	hint  Hint
	write bool
}

var spellings = map[machine.Vendor]map[access]string{
	machine.NVIDIA: {
		{Bypass, false}: "__ldcg", {EvictFirst, false}: "__ldcs", {Keep, false}: "__ldca",
		{Bypass, true}: "__stcg", {EvictFirst, true}: "__stcs",
	},
	machine.Huawei: {{Bypass, false}: "asc_ldcg", {Keep, false}: "asc_ldca", {Bypass, true}: "asc_stcg"},
	machine.AMD:    {{Bypass, false}: "__builtin_nontemporal_load", {Bypass, true}: nontemporalStore},
}

// nontemporalStore alone takes the value before the pointer.
const nontemporalStore = "__builtin_nontemporal_store"

// Builtin returns how a GPU's compiler spells a hint, or "" if it cannot or the GPU would ignore it.
func Builtin(gpu *machine.GPU, hint Hint, write bool) string {
	if hint == Keep && gpu.Memory.IgnoresKeep || hint == Bypass && write && gpu.Memory.IgnoresStoreBypass {
		return ""
	}
	return spellings[gpu.Vendor][access{hint, write}]
}

// Rewritable returns the sites of p that can be made through a builtin: loads of a number or a
// vector, and plain assignments of one whose value is not used. Those that are there to see other
// threads' writes are not among them.
func Rewritable(p *ir.Program, uses []Use) map[*eval.Site]bool {
	assigned, stored := map[ir.Expr]bool{}, map[ir.Expr]bool{}
	for n := range ir.All[ir.Node](ir.Reachable(p.Entry())...) {
		if assign, ok := n.(*ir.Assign); ok {
			assigned[assign.Target] = true
		} else if assign := ir.AssignmentIn(n); assign != nil && assign.Op == ir.NoOp {
			stored[assign.Target] = true
		}
	}
	sites := map[*eval.Site]bool{}
	for _, use := range uses {
		site := use.Site
		switch node := site.Node.(type) {
		case *ir.Call:
			sites[site] = site.Hint != "" && CacheOf(site) != builtin.Uncached
		case *ir.Index, *ir.Member:
			t := node.Type()
			sites[site] = (t.IsNumber() && t != ir.Bool || t.Kind == ir.VectorKind && t.Len != 3) &&
				!site.Volatile && (stored[node] || !assigned[node])
		}
	}
	return sites
}

// Rewrite returns p with some sites made through builtins, or plainly where the name is empty.
func Rewrite(p *ir.Program, builtins map[*eval.Site]string) *ir.Program {
	loads, stores := map[ir.Expr]string{}, map[ir.Expr]string{}
	for site, name := range builtins {
		if site.Write {
			stores[site.Node] = name
		} else {
			loads[site.Node] = name
		}
	}
	return ir.Rewriter{From: func(original, e ir.Expr) ir.Expr {
		if name, ok := loads[original]; ok {
			return loadThrough(name, e)
		}
		if assign, ok := original.(*ir.Assign); ok {
			original = assign.Target
		} else if _, ok := original.(*ir.Call); !ok {
			return e
		}
		if name, ok := stores[original]; ok {
			return storeThrough(name, e)
		}
		return e
	}}.OnProgram(p).Named(p.Name() + " (hinted)")
}

func loadThrough(name string, load ir.Expr) ir.Expr {
	if call, ok := load.(*ir.Call); ok {
		load = ir.Placed(Pointee(call), call.Pos)
	}
	if name == "" {
		return load
	}
	return &ir.Call{Typed: ir.Typed{Pos: load.Position(), T: load.Type()}, Name: name, Args: []ir.Expr{ir.AddressOf(load)}}
}

func storeThrough(name string, store ir.Expr) ir.Expr {
	var target, value ir.Expr
	switch store := store.(type) {
	case *ir.Assign:
		target, value = store.Target, store.Value
	case *ir.Call:
		target, value = ir.Placed(Pointee(store), store.Pos), store.Args[1-pointerArgument(store)]
	}
	if name == "" {
		return ir.Placed(ir.NewAssign(ir.NoOp, target, value), store.Position())
	}
	// The builtins are overloaded, so a conversion that assignment makes by itself must be written.
	call := &ir.Call{Typed: ir.Typed{Pos: store.Position(), T: ir.Void}, Name: name, Args: []ir.Expr{ir.AddressOf(target), ir.Explicit(value)}}
	if name == nontemporalStore {
		slices.Reverse(call.Args)
	}
	return call
}

func pointerArgument(call *ir.Call) int {
	if b := call.Builtin(); b != nil {
		return max(b.Pointer(), 0)
	}
	return 0
}

// Pointee returns the object that a hinted or atomic builtin reads or writes.
func Pointee(call *ir.Call) ir.Expr {
	pointer := call.Args[pointerArgument(call)]
	if cast, ok := pointer.(*ir.Cast); ok && cast.Implicit && cast.X.Type().Kind == ir.PointerKind {
		pointer = cast.X
	}
	if address, ok := pointer.(*ir.Address); ok {
		return address.X
	}
	if sum, ok := pointer.(*ir.Binary); ok && sum.Op == ir.Add {
		return ir.At(sum.X, sum.Y)
	}
	return ir.At(pointer, ir.NewInt(0))
}
