//go:build !linux

package memory

// systemMemory returns more than any machine has, as the true figure is not known here.
func systemMemory() uint64 { return 1 << 43 }

func addressesLeft() uint64 { return systemMemory() }
