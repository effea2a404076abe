package ir

import "slices"

// The builtins through which a host function uses a GPU. Sizes and offsets are in bytes, and an empty
// range does nothing.
const (
	DeviceFits     = "loopbook_fits"     // (all buffers, the largest, the largest texture), giving a truth value
	DeviceAlloc    = "loopbook_alloc"    // (size), giving a void *
	DeviceFree     = "loopbook_free"     // (device)
	DeviceWatch    = "loopbook_watch"    // (device, size, size of an element), so that only its changes come back
	DeviceUpload   = "loopbook_upload"   // (device, host, start, end)
	DeviceDownload = "loopbook_download" // (host, device, start, end)
	DeviceCopy     = "loopbook_copy"     // (to, from, start, end), within the device
	// These two move a range of the host's to or from the device's bytes that are shift further on.
	DeviceUploadAt   = "loopbook_upload_at"   // (device, shift, host, start, end)
	DeviceDownloadAt = "loopbook_download_at" // (device, shift, host, start, end)
	AllFinite        = "loopbook_finite"      // (host, start, end, size of a float or a double, whether -0 fails too), giving a truth value

	// An array that is borrowed stays on the device, and so do changes to it, until it is reclaimed.
	DeviceBorrow  = "loopbook_borrow"  // (host, start, end, grain or 0 if it is only read), giving a void *
	DeviceKeep    = "loopbook_keep"    // (host, device, start, end), in place of a download
	DeviceReclaim = "loopbook_reclaim" // (host, start, end, whether the host will change it)
	DeviceSettle  = "loopbook_settle"  // (), which reclaims everything

	DeviceUse  = "loopbook_use"  // (part), for the calls that follow; -1 when done
	DeviceSend = "loopbook_send" // (to part, its buffer, where that starts, the same three for the sender, start, end)
)

// TextureAttribute marks a kernel that reads a parameter, whose position it holds, as a texture.
// The next parameter is its size in bytes.
const TextureAttribute = "loopbook_texture"

// Atomics names the builtin with which a generated kernel makes an update atomically.
var Atomics = map[Op]string{Add: "atomicAdd", Min: "atomicMin", Max: "atomicMax", BitAnd: "atomicAnd", BitOr: "atomicOr", BitXor: "atomicXor"}

// NewShuffle returns the value of x in the thread whose number differs by the bits of step. All of the
// first lanes of a warp take part. It must initialise a variable, in code that the whole block runs.
func NewShuffle(lanes int64, x, step Expr) Expr {
	return &Call{Typed: Typed{T: x.Type()}, Name: "__shfl_xor_sync", Args: []Expr{IntOf(Uint32, 1<<lanes-1), x, step}}
}

// NewLaunch returns the call that runs a kernel on a row of blocks. The size of a block is the
// kernel's reqd_work_group_size.
func NewLaunch(kernel *Func, blocks Expr, args ...Expr) *Call {
	return &Call{Typed: Typed{T: Void}, Name: "launch_" + kernel.Name, Func: kernel, Args: slices.Concat([]Expr{Coerce(blocks, Int64)}, args)}
}

// Launches reports whether the call came from [NewLaunch].
func (e *Call) Launches() bool { return e.Func != nil && e.Func.Kernel && e.Name != e.Func.Name }

// Launched returns the kernels that f launches, in order.
func Launched(f *Func) []*Func {
	var kernels []*Func
	for call := range All[*Call](f.Body) {
		if call.Launches() && !slices.Contains(kernels, call.Func) {
			kernels = append(kernels, call.Func)
		}
	}
	return kernels
}

// BlockSize returns the threads in a block of a kernel that is launched.
func (f *Func) BlockSize() int {
	size, _ := f.Attribute("reqd_work_group_size")
	return int(size[0])
}
