package assist

import (
	"fmt"
	"go/doc"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"loopbook/interp/internal/bindings"
	"loopbook/interp/internal/engine"
)

// Describe documents the name at the cursor, or else the function or the struct whose brackets the cursor
// is in. It returns "" if there is neither. With detailed set, members come with their comments.
func Describe(session *engine.Session, comments Comments, code string, cursor int, detailed bool) string {
	for _, point := range slices.Backward(append(scanPrefix(code[:cursor]).open, cursor)) {
		start, end := wordAt(code, point)
		if !token.IsIdentifier(code[start:end]) {
			continue
		}
		if obj := objectAt(session, code, start, end); obj != nil {
			comment := withoutContext.Replace(bindings.Doc(obj))
			if obj.Pkg() != nil && qualifier(obj.Pkg()) == "" && comment == "" {
				comment = comments.of(obj)
			}
			return describe(obj, comment, valueOf(session, obj), detailed)
		}
	}
	return ""
}

// withoutContext makes the calls in a library's comments those that a cell would write.
var withoutContext = strings.NewReplacer("(ctx, ", "(", "(ctx)", "()")

func objectAt(session *engine.Session, code string, start, end int) (obj types.Object) {
	examine(session, code, start, end, func(at site) bool {
		obj = at.Info.ObjectOf(at.ident)
		return obj != nil
	})
	// A package's name without a selector is not an expression, so the checker has not imported it.
	if name := code[start:end]; obj == nil && !strings.HasSuffix(code[:start], ".") {
		path, known := session.Imports()[name]
		if !known {
			path, _ = bindings.ByName(name)
		}
		return packageName(path)
	}
	return obj
}

// packageName returns the object that importing path would declare, or nil.
func packageName(path string) types.Object {
	pkg, err := bindings.Import(path)
	if err != nil {
		return nil
	}
	return types.NewPkgName(token.NoPos, nil, pkg.Name(), pkg)
}

// Synopsis returns the first sentence of a library's documentation.
func Synopsis(path string) string { return firstSentence(packageName(path)) }

func firstSentence(obj types.Object) string { return new(doc.Package).Synopsis(bindings.Doc(obj)) }

func valueOf(session *engine.Session, obj types.Object) string {
	for _, name := range session.Names() {
		if _, isVar := obj.(*types.Var); isVar && name.Object == obj {
			return Glimpse(session, name)
		}
	}
	return ""
}

// Glimpse says in a few words what a variable or a constant holds, without running any of the notebook's
// code. It returns "" where that would take more.
func Glimpse(session *engine.Session, name engine.Name) string {
	if constant, ok := name.Object.(*types.Const); ok {
		return constant.Val().String()
	}
	if _, isVar := name.Object.(*types.Var); !isVar {
		return ""
	}
	switch name.Object.Type().Underlying().(type) {
	case *types.Basic, *types.Slice, *types.Map:
		return glimpse(reflect.ValueOf(session.Value(name.Name)))
	}
	return "" // an array or a struct may be too large to copy
}

func glimpse(value reflect.Value) string {
	const limit = 40
	switch {
	case value.Kind() == reflect.Slice || value.Kind() == reflect.Map || value.Kind() == reflect.String && value.Len() > limit:
		return fmt.Sprint("length ", value.Len())
	case value.Kind() == reflect.String:
		return fmt.Sprintf("%q", value.String())
	case value.Kind() == reflect.Bool:
		return fmt.Sprint(value.Bool())
	case value.CanInt():
		return fmt.Sprint(value.Int())
	case value.CanUint():
		return fmt.Sprint(value.Uint())
	case value.CanFloat():
		return fmt.Sprintf("%.6g", value.Float())
	}
	return ""
}

// describe returns an object's declaration, its comment, and what can be selected from it.
func describe(obj types.Object, comment, value string, detailed bool) string {
	heading := declaration(obj)
	if value != "" {
		heading += " // " + value
	}
	paragraphs := []string{heading, strings.TrimSpace(comment), link(obj)}
	switch obj := obj.(type) {
	case *types.PkgName:
		paragraphs = append(paragraphs, list(exports(obj.Imported()), detailed))
	case *types.TypeName, *types.Var:
		paragraphs = append(paragraphs, list(members(obj.Type()), detailed))
	}
	return strings.Join(slices.DeleteFunc(paragraphs, func(text string) bool { return text == "" }), "\n\n")
}

func declaration(obj types.Object) string {
	switch obj := obj.(type) {
	case *types.PkgName:
		return fmt.Sprintf("package %s // import %q", obj.Imported().Name(), obj.Imported().Path())
	case *types.Const:
		return types.ObjectString(obj, qualifier) + " = " + obj.Val().String()
	case *types.Func:
		if called := asCalled(obj, obj.Type()); called != obj.Type() {
			return types.ObjectString(types.NewFunc(obj.Pos(), obj.Pkg(), obj.Name(), called.(*types.Signature)), qualifier)
		}
	case *types.TypeName:
		// The members are listed apart, without the hidden ones.
		return "type " + types.TypeString(obj.Type(), qualifier) + " " + TypeOf(obj)
	}
	return types.ObjectString(obj, qualifier)
}

// link returns where a name of the standard library or of the language is documented, since only the
// bundled libraries' comments are built in.
func link(obj types.Object) string {
	const site = "https://pkg.go.dev/"
	pkg, anchor := obj.Pkg(), "#"+obj.Name()
	if name, ok := obj.(*types.PkgName); ok {
		pkg, anchor = name.Imported(), ""
	} else if pkg != nil && obj.Parent() != pkg.Scope() {
		anchor = ""
	}
	switch {
	case pkg == nil:
		return site + "builtin" + anchor
	case qualifier(pkg) == "" || isLibrary(pkg):
		return ""
	}
	return site + pkg.Path() + anchor
}

func list(objects []types.Object, detailed bool) string {
	var lines []string
	for _, obj := range objects {
		if _, isFunc := obj.(*types.Func); isFunc {
			lines = append(lines, "    "+obj.Name()+strings.TrimPrefix(TypeOf(obj), "func"))
		} else {
			lines = append(lines, "    "+obj.Name()+" "+TypeOf(obj))
		}
		if summary := firstSentence(obj); detailed && summary != "" {
			lines = append(lines, "        "+summary)
		}
	}
	return strings.Join(lines, "\n")
}
