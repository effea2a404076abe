package gpu

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"loopbook/internal/ir"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly/mapping"
)

// An Option sets by hand something that [Map] would choose. It prints as the Go that makes it.
type Option struct {
	text  string
	apply func(s *settings, kernel string) error
}

func (o Option) String() string { return o.text }

type settings struct {
	mapping.Options
	language ir.Language
	budget   isl.Budget
	texts    []string
	only     []string
}

// maxStaticShared is the shared memory that a kernel can declare on every GPU without asking the driver for more.
const maxStaticShared = 48 << 10

// maxConstant is the constant memory that every GPU gives a file.
const maxConstant = 64 << 10

func newSettings(m machine.Machine, options []Option) (*settings, error) {
	if err := m.Validate(); err != nil {
		return nil, err
	}
	if m.GPU == nil {
		return nil, fmt.Errorf("the machine %s is no GPU: use one such as machine.H100 or machine.MI210", m.Name)
	}
	s := &settings{language: ir.OpenCL, budget: isl.DefaultBudget}
	s.Limits = mapping.Limits{Cores: m.Cores, Warp: m.GPU.WaveSize, BlockThreads: m.GPU.MaxGroupSize, SharedBytes: int64(min(m.GPU.Local.Max, maxStaticShared)), ConstantBytes: maxConstant}
	s.Sizes = map[string]mapping.Sizes{}
	if m.GPU.Vendor == machine.NVIDIA {
		s.language = ir.CUDA
	}
	for _, option := range options {
		if option.apply == nil {
			continue
		}
		if err := option.apply(s, ""); err != nil {
			return nil, fmt.Errorf("%s: %w", option, err)
		}
		s.texts = append(s.texts, option.text)
	}
	return s, nil
}

func call[T any](name string, args ...T) string {
	texts := make([]string, len(args))
	for i, arg := range args {
		if texts[i] = fmt.Sprint(arg); any(arg) == any(texts[i]) {
			texts[i] = strconv.Quote(texts[i])
		}
	}
	return name + "(" + strings.Join(texts, ", ") + ")"
}

// overall returns an option that cannot be confined to one kernel.
func overall(text string, apply func(*settings) error) Option {
	return Option{text, func(s *settings, kernel string) error {
		if kernel != "" {
			return fmt.Errorf("%s holds for all kernels, so it goes outside In", text)
		}
		return apply(s)
	}}
}

// sizing returns an option that sets numbers from 1 to most.
func sizing(name string, most int, values []int, set func(*mapping.Sizes)) Option {
	return Option{call(name, values...), func(s *settings, kernel string) error {
		for _, value := range values {
			if value < 1 || value > most {
				return fmt.Errorf("a size must be from 1 to %d", most)
			}
		}
		sizes := s.Sizes[kernel]
		set(&sizes)
		s.Sizes[kernel] = sizes
		return nil
	}}
}

// As sets the language that the program is shown and run in. The default is CUDA for NVIDIA's GPUs
// and OpenCL for others.
func As(language loop.Language) Option {
	return overall("As(loop."+strings.TrimSuffix(language.String(), " C")+")", func(s *settings) error {
		if language <= loop.C || language > loop.HIP {
			return errors.New("the languages are loop.CUDA, loop.OpenCL and loop.HIP")
		}
		s.language = ir.Language(language)
		return nil
	})
}

// Threads names the loops that go to threads, starting with the one along which neighbouring threads
// lie. All others run in order: inside a thread, or on the host where they must. A loop that carries
// a dependence is refused.
func Threads(loops ...string) Option {
	return overall(call("Threads", loops...), func(s *settings) error {
		if len(loops) == 0 {
			return errors.New("name at least one loop")
		}
		s.Threads = append([]string{}, loops...)
		return nil
	})
}

// Shared stages exactly these arrays in shared memory, whatever the profit. With no names, none is.
func Shared(arrays ...string) Option {
	return overall(call("Shared", arrays...), func(s *settings) error {
		s.Shared = append([]string{}, arrays...)
		return nil
	})
}

// Plain gives each thread one element, with no shared or constant memory and no time tiling. It is
// the mapping that one would write first, and a baseline for the others.
func Plain() Option {
	return overall("Plain()", func(s *settings) error {
		s.Plain = true
		return nil
	})
}

// Reassociate lets the terms of floating-point sums and products be taken in another order, so that many
// threads share them. The order is fixed, so every run gives the same result. Integers, minima and
// maxima are shared out without it.
func Reassociate() Option {
	return overall("Reassociate()", func(s *settings) error {
		s.Reassociate = true
		return nil
	})
}

// Devices cuts each launch into parts for so many devices. A part gets only the stretch of each array
// that it touches, and after a launch it receives what others wrote there. Where fewer devices are
// present, the parts share them.
func Devices(count int) Option {
	const most = 64
	return overall(call("Devices", count), func(s *settings) error {
		if count < 1 || count > most {
			return fmt.Errorf("the number of devices must be from 1 to %d", most)
		}
		s.Devices = count
		return nil
	})
}

// Texture reads these arrays through texture objects, or in OpenCL through images. They must hold
// float, int or unsigned.
func Texture(arrays ...string) Option {
	return overall(call("Texture", arrays...), func(s *settings) error {
		s.Textures = append([]string{}, arrays...)
		return nil
	})
}

// Only confines [Rewrite] to the functions with these names.
func Only(functions ...string) Option {
	return overall(call("Only", functions...), func(s *settings) error {
		s.only = append(s.only, functions...)
		return nil
	})
}

// Within sets how long the mapping of one function may take. After that the [Plain] mapping gets as
// long again, and failing that the loops stay on the host. Without it the limit is an amount of work,
// about ten seconds' worth, so that a busy machine gives the same result.
func Within(budget time.Duration) Option {
	return overall(call("Within", budget), func(s *settings) error {
		if budget <= 0 {
			return errors.New("the budget must be positive")
		}
		s.budget = isl.Budget{Time: budget}
		return nil
	})
}

// Block sets the threads of a block along the first two mapped loops. A kernel with one takes only x.
func Block(x, y int) Option {
	return sizing("Block", 4096, []int{x, y}, func(s *mapping.Sizes) { s.Block = [2]int{x, y} })
}

// PerThread sets how many elements a thread computes along the first two mapped loops.
func PerThread(x, y int) Option {
	return sizing("PerThread", 32, []int{x, y}, func(s *mapping.Sizes) { s.Each = [2]int{x, y} })
}

// Depth sets how many iterations of a thread's own loop, such as k in a matrix product, are staged at a time.
// A kernel without such a loop has no use for it.
func Depth(iterations int) Option {
	return sizing("Depth", 256, []int{iterations}, func(s *mapping.Sizes) { s.Depth = iterations })
}

// TimeTile sets how many time steps of a stencil one launch runs. With 1 there is no time tiling.
func TimeTile(steps int) Option {
	return sizing("TimeTile", 256, []int{steps}, func(s *mapping.Sizes) { s.Steps = steps })
}

// In confines [Block], [PerThread], [Depth] and [TimeTile] to one kernel, named as in [PlanOf].
func In(kernel string, options ...Option) Option {
	args := []any{kernel}
	for _, option := range options {
		args = append(args, option)
	}
	return Option{call("In", args...), func(s *settings, _ string) error {
		for _, option := range options {
			if option.apply == nil {
				continue
			}
			if err := option.apply(s, kernel); err != nil {
				return err
			}
		}
		return nil
	}}
}
