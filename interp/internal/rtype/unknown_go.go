//go:build go1.28

package rtype

import _ "embed"

// A newer Go may lay types out or pass arguments in another way, so it must be tested before it is allowed here and in
// the Makefile. No file matches the pattern below: the go command prints it and stops before it compiles anything.
//
//go:embed "loopbook's kernel needs Go 1.26 or 1.27. Run make, or set GOTOOLCHAIN=go1.26.8"
var unknownGo string
