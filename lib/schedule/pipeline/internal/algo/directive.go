package algo

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/lists"
)

// A Directive is one step of a schedule, such as by.split(x, xo, xi, 8). The parser makes it from a
// user's text, and the automatic scheduler makes it directly.
type Directive struct {
	Pos
	Func   *Func
	Update int  // the index of the definition, where the directive follows update(n)
	Verb   Verb // empty if the text has an unknown word
	Args   Args

	spelling string
}

// Word returns the verb as it was written.
func (d *Directive) Word() string { return cmp.Or(d.spelling, string(d.Verb)) }

// A Verb says what a directive does.
type Verb string

// The verbs.
const (
	Split          Verb = "split"
	Tile           Verb = "tile"
	Reorder        Verb = "reorder"
	Fuse           Verb = "fuse"
	Unroll         Verb = "unroll"
	Vectorize      Verb = "vectorize"
	Parallel       Verb = "parallel"
	Reassociate    Verb = "reassociate"
	Atomic         Verb = "atomic"
	GPUTile        Verb = "gpu_tile"
	ComputeInline  Verb = "compute_inline"
	Bound          Verb = "bound"
	FoldStorage    Verb = "fold_storage"
	ReorderStorage Verb = "reorder_storage"
	ComputeRoot    Verb = "compute_root"
	ComputeAt      Verb = "compute_at"
	StoreRoot      Verb = "store_root"
	StoreAt        Verb = "store_at"
	StoreIn        Verb = "store_in"
)

// Verbs has them all, in alphabetical order.
var Verbs = []Verb{
	Atomic, Bound, ComputeAt, ComputeInline, ComputeRoot, FoldStorage, Fuse, GPUTile, Parallel, Reassociate,
	Reorder, ReorderStorage, Split, StoreAt, StoreIn, StoreRoot, Tile, Unroll, Vectorize,
}

// Plain makes compute_at and ComputeAt the same word.
func Plain(word string) string { return strings.ToLower(strings.ReplaceAll(word, "_", "")) }

func verbOf(word string) Verb {
	if i := slices.IndexFunc(Verbs, func(verb Verb) bool { return Plain(string(verb)) == Plain(word) }); i >= 0 {
		return Verbs[i]
	}
	return ""
}

// An Arg is a name, or else a number.
type Arg struct {
	Name   string
	Number int64
	// LaneBytes is set where the name stands for the number of such lanes in the machine's vectors.
	LaneBytes int
}

func (a Arg) String() string { return cmp.Or(a.Name, strconv.FormatInt(a.Number, 10)) }

// Args are the arguments of a directive.
type Args []Arg

// Names returns the arguments that are these names.
func Names(names ...string) (args Args) {
	for _, name := range names {
		args = append(args, Arg{Name: name})
	}
	return args
}

func (args Args) String() string {
	texts := lists.Map(args, Arg.String)
	return strings.Join(texts, ", ")
}
