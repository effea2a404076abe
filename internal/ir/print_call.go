package ir

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"loopbook/internal/ir/builtin"
)

// callee returns the name under which the printer's language knows the function that e calls.
func (p *Printer) callee(e *Call) string {
	f := e.Builtin()
	switch {
	case e.Func != nil && !e.Launches() && p.wholeFile:
		return p.funcName(e.Func)
	case f == nil && p.wholeFile:
		return Identifier(e.Name)
	case f == nil:
		return e.Name
	case p.narrowSpellings[f.Op] != "" && e.T.Lane().IsFloat() && e.T.Lane().Bits == 16:
		return p.narrowSpellings[f.Op] + strings.Repeat("2", e.T.Lanes()-1)
	case f.IsTemplate() && p.overloads:
		return e.Name + "<" + p.Declarator(e.T, "") + ">"
	}
	name := cmp.Or(p.spellings[e.Name], e.Name)
	if name == NonNegativeRoot {
		if name = "sqrt"; p.hasPureRoots() {
			name = "__builtin_sqrt"
		}
	}
	switch {
	case p.suffixes && f.Suffixed && e.Args[0].Type().Bits <= 32:
		return name + "f"
	case p.suffixes && f.Does("abs") && e.T == Int64:
		return "labs"
	default:
		return name
	}
}

// hasPureRoots reports whether the dialect can declare them, and that would not change the source's own calls.
func (p *Printer) hasPureRoots() bool {
	return p.pureRoots != "" && !p.taken("__builtin_sqrt") && !p.taken("__builtin_sqrtf")
}

func (p *Printer) call(e *Call) (string, level) {
	f := e.Builtin()
	if e.Func == nil {
		p.calls[e.Name] = append(p.calls[e.Name], e)
	}
	if f != nil && f.Invented && p.lacking == nil {
		p.lacking = e
	}
	if f.Does("reinterpret") && f.IsTemplate() {
		return fmt.Sprintf(p.reinterpret, p.Declarator(e.T, ""), p.Expr(e.Args[0]), p.Declarator(e.Args[0].Type(), "")), postfixLevel
	}
	args := make([]string, len(e.Args))
	for i, arg := range e.Args {
		switch {
		case e.Func != nil:
			args[i] = p.converted(arg, assignLevel)
		case p.overloads && !f.Is(builtin.Assert): // the types must show
			args[i] = p.operand(Explicit(arg), assignLevel)
		default:
			args[i] = p.operand(arg, assignLevel)
		}
	}
	name := p.callee(e)
	text := name + "(" + strings.Join(args, ", ") + ")"
	if f.Is(builtin.Pure) && p.overloads { // the result may have another type here, as that of OpenCL's abs has
		if own := CallBuiltin(p.language, name, e.Args, e.Pos); own != nil && own.Type().IsNumber() && own.Type() != e.T {
			return "(" + p.typeName(e.T) + ")" + text, prefixLevel
		}
	}
	return text, postfixLevel
}

// head returns the lines that the text printed so far needs before and after the definitions of its types.
func (p *Printer) head() (before, after string) {
	// The C library's headers could disagree with the prototypes that are made up for opaque calls.
	names := slices.Sorted(maps.Keys(p.calls))
	declaresAll := p.language == C && slices.ContainsFunc(names, func(name string) bool { return p.calls[name][0].Opaque })
	for _, name := range names {
		call := p.calls[name][0]
		switch f := call.Builtin(); {
		case call.Opaque, declaresAll && f != nil && slices.Contains([]string{"stdio.h", "stdlib.h", "string.h", "time.h"}, f.Header):
			after += p.prototypes(p.calls[name])
		case p.definitions[name] != "":
			after += p.definitions[name] + "\n"
		case f.Is(builtin.Channel):
			p.needed["channel"] = true
		case f != nil && f.Header != "":
			p.needed[f.Header] = true
		}
	}
	var lines []string
	for feature := range p.needed {
		switch {
		case feature == opaqueFeature+"FILE" && !declaresAll:
			lines = append(lines, p.needs["stdio.h"])
		case strings.HasPrefix(feature, opaqueFeature) && declaresAll:
			lines = append(lines, "typedef void *"+strings.TrimPrefix(feature, opaqueFeature)+";")
		default:
			lines = append(lines, p.needs[feature])
		}
	}
	slices.Sort(lines)
	for _, line := range slices.Compact(append([]string{p.needs[always]}, lines...)) {
		if line != "" {
			before += line + "\n"
		}
	}
	if after != "" {
		after += "\n"
	}
	return before, after
}

const opaqueFeature = "opaque "

// prototypes declares a function without a body as its calls use it.
func (p *Printer) prototypes(calls []*Call) string {
	var declared []string
	for _, call := range calls {
		name := p.callee(call)
		var params []string
		for i, arg := range call.Args {
			differs := func(other *Call) bool {
				return i >= len(other.Args) || !isPassedAlike(arg.Type(), other.Args[i].Type())
			}
			if !p.strict && (slices.ContainsFunc(calls, differs) || i > formatArgument(name)) {
				break
			}
			params = append(params, p.Declarator(p.passedAs(arg.Type()), ""))
		}
		if !p.strict && (slices.ContainsFunc(calls, func(other *Call) bool { return len(other.Args) > len(params) }) || formatArgument(name) < len(params)) {
			params = append(params, "...")
		}
		line := p.function + p.Declarator(call.T, name+"("+cmp.Or(strings.Join(params, ", "), "void")+")") + ";\n"
		if !slices.Contains(declared, line) && (p.strict || declared == nil) {
			declared = append(declared, line)
		}
	}
	return strings.Join(declared, "")
}

// passedAs returns the type of a parameter that takes any argument like one of type t.
func (p *Printer) passedAs(t *Type) *Type {
	if t.Kind != PointerKind {
		return t
	}
	return &Type{Kind: PointerKind, Elem: Void, Space: t.Space, ReadOnly: true}
}

func isPassedAlike(t, u *Type) bool {
	return t.Equal(u) || t.Kind == PointerKind && u.Kind == PointerKind
}

// formatArgument returns the last fixed argument of such as printf, and for other functions one beyond any.
func formatArgument(name string) int {
	for _, family := range []string{"printf", "scanf"} {
		if prefix, ok := strings.CutSuffix(name, family); ok {
			if last, known := map[string]int{"": 0, "f": 1, "s": 1, "as": 1, "sn": 2}[prefix]; known {
				return last
			}
		}
	}
	return 1 << 16
}
