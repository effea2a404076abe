package memory

import (
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
)

func TestSmallAllocationsAddUp(t *testing.T) {
	const room, piece = 64 * mebibyte, mebibyte / 2
	runtime.GC()
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(int64(InUse()) + room))
	if err := Check(1e30); err == nil || !strings.HasPrefix(err.Error(), "out of memory") {
		t.Errorf("a size beyond any machine gave %v", err)
	}
	var kept [][]byte
	for len(kept)*piece < 4*room && Check(piece) == nil {
		kept = append(kept, make([]byte, piece))
	}
	if got := len(kept) * piece; got < room-SmallChange || got > room+SmallChange {
		t.Errorf("%d bytes were allowed, with room for %d", got, room)
	}
	clear(kept)
	if err := Check(room / 2); err != nil {
		t.Errorf("garbage was counted: %v", err)
	}
}
