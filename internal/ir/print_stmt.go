package ir

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

func (p *Printer) stmt(s Stmt) {
	at := s.Position()
	switch s := s.(type) {
	case *Block:
		p.block(s)
	case *Decl:
		p.line(at, p.declaration(s, false)+";")
	case *Do:
		p.line(at, p.effect(s.X)+";")
	case *If:
		p.branch(s, "")
	case *Loop:
		p.loop(s)
	case *Switch:
		p.choice(s)
	case *Break:
		p.line(at, "break;")
	case *Continue:
		p.line(at, "continue;")
	case *Return:
		if s.Value == nil {
			p.line(at, "return;")
		} else {
			p.line(at, "return "+p.converted(s.Value, commaLevel)+";")
		}
	case *Label:
		p.line(at, p.label(s.Name)+":;")
	case *Goto:
		p.line(at, "goto "+p.label(s.Label)+";")
	case *Barrier:
		p.line(at, p.barriers[truth(s.Global)]+";")
	}
}

// block prints a block that stands as a statement, with braces only where it declares something.
func (p *Printer) block(b *Block) {
	if !b.Scop && slices.ContainsFunc(b.Stmts, isDecl) {
		p.line(b.Pos, "{")
		p.body(b)
		p.line(Pos{}, "}")
		return
	}
	if b.Scop {
		p.line(b.Pos, "#pragma scop")
	}
	for _, s := range b.Stmts {
		p.stmt(s)
	}
	if b.Scop {
		p.line(b.End, "#pragma endscop")
	}
}

func isDecl(s Stmt) bool {
	_, ok := s.(*Decl)
	return ok
}

// body prints b's statements one level deeper, in a scope of their own.
func (p *Printer) body(b *Block) {
	p.depth++
	p.openScope()
	if b.Scop {
		p.block(b)
	} else {
		for _, s := range b.Stmts {
			p.stmt(s)
		}
	}
	p.closeScope()
	p.depth--
}

// controlled prints the head of a loop or an if with its body.
func (p *Printer) controlled(at Pos, head string, b *Block) {
	if !needsBraces(b) {
		p.line(at, head)
		p.body(b)
		return
	}
	p.line(at, head+" {")
	p.body(b)
	p.line(Pos{}, "}")
}

func needsBraces(b *Block) bool {
	if len(b.Stmts) != 1 || b.Scop {
		return true
	}
	switch s := b.Stmts[0].(type) {
	case *Do, *Break, *Continue, *Return, *Goto:
		return false
	case *Loop:
		return s.BodyFirst || len(s.pragmas()) > 0 || !fitsHeader(s.Init) || needsBraces(s.Body)
	default:
		return true
	}
}

func (p *Printer) branch(s *If, lead string) {
	head := lead + "if (" + p.Expr(s.Cond) + ")"
	if s.Else == nil && lead == "" {
		p.controlled(s.Pos, head, s.Then)
		return
	}
	p.line(s.Pos, head+" {")
	p.body(s.Then)
	if s.Else != nil {
		if len(s.Else.Stmts) == 1 {
			if next, ok := s.Else.Stmts[0].(*If); ok {
				p.branch(next, "} else ")
				return
			}
		}
		p.line(Pos{}, "} else {")
		p.body(s.Else)
	}
	p.line(Pos{}, "}")
}

func (m Marks) pragmas() []string {
	var lines []string
	if m.Parallel || m.Vectorize {
		directive := "omp"
		if m.Parallel {
			directive += " parallel for"
		}
		if m.Vectorize {
			directive += " simd"
		}
		lines = append(lines, strings.TrimSpace(directive+" "+m.Clauses))
	}
	switch {
	case m.Unroll == FullUnroll:
		lines = append(lines, "unroll")
	case m.Unroll > 0:
		lines = append(lines, "unroll "+strconv.Itoa(m.Unroll))
	}
	return append(lines, m.Pragmas...)
}

// fitsHeader reports whether init can stand between the parentheses of a for.
func fitsHeader(init []Stmt) bool { return len(init) <= 1 }

func (p *Printer) loop(l *Loop) {
	if !fitsHeader(l.Init) {
		rest := *l
		rest.Init = nil
		p.block(NewBlock(append(slices.Clone(l.Init), &rest)...))
		return
	}
	for _, pragma := range l.pragmas() {
		if strings.HasPrefix(pragma, "unroll") && p.gccPragmas {
			if l.Unroll == FullUnroll || l.Parallel || l.Vectorize {
				continue // gcc wants a count, and no second pragma after OpenMP's
			}
			pragma = "GCC " + pragma
		}
		p.line(l.Pos, "#pragma "+pragma)
	}
	p.openScope()
	defer p.closeScope()
	switch {
	case l.BodyFirst:
		p.line(l.Pos, "do {")
		p.body(l.Body)
		p.line(l.Cond.Position(), "} while ("+p.Expr(l.Cond)+");")
	case len(l.Init) == 0 && l.Post == nil && l.Cond != nil:
		p.controlled(l.Pos, "while ("+p.Expr(l.Cond)+")", l.Body)
	default:
		p.controlled(l.Pos, p.forHeader(l), l.Body)
	}
}

func (p *Printer) forHeader(l *Loop) string {
	var init, cond, post string
	for _, s := range l.Init {
		switch s := s.(type) {
		case *Decl:
			init = p.declaration(s, false)
		case *Do:
			init = p.effect(s.X)
		}
	}
	if l.Cond != nil {
		cond = " " + p.Expr(l.Cond)
	}
	if l.Post != nil {
		post = " " + p.effect(l.Post)
	}
	return fmt.Sprintf("for (%s;%s;%s)", init, cond, post)
}

func (p *Printer) choice(s *Switch) {
	p.line(s.Pos, "switch ("+p.Expr(s.Tag)+") {")
	p.openScope()
	for _, c := range s.Cases {
		label := "default:"
		if !c.Default {
			label = "case " + p.converted(IntOf(s.Tag.Type(), c.Value), commaLevel) + ":"
		}
		if len(c.Body.Stmts) > 0 && isDecl(c.Body.Stmts[0]) || len(c.Body.Stmts) == 0 {
			label += ";" // a label needs a statement
		}
		p.line(c.Body.Pos, label)
		p.depth++
		for _, stmt := range c.Body.Stmts {
			p.stmt(stmt)
		}
		p.depth--
	}
	p.closeScope()
	p.line(Pos{}, "}")
}
