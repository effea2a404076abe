// Package extra holds the bindings of the packages that a user has asked for with make's WITH. The checkout has none:
// the generator writes them elsewhere, and the build lays them over this folder.
package extra

import "embed"

// Types holds a stub of each package: its declarations, without function bodies.
//
//go:embed all:types
var Types embed.FS

// Symbols maps the path of each importable package to a function that lists its compiled symbols.
var Symbols = map[string]func() map[string]any{}

// Names maps those paths to the names of the packages.
var Names = map[string]string{}
