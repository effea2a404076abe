package ir

import (
	"regexp"
	"slices"
	"strings"

	"loopbook/internal/lists"
)

// Language is a dialect of C.
type Language uint8

// The languages. HIP is CUDA with another header.
const (
	C Language = iota
	OpenCL
	CUDA
	HIP
)

func (l Language) String() string { return [...]string{"C", "OpenCL C", "CUDA", "HIP"}[l] }

// Tag returns the word for the language in a cell's magic and in highlighted source.
func (l Language) Tag() string {
	return [...]string{C: "c", OpenCL: "opencl", CUDA: "cuda", HIP: "cuda"}[l]
}

// Var is a parameter, a local or a global.
type Var struct {
	Pos
	Name string
	// Type of a parameter declared as A[n][m] stays an array, so that its size is known, although
	// it is passed by reference.
	Type *Type
	// Space holds the variable, or for an array parameter its elements. Where a pointer points is
	// in its type.
	Space Space
	Param bool
	// Const and Volatile qualify the variable, or an array's elements.
	Const, Volatile bool
	Restrict        bool
	Align           int64 // a stated alignment, or 0
	// Reference marks a C++ reference, which is a pointer here and is used through p[0].
	Reference bool
	// Channel marks a queue between the kernels of an FPGA. Type is that of one message.
	Channel bool
	// ThreadLocal marks a variable of which each thread has its own, also by omp threadprivate.
	ThreadLocal bool
	// Static marks a global that only its own file can name, and Extern one that another file defines.
	Static, Extern bool
	// Attributes has those of an FPGA's compiler, as written: depth(8), numbanks(2), register.
	Attributes []string
}

// Func is a function with a body.
type Func struct {
	Pos
	// Name is as c++filt prints it, without parameters: gemm, a::k<float, 128> or Matrix::at. Code
	// that is generated uses [Func.Identifier].
	Name   string
	Params []*Var
	Result *Type
	Body   *Block

	Kernel     bool // __kernel or __global__
	Static     bool
	Inline     bool // only a hint, and not printed
	Attributes []Attribute

	Library  bool         // from a bundled header; its nodes stand where the user's code first called it
	Instance bool         // made from a template, whose text it shares with other instances
	Launches []LaunchSite // of a kernel, in the host code of its file
}

// LaunchSite is one kernel<<<grid, block, shared>>>(...). A size that is not a constant is all zeros.
type LaunchSite struct {
	Pos
	Grid, Block [3]int64
	SharedBytes int64 // -1 if it is not a constant
}

// Identifier returns the function's name as C can spell it.
func (f *Func) Identifier() string { return Identifier(f.Name) }

var notInIdentifier = regexp.MustCompile(`[^\pL\pN_$]+`)

// Identifier turns a name of C++, such as a::k<float, 128>, into one of C.
func Identifier(name string) string {
	return notInIdentifier.ReplaceAllString(strings.TrimRight(name, "> "), "_")
}

// Attribute is one __attribute__ of a function, such as reqd_work_group_size, launch_bounds or
// noinline, with its integer arguments.
type Attribute struct {
	Name string
	Args []int64
}

// Attribute returns the arguments of the function's attribute called name.
func (f *Func) Attribute(name string) (args []int64, ok bool) {
	for _, attribute := range f.Attributes {
		if attribute.Name == name {
			return attribute.Args, true
		}
	}
	return nil, false
}

// Unit is a translation unit.
type Unit struct {
	Language Language
	File     string            // the main file's name, as in positions
	Sources  map[string]string // text by file name, for showing lines
	Globals  []*Decl           // those that Funcs use, each after any that it refers to
	Funcs    []*Func           // in source order
	Unread   []Unread
	Macros   map[string]Macro // as they stand at the end

	// CPlusPlus says that the source is C++. Its tree is that of C, and Language is C unless it is a GPU's.
	CPlusPlus bool
	Flags     Flags
	// ConstantBytes counts CUDA's __constant__ variables, also those that no function uses.
	ConstantBytes int64
	// Assumed holds the declarations that a bare loop nest was read with, as a list of parameters.
	Assumed string
	// Loose says that the text of a bare nest is not C as it stands, as with a[i, j] or END DO.
	Loose bool
	// Spelling ties the nodes that the front end made to their text.
	Spelling
	// WithInstance reads the file again with one more instance of a template, such as k<float, 128>.
	// It is nil in a unit that was not read from source.
	WithInstance func(name string) (*Unit, error)
}

// Macro is a definition of the preprocessor. Its Pos is zero if it comes from a flag.
type Macro struct {
	Pos
	FunctionLike bool
	Params, Body []string // tokens
	Text         string   // the body with its spacing
	Builtin      bool     // the compiler or a bundled header defines it
}

// Unread is a function that the front end could not read. The rest of its unit is still usable.
type Unread struct {
	Pos
	Name      string
	Kernel    bool
	HasRegion bool // it holds a #pragma scop
	Template  bool // nothing is wrong with it, but it is a template and has no instance
	Err       error
	// Launch says that this is a launch, at its own place, of a template that has other instances.
	Launch bool
}

// SameName reports whether two names of functions differ at most in their spaces.
func SameName(a, b string) bool {
	return strings.ReplaceAll(a, " ", "") == strings.ReplaceAll(b, " ", "")
}

// Func returns the user's function called name, or nil.
func (u *Unit) Func(name string) *Func {
	return lists.Find(u.Funcs, func(f *Func) bool { return SameName(f.Name, name) && !f.Library })
}

// Program is a unit with one of its functions chosen as the entry. Its fields are unexported
// because loop.Program is defined as this type; lib/internal/tree converts.
type Program struct {
	unit   *Unit
	entry  *Func
	name   string
	steps  []string
	origin Origin
}

// An Origin is what a transformation leaves for the next one.
type Origin interface {
	// Source returns the program that the transformation started from.
	Source() *Program
}

// NewProgram returns the program of unit that starts at entry.
func NewProgram(unit *Unit, entry *Func) *Program {
	return &Program{unit: unit, entry: Verified(entry)}
}

// Unit returns the whole translation unit.
func (p *Program) Unit() *Unit { return p.unit }

// Entry returns the function that analyses start from.
func (p *Program) Entry() *Func { return p.entry }

// Steps returns the transformations that led from the source to p, as they print.
func (p *Program) Steps() []string { return p.steps }

// OriginOf returns the origin of p, if a transformation that leaves an O made it.
func OriginOf[O Origin](p *Program) (O, bool) {
	origin, ok := p.origin.(O)
	return origin, ok
}

// Name returns a label for tables and legends: the one given to Named, or else the entry's name
// with the kinds of step taken, such as "gemm (Interchange, Tile)".
func (p *Program) Name() string {
	if p.name != "" {
		return p.name
	}
	if len(p.steps) == 0 {
		return p.entry.Name
	}
	var kinds []string
	for _, step := range p.steps {
		if kind, _, _ := strings.Cut(step, "("); !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return p.entry.Name + " (" + strings.Join(kinds, ", ") + ")"
}

// Named returns p under another label.
func (p *Program) Named(name string) *Program {
	named := *p
	named.name = name
	return &named
}

// Transformed returns the program in which entry replaces p's, after the given steps.
func (p *Program) Transformed(entry *Func, origin Origin, steps ...string) *Program {
	unit := *p.unit
	unit.Funcs = slices.Clone(unit.Funcs)
	unit.Funcs[slices.Index(unit.Funcs, p.entry)] = entry
	return &Program{unit: &unit, entry: Verified(entry), steps: slices.Concat(p.steps, steps), origin: origin}
}

// Offloaded is [Program.Transformed] for an entry that launches kernels in a GPU's language.
func (p *Program) Offloaded(language Language, entry *Func, origin Origin, steps ...string) *Program {
	mapped := p.Transformed(entry, origin, steps...)
	if kernels := Launched(entry); len(kernels) > 0 {
		mapped.unit.Language, mapped.unit.Funcs = language, append(Reachable(kernels...), mapped.unit.Funcs...)
	}
	return mapped
}

// Reachable returns the functions that roots call, directly or not, and the roots themselves, each
// after its callees where there is no recursion.
func Reachable(roots ...*Func) []*Func {
	var order []*Func
	seen := map[*Func]bool{}
	var visit func(*Func)
	visit = func(f *Func) {
		if seen[f] {
			return
		}
		seen[f] = true
		for call := range All[*Call](f.Body) {
			if call.Func != nil {
				visit(call.Func)
			}
		}
		order = append(order, f)
	}
	for _, root := range roots {
		visit(root)
	}
	return order
}
