package builtin

var parallelTable = []section{
	{Func{Languages: OpenCL, Effect: Thread}, `
		u:     get_work_dim get_sub_group_size get_max_sub_group_size get_num_sub_groups get_sub_group_id
		u:     get_enqueued_num_sub_groups=get_num_sub_groups get_sub_group_local_id=lane
		L:     get_global_linear_id get_local_linear_id
		L:u    get_global_offset get_enqueued_local_size`},
	{Func{Languages: CUDA, Effect: Thread}, `
		u:     __lane_id=lane`},

	{Func{Languages: OpenCL, Effect: Barrier}, `
		v:u*   barrier work_group_barrier=barrier`},
	{Func{Languages: OpenCL | CUDA, Effect: Barrier}, `
		v:     __builtin_amdgcn_s_barrier=barrier`},
	{Func{Languages: CUDA, Effect: Barrier}, `
		v:     __syncthreads=barrier asc_syncthreads=barrier`},
	// These wait for a whole grid, or for a part of a block.
	{Func{Languages: CUDA, Effect: Unknown, Opaque: true, Invented: true}, `
		v:     __sync_grid
		v:uu   __barrier_sync_count`},

	{Func{Languages: OpenCL, Effect: Group, Cost: Routine}, `
		g:g    work_group_reduce_add=reduce_add work_group_reduce_min=reduce_min work_group_reduce_max=reduce_max
		g:g    work_group_any=vote_any work_group_all=vote_all
		g:g    work_group_scan_inclusive_add=scan_add work_group_scan_inclusive_min=scan_min work_group_scan_inclusive_max=scan_max
		g:g    work_group_scan_exclusive_add=prescan_add work_group_scan_exclusive_min=prescan_min work_group_scan_exclusive_max=prescan_max
		g:g.*  work_group_broadcast=shuffle_from`},
	{Func{Languages: CUDA, Effect: Group, Cost: Simple}, `
		i:i    __syncthreads_count=vote_count __syncthreads_and=vote_all __syncthreads_or=vote_any`},

	{Func{Languages: OpenCL, Effect: Warp, Cost: Short}, `
		g:g    sub_group_reduce_add=reduce_add sub_group_reduce_min=reduce_min sub_group_reduce_max=reduce_max
		g:g    sub_group_scan_inclusive_add=scan_add sub_group_scan_inclusive_min=scan_min sub_group_scan_inclusive_max=scan_max
		g:g    sub_group_scan_exclusive_add=prescan_add sub_group_scan_exclusive_min=prescan_min sub_group_scan_exclusive_max=prescan_max`},
	{Func{Languages: OpenCL, Effect: Warp, Cost: Simple}, `
		v:u*   sub_group_barrier=sync_warp
		g:g    sub_group_any=vote_any sub_group_all=vote_all
		g:g.   sub_group_broadcast=shuffle_from sub_group_shuffle=shuffle_from sub_group_shuffle_xor=shuffle_xor
		g:g.   sub_group_shuffle_up=shuffle_up sub_group_shuffle_down=shuffle_down
		g:g.   intel_sub_group_shuffle=shuffle_from intel_sub_group_shuffle_xor=shuffle_xor`},
	{Func{Languages: OpenCL | CUDA, Effect: Warp, Cost: Simple}, `
		v:     __builtin_amdgcn_wave_barrier=sync_warp
		g:gi   __builtin_amdgcn_readlane=shuffle_from
		g:g    __builtin_amdgcn_readfirstlane=first_lane`},
	{Func{Languages: OpenCL | CUDA, Effect: Warp, Cost: Simple, Opaque: true}, `
		g:ig   __builtin_amdgcn_ds_bpermute __builtin_amdgcn_ds_permute
		g:gi*  __builtin_amdgcn_ds_swizzle __builtin_amdgcn_mov_dpp
		g:ggi* __builtin_amdgcn_update_dpp`},
	{Func{Languages: CUDA, Effect: Warp, Cost: Simple}, `
		v:*    __syncwarp=sync_warp
		M:     __activemask=active_lanes
		i:i    __all=vote_all __any=vote_any
		M:i    __ballot=ballot
		g:gi*  __shfl=shuffle_from __shfl_up=shuffle_up __shfl_down=shuffle_down __shfl_xor=shuffle_xor
		i:Mi   __all_sync=vote_all __any_sync=vote_any
		M:Mi   __ballot_sync=ballot
		M:M.   __match_any_sync=match_any
		g:Mg   __reduce_add_sync=reduce_add __reduce_min_sync=reduce_min __reduce_max_sync=reduce_max
		g:Mg   __reduce_and_sync=reduce_and __reduce_or_sync=reduce_or __reduce_xor_sync=reduce_xor
		g:Mgi* __shfl_sync=shuffle_from __shfl_up_sync=shuffle_up __shfl_down_sync=shuffle_down __shfl_xor_sync=shuffle_xor`},

	// PTX's ldmatrix(row, transposed), for 1, 2 or 4 matrices. Each eight lanes point to the rows of
	// one, which are 16 bytes long.
	{Func{Languages: CUDA, Effect: Warp, Invented: true}, `
		u:rB   __ldmatrix_x1=load_matrix
		3:rB   __ldmatrix_x2=load_matrix
		6:rB   __ldmatrix_x4=load_matrix`},
	// __mma(c, a, b, m, n, k, type of a, type of b) is c + a × b for a warp, laid out as PTX's mma has
	// them. The first three are vectors of registers, and the types are strings such as "f16".
	{Func{Languages: CUDA, Effect: Warp, Cost: Tensor, Invented: true}, `
		c:...iii.. __mma=mma`},
}
