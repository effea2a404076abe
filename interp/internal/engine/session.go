// Package engine compiles and runs Go cells. A cell means what Go means, or is refused with a message.
//
// Yaegi alone gets too much of Go wrong, so it is used only to execute a small subset. A cell passes through
//
//	source  which parses it, whatever the order of its imports, declarations and statements
//	check   which type-checks it against the session, and spells out its sugar
//	lower   which compiles it, by way of SSA form, to that subset
//	yaegi   which loads the result
//	hot     which takes the loops and the plain functions instead, and
//	rt      which runs both, and gives them panics, goroutines, interfaces and interrupts,
//
// while rtype makes its types real to compiled code.
package engine

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"sync"

	"loopbook/internal/notebook"
	"loopbook/interp/internal/bindings"
	"loopbook/interp/internal/check"
	"loopbook/interp/internal/lower"
	"loopbook/interp/internal/rt"
	"loopbook/interp/internal/source"
)

type (
	// An Error says why a cell failed, and where.
	Error = source.Error
	// A Place is a place in a cell.
	Place = source.Place
)

// A Session is the state that the cells of a notebook share. Its cells run one at a time.
type Session struct {
	report func(*Error)
	tier   lower.Tier // set by tests

	mu       sync.Mutex // not held while a cell runs
	scope    *check.Scope
	compiler *lower.Compiler
	machine  *rt.Machine
}

// New returns an empty session. It calls report, unless that is nil, when a goroutine fails while no cell is running,
// and with a note when a cell has run code that a redefinition has left behind.
func New(report func(*Error)) *Session {
	s := &Session{report: report}
	s.Reset()
	return s
}

// Reset forgets everything that cells have defined, and stops their goroutines.
func (s *Session) Reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.machine != nil {
		s.machine.Close()
	}
	s.scope, s.machine = check.NewScope(), rt.NewMachine(s.report)
	s.compiler = lower.NewCompiler(s.scope, s.machine)
	s.compiler.Tier = s.tier
}

// Run runs a cell, and returns the values of its last expression if they are to be shown. Errors are of type [*Error],
// and call the cell by the given name. Cancelling ctx interrupts the cell, and library calls get the values of ctx.
func (s *Session) Run(ctx context.Context, name, text string) ([]any, error) {
	return s.run(ctx, name, text, s.report)
}

func (s *Session) run(ctx context.Context, name, text string, report func(*Error)) ([]any, error) {
	run, err := s.compile(name, text, report)
	if err != nil {
		return nil, err
	}
	return run(ctx)
}

func (s *Session) compile(name, text string, report func(*Error)) (run func(context.Context) ([]any, error), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	cell, err := source.Parse(bindings.FileSet, name, text)
	declaresTypes := false
	defer func() {
		if !declaresTypes { // when a later cell adds a method, go/types looks for the file of its type
			cell.Release()
		}
	}()
	if err != nil {
		return nil, err
	}
	unit, err := s.scope.Check(cell)
	if err != nil {
		return nil, err
	}
	functions, err := s.compiler.Compile(unit)
	if err != nil {
		unit.Rollback()
		return nil, err
	}
	unit.Commit()
	declaresTypes = unit.DeclaresTypes()
	machine := s.machine
	return func(ctx context.Context) ([]any, error) {
		running := unit // ctx may outlive the cell, and must not keep its variables alive
		ctx = notebook.WithVariables(ctx, func() map[string]reflect.Value {
			s.mu.Lock()
			defer s.mu.Unlock()
			if running == nil {
				return nil
			}
			return running.Variables()
		})
		values, err := machine.Run(ctx, func() {
			for _, function := range functions {
				function.Value().Call(nil)
			}
		})
		s.mu.Lock()
		defer s.mu.Unlock()
		running = nil
		unit.CommitVariables()
		for _, note := range unit.StaleUses() {
			if report != nil {
				report(&Error{Kind: source.Note, Message: note})
			}
		}
		return values, err
	}, nil
}

// Guard calls f as a cell would, so that any code of the cells that f reaches, such as a String method, can be
// interrupted, and fails with an [*Error] instead of taking the kernel down. After an error, f may still be running.
func (s *Session) Guard(ctx context.Context, f func()) error {
	s.mu.Lock()
	machine := s.machine
	s.mu.Unlock()
	_, err := machine.Run(ctx, f)
	return err
}

// Bind defines a variable of type t, which must be compiled into the kernel, with the given value.
func (s *Session) Bind(name string, value any, t types.Type) error {
	if !token.IsIdentifier(name) || name == "_" {
		return fmt.Errorf("%q cannot be the name of a Go variable", name)
	}
	if value == nil {
		return errors.New("cannot bind nil")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	storage := s.scope.DefineVariable(name, t)
	if !storage.Pointer.IsValid() {
		storage.Pointer = reflect.New(reflect.TypeOf(value))
	}
	storage.Pointer.Elem().Set(reflect.ValueOf(value))
	return nil
}

// A Name is something that a cell has defined.
type Name struct {
	Name   string
	Object types.Object
}

// Names returns the variables, functions, types and constants of the session, sorted by name.
func (s *Session) Names() (names []Name) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, entry := range s.scope.Entries() {
		if entry.Object != nil {
			names = append(names, Name{name, entry.Object})
		}
	}
	return names
}

// Value returns the value of a variable or constant, or nil.
func (s *Session) Value(name string) any {
	if values, _ := s.run(context.Background(), name, name, nil); len(values) == 1 {
		return values[0]
	}
	return nil
}

// Imports returns the paths of the packages that cells have imported, by the names that they go by.
func (s *Session) Imports() map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	imports := map[string]string{}
	for name, entry := range s.scope.Entries() {
		if entry.Path != "" {
			imports[name] = entry.Path
		}
	}
	return imports
}

// An Analysis is what the type checker makes of a cell that may have errors.
// The scope around its package holds only those names of the session that the cell mentions.
type Analysis struct {
	Fset  *token.FileSet
	Pkg   *types.Package
	Info  *types.Info
	Files []*ast.File
	Pos   func(offset int) token.Pos // of a byte offset in the cell

	// IsTopLevel reports whether a variable is one that stays for later cells.
	IsTopLevel func(*types.Var) bool
}

// Analyze checks a cell without running it or changing the session. The analysis is valid until use returns, and use
// must not call the session.
func (s *Session) Analyze(text string, use func(*Analysis)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	cell, _ := source.Parse(bindings.FileSet, "", text) // what could be parsed is enough
	defer cell.Release()
	s.scope.Analyze(cell, func(unit *check.Unit) {
		use(&Analysis{Fset: bindings.FileSet, Pkg: unit.Pkg, Info: unit.Info, Files: unit.Files, Pos: cell.Pos, IsTopLevel: func(v *types.Var) bool {
			body, ok := unit.Info.Defs[cell.BodyName].(*types.Func)
			return v.Kind() == types.PackageVar || ok && v.Parent() == body.Scope()
		}})
	})
}

// Incomplete reports whether text needs more lines to be a cell.
func Incomplete(text string) bool { return source.Incomplete(text) }
