package builtin

// The rest of the C library is declared in the bundled headers, and is called as any function
// without a body is.
var libraryTable = []section{
	{Func{Languages: everywhere, Header: "stdio.h", Effect: Output}, `
		i:r*   printf`},
	{Func{Languages: C | CUDA, Header: "stdio.h", Effect: Output}, `
		i:r    puts
		i:i    putchar
		i:pr*  fprintf
		i:p    fflush`},
	{Func{Languages: C | CUDA, Header: "stdlib.h", Effect: Heap}, `
		P:L    malloc
		P:LL   calloc aligned_alloc
		P:mL   realloc
		v:p    free`},
	{Func{Languages: C | CUDA, Header: "stdlib.h", Effect: State}, `
		i:     rand
		v:u    srand`},
	// The state of cuRAND's xorwow generator, as a vector, after so many sequences and steps.
	{Func{Languages: CUDA, Cost: Routine, Invented: true}, `
		c:.LL  __xorwow_skip`},
	{Func{Languages: C | CUDA, Header: "stdlib.h", Effect: Exit}, `
		v:     abort
		v:i    exit`},
	{Func{Languages: everywhere, Effect: Exit}, `
		v:     __builtin_trap=abort __builtin_unreachable=abort`},
	{Func{Languages: CUDA, Effect: Exit}, `
		v:     __trap=abort __brkpt=abort`},
	{Func{Languages: C | CUDA, Header: "assert.h", Effect: Assert}, `
		v:B    assert`},
	{Func{Languages: C | CUDA, Header: "stdlib.h", Effect: Memory}, `
		i:r    atoi`},
	{Func{Languages: C | CUDA, Header: "string.h", Effect: Memory}, `
		P:wrL  memcpy memmove=memcpy
		P:wiL  memset
		i:rrL  memcmp
		i:rr   strcmp
		L:r    strlen`},
	{Func{Languages: OpenCL, Effect: Memory}, `
		P:wrL  __builtin_memcpy=memcpy
		P:wiL  __builtin_memset=memset`},
	{Func{Languages: C | CUDA, Header: "time.h", Effect: State, Opaque: true}, `
		l:     clock`},
	{Func{Languages: CUDA, Effect: State, Opaque: true}, `
		l:     clock64=clock`},
	{Func{Languages: C | CUDA, Header: "omp.h", Effect: Thread}, `
		i:     omp_get_thread_num omp_get_num_threads omp_get_max_threads=omp_get_num_threads`},

	// The arguments of inline_assembly are the statement's text and its inputs.
	{Func{Effect: Unknown, Opaque: true, Invented: true}, `
		?:.*   inline_assembly`},
}

var memoryTable = []section{
	{Func{Languages: CUDA, Effect: Load, Cache: ReadOnly}, `e:r __ldg=load`},
	{Func{Languages: CUDA, Effect: Load, Cache: Keep}, `e:r __ldca=load asc_ldca=load`},
	{Func{Languages: CUDA, Effect: Load, Cache: Bypass}, `e:r __ldcg=load asc_ldcg=load`},
	{Func{Languages: CUDA, Effect: Load, Cache: Stream}, `e:r __ldcs=load`},
	{Func{Languages: CUDA, Effect: Load, Cache: LastUse}, `e:r __ldlu=load`},
	{Func{Languages: CUDA, Effect: Load, Cache: Uncached}, `e:r __ldcv=load`},
	{Func{Languages: everywhere, Effect: Load, Cache: NonTemporal}, `e:r __builtin_nontemporal_load=load`},
	{Func{Languages: OpenCL, Effect: Load, Cache: Uncached}, `e:r* atomic_load=load atomic_load_explicit=load`},
	{Func{Languages: C | CUDA, Effect: Load, Cache: Uncached}, `e:ri __atomic_load_n=load`},
	{Func{Languages: OpenCL, Effect: Store, Cache: Uncached}, `v:we* atomic_store=store atomic_store_explicit=store`},
	{Func{Languages: C | CUDA, Effect: Store, Cache: Uncached}, `v:wei __atomic_store_n=store`},
	{Func{Languages: CUDA, Effect: Store}, `v:we __stwb=store`},
	{Func{Languages: CUDA, Effect: Store, Cache: Bypass}, `v:we __stcg=store asc_stcg=store`},
	{Func{Languages: CUDA, Effect: Store, Cache: Stream}, `v:we __stcs=store`},
	{Func{Languages: CUDA, Effect: Store, Cache: WriteThrough}, `v:we __stwt=store asc_stwt=store`},
	{Func{Languages: everywhere, Effect: Store, Cache: NonTemporal}, `v:ew __builtin_nontemporal_store=store`},

	{Func{Languages: everywhere, Effect: Advice}, `
		v:p*   __builtin_prefetch=prefetch`},
	{Func{Languages: OpenCL, Effect: Advice}, `
		v:p*   prefetch`},
	{Func{Languages: CUDA, Effect: Advice}, `
		v:u    __nanosleep=sleep`},

	// A shared address is a number of 32 bits, as PTX takes it.
	{Func{Languages: CUDA}, `
		L:p    __cvta_generic_to_shared=shared_address
		S:L    __cvta_shared_to_generic=shared_pointer
		u:p    __isShared=is_shared`},
	// cp.async(to, from, bytes, zeros) fills the last so many bytes with zeros, and uses no registers.
	{Func{Languages: CUDA, Header: "cuda_pipeline.h", Effect: Memory}, `
		v:wrLL __pipeline_memcpy_async=copy_async`},
	{Func{Languages: CUDA, Header: "cuda_pipeline.h", Effect: Advice}, `
		v:     __pipeline_commit=commit_copies
		v:L    __pipeline_wait_prior=await_copies`},
	{Func{Languages: OpenCL, Effect: Group}, `
		E:wrL. async_work_group_copy
		E:wrLL. async_work_group_strided_copy=async_work_group_copy
		v:ip   wait_group_events`},

	{Func{Languages: OpenCL, Effect: Atomic}, `
		e:m    atomic_inc atomic_dec atom_inc=atomic_inc atom_dec=atomic_dec
		e:me   atomic_add atomic_sub atomic_xchg atomic_min atomic_max atomic_and atomic_or atomic_xor
		e:me   atom_add=atomic_add atom_sub=atomic_sub atom_xchg=atomic_xchg atom_min=atomic_min atom_max=atomic_max
		e:me   atom_and=atomic_and atom_or=atomic_or atom_xor=atomic_xor
		e:mee  atomic_cmpxchg atom_cmpxchg=atomic_cmpxchg
		e:me   atomic_fetch_add=atomic_add atomic_fetch_sub=atomic_sub atomic_fetch_min=atomic_min atomic_fetch_max=atomic_max
		e:me   atomic_fetch_and=atomic_and atomic_fetch_or=atomic_or atomic_fetch_xor=atomic_xor atomic_exchange=atomic_xchg
		e:me*  atomic_fetch_add_explicit=atomic_add atomic_fetch_sub_explicit=atomic_sub atomic_fetch_min_explicit=atomic_min
		e:me*  atomic_fetch_max_explicit=atomic_max atomic_fetch_and_explicit=atomic_and atomic_fetch_or_explicit=atomic_or
		e:me*  atomic_fetch_xor_explicit=atomic_xor atomic_exchange_explicit=atomic_xchg`},
	{Func{Languages: CUDA, Effect: Atomic}, `
		e:me   atomicAdd=atomic_add atomicSub=atomic_sub atomicExch=atomic_xchg atomicMin=atomic_min atomicMax=atomic_max
		e:me   atomicAnd=atomic_and atomicOr=atomic_or atomicXor=atomic_xor atomicInc=atomic_inc_wrap atomicDec=atomic_dec_wrap
		e:mee  atomicCAS=atomic_cmpxchg atomicCAS_block=atomic_cmpxchg atomicCAS_system=atomic_cmpxchg
		e:me   atomicAdd_block=atomic_add atomicSub_block=atomic_sub atomicExch_block=atomic_xchg atomicMin_block=atomic_min
		e:me   atomicMax_block=atomic_max atomicAnd_block=atomic_and atomicOr_block=atomic_or atomicXor_block=atomic_xor
		e:me   atomicInc_block=atomic_inc_wrap atomicDec_block=atomic_dec_wrap
		e:me   atomicAdd_system=atomic_add atomicSub_system=atomic_sub atomicExch_system=atomic_xchg atomicMin_system=atomic_min
		e:me   atomicMax_system=atomic_max atomicAnd_system=atomic_and atomicOr_system=atomic_or atomicXor_system=atomic_xor
		e:me   atomicInc_system=atomic_inc_wrap atomicDec_system=atomic_dec_wrap unsafeAtomicAdd=atomic_add
		e:me   asc_atomic_add=atomic_add asc_atomic_sub=atomic_sub asc_atomic_exch=atomic_xchg
		e:me   asc_atomic_min=atomic_min asc_atomic_max=atomic_max
		e:mee  asc_atomic_cas=atomic_cmpxchg`},
	{Func{Languages: C | CUDA, Effect: Atomic}, `
		e:me   __sync_fetch_and_add=atomic_add __sync_fetch_and_sub=atomic_sub __sync_fetch_and_and=atomic_and
		e:me   __sync_fetch_and_or=atomic_or __sync_fetch_and_xor=atomic_xor __sync_lock_test_and_set=atomic_xchg
		e:mee  __sync_val_compare_and_swap=atomic_cmpxchg
		e:mei  __atomic_fetch_add=atomic_add __atomic_fetch_sub=atomic_sub __atomic_fetch_and=atomic_and
		e:mei  __atomic_fetch_or=atomic_or __atomic_fetch_xor=atomic_xor __atomic_exchange_n=atomic_xchg`},

	{Func{Languages: OpenCL, Effect: Fence}, `
		v:u    mem_fence=fence read_mem_fence=fence write_mem_fence=fence
		v:u*   atomic_work_item_fence=fence`},
	{Func{Languages: CUDA, Effect: Fence}, `
		v:     __threadfence=fence __threadfence_block=fence __threadfence_system=fence asc_threadfence=fence`},
	{Func{Languages: C | CUDA, Effect: Fence}, `
		v:     __sync_synchronize=fence
		v:i    __atomic_thread_fence=fence`},

	{Func{Languages: OpenCL, Effect: Image, Opaque: true}, `
		4:..*  read_imagef=sample
		5:..*  read_imagei=sample
		6:..*  read_imageui=sample
		7:..*  read_imageh=sample
		v:...* write_imagef=write_image write_imagei=write_image write_imageui=write_image write_imageh=write_image`},
	{Func{Languages: OpenCL, Opaque: true}, `
		i:.    get_image_width get_image_height get_image_depth get_image_channel_data_type get_image_channel_order
		L:.    get_image_array_size
		2:.    get_image_dim`},
	// The source has the type as a template argument, which the bundled header passes on.
	{Func{Languages: CUDA, Effect: Image, Opaque: true}, `
		c:t..* tex1Dfetch=sample tex1D=sample tex2D=sample tex3D=sample tex1DLayered=sample tex2DLayered=sample
		c:t..* tex1DLod=sample tex2DLod=sample tex3DLod=sample tex2DGrad=sample tex3DGrad=sample tex2Dgather=sample
		c:t..* tex1DLayeredLod=sample tex2DLayeredLod=sample texCubemap=sample texCubemapLod=sample texCubemapLayered=sample`},
	// The tree does not keep what a surface does at its boundary.
	{Func{Languages: CUDA, Effect: Image, Opaque: true, Invented: true}, `
		c:t..* surf1Dread=sample surf2Dread=sample surf3Dread=sample surf1DLayeredread=sample surf2DLayeredread=sample
		v:...* surf1Dwrite=write_image surf2Dwrite=write_image surf3Dwrite=write_image
		v:...* surf1DLayeredwrite=write_image surf2DLayeredwrite=write_image`},
	{Func{Languages: OpenCL, Effect: Channel, Opaque: true}, `
		c:.    read_channel_intel=receive read_channel_altera=receive
		c:.w   read_channel_nb_intel=try_receive read_channel_nb_altera=try_receive
		v:.c   write_channel_intel=send write_channel_altera=send
		i:.c   write_channel_nb_intel=try_send write_channel_nb_altera=try_send
		i:.w   read_pipe=try_receive
		i:.r   write_pipe=try_send`},
}
