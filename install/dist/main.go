// Dist builds the release archives in dist/. Run it from the top of the checkout, with no arguments
// for every platform or with some such as linux/amd64.
package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"loopbook/internal/version"
)

const (
	outputDir   = "dist"
	mainPackage = "loopbook/cmd/loopbook"
)

var allPlatforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64"}

// platform is a target of the Go compiler.
type platform struct{ os, arch string }

func main() {
	log.SetFlags(0)
	log.SetPrefix("dist: ")
	names := os.Args[1:]
	if len(names) == 0 {
		names = allPlatforms
	}
	if err := releaseAll(names); err != nil {
		log.Fatal(err)
	}
}

func releaseAll(names []string) error {
	if err := os.MkdirAll(outputDir, 0o777); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, name := range names {
		goos, arch, _ := strings.Cut(name, "/")
		file, archive, err := platform{goos, arch}.release()
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if err := os.WriteFile(filepath.Join(outputDir, file), archive, 0o666); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), file)
		log.Printf("%s, %.1f MB", file, float64(len(archive))/1e6)
	}
	return os.WriteFile(filepath.Join(outputDir, "SHA256SUMS"), sums.Bytes(), 0o666)
}

// release returns the platform's archive, which unpacks to one folder.
func (p platform) release() (file string, archive []byte, err error) {
	stage, err := os.MkdirTemp("", "loopbook-dist")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(stage)
	name := fmt.Sprintf("loopbook-%s-%s-%s", version.Number, p.os, p.arch)
	if err := p.assemble(filepath.Join(stage, name)); err != nil {
		return "", nil, err
	}
	if p.os == "windows" {
		archive, err = zipped(os.DirFS(stage))
		return name + ".zip", archive, err
	}
	archive, err = tarred(os.DirFS(stage))
	return name + ".tar.gz", archive, err
}

// assemble fills dir with the program, the manual and the licences.
func (p platform) assemble(dir string) error {
	if err := os.CopyFS(filepath.Join(dir, "docs"), os.DirFS("docs")); err != nil {
		return err
	}
	if err := os.Remove(filepath.Join(dir, "docs", "docs.go")); err != nil {
		return err
	}
	for _, name := range []string{"LICENSE", "README.md"} {
		text, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o666); err != nil {
			return err
		}
	}
	notices, err := p.notices()
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "NOTICES.txt"), notices, 0o666); err != nil {
		return err
	}
	_, err = p.goCommand("build", "-trimpath", "-ldflags=-s -w", "-o", dir, mainPackage)
	return err
}

func (p platform) goCommand(args ...string) ([]byte, error) {
	command := exec.Command("go", args...)
	command.Env = append(os.Environ(), "GOOS="+p.os, "GOARCH="+p.arch, "CGO_ENABLED=0")
	command.Stderr = os.Stderr
	return command.Output()
}
