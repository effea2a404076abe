package builtin

var offloadTable = []section{
	// See ir.DeviceAlloc and those beside it.
	{Func{Effect: Offload}, `
		i:lll      loopbook_fits
		P:l        loopbook_alloc
		v:p        loopbook_free
		v:pll      loopbook_watch
		v:wrll     loopbook_upload loopbook_download loopbook_copy loopbook_keep
		i:rllii    loopbook_finite
		P:rlll     loopbook_borrow
		v:wlli     loopbook_reclaim
		v:         loopbook_settle
		v:mlmll    loopbook_upload_at loopbook_download_at
		v:i        loopbook_use
		v:iwlirlll loopbook_send`},
}
