// Package offload prints functions that launch kernels as CUDA, HIP or OpenCL.
//
// The host's code is the same C in all three. It calls a few small functions, such as
// loopbook_upload and one launcher for each kernel, which a prelude defines for the language.
package offload

import (
	"strings"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
)

// Kernels returns the source of some kernels, and of the functions that they call.
func Kernels(language ir.Language, kernels ...*ir.Func) string {
	own := lists.Map(kernels, func(kernel *ir.Func) *ir.Func { return inDialect(kernel, language) })
	return ir.Print(&ir.Unit{Funcs: ir.Reachable(own...)}, language, own...).Text
}

// Host returns the C of p's entry, without the kernels.
func Host(p *ir.Program) string { return ir.Print(p.Unit(), ir.C, detached(p.Entry())).Text }

// Detach makes each launch a plain call of its launcher.
var Detach = ir.Rewriter{Expr: func(e ir.Expr) ir.Expr {
	if call, ok := e.(*ir.Call); ok && call.Launches() {
		return &ir.Call{Typed: call.Typed, Name: call.Name, Args: call.Args}
	}
	return e
}}

func detached(f *ir.Func) *ir.Func {
	plain := *f
	plain.Body = Detach.OnBlock(f.Body)
	return ir.Verified(&plain)
}

// File returns a source file that compiles by itself, and defines p's entry for C to call.
func File(p *ir.Program, language ir.Language) string {
	entry := detached(p.Entry())
	if language != ir.OpenCL {
		entry = ir.Verified(forCPlusPlus(entry, map[*ir.Func]*ir.Func{}))
	}
	return Text{Main: ir.Print(p.Unit(), ir.C, entry).Text}.With(language, ir.Launched(p.Entry()))
}

// Text is a file of the host's that launches kernels.
type Text struct {
	Main      string
	Headers   []string // the user's own, which it includes
	CPlusPlus bool
}

// AnyPointer names the function that lets a void * convert in C++ as it does in C.
const AnyPointer = "loopbook_any"

const (
	anyPointer = `struct loopbook_pointer {
  void *address;
  template <class T> operator T *() const { return (T *)address; }
};

static inline loopbook_pointer loopbook_any(const void *address) { return {(void *)address}; }

`
	readAsC = `/* The rest is C. */
#define restrict
#define register
#define _Bool bool
#define _Static_assert static_assert
#define _Thread_local thread_local
#define _Alignas alignas
#define _Alignof alignof
#ifdef __NVCC__
#pragma nv_diag_suppress 2949 /* main has C's linkage already */
#endif
extern "C" {

`
)

// With returns the whole file, with its kernels and the runtime before it.
func (t Text) With(language ir.Language, kernels []*ir.Func) string {
	before := ""
	if len(kernels) > 0 {
		before = prelude(language, kernels, t.Main)
	}
	switch {
	case t.CPlusPlus && language != ir.OpenCL:
		return anyPointer + before + t.Main
	case t.CPlusPlus || language == ir.OpenCL && before == "":
		return before + t.Main
	case language == ir.OpenCL:
		return hiding(before, strings.Join(t.Headers, "\n")+"\n"+t.Main) + t.Main
	}
	return anyPointer + before + readAsC + withoutClashes(t.Main, t.Headers) + "\n}\n"
}
