package lex

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing/fstest"

	"modernc.org/cc/v4"

	"loopbook/internal/cfront/include"
	"loopbook/internal/diag"
	"loopbook/internal/files"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
)

// The last folders on the include paths. They do not exist: the first holds the bundled headers, and
// the second an empty file of any name. It is deep enough to survive the ../ in a name.
const (
	bundledFolder = "<bundled>"
	missingRoot   = "<missing>"
	missingFolder = missingRoot + "/*/*/*/*/*/*/*/*/*/*/*/*"
)

// A header is served between two pragmas, by which includes are counted.
const (
	enterLine = "#pragma enter\n"
	leaveLine = "\n\n#pragma leave\n"
)

// A servedFile is a file as cc has it.
type servedFile struct {
	*File
	text  string
	shift int // the bytes before the file's own
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// add takes in a file's text as it was saved. cc knows it as path.
func (p *preprocessor) add(path, name, saved string, bundled, header bool) *servedFile {
	if p.bytes += len(saved); len(saved) > MaxFileBytes || p.bytes > maxTotalBytes {
		p.refuse(name, "the source is too large: the limits are %d MiB a file and %d MiB with its headers", MaxFileBytes>>20, maxTotalBytes>>20)
	}
	if !bundled {
		saved = lineEnds.Replace(files.Text(saved))
	}
	f := &servedFile{File: newFile(name, saved, bundled)}
	if f.text = p.respelt(f.File); header {
		f.text, f.shift = enterLine+f.text+leaveLine, len(enterLine)
	}
	if p.served[path] = f; !bundled {
		p.Files[name] = f.File
	}
	return f
}

func (p *preprocessor) bundled(name, text string) cc.Source {
	return cc.Source{Name: name, Value: p.add(name, name, text, true, false).text + "\n"}
}

// Open serves cc a header.
func (p *preprocessor) Open(name string) (fs.File, error) {
	if p.ctx.Err() != nil {
		p.refuse(p.File, "%v", context.Cause(p.ctx))
	}
	f := p.served[filepath.FromSlash(name)]
	if f != nil {
		return textFile(f.text)
	}
	location := name
	if header, ok := strings.CutPrefix(name, bundledFolder+"/"); ok {
		text, ok := include.Header(p.Language, header)
		if !ok {
			return nil, fs.ErrNotExist
		}
		return textFile(p.add(filepath.FromSlash(name), "<"+header+">", text, true, true).text)
	} else if header, ok := strings.CutPrefix(name, missingRoot); ok {
		if location = strings.ReplaceAll(header, "/*", ""); !p.absolute[location] {
			return &missingFile{p, location[min(1, len(location)):]}, nil
		}
	}
	if info, err := os.Stat(location); err != nil || !info.Mode().IsRegular() { // a device may never end
		if location != name {
			return &missingFile{p, location}, nil
		}
		return nil, fs.ErrNotExist
	}
	text, err := p.Read(location)
	if err != nil {
		p.refuse(location, "%v", err)
	}
	return textFile(p.add(filepath.FromSlash(name), location, text, false, true).text)
}

func textFile(text string) (fs.File, error) {
	return fstest.MapFS{"text": {Data: []byte(text)}}.Open("text")
}

// A missingFile is empty to #include, which reads it, and absent to __has_include, which only looks.
type missingFile struct {
	p    *preprocessor
	name string
}

func (*missingFile) Stat() (fs.FileInfo, error) { return nil, fs.ErrNotExist }
func (*missingFile) Close() error               { return nil }

func (f *missingFile) Read([]byte) (int, error) {
	f.p.Missing = lists.AppendNew(f.p.Missing, f.name)
	return 0, io.EOF
}

// isVendorFolder reports whether dir holds the headers of a compiler or of the system. The bundled
// ones stand in for them, so that a program means the same on every machine.
func isVendorFolder(dir string) bool {
	return slices.ContainsFunc([]string{"crt/host_defines.h", "hip/hip_version.h", "stdc-predef.h", "bits/stl_vector.h"}, func(mark string) bool {
		_, err := os.Stat(path.Join(dir, mark))
		return err == nil
	})
}

func (p *preprocessor) pragma(words []cc.Token) error {
	if len(words) == 0 {
		return nil
	}
	name := words[0].Position().Filename
	if absolute, err := filepath.Abs(name); err == nil {
		name = absolute
	}
	switch words[0].SrcStr() {
	case "enter":
		if p.included[name] {
			return cc.SkipSource
		}
		if p.includeDepth++; p.includeDepth > maxIncludeDepth {
			diag.Raise((&diag.Error{Pos: ir.Pos{File: words[0].Position().Filename}, Message: "includes are nested more than 100 deep"}).
				WithHint("Give the header an include guard or #pragma once."))
		}
	case "leave":
		p.includeDepth--
	case "once":
		p.included[name] = true
	}
	return nil
}

// A prelude is what a language has before the first line of a file. It is the same for all files, so
// it is preprocessed once, and only its macros are defined again.
type prelude struct {
	tokens     []Token
	directives string
}

type preludeKey struct {
	Dialect
	predefined string
}

var preludes sync.Map

func preludeOf(dialect Dialect, predefined string) prelude {
	read, _ := preludes.LoadOrStore(preludeKey{dialect, predefined}, sync.OnceValue(func() prelude {
		p := newPreprocessor(context.Background(), Input{Dialect: dialect, Predefined: predefined})
		source := p.bundled(preludeName, include.Prelude(dialect.Language))
		f := p.served[preludeName].File
		expanded, macros := p.expand([]cc.Source{source})
		tokens := p.restore(make([]Token, 0, len(expanded)+len(expanded)/8), expanded, f)
		var directives strings.Builder
		for _, m := range macros {
			if f, offset := p.locate(&m.Name); f != nil && f.Name != predefinedName && f.word(f.wordAt(offset)-1) == "define" {
				directives.WriteString("#define " + f.phrase(f.wordAt(offset), f.lineEnd(f.wordAt(offset))) + "\n")
			}
		}
		return prelude{tokens[:len(tokens)-1], directives.String()}
	}))
	return read.(func() prelude)()
}
