package syntax

import (
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
)

var placedMessage = regexp.MustCompile(`^(.*?):(\d+):(\d+): (.*)`)

// plainWords puts the parser's names for things in everyday words.
var plainWords = strings.NewReplacer(
	"primary expression", "an expression", "asm expression", "an expression", "unary expression", "an expression",
	"postfix expression", "an expression", "cast expression", "an expression",
	"block item", "a statement", "external declaration", "a declaration", "direct declarator", "a name",
	"direct-declarator", "a name", "declarator or abstract declarator", "a name", "type qualifier", "a name",
	"struct declarator list", "a name", "EOF", "end of file",
)

// explain turns the first of the parser's errors into one at its place in the source as written.
func (p *parser) explain(err error) *diag.Error {
	first, _, _ := strings.Cut(err.Error(), "\n")
	match := placedMessage.FindStringSubmatch(first)
	if match == nil {
		return &diag.Error{Pos: ir.Pos{File: p.Unit.File}, Message: first}
	}
	line, _ := strconv.Atoi(match[2])
	col, _ := strconv.Atoi(match[3])
	pos, message := p.place(match[1], line, col), match[4]
	main := p.files[p.Unit.File]
	switch {
	case match[1] == trailerName:
		return p.Unit.Errorf(main.pos(len(strings.TrimRight(main.text, " \t\n"))), "unexpected end of file").
			WithHint("A closing brace, parenthesis or semicolon is missing.")
	case strings.HasPrefix(message, "include file not found"):
		return p.Unit.Errorf(pos, "%s", message).WithHint("Name its folder with -I.")
	case strings.HasPrefix(message, "macro expansion limit"):
		return p.Unit.Errorf(pos, "macros expand to too much: the limit is %d steps", maxExpansionWork)
	case pos.Line == 0:
		return &diag.Error{Pos: ir.Pos{File: flagsName}, Message: message}
	case strings.HasPrefix(message, "unexpected"):
		return p.explainSyntax(p.files[pos.File], pos, plainWords.Replace(message))
	default:
		return p.Unit.Errorf(pos, "%s", message)
	}
}

var keywords = strings.Fields(`auto break case char const continue default do double else enum extern float for goto if inline
	int long register restrict return short signed sizeof static struct switch typedef union unsigned void volatile while`)

// explainSyntax recognises the usual causes of a syntax error at pos.
func (p *parser) explainSyntax(f *file, pos ir.Pos, message string) *diag.Error {
	offset := f.offset(pos)
	i := sort.Search(len(f.tokens), func(i int) bool { return f.tokens[i].end() > offset })
	at, before := f.tokens.at(i), f.tokens.at(i-1)
	isName := func(t token) bool { return t.isWord() && !slices.Contains(keywords, t.text) }
	sameLine := f.pos(before.start).Line == pos.Line
	switch {
	case isName(before) && sameLine && (isName(at) || at.text == "*") && Types(p.Language)[before.text] == nil:
		if why := p.Skipped[before.text]; why != nil {
			return p.Unit.Errorf(f.pos(before.start), "the type %s could not be read", before.text).WithHint("%v", why)
		}
		return p.Unit.Errorf(f.pos(before.start), "unknown type name %s", before.text).
			WithHint("Declare it, or check the language and the -D and -I flags.")
	case strings.HasSuffix(message, "expected ';'") && !sameLine && before.text != "":
		return p.Unit.Errorf(f.pos(before.end()), "expected ';' after this")
	case p.Language >= ir.CUDA && at.text == "::":
		return p.Unit.Errorf(f.pos(before.start), "%s::%s is not supported", before.text, f.tokens.at(i+1).text).
			WithHint("Classes and C++ libraries are not read. Of cooperative groups, only a thread_block that is used for sync alone is.")
	case p.Language >= ir.CUDA:
		return p.Unit.Errorf(pos, "%s", message).WithHint("If this is valid C++: templates, classes and lambdas are not supported.")
	default:
		return p.Unit.Errorf(pos, "%s", message)
	}
}
