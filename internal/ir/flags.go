package ir

// Flags are those of a compiler's flags that change the code that it makes, though not the tree.
type Flags struct {
	Arch         string // -arch or --offload-arch, such as sm_90 or gfx90a
	Optimize     string // what follows -O, such as 0, 3 or fast
	MaxRegisters int    // -maxrregcount
	MaxThreads   int    // --gpu-max-threads-per-block
	FastMath     bool   // --use_fast_math, -ffast-math, -Ofast or -cl-fast-relaxed-math
	DeviceDebug  bool   // -G or -cl-opt-disable
}
