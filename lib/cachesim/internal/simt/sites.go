package simt

import (
	"loopbook/internal/eval"
	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
)

// A Hint tells L1 how to treat the lines of an access.
type Hint uint8

// The hints.
const (
	NoHint     Hint = iota
	Bypass          // go to L2, and drop any copy in L1
	EvictFirst      // be the first of the set to go
	Keep            // be the last
	LastUse         // use a copy in L1, but take no line
)

var hints = map[builtin.Cache]Hint{
	builtin.Bypass: Bypass, builtin.Uncached: Bypass, builtin.NonTemporal: Bypass,
	builtin.Stream: EvictFirst, builtin.Keep: Keep, builtin.LastUse: LastUse,
}

// CacheOf returns what the builtin that a site is made through asks of the caches.
func CacheOf(site *eval.Site) builtin.Cache {
	if b := builtin.Named(site.Hint); b != nil {
		return b.Cache
	}
	return builtin.Plain
}

// siteFacts are what a compiler would make of a site.
type siteFacts struct {
	hint Hint
	// width is the bytes of the instruction that makes its accesses, or 0 if that is not known.
	width int64
	// unrolled says that the site is in an innermost loop with a constant stride, where loads are
	// issued some iterations ahead of their use.
	unrolled bool
	// divides says that its address takes a division, which a warp waits for.
	divides bool
	// twin numbers the plain accesses that are spelt alike. A compiler leaves out a load whose twin
	// has just had the same address. It is 0 where that cannot happen.
	twin int
	// invariant says that it or a twin has one address in all iterations of the innermost loop
	// around it. Such a site is its own twin.
	invariant bool
}

func studySites(p *ir.Program, sites []*eval.Site) []siteFacts {
	innermost, inEntry := map[ir.Node]*ir.Loop{}, map[ir.Node]bool{}
	for _, f := range ir.Reachable(p.Entry()) {
		for n := range ir.All[ir.Node](f.Body) {
			inEntry[n] = f == p.Entry()
			if loop, ok := n.(*ir.Loop); ok {
				ir.Inspect(loop, func(n ir.Node) bool { innermost[n] = loop; return true })
			}
		}
	}
	facts, unrolled := make([]siteFacts, len(sites)), map[*ir.Loop]bool{}
	firstSpelt := map[string]int{}
	for i, site := range sites {
		loop := innermost[site.Node]
		if _, known := unrolled[loop]; !known {
			unrolled[loop] = loop != nil && isUnrolled(loop)
		}
		facts[i].hint, facts[i].unrolled = hints[CacheOf(site)], unrolled[loop]
		facts[i].divides = ir.Contains(site.Node, func(binary *ir.Binary) bool { return binary.Op == ir.Div || binary.Op == ir.Rem })
		if site.Volatile && !site.Write {
			facts[i].hint = Bypass
		}
		_, isCall := site.Node.(*ir.Call)
		if site.Volatile || isCall && CacheOf(site) != builtin.ReadOnly {
			continue
		}
		invariant := inEntry[site.Node] && loop != nil && isInvariant(site.Node, loop)
		text := ir.Text(site.Node)
		if first, ok := firstSpelt[text]; ok {
			facts[first].twin, facts[i].twin = first+1, first+1
		} else if firstSpelt[text] = i; invariant {
			facts[i].twin = i + 1
		}
		if invariant {
			facts[firstSpelt[text]].invariant = true
		}
	}
	for i, fact := range facts {
		facts[i].invariant = fact.twin != 0 && facts[fact.twin-1].invariant
	}
	return facts
}

func isInvariant(place ir.Expr, loop *ir.Loop) bool {
	return !ir.Contains(place, func(n ir.Node) bool {
		switch n := n.(type) {
		case *ir.Ref:
			return ir.Modifies(loop, n.Var) || ir.Declares(loop.Body, n.Var)
		case *ir.Call:
			return n.Func != nil
		}
		return false
	})
}

func isUnrolled(loop *ir.Loop) bool {
	counter, counted := loop.Counter()
	return counted && counter.Stride != 0 && loop.Unroll != 1 && !ir.Has[*ir.Loop](loop.Body)
}
