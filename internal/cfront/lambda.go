package cfront

import (
	"fmt"
	"slices"

	"loopbook/internal/cfront/lex"
	"loopbook/internal/cfront/outline"
	"loopbook/internal/ir"
)

// A lambda is an object of a class with a field for each capture and an operator(). The captures are found
// from the names in its body, since a generic lambda's body is only read when it is called.

type capture struct {
	name string
	from value
	t    qtype // a reference, unless it is copied
}

func (r *reader) lambda() value {
	at := r.at
	d, device := r.lambdaOutline(at)
	captures := r.captures(d)
	c := r.newClass("", fmt.Sprintf("%slambda_%d", r.functionPrefix(), r.pos(at).Line), r.scope, false)
	c.closure, c.head, c.keyword, c.state, c.friends = true, at, at, opened, newScope(c.scope)
	for i, captured := range captures {
		name := captured.name
		if name == "this" {
			name = "self"
		}
		c.fields = append(c.fields, &field{qtype: captured.t, name: ir.Identifier(name), at: at + i})
	}
	r.complete(c, at)
	whole := &ir.Compose{Typed: ir.Typed{Pos: r.pos(at), T: c.t.low}}
	for _, captured := range captures {
		whole.Parts = append(whole.Parts, r.capturedValue(captured, at))
	}
	c.captures = captures
	host := r.onGPU() && !device && r.body.scanning
	t := r.newTemplate(&pending{Declaration: d, scope: c.scope}, "operator()")
	t.kind, t.declare = functionTemplate, func() *function { return r.lambdaHead(c, d, host) }
	call := r.genericFunction(t)
	if call.host = host; len(t.params) == 0 {
		r.elsewhere(d.Rest, c.scope, func() { call = t.declare() })
		if host && r.mentionsLaunch(d.Body, d.End) {
			r.define(call)
		}
	}
	c.scope.define(t.name, &symbol{functions: []*function{call}})
	r.at = d.End
	return rvalue(whole, c.t)
}

func (r *reader) functionPrefix() string {
	if r.body.function == nil {
		return ""
	}
	return r.body.function.Name + "::"
}

func (r *reader) lambdaOutline(at int) (d *outline.Declaration, device bool) {
	d = &outline.Declaration{Start: at, Name: at}
	i := r.After(at)
	if r.At(i) == "<" {
		d.Heads, i = []int{i}, r.AfterAngles(i)
	}
	for d.Rest = i; r.At(i) != "{"; i = r.After(i) {
		if r.Closes(i) || r.At(i) == ";" {
			r.at = i
			r.unexpected("'{'")
		}
		if r.At(i) == "(" && d.Params == 0 && (i == d.Rest || r.At(i-1) == "__device__" || r.At(i-1) == "__host__") {
			d.Params = i
		}
		device = device || r.At(i) == "__device__"
	}
	d.Body, d.End = i, r.After(i)
	return d, device
}

func (r *reader) lambdaHead(c *class, d *outline.Declaration, host bool) *function {
	head := &declared{qtype: autoType, name: "operator()", at: d.Start, signature: &signature{scope: newScope(r.scope)}}
	r.body.scanning = host
	if r.at = d.Rest; d.Params != 0 {
		r.at = d.Params
		head.signature = r.parameters()
	}
	for r.at < d.Body {
		start := r.at
		if result := r.afterParameters(head.signature); result.ctype != nil {
			head.qtype = result
		}
		if r.attributes(&head.attributes); r.at == start {
			r.at++
		}
	}
	head.signature.object.isConst = r.findOutside(d.Rest, d.Body, "mutable") < 0
	head.qtype = functionOf(head.qtype, head.signature.types(), false)
	f := r.newFunction(&specifiers{}, head)
	f.class, f.home, f.definition, f.host, f.constexpr = c, c.scope, d, host, true
	return f
}

func (r *reader) captures(d *outline.Declaration) (all []capture) {
	mode := ""
	add := func(name string, from value, byReference bool) {
		t := from.t
		if byReference {
			t = referenceTo(t, false)
		}
		all = append(all, capture{name, from, t})
	}
	r.within("[", "]", func() {
		for more := !r.is("]"); more; more = r.accept(",") {
			at := r.at
			if next := r.At(at + 1); (r.is("&") || r.is("=")) && (next == "," || next == "]") {
				mode = r.next()
				continue
			}
			byReference := r.accept("&")
			switch {
			case r.accept("this"):
				add("this", r.this(at), false)
			case r.accept("*"):
				r.expect("this")
				add("this", r.self(at), false)
			case r.At(r.at+1) == "=":
				name := r.next()
				r.at++
				from := r.assignment()
				if !byReference {
					from.t = from.t.decayed()
				}
				add(name, from, byReference)
			case r.At(r.at+1) == "...":
				all = append(all, r.implicitCaptures(r.peek(), r.lookup(r.peek()), byReference, at)...)
				r.at += 2
			default:
				add(r.peek(), r.nameValue(r.name()), byReference)
			}
		}
	})
	seen, counters := map[string]bool{}, map[string]int{}
	for _, captured := range all {
		seen[captured.name] = true
	}
	for i := d.Rest; i < d.End; i++ {
		name, before := r.At(i), r.Token(i-1)
		if !r.IsName(i) && name != "this" || seen[name] || before.Text == "." || before.Text == "->" || before.Text == "::" {
			continue
		}
		if i < d.Body {
			seen[name] = d.Params != 0 && i < r.Partner(d.Params) && (r.At(i+1) == "," || r.At(i+1) == ")") && before.Text != "(" && before.Text != "="
			continue
		}
		if before.Kind == lex.Keyword && (outline.TypeWords[before.Text] || before.Text == "auto") && r.At(i-2) == "(" && r.At(i-3) == "for" {
			counters[name] = r.AfterStatement(i - 3)
		}
		if i < counters[name] { // taking the address of an outer counter would hide its loop from the analyses
			continue
		}
		sym := r.lookup(name)
		if sym != nil && (sym.fieldOf != nil || sym.functions != nil && sym.functions[0].isMember()) {
			name, sym = "this", r.lookup("this")
		}
		if sym == nil || seen[name] || sym.owner != r.body || sym.err != nil || sym.constant != nil && sym.t.isNumber() {
			continue
		}
		if mode != "" || sym.variable != nil && (sym.variable.Space != ir.Private || r.constants[sym.variable] != nil) {
			seen[name], all = true, append(all, r.implicitCaptures(name, sym, mode != "=", d.Start)...)
		}
	}
	return all
}

func (r *reader) implicitCaptures(name string, sym *symbol, byReference bool, at int) (all []capture) {
	if sym.isPack {
		for i, element := range sym.pack {
			all = append(all, r.implicitCaptures(fmt.Sprintf("%s %d", name, i), element, byReference, at)...)
		}
		return all
	}
	from := r.variableValue(sym, at)
	t := from.t
	lasting := sym.variable != nil && sym.variable.Space != ir.Private && !sym.variable.Param
	unchanging := t.isConst && t.isScalar() && sym.t.kind != referenceKind || sym.variable != nil && sym.variable.Param && sym.variable.Type.Kind == ir.ArrayKind
	if lasting || byReference && !unchanging && name != "this" {
		t = referenceTo(t, false)
	}
	return []capture{{name, from, t}}
}

func (r *reader) capturedValue(c capture, at int) ir.Expr {
	if c.t.kind != arrayKind {
		return r.converted(c.from, c.t, at)
	}
	const mostCopied = 1024
	if c.t.low.Len < 0 || c.t.low.Size() > mostCopied*c.t.innermost().low.Size() {
		r.failWithHint(at, "Capture it by reference.", "the array %s is too large to be captured by value", c.name)
	}
	whole := &ir.Compose{Typed: ir.Typed{Pos: r.pos(at), T: c.t.low}}
	for i := range c.t.low.Len {
		whole.Parts = append(whole.Parts, r.capturedValue(capture{c.name, r.subscript(c.from, rvalue(ir.NewInt(i), intType), at), c.t.element()}, at))
	}
	return whole
}

// declareCaptures makes the names of a lambda's captures stand for its fields.
func (r *reader) declareCaptures(f *function, this *ir.Var) {
	s := newScope(r.scope.parent)
	r.scope.parent = s
	object := resultValue(ir.NewRef(this), referenceTo(f.class.t.with(f.object), false))
	for i, c := range f.class.captures {
		alias := r.selected(object, f.class.fields[i], r.at)
		if c.name == "this" && c.t.kind == classKind {
			alias = r.addressValue(alias, r.at)
		}
		sym := &symbol{alias: &alias, owner: r.body}
		var name string
		var index int
		if _, err := fmt.Sscanf(c.name, "%s %d", &name, &index); err != nil {
			s.define(c.name, sym)
		} else if index == 0 {
			s.define(name, &symbol{isPack: true, pack: []*symbol{sym}, owner: r.body})
		} else {
			s.symbols[name].pack = append(slices.Clip(s.symbols[name].pack), sym)
		}
	}
}

// isPlainLambda reports whether t is a lambda without captures, which can stand for a function.
func isPlainLambda(t qtype) bool {
	return t.class != nil && t.class.closure && len(t.class.captures) == 0
}
