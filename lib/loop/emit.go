package loop

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"loopbook/internal/files"
	"loopbook/internal/ir"
	"loopbook/internal/offload"
)

// Emit returns a source file in language that holds the program and compiles by itself. A program
// that was mapped to a GPU can be had as CUDA, HIP or OpenCL, with its host code.
func (p *Program) Emit(language Language) (string, error) {
	unit, entry := p.tree().Unit(), p.tree().Entry()
	if p.launches() && language > C && language <= HIP {
		return offload.File(p.tree(), ir.Language(language)), nil
	}
	isCUDA := func(l Language) bool { return slices.Contains([]Language{CUDA, HIP}, l) }
	if own := p.Language(); language != own && (!isCUDA(language) || !isCUDA(own)) {
		return "", fmt.Errorf("%s is written in %v and cannot be emitted as %v", p.Name(), own, language)
	}
	listing := ir.Print(unit, ir.Language(language), entry)
	if call := listing.Lacking; call != nil {
		return "", unit.Errorf(call.Pos, "this has no spelling in %v once it is read", language).WithHint("Compile the source file itself.")
	}
	return listing.Text, nil
}

// Save writes the program as a source file that compiles by itself. For a program that was mapped to a
// GPU the name's ending chooses the language: .cu is CUDA, .hip is HIP, .c is C that uses OpenCL, and .cl
// has that file's kernels alone.
func (p *Program) Save(path string) error {
	language := p.Language()
	if p.launches() {
		ending := strings.ToLower(filepath.Ext(path))
		if ending == ".cl" {
			return files.Write(path, []byte(offload.Kernels(ir.OpenCL, ir.Launched(p.tree().Entry())...)))
		}
		var known bool
		if language, known = map[string]Language{".cu": CUDA, ".hip": HIP, ".c": OpenCL}[ending]; !known {
			return fmt.Errorf("cannot save %s: the name must end in .cu, .hip, .c or .cl", path)
		}
	}
	text, err := p.Emit(language)
	if err != nil {
		return err
	}
	return files.Write(path, []byte(text))
}
