// Package docs carries the manual inside the program, so that the examples can link to it.
package docs

import "embed"

// Pages are the pages of the manual.
//
//go:embed *.md
var Pages embed.FS
