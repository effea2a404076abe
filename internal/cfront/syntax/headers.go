package syntax

import (
	"embed"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"testing/fstest"

	"loopbook/internal/diag"
	"loopbook/internal/files"
	"loopbook/internal/ir"
)

// Limits on what is read.
const (
	maxFileBytes  = 8 << 20
	maxTotalBytes = 32 << 20
)

//go:embed prelude
var preludes embed.FS

// The last folders on the two include paths. They do not exist: the prelude stands in for the
// system's headers, so a program means the same on every machine, with or without a compiler.
const (
	lastQuoted = "<quoted>"
	lastSystem = "<system>"
)

var (
	standardHeaders = strings.Fields(`assert complex ctype errno fcntl fenv float getopt inttypes iso646 limits locale malloc
		math memory omp pthread sched setjmp signal stdalign stdarg stdatomic stdbool stddef stdint stdio stdlib string
		strings tgmath threads time unistd wchar wctype`)
	vendorHeaderPrefixes = strings.Fields(`cuda cublas cufft curand cusparse cusolver device_ helper_ vector_ math_ sm_ nv hip/
		cooperative_groups thrust/ cub/ acl/ simt_api/ kernel_operator asc_`)
)

// LanguageOf returns the language that a file's ending suggests.
func LanguageOf(name string) ir.Language {
	endings := map[string]ir.Language{".cl": ir.OpenCL, ".cu": ir.CUDA, ".cuh": ir.CUDA, ".asc": ir.CUDA, ".hip": ir.HIP}
	return endings[strings.ToLower(path.Ext(name))]
}

// ReadFile returns the text of a source file.
func ReadFile(name string) (string, error) {
	f, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	return string(data), err
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// add takes in a file's text as it was saved.
func (p *parser) add(name, text string) (*file, error) {
	if p.bytes += len(text); len(text) > maxFileBytes || p.bytes > maxTotalBytes {
		return nil, &diag.Error{Pos: ir.Pos{File: name}, Message: fmt.Sprintf(
			"the source is too large: the limits are %d MiB a file and %d MiB with its headers", maxFileBytes>>20, maxTotalBytes>>20)}
	}
	f := newFile(name, withPlainSpaces(lineEnds.Replace(files.Text(text))), p.Language)
	p.files[name], p.Unit.Sources[name] = f, f.text
	p.order = append(p.order, f)
	return f, nil
}

// Open serves the preprocessor a header, after one line with a pragma that lets the parser count
// nested includes.
func (p *parser) Open(name string) (fs.File, error) {
	folder, header, _ := strings.Cut(name, "/")
	if folder == lastQuoted || folder == lastSystem {
		if !p.isProvided(header, folder == lastSystem) {
			return nil, fs.ErrNotExist
		}
		return textFile("")
	}
	f := p.files[name]
	if f == nil {
		text, err := ReadFile(name)
		if err != nil {
			return nil, err
		}
		if f, err = p.add(name, text); err != nil {
			panic(abort{err})
		}
		if !p.whole {
			f.putToSleep()
		}
	}
	return textFile("#pragma " + enterPragma + "\n" + f.edited() + "\n#pragma " + leavePragma + "\n")
}

// isProvided reports whether the prelude stands in for header.
func (p *parser) isProvided(header string, system bool) bool {
	if p.Language >= ir.CUDA && (system || slices.ContainsFunc(vendorHeaderPrefixes, func(prefix string) bool {
		return strings.HasPrefix(header, prefix)
	})) {
		return true
	}
	return path.Dir(header) == "sys" || strings.HasSuffix(header, "intrin.h") ||
		slices.Contains(standardHeaders, strings.TrimSuffix(header, ".h"))
}

func textFile(text string) (fs.File, error) {
	return fstest.MapFS{"text": {Data: []byte(text)}}.Open("text")
}

var systemMacros = map[string]string{
	"linux":   "#define __linux__ 1\n#define __unix__ 1\n",
	"darwin":  "#define __APPLE__ 1\n#define __MACH__ 1\n",
	"windows": "#define _WIN32 1\n",
}

// prelude returns what the language has before the first line of a file.
func prelude(language ir.Language) string {
	common, _ := preludes.ReadFile("prelude/common.h")
	own, _ := preludes.ReadFile("prelude/" + [...]string{"c.h", "opencl.h", "cuda.h", "cuda.h"}[language])
	if language != ir.OpenCL { // as the system's compiler has it
		common = append(common, systemMacros[runtime.GOOS]...)
	}
	return string(common) + string(own) + "typedef int " + strings.Join(typeNames(language), ", ") + ";\n"
}
