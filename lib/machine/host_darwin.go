package machine

import (
	"cmp"
	"encoding/binary"

	"golang.org/x/sys/unix"
)

// probeHost counts all the cores, and describes the caches of a performance core where there are
// two kinds. macOS does not report associativity.
func probeHost() hostReport {
	report := hostReport{origin: "sysctl", cores: sysctlInt("hw.physicalcpu")}
	report.model, _ = unix.Sysctl("machdep.cpu.brand_string")
	line := sysctlInt("hw.cachelinesize")
	report.caches = []hostCache{
		{1, true, Cache{Size: hardware("l1icachesize"), Line: line}},
		{1, false, Cache{Size: hardware("l1dcachesize"), Line: line}},
		{2, false, Cache{Size: hardware("l2cachesize"), Line: line, SharedBy: hardware("cpusperl2")}},
		{3, false, Cache{Size: hardware("l3cachesize"), Line: line, SharedBy: report.cores}},
	}
	return report
}

func hardware(name string) int {
	return cmp.Or(sysctlInt("hw.perflevel0."+name), sysctlInt("hw."+name))
}

// sysctlInt reads a 32-bit or 64-bit value, or zero if there is none.
func sysctlInt(name string) int {
	raw, _ := unix.SysctlRaw(name)
	var word [8]byte
	copy(word[:], raw)
	return int(binary.LittleEndian.Uint64(word[:]))
}
