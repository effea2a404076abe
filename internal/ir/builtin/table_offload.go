package builtin

var offloadTable = []section{
	// See ir.DeviceAlloc and those beside it.
	{Func{Effect: Offload}, `
		P:L    loopbook_alloc
		v:p    loopbook_free
		v:wrll loopbook_upload loopbook_download loopbook_copy
		v:*    loopbook_require_apart`},
}
