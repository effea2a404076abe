package ir

// LaunchedKernel is the origin of a kernel that was given the size of its launch.
type LaunchedKernel struct {
	Kernel      *Program
	Grid, Block [3]int
	Shared      int
}

// Source returns the kernel without its launch.
func (l LaunchedKernel) Source() *Program { return l.Kernel }
