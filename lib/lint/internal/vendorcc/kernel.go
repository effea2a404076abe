package vendorcc

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"loopbook/internal/ir"
)

// A Kernel is what the compiler gave one kernel.
type Kernel struct {
	// Name is as c++filt prints it, without parameters. The File of Pos is absolute.
	Name string
	ir.Pos
	Registers, ScalarRegisters, ScratchBytes, SpillBytes, LocalBytes int
	// OpenStack says that the compiler could not see every call, and guessed at what the others take.
	OpenStack bool

	symbol string
}

func newKernel(symbol string) *Kernel {
	return &Kernel{Name: demangle.Filter(symbol, demangle.NoParams), symbol: symbol}
}

// How alike two names of kernels are.
const (
	unlike = iota
	sameTemplate
	withDefaults // one leaves out arguments of the template
	same
)

// spelling matches what differs between ways of writing one name.
var spelling = regexp.MustCompile(`\(anonymous namespace\)::|_overload\d+$|\s+|(\b\d+)[uUlL]+\b`)

func (k *Kernel) likeness(name string) int {
	own, other := spelling.ReplaceAllString(k.Name, "$1"), spelling.ReplaceAllString(name, "$1")
	ownTemplate, _, _ := strings.Cut(own, "<")
	otherTemplate, _, _ := strings.Cut(other, "<")
	switch {
	case own == other:
		return same
	case ownTemplate != otherTemplate:
		return unlike
	case strings.HasSuffix(other, "<>") || strings.HasPrefix(own, strings.TrimSuffix(other, ">")+","):
		return withDefaults
	default:
		return sameTemplate
	}
}

// Match finds the compiler's kernel for each of those that were read. Overloads are told apart by their
// lines. An instance whose arguments are spelt in another way is found only if no other could be meant.
func (r *Result) Match(kernels []*ir.Func) map[*ir.Func]*Kernel {
	matched, left := map[*ir.Func]*Kernel{}, slices.Clone(r.Kernels)
	for least := same; least > unlike; least-- {
		for _, f := range kernels {
			alike := slices.DeleteFunc(slices.Clone(left), func(k *Kernel) bool { return k.likeness(f.Name) < least })
			if matched[f] != nil || len(alike) == 0 || least == sameTemplate && len(alike) > 1 {
				continue
			}
			distance := func(k *Kernel) int { return max(k.Line-f.Line, f.Line-k.Line) }
			matched[f] = slices.MinFunc(alike, func(a, b *Kernel) int { return cmp.Compare(distance(a), distance(b)) })
			left = slices.DeleteFunc(left, func(k *Kernel) bool { return k == matched[f] })
		}
	}
	return matched
}

// IsCalled reports whether k is the kernel of that name, or if the name has no arguments, an instance of it.
func (k *Kernel) IsCalled(name string) bool {
	likeness := k.likeness(name)
	return likeness > sameTemplate || likeness == sameTemplate && !strings.Contains(name, "<")
}
