package cfront

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/shlex"

	"loopbook/internal/files"
	"loopbook/internal/ir"
)

// Sources returns the files that paths stand for, without their text, which [Source.Load] reads. A
// folder stands for the source files under it, and a .json file for those of a compile_commands.json,
// each with its own flags. The given flags come after those.
func Sources(paths, flags []string) ([]Source, error) {
	var all []Source
	for _, path := range paths {
		found, err := []Source{Named(path)}, error(nil)
		if info, statErr := os.Stat(path); statErr == nil && info.IsDir() {
			found, err = sourcesUnder(path)
		} else if strings.EqualFold(filepath.Ext(path), ".json") {
			found, err = compileCommands(path)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	for i := range all {
		if err := all[i].AddFlags(flags...); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func sourcesUnder(folder string) ([]Source, error) {
	var found []Source
	root := folder + string(filepath.Separator) // so that a link to a folder is followed
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		case !entry.IsDir() && IsSource(path):
			found = append(found, Named(path))
		}
		return nil
	})
	return found, err
}

// A compileCommand is one entry of clang's JSON compilation database.
type compileCommand struct {
	Directory, File, Command string
	Arguments                []string
}

func compileCommands(path string) ([]Source, error) {
	saved, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var commands []compileCommand
	if err := json.Unmarshal([]byte(files.Text(saved)), &commands); err != nil {
		return nil, fmt.Errorf("%s is not a list of compile commands: %w", path, err)
	}
	var found []Source
	seen := map[string]bool{}
	for i, command := range commands {
		source, err := command.source(filepath.Dir(path))
		if err != nil {
			return nil, fmt.Errorf("%s: entry %d: %w", path, i+1, err)
		}
		if key := fmt.Sprint(source); IsSource(source.File) && !seen[key] {
			seen[key], found = true, append(found, source)
		}
	}
	return found, nil
}

func (c compileCommand) source(folder string) (source Source, err error) {
	if c.File == "" {
		return source, fmt.Errorf("it has no %q", "file")
	}
	words := c.Arguments
	if words == nil {
		if words, err = shlex.Split(c.Command); err != nil {
			return source, err
		}
	}
	folder = within(folder, c.Directory)
	if words, err = withResponseFiles(words, folder); err != nil {
		return source, err
	}
	source = Named(within(folder, c.File))
	if len(words) > 0 && strings.HasPrefix(filepath.Base(words[0]), "hipcc") && (source.CPlusPlus || source.Language == ir.CUDA) {
		source.Language = ir.HIP
	}
	if !IsSource(source.File) && !slices.Contains(words, "-x") {
		return source, nil
	}
	_, err = source.addFlags(words, folder) // the unknown words are the compiler, the file, and flags of no account
	return source, err
}

// withResponseFiles replaces @file, and nvcc's --options-file file, by the words in the file.
func withResponseFiles(words []string, folder string) ([]string, error) {
	var all []string
	for i := 0; i < len(words); i++ {
		name, isFile := strings.CutPrefix(words[i], "@")
		if (name == "--options-file" || name == "-optf") && i+1 < len(words) {
			i++
			name, isFile = words[i], true
		}
		if !isFile {
			all = append(all, name)
			continue
		}
		saved, err := readFile(within(folder, name))
		if err != nil {
			return nil, err
		}
		more, err := shlex.Split(files.Text(saved))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		all = append(all, more...)
	}
	return all, nil
}
