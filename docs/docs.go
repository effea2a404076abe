// Package docs carries the manual inside the program, so that the examples can link to it.
package docs

import "embed"

// Pages are the pages of the manual, with their plots.
//
//go:embed *.md *.svg
var Pages embed.FS
