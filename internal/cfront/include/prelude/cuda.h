// CUDA and HIP, whose compilers include the commonest of the C library's headers by themselves.
#include <loopbook/c.h>
#include <limits.h>
#include <float.h>
#include <stdint.h>
#include <stddef.h>
#include <stdlib.h>
#include <stdio.h>
#include <math.h>
#include <time.h>
#include <loopbook/cuda_runtime.h>
#include <loopbook/cuda_half.h>
#include <loopbook/cuda_groups.h>
#include <loopbook/cuda_async.h>
#include <loopbook/cuda_mma.h>
#include <loopbook/cuda_random.h>
#include <loopbook/cuda_libraries.h>
#include <loopbook/cuda_cub.h>
#ifdef __HIPCC__
#include <loopbook/hip.h>
#endif

// Ascend's SIMT dialect.
#define __aicore__
#define __gm__
#define __ubuf__
#define __simt_callee__ __device__
#define __simt_vf__ __device__
