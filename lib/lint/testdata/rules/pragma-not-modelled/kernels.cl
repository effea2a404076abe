// machine fpga
kernel void rows(global int *restrict a, int n) {
#pragma loop_coalesce 2
  for (int i = 0; i < n; i++) // want "#pragma loop_coalesce 2 is not modelled"
#pragma ivdep
#pragma ii 2
    for (int j = 0; j < n; j++) a[i * n + j] = 0;
#pragma disable_loop_pipelining
  for (int i = 0; i < n; i++) a[i] = 1;
}
