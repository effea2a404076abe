package offload

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"

	"loopbook/internal/ir"
)

// The runtime's parts, in the order in which they are printed. Each paragraph is one definition.
var (
	//go:embed start.txt
	start string
	//go:embed cuda.txt
	cudaRuntime string
	//go:embed opencl.txt
	openCLRuntime string
	//go:embed transfers.txt
	transfers string
	//go:embed common.txt
	common string
)

var (
	runtimeName = regexp.MustCompile(`\bloopbook_\w+`)
	// defined matches the name that a paragraph defines: a function, a variable or a struct.
	defined = regexp.MustCompile(`(?m)^(?:static .*?\b(loopbook_\w+)(?:\(|;| =)|\} \*?(loopbook_\w+);|struct (loopbook_\w+) \{)`)
)

// inHIP spells text that is written for CUDA as HIP does, if that is the language.
func inHIP(language ir.Language, text string) string {
	if language == ir.HIP {
		return strings.ReplaceAll(text, "cuda", "hip")
	}
	return text
}

// runtimeFor returns as much of the runtime as some code uses.
func runtimeFor(language ir.Language, code string) string {
	own, devices, wait := inHIP(language, cudaRuntime), "1", inHIP(language, "LOOPBOOK_CHECK(cudaDeviceSynchronize())")
	if language == ir.OpenCL {
		own = openCLRuntime
	}
	if strings.Contains(code, ir.DeviceUse) {
		devices, wait = "64", "loopbook_wait_all()"
	}
	paragraphs := strings.Split(strings.NewReplacer("@DEVICES@", devices, "@WAIT@", wait).Replace(start+"\n"+own+"\n"+transfers+"\n"+common), "\n\n")
	used := append(runtimeName.FindAllString(code, -1), "loopbook_wait", "loopbook_check")
	for i, paragraph := range slices.Backward(paragraphs) {
		if match := defined.FindStringSubmatch(paragraph); match != nil && !slices.Contains(used, match[1]+match[2]+match[3]) {
			paragraphs = slices.Delete(paragraphs, i, i+1)
		} else {
			used = append(used, runtimeName.FindAllString(paragraph, -1)...)
		}
	}
	return strings.TrimSpace(strings.Join(paragraphs, "\n\n")) + "\n"
}
