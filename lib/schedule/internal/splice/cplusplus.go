package splice

import (
	"slices"
	"strings"

	"loopbook/internal/ir"
	"loopbook/internal/offload"
)

// ForCPlusPlus returns the edits that let a C++ compiler read a C file. Arrays of variable length among
// the parameters of its functions and prototypes become plain pointers, a[static 4] becomes a[4], {0} becomes
// {}, and a void * converts as it does in C. Text that other edits replace is left alone.
func ForCPlusPlus(unit *ir.Unit, others []Edit) (edits []Edit) {
	f := open(unit)
	for _, item := range f.items {
		if item.source == f.source {
			edits = append(edits, f.plainParams(slices.DeleteFunc(slices.Clone(item.tokens), func(t token) bool { return !t.isCode() }))...)
		}
	}
	for i, t := range f.tokens {
		near := texts(f.tokens[max(i-3, 0):min(i+2, len(f.tokens))])
		qualifier := i > 0 && f.tokens[i-1].text == "[" && (t.text == "static" || t.text == "const")
		zero := len(near) > 0 && near[0] != "]" && slices.Equal(near[1:], []string{"=", "{", "0", "}"}) // the first field may be an enum
		if (qualifier || zero) &&
			!slices.ContainsFunc(slices.Concat(others, edits), func(e Edit) bool { return e.Start <= t.start && t.start < e.End }) {
			edits = append(edits, Edit{t.start, t.end(), ""})
		}
	}
	for _, function := range unit.Funcs {
		ir.Inspect(function.Body, func(n ir.Node) bool {
			if _, compares := n.(*ir.Binary); compares {
				return true
			}
			ir.EachChild(n, func(child ir.Node) {
				cast, ok := child.(*ir.Cast)
				if !ok || !offload.NeedsCast(cast) {
					return
				}
				at, written := unit.Extents[cast.X]
				if written && at.File == unit.File && f.text[at.Start:at.End] != "NULL" &&
					!slices.ContainsFunc(slices.Concat(others, edits), func(e Edit) bool { return e.Start <= at.Start && (at.Start < e.End || e.Start == at.Start) }) {
					edits = append(edits, Edit{at.Start, at.Start, offload.AnyPointer + "("}, Edit{at.End, at.End, ")"})
				}
			})
			return true
		})
	}
	return edits
}

// plainParams returns the edits for the tokens of a definition or a prototype.
func (f *file) plainParams(tokens []token) (edits []Edit) {
	function, params, end := f.parameterList(tokens)
	if function == nil || len(function.Params) != len(params) {
		for i, param := range params { // without a body, only the text tells
			if open := slices.IndexFunc(param, func(t token) bool { return t.text == "[" }); open >= 0 && slices.ContainsFunc(param[open:], func(t token) bool {
				return t.text == "*" && len(param) == open+3 || slices.ContainsFunc(params[:i], func(earlier []token) bool { return earlier[len(earlier)-1].text == t.text && name.MatchString(t.text) })
			}) && tokens[len(tokens)-1].text == ";" {
				edits = append(edits, Edit{param[0].start, param[len(param)-1].end(), "const void *"})
			}
		}
		return edits
	}
	plain, decls := offload.PlainParams(function, f.unit.TypeTexts)
	for i, param := range params {
		if plain[i] != function.Params[i] {
			edits = append(edits, Edit{param[0].start, param[len(param)-1].end(), "const void *" + plain[i].Name})
		}
	}
	if brace := slices.IndexFunc(tokens[end:], func(t token) bool { return t.text == "{" }); brace >= 0 && len(decls) > 0 {
		var text strings.Builder
		for _, decl := range decls {
			text.WriteString("\n  " + ir.Text(decl))
		}
		edits = append(edits, Edit{tokens[end+brace].start, tokens[end+brace].end(), "{" + text.String()})
	}
	return edits
}

// parameterList returns the last list in parentheses that follows a name in the head of a declaration,
// and the token after it. The function is that of the name, or nil if it has no body here.
func (f *file) parameterList(tokens []token) (function *ir.Func, params [][]token, end int) {
	depth, start, called := 0, 0, ""
	var list [][]token
	for i, t := range tokens {
		if depth == 0 && (t.text == "{" || t.text == "=") {
			break
		}
		if depth == 1 && (t.text == "," || t.text == ")") && start < i {
			list, start = append(list, tokens[start:i]), i+1
		}
		switch depth += nesting(t.text, "(", ")"); {
		case t.text == "(" && depth == 1 && i > 0:
			list, start, called = nil, i+1, tokens[i-1].text
		case t.text == ")" && depth == 0 && name.MatchString(called) && !strings.HasPrefix(called, "__") && function == nil:
			function, params, end = f.unit.Func(called), list, i+1
		}
	}
	return function, params, end
}
