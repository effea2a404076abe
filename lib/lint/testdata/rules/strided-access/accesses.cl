kernel void transpose(global float *y, global const float *x, int n) {
  int i = get_global_id(0), j = get_global_id(1);
  y[i * n + j] = x[j * n + i]; // want "the work-items of a wave write y with a stride"
}

kernel void vectors(global float *y) { vstore4(vload4(get_global_id(0), y) * 2, get_global_id(0), y); }
