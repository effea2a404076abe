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
	var space syscall.Rlimit
	if pages, ok := firstNumber("/proc/self/statm"); ok && syscall.Getrlimit(syscall.RLIMIT_AS, &space) == nil {
		left := space.Cur - min(space.Cur, pages*uint64(os.Getpagesize()))
		limit = min(limit, left/2+uint64(InUse())) // the heap never gives addresses back, so garbage counts too
	}
	groups, _ := os.ReadFile("/proc/self/cgroup") // without it there are none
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

func firstNumber(file string) (number uint64, ok bool) {
	text, _ := os.ReadFile(file) // a missing file has no number
	_, err := fmt.Sscan(string(text), &number)
	return number, err == nil
}
