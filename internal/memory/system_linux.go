package memory

import (
	"fmt"
	"math"
	"os"
	"path"
	"strings"
	"syscall"
)

// systemMemory returns the least of the machine's memory, the limits of the process's control groups, and what is
// left of its address space.
func systemMemory() uint64 {
	limit := uint64(math.MaxUint64)
	var info syscall.Sysinfo_t
	if syscall.Sysinfo(&info) == nil {
		limit = (info.Totalram + info.Totalswap) * uint64(info.Unit)
	}
	limit = min(limit, addressesLeft()/2+uint64(InUse())) // the heap never gives addresses back, so garbage counts too
	groups, _ := os.ReadFile("/proc/self/cgroup")         // without it there are none
	for line := range strings.Lines(string(groups)) {
		root, file := "/sys/fs/cgroup", "memory.max"
		_, group, found := strings.Cut(strings.TrimSpace(line), "::")
		if !found {
			root, file = root+"/memory", "memory.limit_in_bytes"
			_, group, found = strings.Cut(strings.TrimSpace(line), ":memory:")
		}
		for ; found; group, found = path.Dir(group), len(group) > 1 {
			if bytes, ok := firstNumber(path.Join(root, group, file)); ok {
				limit = min(limit, bytes)
			}
		}
	}
	return limit
}

// addressesLeft returns what ulimit -v leaves of the address space.
func addressesLeft() uint64 {
	var space syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &space) != nil || space.Cur == math.MaxUint64 {
		return math.MaxUint64
	}
	pages, _ := firstNumber("/proc/self/statm")
	return space.Cur - min(space.Cur, pages*uint64(os.Getpagesize()))
}

func firstNumber(file string) (number uint64, ok bool) {
	text, _ := os.ReadFile(file) // a missing file has no number
	_, err := fmt.Sscan(string(text), &number)
	return number, err == nil
}
