package bindings

import (
	"embed"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"loopbook/interp/internal/bindings/extra"
	"loopbook/interp/internal/bindings/libs"
	"loopbook/interp/internal/bindings/std"
)

// FileSet holds the positions of all imported objects.
var FileSet = token.NewFileSet()

//go:embed generic/*/generic.go generic/sync/atomic/generic.go generic/math/rand/v2/generic.go
var genericSources embed.FS

// A checked is a package that has been through the type checker.
type checked struct {
	pkg     *types.Package
	stub    *ast.File
	generic *ast.File   // nil for most packages
	info    *types.Info // nil without generic
}

// A loader checks each package once.
type loader struct {
	sync.Mutex
	packages map[string]*checked
}

var loaded = &loader{packages: map[string]*checked{}}

// Import returns the types of the package at path. Every call gives the same package, which must not be
// changed. An unexported field appears as a stand-in of the same index, size and comparability.
func Import(path string) (*types.Package, error) {
	if compiled(path) == nil && path != "unsafe" {
		return nil, unavailable(path)
	}
	loaded.Lock()
	defer loaded.Unlock()
	return loaded.Import(path)
}

// plainPath matches the import paths that are safe to put in a command.
var plainPath = regexp.MustCompile(`^\w[\w.~/+-]*$`)

func unavailable(path string) error {
	remedy := fmt.Sprintf("in its checkout, make lab WITH=%q builds a kernel that has it", strings.Join(append(Extras(), path), " "))
	if similar, ok := ByName(Name(path)); ok && !strings.Contains(path, ".") {
		return fmt.Errorf("package %s is not built into loopbook; did you mean %q?", path, similar)
	} else if !plainPath.MatchString(path) {
		remedy = "%help lists those that are"
	}
	return fmt.Errorf("package %s is not built into loopbook; %s", path, remedy)
}

// Generic returns the source of the generic functions and types of the package at path, and what the
// checker found in it, or nil if there are none. It defines the very objects that [Import] returns.
func Generic(path string) (*ast.File, *types.Info) {
	if pkg, err := Import(path); err != nil || pkg == types.Unsafe {
		return nil, nil
	}
	found := loaded.lookup(path)
	return found.generic, found.info
}

func (l *loader) lookup(path string) *checked {
	l.Lock()
	defer l.Unlock()
	return l.packages[path]
}

// Import implements [types.Importer] for a caller that holds the lock. It also finds the packages that
// cells cannot import, but whose types they can reach.
func (l *loader) Import(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	if l.packages[path] == nil {
		result, err := l.check(path)
		if err != nil {
			return nil, fmt.Errorf("bindings of %s: %w", path, err)
		}
		l.packages[path] = result
	}
	return l.packages[path].pkg, nil
}

func (l *loader) check(path string) (*checked, error) {
	stub, err := parseStub(path)
	if err != nil {
		return nil, err
	}
	result, files := &checked{stub: stub}, []*ast.File{stub}
	if source, err := genericSources.ReadFile("generic/" + path + "/generic.go"); err == nil {
		if result.generic, err = parse(path+"/generic.go", source); err != nil {
			return nil, err
		}
		result.info, files = newInfo(), append(files, result.generic)
	}
	config := types.Config{Importer: l}
	result.pkg, err = config.Check(path, FileSet, files, result.info)
	return result, err
}

func newInfo() *types.Info {
	return &types.Info{
		Types:      map[ast.Expr]types.TypeAndValue{},
		Instances:  map[*ast.Ident]types.Instance{},
		Defs:       map[*ast.Ident]types.Object{},
		Uses:       map[*ast.Ident]types.Object{},
		Implicits:  map[ast.Node]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
		Scopes:     map[ast.Node]*types.Scope{},
	}
}

func parse(name string, source []byte) (*ast.File, error) {
	return parser.ParseFile(FileSet, name, source, parser.ParseComments|parser.SkipObjectResolution)
}

func parseStub(path string) (*ast.File, error) {
	name := "types/" + strings.ReplaceAll(path, "/", "-") + ".txt"
	source, err := []byte(nil), error(nil)
	for _, stubs := range []embed.FS{extra.Types, std.Types, libs.Types} {
		if source, err = stubs.ReadFile(name); err == nil {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	stub, err := parse(path, source)
	if err == nil {
		fillNativeConstants(stub, path)
	}
	return stub, err
}

// fillNativeConstants gives constants such as runtime.GOOS, which the stub declares as "native", the
// values that they have in this binary.
func fillNativeConstants(stub *ast.File, path string) {
	symbols := sync.OnceValue(compiled(path))
	for _, decl := range stub.Decls {
		decl, ok := decl.(*ast.GenDecl)
		if !ok || decl.Tok != token.CONST {
			continue
		}
		spec := decl.Specs[0].(*ast.ValueSpec)
		if marker, ok := spec.Values[0].(*ast.Ident); ok && marker.Name == "native" {
			spec.Values[0] = literal(symbols()[spec.Names[0].Name], marker.Pos())
		}
	}
}

func literal(value any, pos token.Pos) *ast.BasicLit {
	switch value := value.(type) {
	case string:
		return &ast.BasicLit{ValuePos: pos, Kind: token.STRING, Value: strconv.Quote(value)}
	case rune:
		return &ast.BasicLit{ValuePos: pos, Kind: token.CHAR, Value: strconv.QuoteRune(value)}
	default:
		return &ast.BasicLit{ValuePos: pos, Kind: token.INT, Value: fmt.Sprint(value)}
	}
}
