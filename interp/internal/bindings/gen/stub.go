package main

import (
	"fmt"
	"go/constant"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A stub is Go source with the declarations of a package and no function bodies. A package that cells
// cannot import gets a stub too, with just the types that the others expose.
type stub struct {
	pkg     *types.Package
	docs    comments
	imports importSet
	decls   map[string]string // by name
	need    func(types.Object)
}

// stubs describes the roots of a program and every type that a user can reach from them.
func stubs(loaded *program) []*stub {
	byPackage := map[*types.Package]*stub{}
	var need func(types.Object)
	stubOf := func(pkg *types.Package) *stub {
		if byPackage[pkg] == nil {
			byPackage[pkg] = &stub{pkg, loaded.docs[pkg.Path()], importSet{}, map[string]string{}, need}
		}
		return byPackage[pkg]
	}
	need = func(obj types.Object) {
		if !slices.Contains(loaded.roots, obj.Pkg()) && isBoundStandard(obj.Pkg().Path()) || isGeneric(obj) {
			return
		}
		s := stubOf(obj.Pkg())
		if _, seen := s.decls[obj.Name()]; !seen {
			s.decls[obj.Name()] = "" // a type may mention itself
			s.decls[obj.Name()] = s.comment("", obj.Name()) + s.declare(obj)
		}
	}
	for _, pkg := range loaded.roots {
		stubOf(pkg)
		for _, obj := range exported(pkg) {
			if !isConstraint(obj) {
				need(obj)
			}
		}
	}
	return slices.Collect(maps.Values(byPackage))
}

func isConstraint(obj types.Object) bool {
	iface, ok := obj.Type().Underlying().(*types.Interface)
	return ok && !iface.IsMethodSet()
}

func (s *stub) text() []byte {
	var text strings.Builder
	fmt.Fprintf(&text, "%s%spackage %s\n\n%s", header, s.comment("", ""), s.pkg.Name(), s.imports)
	for _, name := range slices.Sorted(maps.Keys(s.decls)) {
		text.WriteString(s.decls[name])
	}
	return []byte(text.String())
}

func (s *stub) comment(indent, key string) string {
	var text strings.Builder
	for line := range strings.Lines(s.docs[key]) {
		text.WriteString(strings.TrimRight(indent+"// "+line, " \n") + "\n")
	}
	return text.String()
}

// spell returns t as this stub writes it, and sees to it that the types it mentions are declared.
func (s *stub) spell(t types.Type) string {
	walk(t, func(name *types.TypeName) { s.need(name) })
	return types.TypeString(t, func(pkg *types.Package) string {
		if pkg == s.pkg {
			return ""
		}
		return s.imports.name(pkg)
	})
}

func (s *stub) declare(obj types.Object) string {
	switch obj := obj.(type) {
	case *types.Const:
		if isUntyped(obj) {
			return fmt.Sprintf("const %s = %s\n", obj.Name(), literal(obj))
		}
		return fmt.Sprintf("const %s %s = %s\n", obj.Name(), s.spell(obj.Type()), literal(obj))
	case *types.Var:
		return fmt.Sprintf("var %s %s\n", obj.Name(), s.spell(obj.Type()))
	case *types.Func:
		return fmt.Sprintf("func %s\n", s.signature(obj))
	}
	if alias, ok := obj.Type().(*types.Alias); ok {
		return fmt.Sprintf("type %s = %s\n", obj.Name(), s.spell(alias.Rhs()))
	}
	named := obj.Type().(*types.Named)
	return fmt.Sprintf("type %s %s\n%s", obj.Name(), s.underlying(named), s.methods(named))
}

func isUntyped(c *types.Const) bool {
	basic, ok := c.Type().(*types.Basic)
	return ok && basic.Info()&types.IsUntyped != 0
}

// literal spells a constant's exact value, or the marker that package bindings replaces with it.
func literal(c *types.Const) string {
	switch value := c.Val(); {
	case variesByPlatform(c):
		return "native"
	case c.Type() == types.Typ[types.UntypedRune]:
		code, _ := constant.Int64Val(value)
		return strconv.QuoteRuneToASCII(rune(code))
	case value.Kind() == constant.Float || c.Type() == types.Typ[types.UntypedFloat]:
		return fmt.Sprintf("%s.0 / %s.0", constant.Num(value).ExactString(), constant.Denom(value).ExactString())
	default:
		return value.ExactString()
	}
}

// signature returns a function's name and signature. All that matters of an unexported method is its
// name, which seals an interface.
func (s *stub) signature(function *types.Func) string {
	if !function.Exported() {
		return function.Name() + "()"
	}
	spelled := madeUpName.ReplaceAllString(s.spell(function.Type()), "")
	return function.Name() + strings.TrimPrefix(spelled, "func")
}

// madeUpName matches the names that the compiler gives to the results of a function that ranges over another.
var madeUpName = regexp.MustCompile(`#\w+ `)

func (s *stub) underlying(named *types.Named) string {
	var members strings.Builder
	add := func(name, text string) {
		fmt.Fprintf(&members, "%s\t%s\n", s.comment("\t", named.Obj().Name()+"."+name), text)
	}
	switch body := named.Underlying().(type) {
	case *types.Struct:
		for i := range body.NumFields() {
			add(s.field(body, i))
		}
		return "struct {\n" + members.String() + "}"
	case *types.Interface:
		for embedded := range body.EmbeddedTypes() {
			if canSpell(embedded) {
				add("", s.spell(embedded))
			}
		}
		for method := range body.ExplicitMethods() {
			if canSpell(method.Type()) {
				add(method.Name(), s.signature(method))
			}
		}
		return "interface {\n" + members.String() + "}"
	default:
		if !canSpell(body) {
			return "struct{ hidden " + standIn(body) + " }"
		}
		return s.spell(body)
	}
}

// field returns the name and the declaration of a struct's field. It is hidden if users cannot select it,
// or if it only shows because its type is defined over an internal one, as loop.Program is.
func (s *stub) field(body *types.Struct, i int) (name, text string) {
	field := body.Field(i)
	borrowed := field.Pkg() != s.pkg && isInternal(field.Pkg().Path())
	if borrowed || !field.Exported() && !field.Embedded() || !canSpell(field.Type()) {
		name = fmt.Sprint("hidden", i)
		return name, name + " " + standIn(field.Type())
	}
	text = s.spell(field.Type())
	if !field.Embedded() {
		text = field.Name() + " " + text
	}
	if tag := body.Tag(i); tag != "" {
		text += " " + strconv.Quote(tag)
	}
	return field.Name(), text
}

// standIn returns a type with the size, alignment and comparability of t.
func standIn(t types.Type) string {
	sizes := types.SizesFor("gc", "amd64")
	align := sizes.Alignof(t)
	words := fmt.Sprintf("[%d]uint%d", sizes.Sizeof(t)/align, 8*align)
	if types.Comparable(t) {
		return words
	}
	return fmt.Sprintf("struct{ _ [0]func(); _ %s }", words)
}

func (s *stub) methods(named *types.Named) string {
	methods := slices.SortedFunc(named.Methods(), func(a, b *types.Func) int { return strings.Compare(a.Name(), b.Name()) })
	var text strings.Builder
	for _, method := range methods {
		if !canSpell(method.Type()) {
			continue
		} else if method.Exported() {
			text.WriteString(s.comment("", named.Obj().Name()+"."+method.Name()))
		} else if !seals(method) {
			continue
		}
		fmt.Fprintf(&text, "func (%s) %s\n", s.spell(method.Signature().Recv().Type()), s.signature(method))
	}
	return text.String()
}

// seals reports whether an interface of its package asks for the unexported method.
func seals(method *types.Func) bool {
	scope := method.Pkg().Scope()
	for _, name := range scope.Names() {
		iface, ok := scope.Lookup(name).Type().Underlying().(*types.Interface)
		if !ok {
			continue
		}
		for wanted := range iface.Methods() {
			if wanted.Id() == method.Id() && types.Identical(wanted.Type(), method.Type()) {
				return true
			}
		}
	}
	return false
}
