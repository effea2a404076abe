package splice

import (
	"maps"
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly/plain"
)

// reach is the text that the meaning of a region rests on. It starts with the region's own words, and
// follows each name to whatever may declare or define it, in every branch of every #if: the
// compiler may take a branch that was not read. Names are not resolved, so it may find too much.
type reach struct {
	*file
	line   int // of the region
	names  map[string]concern
	macros map[string]bool // true for those that the region itself expands
	groups []*group
	// visited holds the sentences so far, by their first token.
	visited map[*token]concern
}

// concern says how much of a piece of text matters.
type concern int

const (
	ownMacros    concern = iota + 1 // only its macros and the conditionals around it
	declarations                    // and the declarations of its names
	bodies                          // and the functions that it calls
	inRegion
)

// sentence is the tokens of one declaration or statement, with the names that it may declare.
type sentence struct {
	*source
	tokens   []token
	declares []string
	hasBody  bool // it defines a function
}

func (f *file) reachOf(function *ir.Func, stmts []ir.Stmt, start, end int) *reach {
	r := &reach{file: f, line: lineOf(f.text, start), names: map[string]concern{}, macros: map[string]bool{}, visited: map[*token]concern{}}
	region := sentence{source: f.source, tokens: f.between(start, end)}
	for _, t := range region.tokens {
		if t.group != nil && t.group.first >= f.at(start) {
			r.addGroup(f.source, t.group, f.at(start))
		}
	}
	r.follow(texts(region.tokens), inRegion)
	changed := map[string]bool{}
	for v := range plain.Changed(ir.NewBlock(stmts...)) {
		changed[v.Name] = !ir.Contains(ir.NewBlock(stmts...), func(n ir.Node) bool { return isDeclOf(n, v) }) || changed[v.Name]
	}
	around := f.sentencesOf(function, start, end)
	own := f.ownNames(function)
	for more := true; more; {
		more = false
		for i, s := range around {
			if i == 0 || r.isSetIn(s) {
				more = r.visit(s, declarations, f.at(f.unit.Extents[function.Body].Start)) || more
			} else if slices.ContainsFunc(s.tokens, func(t token) bool { return changed[t.text] }) {
				r.visit(s, ownMacros, f.at(f.unit.Extents[function.Body].Start))
			}
		}
		for _, s := range f.items {
			needed := declarations
			if s.hasBody && !f.unit.CPlusPlus { // in C++ it may be constexpr
				needed = bodies
			}
			if slices.ContainsFunc(s.declares, func(name string) bool { return r.names[name] >= needed && !own[name] }) {
				more = r.visit(s, needed, 0) || more
			}
		}
	}
	return r
}

// ownNames returns the names that a function declares and does not also use for a global.
func (f *file) ownNames(function *ir.Func) map[string]bool {
	own, global := map[string]bool{function.Name: true}, map[string]bool{}
	for _, g := range ir.Reachable(function) {
		for n := range ir.All[ir.Node](g.Body) {
			if ref, ok := n.(*ir.Ref); ok && ref.Var.Space != ir.Private && !ref.Var.Param {
				global[ref.Var.Name] = true
			} else if ok && g == function {
				own[ref.Var.Name] = true
			}
		}
	}
	maps.DeleteFunc(own, func(name string, _ bool) bool { return global[name] })
	return own
}

func isDeclOf(n ir.Node, v *ir.Var) bool {
	decl, ok := n.(*ir.Decl)
	return ok && decl.Var == v
}

// isSetIn reports whether a statement may declare, assign or take the address of a name that is reached.
func (r *reach) isSetIn(s sentence) bool {
	code := texts(s.tokens)
	for i, word := range code {
		before, after := "", ""
		if i > 0 {
			before = code[i-1]
		}
		if i+1 < len(code) {
			after = code[i+1]
		}
		isType := name.MatchString(before) && before != "return" && before != "else" || before == "*" && i > 1 && name.MatchString(code[i-2]) && (after == "" || after == "," || after == ";")
		if r.names[word] >= declarations && (isType || before == "&" || slices.Contains([]string{"=", "+=", "-=", "*=", "++", "--"}, after) || slices.Contains(code, "enum") || slices.Contains(code, "typedef")) {
			return true
		}
	}
	return false
}

// visit adds what matters of a sentence, and reports whether that is new.
func (r *reach) visit(s sentence, d concern, from int) bool {
	if len(s.tokens) == 0 || r.visited[&s.tokens[0]] >= d {
		return false
	}
	r.visited[&s.tokens[0]] = d
	for _, t := range s.tokens {
		if t.isCode() {
			r.addGroup(s.source, t.group, from)
		}
	}
	r.follow(texts(s.tokens), d)
	return true
}

// addGroup adds a group and those around it, as far as they start at the token from or later.
func (r *reach) addGroup(s *source, g *group, from int) {
	for ; g != nil && g.first >= from; g = g.outer {
		if !slices.Contains(r.groups, g) && !s.isGuard(g) {
			r.groups = append(r.groups, g)
		}
	}
}

// follow adds some words, and what the macros among them expand to.
func (r *reach) follow(code []string, d concern) {
	for i := 0; i < len(code); i++ {
		word := code[i]
		if !name.MatchString(word) || slices.Contains(keywords, word) && len(r.definitions[word]) == 0 {
			continue
		}
		macro, defined := r.macroAt(word, r.line)
		isField, isNew := i > 0 && (code[i-1] == "." || code[i-1] == "->"), r.names[word] < d
		if !isField || defined || r.unit.CPlusPlus {
			r.names[word] = max(r.names[word], d)
		}
		if defined && macro.FunctionLike && (i+1 == len(code) || code[i+1] != "(") && d != inRegion || !defined && len(r.definitions[word]) == 0 {
			continue
		}
		_, seen := r.macros[word]
		if r.macros[word] = r.macros[word] || d == inRegion; defined && !macro.Builtin && (isNew || !seen) {
			r.follow(slices.DeleteFunc(slices.Clone(macro.Body), func(t string) bool { return slices.Contains(macro.Params, t) }), d)
		}
		if !macro.FunctionLike || macro.Builtin {
			continue
		}
		args, length := arguments(code[i+1:])
		for j, arg := range args {
			if j >= len(macro.Params) || slices.Contains(macro.Body, macro.Params[j]) || slices.Contains(macro.Body, "__VA_ARGS__") {
				r.follow(arg, d)
			}
		}
		i += length
	}
}

var keywords = words(`auto break case const continue default do double else enum extern float for if inline int long namespace register
	restrict return short signed sizeof static struct class switch template typedef typename union unsigned using void volatile while`)

// arguments splits the list in parentheses that tokens start with, and says how many tokens it takes.
func arguments(tokens []string) (args [][]string, length int) {
	depth, start := 0, 1
	for i, t := range tokens {
		if depth += nesting(t, "(", ")"); depth <= 0 && i == 0 {
			break
		}
		if depth == 0 || depth == 1 && t == "," {
			args, start = append(args, tokens[start:i]), i+1
		}
		if depth == 0 {
			return args, i + 1
		}
	}
	return nil, 0
}

func nesting(t, open, shut string) int { return map[string]int{open: 1, shut: -1}[t] }

// texts returns the code among some tokens.
func texts(tokens []token) []string {
	var code []string
	for _, t := range tokens {
		if t.isCode() {
			code = append(code, t.text)
		}
	}
	return code
}

// sentencesOf returns the head of a function, and then its statements outside a region.
func (f *file) sentencesOf(function *ir.Func, start, end int) []sentence {
	body := f.unit.Extents[function.Body]
	head, _ := lineAt(f.text, function.Line)
	sentences := []sentence{{source: f.source, tokens: f.between(min(head, body.Start), body.Start)}}
	for _, tokens := range [][]token{f.between(body.Start, start), f.between(end, body.End)} {
		for len(tokens) > 0 {
			length := 1 + slices.IndexFunc(tokens, func(t token) bool { return t.text == ";" || t.isDirective() })
			if length == 0 {
				length = len(tokens)
			}
			sentences, tokens = append(sentences, sentence{source: f.source, tokens: tokens[:length]}), tokens[length:]
		}
	}
	return sentences
}

// topLevel returns the declarations and definitions at the top of a file, and in its namespaces.
func topLevel(s *source) []sentence {
	var items []sentence
	var head []string // the code of the present item outside its braces
	start, depth, isEnum := 0, 0, false
	depthAt := map[*group]int{}
	for i, t := range s.tokens {
		if directive, _ := t.directive(); t.group != nil && t.group.first == i {
			depthAt[t.group] = depth
		} else if directive == "else" || directive == "elif" {
			depth = depthAt[t.group]
		}
		if !t.isCode() {
			continue
		}
		opensScope := t.text == "{" && depth == 0 && (slices.Contains(head, "namespace") || slices.Contains(head, `"C"`) && !slices.Contains(head, "("))
		if isEnum = isEnum || t.text == "enum" && !slices.Contains(head, "("); depth == 0 || isEnum {
			head = append(head, t.text)
		}
		depth = max(depth+nesting(t.text, "{", "}"), 0)
		endsFunction := t.text == "}" && depth == 0 && (len(head) == 1 || slices.Contains(head, ")") && !isEnum && !slices.Contains(head, "=") && head[0] != "typedef")
		if opensScope || endsFunction || depth == 0 && t.text == ";" {
			items = append(items, sentence{s, s.tokens[start : i+1], declaredBy(head), endsFunction && len(head) > 1})
			start, depth, isEnum, head = i+1, 0, false, nil
		}
	}
	return items
}

// declaredBy returns the names that the head of an item may declare. Those in parentheses are
// parameters, unless they follow (* or the item starts with a macro's call.
func declaredBy(head []string) []string {
	var names []string
	depth := 0
	for i, word := range head[:max(len(head)-1, 0)] {
		depth += nesting(word, "(", ")")
		outside := depth == 0 || i > 1 && head[i-2] == "(" && head[i-1] == "*" || head[1] == "(" && head[0] != "__attribute__"
		if outside && slices.Contains([]string{";", ",", "=", "[", "(", ")", "{", "}", ":", "__attribute__"}, head[i+1]) {
			names = append(names, word)
		}
	}
	return names
}
