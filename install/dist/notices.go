package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var noticeName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|copyright|notice|patents)`)

// component is a module that is linked into the program.
type component struct {
	root string
	dirs []string // of its linked packages, which may carry licences of their own
}

// notices gathers the licences of Go and of every module that the program links on this platform.
func (p platform) notices() ([]byte, error) {
	components, err := p.components()
	if err != nil {
		return nil, err
	}
	text := bytes.NewBufferString("loopbook includes the following software, under these licences.\n")
	for _, name := range slices.Sorted(maps.Keys(components)) {
		files, err := components[name].noticeFiles()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		for _, file := range files {
			notice, err := os.ReadFile(file)
			if err != nil {
				return nil, err
			}
			relative := filepath.ToSlash(strings.TrimPrefix(file, components[name].root+string(filepath.Separator)))
			fmt.Fprintf(text, "\n======== %s: %s ========\n\n%s", name, relative, notice)
		}
	}
	return text.Bytes(), nil
}

// components returns the linked modules by path and version.
func (p platform) components() (map[string]component, error) {
	const format = "{{if .Standard}}Go\t{{.Root}}\t{{.Root}}" +
		"{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Version}}\t{{.Module.Dir}}\t{{.Dir}}{{end}}"
	listing, err := p.goCommand("list", "-deps", "-f", format, mainPackage)
	if err != nil {
		return nil, err
	}
	components := map[string]component{}
	for line := range strings.Lines(string(listing)) {
		if fields := strings.Split(strings.TrimSpace(line), "\t"); len(fields) == 3 {
			name, root, dir := fields[0], fields[1], fields[2]
			components[name] = component{root, append(components[name].dirs, dir)}
		}
	}
	return components, nil
}

// noticeFiles looks in each linked package's folder, and in those above it up to the module's.
func (c component) noticeFiles() ([]string, error) {
	dirs := map[string]bool{}
	for _, dir := range c.dirs {
		for ; len(dir) >= len(c.root); dir = filepath.Dir(dir) {
			dirs[dir] = true
		}
	}
	var files []string
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if !entry.IsDir() && noticeName.MatchString(entry.Name()) && filepath.Ext(entry.Name()) != ".go" {
				files = append(files, filepath.Join(dir, entry.Name()))
			}
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("no licence file in %s", c.root)
	}
	return files, nil
}
