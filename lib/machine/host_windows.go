package machine

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// processorInformation is SYSTEM_LOGICAL_PROCESSOR_INFORMATION, with its union
// read as a CACHE_DESCRIPTOR.
type processorInformation struct {
	mask         uintptr
	relationship uint32
	_            [unsafe.Sizeof(uintptr(0)) - 4]byte
	level, ways  uint8
	line         uint16
	size, kind   uint32
	_            uint32
}

const (
	relationCore     = 0
	relationCache    = 2
	kindInstruction  = 1
	kindTrace        = 3
	fullyAssociative = 0xFF
)

func probeHost() hostReport {
	report := hostReport{origin: "GetLogicalProcessorInformation", model: os.Getenv("PROCESSOR_IDENTIFIER")}
	records := processorRecords()
	coresOf := func(mask uintptr) (cores int) {
		for _, record := range records {
			if record.relationship == relationCore && record.mask&mask != 0 {
				cores++
			}
		}
		return cores
	}
	report.cores = coresOf(^uintptr(0))
	for _, record := range records {
		if record.relationship != relationCache || record.mask&1 == 0 || record.kind == kindTrace {
			continue
		}
		cache := Cache{
			Size: int(record.size), Line: int(record.line), Ways: int(record.ways),
			SharedBy: coresOf(record.mask),
		}
		if record.ways == fullyAssociative {
			cache.Ways = FullyAssociative
		}
		report.caches = append(report.caches, hostCache{int(record.level), record.kind == kindInstruction, cache})
	}
	return report
}

// processorRecords covers one processor group, which has at most 64 processors.
func processorRecords() []processorInformation {
	const recordSize = uint32(unsafe.Sizeof(processorInformation{}))
	records := make([]processorInformation, 1024)
	length := uint32(len(records)) * recordSize
	procedure := windows.NewLazySystemDLL("kernel32.dll").NewProc("GetLogicalProcessorInformation")
	if ok, _, _ := procedure.Call(uintptr(unsafe.Pointer(&records[0])), uintptr(unsafe.Pointer(&length))); ok == 0 {
		return nil
	}
	return records[:length/recordSize]
}
