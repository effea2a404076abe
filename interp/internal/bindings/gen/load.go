package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const module, moduleRoot = "loopbook", "../../.."

// modFile takes the place of the module's go.mod, if it is set.
var modFile string

// A listing is what go list says of a package.
type listing struct {
	ImportPath, Name, Dir, Export string
	GoFiles                       []string
}

// A program is a set of packages to bind.
type program struct {
	roots []*types.Package
	docs  map[string]comments // by import path
}

// comments maps "Name", "Type.Member", or "" for the package, to its doc comment.
type comments map[string]string

func goList(args ...string) ([]listing, error) {
	cmd := exec.Command("go", append([]string{"list", "-json=ImportPath,Name,Dir,Export,GoFiles", "-modfile=" + modFile}, args...)...)
	if modFile == "" { // one platform, so that what is committed is the same wherever it is generated
		cmd.Env = append(os.Environ(), "GOOS=linux", "GOARCH=amd64")
	}
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w", err)
	}
	var listings []listing
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var next listing
		if err := decoder.Decode(&next); err != nil {
			return nil, err
		}
		listings = append(listings, next)
	}
	return listings, nil
}

func isInternal(path string) bool { return slices.Contains(strings.Split(path, "/"), "internal") }

// findLibraries returns the importable packages under lib/.
func findLibraries() ([]string, error) { return importable(module + "/lib/...") }

func importable(patterns ...string) ([]string, error) {
	listings, err := goList(append([]string{"--"}, patterns...)...)
	var paths []string
	for _, pkg := range listings {
		if !isInternal(pkg.ImportPath) && pkg.Name != "main" && len(pkg.GoFiles) > 0 {
			paths = append(paths, pkg.ImportPath)
		}
	}
	return paths, err
}

// load reads the compiler's own type information for the packages at paths. It reads the comments of this
// module's packages, and of those in documented.
func load(paths, documented []string) (*program, error) {
	loaded := &program{docs: map[string]comments{}}
	if len(paths) == 0 {
		return loaded, nil
	}
	listings, err := goList(append([]string{"-export", "-deps"}, paths...)...)
	if err != nil {
		return nil, err
	}
	exports := map[string]string{}
	for _, pkg := range listings {
		exports[pkg.ImportPath] = pkg.Export
		if strings.HasPrefix(pkg.ImportPath, module+"/") || slices.Contains(documented, pkg.ImportPath) {
			if loaded.docs[pkg.ImportPath], err = readComments(pkg); err != nil {
				return nil, err
			}
		}
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(exports[path])
	})
	for _, path := range paths {
		pkg, err := compiled.Import(path)
		if err != nil {
			return nil, err
		}
		loaded.roots = append(loaded.roots, pkg)
	}
	return loaded, nil
}

func readComments(pkg listing) (comments, error) {
	docs := comments{}
	for _, name := range pkg.GoFiles {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(pkg.Dir, name), nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		docs.add("", file.Doc)
		for _, decl := range file.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				docs.add(receiverPrefix(decl)+decl.Name.Name, decl.Doc)
			case *ast.GenDecl:
				docs.addSpecs(decl)
			}
		}
	}
	return docs, nil
}

func receiverPrefix(decl *ast.FuncDecl) string {
	if decl.Recv == nil {
		return ""
	}
	return strings.TrimPrefix(types.ExprString(decl.Recv.List[0].Type), "*") + "."
}

// add records the first of the candidates that says something.
func (docs comments) add(key string, candidates ...*ast.CommentGroup) {
	for _, candidate := range candidates {
		if docs[key] == "" {
			docs[key] = candidate.Text()
		}
	}
}

func (docs comments) addSpecs(decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.ValueSpec:
			for _, name := range spec.Names {
				docs.add(name.Name, spec.Doc, spec.Comment, decl.Doc)
			}
		case *ast.TypeSpec:
			docs.add(spec.Name.Name, spec.Doc, spec.Comment, decl.Doc)
			switch body := spec.Type.(type) {
			case *ast.StructType:
				docs.addMembers(spec.Name.Name, body.Fields)
			case *ast.InterfaceType:
				docs.addMembers(spec.Name.Name, body.Methods)
			}
		}
	}
}

func (docs comments) addMembers(typeName string, members *ast.FieldList) {
	for _, member := range members.List {
		for _, name := range member.Names {
			docs.add(typeName+"."+name.Name, member.Doc, member.Comment)
		}
	}
}
