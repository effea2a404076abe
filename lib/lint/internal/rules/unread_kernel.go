package rules

import (
	"errors"
	"strings"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
)

var unreadKernel = &Rule{
	ID: "unread-kernel", Severity: Error,
	Summary:  "A kernel could not be read, so nothing is known of it.",
	Help:     "It has a fault, uses something that loopbook does not read, or is a template with no instance. --instance names an instance, and --compiler gives the compiler's figures for any kernel.",
	Requires: Unread,
	Run: func(p *Pass) {
		fault := faultOf(p.Unread, p.Kernel.Pos)
		p.Reportf(fault.Pos, fault.Hint, "%s was not checked: %s", p.Kernel.Name, fault.Message)
	},
}

// faultOf returns err with a place, which is pos unless it has its own.
func faultOf(err error, pos ir.Pos) *diag.Error {
	if fault, ok := errors.AsType[*diag.Error](err); ok {
		return fault
	}
	cause, rest, _ := strings.Cut(err.Error(), "\n")
	return &diag.Error{Pos: pos, Message: cause, Hint: rest}
}
