package lint

import (
	"errors"
	"fmt"
	"strings"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
)

var unreadKernel = &Rule{
	ID: "unread-kernel", Severity: Error,
	Summary: "A kernel could not be read, so nothing is known of it.",
}

// reportUnread reports a kernel at the fault that kept it from being read. Another function matters
// only through the kernels that call it, which are unread as well.
func (c *checker) reportUnread(unread ir.Unread) {
	if !unread.Kernel {
		return
	}
	pos, advice := unread.Pos, ""
	cause, _, _ := strings.Cut(unread.Err.Error(), "\n")
	if fault, ok := errors.AsType[*diag.Error](unread.Err); ok {
		pos, cause, advice = fault.Pos, fault.Message, fault.Hint
	}
	c.add(unreadKernel, &ir.Func{Pos: unread.Pos, Name: unread.Name}, pos, advice, fmt.Sprintf("%s was not checked: %s", unread.Name, cause))
}
