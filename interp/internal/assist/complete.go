package assist

import (
	"cmp"
	"context"
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"loopbook/internal/cell"
	"loopbook/internal/lists"
	"loopbook/interp/internal/bindings"
	"loopbook/interp/internal/engine"
)

// hole stands in for the word being typed, which may be empty or spell a keyword.
const hole = "wordʹ"

// importOpening matches code that ends where the path of an import would begin.
var importOpening = regexp.MustCompile(`\bimport\s*(\([^)]*|[\w.]*\s*)$`)

// Complete lists what could be typed at the cursor: a member after a dot, an import path, a loop or a file in a
// string, and otherwise any name in scope.
func Complete(ctx context.Context, session *engine.Session, code string, cursor int) cell.Completions {
	before := scanPrefix(code[:cursor])
	if before.inString >= 0 {
		typed := code[before.inString+1 : cursor]
		if importOpening.MatchString(code[:before.inString]) {
			return choose(importPaths(), typed, cursor)
		}
		if n := len(before.open); n > 0 && wantsLoop(session, code[:before.inString], before.open[n-1]) {
			return choose(loopsIn(ctx, session, code[:before.inString]), typed, cursor)
		}
		return CompleteFile(typed, cursor)
	}
	start, end := wordAt(code, cursor)
	var candidates []cell.Match
	if mended := code[:start] + hole + code[end:]; before.inComment {
		candidates = nil
	} else if strings.HasSuffix(strings.TrimRight(code[:start], " \t\r\n"), ".") && !strings.HasSuffix(code[:start], "...") {
		candidates = selectable(session, mended, start)
	} else {
		candidates = append(inScope(session, mended, start), globals(session)...)
	}
	return choose(candidates, code[start:cursor], cursor)
}

// choose keeps the candidates that go on from what was typed, in its case if there are any and else in
// any case. Of two with one name, the earlier hides the later.
func choose(candidates []cell.Match, typed string, cursor int) cell.Completions {
	var exact, loose []cell.Match
	for _, candidate := range candidates {
		if strings.HasPrefix(candidate.Text, typed) {
			exact = append(exact, candidate)
		} else if strings.HasPrefix(strings.ToLower(candidate.Text), strings.ToLower(typed)) {
			loose = append(loose, candidate)
		}
	}
	if exact == nil {
		exact = loose
	}
	slices.SortStableFunc(exact, func(a, b cell.Match) int { return cmp.Compare(a.Text, b.Text) })
	exact = slices.CompactFunc(exact, func(a, b cell.Match) bool { return a.Text == b.Text })
	return cell.Completions{Start: cursor - len(typed), End: cursor, Matches: exact}
}

func matches(objects []types.Object) []cell.Match {
	var found []cell.Match
	for _, obj := range objects {
		if visible(obj) && obj.Name() != hole && token.IsIdentifier(obj.Name()) {
			found = append(found, cell.Match{Text: obj.Name(), Type: Kind(obj), Signature: TypeOf(obj)})
		}
	}
	return found
}

// selectable returns what may follow the dot before the hole at start.
func selectable(session *engine.Session, code string, start int) (found []cell.Match) {
	examine(session, code, start, start+len(hole), func(at site) bool {
		selector, ok := at.parent.(*ast.SelectorExpr)
		if !ok {
			return false
		}
		name, _ := selector.X.(*ast.Ident)
		if imported, ok := at.Info.Uses[name].(*types.PkgName); ok {
			found = matches(exports(imported.Imported()))
		} else if t := at.Info.TypeOf(selector.X); t != nil {
			found = matches(append(members(t), at.hiddenBy(name)...))
		}
		return found != nil
	})
	return found
}

// hiddenBy returns the members of the package that a top-level variable hides, as after machine := machine.Host().
// Cells can still select them.
func (at site) hiddenBy(name *ast.Ident) []types.Object {
	variable, ok := at.Info.Uses[name].(*types.Var)
	if !ok || !at.IsTopLevel(variable) {
		return nil
	}
	path, _ := bindings.ByName(name.Name)
	if hidden, ok := packageName(path).(*types.PkgName); ok {
		return exports(hidden.Imported())
	}
	return nil
}

// inScope returns the names that the cell itself declares around the hole at start, innermost first.
func inScope(session *engine.Session, code string, start int) (found []cell.Match) {
	examine(session, code, start, start+len(hole), func(at site) bool {
		found = matches(slices.Concat(at.fieldKeys(), at.locals(), objectsOf(at.Pkg.Scope())))
		return true
	})
	return found
}

// fieldKeys returns the fields of the struct literal in which the site is, or could become, a key.
func (at site) fieldKeys() []types.Object {
	var keys []types.Object
	for expr, checked := range at.Info.Types {
		literal, ok := expr.(*ast.CompositeLit)
		if !ok || structOf(checked.Type) == nil || !slices.ContainsFunc(literal.Elts, func(element ast.Expr) bool { return element.Pos() == at.ident.Pos() }) {
			continue
		}
		for field := range structOf(checked.Type).Fields() {
			keys = append(keys, field)
		}
	}
	return keys
}

func (at site) locals() []types.Object {
	var declared []types.Object
	for _, scope := range at.Info.Scopes {
		for _, obj := range objectsOf(scope) {
			if _, found := scope.LookupParent(obj.Name(), at.ident.Pos()); found == obj && scope.Contains(at.ident.Pos()) {
				declared = append(declared, obj)
			}
		}
	}
	slices.SortFunc(declared, func(a, b types.Object) int { return cmp.Compare(b.Pos(), a.Pos()) })
	return declared
}

func objectsOf(scope *types.Scope) []types.Object {
	return lists.Map(scope.Names(), scope.Lookup)
}

// globals returns the names that any cell may use.
func globals(session *engine.Session) []cell.Match {
	objects := lists.Map(session.Names(), func(name engine.Name) types.Object { return name.Object })
	found := matches(append(objects, objectsOf(types.Universe)...))
	for name, path := range session.Imports() {
		found = append(found, cell.Match{Text: name, Type: "module", Signature: path})
	}
	for _, path := range bindings.Paths() {
		if chosen, _ := bindings.ByName(bindings.Name(path)); chosen == path {
			found = append(found, cell.Match{Text: bindings.Name(path), Type: "module", Signature: path})
		}
	}
	for keyword := token.BREAK; keyword.IsKeyword(); keyword++ {
		found = append(found, cell.Match{Text: keyword.String(), Type: "keyword"})
	}
	return found
}

func importPaths() []cell.Match {
	return lists.Map(bindings.Paths(), func(path string) cell.Match { return cell.Match{Text: path, Type: "module"} })
}

// CompleteFile lists the files whose paths go on from what was typed before the cursor.
func CompleteFile(typed string, cursor int) cell.Completions {
	dir, base := filepath.Split(typed)
	entries, _ := os.ReadDir(cmp.Or(dir, ".")) // most strings are not paths
	var found []cell.Match
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() {
			name += "/"
		}
		if base != "" || !strings.HasPrefix(name, ".") {
			found = append(found, cell.Match{Text: name, Type: "path"})
		}
	}
	return choose(found, base, cursor)
}
