package ir

import "slices"

// Rewriter copies a tree from the leaves up, replacing nodes on the way. Any field may be nil.
type Rewriter struct {
	// Expr receives each expression with its operands already rewritten, and returns it or one of
	// the same type.
	Expr func(Expr) Expr
	// Stmt does the same for statements. Returning nil removes one from its block.
	Stmt func(Stmt) Stmt
	// From is Expr for those who know nodes by identity: it also receives the node that was copied.
	From func(original, rewritten Expr) Expr
}

// Substitute returns the Rewriter that replaces variables by expressions. Where the replacement of
// a declared variable is itself a variable, the declaration follows.
func Substitute(values map[*Var]Expr) Rewriter {
	return Rewriter{
		Expr: func(e Expr) Expr {
			ref, ok := e.(*Ref)
			if !ok || values[ref.Var] == nil {
				return e
			}
			if ref.T.IsNumber() {
				return Convert(values[ref.Var], ref.T)
			}
			return Placed(values[ref.Var], ref.Pos)
		},
		Stmt: func(s Stmt) Stmt {
			if decl, ok := s.(*Decl); ok {
				if ref, ok := values[decl.Var].(*Ref); ok {
					return &Decl{decl.Pos, ref.Var, decl.Init}
				}
			}
			return s
		},
	}
}

// Placed returns a copy of the node e that stands at pos.
func Placed(e Expr, pos Pos) Expr {
	return rebuild(e, Typed{pos, e.Type()}, func(operand Expr) Expr { return operand })
}

// OnExpr returns e rewritten. Integer constants are folded again.
func (r Rewriter) OnExpr(e Expr) Expr {
	if e == nil {
		return nil
	}
	original := e
	e = folded(rebuild(e, typed(e, e.Type()), r.OnExpr))
	if cast, ok := e.(*Cast); ok {
		if constant := convertConstant(cast.X, cast.T); constant != nil {
			e = constant
		}
	}
	if r.From != nil {
		e = r.From(original, e)
	}
	if r.Expr != nil {
		return r.Expr(e)
	}
	return e
}

// rebuild returns a copy of the node e with another head and with operand applied to its operands.
func rebuild(e Expr, head Typed, operand func(Expr) Expr) Expr {
	each := func(list []Expr) []Expr {
		list = slices.Clone(list)
		for i := range list {
			list[i] = operand(list[i])
		}
		return list
	}
	switch e := e.(type) {
	case *Int:
		return &Int{head, e.Value}
	case *Float:
		return &Float{head, e.Value}
	case *String:
		return &String{head, e.Value}
	case *Ref:
		return &Ref{head, e.Var}
	case *Index:
		return &Index{head, operand(e.Base), operand(e.Index)}
	case *Member:
		return &Member{head, operand(e.X), e.Field}
	case *Swizzle:
		return &Swizzle{head, operand(e.X), e.Lanes}
	case *Address:
		return &Address{head, operand(e.X)}
	case *Unary:
		return &Unary{head, e.Op, operand(e.X)}
	case *Binary:
		return &Binary{head, e.Op, operand(e.X), operand(e.Y)}
	case *Select:
		return &Select{head, operand(e.Cond), operand(e.Then), operand(e.Else)}
	case *Cast:
		return &Cast{head, operand(e.X), e.Implicit}
	case *Assign:
		return &Assign{Typed: head, Op: e.Op, Value: operand(e.Value), Target: operand(e.Target), Postfix: e.Postfix}
	case *Call:
		return &Call{head, e.Name, e.Func, each(e.Args), e.Opaque}
	case *Compose:
		return &Compose{head, each(e.Parts)}
	case *Launch:
		return &Launch{head, e.Query, e.Dim}
	default:
		return e
	}
}

// OnBlock returns b with its statements rewritten.
func (r Rewriter) OnBlock(b *Block) *Block {
	if b == nil {
		return nil
	}
	rewritten := *b
	rewritten.Stmts = r.onList(b.Stmts)
	return &rewritten
}

func (r Rewriter) onList(stmts []Stmt) []Stmt {
	var list []Stmt
	for _, s := range stmts {
		if s = r.OnStmt(s); s != nil {
			list = append(list, s)
		}
	}
	return list
}

// OnStmt returns s rewritten. The extents in the types of declared variables are left as they are.
func (r Rewriter) OnStmt(s Stmt) Stmt {
	switch old := s.(type) {
	case *Block:
		s = r.OnBlock(old)
	case *Decl:
		s = &Decl{old.Pos, old.Var, r.OnExpr(old.Init)}
	case *Do:
		s = &Do{old.Pos, r.OnExpr(old.X)}
	case *If:
		s = &If{old.Pos, r.OnExpr(old.Cond), r.OnBlock(old.Then), r.OnBlock(old.Else)}
	case *Loop:
		loop := *old
		loop.Init, loop.Cond, loop.Body, loop.Post = r.onList(old.Init), r.OnExpr(old.Cond), r.OnBlock(old.Body), r.OnExpr(old.Post)
		s = &loop
	case *Switch:
		choice := &Switch{old.Pos, r.OnExpr(old.Tag), slices.Clone(old.Cases)}
		for i, c := range choice.Cases {
			choice.Cases[i].Body = r.OnBlock(c.Body)
		}
		s = choice
	case *Return:
		s = &Return{old.Pos, r.OnExpr(old.Value)}
	}
	if r.Stmt != nil {
		return r.Stmt(s)
	}
	return s
}

// WithBlocks returns s with change applied to each block that is directly in it, or to s if it is one.
func WithBlocks(s Stmt, change func(*Block) *Block) Stmt {
	switch s := s.(type) {
	case *Block:
		return change(s)
	case *Loop:
		loop := *s
		loop.Body = change(s.Body)
		return &loop
	case *If:
		branch := *s
		if branch.Then = change(s.Then); s.Else != nil {
			branch.Else = change(s.Else)
		}
		return &branch
	case *Switch:
		choice := &Switch{s.Pos, s.Tag, slices.Clone(s.Cases)}
		for i, c := range s.Cases {
			choice.Cases[i].Body = change(c.Body)
		}
		return choice
	}
	return s
}

// Replaced returns a block with others in place of some statements at any depth. Expressions are
// not copied, so they keep their identity.
func Replaced(block *Block, replacements map[Stmt][]Stmt) *Block {
	copied := *block
	copied.Stmts = nil
	for _, s := range block.Stmts {
		stmts, replaced := replacements[s]
		if !replaced {
			stmts = []Stmt{WithBlocks(s, func(inner *Block) *Block { return Replaced(inner, replacements) })}
		}
		copied.Stmts = append(copied.Stmts, stmts...)
	}
	return &copied
}

// OnProgram returns p with every function that it reaches rewritten.
func (r Rewriter) OnProgram(p *Program) *Program {
	unit, copies, own := *p.Unit(), map[*Func]*Func{}, r.From
	unit.Funcs = slices.Clone(unit.Funcs)
	for _, f := range Reachable(p.Entry()) {
		if copies[f] = new(*f); slices.Contains(unit.Funcs, f) {
			unit.Funcs[slices.Index(unit.Funcs, f)] = copies[f]
		}
	}
	r.From = func(original, e Expr) Expr {
		if call, ok := e.(*Call); ok {
			call.Func = copies[call.Func]
		}
		if own != nil {
			return own(original, e)
		}
		return e
	}
	for f, copied := range copies {
		copied.Body = r.OnBlock(f.Body)
	}
	return NewProgram(&unit, copies[p.Entry()]).Named(p.Name())
}
