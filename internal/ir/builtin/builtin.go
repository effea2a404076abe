// Package builtin is the one table of the functions that the languages provide without a body:
// their signatures, what they do besides returning a value, and what they cost.
//
// A new builtin is a name in table_*.go and, unless it is another spelling of an operation that is
// there already or is marked opaque, its implementation in the evaluator.
package builtin

import "strings"

// Func describes a builtin.
type Func struct {
	// Name is what a call in the tree has. It is the source's spelling, except that the functions of
	// math.h go by their generic names: sqrtf is sqrt.
	Name string
	// Op names what is computed, whatever the spelling: "sin" for native_sin and __sinf too,
	// "atomic_add" for atomicAdd. Code that must tell builtins apart goes by this.
	Op        string
	Signature Signature
	Languages Languages
	Effect    Effect
	Cost      Cost

	Header   string // that declares it in C or CUDA, if it needs one
	Suffixed bool   // C has it for doubles, and with an f for floats
	Masked   bool   // its first argument names the lanes that take part
	Opaque   bool   // the evaluator does not run it
	Invented bool   // it stands for what source says in another way, and no compiler takes it as it is
	Saturate bool   // a conversion that clamps
	Rounding Rounding
	Cache    Cache
}

// Languages is a set of languages.
type Languages uint8

// The languages. C includes C++, and CUDA includes HIP.
const (
	C Languages = 1 << iota
	OpenCL
	CUDA
)

// Effect says what a builtin does besides computing its result. [Func.Reads] and [Func.Writes] tell
// through which arguments it touches memory.
type Effect uint8

// The effects.
const (
	Pure    Effect = iota // the result depends on the arguments alone
	Thread                // the result depends on which thread asks
	Load                  // returns what a pointer points to
	Store                 // stores a value through a pointer
	Memory                // reads and writes through its pointers, and nothing else: memcpy, sincos
	Atomic                // updates what its first argument points to
	Advice                // changes only the timing: prefetch
	Fence                 // orders a thread's accesses
	Barrier               // waits for the block; the front end makes most of these an ir.Barrier
	Warp                  // the lanes of a warp take part together
	Group                 // the threads of a block take part together
	Image                 // reads or writes an image, a texture or a surface
	Channel               // reads or writes an FPGA's channel, or a pipe
	Heap                  // allocates or frees
	Output                // prints
	State                 // depends on or changes hidden state: rand, clock
	Assert                // ends the program unless its argument holds
	Exit                  // ends the program or the thread
	Offload               // a host's use of a GPU
	Unknown               // may do anything
)

// Cost is a class of cost, for one lane of a vector.
type Cost uint8

// The classes.
const (
	Free    Cost = iota // no instruction, or none that computes
	Simple              // one instruction of the ordinary units: fabs, min, fma
	Short               // a handful of those: clamp, round, dot
	Special             // an approximation by a GPU's special function unit: __expf, native_sin
	Divide              // a correctly rounded division or square root
	Routine             // tens of instructions from a library: exp, pow
	Tensor              // a product of matrices on the tensor cores
)

// Rounding is the direction that a builtin's name asks for.
type Rounding uint8

// The directions. Without one, floats round to the nearest and integers toward zero.
const (
	Default Rounding = iota
	Nearest
	TowardZero
	Up
	Down
)

// Cache is what a load or a store asks of a GPU's caches.
type Cache uint8

// The requests.
const (
	Plain        Cache = iota
	ReadOnly           // __ldg
	Keep               // __ldca
	Bypass             // __ldcg, __stcg
	Stream             // __ldcs, __stcs
	LastUse            // __ldlu
	Uncached           // __ldcv, and atomic loads and stores
	WriteThrough       // __stwt
	NonTemporal        // __builtin_nontemporal_load
)

// A Signature is "result:parameters", where a type is one letter:
//
//	v void    B bool    y unsigned char    j short    h unsigned short
//	i int    u unsigned    l long    L unsigned long
//	M a mask of lanes, which has 32 bits in CUDA and 64 in HIP
//	H half    G bfloat16    F float    D double    P void *    S void * into shared memory    E event_t
//	2 int2    3 uint2    4 float4    5 int4    6 uint4    7 half4
//	g  the type that all g and f arguments share    f  the same, but floating-point
//	s  a lane of that type    I  int, in its shape    U  it unsigned    W  it twice as wide
//	N  the float of its width    b  the result of comparing two of it
//	r  a pointer that is read through    w  written through    m  both    p  neither
//	e  what the first of those points to    c  the type of the first argument    .  any type
//	t  a first argument that only gives c its type, and is left out of the tree
//	?  a result whose type the name tells    *  any further arguments
type Signature string

// Result returns the letter of the result.
func (s Signature) Result() byte { return s[0] }

// Params returns the letters of the parameters, and whether more arguments may follow.
func (s Signature) Params() (letters string, variadic bool) {
	return strings.CutSuffix(string(s[2:]), "*")
}

// Arity returns how many arguments a call in the tree has at least.
func (f *Func) Arity() int { return len(f.treeParams()) }

// IsTemplate reports whether source gives the result's type as a template argument.
func (f *Func) IsTemplate() bool { return strings.HasPrefix(string(f.Signature), "c:t") }

func (f *Func) treeParams() string {
	letters, _ := f.Signature.Params()
	return strings.TrimPrefix(letters, "t")
}

func (f *Func) takes(args int) bool {
	_, variadic := f.Signature.Params()
	return args == f.Arity() || variadic && args > f.Arity()
}

// Reads reports whether f reads memory through its argument i, if that is a pointer.
func (f *Func) Reads(i int) bool { return f.accesses(i, 'r') }

// Writes reports whether f writes memory through its argument i, if that is a pointer.
func (f *Func) Writes(i int) bool { return f.accesses(i, 'w') }

func (f *Func) accesses(i int, letter byte) bool {
	if params := f.treeParams(); i < len(params) {
		return params[i] == letter || params[i] == 'm'
	}
	return f.Effect == Unknown || f.Effect == Output && letter == 'r'
}

// Pointer returns the first argument through which f touches memory, or -1.
func (f *Func) Pointer() int { return strings.IndexAny(f.treeParams(), "rwm") }

// Is reports whether f is not nil and has one of the effects.
func (f *Func) Is(effects ...Effect) bool {
	for _, effect := range effects {
		if f != nil && f.Effect == effect {
			return true
		}
	}
	return false
}

// Does reports whether f is not nil and is one of the operations.
func (f *Func) Does(ops ...string) bool {
	for _, op := range ops {
		if f != nil && f.Op == op {
			return true
		}
	}
	return false
}

// Flops returns the floating-point operations that one lane of a call on floats counts as.
func (f *Func) Flops() int {
	switch {
	case f.Effect != Pure || f.Cost == Free || f.Does("convert"):
		return 0
	case f.Does("fma", "mad"):
		return 2
	default:
		return 1
	}
}
