package machine

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
)

func probeHost() hostReport { return probeLinux(os.DirFS("/")) }

var modelName = regexp.MustCompile(`(?m)^model name\s*:\s*(.*)$`)

// probeLinux reads sysfs below root. What is missing stays zero.
func probeLinux(root fs.FS) hostReport {
	const cpus = "sys/devices/system/cpu"
	read := func(elements ...string) string {
		data, _ := fs.ReadFile(root, path.Join(elements...))
		return strings.TrimSpace(string(data))
	}
	number := func(elements ...string) int {
		value, _ := parseSize(read(elements...))
		return value
	}
	// A core is known by its threads. On a hybrid processor, cores differ in how many they have.
	coresOf := func(list string) int {
		cores := map[string]bool{}
		for _, cpu := range members(list) {
			name := "cpu" + strconv.Itoa(cpu)
			cores[cmp.Or(read(cpus, name, "topology/thread_siblings_list"), name)] = true
		}
		return len(cores)
	}
	report := hostReport{origin: "/" + cpus, cores: coresOf(read(cpus, "online"))}
	if match := modelName.FindStringSubmatch(read("proc/cpuinfo")); match != nil {
		report.model = match[1]
	}
	folders, _ := fs.Glob(root, cpus+"/cpu0/cache/index*")
	for _, folder := range folders {
		report.caches = append(report.caches, hostCache{
			level:       number(folder, "level"),
			instruction: read(folder, "type") == "Instruction",
			Cache: Cache{
				Size:     number(folder, "size"),
				Line:     number(folder, "coherency_line_size"),
				Ways:     number(folder, "ways_of_associativity"),
				SharedBy: coresOf(read(folder, "shared_cpu_list")),
			},
		})
	}
	return report
}

// members lists a Linux CPU list such as "0-3,8".
func members(list string) (cpus []int) {
	for span := range strings.SplitSeq(list, ",") {
		from, to, _ := strings.Cut(span, "-")
		first, err := strconv.Atoi(from)
		if err != nil {
			continue
		}
		last, err := strconv.Atoi(to)
		if err != nil {
			last = first
		}
		for cpu := first; cpu <= last; cpu++ {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}
