kernel void early(global float *y, int n) {
  if (get_global_id(0) >= n) return;
  barrier(CLK_LOCAL_MEM_FENCE); // want "on line 2 that differs between work-items"
}

kernel void whole_groups(global float *y, int n) {
  if (get_group_id(0) >= n) return;
  barrier(CLK_LOCAL_MEM_FENCE);
}
