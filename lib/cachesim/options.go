package cachesim

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"loopbook/lib/cachesim/internal/engine"
	"loopbook/lib/cachesim/internal/nest"
	"loopbook/lib/cachesim/internal/trace"
	"loopbook/lib/machine"
)

// An Option changes how a simulation is run. One that does not apply to the
// input, such as [Pad] to a trace, is an error.
type Option func(*settings) error

type settings struct {
	machine                             machine.Machine
	input                               inputKind
	classify, flush, tlb, plain, sample bool
	cores, workers                      int
	seed                                uint64
	layout                              nest.Layout
	reading                             trace.Options
	maxIterations                       int64
}

type inputKind string

const (
	programInput inputKind = "a program"
	traceInput   inputKind = "a trace"
	handInput    inputKind = "a Simulator"
)

func newSettings(m machine.Machine, input inputKind, options []Option) (*settings, error) {
	if err := m.Validate(); err != nil {
		return nil, err
	}
	s := &settings{machine: m.Clone(), input: input, cores: 1, workers: runtime.GOMAXPROCS(0)}
	s.layout = nest.Layout{
		Padding: map[string]int64{}, Offsets: map[string]int64{},
		Addresses: map[string]uint64{}, Hints: map[string]engine.Hint{},
	}
	for _, option := range options {
		if option == nil {
			continue
		}
		if err := option(s); err != nil {
			return nil, err
		}
	}
	s.layout.Cores = s.cores
	return s, nil
}

// only makes an option for some kinds of input.
func only(name string, apply Option, inputs ...inputKind) Option {
	return func(s *settings) error {
		if !slices.Contains(inputs, s.input) {
			return fmt.Errorf("%s applies to %s, not to %s", name, inputs[0], s.input)
		}
		if err := apply(s); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	}
}

func inRange(value, least, most int) error {
	if value < least || value > most {
		return fmt.Errorf("%d is not from %d to %d", value, least, most)
	}
	return nil
}

// Classify sorts each level's misses into compulsory, capacity and conflict.
func Classify() Option {
	return func(s *settings) error { s.classify = true; return nil }
}

// Flush writes every dirty line back at the end, as Dinero does.
func Flush() Option {
	return func(s *settings) error { s.flush = true; return nil }
}

// TLB simulates the machine's data TLB as well.
func TLB() Option {
	return func(s *settings) error {
		if s.tlb = true; len(s.machine.TLB) == 0 {
			return errors.New("the machine has no TLB to simulate")
		}
		return nil
	}
}

// Seed sets the seed of random replacement, which is otherwise zero.
func Seed(seed int) Option {
	return func(s *settings) error { s.seed = uint64(seed); return nil }
}

// Plain simulates every access of a program. The counts are the same, so it is of
// use only to check that, or to time the difference.
//
// Without it, LRU write-back levels with no prefetcher, sectors or hints take shortcuts on one simulated
// core. A run of accesses to one line is one step. A loop is fast-forwarded once the caches' state
// repeats, which also works for FIFO. Repeated walks down a column are counted from the first two or
// three, if the rows are a multiple of 16 bytes long and the walks write nothing back.
func Plain() Option {
	return only("Plain", func(s *settings) error { s.plain = true; return nil }, programInput)
}

// Sample simulates part of a long run and scales its counts up, so that any size takes seconds. The
// result's Sampling says how much was simulated, and what error to expect.
//
// A program is sampled in windows of its loops, the first part of which only warms the caches. Two samples
// are taken, in different places and with different warming, and the error is their disagreement, or at
// least 3%. A run on several cores is simulated whole. So is a program that must be evaluated, which is
// refused if it makes more than 268 million accesses.
//
// Of a launch, up to 16 multiprocessors each run a stretch of their blocks. The blocks that fill one
// multiprocessor always run to their end.
func Sample() Option {
	return only("Sample", func(s *settings) error { s.sample = true; return nil }, programInput, kernelInput)
}

// Workers limits how many of this computer's cores do the work. It changes no count.
//
// A long run shares its sets among the cores, unless it has several line sizes, [Classify], [Cores], a
// prefetcher, or a random or optimal policy. LRU and FIFO write-back levels of up to 16 ways are searched
// with AVX2 or AVX-512. Other levels, inclusive and exclusive ones and those above them take a slower path.
//
// A GPU's multiprocessors are shared among the cores too. They run on one if results may depend on the
// order of blocks, as with a floating-point atomicAdd or a volatile load.
func Workers(count int) Option {
	return only("Workers", func(s *settings) error {
		s.workers = count
		return inRange(count, 1, 1<<10)
	}, programInput, traceInput, kernelInput)
}

// Cores shares the iterations of each "omp parallel for" loop among that many of
// the machine's cores, with private and shared levels kept coherent.
func Cores(count int) Option {
	return only("Cores", func(s *settings) error {
		s.cores = count
		if has := max(s.machine.Cores, 1); count < 1 || count > has {
			return fmt.Errorf("%d were asked for, and the machine has %d", count, has)
		}
		return nil
	}, programInput, handInput)
}

// Pad adds elements to the end of each row of an array with several dimensions.
func Pad(array string, elements int) Option {
	return only("Pad", func(s *settings) error {
		s.layout.Padding[array] = int64(elements)
		return inRange(elements, 0, 1<<30)
	}, programInput)
}

// Offset starts an array some bytes after the place where it would start.
func Offset(array string, bytes int) Option {
	return only("Offset", func(s *settings) error {
		s.layout.Offsets[array] = int64(bytes)
		return inRange(bytes, 0, 1<<40)
	}, programInput, kernelInput)
}

// Place puts an array at an address. Arrays that are placed may overlap.
func Place(array string, address uint64) Option {
	return only("Place", func(s *settings) error {
		if s.layout.Addresses[array] = address; address >= 1<<62 {
			return fmt.Errorf("the address %#x is not below 2^62", address)
		}
		return nil
	}, programInput)
}

// Align starts each array at the first multiple of bytes after the one before. The
// default is 4096.
func Align(bytes int) Option {
	return only("Align", func(s *settings) error {
		if s.layout.Alignment = uint64(bytes); bytes <= 0 || bytes&(bytes-1) != 0 || bytes > 1<<40 {
			return fmt.Errorf("%d is not a power of two up to 2^40", bytes)
		}
		return nil
	}, programInput)
}

// A Hint tells the caches how to treat the line of an access.
type Hint string

// The hints.
const (
	Bypass     Hint = "bypass"      // a miss takes no line
	EvictFirst Hint = "evict-first" // the line goes before any other in its set
	Keep       Hint = "keep"        // the line goes only if its whole set is kept
)

func (h Hint) encode() (engine.Hint, error) {
	hint, known := map[Hint]engine.Hint{"": engine.NoHint, Bypass: engine.Bypass, EvictFirst: engine.EvictFirst, Keep: engine.Keep}[h]
	if !known {
		return 0, fmt.Errorf("there is no hint %q; the hints are %s, %s and %s", h, Bypass, EvictFirst, Keep)
	}
	return hint, nil
}

// Hinted gives every access to an array a hint, in the levels named or else in all.
// In a GPU kernel it replaces the source's hints, so the empty hint takes them away.
func Hinted(array string, hint Hint, levels ...string) Option {
	return only("Hinted", func(s *settings) error {
		encoded, err := hint.encode()
		if err != nil {
			return err
		}
		var depths []int
		for _, name := range levels {
			depth, err := depthOf(s.machine, name)
			if err != nil {
				return err
			}
			depths = append(depths, depth)
		}
		for depth := range s.machine.Caches {
			if len(depths) == 0 || slices.Contains(depths, depth) {
				continue
			}
			if depth >= engine.HintLevels {
				return fmt.Errorf("only the first %d levels can be left out", engine.HintLevels)
			}
			encoded = encoded.Except(depth)
		}
		s.layout.Hints[array] = encoded
		return nil
	}, programInput, kernelInput)
}

// Format says how a trace is written, where that cannot be recognised: din, xdin,
// lackey, rw, addresses, csv, champsim or cloudsuite.
func Format(name string) Option {
	return only("Format", func(s *settings) error { s.reading.Format = trace.Format(name); return nil }, traceInput)
}

// Radix says whether a trace's addresses without 0x are decimal (10) or hexadecimal (16).
func Radix(radix int) Option {
	return only("Radix", func(s *settings) error { s.reading.Radix = radix; return nil }, traceInput)
}

// Columns names the columns of a CSV trace. An empty name is looked for among the
// usual ones.
func Columns(address, operation, size string) Option {
	return only("Columns", func(s *settings) error {
		s.reading.Columns = trace.Columns{Address: address, Operation: operation, Size: size}
		return nil
	}, traceInput)
}

// depthOf finds a level by its name.
func depthOf(m machine.Machine, name string) (int, error) {
	var names []string
	for depth := range m.Caches {
		if names = append(names, m.LevelName(depth)); strings.EqualFold(names[depth], name) {
			return depth, nil
		}
	}
	return 0, fmt.Errorf("there is no level %q; the levels are %s", name, strings.Join(names, ", "))
}

// caches returns the engine's view of the machine's caches.
func (s *settings) caches() engine.Config {
	config := engine.Config{Caches: s.machine.Caches, Cores: s.cores, Classify: s.classify, Seed: s.seed}
	if s.input == traceInput {
		config.Instruction = s.machine.InstructionCache
	}
	return config
}

// translation returns the TLB as caches whose lines are pages.
func (s *settings) translation() engine.Config {
	config := engine.Config{Cores: s.cores, Translates: true}
	for _, tlb := range s.machine.TLB {
		config.Caches = append(config.Caches, machine.Cache{Size: tlb.Entries * tlb.Page, Line: tlb.Page, Ways: tlb.Ways})
	}
	return config
}

func (s *settings) machineName() string { return cmp.Or(s.machine.Name, "the machine") }
