package splice

import (
	"errors"
	"fmt"
	"slices"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
)

// Change is a function after its regions were replaced.
type Change struct {
	Func    *ir.Func
	Comment string // goes at the start of each region
	Notes   []string
}

// File returns the edits that change each function of a C file that can be rewritten. One that is
// refused with a place stays as it is, and gets a note.
func File(unit *ir.Unit, change func(*ir.Func) (Change, error)) (edits []Edit, notes []string, err error) {
	if unit.Language != ir.C {
		return nil, nil, fmt.Errorf("%s is %s, and only C files are rewritten", unit.File, unit.Language)
	}
	for _, f := range rewritable(unit) {
		var more []Edit
		changed, err := change(f)
		if err == nil {
			more, err = editsOf(unit, unit.Sources[unit.File], f, changed.Func, changed.Comment)
		}
		if refused, ok := errors.AsType[*diag.Error](err); ok {
			changed.Notes = append(changed.Notes, fmt.Sprintf("%s is left as it is: %v", f.Name, refused))
		} else if err != nil {
			return nil, nil, err
		}
		edits, notes = append(edits, more...), append(notes, changed.Notes...)
	}
	for _, unread := range unit.Unread {
		if unread.File == unit.File && unread.Name != "main" {
			notes = append(notes, fmt.Sprintf("%s is left as it is: %v", unread.Name, unread.Err))
		}
	}
	if len(edits) == 0 && len(notes) == 0 {
		notes = []string{unit.File + " has no loops that can be rewritten, so it is unchanged"}
	}
	return edits, notes, nil
}

// rewritable returns the functions with a #pragma scop, or else those that print back faithfully.
func rewritable(unit *ir.Unit) []*ir.Func {
	marked := slices.DeleteFunc(slices.Clone(unit.Funcs), func(f *ir.Func) bool { return len(poly.Pragmas(f)) == 0 })
	if len(marked) > 0 {
		return marked
	}
	return slices.DeleteFunc(slices.Clone(unit.Funcs), func(f *ir.Func) bool {
		loops := false
		callsLibrary := ir.Contains(f.Body, func(n ir.Node) bool {
			_, isLoop := n.(*ir.Loop)
			loops = loops || isLoop
			call, isCall := n.(*ir.Call)
			return isCall && call.Func == nil && !ir.IsMath(call.Name)
		})
		return f.File != unit.File || callsLibrary || !loops
	})
}
