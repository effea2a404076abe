package cfront

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"loopbook/internal/cfront/lex"
	"loopbook/internal/cfront/outline"
	"loopbook/internal/diag"
	"loopbook/internal/ir"
)

type reader struct {
	*outline.Text
	cursor
	ctx     context.Context
	source  Source
	unit    *ir.Unit
	missing []string // headers
	// The user's tokens are those from first up to end.
	first, end int
	indexErr   *diag.Error

	// The bundled declarations are in library, which encloses global, so that the user's hide them.
	library, global *scope
	indexed         []*pending            // the user's declarations at the scope of a namespace
	outOfLine       map[string][]*pending // the definitions of members, by Class::name

	functions     []*function // those whose bodies were wanted
	globals       map[*ir.Var]*ir.Decl
	globalOrder   map[*ir.Var]int     // the token that declares each
	constants     map[*ir.Var]ir.Expr // the values that constant expressions may use
	byTree        map[*ir.Func]*function
	classes       map[*ir.Type]*class
	arguments     map[argumentsKey]parsedArguments
	temporaries   map[*ir.Var]bool
	assignedAt    map[*ir.Var]ir.Pos // the latest assignment that was read
	constructions map[ir.Expr]construction
	nameCounts    map[string]int
	pointers
	launches

	plainOpenMP      bool // the file has no directive that a parallel loop may depend on
	threadPrivate    map[string]bool
	depth, instances int
	exhausted        *diag.Error // the limit that is ending the work under way
	templateDepth    int
}

// A cursor is where the reader stands. It moves about, since declarations are read when they are needed
// and a template is read once for each instance.
type cursor struct {
	at    int
	scope *scope
	body  *body
	// site is the last token of the user's that was passed. Bundled code is placed there.
	site int

	inAngles    bool // > ends the expression
	unevaluated bool // in sizeof or decltype
	deducing    bool // template parameters stand for themselves
	conditional bool // the expression may run any number of times for one run of its statement
}

// visit runs read at another token, and comes back.
func (r *reader) visit(at int, s *scope, read func()) {
	r.place(r.at)
	outer := r.cursor
	defer func() { r.cursor = outer }()
	r.at, r.scope, r.inAngles = at, s, false
	read()
}

// elsewhere is visit for what does not belong to the function that is being read.
func (r *reader) elsewhere(at int, s *scope, read func()) {
	r.descend()
	defer r.ascend()
	r.visit(at, s, func() {
		r.cursor = cursor{at: at, scope: s, body: &body{}, site: r.site}
		read()
	})
}

func (r *reader) peek() string        { return r.At(r.at) }
func (r *reader) is(text string) bool { return r.At(r.at) == text }

func (r *reader) next() string {
	text := r.peek()
	if !r.IsEnd(r.at) {
		r.at++
	}
	return text
}

func (r *reader) accept(text string) bool {
	if !r.is(text) {
		return false
	}
	r.at++
	return true
}

func (r *reader) expect(text string) {
	if r.accept(text) {
		return
	}
	if before := r.Token(r.at - 1); text == ";" && !r.IsEnd(r.at) && !before.File.Bundled && before.Pos().Line != r.Token(r.at).Pos().Line {
		pos := before.File.Pos(int(before.Stop))
		diag.Raise(&diag.Error{Pos: pos, Message: "expected ';' after this", Source: before.File.Line(pos.Line)})
	}
	r.unexpected("'" + text + "'")
}

func (r *reader) unexpected(wanted string) {
	if r.IsEnd(r.at) {
		diag.Raise(r.errorAt(r.at, "unexpected end of file").WithHint("A closing brace, parenthesis or semicolon is missing."))
	}
	r.failWithHint(r.at, r.languageOf(r.peek()), "unexpected '%s', expected %s", r.peek(), wanted)
}

// within reads what stands between the bracket at the cursor and its partner.
func (r *reader) within(open, closer string, read func()) {
	r.expect(open)
	inAngles := r.inAngles
	r.inAngles = false
	read()
	r.inAngles = inAngles
	r.expect(closer)
}

// place returns the token at which token i is reported.
func (r *reader) place(i int) *lex.Token {
	if !r.Token(i).File.Bundled {
		r.site = i
	}
	return r.Token(r.site)
}

func (r *reader) pos(i int) ir.Pos { return r.place(i).Pos() }

func (r *reader) bundled(i int) bool { return r.Token(i).File.Bundled }

func (r *reader) errorAt(i int, format string, args ...any) *diag.Error {
	token := r.place(i)
	pos := token.Pos()
	return &diag.Error{Pos: pos, Message: fmt.Sprintf(format, args...), Source: token.File.Line(pos.Line)}
}

func (r *reader) fail(at int, format string, args ...any) { diag.Raise(r.errorAt(at, format, args...)) }

func (r *reader) failWithHint(at int, hint, format string, args ...any) {
	diag.Raise(r.errorAt(at, format, args...).WithHint("%s", hint))
}

var vectorIntrinsic = regexp.MustCompile(`^(_mm\d*_|__m(64|128|256|512|mask)|(float|u?int)\d+x\d+_t$)`)

// failUnknown refuses a name that has no declaration. The format takes the name.
func (r *reader) failUnknown(at int, name, format string) {
	hint := "Declare it, or define it with -D" + name + "=VALUE."
	switch other := r.languageOf(name); {
	case other != "":
		hint = other
	case vectorIntrinsic.MatchString(name):
		hint = "A CPU's vector intrinsics are not read. Write the loop with scalars, which a compiler and schedule.Vectorize can put in vectors."
	case len(r.missing) > 0:
		hint = "It may be declared in a header that was not found: " + strings.Join(r.likelyHeaders(name), ", ") + ". Name its folder with -I."
	}
	r.failWithHint(at, hint, format, name)
}

// attempt runs read, and returns the error that ended it, if any. The cursor is then where it was.
func (r *reader) attempt(read func()) *diag.Error {
	err := r.catch(read)
	if r.exhausted != nil { // lest the work start over with the next overload or specialization
		diag.Raise(r.exhausted)
	}
	return err
}

// guarded is attempt for work that starts at the top, where a limit ends too.
func (r *reader) guarded(read func()) *diag.Error {
	err := r.catch(read)
	r.exhausted = nil
	return err
}

func (r *reader) catch(read func()) (err *diag.Error) {
	outer := r.cursor
	defer func() {
		switch fault := recover().(type) {
		case nil:
			return
		case *diag.Error:
			err = fault
		default:
			err = r.errorAt(r.at, "this cannot be read: %v", fault)
			reportFault(fault)
		}
		r.cursor = outer
	}()
	read()
	return nil
}

// reportFault lets tests see the reader's own faults, which users get as a refusal at their line.
var reportFault = func(any) {}

// exhaust abandons all the work under way, because it met a limit.
func (r *reader) exhaust(at int, format string, args ...any) {
	r.exhausted = r.errorAt(at, format, args...)
	diag.Raise(r.exhausted)
}

// Limits on the reader.
const (
	maxDepth         = 10_000 // bounds the height of a tree, since every analysis recurses over it
	maxTemplateDepth = 500
	maxInstances     = 50_000
)

// descend notes one more level of nesting; the caller defers ascend.
func (r *reader) descend() {
	if r.depth >= maxDepth {
		r.tooDeep()
	}
	r.depth++
}

func (r *reader) tooDeep() {
	r.exhaust(r.at, "statements, brackets or operators are nested more than %d deep", maxDepth)
}

func (r *reader) ascend() { r.depth-- }

func (r *reader) checkInterrupt() {
	if r.ctx.Err() != nil {
		r.exhaust(r.at, "%v", context.Cause(r.ctx))
	}
}

// extent returns the text of the tokens from first up to the cursor, unless it cuts the use of a macro.
func (r *reader) extent(first int) (ir.Extent, bool) {
	from, to := r.Token(first), r.Token(r.at-1)
	ok := first < r.at && !from.Inner && !r.Token(r.at).Inner && from.File == to.File && !from.File.Bundled && from.Start <= to.Stop
	return ir.Extent{File: from.File.Name, Start: int(from.Start), End: int(to.Stop)}, ok
}

// spelt records that n is the tokens from first up to the cursor.
func (r *reader) spelt(n ir.Node, first int) {
	if extent, ok := r.extent(first); ok && n != nil && !r.body.scanning {
		r.unit.Extents[n] = extent
	}
}

// words returns the tokens from first up to end as text.
func (r *reader) words(first, end int) string {
	var text strings.Builder
	for i := first; i < end; i++ {
		if kind, before := r.Token(i).Kind, r.Token(i-1); i > first && kind != lex.Punct && (before.Kind != lex.Punct || before.Text == ",") {
			text.WriteByte(' ')
		}
		text.WriteString(r.At(i))
	}
	return text.String()
}

func (r *reader) onGPU() bool { return r.Language == ir.CUDA || r.Language == ir.HIP }
