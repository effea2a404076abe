package cfront

import (
	"io"
	"os"
	"path"
	"strings"

	"loopbook/internal/cfront/lex"
	"loopbook/internal/ir"
)

// Source is a file with the flags of its compiler.
type Source struct {
	Language  ir.Language
	CPlusPlus bool   // with the language C; CUDA and HIP are always C++
	File      string // the name in positions; quoted includes are sought beside it
	Text      string

	IncludeDirs []string // -I, -isystem and -iquote
	Defines     []string // -D, each NAME or NAME=VALUE
	Undefines   []string // -U
	Includes    []string // -include
	Std         string   // -std or -cl-std, such as c++17 or CL2.0
	OpenMP      bool     // -fopenmp
	// SingleConstants is OpenCL's -cl-single-precision-constant.
	SingleConstants bool
	ir.Flags

	// Instances names instances of templates to read, such as k<float, 128>. Each gives a function of
	// that name, read or unread, unless the file has no such template.
	Instances []string
	// Declarations replaces some of those that a bare loop nest is assumed to have, as in
	// "float A[n][n]; long n;".
	Declarations string
}

type dialect struct {
	language  ir.Language
	cplusplus bool
}

var endings = map[string]dialect{
	".c": {}, ".i": {}, ".cl": {language: ir.OpenCL}, ".hip": {language: ir.HIP},
	".cu": {language: ir.CUDA}, ".cuh": {language: ir.CUDA}, ".asc": {language: ir.CUDA},
	".cpp": {cplusplus: true}, ".cc": {cplusplus: true}, ".cxx": {cplusplus: true}, ".c++": {cplusplus: true},
	".ii": {cplusplus: true}, ".hpp": {cplusplus: true}, ".hh": {cplusplus: true}, ".hxx": {cplusplus: true},
}

// IsSource reports whether a file's ending is that of one of the languages.
func IsSource(name string) bool {
	_, ok := endings[strings.ToLower(path.Ext(name))]
	return ok
}

// Named returns the source that a file's name suggests, without its text. An unknown ending is C.
func Named(name string) Source {
	d := endings[strings.ToLower(path.Ext(name))]
	return Source{Language: d.language, CPlusPlus: d.cplusplus, File: name}
}

// Open returns the file called name, in the language that its ending suggests.
func Open(name string) (Source, error) {
	source := Named(name)
	return source, source.Load()
}

// Load reads Text from File.
func (s *Source) Load() (err error) {
	s.Text, err = readFile(s.File)
	return err
}

// readFile stops soon after the limit on a file's size, which reading the text then reports.
func readFile(name string) (string, error) {
	f, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, lex.MaxFileBytes+1))
	return string(data), err
}
