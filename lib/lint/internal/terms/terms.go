// Package terms speaks of a GPU in its vendor's words. What OpenCL calls local memory is CUDA's shared
// memory, and what CUDA calls local memory is scratch, so a reader cannot be left to translate.
package terms

import (
	"fmt"
	"math"
	"strings"

	"loopbook/internal/occupancy"
	"loopbook/lib/machine"
)

// Terms is a vendor's vocabulary. The zero value is OpenCL's and AMD's.
type Terms struct{ CUDA bool }

// Of returns the terms for a GPU, which may be nil.
func Of(gpu *machine.GPU) Terms { return Terms{gpu != nil && gpu.Vendor == machine.NVIDIA} }

var vocabularies = map[Terms]*strings.Replacer{
	{}: strings.NewReplacer("{thread}", "work-item", "{group}", "group", "{wave}", "wave", "{a core}", "a core",
		"{local}", "local memory", "{scratch}", "scratch",
		"{Thread}", "Work-item", "{Group}", "Group", "{Local}", "Local", "{Scratch}", "Scratch"),
	{CUDA: true}: strings.NewReplacer("{thread}", "thread", "{group}", "block", "{wave}", "warp", "{a core}", "an SM",
		"{local}", "shared memory", "{scratch}", "local memory",
		"{Thread}", "Thread", "{Group}", "Block", "{Local}", "Shared", "{Scratch}", "Local"),
}

// Say formats a text in which {thread}, {group}, {wave}, {a core}, {local} and {scratch} stand for the
// vendor's words. {Local} and {Scratch} come before the word bytes.
func (t Terms) Say(format string, args ...any) string {
	return vocabularies[t].Replace(fmt.Sprintf(format, args...))
}

// Limit names what limits occupancy.
func (t Terms) Limit(limit string) string {
	if words, found := limits[limit]; found {
		return t.Say("%s", words)
	}
	return limit
}

var limits = map[string]string{occupancy.LimitWaves: "{wave} slots", occupancy.LimitLocal: "{local}", occupancy.LimitGroupSize: "{group} size"}

// Occupancy gives it as the vendor's tools count it: in waves on a SIMD, or in warps on an SM and percent.
func (t Terms) Occupancy(wavesOnASIMD, wavesOnACore, percent int) string {
	if t.CUDA {
		return fmt.Sprintf("%s an SM (%d%%)", Counted(wavesOnACore, "warp"), percent)
	}
	return Counted(wavesOnASIMD, "wave") + " a SIMD"
}

// Resident returns the waves of whole groups that fill a fraction of a core, and that in percent.
func Resident(gpu *machine.GPU, fraction float64) (waves, percent int) {
	return int(math.Round(fraction * float64(gpu.MaxWaves*gpu.SIMDs))), int(math.Round(100 * fraction))
}

// Counted returns a number with its noun.
func Counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
