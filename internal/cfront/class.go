package cfront

import (
	"loopbook/internal/cfront/outline"
	"loopbook/internal/diag"
	"loopbook/internal/ir"
)

// A class is a struct, a class or a union. It is read in two steps, each when it is first needed: open
// finds its bases and the names of its members, and complete lays out its fields.
type class struct {
	t       qtype
	tag     string
	scope   *scope
	bundled bool
	attributes

	keyword, head int // the word struct, and the : or { after the name; 0 without a definition
	state         classState
	err           *diag.Error

	template *template
	args     []argument
	bound    []argument // the arguments of the specialization that it was made from

	bases    []*class
	inherits *class // the base whose constructors it has
	members  []*pending
	friends  *scope
	fields   []*field // with the bases first, once it is complete
	virtual  bool
	closure  bool
	captures []capture
	special

	tail       int64    // the bytes of padding at its end, with those that its last base lends
	emptyParts []*class // the empty classes within it that lie at its first byte
}

type classState uint8

const (
	unopened classState = iota
	opened
	completing
	completed
)

type field struct {
	qtype
	attributes
	name      string // "" for a base, or a struct or union without a name
	at        int
	index     int // in the tree's struct, or -1 for an empty base
	initAt    int // of its default initializer, or 0
	base      bool
	private   bool
	mutable   bool
	isBits    bool
	width     int64
	bitOffset int64
}

func (r *reader) newClass(tag, name string, outer *scope, union bool) *class {
	c := &class{tag: tag, t: opaque(classKind, name), scope: newScope(outer)}
	c.t.class, c.t.low.Name, c.t.low.Union = c, ir.Identifier(name), union
	if c.scope.class = c; name != "" && r.CPlusPlus {
		c.scope.prefix = name + "::"
	}
	r.classes[c.t.low] = c
	return c
}

func (s *scope) enclosingClass() *class {
	for ; s != nil; s = s.parent {
		if s.class != nil {
			return s.class
		}
	}
	return nil
}

func (r *reader) classSpecifier(friend bool) qtype {
	keyword := r.at
	var a attributes
	r.at++
	r.attributes(&a)
	tag := ""
	if r.CPlusPlus && (r.is("::") || r.At(r.at+1) == "::" || r.At(r.at+1) == "<") {
		n := r.name()
		if !n.isType() {
			r.failUnknown(n.start, n.text, "unknown type name %s")
		}
		return n.typedef
	} else if r.IsName(r.at) {
		tag = r.next()
	}
	if r.is("final") && r.CPlusPlus && (r.At(r.at+1) == "{" || r.At(r.at+1) == ":") {
		r.at++
	}
	defines := r.is("{") || r.is(":") && r.CPlusPlus
	if tag == "" && !defines {
		r.unexpected("a name")
	}
	c := r.taggedClass(tag, keyword, defines || r.is(";") && !friend)
	if !defines {
		return c.t
	}
	r.setDefinition(c, keyword, r.at, a)
	return c.t
}

// taggedClass returns the class that a tag names, which is a new one if need be.
func (r *reader) taggedClass(tag string, at int, declares bool) *class {
	home := r.tagHome()
	sym := home.symbols[outline.TagPrefix+tag]
	if !declares {
		if sym = r.lookup(outline.TagPrefix + tag); sym == nil && r.CPlusPlus {
			sym = r.lookupIf(tag, (*symbol).isType)
		}
		home = r.scope.enclosingNamespace()
	}
	if sym != nil && sym.err != nil {
		diag.Raise(sym.err)
	}
	if tag != "" && sym.isType() && sym.typedef.class != nil {
		return sym.typedef.class
	}
	name := ""
	if tag != "" {
		name = home.prefix + tag
	}
	c := r.newClass(tag, name, home, r.At(at) == "union")
	if tag != "" {
		home.define(outline.TagPrefix+tag, &symbol{at: min(at, r.visibleFrom(home)), typedef: c.t})
	}
	return c
}

// visibleFrom returns a token from which a tag of s is visible at the latest. One of a namespace may be
// mentioned before it is declared.
func (r *reader) visibleFrom(s *scope) int {
	if s.isNamespace {
		return 0
	}
	return r.at
}

// setDefinition notes where c's definition is, and moves past it.
func (r *reader) setDefinition(c *class, keyword, head int, a attributes) {
	if c.head != 0 && c.head != head {
		r.fail(keyword, "%s is already defined on line %d", c.tag, r.pos(c.keyword).Line)
	}
	body := r.classBody(head)
	r.at = r.After(body)
	r.attributes(&a)
	if c.head == head {
		return
	}
	c.keyword, c.head, c.attributes, c.bundled = keyword, head, a, r.bundled(keyword)
	if !r.CPlusPlus { // the types within belong to the scope around it
		r.open(c, keyword)
		for _, p := range c.members {
			if p.Body != 0 {
				r.force(p)
			}
		}
	}
}

func (r *reader) classBody(head int) int {
	for r.At(head) != "{" {
		if r.Closes(head) || r.At(head) == ";" {
			r.at = head
			r.unexpected("'{'")
		}
		if head = r.After(head); r.At(head) == "<" {
			head = r.AfterAngles(head)
		}
	}
	return head
}

func (r *reader) open(c *class, at int) {
	if c.state == unopened && c.err == nil {
		r.place(at)
		if c.template != nil && c.head == 0 {
			r.enterInstance(at)
			defer r.leaveInstance()
			r.specialize(c)
		} else if c.head == 0 {
			r.findDefinition(c)
		}
		if c.head == 0 {
			r.failUnknown(at, c.t.name, "%s is declared, but not defined")
		}
		if c.state == unopened {
			c.state = opened
			defer func() {
				if c.friends == nil && c.err == nil { // a limit ended it
					c.state, c.bases = unopened, nil
				}
			}()
			c.err = r.attempt(func() { r.elsewhere(c.head, c.scope.parent, func() { r.indexMembers(c) }) })
		}
	}
	if c.err != nil && c.friends == nil {
		diag.Raise(c.err)
	}
}

// findDefinition reads the definition of a class that was only mentioned so far.
func (r *reader) findDefinition(c *class) {
	home := c.scope.parent
	r.own(home, outline.TagPrefix+c.tag)
	if home.class == nil {
		return
	}
	for _, p := range r.outOfLine[home.class.tag+"::"+outline.TagPrefix+c.tag] {
		if s := r.scopeOfDefinition(p, home.class); s != nil && p.Body != 0 {
			c.scope.parent = s
			r.visit(p.Name+1, s, func() { r.setDefinition(c, p.Rest, r.at, attributes{}) })
		}
	}
}

func (r *reader) indexMembers(c *class) {
	if r.accept(":") {
		for more := true; more; more = r.accept(",") {
			r.eachExpansion(r.findBaseEnd(), func() { r.baseClass(c) })
		}
	}
	if c.tag != "" && r.CPlusPlus {
		c.scope.define(outline.TagPrefix+c.tag, &symbol{typedef: c.t, template: c.template})
	}
	friends, private := newScope(c.scope), r.At(c.keyword) == "class"
	for _, d := range r.Declarations(r.at+1, r.Partner(r.at), c.tag) {
		p := &pending{Declaration: d, scope: c.scope, private: private}
		if d.Kind == outline.Access {
			private = r.At(d.Start) != "public"
			continue
		}
		if d.Friend {
			if p.scope = friends; !d.Defines() {
				continue
			}
		}
		c.members, c.virtual = append(c.members, p), c.virtual || d.Params != 0 && r.Contains(d.Start, d.Params, "virtual")
		for _, name := range d.Names {
			p.scope.postpone(name, p)
		}
	}
	c.friends = friends
	for _, p := range c.members {
		if p.Unnamed {
			r.force(p)
		}
	}
}

func (r *reader) findBaseEnd() int {
	end := r.at
	for r.At(end) != "," && r.At(end) != "{" && !r.Closes(end) {
		if end = r.After(end); r.At(end) == "<" {
			end = r.AfterAngles(end)
		}
	}
	return end
}

func (r *reader) baseClass(c *class) {
	for r.accept("public") || r.accept("protected") || r.accept("private") || r.is("virtual") {
		if r.is("virtual") {
			r.fail(r.at, "virtual base classes are not supported")
		}
	}
	at := r.at
	var s specifiers
	if !r.typeSpecifier(&s) || s.class == nil {
		r.fail(at, "a base must be a class")
	}
	if r.open(s.class, at); s.class.derivesFrom(c) >= 0 {
		r.fail(at, "%s cannot be its own base", c.t)
	}
	c.bases = append(c.bases, s.class)
}

// derivesFrom returns how many steps below base c is, or -1.
func (c *class) derivesFrom(base *class) int {
	if c == base {
		return 0
	}
	for _, direct := range c.bases {
		if steps := direct.derivesFrom(base); steps >= 0 {
			return steps + 1
		}
	}
	return -1
}

// distance is derivesFrom for types, which may be of any kind.
func (r *reader) distance(derived, base qtype) int {
	if derived.class == nil || base.class == nil {
		return -1
	}
	if derived.class != base.class && r.CPlusPlus && derived.class.state == unopened {
		_ = r.attempt(func() { r.open(derived.class, r.at) }) // one that cannot be read has no bases
	}
	return derived.class.derivesFrom(base.class)
}

func (r *reader) complete(c *class, at int) {
	if c.state == completed && c.err == nil {
		return
	}
	r.open(c, at)
	if c.state == completing {
		r.fail(at, "%s is used within its own definition", c.t)
	}
	if c.state == opened {
		if c.template != nil {
			r.enterInstance(at)
			defer r.leaveInstance()
		}
		c.state = completing
		defer func() {
			if c.state == completing { // a limit ended it
				c.state = opened
			}
		}()
		c.err = r.attempt(func() { r.elsewhere(c.head, c.scope, func() { r.layOut(c) }) })
		if c.state = completed; c.err == nil {
			c.err = r.attempt(func() { r.checkAssertions(c) })
		}
	}
	if c.err != nil {
		diag.Raise(c.err)
	}
}

func (r *reader) checkAssertions(c *class) {
	for _, p := range c.members {
		if p.Kind == outline.Assertion {
			r.elsewhere(p.Rest, c.scope, r.staticAssertion)
		}
	}
}
