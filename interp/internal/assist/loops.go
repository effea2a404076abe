package assist

import (
	"context"
	"go/scanner"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"time"

	"loopbook/internal/cell"
	"loopbook/interp/internal/engine"
	"loopbook/lib/loop"
	"loopbook/lib/schedule"
)

// loopParameters are the names that the scheduling steps give to the parameters which name loops.
var loopParameters = []string{"loop", "loops", "a", "b", "by", "time", "space", "row", "lane", "depth"}

// loopPatience is how long a completion may spend on finding loops.
const loopPatience = 2 * time.Second

// words returns the tokens of some code, and the identifiers among them.
func words(code string) (kinds []token.Token, names []string) {
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile("", -1, len(code)), []byte(code), nil, 0)
	for _, kind, text := tokens.Scan(); kind != token.EOF; _, kind, text = tokens.Scan() {
		if kinds = append(kinds, kind); kind == token.IDENT {
			names = append(names, text)
		}
	}
	return kinds, names
}

// wantsLoop reports whether code ends where a scheduling step takes the name of a loop. The innermost bracket that is
// still open is at the given offset.
func wantsLoop(session *engine.Session, code string, open int) bool {
	start, end := wordAt(code, open)
	if code[open] != '(' || start == end {
		return false
	}
	step, ok := objectAt(session, code, start, end).(*types.Func)
	if !ok || step.Pkg() == nil || !strings.HasPrefix(step.Pkg().Path(), "loopbook/lib/schedule") {
		return false
	}
	kinds, _ := words(code[open+1:])
	argument, depth := 0, 0
	for _, kind := range kinds {
		switch {
		case kind == token.LPAREN || kind == token.LBRACK || kind == token.LBRACE:
			depth++
		case kind == token.RPAREN || kind == token.RBRACK || kind == token.RBRACE:
			depth--
		case kind == token.COMMA && depth == 0:
			argument++
		}
	}
	params := step.Signature().Params()
	return params.Len() > 0 && slices.Contains(loopParameters, params.At(min(argument, params.Len()-1)).Name())
}

// loopsIn returns the loops of the program that code mentions last or, if it mentions none, of all the notebook's.
func loopsIn(ctx context.Context, session *engine.Session, code string) (found []cell.Match) {
	var programs []string
	for _, name := range session.Names() {
		if _, isVariable := name.Object.(*types.Var); isVariable && TypeOf(name.Object) == "*loop.Program" {
			programs = append(programs, name.Name)
		}
	}
	_, mentioned := words(code)
	for _, name := range slices.Backward(mentioned) {
		if slices.Contains(programs, name) {
			programs = []string{name}
			break
		}
	}
	ctx, cancel := context.WithTimeout(ctx, loopPatience)
	defer cancel()
	for _, name := range programs {
		if program, _ := session.Value(name).(*loop.Program); program != nil && ctx.Err() == nil {
			analysis, err := schedule.Dependences(ctx, program)
			for i := 0; err == nil && i < len(analysis.Loops); i++ { // a program that cannot be scheduled has none
				found = append(found, cell.Match{Text: analysis.Loops[i].Name, Type: "variable", Signature: "loop of " + name})
			}
		}
	}
	return found
}
