package machine

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

// sysfs describes four cores of two threads. A cache is its level, type, size, ways and CPUs.
func sysfs(caches ...string) fstest.MapFS {
	const cpus = "sys/devices/system/cpu/"
	root := fstest.MapFS{
		"proc/cpuinfo":  {Data: []byte("processor\t: 0\nmodel name\t: Some CPU\n")},
		cpus + "online": {Data: []byte("0-7\n")},
	}
	for cpu := range 8 {
		root[fmt.Sprintf("%scpu%d/topology/thread_siblings_list", cpus, cpu)] = &fstest.MapFile{Data: fmt.Appendf(nil, "%d,%d\n", cpu%4, cpu%4+4)}
	}
	for index, cache := range caches {
		values := append(strings.Fields(cache), "64")
		for i, name := range []string{"level", "type", "size", "ways_of_associativity", "shared_cpu_list", "coherency_line_size"} {
			root[fmt.Sprintf("%scpu0/cache/index%d/%s", cpus, index, name)] = &fstest.MapFile{Data: []byte(values[i] + "\n")}
		}
	}
	return root
}

func TestHostReadsSysfs(t *testing.T) {
	m := describeHost(probeLinux(sysfs("1 Data 48K 12 0,4", "1 Instruction 32K 8 0,4", "3 Unified 12288K 0 0-7", "2 Unified 1280K 10 0,4")))
	got := []string{fmt.Sprint(m.Description, ", ", m.Cores, " cores, L1I ", m.InstructionCache.Size)}
	for level, c := range m.Caches {
		source, _ := m.SourceOf(m.LevelName(level) + " geometry")
		got = append(got, fmt.Sprint(c.Size/KiB, c.Ways, c.SharedBy, " ", source.Basis))
	}
	want := []string{"Some CPU, 4 cores, L1I 32768", "48 12 1 documented", "1280 10 1 documented", "12288 16 4 assumed"}
	if diff := cmp.Diff(want, got); diff != "" || m.Validate() != nil {
		t.Error(diff, m.Validate())
	}
}

func TestHostCountsCoresWithAndWithoutASecondThread(t *testing.T) {
	root := sysfs("1 Data 48K 12 0-1", "3 Unified 12288K 12 0-7")
	for cpu, siblings := range []string{"0-1", "0-1", "2-3", "2-3", "4", "5", "6", "7"} {
		root[fmt.Sprintf("sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu)].Data = []byte(siblings)
	}
	if m := describeHost(probeLinux(root)); m.Cores != 6 || m.Caches[0].SharedBy != 1 || m.Caches[1].SharedBy != 6 {
		t.Errorf("two cores of two threads and four of one are described as\n%v", m)
	}
}

func TestHostThatHidesItsCachesSaysSo(t *testing.T) {
	for _, root := range []fstest.MapFS{{}, sysfs(), sysfs("1 Data 0K 0 0")} {
		m := describeHost(probeLinux(root))
		if source, _ := m.SourceOf("L1 geometry"); m.Validate() != nil || source.Basis != Assumed {
			t.Errorf("%v, %+v", m.Validate(), source)
		}
	}
}
