// Prints the line of each check that fails.
#define CHECK(holds) if (!(holds)) printf("line %d\n", __LINE__)

kernel void atomics(global atomic_int *counters) {
  atomic_fetch_add_explicit(counters, 2, memory_order_relaxed, memory_scope_device);
  int expected = 0;
  int won = atomic_compare_exchange_strong(counters + 1, &expected, 7);
  CHECK(work_group_reduce_add(won) == 1 && expected == (won ? 0 : 7));
  work_group_barrier(CLK_GLOBAL_MEM_FENCE);
  CHECK(atomic_load(counters) == 128);
}

kernel void groups(global float *data) {
  local float tile[100];
  int t = get_local_id(0);
  for (int i = t; i < 200; i += 64) data[i] = i;
  barrier(CLK_GLOBAL_MEM_FENCE);
  event_t copied = async_work_group_strided_copy(tile, data, 100, 2, 0);
  wait_group_events(1, &copied);
  CHECK(tile[99 - t] == 2 * (99 - t));
  CHECK(work_group_scan_exclusive_max(t) == (t ? t - 1 : INT_MIN) && work_group_broadcast(t * 3, 5, 0) == 15);
  CHECK(get_enqueued_local_size(0) == 64 && sub_group_scan_inclusive_min(-t) == -t);
}

kernel void vendors(global half *halves) {
  CHECK(amd_bitalign(0x12345678u, 0x9abcdef0u, 8u) == 0x789abcdeu && amd_bfe(0xf0, 4, 4) == -1 && amd_median3(9, 1, 4) == 4);
  CHECK(amd_pack((float4)(1, 300, -2, 2.5f)) == 0x0200ff01 && amd_unpack1(0x1234) == 0x12 && amd_sad4((uint4)(1), (uint4)(0x0300), 1) == 17);
  CHECK(__fpga_reg(M_PI_F) == (float)M_PI && ((int2)true).y == -1);
  vstore_half_rtp(1.0001f, get_local_id(0), halves);
  CHECK(vload_half(get_local_id(0), halves) == 1 + 0x1p-10f);
}
