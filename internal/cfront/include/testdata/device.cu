// Each kernel computes something with the library and by hand, and asserts that the two agree. Built with
// nvcc 13.2 and its own headers, they all pass on an H100.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cassert>
#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cuComplex.h>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <mma.h>

namespace cg = cooperative_groups;
using namespace nvcuda;

__global__ void halves(float *scratch) {
  int t = threadIdx.x;
  half a = __float2half(t), third = __hdiv(__int2half_rn(1), __int2half_rn(3));
  assert(__half_as_ushort(third) == 0x3555 && __half2float(__hfma(a, a, a)) == (float)(half)(t * t + t));
  half2 pair = __hfma2(__floats2half2_rn(t, -t), __float2half2_rn(2), make_half2(a, a));
  assert(__low2float(pair) == 3 * t && __half22float2(__habs2(pair)).y == t && __hbeq2(__lowhigh2highlow(pair), __halves2half2(pair.y, pair.x)));
  pair += pair;
  assert((float)__shfl_xor_sync(~0u, pair, 1).x == 6 * (t ^ 1) && __half2int_rz(hsqrt(__hmul(a, a)) + third) == t);
  if (t < 2) atomicAdd((half2 *)scratch, __floats2half2_rn(1, 2));
  __syncthreads();
  assert(__high2float(*(half2 *)scratch) == 4);

  __nv_bfloat16 b = 257.0f + 2 * (t & 1);
  assert((float)b == (t & 1 ? 260 : 256) && (float)__float2bfloat16_ru(256.5f) == 258 && __bfloat16_as_ushort(-b) >> 8 == 0xc3);
  __nv_bfloat16_raw raw = b;
  assert(raw.x == __float_as_uint(b) >> 16 && __bfloat1622float2(__hmul2(__bfloat162bfloat162(b), __floats2bfloat162_rn(1, 2))).y == 2 * (float)b);

  assert((float)__nv_fp8_e4m3(1000.0f) == 448 && __nv_fp8_e4m3(1.0f).__x == 0x38 && (float)__nv_fp8_e5m2(half(1.3f)) == 1.25f);
  assert(__nv_cvt_float_to_fp8(1e6f, __NV_NOSAT, __NV_E5M2) == 0x7c && ((float4)__nv_fp8x4_e4m3(make_float4(1, 2, 3, 4))).z == 3);
}

__global__ void intrinsics(float *scratch) {
  float tiny = threadIdx.x + 1, one = 1;
  tiny *= 1e-20f;
  assert(__fadd_ru(one, tiny) == 1 + 0x1p-23f && __fadd_rd(one, tiny) == 1 && __fsub_rz(one, tiny) == 1 - 0x1p-24f);
  assert(__fdiv_ru(one, 3) - __fdiv_rd(one, 3) == 0x1p-25f && __dsqrt_ru(2) > __dsqrt_rd(2) && __fmul_rz(3e38f, 2) == 0x1.fffffep127f);
  assert(__vsubss4(0x7f80017fu, 0xff010280u) == 0x7f80ff7fu && __vcmpgtu2(0x00020001, 0x00010001) == 0xffff0000 && __vsadu4(0x01020304, 0x04030201) == 8);
  assert(__dp4a(0x01ff0203, 0x02020202, 1) == 11 && __dp4a(make_uchar4(255, 0, 0, 1), make_uchar4(2, 0, 0, 3), 0u) == 513);
  assert(__fns(0xb4, 0, 3) == 5 && fabsf(normcdfinvf(normcdff(1.5f)) - 1.5f) < 1e-5f);
  cuFloatComplex z = cuCdivf(cuCmulf(make_cuComplex(1, 2), make_cuComplex(3, 1)), make_cuComplex(3, 1));
  assert(fabsf(cuCimagf(z) - 2) < 1e-6f);
  dim3 block = blockDim;
  assert(block.x == 64 && dim3(5).z == 1);
}

struct Sample { float value; short index; };

__device__ int sumOver(cg::thread_group group, int *room, int x) {
  room[group.thread_rank()] = x;
  group.sync();
  int sum = 0;
  for (int i = 0; i < group.size(); i++) sum += room[i];
  group.sync();
  return sum;
}

__global__ void groups(float *scratch) {
  __shared__ int room[64];
  cg::thread_block block = cg::this_thread_block();
  cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
  auto eight = cg::tiled_partition<8>(warp);
  int t = block.thread_rank(), lane = t % 32;
  assert(warp.meta_group_rank() == t / 32 && warp.meta_group_size() == 2 && eight.meta_group_rank() == lane / 8 && eight.thread_rank() == t % 8);
  assert(cg::reduce(warp, t, cg::plus<int>()) == 496 + t / 32 * 1024 && cg::reduce(eight, 1.0f * t, cg::greater<float>{}) == (t | 7));
  assert(cg::inclusive_scan(eight, 2) == t % 8 * 2 + 2 && cg::exclusive_scan(warp, 3) == 3 * lane);
  assert(eight.ballot(t % 2) == 0xaa && eight.shfl(t, 3) == t / 8 * 8 + 3 && warp.shfl_xor(Sample{0.5f * t, (short)t}, 1).index == (t ^ 1));
  assert(sumOver(block, room, t) == 2016 && sumOver(cg::tiled_partition(block, 4), room + t / 4 * 4, t) == t / 4 * 16 + 6);
  assert(cg::this_grid().thread_rank() == t);
  cg::coalesced_group part = cg::binary_partition(warp, lane % 4 == 0);
  assert(part.size() == (lane % 4 ? 24 : 8) && cg::reduce(part, lane, cg::plus<int>()) == (lane % 4 ? 384 : 112));
}

struct RunningTotal {
  int total;
  __device__ int operator()(int more) { return (total += more) - more; }
};

__global__ void collectives(float *scratch) {
  typedef cub::BlockReduce<float, 64> Reduce;
  typedef cub::BlockScan<int, 64> Scan;
  typedef cub::BlockLoad<float, 64, 8, cub::BLOCK_LOAD_WARP_TRANSPOSE> Load;
  typedef cub::BlockStore<float, 64, 8, cub::BLOCK_STORE_TRANSPOSE> Store;
  static_assert(sizeof(Reduce::TempStorage) == 16 && sizeof(cub::BlockReduce<double, 1024>::TempStorage) == 296);
  static_assert(sizeof(Scan::TempStorage) == 288 && sizeof(cub::BlockScan<float, 256>::TempStorage) == 1184);
  static_assert(sizeof(cub::BlockScan<float2, 128, cub::BLOCK_SCAN_WARP_SCANS>::TempStorage) == 64);
  static_assert(sizeof(Load::TempStorage) == 2112 && sizeof(Store::TempStorage) == 2128);
  __shared__ Reduce::TempStorage reducing;
  __shared__ Scan::TempStorage scanning[2];
  __shared__ Load::TempStorage loading;
  __shared__ Store::TempStorage storing;
  __shared__ cub::BlockStore<float, 64, 8, cub::BLOCK_STORE_VECTORIZE>::TempStorage nothing;
  int t = threadIdx.x, before, total, two[2] = {t, 1};
  float sum = Reduce(reducing).Sum(t, 50), items[8];
  assert(t > 0 || sum == 1225);
  RunningTotal running{100};
  Scan(scanning[0]).ExclusiveSum(t, before, total);
  Scan(scanning[1]).InclusiveSum(two, two, running);
  assert(before == t * (t - 1) / 2 && total == 2016 && two[0] == 100 + before + 2 * t && two[1] == two[0] + 1);

  for (int i = 0; i < 8; i++) items[i] = 8 * t + i;
  cub::BlockStore<float, 64, 8, cub::BLOCK_STORE_VECTORIZE>(nothing).Store(scratch, items);
  __syncthreads();
  Load(loading).Load(scratch + 1, items, 500, -1);
  assert(items[3] == (8 * t + 3 < 500 ? 8 * t + 4 : -1));
  Store(storing).Store(scratch + 1024, items);
  __syncthreads();
  assert(scratch[1024 + 7 * t] == 7 * t + 1);
}

__global__ void copies(float *scratch) {
  alignas(16) __shared__ float tile[3][256];
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  auto block = cg::this_thread_block();
  int t = threadIdx.x;
  for (int i = t; i < 256; i += 64) scratch[i] = i;
  if (t == 0) init(&barrier, 64);
  block.sync();

  cg::memcpy_async(block, tile[0], scratch, sizeof tile[0]);
  cg::wait(block);
  cuda::memcpy_async(&tile[1][4 * t], &scratch[4 * t], cuda::aligned_size_t<16>(16), barrier);
  barrier.arrive_and_wait();
  auto pipe = cuda::make_pipeline();
  pipe.producer_acquire();
  cuda::memcpy_async(&tile[2][t], &scratch[t + 1], sizeof(float), pipe);
  pipe.producer_commit();
  pipe.consumer_wait();
  assert(tile[0][255 - t] == 255 - t && tile[1][255 - t] == 255 - t && tile[2][t] == t + 1);
}

// Multiplies from global memory in the first warp, and from shared memory in the second.
template <int M, int N, int K, class T, class Stored, class Sum, class LayoutA, class LayoutB> __device__ void product(float *scratch) {
  alignas(32) __shared__ Stored a[M * K], b[K * N];
  alignas(32) __shared__ Sum c[2][M * N];
  constexpr bool rowsA = std::is_same_v<LayoutA, wmma::row_major>, rowsB = std::is_same_v<LayoutB, wmma::row_major>;
  Stored *farA = (Stored *)scratch, *farB = farA + M * K;
  int warp = threadIdx.x / 32;
  for (int i = threadIdx.x; i < M * K; i += 64) farA[i] = a[i] = (Stored)(i * 7 % 5 - 2);
  for (int i = threadIdx.x; i < K * N; i += 64) farB[i] = b[i] = (Stored)(i * 5 % 7 - 3);
  __syncthreads();
  wmma::fragment<wmma::matrix_a, M, N, K, T, LayoutA> left;
  wmma::fragment<wmma::matrix_b, M, N, K, T, LayoutB> right;
  wmma::fragment<wmma::accumulator, M, N, K, Sum> sums;
  wmma::fill_fragment(sums, (Sum)1);
  wmma::load_matrix_sync(left, warp ? a : farA, rowsA ? K : M);
  wmma::load_matrix_sync(right, warp ? b : farB, rowsB ? N : K);
  wmma::mma_sync(sums, left, right, sums);
  for (int i = 0; i < sums.num_elements; i++) sums.x[i] *= (Sum)2;
  wmma::store_matrix_sync(c[warp], sums, warp ? M : N, warp ? wmma::mem_col_major : wmma::mem_row_major);
  __syncthreads();
  for (int at = threadIdx.x; at < M * N; at += 64) {
    int i = at / N, j = at % N;
    float want = 1;
    for (int k = 0; k < K; k++) want += (float)a[rowsA ? i * K + k : k * M + i] * (float)b[rowsB ? k * N + j : j * K + k];
    assert((float)c[0][at] == 2 * want && (float)c[1][j * M + i] == 2 * want);
  }
  __syncthreads();
}

__global__ void tensors(float *scratch) {
  using wmma::col_major, wmma::row_major;
  product<16, 16, 16, half, half, float, row_major, col_major>(scratch);
  product<16, 16, 16, half, half, half, col_major, row_major>(scratch);
  product<32, 8, 16, __nv_bfloat16, __nv_bfloat16, float, row_major, row_major>(scratch);
  product<8, 32, 16, half, half, float, col_major, col_major>(scratch);
  product<16, 16, 16, signed char, signed char, int, row_major, col_major>(scratch);
  product<16, 16, 8, wmma::precision::tf32, float, float, row_major, row_major>(scratch);
  product<8, 8, 4, double, double, double, col_major, col_major>(scratch);
}

__global__ void assembly(float *scratch) {
  alignas(16) __shared__ half a[16][16], b[8][16];
  alignas(16) __shared__ float staged[64][4];
  unsigned t = threadIdx.x, lane, below, bits;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  asm("mov.u32 %0, %%lanemask_lt;" : "=r"(below));
  asm("lop3.b32 %0, %1, %2, %3, 0xca;" : "=r"(bits) : "r"(0xff00ff00), "r"(t * 0x01010101), "n"(0x12345678));
  assert(lane == t % 32 && below == (1u << lane) - 1 && bits == (t * 0x01000100 | 0x00340078));
  asm("bfe.u32 %0, %0, 8, 4;" : "+r"(bits));
  assert(bits == t % 16);

  float x, y, z, w;
  asm volatile("st.global.cs.v4.f32 [%0], {%1, %2, %2, %1};" ::"l"(scratch + 4 * t), "f"(1.0f * t), "f"(2.0f) : "memory");
  asm volatile("ld.global.v4.f32 {%0, %1, %2, %3}, [%4];" : "=f"(x), "=f"(y), "=f"(z), "=f"(w) : "l"(scratch + 4 * t) : "memory");
  asm volatile("atom.global.add.f32 %0, [%1+4], 0f3f800000;" : "=f"(z) : "l"(scratch + 4 * t) : "memory");
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(1.0f), "f"(-2.0f));
  assert(x == t && y == 2 && z == 2 && w == t && bits == 0x3c00c000);

  unsigned to;
  asm("{ .reg .u64 wide; cvta.to.shared.u64 wide, %1; cvt.u32.u64 %0, wide; }" : "=r"(to) : "l"(staged[t]));
  asm volatile("{\n .reg .pred p;\n setp.ne.b32 p, %0, 0;\n @p cp.async.cg.shared.global [%1], [%2], %3, %4;\n}\n"
               ::"r"((int)(t < 60)), "r"(to), "l"(scratch + 4 * t), "n"(16), "r"(t % 2 ? 8 : 16) : "memory");
  asm volatile("cp.async.commit_group;\n cp.async.wait_group 0;" ::: "memory");
  assert(t >= 60 || staged[t][1] == 3 && staged[t][3] == (t % 2 ? 0 : t));

  for (int i = t; i < 256; i += 64) a[i / 16][i % 16] = i % 7;
  for (int i = t; i < 128; i += 64) b[i / 16][i % 16] = i % 5;
  asm volatile("bar.sync 0;" ::: "memory");
  unsigned left[4], right[2];
  float sums[4] = {1, 1, 1, 1};
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];" : "=r"(left[0]), "=r"(left[1]), "=r"(left[2]), "=r"(left[3])
               : "r"((unsigned)__cvta_generic_to_shared(&a[lane % 16][lane / 16 * 8])) : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0,%1}, [%2];" : "=r"(right[0]), "=r"(right[1])
               : "r"((unsigned)__cvta_generic_to_shared(&b[lane % 8][lane / 8 % 2 * 8])) : "memory");
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
               : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
               : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(right[0]), "r"(right[1]));
  for (int i = 0; i < 4; i++) {
    float want = 1;
    for (int k = 0; k < 16; k++) want += (float)a[lane / 4 + i / 2 * 8][k] * (float)b[lane % 4 * 2 + i % 2][k];
    assert(sums[i] == want);
  }
}

__global__ void atomic_references(int *counts) {
  cuda::atomic_ref<int, cuda::thread_scope_block> total(counts[0]), greatest(counts[1]);
  total.fetch_add(2, cuda::memory_order_relaxed);
  for (int seen = greatest.load(); seen < (int)threadIdx.x && !greatest.compare_exchange_weak(seen, threadIdx.x);) {}
  __syncthreads();
  assert(total == 128 && greatest == 63);
}
