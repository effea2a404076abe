//go:build !go1.27

package rtype

// mapLayoutWords counts the sizes and offsets in the descriptor of a map type.
const mapLayoutWords = 3 //nolint:unused // the runtime reads them
