package cfront

import (
	"cmp"
	"slices"
	"strings"

	"loopbook/internal/cfront/lex"
	"loopbook/internal/ir"
)

// Pluto reads only what lies between #pragma scop and #pragma endscop, so its inputs often use names that
// nothing declares. A function with such a region gets them as a bare nest does, after its own parameters.

// A regionHost is a function with a region, and the names that it lacks.
type regionHost struct {
	*nest
	definition *pending
}

// withAssumedNames reads the file again if that saves the functions with regions. If not, it returns unit.
func (r *reader) withAssumedNames(unit *ir.Unit, text *lex.Output) *ir.Unit {
	var hosts []regionHost
	for _, p := range r.indexed {
		if !p.Defines() || len(p.Heads) > 0 || p.Owner != "" || p.Body != r.After(p.Params) || !slices.ContainsFunc(unit.Unread, func(f ir.Unread) bool {
			return f.HasRegion && f.Pos == r.pos(p.Name) && lacksName(f.Err)
		}) {
			continue
		}
		h := regionHost{&nest{reader: r}, p}
		if r.guarded(h.findNames) != nil {
			return unit
		}
		hosts = append(hosts, h)
	}
	if hosts == nil {
		return unit
	}
	first := r.readHosts(hosts, text)
	if first == nil {
		return unit
	}
	for _, h := range hosts {
		h.inferExtents(first.Func(r.nameOf(h.definition)))
	}
	return cmp.Or(r.readHosts(hosts, text), unit)
}

func lacksName(err error) bool {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return strings.HasSuffix(line, " is not declared")
}

func (h regionHost) findNames() {
	p, own := h.definition, map[string]bool{}
	for i := p.Params; i < p.End; i++ {
		if h.IsName(i) && (i < p.Body || h.own(p.scope, h.At(i)) != nil || h.own(h.global, h.At(i)) != nil) {
			own[h.At(i)] = true
		}
	}
	for _, tokens := range append(h.declareGiven(), [2]int{p.Body, p.End}) {
		h.survey(tokens[0], tokens[1], own)
	}
}

// readHosts returns the unit in which the functions have their names, or nil if one is still not read.
func (r *reader) readHosts(hosts []regionHost, text *lex.Output) *ir.Unit {
	whole, done := *text, 0
	whole.Tokens = nil
	var shown []string
	for _, h := range hosts {
		p := h.definition
		closing := r.Partner(p.Params)
		at := r.Tokens[closing]
		at.Stop = at.Start
		d, own := h.declarations(at), r.Tokens[p.Params+1:closing]
		if len(own) == 0 || len(own) == 1 && own[0].Text == "void" {
			own, d.params = nil, d.params[min(1, len(d.params)):]
		}
		whole.Tokens = slices.Concat(whole.Tokens, r.Tokens[done:p.Start], d.globals, r.Tokens[p.Start:p.Params+1], own, d.params, r.Tokens[closing:p.Body+1], d.locals)
		done, shown = p.Body+1, append(shown, d.shown...)
	}
	whole.Tokens = append(whole.Tokens, r.Tokens[done:r.end+1]...)
	unit, err := r.readAssuming(&whole, shown)
	if err != nil || slices.ContainsFunc(hosts, func(h regionHost) bool { return unit.Func(r.nameOf(h.definition)) == nil }) {
		return nil
	}
	return unit
}
