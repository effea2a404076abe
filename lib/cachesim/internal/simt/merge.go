package simt

import (
	"slices"

	"loopbook/internal/args"
	"loopbook/internal/cost"
	"loopbook/internal/cost/flow"
	"loopbook/internal/eval"
	"loopbook/internal/ir"
)

// mergeNeighbours finds the sites whose accesses a compiler makes in wide instructions, together with
// their neighbours. A site in an unrolled loop is one only if all its copies are.
func (s *simulation) mergeNeighbours(p *ir.Program, values args.Values) {
	target := cost.Target(s.Machine, s.kernel.Launch.Grid, s.kernel.Launch.Block)
	target.Unaligned = false // windows are found below by their alignment
	graph, err := flow.Lower(p, values, target)
	if err != nil {
		return // a recursion or a loop of gotos, whose accesses stay apart
	}
	type site struct {
		place ir.Expr
		write bool
	}
	widths := map[site]int64{}
	for _, a := range slices.Concat(graph.Accesses, graph.Merged) {
		key, width := site{a.Place, a.Writes()}, a.Size
		if a.Into != nil {
			width = a.Into.Size
		}
		if known, ok := widths[key]; !ok || width < known {
			widths[key] = width
		}
	}
	for _, each := range s.kernel.Sites() {
		s.sites[each.ID].width = widths[site{each.Node, each.Write}]
	}
}

// A window is a wide access that a warp has made, of which the source has yet to ask for some bytes.
type window struct {
	array   *eval.Array
	write   bool
	address uint64 // a digest of all the lanes'
	fences  int64
	asked   uint32 // a bit for each byte
}

// widen returns the wide request that a narrow one is part of, or nil if the warp has made that already.
func (w *warp) widen(r *eval.Request, width int64) *eval.Request {
	const mostOpen = 32
	wide, site := *r, *r.Site
	for lane := range r.Lanes.Lanes() {
		wide.Offsets[lane] &^= width - 1
	}
	wide.Site, wide.Size, site.Align = &site, width, width
	this := window{array: r.Array, write: r.Write, address: digest(&wide), fences: r.Fences}
	bytes := uint32(1<<r.Size-1) << (r.Offsets[r.Lanes.First()] & (width - 1))
	at := slices.IndexFunc(w.windows, func(open window) bool { open.asked = 0; return open == this })
	if at >= 0 && w.windows[at].asked&bytes == 0 {
		w.windows[at].asked |= bytes
		return nil
	}
	if at >= 0 { // the same bytes again, so this is the next iteration's
		w.windows = slices.Delete(w.windows, at, at+1)
	} else if len(w.windows) == mostOpen {
		w.windows = slices.Delete(w.windows, 0, 1)
	}
	this.asked = bytes
	w.windows = append(w.windows, this)
	return &wide
}
