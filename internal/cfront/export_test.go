package cfront

// OnFault has report called on the reader's own faults, until the result is called.
func OnFault(report func(fault any)) (restore func()) {
	earlier := reportFault
	reportFault = report
	return func() { reportFault = earlier }
}
