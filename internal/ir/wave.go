package ir

import "strings"

// WarpSize returns what warpSize is in a language, for a target such as gfx90a or for none.
func WarpSize(language Language, arch string) int {
	if len(arch) == len("gfx90a") && strings.HasPrefix(arch, "gfx") || language == HIP && arch == "" {
		return 64
	}
	return 32
}
