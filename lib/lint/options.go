package lint

import (
	"errors"
	"fmt"

	"loopbook/lib/lint/internal/rules"
)

// An Option changes what is assumed or reported.
type Option func(*settings) error

type settings struct {
	groupSize, dynamicLocal int
	budget                  Budget
	disabled                []string
	withCompiler            bool
}

func newSettings(options []Option) (settings, error) {
	var s settings
	for _, option := range options {
		if option == nil {
			return s, errors.New("an option is nil")
		}
		if err := option(&s); err != nil {
			return s, err
		}
	}
	return s, nil
}

// GroupSize takes kernels to be launched in groups of n work-items, whatever their file says. OpenCL C
// for an AMD GPU is also taken to be compiled for that size. nvcc and HIP's compiler are not told of a
// launch, so in CUDA and HIP only __launch_bounds__ changes the registers.
func GroupSize(n int) Option {
	return func(s *settings) error {
		if s.groupSize = n; n < 1 {
			return fmt.Errorf("the group size is %d; it must be at least 1", n)
		}
		return nil
	}
}

const maxDynamicLocal = 1 << 30

// DynamicLocal gives the bytes of local memory that the launch adds for each group: OpenCL's __local
// parameters, or CUDA's extern __shared__ array.
func DynamicLocal(bytes int) Option {
	return func(s *settings) error {
		if s.dynamicLocal = bytes; bytes < 0 || bytes > maxDynamicLocal {
			return fmt.Errorf("the dynamic local memory is %d bytes; it must be from 0 to %d", bytes, maxDynamicLocal)
		}
		return nil
	}
}

// Disable turns rules off by their ids.
func Disable(ids ...string) Option {
	return func(s *settings) error {
		s.disabled = append(s.disabled, ids...)
		return rules.CheckIDs(ids...)
	}
}

// Within makes each way in which a kernel breaks the budget an error of the rule over-budget.
func Within(budget Budget) Option {
	return func(s *settings) error {
		s.budget = budget
		return budget.validate()
	}
}

// WithCompiler also runs the vendor's compiler, and puts its figures beside the estimate. That is
// clang with the ROCm device library for an AMD GPU, and nvcc for an NVIDIA one. Rules and budgets then
// go by those figures, also for kernels that could not be read.
func WithCompiler() Option {
	return func(s *settings) error {
		s.withCompiler = true
		return nil
	}
}
