package builtin

const everywhere = C | OpenCL | CUDA

var mathTable = []section{
	{Func{Languages: everywhere, Header: "math.h", Suffixed: true, Cost: Simple}, `
		f:f    fabs floor ceil trunc rint
		f:ff   fmin=min fmax=max copysign
		f:fff  fma`},
	{Func{Languages: everywhere, Header: "math.h", Suffixed: true, Cost: Short}, `
		f:f    round logb
		f:ff   fdim nextafter
		f:fI   ldexp scalbn>ldexp
		I:f    ilogb`},
	{Func{Languages: everywhere, Header: "math.h", Suffixed: true, Cost: Divide}, `
		f:f    sqrt rsqrt`},
	{Func{Header: "math.h", Suffixed: true, Cost: Divide}, `
		f:f    nonnegative_sqrt=sqrt`},
	{Func{Languages: everywhere, Header: "math.h", Suffixed: true, Cost: Routine}, `
		f:f    acos acosh asin asinh atan atanh cbrt cos cosh cospi erf erfc exp exp10 exp2 expm1 lgamma
		f:f    log log10 log1p log2 sin sinh sinpi tan tanh tgamma
		f:ff   atan2 fmod hypot pow remainder`},
	{Func{Languages: everywhere, Header: "math.h", Suffixed: true, Effect: Memory, Cost: Short}, `
		f:fw   frexp modf
		f:ffw  remquo`},
	{Func{Languages: C | CUDA, Header: "math.h", Suffixed: true, Effect: Memory, Cost: Routine}, `
		v:fww  sincos sincospi`},
	{Func{Languages: C | CUDA, Header: "math.h", Suffixed: true, Cost: Short}, `
		f:f    nearbyint=rint
		l:f    lround lrint llround>lround llrint>lrint`},
	{Func{Languages: C | CUDA, Header: "math.h", Suffixed: true, Cost: Routine, Opaque: true}, `
		f:f    j0 j1 y0 y1`},
	{Func{Languages: C | CUDA, Header: "math.h", Cost: Simple}, `
		i:f    isnan isinf isfinite isnormal signbit
		i:ff   isgreater isgreaterequal isless islessequal islessgreater isunordered`},

	{Func{Languages: OpenCL, Cost: Simple}, `
		f:f    degrees radians
		f:ff   step
		f:fff  mad
		b:f    isfinite isinf isnan isnormal signbit
		b:ff   isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater isordered isunordered
		N:g    nan`},
	{Func{Languages: OpenCL, Cost: Short}, `
		f:f    sign
		f:ff   maxmag minmag cross
		f:fff  mix
		s:ff   dot`},
	{Func{Languages: OpenCL, Cost: Divide}, `
		f:f    normalize
		f:fff  smoothstep
		s:f    length
		s:ff   distance`},
	{Func{Languages: OpenCL, Cost: Routine}, `
		f:f    acospi asinpi atanpi tanpi
		f:ff   atan2pi powr
		f:fI   pown rootn`},
	{Func{Languages: OpenCL, Effect: Memory, Cost: Short}, `
		f:fw   fract`},
	{Func{Languages: OpenCL, Effect: Memory, Cost: Routine}, `
		f:fw   sincos lgamma_r`},
	{Func{Languages: OpenCL, Cost: Special}, `
		f:f    native_cos=cos native_sin=sin native_tan=tan native_exp=exp native_exp2=exp2 native_exp10=exp10
		f:f    native_log=log native_log2=log2 native_log10=log10 native_recip=recip native_rsqrt=rsqrt native_sqrt=sqrt
		f:f    half_recip=recip half_rsqrt=rsqrt half_sqrt=sqrt fast_normalize=normalize
		f:ff   native_divide=divide native_powr=powr half_divide=divide
		s:f    fast_length=length
		s:ff   fast_distance=distance`},
	{Func{Languages: OpenCL, Cost: Routine}, `
		f:f    half_cos=cos half_sin=sin half_tan=tan half_exp=exp half_exp2=exp2 half_exp10=exp10
		f:f    half_log=log half_log2=log2 half_log10=log10
		f:ff   half_powr=powr`},

	{Func{Languages: CUDA, Suffixed: true, Cost: Routine}, `
		f:f    erfinv erfcinv erfcx normcdf normcdfinv rcbrt
		f:ff   rhypot
		f:fff  norm3d rnorm3d`},
	{Func{Languages: CUDA, Cost: Special}, `
		F:F    __sinf=sin __cosf=cos __tanf=tan __tanhf=tanh __expf=exp __exp10f=exp10 __logf=log __log2f=log2 __log10f=log10
		F:F    __exp2f=exp2 __rsqrtf=rsqrt __sqrtf=sqrt __rcpf=recip
		F:FF   __powf=pow __fdividef=divide`},
	{Func{Languages: CUDA, Effect: Memory, Cost: Special}, `
		v:Fww  __sincosf=sincos`},
	{Func{Languages: CUDA, Cost: Simple}, `
		F:F    __saturatef=saturate
		F:FF   __fadd_r?=add __fsub_r?=subtract __fmul_r?=multiply
		D:DD   __dadd_r?=add __dsub_r?=subtract __dmul_r?=multiply
		F:FFF  __fmaf_r?=fma __fmaf_ieee_r?=fma
		D:DDD  __fma_r?=fma`},
	{Func{Languages: CUDA, Cost: Divide}, `
		F:F    __frcp_r?=recip __fsqrt_r?=sqrt __frsqrt_rn=rsqrt
		D:D    __drcp_r?=recip __dsqrt_r?=sqrt
		F:FF   __fdiv_r?=divide fdividef=divide
		D:DD   __ddiv_r?=divide`},

	{Func{Languages: CUDA, Cost: Simple}, `
		i:F    __float2int_r?=convert
		u:F    __float2uint_r?=convert
		l:F    __float2ll_r?=convert
		L:F    __float2ull_r?=convert
		i:D    __double2int_r?=convert
		u:D    __double2uint_r?=convert
		l:D    __double2ll_r?=convert
		L:D    __double2ull_r?=convert
		F:D    __double2float_r?=convert
		F:i    __int2float_r?=convert
		F:u    __uint2float_r?=convert
		F:l    __ll2float_r?=convert
		F:L    __ull2float_r?=convert
		D:i    __int2double_rn=convert
		D:u    __uint2double_rn=convert
		D:l    __ll2double_r?=convert
		D:L    __ull2double_r?=convert`},
	{Func{Languages: CUDA, Header: "cuda_fp16.h", Cost: Simple}, `
		H:F    __float2half=convert __float2half_r?=convert
		H:D    __double2half=convert
		H:i    __int2half_r?=convert
		H:j    __short2half_r?=convert
		H:u    __uint2half_r?=convert
		H:h    __ushort2half_r?=convert
		H:l    __ll2half_r?=convert
		F:H    __half2float=convert
		i:H    __half2int_r?=convert
		u:H    __half2uint_r?=convert
		j:H    __half2short_r?=convert
		h:H    __half2ushort_r?=convert
		l:H    __half2ll_r?=convert
		L:H    __half2ull_r?=convert
		H:L    __ull2half_r?=convert`},
	{Func{Languages: CUDA, Header: "cuda_bf16.h", Cost: Simple}, `
		G:F    __float2bfloat16=convert __float2bfloat16_r?=convert
		G:D    __double2bfloat16=convert
		G:i    __int2bfloat16_r?=convert
		G:u    __uint2bfloat16_r?=convert
		F:G    __bfloat162float=convert
		i:G    __bfloat162int_r?=convert
		u:G    __bfloat162uint_r?=convert
		j:G    __bfloat162short_r?=convert
		h:G    __bfloat162ushort_r?=convert
		l:G    __bfloat162ll_r?=convert
		L:G    __bfloat162ull_r?=convert
		G:j    __short2bfloat16_r?=convert
		G:h    __ushort2bfloat16_r?=convert
		G:l    __ll2bfloat16_r?=convert
		G:L    __ull2bfloat16_r?=convert`},
	// The second argument of an encoding says whether it clamps to the finite numbers.
	{Func{Languages: CUDA, Cost: Simple, Invented: true}, `
		y:fB   __encode_e4m3 __encode_e5m2
		F:y    __decode_e4m3 __decode_e5m2`},
	{Func{Languages: CUDA}, `
		i:F    __float_as_int=reinterpret
		u:F    __float_as_uint=reinterpret
		F:i    __int_as_float=reinterpret
		F:u    __uint_as_float=reinterpret
		l:D    __double_as_longlong=reinterpret
		D:l    __longlong_as_double=reinterpret
		i:D    __double2hiint=high_word __double2loint=low_word
		D:ii   __hiloint2double=upsample`},
	{Func{Languages: everywhere}, `
		c:t.   __builtin_reinterpret=reinterpret
		D:     __builtin_inf=infinity __builtin_huge_val=infinity
		F:     __builtin_inff=infinity __builtin_huge_valf=infinity
		D:p    __builtin_nan=nan
		F:p    __builtin_nanf=nan`},
}

var integerTable = []section{
	{Func{Languages: C, Header: "stdlib.h", Cost: Simple}, `
		i:i    abs`},
	{Func{Languages: C | CUDA, Header: "stdlib.h", Cost: Simple}, `
		l:l    labs>abs llabs>abs`},
	{Func{Languages: everywhere, Cost: Simple}, `
		i:u    __builtin_popcount=popcount __builtin_clz=clz __builtin_ctz=ctz __builtin_ffs=ffs
		i:L    __builtin_popcountl=popcount __builtin_clzl=clz __builtin_ctzl=ctz __builtin_ffsl=ffs
		i:L    __builtin_popcountll=popcount __builtin_clzll=clz __builtin_ctzll=ctz __builtin_ffsll=ffs
		h:h    __builtin_bswap16=swap_bytes
		u:u    __builtin_bswap32=swap_bytes
		L:L    __builtin_bswap64=swap_bytes`},
	{Func{Languages: OpenCL | CUDA, Cost: Simple}, `
		g:gg   min max`},
	{Func{Languages: OpenCL, Cost: Simple}, `
		U:g    abs
		U:gg   abs_diff
		g:g    clz ctz popcount
		g:gg   add_sat sub_sat hadd rhadd mul_hi mul24 rotate amd_bfm
		g:ggg  clamp mad24 mad_hi mad_sat bitselect amd_bitalign amd_bytealign amd_bfe amd_max3 amd_min3 amd_median3
		g:ggg  amd_lerp amd_sad amd_sadd=sad amd_sadw
		g:gg.  select
		W:g.   upsample
		i:g    any all`},
	{Func{Languages: OpenCL, Cost: Short}, `
		?:..   shuffle
		?:...  shuffle2=shuffle`},
	{Func{Languages: CUDA, Cost: Simple}, `
		g:g    abs
		u:uu   umin>min umax>max __umul24=mul24 __umulhi=mul_hi __uhadd=hadd __urhadd=rhadd
		i:ii   __mul24=mul24 __mulhi=mul_hi __hadd=hadd __rhadd=rhadd
		l:ll   llmin>min llmax>max __mul64hi=mul_hi
		L:LL   ullmin>min ullmax>max __umul64hi=mul_hi
		u:uuu  __byte_perm __funnelshift_l __funnelshift_r __funnelshift_lc __funnelshift_rc __usad=sad
		u:iiu  __sad=sad
		g:ggg  __dp4a
		i:u    __popc=popcount __clz=clz __ffs=ffs
		i:L    __popcll=popcount __clzll=clz __ffsll=ffs
		u:u    __brev=reverse_bits
		L:L    __brevll=reverse_bits`},
}
